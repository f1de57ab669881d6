"""Transposed convolution: each input pixel adds a weighted copy of the filter to the output."""

import math
from typing import NamedTuple

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import work
from optest.ops.common.activation import ACTIVATION, check_activation
from optest.ops.common.image import channels_last, image_dimensions, image_shape, in_layout
from optest.ops.common.layout import LAYOUT
from optest.ops.common.window import WINDOW_ATTRS, Slide, check_window
from optest.ops.products import winograd
from optest.ops.products.convolution import GROUPS, channels_per_group, within_groups
from optest.ops.products.dot_product import (
    BIAS,
    WEIGHT_TYPES,
    check_weights,
    dot_products,
    with_activation,
)
from optest.ops.products.transpose_convolution_space import SPACE
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require


class Spread(NamedTuple):
    """Along one axis, input i and tap t meet at output i · stride + t · dilation − before."""

    length: int
    taps: int
    stride: int
    dilation: int
    before: int
    outputs: int

    def meetings(self, tap: int) -> tuple[Array, Array]:
        """The inputs whose product with this tap lands in the output, and where."""
        places = np.arange(self.length) * self.stride + tap * self.dilation - self.before
        inside = (places >= 0) & (places < self.outputs)
        return np.flatnonzero(inside), places[inside]

    def most_taps(self) -> int:
        """Of those that reach one output."""
        return math.ceil(self.taps / (self.stride // math.gcd(self.stride, self.dilation)))

    def over_zeros(self) -> Slide:
        """The flipped filter's travel over the input with zeros put between its pixels."""
        length, reach = (self.length - 1) * self.stride + 1, (self.taps - 1) * self.dilation
        return Slide(length, self.taps, 1, self.dilation, reach - self.before, self.outputs)


def spreads(image: TensorInfo, window: tuple[int, ...], attrs: Attrs) -> tuple[Spread, Spread]:
    """Down the height and along the width. Raises Rejected for an impossible geometry."""
    _, height, width, _ = image_dimensions(image, attrs["layout"])
    check_window(window, attrs)
    require(attrs["size"] is None or len(attrs["size"]) == 2, "size must be [height, width]")
    return _spread(0, height, window[0], attrs), _spread(1, width, window[1], attrs)


def _spread(axis: int, length: int, taps: int, attrs: Attrs) -> Spread:
    stride, dilation = attrs["strides"][axis], attrs["dilations"][axis]
    before, after = attrs["pads"][axis::2]
    whole = (length - 1) * stride + (taps - 1) * dilation + 1
    is_same, name = attrs["padding"] == "same", ("height", "width")[axis]
    # A convolution takes any of `stride` lengths to the input's.
    least = (length - 1) * stride + 1 if is_same else whole - before - after
    most = least + stride - 1
    outputs = attrs["size"][axis] if attrs["size"] else most if is_same else least
    require(outputs >= 1, f"the output's {name} must be above 0")
    require(least <= outputs <= most, f"the output's {name} must be from {least} to {most}")
    if is_same:
        before = max(whole - outputs, 0) // 2
    return Spread(length, taps, stride, dilation, before, outputs)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, weights = inputs["input"], inputs["filter"]
    batch, _, _, channels = image_dimensions(x, attrs["layout"])
    require(weights.rank == 4, f"filter needs rank 4, not {weights.rank}")
    depth = channels_per_group(channels, weights, attrs["groups"])
    require(weights.shape[3] == depth, f"the last axis of filter must have length {depth}")
    check_weights(inputs, "filter", 0)
    check_activation(attrs)
    down, across = spreads(x, weights.shape[1:3], attrs)
    shape = image_shape(attrs["layout"], batch, down.outputs, across.outputs, weights.shape[0])
    return {"output": x.like(shape=shape)}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each output is one sum of products, whether a kernel scatters, gathers or inserts zeros."""
    x, weights, layout = case.inputs["input"], case.inputs["filter"], case.attrs["layout"]
    down, across = spreads(x, weights.shape[1:3], case.attrs)
    groups, (outputs, _, _, depth) = case.attrs["groups"], weights.shape

    def scatter(image: Array, taps: Array) -> Array:
        image = channels_last(image, layout)
        sums = np.zeros((len(image), down.outputs, across.outputs, outputs))
        for i, j in np.ndindex(down.taps, across.taps):
            (rows, to_rows), (columns, to_columns) = down.meetings(i), across.meetings(j)
            pixels = image[:, rows[:, None], columns]
            by_group = pixels.reshape(-1, groups, depth).transpose(1, 0, 2)
            products = by_group @ taps[:, i, j].reshape(groups, -1, depth).transpose(0, 2, 1)
            landed = products.transpose(1, 0, 2).reshape(*pixels.shape[:3], outputs)
            sums[:, to_rows[:, None], to_columns] += landed
        return sums

    n = down.most_taps() * across.most_taps() * depth
    bias = case.inputs.get("bias")
    result = dot_products(scatter, x, weights, bias, n, contract, case.outputs["output"])
    if contract.winograd and weights.dtype in FLOATS and x.size:
        result = _allowing_winograd(result, case, (down, across), contract)
    if (special := ~np.isfinite(weights.data)).any():
        # A kernel that inserts zeros gets 0 · ∞ wherever such a weight meets no pixel.
        undecided = scatter(np.ones(x.shape), special * 1.0) < special.sum((1, 2, 3))
        result = Expected(result.value, np.where(undecided, np.inf, result.bound))
    return {"output": in_layout(with_activation(result, case, contract), layout)}


def _allowing_winograd(
    direct: Expected, case: Case, both: tuple[Spread, Spread], contract: Contract
) -> Expected:
    """For a kernel that inserts zeros, and then convolves by that method."""
    down, across = (spread.over_zeros() for spread in both)
    if not winograd.takes(down, across) or min(down.before, across.before) < 0:
        return direct
    x, weights, bias = case.inputs["input"], case.inputs["filter"], case.inputs.get("bias")
    image = channels_last(x.real(), case.attrs["layout"])
    with_zeros = np.zeros((len(image), down.length, across.length, image.shape[3]))
    with_zeros[:, :: both[0].stride, :: both[1].stride] = image
    return winograd.allowing_winograd(
        direct,
        lambda pixels, tap: within_groups(pixels[:, :, :, None, None], tap),
        (with_zeros, weights.real()[:, ::-1, ::-1], bias.real() if bias else np.zeros(1)),
        (down, across),
        weights.shape[3],
        contract.winograd,
        arithmetic_for(x.dtype, contract),
    )


TRANSPOSE_CONV_2D = Operator(
    name="transpose_conv_2d",
    summary="Σ input[i] · filter[t] + bias, over all i · stride + t · dilation − padding = output",
    inputs=(
        Input("input", "Rank 4. A quantised output has its own scale and zero point."),
        Input(
            "filter", f"[outputs, height, width, channels / groups], not flipped. {WEIGHT_TYPES}"
        ),
        BIAS,
    ),
    attrs={
        **WINDOW_ATTRS,
        "padding": Attr(
            "choice",
            "explicit",
            "What is cut from the output's edges: `pads` (explicit), nothing (valid), or what a "
            "convolution with same padding would add to the output.",
            WINDOW_ATTRS["padding"].choices,
        ),
        "size": Attr(
            "ints",
            None,
            "The output's [height, width]: any that a convolution would take to the input's. If "
            "absent, the least, or with same padding the input's times the strides.",
        ),
        "groups": GROUPS,
        "layout": LAYOUT,
        "activation": ACTIVATION,
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.scattering,
    reference=_reference,
    space=SPACE,
    requantises=True,
    aliases=("transpose_conv", "conv_transpose", "convtranspose", "deconvolution"),
    contract_keys=("winograd", "operands", "requantise"),
    suite=2,
)
