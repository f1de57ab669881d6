"""Runs cases in the C runner, under any launcher."""

from dataclasses import dataclass, replace

from optest.backends import native_messages as messages
from optest.backends.launchers import Launcher
from optest.backends.memory import Arrangement, Image, never_written
from optest.backends.process import START_SECONDS, Lost, Process, describe_signal
from optest.backends.protocol import Frame
from optest.backends.reply import Identity, Reply, Status
from optest.case import Case
from optest.dtypes import Array
from optest.errors import Unavailable
from optest.ops.registry import operator_named
from optest.variant import Variant

_REFUSALS = {1: Status.REJECTED, 2: Status.UNSUPPORTED, 3: Status.ERROR}
# The runner's numbers are Linux's, on every target.
_ADDRESS_SIGNALS = {7, 11}
_ILLEGAL_INSTRUCTION = 4


@dataclass(frozen=True)
class NativeProgram:
    executable: str
    launcher: Launcher
    arrangement: Arrangement
    vector_lengths: tuple[int, ...] = ()

    @property
    def command(self) -> tuple[str, ...]:
        return (*self.launcher.prefix, self.executable)

    def worker(self) -> "NativeWorker":
        return NativeWorker(self)


class NativeWorker:
    def __init__(self, program: NativeProgram) -> None:
        self._program = program
        self._process: Process | None = None
        self._kernels: dict[tuple[str, int], list[messages.Kernel]] = {}

    def start(self) -> Identity:
        process, hello = self._spawn()
        for (op, _), kernels in hello.kernels.items():
            if len(kernels) > 1:
                names = " and ".join(kernel.name for kernel in kernels)
                raise Unavailable(f"{names} are registered for the same type of {op}; keep one")
        lengths = [bits for bits in self._program.vector_lengths if _has_length(process, bits)]
        return Identity(hello.library, hello.version, hello.features, tuple(lengths))

    def call(self, case: Case, variant: Variant, timeout: float) -> Reply:
        dtype = operator_named(case.op).lead_input(case.inputs).dtype
        codes = (messages.TYPE_CODES[dtype], messages.ANY_TYPE)
        kernel = next((k for code in codes for k in self._kernels.get((case.op, code), ())), None)
        if kernel is None:
            return Reply(Status.UNSUPPORTED, f"no {dtype} kernel is registered for {case.op}")
        process = self._process or self._spawn()[0]
        arrangement = replace(self._program.arrangement, buffers=variant.buffers)
        attempts = []
        try:
            for against_end in (True, False):
                image = Image(case, arrangement, against_end=against_end)
                request = messages.describe_call(case, image, kernel, variant.vl)
                answer = _attempt(process, request, image, timeout)
                if isinstance(answer, Reply):
                    if answer.status is Status.ERROR:
                        answer.message += f", in {kernel.name}"
                    answer.printed = process.take_printed()
                    return answer
                attempts.append(answer)
        except Lost as lost:
            self._process = None
            return process.reply_for(lost, f", in {kernel.name}")
        return _merged(attempts[0], attempts[1], process.take_printed())

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _spawn(self) -> tuple[Process, messages.Hello]:
        process = self._process = Process(self._program.command)
        try:
            hello = messages.read_hello(process.hello())
        except ValueError:
            raise Unavailable("the backend did not start: its greeting is garbage") from None
        process.take_printed()
        self._kernels = hello.kernels
        return process, hello


def _has_length(process: Process, bits: int) -> bool:
    try:
        _, payload = process.exchange(messages.describe_probe(bits), b"", 64, START_SECONDS)
    except Lost as lost:
        raise Unavailable(f"cannot set a vector length of {bits} bits: {lost.cause}") from None
    return payload[:4] == bytes(4)


def _attempt(
    process: Process, request: bytes, image: Image, timeout: float
) -> dict[str, Array] | Reply:
    """The outputs of one call, or the reason that there are none. Raises Lost."""
    head = messages.REPLY_HEAD
    longest = head.size + messages.MAX_REASON_BYTES + len(image.bytes)
    kind, payload = process.exchange(request, image.bytes, longest, timeout)
    if kind == Frame.FAULT and len(payload) == messages.FAULT.size:
        raise process.broken(_describe_fault(payload, image))
    if kind == Frame.REPLY and len(payload) >= head.size:
        status, reason_bytes = head.unpack_from(payload)
        reason = payload[head.size : head.size + reason_bytes].decode(errors="replace")
        del payload[: head.size + reason_bytes]
        if status in _REFUSALS:
            return Reply(_REFUSALS[status], reason or "no reason given")
        if status == 0 and len(payload) == len(image.bytes):
            outputs = image.take_outputs(payload)
            damage = image.damage(payload)
            return Reply(Status.ERROR, damage) if damage else outputs
    raise process.broken("the worker sent a malformed reply")


def _describe_fault(payload: bytearray, image: Image) -> str:
    number, is_write, slot, offset, address = messages.FAULT.unpack(payload)
    verb = "wrote" if is_write else "read"
    if slot >= messages.FIRST_SCRATCH_SLOT:
        block = f"scratch block {slot - messages.FIRST_SCRATCH_SLOT + 1}"
        return f"{verb} {'before the start' if offset < 0 else 'past the end'} of {block}"
    if 0 <= slot < len(image.buffers):
        return f"{verb} {image.side(image.buffers[slot], offset)}"
    if number in (*_ADDRESS_SIGNALS, _ILLEGAL_INSTRUCTION):
        return f"{describe_signal(number)} at address {address:#x}"
    return describe_signal(number)


def _merged(first: dict[str, Array], second: dict[str, Array], printed: str) -> Reply:
    if all(first[name].tobytes() == second[name].tobytes() for name in first):
        return Reply(Status.OK, attempts=[first], printed=printed)
    masks = {name: never_written(first[name], second[name]) for name in first}
    unwritten = {name: mask for name, mask in masks.items() if mask is not None}
    return Reply(Status.OK, attempts=[first, second], unwritten=unwritten, printed=printed)
