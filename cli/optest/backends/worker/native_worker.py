"""Runs cases in the C runner, under any launcher."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from optest.backends.worker import native_messages as messages
from optest.backends.worker.deployment import Deployment, Meter
from optest.backends.worker.fleet import Fleet
from optest.backends.worker.layout import Arrangement
from optest.backends.worker.memory import Image, never_written
from optest.backends.worker.native_exchange import Fault, can_run, receive, trace
from optest.backends.worker.process import Lost, Process, start_seconds
from optest.backends.worker.races import RaceFinder
from optest.backends.worker.reply import Identity, Pending, Processor, Reply, Status
from optest.backends.worker.steps import Role, Step, kind_of, once, resumed, steps_of
from optest.model.bits import identical
from optest.model.case import Case
from optest.model.contract import Contracts
from optest.model.errors import Unavailable
from optest.model.kernels import ANY_TYPE, Families, Kernel, families_of, member
from optest.model.targets import Target
from optest.model.types import Array
from optest.model.variants import Variant

# An assertion of its own, or an option that it is too old for.
_QEMU_FAILURE = re.compile(r"^qemu-[\w-]+: .*(Assertion .* failed|Property .* not found)", re.M)
_SANITIZER_FINDING = re.compile(
    r"^SUMMARY: ((?:Address|Thread)Sanitizer: .*)|^(.*: runtime error: .*)", re.M
)

_Lengths = tuple[int | None, int | None]
# The steps of one case that have been posted, and not yet answered.
_Sent = deque[tuple[Role, Image]]


@dataclass(frozen=True)
class NativeProgram:
    deployment: Deployment
    arrangement: Arrangement
    # The values that are wanted on each variant axis.
    axes: Mapping[str, tuple[Any, ...]]
    target: Target
    contracts: Contracts
    executable: Path
    # For an instrumented build. After each case that returns, it gets what the kernels did.
    on_trace: Callable[[bytearray], None] | None = None
    # An axis that is fixed once an emulator has started, and how to start one at each value.
    fleet_axis: str = "cpu"
    fleet: Mapping[Any, Deployment] = field(default_factory=dict)
    # The named processor that `deployment` starts, once `on` has chosen it.
    cpu: str | None = None
    # How to start the same kernels as built with ThreadSanitizer.
    race_finder: Deployment | None = None

    @property
    def command(self) -> tuple[str, ...]:
        return self.deployment.command

    @property
    def meter(self) -> Meter | None:
        return self.deployment.meter

    def member_for(self, variant: Variant) -> Any:
        """Its key in the fleet, or None if one runner serves every variant."""
        return getattr(variant, self.fleet_axis) if self.fleet else None

    def on(self, member: Any) -> "NativeProgram":
        if member not in self.fleet:
            return self
        cpu = member if self.fleet_axis == "cpu" else None
        return replace(self, deployment=self.fleet[member], fleet={}, cpu=cpu)

    def caller(
        self, case: Case, kernel: Kernel, variant: Variant, samples: int = 0
    ) -> messages.Caller:
        """With `samples`, its calls are measured."""
        spare = self.contracts.of(kernel.op, kind_of(case)[1], kernel.name).overread_bytes
        arrangement = Arrangement(self.arrangement.alignment, spare, variant.buffers)
        meter = self.meter if samples else None
        return messages.Caller(case, kernel, variant, arrangement, meter, samples)

    def measuring_worker(self) -> "NativeWorker | Fleet | RaceFinder":
        def counting(deployment: Deployment) -> Deployment:
            return replace(deployment, command=deployment.counting_command or deployment.command)

        fleet = {member: counting(deployment) for member, deployment in self.fleet.items()}
        return replace(self, deployment=counting(self.deployment), fleet=fleet).worker()

    def worker(self) -> "NativeWorker | Fleet | RaceFinder":
        if self.fleet:
            return Fleet(self.fleet_axis, {key: NativeWorker(self.on(key)) for key in self.fleet})
        if self.race_finder:
            watched = NativeWorker(replace(self, deployment=self.race_finder))
            return RaceFinder(NativeWorker(self), watched)
        return NativeWorker(self)


class NativeWorker:
    """One runner, on one processor."""

    def __init__(self, program: NativeProgram) -> None:
        self._program = program
        self._process: Process | None = None
        # The vector lengths that `_process` is kept for, and the processes for others.
        self._lengths: _Lengths | None = None
        self._waiting: dict[_Lengths, Process] = {}
        self._kernels: Families = {}
        self._features: frozenset[str] = frozenset()
        # Of the step whose reply was last awaited.
        self._role = Role.RUN

    def start(self, timeout: float | None = None) -> Identity:
        process, hello = self._spawn(timeout)
        seconds = start_seconds(timeout)
        axes = {
            name: tuple(value for value in wanted if can_run(process, name, value, seconds))
            for name, wanted in self._program.axes.items()
        }
        ops = frozenset(kernel.op for kernel in hello.kernels)
        # To register a kernel for a type is to declare that type.
        takes = frozenset((one.op, one.dtype) for one in hello.kernels if one.dtype != ANY_TYPE)
        processors = {self._program.cpu: Processor(self._features, axes)}
        return Identity(hello.library, hello.version, processors, ops, takes, self._kernels)

    def call(self, case: Case, variant: Variant, timeout: float) -> Reply:
        return self._perform(case, variant, timeout, partial(steps_of, case))

    def send_ahead(self, case: Case, variant: Variant, timeout: float) -> Pending | None:
        # Another machine's printing may come after its reply. Threads may need another process.
        if self._program.deployment.link or self._program.on_trace or variant.threads:
            return None
        if (kernel := member(self._kernels.get(kind_of(case), ()), variant.kernel)) is None:
            return None
        process, steps = self._process_for(variant, timeout), steps_of(case, kernel.prepares)
        sent = self._post(process, kernel, variant, steps, marks_end=True)

        def collect() -> Reply:
            if process is not self._process:
                return self.call(case, variant, timeout)
            return self._using(process, kernel, partial(self._collect, sent, timeout), timeout)

        return collect

    def flush(self) -> None:
        if self._process:
            self._process.flush()

    def repeat(self, case: Case, variant: Variant, timeout: float) -> Reply:
        # In the same order, a kernel that alternates between two results would seem to repeat.
        return self._perform(case, variant, timeout, partial(steps_of, case, reverse=True))

    def resume(self, case: Case, variant: Variant, timeout: float) -> Reply:
        return self._perform(case, variant, timeout, partial(resumed, case))

    def exercise(self, case: Case, variant: Variant, timeout: float) -> None:
        """Calls the kernel once, only for its trace."""
        self._perform(case, variant, timeout, partial(once, case))

    def _perform(
        self, case: Case, variant: Variant, timeout: float, steps: Callable[[bool], list[Step]]
    ) -> Reply:
        """`steps` is told whether the kernel has a prepare step."""

        def perform(process: Process, kernel: Kernel) -> Reply:
            sent = self._post(process, kernel, variant, steps(kernel.prepares))
            return self._collect(sent, timeout, process, kernel)

        return self._with_kernel(case, variant, perform, timeout)

    def _post(
        self,
        process: Process,
        kernel: Kernel,
        variant: Variant,
        steps: list[Step],
        *,
        marks_end: bool = False,
    ) -> _Sent:
        sent: _Sent = deque()
        caller = self._program.caller(steps[0].case, kernel, variant)
        for step in steps:
            place = messages.FOLLOWS if sent else 0
            if step.role is Role.DECOY:
                place |= messages.MAY_BE_REFUSED
            if marks_end and step is steps[-1]:
                place |= messages.MARKS_END
            request, image = caller.call(step, place)
            process.post(request, image.pieces)
            sent.append((step.role, image))
        return sent

    def _collect(self, sent: _Sent, timeout: float, process: Process, kernel: Kernel) -> Reply:
        attempts: dict[bool, dict[str, Array]] = {}
        was_prepared = False
        while sent:
            self._role, image = sent.popleft()
            was_prepared |= image.layout.to_prepare
            earlier = attempts.get(not image.against_end, {})
            outcome = _outputs(receive(process, image, image.layout.size, timeout), image, earlier)
            if not isinstance(outcome, Reply):
                if self._role.is_judged:
                    attempts[image.against_end] = outcome
            elif not self._role.excuses(outcome.status):
                self._discard(sent, timeout, process)
                return outcome
        reply = _merged(attempts.get(True, attempts[False]), attempts[False])
        reply.was_prepared = was_prepared
        return reply

    def _discard(self, sent: _Sent, timeout: float, process: Process) -> None:
        """The runner skips the steps after a failure that it sees, but it does not see damage."""
        try:
            for _, image in sent:
                receive(process, image, image.layout.size, timeout)
        except Lost:
            self._process = None

    def measure(self, case: Case, variant: Variant, samples: int, timeout: float) -> Reply:
        def sampled(process: Process, kernel: Kernel) -> Reply:
            taken = {}
            caller = self._program.caller(case, kernel, variant, samples)
            for step in once(case, kernel.prepares):
                self._role = step.role
                request, image = caller.call(step)
                process.post(request, image.pieces)
                size = samples * messages.SAMPLE.size
                if isinstance(returned := receive(process, image, size, timeout), Reply):
                    return returned
                pairs = messages.SAMPLE.iter_unpack(returned)
                taken[step.role] = tuple(total / calls for total, calls in pairs)
            of_prepare = taken.get(Role.PREPARE, ())
            return Reply(Status.OK, samples=taken[Role.RUN], prepare_samples=of_prepare)

        return self._with_kernel(case, variant, sampled, timeout)

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
        while self._waiting:
            self._waiting.popitem()[1].close()

    def _process_for(self, variant: Variant, timeout: float) -> Process:
        """A thread keeps the vector lengths that it started with, so a pool serves only those."""
        lengths = (variant.vl, variant.svl) if variant.threads else None
        if self._lengths and lengths and lengths != self._lengths:
            if self._process:
                self._waiting[self._lengths] = self._process
            self._process = self._waiting.pop(lengths, None)
        self._lengths = lengths
        return self._process or self._spawn(timeout)[0]

    def _with_kernel(
        self,
        case: Case,
        variant: Variant,
        use: Callable[[Process, Kernel], Reply],
        timeout: float,
    ) -> Reply:
        op, dtype = kind_of(case)
        kernel = member(self._kernels.get((op, dtype), ()), variant.kernel)
        if kernel is None:
            named = f" named {variant.kernel}" if variant.kernel else ""
            return Reply(Status.UNSUPPORTED, f"no {dtype} kernel{named} is registered for {op}")
        return self._using(self._process_for(variant, timeout), kernel, use, timeout)

    def _using(
        self,
        process: Process,
        kernel: Kernel,
        use: Callable[[Process, Kernel], Reply],
        timeout: float,
    ) -> Reply:
        try:
            reply = use(process, kernel)
            if self._program.on_trace and self._process:
                self._program.on_trace(trace(process, timeout))
        except Lost as lost:
            self._process = None
            return self._reply_for(lost, kernel, process.take_printed(), timeout)
        if reply.status is Status.ERROR:
            reply.message += f"{self._role.value}, in {kernel.name}"
        reply.printed = process.take_printed()
        return reply

    def _reply_for(self, lost: Lost, kernel: Kernel, printed: str, timeout: float) -> Reply:
        is_fault = isinstance(lost, Fault)
        if not is_fault and (link := self._program.deployment.link):
            link.verify(lost.exit_code, printed, timeout)
        cause = lost.cause
        if lost.status is Status.CRASH and (found := _SANITIZER_FINDING.search(printed)):
            finding = found[1] or f"UndefinedBehaviorSanitizer: {found[2]}"
            cause = f"{cause} ({finding})" if is_fault else finding
        cause += f"{self._role.value}, in {kernel.name}"
        if isinstance(lost, Fault) and (named := self._name_instruction(lost)):
            cause += f"; {named}"
        if lost.status is Status.CRASH:
            cause += self._blame_qemu(printed, "; QEMU itself failed")
        symptom = lost.symptom if isinstance(lost, Fault) else None
        return Reply(lost.status, cause, printed=printed, symptom=symptom)

    def _blame_qemu(self, printed: str, blame: str) -> str:
        if not _QEMU_FAILURE.search(printed):
            return ""
        return "; ".join(filter(None, (blame, self._program.deployment.upgrade)))

    def _name_instruction(self, fault: Fault) -> str:
        if not fault.report:
            return ""
        from optest.backends.worker.illegal import Scene, describe_illegal

        program = self._program
        cpu = program.cpu or "this launcher's CPU"
        sysroot = program.deployment.sysroot
        scene = Scene(program.executable, sysroot, program.target, cpu, self._features)
        return describe_illegal(fault.report, fault.address, scene)

    def _spawn(self, timeout: float | None) -> tuple[Process, messages.Hello]:
        deployment = self._program.deployment
        # A serial line may drop what is sent while a kernel runs.
        in_turn = deployment.link is not None
        process = Process(deployment.command, deployment.environment, in_turn=in_turn)
        self._process = process
        try:
            hello = messages.read_hello(process.hello(timeout))
        except ValueError:
            raise Unavailable("the backend did not start: its greeting is garbage") from None
        except Unavailable as error:
            advice = deployment.advice or self._blame_qemu(str(error), "\nQEMU itself failed")
            raise Unavailable(f"{error}{advice}") from None
        process.take_printed()
        self._kernels = families_of(hello.kernels)
        self._features = messages.features_in(hello, self._program.target)
        return process, hello


def _outputs(
    returned: bytearray | Reply, image: Image, earlier: dict[str, Array]
) -> dict[str, Array] | Reply:
    """Or the reason that there are none."""
    if isinstance(returned, Reply):
        return returned
    outputs = {} if image.layout.to_prepare else image.take_outputs(returned, earlier)
    if damage := image.damage(returned):
        return Reply(Status.ERROR, damage.message, symptom=damage.symptom)
    return outputs


def _merged(first: dict[str, Array], second: dict[str, Array]) -> Reply:
    if identical(first, second):
        return Reply(Status.OK, attempts=[first])
    masks = {name: never_written(first[name], second[name]) for name in first}
    unwritten = {name: mask for name, mask in masks.items() if mask is not None}
    return Reply(Status.OK, attempts=[first, second], unwritten=unwritten)
