"""The arithmetic mean over a set of axes."""

import math
from typing import Any

import numpy as np

from optest.model.case import MAX_RANK, Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS
from optest.ops import slabs
from optest.ops.common.axes import Form, checked_axes, forms, reduced_shape, shaped
from optest.ops.common.data import (
    KINDS,
    SCALES,
    Scales,
    fill_choices,
    requantised,
    sliced_tensor,
)
from optest.ops.rounding import arithmetic_for, exact_where_special
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import CHANNELS, LONG, Choices, Layers, Sizes, Space


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    require(x.rank <= MAX_RANK, f"input needs rank {MAX_RANK} or less, not {x.rank}")
    axes = checked_axes(attrs["axes"], x.rank)
    require(all(x.shape[axis] for axis in axes), "an axis of length 0 has no mean")
    return {"output": x.like(shape=reduced_shape(x.shape, axes, attrs["keep_dims"]))}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """y = Σx / n.

    The additions err as in any sum. Exact sums earn nothing here, because a kernel may scale each
    element first or keep a running mean, and then rounds at every step whatever the data. Such a
    step errs by u times a partial mean, which weighs in the result as a partial sum would.

    Besides, an element meets a subtraction and a division at each of up to 1 + log₂ n levels: one
    axis after another, or merged running means.
    """
    tensor, output = case.inputs["input"], case.outputs["output"]
    arithmetic = arithmetic_for(tensor.dtype, contract)
    x, axes = tensor.real(), checked_axes(case.attrs["axes"], tensor.rank)
    n = math.prod([x.shape[axis] for axis in axes])
    total = x.sum(axes).reshape(output.shape)
    magnitude = np.abs(x).sum(axes).reshape(output.shape)
    value = np.asarray(total / n)
    if tensor.dtype in ASYMMETRIC:
        # A kernel may add the stored values and take the zero point off afterwards.
        magnitude = magnitude + n * abs(tensor.zero_point) * tensor.scale

    levels = (1 + math.log2(n)) * (arithmetic.division + arithmetic.u)
    bound = (arithmetic.sum_error(n, total, magnitude) + levels * magnitude) / n
    bound += (n + 1) * arithmetic.underflow + arithmetic.worst_flush_error(x)
    if n * arithmetic.smallest_normal > 1:
        # In float16 arithmetic, 1 / n is itself subnormal.
        bound += magnitude * arithmetic.underflow
    bound = exact_where_special(value, np.asarray(bound))
    if not math.isfinite(magnitude.max(initial=0)):
        # The finite elements may overflow too, to the opposite infinity.
        magnitude = np.reshape(np.abs(x).sum(axes, where=np.isfinite(x)), output.shape)
    return {"output": Expected(value, arithmetic.unless_overflow(bound, np.asarray(magnitude)))}


def _test(
    dtype: str, form: Form, keep_dims: bool, m: int, n: int, fill: str, scales: Scales | None
) -> dict[str, Any]:
    x = sliced_tensor(dtype, shaped(form.letters, m=m, n=n), form.axes, fill, scales)
    attrs = {"axes": list(form.axes), "keep_dims": keep_dims}
    return {"inputs": {"input": x}, "attrs": attrs, "outputs": requantised(dtype, scales)}


# Each of m results or more comes from n elements.
REDUCTIONS = Space(
    build=_test,
    dtypes=(*FLOATS, *ASYMMETRIC),
    axes={
        "form": forms(
            "rows",
            "nhwc",
            rows=("mn", (-1,)),
            columns=("nm", (0,)),
            middle=("2nm", (1,)),
            nhwc=("1hwm", (1, 2)),
            nhwc_batch=("2hwm", (2, 1)),
            nchw=("2mhw", (-2, -1)),
            channels=("1m2n", (3,)),
            around=("hmw", (0, 2, -1)),
            apart=("2hmw1", (1, 3)),
            all=("hmw", (0, 1, 2)),
        ),
        "keep_dims": Choices({"kept": True, "dropped": False}),
        "m": Sizes((1, 2, 3, 4, 7, 8, 16, 19, 64, 71, 263, 1030)),
        "n": Sizes(LONG),
        "fill": fill_choices(*KINDS),
        "scales": SCALES,
    },
    paths=("form",),
    layers=(
        Layers(8, form="nhwc", m=(*CHANNELS, 263), n=(49, 64, 196)),
        Layers(4, form="rows", m=(16, 19), n=(768, 1024, 1030)),
        # A vector of results, each from more than any block or level of a cascade holds.
        Layers(3, form=("columns", "middle", "nhwc"), m=(4, 5), n=(4400, 4489)),
    ),
    repeats=14,
    most=17_000,
)

MEAN = Operator(
    name="mean",
    summary="Σx / n over the given axes",
    inputs=(Input("input", "Any rank. A quantised output may have its own scale and zero point."),),
    attrs={
        "axes": Attr("ints", doc="Negative and repeated axes are allowed; none reduces nothing."),
        "keep_dims": Attr("bool", False, "Reduced axes stay, with length 1."),
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    cuts=slabs.unreduced,
    reference=_reference,
    space=REDUCTIONS,
    requantises=True,
    aliases=("reduce_mean", "reducemean"),
)
