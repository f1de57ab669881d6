"""The interface through which every operator, bundled or not, is defined."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.errors import Rejected, suggestion
from optest.model.suites import FIRST_SUITE
from optest.model.types import STORAGE, TYPES, Array, dtype_named, no_such_type
from optest.ops.space import Space

Inputs = Mapping[str, TensorInfo]
Attrs = Mapping[str, Any]
AttrKind = Literal["float", "int", "bool", "ints", "floats", "choice", "activation"]
_Info = TypeVar("_Info", bound=TensorInfo)

REQUIRED: Any = ...
# Of an operator with variadic outputs.
MAX_OUTPUTS = 32

_LATER_TYPES = frozenset(name for name, row in TYPES.items() if row.suite > FIRST_SUITE)


@dataclass(frozen=True)
class Input:
    name: str
    doc: str = ""
    optional: bool = False
    # Stands for `<name>0`, `<name>1` and so on.
    variadic: bool = False
    # The suite that added it to a released operator.
    suite: int = FIRST_SUITE
    # Its values decide the shape of an output, so `infer` gets it with its `data`.
    shapes_output: bool = False


@dataclass(frozen=True)
class Attr:
    """An attribute. A default of None makes None a legal value; lists arrive as tuples."""

    kind: AttrKind
    default: Any = REQUIRED
    doc: str = ""
    choices: tuple[str, ...] = ()
    # The choices that a later suite added to a released operator.
    later_choices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in (kinds := get_args(AttrKind)):
            raise ValueError(f"unknown kind {self.kind!r}{suggestion(str(self.kind), kinds)}")
        if self.kind == "choice":
            object.__setattr__(self, "choices", _names("choices", self.choices))


class Expected(NamedTuple):
    """An output's exact values in float64, and how far sound arithmetic may stray from each.

    Both are real numbers, also for a quantised output. The bound leaves out the final rounding to
    the output's type, which the judge adds. An infinite bound accepts any value, NaN included.
    """

    value: Array
    bound: Array | float = 0.0
    # The output is copied or selected, never computed: nothing is allowed for rounding.
    exact: bool = False


# From a case and a kernel's stored outputs to the right answer that is most like them.
NearestAnswer = Callable[[Case, Contract, Mapping[str, Array]], dict[str, Expected]]
# A way to cut a case into independent ones: the axis of "output", and of each input that is cut.
Cut = dict[str, int]
Cuts = Callable[[Case], Iterable[Cut]]


@dataclass(frozen=True, kw_only=True)
class Operator:
    name: str
    # The formula, in a line.
    summary: str
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...] = ("output",)
    # Each name stands for `<name>0`, `<name>1` and so on, as many as `infer` describes.
    variadic_outputs: bool = False
    # Those that only some cases have. `infer` and the reference leave them out of the others.
    optional_outputs: tuple[str, ...] = ()
    attrs: Mapping[str, Attr] = field(default_factory=dict)
    # The types of the lead input, which picks the kernel.
    dtypes: tuple[str, ...]
    # More of them, which a later suite gave to a released operator. Its space does not have them.
    later_dtypes: tuple[str, ...] = ()
    # Describes the outputs, or raises Rejected if the inputs or attributes are invalid.
    infer: Callable[[Inputs, Attrs], dict[str, TensorInfo]]
    reference: Callable[[Case, Contract], dict[str, Expected]]
    # For the outputs that have several right answers, of which `reference` gives one.
    nearest_answer: NearestAnswer | None = None
    # Where a large case may be cut, to be judged in slabs. See slabs.py.
    cuts: Cuts | None = None
    # From inputs, outputs and attributes to the reference's work, in the units of work.py.
    work: Callable[[Inputs, Inputs, Attrs], int] | None = None
    # Its valid cases, for `cross: operator` and `fuzz`.
    space: Space | None = None
    # Likewise for its `later_dtypes`, and `cross: later_types`.
    later_space: Space | None = None
    # A random valid test of one type, as a spec would give it: `inputs`, `attrs`, `outputs`.
    # By default it comes from the space.
    draw: Callable[[Random, str], dict[str, Any]] | None = None
    # The lead input, if it is not the first.
    lead: str | None = None
    # The input that the first output may overwrite when they have the same type and shape.
    in_place: str | None = None
    # A spec may choose the scale and zero point of a quantised output.
    requantises: bool = False
    # Types that a spec may choose for an output in place of the inferred one.
    output_dtypes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # Those of `winograd`, `operands` and `requantise` that the reference reads from a contract.
    contract_keys: tuple[str, ...] = ()
    # The suite that added it.
    suite: int = FIRST_SUITE

    def __post_init__(self) -> None:
        """Raises here, so that the traceback has the line of the declaration."""
        self._check_names()
        if not isinstance(self.space, Space | None):
            raise TypeError("`space` must be an optest.Space")
        if self.space and not self.draw:
            object.__setattr__(self, "draw", self.space.draw)
        given = (name for name in ("draw", "nearest_answer") if getattr(self, name))
        for name in ("infer", "reference", *given):
            if not callable(getattr(self, name)):
                raise TypeError(f"`{name}` must be a function")
        dtypes = tuple(dtype_named(name) or name for name in _names("dtypes", self.dtypes))
        if STORAGE.keys().isdisjoint(dtypes):
            raise ValueError(no_such_type(dtypes[0]))
        object.__setattr__(self, "dtypes", dtypes)
        object.__setattr__(self, "outputs", _names("outputs", self.outputs))
        object.__setattr__(self, "aliases", _names("aliases", self.aliases) if self.aliases else ())

    def _check_names(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise TypeError(f"`name` must be text, not {self.name!r}")
        if not (isinstance(self.inputs, tuple | list) and _all_are(Input, self.inputs)):
            raise TypeError("`inputs` must be a tuple such as (optest.Input('input'),)")
        if not (isinstance(self.attrs, Mapping) and _all_are(Attr, self.attrs.values())):
            raise TypeError("`attrs` must be a dict such as {'alpha': optest.Attr('float')}")
        if self.attrs:
            _names("attrs", self.attrs)
        _names("inputs", [item.name for item in self.inputs])
        inputs = [
            rf"{re.escape(x.name)}\d+" if x.variadic else re.escape(x.name) for x in self.inputs
        ]
        for role, name in (("lead", self.lead), ("in_place", self.in_place)):
            if name and not re.fullmatch("|".join(inputs), str(name)):
                raise ValueError(f"`{role}` must be the name of an input, not {name!r}")

    def lead_input(self, inputs: Mapping[str, _Info]) -> _Info:
        """The first input stands in where an invalid case lacks the lead."""
        return inputs.get(self.lead or "") or next(iter(inputs.values()))

    def output_names(self, wanted: Collection[str] = ()) -> tuple[str, ...]:
        """The outputs of a case that has those of `wanted` that the operator allows, in order."""
        known = {name.lower() for name in wanted}
        if not self.variadic_outputs:
            absent = {name for name in self.optional_outputs if name.lower() not in known}
            return tuple(name for name in self.outputs if name not in absent)
        return tuple(name for stem in self.outputs for name in numbered(stem, known))

    @cached_property
    def shaping_inputs(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs if item.shapes_output)

    def later_features(self, inputs: Inputs, outputs: Inputs, attrs: Attrs) -> list[str]:
        """What a case has that suite 1 did not, by the names under which a backend declares it."""
        tensors = (*inputs.values(), *outputs.values())
        found = [tensor.dtype for tensor in tensors if tensor.dtype in _LATER_TYPES]
        if self.later_dtypes and (dtype := self.lead_input(inputs).dtype) in self.later_dtypes:
            found.append(dtype)
        for declared in self.inputs:
            if declared.suite > FIRST_SUITE and declared.name in inputs:
                found.append(declared.name)
        for name, attr in self.attrs.items():
            if attr.later_choices and attrs.get(name) in attr.later_choices:
                found.append(f"{name}={attrs[name]}")
        return list(dict.fromkeys(found))


def numbered(stem: str, given: Iterable[str]) -> list[str]:
    """`<stem>0`, `<stem>1` and so on: as many as are given in lower case, and at least one."""
    pattern = rf"{re.escape(stem.lower())}\d+"
    count = sum(bool(re.fullmatch(pattern, name)) for name in given)
    return [f"{stem}{index}" for index in range(max(count, 1))]


def values_of(inputs: Inputs, name: str) -> Array:
    """In `infer`, the stored values of an input that `shapes_output`."""
    tensor = inputs[name]
    if not isinstance(tensor, Tensor):
        raise Rejected(f"the values of {name} shape the output, so they must be known beforehand")
    return tensor.data


def _all_are(kind: type, items: Iterable[object]) -> bool:
    return all(isinstance(item, kind) for item in items)


def _names(role: str, given: Iterable[str]) -> tuple[str, ...]:
    """One name stands for a tuple of it, as when `("output")` lacks its comma."""
    names = (given,) if isinstance(given, str) else tuple(given)
    if not (names and _all_are(str, names)):
        raise TypeError(f"`{role}` must have one or more names as text, not {given!r}")
    if len({name.lower() for name in names}) < len(names):
        raise ValueError(f"`{role}` repeats a name; specs ignore letter case: {', '.join(names)}")
    return names


def require(condition: object, reason: str) -> None:
    """States a validity rule."""
    if not condition:
        raise Rejected(reason)
