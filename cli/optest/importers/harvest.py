"""What an importer found in its sources, and the account of it that the user reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Draft(NamedTuple):
    """A test before its name is known to be free."""

    name: str
    test: dict[str, Any]
    # It gives way when another draft wants the same name.
    yields: bool = False


class LeftOut(NamedTuple):
    name: str
    reason: str


@dataclass
class Harvest:
    """The tests of one spec file."""

    # The file's name, without a suffix.
    stem: str
    # Tells a second import of a source from another source of the same name.
    origin: str
    drafts: list[Draft] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    # A message for each source that could not be read at all.
    failures: list[str] = field(default_factory=list)
    # For the spec's opening comment and the summary.
    notes: list[str] = field(default_factory=list)
    # For the opening comment alone.
    legend: list[str] = field(default_factory=list)


def origin_of(path: Path) -> str:
    """Enough of a path to tell sources apart, and little enough to survive a new checkout."""
    return "/".join(path.resolve().parts[1:][-3:])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def left_out_lines(harvests: Sequence[Harvest]) -> Iterator[str]:
    """Every name under its reason, the commonest reason first."""
    names = defaultdict(list)
    for harvest in harvests:
        for name, reason in harvest.left_out:
            names[reason].append(name)
    for reason in sorted(names, key=lambda reason: (-len(names[reason]), reason)):
        yield f"Left out, {reason} ({len(names[reason]):,}):"
        line = " "
        for name in names[reason]:
            if line.strip() and len(line) + len(name) >= 100:
                yield line
                line = " "
            line += f" {name}"
        yield line
