"""A test's matrix: its combinations, their names, and putting their values into the test."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optest.files.validation import Invalid, KeyPath, convert
from optest.model.errors import suggestion
from optest.spec.schema import Span

MAX_CASES_PER_MATRIX = 1_000_000
MAX_CROSSED_VALUES = 500
# Rows may refer to other axes, so a small matrix could otherwise expand without end.
_MAX_REFERENCE_DEPTH = 4
_MAX_REFERENCES = 2_000
_PLAIN = frozenset((int, float, bool))

WORD = re.compile(r"[A-Za-z0-9_]+")


@dataclass(frozen=True)
class Matrix:
    axes: Mapping[str, Sequence[Any]]
    # For each axis, each value's part of a case id.
    labels: Sequence[Sequence[str]]

    @classmethod
    def parse(cls, written: Mapping[str, Any], *, to_cross: bool = False) -> "Matrix":
        axes = {name: _axis_values(name, axis) for name, axis in written.items()}
        if to_cross:
            if (size := sum(map(len, axes.values()))) > MAX_CROSSED_VALUES:
                cause = f"{size:,} values are over the limit of {MAX_CROSSED_VALUES} to cross"
                raise Invalid(("matrix",), cause)
        elif (size := math.prod(map(len, axes.values()))) > MAX_CASES_PER_MATRIX:
            cause = f"{size:,} cases are over the limit of {MAX_CASES_PER_MATRIX:,}; split the test"
            raise Invalid(("matrix",), cause)
        labels = [
            [f"_{_label(name, value, position)}" for position, value in enumerate(values)]
            for name, values in axes.items()
        ]
        return cls(axes, labels)

    def __len__(self) -> int:
        return math.prod(map(len, self.labels))

    def suffixes(self) -> Iterator[str]:
        return map("".join, itertools.product(*self.labels))

    def combination(self, index: int) -> tuple[str, dict[str, Any]]:
        """The id suffix and the axis values of the case at `index` in `suffixes`."""
        suffix, values = "", {}
        for (name, axis), labels in [*zip(self.axes.items(), self.labels, strict=True)][::-1]:
            index, position = divmod(index, len(labels))
            suffix, values[name] = labels[position] + suffix, axis[position]
        return suffix, values


class Substitution:
    """Replaces each `$axis` and `$axis.field` with its value in one combination."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._references = 0
        # The axes that have been referred to.
        self._used: set[str] = set()

    def gives_the_same(self, other: Mapping[str, Any]) -> bool:
        """Whether all that it has put in would be the same with those values."""
        return all(other[axis] is self._values[axis] for axis in self._used)

    def apply(self, node: Any, keys: KeyPath, depth: int = 0) -> Any:
        kind = type(node)
        if kind is str:
            return self._follow(node, keys, depth) if node.startswith("$") else node
        if kind is dict:
            node = node.copy()
            for key, item in node.items():
                if type(item) not in _PLAIN and (type(item) is not str or item.startswith("$")):
                    node[key] = self.apply(item, (*keys, key), depth)
        elif kind is list and not _PLAIN.issuperset(map(type, node)):
            return [self.apply(item, keys, depth) for item in node]
        return node

    def _follow(self, reference: str, keys: KeyPath, depth: int) -> Any:
        self._references += depth > 0
        if depth > _MAX_REFERENCE_DEPTH or self._references > _MAX_REFERENCES:
            raise Invalid(keys, f"{reference} is circular, or its references nest too deeply")
        value: Any = self._values
        for name in reference[1:].split("."):
            if not isinstance(value, dict):
                raise Invalid(keys, f"{reference}: only a row has fields")
            if name not in value:
                spelt = [known for known in value if known.lower() == name.lower()]
                if len(spelt) != 1:
                    hint = suggestion(name, value)
                    raise Invalid(keys, f"{reference} is not in the test's matrix{hint}")
                name = spelt[0]
            if value is self._values:
                self._used.add(name)
            value = value[name]
        return value if type(value) in _PLAIN else self.apply(value, keys, depth + 1)


def _axis_values(name: str, axis: Any) -> Sequence[Any]:
    keys = ("matrix", name)
    if not WORD.fullmatch(name):
        raise Invalid(keys, "an axis name takes only letters, digits and _")
    values: Sequence[Any]
    if isinstance(axis, dict):
        span = convert(axis, Span, keys)
        values = range(span.start, span.to + 1, span.step)
    else:
        values = convert(axis, list[Any], keys)
    if not values:
        raise Invalid(keys, "the axis has no values")
    return values


def _label(axis: str, value: Any, position: int) -> str:
    if type(value) is int and value >= 0:
        return f"{axis}{value}"
    keys = ("matrix", axis, position)
    if isinstance(value, dict):
        if "name" not in value:
            raise Invalid(keys, "a row needs a `name` for the case id")
        label = _spelt(value["name"])
    else:
        label = _spelt(value) if isinstance(value, str) else axis + _spelt(value)
    if not WORD.fullmatch(label):
        cause = "cannot be part of a case id; write it in a row, as {name: WORD, value: ...}"
        raise Invalid(keys, f"{repr(value)[:60]} {cause}")
    return label


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return "x".join(map(_spelt, value))
    text = value if isinstance(value, str) else str(value).lower()
    return text.replace("-", "m").replace(".", "p").replace("+", "").replace("$", "")
