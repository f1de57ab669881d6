"""Which cases a command is about."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from optest.engine.filters import Filters, Query
from optest.model.errors import InputError, warn
from optest.model.names import id_of
from optest.spec.loader import Test, load_tests
from optest.spec.plan import Plan
from optest.spec.tiles import tile_tests

__all__ = ["Cases", "Query", "Selection", "narrow", "report_unmatched", "select", "shard_of"]

_MOST_VALIDATED_TWICE = 500


class Cases:
    """Each case's test, and its index in that test's matrix, in eight bytes a case."""

    def __init__(self, cases: Iterable[tuple[Test, int]] = ()) -> None:
        self._tests: list[Test] = []
        self._numbers, self._indices = array("I"), array("I")
        for test, index in cases:
            self.add(test, index)

    def add(self, test: Test, index: int) -> None:
        if not self._tests or self._tests[-1] is not test:
            self._tests.append(test)
        self._numbers.append(len(self._tests) - 1)
        self._indices.append(index)

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[tuple[Test, int]]:
        return zip(map(self._tests.__getitem__, self._numbers), self._indices, strict=True)

    def __getitem__(self, position: int) -> tuple[Test, int]:
        return self._tests[self._numbers[position]], self._indices[position]


@dataclass(frozen=True)
class Selection:
    query: Query
    cases: Cases
    # The number of cases in all shards together.
    total: int
    # The filters that none of those cases passed, as flags.
    unmatched: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.cases)

    def __iter__(self) -> Iterator[Plan]:
        return map(self.plan, range(len(self)))

    def plan(self, position: int) -> Plan:
        test, index = self.cases[position]
        return test.plan(index)

    def problems(self, *, sample: bool = False) -> list[InputError]:
        """The first thing wrong with each test that has an invalid case."""
        # Our own crossed cases are most of any selection, and no edit to a spec can break them.
        cases = Cases(case for case in self.cases if not case[0].is_bundled_crossing)
        if sample and len(cases) > _MOST_VALIDATED_TWICE:
            cases = Cases(case for case in cases if not case[0].is_bundled)
            first = {test: next(group)[1] for test, group in groupby(cases, itemgetter(0))}
            last = dict(iter(cases))
            cases = Cases((test, index) for test in last for index in (first[test], last[test]))
        errors: dict[Test, InputError] = {}
        for test, index in cases:
            try:
                if test not in errors:
                    test.plan(index)
            except InputError as error:
                errors[test] = error
        return list(errors.values())


def select(query: Query, *, sample: bool = False, strict: bool = False) -> Selection:
    """Loads the specs and validates the chosen cases. Raises InputError.

    With `sample`, a large selection has only the first and last case of the project's own tests
    validated. It is for a run, whose lanes validate the others in parallel as they plan them.
    """
    selection = narrow(load_tests(query.paths), query)
    if problems := selection.problems(sample=sample):
        raise InputError.joined(problems)
    if selection.total:
        report_unmatched(selection.unmatched, strict=strict)
    return selection


def report_unmatched(flags: Sequence[str], *, strict: bool) -> None:
    """Beside a filter that matches, a misspelt one would go unnoticed."""
    complaints = [f"{flag} selects no case" for flag in flags]
    if strict and complaints:
        raise InputError("\n".join(f"{complaint}, and --strict is on" for complaint in complaints))
    for complaint in complaints:
        warn(complaint)


def narrow(tests: Sequence[Test], query: Query) -> Selection:
    filters, cases, total = Filters(query), Cases(), 0
    for test in (*tests, *tile_tests(tests, query.fit.tiles)):
        for index, name in filters.passing(test):
            total += 1
            if query.shard is None or shard_of(id_of(name), query.shard[1]) == query.shard[0]:
                cases.add(test, index)
    return Selection(query, cases, total, filters.unmatched())


def shard_of(case_id: str, count: int) -> int:
    """By the id alone, so that adding a case moves no other."""
    return int.from_bytes(hashlib.blake2b(case_id.encode(), digest_size=8).digest()) % count + 1
