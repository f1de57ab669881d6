"""The interface through which every operator, bundled or not, is defined."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, NamedTuple, TypeVar

from optest.case import Case, TensorInfo
from optest.contract import Contract
from optest.dtypes import Array
from optest.errors import Rejected

Inputs = Mapping[str, TensorInfo]
Attrs = Mapping[str, Any]
AttrKind = Literal["float", "int", "bool", "ints", "floats", "choice", "activation"]
_Info = TypeVar("_Info", bound=TensorInfo)

REQUIRED: Any = ...


@dataclass(frozen=True)
class Input:
    name: str
    doc: str = ""
    optional: bool = False
    # Stands for `<name>0`, `<name>1` and so on.
    variadic: bool = False


@dataclass(frozen=True)
class Attr:
    """An attribute. A default of None makes None a legal value; lists arrive as tuples."""

    kind: AttrKind
    default: Any = REQUIRED
    doc: str = ""
    choices: tuple[str, ...] = ()


class Expected(NamedTuple):
    """An output's exact values in float64, and how far sound arithmetic may stray from each.

    Both are real numbers, also for a quantised output. The bound leaves out the final rounding to
    the output's type, which the judge adds. An infinite bound accepts any value, NaN included.
    """

    value: Array
    bound: Array | float = 0.0
    # The output is copied or selected, never computed: nothing is allowed for rounding.
    exact: bool = False


@dataclass(frozen=True, kw_only=True)
class Operator:
    name: str
    # The formula, in a line.
    summary: str
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...] = ("output",)
    attrs: Mapping[str, Attr] = field(default_factory=dict)
    # The types of the lead input, which picks the kernel.
    dtypes: tuple[str, ...]
    # Describes the outputs, or raises Rejected if the inputs or attributes are invalid.
    infer: Callable[[Inputs, Attrs], dict[str, TensorInfo]]
    reference: Callable[[Case, Contract], dict[str, Expected]]
    # A random valid test of one type, as a spec would give it: `inputs`, `attrs`, `outputs`.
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

    def lead_input(self, inputs: Mapping[str, _Info]) -> _Info:
        """The first input stands in where an invalid case lacks the lead."""
        return inputs.get(self.lead or "") or next(iter(inputs.values()))


def require(condition: object, reason: str) -> None:
    """States a validity rule."""
    if not condition:
        raise Rejected(reason)
