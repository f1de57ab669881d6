"""Cases with int16 activations, int8 weights and an int64 bias, made from those of int8."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from optest.ops.common.data import Fill, Scales, uniform
from optest.ops.products.weighted import Parameters
from optest.ops.space import Choices, Layers, Option, Sizes, Space

_Build = Callable[..., dict[str, Any]]

# Each mixture, and the int8 one that it is made from.
_SOURCES = {"qsymm16": "qasymm8_signed", "qsymm16_channels": "qasymm8_signed_channels"}
_WIDE_BIAS, _NARROW_BIAS = 2**33, 2**30


class _Parameters(NamedTuple):
    source: Parameters = Parameters()
    bias_type: str = "int64"
    # The bias needs more than 32 bits.
    is_wide: bool = False


_AXES: dict[str, Choices | Sizes] = {
    "parameters": Choices(
        {
            "bias": _Parameters(),
            "widebias": _Parameters(is_wide=True),
            "bias32": _Parameters(bias_type="int32"),
            "nobias": _Parameters(Parameters(has_bias=False)),
            "runtime": _Parameters(Parameters(constant=False)),
        }
    ),
    "scales": Choices(
        {
            "usual": Scales(0.05, 128, 1, 128),
            "ties": Scales(0.0625, None, 1, 128),
            "saturating": Scales(0.047, 128, 0.3, 128),
        }
    ),
}
# For layers with over 516 terms in a sum, which can then pass 2^31.
PAST_32_BITS: dict[str, Any] = {
    "parameters": ("bias", "runtime"),
    "activation": "linear",
    "fill": "positive",
    "scales": ("usual", "ties"),
}
# For deep layers, in which part of a sum is often beyond the output's range and the whole is not.
SATURATING: dict[str, Any] = {
    "parameters": ("bias", "bias", "nobias"),
    "fill": ("uniform", "extremes"),
    "scales": "saturating",
}


def space_like(source: Space, axes: Mapping[str, Choices | Sizes], *layers: Layers) -> Space:
    """With `axes` in place of the source's longer ones, and `layers` beside its own."""
    return replace(
        source,
        build=partial(_test, source.build),
        dtypes=dict.fromkeys(_SOURCES, "qsymm16"),
        axes={name: _as_for_int8(axis) for name, axis in {**source.axes, **axes, **_AXES}.items()},
        layers=(*map(_halved, source.layers), *layers),
        repeats=12,
        usual=source.usual // 2,
        most=source.most // 2,
    )


def _halved(layers: Layers) -> Layers:
    """The two mixtures mostly share their kernels, and so share the cases of one type."""
    half = copy(layers)
    half.count = (layers.count + 1) // 2
    return half


def _as_for_int8(axis: Choices | Sizes) -> Choices | Sizes:
    def widened(option: Option) -> Option:
        return replace(option, dtypes=()) if _SOURCES["qsymm16"] in option.dtypes else option

    if isinstance(axis, Sizes):
        return axis
    return replace(axis, values={word: widened(x) for word, x in axis.options.items()})


def _test(build: _Build, dtype: str, parameters: _Parameters, **point: Any) -> dict[str, Any]:
    test = build(dtype=_SOURCES[dtype], parameters=parameters.source, **point)
    inputs = dict(test["inputs"])
    x, scale = inputs["input"], inputs["input"]["scale"] / 256
    for name, tensor in inputs.items():
        if tensor["dtype"] == "qasymm8_signed":
            inputs[name] = tensor | {"dtype": "qsymm8"}
    if "bias" in inputs:
        reach = 256 * inputs["bias"]["fill"]["high"]
        if parameters.is_wide:
            # Its real values stay about the same, and so within the output's range.
            octaves = max(_WIDE_BIAS.bit_length() - reach.bit_length(), 0)
            reach, scale = reach << octaves, scale / 2**octaves
        elif parameters.bias_type == "int32":
            reach = min(reach, _NARROW_BIAS)
        inputs["bias"] |= {"dtype": parameters.bias_type, "fill": uniform(-reach, reach)}
    inputs["input"] = x | {"dtype": "qsymm16", "scale": scale, "fill": _finer(x["fill"])}
    output = {"scale": test["outputs"]["output"]["scale"] / 256}
    return test | {"inputs": inputs, "outputs": {"output": output}}


def _finer(fill: Fill) -> Fill:
    """The same real values, in steps that are 256 times as fine."""

    def code(coarse: int) -> int:
        return 256 * coarse + 255 * (coarse > 0)

    finer = {key: code(fill[key]) for key in ("low", "high", "value") if key in fill}
    lists = (("values", code), ("fills", _finer))
    return fill | finer | {key: list(map(each, fill[key])) for key, each in lists if key in fill}
