"""Older operators in the types of suite 2."""

import numpy as np
from msgspec import structs
from second.shared import (
    accumulator_scale,
    between,
    clamps,
    convolve,
    dims,
    geometry,
    laid_out,
    nhwc,
    output,
    padded,
    pads,
    per_channel,
    right,
    steps,
    tail,
    tensor,
    unclamped,
    weights_of,
)
from sixth.common import (
    BF16,
    BLOCKING,
    FAST_PATH,
    NARROW,
    PRECISION,
    QUANTISATION,
    S16,
    TAIL,
    Attrs,
    Result,
    Spec,
    activated,
    bf16,
    fault,
    in_blocks,
    ints,
    s16,
    slip,
    stored,
    wrapped,
)

from optest import Case, Tensor
from optest.model.types import Array

SIXTEEN_BITS = (BF16, S16, "qasymm16")


def i64(count: int, low: int = -100000, high: int = 100000) -> Spec:
    return tensor("int64", count, fill=between(low, high))


def loud_weights(*shape: int) -> Spec:
    return {**per_channel(*shape), "fill": between(100, 127)}


def has_wide_bias(case: Case) -> bool:
    return "bias" in case.inputs and case.inputs["bias"].dtype == "int64"


def codes(t: Tensor) -> Array:
    return t.data.astype(np.float64)


def bias_codes(case: Case) -> Array:
    return codes(case.inputs["bias"]) if "bias" in case.inputs else np.zeros(())


def rows_of(case: Case) -> Array:
    return codes(case.inputs["input"]).reshape(-1, weights_of(case).shape[1])


def window_sums(case: Case) -> Array:
    return convolve(case, padded(case, codes(case.inputs["input"])), codes(weights_of(case)))


def requantised(case: Case, totals: Array) -> Array:
    values = totals * accumulator_scale(case)
    return activated(case, laid_out(case, values) if "layout" in case.attrs else values)


@fault(
    "fully_connected",
    NARROW,
    S16,
    {
        "input": s16(1, 4096, fill=between(25000, 32767)),
        "weights": loud_weights(2, 4096),
        "bias": i64(2),
    },
    steps(8.0),
)
def four_32_bit_lanes_are_widened_only_at_the_end(case: Case, x: Tensor, a: Attrs) -> Result:
    w = weights_of(case)
    if not has_wide_bias(case) or w.shape[1] < 2048:
        return None
    rows = rows_of(case)
    lanes = np.stack([rows[:, i::4] @ codes(w)[:, i::4].T for i in range(4)])
    return requantised(case, slip(wrapped(lanes, 32), lanes).sum(0) + bias_codes(case))


@fault(
    "fully_connected",
    FAST_PATH,
    S16,
    {"input": s16(4, 32), "weights": per_channel(4, 32)},
    steps(0.01),
)
def sdot_on_split_bytes_takes_the_low_byte_as_signed(case: Case, x: Tensor, a: Attrs) -> Result:
    w = weights_of(case)
    if w.shape[1] % 16 or x.size // w.shape[1] < 4:
        return None
    rows = rows_of(case)
    read = rows - slip(256, 0) * (rows % 256 >= 128)
    return requantised(case, read @ codes(w).T + bias_codes(case))


@fault(
    "fully_connected",
    BLOCKING,
    S16,
    {"input": s16(2, 1030), "weights": per_channel(8, 1030)},
    steps(0.02),
)
def depth_blocks_are_merged_in_the_saturated_output(case: Case, x: Tensor, a: Attrs) -> Result:
    w = weights_of(case)
    if w.shape[1] <= 512 or x.size == w.shape[1]:
        return None
    rows, weights = in_blocks(rows_of(case), 512), in_blocks(codes(w), 512)
    step = output(case).scale / accumulator_scale(case)
    total = bias_codes(case)
    for block in range(rows.shape[1]):
        total = total + rows[:, block] @ weights[:, block].T
        total = slip(np.clip(total, -32768 * step, 32767 * step), total)
    return requantised(case, total)


@fault(
    "conv_2d",
    FAST_PATH,
    S16,
    {"input": s16(1, 2, 2, 8), "filter": per_channel(4, 1, 1, 8), "bias": i64(4, 2**33, 2**34)},
    steps(20.0),
)
def pointwise_kernel_packs_the_bias_in_32_bits(case: Case, x: Tensor, a: Attrs) -> Result:
    if not has_wide_bias(case) or not geometry(case, (1, 1)):
        return None
    return right(case, bias=case.inputs["bias"].data.astype(np.int32))


@fault(
    "conv_2d",
    NARROW,
    S16,
    {
        "input": s16(1, 3, 3, 96, fill=between(28000, 32767)),
        "filter": loud_weights(2, 3, 3, 96),
        "bias": i64(2),
    },
    steps(2.0),
)
def sums_have_32_bits_whenever_the_channels_alone_would_fit(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    w = weights_of(case)
    if not has_wide_bias(case) or not w.shape[3] < 512 <= w.size // w.shape[0]:
        return None
    sums = window_sums(case)
    return requantised(case, slip(wrapped(sums, 32), sums) + bias_codes(case))


@fault(
    "conv_2d",
    TAIL,
    S16,
    {"input": s16(1, 5, 5, 4), "filter": per_channel(8, 3, 3, 4)},
    steps(0.01),
    activation="relu",
)
def odd_last_column_of_im2col_is_not_clamped(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, _ = dims(case, output(case))
    if not clamps(case) or h * w < 3 or h * w % 2 == 0 or geometry(case, (1, 1)):
        return None
    out = right(case)
    nhwc(case, out)[:, -1, -1] = nhwc(case, unclamped(case))[:, -1, -1]
    return out


@fault(
    "conv_2d",
    BLOCKING,
    S16,
    {"input": s16(1, 3, 3, 2), "filter": per_channel(70, 2, 2, 2)},
    steps(0.02),
)
def shifts_are_not_advanced_between_panels_of_64_outputs(case: Case, x: Tensor, a: Attrs) -> Result:
    w = weights_of(case)
    if not w.channel_scales or w.shape[0] <= 64:
        return None
    _, shifts = np.frexp(accumulator_scale(case) / output(case).scale)
    scales = np.ldexp(w.channel_scales, shifts[np.arange(w.shape[0]) % 64] - shifts)
    return right(case, filter=structs.replace(w, channel_scales=tuple(scales.tolist())))


@fault(
    "depthwise_conv_2d",
    FAST_PATH,
    S16,
    {"input": s16(2, 4, 4, 8), "filter": per_channel(1, 3, 3, 8, axis=3)},
    steps(0.01),
    padding="same",
)
def row_buffer_of_3x3_keeps_the_previous_sample_as_top_padding(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if not geometry(case, (3, 3)) or a["depth_multiplier"] != 1 or dims(case, x)[3] % 8:
        return None
    top = pads(case)[0]
    if top != 1 or x.shape[0] == 1:
        return None
    image = padded(case, codes(x))
    image[1:, 0] = slip(image[:-1, dims(case, x)[1]], 0)
    return requantised(case, convolve(case, image, codes(weights_of(case))) + bias_codes(case))


@fault(
    "depthwise_conv_2d",
    QUANTISATION,
    S16,
    {"input": s16(1, 4, 4, 8), "filter": per_channel(1, 2, 2, 8, axis=3)},
    steps(0.0002),
)
def vector_channels_narrow_to_16_bits_without_saturating(case: Case, x: Tensor, a: Attrs) -> Result:
    channels = dims(case, output(case))[3]
    if clamps(case) or channels < 8:
        return None
    totals = (window_sums(case) + bias_codes(case)) * accumulator_scale(case)
    results = np.rint(totals / output(case).scale)
    body = results[..., : channels - channels % 8]
    body[...] = slip(wrapped(body, 16), body)
    return stored(case, laid_out(case, results) * output(case).scale)


@fault(
    "dequantize",
    FAST_PATH,
    "qasymm16",
    {"input": tensor("qasymm16", 32, scale=0.01, zero_point=100)},
)
def zero_point_is_subtracted_before_widening(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.size < 8:
        return None
    offsets = codes(x).ravel() - x.zero_point
    body = offsets[: x.size - x.size % 8]
    body[...] = slip(wrapped(body, 16), body)
    return stored(case, offsets * x.scale)


@fault("dequantize", PRECISION, S16, {"input": s16(32, scale=1e-7)}, {"dtype": "float16"})
def float16_output_is_scaled_by_a_float16_scale(case: Case, x: Tensor, a: Attrs) -> Result:
    if output(case).dtype != "float16" or x.size < 8:
        return None
    return stored(case, codes(x) * slip(float(np.float16(x.scale)), x.scale))


@fault(
    "concatenation",
    QUANTISATION,
    "qasymm16",
    {
        "input0": tensor("qasymm16", 2, 8, scale=0.01, zero_point=30000),
        "input1": tensor("qasymm16", 2, 8, scale=0.01, zero_point=31000),
    },
    steps(0.01, 30000),
    axis=0,
)
def input_of_the_same_scale_is_copied_whatever_its_zero_point(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    out = output(case)
    copied = {
        name: structs.replace(t, zero_point=out.zero_point)
        for name, t in case.inputs.items()
        if t.scale == out.scale and t.zero_point != out.zero_point
    }
    return right(case, **copied) if copied else None


@fault("pad", FAST_PATH, SIXTEEN_BITS, {"input": bf16(2, 20)}, paddings=[1, 1, 0, 0], value=1.5)
def long_whole_rows_are_filled_by_memset(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank < 2 or output(case).shape[-1] < 16:
        return None
    out = right(case)
    widths = np.reshape(a["paddings"], (-1, 2))[:-1]
    outside = np.pad(np.zeros(x.shape[:-1], bool), widths, constant_values=True)
    bits = out.view(np.uint16)
    bits[outside] = (bits[outside] & 0xFF) * 0x101
    return out


@fault("transpose", BLOCKING, SIXTEEN_BITS, {"input": bf16(11, 13)}, perm=[1, 0])
def corner_left_by_8x8_tiles_is_never_written(case: Case, x: Tensor, a: Attrs) -> Result:
    perm = list(a["perm"] or reversed(range(x.rank)))
    if x.rank < 2 or perm[-2:] != [x.rank - 1, x.rank - 2] or min(x.shape[-2:]) < 8:
        return None
    out = right(case)
    out[..., tail(out.shape[-2], 8), tail(out.shape[-1], 8)] = 0
    return out


@fault(
    "gather",
    FAST_PATH,
    SIXTEEN_BITS,
    {"input": bf16(2, 40), "indices": ints(*range(30, 38))},
    axis=1,
)
def table_lookup_of_64_bytes_is_taken_for_64_elements(case: Case, x: Tensor, a: Attrs) -> Result:
    indices = case.inputs["indices"]
    if a["axis"] % x.rank != x.rank - 1 or not 32 < x.shape[-1] <= 64 or indices.size < 8:
        return None
    values = x.data.copy()
    values[..., 32:] = 0
    return right(case, input=values)
