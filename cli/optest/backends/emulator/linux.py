"""The system calls and signals that the runner, libc and a kernel's printf and malloc need."""

import os
import signal
import struct
import time
from collections.abc import Callable
from typing import Any, NoReturn

import unicorn
from unicorn import arm64_const as arm64

from optest.backends.emulator.counter import InstructionCounter
from optest.backends.emulator.machine import EXECUTE, PAGE, READ, WRITE, Machine
from optest.backends.protocol import COUNT_ANSWERS, COUNT_QUESTIONS

_X0, _PC, _SP, _LR = (getattr(arm64, f"UC_ARM64_REG_{name}") for name in ("X0", "PC", "SP", "LR"))
_CALL_NUMBER = arm64.UC_ARM64_REG_X8

_SUPERVISOR_CALL = 2
_SIGILL, _SIGTRAP, _SIGBUS, _SIGSEGV = 4, 5, 7, 11
_SIGNAL_OF_EXCEPTION = {1: _SIGILL, 3: _SIGSEGV, 4: _SIGBUS, 7: _SIGTRAP}
_ENOENT, _EFAULT, _ENODEV, _EINVAL, _ENOTTY, _ENOSYS = 2, 14, 19, 22, 25, 38
_MAP_FIXED, _MAP_ANONYMOUS = 0x10, 0x20
_PR_SVE_SET_VL = 50
_SIGNAL_STACK_BYTES = 1 << 17
_RETURN_FROM_SIGNAL = struct.pack("<II", 0xD2801168, 0xD4000001)  # mov x8, #139; svc 0


class Linux:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._cpu = machine, machine.cpu
        self._counter = InstructionCounter(machine.cpu)
        self._handlers: dict[int, int] = {}
        self._signal_stack = machine.map(_SIGNAL_STACK_BYTES, READ | WRITE)
        self._restorer = machine.map(PAGE, READ | EXECUTE)
        machine.view(self._restorer, 8)[:] = _RETURN_FROM_SIGNAL
        # The signal to deliver once the CPU has stopped, and the context that it interrupted.
        self._pending: tuple[int, int] | None = None
        self._interrupted: Any = None
        # By number: how many arguments to read, and what to do.
        self._calls: dict[int, tuple[int, Callable[..., int | None]]] = {
            23: (1, os.dup),
            24: (2, os.dup2),
            29: (0, lambda: -_ENOTTY),  # ioctl
            56: (2, self._openat),
            57: (1, os.close),
            63: (3, lambda fd, at, size: os.readv(fd, [machine.view(at, size)])),
            64: (3, lambda fd, at, size: os.write(fd, machine.view(at, size))),
            65: (3, self._readv),
            66: (3, self._writev),
            93: (1, lambda status: os._exit(status & 0xFF)),
            94: (1, lambda status: os._exit(status & 0xFF)),
            101: (1, self._sleep),
            113: (2, self._clock_gettime),
            115: (3, lambda clock, flags, at: self._sleep(at)),
            129: (2, lambda process, number: self._raise(number, 0)),  # kill
            130: (2, lambda thread, number: self._raise(number, 0)),  # tkill
            131: (3, lambda process, thread, number: self._raise(number, 0)),  # tgkill
            134: (2, self._sigaction),
            139: (0, self._cpu.emu_stop),  # rt_sigreturn
            167: (2, self._prctl),
            215: (2, machine.unmap),
            222: (4, self._mmap),
            226: (3, machine.protect),
            # futex, sigaltstack, rt_sigprocmask, brk and madvise: 0 is answer enough.
            **dict.fromkeys((98, 132, 135, 214, 233), (0, lambda: 0)),
            # set_tid_address, getpid and gettid.
            **dict.fromkeys((96, 172, 178), (0, os.getpid)),
        }
        self._cpu.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)
        self._cpu.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._on_bad_access)

    def run(self, address: int) -> NoReturn:
        while True:
            try:
                # No instruction has an odd address, so only a fault or a hook ends this.
                self._cpu.emu_start(address, 1)
            except unicorn.UcError:
                self._pending = self._pending or (_SIGILL, self._cpu.reg_read(_PC))
            if self._pending is None and self._interrupted is not None:
                self._cpu.context_restore(self._interrupted)
                self._interrupted = None
            elif self._pending is not None:
                self._enter_handler(*self._pending)
            self._counter.start_if_asked()
            address = self._cpu.reg_read(_PC)

    def _on_exception(self, cpu: Any, exception: int, _: object) -> None:
        if exception != _SUPERVISOR_CALL:
            self._raise(_SIGNAL_OF_EXCEPTION.get(exception, _SIGILL), cpu.reg_read(_PC))
            return
        count, call = self._calls.get(cpu.reg_read(_CALL_NUMBER), (0, lambda: -_ENOSYS))
        try:
            result = call(*[cpu.reg_read(_X0 + index) for index in range(count)]) or 0
        except OSError as error:
            result = -(error.errno or _EINVAL)
        except LookupError:
            result = -_EFAULT
        except (OverflowError, ValueError):
            result = -_EINVAL
        cpu.reg_write(_X0, result % 2**64)

    def _on_bad_access(self, cpu: Any, access: int, address: int, *_: object) -> bool:
        self._pending = self._pending or (_SIGSEGV, address)
        return False

    def _raise(self, number: int, address: int) -> None:
        self._pending = number, address
        self._cpu.emu_stop()

    def _enter_handler(self, number: int, address: int) -> None:
        self._pending = None
        if not self._handlers.get(number) or self._interrupted is not None:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            os._exit(128 + number)
        self._interrupted = self._cpu.context_save()
        info = self._signal_stack + _SIGNAL_STACK_BYTES - 128
        struct.pack_into("<i12xQ", self._machine.view(info, 24), 0, number, address)
        registers = {_X0: number, _X0 + 1: info, _X0 + 2: 0, _SP: info, _LR: self._restorer}
        for register, value in (registers | {_PC: self._handlers[number]}).items():
            self._cpu.reg_write(register, value)

    def _readv(self, descriptor: int, address: int, count: int) -> int:
        vectors = self._vectors(address, count)
        if descriptor == COUNT_ANSWERS:
            return self._counter.answer(vectors[0])
        return os.readv(descriptor, vectors)

    def _writev(self, descriptor: int, address: int, count: int) -> int:
        vectors = self._vectors(address, count)
        if descriptor == COUNT_QUESTIONS:
            self._counter.ask()
            return sum(map(len, vectors))
        return os.writev(descriptor, vectors)

    def _vectors(self, address: int, count: int) -> list[memoryview]:
        table = struct.iter_unpack("<QQ", self._machine.view(address, 16 * count))
        return [self._machine.view(start, size) for start, size in table if size]

    def _openat(self, folder: int, path: int) -> int:
        """The guest sees no file but the null device."""
        if self._cpu.mem_read(path, 10) != b"/dev/null\0":
            return -_ENOENT
        return os.open(os.devnull, os.O_RDWR)

    def _mmap(self, address: int, size: int, protection: int, flags: int) -> int:
        if not flags & _MAP_ANONYMOUS:
            return -_ENODEV
        return self._machine.map(size, protection & 7, address if flags & _MAP_FIXED else None)

    def _sigaction(self, number: int, action: int) -> None:
        if action:
            self._handlers[number] = int.from_bytes(self._machine.view(action, 8), "little")

    def _prctl(self, option: int, value: int) -> int:
        if option != _PR_SVE_SET_VL or value % 16 or not 16 <= value <= 256:
            return -_EINVAL
        self._machine.set_vector_length(8 * value)
        return value

    def _clock_gettime(self, clock: int, at: int) -> None:
        now = time.monotonic_ns() if clock else time.time_ns()
        struct.pack_into("<qq", self._machine.view(at, 16), 0, *divmod(now, 10**9))

    def _sleep(self, at: int) -> None:
        seconds, nanoseconds = struct.unpack("<qq", self._machine.view(at, 16))
        time.sleep(seconds + nanoseconds / 1e9)
