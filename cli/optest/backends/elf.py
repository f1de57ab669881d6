"""The little of an ELF executable that loading it needs: its entry and program headers."""

import struct
from typing import NamedTuple

LOAD, INTERPRETER, THREAD_LOCALS = 1, 3, 7
AARCH64 = 183


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    file_bytes: int
    memory_bytes: int


class Executable(NamedTuple):
    machine: int
    entry: int
    headers_offset: int
    segments: list[Segment]

    @property
    def has_thread_locals(self) -> bool:
        return any(segment.kind == THREAD_LOCALS for segment in self.segments)

    @property
    def is_dynamic(self) -> bool:
        return any(segment.kind == INTERPRETER for segment in self.segments)


def parse(image: bytes) -> Executable:
    """Raises ValueError for anything but little-endian ELF."""
    if image[:4] != b"\x7fELF" or image[5] != 1:
        raise ValueError("not a little-endian ELF file")
    is_64_bit = image[4] == 2
    header = "<18xH4xQQ14xHH" if is_64_bit else "<18xH4xII10xHH"
    machine, entry, offset, size, count = struct.unpack_from(header, image)
    segments = []
    for position in range(offset, offset + size * count, size):
        if is_64_bit:
            segments.append(Segment(*struct.unpack_from("<IIQQ8xQQ", image, position)))
        else:
            kind, *extent, flags = struct.unpack_from("<III4xIII", image, position)
            segments.append(Segment(kind, flags, *extent))
    return Executable(machine, entry, offset, segments)
