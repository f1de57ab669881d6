"""Batch normalisation in training: each channel by its mean and variance over the whole batch."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS
from optest.ops.common.data import parameter
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES, channel_axis, per_channel_shape
from optest.ops.normalisation.normalise import (
    EPSILONS,
    NORMALISED_FILLS,
    moments,
    normalised,
    normalised_tensor,
    with_channels,
)
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import CHANNELS, Choices, Layers, Sizes, Space


def _other_axes(layout: str, rank: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(rank) if axis != channel_axis(layout, rank))


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    require(x.rank >= 2, f"input needs rank 2 or more, not {x.rank}")
    require(x.size > 0, "input must not be empty")
    require(0 <= attrs["epsilon"] < math.inf, "epsilon must be finite and not negative")
    channels = x.shape[channel_axis(attrs["layout"], x.rank)]
    for name in ("gamma", "beta"):
        require(inputs[name].dtype == x.dtype, f"{name} must be {x.dtype}, like input")
        require(inputs[name].shape == (channels,), f"{name} must have shape [{channels}]")
    return {"output": x.like()}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    x, layout, epsilon = case.inputs["input"].real(), case.attrs["layout"], case.attrs["epsilon"]
    arithmetic = arithmetic_for(case.inputs["input"].dtype, contract)
    shape = per_channel_shape(layout, x.ndim)
    gamma, beta = (case.inputs[name].real().reshape(shape) for name in ("gamma", "beta"))
    stats = moments(x, _other_axes(layout, x.ndim), arithmetic)
    value, bound, _ = normalised(x, stats, epsilon, gamma, beta, arithmetic)
    # 0 / 0, unless the mean is rounded.
    return {"output": Expected(value, np.where(stats.variance + epsilon == 0, np.inf, bound))}


def _test(
    dtype: str, spatial: str, b: int, c: int, n: int, fill: str, **attrs: Any
) -> dict[str, Any]:
    shape = with_channels(attrs["layout"], spatial, b, c, n)
    x = normalised_tensor(dtype, shape, _other_axes(attrs["layout"], len(shape)), fill)
    inputs = {"input": x, "gamma": parameter([c], -3, 3), "beta": parameter([c], -3, 3)}
    return {"inputs": inputs, "attrs": attrs}


FUSED_BATCH_NORM = Operator(
    name="fused_batch_norm",
    summary="(x − mean) · gamma / sqrt(variance + epsilon) + beta, with the batch's own statistics",
    inputs=(
        Input("input", "Rank 2 or more. For a mean and a variance that are given, see batch_norm."),
        Input("gamma", "Per channel."),
        Input("beta", "Per channel."),
    ),
    attrs={"epsilon": Attr("float", 1e-3, "Not negative."), "layout": LAYOUT},
    dtypes=FLOATS,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=FLOATS,
        axes={
            "layout": LAYOUT_CHOICES,
            "spatial": Choices({"2d": "hw", "1d": "n", "3d": "h1w"}),
            "b": Sizes((1, 2, 5, 16)),
            "c": Sizes((1, 3, 4, 8, 16, 19, 32, 64, 71, 263), special=(3,)),
            "n": Sizes((1, 2, 7, 8, 16, 29, 49, 64, 127, 283, 1024, 4103)),
            "epsilon": Choices({**EPSILONS.values, "eps1em3": 1e-3}),
            "fill": NORMALISED_FILLS,
        },
        paths=("layout",),
        layers=(
            Layers(10, b=(2, 4), c=CHANNELS, n=(49, 64, 196, 256)),
            Layers(2, b=3, c=(2, 4), n=23_409, fill=("blocks", "tail")),
            Layers(4, spatial=Choices({"0d": ""}), b=(8, 67, 300), c=(4, 19, 64)),
        ),
        repeats=20,
        most=12_000,
    ),
    suite=2,
)
