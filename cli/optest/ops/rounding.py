"""The rounding errors that sound arithmetic makes, from which operators derive their bounds.

Each +, −, × and ÷ gives the exact result times 1 + δ with |δ| ≤ u, or is off by at most `underflow`
near zero. A fused multiply-add only leaves one of those errors out.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, PRECISION, Array, Precision

# One ULP is at most 2u. An estimate and two Newton steps stay within these; one step does not.
RECIPROCAL_ULPS = 2
FUNCTION_ULPS = 4

OPERAND_PRECISION = {name: PRECISION[name] for name in ("bfloat16", "float16")}


@dataclass(frozen=True)
class Arithmetic:
    """The precision in which a kernel keeps intermediate values."""

    u: float
    # The absolute error of an operation whose result is below the normal range.
    underflow: float
    smallest_normal: float
    largest: float
    # The relative error of 1/x.
    reciprocal: float
    # The relative error of sqrt, 1/sqrt, exp or log.
    function: float
    # Inputs below this magnitude may be read as zero.
    flushed_below: float
    # The narrower type to which a product's operands may be rounded.
    operands: Precision | None = None

    @property
    def division(self) -> float:
        """The relative error of a quotient, which may be a product with a reciprocal."""
        return self.reciprocal + self.u

    def roundings(self, count: float) -> float:
        """The relative error after so many roundings: (1 + u)^count − 1, or about count · u."""
        return math.expm1(min(count * self.u, 80))

    def sum_error(self, count: int, total: Array, magnitude: Array) -> Array:
        """The error of adding `count` terms in any order, given Σx and Σ|x|.

        Each of the count − 1 additions errs by u times a partial sum. None of those exceeds the
        larger of the positive terms' sum and the negative terms', which is (Σ|x| + |Σx|) / 2.
        """
        return np.asarray((magnitude + np.abs(total)) * (self.roundings(max(count - 1, 0)) / 2))

    def sums_exactly(self, magnitude: Array, grid: float) -> Array:
        """Whether multiples of `grid` with this Σ|x| add without error, whatever the order."""
        return np.asarray((magnitude * self.u <= grid) & (grid >= self.smallest_normal))

    def power_error(self, log_base: Array, exponent: Array | float) -> Array:
        """The relative error of base^exponent, computed as exp(exponent · log base).

        The logarithm errs by `function` · (|log base| + 1), since a polynomial's error near 1 is
        absolute. The product and exp's range reduction round it twice more, and exp turns all of
        that into a relative error. Chains of square roots stay within a second `function`.
        """
        in_exponent = (np.abs(log_base) + 1) * (np.abs(exponent) * (self.function + 2 * self.u))
        return np.asarray(np.expm1(in_exponent + 2 * self.function))

    def flush_error(self, x: Array) -> Array | float:
        """How far each input moves if subnormals are read as zero."""
        if not self.flushed_below:
            return 0.0
        return np.where(np.abs(x) < self.flushed_below, np.abs(x), 0.0)

    def worst_flush_error(self, x: Array) -> float:
        return float(np.max(self.flush_error(x), initial=0)) if self.flushed_below else 0.0

    def unless_overflow(self, bound: Array, intermediate: Array) -> Array:
        """Accepts anything where a finite intermediate value may not fit the working type."""
        limit = self.largest / 2
        if intermediate.max(initial=0) < limit:
            return bound
        return np.where((intermediate >= limit) & np.isfinite(intermediate), np.inf, bound)


@cache
def arithmetic_for(dtype: str, contract: Contract) -> Arithmetic:
    """Float32, unless the contract lets float16 operators work in float16."""
    working = PRECISION[dtype if dtype == contract.accumulate else "float32"]
    u, smallest_normal = working.unit_roundoff, working.smallest_normal
    flushes_inputs = contract.flush_to_zero and dtype in ALL_FLOATS
    return Arithmetic(
        u=u,
        underflow=smallest_normal if contract.flush_to_zero else smallest_normal * u,
        smallest_normal=smallest_normal,
        largest=working.largest,
        reciprocal=2 * u * RECIPROCAL_ULPS + contract.approximate_math,
        function=2 * u * FUNCTION_ULPS + contract.approximate_math,
        flushed_below=PRECISION[dtype].smallest_normal if flushes_inputs else 0.0,
        operands=None if contract.operands == dtype else OPERAND_PRECISION.get(contract.operands),
    )


def spacing(magnitude: Array, precision: Precision) -> Array:
    """One unit in the last place of numbers of this size."""
    exponents = np.frexp(np.maximum(magnitude, precision.smallest_normal))[1]
    return np.asarray(np.ldexp(1.0, exponents - precision.bits))


def finite_part(x: Array) -> Array:
    """With 0 for each NaN and infinity. It is x itself if that has none."""
    finite = np.isfinite(x)
    return x if finite.all() else np.where(finite, x, 0.0)


def grid_of(x: Array) -> float:
    """The largest power of two of which all elements are multiples; 0 if one is not finite."""
    largest = float(np.abs(x).max(initial=0))
    if not 0 < largest < math.inf:
        return math.inf if largest == 0 else 0.0
    # Scaled up to fill an integer, most tensors are whole, and their bits can be gathered at once.
    if 0 <= (shift := 62 - math.frexp(largest)[1]) <= 1000:
        scaled = x * 2.0**shift
        if ((digits := scaled.astype(np.int64)) == scaled).all():
            bits = int(np.bitwise_or.reduce(digits, None))
            return math.ldexp(bits & -bits, -shift)
    fractions, exponents = np.frexp(x[x != 0])
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return float(np.ldexp((digits & -digits).astype(np.float64), exponents - 53).min())


def exact_where_special(value: Array, bound: Array) -> Array:
    """A NaN or an infinity in the reference has no error, though it spoils the bound's formula."""
    if math.isfinite(bound.max(initial=0)):
        return bound
    return np.where(np.isfinite(value), np.where(np.isnan(bound), np.inf, bound), 0.0)
