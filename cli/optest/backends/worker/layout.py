"""Where each tensor of a native call lies in its buffer, and the buffers in a message."""

from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct, structs

from optest.model.bits import Bytes
from optest.model.case import Case, TensorInfo
from optest.model.packing import PACKINGS
from optest.model.types import STORAGE, Array
from optest.ops.registry import operator_named

# The buffer of a tensor that a prepare step sees without its data.
NO_BUFFER = 0xFFFFFFFF

_ROW_PADDING = 3


class Arrangement(Struct, frozen=True):
    """How a backend's manifest and the variant want buffers laid out."""

    alignment: int = 1
    overread_bytes: int = 0
    buffers: str = "dense"


class Placed(Struct, frozen=True, gc=False):
    name: str
    info: TensorInfo
    # Of the array that a kernel gets. If the type is packed, its rows are bytes.
    shape: tuple[int, ...]
    storage: np.dtype[Any]
    strides: tuple[int, ...]
    is_padded: bool
    is_input: bool
    is_written: bool
    buffer: int = NO_BUFFER
    # Its buffer's extent in the message.
    start: int = 0
    end: int = 0
    # The tensor's extent in its buffer, in bytes.
    offset: int = 0
    span: int = 0

    def view(self, memory: Bytes, at: int = 0) -> Array:
        itemsize = self.storage.itemsize
        strides = [stride * itemsize for stride in self.strides] if self.is_padded else None
        return np.ndarray(self.shape, self.storage, memory, at, strides)


class Layout:
    def __init__(
        self, case: Case, arrangement: Arrangement, *, against_end: bool, to_prepare: bool
    ) -> None:
        self.to_prepare = to_prepare
        self._arrangement, self._against_end = arrangement, against_end
        self.buffers: list[Placed] = []
        self.size = 0
        # Each tensor fills its buffer, so the layout serves against either guard.
        self.is_reversible = against_end and arrangement.buffers != "misaligned"
        shared = operator_named(case.op).in_place if case.in_place and not to_prepare else None
        self.inputs = [
            self._place(name, tensor, is_input=True, is_written=name == shared)
            for name, tensor in case.inputs.items()
        ]
        self.outputs: list[Placed] = []
        for name, info in case.outputs.items():
            if shared and not self.outputs:
                source = next(placed for placed in self.inputs if placed.name == shared)
                self.outputs.append(structs.replace(source, name=name, info=info))
            else:
                self.outputs.append(self._place(name, info, is_input=False, is_written=True))

    def _place(self, name: str, info: TensorInfo, *, is_input: bool, is_written: bool) -> Placed:
        arrangement = self._arrangement
        shape, storage, unit = info.shape, STORAGE[info.dtype], 1
        if packing := PACKINGS.get(info.dtype):
            shape = (*shape[:-1], packing.row_bytes(shape[-1]))
            storage, unit = np.dtype(np.uint8), packing.alignment
        padding = _ROW_PADDING * unit if arrangement.buffers == "padded" else 0
        strides, elements = _strides(shape, padding)
        is_padded = bool(padding and elements) and len(shape) > 1
        described = (name, info, shape, storage, strides, is_padded, is_input, is_written)
        if self.to_prepare and not info.constant:
            return Placed(*described)
        span = elements * storage.itemsize
        # The guards are page-aligned, so the distance from one decides a pointer's alignment.
        alignment, skew = max(arrangement.alignment, unit * storage.itemsize), 0
        if arrangement.buffers == "misaligned":
            alignment, skew = 2 * alignment, alignment
        offset, size = skew, skew + span + arrangement.overread_bytes
        if self._against_end:
            offset, size = 0, span + arrangement.overread_bytes
            size += (skew - size) % alignment
        placed = Placed(*described, len(self.buffers), self.size, self.size + size, offset, span)
        self.buffers.append(placed)
        self.size += size
        self.is_reversible &= size == span
        return placed


@lru_cache(maxsize=1024)
def _strides(shape: tuple[int, ...], row_padding: int) -> tuple[tuple[int, ...], int]:
    """In elements, and the distance from the first element to just past the last."""
    padding = row_padding if len(shape) > 1 else 0
    strides, step = [1] * len(shape), 1
    for axis in reversed(range(len(shape))):
        strides[axis] = step
        step *= shape[axis] + (padding if axis == len(shape) - 1 else 0)
    return tuple(strides), 0 if 0 in shape else step - padding
