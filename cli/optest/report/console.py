"""A run's failures, grouped by test, and its summary."""

from collections import Counter
from collections.abc import Iterator, Sequence

from optest.findings import Mismatch
from optest.report.terminal import say
from optest.results import BackendInfo, Outcome, Record, Results
from optest.spec.plan import ID_PREFIX

_MOST_GROUPS = 40
_MOST_DETAILED = 3
_MOST_NAMED = 6
_MOST_PRINTED_LINES = 30


def show_results(results: Results) -> None:
    _show_printing(results.cases)
    groups: dict[str, list[Record]] = {}
    for record in results.cases:
        if record.outcome.fails_run(seed=0):
            groups.setdefault(record.test or record.id, []).append(record)
    totals = Counter(record.test or record.id for record in results.cases)
    for position, (test, records) in enumerate(groups.items()):
        counts = describe_counts(Counter(record.outcome for record in records))
        if position <= _MOST_GROUPS:
            say()
        say(f"{test}: {counts} of {totals[test]:,}", "red", bold=True)
        if position < _MOST_GROUPS:
            for line in _group_lines(records):
                say(f"  {line}")
    if groups:
        say()
    _show_summary(results)


def describe_backend(backend: BackendInfo) -> str:
    library = f"{backend.library} {backend.version}".strip()
    parts = (library, backend.architecture, backend.compiler, f"{backend.launcher} launcher")
    return f"{backend.name} ({', '.join(filter(None, parts))})"


def describe_contract(backend: BackendInfo) -> str:
    return ", ".join(f"{key}={str(value).lower()}" for key, value in backend.contract.items())


def describe_counts(counts: dict[Outcome, int]) -> str:
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome if counts.get(outcome))


def describe_record(record: Record) -> str:
    note = record.variant.note()
    return f"{record.id} [{note}]" if note else record.id


def element_lines(mismatch: Mismatch) -> Iterator[str]:
    for element in mismatch.worst:
        share = "" if element.error is None else f" ({element.error:.3g}× the bound)"
        yield (
            f"{mismatch.output}{list(element.index)}: got {element.got}, "
            f"expected {element.expected} ± {element.bound}{share}"
        )


def _group_lines(records: list[Record]) -> Iterator[str]:
    """One example of each kind of failure in full, and the rest by name."""
    kinds: dict[tuple[Outcome, str], Record] = {}
    # An example that has a diagnosis says the most.
    for record in sorted(records, key=lambda record: not record.diagnosis):
        kinds.setdefault((record.outcome, "" if record.mismatch else record.message), record)
    examples = list(kinds.values())[:_MOST_DETAILED]
    for record in examples:
        yield f"{record.outcome.upper()} {describe_record(record)}"
        yield from (f"  {line}" for line in detail_lines(record))
    others = [record for record in records if not any(record is shown for shown in examples)]
    if others:
        names = [describe_record(record).removeprefix(ID_PREFIX) for record in others[:_MOST_NAMED]]
        more = f", and {len(others) - len(names):,} more" if len(others) > len(names) else ""
        yield f"also: {', '.join(names)}{more}"


def detail_lines(record: Record) -> Iterator[str]:
    yield from record.message.splitlines()
    if record.unstable:
        yield "unstable: it both passed and failed when retried"
    if record.mismatch:
        yield from (f"  {line}" for line in element_lines(record.mismatch))
    if record.diagnosis:
        yield f"diagnosis: {record.diagnosis}"
    yield from _printed_lines(record)
    yield f"replay: {record.replay}"


def _printed_lines(record: Record) -> Iterator[str]:
    lines, half = record.output.splitlines(), _MOST_PRINTED_LINES // 2
    if len(lines) > _MOST_PRINTED_LINES:
        lines[half:-half] = [f"[{len(lines) - 2 * half:,} lines left out; --json keeps them]"]
    return (f"| {line[:400]}" for line in lines)


def _show_printing(records: Sequence[Record]) -> None:
    talkers = [record for record in records if record.output and record.outcome is Outcome.PASS]
    if talkers:
        others = f" ({len(talkers) - 1:,} more did too)" if len(talkers) > 1 else ""
        say(f"{describe_record(talkers[0])} passed, and printed{others}:")
        for line in _printed_lines(talkers[0]):
            say(f"  {line}")


def _show_summary(results: Results) -> None:
    run, summary = results.run, results.summary
    say(describe_backend(results.backend))
    if results.backend.contract:
        say(f"Judged by a looser contract: {describe_contract(results.backend)}", "yellow")
    if summary[Outcome.XPASS] and run.seed:
        say("An xpass does not fail a run at a seed other than 0.", "yellow")
    elif summary[Outcome.XPASS]:
        say("`optest skiplist update` removes the entries of cases that now pass.", "yellow")
    if not run.complete:
        say("The run stopped early: not every selected case has a result.", "yellow")
    colour = "red" if results.failed else "green" if run.complete else "yellow"
    if not any(count and outcome.ran for outcome, count in summary.items()):
        colour = "yellow"
        say(f"No case ran: {_why_nothing_ran(results)}.", colour)
    shard = f", shard {run.shard[0]}/{run.shard[1]}" if run.shard else ""
    counts = describe_counts(summary) or "0 cases"
    say(f"{counts} in {run.seconds:.1f} s ({run.tier}, seed {run.seed}{shard})", colour, bold=True)


def _why_nothing_ran(results: Results) -> str:
    if not results.run.complete:
        return "it was stopped first"
    if results.cases:
        return "all were skipped or unsupported"
    if results.run.selected:
        return "this shard is empty"
    return "nothing matches the selection" + " in the quick tier" * (results.run.tier == "quick")
