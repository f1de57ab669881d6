"""Frames between optest and a worker: a magic word, a kind, a length and the payload."""

import struct
from enum import IntEnum

MAGIC = b"OPT1"
HEADER = struct.Struct("<4sII")


class Frame(IntEnum):
    HELLO = 1
    REQUEST = 2
    REPLY = 3
    FAULT = 4


def header(kind: Frame, length: int) -> bytes:
    return HEADER.pack(MAGIC, kind, length)
