"""Tests the list of equivalents: runs each beside the original, on random cases and on sweeps.

Exits 1 if one fails a case, or gives other outputs though its kind says that it does not.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random

import numpy as np
from building import Builder
from equivalents import read_equivalents

from optest.engine.examiner import Examiner, Observation
from optest.engine.selection import Query, select
from optest.ops.registry import operator_named
from optest.spec.plan import Plan, plan_of

_SWEEPS = Path(__file__).with_name("sweeps.yaml")


def random_plans(name: str, count: int) -> Iterator[Plan]:
    """So many for each type, drawn as `optest fuzz` draws them."""
    op = operator_named(name)
    assert op.draw
    for dtype in op.dtypes:
        for number in range(count):
            title = f"random_{name}_{dtype}_n{number}"
            yield plan_of(op.draw(Random(title), dtype) | {"name": title, "op": name})


def have_equal_outputs(left: Observation, right: Observation) -> bool:
    """One NaN is as good as another."""
    if left.outcome is not right.outcome or not (left.reply and right.reply):
        return False
    return all(
        np.array_equal(ours[name], theirs[name], equal_nan=True)
        for ours in left.reply.attempts
        for theirs in right.reply.attempts
        for name in ours
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200, help="for each operator and type")
    parser.add_argument("--launcher", help="as for optest run")
    options = parser.parse_args()

    builder, equivalents = Builder(options.launcher), read_equivalents()
    sweeps = select(Query(paths=(_SWEEPS,)))
    runs, changed, failed = Counter[str](), Counter[str](), Counter[str]()
    with ExitStack() as stack:
        original = stack.enter_context(Examiner(builder.original))
        by_op: dict[str, list[tuple[str, Examiner]]] = {}
        for mutant in equivalents:
            if not (code := builder.code_of(mutant)):
                sys.exit(f"{mutant.id} no longer compiles to code of its own")
            examiner = stack.enter_context(Examiner(builder.backend_with(code)))
            for op in builder.reach.operators_using(mutant, code):
                by_op.setdefault(op, []).append((mutant.id, examiner))
        drawn = (plan for op in sorted(by_op) for plan in random_plans(op, options.cases))
        for plan in (*sweeps, *drawn):
            trial = original.trial(plan)
            for variant in original.variants(plan):
                usual = original.observe(trial, variant)
                if usual.outcome.is_failure:
                    print(f"left out, as the original fails it: {plan.id}: {usual.message}")
                elif usual.outcome.ran:
                    for key, examiner in by_op.get(plan.op.name, ()):
                        seen = examiner.observe(trial, variant)
                        runs[key] += 1
                        changed[key] += not have_equal_outputs(usual, seen)
                        failed[key] += seen.outcome.is_failure

    wrong = 0
    for mutant, entry in equivalents.items():
        key = mutant.id
        is_wrong = not runs[key] or failed[key] or (entry.kind.keeps_outputs and changed[key])
        wrong += bool(is_wrong)
        counts = f"{runs[key]:,} runs, {changed[key]:,} differ, {failed[key]:,} fail"
        mark = "WRONG " if is_wrong else ""
        print(f"{mark}{mutant.file}:{mutant.line()} ({entry.kind}): {counts}")
    print(f"{len(equivalents) - wrong} of {len(equivalents)} confirmed, in {runs.total():,} runs")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
