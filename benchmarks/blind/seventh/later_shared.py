"""Registration, storage and witness tensors for the `later_` files."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import registry
from ml_dtypes import bfloat16
from msgspec import structs
from second.shared import F16, F32, STORED, clamp, tensor

import optest
from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

Result = Array | dict[str, Array] | None
Kernel = Callable[[Case, Tensor], Result]

BF16, S16, U16, I32, BOOL = "bfloat16", "qsymm16", "qasymm16", "int32", "bool"
FLOATS = (F32, F16, BF16)
FAST, BLOCKING, NARROW = "fast path", "blocking", "narrow accumulator"
CANCELLATION, TAIL, ATTRIBUTE = "cancellation", "vector tail", "attribute, window"
LAYOUT, QUANTISATION, PRECISION = "layout, axis", "quantisation", "low precision"
SPECIAL = "special values"

_STORED = {**STORED, BF16: bfloat16, S16: np.int16, U16: np.uint16}

bf16 = functools.partial(tensor, BF16)
flags = functools.partial(tensor, BOOL)


def fault(
    op: str,
    kind: str,
    types: str | tuple[str, ...],
    inputs: dict[str, Any],
    out: dict[str, Any] | None = None,
    **attrs: Any,
) -> Callable[[Kernel], registry.Kernel]:
    """Registers a fault of non-empty cases. The witness's first input is the one of `types`."""
    lead = next(iter(inputs))
    allowed = (types,) if isinstance(types, str) else types
    witness = {"inputs": inputs, "attrs": attrs} | ({"outputs": {"output": out}} if out else {})

    def register(kernel: Kernel) -> registry.Kernel:
        @functools.wraps(kernel)
        def dispatch(case: Case) -> Result:
            tensors = (*case.inputs.values(), *case.outputs.values())
            if case.inputs[lead].dtype not in allowed or any(t.size == 0 for t in tensors):
                return None
            with np.errstate(all="ignore"):
                return kernel(case, case.inputs[lead])

        return registry.fault(op, kind, **witness)(dispatch)

    return register


def ints(*values: int) -> dict[str, Any]:
    return {"dtype": I32, "data": list(values)}


def all_right(case: Case, attrs: dict[str, Any] | None = None, **inputs: Array) -> dict[str, Array]:
    """Every right output, with some attributes and stored inputs replaced."""
    tensors = dict(case.inputs)
    for name, data in inputs.items():
        tensors[name] = tensors[name].holding(data.astype(tensors[name].data.dtype))
    altered = structs.replace(case, inputs=tensors, attrs={**case.attrs, **(attrs or {})})
    return {name: np.array(data, order="C") for name, data in optest.reference(altered).items()}


def rounded(values: Array, dtype: str) -> Array:
    return np.asarray(values).astype(_STORED[dtype]).astype(np.float64)


def truncated_to_bf16(values: Array) -> Array:
    bits = np.array(values, np.float32).view(np.uint32)
    return np.asarray(bits & np.uint32(0xFFFF0000)).view(np.float32).astype(np.float64)


def stored(case: Case, values: Array) -> Array:
    """Real values as the output holds them, after any clamp."""
    out = case.outputs["output"]
    values = np.reshape(clamp(case, values), out.shape)
    if out.dtype not in FLOATS:
        limits = np.iinfo(_STORED[out.dtype])
        codes = np.rint(np.nan_to_num(values / out.scale)) + out.zero_point
        values = np.clip(codes, limits.min, limits.max)
    return np.array(values, order="C").astype(_STORED[out.dtype])


def rows(values: Array) -> Array:
    return values.reshape(-1, values.shape[-1])


def wrapped(values: Array, bits: int) -> Array:
    return (values + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def additive(mask: Tensor) -> Array:
    return np.where(mask.data, 0.0, -np.inf) if mask.dtype == BOOL else mask.real()


def half_lane_sum(values: Array) -> Array:
    """The sum along the last axis, in eight float16 lanes that are added up exactly."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % 8)]
    vectors = np.pad(values, widths).reshape(*values.shape[:-1], -1, 8).astype(np.float16)
    lanes = np.add.accumulate(vectors, axis=-2, dtype=np.float16)[..., -1, :]
    return lanes.astype(np.float64).sum(-1, keepdims=True)
