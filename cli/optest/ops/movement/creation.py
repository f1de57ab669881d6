"""Tensors made from a few numbers: fill, zeros_like, range, shape and one_hot."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS
from optest.ops.common.axes import Form, checked_axis, forms, shaped
from optest.ops.common.data import Scales, uniform
from optest.ops.elementwise.shared import INTEGERS
from optest.ops.movement.data import (
    CONSTANTS,
    FEWER_LENGTHS,
    FILLS,
    ZERO_POINTS,
    constant,
    moved,
)
from optest.ops.movement.rearrange import copied
from optest.ops.movement.shared import (
    INDICES,
    Indices,
    index_input,
    indices_in,
    mover,
    moves,
    rearranged,
    relabelling,
)
from optest.ops.rounding import arithmetic_for, grid_of
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require, values_of
from optest.ops.space import Choices, Layers, Option, Sizes, words

_RANGE_INPUTS = ("start", "limit", "delta")


def _scalars(inputs: Inputs, *names: str) -> TensorInfo:
    """What they all are. Each has one element, in any shape."""
    first = inputs[names[0]].like(shape=())
    for name in names:
        require(inputs[name].size == 1, f"{name} must have one element")
        is_alike = inputs[name].like(shape=()) == first
        require(is_alike, f"{name} must have the type and quantisation of {names[0]}")
    return first


def _infer_fill(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    shape = indices_in(inputs, "shape")
    require(min(shape, default=0) >= 0, "no length may be negative")
    return {"output": _scalars(inputs, "value").like(shape=shape)}


def _fill(case: Case, contract: Contract) -> dict[str, Expected]:
    return copied(np.full(case.outputs["output"].shape, case.inputs["value"].real().item()))


def _scalar(dtype: str, word: str | None) -> dict[str, Any]:
    """Holds one of CONSTANTS."""
    fill = {"fill": {"kind": "constant", "value": constant(dtype, word)}} if word else {}
    return moved(dtype, []) | fill


def _fill_test(
    dtype: str, form: str, value: str | None, indices: Indices, **sizes: int
) -> dict[str, Any]:
    shape = indices.holding(shaped(form, **sizes))
    return {"inputs": {"value": _scalar(dtype, value), "shape": shape}}


def _zeros_test(
    dtype: str, form: str, fill: str, scales: Scales | None, **sizes: int
) -> dict[str, Any]:
    return {"inputs": {"input": moved(dtype, shaped(form, **sizes), fill, scales)}}


def _infer_range(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    output = _scalars(inputs, *_RANGE_INPUTS)
    start, limit, delta = (values_of(inputs, name).item() for name in _RANGE_INPUTS)
    require(delta != 0, "delta may not be 0")
    if output.dtype in INTEGERS:
        return {"output": output.like(shape=(len(range(start, limit, delta)),))}
    with np.errstate(all="ignore"):
        steps = (np.float32(limit) - np.float32(start)) / np.float32(delta)
    require(math.isfinite(steps) and math.isfinite(delta), "the range must be finite")
    return {"output": output.like(shape=(max(math.ceil(steps), 0),))}


def _range(case: Case, contract: Contract) -> dict[str, Expected]:
    """A kernel may add delta again and again. Each sum rounds, unless all are representable."""
    output = case.outputs["output"]
    start, delta = (case.inputs[name].real().item() for name in ("start", "delta"))
    count = np.arange(output.size)
    if output.dtype in INTEGERS:
        return copied((int(start) + count * int(delta)).astype(float))
    arithmetic, reach = arithmetic_for(output.dtype, contract), abs(start) + count * abs(delta)
    is_exact = arithmetic.sums_exactly(reach, grid_of(np.array([start, delta])))
    bound = np.where(is_exact, 0, reach * np.expm1(count * arithmetic.u))
    return {"output": Expected(start + count * delta, bound)}


def _range_test(
    dtype: str, form: tuple[float, float], end: str, given: str, n: int
) -> dict[str, Any]:
    """n elements. The limit is the next, or falls short of it, where that is beyond doubt."""
    start, delta = form
    limit = start + delta * n
    if end == "short" or not float(delta * 4).is_integer():
        limit -= delta / 2 if dtype in FLOATS else int(delta / 2)
    return {
        "inputs": {
            name: {"dtype": dtype, "shape": [], "data": [value], "constant": given == "constant"}
            for name, value in zip(_RANGE_INPUTS, (start, limit, delta), strict=True)
        }
    }


def _infer_shape(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    return {"output": TensorInfo(dtype="int32", shape=(inputs["input"].rank,))}


def _infer_one_hot(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    indices, depth = inputs["indices"], attrs["depth"]
    require(indices.dtype in INTEGERS, f"indices must be int32 or int64, not {indices.dtype}")
    require(depth >= 0, "depth may not be negative")
    axis = checked_axis(attrs["axis"], indices.rank + 1)
    shape = (*indices.shape[:axis], depth, *indices.shape[axis:])
    return {"output": _scalars(inputs, "on_value", "off_value").like(shape=shape)}


def _one_hot(case: Case, contract: Contract) -> dict[str, Expected]:
    is_on = case.inputs["indices"].data[..., None] == np.arange(case.attrs["depth"])
    on, off = (case.inputs[name].real().item() for name in ("on_value", "off_value"))
    return copied(np.where(np.moveaxis(is_on, -1, case.attrs["axis"]), on, off))


def _one_hot_test(
    dtype: str, form: Form, spread: str, values: tuple[str | None, ...], m: int, n: int
) -> dict[str, Any]:
    """The depth is n. An index that is far outside it is inside once it has been narrowed."""
    index_type = "int64" if dtype == "int64" else "int32"
    wraps = (2**8, -(2**8), 2**16, -(2**16), 2**32 if index_type == "int64" else 2**24)
    fills = {
        "inside": uniform(0, n - 1),
        "ends": {"kind": "choice", "values": [0, n // 2, n - 1]},
        "stray": {"kind": "special_values", "values": [-1, n, -n, n + 1], "every": 3},
        "far": {"kind": "special_values", "values": [n // 2 + x for x in wraps], "every": 2},
    }
    fill = fills[spread] | ({} if spread == "ends" else {"low": 0, "high": n - 1})
    inputs = {"indices": {"dtype": index_type, "shape": shaped(form.letters, m=m), "fill": fill}}
    on, off = ("one", "zero") if dtype == "bool" and None in values else values
    inputs |= {"on_value": _scalar(dtype, on), "off_value": _scalar(dtype, off)}
    return {"inputs": inputs, "attrs": {"depth": n, "axis": form.axes[0]}}


_SHAPES = Choices({"vector": "n", "rows": "mn", "image": "1mhw"})
_RANGE_TYPES = ("float32", *INTEGERS)

FILL = mover(
    name="fill",
    summary="one value throughout",
    inputs=(Input("value", "One element."), index_input("shape", "The output's.")),
    infer=_infer_fill,
    reference=_fill,
    space=moves(
        build=_fill_test,
        axes={
            "form": _SHAPES,
            "value": CONSTANTS,
            "indices": INDICES,
            "m": Sizes((1, 3, 8)),
            "n": FEWER_LENGTHS,
        },
    ),
)
ZEROS_LIKE = mover(
    name="zeros_like",
    summary="0 in the input's type and shape; if quantised, the zero point",
    infer=lambda inputs, attrs: {"output": inputs["input"].like()},
    reference=rearranged(lambda x, case: np.zeros(x.shape)),
    space=moves(
        build=_zeros_test,
        axes={
            "form": _SHAPES,
            "m": Sizes((1, 3)),
            "n": Sizes((3, 16, 45, 1030, 4103)),
            "fill": FILLS,
            "scales": ZERO_POINTS,
        },
    ),
)
RANGE = Operator(
    name="range",
    summary="start, start + delta and so on, up to but not including limit",
    inputs=(
        Input("start", "One element.", shapes_output=True),
        Input(
            "limit",
            "Likewise. If delta leads away from it, the output is empty.",
            shapes_output=True,
        ),
        Input(
            "delta", "Not 0. Floats give ⌈(limit − start) / delta⌉, in float32.", shapes_output=True
        ),
    ),
    dtypes=_RANGE_TYPES,
    infer=_infer_range,
    reference=_range,
    space=moves(
        build=_range_test,
        dtypes=_RANGE_TYPES,
        axes={
            "form": Choices(
                {
                    "counting": (0, 1),
                    "back": (5, -1),
                    "down": (7, -3),
                    "up": Option((-2.5, 0.25), dtypes=FLOATS),
                    "tenths": Option((1, 0.1), dtypes=FLOATS),
                    # Beyond what a float, and then an int32, can count.
                    "far": Option((2**30 + 1, 7), dtypes=INTEGERS),
                    "wide": Option((-(2**30) - 1, 30_011), dtypes=INTEGERS),
                    "huge": Option((2**40 + 1, -(2**33) - 1), dtypes=("int64",)),
                }
            ),
            "end": words("exact", "short"),
            "given": words("constant", "variable"),
            "n": Sizes((1, 3, 4, 16, 23, 263, 4103, 70001)),
        },
    ),
    aliases=("arange",),
    suite=2,
)
SHAPE = mover(
    name="shape",
    summary="the length of each of the input's axes, in int32",
    infer=_infer_shape,
    reference=rearranged(lambda x, case: np.array(x.shape, float)),
    space=relabelling(vector=("n", {}), image=("2mhw", {}), deep=("m1w2h", {})),
    samples=1,
    output_dtypes=INTEGERS,
)
ONE_HOT = mover(
    name="one_hot",
    summary="on_value at each index along a new axis, and off_value elsewhere",
    inputs=(
        Input("indices", "Int32 or int64. One that is negative, or depth or more, marks nothing."),
        Input("on_value", "One element. Its type is the operator's."),
        Input("off_value", "One element, of the same type and quantisation."),
    ),
    attrs={
        "depth": Attr("int", doc="The length of the new axis."),
        "axis": Attr("int", -1, "Of the output. Negative counts from the end."),
    },
    infer=_infer_one_hot,
    reference=_one_hot,
    space=moves(
        build=_one_hot_test,
        axes={
            "form": forms(
                last=("m", (-1,)),
                first=("m", (0,)),
                middle=("2m", (1,)),
                batched=("m3", (2,)),
                image=("2m3", (-3,)),
            ),
            "spread": words("inside", "ends", "stray", "far"),
            # On and off. Arithmetic in place of a selection fails with an infinity.
            "values": Choices(
                {
                    "any": (None, None),
                    "binary": ("one", "zero"),
                    "inverted": ("zero", "one"),
                    "mask": ("zero", "lowest"),
                    "cleared": (None, "zero"),
                }
            ),
            "m": Sizes((1, 3, 8, 19, 67, 260)),
            "n": Sizes((1, 2, 4, 10, 16, 35, 263, 1030, 70001)),
        },
        repeats=12,
        layers=(Layers(5, m=(16, 21, 35), n=(4, 16, 21, 300)),),
    ),
    lead="on_value",
    aliases=("onehot",),
)
