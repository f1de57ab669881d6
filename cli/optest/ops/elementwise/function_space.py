"""The spaces of the functions of one element: data for every branch and range of each."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from optest.model.types import ASYMMETRIC, INTEGER_RANGE, PRECISION, Precision
from optest.ops.common.axes import shaped
from optest.ops.common.data import (
    SCALES,
    Fill,
    Scales,
    fill_choices,
    on_grid,
    requantised,
    scale_choices,
    uniform,
)
from optest.ops.elementwise.shared import (
    TRUTHS,
    interleaved,
    octaves,
    one_of,
    pointwise_tensor,
    signed,
)
from optest.ops.space import Choices, Layers, Sizes, Space, words

Kinds = Callable[[Precision], dict[str, Fill]]


def _exponents(precision: Precision) -> tuple[int, int, int]:
    """Of the smallest subnormal, of the smallest normal, and just past the largest number."""
    ends = precision.smallest_subnormal, precision.smallest_normal, precision.largest
    lowest, normal, highest = (round(math.log2(x)) for x in ends)
    return lowest, normal, min(highest, 127)


def any_reals(precision: Precision) -> dict[str, Fill]:
    """A kernel may branch on a whole vector, so some kinds keep to one sign or one range."""
    lowest, normal, highest = _exponents(precision)
    return {
        "uniform": uniform(-8, 8),
        "ends": one_of(signed(0, 0.5, 1, 3, 4, 6, 7.5, 20, 100, precision.largest)),
        "tiny": octaves(lowest, normal + 4),
        "wide": octaves(-12, 8),
        "huge": octaves(8, highest),
        "small": uniform(-1, 1),
        "negative": uniform(-20, 0),
    }


def roundable(precision: Precision) -> dict[str, Fill]:
    """Halves and their neighbours, the last numbers with a fraction, and those beyond an int32."""
    whole, below_half = 2 ** (precision.bits - 1), (1 - precision.unit_roundoff) / 2
    edges = (0, below_half, 0.5, 2 * below_half, 2.5, whole / 2 + 0.5, whole - 0.5, whole + 1)
    return any_reals(precision) | {
        "uniform": on_grid(-8, 8, 0.25),
        "ends": one_of(signed(*edges, min(3e9, precision.largest))),
        "wide": {"kind": "rounding_boundaries", "step": 1, "low": -4, "high": 4},
        "small": octaves(-2, precision.bits + 2),
    }


def exponents(precision: Precision) -> dict[str, Fill]:
    """Up to both ends of the result's range, and past them."""
    ends = precision.smallest_subnormal, precision.smallest_normal, precision.largest
    vanishes, normal, overflows = map(math.log, ends)
    return any_reals(precision) | {
        "ends": one_of(signed(0, 1, math.log(2) / 2, int(overflows) - 1, 200, precision.largest)),
        "wide": uniform(normal, overflows - 1),
        "tiny": octaves(-24, 0),
        "small": uniform(overflows - 3, overflows + 1),
        "negative": uniform(vanishes - 1, normal + 3),
    }


def positives(precision: Precision) -> dict[str, Fill]:
    """Every exponent, and significands about the points at which a reduction splits them."""
    lowest, normal, highest = _exponents(precision)
    ends = precision.smallest_subnormal, precision.smallest_normal, precision.largest
    return {
        "uniform": uniform(0.01, 8),
        "ends": one_of([0, 1, 0.25, 2, 2 / 3, math.sqrt(0.5), math.sqrt(2), *ends]),
        "tiny": octaves(lowest, normal + 1, signed=False),
        "wide": octaves(normal, highest, signed=False),
        "huge": octaves(highest - 4, highest, signed=False),
        "small": uniform(0.97, 1.03),
        "middling": octaves(-8, 8, signed=False),
    }


def angles(precision: Precision) -> dict[str, Fill]:
    """The borders of the quadrants, and counts of them that pass 8 and 16 bits."""
    return any_reals(precision) | {
        "ends": on_grid(-40, 40, math.pi / 4),
        "tiny": octaves(-24, 0),
        "wide": octaves(0, min(20, _exponents(precision)[2])),
        "negative": uniform(-120, 0),
    }


def _integers(dtype: str, zero: int) -> dict[str, Fill]:
    if dtype == "bool":
        return TRUTHS
    low, high = INTEGER_RANGE[dtype]
    edges: list[float] = [low, low + 1, zero, high - 1, high]
    if dtype == "int32":
        edges = signed(0, 1, 2**15, 2**16, 2**24 + 1, high)
    return {
        "uniform": {"kind": "uniform"},
        "ends": one_of(edges),
        "wide": uniform(low, high),
        "small": {"kind": "exact_sum"},
        "negative": uniform(low, zero),
    }


def _test(
    reals: Kinds,
    dtype: str,
    shape: str,
    m: int,
    n: int,
    fill: str,
    scales: Scales | None,
    **attrs: float,
) -> dict[str, Any]:
    x = pointwise_tensor(
        dtype, shaped(shape, m=m, n=n), "nan" if fill == "nan" else "uniform", scales
    )
    if fill != "nan":
        precision = PRECISION.get(dtype)
        kinds = reals(precision) if precision else _integers(dtype, x.get("zero_point", 0))
        x["fill"] = interleaved(fill, kinds)
    return {"inputs": {"input": x}, "attrs": attrs, "outputs": requantised(dtype, scales)}


# A fixed-point kernel shifts one way or the other, by the input's scale and by the ratio.
_SCALES = scale_choices(
    **{word: option.value for word, option in SCALES.options.items()},
    narrow=Scales(0.004, 150, 0.6, 60),
    broad=Scales(0.7, 100, 0.07, 40),
)
_LENGTHS = Sizes((1, 3, 4, 8, 12, 15, 16, 24, 29, 64, 77, 127, 263, 1053))
# Each length is paired with each of those scales.
_FEWER_LENGTHS = Sizes((1, 4, 15, 16, 24, 29, 64, 127, 1053))


def function_space(dtypes: tuple[str, ...], reals: Kinds, alphas: Mapping[str, float]) -> Space:
    fills = fill_choices("uniform", "ends", "wide", "mixed")
    lengths = _FEWER_LENGTHS if ASYMMETRIC[0] in dtypes else _LENGTHS
    axes: dict[str, Choices | Sizes] = {
        "shape": Choices({"rows": "mn", "planes": "1mhw"}),
        "m": Sizes((1, 2, 7)),
        "n": lengths,
        "fill": words("uniform", "mixed") if dtypes == ("bool",) else fills,
        "scales": _SCALES,
    }
    layers = [
        Layers(1, m=8, n=(128, 256), fill="uniform"),
        Layers(1, m=7, n=613, fill="mixed"),
    ]
    if alphas:
        axes["alpha"] = Choices(alphas)
        # Each alpha meets most scales at a length that takes every loop.
        layers.append(Layers(3 * len(alphas), m=1, n=127, fill=("uniform", "mixed")))
    elif ASYMMETRIC[0] in dtypes:
        layers.append(Layers(3, m=1, n=(512, 575), fill="uniform"))
    return Space(
        build=partial(_test, reals), dtypes=dtypes, axes=axes, layers=layers, usual=300, most=1_100
    )
