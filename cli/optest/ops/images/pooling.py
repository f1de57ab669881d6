"""Pooling: the average, maximum or root mean square of each window, channel by channel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import work
from optest.ops.common.activation import ACTIVATION, ACTIVATIONS, activated, check_activation
from optest.ops.common.data import (
    INPUT_SCALES,
    KINDS,
    Scales,
    fill_choices,
    sliced_tensor,
)
from optest.ops.common.image import (
    bordered,
    channels_last,
    image_dimensions,
    image_shape,
    in_layout,
)
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES, spatial_axes
from optest.ops.common.window import (
    BATCHES,
    HEIGHTS,
    PADDINGS,
    WIDTHS,
    WINDOW_ATTRS,
    Geometry,
    Slide,
    edge_layers,
    geometries,
    image_layers,
    rare_layers,
    slides,
)
from optest.ops.rounding import Arithmetic, arithmetic_for, exact_where_special
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import CHANNELS, SHORT, Choices, Layers, Sizes, Space, words


@dataclass(frozen=True)
class _Windows:
    """The windows of one case."""

    tensor: Tensor
    attrs: Attrs
    down: Slide
    across: Slide

    def image(self) -> Array:
        return channels_last(self.tensor.real(), self.attrs["layout"])

    def reduced(self, x: Array, operation: np.ufunc, padding: float) -> Array:
        columns = operation.reduce(bordered(x, padding)[:, self.down.covered()], axis=2)
        return np.asarray(operation.reduce(columns[:, :, self.across.covered()], axis=3))

    def sums(self, x: Array) -> Array:
        return self.reduced(x, np.add, 0.0)

    def divisors(self) -> Array:
        if self.attrs.get("count_include_pad"):
            rows, columns = (s.padded_taps() * 1.0 for s in (self.down, self.across))
        else:
            rows, columns = ((s.covered() < s.length).sum(1) for s in (self.down, self.across))
        return np.outer(rows, columns)[:, :, None]

    def most_pixels(self) -> int:
        return min(self.down.taps, self.down.length) * min(self.across.taps, self.across.length)


def _window_means(windows: _Windows, x: Array, arithmetic: Arithmetic) -> Expected:
    """Σx / n.

    The additions err as in any sum. A kernel may divide before or after them, and by the height and
    the width in turn, so each term also meets two divisions and exact sums earn nothing. A sum that
    slides, adding one column and subtracting another, keeps errors from outside the window and is
    not sound.
    """
    n, terms = windows.divisors(), windows.most_pixels()
    total, magnitude = windows.sums(x), windows.sums(np.where(np.isfinite(x), np.abs(x), 0.0))
    bound = (
        arithmetic.sum_error(terms, total, magnitude) + 2 * arithmetic.division * magnitude
    ) / n
    # In float16 arithmetic, 1 / n may itself be subnormal.
    bound += (terms + 1 + magnitude * (n * arithmetic.smallest_normal > 1)) * arithmetic.underflow
    value = total / n
    return Expected(value, arithmetic.unless_overflow(exact_where_special(value, bound), magnitude))


def _average(windows: _Windows, arithmetic: Arithmetic) -> Expected:
    tensor, x = windows.tensor, windows.image()
    if tensor.dtype in FLOATS:
        value, bound, _ = _window_means(windows, x, arithmetic)
        return Expected(value, bound + arithmetic.worst_flush_error(x))
    # Integers add exactly. Their sum, perhaps with the zero points in it, is converted and divided.
    value = windows.sums(x) / windows.divisors()
    stored = np.abs(value) + abs(tensor.zero_point) * tensor.scale
    return Expected(value, stored * (arithmetic.division + arithmetic.roundings(2)))


def _root_mean_square(windows: _Windows, arithmetic: Arithmetic) -> Expected:
    """sqrt(Σx² / n).

    Each square adds u to the error of the mean. The root falls faster than it rises, except where
    it stops at 0, and may be a product with a reciprocal root.
    """
    x = windows.image()
    mean, error, _ = _window_means(windows, x * x, arithmetic)
    error = error + mean * arithmetic.u + arithmetic.underflow
    value = np.sqrt(mean)
    bound = np.maximum(value - np.sqrt(np.maximum(mean - error, 0)), np.sqrt(mean + error) - value)
    bound += (value + bound) * (arithmetic.function + arithmetic.u)
    return Expected(value, exact_where_special(value, bound + arithmetic.worst_flush_error(x)))


def _maximum(windows: _Windows, arithmetic: Arithmetic) -> Expected:
    """A selection has no error, and padding never wins.

    But a quantised kernel finds the steps of the activation's limits by a division, which decides
    a limit that lies next to a tie.
    """
    value = windows.reduced(windows.image(), np.maximum, -np.inf)
    if windows.tensor.dtype in FLOATS:
        return Expected(value, exact=True)
    value = np.clip(value, *windows.attrs["activation"])
    return Expected(value, np.abs(value) * arithmetic.division, exact=True)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    batch, _, _, channels = image_dimensions(x, attrs["layout"])
    down, across = slides(x, attrs["window"], attrs)
    require(down.never_empty() and across.never_empty(), "a window holds nothing but padding")
    check_activation(attrs)
    shape = image_shape(attrs["layout"], batch, down.outputs, across.outputs, channels)
    return {"output": x.like(shape=shape)}


def _reference(
    pool: Callable[[_Windows, Arithmetic], Expected], case: Case, contract: Contract
) -> dict[str, Expected]:
    x, attrs = case.inputs["input"], case.attrs
    windows = _Windows(x, attrs, *slides(x, attrs["window"], attrs))
    result = activated(pool(windows, arithmetic_for(x.dtype, contract)), attrs["activation"])
    return {"output": in_layout(result, attrs["layout"])}


def _test(
    dtype: str,
    geometry: Geometry,
    padding: str,
    b: int,
    h: int,
    w: int,
    c: int,
    fill: str,
    scales: Scales | None,
    **attrs: Any,
) -> dict[str, Any]:
    window, height, width, placed = geometry.placed(padding, h, w)
    shape = image_shape(attrs["layout"], b, height, width, c)
    x = sliced_tensor(dtype, shape, spatial_axes(attrs["layout"], 4), fill, scales)
    return {"inputs": {"input": x}, "attrs": {"window": list(window), **placed, **attrs}}


def _ceil_test(
    dtype: str,
    geometry: Geometry,
    pads: tuple[int, ...],
    overhang: tuple[int, int],
    b: int,
    h: int,
    w: int,
    c: int,
    fill: str,
    scales: Scales | None,
    **attrs: Any,
) -> dict[str, Any]:
    """The last of h by w windows overhangs the padding, by as much as its stride and taps allow."""
    assert geometry.window
    pads = tuple(min(pad, taps - 1) for pad, taps in zip(pads, geometry.window * 2, strict=True))
    lengths = []
    for axis, outputs in enumerate((h, w)):
        taps, stride, dilation = (
            x[axis] for x in (geometry.window, geometry.strides, geometry.dilations)
        )
        reach = (outputs - 1) * stride + (taps - 1) * dilation + 1
        length = reach - min(overhang[axis], stride - 1) - sum(pads[axis::2])
        lengths.append(max(length, dilation))
    shape = image_shape(attrs["layout"], b, lengths[0], lengths[1], c)
    x = sliced_tensor(dtype, shape, spatial_axes(attrs["layout"], 4), fill, scales)
    attrs |= {"window": list(geometry.window), "padding": "ceil", "pads": list(pads)}
    attrs |= {"strides": list(geometry.strides), "dilations": list(geometry.dilations)}
    return {"inputs": {"input": x}, "attrs": attrs}


_AXES: dict[str, Choices | Sizes] = {
    "geometry": geometries(
        {"2x2s2": 3, "3x3": 2, "3x3s2": 2, "global": 3},
        **{"3x3s3": Geometry((3, 3), (3, 3)), "17x19": Geometry((17, 19))},
    ),
    "padding": words(*PADDINGS),
    "layout": LAYOUT_CHOICES,
    "b": BATCHES,
    "h": HEIGHTS,
    "w": WIDTHS,
    "c": Sizes(SHORT, overhead=2),
    "activation": ACTIVATIONS,
    "fill": fill_choices(*KINDS),
    "scales": INPUT_SCALES,
}
_space = partial(
    Space,
    build=_test,
    dtypes=(*FLOATS, *ASYMMETRIC),
    axes=_AXES,
    paths=("geometry",),
    layers=(
        image_layers(30, geometry=("2x2s2", "3x3s2", "3x3"), c=CHANNELS, fill=KINDS),
        image_layers(8, geometry="global", h=7, w=(7, 8), c=(*CHANNELS, 283), fill=KINDS),
        image_layers(
            6,
            geometry="global",
            b=1,
            h=(19, 28),
            w=(19, 28),
            c=(16, 19),
            fill="high",
            activation="linear",
        ),
        *rare_layers(c=(8, 16, 19), fill=KINDS),
        *edge_layers(c=(8, 16, 19), fill=KINDS),
    ),
    repeats=12,
    usual=4_000,
    most=50_000,
)
_DIVISORS = Choices({"inside": False, "whole": True})

_CEIL_GEOMETRIES = {
    "2x2s2": Geometry((2, 2), (2, 2)),
    "3x3s2": Geometry((3, 3), (2, 2)),
    "3x3s3": Geometry((3, 3), (3, 3)),
    "5x5s3": Geometry((5, 5), (3, 3)),
    "2x4s3x4": Geometry((2, 4), (3, 4)),
    "3x3s2d2": Geometry((3, 3), (2, 2), (2, 2)),
}
_CEIL_AXES: dict[str, Choices | Sizes] = {
    "geometry": Choices({word: x.costed() for word, x in _CEIL_GEOMETRIES.items()}),
    "pads": Choices(
        {
            "valid": (0, 0, 0, 0),
            "padded": (1, 1, 1, 1),
            "ends": (0, 0, 1, 2),
            "starts": (2, 1, 0, 0),
        }
    ),
    "overhang": Choices({"over": (1, 1), "below": (2, 0), "beside": (0, 3), "flush": (0, 0)}),
    "layout": LAYOUT_CHOICES,
    "b": Sizes((1, 2)),
    "h": Sizes((1, 2, 7, 19)),
    "w": Sizes((1, 2, 5, 8, 17, 33)),
    "c": Sizes((1, 3, 8, 19, 32, 67), overhead=2),
    "activation": ACTIVATIONS,
    # An overhang that is read as zeros shows in the maximum of negative values.
    "fill": fill_choices("uniform", "negative", "high"),
    "scales": INPUT_SCALES,
}
_ceil_layers = partial(
    Layers,
    activation=("linear", "linear", "relu6"),
    geometry=("2x2s2", "3x3s2"),
    pads=("valid", "padded"),
    overhang=("over", "over", "below", "beside"),
    fill=("uniform", "negative"),
    h=(2, 3),
)
_ceil_space = partial(
    _space,
    build=_ceil_test,
    axes=_CEIL_AXES,
    paths=(),
    layers=(
        _ceil_layers(8, layout="nhwc", w=(3, 4, 5), c=CHANNELS),
        _ceil_layers(6, layout="nchw", w=(8, 9, 16, 17), c=(2, 3)),
    ),
    repeats=4,
    usual=3_000,
    most=12_000,
)

_INPUTS = (Input("input", "Rank 4. Every window must cover some of it."),)
_PADDING = WINDOW_ATTRS["padding"]
_ATTRS = {
    "window": Attr("ints", doc="[height, width]."),
    **WINDOW_ATTRS,
    "padding": Attr(
        "choice",
        "explicit",
        f"{_PADDING.doc} ceil takes `pads` too, and adds a last window that overhangs them if it "
        "starts before the image ends. The overhang never counts in an average.",
        (*_PADDING.choices, "ceil"),
        later_choices=("ceil",),
    ),
    "layout": LAYOUT,
    "activation": ACTIVATION,
}

AVERAGE_POOL_2D = Operator(
    name="average_pool_2d",
    summary="Σx / n over each window",
    inputs=_INPUTS,
    attrs={**_ATTRS, "count_include_pad": Attr("bool", False, "Padding counts in n, as zeros.")},
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.pooling,
    reference=partial(_reference, _average),
    space=_space(axes=_AXES | {"count_include_pad": _DIVISORS}),
    later_space=_ceil_space(axes=_CEIL_AXES | {"count_include_pad": _DIVISORS}),
    aliases=("avg_pool_2d", "avg_pool", "average_pool", "averagepool"),
)

MAX_POOL_2D = Operator(
    name="max_pool_2d",
    summary="the largest x in each window, or NaN if it has one",
    inputs=_INPUTS,
    attrs=_ATTRS,
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=work.pooling,
    reference=partial(_reference, _maximum),
    space=_space(),
    later_space=_ceil_space(),
    aliases=("max_pool", "maxpool"),
)

L2_POOL_2D = Operator(
    name="l2_pool_2d",
    summary="sqrt(Σx² / n) over each window; padding does not count in n",
    inputs=_INPUTS,
    attrs=_ATTRS,
    dtypes=FLOATS,
    infer=_infer,
    work=work.pooling,
    reference=partial(_reference, _root_mean_square),
    space=_space(dtypes=FLOATS, most=30_000),
    later_space=_ceil_space(dtypes=FLOATS),
    aliases=("l2_pool",),
)
