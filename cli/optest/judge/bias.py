"""Finds quantised outputs that are each within a step but lean one way, as truncation does."""

import math
from typing import Self

import numpy as np

from optest.judge.compare import STEP_SLACK, in_steps
from optest.model.case import TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_QUANTISED, Array
from optest.ops.signature import Expected

# The chance that a kernel with no lean is said to have one, per direction and case.
_FALSE_ALARM = 1e-7
# Fewer errors than this could all have one sign by chance.
FEWEST = math.ceil(math.log2(2 / _FALSE_ALARM))
# A multiplier with few bits tips only the values next to a tie, which shifts the mean far less.
_SMALLEST_BIAS = 1 / 16
# Fixed-point requantisation rounds to a half step or finer, then to a step with ties up or away
# from zero. That leans the same way as its ties, but never errs by more than this.
_TWO_ROUNDINGS = 0.75
# A lean is given up after so many values that go against it, and as many more for each suspect.
_REFUTATIONS = 4
# A set of so many costs less than sorting them.
_FEW_VALUES = 256


def must_be_unbiased(info: TensorInfo, expected: Expected, contract: Contract) -> bool:
    """A backend that declares more than one step does not promise to round to nearest."""
    return info.dtype in ALL_QUANTISED and contract.quantised_steps == 1 and not expected.exact


class Roundings:
    """What became of some exact values, all in steps and along one axis."""

    def __init__(self, exact: Array, bound: Array, error: Array, zero_point: int) -> None:
        self.exact, self.bound, self.error, self.zero_point = exact, bound, error, zero_point
        self.excess: Array = np.abs(error) - bound - STEP_SLACK
        # Either neighbour is right at a tie, so only errors beyond half a step count.
        self.misrounded: Array = self.excess > 0.5

    @classmethod
    def of(cls, info: TensorInfo, expected: Expected, got: Array) -> Self:
        steps, bound = in_steps(info, expected)
        return cls(steps.ravel(), bound.ravel(), got.ravel() - steps.ravel(), info.zero_point)

    def joined(self, other: "Roundings") -> "Roundings":
        pairs = ((self.exact, other.exact), (self.bound, other.bound), (self.error, other.error))
        exact, bound, error = map(np.concatenate, pairs)
        return Roundings(exact, bound, error, self.zero_point)

    def count(self, chosen: Array) -> int:
        """Equal values are rounded alike, so they are one piece of evidence."""
        values = self.exact[chosen]
        return len(set(values.tolist()) if len(values) < _FEW_VALUES else np.unique(values))

    def outward(self) -> tuple[Array, Array, Array]:
        """The signs of the errors: upward, away from a real 0, and away from a stored 0."""
        up = np.sign(self.error)
        return up, up * np.sign(self.exact - self.zero_point), up * np.sign(self.exact)

    def suspects(self) -> int:
        """The misrounded values that two roundings would not explain."""
        if not self.misrounded.any():
            return 0
        is_usual = (self.excess <= _TWO_ROUNDINGS) & (np.maximum.reduce(self.outward()) > 0)
        return self.count(self.misrounded & ~is_usual)

    def refute_every_lean(self) -> bool:
        """Enough values went to their nearest step, in each direction."""
        needed = _REFUTATIONS * (1 + self.suspects())
        if len(self.exact) < 2 * needed:
            return False
        right = is_telling(self.exact, self.bound) & ~self.misrounded
        sides = (right & (signs == way) for signs in self.outward() for way in (-1, 1))
        return all(self.count(side) >= needed for side in sides)

    def lean(self) -> str | None:
        """The direction of a systematic error."""
        misrounded = np.flatnonzero(self.misrounded)
        if len(misrounded) < FEWEST:
            return None
        distinct = misrounded[np.unique(self.exact[misrounded], return_index=True)[1]]
        totals = (float(signs[distinct].sum()) for signs in self.outward())
        words = (("up", "down"), *[("away from zero", "toward zero")] * 2)
        lean, (outward, inward) = max(
            zip(totals, words, strict=True), key=lambda found: (abs(found[0]), found[0])
        )
        if abs(lean) < _SMALLEST_BIAS * len(np.unique(self.exact)):
            return None
        if _chance(len(distinct), abs(lean)) > _FALSE_ALARM:
            return None
        if lean > 0 and self.excess.max() <= _TWO_ROUNDINGS:
            return None
        return outward if lean > 0 else inward


def is_telling(exact: Array, bound: Array) -> Array:
    """The values that are neither on a step nor at a tie, so that a lean would show in them."""
    distance = np.abs(exact - np.rint(exact))
    return np.asarray(np.minimum(distance, 0.5 - distance) > bound + STEP_SLACK)


def find_bias(info: TensorInfo, expected: Expected, got: Array) -> tuple[str, Array] | None:
    """The direction of a systematic error, and the elements that show it."""
    if got.size < FEWEST:
        return None
    roundings = Roundings.of(info, expected, got)
    direction = roundings.lean()
    return (direction, roundings.misrounded.reshape(got.shape)) if direction else None


def _chance(count: int, lean: float) -> float:
    """Chernoff's bound on the chance that so many random signs total ±lean or more."""
    sides = ((count + lean) / 2, (count - lean) / 2)
    return 2 * math.exp(-sum(side * math.log(2 * side / count) for side in sides if side))
