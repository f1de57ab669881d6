"""Tensor values that a spec types out or keeps in a .npy file."""

import errno
import math
from pathlib import Path
from typing import Any

import numpy as np

from optest.files.validation import Invalid, KeyPath
from optest.model.case import TensorInfo
from optest.model.packing import PACKINGS
from optest.model.types import ALL_FLOATS, INTEGER_RANGE, PRECISION, TYPES, Array


def typed_values(data: Any, keys: KeyPath) -> Array:
    """float64, in the shape of the nesting."""
    _check_numbers(data, keys)
    try:
        return np.array(data, np.float64)
    except ValueError:
        raise Invalid(keys, "nested lists differ in length or depth") from None
    except OverflowError:
        raise Invalid(keys, "a value is too large for any type") from None


def file_values(path: Path, keys: KeyPath) -> Array:
    """Mapped, not read, so that a file over the size limit costs nothing."""
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError(f"{path} cannot be mapped") from None
        raise Invalid(keys, f"{path} cannot be read: {error.strerror}") from None
    except Exception as error:  # NumPy's header parser lets several kinds through
        raise Invalid(keys, f"{path} is not a .npy file of numbers: {error}") from None
    if values.dtype.kind not in "biuf":
        raise Invalid(keys, f"{path} holds {values.dtype}, not numbers")
    return np.asarray(values)


def fitted(values: Array, info: TensorInfo, keys: KeyPath) -> Array:
    """The values in the tensor's shape, once they are known to fit its shape and type."""
    shape = list(info.shape)
    if values.size != info.size:
        raise Invalid(keys, f"shape {shape} needs {info.size} values, but there are {values.size}")
    if values.ndim > 1 and values.shape != info.shape:
        raise Invalid(keys, f"the values are nested as {list(values.shape)}, but shape is {shape}")
    holds_less_than_its_storage = info.dtype == "int64" or info.dtype in PACKINGS
    if values.dtype.name != TYPES[info.dtype].stored_as or holds_less_than_its_storage:
        _check_range(values.astype(np.float64).ravel(), info.dtype, keys)
    return values.reshape(info.shape)


def _check_numbers(data: Any, keys: KeyPath) -> None:
    if isinstance(data, list | tuple):
        for position, item in enumerate(data):
            if type(item) not in (int, float):
                _check_numbers(item, (*keys, position))
    elif not isinstance(data, int | float):
        found = "an empty value" if data is None else repr(data)[:40]
        raise Invalid(keys, f"{found} is not a number; write numbers unquoted, between commas")


def _check_range(values: Array, dtype: str, keys: KeyPath) -> None:
    if dtype in ALL_FLOATS:
        precision = PRECISION[dtype]
        # From half a unit in the last place above the largest, a value rounds to infinity.
        half_ulp = math.ldexp(precision.unit_roundoff, math.frexp(precision.largest)[1] - 1)
        outside = (np.abs(values) >= precision.largest + half_ulp) & np.isfinite(values)
        holds = f"magnitudes up to {precision.largest:g}"
    else:
        low, high = INTEGER_RANGE[dtype]
        outside = (values < low) | (values > high) | (values != np.rint(values))
        holds = f"whole numbers from {low} to {high}"
    if outside.any():
        position = int(outside.argmax())
        cause = f"{values[position]:.12g} is outside {dtype}, which holds {holds}"
        raise Invalid((*keys, position), cause)
