"""Regions of an image, each resampled to one size."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import work
from optest.ops.common.data import SCALES, Scales, kinds_of_data, quantisation, requantised
from optest.ops.common.image import channels_last, image_dimensions, image_shape, in_layout
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES
from optest.ops.detection.boxes import BOX_TYPES, STEP, box_tensor, check_boxes, drawn_box
from optest.ops.rounding import Arithmetic, arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import CHANNELS, Choices, Layers, Sizes, Space, words

_MOST_SAMPLES = 1024
# NNAPI's quantised kernel rounds each of a sample's four weights to a multiple of 1/255.
_FIXED_POINT_WEIGHTS = 4 * 0.5 / 255


class _Bins(NamedTuple):
    """A box along one axis."""

    # [outputs, pixels]: the weights of the pixels that a kernel may read.
    weights: Array
    pixels: slice
    samples: int
    # How far a kernel's sample may be from its place, in pixels.
    error: float


def _bins(
    axis: int, ends: Array, length: int, attrs: Attrs, arithmetic: Arithmetic
) -> _Bins | None:
    """None if the box is not within the image, or rounding decides its number of samples.

    An end costs a division, a bin's length a difference and a division, and a sample's place a
    division and four roundings more, each relative to a place within the box.
    """
    stride, outputs = attrs["strides"][axis], attrs["size"][axis]
    start, end = ends / stride
    if not 0 <= start <= end <= length:
        return None
    extent = max(end - start, 1)
    error = (start + extent) * (4 * arithmetic.division + arithmetic.roundings(5))
    samples = attrs["samples"][axis] or math.ceil(extent / outputs)
    is_exact = math.frexp(stride)[0] == 0.5 and (extent / outputs).is_integer()
    if not (attrs["samples"][axis] or is_exact):
        shortest, longest = (max(end - start + by, 1) / outputs for by in (-error, error))
        if math.ceil(shortest) != math.ceil(longest):
            return None
    places = start + (np.arange(outputs * samples) + 0.5) * (extent / (outputs * samples))
    pixels = slice(max(int(start) - 1, 0), min(int(start + extent) + 2, length))
    distances = np.minimum(places, length - 1)[:, None] - np.arange(length)[pixels]
    weights = np.maximum(1 - np.abs(distances), 0).reshape(outputs, samples, -1).mean(1)
    return _Bins(weights, pixels, samples, error)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, size, strides, samples = inputs["input"], attrs["size"], attrs["strides"], attrs["samples"]
    channels = image_dimensions(x, attrs["layout"])[3]
    rows = check_boxes(inputs, x.dtype, 1)
    require(len(size) == len(strides) == len(samples) == 2, "each list must be [height, width]")
    require(min(size) >= 1, "size must be above 0")
    require(all(0 < stride < math.inf for stride in strides), "strides must be finite and above 0")
    require(0 <= min(samples) <= max(samples) <= _MOST_SAMPLES, f"samples are 0 to {_MOST_SAMPLES}")
    return {"output": x.like(shape=image_shape(attrs["layout"], rows, size[0], size[1], channels))}


def _work(inputs: Inputs, outputs: Inputs, attrs: Attrs) -> int:
    """As if each box covered the image."""
    x = inputs["input"]
    return inputs["boxes"].shape[0] * (4 * work.TURN + math.prod(x.shape[1:]) * work.ELEMENT)


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """A sample that is misplaced by e moves by at most e times the range of the box's pixels.

    Its four weighted pixels cost what they do in resize_bilinear, and the mean adds n samples.
    """
    tensor, attrs = case.inputs["input"], case.attrs
    x = channels_last(tensor.real(), attrs["layout"])
    arithmetic = arithmetic_for(tensor.dtype, contract)
    boxes, batches = case.inputs["boxes"].real(), case.inputs["batches"].data
    shape = (len(boxes), *attrs["size"], x.shape[3])
    value, bound = np.zeros(shape), np.full(shape, np.inf)
    for row, (box, batch) in enumerate(zip(boxes, batches, strict=True)):
        down = _bins(0, box[1::2], x.shape[1], attrs, arithmetic)
        across = _bins(1, box[::2], x.shape[2], attrs, arithmetic)
        if not (down and across and 0 <= batch < len(x)):
            continue
        region, n = x[batch, down.pixels, across.pixels], down.samples * across.samples
        value[row] = across.weights @ np.tensordot(down.weights, region, 1)
        largest = np.abs(region).max((0, 1)) + abs(tensor.zero_point) * tensor.scale
        error = (down.error + across.error) * np.ptp(region, (0, 1))
        error += largest * (arithmetic.roundings(14 + 4 * n) + arithmetic.division)
        error += 14 * arithmetic.underflow + arithmetic.worst_flush_error(region)
        if tensor.dtype in ASYMMETRIC:
            error += np.abs(region).max((0, 1)) * _FIXED_POINT_WEIGHTS
        bound[row] = np.where(n * largest < arithmetic.largest / 2, error, np.inf)
    return {"output": in_layout(Expected(value, bound), attrs["layout"])}


def _box(random: Random, kind: str, h: int, w: int, strides: Sequence[float]) -> list[int]:
    """In steps."""
    box = drawn_box(random, h * strides[0], w * strides[1])
    for axis, (length, stride) in enumerate(zip((w, h), strides[::-1], strict=True)):
        pixel, (start, end) = int(stride / STEP), box[axis::2]
        box[axis::2] = {
            "anywhere": (start, end),
            "whole": (0, length * pixel),
            "aligned": (start // pixel * pixel, -(-end // pixel) * pixel),
            "thin": (start, end if axis == box[0] % 2 else min(end, start + pixel // 2)),
            "corner": (max(start, (length - 2) * pixel), length * pixel),
        }[kind]
    return box


_BOXES = ("anywhere", "whole", "aligned", "thin", "corner")
_FILLS = ("uniform", "high", "negative", "extremes")


def _test(
    dtype: str,
    b: int,
    rows: int,
    h: int,
    w: int,
    c: int,
    boxes: str,
    fill: str,
    scales: Scales | None,
    **attrs: Any,
) -> dict[str, Any]:
    """Every other box is of the given kind. They go from sample to sample, in no order."""
    random, quantised = Random(f"{rows} {h} {w} {c}"), quantisation(dtype, scales)
    kinds = (_BOXES[row // 2 % len(_BOXES)] if row % 2 else boxes for row in range(rows))
    steps = [step for kind in kinds for step in _box(random, kind, h, w, attrs["strides"])]
    image = {"dtype": dtype, "shape": image_shape(attrs["layout"], b, h, w, c), **quantised}
    inputs = {
        "input": image | {"fill": kinds_of_data(dtype, h * w)[fill]},
        "boxes": box_tensor(dtype, rows, steps),
        "batches": {"dtype": "int32", "data": [(b - 1 + row * 2 // 3) % b for row in range(rows)]},
    }
    return {"inputs": inputs, "attrs": attrs, "outputs": requantised(dtype, scales)}


_layers = partial(
    Layers,
    size=("to7x7", "to7x7", "to2x2", "to14x14"),
    samples=("adaptive", "2x2", "2x2", "1x1"),
    boxes=("anywhere", "anywhere", "aligned", "corner"),
    fill=("uniform", "uniform", "extremes"),
    b=(1, 2),
    rows=(2, 4, 5),
    h=(9, 14),
    w=(14, 19),
)
_SPACE = Space(
    build=_test,
    dtypes=(*FLOATS, *ASYMMETRIC),
    axes={
        "size": Choices(
            {f"to{h}x{w}": [h, w] for h, w in ((1, 1), (2, 2), (2, 3), (7, 7), (5, 8), (14, 14))}
        ),
        "strides": Choices(
            {"s1": [1, 1], "s4": [4, 4], "s16": [16, 16], "s2x0p5": [2, 0.5], "s3x5": [3, 5]}
        ),
        "samples": Choices(
            {"adaptive": [0, 0]}
            | {f"{h}x{w}": [h, w] for h, w in ((1, 1), (2, 2), (1, 3), (4, 4), (2, 0))}
        ),
        "layout": LAYOUT_CHOICES,
        "b": Sizes((1, 2, 3)),
        "rows": Sizes((1, 2, 4, 9)),
        "h": Sizes((1, 2, 4, 9, 35)),
        "w": Sizes((1, 2, 7, 16, 67)),
        "c": Sizes((1, 3, 4, 8, 12, 16, 19, 35)),
        "boxes": words(*_BOXES),
        "fill": words(*_FILLS),
        "scales": SCALES,
    },
    layers=(
        _layers(10, c=CHANNELS),
        _layers(3, size=("to2x2", "to7x7"), c=(80, 131, 256, 272)),
        _layers(1, size="to2x2", rows=(35, 67), c=(4, 19)),
        _layers(1, size="to1x1", rows=260, h=4, w=7, c=4),
        # Hundreds of samples in a bin, for a narrow sum or a table of a fixed size.
        _layers(
            3,
            size=("to1x1", "to2x2"),
            strides=("s1", "s4", "s16"),
            samples="adaptive",
            boxes="whole",
            fill=("high", "uniform"),
            h=(35, 67),
            w=(40, 70),
            c=(8, 19),
        ),
        # Pixels past 2^8, corners past 2^15 steps, and offsets past 2^16.
        _layers(1, strides="s16", boxes="corner", w=283, c=(16, 19), h=19),
    ),
    usual=3_000,
    most=30_000,
)

ROI_ALIGN = Operator(
    name="roi_align",
    summary="each box is cut into bins, and each bin is the mean of evenly spread bilinear samples",
    inputs=(
        Input("input", "Rank 4. Pixel i lies at place i, and the last one extends outward."),
        Input(
            "boxes",
            f"[rows, 4]: left, top, right and bottom. {BOX_TYPES} A box counts as a pixel long at "
            "least. One that is not within the image may give anything.",
        ),
        Input("batches", "[rows], int32: the sample that each box is in."),
    ),
    attrs={
        "size": Attr("ints", doc="The output's [height, width]."),
        "strides": Attr("floats", (1.0, 1.0), "[height, width]: a pixel, in the boxes' units."),
        "samples": Attr("ints", (0, 0), "[height, width], in each bin. 0 is ⌈the bin's length⌉."),
        "layout": LAYOUT,
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    work=_work,
    reference=_reference,
    space=_SPACE,
    requantises=True,
    aliases=("roialign",),
    suite=2,
)
