"""Arithmetic on two tensors that broadcast against each other: add, sub, mul, div and prelu."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, INTEGER_RANGE, Array
from optest.ops import slabs
from optest.ops.common.activation import ACTIVATION, ACTIVATIONS, activated, check_activation
from optest.ops.common.axes import broadcast_shape, shaped
from optest.ops.common.data import (
    SCALES,
    Fill,
    Scales,
    requantised,
    rounded,
    uniform,
)
from optest.ops.elementwise.shared import (
    POINTWISE_FILLS,
    flush_reach,
    pointwise_tensor,
    stored_in,
    unfolded_size,
)
from optest.ops.rounding import RECIPROCAL_ULPS, arithmetic_for, exact_where_special
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import CHANNELS, LONG, Choices, Layers, Option, Sizes, Space, words

# The relative error of a fixed-point multiplier. Two that share a shift, and must leave room for
# a sum of 8-bit products in 32 bits, have about 20 bits. It also covers 16 roundings in float32.
MULTIPLIER_ERROR = 2.0**-20
_ROUNDINGS = {"floor": np.floor, "toward_zero": np.trunc}
_NO_ACTIVATION = (-math.inf, math.inf)


def infer_broadcast(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    (left_name, left), (right_name, right) = inputs.items()
    require(right.dtype == left.dtype, f"{right_name} must be {left.dtype}, like {left_name}")
    if "activation" in attrs:
        check_activation(attrs)
    return {"output": left.like(shape=broadcast_shape(left.shape, right.shape))}


def sum_error(lhs: Tensor, rhs: Tensor) -> Array:
    """Each stored value meets a multiplier whose error is relative to the larger of the two."""
    steps = unfolded_size(lhs) / lhs.scale + unfolded_size(rhs) / rhs.scale + 2
    return np.asarray(steps * max(lhs.scale, rhs.scale) * MULTIPLIER_ERROR)


def _product_error(lhs: Tensor, rhs: Tensor) -> Array:
    """The integer product is exact and meets one multiplier."""
    return np.asarray(np.abs(lhs.real() * rhs.real()) * MULTIPLIER_ERROR)


def _prelu_error(x: Tensor, alpha: Tensor) -> Array:
    return np.where(x.real() < 0, _product_error(x, alpha), x.real() * MULTIPLIER_ERROR)


def _prelu(x: Array, alpha: Array) -> Array:
    return np.where(x < 0, x * alpha, x)


def _rounded_once(
    function: Callable[[Array, Array], Array],
    quantised_error: Callable[[Tensor, Tensor], Array],
    case: Case,
    contract: Contract,
) -> dict[str, Expected]:
    """A float result is correctly rounded, so it has no error but the final one."""
    left, right = case.inputs.values()
    a, b = left.real(), right.real()
    if left.dtype in ASYMMETRIC:
        bound = quantised_error(left, right)
    else:
        bound = flush_reach(function, arithmetic_for(left.dtype, contract), a, b)
    result = stored_in(case.outputs["output"], Expected(np.asarray(function(a, b)), bound))
    return {"output": activated(result, case.attrs.get("activation", _NO_ACTIVATION))}


def _prelu_reference(case: Case, contract: Contract) -> dict[str, Expected]:
    result = _rounded_once(_prelu, _prelu_error, case, contract)["output"]
    x, alpha = (tensor.real() for tensor in case.inputs.values())
    # A kernel may select x, or add alpha · min(x, 0) to it and get 0 · NaN.
    undecided = (x >= 0) & ~np.isfinite(alpha)
    return {"output": result._replace(bound=np.where(undecided, np.inf, result.bound))}


def _quotient(case: Case, contract: Contract) -> dict[str, Expected]:
    """A float quotient may be a · (1 / b), whose reciprocal can underflow or overflow by itself."""
    a, b, output = case.inputs["lhs"].real(), case.inputs["rhs"].real(), case.outputs["output"]
    value = np.asarray(a / b)
    if output.dtype == "int32":
        whole = np.where(b == 0, np.nan, _ROUNDINGS[case.attrs["rounding"]](value))
        return {"output": activated(stored_in(output, Expected(whole)), case.attrs["activation"])}

    arithmetic = arithmetic_for(output.dtype, contract)
    reciprocal = np.abs(1 / b)
    subnormal = (reciprocal < 2 * arithmetic.smallest_normal) & (reciprocal > 0)
    lost = subnormal * (2 * RECIPROCAL_ULPS * arithmetic.underflow)
    bound = exact_where_special(value, np.abs(value) * arithmetic.reciprocal + np.abs(a) * lost)
    bound = bound + flush_reach(np.divide, arithmetic, a, b)
    if contract.flush_to_zero:
        # ∞ times a reciprocal that was flushed is NaN.
        bound = np.where(subnormal & np.isinf(a), np.inf, bound)
    bound = arithmetic.unless_overflow(bound, reciprocal)
    return {"output": activated(Expected(value, bound), case.attrs["activation"])}


def _broadcasts(**named: tuple[str, str]) -> Choices:
    """Each pair of shapes, and that pair swapped."""
    options = {"same": Option(("mn", "mn"), weight=3), "same4d": Option(("1mhw", "1mhw"))}
    for word, pair in named.items():
        cost = math.prod(broadcast_shape(*(tuple(shaped(x, m=1, n=1)) for x in pair)))
        weight = 2 if word in ("scalar", "row") else 1
        options[f"{word}_rhs"] = Option(pair, cost, weight=weight)
        options[f"{word}_lhs"] = Option(pair[::-1], cost, weight=weight)
    return Choices(options)


BROADCASTS = _broadcasts(
    scalar=("mn", ""),
    row=("1m2n", "n"),
    column=("mn", "m1"),
    outer=("m1", "1n"),
    plane=("2mhw", "1m11"),
    sample=("2m2n", "211n"),
    mixed=("2m11n", "1121n"),
)


def _last_is(operand: str, dtype: str) -> Fill:
    low, high = INTEGER_RANGE[dtype] if dtype in ASYMMETRIC else (-8, 8)
    if operand == "any":
        return uniform(low, high)
    value = {"lowest": low, "highest": high, "one": 1, "two": 2}[operand]
    return {"kind": "tail_values", "values": [value], "low": low, "high": high}


def binary_test(
    dtype: str,
    broadcast: tuple[str, str],
    m: int,
    n: int,
    fill: str,
    operand: str,
    scales: Scales | None,
    **attrs: str,
) -> dict[str, Any]:
    """Where the output has a quantisation of its own, so has rhs."""
    other = scales
    if scales and scales.ratio == 1:
        other = scales._replace(zero=30)
    elif scales and scales.ratio:
        other = Scales(rounded(scales.scale * (0.6 if scales.ratio > 1 else 1.7)), 140)
    left, right = (shaped(letters, m=m, n=n) for letters in broadcast)
    lhs = pointwise_tensor(dtype, left, fill, scales)
    rhs = pointwise_tensor(dtype, right, fill, other)
    # The smaller may be a constant, for which a kernel has a shortcut.
    smaller = lhs if math.prod(left) < math.prod(right) else rhs
    smaller["fill"] = _last_is(operand, dtype)
    outputs = requantised(dtype, scales)
    return {"inputs": {"lhs": lhs, "rhs": rhs}, "attrs": attrs, "outputs": outputs}


def _product_test(dtype: str, scales: Scales | None, **point: Any) -> dict[str, Any]:
    test = binary_test(dtype, scales=scales, **point)
    if scales:
        lhs, rhs = test["inputs"].values()
        # With both zero points near an end, products reach four times as far.
        steps = 400 if scales.ratio == 1 else 128
        test["outputs"] = requantised(dtype, scales, lhs["scale"] * rhs["scale"] * steps)
    return test


def _quotient_test(dtype: str, rounding: str | None, **point: Any) -> dict[str, Any]:
    test = binary_test(dtype, scales=None, **point)
    if dtype == "int32":
        test["attrs"]["rounding"] = rounding
        divisors = {"lowest": [-8, -1], "highest": [16], "one": [1], "two": [2]}.get(
            point["operand"], [-1000, -8, -7, -3, -2, -1, 1, 2, 3, 5, 16, 255]
        )
        test["inputs"]["rhs"]["fill"] = {"kind": "choice", "values": divisors}
    return test


def _prelu_test(dtype: str, **point: Any) -> dict[str, Any]:
    test = _product_test(dtype, **point)
    x, alpha = test["inputs"].values()
    alpha["constant"] = True
    if dtype in ASYMMETRIC:
        alpha["scale"] = rounded(alpha["scale"] / 4)
    return {"inputs": {"input": x, "alpha": alpha}, "outputs": requantised(dtype, point["scales"])}


_USUAL_BROADCASTS = ("same", "row_rhs", "scalar_rhs")
_AXES: dict[str, Choices | Sizes] = {
    "broadcast": BROADCASTS,
    "m": Sizes((1, 2, 3, 5, 16, 67)),
    "n": Sizes(LONG),
    "fill": POINTWISE_FILLS,
    "operand": words("any", "lowest", "highest", "one", "two"),
}
_INTEGER_ROUNDINGS = Choices({word: Option(word, dtypes=("int32",)) for word in _ROUNDINGS})
_space = partial(
    Space,
    build=binary_test,
    dtypes=(*FLOATS, *ASYMMETRIC, "int32"),
    axes=_AXES | {"scales": SCALES, "activation": ACTIVATIONS},
    paths=("broadcast",),
    layers=(
        Layers(
            16, broadcast=(*_USUAL_BROADCASTS, "plane_rhs", "column_rhs"), m=(4, 8, 9), n=CHANNELS
        ),
        Layers(6, broadcast=_USUAL_BROADCASTS, m=(17, 32), n=(1040, 1035)),
        # Pixels of a few channels, whose operand a kernel spreads over several vectors.
        Layers(6, broadcast=("row_rhs", "row_rhs", "row_lhs"), m=(35, 64), n=(2, 3, 3, 4)),
    ),
    repeats=8,
    usual=1_000,
    most=6_000,
)

_binary = partial(
    Operator,
    inputs=(
        Input("lhs", "Any rank. A quantised output may have its own scale and zero point."),
        Input("rhs", "Of the same type. The two broadcast as in NumPy."),
    ),
    attrs={"activation": ACTIVATION},
    dtypes=(*FLOATS, *ASYMMETRIC, "int32"),
    infer=infer_broadcast,
    cuts=slabs.pointwise,
    space=_space(),
    in_place="lhs",
    requantises=True,
)

ADD = _binary(
    name="add",
    summary="lhs + rhs; int32 overflow is unspecified",
    reference=partial(_rounded_once, np.add, sum_error),
)
SUB = _binary(
    name="sub",
    summary="lhs − rhs; int32 overflow is unspecified",
    reference=partial(_rounded_once, np.subtract, sum_error),
    aliases=("subtract",),
)
MUL = _binary(
    name="mul",
    summary="lhs · rhs; int32 overflow is unspecified",
    reference=partial(_rounded_once, np.multiply, _product_error),
    space=_space(build=_product_test),
    aliases=("multiply",),
)
DIV = _binary(
    name="div",
    summary="lhs / rhs; int32 division by zero is unspecified",
    inputs=(
        Input("lhs", "Any rank."),
        Input("rhs", "Of the same type. The two broadcast as in NumPy."),
    ),
    attrs={
        "activation": ACTIVATION,
        "rounding": Attr(
            "choice", "floor", "Of an int32 quotient: as in NNAPI, or as in C.", tuple(_ROUNDINGS)
        ),
    },
    dtypes=(*FLOATS, "int32"),
    reference=_quotient,
    space=_space(
        build=_quotient_test,
        dtypes=(*FLOATS, "int32"),
        axes=_AXES | {"rounding": _INTEGER_ROUNDINGS, "activation": ACTIVATIONS},
    ),
    requantises=False,
    aliases=("divide",),
)
PRELU = _binary(
    name="prelu",
    summary="x where it is not negative, otherwise alpha · x",
    inputs=(
        Input("input", "Any rank. A quantised output may have its own scale and zero point."),
        Input("alpha", "Of the same type. The two broadcast as in NumPy."),
    ),
    attrs={},
    dtypes=(*FLOATS, *ASYMMETRIC),
    reference=_prelu_reference,
    space=_space(build=_prelu_test, dtypes=(*FLOATS, *ASYMMETRIC), axes=_AXES | {"scales": SCALES}),
    in_place="input",
)
