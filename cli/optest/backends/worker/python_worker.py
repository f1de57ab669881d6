"""Runs cases in a Python file's `run`, in a process of its own."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from optest.backends.manifest.supports import EVERY
from optest.backends.worker import python_messages as messages
from optest.backends.worker.deployment import Meter
from optest.backends.worker.interpreter import module_command
from optest.backends.worker.process import Lost, Process
from optest.backends.worker.protocol import Frame
from optest.backends.worker.reply import Identity, Pending, Reply, Status
from optest.backends.worker.steps import Role, Step, kind_of, once, resumed, steps_of
from optest.model.bits import identical
from optest.model.case import Case
from optest.model.errors import Unavailable
from optest.model.kernels import ANY_TYPE, Families, families_of, member
from optest.model.types import Array
from optest.model.variants import Variant


@dataclass(frozen=True)
class PythonProgram:
    file: Path
    options: Mapping[str, str]
    project_root: Path
    # Ends the message if the file cannot be loaded.
    hint: str = ""
    interpreter: str = sys.executable

    @property
    def command(self) -> tuple[str, ...]:
        host = module_command(self.interpreter, "optest.backends.worker.python_host")
        arguments = (str(self.file), json.dumps(dict(self.options)), str(self.project_root))
        return (*host, *arguments)

    @property
    def meter(self) -> Meter | None:
        return Meter.TIME

    def measuring_worker(self) -> "PythonWorker":
        return self.worker()

    def worker(self) -> "PythonWorker":
        return PythonWorker(self)


class _Callee(msgspec.Struct, frozen=True):
    # None is the file's `run`.
    number: int | None
    prepares: bool


class PythonWorker:
    def __init__(self, program: PythonProgram) -> None:
        self._program = program
        self._process: Process | None = None
        self._hello = messages.Hello()
        self._kernels: Families = {}

    def start(self, timeout: float | None = None) -> Identity:
        hello = self._spawn(timeout)[1]
        takes = {(EVERY, feature) for feature in hello.takes}
        # To register a kernel for a type is to declare that type.
        takes |= {(one.op, one.dtype) for one in hello.kernels if one.dtype != ANY_TYPE}
        return Identity(
            hello.library,
            hello.version,
            ops=hello.ops,
            takes=frozenset(takes),
            kernels=self._kernels,
            has_general_run=hello.has_run,
        )

    def call(self, case: Case, variant: Variant, timeout: float) -> Reply:
        return self._perform(case, variant, timeout, steps_of)

    repeat = call

    def send_ahead(self, case: Case, variant: Variant, timeout: float) -> Pending | None:
        process = self._process or self._spawn(timeout)[0]
        kernel = self._kernel(case, variant)
        # The calls that follow a prepare step depend on what it returns.
        if kernel is None or kernel.prepares or variant.threads:
            return None
        request = messages.Request.of(case, kernel=kernel.number)
        request.marks_end = True
        process.post(messages.encode(request))
        return partial(self._perform, case, variant, timeout, once, sent_to=process)

    def flush(self) -> None:
        if self._process:
            self._process.flush()

    def resume(self, case: Case, variant: Variant, timeout: float) -> Reply:
        return self._perform(case, variant, timeout, resumed)

    def measure(self, case: Case, variant: Variant, samples: int, timeout: float) -> Reply:
        return self._perform(case, variant, timeout, once, samples)

    def _perform(
        self,
        case: Case,
        variant: Variant,
        timeout: float,
        steps: Callable[[Case, bool], list[Step]],
        samples: int = 0,
        sent_to: Process | None = None,
    ) -> Reply:
        process = self._process or self._spawn(timeout)[0]
        if variant.threads:
            case = msgspec.structs.replace(case, threads=variant.threads)
        if (kernel := self._kernel(case, variant)) is None:
            return Reply(Status.UNSUPPORTED, f"no kernel is registered for this {case.op}")
        reply = Reply(Status.OK)
        for step in steps(case, kernel.prepares):
            role = step.role
            if process is not sent_to:
                to_prepare = role is Role.PREPARE
                request = messages.Request.of(
                    step.case, samples, kernel.number, to_prepare=to_prepare
                )
                process.post(messages.encode(request))
            try:
                answer, outputs = _receive(process, messages.longest_reply(case), timeout)
            except Lost as lost:
                self._process = None
                lost.cause += role.value
                return process.reply_for(lost)
            if answer.status is not Status.OK and not role.excuses(answer.status):
                when = role.value if answer.status is Status.ERROR else ""
                reply = Reply(answer.status, answer.message + when, symptom=answer.symptom)
                break
            if role is Role.PREPARE:
                reply.was_prepared, reply.prepare_samples = answer.has_state, answer.samples
            elif role.is_judged:
                reply.samples = answer.samples
                if not reply.attempts or not identical(outputs, reply.attempts[0]):
                    reply.attempts.append(outputs)
                # With no state and no guard pages, further calls could show nothing.
                if not reply.was_prepared:
                    break
        reply.printed = process.take_printed()
        return reply

    def _kernel(self, case: Case, variant: Variant) -> _Callee | None:
        kernel = self._kernels and member(self._kernels.get(kind_of(case), ()), variant.kernel)
        if kernel:
            return _Callee(kernel.number, kernel.prepares)
        return _Callee(None, self._hello.prepares) if self._hello.has_run else None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _spawn(self, timeout: float | None) -> tuple[Process, messages.Hello]:
        # Workers are already parallel, and a BLAS thread pool slows each one's start.
        environment = {"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ)
        process = self._process = Process(self._program.command, environment)
        try:
            hello = messages.decode_hello(process.hello(timeout))
        except msgspec.MsgspecError:
            raise Unavailable("the backend did not start: its greeting is garbage") from None
        if hello.failure:
            raise Unavailable(hello.failure + self._program.hint)
        process.take_printed()
        self._hello, self._kernels = hello, families_of(hello.kernels)
        return process, hello


def _receive(
    process: Process, longest: int, timeout: float
) -> tuple[messages.Answer, dict[str, Array]]:
    """Raises Lost."""
    kind, payload = process.receive(longest, timeout)
    try:
        if kind != Frame.REPLY:
            raise ValueError(kind)
        answer = messages.decode_answer(payload)
        return answer, {name: output.array() for name, output in answer.outputs.items()}
    except (msgspec.MsgspecError, ValueError, TypeError):
        raise process.broken("the worker sent a malformed reply") from None
