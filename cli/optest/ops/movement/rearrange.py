"""Operators that only rearrange elements, and are compared exactly."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, ASYMMETRIC, FLOATS, INTEGER_RANGE, Array
from optest.ops.common.axes import ALONG_AN_AXIS, Form, checked_axis, forms, shaped
from optest.ops.common.data import (
    INPUT_SCALES,
    SCALES,
    Scales,
    quantisation,
    requantised,
    uniform,
)
from optest.ops.elementwise.shared import stored_in, unfolded_size
from optest.ops.movement import later_spaces
from optest.ops.movement.data import LATER_MOVABLE
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import FEW, SHORT, Choices, Layers, Option, Sizes, Space

MOVABLE = (*FLOATS, *ASYMMETRIC, "int32")


def copied(value: Array) -> dict[str, Expected]:
    return {"output": Expected(np.asarray(value), exact=True)}


def movable(dtype: str, shape: list[int], scales: Scales | None) -> dict[str, Any]:
    """Elements that differ in all of their bits, so that a misplaced or converted one shows."""
    reach = {"int32": 2**30, "int64": 2**50}.get(dtype)
    fill = uniform(-reach, reach) if reach else {"kind": "uniform"}
    return {"dtype": dtype, "shape": shape, **quantisation(dtype, scales), "fill": fill}


moving = partial(Space, dtypes=MOVABLE, repeats=8)


def _infer_concatenation(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    first = inputs["input0"]
    axis = checked_axis(attrs["axis"], first.rank)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for index, (name, x) in enumerate(inputs.items()):
        require(name == f"input{index}", f"input 'input{index}' is missing")
        require(x.dtype == first.dtype, f"{name} must be {first.dtype}, like input0")
        require(
            (x.rank, x.shape[:axis], x.shape[axis + 1 :]) == (first.rank, before, after),
            f"{name} must have the shape of input0, but for axis {axis}",
        )
    length = sum(x.shape[axis] for x in inputs.values())
    return {"output": first.like(shape=(*before, length, *after))}


def _concatenation(case: Case, contract: Contract) -> dict[str, Expected]:
    """An input that is quantised unlike the output is rescaled, by a ratio that is rounded."""
    parts, axis, output = case.inputs.values(), case.attrs["axis"], case.outputs["output"]
    value = np.concatenate([x.real() for x in parts], axis)
    if all((x.scale, x.zero_point) == (output.scale, output.zero_point) for x in parts):
        return copied(value)
    arithmetic = arithmetic_for(output.dtype, contract)
    size = np.concatenate([unfolded_size(x) for x in parts], axis)
    bound = size * (arithmetic.division + 2 * arithmetic.u)
    return {"output": stored_in(output, Expected(value, bound))}


def _concatenation_test(
    dtype: str, form: Form, parts: tuple[int, ...], m: int, n: int, scales: Scales | None
) -> dict[str, Any]:
    """If the output has its own quantisation, the inputs take that, lhs's and a third in turn."""
    outputs, inputs = requantised(dtype, scales), {}
    for index, extra in enumerate(parts):
        shape = shaped(form.letters, m=m, n=n)
        shape[form.axes[0]] = max(shape[form.axes[0]] + extra, 1)
        inputs[f"input{index}"] = x = movable(dtype, shape, scales)
        if outputs and index % 3:
            x |= outputs["output"] if index % 3 == 1 else quantisation(dtype, Scales(0.07, 90))
    return {"inputs": inputs, "attrs": {"axis": form.axes[0]}, "outputs": outputs}


# How much longer than n each input is.
_PARTS = {
    "one": (0,),
    "pair": (0, 0),
    "two": (0, 8),
    "three": (0, 3, -2),
    "four": (0, 8, 16, 5),
    "quad": (0,) * 4,
    "nine": (0, 1, 0) * 3,
}
_APPENDED = Choices({"token": (0, -20), "tokens": (0, -3)})
_HEADS = forms(heads=("14nm", (2,)))


def _infer_reshape(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, shape = inputs["input"], attrs["shape"]
    require(min(shape, default=0) >= -1, "no length may be below −1")
    require(shape.count(-1) <= 1, "only one length may be −1")
    if -1 in shape:
        known = -math.prod(shape)
        require(known > 0, "−1 is ambiguous beside a length of 0")
        shape = tuple(x.size // known if length == -1 else length for length in shape)
    require(math.prod(shape) == x.size, f"{x.size} elements do not fit {list(attrs['shape'])}")
    return {"output": x.like(shape=shape)}


def _reshape(case: Case, contract: Contract) -> dict[str, Expected]:
    return copied(case.inputs["input"].real().reshape(case.outputs["output"].shape))


def _reshape_test(
    dtype: str, shapes: tuple[str, str], m: int, n: int, scales: Scales | None
) -> dict[str, Any]:
    """A 0 among the output's letters is the length to be inferred."""
    before, after = (shaped(letters, m=m, n=n) for letters in shapes)
    attrs = {"shape": [length or -1 for length in after]}
    return {"inputs": {"input": movable(dtype, before, scales)}, "attrs": attrs}


def _infer_transpose(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    perm = range(x.rank)[::-1] if attrs["perm"] is None else attrs["perm"]
    require(sorted(perm) == list(range(x.rank)), f"perm must name each of {x.rank} axes once")
    return {"output": x.like(shape=tuple(x.shape[axis] for axis in perm))}


def _transpose(case: Case, contract: Contract) -> dict[str, Expected]:
    return copied(case.inputs["input"].real().transpose(case.attrs["perm"]).copy())


def _transpose_test(
    dtype: str, perm: tuple[int, ...] | None, b: int, m: int, n: int, scales: Scales | None
) -> dict[str, Any]:
    """The axes that are innermost before and after have lengths n and m."""
    order = perm or (2, 1, 0)
    shape = [0] * len(order)
    longest_first = dict.fromkeys((len(order) - 1, *reversed(order)))
    for axis, length in zip(longest_first, (n, m, b, 2, 1, 2), strict=False):
        shape[axis] = length
    attrs = {"perm": list(perm)} if perm else {}
    return {"inputs": {"input": movable(dtype, shape, scales)}, "attrs": attrs}


def _permutation(digits: Iterable[int]) -> Option:
    perm = tuple(digits)
    return Option(perm, 2 ** max(len(perm) // 2 - 1, 0))


_PERMS = ("10", "021", "102", "120", "201", "0312", "0231", "0213", "0132", "0123", "20314")
_PERMUTATIONS = Choices(
    {f"perm{word}": _permutation(map(int, word)) for word in _PERMS} | {"reversed": None},
    lambda random: _permutation(random.sample(range(rank := random.randint(1, 6)), rank)),
)


def _infer_pad(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, paddings, value = inputs["input"], attrs["paddings"], attrs["value"]
    require(len(paddings) == 2 * x.rank, f"paddings needs {2 * x.rank} numbers, two for each axis")
    require(min(paddings, default=0) >= 0, "no padding may be negative")
    if value is not None and x.dtype not in ALL_FLOATS:
        low, high = INTEGER_RANGE[x.dtype]
        require(low <= value <= high and value % 1 == 0, f"{x.dtype} cannot hold {value:g}")
    shape = map(sum, zip(x.shape, paddings[::2], paddings[1::2], strict=True))
    return {"output": x.like(shape=tuple(shape))}


def _pad(case: Case, contract: Contract) -> dict[str, Expected]:
    x, stored = case.inputs["input"], case.attrs["value"]
    value = 0.0 if stored is None else (stored - x.zero_point) * x.scale
    padded = np.full(case.outputs["output"].shape, value, float)
    starts = case.attrs["paddings"][::2]
    padded[tuple(slice(at, at + n) for at, n in zip(starts, x.shape, strict=True))] = x.real()
    return copied(padded)


def _pad_test(
    dtype: str, form: Form, m: int, n: int, value: int | None, scales: Scales | None
) -> dict[str, Any]:
    x = movable(dtype, shaped(form.letters, m=m, n=n), scales)
    return {"inputs": {"input": x}, "attrs": {"paddings": list(form.axes), "value": value}}


# With the paddings in place of axes.
_PADDINGS = forms(
    nhwc=("1hwm", (0, 0, 1, 1, 1, 1, 0, 0)),
    nhwc_ends=("2hwm", (0, 0, 0, 1, 0, 1, 0, 0)),
    nchw=("1mhw", (0, 0, 0, 0, 2, 1, 3, 2)),
    channels=("1m2n", (0, 0, 0, 0, 0, 0, 1, 4)),
    rgb=("1mn3", (0, 0, 1, 1, 1, 1, 0, 0)),
    rgba=("1mn3", (0, 0, 0, 0, 0, 0, 0, 1)),
    batch=("2mn", (1, 2, 0, 0, 0, 0)),
    every=("1m1n", (0, 1, 1, 0, 1, 0, 2, 3)),
    wide=("mn", (0, 0, 17, 35)),
    nothing=("mn", (0, 0, 0, 0)),
)

_CONCATENATION_SPACE = moving(
    build=_concatenation_test,
    axes={
        "form": ALONG_AN_AXIS,
        "parts": Choices({word: Option(x, len(x)) for word, x in _PARTS.items()}),
        "m": Sizes(FEW),
        "n": Sizes((*SHORT, 4103)),
        "scales": SCALES,
    },
    paths=("form",),
    # A few tokens join the cache of each head.
    layers=(Layers(4, form=_HEADS, parts=_APPENDED, m=(32, 64), n=(5, 20)),),
    repeats=15,
    most=40_000,
)
_RESHAPE_SPACE = moving(
    build=_reshape_test,
    axes={
        "shapes": Choices(
            {"flat": ("1hwm", "10"), "split": ("mn", "mhw"), "inferred": ("mn", "h0w1")}
        ),
        "m": Sizes((1, 3, 16)),
        "n": Sizes((*SHORT, 4103, 70001)),
        "scales": INPUT_SCALES,
    },
)
_TRANSPOSE_SPACE = moving(
    build=_transpose_test,
    axes={
        "perm": _PERMUTATIONS,
        "b": Sizes((1, 2, 3, 5)),
        "m": Sizes(SHORT, special=(3, 4)),
        "n": Sizes(SHORT, special=(3, 4)),
        "scales": INPUT_SCALES,
    },
    paths=("perm",),
    # Square, with a square left in the corner by any tiling.
    layers=[Layers(3, perm=("perm10", "perm021", "perm0312"), m=n, n=n) for n in (19, 32, 38)],
)
_PAD_SPACE = moving(
    build=_pad_test,
    axes={
        "form": _PADDINGS,
        "m": Sizes(FEW),
        "n": Sizes((*SHORT, 4103)),
        "value": Choices({"zero": None, "nine": 9, "fraction": Option(-2.5, dtypes=FLOATS)}),
        "scales": INPUT_SCALES,
    },
    paths=("form",),
)

_movement = partial(
    Operator, inputs=(Input("input", "Any rank."),), dtypes=MOVABLE, later_dtypes=LATER_MOVABLE
)

CONCATENATION = _movement(
    name="concatenation",
    summary="the inputs in order, joined along one axis",
    inputs=(
        Input(
            "input",
            "Of one type, and one shape but for `axis`. Each may be quantised in its own way.",
            variadic=True,
        ),
    ),
    attrs={"axis": Attr("int", doc="Negative counts from the end.")},
    infer=_infer_concatenation,
    reference=_concatenation,
    space=_CONCATENATION_SPACE,
    later_space=later_spaces.joining(_CONCATENATION_SPACE),
    requantises=True,
    aliases=("concat", "concatenate"),
)
RESHAPE = _movement(
    name="reshape",
    summary="the same elements in the same order, with another shape",
    attrs={"shape": Attr("ints", doc="One length may be −1, for whatever is left. 0 means 0.")},
    infer=_infer_reshape,
    reference=_reshape,
    space=_RESHAPE_SPACE,
    later_space=later_spaces.reshaping(_RESHAPE_SPACE),
)
TRANSPOSE = _movement(
    name="transpose",
    summary="axis i of the output is axis perm[i] of the input",
    attrs={"perm": Attr("ints", None, "Each axis once, counted from 0; reversed if absent.")},
    infer=_infer_transpose,
    reference=_transpose,
    space=_TRANSPOSE_SPACE,
    later_space=later_spaces.transposing(_TRANSPOSE_SPACE),
    aliases=("permute",),
)
PAD = _movement(
    name="pad",
    summary="the input, with a constant before and after it along each axis",
    attrs={
        "paddings": Attr("ints", doc="Before and after axis 0, then axis 1, and so on."),
        "value": Attr("float", None, "The constant, as stored; 0 or the zero point if absent."),
    },
    infer=_infer_pad,
    reference=_pad,
    space=_PAD_SPACE,
    later_space=later_spaces.padding(_PAD_SPACE),
    aliases=("pad_v2", "padv2"),
)
