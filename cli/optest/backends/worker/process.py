"""A worker's process: frames in and out under a deadline, with whatever it prints kept aside."""

import fcntl
import math
import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from optest.backends.worker.printing import Printing
from optest.backends.worker.protocol import HEADER, MAGIC, Frame, header
from optest.backends.worker.reply import Reply, Status
from optest.backends.worker.signals import describe_signal
from optest.model.bits import Bytes
from optest.model.errors import Unavailable

# For a start that no --timeout governs.
START_SECONDS = 120.0
# A limit that suits one call is no reason to hurry the import of a large library.
SHORTEST_START_SECONDS = 20.0

_MAX_HELLO_BYTES = 1 << 20
_LAST_WORDS_SECONDS = 10.0
_READ_BYTES = 1 << 16
# Room for a batch, so that neither side waits for the other.
_PIPE_BYTES = 1 << 18
# One read must empty that pipe, which the system makes 16 pages long.
_PRINTS_PIPE_BYTES = 16 * os.sysconf("SC_PAGE_SIZE")
# Below this, a copy costs less than writing pieces does.
_SMALL_BYTES = 1 << 14
# Within every system's IOV_MAX.
_MOST_PIECES = 512


class Lost(Exception):
    """The worker died, hung or broke the protocol. Its process is gone."""

    def __init__(self, status: Status, cause: str, exit_code: int | None = None) -> None:
        super().__init__(cause)
        self.status, self.cause, self.exit_code = status, cause, exit_code


def start_seconds(timeout: float | None) -> float:
    """How long a worker may take to start, when one call may take `timeout`."""
    return START_SECONDS if timeout is None else max(2 * timeout, SHORTEST_START_SECONDS)


class Process:
    """Each request gets one reply, in order. Many may be posted before the first is received.

    With `in_turn`, a request is not written until the reply before it has come.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        *,
        in_turn: bool = False,
    ) -> None:
        pipe = subprocess.PIPE
        try:
            # Its own session keeps Ctrl-C away from it, and lets one kill reach its children.
            self._child = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"cannot start {command[0]}: {error.strerror}") from None
        streams = (self._child.stdin, self._child.stdout, self._child.stderr)
        self._streams = [stream for stream in streams if stream]
        self._requests, self._replies, self._prints = (item.fileno() for item in self._streams)
        self._poll = select.poll()
        for stream in self._streams:
            os.set_blocking(stream.fileno(), False)
        self._poll.register(self._replies, select.POLLIN)
        self._poll.register(self._prints, select.POLLIN)
        if resize := getattr(fcntl, "F_SETPIPE_SZ", None):
            with suppress(OSError):
                fcntl.fcntl(self._requests, resize, _PIPE_BYTES)
                fcntl.fcntl(self._replies, resize, _PIPE_BYTES)
        self._in_turn = in_turn
        self._posted: deque[Sequence[Bytes]] = deque()
        self._unwritten: deque[Bytes] = deque()
        self._unanswered = 0
        self._received = bytearray()
        self._printing = Printing()
        self._deadline = self._timeout = 0.0

    def hello(self, timeout: float | None = None) -> bytearray:
        """The first frame's payload. What comes before it, such as a login banner, is printing."""
        self._set_deadline(start_seconds(timeout))
        start = MAGIC + bytes([Frame.HELLO])
        try:
            while (position := self._received.find(start)) < 0:
                self._divert(max(len(self._received) - len(start), 0))
                self._wait()
            self._divert(position)
            return self._frame(_MAX_HELLO_BYTES)[1]
        except Lost as lost:
            self._divert(len(self._received))
            cause = lost.cause
            if lost.exit_code is None and time.monotonic() >= self._deadline:
                cause = f"no answer within {self._timeout:g} s"
                if timeout is not None:
                    least = f"{SHORTEST_START_SECONDS:g} s"
                    cause += f" (a start may take twice --timeout, and at least {least})"
            said = f"{cause}\n{self.take_printed()}".rstrip()
            raise Unavailable(f"the backend did not start: {said}") from None

    def post(self, request: Bytes, trailer: Sequence[Bytes] = ()) -> None:
        """Queues a request frame and the bytes after it, which must not change until it is sent."""
        pieces = (header(Frame.REQUEST, len(request)), request, *trailer)
        is_small = sum(map(len, pieces)) <= _SMALL_BYTES
        self._posted.append((b"".join(pieces),) if is_small else pieces)

    def flush(self) -> None:
        """Writes what the pipe takes now. The rest goes while a reply is awaited."""
        while self._posted and not (self._in_turn and self._unanswered):
            self._unwritten += self._posted.popleft()
            self._unanswered += 1
        self._write()

    def receive(self, longest: int, timeout: float) -> tuple[int, bytearray]:
        """The kind and payload of the next reply, which has `timeout` from now. Raises Lost."""
        self._set_deadline(timeout)
        if self._posted:
            self.flush()
        self._unanswered -= 1
        return self._frame(longest)

    def exchange(self, request: bytes, longest: int, timeout: float) -> tuple[int, bytearray]:
        self.post(request)
        return self.receive(longest, timeout)

    def take_printed(self) -> str:
        """What the worker printed in the case that it last answered, or was lost in."""
        return self._printing.take()

    def broken(self, cause: str) -> Lost:
        self.close()
        return Lost(Status.CRASH, cause)

    def await_exit(self) -> None:
        """Lets a worker that has announced its death finish printing."""
        self._set_deadline(_LAST_WORDS_SECONDS)
        with suppress(Lost):
            while True:
                self._wait()
                self._received.clear()

    def reply_for(self, lost: Lost) -> Reply:
        return Reply(lost.status, lost.cause, printed=self.take_printed())

    def close(self) -> None:
        if not self._streams:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._read_printed()
        for stream in self._streams:
            stream.close()
        self._streams = []

    def _set_deadline(self, timeout: float) -> None:
        self._timeout, self._deadline = timeout, time.monotonic() + timeout

    def _write(self) -> None:
        if not (pieces := self._unwritten):
            return
        try:
            written = os.writev(self._requests, list(islice(pieces, _MOST_PIECES)))
        except BlockingIOError:
            return
        except BrokenPipeError:
            pieces.clear()  # Reading finds out why.
            return
        while pieces and written >= len(pieces[0]):
            written -= len(pieces.popleft())
        if written:
            pieces[0] = memoryview(pieces[0])[written:]

    def _frame(self, longest: int) -> tuple[int, bytearray]:
        while len(self._received) < HEADER.size and MAGIC.startswith(self._received[:4]):
            self._wait()
        if not self._received.startswith(MAGIC):
            raise self.broken(f"the worker sent garbage: {bytes(self._received[:24])!r}")
        _, kind, length = HEADER.unpack_from(self._received)
        if length > longest:
            raise self.broken(f"the worker announced a reply of {length:,} bytes, far too long")
        end = HEADER.size + length
        while len(self._received) < end:
            self._wait()
        received = self._received
        if len(received) > end and not self._unanswered:
            raise self.broken("the worker sent garbage after its reply")
        if length > _READ_BYTES:
            payload, self._received = received, received[end:]
            del payload[end:], payload[: HEADER.size]
        else:
            payload = received[HEADER.size : end]
            del received[:end]
        return kind, payload

    def _wait(self) -> None:
        """Until something happens on a pipe, or for a second."""
        remaining = self._deadline - time.monotonic()
        if remaining <= 0:
            self.close()
            if self._received:
                raise Lost(Status.CRASH, "the worker stopped part of the way through its reply")
            raise Lost(Status.TIMEOUT, f"no answer within {self._timeout:g} s")
        if is_writing := bool(self._unwritten):
            self._poll.register(self._requests, select.POLLOUT)
        events = dict(self._poll.poll(math.ceil(min(remaining, 1) * 1000)))
        if is_writing:
            self._poll.unregister(self._requests)
            self._write()
        if self._prints in events and not self._read_printed():
            self._poll.unregister(self._prints)
        if self._replies in events:
            if not (chunk := os.read(self._replies, _READ_BYTES)):
                raise self._death()
            self._received += chunk
            # The chunk may hold replies that were written, after their printing, since the poll.
            self._read_printed()
        elif not events and self._child.poll() is not None:
            # A child of its own holds the pipes open.
            raise self._death()

    def _read_printed(self) -> bool:
        """False at the end of the stream."""
        try:
            chunk = os.read(self._prints, _PRINTS_PIPE_BYTES)
        except BlockingIOError:
            return True
        self._printing.add(chunk)
        return bool(chunk)

    def _divert(self, count: int) -> None:
        self._printing.add(self._received[:count])
        del self._received[:count]

    def _death(self) -> Lost:
        try:
            code = self._child.wait(2)
        except subprocess.TimeoutExpired:
            return self.broken("the worker closed its output")
        self.close()
        cause = describe_signal(-code) if code < 0 else f"exited with status {code}"
        if self._received.startswith(MAGIC):
            cause += " part of the way through its reply"
        return Lost(Status.CRASH, cause, code)
