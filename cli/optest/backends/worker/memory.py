"""The buffers that a native kernel gets, and what it did to them.

A kernel runs twice: with every buffer against the guard page after it, then against the one
before. Outputs and any slack start with a different poison each time, so an element that holds
the poison both times was never written.
"""

from typing import NamedTuple

import numpy as np

from optest.backends.worker.layout import Layout
from optest.model.bits import Bytes, bytes_of, same_bytes
from optest.model.case import Case
from optest.model.symptom import Kind, Symptom
from optest.model.types import Array

# As floats, a NaN and a huge number. As 8-bit integers, two values far apart.
POISON = {True: 0xFF, False: 0x7B}

_POISON_BYTES = 1 << 18
_POISONS = {end: memoryview(bytes([byte]) * _POISON_BYTES) for end, byte in POISON.items()}


class Damage(NamedTuple):
    message: str
    symptom: Symptom


class Image:
    """All of a call's buffers, end to end. They are sent in pieces, so a tensor is not copied."""

    def __init__(self, layout: Layout, case: Case, *, against_end: bool) -> None:
        self.layout, self.against_end = layout, against_end
        self.pieces: list[Bytes] = []
        # By position, what must come back as it was sent. An output counts only if it has padding.
        self._kept: dict[int, Bytes] = {}
        for placed in layout.buffers:
            position = placed.start + placed.offset
            if placed.offset:
                self._add_poison(placed.start, position, is_kept=True)
            data = case.inputs[placed.name].packed() if placed.is_input else None
            if placed.is_padded:
                rows = bytearray([POISON[against_end]]) * placed.span
                if data is not None:
                    placed.view(rows)[...] = data
                self._add(position, rows, is_kept=True)
            elif data is not None:
                stored = bytes_of(np.asarray(data, placed.storage))
                self._add(position, stored, is_kept=not placed.is_written)
            else:
                self._add_poison(position, position + placed.span, is_kept=False)
            if position + placed.span < placed.end:
                self._add_poison(position + placed.span, placed.end, is_kept=True)

    def take_outputs(self, returned: bytearray, earlier: dict[str, Array]) -> dict[str, Array]:
        """Copies out those unlike `earlier`. Between padding, it puts back what was sent."""
        outputs = {}
        for placed in self.layout.outputs:
            position = placed.start + placed.offset
            view = placed.view(returned, position)
            known = earlier.get(placed.name)
            if known is None or not same_bytes(bytes_of(known), bytes_of(view)):
                known = view.copy()
            outputs[placed.name] = known
            if placed.is_padded:
                view[...] = placed.view(self._kept[position])
        return outputs

    def damage(self, returned: bytearray) -> Damage | None:
        """The first change to anything but the outputs, which must have been taken."""
        for start, sent in self._kept.items():
            if not returned.startswith(sent, start):
                after = np.frombuffer(returned, np.uint8, len(sent), start)
                changed = np.frombuffer(sent, np.uint8) != after
                return self._damage_at(start + int(changed.argmax()))
        return None

    def _damage_at(self, position: int) -> Damage:
        placed = next(placed for placed in self.layout.buffers if position < placed.end)
        offset = position - placed.start - placed.offset
        if not 0 <= offset < placed.span:
            return overrun(Kind.WRITE, placed.name, offset)
        remainder, index = offset // placed.storage.itemsize, []
        for stride in placed.strides:
            coordinate, remainder = divmod(remainder, stride)
            index.append(coordinate)
        if index and index[-1] >= placed.shape[-1]:
            message = f"wrote into the padding between the rows of {placed.name}"
            return Damage(message, Symptom(kind=Kind.WRITE, tensor=placed.name))
        message = f"modified its input {placed.name!r}, first at {index}"
        return Damage(message, Symptom(kind=Kind.MODIFIED, tensor=placed.name))

    def _add_poison(self, start: int, end: int, *, is_kept: bool) -> None:
        for position in range(start, end, _POISON_BYTES):
            self._add(position, _POISONS[self.against_end][: end - position], is_kept=is_kept)

    def _add(self, position: int, piece: Bytes, *, is_kept: bool) -> None:
        if is_kept:
            self._kept[position] = piece
        self.pieces.append(piece)


def overrun(kind: Kind, name: str, offset: int) -> Damage:
    """A read or write at an offset outside a tensor."""
    verb = "wrote" if kind is Kind.WRITE else "read"
    side = "before the start" if offset < 0 else "past the end"
    return Damage(f"{verb} {side} of {name}", Symptom(kind=kind, tensor=name))


def never_written(first: Array, second: Array) -> Array | None:
    """Given an output from each of the two runs, its elements that hold the poison in both."""
    bits = f"u{first.itemsize}"
    poisons = [int.from_bytes(bytes([byte]) * first.itemsize) for byte in POISON.values()]
    untouched: Array = (first.view(bits) == poisons[0]) & (second.view(bits) == poisons[1])
    return np.asarray(untouched) if untouched.any() else None
