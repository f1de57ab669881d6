"""Runs the guest as Linux would: dispatches its system calls, and delivers its signals."""

import os
import signal
import struct
import sys
from functools import partial
from typing import Any, NamedTuple, NoReturn

import unicorn
from unicorn import arm64_const as arm64

from optest.backends.launch.emulator.call_registers import CallRegisters
from optest.backends.launch.emulator.counter import InstructionCounter
from optest.backends.launch.emulator.machine import EXECUTE, PAGE, READ, WRITE, Machine
from optest.backends.launch.emulator.system_calls import EFAULT, EINVAL, ENOSYS, SystemCalls, Table
from optest.backends.worker.signals import from_linux

_X0, _PC, _SP, _LR = (getattr(arm64, f"UC_ARM64_REG_{name}") for name in ("X0", "PC", "SP", "LR"))

_SUPERVISOR_CALL = 2
_ABORTS = (3, 4)
_SIGILL, _SIGTRAP, _SIGBUS, _SIGSEGV = 4, 5, 7, 11
_SIGNAL_OF_EXCEPTION = {1: _SIGILL, 3: _SIGSEGV, 4: _SIGBUS, 7: _SIGTRAP}
_SIG_DFL, _SIG_IGN = 0, 1
_ACTION_BYTES = 32
_SIGNAL_STACK_BYTES = 1 << 17
_RETURN_FROM_SIGNAL = struct.pack("<II", 0xD2801168, 0xD4000001)  # mov x8, #139; svc 0


class _Signal(NamedTuple):
    number: int
    address: int = 0
    # The registers to resume with, if not those that the CPU stops with.
    context: Any = None


class Linux:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._cpu = machine, machine.cpu
        self._counter = InstructionCounter(machine.cpu)
        self._registers = CallRegisters(machine.cpu)
        self._actions: dict[int, bytes] = {}
        self._signal_stack = machine.map(_SIGNAL_STACK_BYTES, READ | WRITE)
        self._restorer = machine.map(PAGE, READ | EXECUTE)
        machine.view(self._restorer, 8)[:] = _RETURN_FROM_SIGNAL
        # The signal to deliver once the CPU has stopped, and the context that it interrupted.
        self._pending: _Signal | None = None
        self._interrupted: Any = None
        self._is_returning = False
        self._calls: Table = SystemCalls(machine, self._counter).table() | {
            129: (2, lambda process, number: self._kill(number)),
            130: (2, lambda thread, number: self._kill(number)),  # tkill
            131: (3, lambda process, thread, number: self._kill(number)),  # tgkill
            134: (3, self._sigaction),
            139: (0, self._sigreturn),
        }
        self._cpu.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)
        machine.on_bad_access(self._on_bad_access)

    def run(self, address: int) -> NoReturn:
        while True:
            try:
                # No instruction has an odd address, so only a fault or a hook ends this.
                self._cpu.emu_start(address, 1)
            except unicorn.UcError:
                self._pending = self._pending or _Signal(_SIGILL, self._cpu.reg_read(_PC))
            if self._pending:
                self._enter_handler(self._pending)
            elif self._is_returning:
                self._cpu.context_restore(self._interrupted)
            self._pending, self._is_returning = None, False
            self._counter.start_if_asked()
            address = self._cpu.reg_read(_PC)

    def _on_exception(self, cpu: Any, exception: int, _: object) -> None:
        if self._pending:
            return
        if exception in _ABORTS and self._machine.fast_stores.give_up_translating():
            # The instruction runs again.
            cpu.emu_stop()
            return
        if exception != _SUPERVISOR_CALL:
            self._raise(_Signal(_SIGNAL_OF_EXCEPTION.get(exception, _SIGILL), cpu.reg_read(_PC)))
            return
        number, *arguments = self._registers.read()
        count, call = self._calls.get(number) or (0, partial(_refuse, number))
        try:
            result = call(*arguments[:count]) or 0
        except OSError as error:
            result = -(error.errno or EINVAL)
        except LookupError:
            result = -EFAULT
        except (OverflowError, ValueError):
            result = -EINVAL
        self._registers.answer(result)

    def _on_bad_access(self, cpu: Any, access: int, address: int, *_: object) -> bool:
        # After an SVE store or `dc zva` has failed, Unicorn runs on to the end of the block. The
        # handler must return to the store itself: the runner knows a write by its faulting again.
        self._pending = self._pending or _Signal(_SIGSEGV, address, cpu.context_save())
        return False

    def _raise(self, raised: _Signal) -> None:
        self._pending = raised
        self._cpu.emu_stop()

    def _enter_handler(self, raised: _Signal) -> None:
        if raised.context is not None:
            self._cpu.context_restore(raised.context)
        handler = self._handler(raised.number)
        # The stack tells, since a handler may leave by longjmp.
        is_nested = 0 <= self._cpu.reg_read(_SP) - self._signal_stack < _SIGNAL_STACK_BYTES
        if handler in (_SIG_DFL, _SIG_IGN) or is_nested:
            _die_of(raised.number)
        self._interrupted = self._cpu.context_save()
        info = self._signal_stack + _SIGNAL_STACK_BYTES - 128
        # A code above 0 says that a fault raised it, and not `kill`.
        details = (raised.number, bool(raised.address), raised.address)
        struct.pack_into("<i4xi4xQ", self._machine.view(info, 24), 0, *details)
        registers = {_X0: raised.number, _X0 + 1: info, _X0 + 2: 0, _SP: info, _LR: self._restorer}
        for register, value in (registers | {_PC: handler}).items():
            self._cpu.reg_write(register, value)

    def _handler(self, number: int) -> int:
        return int.from_bytes(self._actions.get(number, b"")[:8], "little")

    def _kill(self, number: int) -> None:
        if number and self._handler(number) != _SIG_IGN:
            self._raise(_Signal(number))

    def _sigaction(self, number: int, action: int, previous: int) -> None:
        replaced = self._actions.get(number, bytes(_ACTION_BYTES))
        if action:
            self._actions[number] = bytes(self._machine.view(action, _ACTION_BYTES))
        if previous:
            self._machine.view(previous, _ACTION_BYTES)[:] = replaced

    def _sigreturn(self) -> None:
        self._is_returning = True
        self._cpu.emu_stop()


def _refuse(number: int) -> int:
    """The line is kept with the case, so that a kernel which then fails is not blamed alone."""
    print(f"the embedded emulator lacks system call {number}; try --launcher qemu", file=sys.stderr)
    return -ENOSYS


def _die_of(number: int) -> NoReturn:
    number = from_linux(number)
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)
