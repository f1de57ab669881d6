"""Two-dimensional convolution, across all channels, within groups of them or within each."""

from collections.abc import Callable
from functools import partial

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import work
from optest.ops.common.activation import ACTIVATION, check_activation
from optest.ops.common.image import (
    bordered,
    channels_last,
    image_dimensions,
    image_shape,
    in_layout,
)
from optest.ops.common.layout import LAYOUT
from optest.ops.common.window import (
    WINDOW_ATTRS,
    slides,
)
from optest.ops.products import convolution_space, winograd
from optest.ops.products.dot_product import (
    BIAS,
    WEIGHT_TYPES,
    check_weights,
    dot_products,
    with_activation,
)
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require

# Patches are gathered a band of output rows at a time, of about this many elements.
_BAND_ELEMENTS = 1 << 20

# Takes patches [n, h, w, filter height, filter width, c] and a filter to [n, h, w, outputs].
_Combine = Callable[[Array, Array], Array]


def _across_channels(patches: Array, weights: Array) -> Array:
    rows = weights.reshape(len(weights), -1)
    sums: Array = patches.reshape(-1, rows.shape[1]) @ rows.T
    return sums.reshape(*patches.shape[:3], len(weights))


def within_groups(patches: Array, weights: Array) -> Array:
    """Each run of input channels gives the next run of output channels."""
    groups = patches.shape[-1] // weights.shape[-1]
    parts = zip(np.split(patches, groups, -1), np.split(weights, groups), strict=True)
    return np.concatenate([_across_channels(*part) for part in parts], -1)


def _within_channels(patches: Array, weights: Array) -> Array:
    """Output channel c · multiplier + m comes from input channel c."""
    grouped = weights.reshape(*patches.shape[3:], -1)
    sums: Array = np.einsum("nhwijc,ijcm->nhwcm", patches, grouped)
    return sums.reshape(*patches.shape[:3], weights.shape[3])


def channels_per_group(channels: int, weights: TensorInfo, groups: int) -> int:
    """Raises Rejected unless the groups share the input and the output channels evenly."""
    require(groups >= 1, "groups must be above 0")
    require(channels % groups == 0, f"{channels} input channels do not make {groups} groups")
    require(weights.shape[0] % groups == 0, f"the output channels do not make {groups} groups")
    return channels // groups


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, weights = inputs["input"], inputs["filter"]
    batch, _, _, channels = image_dimensions(x, attrs["layout"])
    require(weights.rank == 4, f"filter needs rank 4, not {weights.rank}")
    if "depth_multiplier" in attrs:
        require(attrs["depth_multiplier"] >= 1, "depth_multiplier must be above 0")
        require(weights.shape[0] == 1, "filter must have shape [1, height, width, outputs]")
        output_axis, depth = 3, channels * attrs["depth_multiplier"]
    else:
        output_axis, depth = 0, channels_per_group(channels, weights, attrs.get("groups", 1))
    require(weights.shape[3] == depth, f"the last axis of filter must have length {depth}")
    check_weights(inputs, "filter", output_axis)
    check_activation(attrs)
    down, across = slides(x, weights.shape[1:3], attrs)
    outputs = weights.shape[output_axis]
    shape = image_shape(attrs["layout"], batch, down.outputs, across.outputs, outputs)
    return {"output": x.like(shape=shape)}


def _reference(combine: _Combine, case: Case, contract: Contract) -> dict[str, Expected]:
    """Each output is a sum of products over one patch, in which padding is 0."""
    x, weights, layout = case.inputs["input"], case.inputs["filter"], case.attrs["layout"]
    down, across = slides(x, weights.shape[1:3], case.attrs)
    rows, columns = down.positions(), across.positions()

    def convolve(image: Array, taps: Array, padding: float = 0.0) -> Array:
        image = bordered(channels_last(image, layout), padding)
        per_row = max(len(image), 1) * rows.shape[1] * columns.size * image.shape[3]
        height = max(_BAND_ELEMENTS // per_row, 1)
        bands = (rows[top : top + height, None, :, None] for top in range(0, len(rows), height))
        return np.concatenate([combine(image[:, at, columns[:, None]], taps) for at in bands], 1)

    n = weights.size // weights.shape[3 if combine is _within_channels else 0]
    bias = case.inputs.get("bias")
    result = dot_products(convolve, x, weights, bias, n, contract, case.outputs["output"])
    if contract.winograd and weights.dtype in FLOATS and x.size and winograd.takes(down, across):
        result = winograd.allowing_winograd(
            result,
            lambda image, tap: combine(image[:, :, :, None, None], tap),
            (channels_last(x.real(), layout), weights.real(), bias.real() if bias else np.zeros(1)),
            (down, across),
            n // (down.taps * across.taps),
            contract.winograd,
            arithmetic_for(x.dtype, contract),
        )
    if (special := ~np.isfinite(weights.data)).any():
        # A kernel may skip the padding, or multiply it by the weight and get 0 · ∞.
        undecided = convolve(np.zeros(x.shape), special.astype(np.float64), padding=1.0) > 0
        result = Expected(result.value, np.where(undecided, np.inf, result.bound))
    return {"output": in_layout(with_activation(result, case, contract), layout)}


GROUPS = Attr("int", 1, "Each run of input channels gives the next run of output channels.")

_IMAGE = Input("input", "Rank 4. A quantised output has its own scale and zero point.")

CONV_2D = Operator(
    name="conv_2d",
    summary="Σ input · filter + bias, over a window and all input channels",
    inputs=(
        _IMAGE,
        Input("filter", f"[outputs, height, width, channels] in either layout. {WEIGHT_TYPES}"),
        BIAS,
    ),
    attrs={**WINDOW_ATTRS, "layout": LAYOUT, "activation": ACTIVATION},
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.convolution,
    reference=partial(_reference, _across_channels),
    space=convolution_space.DENSE,
    later_dtypes=("qsymm16",),
    later_space=convolution_space.DENSE_16X8,
    requantises=True,
    aliases=("conv2d", "conv"),
    contract_keys=("winograd", "operands", "requantise"),
)

DEPTHWISE_CONV_2D = Operator(
    name="depthwise_conv_2d",
    summary="Σ input · filter + bias, over a window of one input channel",
    inputs=(
        _IMAGE,
        Input("filter", f"[1, height, width, outputs] in either layout. {WEIGHT_TYPES}"),
        BIAS,
    ),
    attrs={
        **WINDOW_ATTRS,
        "depth_multiplier": Attr("int", 1, "Adjacent output channels for each input channel."),
        "layout": LAYOUT,
        "activation": ACTIVATION,
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.convolution,
    reference=partial(_reference, _within_channels),
    space=convolution_space.DEPTHWISE,
    later_dtypes=("qsymm16",),
    later_space=convolution_space.DEPTHWISE_16X8,
    requantises=True,
    aliases=("depthwise_conv2d", "depthwise_conv"),
    contract_keys=("winograd", "operands", "requantise"),
)

GROUPED_CONV_2D = Operator(
    name="grouped_conv_2d",
    summary="Σ input · filter + bias, over a window and the input channels of one group",
    inputs=(
        _IMAGE,
        Input("filter", f"[outputs, height, width, channels / groups]. {WEIGHT_TYPES}"),
        BIAS,
    ),
    attrs={**WINDOW_ATTRS, "groups": GROUPS, "layout": LAYOUT, "activation": ACTIVATION},
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.convolution,
    reference=partial(_reference, within_groups),
    space=convolution_space.GROUPED,
    requantises=True,
    aliases=("grouped_conv2d", "group_conv"),
    contract_keys=("winograd", "operands", "requantise"),
    suite=2,
)
