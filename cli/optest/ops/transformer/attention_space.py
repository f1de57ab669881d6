"""The cases of attention.

Libraries have one kernel for a prompt, in tiles of queries and of keys, and another for one token,
which takes the heads of a group together and splits a long cache into parts.
"""

import math
from typing import Any

from optest.model.types import ALL_FLOATS
from optest.ops.common.axes import shaped
from optest.ops.common.data import NAN, Fill, rounded, uniform
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words
from optest.ops.transformer.masks import MASK_ROWS, mask_tensor


def _fills(fill: str, keys: int, depth: int, width: int, scale: float) -> tuple[Fill, Fill, Fill]:
    """Of query, key and value. The scores have the same spread at any depth and scale."""
    unit = rounded((scale * math.sqrt(depth)) ** -0.5)
    flat, peaked, values = uniform(-unit, unit), uniform(-3 * unit, 3 * unit), uniform(-8, 8)
    # With these, the scores lie a few apart around ±120, where exp leaves float32's range.
    level = rounded(math.sqrt(120 / (scale * depth)))
    wobble = min(3 / (scale * level * math.sqrt(depth)), level / 4)
    high, low = uniform(level - wobble, level + wobble), uniform(-level - wobble, wobble - level)
    steps = keys * depth

    def sloping(last: float) -> Fill:
        return {"kind": "ramp", "start": -last, "step": 2 * last / steps, "period": steps}

    # Heavy enough to show among equal weights.
    tail = {"kind": "heavy_tail", "weight": min(8 + keys, 2000), "count": width, "axes": [2, 3]}
    blocks = {"kind": "blocks", "length": (keys // 5 + 1) * depth, "spread": wobble}
    one_nan = {"kind": "outlier", "value": NAN, "at": "random", "axes": [2, 3]}
    return {
        "peaked": (peaked, peaked, values),
        "tail": (flat, flat, tail),
        "rising": (high, sloping(level / 8), values),
        "high": (high, high, values),
        "low": (high, low, values),
        # Beside a hidden key, or a block with another maximum, a visible one underflows.
        "steep": (high, sloping(level), values),
        "falling": (high, sloping(-level), values),
        "blocks": (high, blocks | {"low": -level / 32, "high": level / 32}, values),
        # Before their division, these sums are past float16's range.
        "large": (flat, flat, uniform(8_000, 30_000)),
        "nan": (peaked | one_nan | {"every": 2}, flat, values | one_nan),
    }[fill]


def _ending_in_nans(fill: Fill, spare: int, rows: int, width: int) -> Fill:
    limits: Fill = {end: fill[end] for end in ("low", "high") if end in fill}
    share = (spare * width + 0.5) / (rows * width)
    return {"kind": "masked", "value": NAN, "share": share, "at": "last", "axes": [2, 3], **limits}


def _test(
    dtype: str,
    mask: tuple[bool, str | None, str],
    heads: tuple[int, int, int],
    cache: str,
    q: int,
    n: int,
    d: int,
    wider: str,
    scale: float | None,
    fill: str,
) -> dict[str, Any]:
    """n keys are in use. Causal queries are among them, so there are no more than n."""
    (causal, mask_kind, mask_form), (b, h, groups) = mask, heads
    q = min(q, n) if causal else q
    width = {"square": d, "wider": d + 16, "narrower": (2 * d + 2) // 3}[wider]
    spare = {"full": 0, "rounded_up": 32 - n % 32}.get(cache, 5)
    rows = n + spare
    of_query, of_key, of_value = _fills(fill, rows, d, width, scale or d**-0.5)
    if cache == "stale_nan":
        of_key = _ending_in_nans(of_key, spare, rows, d)
        of_value = _ending_in_nans(of_value, spare, rows, width)
    inputs = {
        "query": {"dtype": dtype, "shape": [b, h, q, d], "fill": of_query},
        "key": {"shape": [b, groups, rows, d], "fill": of_key},
        "value": {"shape": [b, groups, rows, width], "fill": of_value},
    }
    if mask_kind:
        # A mask may have a single row, so the sizes vary which kind comes first.
        first = MASK_ROWS[(q + n + d + h) % len(MASK_ROWS)]
        if causal and q > 1 and first == "most":
            # Nearly every query would see nothing, and go unjudged.
            first = "scattered"
        inputs["mask"] = mask_tensor(mask_kind, shaped(mask_form, b=b, h=h, q=q, n=rows), first)
    attrs = {"causal": causal, "scale": scale, "length": n if spare else None}
    return {"inputs": inputs, "attrs": attrs}


# Whether it is causal, the kind of mask, and the mask's shape.
_MASKS = Choices(
    {
        "open": (False, None, ""),
        "causal": (True, None, ""),
        "additive": (False, "additive", "qn"),
        "per_head": (False, "additive", "bhqn"),
        "boolean": (False, "boolean", "b1qn"),
        "causal_padded": (True, "additive", "b11n"),
        "causal_per_head": Option((True, "additive", "h1n"), weight=0),
        "causal_boolean": Option((True, "boolean", "qn"), weight=0),
        "boolean_per_head": Option((False, "boolean", "1hqn"), weight=0),
        "boolean_keys": Option((False, "boolean", "n"), weight=0),
    }
)


def _heads(**named: tuple[int, int, int]) -> Choices:
    """The batch, the query's heads and the key's."""
    return Choices({word: Option(x, x[0] * x[1]) for word, x in named.items()})


_HEADS = _heads(
    single=(1, 1, 1),
    multi=(1, 2, 2),
    grouped=(1, 6, 2),
    multi_query=(1, 3, 1),
    batched=(2, 4, 2),
    fours=(1, 8, 2),
)
_DECODING_HEADS = _heads(
    twos=(1, 4, 2),
    one_four=(1, 4, 1),
    batched_fours=(2, 8, 2),
    sevens=(1, 14, 2),
    one_eight=(1, 8, 1),
    eights=(1, 16, 2),
    batched_multi=(3, 3, 3),
)
_MANY_HEADS = _heads(many=(1, 32, 8), many_multi=(1, 18, 18), many_queries=(2, 20, 1))
_FINITE = ("peaked", "tail", "rising", "high", "low", "steep", "falling", "blocks", "large")
_FEW_HEADS = ("single", "multi", "multi_query")


def _layers(count: int, **values: Any) -> Layers:
    usual: dict[str, Any] = {
        "mask": ("causal", "causal", "open", "per_head", *_MASKS.values),
        "wider": ("square", "square", "square", "wider", "narrower"),
        "fill": ("peaked", "peaked", *_FINITE),
    }
    return Layers(count, **usual | values)


SPACE = Space(
    build=_test,
    dtypes=ALL_FLOATS,
    axes={
        "mask": _MASKS,
        "heads": _HEADS,
        "cache": words("full", "part", "stale_nan", "rounded_up"),
        "q": Sizes((1, 2, 3, 4, 5, 8, 12, 17, 32, 67)),
        "n": Sizes((1, 2, 4, 7, 12, 16, 24, 33, 64, 65, 130, 263, 512, 1030, 4103), overhead=2),
        "d": Sizes((1, 4, 7, 8, 12, 16, 20, 24, 35, 64, 80, 128, 264), overhead=8),
        "wider": words("square", "wider", "narrower"),
        "scale": Choices({"usual": None, "scale0p37": 0.37, "scale1": 1.0}),
        "fill": words(*_FINITE, "nan"),
    },
    paths=("mask",),
    layers=(
        # Prompts: a few tiles each way, many of keys, many of queries, and several of those.
        _layers(40, q=(4, 6, 8, 9, 16, 19), n=(16, 19, 32, 40, 70), d=(8, 12, 16, 20, 32, 36, 64)),
        _layers(12, heads=_FEW_HEADS, q=(32, 35, 64, 67), n=(64, 67, 130), d=(16, 32, 40, 64)),
        _layers(8, heads=_FEW_HEADS, q=(4, 8, 17), n=(263, 520, 1030), d=(8, 16, 32)),
        _layers(4, heads="single", q=(130, 260), n=(136, 263), d=(8, 16)),
        _layers(4, heads=("grouped", "batched", "fours"), q=(16, 17), n=(19, 35), d=(32, 64, 128)),
        _layers(2, heads="single", q=(33, 35), n=(520, 541), d=16),
        # One token or a few: on each grouping of heads, and then on long caches.
        _layers(56, heads=_DECODING_HEADS, n=(9, 32, 67, 130), d=(16, 32, 48, 64, 96, 128)),
        _layers(8, heads=_DECODING_HEADS, q=(2, 3, 4), n=(19, 64, 70), d=(32, 64, 128)),
        _layers(4, heads=_MANY_HEADS, q=(1, 1, 5), n=(17, 40), d=(16, 64)),
        _layers(10, heads=("multi", "grouped", "fours"), n=(256, 512, 541), d=(32, 64, 128)),
        _layers(6, heads=_FEW_HEADS, n=(1024, 2079, 4103), d=(8, 16, 32)),
        _layers(3, heads="multi", q=(1, 5), n=(9, 35), d=(192, 256, 576)),
        _layers(1, heads="single", n=66_000, d=2, wider="square", cache="full", fill="tail"),
    ),
    usual=15_000,
    most=100_000,
)
