"""The crossed cases of transposed convolution. Their h and w are the input's."""

from functools import partial
from random import Random
from typing import Any

from optest.ops.common.activation import ACTIVATIONS
from optest.ops.common.data import Scales
from optest.ops.common.image import image_shape
from optest.ops.common.layout import LAYOUT_CHOICES
from optest.ops.common.window import Geometry, geometries, image_layers
from optest.ops.products.convolution_space import (
    FEWER_MIXTURES,
    FEWER_OUTPUTS,
    FEWER_SIZES,
    LAYER_WEIGHTS,
    WEIGHTS,
    Weights,
)
from optest.ops.products.weighted import (
    FILLS,
    LAYER_FILLS,
    PRODUCT_SCALES,
    PRUNED,
    weighted_test,
)
from optest.ops.space import Choices, Option, Space, words


def _cuts(padding: str, axis: int, extent: int, stride: int) -> tuple[int, int]:
    """What explicit padding takes from the start and the end of an axis."""
    # PyTorch's usual padding, with which the output is the input times the stride.
    even = max(extent - stride + 1, 0) // 2
    return {
        "padded": (even, even),
        "lopsided": (0, extent - 1) if axis else (extent // 2, 0),
        "causal": (extent - 1, 0) if axis else (extent // 3, extent // 2),
        # So much that some pixels reach no output.
        "ample": (extent, extent // 2 + axis),
    }.get(padding, (0, 0))


def _test(
    dtype: str,
    geometry: Geometry,
    padding: str,
    size: tuple[float, float] | None,
    b: int,
    h: int,
    w: int,
    c: int,
    k: int,
    parameters: Weights,
    fill: str,
    scales: Scales | None,
    **attrs: Any,
) -> dict[str, Any]:
    """From c channels to k in each group. `size` goes from the least output, 0, to the most, 1."""
    lengths = [1, w + h - 1] if geometry.is_row else [h, w]
    window, pads, outputs = geometry.window or (1, 1), [0] * 4, []
    for axis, stride in enumerate(geometry.strides):
        extent = (window[axis] - 1) * geometry.dilations[axis] + 1
        if not geometry.is_row or axis:
            pads[axis::2] = _cuts(padding, axis, extent, stride)
        last = 1 if padding == "same" else extent - sum(pads[axis::2])
        # The input grows until something is left of the output.
        lengths[axis] = max(lengths[axis], 1 - (last - 1) // stride)
        spare = round(size[axis] * (stride - 1)) if size else 0
        outputs.append((lengths[axis] - 1) * stride + last + spare)
    x = image_shape(attrs["layout"], b, lengths[0], lengths[1], c * attrs["groups"])
    shape = [k * attrs["groups"], *window, c]
    mixture = parameters.mixture or dtype
    test = weighted_test(mixture, fill, scales, parameters.source, x, (1, 2, 3), "filter", shape, 0)
    attrs |= {"strides": list(geometry.strides), "dilations": list(geometry.dilations)}
    attrs |= {"padding": padding} if padding in ("same", "valid") else {"pads": pads}
    return test | {"attrs": attrs | ({"size": outputs} if size else {})}


def _square(taps: int, stride: int = 1, dilation: int = 1) -> Geometry:
    return Geometry((taps, taps), (stride, stride), (dilation, dilation))


def _wild_groups(random: Random) -> Option:
    groups = random.choice((2, 3, 4, 8))
    return Option(groups, groups)


_DOUBLING = {"2x2s2": _square(2, 2), "3x3s2": _square(3, 2), "4x4s2": _square(4, 2)}
_MINOR = {
    "1x1": _square(1),
    "3x3": _square(3),
    # Some outputs meet no tap.
    "1x2s3": Geometry((1, 2), (3, 3)),
    "row1x8s4": Geometry((1, 8), (1, 4), is_row=True),
    "uneven": Geometry((2, 3), (3, 2), (2, 3)),
}
# A specialised kernel may be chosen without a look at one of the strides or dilations.
_NEAR_MISSES = {
    "1x1s2": _square(1, 2),
    "2x2": _square(2),
    "2x2s2x1": Geometry((2, 2), (2, 1)),
    "2x2s2d2": _square(2, 2, 2),
    "3x3s1x2": Geometry((3, 3), (1, 2)),
    "3x3s3": _square(3, 3),
    "3x3d2": _square(3, 1, 2),
    "3x3s2d2": _square(3, 2, 2),
    "3x3s2d1x3": Geometry((3, 3), (2, 2), (1, 3)),
    "4x3s2": Geometry((4, 3), (2, 2)),
    "4x4": _square(4),
    "4x4s4": _square(4, 4),
    "5x5s2": _square(5, 2),
}
# Of segmentation, super-resolution and vocoders.
_WIDE = {
    "6x6s2": _square(6, 2),
    "8x8s4": _square(8, 4),
    "9x9s3": _square(9, 3),
    "row1x4s2": Geometry((1, 4), (1, 2), is_row=True),
    "row1x16s8": Geometry((1, 16), (1, 8), is_row=True),
}
_GROUPS = Choices({f"g{n}": n for n in (2, 3, 4)})
_MANY_GROUPS = Choices({f"g{n}": n for n in (8, 16, 19)})

_layers = partial(
    image_layers,
    geometry=tuple(_DOUBLING),
    padding=("same", "same", "padded", "valid"),
    parameters=LAYER_WEIGHTS,
    fill=LAYER_FILLS,
    b=(1, 1, 1, 2),
    h=(2, 2, 3),
    w=(2, 4, 5, 8),
)
_COMMON = (*_DOUBLING, "3x3", "1x1")
_OVERLAPPING = ("3x3s2", "4x4s2", "3x3")
_LAYERS = (
    *(_layers(8, geometry=word, c=(4, 8, 16, 19), k=(4, 8, 16, 9)) for word in _DOUBLING),
    _layers(4, geometry=("3x3", "1x1"), b=1, c=(8, 16, 19), k=(8, 16, 19)),
    # The last layer of a decoder.
    _layers(2, b=1, c=(16, 32), k=(1, 3)),
    *(
        _layers(1, geometry=Choices({x: y}), b=1, c=(4, 8), k=(4, 9))
        for x, y in _NEAR_MISSES.items()
    ),
    _layers(3, geometry=Choices(_WIDE), b=1, h=2, w=(2, 3), c=4, k=(1, 4)),
    _layers(8, geometry=(*_COMMON, "uneven"), groups=_GROUPS, b=1, c=(1, 4, 8), k=(2, 4, 5)),
    # Depthwise, as bilinear upsampling is.
    _layers(3, groups=_MANY_GROUPS, b=1, h=2, w=(3, 4), c=1, k=(1, 1, 2)),
    # Past the cache blocks of the depth, the outputs, both, the rows, the columns and the pixels.
    _layers(4, geometry=_COMMON, b=1, h=(1, 2), w=2, c=(136, 272, 523), k=(4, 5)),
    _layers(3, geometry=_COMMON, b=1, h=(1, 2), w=2, c=(4, 8), k=(72, 131, 264)),
    _layers(1, geometry=("2x2s2", "3x3s2"), b=1, h=2, w=2, c=(32, 64), k=(32, 35)),
    _layers(4, geometry=_OVERLAPPING, b=1, h=(17, 35, 67), w=2, c=(2, 4), k=(2, 4)),
    _layers(2, b=1, h=(1, 2), w=(35, 67), c=4, k=4),
    _layers(1, geometry=_OVERLAPPING, b=1, h=(17, 19), w=(16, 17), c=4, k=(2, 4)),
    _layers(1, b=1, c=8, k=8, fill=PRUNED),
    _layers(1, geometry="3x3s2", b=1, h=(35, 40), w=32, c=2, k=2),
)

SPACE = Space(
    build=_test,
    dtypes=FEWER_MIXTURES,
    axes={
        "geometry": Choices(
            {word: x.costed(int(word in _DOUBLING)) for word, x in (_DOUBLING | _MINOR).items()},
            geometries({}).wild,
        ),
        "padding": words("same", "valid", "padded", "lopsided", "causal", "ample"),
        "size": Choices(
            {"inferred": None, "least": (0, 0), "most": (1, 1), "taller": (1, 0), "wider": (0, 0.6)}
        ),
        "groups": Choices({"g1": 1}, _wild_groups),
        "layout": LAYOUT_CHOICES,
        **FEWER_SIZES,
        "k": FEWER_OUTPUTS,
        "parameters": WEIGHTS,
        "activation": ACTIVATIONS,
        "fill": FILLS,
        "scales": PRODUCT_SCALES,
    },
    paths=("geometry",),
    layers=_LAYERS,
    usual=6_000,
    most=40_000,
)
