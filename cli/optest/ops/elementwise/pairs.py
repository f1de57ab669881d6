"""More functions of two tensors that broadcast: extremes, powers, comparisons and logic."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import slabs
from optest.ops.elementwise import pair_space
from optest.ops.elementwise.binary import MULTIPLIER_ERROR, infer_broadcast, sum_error
from optest.ops.elementwise.functions import exponential
from optest.ops.elementwise.shared import flush_reach, passed_on, stored_in
from optest.ops.rounding import arithmetic_for, exact_where_special, finite_part
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator
from optest.ops.space import Space

_Function = Callable[[Array, Array], Array]


def _extreme(function: _Function, case: Case, contract: Contract) -> dict[str, Expected]:
    """One of the two, or NaN if either is."""
    lhs, rhs = case.inputs.values()
    result = passed_on(case, contract, function(lhs.real(), rhs.real()), (lhs, rhs))
    # Subnormals that are read as zero compare equal, so either may be chosen.
    tiny = arithmetic_for(lhs.dtype, contract).flushed_below
    bound = result.bound + np.where(np.abs(result.value) < tiny, 2 * tiny, 0)
    return {"output": result._replace(bound=bound)}


def _squared_difference(case: Case, contract: Contract) -> dict[str, Expected]:
    """An error e in the difference d moves its square by up to (2|d| + e) · e."""
    lhs, rhs = case.inputs.values()
    a, b, arithmetic = lhs.real(), rhs.real(), arithmetic_for(lhs.dtype, contract)
    value = np.asarray(np.square(a - b))
    bound = np.zeros(())
    if lhs.dtype in ASYMMETRIC:
        error = sum_error(lhs, rhs)
        bound = (2 * np.abs(a - b) + error) * error + value * MULTIPLIER_ERROR
    elif lhs.dtype in FLOATS:
        bound = exact_where_special(value, value * arithmetic.roundings(2))
        bound = bound + flush_reach(lambda a, b: np.square(a - b), arithmetic, a, b)
    return {"output": stored_in(case.outputs["output"], Expected(value, bound))}


def _power(case: Case, contract: Contract) -> dict[str, Expected]:
    """±exp(b · log |a|), with the special cases of C's pow."""
    lhs, rhs = case.inputs.values()
    a, b, arithmetic = lhs.real(), rhs.real(), arithmetic_for(lhs.dtype, contract)
    # np.power takes a root for a scalar ½, which makes NaN of −∞.
    value = np.asarray(np.float_power(a, b))
    relative = arithmetic.power_error(finite_part(np.log(np.abs(a))), finite_part(b))
    # Beyond that the result is 0 or ∞, or the base is within a few ULP of 1.
    result = exponential(value, np.minimum(relative, 0.5), arithmetic)
    flushed = flush_reach(np.float_power, arithmetic, a, b)
    return {"output": result._replace(bound=result.bound + flushed)}


def _infer_truth(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    shape = infer_broadcast(inputs, attrs)["output"].shape
    return {"output": TensorInfo(dtype="bool", shape=shape)}


def _truth(function: _Function, case: Case, contract: Contract) -> dict[str, Expected]:
    """Quantised operands compare as real numbers.

    Unless their scales differ by a power of two they meet rounded multipliers, as in a
    subtraction. Either answer is then right where they are closer than the error of that.
    """
    lhs, rhs = case.inputs.values()
    a, b, arithmetic = lhs.real(), rhs.real(), arithmetic_for(lhs.dtype, contract)
    undecided = flush_reach(lambda a, b: function(a, b) * 1.0, arithmetic, a, b) >= 1
    if math.frexp(lhs.scale)[0] != math.frexp(rhs.scale)[0]:
        undecided = np.abs(a - b) <= sum_error(lhs, rhs)
    value = np.asarray(function(a, b), float)
    return {"output": Expected(value, np.where(undecided, np.inf, 0.0), exact=True)}


_NUMBERS = (*FLOATS, *ASYMMETRIC, "int32")


def _pair(
    name: str,
    summary: str,
    reference: Callable[[Case, Contract], dict[str, Expected]],
    space: Space,
    **fields: Any,
) -> Operator:
    inputs = (
        Input("lhs", "Any rank."),
        Input("rhs", "Of the same type, with its own quantisation. The two broadcast as in NumPy."),
    )
    return Operator(
        name=name,
        summary=summary,
        inputs=inputs,
        dtypes=tuple(space.dtypes),
        cuts=slabs.pointwise,
        reference=reference,
        space=space,
        suite=2,
        **fields,
    )


_arithmetic = partial(_pair, infer=infer_broadcast, in_place="lhs", requantises=True)

MAXIMUM = _arithmetic(
    "maximum",
    "the larger of lhs and rhs; NaN if either is",
    partial(_extreme, np.maximum),
    pair_space.extremes(_NUMBERS),
)
MINIMUM = _arithmetic(
    "minimum",
    "the smaller of lhs and rhs; NaN if either is",
    partial(_extreme, np.minimum),
    pair_space.extremes(_NUMBERS),
)
SQUARED_DIFFERENCE = _arithmetic(
    "squared_difference",
    "(lhs − rhs)²; int32 overflow is unspecified",
    _squared_difference,
    pair_space.squared_differences(_NUMBERS),
)
POW = _arithmetic(
    "pow",
    "lhs to the power rhs, as in C",
    _power,
    pair_space.POWERS,
    requantises=False,
)


def _comparison(
    name: str,
    summary: str,
    function: _Function,
    *aliases: str,
    dtypes: tuple[str, ...] = (*_NUMBERS, "int64", "bool"),
) -> Operator:
    return _pair(
        name,
        f"{summary}, as a bool",
        partial(_truth, function),
        pair_space.comparisons(dtypes),
        infer=_infer_truth,
        aliases=aliases,
    )


EQUAL = _comparison("equal", "lhs = rhs", np.equal)
NOT_EQUAL = _comparison("not_equal", "lhs ≠ rhs, or either is NaN", np.not_equal)
LESS = _comparison("less", "lhs < rhs", np.less)
LESS_EQUAL = _comparison("less_equal", "lhs ≤ rhs", np.less_equal, "lessorequal")
GREATER = _comparison("greater", "lhs > rhs", np.greater)
GREATER_EQUAL = _comparison("greater_equal", "lhs ≥ rhs", np.greater_equal, "greaterorequal")
LOGICAL_AND = _comparison("logical_and", "lhs and rhs", np.logical_and, "and", dtypes=("bool",))
LOGICAL_OR = _comparison("logical_or", "lhs or rhs", np.logical_or, "or", dtypes=("bool",))
