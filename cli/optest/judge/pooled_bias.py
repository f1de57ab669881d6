"""The test for bias over several calls, for an output that is too small to show one.

The errors' signs are weighed once: not in the first call, which had too few, but when enough
values are misrounded or the draws run out. Only a pass can come early, so the chance of a false
alarm is that of a single call.
"""

import numpy as np

from optest.judge.bias import FEWEST, Roundings, is_telling
from optest.judge.compare import in_steps
from optest.model.case import TensorInfo
from optest.model.judgement import Judgement
from optest.model.symptom import Diagnosis, Kind, Pattern, Symptom
from optest.model.types import Array
from optest.ops.signature import Expected

# Truncation misrounds a quarter or more of a pool's outputs, so it shows within this many.
_OUTPUTS_WITHOUT_SUSPECTS = 64
_MOST_DRAWS = 1000
# Enough misrounded values for a verdict that a few of the other sign do not upset.
_DECISIVE = FEWEST + 15
# So many outputs in a row with no new value mean that the data does not vary, or never needs
# rounding. A suspect is worth a longer wait.
_PATIENCE = 24
_PATIENCE_WITH_SUSPECTS = 200


class BiasPool:
    """The evidence on one output, starting from a call that passed."""

    def __init__(self, name: str, info: TensorInfo, expected: Expected, got: Array) -> None:
        self.name, self._info = name, info
        self._roundings = Roundings.of(info, expected, got)
        self._draws = self._calls = 1
        self._barren = 0
        self._suspects = self._roundings.suspects()
        self._was_weighed = self._misrounded() >= FEWEST
        self._is_refuted: bool | None = None

    @property
    def has_suspects(self) -> bool:
        return self._suspects > 0

    def wants_more(self) -> bool:
        if self._was_weighed or self._draws >= _MOST_DRAWS:
            return False
        if self.has_suspects:
            if self._barren >= _PATIENCE_WITH_SUSPECTS or self._misrounded() >= _DECISIVE:
                return False
        elif (
            self._barren >= _PATIENCE or self._draws * self._info.size >= _OUTPUTS_WITHOUT_SUSPECTS
        ):
            return False
        if self._is_refuted is None:
            self._is_refuted = self._roundings.refute_every_lean()
        return not self._is_refuted

    def offer(self, expected: Expected) -> bool:
        """Counts a draw, and says whether it has new values that are worth a call."""
        steps, bound = in_steps(self._info, expected)
        telling = set(steps[is_telling(steps, bound)].tolist())
        is_new = bool(telling) and not telling.issubset(self._roundings.exact.tolist())
        self._draws += 1
        self._barren = 0 if is_new else self._barren + self._info.size
        return is_new

    def add(self, expected: Expected, got: Array) -> None:
        self._roundings = self._roundings.joined(Roundings.of(self._info, expected, got))
        self._suspects = self._roundings.suspects()
        self._is_refuted = None
        self._calls += 1

    def failure(self) -> Judgement | None:
        roundings = self._roundings
        if self._was_weighed or (direction := roundings.lean()) is None:
            return None
        limit = np.maximum(roundings.bound + 0.5, 1)
        worst = float((np.abs(roundings.error) / limit).max())
        return Judgement(
            passed=False,
            message=(
                f"{self.name} is biased: {np.count_nonzero(roundings.misrounded)} of "
                f"{roundings.exact.size} elements miss the nearest step, in {self._calls} calls "
                "on further data"
            ),
            error=worst,
            symptom=Symptom(
                kind=Kind.VALUE,
                tensor=self.name,
                times_bound=worst,
                diagnosis=Diagnosis(Pattern.ROUNDING, direction),
            ),
        )

    def _misrounded(self) -> int:
        return self._roundings.count(self._roundings.misrounded)
