"""Runs the C runner under gdb, with its requests read from a file."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from optest.backends.backend import Backend, prepare
from optest.backends.worker import native_messages as messages
from optest.backends.worker.native_worker import NativeProgram
from optest.backends.worker.process import START_SECONDS, Process
from optest.backends.worker.protocol import Frame, header
from optest.backends.worker.steps import kind_of, steps_of
from optest.model.case import Case
from optest.model.errors import Unavailable
from optest.model.kernels import Kernel, families_of, member
from optest.model.targets import TARGETS
from optest.model.variants import Variant
from optest.tools.debug.terminal import attend

Call = tuple[Case, Variant]


def needs_qemu(backend: Backend) -> bool:
    """A debugger runs on this machine, whichever launcher ran the case."""
    return TARGETS[backend.target].is_cross and backend.launcher != "native"


def debug_native(backend: Backend, calls: Sequence[Call]) -> int:
    emulated = needs_qemu(backend)
    gdb = _find_gdb(emulated=emulated)
    program = prepare(replace(backend.choice, launcher="qemu" if emulated else "native")).program
    assert isinstance(program, NativeProgram)
    # Calls on other processors went to other processes.
    member = program.member_for(calls[-1][1])
    calls = [call for call in calls if program.member_for(call[1]) == member]
    program = program.on(member)
    environment = dict(program.deployment.environment or os.environ)
    with ExitStack() as stack:
        requests = Path(stack.enter_context(tempfile.TemporaryDirectory()), "requests")
        kernel, earlier = _write_requests(program, calls, requests)
        if emulated:
            stub = stack.enter_context(_qemu_stub(program.command, requests, environment))
            sysroot = program.command[program.command.index("-L") + 1]
            steps = [f"set sysroot {sysroot}", f"target remote {stub}"]
        else:
            steps = []
        start = "continue" if emulated else f"run < {shlex.quote(str(requests))} > /dev/null"
        # Only the runner knows a kernel's function, once the constructors have registered it.
        steps += ["tbreak optest__send_hello", start]
        steps.append(f"break *((void **)&optest__entry_points)[{kernel.number}]")
        steps += [f"ignore $bpnum {earlier}", "continue"] if earlier else ["continue"]
        # A cached object names the folder in which it was first compiled.
        command = [gdb, "-q", "--directory", str(backend.definition.folder), program.command[-1]]
        command += (word for step in steps for word in ("-ex", step))
        # gdb has the user's shell carry out the redirections.
        return attend(command, environment | {"SHELL": "/bin/sh"})


def _find_gdb(*, emulated: bool) -> str:
    # Outside Debian, plain gdb usually knows every architecture.
    names = ("gdb-multiarch", "gdb") if emulated else ("gdb", "gdb-multiarch")
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise Unavailable(f"{names[0]} was not found (on Debian and Ubuntu: apt install {names[0]})")


def _write_requests(
    program: NativeProgram, calls: Sequence[Call], path: Path
) -> tuple[Kernel, int]:
    """Each call as a worker makes it. Returns the last kernel, and how often it ran before."""
    with closing(Process(program.command, program.deployment.environment)) as process:
        families = families_of(messages.read_hello(process.hello()).kernels)
    called = []
    with path.open("wb") as file:
        for case, variant in calls:
            if (kernel := member(families.get(kind_of(case), ()), variant.kernel)) is None:
                continue
            called.append(kernel)
            caller = program.caller(case, kernel, variant)
            for step in steps_of(case, kernel.prepares):
                request, image = caller.call(step)
                file.writelines((header(Frame.REQUEST, len(request)), request, *image.pieces))
    if not called:
        raise Unavailable("no kernel is registered for this case, so there is none to debug")
    return called[-1], 2 * called[:-1].count(called[-1])


@contextmanager
def _qemu_stub(
    command: Sequence[str], requests: Path, environment: dict[str, str]
) -> Iterator[Path]:
    """QEMU, waiting for gdb. A socket in a private folder lets no one else attach."""
    socket = requests.with_name("gdb")
    with requests.open("rb") as stdin:
        qemu = subprocess.Popen(
            [command[0], "-g", str(socket), *command[1:]],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            env=environment,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not socket.exists():
            if qemu.poll() is not None or time.monotonic() > deadline:
                raise Unavailable("QEMU did not open its gdb stub; it must be version 6 or later")
            time.sleep(0.01)
        yield socket
    finally:
        qemu.kill()
        qemu.wait()
