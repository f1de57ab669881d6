"""The payloads that the C runner reads and writes. kernels/runner/request.c is the other side."""

import struct
from functools import lru_cache
from typing import Any, NamedTuple

from optest.backends.worker.deployment import Meter
from optest.backends.worker.layout import Arrangement, Layout, Placed
from optest.backends.worker.memory import Image
from optest.backends.worker.steps import Role, Step
from optest.model.case import Case
from optest.model.kernels import ANY_TYPE, Kernel, words_of
from optest.model.quantisation import PerBlock
from optest.model.targets import Target
from optest.model.types import TYPES
from optest.model.variants import Variant
from optest.ops.registry import usual_name

TYPE_CODES = {name: row.code for name, row in TYPES.items()}
FIRST_SCRATCH_SLOT = 40
FIRST_KEPT_SLOT = FIRST_SCRATCH_SLOT + 16 * 128
MAX_REASON_BYTES = 1024
# It may end in the path of a library.
MAX_FAULT_BYTES = 8192
MAX_TRACE_BYTES = 1 << 28

REPLY_HEAD = struct.Struct("<II")
SAMPLE = struct.Struct("<QQ")
FAULT = struct.Struct("<IIiiQ")

_NO_KERNEL, _TRACE = 0xFFFFFFFF, 0xFFFFFFFE
# A request's place in its case. One that FOLLOWS is skipped once a step before it has failed, and
# a refusal is no failure of one that MAY_BE_REFUSED. MARKS_END prints END_OF_CASE.
FOLLOWS, MAY_BE_REFUSED, MARKS_END = 1, 2, 4

_METER_CODES = {None: 0, Meter.TIME: 1, Meter.INSTRUCTIONS: 2}
_START = struct.Struct("<III")
_NO_BLOCKS = bytes(12)
_WORDS_PER_KERNEL = 7
_INTS, _FLOATS, _STRING = range(3)


class Hello(NamedTuple):
    library: str
    version: str
    # AT_HWCAP, with AT_HWCAP2 above it.
    capabilities: int
    kernels: list[Kernel]


def read_hello(payload: bytearray) -> Hello:
    """Raises ValueError."""
    capabilities = int.from_bytes(payload[:16], "little")
    library, version, *words, _ = payload[16:].decode(errors="replace").split("\0")
    types = {code: name for name, code in TYPE_CODES.items()} | {0: ANY_TYPE}
    rows = zip(*[iter(words)] * _WORDS_PER_KERNEL, strict=True)
    kernels = [
        Kernel(
            name=name,
            op=_usual_name(op),
            dtype=types.get(int(code), code),
            number=number,
            prepares=bool(prepares),
            features=words_of(features),
            limits=limits,
            tile=tile,
        )
        for number, (name, op, code, prepares, features, limits, tile) in enumerate(rows)
    ]
    return Hello(library, version, capabilities, kernels)


def features_in(hello: Hello, target: Target) -> frozenset[str]:
    bits = {name: feature.capability_bit for name, feature in target.features.items()}
    return frozenset(name for name, bit in bits.items() if hello.capabilities >> bit & 1)


def _usual_name(op: str) -> str:
    """A kernel may be registered under an alias, or for an operator of another project."""
    try:
        return usual_name(op)
    except LookupError:
        return op


class Caller:
    """Makes the calls of one case in one variant, which differ in their buffers."""

    def __init__(
        self,
        case: Case,
        kernel: Kernel,
        variant: Variant,
        arrangement: Arrangement,
        meter: Meter | None = None,
        samples: int = 0,
    ) -> None:
        self._case, self._arrangement = case, arrangement
        head = _words(kernel.number, *_applied(variant), _METER_CODES[meter], samples)
        self._head = head + _string(case.op)
        attrs = [_attribute(name, value) for name, value in case.attrs.items() if value is not None]
        self._attrs = _words(len(attrs)) + b"".join(attrs)
        self._tensors = b""
        self._laid_out: dict[tuple[bool, bool], tuple[Layout, bytes]] = {}

    def call(self, step: Step, place: int = 0) -> tuple[bytes, Image]:
        """The request, and the bytes that follow it."""
        to_prepare = step.role is Role.PREPARE
        layout, described = self._layout(to_prepare, against_end=True)
        if not (step.against_end or layout.is_reversible):
            layout, described = self._layout(to_prepare, against_end=False)
        request = _START.pack(to_prepare, place, step.against_end) + described
        return request, Image(layout, step.case, against_end=step.against_end)

    def _layout(self, to_prepare: bool, *, against_end: bool) -> tuple[Layout, bytes]:
        if (key := (to_prepare, against_end)) not in self._laid_out:
            layout = Layout(
                self._case, self._arrangement, against_end=against_end, to_prepare=to_prepare
            )
            tensors = layout.inputs + layout.outputs
            self._tensors = self._tensors or b"".join(map(_tensor, tensors))
            sizes = [placed.end - placed.start for placed in layout.buffers]
            places = [word for placed in tensors for word in (placed.buffer, placed.offset)]
            buffers = _words(len(sizes), *sizes, len(layout.inputs), len(tensors), *places)
            self._laid_out[key] = layout, self._head + buffers + self._tensors + self._attrs
        return self._laid_out[key]


def describe_probe(variant: Variant) -> bytes:
    """A request that only asks whether the runner can be set to this variant."""
    return _without_case(_NO_KERNEL, variant)


def describe_trace_request() -> bytes:
    return _without_case(_TRACE, Variant())


def _without_case(question: int, variant: Variant) -> bytes:
    nothing = _words(0, 0) + _string("") + _words(0, 0, 0, 0)
    return _words(0, 0, 0, question, *_applied(variant)) + nothing


def _applied(variant: Variant) -> tuple[int, int, int]:
    """The axes that the runner itself applies."""
    return variant.vl or 0, variant.svl or 0, variant.threads or 1


def _tensor(placed: Placed) -> bytes:
    info, rank, channels = placed.info, len(placed.shape), len(placed.info.channel_scales)
    described = struct.pack(
        f"<2Ii{3 + 2 * rank}I{1 + channels}f",
        *(TYPE_CODES[info.dtype], info.constant, info.zero_point),
        *(info.channel_axis, rank, *info.shape, *placed.strides, channels),
        *(info.scale, *info.channel_scales),
    )
    return _string(placed.name) + described + (_blocks(info.blocks) if info.blocks else _NO_BLOCKS)


def _blocks(blocks: PerBlock) -> bytes:
    """Their size, then the scales and the zero points that the tensor's bytes do not hold."""
    apart = {} if blocks.packing.parts else blocks.parameters
    described = _words(blocks.size)
    for name, code in (("scales", "<f4"), ("zero_points", "u1")):
        raw = apart[name].astype(code).tobytes() if name in apart else b""
        described += _words((len(raw) + 3) // 4) + raw + bytes(-len(raw) % 4)
    return described


def _attribute(name: str, value: Any) -> bytes:
    if isinstance(value, str):
        return _string(name) + _words(_STRING) + _string(value)
    values = value if isinstance(value, tuple) else (value,)
    kind, code = (_FLOATS, "f") if values and isinstance(values[0], float) else (_INTS, "i")
    return _string(name) + struct.pack(f"<II{len(values)}{code}", kind, len(values), *values)


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


@lru_cache(maxsize=1024)
def _string(text: str) -> bytes:
    raw = text.encode()
    words = len(raw) // 4 + 1
    return _words(words) + raw.ljust(4 * words, b"\0")
