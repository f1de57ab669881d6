"""The sizes and data with which suite 2 tests copies."""

import math
from typing import Any

from optest.model.types import ALL_FLOATS, INTEGER_RANGE, TYPES
from optest.ops.common.data import Scales
from optest.ops.space import Choices, Option, Sizes

LATER_MOVABLE = ("bool", "int64", "bfloat16", "qsymm16", "qasymm16", "qsymm8")

# Of a run of elements. In each width they are whole vectors, half of one over, and an odd tail.
# Runs of over 65,536 are dear, so specs/long_copies.yaml has them in only two types.
LENGTHS = Sizes((1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 31, 32, 35, 48, 64, 133, 256, 1030, 4103))
# Beside another axis that has many values.
FEWER_LENGTHS = Sizes((1, 2, 3, 4, 8, 16, 19, 28, 64, 133, 1030, 4103))
PLANES = Sizes((1, 2, 3))
# For layers: long enough for a vector loop in any width.
VECTORS = (16, 19, 24, 32, 37, 44, 64, 75)

# A copy that goes through arithmetic loses infinities, subnormals or NaNs.
FILLS = Choices({"uniform": "uniform", "nan": Option("nan", dtypes=ALL_FLOATS)})
_USUAL_SCALES = Scales(0.05, 120)
_WITH_ZERO_POINT = tuple(name for name, row in TYPES.items() if row.quantised == "asymmetric")
# For an operator that writes zeros of its own.
ZERO_POINTS = Choices(
    {
        word: Option(scales, dtypes=_WITH_ZERO_POINT)
        for word, scales in (
            ("zpmid", _USUAL_SCALES),
            ("zp0", Scales(0.0625, None)),
            ("zplow", Scales(0.023, 3)),
            ("zphigh", Scales(0.11, 255)),
        )
    }
)


def quantised(dtype: str, scales: Scales) -> dict[str, Any]:
    """A 16-bit zero point lies as far up its range as an 8-bit one, and its bytes differ."""
    if dtype not in _WITH_ZERO_POINT:
        return {"scale": scales.scale} if TYPES[dtype].quantised else {}
    low, high = INTEGER_RANGE[dtype]
    zero = 0 if scales.zero is None else low + scales.zero * (high - low + 1) // 256
    return {"scale": scales.scale, "zero_point": zero + (7 if zero and high > 255 else 0)}


def moved(
    dtype: str, shape: list[int], fill: str = "uniform", scales: Scales | None = None
) -> dict[str, Any]:
    """Elements that differ in all of their bits, so that a misplaced or converted one shows."""
    data: dict[str, Any] = {"kind": "special_values" if fill == "nan" else "uniform"}
    if dtype in ("int32", "int64"):
        data["low"], data["high"] = (end // 2 for end in INTEGER_RANGE[dtype])
        if math.prod(shape) > 1:
            data |= {"kind": "special_values", "every": 16}
    quantisation = quantised(dtype, scales or _USUAL_SCALES)
    return {"dtype": dtype, "shape": shape, **quantisation, "fill": data}


# A float and an integer that memset can write, or that a careless test takes for such.
_CONSTANTS = {
    "zero": (0.0, 0),
    "one": (1.0, 1),
    "minus": (-0.0, -1),
    "lowest": (-math.inf, -(2**40)),
    "round": (-2.5, 2**32),
    "twin": (2.0**-20, 0x0101),
}
CONSTANTS = Choices({"any": None} | {word: word for word in _CONSTANTS})


def constant(dtype: str, word: str) -> float:
    """The stored value for one of CONSTANTS."""
    real, whole = _CONSTANTS[word]
    if dtype in ALL_FLOATS:
        return real
    low, high = INTEGER_RANGE[dtype]
    if whole > high:
        return (high + 1) // 2
    return high if whole == -1 < low else max(whole, low)
