"""What the faults of this set share. All are in operators or types of suite 2."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import registry
from second.shared import F16, F32, FLOAT, QUANT, clamp, tensor

from optest import Case, Tensor
from optest.model.types import STORAGE, Array

Attrs = dict[str, Any]
Spec = dict[str, Any]
Result = Array | dict[str, Array] | None
Body = Callable[[Case, Tensor, Attrs], Result]
T = TypeVar("T")

BF16, S16 = "bfloat16", "qsymm16"
ALL_FLOAT = (F32, F16, BF16)
BASIC = (*FLOAT, *QUANT, "int32")
TWO_BYTES = (F16, BF16, S16, "qasymm16")
PLAIN = (*BASIC, "int64", "bool", BF16, S16, "qasymm16", "qsymm8")

FAST_PATH = "fast path"
BLOCKING = "blocking"
NARROW = "narrow accumulator"
CANCELLATION = "cancellation"
TAIL = "vector tail"
ATTRIBUTE = "attribute, window"
LAYOUT = "layout, axis"
QUANTISATION = "quantisation"
PRECISION = "low precision"
MEMORY = "memory"
SPECIAL = "special values"

bf16 = functools.partial(tensor, BF16)
s16 = functools.partial(tensor, S16, scale=0.001)


def fault(
    op: str,
    kind: str,
    types: str | tuple[str, ...],
    inputs: dict[str, Spec],
    out: Spec | None = None,
    **attrs: Any,
) -> Callable[[Body], registry.Kernel]:
    """Registers a fault of non-empty cases. `types` are those of the witness's first input."""
    reached = (types,) if isinstance(types, str) else types
    lead = next(iter(inputs))
    witness: Spec = {"inputs": inputs, "attrs": attrs}
    if out:
        witness["outputs"] = {"output": out}

    def register(body: Body) -> registry.Kernel:
        @functools.wraps(body)
        def dispatch(case: Case) -> Result:
            tensors = (*case.inputs.values(), *case.outputs.values())
            if case.inputs[lead].dtype not in reached or any(t.size == 0 for t in tensors):
                return None
            with np.errstate(all="ignore"):
                return body(case, case.inputs[lead], case.attrs)

        return registry.fault(op, kind, **witness)(dispatch)

    return register


def slip(wrong: T, sound: T) -> T:
    """The faulty step of a kernel that is written out, beside what it should have been."""
    return wrong


def ints(*values: int, dtype: str = "int32") -> Spec:
    return {"dtype": dtype, "shape": [len(values)], "data": list(values)}


def stored(case: Case, values: Array, name: str = "output") -> Array:
    """Real values as an output holds them."""
    out = case.outputs[name]
    values = np.reshape(values, out.shape)
    if out.dtype not in ALL_FLOAT:
        limits = np.iinfo(STORAGE[out.dtype])
        codes = np.rint(np.nan_to_num(values / out.scale)) + out.zero_point
        values = np.clip(codes, limits.min, limits.max)
    return np.array(values, order="C").astype(STORAGE[out.dtype])


def activated(case: Case, values: Array) -> Array:
    return stored(case, clamp(case, values))


def rounded_to(dtype: str, values: Array) -> Array:
    return np.asarray(values).astype(STORAGE[dtype]).astype(np.float64)


def truncated_to_bfloat16(values: Array) -> Array:
    bits = np.array(values, np.float32).view(np.uint32)
    return (bits & np.uint32(0xFFFF0000)).view(np.float32).astype(np.float64)


def wrapped(values: Array, bits: int) -> Array:
    return (values + 2.0 ** (bits - 1)) % 2.0**bits - 2.0 ** (bits - 1)


def in_blocks(values: Array, size: int, fill: float = 0) -> Array:
    """The last axis as [blocks, size], with the last block filled up."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % size)]
    return np.pad(values, widths, constant_values=fill).reshape(*values.shape[:-1], -1, size)


def finite(*arrays: Array) -> bool:
    return all(np.isfinite(values).all() for values in arrays)
