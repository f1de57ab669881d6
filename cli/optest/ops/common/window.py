"""The geometry of a window that slides over an image, for convolution and pooling."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import TensorInfo
from optest.model.types import Array
from optest.ops.common.image import image_dimensions
from optest.ops.signature import Attr, Attrs, require
from optest.ops.space import Choices, Layers, Option, Sizes, words

_LONGEST_PADDED_AXIS = 1 << 24

WINDOW_ATTRS = {
    "padding": Attr(
        "choice",
        "explicit",
        "explicit takes `pads`; valid adds none; same adds enough for ⌈length / stride⌉ outputs, "
        "with the odd pixel at the end.",
        ("explicit", "same", "valid"),
    ),
    "pads": Attr("ints", (0, 0, 0, 0), "[top, left, bottom, right], for explicit padding."),
    "strides": Attr("ints", (1, 1), "[height, width]."),
    "dilations": Attr("ints", (1, 1), "[height, width]: the distance between a window's taps."),
}


class Slide(NamedTuple):
    """A window's travel along one axis."""

    length: int
    taps: int
    stride: int
    dilation: int
    before: int
    outputs: int
    after: int = 0

    def starts(self) -> Array:
        return np.arange(self.outputs) * self.stride - self.before

    def positions(self) -> Array:
        """[outputs, taps]: the pixel under each tap, or `length` for padding."""
        return self._pixels(np.arange(self.taps))

    def covered(self) -> Array:
        """Like `positions`, but without the leading padding, so never wider than the axis."""
        first = np.maximum(-(self.starts() // self.dilation), 0)
        return self._pixels(first[:, None] + np.arange(min(self.taps, self.length)))

    def padded_taps(self) -> Array:
        """How many of each window's taps are on the image or its padding."""
        room = self.length + self.after - self.starts()
        return np.asarray(np.minimum(-(-room // self.dilation), self.taps))

    def never_empty(self) -> bool:
        """Whether every window has a tap on the image."""
        last_start = (self.outputs - 1) * self.stride - self.before
        if self.before > (self.taps - 1) * self.dilation or last_start >= self.length:
            return False
        # A dilated window can also straddle a short axis.
        return self.dilation <= self.length or bool(
            (self.starts() % self.dilation < self.length).all()
        )

    def _pixels(self, taps: Array) -> Array:
        pixels = self.starts()[:, None] + taps * self.dilation
        inside = (taps < self.taps) & (pixels >= 0) & (pixels < self.length)
        return np.where(inside, pixels, self.length)


def slides(image: TensorInfo, window: tuple[int, ...], attrs: Attrs) -> tuple[Slide, Slide]:
    """Down the height and along the width. Raises Rejected for an impossible geometry."""
    _, height, width, _ = image_dimensions(image, attrs["layout"])
    check_window(window, attrs)
    return _slide(0, height, window[0], attrs), _slide(1, width, window[1], attrs)


def check_window(window: tuple[int, ...], attrs: Attrs) -> None:
    pairs = {"window": window, "strides": attrs["strides"], "dilations": attrs["dilations"]}
    for name, pair in pairs.items():
        require(len(pair) == 2 and min(pair) >= 1, f"{name} must be [height, width], both above 0")
    pads = attrs["pads"]
    require(len(pads) == 4, "pads must be [top, left, bottom, right]")
    require(min(pads) >= 0, "pads must not be negative")
    require(attrs["padding"] in ("explicit", "ceil") or not any(pads), "pads need explicit padding")


def _slide(axis: int, length: int, taps: int, attrs: Attrs) -> Slide:
    stride, dilation = attrs["strides"][axis], attrs["dilations"][axis]
    before, after = attrs["pads"][axis::2]
    extent = (taps - 1) * dilation + 1
    if attrs["padding"] == "same":
        needed = max((length - 1) // stride * stride + extent - length, 0)
        before, after = needed // 2, needed - needed // 2
    padded, name = before + length + after, ("height", "width")[axis]
    overhang = stride - 1 if attrs["padding"] == "ceil" else 0
    require(
        extent <= padded + overhang, f"the window's {name} ({extent}) exceeds the padded input's"
    )
    require(padded <= _LONGEST_PADDED_AXIS, f"the padded {name} is over {_LONGEST_PADDED_AXIS:,}")
    outputs = (padded + overhang - extent) // stride + 1
    if attrs["padding"] == "ceil" and (outputs - 1) * stride >= before + length:
        outputs -= 1
    return Slide(length, taps, stride, dilation, before, outputs, after)


class Geometry(NamedTuple):
    # None is the whole image.
    window: tuple[int, int] | None
    strides: tuple[int, int] = (1, 1)
    dilations: tuple[int, int] = (1, 1)
    # The image is one row, which is how a signal is stored. Its height then adds to its width.
    is_row: bool = False

    def costed(self, weight: int = 1) -> Option:
        cost = math.prod(self.window or (1,)) + math.prod(self.strides)
        return Option(self, cost, weight=weight)

    def placed(self, padding: str, height: int, width: int) -> "Placement":
        """For an output of this height and width or, if it is global, such an image."""
        if self.is_row:
            height, width = 1, width + height - 1
        window = self.window or (height, width)
        attrs: dict[str, Any] = {"strides": list(self.strides), "dilations": list(self.dilations)}
        if self.window is None:
            kind = "valid" if padding.startswith("valid") else "explicit"
            return Placement(window, height, width, attrs | {"padding": kind})
        axes = zip((height, width), window, self.strides, self.dilations, strict=True)
        (height, top, bottom), (width, left, right) = (
            _padded(padding, axis, *sizes) for axis, sizes in enumerate(axes)
        )
        if padding.removesuffix("odd") not in ("same", "valid"):
            attrs["pads"] = [top, left, bottom, right]
        else:
            attrs["padding"] = padding.removesuffix("odd")
        return Placement(window, height, width, attrs)


class Placement(NamedTuple):
    window: tuple[int, int]
    height: int
    width: int
    attrs: dict[str, Any]


def _padded(
    padding: str, axis: int, outputs: int, taps: int, stride: int, dilation: int
) -> tuple[int, int, int]:
    """An input length and its pads. It is at least the dilation, so no window is empty."""
    extent = (taps - 1) * dilation + 1
    length = (outputs - 1) * stride + extent
    before, after = extent // 2, extent // 2
    if padding == "lopsided":
        before, after = (0, extent - 1) if axis else (extent // 2, 0)
    elif padding == "causal":
        before, after = extent - 1 if axis else extent // 3, 0 if axis else extent // 2
    elif padding == "trailing":
        before, after = 0, max(extent // 2, 1)
    elif padding == "ample":
        # So much that some windows hold nothing else. The output grows by that.
        return max(length - extent + 1, dilation), extent, extent // 2 + axis
    lengths = {
        "same": outputs * stride,
        "sameodd": (outputs - 1) * stride + 1,
        "valid": length,
        "validodd": length + stride - 1,
        "paddedodd": length - before - after + stride - 1,
    }
    return max(lengths.get(padding, length - before - after), dilation), before, after


def _wild_geometry(random: Random) -> Option:
    def pair(*choices: int) -> tuple[int, int]:
        return random.choice(choices), random.choice(choices)

    return Geometry(pair(1, 2, 3, 3, 4, 5, 8), pair(1, 1, 2, 3, 4), pair(1, 1, 1, 2, 3)).costed()


# Strides and dilations.
_TWISTS = {
    "s2x1": ((2, 1), (1, 1)),
    "s1x2": ((1, 2), (1, 1)),
    "s3": ((3, 3), (1, 1)),
    "d1x2": ((1, 1), (1, 2)),
    "d3x1": ((1, 1), (3, 1)),
    "s2d2": ((2, 2), (2, 2)),
}


def geometries(weights: Mapping[str, int], **more: Geometry) -> Choices:
    """Those that libraries specialise, and others beside them."""
    named = {
        "1x1": Geometry((1, 1)),
        "1x1s2": Geometry((1, 1), (2, 2)),
        "2x2": Geometry((2, 2)),
        "2x2s2": Geometry((2, 2), (2, 2)),
        "3x3": Geometry((3, 3)),
        "3x3s2": Geometry((3, 3), (2, 2)),
        "3x3d2": Geometry((3, 3), dilations=(2, 2)),
        "4x4s4": Geometry((4, 4), (4, 4)),
        "5x5": Geometry((5, 5)),
        "5x5s2": Geometry((5, 5), (2, 2)),
        "7x7": Geometry((7, 7)),
        "7x7s2": Geometry((7, 7), (2, 2)),
        "1x7": Geometry((1, 7)),
        "5x1": Geometry((5, 1)),
        "row1x3": Geometry((1, 3), is_row=True),
        "row1x4s2": Geometry((1, 4), (1, 2), is_row=True),
        "row1x3d3": Geometry((1, 3), dilations=(1, 3), is_row=True),
        "uneven": Geometry((2, 3), (3, 2), (2, 3)),
        "global": Geometry(None),
    }
    options = {word: x.costed(weights.get(word, 1)) for word, x in (named | more).items()}
    # A specialised kernel may be chosen without a look at one of the strides or dilations.
    for taps, (twist, steps) in product((1, 2, 3), _TWISTS.items()):
        if taps > 1 or "d" not in twist:
            options.setdefault(f"{taps}x{taps}{twist}", Geometry((taps, taps), *steps).costed(0))
    for rare in ((3, 1), (1, 2), (3, 5), (4, 4), (9, 9)):
        options.setdefault("{}x{}".format(*rare), Geometry(rare).costed(0))
    return Choices(options, _wild_geometry)


# The odd ones leave the last stride short, or with pixels to spare.
PADDINGS = ("same", "sameodd", "valid", "validodd", "padded", "causal", "lopsided")
# Of the output. A height of 1 is a single row.
HEIGHTS = Sizes((1, 2, 3, 4, 5, 7, 8, 14, 19, 56, 70, 131))
WIDTHS = Sizes((1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 14, 16, 19, 28, 33, 56, 64, 75, 130, 224, 283))
BATCHES = Sizes((1, 2, 3, 5))
# What most layers of real models have.
image_layers = partial(
    Layers,
    padding=("same", "sameodd", "padded", "valid"),
    layout=("nhwc", "nhwc", "nchw"),
    activation=("linear", "linear", "relu", "relu6"),
    b=(1, 1, 2),
    h=(5, 7, 8),
    w=(7, 8, 9),
)


def long_layers(**sizes: Any) -> list[Layers]:
    """Common windows with one side past a band of rows or columns, or a few dilations long."""
    common = ("3x3", "3x3s2", "3x3d2", "5x5", "5x5s2")
    layers = partial(image_layers, b=1, **sizes)
    atrous = Choices({"3x3s1x1d4x4": Geometry((3, 3), dilations=(4, 4))})
    return [
        *(layers(2, geometry=word, h=(33, 35), w=(3, 4)) for word in common),
        *(layers(2, geometry=word, h=(2, 3), w=(33, 35)) for word in common),
        layers(2, geometry=atrous, h=(9, 10), w=(5, 9)),
        layers(4, geometry=("row1x3", "row1x3d3", "row1x3d3"), padding="causal", w=(33, 67)),
    ]


def edge_layers(**sizes: Any) -> list[Layers]:
    """Common windows, with the right and bottom edges that a kernel treats on their own."""
    layers = partial(image_layers, b=1, **sizes)
    # As in a residual network: the pads are even, but the last window does not reach its own.
    unreached, sides = words("paddedodd"), (4, 5, 8)
    rates = ((2, 3), (4, 2))
    unevenly_dilated = Choices(
        {f"3x3d{h}x{w}": Geometry((3, 3), dilations=(h, w)) for h, w in rates}
    )
    clamped = ("relu", "relu6", "relu1")
    return [
        layers(6, geometry="3x3s2", padding=unreached, h=sides, w=(4, 7, 8, 9)),
        layers(3, geometry=("5x5s2", "7x7s2", "2x2s2"), padding=unreached, h=(2, 4), w=sides),
        layers(3, geometry=("2x2s2", "3x3", "3x3s2"), padding=words("trailing"), h=sides, w=sides),
        # Whole tiles and a part of one, both ways.
        layers(3, geometry="3x3", h=(9, 10, 11), w=(9, 10, 11), activation=clamped),
        layers(3, geometry="3x3d2", padding=("same", "padded"), h=(5, 8), w=(9, 10, 13)),
        layers(2, geometry=unevenly_dilated, padding=("same", "valid"), h=sides, w=sides),
    ]


def rare_layers(**sizes: Any) -> list[Layers]:
    """Each window that some family of models has, and too few have for a path of its own."""
    rare = (
        *map(Geometry, ((7, 1), (1, 3), (1, 5), (9, 1), (1, 9), (6, 6), (13, 13))),
        *(Geometry((3, 3), dilations=(rate, rate)) for rate in (3, 4, 6, 12)),
        Geometry((5, 5), dilations=(2, 2)),
        Geometry((1, 2), dilations=(1, 16)),
        *(Geometry((taps, taps), (step, step)) for taps, step in ((4, 2), (5, 3), (8, 4), (8, 8))),
        Geometry((11, 11), (4, 4)),
    )
    names = ("{}x{}s{}x{}d{}x{}".format(*x.window or (), *x.strides, *x.dilations) for x in rare)
    return [
        image_layers(2, geometry=Choices({name: geometry}), b=1, h=(2, 4), w=(4, 5), **sizes)
        for name, geometry in zip(names, rare, strict=True)
    ]
