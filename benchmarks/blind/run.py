"""Runs the default tier on faults that were written without sight of its cases."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from registry import Fault, faults_in

from optest import Case, reference
from optest.backends.backend import BackendChoice, prepare
from optest.backends.worker.reply import Identity, Reply, Status
from optest.engine.examiner import Examiner
from optest.engine.selection import Query, select
from optest.engine.trial import Trial
from optest.model.contract import STRICT
from optest.model.suites import FIRST_SUITE
from optest.model.variants import Variant
from optest.spec.plan import Plan, plan_of

# A fault is left alone once so many cases of a suite have caught it.
_ENOUGH = 3


class InProcess:
    """Stands in for a Python backend's worker, and so spares the cases that take a sound path."""

    def __init__(self, fault: Fault) -> None:
        self._fault = fault

    def worker(self) -> Self:
        return self

    def start(self, timeout: float | None = None) -> Identity:
        return Identity()

    def call(self, case: Case, variant: Variant, timeout: float) -> Reply:
        with np.errstate(all="ignore"):
            outputs = self._fault.kernel(case)
        if outputs is None:
            return Reply(Status.UNSUPPORTED)
        if not isinstance(outputs, dict):
            outputs = {"output": outputs}
        if outputs.keys() != case.outputs.keys():
            outputs = reference(case) | outputs
        return Reply(Status.OK, attempts=[{name: np.asarray(x) for name, x in outputs.items()}])

    def close(self) -> None:
        pass


class Score(NamedTuple):
    name: str
    kind: str
    # By suite, the cases that took the faulty path, and those that failed.
    entered: Counter[int]
    caught: Counter[int]
    # What optest said of the first.
    words: list[str]


def examiner_of(fault: Fault) -> Examiner:
    backend = prepare(BackendChoice("reference"))
    supports = backend.definition.supports.without_promises()
    definition = replace(backend.definition, supports=supports)
    return Examiner(replace(backend, definition=definition, program=InProcess(fault))).__enter__()


def witness_of(fault: Fault) -> Plan:
    return plan_of({"name": fault.name, "op": fault.op, **fault.witness})


def fails_its_witness(fault: Fault) -> bool:
    trial = Trial(witness_of(fault), 0, STRICT)
    return examiner_of(fault).observe(trial, Variant()).outcome.is_failure


def is_later(plan: Plan) -> bool:
    features = plan.op.later_features(plan.described_inputs, plan.outputs, plan.attrs)
    return plan.op.suite > FIRST_SUITE or bool(features)


def hunt(op: str, options: argparse.Namespace) -> list[Score]:
    faults = [fault for fault in _chosen(options) if fault.op == op]
    examiners = [examiner_of(fault) for fault in faults]
    scores = [Score(f"{op}: {x.name}", x.kind, Counter(), Counter(), []) for x in faults]
    # A fault that was written for suite 1's types and attributes would fail others wrongly.
    knowing = [is_later(witness_of(fault)) for fault in faults]
    for plan in select(Query(ops=(op,), excluded_tags=("negative",)), sample=True):
        if plan.steps:
            continue
        trial, needs_knowing = Trial(plan, options.seed, STRICT), is_later(plan)
        for examiner, score, knows in zip(examiners, scores, knowing, strict=True):
            if score.caught[plan.suite] >= _ENOUGH or (needs_knowing and not knows):
                continue
            seen = examiner.observe(trial, Variant())
            score.entered[plan.suite] += seen.outcome.ran
            score.caught[plan.suite] += seen.outcome.is_failure
            if seen.outcome.is_failure and not score.words:
                diagnosis = seen.judgement.diagnosis if seen.judgement else ""
                score.words.append(f"{plan.name}: {diagnosis or seen.message}")
    return scores


def print_table(scores: list[Score]) -> None:
    def row(title: str, some: list[Score]) -> None:
        first = sum(bool(score.caught[FIRST_SUITE]) for score in some)
        newest = sum(bool(score.caught.total()) for score in some)
        print(f"{title:<24}{len(some):>9}{first:>9}{newest:>9}")

    print(f"\n{'Faults caught':<24}{'of':>9}{'suite 1':>9}{'default':>9}")
    for kind in sorted({score.kind for score in scores}):
        row(f"  {kind}", [score for score in scores if score.kind == kind])
    row("  all", scores)
    print(f"Caught by only one case: {sum(score.caught.total() == 1 for score in scores)}")


def _chosen(options: argparse.Namespace) -> list[Fault]:
    faults = faults_in(options.set)
    return [x for x in faults if all(word in f"{x.op} {x.name} {x.kind}" for word in options.k)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help="a folder of faults beside this script")
    parser.add_argument("-k", action="append", default=[], help="in the operator, name or class")
    parser.add_argument("--witnesses", action="store_true", help="only check that each is a fault")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-j", type=int, default=2, help="operators at a time")
    parser.add_argument("-v", "--verbose", action="store_true", help="say what caught each fault")
    options = parser.parse_args()
    if not (faults := _chosen(options)):
        parser.error("no fault matches")
    if harmless := [fault.name for fault in faults if not fails_its_witness(fault)]:
        print(f"These pass their witnesses: {', '.join(harmless)}")
    if options.witnesses:
        print(f"{len(faults) - len(harmless)} of {len(faults)} faults fail their witnesses")
        return int(bool(harmless))
    with ProcessPoolExecutor(options.j) as pool:
        ops = sorted({fault.op for fault in faults})
        scores = [s for found in pool.map(partial(hunt, options=options), ops) for s in found]
    for score in scores:
        if not score.caught.total():
            print(f"MISSED {score.name}; {score.entered.total()} cases took its path")
        elif options.verbose:
            print(f"caught {score.name} ({dict(+score.caught)})\n    {score.words[0]}")
    print_table(scores)
    return int(bool(harmless))


if __name__ == "__main__":
    sys.exit(main())
