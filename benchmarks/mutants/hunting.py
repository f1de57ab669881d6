"""Runs cases on a mutant until one fails that the original passes."""

import time
from collections.abc import Iterable

import msgspec

from optest.backends.backend import Backend
from optest.engine.examiner import DEFAULT_TIMEOUT, Examiner
from optest.engine.trial import Trial
from optest.model.errors import Unavailable
from optest.model.results import Outcome
from optest.spec.plan import Plan

_SHORT_TIMEOUT = 2.0
# A mutant hangs if it takes this many times as long as the original, and two seconds at least.
_SLOWDOWN = 200


class Kill(msgspec.Struct, frozen=True):
    # Empty if optest refuses to start the backend.
    case: str
    outcome: str
    message: str


class Hunter:
    """Keeps each case's data and reference for the next mutant."""

    def __init__(self, original: Examiner) -> None:
        self._original = original
        self._trials: dict[str, Trial] = {}

    def first_kill(self, mutant: Backend, plans: Iterable[Plan]) -> Kill | None:
        examiner = Examiner(mutant)
        try:
            examiner.__enter__()
        except Unavailable as error:
            return Kill("", "does not start", str(error))
        try:
            return next(filter(None, (self._kill(examiner, plan) for plan in plans)), None)
        finally:
            examiner.worker.close()

    def _kill(self, examiner: Examiner, plan: Plan) -> Kill | None:
        if plan.id not in self._trials:
            self._trials[plan.id] = self._original.trial(plan)
        trial = self._trials[plan.id]
        for variant in examiner.variants(plan):
            examiner.timeout = _SHORT_TIMEOUT
            seen = examiner.observe(trial, variant)
            if not seen.outcome.is_failure:
                continue
            if self._original.observe(trial, variant).outcome.is_failure:
                continue
            if seen.outcome is Outcome.TIMEOUT:
                # The reference is made by now, so this times the kernel.
                started = time.monotonic()
                self._original.observe(trial, variant)
                patience = _SLOWDOWN * (time.monotonic() - started)
                # Always a second try, or a stall of a busy machine would count as a kill.
                examiner.timeout = min(max(patience, _SHORT_TIMEOUT), DEFAULT_TIMEOUT)
                seen = examiner.observe(trial, variant)
            if seen.outcome.is_failure:
                return Kill(plan.id, seen.outcome.value, seen.message)
        return None
