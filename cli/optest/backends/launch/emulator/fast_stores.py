"""Keeps Unicorn on its fast path for stores to the stack, static data and mapped buffers.

It leaves that path, at ten times the cost, for any page that a memory hook covers or that the MMU
calls executable, which with the MMU off is every page. So an identity map forbids executing
plain data, and the hook for bad accesses covers only the rest. Neither is needed for a right
result, and each is given up when it gets in the way.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import unicorn
from unicorn import arm64_const as arm64

# (CRn, CRm, op0, op1, op2)
_SCTLR_EL1, _TTBR0_EL1, _TCR_EL1 = (1, 0, 3, 0, 0), (2, 0, 3, 0, 0), (2, 0, 3, 0, 2)
_MAIR_EL1, _HCR_EL2, _SCR_EL3 = (10, 2, 3, 0, 0), (1, 1, 3, 4, 0), (1, 1, 3, 6, 0)

# Three levels of tables span 39 bits.
_ENTRIES, _PAGE_BYTES, _ADDRESS_BITS = 512, 4096, 39
_BLOCK, _TABLE_OR_PAGE, _ACCESSED, _NEVER_EXECUTE = 1, 3, 1 << 10, 3 << 53
# Unicorn keeps a deleted hook in its list for as long as it runs.
_MOST_HOOKS = 500

_Span = tuple[int, int]
_EVERYWHERE = (0, 2**64)


class FastStores:
    def __init__(self, cpu: Any, data_from: int) -> None:
        self._cpu, self._data_from = cpu, data_from
        self._on_bad_access: Callable[..., bool] | None = None
        self._hooks: dict[_Span, int] = {}
        self._hooks_added = 0
        self._untranslated: dict[tuple[int, ...], int] = {}

    def _translate(self, data: Iterable[_Span]) -> None:
        # Far from the program below, and from the data above.
        table = self._data_from // 2
        static = [span for span in data if span[0] < self._data_from]
        tables = _identity_map(table, [*static, (self._data_from, 1 << _ADDRESS_BITS)])
        self._cpu.mem_map(table, len(tables), unicorn.UC_PROT_READ)
        self._cpu.mem_write(table, tables)
        for register, bits in (
            (_MAIR_EL1, 0xFF),  # normal memory
            (_TTBR0_EL1, table),
            (_TCR_EL1, 25 | 1 << 23 | 2 << 32),  # 39 bits, no upper half, 40 physical bits
            (_SCR_EL3, 1 << 10 | 1),  # the lower levels are AArch64
            (_HCR_EL2, 1 << 31),
            (_SCTLR_EL1, 1),
        ):
            self._untranslated[register] = self._read(register)
            self._write(register, self._untranslated[register] | bits)

    def give_up_translating(self) -> bool:
        """For an abort, which the map itself may have caused. False if the MMU was off already."""
        was_translating = bool(self._untranslated)
        # All of them: even with the MMU off, the rest make a wild address abort.
        while self._untranslated:
            self._write(*self._untranslated.popitem())
        self._cpu.ctl(unicorn.UC_CTL_TLB_FLUSH, unicorn.UC_CTL_IO_WRITE)
        return was_translating

    def watch(self, on_bad_access: Callable[..., bool], data: Sequence[_Span]) -> None:
        """Call it once the program is loaded."""
        self._translate(data)
        self._on_bad_access = on_bad_access
        self.follow(data)

    def follow(self, data: Iterable[_Span]) -> None:
        """`data` is all memory that may be read and written, and not executed."""
        if self._on_bad_access is None:
            return
        gaps = {_EVERYWHERE}
        if self._hooks_added < _MOST_HOOKS:
            edges = sorted(edge for span in data for edge in span)
            pairs = zip([0, *edges[1::2]], [*edges[::2], _EVERYWHERE[1]], strict=True)
            gaps = {(start, end) for start, end in pairs if start < end}
        for gap in self._hooks.keys() - gaps:
            self._cpu.hook_del(self._hooks.pop(gap))
        for start, end in gaps - self._hooks.keys():
            self._hooks_added += 1
            self._hooks[start, end] = self._cpu.hook_add(
                unicorn.UC_HOOK_MEM_INVALID, self._on_bad_access, begin=start, end=end - 1
            )

    def _read(self, register: tuple[int, ...]) -> int:
        return int(self._cpu.reg_read(arm64.UC_ARM64_REG_CP_REG, register))

    def _write(self, register: tuple[int, ...], value: int) -> None:
        self._cpu.reg_write(arm64.UC_ARM64_REG_CP_REG, (*register, value))


def _identity_map(at: int, data: Sequence[_Span]) -> bytes:
    """Translation tables to put at that address. A block that is only partly data is divided."""
    entries: list[int] = []
    # The start of what each table maps, and the size of each entry's part.
    tables = [(0, (1 << _ADDRESS_BITS) // _ENTRIES)]
    for start, size in tables:
        leaf = _ACCESSED | (_TABLE_OR_PAGE if size == _PAGE_BYTES else _BLOCK)
        parts = range(start, start + size * _ENTRIES, size)
        whole = {x for low, high in data for x in parts if low <= x <= high - size}
        partial = {edge - edge % size for span in data for edge in span if edge % size}
        for part in parts:
            if part in partial:
                entries.append(at + len(tables) * _PAGE_BYTES | _TABLE_OR_PAGE)
                tables.append((part, size // _ENTRIES))
            else:
                entries.append(part | leaf | (_NEVER_EXECUTE if part in whole else 0))
    return struct.pack(f"<{len(entries)}Q", *entries)
