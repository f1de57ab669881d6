"""One output against its expected values, element by element."""

import math
from typing import NamedTuple

import numpy as np

from optest.model.case import TensorInfo
from optest.model.contract import Contract, MaxError
from optest.model.types import ALL_FLOATS, ALL_QUANTISED, INTEGER_RANGE, PRECISION, STORAGE, Array
from optest.ops.evaluate import round_to, stored_magnitude
from optest.ops.rounding import spacing
from optest.ops.signature import Expected

_EXPONENT_BITS = np.int64(0x7FF << 52)
# The reference's own error in steps, which must not turn a whole step into less than one.
STEP_SLACK = 1e-9


class Comparison(NamedTuple):
    """Arrays of one shape with at least one axis, in stored units: steps, for a quantised type."""

    got: Array
    expected: Array
    # The largest error allowed, final rounding included.
    limit: Array
    # The error over the limit: above 1 where wrong, infinite where no ratio applies.
    share: Array
    worst: float

    @property
    def passed(self) -> bool:
        return self.worst <= 1

    @property
    def wrong(self) -> Array:
        return self.share > 1

    def worst_finite(self) -> float:
        if math.isfinite(self.worst):
            return self.worst
        return float(self.share.max(initial=0, where=np.isfinite(self.share)))


def compare(info: TensorInfo, expected: Expected, got: Array, contract: Contract) -> Comparison:
    """Call with NumPy's floating-point warnings off."""
    value, got = np.atleast_1d(expected.value, got)
    if got.dtype == np.bool_:
        # NumPy would read a vector comparison's 0xFF as 1.
        got = got.view(np.uint8)
    if info.dtype not in ALL_FLOATS:
        steps, bound = in_steps(info, expected)
        least = contract.quantised_steps - STEP_SLACK if info.dtype in ALL_QUANTISED else 0
        limit = np.maximum(bound + (0.5 + STEP_SLACK), 0 if expected.exact else least)
    elif expected.exact:
        steps = round_to(info, value).astype(np.float64)
        limit = np.zeros(value.shape) + expected.bound
    else:
        steps, limit = value, float_limit(info.dtype, value, expected.bound)
    bound = np.asarray(expected.bound)
    if contract.max_error:
        # An infinite bound says that the result is not defined, so there is nothing to be near.
        most = np.where(np.isinf(bound), np.inf, _most_error(info, value, contract.max_error))
        limit, bound = np.minimum(limit, most), np.minimum(bound, most)
    return within(info, got, steps, limit, bound, contract)


def _most_error(info: TensorInfo, value: Array, max_error: MaxError) -> Array:
    """In stored units. It is never less than the error of the correctly rounded value."""
    size = stored_magnitude(info, value)
    most = max_error.atol + max_error.rtol * size
    if info.dtype not in ALL_FLOATS:
        return np.maximum(most / info.scale + max_error.ulp, 0.5) + STEP_SLACK
    most += max_error.ulp * spacing(size, PRECISION[info.dtype])
    return np.asarray(np.maximum(most, float_limit(info.dtype, size, 0.0)))


def in_steps(info: TensorInfo, expected: Expected) -> tuple[Array, Array]:
    """The exact stored values of an integer output, saturated, and their bounds."""
    steps = np.atleast_1d(expected.value) / info.scale
    steps += info.zero_point
    low, high = INTEGER_RANGE[info.dtype]
    np.minimum(np.maximum(steps, low, out=steps), high, out=steps)
    return steps, np.divide(expected.bound, info.scale, out=np.empty(steps.shape))


def float_limit(dtype: str, value: Array, bound: Array | float) -> Array:
    """The bound plus half an ULP of the largest result that it allows."""
    limit: Array = np.abs(value, dtype=np.float64)
    limit += bound
    bits = limit.view(np.int64)
    bits &= _EXPONENT_BITS
    precision = PRECISION[dtype]
    # The sliver is for the reference's own rounding and, in a narrower type, for a result that is
    # rounded to float32 first.
    sliver = 1 + (2.0**-20 if precision.bits >= 24 else 2.0 ** (precision.bits - 23))
    limit *= precision.unit_roundoff * sliver
    np.maximum(limit, precision.smallest_subnormal / 2 * sliver, out=limit)
    limit += bound
    return limit


def within(
    info: TensorInfo, got: Array, expected: Array, limit: Array, bound: Array, contract: Contract
) -> Comparison:
    share = np.subtract(got, expected, dtype=np.float64)
    np.abs(share, out=share)
    share /= limit
    worst = float(share.max(initial=0))
    if not worst <= 1:
        share[np.isnan(share)] = np.inf
        share[_excused(info, got, expected, limit, bound, contract) & (share > 1)] = 0
        worst = float(share.max())
    return Comparison(got, expected, limit, share, worst)


def _excused(
    info: TensorInfo, got: Array, expected: Array, limit: Array, bound: Array, contract: Contract
) -> Array:
    """Elements that are right although their difference says otherwise."""
    excused: Array = (got == expected) | np.isinf(bound)
    excused |= np.isnan(expected) & (np.isnan(got) | (contract.nan == "unspecified"))
    if info.dtype in ALL_FLOATS:
        storage = STORAGE[info.dtype]
        overflows = (expected + np.copysign(bound, expected)).astype(storage)
        excused |= np.isinf(got) & (got == overflows)
        if contract.flush_to_zero:
            smallest = PRECISION[info.dtype].smallest_normal
            excused |= (got == 0) & (np.abs(expected) - limit < smallest)
    return excused
