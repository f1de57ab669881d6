"""Finds the entry that applies to a case."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from optest.skiplist.entry import Action, Entry
from optest.skiplist.parse import read_entries
from optest.skiplist.patterns import PatternIndex

_PRECEDENCE = {action: rank for rank, action in enumerate(Action)}


class SkipList:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._index = PatternIndex(
            (pattern, position)
            for position, entry in enumerate(self.entries)
            for pattern in entry.patterns
        )

    @classmethod
    def read(cls, paths: Iterable[Path]) -> "SkipList":
        return cls(read_entries(paths))

    def naming(self, case_id: str) -> list[Entry]:
        """The entries whose pattern matches, in order, whatever their conditions."""
        return [self.entries[position] for position in sorted(set(self._index.find(case_id)))]


def deciding(entries: Iterable[Entry], circumstances: Mapping[str, str]) -> Entry | None:
    """Of the entries that name a case, the one that decides a run of it."""
    applying = (entry for entry in entries if entry.holds_in(circumstances))
    return min(applying, key=lambda entry: _PRECEDENCE[entry.action], default=None)
