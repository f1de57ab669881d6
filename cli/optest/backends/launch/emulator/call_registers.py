"""The registers of a system call, through Unicorn's C interface.

Its Python methods cost several times as much, which was most of the time of a small case.
"""

import ctypes
from typing import Any

from unicorn import arm64_const as arm64
from unicorn.unicorn_py3.unicorn import uclib

# The call's number, and then its arguments.
_REGISTERS = (arm64.UC_ARM64_REG_X8, *range(arm64.UC_ARM64_REG_X0, arm64.UC_ARM64_REG_X6))


class CallRegisters:
    def __init__(self, cpu: Any) -> None:
        count = len(_REGISTERS)
        self._engine = cpu._uch
        self._values = (ctypes.c_uint64 * count)()
        start = ctypes.addressof(self._values)
        places = (ctypes.c_void_p * count)(*range(start, start + 8 * count, 8))
        self._batch = ((ctypes.c_int * count)(*_REGISTERS), places, count)

    def read(self) -> list[int]:
        uclib.uc_reg_read_batch(self._engine, *self._batch)
        return self._values[:]

    def answer(self, result: int) -> None:
        self._values[0] = result
        uclib.uc_reg_write(self._engine, arm64.UC_ARM64_REG_X0, self._values)
