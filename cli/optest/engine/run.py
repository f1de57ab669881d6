"""A whole run, from a selection to its results."""

import time
from collections.abc import Callable, Hashable
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import structs

from optest import __version__
from optest.backends.backend import Backend
from optest.backends.worker.reply import Identity
from optest.engine.lanes import Job, execute
from optest.engine.selection import Selection
from optest.engine.settings import Settings
from optest.files.spilling import SpillingList
from optest.model.errors import OptestError, Unavailable
from optest.model.results import FILTERS, BackendInfo, Outcome, Record, Results, RunInfo, summarise
from optest.model.suites import NEWEST_SUITE
from optest.skiplist.entry import Action
from optest.skiplist.lookup import SkipList
from optest.spec.loader import load_tests

NOTHING_RAN = 5
_MOST_SHARED, _MOST_UNSHARED = 4096, 20_000
# Reports pass over the records several times, which is quicker in memory.
_MOST_IN_MEMORY = 100_000


class Run(NamedTuple):
    results: Results
    # What cut the run short. The results hold the cases that had finished.
    stopped_by: OptestError | KeyboardInterrupt | None = None

    def exit_code(self) -> int:
        """Raises what cut the run short, which has an exit code of its own."""
        results = self.finished()
        if results.failed:
            return 1
        return NOTHING_RAN if results.is_idle else 0

    def finished(self) -> Results:
        """The results, for a caller that has no use for part of them."""
        if self.stopped_by:
            raise self.stopped_by
        if not (self.results.run.complete or self.results.failed):
            raise Unavailable("the run ended before every selected case had a result")
        return self.results


def run_cases(
    selection: Selection,
    backend: Backend,
    settings: Settings,
    skiplist: SkipList | None = None,
    on_case: Callable[[list[Record]], None] = lambda records: None,
) -> Run:
    """`skiplist` replaces that of the settings. Raises if the backend does not start."""
    job = Job(selection, backend, skiplist or settings.skiplist(backend.definition), settings)
    started = time.perf_counter()
    info: BackendInfo | None = None
    records = SpillingList[Record](kept=_MOST_IN_MEMORY)
    # Lanes finish out of order. A case waits here until those before it are in `records`.
    waiting: dict[int, list[Record]] = {}
    in_order, is_long = 0, len(selection) > _MOST_UNSHARED
    stopped_by: OptestError | KeyboardInterrupt | None = None
    try:
        with closing(execute(job)) as reports:
            for report in reports:
                if isinstance(report, BackendInfo):
                    info = report
                    continue
                found = report.records
                waiting[report.position] = list(map(_compact, found)) if is_long else found
                while in_order in waiting:
                    records.extend(waiting.pop(in_order))
                    in_order += 1
                on_case(report.records)
                if settings.stop_at_failure and job.fails(report.records):
                    break
    except (OptestError, KeyboardInterrupt) as error:
        if info is None and isinstance(error, OptestError):
            raise
        stopped_by = error
    records.extend(record for position in sorted(waiting) for record in waiting[position])
    query = selection.query
    run = RunInfo(
        optest=__version__,
        seed=settings.seed,
        tier=query.tier,
        specs=tuple(map(str, query.paths)),
        suite=query.suite or NEWEST_SUITE,
        **{name: getattr(query, name) for name in FILTERS},
        other_kernels=query.fit.other_kernels,
        shard=query.shard,
        selected=selection.total,
        complete=in_order == len(selection),
        seconds=round(time.perf_counter() - started, 3),
    )
    info = info or backend.info(Identity())
    results = Results(backend=info, run=run, summary=summarise(records), cases=records)
    return Run(_noting_stale_entries(results, job), stopped_by)


def _noting_stale_entries(results: Results, job: Job) -> Results:
    """It is only a note, since other data or another processor may still need the entry."""
    known = [entry for entry in job.skiplist.entries if entry.action is Action.KNOWN]
    if not known or results.run.seed or results.run.kernels or not results.run.complete:
        return results
    idle = {record.entry for record in results.cases if record.outcome is Outcome.PASS}
    idle -= {record.entry for record in results.cases if record.outcome is Outcome.XFAIL}
    if not (suspects := [entry for entry in known if entry.location in idle]):
        return results
    from optest.skiplist.upkeep.staleness import stale
    from optest.skiplist.upkeep.survey import Survey

    problems = stale(suspects, Survey.of(results, load_tests(job.selection.query.paths)))
    notes = (f"{entry.location}: {cause}." for entry, cause, _ in problems)
    backend = structs.replace(results.backend, notes=(*results.backend.notes, *notes))
    return structs.replace(results, backend=backend)


def _compact(record: Record) -> Record:
    """Most records have the tensors or the attributes of another."""
    tensors = tuple((name, _one_of(tensor)) for name, tensor in record.tensors.items())
    # 1 equals 1.0 and true, but no attribute of one operator is of two types.
    attrs = _dict_of(record.op, tuple(record.attrs.items()))
    return structs.replace(record, tensors=_dict_of(record.op, tensors), attrs=attrs)


@lru_cache(maxsize=_MOST_SHARED)
def _one_of(value: Hashable) -> Hashable:
    return value


@lru_cache(maxsize=_MOST_SHARED)
def _dict_of(op: str, items: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
    return dict(items)
