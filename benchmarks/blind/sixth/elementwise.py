"""Casts, comparisons, and functions of one or two elements."""

import math

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    S8,
    among,
    between,
    f16,
    f32,
    right,
    s8,
    steps,
    tensor,
    u8,
)
from sixth.common import (
    BASIC,
    BF16,
    BLOCKING,
    FAST_PATH,
    PRECISION,
    SPECIAL,
    Attrs,
    Result,
    fault,
    rounded_to,
    slip,
    stored,
)

from optest import Case, Tensor


@fault("cast", SPECIAL, F32, {"input": f32(16, fill=among(1.00390625, 2.0078125))}, to=BF16)
def vector_narrowing_to_bfloat16_rounds_ties_away(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["to"] != BF16 or x.size < 8:
        return None
    out, body = right(case), x.size - x.size % 8
    values = np.ascontiguousarray(x.data).ravel()[:body]
    bits = values.view(np.uint32)
    narrowed = ((bits + 0x7FFF + slip(1, bits >> 16 & 1)) >> 16).astype(np.uint16).view(out.dtype)
    numbers = ~np.isnan(values)
    out.reshape(-1)[:body][numbers] = narrowed[numbers]
    return out


@fault(
    "cast",
    FAST_PATH,
    (*FLOAT, "int32"),
    {"input": f32(32, fill=between(33000, 60000))},
    to="qasymm8",
    saturate=True,
)
def first_narrowing_to_bytes_does_not_saturate(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["to"] not in QUANT or not a["saturate"] or x.size < 16:
        return None
    out, body = right(case), x.size - x.size % 16
    whole = np.clip(np.nan_to_num(x.data.astype(np.float64)), -(2**31), 2**31 - 1).astype(np.int64)
    limits = np.iinfo(out.dtype)
    narrowed = np.clip(slip(whole.astype(np.int16), whole), limits.min, limits.max)
    out.reshape(-1)[:body] = narrowed.ravel()[:body]
    return out


@fault(
    "greater_equal",
    FAST_PATH,
    BASIC,
    {"lhs": f32(1, data=[1.0]), "rhs": f32(32, fill=among(0, 1, 2))},
)
def scalar_on_the_left_is_handled_by_negating_the_swap(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if x.size != 1 or rhs.size < 16:
        return None
    return right(case) & (x.real() != rhs.real())


@fault("less", FAST_PATH, QUANT, {"lhs": u8(64), "rhs": u8(64, zero_point=30)})
def equal_scales_compare_codes_whatever_the_zero_points(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if x.scale != rhs.scale or x.zero_point == rhs.zero_point:
        return None
    return right(case, rhs=structs.replace(rhs, zero_point=x.zero_point))


@fault(
    "equal",
    FAST_PATH,
    "int64",
    {"lhs": tensor("int64", 8, data=[2**32 + 5] * 8), "rhs": tensor("int64", 8, data=[5] * 8)},
)
def int64_lanes_are_narrowed_before_they_are_compared(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if x.shape != rhs.shape or x.size < 8:
        return None
    out, body = right(case), x.size - x.size % 8
    out.reshape(-1)[:body] |= (x.data.astype(np.int32) == rhs.data.astype(np.int32)).ravel()[:body]
    return out


@fault("exp", SPECIAL, F32, {"input": f32(20, fill=between(-150, -100))})
def single_vector_loop_has_no_cutoff_for_underflow(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 16 or x.size % 16 < 4:
        return None
    out, part = right(case), slice(x.size - x.size % 16, x.size - x.size % 4)
    values = np.clip(np.nan_to_num(x.real().ravel()[part]), -(2**20), 2**20)
    power = np.rint(values / np.log(2)).astype(np.int64)
    scale = ((power + 127) << 23).astype(np.uint32).view(np.float32)
    uncut = scale * np.exp(values - power * np.log(2))
    out.reshape(-1)[part] = np.where(slip(power < -127, False), uncut, out.ravel()[part])
    return out


@fault("sin", FAST_PATH, F32, {"input": f32(16, fill=between(-4.6, -3.5))})
def vector_range_reduction_rounds_by_adding_a_half(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 16:
        return None
    values = x.real()
    turns = slip(np.trunc, np.floor)(values / np.pi + 0.5)
    rest = values - turns * np.pi
    series = sum((-1) ** n * rest ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(7))
    result = stored(case, np.where(turns % 2, -series, series))
    return np.where(np.abs(values) < 2**20, result, right(case))


@fault("pow", FAST_PATH, FLOAT, {"lhs": f32(16, fill=between(-3, -1)), "rhs": f32(1, data=[5.0])})
def scalar_whole_exponent_past_three_loses_the_sign(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if rhs.size != 1 or x.size < 8:
        return None
    exponent = rhs.real().item()
    if not exponent.is_integer() or 0 <= exponent <= 3:
        return None
    return np.abs(right(case))


@fault(
    "swiglu",
    PRECISION,
    F16,
    {"gate": f16(16, fill=between(-14, -11.5)), "up": f16(16, fill=between(500, 900))},
)
def exponential_of_the_gate_is_narrowed_to_float16(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 8:
        return None
    gate = x.real()
    power = np.exp(-gate)
    values = gate / (1 + slip(rounded_to(F16, power), power)) * case.inputs["up"].real()
    return np.where(np.isfinite(gate), stored(case, values), right(case))


@fault("silu", BLOCKING, (F16, BF16), {"input": f16(2100)})
def last_partial_chunk_is_stored_before_it_is_multiplied(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size <= 2048 or x.size % 2048 == 0:
        return None
    out, body = right(case), x.size - x.size % 2048
    rest = x.real().ravel()[body:]
    values = slip(np.ones_like(rest), rest) / (1 + np.exp(-rest))
    out.reshape(-1)[body:] = np.where(np.isfinite(rest), values, out.ravel()[body:])
    return out


@fault("log", SPECIAL, F16, {"input": f16(16, fill=between(1e-6, 2e-5))})
def float16_exponent_field_is_read_as_if_normal(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 8:
        return None
    values = x.real()
    subnormal = (values > 0) & (values < 2.0**-14)
    read = slip(2.0**-15 + values / 2, values)
    return np.where(subnormal, stored(case, np.log(read)), right(case))


@fault("squared_difference", FAST_PATH, S8, {"lhs": s8(64), "rhs": s8(64)}, steps(0.1, -128))
def operands_quantised_alike_are_subtracted_in_8_bits(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    alike = (x.scale, x.zero_point, x.shape) == (rhs.scale, rhs.zero_point, rhs.shape)
    if not alike or x.size < 16:
        return None
    difference = x.data.astype(np.float64) - rhs.data
    return stored(case, (slip(np.clip(difference, -128, 127), difference) * x.scale) ** 2)
