"""What suite 2's movement operators share: their types, their spaces and their index tensors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from optest.model.case import Case
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops.common.axes import forms, shaped
from optest.ops.elementwise.shared import INTEGERS
from optest.ops.movement.data import LATER_MOVABLE, moved
from optest.ops.movement.rearrange import MOVABLE, copied
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator, require, values_of
from optest.ops.space import Choices, Layers, Option, Sizes, Space, up_to

# One of each size and kind. The others are valid too, but a copy cannot tell them from these.
_CROSSED = (*MOVABLE, "int64", "bool")

_SAMPLED = tuple(dtype for dtype in LATER_MOVABLE if dtype not in _CROSSED)

# The types that libraries tune, and one of each width.
_TUNED = (*FLOATS, *ASYMMETRIC)
_WIDTHS = (*FLOATS, "qasymm8", "int64")
_space = partial(Space, dtypes=_CROSSED, repeats=8, usual=1_000, most=10_000)


def moves(**fields: Any) -> Space:
    """A copy's kernel depends on the width of the type, so only the first path has every type.

    Layers draw any path in any type.
    """
    space = _space(**fields)
    for name in space.paths:
        axis = space.axes[name]
        assert isinstance(axis, Choices)
        first, *others = axis.options.items()
        fewer = {word: replace(x, dtypes=_TUNED if x.weight else _WIDTHS) for word, x in others}
        axes = {**space.axes, name: Choices(dict([first]) | fewer, axis.wild)}
        space = replace(space, axes=axes, layers=(*space.layers, Layers(0, **{name: axis})))
    return space


def mover(*, space: Space, samples: int = 3, **fields: Any) -> Operator:
    """Each of the types that are not crossed gets `samples` cases."""
    fields.setdefault("inputs", (Input("input", "Any rank."),))
    return Operator(
        dtypes=_CROSSED,
        later_dtypes=_SAMPLED,
        space=space,
        later_space=_sampled(space, samples),
        suite=2,
        **fields,
    )


def _sampled(space: Space, count: int) -> Space:
    """Each axis keeps one value, and so has no pairs to cover. A layer draws from the others."""
    axes: dict[str, Choices | Sizes] = {}
    drawn: dict[str, tuple[int, ...] | Choices] = {}
    for name, axis in space.axes.items():
        if isinstance(axis, Sizes):
            drawn[name] = rungs = up_to(axis.ladder, 70 if name == "n" else 5)[1:]
            axes[name] = Sizes(rungs[-1:])
        else:
            drawn[name], axes[name] = axis, Choices(dict([next(iter(axis.options.items()))]))
    layers = (Layers(count - 1, **drawn),)
    return replace(space, dtypes=_SAMPLED, axes=axes, paths=(), layers=layers, repeats=1)


def minor(value: Any, cost: int = 1) -> Option:
    """On the axis that picks a kernel, a value that seldom has one of its own."""
    return Option(value, cost, weight=0)


def patterns(*major: str, **named: tuple[str, tuple[int, ...]]) -> Choices:
    """Like `forms`, but those that are not named first are minor."""
    options = forms(**named).options.items()
    return Choices({word: x if word in major else minor(x.value, x.cost) for word, x in options})


def _relabelling_test(dtype: str, form: tuple[str, Attrs], **sizes: int) -> dict[str, Any]:
    return {"inputs": {"input": moved(dtype, shaped(form[0], **sizes))}, "attrs": dict(form[1])}


def relabelling(**named: tuple[str, Attrs]) -> Space:
    """A small space, of letters and attributes, for an operator that is at most one memcpy."""
    sizes = {"m": Sizes((1, 3)), "n": Sizes((1, 35, 4103))}
    return moves(build=_relabelling_test, axes={"form": Choices(named), **sizes}, repeats=1)


def rearranged(
    function: Callable[[Array, Case], Array],
) -> Callable[[Case, Contract], dict[str, Expected]]:
    """The reference of an operator that copies elements of its input."""
    return lambda case, contract: copied(function(case.inputs["input"].real(), case))


def index_input(name: str, doc: str) -> Input:
    return Input(name, f"1-D int32 or int64. {doc}", shapes_output=True)


def indices_in(inputs: Inputs, name: str, count: int | None = None) -> tuple[int, ...]:
    """The values of an `index_input`."""
    x = inputs[name]
    require(x.dtype in INTEGERS and x.rank == 1, f"{name} must be 1-D int32 or int64")
    require(count in (None, x.size), f"{name} needs {count} numbers, one for each axis")
    return tuple(values_of(inputs, name).tolist())


class Indices(NamedTuple):
    """How an `index_input` is given. A runtime sizes outputs sooner if it is constant."""

    dtype: str
    constant: bool

    def holding(self, values: Sequence[int]) -> dict[str, Any]:
        return {"shape": [len(values)], "data": list(values), **self._asdict()}


INDICES = Choices(
    {
        "constant": Indices("int32", constant=True),
        "variable": Indices("int32", constant=False),
        # With other data, a backend that lacks int64 would lose the case.
        "index64": Option(Indices("int64", constant=True), dtypes=("int64",)),
    }
)
