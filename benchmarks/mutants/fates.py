"""What becomes of each mutant. Results are kept on disk, so that a run resumes."""

from functools import cached_property
from pathlib import Path

import msgspec
from building import Builder, Code
from hunting import Hunter, Kill
from mutation import Mutant
from stages import Candidate, Stage, candidates_by_stage

from optest.engine.examiner import Examiner
from optest.files import cache
from optest.files.atomic import replacing
from optest.model.errors import Unavailable

# Few mutants outlive this many cases.
_LIKELIEST = 300


class Fate(msgspec.Struct, frozen=True):
    mutant: Mutant
    # Both are None for a survivor.
    stage: Stage | None = None
    kill: Kill | None = None


class Laboratory:
    """One for each process. Its worker for the original kernels ends when the process does."""

    def __init__(self, results: Path, launcher: str | None) -> None:
        self._results, self._builder = results, Builder(launcher)

    def fingerprint(self, mutant: Mutant) -> str | None:
        """Of its machine code: None if it does not build, and empty if it is the original's."""
        code = self._builder.code_of(mutant)
        if not code:
            return None if code is None else ""
        try:
            self._builder.backend_with(code)
        except Unavailable as error:
            if "undefined symbol" not in str(error) and "duplicate symbol" not in str(error):
                raise
            return None
        return _digest(code)

    def fate(self, mutant: Mutant, *, briefly: bool = False) -> Fate:
        """`briefly` stops after the likeliest cases of the first stage."""
        code = self._builder.code_of(mutant) or {}
        ops = self._builder.reach.operators_using(mutant, code)
        for stage, candidates in self._candidates.items():
            cases = [case for case in candidates if case.uses(ops)]
            kill = self._first_kill(code, cases[:_LIKELIEST])
            if kill := kill or (None if briefly else self._first_kill(code, cases[_LIKELIEST:])):
                return Fate(mutant, stage, kill)
            if briefly:
                break
        return Fate(mutant)

    def _first_kill(self, code: Code, cases: list[Candidate]) -> Kill | None:
        if not cases:
            return None
        kept = self._results / cache.digest(_digest(code), " ".join(case.name for case in cases))
        if not kept.exists():
            plans = (case.plan for case in cases)
            kill = self._hunter.first_kill(self._builder.backend_with(code), plans)
            with replacing(kept) as file:
                file.write(msgspec.json.encode(kill))
        return msgspec.json.decode(kept.read_bytes(), type=Kill | None)

    @cached_property
    def _candidates(self) -> dict[Stage, list[Candidate]]:
        return candidates_by_stage()

    @cached_property
    def _hunter(self) -> Hunter:
        return Hunter(Examiner(self._builder.original).__enter__())


def _digest(code: Code) -> str:
    return cache.digest(*(path.name for path in code.values()))
