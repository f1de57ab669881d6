"""The cases of mixed_matmul.

In `exact` data the activations quantise without error, and the codes and scales are small enough
for the depth that no sum is rounded. The bound is then 0, and one wrong code or scale fails.
`tinyw`, `hugew`, `tinyx` and `hugex` are that data with one operand moved by a power of two. In
`fine` data the activations still quantise without error, but every scale has all its bits.
"""

import math
from typing import Any, NamedTuple

from optest.model.packing import PACKINGS
from optest.model.types import ALL_FLOATS, INTEGER_RANGE, PER_CHANNEL, TYPES
from optest.ops.common.data import Fill, channel_scales, on_grid, uniform
from optest.ops.products.weighted import operands
from optest.ops.space import Choices, Layers, Option, Sizes, Space

# The mean magnitude of a weight, in units of its block's scale and before any sub-block's.
_CODE_SIZES = {
    "q4_0": 4,
    "q8_0": 64,
    "mxfp4": 4.5,
    "q4_k": 8.5,
    "q6_k": 16,
    "qsymm4_per_channel": 4,
    "qsymm4_per_block": 4,
    "qasymm4_per_block": 15,
    PER_CHANNEL: 64,
}
QUANTISED_WEIGHTS = tuple(_CODE_SIZES)
_FLOAT_WEIGHTS = ("bfloat16", "float16")
WEIGHT_TYPES = (*QUANTISED_WEIGHTS, *_FLOAT_WEIGHTS)
_BY_CHANNEL = ("qsymm4_per_channel", PER_CHANNEL)
_BY_CHOSEN_BLOCK = ("qsymm4_per_block", "qasymm4_per_block")
_BY_BLOCK = tuple(dtype for dtype in QUANTISED_WEIGHTS if dtype not in _BY_CHANNEL)
WITH_HALF_SCALES = ("q4_0", "q8_0", "q4_k", "q6_k")

_X_STEP = 2.0**-5
# Float16 holds this factor, and bfloat16 misses it by as much as it can.
_ELEVEN_BITS = 1 + 2.0**-8 + 2.0**-10
_MOVED = ("tinyw", "hugew", "tinyx", "hugex")
# Float32 holds 2^24 steps. The scales of x and of the weights take up to 2 · 3 of that.
_EXACT_STEPS = 2**24 / 7
# Sums spread about so widely, so that an activation clamps some and not all.
_SPREAD = 2.5


class _Sizing(NamedTuple):
    """The largest code of x but for the peaks, and the largest scale of a sub-block."""

    reach: int = 127
    sub_scale: int = 128


def _exact_sizing(dtype: str, depth: int, peak_share: float) -> _Sizing:
    """As large as leaves no sum to round. `peak_share` is what peaks add to the mean of |x|."""
    room, sub_scale = _EXACT_STEPS / (depth * _CODE_SIZES[dtype]), 128
    if dtype.endswith("_k"):
        sub_scale = max(min(int(2 * math.sqrt(room)), 128), 2)
        room /= sub_scale / 2 + 1
    return _Sizing(max(min(int(2 * (room - peak_share)) - 1, 127), 1), sub_scale)


def weights_of(
    dtype: str, n: int, k: int, block: int, fill: str, unit: float, sub_scale: int = 128
) -> dict[str, Any]:
    """Quantised weights in spec form, whose scales are about `unit`, a power of two."""
    low, high = TYPES[dtype].usual_range or INTEGER_RANGE[dtype]
    # In mxfp4, these codes are the largest magnitudes.
    ends = [15, 7] if dtype == "mxfp4" else [low, high]
    codes = {"extremes": _choice(ends), "aligned": _choice([*ends, *[ends[0]] * 14])}
    codes["pruned"] = {"kind": "masked", "share": 0.5, "axes": [-1], "low": low, "high": high}
    tensor = {"dtype": dtype, "shape": [n, k], "constant": True}
    tensor["fill"] = codes.get(fill) or uniform(low, high)
    is_fine = fill in ("uniform", "levels", "fine")
    if dtype in _BY_CHANNEL:
        coarse = [unit * (1 + int(3 * (channel * 0.618034 % 1))) for channel in range(n)]
        return tensor | {"scale": channel_scales(2 * unit, n) if is_fine else coarse}
    multiples = (2, 4) if dtype == "mxfp4" else (1, 2, 3, -1, -2, -3)
    scales = _choice([unit * times for times in multiples] + ([0] if fill == "pruned" else []))
    if is_fine:
        # Libraries keep these scales as float16 or bfloat16, and both hold 8 bits.
        step = unit / 64 if dtype in _BY_CHOSEN_BLOCK else unit / 512
        scales = on_grid(-3.9 * unit, 3.9 * unit, step)
    if fill == "float_scales":
        scales = uniform(-3.9 * unit, 3.9 * unit)
    blocks: dict[str, Any] = {"size": block, "scales": scales}
    if dtype == "q4_k":
        small = uniform(0, min(sub_scale, 63))
        blocks |= {"sub_scales": small, "min_scales": scales, "mins": small}
    if dtype == "q6_k":
        blocks["sub_scales"] = uniform(-sub_scale, sub_scale - 1)
    return tensor | {"blocks": blocks}


def block_of(dtype: str, chosen: int | None) -> int:
    """1 if the type has no blocks."""
    return chosen or (dtype in PACKINGS and PACKINGS[dtype].block_size) or 1


def _choice(values: list[Any]) -> Fill:
    return {"kind": "choice", "values": values}


def activations(fill: str, scheme: str, block_size: int, reach: int) -> Fill:
    exact = {"kind": "quantizable", "step": _X_STEP, "block_size": block_size, "reach": reach}
    if scheme == "asymmetric":
        exact |= {"asymmetric": True, "reach": reach // 2 + 1}
        exact["skew"] = 127 if reach == 127 else reach // 8
    peak = 127 * _X_STEP
    rows = [
        {"kind": "blocks", "length": 32, "low": -4, "high": 4},
        {"kind": "masked", "low": -4, "high": 4},
        uniform(-4, -1),
        {"kind": "constant", "value": 0},
        {"kind": "outlier", "value": 30, "at": "last"},
        uniform(0, 0.25),
    ]
    return {
        **dict.fromkeys(("exact", "pruned", "float_scales"), exact),
        "fine": exact | {"step": _X_STEP * _ELEVEN_BITS},
        "uniform": uniform(-4, 4),
        "levels": {"kind": "patchwork", "fills": rows},
        "extremes": _choice([-peak, peak + _X_STEP * (scheme == "asymmetric")]),
        # Nearly every product is the largest of one sign, which overflows a narrow sum.
        "aligned": _choice([-peak] * 15 + [0]),
    }[fill]


def _gains(fill: str, dtype: str, types: tuple[str, str]) -> tuple[float, float]:
    """Of x and of the weights. They go past float16's range wherever the types can."""
    is_half = "float16" in (dtype, *types)
    far = 8 if is_half or dtype in WITH_HALF_SCALES else 40
    # A block's scale must stay one that float16 holds.
    near = 8 if is_half else 15
    shifts = {"tinyw": (0, -far), "hugew": (0, far), "tinyx": (-near, 0), "hugex": (near, 0)}
    of_x, of_weights = shifts.get(fill, (0, 0))
    return 2.0**of_x, 2.0**of_weights


def _times(fill: Fill, gain: float) -> Fill:
    return fill | {key: fill[key] * gain for key in ("low", "high", "step") if key in fill}


def _float_fills(dtype: str, fill: str, depth: int) -> tuple[Fill, Fill]:
    x, weights = (tensor["fill"] for tensor in operands(dtype, fill, None, depth, (-1,))[:2])
    if fill == "fine":
        # Each operand fits 16 bits, but their product does not.
        return x | {"step": x["step"] / 8}, weights | {"step": weights["step"] / 8}
    return x, weights


def _quantised_operands(
    dtype: str, fill: str, attrs: dict[str, Any], n: int, k: int, block: int, gain: float
) -> tuple[Fill, dict[str, Any]]:
    scheme, block_size = attrs["quantize"], attrs["block_size"]
    run, sizing, x_size = block_size or k, _Sizing(), 127.0
    if fill in ("exact", "pruned"):
        peaks = 2 if scheme == "asymmetric" else 1
        sizing = _exact_sizing(dtype, k, peaks * 127 / run)
        x_size = math.sqrt(sizing.reach**2 + 3 * peaks * 127**2 / run)
    weight_size = 2 * _CODE_SIZES[dtype] * (sizing.sub_scale / 2 if dtype.endswith("_k") else 1)
    sum_size = (k if fill == "aligned" else math.sqrt(k)) * x_size * _X_STEP * weight_size
    # The finest scales must stay within float16's subnormals.
    unit = 2.0 ** max(math.frexp(_SPREAD / sum_size)[1], -15)
    weights = weights_of(dtype, n, k, block, fill, unit * gain, sizing.sub_scale)
    return activations(fill, scheme, block_size, sizing.reach), weights


def _test(
    dtype: str,
    quantize: tuple[str, bool],
    form: str,
    types: tuple[str, str],
    block: int | None,
    m: int,
    n: int,
    k: int,
    fill: str,
    ending: tuple[bool, Any],
) -> dict[str, Any]:
    """k is rounded up to whole blocks."""
    (scheme, by_block), (has_bias, activation), (x_type, output_type) = quantize, ending, types
    block = block_of(dtype, block)
    k += -k % block
    x_gain, weight_gain = _gains(fill, dtype, types)
    fill, gain = "exact" if fill in _MOVED else fill, x_gain * weight_gain
    if isinstance(activation, list):
        activation = [limit * gain for limit in activation]
    attrs = {"quantize": scheme, "block_size": block * by_block, "activation": activation}
    if dtype in ALL_FLOATS:
        x_type = x_type or dtype
        narrowest = "bfloat16" if "bfloat16" in (dtype, x_type) else "float16"
        x_fill, weight_fill = _float_fills(narrowest, fill, k)
        weights = {"dtype": dtype, "shape": [n, k], "constant": True}
        weights["fill"] = _times(weight_fill, weight_gain)
    else:
        x_fill, weights = _quantised_operands(dtype, fill, attrs, n, k, block, weight_gain)
    x_fill = _times(x_fill, x_gain)
    shape = {"rows": [m, k], "vector": [1, k], "tokens": [2, (m + 1) // 2, k]}[form]
    inputs = {"input": {"dtype": x_type, "shape": shape, "fill": x_fill}, "weights": weights}
    if has_bias:
        is_fine = fill in ("uniform", "fine")
        bias = _times(uniform(-2, 2) if is_fine else on_grid(-2, 2, 0.125), gain)
        inputs["bias"] = {"dtype": "float32", "shape": [n], "fill": bias, "constant": True}
    return {"inputs": inputs, "attrs": attrs, "outputs": {"output": {"dtype": output_type}}}


# The scheme, and whether x's blocks are those of the weights or whole rows.
_QUANTISERS = Choices(
    {
        "block": Option(("symmetric", True), dtypes=_BY_BLOCK),
        "row": Option(("asymmetric", False), dtypes=(*_BY_CHANNEL, *_BY_CHOSEN_BLOCK)),
        "symmetric_row": Option(
            ("symmetric", False), dtypes=(*_BY_CHANNEL, *_BY_CHOSEN_BLOCK), weight=0
        ),
        "asymmetric_block": Option(("asymmetric", True), dtypes=_BY_CHOSEN_BLOCK, weight=0),
        "unquantised": Option(("none", False), dtypes=QUANTISED_WEIGHTS, weight=0),
        "float": Option(("none", False), dtypes=_FLOAT_WEIGHTS),
    }
)
_USUAL = ("block", "row", "float")
# Of the input and the output. An input of no type has the weights'.
_TYPES = Choices(
    {
        "f32": ("float32", "float32"),
        "f16": ("float16", "float16"),
        "bf16": Option(("bfloat16", "bfloat16"), dtypes=("bfloat16", *QUANTISED_WEIGHTS)),
        "from_f16": Option(("float16", "float32"), dtypes=QUANTISED_WEIGHTS),
        "widening": Option(("", "float32"), dtypes=_FLOAT_WEIGHTS),
    }
)
_FILLS = Choices(
    {
        **{word: word for word in ("exact", "uniform", "levels", "fine", *_MOVED)},
        **{
            word: Option(word, dtypes=QUANTISED_WEIGHTS)
            for word in ("extremes", "aligned", "pruned")
        },
        **{word: Option(word, dtypes=_FLOAT_WEIGHTS) for word in ("finex", "finew", "positive")},
        "float_scales": Option("float_scales", dtypes=_BY_CHOSEN_BLOCK),
    }
)
_ENDINGS = Choices(
    {
        "plain": (False, "none"),
        "bias": (True, "none"),
        "clamp": (True, [-1.5, 2.5]),
        "relu": (False, "relu"),
        "relu6": (True, "relu6"),
    }
)


def _layers(count: int, **values: Any) -> Layers:
    usual: dict[str, Any] = {"quantize": _USUAL, "types": "f32", "form": "rows"}
    usual |= {"block": ("by32", "by32", "by64", "by128")}
    usual |= {"ending": ("plain", "plain", "bias"), "fill": ("exact", "exact", "uniform")}
    return Layers(count, **usual | values)


def _fused(count: int, **values: Any) -> Layers:
    """Mostly with a bias and a clamp, which blocks and panels must each apply once."""
    usual: dict[str, Any] = {
        "quantize": (*_USUAL, *_USUAL, *_USUAL, "unquantised", "symmetric_row"),
        "types": ("f32", "f32", "f32", "f32", "f16", "bf16", "widening"),
        "ending": ("clamp", "clamp", "clamp", "bias", "relu"),
        "fill": ("exact", "exact", "exact", "fine", "finex"),
    }
    return _layers(count, **usual | values)


_ANY_FILL, _ANY_ENDING = tuple(_FILLS.values), tuple(_ENDINGS.values)
_RANGES = ("fine", "fine", "float_scales", "finex", "finew", "tinyw", "hugew")

SPACE = Space(
    build=_test,
    dtypes=WEIGHT_TYPES,
    axes={
        "quantize": _QUANTISERS,
        "form": Choices({word: word for word in ("rows", "vector", "tokens")}),
        "types": _TYPES,
        "block": Choices(
            {f"by{size}": Option(size, dtypes=_BY_CHOSEN_BLOCK) for size in (16, 32, 64, 128, 256)}
        ),
        "m": Sizes((1, 2, 3, 4, 5, 6, 8, 12, 17, 33), overhead=4),
        "n": Sizes((1, 2, 3, 4, 6, 7, 8, 12, 16, 19, 33, 72), overhead=4),
        "k": Sizes((1, 7, 12, 18, 32, 40, 64, 96, 130, 224, 256, 512, 800), overhead=64),
        "fill": _FILLS,
        "ending": _ENDINGS,
    },
    paths=("quantize",),
    layers=(
        # Libraries repack weights only if the units are whole tiles.
        _fused(
            20,
            m=(4, 7, 8, 16, 19),
            n=(8, 16, 24, 35),
            k=(96, 128, 256, 512),
            fill=_ANY_FILL,
            ending=_ANY_ENDING,
        ),
        _fused(
            12,
            form="vector",
            n=(8, 16, 20, 64, 75),
            k=(160, 512, 768),
            fill=_ANY_FILL,
            ending=_ANY_ENDING,
        ),
        _layers(6, m=(16, 19, 32, 35), n=(8, 16, 32), k=(64, 128, 256), fill=_RANGES),
        _layers(2, m=(6, 7), n=(8, 9), k=(256, 512), fill="levels"),
        _layers(2, form="vector", n=(8, 11), k=4096, fill="exact"),
        _layers(2, m=(4, 5), n=(8, 9), k=4096, fill=("exact", "aligned")),
        # Past the cache blocks of the depth, of the units and of the rows; then of all at once.
        _fused(8, m=(4, 9, 16, 19, 33), n=(8, 16, 19), k=(1280, 2304, 2336)),
        _fused(1, m=(8, 17), n=(8, 16), k=4352),
        _fused(3, form="vector", n=(4, 8, 9), k=(2336, 8448, 11008)),
        _fused(7, m=(4, 9, 16, 19, 33), n=(136, 264, 275), k=(32, 64, 128)),
        _fused(1, m=(8, 17), n=(520, 1040), k=32),
        _fused(3, form="vector", n=(136, 264, 523), k=(64, 256)),
        _fused(3, m=(67, 132, 261), n=(8, 16, 19), k=(32, 64)),
        _fused(1, m=67, n=136, k=64),
        _fused(2, m=(17, 32, 35), n=(72, 80), k=(544, 1056)),
    ),
    repeats=14,
    usual=40_000,
    most=200_000,
)
