"""Resizing an image by interpolating between the four nearest pixels."""

import math
from random import Random
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops.common.data import (
    INPUT_SCALES,
    Scales,
    fill_choices,
    sliced_tensor,
)
from optest.ops.common.image import channels_last, image_dimensions, image_shape, in_layout
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES, spatial_axes
from optest.ops.common.window import BATCHES, HEIGHTS, WIDTHS
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import SHORT, Choices, Layers, Option, Sizes, Space, up_to, words

# Quantised kernels keep their weights in fixed point, with ten fractional bits or more.
_FIXED_POINT_WEIGHT = 2.0**-10


class _Samples(NamedTuple):
    """Where each output lies along one axis of the input, and how far a kernel's may be."""

    axis: int
    places: Array
    errors: Array

    def interpolate(self, x: Array) -> Array:
        lower = np.floor(self.places)
        a, b = self._take(x, lower), self._take(x, np.ceil(self.places))
        return np.asarray(a + (b - a) * self.along_axis(self.places - lower))

    def extreme(self, x: Array, operation: np.ufunc) -> Array:
        """Over the pixels that a kernel may read, if only to give them no weight."""
        lowest, highest = self.places - self.errors, self.places + self.errors + 1
        ends = operation(self._take(x, lowest), self._take(x, highest))
        return np.asarray(operation(ends, self._take(x, np.rint(self.places))))

    def along_axis(self, values: Array) -> Array:
        return values.reshape(-1, *(1,) * (3 - self.axis))

    def _take(self, x: Array, places: Array) -> Array:
        return x.take(places.astype(np.intp), self.axis, mode="clip")


def input_per_output(length: int, outputs: int, attrs: Attrs) -> float:
    if attrs["align_corners"] and outputs > 1:
        return (length - 1) / (outputs - 1)
    return length / outputs


def _samples(axis: int, length: int, outputs: int, attrs: Attrs, contract: Contract) -> _Samples:
    """A place is a quotient, a product and a difference, in float32 whatever the tensor's type."""
    ratio = input_per_output(length, outputs, attrs)
    shift = 0.5 if attrs["half_pixel_centers"] else 0.0
    scaled, float32 = (np.arange(outputs) + shift) * ratio, arithmetic_for("float32", contract)
    errors = (scaled + 1) * (float32.division + float32.roundings(2))
    return _Samples(axis, np.clip(scaled - shift, 0, length - 1), errors)


def infer_resized(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, size, scale = inputs["input"], attrs["size"], attrs["scale"]
    batch, height, width, channels = image_dimensions(x, attrs["layout"])
    require((size is None) != (scale is None), "give one of size and scale")
    require(
        not (attrs["align_corners"] and attrs["half_pixel_centers"]),
        "align_corners and half_pixel_centers exclude each other",
    )
    if size is None:
        require(len(scale) == 2, "scale must be [height, width]")
        lengths = height * scale[0], width * scale[1]
        require(all(0 < n < 2**31 for n in lengths), "scale must be above 0, and not enormous")
        size = [math.floor(np.float32(n)) for n in lengths]
    require(len(size) == 2, "size must be [height, width]")
    require(min(size) >= 1, "the output's height and width must be above 0")
    return {"output": x.like(shape=image_shape(attrs["layout"], batch, size[0], size[1], channels))}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """y = a + (b − a) · t along each axis in turn.

    An error in a place moves y by at most that times the range of the pixels around it. With M the
    largest of those pixels, b − a and its product with t err by 2u·M each and the sum by u·M; t, if
    it is narrowed, adds 2u·M. That is 7 roundings for an axis. Four weighted pixels need fewer.
    """
    tensor, layout = case.inputs["input"], case.attrs["layout"]
    arithmetic, x = arithmetic_for(tensor.dtype, contract), channels_last(tensor.real(), layout)
    size = image_dimensions(case.outputs["output"], layout)
    down, across = (_samples(i, x.shape[i], size[i], case.attrs, contract) for i in (1, 2))
    value = across.interpolate(down.interpolate(x))
    high, low = (across.extreme(down.extreme(x, op), op) for op in (np.maximum, np.minimum))
    misplaced = down.along_axis(down.errors) + across.along_axis(across.errors)
    largest = np.maximum(high, -low)
    if tensor.dtype in ASYMMETRIC:
        misplaced = misplaced + 2 * _FIXED_POINT_WEIGHT
        largest += abs(tensor.zero_point) * tensor.scale
    bound = misplaced * (high - low) + largest * arithmetic.roundings(14)
    bound += 14 * arithmetic.underflow + arithmetic.worst_flush_error(x)
    bound = arithmetic.unless_overflow(bound, largest)
    if not np.isfinite(x).all():
        # An infinity gives ∞ or NaN, by the formula used; a NaN of no weight may be skipped.
        weighed = across.interpolate(down.interpolate(np.isnan(x) * 1.0)) > misplaced
        bound = np.where(weighed, 0.0, np.where(np.isfinite(largest), bound, np.inf))
    return {"output": in_layout(Expected(value, bound), layout)}


class Ratio(NamedTuple):
    """Along the height and the width, the lengths of the input and of the output for each unit."""

    down: tuple[int, int]
    across: tuple[int, int]
    # Added to the output's lengths.
    extra: int = 0

    def costed(self) -> Option:
        return Option(self, max(self.down) * max(self.across))


def _wild_ratio(random: Random) -> Option:
    down, across = ((random.randint(1, 5), random.randint(1, 5)) for _ in "hw")
    return Ratio(down, across, random.randint(0, 4)).costed()


def resizing_test(
    dtype: str,
    ratio: Ratio,
    mode: dict[str, bool],
    by: str,
    layout: str,
    b: int,
    h: int,
    w: int,
    c: int,
    fill: str,
    scales: Scales | None,
) -> dict[str, Any]:
    lengths = h * ratio.down[0], w * ratio.across[0]
    size = [max(n * x[1] + ratio.extra, 1) for n, x in ((h, ratio.down), (w, ratio.across))]
    attrs: dict[str, Any] = {"layout": layout, **mode, "size": size}
    if by == "scale":
        # A fraction over, which is rounded away, unless the factor is exact.
        pairs = zip(attrs.pop("size"), lengths, strict=True)
        attrs["scale"] = [(to + (0.4 if 4 * to % n else 0)) / n for to, n in pairs]
    x = sliced_tensor(
        dtype, image_shape(layout, b, *lengths, c), spatial_axes(layout, 4), fill, scales
    )
    return {"inputs": {"input": x}, "attrs": attrs}


_RATIOS = {
    "kept": Ratio((1, 1), (1, 1)),
    "doubled": Ratio((1, 2), (1, 2)),
    "quadrupled": Ratio((1, 4), (1, 4)),
    "halved": Ratio((2, 1), (2, 1)),
    "wider": Ratio((1, 1), (1, 3)),
    "between": Ratio((1, 2), (1, 2), -1),
    "larger": Ratio((1, 1), (1, 2), 3),
    "smaller": Ratio((3, 1), (3, 2), 1),
}
_WHOLE_RATIOS = Choices(
    {f"shrunk{n}": Ratio((n, 1), (n, 1)) for n in (3, 4)}
    | {f"grown{n}": Ratio((1, n), (1, n)) for n in (3, 8)}
)
_MODES = {
    "plain": {},
    "corners": {"align_corners": True},
    "centres": {"half_pixel_centers": True},
}

RESIZE_BILINEAR = Operator(
    name="resize_bilinear",
    summary="output i is interpolated at i · input length / output length, along both axes",
    inputs=(Input("input", "Rank 4."),),
    attrs={
        "size": Attr("ints", None, "The output's [height, width]."),
        "scale": Attr(
            "floats",
            None,
            "In place of size: [height, width] factors. Each product is rounded to float32, then "
            "down to a length, and only that length counts.",
        ),
        "align_corners": Attr("bool", False, "The ratio is of the lengths less one."),
        "half_pixel_centers": Attr("bool", False, "The place is (i + ½) · ratio − ½."),
        "layout": LAYOUT,
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=infer_resized,
    reference=_reference,
    space=Space(
        build=resizing_test,
        dtypes=(*FLOATS, *ASYMMETRIC),
        axes={
            "ratio": Choices({word: x.costed() for word, x in _RATIOS.items()}, _wild_ratio),
            "mode": Choices(_MODES),
            "by": words("size", "scale"),
            "layout": LAYOUT_CHOICES,
            "b": BATCHES,
            "h": HEIGHTS,
            "w": WIDTHS,
            "c": Sizes(up_to(SHORT, 283), overhead=1, special=(3,)),
            "fill": fill_choices("uniform", "blocks", "extremes"),
            "scales": INPUT_SCALES,
        },
        paths=("ratio", "mode"),
        layers=(Layers(12, ratio=_WHOLE_RATIOS, h=(2, 3), w=(2, 5), c=(1, 3, 8)),),
        repeats=8,
        most=12_000,
    ),
)
