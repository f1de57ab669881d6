"""The crossed cases of dense, depthwise and grouped convolutions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from optest.model.types import FLOATS
from optest.ops.common.activation import ACTIVATIONS
from optest.ops.common.data import Scales
from optest.ops.common.image import image_shape
from optest.ops.common.layout import LAYOUT_CHOICES
from optest.ops.common.window import (
    BATCHES,
    HEIGHTS,
    PADDINGS,
    WIDTHS,
    Geometry,
    edge_layers,
    geometries,
    image_layers,
    long_layers,
    rare_layers,
)
from optest.ops.products import sixteen_bits
from optest.ops.products.weighted import (
    FILLS,
    LAYER_FILLS,
    LOWEST,
    MIXTURES,
    PARAMETERS,
    PRODUCT_SCALES,
    PRUNED,
    Parameters,
    weighted_test,
)
from optest.ops.space import CHANNELS, SHORT, Choices, Layers, Option, Sizes, Space, words


def _test(
    dtype: str,
    geometry: Geometry,
    padding: str,
    b: int,
    h: int,
    w: int,
    c: int,
    parameters: Parameters,
    fill: str,
    scales: Scales | None,
    k: int | None = None,
    **attrs: Any,
) -> dict[str, Any]:
    """From c channels to k in each group, or depthwise."""
    window, height, width, placed = geometry.placed(padding, h, w)
    groups = attrs.get("groups", 1)
    x = image_shape(attrs["layout"], b, height, width, groups * c)
    if k:
        shape, axis = [groups * k, *window, c], 0
    else:
        shape, axis = [1, *window, c * attrs["depth_multiplier"]], 3
    test = weighted_test(dtype, fill, scales, parameters, x, (1, 2, 3), "filter", shape, axis)
    return test | {"attrs": placed | attrs}


def _space(usual: int, most: int, layers: Sequence[Layers], **channels: Choices | Sizes) -> Space:
    axes: dict[str, Choices | Sizes] = {
        "geometry": geometries({"1x1": 3, "3x3": 3, "3x3s2": 2}),
        "padding": words(*PADDINGS, "ample"),
        "layout": LAYOUT_CHOICES,
        "b": BATCHES,
        "h": HEIGHTS,
        # Weights cost something even for one pixel.
        "w": replace(WIDTHS, overhead=8),
        **channels,
        "parameters": PARAMETERS,
        "activation": ACTIVATIONS,
        "fill": FILLS,
        "scales": PRODUCT_SCALES,
    }
    return Space(
        build=_test,
        dtypes=MIXTURES,
        axes=axes,
        paths=("geometry",),
        layers=layers,
        repeats=12,
        usual=usual,
        most=most,
    )


_MULTIPLIERS = Choices({"m1": 1, **{f"m{n}": Option(n, n) for n in (2, 3, 8)}})

_layers = partial(image_layers, fill=LAYER_FILLS)
_OTHER_GEOMETRIES = ("5x5", "5x5s2", "7x7", "7x7s2", "3x3d2", "2x2s2", "1x1s2", "1x7", "4x4s4")
_DENSE_LAYERS = (
    _layers(40, geometry="1x1", c=CHANNELS, k=CHANNELS),
    _layers(32, geometry="3x3", w=(6, 8, 9, 11), c=(8, 16, 32, 19), k=(16, 32, 20, 19)),
    _layers(16, geometry="3x3s2", c=(3, 16, 19), k=(16, 32, 20, 19)),
    _layers(27, geometry=_OTHER_GEOMETRIES, h=(4, 5), c=(3, 8, 16), k=(8, 16, 12, 19)),
    # Past the cache blocks in two directions at a time, and then in all.
    _layers(4, geometry="1x1", b=1, h=2, w=(4, 5), c=(272, 520), k=(272, 259)),
    _layers(4, geometry="1x1", b=1, h=(16, 19), w=(16, 17), c=(16, 67), k=(64, 67)),
    _layers(6, geometry=("3x3", "3x3", "3x3s2"), b=1, h=(4, 5), w=(4, 5), c=(64, 128), k=(64, 67)),
    _layers(3, geometry="3x3", padding="same", b=1, h=(64, 67), w=(64, 67), c=8, k=(4, 5)),
    _layers(1, geometry="3x3", padding="same", layout="nhwc", b=1, h=11, w=14, c=64, k=64),
    *rare_layers(c=(8, 16), k=(8, 9), fill=LAYER_FILLS),
    _layers(2, geometry="3x3", padding=("valid", "padded"), b=1, h=28, w=28, c=32, k=(4, 8)),
    # As deep as the last layers of a residual network.
    _layers(2, geometry="3x3", parameters="bias", b=1, h=(1, 2), w=(2, 3), c=(256, 259), k=32),
    *long_layers(c=8, k=(4, 8), fill=LAYER_FILLS),
    _layers(6, geometry=_OTHER_GEOMETRIES[:5], b=1, h=2, w=(2, 4), c=8, k=(67, 72)),
    _layers(2, geometry="3x3", b=2, h=(9, 10), w=(8, 9), c=16, k=16),
    _layers(4, geometry=("1x1", "1x1", "3x3"), b=1, c=16, k=(8, 19), fill=PRUNED),
    *edge_layers(c=(3, 8, 16), k=(8, 11), fill=LAYER_FILLS),
    _layers(2, geometry="1x1", padding=words("trailing"), b=1, h=4, w=5, c=(8, 16), k=(8, 11)),
    # Sparse kernels take planes.
    _layers(2, geometry="1x1", layout="nchw", parameters="bias", c=16, k=(8, 19), fill=PRUNED),
    _layers(3, geometry=("1x1", "3x3", "3x3s2"), b=1, h=4, w=4, c=(16, 32), k=8, fill=LOWEST),
)
_depthwise_layers = partial(_layers, w=(7, 8, 14), c=CHANNELS, depth_multiplier=(*["m1"] * 6, "m2"))
_DEPTHWISE_LAYERS = (
    _depthwise_layers(36, geometry="3x3"),
    _depthwise_layers(24, geometry="3x3s2"),
    _depthwise_layers(20, geometry=("5x5", "5x5s2", "7x7", "3x3d2"), c=(8, 16, 32, 19)),
    _depthwise_layers(3, geometry=("3x3", "3x3s2"), b=1, h=(19, 28), w=(28, 35), c=(32, 35)),
    _depthwise_layers(3, geometry=("3x3", "3x3s2"), b=1, h=(4, 5), w=(4, 7), c=(272, 283)),
    *rare_layers(c=(8, 16, 19), depth_multiplier="m1", fill=LAYER_FILLS),
    _depthwise_layers(2, geometry="3x3", padding="valid", b=1, h=28, w=28, c=32),
    *long_layers(c=(16, 19), depth_multiplier="m1", fill=LAYER_FILLS),
    *edge_layers(c=(16, 16, 32, 19), depth_multiplier="m1", fill=LAYER_FILLS),
    _depthwise_layers(2, geometry=("3x3", "5x5"), b=1, h=4, w=7, c=(16, 19), fill=LOWEST),
)

DENSE = _space(
    60_000,
    1_200_000,
    _DENSE_LAYERS,
    c=Sizes(SHORT, overhead=4, special=(3,)),
    k=Sizes(SHORT, overhead=8),
)
DEPTHWISE = _space(
    8_000,
    120_000,
    _DEPTHWISE_LAYERS,
    c=Sizes(SHORT, overhead=2),
    depth_multiplier=_MULTIPLIERS,
)


def _some_geometries(paths: Sequence[str], minor: Sequence[str]) -> Choices:
    every = geometries({})
    options = {
        word: replace(every.options[word], weight=int(word in paths)) for word in (*paths, *minor)
    }
    return replace(every, values=options)


# Fewer rungs than above, for the convolutions that libraries tune less. Layers have the rest.
FEWER_SIZES: dict[str, Choices | Sizes] = {
    "b": Sizes((1, 2, 3)),
    "h": Sizes((1, 2, 3, 5, 8, 19)),
    "w": Sizes((1, 2, 3, 4, 7, 8, 9, 16, 35), overhead=4),
    "c": Sizes((1, 2, 3, 4, 8, 12, 16, 19, 32), overhead=4),
}
FEWER_OUTPUTS = Sizes((1, 2, 3, 4, 8, 12, 16, 19, 35), overhead=4)


class Weights(NamedTuple):
    source: Parameters = Parameters()
    # In place of the case's.
    mixture: str | None = None


def _hybrid(parameters: Parameters) -> Option:
    return Option(Weights(parameters, "float32_hybrid"), dtypes=("float32",))


# In those convolutions, hybrid weights and int8 ones with one scale are choices, and not types.
FEWER_MIXTURES = {x: MIXTURES[x] for x in (*FLOATS, "qasymm8", "qasymm8_signed_channels")}
WEIGHTS = Choices(
    {
        "bias": Weights(),
        "nobias": Weights(Parameters(has_bias=False)),
        "runtime": Weights(Parameters(constant=False)),
        "channels": Option(Weights(Parameters(per_channel=True)), dtypes=("qasymm8",)),
        "onescale": Option(Weights(mixture="qasymm8_signed"), dtypes=("qasymm8_signed",)),
        "hybrid": _hybrid(Parameters()),
        "hybrid_channels": _hybrid(Parameters(per_channel=True)),
        "hybrid_asymmetric": _hybrid(Parameters(zero_point=5)),
    }
)
LAYER_WEIGHTS = ("bias", "bias", "nobias", "runtime", "channels", "onescale", "hybrid")

_TUNED = ("1x1", "3x3", "3x3s2")
_SIXTEEN_BIT_AXES = FEWER_SIZES | {
    "geometry": _some_geometries(_TUNED, (*_OTHER_GEOMETRIES, "row1x3", "row1x3d3", "uneven"))
}
_UNEVEN = ("1x1s2x1", "1x1s1x2", "3x3s2x1", "3x3s1x2", "3x3d1x2", "3x3d3x1", "3x3s2d2", "3x3s3")
_UNEVEN_GEOMETRIES = _some_geometries((), _UNEVEN)
_deep_layers = partial(_layers, b=1, h=(1, 2), w=(2, 4, 5), k=(4, 5, 16))

DENSE_16X8 = sixteen_bits.space_like(
    DENSE,
    _SIXTEEN_BIT_AXES | {"k": FEWER_OUTPUTS},
    _layers(8, geometry=_UNEVEN_GEOMETRIES, c=(8, 19), k=(8, 19)),
    _layers(10, geometry=_TUNED, b=1, h=(2, 4), w=(4, 5), c=(8, 16, 19), k=(80, 128, 131, 264)),
    _deep_layers(4, geometry="1x1", c=(1056, 2051), **sixteen_bits.PAST_32_BITS),
    _deep_layers(4, geometry=("3x3", "3x3s2"), h=3, c=(128, 131), **sixteen_bits.PAST_32_BITS),
    _deep_layers(6, geometry=_TUNED, c=(528, 1030), **sixteen_bits.SATURATING),
)
DEPTHWISE_16X8 = sixteen_bits.space_like(
    DEPTHWISE,
    _SIXTEEN_BIT_AXES,
    _depthwise_layers(8, geometry=_UNEVEN_GEOMETRIES, c=(8, 19)),
    _depthwise_layers(8, geometry=("3x3", "3x3s2", "5x5"), b=1, h=(2, 4), c=(80, 128, 131, 520)),
    _depthwise_layers(
        2,
        geometry=Choices({"31x31": Geometry((31, 31))}),
        padding="valid",
        b=1,
        h=2,
        w=4,
        c=(8, 19),
        **sixteen_bits.PAST_32_BITS,
    ),
)


def _grouped_test(dtype: str, parameters: Weights, g: int, **point: Any) -> dict[str, Any]:
    return _test(parameters.mixture or dtype, parameters=parameters.source, groups=g, **point)


_grouped_layers = partial(
    _layers, parameters=LAYER_WEIGHTS, b=(1, 1, 1, 2), h=(2, 3, 4), w=(4, 5, 8), g=(2, 3)
)
_GROUPED_LAYERS = (
    # ResNeXt and RegNet keep a group's width. Kernels put several narrow groups in one vector.
    _grouped_layers(4, geometry=("3x3", "3x3s2", "1x1"), g=(4, 5, 7, 8), c=2, k=2),
    _grouped_layers(8, geometry=("3x3", "3x3", "3x3s2", "1x1"), g=(2, 3, 5, 8), c=4, k=4),
    _grouped_layers(4, geometry=("3x3", "3x3", "3x3s2"), c=8, k=8),
    _grouped_layers(2, geometry=("3x3", "3x3s2"), b=1, c=16, k=16),
    _grouped_layers(1, geometry=("3x3", "3x3s2"), b=1, h=2, w=4, g=(32, 33), c=4, k=4),
    # ShuffleNet's.
    _grouped_layers(12, geometry="1x1", c=(8, 16, 32, 20, 35), k=(4, 8, 16, 20, 19)),
    # One channel in each group is a depthwise convolution.
    _grouped_layers(4, geometry=("3x3", "3x3s2", "5x5"), h=2, g=(8, 16, 19, 67), c=1, k=(1, 1, 2)),
    _grouped_layers(4, geometry=_UNEVEN_GEOMETRIES, b=1, c=(4, 8), k=(4, 9)),
    # Past the cache blocks of the depth, the outputs and the pixels.
    _grouped_layers(2, geometry="1x1", b=1, h=2, w=(2, 4), g=2, c=(272, 520), k=(8, 19)),
    _grouped_layers(2, geometry="3x3", b=1, h=2, w=(2, 4), g=2, c=(64, 67), k=(8, 9)),
    _grouped_layers(2, geometry=("1x1", "3x3"), b=1, h=2, w=(2, 4), g=2, c=(4, 8), k=(72, 131)),
    _grouped_layers(2, geometry=_TUNED, b=1, h=(17, 18), w=(16, 17), g=2, c=4, k=4),
    _grouped_layers(1, geometry=("1x1", "3x3"), b=1, c=8, k=8, fill=PRUNED),
)
GROUPED = Space(
    build=_grouped_test,
    dtypes=FEWER_MIXTURES,
    axes={
        **DENSE.axes,
        "geometry": _some_geometries(_TUNED[:2], ("3x3s2", "5x5", "3x3d2", "row1x3", "uneven")),
        **FEWER_SIZES,
        "k": FEWER_OUTPUTS,
        "parameters": WEIGHTS,
        "g": Sizes((2, 3, 4, 5, 8, 19)),
    },
    paths=("geometry",),
    layers=(*_GROUPED_LAYERS, _grouped_layers(1, g=1, c=(3, 8), k=(4, 9))),
    usual=12_000,
    most=60_000,
)
