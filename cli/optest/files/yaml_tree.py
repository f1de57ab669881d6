"""Builds plain data from PyYAML's parser events.

PyYAML's own constructors read `1e-5` as text and `010` as eight, let a duplicate key win, and put
no limit on nesting or aliases.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_VALUES = 10_000_000

# The keys below these are the user's own words; all others are read in any letter case.
_CASE_SENSITIVE_SECTIONS = ("matrix", "options")

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null")),
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
}
_NUMBER = re.compile(
    r"[-+]?(?:(?P<int>[0-9]{1,99}(?:_[0-9]{3}){0,9})|(?P<hex>0x[0-9a-f]{1,99})"
    r"|(?P<float>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)|\.?(?:inf|infinity|nan))"
)
_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "map", "seq")}


class YamlError(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line, self.cause = line, cause


@dataclass
class Tree:
    documents: list[Any] = field(default_factory=list)
    # By id() of a list or mapping: the line of each of its indexes or keys.
    lines: dict[int, dict[Any, int]] = field(default_factory=dict)


def parse(text: str, *, with_lines: bool = False) -> Tree:
    try:
        return _Builder(text, with_lines).build()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise YamlError(mark.line + 1 if mark else None, cause) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise YamlError(line, f"not valid YAML: {error.reason}") from None


def scalar(text: str) -> Any:
    """The value of an unquoted word."""
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    number = _NUMBER.fullmatch(word.replace("−", "-"))
    if number is None:
        return text
    if number.lastgroup in ("int", "hex"):
        return int(number[0], 16 if number.lastgroup == "hex" else 10)
    return float(number[0] if number.lastgroup else number[0].replace(".", ""))


class _Builder:
    def __init__(self, text: str, with_lines: bool) -> None:
        self._next = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text).get_event
        self._with_lines = with_lines
        self._tree = Tree()
        # Each anchor's value, its number of values, and its height.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._deepest = 0

    def build(self) -> Tree:
        lines = self._lines_of(self._tree.documents)
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                first = self._next()
                if (document := self._node(first, 0)) is not None:
                    lines[len(self._tree.documents)] = _line(first)
                    self._tree.documents.append(document)
        return self._tree

    def _node(self, event: Any, depth: int, section: str = "") -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag is not None and event.tag not in _STANDARD_TAGS:
            raise YamlError(_line(event), f"the YAML tag {event.tag!r} is not allowed")
        values_before, deepest_before, self._deepest = self._values, self._deepest, depth
        self._grow(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or (event.tag or "").endswith("str")
            value = event.value if is_text else scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1)
        else:
            value = self._mapping(depth + 1, section in _CASE_SENSITIVE_SECTIONS)
        if event.anchor:
            size, height = self._values - values_before, self._deepest - depth
            self._anchors[event.anchor] = value, size, height
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise YamlError(_line(event), f"*{event.anchor} has no complete anchor before it")
        value, size, height = self._anchors[event.anchor]
        self._grow(event, size, depth + height)
        return value

    def _grow(self, event: Any, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise YamlError(_line(event), f"nesting is deeper than the limit of {MAX_DEPTH}")
        if self._values > MAX_VALUES:
            cause = f"with aliases expanded, the file has over the limit of {MAX_VALUES:,} values"
            raise YamlError(_line(event), cause)

    def _sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        lines = self._lines_of(items)
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            if self._with_lines:
                lines[len(items)] = _line(event)
            items.append(self._node(event, depth))
        return items

    def _mapping(self, depth: int, case_sensitive: bool) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines = self._lines_of(mapping)
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise YamlError(_line(event), "a key must be a plain word")
            key = event.value if case_sensitive else event.value.lower()
            if key in lines:
                cause = f"duplicate key {key!r}, first on line {lines[key]}; remove one"
                raise YamlError(_line(event), cause)
            lines[key] = _line(event)
            value = self._node(self._next(), depth, key)
            if key != "<<":
                mapping[key] = value
                continue
            for base in value if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise YamlError(_line(event), "only mappings can be merged with <<")
                mapping.update({name: item for name, item in base.items() if name not in mapping})
        return mapping

    def _lines_of(self, container: object) -> dict[Any, int]:
        lines: dict[Any, int] = {}
        if self._with_lines:
            self._tree.lines[id(container)] = lines
        return lines


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
