"""silu, and the gated unit that is built on it."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, PRECISION, Array
from optest.ops import slabs
from optest.ops.common.axes import shaped
from optest.ops.common.data import Fill, in_turn, uniform
from optest.ops.elementwise.shared import POINTWISE_FILLS, flush_reach, pointwise_tensor
from optest.ops.elementwise.unary import logistic
from optest.ops.rounding import Arithmetic, arithmetic_for, exact_where_special
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _gated(arithmetic: Arithmetic, x: Array, up: Array | float = 1.0) -> Expected:
    """y = x · logistic(x) · up, with the two products in either order."""
    gate, gate_error, _ = logistic(x, {}, arithmetic)
    y, size = np.asarray(x * gate * up), np.abs(x * up)
    bound = size * gate_error + arithmetic.roundings(2) * np.abs(y)
    bound += arithmetic.underflow * (2 + np.abs(x) + np.abs(up))
    bound = arithmetic.unless_overflow(exact_where_special(y, bound), size)
    # At −∞ the formula gives NaN and the limit is 0. So it is with ∞ times a gate that may be 0.
    is_open = (x == -np.inf) | (np.isinf(up) & (np.abs(x) * gate <= np.abs(x) * gate_error))
    return Expected(y, np.where(is_open, np.inf, bound))


def _reference(names: tuple[str, ...], case: Case, contract: Contract) -> dict[str, Expected]:
    arithmetic = arithmetic_for(case.inputs[names[0]].dtype, contract)
    operands = [case.inputs[name].real() for name in names]
    value, bound, _ = _gated(arithmetic, *operands)
    reach = flush_reach(lambda *read: _gated(arithmetic, *read).value, arithmetic, *operands)
    return {"output": Expected(value, bound + reach)}


def _infer_swiglu(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    gate, up = inputs["gate"], inputs["up"]
    require(up.dtype == gate.dtype, f"up must be {gate.dtype}, like gate")
    require(up.shape == gate.shape, f"up must have shape {list(gate.shape)}, like gate")
    return {"output": gate.like()}


def _gate_kinds(dtype: str) -> dict[str, Fill]:
    """Beside the usual ones, the places where an exponential changes its method or its range."""
    lowest = math.frexp(PRECISION[dtype].smallest_subnormal)[1]
    highest = math.frexp(PRECISION[dtype].largest)[1] - 1
    return {
        "left": uniform(-20, -4),
        "limits": {"kind": "special_values", "values": _LIMITS, "every": 3, "low": -6, "high": 6},
        "tiny": {"kind": "wide_range", "min_exponent": lowest, "max_exponent": -6},
        "vast": {"kind": "wide_range", "min_exponent": 3, "max_exponent": highest},
    }


def _silu_test(dtype: str, shape: str, m: int, n: int, fill: str) -> dict[str, Any]:
    lengths, kinds = shaped(shape, m=m, n=n), _gate_kinds(dtype)
    if fill not in kinds:
        return {"inputs": {"input": pointwise_tensor(dtype, lengths, fill, None)}}
    x = {"dtype": dtype, "shape": lengths, "fill": in_turn(fill, kinds, (-1,))}
    return {"inputs": {"input": x}}


def _swiglu_test(up: Fill, **point: Any) -> dict[str, Any]:
    gate = _silu_test(**point)["inputs"]["input"]
    return {"inputs": {"gate": gate, "up": {"shape": gate["shape"], "fill": up}}}


_LIMITS = [sign * x for x in (11.5, 17.5, 45, 87, 88.5, 89.5, 104.5, 130, 200) for sign in (-1, 1)]
_OWN_FILLS = ("left", "limits", "tiny", "vast")
_AXES: dict[str, Choices | Sizes] = {
    "shape": Choices({"rows": "mn", "tokens": "1m1n", "batched": Option("2mn", 2)}),
    "m": Sizes((1, 2, 5, 16, 67)),
    "n": Sizes((1, 3, 4, 7, 8, 12, 16, 19, 24, 33, 48, 64, 77, 131, 256, 1030, 4103, 11008)),
    "fill": Choices({**POINTWISE_FILLS.values, **words(*_OWN_FILLS).values}),
}
_UPS = Choices(
    {
        "narrow": uniform(-3, 3),
        # With a large one, gate · up leaves float16's range where the result does not.
        "broad": {"kind": "wide_range", "min_exponent": -14, "max_exponent": 15},
        "sparse": {"kind": "masked", "share": 0.4, "axes": [-1], "low": -30, "high": 30},
    }
)
_space = partial(
    Space,
    dtypes=ALL_FLOATS,
    layers=(
        Layers(2, m=(4, 5), n=(1024, 2079), fill=("uniform", "left")),
        Layers(1, shape="rows", n=70_001, fill="uniform"),
    ),
)

SILU = Operator(
    name="silu",
    summary="x / (1 + exp(−x))",
    inputs=(Input("input", "Any rank."),),
    dtypes=ALL_FLOATS,
    infer=lambda inputs, attrs: {"output": inputs["input"].like()},
    cuts=slabs.pointwise,
    reference=partial(_reference, ("input",)),
    space=_space(build=_silu_test, axes=_AXES),
    in_place="input",
    aliases=("swish",),
    suite=2,
)
SWIGLU = Operator(
    name="swiglu",
    summary="silu(gate) · up",
    inputs=(Input("gate", "Any rank."), Input("up", "Of the same type and shape.")),
    dtypes=ALL_FLOATS,
    infer=_infer_swiglu,
    cuts=slabs.pointwise,
    reference=partial(_reference, ("gate", "up")),
    space=_space(build=_swiglu_test, axes={"up": _UPS} | _AXES),
    in_place="gate",
    suite=2,
)
