"""Reads the list of mutants that no case can kill."""

from enum import StrEnum
from pathlib import Path

import msgspec
import yaml
from mutation import Mutant

_LIST = Path(__file__).with_suffix(".yaml")


class Kind(StrEnum):
    """docs/mutants.md explains each."""

    SAME_VALUES = "same values"
    OTHER_PATH = "another path"
    WORDING = "name or message"
    REDUNDANT_CHECK = "redundant check"
    UNSPECIFIED = "unspecified result"
    INSIDE_THE_BOUND = "inside the bound"
    STALE_STACK = "stale stack"

    @property
    def keeps_outputs(self) -> bool:
        return self not in (Kind.UNSPECIFIED, Kind.INSIDE_THE_BOUND)


class Equivalent(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mutant: Mutant
    kind: Kind
    reason: str


def read_equivalents() -> dict[Mutant, Equivalent]:
    entries = msgspec.convert(yaml.safe_load(_LIST.read_text(encoding="utf-8")), list[Equivalent])
    return {entry.mutant: entry for entry in entries}
