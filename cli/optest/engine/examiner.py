"""Has a worker execute a case, and decides what its answer means."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, partial
from types import TracebackType
from typing import Self

from msgspec import structs

from optest.backends.backend import Backend
from optest.backends.manifest.supports import Support
from optest.backends.worker.reply import Reply, Status
from optest.engine.ahead import CallsAhead
from optest.engine.history import History
from optest.engine.observation import Observation as Observation
from optest.engine.parts import Observe, node_by_node, step_by_step
from optest.engine.redraws import failure_on_further_data
from optest.engine.repetition import find_difference
from optest.engine.roster import Roster
from optest.engine.trial import Trial
from optest.judge.carried import loosest
from optest.model.case import GRAPH_OP, Case
from optest.model.contract import Contract
from optest.model.errors import OptestError
from optest.model.out_of_memory import needing_memory
from optest.model.results import Outcome
from optest.model.symptom import Kind, Symptom
from optest.model.variants import Variant
from optest.spec.plan import Plan

DEFAULT_TIMEOUT = 60.0

_STALE = "; the first run after its prepare step was right, but not one after a run on other data"
_LOST = {Status.CRASH: Outcome.CRASH, Status.TIMEOUT: Outcome.TIMEOUT}
# How a case failed, if it did so with this status and no output was judged.
_KINDS = {
    Status.OK: Kind.ACCEPTED,
    Status.REJECTED: Kind.REJECTED,
    Status.UNSUPPORTED: Kind.UNSUPPORTED,
    Status.ERROR: Kind.ERROR,
    Status.CRASH: Kind.CRASH,
    Status.TIMEOUT: Kind.TIMEOUT,
}


class Examiner:
    """Owns one worker. Use it in a `with` block."""

    def __init__(
        self, backend: Backend, *, timeout: float = DEFAULT_TIMEOUT, strict: bool = False
    ) -> None:
        self.backend, self.timeout, self._strict = backend, timeout, strict
        self.worker = backend.program.worker()
        self._contracts = backend.definition.manifest.all_contracts
        # Each processor has a process of its own.
        self._histories: dict[str | None, History] = defaultdict(History)
        self._lost: set[str | None] = set()
        # The case with nodes or steps that is running, and whether its steps share an instance.
        self._whole: Plan | None = None
        self._resumes = False
        self._ahead = CallsAhead()

    def __enter__(self) -> Self:
        try:
            self.identity = self.worker.start(self.timeout)
            self.backend.check(self.identity)
            self.roster = Roster(self.backend, self.identity)
        except BaseException:
            self.worker.close()
            raise
        self.info = self.backend.info(self.identity)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.worker.close()

    def variants(self, plan: Plan) -> list[Variant]:
        variants = self.roster.variants(plan)
        if not plan.steps:
            return variants
        later = ({(x.kernel, x.in_place) for x in self.variants(step)} for step in plan.steps)
        shared = set.intersection(*later)
        # Where no kernel of a family takes every step, each step goes to one that takes it.
        unnamed = (structs.replace(x, kernel=None, in_place=False) for x in variants)
        found = [x for x in variants if (x.kernel, x.in_place) in shared]
        return found or list(dict.fromkeys(unnamed))

    def lack_of_a_kernel(self, op: str, dtype: str) -> str:
        """Why every valid case of this operator and type is unsupported, if each surely is."""
        if self._strict:
            return ""
        if self.backend.ignores(op, self.identity):
            return f"no kernel is registered for {op}"
        is_promised = self.backend.definition.supports.lists_type(op, dtype)
        return "" if is_promised else self._unregistered(op, dtype)

    @cached_property
    def plain_variants(self) -> list[Variant]:
        """Those that every case has."""
        return [Variant(target=self.backend.target, **point) for point in self.roster.points]

    def trial(self, plan: Plan, seed: int = 0) -> Trial:
        if not plan.nodes:
            return Trial(plan, seed, self._contract(plan, Variant()))
        of_nodes = [self._contract(node, Variant()) for node in plan.outlines()]
        return Trial(plan, seed, loosest(of_nodes), of_nodes)

    def _contract(self, plan: Plan, variant: Variant) -> Contract:
        contracts = self._contracts
        if not contracts.entries:
            return contracts.backend_wide
        kernel = self.roster.kernel(plan, variant)
        return contracts.of(plan.op.name, plan.lead.dtype, kernel.name if kernel else "")

    def earlier_than(self, plan: Plan) -> list[Plan]:
        """What else the process that ran `plan` had run. Ask before the next case."""
        return max((one.before(plan) for one in self._histories.values()), key=len, default=[])

    def rehearse(self, plan: Plan, seed: int) -> None:
        """Runs a case only for the state that it leaves in the worker."""
        trial = self.trial(plan, seed)
        for variant in self.variants(plan):
            if plan.nodes or plan.steps:
                self.observe(trial, variant)
            elif not (self._obstacle(plan, variant) or self.roster.refusal(plan, variant)):
                self._call(plan, trial.case, variant)

    def send_ahead(self, ways: Iterable[tuple[Trial, Variant]]) -> None:
        """Starts the worker on single operators' cases that will be observed next, in this order.

        Each stage is done for all before the next, which keeps its code in the processor's caches.
        An error waits to be raised again by the case that it belongs to.
        """
        calls: list[tuple[Trial, Case, Variant]] = []
        with suppress(OptestError):
            for trial, variant in ways:
                if self._uncalled(trial, variant) is None:
                    own = self._for_kernel(trial, variant)
                    calls.append((own, own.case, variant))
        sent = []
        for trial, case, variant in calls:
            pending = self.worker.send_ahead(_laid_out(case, variant), variant, self.timeout)
            if pending is None:
                break
            self._ahead.add(trial.plan, variant, pending)
            sent.append(trial)
        self.worker.flush()
        with suppress(OptestError):
            for trial in sent:
                trial.blame_the_operator()

    def catch_up(self) -> None:
        """Awaits the replies to what was sent ahead. Only then does their time limit run."""
        self._ahead.collect_all()

    def observe(self, trial: Trial, variant: Variant) -> Observation:
        if trial.plan.nodes or trial.plan.steps:
            self._whole, self._resumes = trial.plan, self._shares_instance(trial.plan, variant)
            try:
                return self._observe_parts(trial, variant)
            finally:
                self._whole = None
        trial = self._for_kernel(trial, variant)
        seen = self._observe_once(trial, variant)
        if seen.outcome is not Outcome.PASS or not (seen.judgement and seen.reply):
            return seen
        again = partial(self._observe_once, variant=variant)
        return failure_on_further_data(trial, seen.reply.attempts[0], again) or seen

    def _for_kernel(self, trial: Trial, variant: Variant) -> Trial:
        return trial.under(self._contract(trial.plan, variant)) if variant.kernel else trial

    def _observe_part(self, trial: Trial, variant: Variant) -> Observation:
        if not variant.kernel:
            variant = self.roster.for_node(trial.plan, variant)
        return self._observe_once(self._for_kernel(trial, variant), variant)

    def _observe_parts(self, trial: Trial, variant: Variant) -> Observation:
        trial_of = partial(self.trial, seed=trial.seed)
        once = partial(self._observe_part, variant=variant)
        observe: Observe = once
        if trial.plan.nodes and not self._gets_whole(trial, variant):
            observe = partial(node_by_node, trial_of=trial_of, observe=once)
        return step_by_step(trial, trial_of, observe) if trial.plan.steps else observe(trial)

    def is_one_call(self, plan: Plan, variant: Variant) -> bool:
        return not plan.steps and (not plan.nodes or self._gets_whole(self.trial(plan), variant))

    def _gets_whole(self, trial: Trial, variant: Variant) -> bool:
        """Whether the backend is handed this graph in one call."""
        backend, plan = self.backend, trial.plan
        # optest.h has no way to state a graph.
        if not backend.definition.manifest.python:
            return False
        if backend.undeclared(GRAPH_OP, ("graphs",), self.identity):
            return False
        for node in plan.outlines():
            if backend.ignores(node.op.name, self.identity) or self._obstacle(node, variant):
                return False
        later = (self.trial(step, trial.seed) for step in plan.steps)
        return not (trial.unbounded or any(step.unbounded for step in later))

    def _observe_once(self, trial: Trial, variant: Variant) -> Observation:
        rejected = trial.plan.rejected
        answer = (
            None if self._ahead.is_next(trial.plan, variant) else self._uncalled(trial, variant)
        )
        if isinstance(answer, Observation):
            return answer
        reply = answer or self._call(trial.plan, trial.case, variant)
        if reply.status is Status.OK and not rejected:
            first = _judged(trial, reply)
            if first.symptom or len(reply.attempts) == 1 or not trial.contract.deterministic:
                return first
            # The two placements may rightly differ, as in a kernel that peels for alignment.
            reply = self._call(trial.plan, trial.case, variant, again=True)
            if reply.status is Status.OK:
                return _compared(first, _judged(trial, reply))
        support = self._support(trial.plan)
        promised = support is not None and not support.partial
        outcome, message = self._without_judging(reply, rejected=rejected, promised=promised)
        if not outcome.is_failure:
            return Observation(outcome, message, reply=reply)
        trial.blame_the_operator()
        symptom = reply.symptom or Symptom(kind=_KINDS[reply.status])
        return Observation(outcome, message, reply=reply, symptom=symptom)

    def _uncalled(self, trial: Trial, variant: Variant) -> Observation | Reply | None:
        """The result, or what the worker would reply, if it is known without calling the worker."""
        plan, op = trial.plan, trial.plan.op.name
        if not (self._strict or plan.nodes) and self.backend.ignores(op, self.identity):
            return Observation(Outcome.UNSUPPORTED, f"no kernel is registered for {op}")
        if obstacle := self._obstacle(plan, variant):
            if self._strict and not plan.rejected:
                message = f"unsupported, but --strict is on: {obstacle}"
                return Observation(Outcome.FAIL, message, symptom=Symptom(kind=Kind.UNSUPPORTED))
            return Observation(Outcome.UNSUPPORTED, obstacle)
        absence = self._unregistered(op, plan.lead.dtype) or self.roster.refusal(plan, variant)
        return Reply(Status.UNSUPPORTED, absence) if absence else None

    def _obstacle(self, plan: Plan, variant: Variant) -> str:
        """Why the backend must not be handed the case, if it must not."""
        backend = self.backend
        if plan.nodes:
            # `_gets_whole` has asked about each node.
            return ""
        if plan.rejected and not backend.definition.manifest.validates:
            return "the case is invalid, and the manifest says `validates: false`"
        if not backend.knows(plan.op, self.identity):
            return f"the backend has not declared {plan.op.name}, in `supports` or in `ops`"
        features = plan.op.later_features(plan.described_inputs, plan.outputs, plan.attrs)
        if features and (undeclared := backend.undeclared(plan.op.name, features, self.identity)):
            return f"the backend has not declared that it takes {' and '.join(undeclared)}"
        support = self._support(plan)
        needs = support.features if support else ()
        processor = self.identity.processors[variant.cpu]
        if needs and (missing := backend.demands.lacking(needs, processor)):
            where = variant.cpu or f"the {backend.launcher} launcher"
            return f"needs {missing}, which {where} lacks"
        return self.roster.obstacle(plan, variant)

    def _support(self, plan: Plan) -> Support | None:
        return self.backend.definition.supports.covering_call(plan.op.name, plan.lead, plan.attrs)

    def _unregistered(self, op: str, dtype: str) -> str:
        """What a native worker would answer if it has no such kernel, at no cost in data."""
        kernels = self.identity.kernels
        is_absent = kernels and (op, dtype) not in kernels and not self.identity.has_general_run
        return f"no {dtype} kernel is registered for {op}" if is_absent else ""

    def _call(self, plan: Plan, case: Case, variant: Variant, *, again: bool = False) -> Reply:
        if variant.cpu in self._lost:
            self._lost.remove(variant.cpu)
            del self._histories[variant.cpu]
        # A step or a node is remembered as the case that it is a part of.
        self._histories[variant.cpu].add(self._whole or plan)
        call = self.worker.repeat if again else self.worker.call
        if self._whole and self._resumes and plan.op is self._whole.op:
            case = structs.replace(case, step=plan.step, resized=self._whole.resized)
            if plan.step:
                call = self.worker.resume
        with needing_memory("running", plan.id):
            reply = None if again else self._ahead.take(plan, variant)
            if reply is None:
                self.catch_up()
                reply = call(_laid_out(case, variant), variant, self.timeout)
        if reply.status in _LOST:
            self._lost.add(variant.cpu)
        return reply

    def _shares_instance(self, whole: Plan, variant: Variant) -> bool:
        """If not, each step is a call of its own."""
        if not whole.steps or (not variant.kernel and self.roster.for_node(whole, variant).kernel):
            return False
        ops = {node.op for node in whole.nodes} or {whole.op.name}
        return not any(self.backend.undeclared(op, ("steps",), self.identity) for op in ops)

    def _without_judging(
        self, reply: Reply, *, rejected: bool, promised: bool
    ) -> tuple[Outcome, str]:
        match reply.status:
            case Status.OK:
                return Outcome.FAIL, "returned outputs for an invalid case, which it must reject"
            case Status.REJECTED if rejected:
                return Outcome.PASS, ""
            case Status.REJECTED:
                return Outcome.FAIL, f"rejected a valid case: {reply.message}"
            case Status.UNSUPPORTED if not rejected and (promised or self._strict):
                why = "its manifest says that it supports this" if promised else "--strict is on"
                return Outcome.FAIL, f"unsupported, but {why}: {reply.message}"
            case Status.UNSUPPORTED:
                return Outcome.UNSUPPORTED, reply.message
            case _:
                return _LOST.get(reply.status, Outcome.FAIL), reply.message


def _laid_out(case: Case, variant: Variant) -> Case:
    return structs.replace(case, in_place=True) if variant.in_place else case


def _judged(trial: Trial, reply: Reply) -> Observation:
    judgements = [trial.judge(outputs, reply.unwritten) for outputs in reply.attempts]
    if len(judgements) == 1 and judgements[0].passed:
        return Observation(Outcome.PASS, "", judgements[0], reply)
    failed = next((judgement for judgement in judgements if not judgement.passed), None)
    judgement = failed or max(judgements, key=lambda judgement: judgement.error or 0)
    is_stale = failed and reply.was_prepared and judgements[0].passed
    return Observation(
        Outcome.FAIL if failed else Outcome.PASS,
        judgement.message + (_STALE if is_stale else ""),
        judgement,
        reply,
        judgement.symptom,
    )


def _compared(first: Observation, again: Observation) -> Observation:
    """A wrong value says more than a difference does."""
    if again.symptom or not (first.reply and again.reply):
        return again
    found = find_difference(first.reply.attempts, again.reply.attempts)
    if found is None:
        return first
    return Observation(Outcome.FAIL, found.message, found, again.reply, found.symptom)
