"""The payloads between optest and a Python worker, in MessagePack."""

from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, structs

from optest.backends.worker.reply import Status
from optest.model.bits import bytes_of
from optest.model.case import Case, Node, Tensor, TensorInfo
from optest.model.kernels import Kernel
from optest.model.symptom import Symptom
from optest.model.types import STORAGE, TYPES, Array

MAX_MESSAGE_CHARACTERS = 4000


class Hello(Struct):
    library: str = ""
    version: str = ""
    # Why the backend cannot be used.
    failure: str = ""
    # The operators that it has, if it says.
    ops: frozenset[str] | None = None
    # The features of later suites that it declares.
    takes: frozenset[str] = frozenset()
    kernels: tuple[Kernel, ...] = ()
    # Whether the file has a `run` for the other cases, and a `prepare` to go with it.
    has_run: bool = True
    prepares: bool = False


class Request(Struct, array_like=True):
    id: str
    op: str
    # A prepare step gets the bytes of the constant ones only.
    inputs: dict[str, tuple[TensorInfo, memoryview | None]]
    outputs: dict[str, TensorInfo]
    attrs: dict[str, Any]
    in_place: bool
    threads: int
    # Above 0, the call is timed and returns no outputs.
    samples: int = 0
    nodes: tuple[Node, ...] = ()
    step: int | None = None
    resized: tuple[str, ...] = ()
    # The number of a registered kernel, or None for the file's `run`.
    kernel: int | None = None
    to_prepare: bool = False
    # Other cases may be waiting, so the end of this one's printing is to be marked.
    marks_end: bool = False

    @classmethod
    def of(
        cls, case: Case, samples: int = 0, kernel: int | None = None, *, to_prepare: bool = False
    ) -> "Request":
        inputs = {
            name: (
                tensor.like(constant=tensor.constant),
                memoryview(bytes_of(tensor.data)) if tensor.constant or not to_prepare else None,
            )
            for name, tensor in case.inputs.items()
        }
        described = (
            case.id,
            case.op,
            inputs,
            case.outputs,
            case.attrs,
            case.in_place,
            case.threads,
        )
        return cls(*described, samples, case.nodes, case.step, case.resized, kernel, to_prepare)

    def case(self) -> Case:
        """Its arrays are writable copies."""
        inputs: dict[str, Any] = {
            name: info if raw is None else _holding(info, raw)
            for name, (info, raw) in self.inputs.items()
        }
        nodes = tuple(structs.replace(node, attrs=_with_tuples(node.attrs)) for node in self.nodes)
        return Case(
            id=self.id,
            op=self.op,
            inputs=inputs,
            outputs=self.outputs,
            attrs=_with_tuples(self.attrs),
            in_place=self.in_place,
            threads=self.threads,
            nodes=nodes,
            step=self.step,
            resized=self.resized,
        )


def _with_tuples(attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(x) if isinstance(x, list) else x for name, x in attrs.items()}


def _holding(info: TensorInfo, raw: memoryview) -> Tensor:
    return info.holding(np.frombuffer(raw, STORAGE[info.dtype]).reshape(info.shape).copy())


class Output(Struct, array_like=True):
    numpy_type: str
    shape: tuple[int, ...]
    raw: memoryview

    def array(self) -> Array:
        """Raises ValueError or TypeError."""
        if self.numpy_type not in NUMBER_TYPES:
            raise TypeError(self.numpy_type)
        storage = STORAGE[self.numpy_type] if self.numpy_type in TYPES else self.numpy_type
        # Within the reply, it is not aligned.
        return np.frombuffer(self.raw, storage).reshape(self.shape).copy()


class Answer(Struct, array_like=True):
    status: Status
    message: str = ""
    outputs: dict[str, Output] = {}
    samples: tuple[float, ...] = ()
    symptom: Symptom | None = None
    # Of a prepare step: it returned something other than None.
    has_state: bool = False


def longest_reply(case: Case) -> int:
    """In bytes. It has room for outputs in too wide a type, or in the shape of an input."""
    tensors = (*case.inputs.values(), *case.outputs.values())
    return 16 * sum([tensor.size for tensor in tensors]) + (1 << 20)


NUMBER_TYPES = {np.dtype(order + code).str for code in "?bBhHiIqQefdgFD" for order in "<>"}
NUMBER_TYPES.add("bfloat16")


def numpy_type_of(array: Array) -> str:
    """To NumPy's codes, a type from another package is just so many bytes."""
    return array.dtype.name if array.dtype.kind == "V" else array.dtype.str


encode = msgspec.msgpack.Encoder().encode
decode_hello = msgspec.msgpack.Decoder(Hello).decode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_answer = msgspec.msgpack.Decoder(Answer).decode
