"""Rotary position embedding: each pair of a head's elements is turned by an angle of its own."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, Array
from optest.ops.common.data import Fill, fill_choices, sliced_tensor, uniform
from optest.ops.common.runs import runs
from optest.ops.rounding import arithmetic_for, exact_where_special, finite_part
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words

_INPUT = Input("input", "[batch, tokens, heads, depth].")
_PAIRINGS = ("adjacent", "halves")
_PAIRS = Attr(
    "choice",
    "halves",
    "Pair i is elements 2i and 2i + 1 (adjacent, as in GPT-J), or i and i + dims / 2 (halves, as "
    "in GPT-NeoX).",
    _PAIRINGS,
)


def _check_dims(x: TensorInfo, dims: int) -> None:
    require(dims % 2 == 0, f"{dims} elements do not make pairs")
    require(2 <= dims <= x.shape[3], f"from 2 to {x.shape[3]} elements can be turned, not {dims}")


def _dims(x: TensorInfo, attrs: Attrs) -> int:
    return x.shape[3] if attrs["dims"] is None else int(attrs["dims"])


def _rotated(case: Case, cos: Array, sin: Array, error: Array, contract: Contract) -> Expected:
    """(a, b) becomes (a cos − b sin, a sin + b cos). The tables are [tokens, pairs].

    Each has an absolute `error`. The products round, and then their sum, which may cancel.
    """
    tensor, pairs = case.inputs["input"], cos.shape[1]
    arithmetic = arithmetic_for(tensor.dtype, contract)
    step, gap = (2, 1) if case.attrs["pairs"] == "adjacent" else (1, pairs)
    first, second = (np.s_[..., start : start + step * pairs : step] for start in (0, gap))
    x = tensor.real()
    cos, sin, error = cos[:, None], sin[:, None], error[:, None]
    value, flushed = x.copy(), np.zeros(x.shape) + arithmetic.flush_error(x)
    bound = flushed.copy()
    for own, other, signed_sin in ((first, second, -sin), (second, first, sin)):
        value[own] = x[own] * cos + x[other] * signed_sin
        a, b = np.abs(finite_part(x[own])), np.abs(finite_part(x[other]))
        magnitude = a * np.abs(cos) + b * np.abs(sin)
        moved = (a + b) * error
        moved += (magnitude + moved) * arithmetic.roundings(2) + 3 * arithmetic.underflow
        moved += flushed[own] * np.abs(cos) + flushed[other] * np.abs(sin)
        moved = exact_where_special(value[own], moved)
        # A factor within its error of 0 may turn an infinity into either, or into NaN.
        is_open = np.isinf(x[own]) & (np.abs(cos) <= error)
        is_open |= np.isinf(x[other]) & (np.abs(sin) <= error)
        bound[own] = arithmetic.unless_overflow(np.where(is_open, np.inf, moved), magnitude)
    return Expected(value, bound)


def _infer_rope(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, positions = inputs["input"], inputs["positions"]
    require(x.rank == 4, f"input needs rank 4, not {x.rank}")
    _check_dims(x, _dims(x, attrs))
    require(positions.dtype == "int32", f"positions must be int32, not {positions.dtype}")
    require(positions.shape == x.shape[1:2], f"positions must have shape [{x.shape[1]}]")
    require(1 <= attrs["base"] < math.inf, "base must be finite and at least 1")
    return {"output": x.like()}


def _rope(case: Case, contract: Contract) -> dict[str, Expected]:
    """Pair i turns by θ = position · rⁱ, where r = base^(−2 / dims).

    Angles are float32 in any kernel. Multiplying by r again and again costs i times the error of
    a power and a product, and one power, or its reciprocal, no more. The position's conversion, its
    product and the sine's range reduction round θ four more times. So the error grows with the
    position: at 4,096, the first pair's angle may be off by 0.006.
    """
    x, base = case.inputs["input"], case.attrs["base"]
    dims, angles = _dims(x, case.attrs), arithmetic_for("float32", contract)
    pair = np.arange(dims // 2)
    theta = case.inputs["positions"].data[:, None] * base ** (-2 * pair / dims)
    step = angles.power_error(np.log(base), 2 / dims) + angles.u
    theta_error = np.abs(theta) * (np.expm1(np.maximum(pair, 1) * step) + angles.roundings(4))
    error = np.minimum(theta_error, 2) + arithmetic_for(x.dtype, contract).function
    return {"output": _rotated(case, np.cos(theta), np.sin(theta), error, contract)}


def _infer_rope_table(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, cos, sin = inputs["input"], inputs["cos"], inputs["sin"]
    require(x.rank == 4, f"input needs rank 4, not {x.rank}")
    require(cos.dtype == sin.dtype == x.dtype, f"cos and sin must be {x.dtype}, like input")
    require(cos.shape[:-1] == x.shape[1:2], f"cos needs a row for each of {x.shape[1]} tokens")
    require(sin.shape == cos.shape, "sin must have the shape of cos")
    _check_dims(x, 2 * cos.shape[1])
    return {"output": x.like()}


def _rope_table(case: Case, contract: Contract) -> dict[str, Expected]:
    arithmetic = arithmetic_for(case.inputs["input"].dtype, contract)
    cos, sin = case.inputs["cos"].real(), case.inputs["sin"].real()
    error = np.zeros(cos.shape) + arithmetic.flush_error(cos) + arithmetic.flush_error(sin)
    return {"output": _rotated(case, cos, sin, error, contract)}


def _input(
    dtype: str, heads: tuple[int, int], t: int, p: int, kept: tuple[int, int], fill: str
) -> dict[str, Any]:
    """Each of t tokens has p pairs in a head, and then the elements that are kept."""
    shape = [heads[0], t, heads[1], 2 * p * (1 + kept[0]) + kept[1]]
    # Zeros would hide a head that is turned wrongly.
    more = {"zeros": {"kind": "wide_range", "min_exponent": -16, "max_exponent": 14}}
    return sliced_tensor(dtype, shape, (-1,), fill, None, more)


def _rope_test(
    pairs: str, positions: Fill | tuple[str, int], base: float, **sizes: Any
) -> dict[str, Any]:
    places: dict[str, Any] = {"shape": [sizes["t"]], "fill": positions}
    if isinstance(positions, tuple):
        places = {"data": runs(sizes["t"], positions[1])[positions[0]]}
    inputs = {"input": _input(**sizes), "positions": {"dtype": "int32", **places}}
    dims = 2 * sizes["p"] if any(sizes["kept"]) else None
    return {"inputs": inputs, "attrs": {"pairs": pairs, "base": base, "dims": dims}}


def _rope_table_test(pairs: str, tables: tuple[Fill, Fill], **sizes: Any) -> dict[str, Any]:
    cos, sin = ({"shape": [sizes["t"], sizes["p"]], "fill": fill} for fill in tables)
    return {"inputs": {"input": _input(**sizes), "cos": cos, "sin": sin}, "attrs": {"pairs": pairs}}


# The batch and the heads.
_HEADS = {"single": (1, 1), "two": (1, 2), "heads": (1, 5), "batched": (2, 3), "eight": (1, 8)}
_AXES: dict[str, Choices | Sizes] = {
    "pairs": words(*_PAIRINGS),
    "heads": Choices({word: Option(x, math.prod(x)) for word, x in _HEADS.items()}),
    "t": Sizes((1, 2, 4, 7, 16, 33, 130)),
    "p": Sizes((1, 2, 3, 4, 6, 8, 10, 12, 16, 19, 20, 24, 32, 40, 64, 131)),
    # So many times the elements that are turned, and so many more.
    "kept": Choices(
        {"whole": (0, 0), "partial": (0, 6), "odd": (0, 19), "half": Option((1, 0), 2)}
    ),
    "fill": fill_choices("uniform", "tail", "negative"),
}
_POSITIONS = Choices(
    {
        "prompt": ("run", 1),
        "from_zero": ("run", 0),
        "stray": ("stray", 30),
        "repeated": {"kind": "choice", "values": [0, 7, 7, 8]},
        "scattered": uniform(-64, 600),
        # Past the whole numbers that float16 has, and past 16 bits.
        "later": ("run", 4097),
        "far": uniform(65_536, 131_071),
    }
)
_BASES = Choices({"base1e4": 1e4, "base5e5": 5e5, "base37p5": 37.5})
_TABLES = Choices(
    {
        "turns": (uniform(-1, 1), uniform(-1, 1)),
        # As with YaRN, whose tables carry a gain.
        "scaled": (uniform(-1.5, 1.5), uniform(-1.5, 1.5)),
        # Slow pairs have a cosine of exactly 1, and still turn.
        "slow": ({"kind": "masked", "value": 1}, {"kind": "masked", "value": 0, "share": 0.3}),
    }
)
_layers = partial(Layers, kept=("whole", "whole", "partial", "half"), fill=("uniform", "tail"))
_MANY_HEADS = Choices({"four": (1, 4), "many": (1, 32), "many_batched": (2, 19)})
_space = partial(
    Space,
    dtypes=ALL_FLOATS,
    paths=("pairs",),
    layers=(
        # Whole vectors of pairs, and with half of one over, in each width of vector.
        _layers(24, t=(1, 3, 4, 9), p=(4, 6, 8, 10, 12, 14, 16, 18, 20, 28, 32, 36, 48)),
        _layers(8, heads=_MANY_HEADS, t=(1, 1, 5), p=(16, 32, 64)),
        _layers(4, heads=("two", "batched"), t=(35, 67), p=(16, 32, 64)),
        _layers(2, heads=("single", "two"), t=(263, 1030), p=(4, 8)),
        _layers(2, heads="two", t=(1, 3), p=(128, 256, 260)),
        _layers(3, heads=Choices({"single_batched": (3, 1)}), t=(1, 2, 5), p=(8, 16, 20)),
    ),
    repeats=20,
    usual=700,
    most=6_000,
)

ROPE = Operator(
    name="rope",
    summary="turns pair i of each head by position · base^(−2i / dims)",
    inputs=(_INPUT, Input("positions", "int32, one for each token.")),
    attrs={
        "pairs": _PAIRS,
        "base": Attr("float", 10000.0, "At least 1."),
        "dims": Attr("int", None, "How many elements are turned; all if null. The rest are kept."),
    },
    dtypes=ALL_FLOATS,
    infer=_infer_rope,
    reference=_rope,
    space=_space(build=_rope_test, axes=_AXES | {"positions": _POSITIONS, "base": _BASES}),
    in_place="input",
    suite=2,
)
ROPE_TABLE = Operator(
    name="rope_table",
    summary="turns each pair (a, b) of a head to (a · cos − b · sin, a · sin + b · cos)",
    inputs=(
        _INPUT,
        Input("cos", "[tokens, dims / 2]. A head's elements past the first dims are kept."),
        Input("sin", "Like cos."),
    ),
    attrs={"pairs": _PAIRS},
    dtypes=ALL_FLOATS,
    infer=_infer_rope_table,
    reference=_rope_table,
    space=_space(build=_rope_table_test, axes={"tables": _TABLES} | _AXES),
    in_place="input",
    suite=2,
)
