"""Faults in elementwise operators and reductions."""

import numpy as np
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    U8,
    always,
    among,
    between,
    f16,
    f32,
    half,
    output,
    right,
    steps,
    tensor,
    u8,
)
from seventh.later_shared import (
    BOOL,
    FAST,
    I32,
    NARROW,
    PRECISION,
    SPECIAL,
    TAIL,
    Result,
    fault,
    flags,
    stored,
    wrapped,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def in_vectors(case: Case, lanes: int, wrong: Array) -> Array:
    """`wrong` in whole vectors, and the right output in the scalar tail."""
    out = right(case)
    body = out.size // lanes * lanes
    out.reshape(-1)[:body] = np.ravel(wrong)[:body]
    return out


@fault("cast", SPECIAL, F32, {"input": f32(16, fill=always(40000))}, to=U8, saturate=True)
def first_narrowing_to_bytes_does_not_saturate(case: Case, x: Tensor) -> Result:
    if case.attrs["to"] not in QUANT or not case.attrs["saturate"] or x.size < 16:
        return None
    words = np.clip(np.nan_to_num(x.real()), -(2**31), 2**31 - 1).astype(np.int64)
    low = 0 if case.attrs["to"] == U8 else -128
    return in_vectors(case, 16, np.clip(wrapped(words, 16), low, low + 255))


@fault("cast", FAST, (I32, "int64"), {"input": tensor(I32, 16, fill=always(512))}, to=BOOL)
def integers_are_narrowed_to_bytes_before_the_test_for_zero(case: Case, x: Tensor) -> Result:
    if case.attrs["to"] != BOOL or x.size < 16:
        return None
    return in_vectors(case, 16, x.data % 256 != 0)


@fault("exp", SPECIAL, F32, {"input": f32(16, fill=between(-150, -100))})
def unrolled_loop_lets_the_exponent_field_underflow(case: Case, x: Tensor) -> Result:
    values = np.clip(np.nan_to_num(x.real()), -1e6, 0)
    power = np.rint(values / np.log(2))
    fraction = np.array(np.exp(values - power * np.log(2)), np.float32)
    bits = np.array(fraction.view(np.int32) + (power.astype(np.int64) << 23)).astype(np.int32)
    return in_vectors(case, 16, np.where(power < -126, bits.view(np.float32), right(case)))


@fault("erf", PRECISION, F32, {"input": f32(16, fill=between(3, 5))})
def vectors_clamp_the_argument_at_the_half_kernels_limit(case: Case, x: Tensor) -> Result:
    return in_vectors(case, 4, right(case, input=np.array(np.clip(x.data, -2.75, 2.75))))


@fault("pow", FAST, FLOAT, {"lhs": f32(16, fill=between(-3, -1)), "rhs": f32(1, data=[5.0])})
def scalar_exponent_past_the_unrolled_ones_loses_the_sign(case: Case, lhs: Tensor) -> Result:
    rhs = case.inputs["rhs"]
    if rhs.size != 1 or lhs.size < 8:
        return None
    exponent = rhs.real().item()
    if not exponent.is_integer() or exponent in (-1, 0, 1, 2, 3):
        return None
    return right(case, lhs=np.abs(lhs.data))


@fault("round", FAST, F32, {"input": f32(8, fill=always(8388609))})
def magic_number_rounding_has_no_guard_for_large_values(case: Case, x: Tensor) -> Result:
    magic = np.float32(2**23)
    return in_vectors(case, 4, np.copysign(np.abs(x.data) + magic - magic, x.data))


@fault("hard_swish", NARROW, F16, {"input": f16(16, fill=between(12000, 30000))})
def half_product_overflows_before_the_division_by_six(case: Case, x: Tensor) -> Result:
    overflows = np.isinf(half(x.real() * np.clip(x.real() + 3, 0, 6))) & (x.real() > 0)
    return in_vectors(case, 8, np.where(overflows, np.inf, right(case)))


@fault("leaky_relu", FAST, FLOAT, {"input": f32(16)}, alpha=1.5)
def vectors_take_the_larger_of_x_and_alpha_x_for_any_alpha(case: Case, x: Tensor) -> Result:
    if case.attrs["alpha"] <= 1:
        return None
    wrong = stored(case, np.maximum(x.real(), case.attrs["alpha"] * x.real()))
    return in_vectors(case, 8 if x.dtype == F16 else 4, wrong)


@fault(
    "maximum",
    FAST,
    QUANT,
    {"lhs": u8(32), "rhs": tensor(U8, 32, scale=0.02, zero_point=90)},
    steps(0.02, 120),
)
def codes_are_compared_directly_when_only_the_scales_agree(case: Case, lhs: Tensor) -> Result:
    rhs, out = case.inputs["rhs"], output(case)
    if not lhs.scale == rhs.scale == out.scale or lhs.shape != rhs.shape:
        return None
    return in_vectors(case, 16, np.maximum(lhs.data, rhs.data))


@fault(
    "greater",
    FAST,
    (*FLOAT, I32),
    {"lhs": f32(3, 1, fill=always(1)), "rhs": f32(3, 16, fill=among(0, 1))},
)
def broadcast_lhs_negates_the_swapped_comparison(case: Case, lhs: Tensor) -> Result:
    rhs = case.inputs["rhs"]
    if not rhs.rank or rhs.shape[-1] < 8 or (lhs.rank and lhs.shape[-1] != 1):
        return None
    out, body = right(case), rhs.shape[-1] // 8 * 8
    out[..., :body] = ~(rhs.data[..., :body] > lhs.data)
    return out


@fault(
    "select",
    SPECIAL,
    FLOAT,
    {"on_true": f32(4, 16), "on_false": f32(1, fill=always(-np.inf)), "condition": flags(4, 16)},
)
def scalar_alternative_is_blended_by_multiplication(case: Case, on_true: Tensor) -> Result:
    on_false, condition = case.inputs["on_false"], case.inputs["condition"].data
    if on_false.size != 1 or on_true.size < 16:
        return None
    unchosen = np.where(condition, on_false.real(), on_true.real())
    return in_vectors(case, 16, np.where(np.isfinite(unchosen), right(case), np.nan))


@fault("squared_difference", NARROW, QUANT, {"lhs": u8(64), "rhs": u8(64)}, steps(0.11))
def differences_of_like_codes_are_squared_in_signed_16_bits(case: Case, lhs: Tensor) -> Result:
    rhs = case.inputs["rhs"]
    if (lhs.scale, lhs.zero_point) != (rhs.scale, rhs.zero_point):
        return None
    squares = (lhs.data.astype(np.int64) - rhs.data) ** 2
    return in_vectors(case, 16, stored(case, wrapped(squares, 16) * lhs.scale**2))


def reduces_last_axis(case: Case, x: Tensor) -> bool:
    return x.rank > 0 and {axis % x.rank for axis in case.attrs["axes"]} == {x.rank - 1}


@fault("reduce_prod", TAIL, (*FLOAT, I32), {"input": f32(2, 19, fill=between(1.1, 1.5))}, axes=[1])
def overlapping_last_vector_is_multiplied_in_twice(case: Case, x: Tensor) -> Result:
    lanes = 8 if x.dtype == F16 else 4
    if not reduces_last_axis(case, x) or x.shape[-1] < 4 * lanes or x.shape[-1] % lanes == 0:
        return None
    again = x.real()[..., -lanes : x.shape[-1] // lanes * lanes]
    return stored(case, x.real().prod(-1) * again.prod(-1))


@fault("reduce_any", NARROW, BOOL, {"input": flags(2, 256, fill=always(1))}, axes=[1])
def true_bytes_are_counted_in_a_byte(case: Case, x: Tensor) -> Result:
    if not reduces_last_axis(case, x) or x.shape[-1] < 16:
        return None
    return np.array(np.count_nonzero(x.data, axis=-1) % 256 != 0).reshape(output(case).shape)
