"""What the bounds of element-by-element operators share."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, ASYMMETRIC, INTEGER_RANGE, PRECISION, Array
from optest.ops.common.activation import activated
from optest.ops.common.data import (
    INFINITY,
    NAN,
    Fill,
    Scales,
    fill_choices,
    in_turn,
    quantisation,
    requantised,
    uniform,
)
from optest.ops.rounding import Arithmetic, arithmetic_for
from optest.ops.signature import Expected
from optest.ops.space import LONG, Choices, Sizes

INTEGERS = ("int32", "int64")


def flush_reach(function: Callable[..., Array], arithmetic: Arithmetic, *operands: Array) -> Array:
    """How far the result moves if any of the operands is read as zero where it is subnormal.

    A rectifier that compares its first operand as zero may also pass it on unchanged.
    """
    reach = np.zeros(())
    tiny = arithmetic.flushed_below
    if not tiny or not any(np.any(arithmetic.flush_error(x) > 0) for x in operands):
        return reach
    value = function(*operands)
    for read in product(*((x, np.where(np.abs(x) < tiny, x * 0, x)) for x in operands)):
        moved = function(*read)
        same = (moved == value) | (np.isnan(moved) & np.isnan(value))
        gap = np.nan_to_num(np.abs(moved - value), nan=np.inf, posinf=np.inf)
        reach = np.maximum(reach, np.where(same, 0, gap))
    return np.asarray(reach + arithmetic.flush_error(operands[0]))


def exp_error(argument: Array, arithmetic: Arithmetic) -> Array:
    """The relative error of exp, whose range reduction rounds the argument up to twice."""
    return np.asarray(arithmetic.function + 2 * arithmetic.u * np.abs(argument))


def unfolded_size(tensor: Tensor) -> Array:
    """|q · scale| + |zero_point · scale|: what a kernel rounds if it multiplies the two apart."""
    return np.asarray((np.abs(tensor.data.astype(float)) + abs(tensor.zero_point)) * tensor.scale)


def stored_in(output: TensorInfo, result: Expected) -> Expected:
    """Applies the limits of an integer output.

    A quantised value saturates, so one far out of range gets no slack. Other integers may wrap or
    saturate, and no integer stands for NaN, so anything passes there.
    """
    if output.dtype in ALL_FLOATS:
        return result
    low, high = ((end - output.zero_point) * output.scale for end in INTEGER_RANGE[output.dtype])
    undefined = np.isnan(result.value)
    if output.dtype in INTEGERS:
        undefined |= (result.value < low) | (result.value > high)
    value, bound = np.where(undefined, 0, result.value), np.where(undefined, np.inf, result.bound)
    return activated(Expected(value, bound, result.exact), (low, high))


def passed_on(
    case: Case, contract: Contract, value: Array, sources: Collection[Tensor]
) -> Expected:
    """Each element is one of a source's, to which it broadcasts.

    If any source is quantised unlike the output, all may be rescaled, by ratios that are rounded.
    """
    output = case.outputs["output"]
    if all(x.quantisation == output.quantisation for x in sources):
        return Expected(np.asarray(value), exact=True)
    arithmetic = arithmetic_for(output.dtype, contract)
    size = reduce(np.maximum, map(unfolded_size, sources))
    bound = np.broadcast_to(size * (arithmetic.division + 2 * arithmetic.u), output.shape)
    return stored_in(output, Expected(np.asarray(value), bound))


def within_unit(x: TensorInfo, *, signed: bool) -> TensorInfo:
    """An output like `x` for values from 0 or −1 to 1, quantised as NNAPI prescribes."""
    if x.dtype not in ASYMMETRIC:
        return x.like()
    lowest = INTEGER_RANGE[x.dtype][0]
    return x.like(scale=2**-7 if signed else 2**-8, zero_point=lowest + 128 * signed)


def unit_output(dtype: str, scales: Scales | None, *, signed: bool) -> dict[str, Any]:
    """A test's `outputs` for such values. Most leave it as prescribed, as libraries need."""
    if scales is None or scales.ratio is None or scales.ratio in (1, 2):
        return {}
    own = scales._replace(output_zero=scales.output_zero if signed else 9)
    return requantised(dtype, own, 2**-7 if signed else 2**-8)


def pointwise_tensor(
    dtype: str, shape: list[int], fill: str, scales: Scales | None, unit: float = 1.0
) -> dict[str, Any]:
    """Its rows take each kind of data in turn. `unit` is the size of a step of the output."""
    quantised = quantisation(dtype, scales)
    kinds: dict[str, Fill] = {
        "uniform": {"kind": "uniform"},
        "ends": {"kind": "tail_values"},
        "small": {"kind": "exact_sum"},
        "wide": {"kind": "special_values"},
        "huge": {"kind": "large_offset"},
    }
    if precision := PRECISION.get(dtype):
        largest = precision.largest
        huge = [x for x in (2.0**32, -(2.0**32), 1e5, -1e5, 2.0**31, 9e3, -9e3) if abs(x) < largest]
        kinds = {
            "uniform": uniform(-8, 8),
            "ends": {
                "kind": "tail_values",
                "values": [7.5, -7.5, 20, -20] * 4,
                "low": -3,
                "high": 3,
            },
            "small": {"kind": "rounding_boundaries", "step": unit, "low": -2, "high": 2},
            "wide": {"kind": "wide_range", "min_exponent": -12, "max_exponent": 8},
            "huge": {"kind": "tail_values", "values": huge * 3, "low": -120, "high": 120},
        }
    elif dtype == "int32":
        kinds["ends"] = kinds["wide"] = uniform(-30_000, 30_000)
    elif dtype == "int64":
        kinds["ends"] = kinds["wide"] = uniform(-(2**40), 2**40)
    elif dtype == "bool":
        return {"dtype": dtype, "shape": shape, "fill": {"kind": "uniform"}}
    patchwork = in_turn(fill, kinds, (-1,) if shape else ())
    if fill == "nan":
        special = {"kind": "tail_values", "values": [INFINITY, -INFINITY, NAN, 0.0] * 2}
        patchwork["fills"] = [special, *patchwork["fills"]][:: 1 if math.prod(shape) % 2 else -1]
    return {"dtype": dtype, "shape": shape, **quantised, "fill": patchwork}


POINTWISE_FILLS = fill_choices("uniform", "ends", "small", "wide", "huge")
POINTWISE_AXES: dict[str, Choices | Sizes] = {
    "shape": Choices({"rows": "mn", "image": "1m1n", "planes": "1mhw"}),
    "m": Sizes((1, 2, 5, 16)),
    "n": Sizes(LONG),
    "fill": POINTWISE_FILLS,
}

TRUTHS: dict[str, Fill] = {
    "uniform": {"kind": "uniform"},
    "nearly_all": {"kind": "outlier", "value": 0, "at": "random", "low": 1, "high": 1},
    "nearly_none": {"kind": "outlier", "value": 1, "at": "random", "low": 0, "high": 0},
    "runs": {"kind": "blocks", "length": 20, "spread": 0},
    "none": {"kind": "constant", "value": 0},
}


def signed(*magnitudes: float) -> list[float]:
    return [sign * x for x in magnitudes for sign in (1.0, -1.0)]


def one_of(values: Sequence[float]) -> Fill:
    return {"kind": "choice", "values": list(values)}


def octaves(low: int, high: int, *, signed: bool = True) -> Fill:
    return {"kind": "wide_range", "min_exponent": low, "max_exponent": high, "signed": signed}


def interleaved(first: str, kinds: Mapping[str, Fill]) -> Fill:
    """Rows take the kinds in turn. If `mixed`, elements do, so each lane and tail has them all."""
    if first == "mixed":
        return in_turn(next(iter(kinds)), kinds, ())
    return in_turn(first, kinds, (-1,))


def major(axis: Choices, *words: str) -> Choices:
    """For an axis of paths, of which only these are walked in full."""
    options = axis.options.items()
    return Choices({word: replace(x, weight=int(word in words)) for word, x in options})
