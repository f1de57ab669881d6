"""The spaces of the functions of two tensors: broadcasts, two quantisations, and close operands."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from optest.model.types import ASYMMETRIC, FLOATS, INTEGER_RANGE, PRECISION, TYPES
from optest.ops.common.axes import shaped
from optest.ops.common.data import (
    INFINITY,
    NAN,
    Fill,
    Scales,
    on_grid,
    quantisation,
    rounded,
    uniform,
)
from optest.ops.elementwise.binary import BROADCASTS
from optest.ops.elementwise.shared import (
    INTEGERS,
    TRUTHS,
    interleaved,
    major,
    octaves,
    one_of,
    signed,
)
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words

Tensor = dict[str, Any]


class TwoScales(NamedTuple):
    left: Scales
    right: Scales


def _quantised(**values: Any) -> Choices:
    return Choices({word: Option(value, dtypes=ASYMMETRIC) for word, value in values.items()})


# Kernels skip the rescaling of operands that are alike, so most of these are nearly so.
TWO_SCALES = _quantised(
    alike=TwoScales(Scales(0.05, 120), Scales(0.05, 120)),
    zp0=TwoScales(Scales(0.0625, None), Scales(0.125, None)),
    shifted=TwoScales(Scales(0.04, 30), Scales(0.04, 200)),
    close=TwoScales(Scales(0.0101, 10), Scales(0.01, 10)),
    finer=TwoScales(Scales(0.047, 133), Scales(0.08, 140)),
    coarser=TwoScales(Scales(0.62, 255), Scales(0.031, 100)),
)
# Which operand's quantisation the output starts from, a factor on its scale, and a zero point.
OutputScale = tuple[int, float, int | None]
OUTPUT_SCALES = _quantised(
    as_first=(0, 1, None), as_second=(1, 1, None), offset=(0, 1, 77), own=(0, 0.6, 117)
)


def output_of(dtype: str, scales: TwoScales | None, output: OutputScale | None) -> dict[str, Any]:
    """A test's `outputs`, for values that are taken from the operands."""
    if scales is None or output is None:
        return {}
    side, factor, zero = output
    like = scales[side]
    own = Scales(rounded(like.scale * factor), like.zero if zero is None else zero)
    return {"output": quantisation(dtype, own)}


def _codes(fill: str, x: Tensor, other: Tensor) -> Fill:
    """Codes whose real values are near some of the other operand's."""
    low, high = INTEGER_RANGE[x["dtype"]]
    extremes = [low, high, x["zero_point"], low + 1, high - 1, (low + high) // 2]
    if fill == "extremes":
        return one_of(extremes)
    if fill == "wide":
        return uniform(low, high)
    real = 0.0
    if fill == "neighbours":
        # The far end of what both can hold, where a wrong multiplier moves a value most.
        bottom = max((low - y["zero_point"]) * y["scale"] for y in (x, other))
        top = min((high - y["zero_point"]) * y["scale"] for y in (x, other))
        real = max(bottom, top, key=abs)
    middle = x["zero_point"] + round(real / x["scale"])
    reach = 2 * round(max(other["scale"] / x["scale"], 1))
    near = {"low": max(middle - reach, low), "high": min(middle + reach, high)}
    # A path meets each quantisation about once, so that case needs far codes too.
    return {"kind": "special_values", "values": extremes, "every": 5, **near}


def _reals(fill: str, dtype: str) -> Fill:
    precision = PRECISION[dtype]
    whole, least = 2 ** (precision.bits - 1), precision.smallest_subnormal
    return {
        "few": one_of(signed(0, 1, 2.5)),
        "neighbours": one_of([whole + 2, *signed(whole, whole + 1)]),
        "extremes": one_of(signed(least, 2 * least, precision.smallest_normal, precision.largest)),
        "wide": octaves(-4, 7),
        "nan": one_of([NAN, INFINITY, -INFINITY, 0, 1.5, -1.5]),
    }[fill]


def _integers(fill: str, dtype: str) -> Fill:
    """Neighbours are equal as floats, or in one half of their bits, or but for the lower's sign."""
    far, half = (2**30, 2**16) if dtype == "int32" else (2**50, 2**32)
    low, high = TYPES[dtype].limits
    return {
        "few": uniform(-2, 2),
        "neighbours": one_of([far, far + 1, far + half // 2, far + half, -far, -far - 1]),
        "extremes": one_of([low, low + 1, -1, 0, half, high - 1, high]),
        "wide": uniform(-far, far),
    }[fill]


def _operands(
    dtype: str, broadcast: tuple[str, str], m: int, n: int, fill: str, scales: TwoScales | None
) -> dict[str, Tensor]:
    """Random operands are seldom close, so both draw from the same few values."""
    lhs, rhs = (
        {"dtype": dtype, "shape": shaped(letters, m=m, n=n), **quantisation(dtype, own)}
        for letters, own in zip(broadcast, scales or (None, None), strict=True)
    )
    for x, other in ((lhs, rhs), (rhs, lhs)):
        if dtype in ASYMMETRIC:
            x["fill"] = _codes(fill, x, other)
        elif dtype == "bool":
            has_runs = fill == "wide" and x["shape"]
            x["fill"] = interleaved("uniform", TRUTHS) if has_runs else TRUTHS["uniform"]
        else:
            x["fill"] = (_reals if dtype in FLOATS else _integers)(fill, dtype)
    return {"lhs": lhs, "rhs": rhs}


def _comparison_test(**point: Any) -> dict[str, Any]:
    return {"inputs": _operands(**point)}


def _extreme_test(output: OutputScale | None, **point: Any) -> dict[str, Any]:
    outputs = output_of(point["dtype"], point["scales"], output)
    return {"inputs": _operands(**point), "outputs": outputs}


def _squared_difference_test(steps: int | None, **point: Any) -> dict[str, Any]:
    """The output's range ends at a difference of so many of the coarser operand's steps."""
    inputs, dtype, scales = _operands(**point), point["dtype"], point["scales"]
    if dtype == "int32" and point["fill"] in ("wide", "extremes"):
        # Squares that no float holds, of differences that pass 15 bits.
        fill = uniform(-23_170, 23_170) if point["fill"] == "wide" else one_of(signed(23_170, 1))
        inputs["lhs"]["fill"] = inputs["rhs"]["fill"] = fill
    if not (scales and steps):
        return {"inputs": inputs}
    if point["fill"] in ("few", "neighbours"):
        steps //= 30
    scale = rounded((steps * max(x.scale for x in scales)) ** 2 / 255)
    output = quantisation(dtype, Scales(scale, 0 if steps % 2 else 19))
    return {"inputs": inputs, "outputs": {"output": output}}


# Exponents that get a product, a root or a reciprocal, and others that must not.
_SHORTCUTS = {
    **{"zeroth": 0, "first": 1, "square": 2, "cube": 3, "fourth": 4, "root": 0.5},
    **{"inverse": -1, "inverse_square": -2, "inverse_root": -0.5, "sesqui": 1.5, "odd": 17},
}


def _power_test(dtype: str, fill: str, **point: Any) -> dict[str, Any]:
    inputs = _operands(dtype, fill="nan", **point)
    reach = math.log2(PRECISION[dtype].largest)
    fills = {
        "uniform": (uniform(0.05, 6), uniform(-3, 3)),
        "wide": (octaves(-int(reach / 2), int(reach / 2), signed=False), uniform(-1.9, 1.9)),
        "steep": (uniform(0.9, 1.1), uniform(-6 * reach, 6 * reach)),
        "whole": (uniform(-4, 4), on_grid(-3, 5, 1)),
        "parity": (one_of(signed(1, 1.002, 0.998)), one_of(signed(31, 32, 33, 255, 256, 1025))),
        "shortcuts": (one_of([0, 0.5, 1, 2, 3.5, 10]), one_of(list(_SHORTCUTS.values()))),
        "base2": (one_of([2]), uniform(-reach / 2, reach / 2)),
        "nan": (
            one_of([NAN, *signed(INFINITY, 0, 0.5, 1, 2)]),
            one_of([NAN, *signed(INFINITY, 0, 0.5, 2, 3)]),
        ),
    }
    if (exponent := _SHORTCUTS.get(fill)) is not None:
        fills[fill] = on_grid(0 if exponent % 1 else -3, 3, 2**-5), one_of([exponent])
    inputs["lhs"]["fill"], inputs["rhs"]["fill"] = fills[fill]
    return {"inputs": inputs}


_NUMBERS = (*FLOATS, *ASYMMETRIC, *INTEGERS)
_FILLS = Choices(
    {"few": "few", "wide": "wide", "nan": Option("nan", dtypes=FLOATS)}
    | {word: Option(word, dtypes=_NUMBERS) for word in ("neighbours", "extremes")}
)
_USUAL = ("same", "scalar_rhs", "scalar_lhs", "row_rhs")
_RARE = Choices({word: x for word, x in BROADCASTS.options.items() if word not in _USUAL})
_COLUMNS = Choices({word: _RARE.options[word] for word in ("column_lhs", "column_rhs")})
# 29 and 127 leave something over for each narrower loop.
PAIR_LENGTHS = Sizes((1, 8, 15, 16, 29, 64, 77, 127, 317))


def _space(
    build: Callable[..., dict[str, Any]],
    dtypes: tuple[str, ...],
    *layers: Layers,
    fill: Choices = _FILLS,
    **axes: Choices,
) -> Space:
    usual = major(Choices({word: BROADCASTS.options[word] for word in _USUAL}), *_USUAL)
    return Space(
        build=build,
        dtypes=dtypes,
        axes={
            "broadcast": usual,
            "m": Sizes((1, 2, 5)),
            "n": PAIR_LENGTHS,
            "scales": TWO_SCALES,
            **axes,
            "fill": fill,
        },
        paths=("broadcast",),
        layers=(
            Layers(4 if len(dtypes) > 1 else 20, broadcast=_RARE, m=(3, 4), n=(3, 20, 32, 61)),
            Layers(3, broadcast=_COLUMNS, m=(4, 5), n=(32, 45)),
            Layers(1, broadcast="same", m=7, n=613),
            *layers,
        ),
        repeats=6,
        usual=200,
        most=600,
    )


def _alike(**output: str) -> Layers:
    """Where nothing needs rescaling, a kernel may stay in 8 bits."""
    broadcasts = ("same", "scalar_rhs", "row_rhs")
    return Layers(3, broadcast=broadcasts, n=127, scales="alike", fill="wide", **output)


def comparisons(dtypes: tuple[str, ...]) -> Space:
    return _space(_comparison_test, dtypes)


def extremes(dtypes: tuple[str, ...]) -> Space:
    plain = _alike(output="as_first")
    return _space(_extreme_test, dtypes, plain, output=OUTPUT_SCALES)


def squared_differences(dtypes: tuple[str, ...]) -> Space:
    plain = _alike(steps="whole")
    return _space(_squared_difference_test, dtypes, plain, steps=_quantised(whole=400, clipped=91))


POWERS = _space(
    _power_test,
    FLOATS,
    *(
        Layers(
            1, broadcast="scalar_rhs", m=3, n=(61, 77), fill=Choices({f"{word}_shortcuts": word})
        )
        for word in _SHORTCUTS
    ),
    Layers(1, broadcast="scalar_lhs", m=3, n=61, fill=Choices({"base2": "base2"})),
    fill=words("uniform", "wide", "steep", "whole", "parity", "shortcuts", "nan"),
)
