"""Group normalisation: each group of a sample's channels by its own mean and variance."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, Array
from optest.ops.common.data import SPREAD_KINDS, fill_choices, parameter, sliced_tensor, spread_data
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES, channel_axis, spatial_axes
from optest.ops.normalisation.normalise import (
    AFFINES,
    EPSILONS,
    moments,
    normalised,
    with_channels,
)
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Sizes, Space


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, groups = inputs["input"], attrs["groups"]
    require(x.rank >= 2, f"input needs rank 2 or more, not {x.rank}")
    require(0 < attrs["epsilon"] < math.inf, "epsilon must be above 0 and finite")
    channels = x.shape[channel_axis(attrs["layout"], x.rank)]
    require(groups > 0, "groups must be above 0")
    require(channels % groups == 0, f"{channels} channels do not make {groups} equal groups")
    for name in ("gamma", "beta"):
        if name in inputs:
            require(inputs[name].dtype == x.dtype, f"{name} must be {x.dtype}, like input")
            require(inputs[name].shape == (channels,), f"{name} must have shape [{channels}]")
    return {"output": x.like()}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    tensor, groups = case.inputs["input"], case.attrs["groups"]
    if tensor.size == 0:
        return {"output": Expected(tensor.real())}
    arithmetic = arithmetic_for(tensor.dtype, contract)
    axis = channel_axis(case.attrs["layout"], tensor.rank)
    planes = np.moveaxis(tensor.real(), axis, 1)
    x = planes.reshape(len(planes), groups, planes.shape[1] // groups, -1)
    gamma, beta = (
        case.inputs[name].real().reshape(groups, -1, 1) if name in case.inputs else np.array(absent)
        for name, absent in (("gamma", 1.0), ("beta", 0.0))
    )
    stats = moments(x, (2, 3), arithmetic)
    value, bound, _ = normalised(x, stats, case.attrs["epsilon"], gamma, beta, arithmetic)

    def like_input(grouped: Array | float) -> Array:
        return np.moveaxis(np.reshape(grouped, planes.shape), 1, axis)

    return {"output": Expected(like_input(value), like_input(bound))}


def _test(
    dtype: str,
    spatial: str,
    b: int,
    g: int,
    c: int,
    n: int,
    affine: tuple[str, ...],
    fill: str,
    **attrs: Any,
) -> dict[str, Any]:
    """g groups of c channels, each with n elements in a sample."""
    shape = with_channels(attrs["layout"], spatial, b, g * c, n)
    axes = spatial_axes(attrs["layout"], len(shape))
    length = math.prod(shape[1:]) // g
    if fill in SPREAD_KINDS:
        # These tell only if all of a group's channels have them.
        axes = tuple(range(1, len(shape)))
    x = sliced_tensor(dtype, shape, axes, fill, more=spread_data(dtype, length))
    parameters = {name: parameter([g * c], -3, 3) for name in affine}
    inputs = {"input": x} | parameters
    return {"inputs": inputs, "attrs": attrs | {"groups": g}}


GROUP_NORM = Operator(
    name="group_norm",
    summary="(x − mean) · gamma / sqrt(variance + epsilon) + beta, per sample and channel group",
    inputs=(
        Input("input", "Rank 2 or more. The variance is the population's, over n."),
        Input("gamma", "Per channel; 1 if absent.", optional=True),
        Input("beta", "Per channel; 0 if absent.", optional=True),
    ),
    attrs={
        "groups": Attr("int", doc="How many equal runs of channels there are."),
        "epsilon": Attr("float", 1e-5, "Above 0."),
        "layout": LAYOUT,
    },
    dtypes=ALL_FLOATS,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=ALL_FLOATS,
        axes={
            "layout": LAYOUT_CHOICES,
            "spatial": Choices({"2d": "hw", "1d": "n", "3d": "h1w"}),
            "b": Sizes((1, 2, 3)),
            "g": Sizes((1, 2, 3, 5, 8, 32, 67)),
            "c": Sizes((1, 2, 3, 4, 8, 10, 16, 20, 67)),
            "n": Sizes((1, 3, 4, 8, 15, 16, 49, 64, 130, 256, 541, 1024, 4103)),
            "affine": AFFINES,
            "epsilon": EPSILONS,
            "fill": fill_choices("uniform", "blocks", "tail", "masked", *SPREAD_KINDS),
        },
        paths=("layout",),
        layers=(
            Layers(
                8, b=(1, 2), g=(8, 32), c=(2, 4, 8, 10, 16, 40), n=(16, 49, 64), affine="affine"
            ),
            # Cancellation shows in groups of up to a few thousand, and in some groups only.
            Layers(10, g=(4, 8), c=(4, 8, 10, 16), n=(64, 130, 256), fill="far"),
            Layers(3, b=2, g=(2, 3), c=(4, 10), n=(1024, 1030), fill=("blocks", "tail", "large")),
            Layers(1, g=2, c=16, n=4103, fill="blocks"),
            Layers(2, spatial=Choices({"0d": ""}), b=(2, 5), g=(3, 8), c=(4, 19, 64)),
        ),
        repeats=24,
        most=12_000,
    ),
    in_place="input",
    aliases=("group_normalization", "groupnormalization", "groupnorm"),
    suite=2,
)
