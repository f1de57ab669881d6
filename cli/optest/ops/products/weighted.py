"""Data for sums of products that stays sharp at any depth.

Real sums spread about as widely as the activations' limits, so that those clamp some and not all.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from optest.model.types import ASYMMETRIC, FLOATS, INTEGER_RANGE, PER_CHANNEL, PRECISION
from optest.ops.common.data import (
    NAN,
    Fill,
    Scales,
    channel_scales,
    on_grid,
    quantisation,
    rounded,
    scale_choices,
    uniform,
    zero_point,
)
from optest.ops.space import Choices, Option, words

_SPREAD = 2.5
# That spread in steps of a quantised output, at a ratio of 1.
_SPREAD_IN_STEPS = 40

# The lead input's type for each mixture of types.
MIXTURES = {
    **{dtype: Option(dtype) for dtype in (*FLOATS, *ASYMMETRIC)},
    "qasymm8_signed_channels": Option("qasymm8_signed"),
    # Its bound takes several products.
    "float32_hybrid": Option("float32", cost=5),
}
FILLS = Choices(
    {
        **{word: word for word in ("uniform", "positive", "levels")},
        **{word: Option(word, dtypes=FLOATS) for word in ("exact", "finex", "finew")},
        **{word: Option(word, dtypes=FLOATS) for word in ("nan", "nanw")},
        **{word: Option(word, dtypes=ASYMMETRIC) for word in ("extremes", "small")},
    }
)
# For layers. A NaN would hide much of the output, and a coarse grid hides rounded operands.
LAYER_FILLS = ("uniform", "uniform", *(word for word in FILLS.values if "nan" not in word))
PRUNED = words("pruned")
# Signed weights reach −128 too, whose square overflows a sum of two products in 16 bits.
LOWEST = words("lowest")
PRODUCT_SCALES = scale_choices(
    zpmid=Scales(0.05, 120, 1, 117),
    zp0=Scales(0.0625, None, 1, 128),
    zplow=Scales(0.023, 0, 0.5, 0),
    finer=Scales(0.047, 133, 0.3, 140),
    coarser=Scales(0.031, 255, 3, 230),
)


class Parameters(NamedTuple):
    has_bias: bool = True
    constant: bool = True
    per_channel: bool = False
    # Of hybrid weights, which usually have none.
    zero_point: int = 0


PARAMETERS = Choices(
    {
        "bias": Parameters(),
        "nobias": Parameters(has_bias=False),
        "runtime": Parameters(constant=False),
        # With int8, that is a mixture of its own.
        "channels": Option(Parameters(per_channel=True), dtypes=("qasymm8", "float32_hybrid")),
        "asymmetric": Option(Parameters(zero_point=5), dtypes=("float32_hybrid",)),
    }
)


class Operands(NamedTuple):
    """Tensors in spec form, without their shapes."""

    x: dict[str, Any]
    weights: dict[str, Any]
    bias: dict[str, Any]
    outputs: dict[str, Any]


def operands(
    dtype: str, fill: str, scales: Scales | None, depth: int, sample_axes: Sequence[int]
) -> Operands:
    """For sums of `depth` terms. `sample_axes` span one sample of x."""
    if scales:
        return _quantised(dtype, fill, scales, depth, list(sample_axes))
    if dtype == "int32":
        # Past 2^24, which a float cannot hold, and short of overflow.
        reach = math.isqrt(2**30 // depth) if fill == "positive" else 50
        x = {"dtype": dtype, "fill": uniform(reach // 2 if fill == "positive" else -reach, reach)}
        return Operands(x, x, {}, {})
    x_fill, weight_fill = _float_fills(dtype, fill, depth, list(sample_axes))
    bias_fill = uniform(-2, 2) if fill == "uniform" else on_grid(-2, 2, 0.125)
    x, weights, bias = ({"dtype": dtype, "fill": f} for f in (x_fill, weight_fill, bias_fill))
    return Operands(x, weights, bias, {})


def weighted_test(
    mixture: str,
    fill: str,
    scales: Scales | None,
    parameters: Parameters,
    x_shape: Sequence[int],
    sample_axes: Sequence[int],
    name: str,
    shape: Sequence[int],
    channel_axis: int,
) -> dict[str, Any]:
    """The `inputs` and `outputs` of a test whose weights are called `name`."""
    (has_bias, constant, per_channel, weight_zero), channels = parameters, shape[channel_axis]
    depth = math.prod(shape) // channels
    dtype = MIXTURES[mixture].value
    kind = {"pruned": "uniform", "lowest": "extremes" if scales else "exact"}.get(fill, fill)
    x, weights, bias, outputs = operands(dtype, kind, scales, depth, sample_axes)
    if "hybrid" in mixture:
        weights = _as_bytes(weights["fill"]["low"], weights["fill"]["high"])
        weights["zero_point"] = weight_zero
    if per_channel or mixture.endswith("channels"):
        if weights["dtype"] == "qasymm8":
            weights = _signed(weights)
        weights = weights | {"dtype": PER_CHANNEL, "channel_axis": channel_axis}
        weights["scale"] = channel_scales(weights["scale"], channels)
    if fill == "pruned":
        weights = _pruned(weights, [axis for axis in range(len(shape)) if axis != channel_axis])
    if fill == "lowest" and dtype == "qasymm8_signed":
        weights = weights | {"fill": {"kind": "choice", "values": [-128, 127]}}
    inputs = {
        "input": x | {"shape": list(x_shape)},
        name: weights | {"shape": list(shape), "constant": constant},
    }
    if has_bias:
        inputs["bias"] = bias | {"shape": [channels], "constant": constant}
    return {"inputs": inputs, "outputs": outputs}


def _float_fills(dtype: str, fill: str, depth: int, sample_axes: list[int]) -> tuple[Fill, Fill]:
    """All but `uniform` lie on grids that leave no sum to round, so that the bound is 0.

    `finex` and `finew` give one operand as many bits as that allows, and so show it being narrowed.
    """
    octaves = (depth - 1).bit_length()
    size = 2.0 ** (1 - (octaves + 1) // 2)
    x, weights = on_grid(-4, 4, 0.25), on_grid(-size, size, size / 8)
    steps = 2 ** min(25 - octaves, PRECISION[dtype].bits - 1, 18)
    if fill == "uniform":
        return uniform(-4, 4), uniform(-size, size)
    if fill == "positive":
        size = 2.0**-octaves
        return on_grid(2, 4, 0.25), on_grid(size / 2, size, size / 8)
    if fill == "finex":
        return on_grid(-4, 4, 4 / steps), on_grid(-size, size, size)
    if fill == "finew":
        return on_grid(-4, 4, 4), on_grid(-size, size, size / steps)
    if fill == "levels":
        samples = [on_grid(-4, 0, 0.25), on_grid(-0.25, 0.25, 2**-5), on_grid(0, 0, 1), x]
        samples.insert(1, {"kind": "masked", "low": 3, "high": 3})
        x = {"kind": "patchwork", "axes": sample_axes, "fills": samples}
    if fill == "nan":
        x = {"kind": "outlier", "value": NAN, "at": "random", "axes": sample_axes, "every": 3}
    if fill == "nanw":
        # Among x are zeros, whose products a kernel may be tempted to skip.
        x = on_grid(-4, 4, 4)
        weights = {"kind": "outlier", "value": NAN, "at": "random", "low": -size, "high": size}
    return x, weights


def _pruned(weights: dict[str, Any], channel: list[int]) -> dict[str, Any]:
    """Most weights are zero, and in every third channel all are, as sparse kernels want them."""
    zero = {"value": weights.get("zero_point", 0)}
    sparse = weights["fill"] | zero | {"kind": "masked", "share": 0.75}
    fills = [sparse, zero | {"kind": "constant"}, sparse]
    return weights | {"fill": {"kind": "patchwork", "axes": channel, "fills": fills}}


def _as_bytes(low: float, high: float) -> dict[str, Any]:
    codes = uniform(round(127 * low / high), 127)
    return {"dtype": "qasymm8_signed", "scale": rounded(high / 127), "fill": codes}


def _signed(weights: dict[str, Any]) -> dict[str, Any]:
    """The same weights about a zero point of 0."""

    def moved(code: int) -> int:
        return int(min(max(code - weights["zero_point"], -127), 127))

    fill = weights["fill"]
    if "values" in fill:
        fill = fill | {"values": list(map(moved, fill["values"]))}
    else:
        fill = uniform(moved(fill["low"]), moved(fill["high"]))
    return {"scale": weights["scale"], "fill": fill}


def _quantised(
    dtype: str, fill: str, scales: Scales, depth: int, sample_axes: list[int]
) -> Operands:
    low, high = INTEGER_RANGE[dtype]
    zero = zero_point(dtype, scales.zero)
    # Signed weights are symmetric, as libraries ask. Unsigned ones have a zero point like x's.
    weight_low, weight_zero = (0, 0 if scales.zero is None else 133) if low == 0 else (-127, 0)
    x_codes, weight_codes = (low, high), (weight_low, high)
    if fill == "positive":
        x_codes = (high - 60, high) if zero < high - 60 else (low, low + 60)
        weight_codes = (high - 60, high)
    elif fill == "small":
        x_codes = max(zero - 3, low), min(zero + 3, high)
        weight_codes = max(weight_zero - 3, weight_low), weight_zero + 3
    x_fill, weight_fill = uniform(*x_codes), uniform(*weight_codes)
    if fill == "extremes":
        x_fill, weight_fill = ({"kind": "choice", "values": [*x]} for x in (x_codes, weight_codes))
    elif fill == "levels":
        zeros = {"kind": "constant", "value": zero}
        samples = [{"kind": "masked"}, uniform(low, low + 100), zeros, x_fill]
        x_fill = {"kind": "patchwork", "axes": sample_axes, "fills": samples}

    (x_mean, x_square), (weight_mean, weight_square) = (
        _moments(first - centre, last - centre, at_ends=fill == "extremes")
        for (first, last), centre in ((x_codes, zero), (weight_codes, weight_zero))
    )
    spread = math.sqrt(depth * x_square * weight_square) + depth * abs(x_mean * weight_mean) / 2
    weight_scale = rounded(_SPREAD / (spread * scales.scale))
    output_scale = _SPREAD / _SPREAD_IN_STEPS * (scales.ratio or 1)
    if scales.zero is None:
        # With powers of two, requantising meets ties.
        weight_scale = 2.0 ** math.frexp(weight_scale)[1] / 2
    reach = min(math.ceil(spread * 0.7), 2**28)
    weights = {"dtype": dtype, "scale": weight_scale, "fill": weight_fill}
    output = {"scale": rounded(output_scale), "zero_point": zero_point(dtype, scales.output_zero)}
    return Operands(
        x={"dtype": dtype, **quantisation(dtype, scales), "fill": x_fill},
        weights=weights | {"zero_point": weight_zero},
        bias={"dtype": "int32", "fill": uniform(-reach, reach)},
        outputs={"output": output},
    )


def _moments(low: int, high: int, *, at_ends: bool) -> tuple[float, float]:
    """The mean and the mean square of values that are spread over a range, or lie at its ends."""
    mean = (low + high) / 2
    return mean, mean * mean + (high - low) ** 2 / (4 if at_ends else 12)
