"""Faults of arithmetic, activations and conversions."""

import math

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    S8,
    STORED,
    always,
    among,
    between,
    centred,
    f16,
    f32,
    fault,
    half,
    i32,
    mantissa,
    output,
    per_channel,
    right,
    s8,
    steps,
    store,
    u8,
    wrap16,
)
from seventh.classic_common import (
    BLOCKING,
    FAST_PATH,
    NARROW,
    PRECISION,
    QUANTISATION,
    SPECIAL,
    TAIL,
    Attrs,
    Result,
    in_tail,
    lanes,
    single,
    spliced,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def flat_tail(case: Case, step: int) -> Array:
    return in_tail(output(case).size, step).reshape(output(case).shape)


def is_channel_vector(t: Tensor, of: Tensor) -> bool:
    return min(t.rank, of.rank) > 0 and t.size == t.shape[-1] == of.shape[-1] and t.size < of.size


@fault("add", FAST_PATH, QUANT, {"lhs": u8(64), "rhs": u8(64, zero_point=90)}, steps(0.02, 120))
def equal_scales_shortcut_subtracts_lhs_zero_point_twice(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if x.shape != y.shape or not x.scale == y.scale == output(case).scale:
        return None
    return right(case, rhs=structs.replace(y, zero_point=x.zero_point))


@fault("add", NARROW, QUANT, {"lhs": s8(64, scale=0.1), "rhs": s8(64, scale=0.1)}, steps(0.02))
def q7_terms_saturate_before_they_cancel(case: Case, x: Tensor, a: Attrs) -> Result:
    y, out = case.inputs["rhs"], output(case)
    if x.shape != y.shape or x.size < 16:
        return None
    limit = 256 * out.scale
    sums = np.clip(x.real(), -limit, limit) + np.clip(y.real(), -limit, limit)
    return spliced(case, ~flat_tail(case, 16), store(case, sums))


@fault("add", BLOCKING, (*FLOAT, "int32"), {"lhs": f32(200, 24), "rhs": f32(24)})
def channel_vector_restarts_at_each_flat_chunk(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if not is_channel_vector(y, x) or x.size <= 4096 or 4096 % y.size == 0:
        return None
    spread = y.data.ravel()[np.arange(x.size) % 4096 % y.size]
    return right(case, rhs=spread.reshape(output(case).shape))


@fault("sub", TAIL, (*FLOAT, "int32"), {"lhs": f32(1), "rhs": f32(19)})
def scalar_lhs_not_reversed_in_tail(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if x.size != 1 or y.size < 2 * lanes(x) or y.size % lanes(x) == 0:
        return None
    return spliced(case, flat_tail(case, lanes(x)), right(case, lhs=y, rhs=x))


@fault("sub", QUANTISATION, S8, {"lhs": s8(32), "rhs": s8(32, fill=among(-128, 5))}, steps(0.05))
def rhs_negated_in_eight_bits_before_add(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if x.shape != y.shape or x.size < 16:
        return None
    wrong = store(case, x.real() - (128 - y.zero_point) * y.scale)
    return spliced(case, (y.data == -128) & ~flat_tail(case, 16), wrong)


@fault("mul", FAST_PATH, FLOAT + QUANT, {"lhs": f32(2, 4, 4, 16), "rhs": f32(2, 1, 1, 16)})
def excitation_kernel_keeps_gates_of_first_image(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if x.rank != 4 or y.shape != (x.shape[0], 1, 1, x.shape[3]) or x.shape == y.shape:
        return None
    if x.shape[3] % lanes(x):
        return None
    return right(case, rhs=np.broadcast_to(y.data[0], y.shape))


@fault(
    "mul",
    NARROW,
    QUANT,
    {"lhs": u8(32, zero_point=0), "rhs": u8(1, zero_point=0, fill=always(250))},
    steps(0.11),
)
def product_with_scalar_held_in_16_bits(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    if y.size != 1 or x.size < 16:
        return None
    wrong = store(case, wrap16(centred(x) * centred(y)) * x.scale * y.scale)
    return spliced(case, ~flat_tail(case, 8), wrong)


@fault(
    "div",
    FAST_PATH,
    "int32",
    {"lhs": i32(32), "rhs": i32(1, fill=always(8))},
    rounding="toward_zero",
)
def power_of_two_divisor_shifts_whatever_the_rounding(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    divisor = int(y.data.flat[0])
    if y.size != 1 or x.size < 4 or divisor < 2 or divisor & (divisor - 1):
        return None
    return right(case, {"rounding": "floor"})


@fault("prelu", FAST_PATH, FLOAT, {"input": f32(6, 16), "alpha": f32(16, fill=between(1.5, 3))})
def per_channel_slope_applied_by_maximum(case: Case, x: Tensor, a: Attrs) -> Result:
    alpha = case.inputs["alpha"]
    if not is_channel_vector(alpha, x) or alpha.size < lanes(x):
        return None
    wrong = store(case, np.maximum(x.real(), alpha.real() * x.real()))
    return spliced(case, (alpha.data > 1) & ~in_tail(alpha.size, lanes(x)), wrong)


@fault(
    "quantize",
    QUANTISATION,
    FLOAT,
    {"input": f32(32, fill=between(700, 1200))},
    {"dtype": S8, **steps(0.02)},
)
def first_narrowing_does_not_saturate(case: Case, x: Tensor, a: Attrs) -> Result:
    out = output(case)
    if x.size < 16:
        return None
    codes = np.clip(np.rint(x.real() / out.scale), -(2**31), 2**31 - 1)
    overflows = (codes != wrap16(codes)) & ~flat_tail(case, 16)
    return spliced(case, overflows, store(case, wrap16(codes) * out.scale))


@fault(
    "quantize", FAST_PATH, QUANT, {"input": u8(32, zero_point=100)}, {"dtype": S8, **steps(0.02, 5)}
)
def change_of_sign_flips_top_bit_for_any_zero_points(case: Case, x: Tensor, a: Attrs) -> Result:
    out = output(case)
    if out.dtype == x.dtype or out.scale != x.scale or x.size < 16:
        return None
    return (x.data.view(np.uint8) ^ 0x80).view(STORED[out.dtype])


@fault("dequantize", FAST_PATH, "qsymm8_per_channel", {"input": per_channel(4, 27)})
def vector_across_channels_uses_scale_of_first_lane(case: Case, x: Tensor, a: Attrs) -> Result:
    inner = math.prod(x.shape[x.channel_axis + 1 :])
    if not x.channel_scales or inner < 8 or inner % 8 == 0:
        return None
    index = np.arange(x.size)
    channel = np.where(in_tail(x.size, 8), index, index // 8 * 8) // inner % len(x.channel_scales)
    return store(case, x.data.ravel() * np.array(x.channel_scales)[channel])


@fault("gelu", NARROW, F16, {"input": f16(16, fill=between(100, 200))}, approximate="tanh")
def half_tanh_as_ratio_of_overflowing_exponentials(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["approximate"] != "tanh" or x.size < 8:
        return None
    power = np.exp(2 * math.sqrt(2 / math.pi) * (x.real() + 0.044715 * x.real() ** 3))
    return spliced(case, np.isinf(half(power)) & ~flat_tail(case, 8), np.float16(np.nan))


@fault("logistic", FAST_PATH, S8, {"input": s8(1024, scale=0.05, fill=among(-128, 0, 127))})
def table_for_long_tensors_lacks_its_last_entry(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 1024:
        return None
    return spliced(case, x.data == 127, np.int8(0))


@fault("tanh", PRECISION, F32, {"input": f32(32, fill=between(6, 9))})
def unrolled_loop_clamps_at_half_precision_cutoff(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 16:
        return None
    return right(case, input=np.where(flat_tail(case, 16), x.data, np.clip(x.data, -4.5, 4.5)))


@fault("rsqrt", PRECISION, F32, {"input": f32(28, fill=between(0.1, 9))})
def single_vector_loop_is_one_newton_step_short(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 16 or x.size % 16 < 4:
        return None
    estimate = mantissa(1 / np.sqrt(x.real()), 8)
    refined = estimate * (3 - x.real() * estimate**2) / 2
    short = flat_tail(case, 16) & ~flat_tail(case, 4) & np.isfinite(refined)
    return spliced(case, short, single(refined))


@fault("sqrt", SPECIAL, FLOAT, {"input": f32(16, fill=among(4, math.inf))})
def product_with_rsqrt_guards_zero_but_not_infinity(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 2 * lanes(x):
        return None
    infinite = np.isposinf(x.data) & ~flat_tail(case, 2 * lanes(x))
    return spliced(case, infinite, x.data.dtype.type(np.nan))


@fault("relu6", FAST_PATH, QUANT, {"input": u8(32)})
def clamp_on_codes_wraps_upper_limit(case: Case, x: Tensor, a: Attrs) -> Result:
    out = output(case)
    limit = round(6 / x.scale) + x.zero_point
    same = (out.scale, out.zero_point) == (x.scale, x.zero_point)
    if not same or x.size < 16 or limit <= np.iinfo(x.data.dtype).max:
        return None
    wrapped = np.array(limit % 256, np.uint8).view(x.data.dtype)
    return spliced(case, ~flat_tail(case, 16), np.minimum(right(case), wrapped))


@fault("relu", TAIL, QUANT, {"input": u8(40)}, steps(0.01, 10))
def requantising_kernel_only_clamps_half_vector_tail(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 16 or x.size % 16 < 8 or output(case).dtype != x.dtype:
        return None
    clamped = np.maximum(x.data, x.data.dtype.type(x.zero_point))
    return spliced(case, flat_tail(case, 16) & ~flat_tail(case, 8), clamped)
