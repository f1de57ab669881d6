"""Names and small steps that the faults of the classic operators share."""

import math
from typing import Any

import numpy as np
from second.shared import right, weights_of

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

Attrs = dict[str, Any]
Result = Array | None

FAST_PATH = "fast path"
BLOCKING = "blocking"
NARROW = "narrow accumulator"
CANCELLATION = "cancellation"
TAIL = "vector tail"
ATTRIBUTE = "attribute, window"
QUANTISATION = "quantisation"
PRECISION = "low precision"
STATE = "state"
SPECIAL = "special values"
PROCESSOR = "processor"


def lanes(t: Tensor) -> int:
    """How many elements fill a 128-bit register."""
    return 16 // t.data.itemsize


def is_hybrid(case: Case) -> bool:
    return case.inputs["input"].dtype == "float32" and weights_of(case).dtype != "float32"


def channels_last(case: Case) -> bool:
    return case.attrs["layout"] == "nhwc"


def is_last(axis: int, t: Tensor) -> bool:
    return axis % t.rank == t.rank - 1


def in_tail(length: int, step: int) -> Array:
    return np.arange(length) >= length - length % step


def spliced(case: Case, where: Array, wrong: Array) -> Array:
    """The right output, except where the faulty code runs."""
    return np.where(where, wrong, right(case))


def as_rows(t: Tensor, axis: int) -> Array:
    """Real values, in rows that span the axis and all after it."""
    return t.real().reshape(-1, math.prod(t.shape[axis:]))


def single(values: Array | float) -> Array:
    return np.asarray(values).astype(np.float32)


def running_sum(values: Array, dtype: type) -> Array:
    """Sums along axis 0 in order, with every partial sum rounded to the type."""
    return np.add.accumulate(values.astype(dtype), axis=0, dtype=dtype)[-1].astype(np.float64)


def in_steps(values: Array, step: int) -> Array:
    """Rows as [iteration, row, lane], filled up with zeros."""
    filled = np.pad(values, ((0, 0), (0, -values.shape[1] % step)))
    return filled.reshape(len(values), -1, step).swapaxes(0, 1)
