"""The emulated CPU and its memory."""

import ctypes
import mmap
from bisect import bisect_right, insort
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import unicorn
from unicorn import arm64_const as arm64

from optest.backends.launch.emulator.fast_stores import FastStores

PAGE = 4096
STACK_BYTES = 8 << 20
READ, WRITE, EXECUTE = 1, 2, 4

# AT_HWCAP: fp, asimd, atomics, fphp, asimdhp, asimdrdm, asimddp and sve. Unicorn has no SVE2.
_OF_MAX = (0, 1, 8, 9, 10, 12, 20, 22)
# Its other models are all Armv8.0: fp, asimd, aes, pmull, sha1, sha2, crc32 and cpuid.
_OF_ARMV8_0 = (0, 1, 3, 4, 5, 6, 7, 11)
_MAX = "UC_CPU_ARM64_MAX"

# (op1, CRn, CRm, op2) of system registers whose op0 is 3.
_CPTR_EL3 = (6, 1, 1, 2)
_ZCR_EL1_TO_EL3 = ((0, 1, 2, 0), (4, 1, 2, 0), (6, 1, 2, 0))
_FIRST_MAPPING = 1 << 36


class _Region(NamedTuple):
    start: int
    end: int
    protection: int
    memory: memoryview


_START = attrgetter("start")


class Machine:
    def __init__(self, model: str = _MAX) -> None:
        self.has_sve = model == _MAX
        self.capabilities = sum(1 << bit for bit in (_OF_MAX if model == _MAX else _OF_ARMV8_0))
        self.cpu: Any = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
        self.cpu.ctl_set_cpu_model(getattr(arm64, model))
        self._regions: list[_Region] = []
        self._next_mapping = _FIRST_MAPPING
        # Stop floating-point and SVE instructions from trapping.
        self.cpu.reg_write(arm64.UC_ARM64_REG_CPACR_EL1, 3 << 20 | 3 << 16)
        if self.has_sve:
            self._write_system_register(_CPTR_EL3, 1 << 8)
            self.set_vector_length(512)
        self.fast_stores = FastStores(self.cpu, _FIRST_MAPPING)

    def on_bad_access(self, callback: Callable[..., bool]) -> None:
        self.fast_stores.watch(callback, list(self._data()))

    def set_vector_length(self, bits: int) -> None:
        self.vector_bits = bits
        for register in _ZCR_EL1_TO_EL3:
            self._write_system_register(register, bits // 128 - 1)

    def map(self, size: int, protection: int, start: int | None = None) -> int:
        """Zeroed memory at `start`, or at an address that has never been used."""
        size = page_ceiling(size)
        memory = memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS))
        if start is None:
            start, self._next_mapping = self._next_mapping, self._next_mapping + size + PAGE
        self.unmap(start, size)
        self._attach(_Region(start, start + size, protection, memory))
        self.fast_stores.follow(self._data())
        return start

    def unmap(self, start: int, size: int) -> None:
        if self._detach(start, start + page_ceiling(size)):
            self.fast_stores.follow(self._data())

    def protect(self, start: int, size: int, protection: int) -> None:
        for region in self._detach(start, start + page_ceiling(size)):
            self._attach(region._replace(protection=protection))
        self.fast_stores.follow(self._data())

    def clear(self, start: int, size: int) -> None:
        """Fresh pages replace those that are mapped in the range."""
        for region in self._detach(start, start + page_ceiling(size)):
            self.map(len(region.memory), region.protection, region.start)

    def view(self, address: int, size: int) -> memoryview:
        """Guest memory, without a copy. Raises LookupError unless it is in one mapping."""
        if after := bisect_right(self._regions, address, key=_START):
            start, end, protection, memory = self._regions[after - 1]
            if address <= end - size and protection:
                return memory[address - start : address - start + size]
        raise LookupError(address)

    def _data(self) -> Iterator[tuple[int, int]]:
        return ((x.start, x.end) for x in self._regions if x.protection == READ | WRITE)

    def _attach(self, region: _Region) -> None:
        insort(self._regions, region, key=_START)
        # Unicorn misses a vector load that straddles into an inaccessible page, but not one that
        # straddles into an unmapped page. So inaccessible regions stay unknown to it.
        if region.protection:
            pointer = ctypes.addressof(ctypes.c_char.from_buffer(region.memory))
            self.cpu.mem_map_ptr(region.start, len(region.memory), region.protection, pointer)

    def _detach(self, start: int, end: int) -> list[_Region]:
        """Removes and returns the parts of regions that lie in the range."""
        removed = []
        for region in [item for item in self._regions if item.start < end and start < item.end]:
            self._regions = [item for item in self._regions if item is not region]
            if region.protection:
                self.cpu.mem_unmap(region.start, len(region.memory))
            low, high = max(start, region.start), min(end, region.end)
            removed.append(_part(region, low, high))
            for rest in (_part(region, region.start, low), _part(region, high, region.end)):
                if rest.start < rest.end:
                    self._attach(rest)
        return removed

    def _write_system_register(self, register: tuple[int, int, int, int], value: int) -> None:
        op1, crn, crm, op2 = register
        self.cpu.reg_write(arm64.UC_ARM64_REG_CP_REG, (crn, crm, 3, op1, op2, value))


def page_ceiling(size: int) -> int:
    return -(-size // PAGE) * PAGE


def _part(region: _Region, start: int, end: int) -> _Region:
    memory = region.memory[start - region.start : end - region.start]
    return _Region(start, end, region.protection, memory)
