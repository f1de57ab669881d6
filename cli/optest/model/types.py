"""Tensor element types. Each is one row of TYPES, and the other tables here are made from those."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from optest.model.errors import suggestion
from optest.model.suites import FIRST_SUITE

Array = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Precision:
    """Of a floating-point type."""

    # Of the significand, with the hidden one.
    bits: int
    smallest_normal: float
    largest: float
    # Enough to print a value.
    decimal_digits: int
    # So far from zero that a one-pass variance cancels, while a spread of 2 still shows.
    large_offset: float

    @cached_property
    def unit_roundoff(self) -> float:
        return 2.0**-self.bits

    @cached_property
    def smallest_subnormal(self) -> float:
        return 2 * self.unit_roundoff * self.smallest_normal


@dataclass(frozen=True, kw_only=True)
class ElementType:
    name: str
    spellings: tuple[str, ...]
    # Its `optest_dtype` in optest.h.
    code: int
    # NumPy's name for the type of its stored values.
    stored_as: str
    # A type has one of these two.
    precision: Precision | None = None
    integer_range: tuple[int, int] | None = None
    # What a fill spans by default, where that is not the whole range.
    usual_range: tuple[int, int] | None = None
    quantised: Literal["asymmetric", "symmetric", "per_channel", "per_block"] | None = None
    # (atol, rtol) for values typed in a spec, which have few digits. These are NNAPI's.
    typed_tolerance: tuple[float, float]
    suite: int = FIRST_SUITE

    @cached_property
    def storage(self) -> np.dtype[Any]:
        if self.stored_as == "bfloat16":
            # Only a run with such a tensor waits for the import.
            import ml_dtypes

            storage: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
            return storage
        return np.dtype(self.stored_as)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest finite stored values."""
        if self.precision:
            return -self.precision.largest, self.precision.largest
        assert self.integer_range
        return self.integer_range


BFLOAT16 = Precision(
    bits=8,
    smallest_normal=2.0**-126,
    largest=2.0**128 - 2.0**120,
    decimal_digits=4,
    large_offset=100,
)


def _packed(name: str, code: int, low: int, high: int, *spellings: str) -> ElementType:
    """A type whose bytes are as `model.packing` says. Its stored values are its codes, unpacked."""
    return ElementType(
        name=name,
        spellings=spellings,
        code=code,
        stored_as="int8" if low < 0 else "uint8",
        integer_range=(low, high),
        # No quantiser gives −128, and kernels that negate a byte rely on that.
        usual_range=(max(low, -127), high),
        quantised="per_channel" if name.endswith("per_channel") else "per_block",
        typed_tolerance=(0, 0),
        suite=2,
    )


_ROWS = (
    ElementType(
        name="float32",
        spellings=("f32", "fp32", "float", "single"),
        code=1,
        stored_as="float32",
        precision=Precision(
            bits=24,
            smallest_normal=2.0**-126,
            largest=2.0**128 - 2.0**104,
            decimal_digits=9,
            large_offset=10_000,
        ),
        usual_range=(-1, 1),
        typed_tolerance=(1e-5, 5 * 2.0**-23),
    ),
    ElementType(
        name="float16",
        spellings=("f16", "fp16", "half"),
        code=2,
        stored_as="float16",
        precision=Precision(
            bits=11, smallest_normal=2.0**-14, largest=65504.0, decimal_digits=6, large_offset=1000
        ),
        usual_range=(-1, 1),
        typed_tolerance=(5 * 2.0**-10, 5 * 2.0**-10),
    ),
    ElementType(
        name="int32",
        spellings=("i32", "s32"),
        code=3,
        stored_as="int32",
        integer_range=(-(2**31), 2**31 - 1),
        usual_range=(-100, 100),
        typed_tolerance=(0, 0),
    ),
    ElementType(
        name="bool",
        spellings=("bool8", "boolean"),
        code=4,
        stored_as="bool",
        integer_range=(0, 1),
        typed_tolerance=(0, 0),
    ),
    ElementType(
        name="qasymm8",
        spellings=("quant8_asymm", "quant8", "quint8", "qu8", "uint8", "u8"),
        code=5,
        stored_as="uint8",
        integer_range=(0, 255),
        quantised="asymmetric",
        typed_tolerance=(1, 0),
    ),
    ElementType(
        name="qasymm8_signed",
        spellings=("quant8_asymm_signed", "quant8_signed", "qint8", "qs8", "int8", "s8", "i8"),
        code=6,
        stored_as="int8",
        integer_range=(-128, 127),
        quantised="asymmetric",
        typed_tolerance=(1, 0),
    ),
    ElementType(
        name="qsymm8_per_channel",
        spellings=("quant8_symm_per_channel",),
        code=7,
        stored_as="int8",
        integer_range=(-128, 127),
        usual_range=(-127, 127),
        quantised="per_channel",
        typed_tolerance=(1, 0),
    ),
    ElementType(
        name="bfloat16",
        spellings=("bf16",),
        code=8,
        stored_as="bfloat16",
        precision=BFLOAT16,
        usual_range=(-1, 1),
        typed_tolerance=(5 * 2.0**-7, 5 * 2.0**-7),
        suite=2,
    ),
    ElementType(
        name="int64",
        spellings=("i64", "s64"),
        code=9,
        stored_as="int64",
        # References and the judge work in float64, where each of these differs from every other
        # int64. A spec with a value beyond them is refused.
        integer_range=(1 - 2**53, 2**53 - 1),
        usual_range=(-100, 100),
        typed_tolerance=(0, 0),
        suite=2,
    ),
    ElementType(
        name="qsymm16",
        spellings=("quant16_symm", "qint16", "qs16", "int16", "s16", "i16"),
        code=10,
        stored_as="int16",
        integer_range=(-(2**15), 2**15 - 1),
        quantised="symmetric",
        typed_tolerance=(1, 0),
        suite=2,
    ),
    ElementType(
        name="qasymm16",
        spellings=("quant16_asymm", "quint16", "qu16", "uint16", "u16"),
        code=11,
        stored_as="uint16",
        integer_range=(0, 2**16 - 1),
        quantised="asymmetric",
        typed_tolerance=(1, 0),
        suite=2,
    ),
    ElementType(
        name="qsymm8",
        spellings=("quant8_symm",),
        code=12,
        stored_as="int8",
        integer_range=(-128, 127),
        usual_range=(-127, 127),
        quantised="symmetric",
        typed_tolerance=(1, 0),
        suite=2,
    ),
    _packed(
        "qsymm4_per_channel", 13, -8, 7, "int4", "i4", "s4", "qs4", "int4_per_channel", "qsi4cx"
    ),
    _packed("qsymm4_per_block", 14, -8, 7, "int4_per_block", "qsi4c32"),
    _packed("qasymm4_per_block", 15, 0, 15, "uint4", "u4", "uint4_per_block"),
    _packed("q8_0", 16, -128, 127),
    _packed("q4_0", 17, -8, 7),
    _packed("q4_k", 18, 0, 15),
    _packed("q6_k", 19, -32, 31),
    _packed("mxfp4", 20, 0, 15),
)

TYPES = {row.name: row for row in _ROWS}


class _Storage(Mapping[str, np.dtype[Any]]):
    """Each type's `storage`, which is not made until it is asked for."""

    def __getitem__(self, name: str) -> np.dtype[Any]:
        return TYPES[name].storage

    def __iter__(self) -> Iterator[str]:
        return iter(TYPES)

    def __len__(self) -> int:
        return len(TYPES)


STORAGE = _Storage()
PRECISION = {row.name: row.precision for row in _ROWS if row.precision}
INTEGER_RANGE = {row.name: row.integer_range for row in _ROWS if row.integer_range}
# For asking what kind of type a tensor has.
ALL_FLOATS = tuple(PRECISION)
ALL_QUANTISED = tuple(row.name for row in _ROWS if row.quantised)
# Suite 1's operators and spaces are made from these, so they never grow.
FLOATS = ("float32", "float16")
ASYMMETRIC = ("qasymm8", "qasymm8_signed")
QUANTISED = (*ASYMMETRIC, "qsymm8_per_channel")
PER_CHANNEL = "qsymm8_per_channel"

_BY_SPELLING = {spelling: row.name for row in _ROWS for spelling in (row.name, *row.spellings)}

# Types of ONNX, NumPy and ggml that have no row.
_LACKING = re.compile(
    r"(float|fp|f)(64|[468](_?e\dm\d\w*)?)|e\dm\d\w*|double|complex\d*|string|tf32"
    r"|(uint|u)(2|32|64)|(int|i)2|[it]?q[1-8]_([01k]|k_[sml]|xxs|xs|s|m|nl)|mxfp[68]|nv?fp?4"
)


def dtype_named(spelling: str) -> str | None:
    """The type that a spelling such as `fp32` or `TENSOR_QUANT8_ASYMM` means."""
    return _BY_SPELLING.get(_plain(spelling))


def no_such_type(spelling: str) -> str:
    """Why `dtype_named` gave None."""
    if _LACKING.fullmatch(_plain(spelling)):
        return f"unsupported type {spelling!r}; optest has {', '.join(TYPES)}"
    return f"unknown type {spelling!r}{suggestion(spelling, TYPES)}"


def _plain(spelling: str) -> str:
    return spelling.lower().replace("-", "_").removeprefix("tensor_")
