"""Runs cases as pytest items. generated_tests/conftest.py enables it.

It has no entry point: a plugin that always added `--backend` would break every project that has
such an option of its own.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click
import pytest

from optest import project
from optest.backends.backend import prepare
from optest.commands import _options
from optest.engine.examiner import Examiner
from optest.engine.recorder import Recorder
from optest.engine.selection import Query, Selection, narrow
from optest.engine.settings import Settings
from optest.errors import InputError, OptestError
from optest.report.console import describe_record, detail_lines
from optest.report.terminal import printable
from optest.results import Outcome
from optest.spec.loader import Test, load_tests, spec_named
from optest.variant import Variant

_FLAGS = (
    *("--backend", "--target", "--launcher", "--compiler", "--vl", "--option"),
    *("--op", "--tier", "--shard", "--seed", "--timeout", "--skiplist", "--retries"),
)
_SWITCHES = ("--no-skiplist", "--strict")
# pytest, or a common plugin that may load later, has these.
_ONLY_PREFIXED = ("--strict", "--timeout", "--retries")
_NO_CASE = "no optest case"


def add_options(parser: pytest.Parser) -> None:
    """Each flag of `optest run` as `--optest-NAME`, and as `--NAME` where that is free."""
    group = parser.getgroup("optest")
    for flag in (*_FLAGS, *_SWITCHES):
        how: dict[str, Any] = (
            {"action": "store_true"} if flag in _SWITCHES else {"action": "append"}
        )
        how |= {"dest": _destination(flag), "help": f"as `optest run {flag}`"}
        group.addoption(f"--optest-{flag[2:]}", **how)
        if flag not in _ONLY_PREFIXED:
            with suppress(ValueError, argparse.ArgumentError):
                parser.addoption(flag, **how)


def register(config: pytest.Config, project_root: Path) -> None:
    """Tests marked `optest(spec=...)` then get an `optest_case` for each case and variant."""
    config.addinivalue_line("markers", "optest(spec): run each case of this spec")
    config.pluginmanager.register(_Plugin(config, project_root.resolve()), "optest")


class CaseItem(NamedTuple):
    recorder: Recorder
    seed: int
    test: Test
    case_index: int
    variant: Variant

    def check(self) -> None:
        """Ends the test with the outcome that `optest run` gives."""
        __tracebackhide__ = True
        with _ending_the_run():
            (record,) = self.recorder.records(self.test.plan(self.case_index), [self.variant])
        if record.outcome.fails_run(self.seed):
            lines = (f"{record.outcome.upper()} {describe_record(record)}", *detail_lines(record))
            pytest.fail(printable("\n".join(lines)), pytrace=False)
        if not record.outcome.ran:
            pytest.skip(printable(f"{record.outcome}: {record.message}"))
        if record.outcome in (Outcome.XFAIL, Outcome.FLAKY):
            pytest.xfail(printable(f"{record.outcome}: {record.reason or record.message}"))


class _Plugin:
    def __init__(self, config: pytest.Config, root: Path) -> None:
        self._config, self._root = config, root
        self._resources = ExitStack()
        self._started: tuple[Examiner, Query, Settings] | None = None
        config.add_cleanup(self._resources.close)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        marker = metafunc.definition.get_closest_marker("optest")
        if marker is None:
            return
        if not self._config.getoption(_destination("--backend"), None):
            skip = pytest.mark.skip(reason="pass --backend NAME to run optest's cases")
            metafunc.parametrize("optest_case", [pytest.param(None, marks=skip, id="all")])
            return
        with _ending_the_run():
            examiner, query, settings = self._started = self._started or self._start()
            spec = marker.kwargs["spec"]
            is_path = spec.startswith(".")
            path = (
                (metafunc.definition.path.parent / spec).resolve() if is_path else spec_named(spec)
            )
            selection = narrow(load_tests([path]), query)
            replayed = Query((Path(project.shown(path)),) if is_path else (), tier=query.tier)
            skiplist = settings.skiplist(examiner.backend.definition)
            recorder = Recorder(examiner, skiplist, replayed, settings)
            items = dict(_items(selection, examiner, recorder, settings.seed))
        cases = [pytest.param(item, id=name) for name, item in items.items()]
        metafunc.parametrize("optest_case", cases or [pytest.param(None, id=_NO_CASE)])

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Drops the specs that the filters emptied, which pytest would count as skipped."""
        items[:] = [item for item in items if not item.name.endswith(f"[{_NO_CASE}]")]

    def _start(self) -> tuple[Examiner, Query, Settings]:
        """Variants depend on the CPU that the worker finds, so it starts during collection."""
        project.set_root(self._root)
        self._resources.callback(project.set_root, None)
        words = []
        for flag in _FLAGS:
            values = self._config.getoption(_destination(flag), None) or ()
            words += [f"{flag}={value}" for value in values]
        words += [flag for flag in _SWITCHES if self._config.getoption(_destination(flag), False)]
        choice, query, settings = _read_flags.main(words, standalone_mode=False)
        examiner = Examiner(prepare(choice), timeout=settings.timeout, strict=settings.strict)
        return self._resources.enter_context(examiner), query, settings


@click.command()
@_options.backend()
@_options.selection
@_options.settings
def _read_flags(choice: object, query: object, settings: object) -> tuple[object, ...]:
    return choice, query, settings


def _items(
    selection: Selection, examiner: Examiner, recorder: Recorder, seed: int
) -> Iterator[tuple[str, CaseItem]]:
    for (test, index), plan in zip(selection.cases, selection, strict=True):
        for variant in examiner.variants(plan):
            note = variant.note().replace("=", "").replace(", ", "-").replace(" ", "_")
            yield f"{plan.id}-{note}".rstrip("-"), CaseItem(recorder, seed, test, index, variant)


@contextmanager
def _ending_the_run() -> Iterator[None]:
    """A bad spec or a missing compiler is one error, not one for each case."""
    try:
        yield
    except click.ClickException as error:
        pytest.exit(error.format_message(), InputError.exit_code)
    except OptestError as error:
        pytest.exit(printable(str(error)), error.exit_code)


def _destination(flag: str) -> str:
    return f"optest_{flag[2:].replace('-', '_')}"
