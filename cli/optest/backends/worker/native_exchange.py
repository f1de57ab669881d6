"""The C runner's answer to one request, and what it means."""

from typing import Any

from optest.backends.worker import native_messages as messages
from optest.backends.worker.memory import Image, overrun
from optest.backends.worker.process import Lost, Process
from optest.backends.worker.protocol import Frame
from optest.backends.worker.reply import Reply, Status
from optest.backends.worker.signals import describe_signal, from_linux
from optest.model.errors import Unavailable
from optest.model.symptom import Kind, Symptom
from optest.model.variants import AXES, Variant

_REFUSALS = {1: Status.REJECTED, 2: Status.UNSUPPORTED, 3: Status.ERROR}
_NOT_RESTORED, _SKIPPED = 0x101, 0x102
# The runner's numbers are Linux's, on every target.
_ADDRESS_SIGNALS = {7, 11}
_ILLEGAL_INSTRUCTION = 4


class Fault(Lost):
    """The runner itself reported the crash, so no launcher is to blame."""

    def __init__(self, cause: str, symptom: Symptom, address: int = 0, report: bytes = b"") -> None:
        super().__init__(Status.CRASH, cause)
        # Only an illegal instruction comes with a report.
        self.symptom, self.address, self.report = symptom, address, report


def can_run(process: Process, axis: str, value: Any, seconds: float) -> bool:
    probe = messages.describe_probe(Variant(**{axis: value}))
    try:
        _, payload = process.exchange(probe, 64, seconds)
    except Lost as lost:
        raise Unavailable(f"cannot set a {AXES[axis].describe(value)}: {lost.cause}") from None
    return payload[:4] == bytes(4)


def receive(process: Process, image: Image, reply_bytes: int, timeout: float) -> bytearray | Reply:
    """What a successful call sent back, or the reason that it was not one. Raises Lost."""
    head = messages.REPLY_HEAD
    longest = max(head.size + messages.MAX_REASON_BYTES + reply_bytes, messages.MAX_FAULT_BYTES)
    kind, payload = process.receive(longest, timeout)
    if kind == Frame.FAULT and len(payload) >= messages.FAULT.size:
        process.await_exit()
        raise _fault(payload, image)
    if kind == Frame.REPLY and len(payload) >= head.size:
        status, reason_bytes = head.unpack_from(payload)
        reason = payload[head.size : head.size + reason_bytes].decode(errors="replace")
        del payload[: head.size + reason_bytes]
        if status in _REFUSALS:
            return Reply(_REFUSALS[status], reason or "no reason given")
        if status == _NOT_RESTORED:
            return Reply(Status.ERROR, reason, symptom=Symptom(kind=Kind.ABI))
        if status == _SKIPPED:
            return Reply(Status.ERROR, "was not called, after a step that failed")
        if status == 0 and len(payload) == reply_bytes:
            return payload
    raise process.broken("the worker sent a malformed reply")


def trace(process: Process, timeout: float) -> bytearray:
    request = messages.describe_trace_request()
    kind, payload = process.exchange(request, messages.MAX_TRACE_BYTES, timeout)
    if kind != Frame.TRACE:
        raise process.broken("the worker sent a malformed trace")
    return payload


def _fault(payload: bytearray, image: Image) -> Fault:
    number, is_write, slot, offset, address = messages.FAULT.unpack_from(payload)
    kind = Kind.WRITE if is_write else Kind.READ
    if slot >= messages.FIRST_KEPT_SLOT:
        block = f"kept block {slot - messages.FIRST_KEPT_SLOT}"
        return Fault(overrun(kind, block, offset).message, Symptom(kind=kind, tensor="kept"))
    if slot >= messages.FIRST_SCRATCH_SLOT:
        block = f"scratch block {slot - messages.FIRST_SCRATCH_SLOT + 1}"
        return Fault(overrun(kind, block, offset).message, Symptom(kind=kind, tensor="scratch"))
    if 0 <= slot < len(buffers := image.layout.buffers):
        return Fault(*overrun(kind, buffers[slot].name, offset))
    cause = describe_signal(from_linux(number))
    if number in (*_ADDRESS_SIGNALS, _ILLEGAL_INSTRUCTION):
        cause += f" at address {address:#x}"
    return Fault(cause, Symptom(kind=Kind.CRASH), address, bytes(payload[messages.FAULT.size :]))
