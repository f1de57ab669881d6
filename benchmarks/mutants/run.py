"""Runs the default tier on a sample of mechanical mutants of the NEON kernels.

Exits 1 if a mutant survives that equivalents.yaml does not list, or if a listed one is killed.
"""

import argparse
import sys
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from equivalents import Equivalent, read_equivalents
from fates import Fate, Laboratory
from mutation import Mutant, shuffled_mutants
from stages import Stage

# Draws in hand, so that a slow one leaves no process idle.
_AHEAD = 100

_laboratory: Laboratory


def _set_up(results: Path, launcher: str | None) -> None:
    global _laboratory
    _laboratory = Laboratory(results, launcher)


def _screen(mutant: Mutant) -> tuple[str | None, Fate]:
    fingerprint = _laboratory.fingerprint(mutant)
    return fingerprint, _laboratory.fate(mutant, briefly=True) if fingerprint else Fate(mutant)


def _fate(mutant: Mutant) -> Fate:
    return _laboratory.fate(mutant)


def draw(pool: Executor, mutants: list[Mutant], left_out: Counter[str]) -> Iterator[Fate]:
    """The mutants with machine code of their own, after the likeliest cases. Counts the others."""
    seen: set[str] = set()
    waiting = iter(mutants)
    ahead = deque(pool.submit(_screen, mutant) for mutant in islice(waiting, _AHEAD))
    try:
        while ahead:
            ahead.extend(pool.submit(_screen, mutant) for mutant in islice(waiting, 1))
            fingerprint, fate = ahead.popleft().result()
            if fingerprint is None:
                left_out["do not compile or link"] += 1
            elif not fingerprint:
                left_out["have the original's machine code"] += 1
            elif fingerprint in seen:
                left_out["have an earlier mutant's machine code"] += 1
            else:
                seen.add(fingerprint)
                yield fate
    finally:
        for future in ahead:
            future.cancel()


def describe(fate: Fate) -> str:
    mutant, kill = fate.mutant, fate.kill
    ending = f"{kill.outcome} in {fate.stage}: {kill.case}: {kill.message}" if kill else "survived"
    edit = f"  - {mutant.original}\n  + " + mutant.mutated.replace("\n", " ")
    return f"{mutant.id} {mutant.file}:{mutant.line()} {ending}\n{edit}"


def tally(fates: list[Fate], equivalents: dict[Mutant, Equivalent]) -> dict[str, int]:
    survivors = [fate.mutant for fate in fates if not fate.kill]
    kinds = Counter(equivalents[mutant].kind for mutant in survivors if mutant in equivalents)
    return {
        "run": len(fates),
        **{f"killed by {stage}": sum(fate.stage is stage for fate in fates) for stage in Stage},
        "of those kills, by a timeout": sum(f.kill.outcome == "timeout" for f in fates if f.kill),
        **{f"listed: {kind}": count for kind, count in kinds.most_common()},
        "left": len(survivors) - kinds.total(),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder; name it again to resume")
    parser.add_argument("--count", type=int, default=520, help="of distinct mutants to run")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--launcher", help="as for optest run")
    parser.add_argument(
        "--trust-list", action="store_true", help="run only the likeliest cases on a listed mutant"
    )
    parser.add_argument("-j", type=int, default=2, help="mutants at a time")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every mutant's fate")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)

    mutants, equivalents = shuffled_mutants(options.seed), read_equivalents()
    fates: dict[Mutant, Fate] = {}
    left_out: Counter[str] = Counter()
    settings = (options.results, options.launcher)
    with ProcessPoolExecutor(options.j, initializer=_set_up, initargs=settings) as pool:
        for fate in islice(draw(pool, mutants, left_out), options.count):
            fates[fate.mutant] = fate
            if options.verbose:
                print(f"[{len(fates)}] {describe(fate)}", flush=True)
        trusted = equivalents if options.trust_list else {}
        living = [m for m, fate in fates.items() if not fate.kill and m not in trusted]
        for fate in pool.map(_fate, living):
            fates[fate.mutant] = fate
            if options.verbose:
                print(f"[all cases] {describe(fate)}", flush=True)
    surprises = [fate for m, fate in fates.items() if bool(fate.kill) == (m in equivalents)]
    for fate in surprises:
        print(f"unexpected: {describe(fate)}")
    drawn = {"made by the tool": len(mutants), "drawn": len(fates) + left_out.total()}
    for title, count in {**drawn, **left_out, **tally([*fates.values()], equivalents)}.items():
        print(f"{count:>7,}  {title}")
    return int(bool(surprises))


if __name__ == "__main__":
    sys.exit(main())
