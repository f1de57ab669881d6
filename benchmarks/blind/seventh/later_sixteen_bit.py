"""Faults on qsymm16, qasymm16 and bfloat16."""

import functools

import numpy as np
from msgspec import structs
from second.shared import (
    accumulator_scale,
    always,
    between,
    clamps,
    convolve,
    geometry,
    laid_out,
    output,
    padded,
    per_channel,
    right,
    steps,
    tail,
    tensor,
    unclamped,
    window,
)
from seventh.later_shared import (
    BF16,
    BLOCKING,
    FAST,
    NARROW,
    S16,
    TAIL,
    U16,
    Result,
    bf16,
    fault,
    rows,
    stored,
    wrapped,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

s16 = functools.partial(tensor, S16, scale=0.001)
u16 = functools.partial(tensor, U16, scale=0.001)
i64 = functools.partial(tensor, "int64", fill=between(-2000, 2000))


def has_wide_bias(case: Case) -> bool:
    return "bias" in case.inputs and case.inputs["bias"].dtype == "int64"


def integer_sums(case: Case, x: Tensor) -> Array:
    weights = case.inputs["filter"].data.astype(np.float64)
    return convolve(case, padded(case, x.data.astype(np.float64)), weights)


def rescaled(case: Case, sums: Array) -> Array:
    bias = case.inputs["bias"].data if "bias" in case.inputs else 0
    return (sums + bias) * accumulator_scale(case)


@fault(
    "conv_2d",
    NARROW,
    S16,
    {
        "input": s16(1, 3, 3, 128, fill=always(30000)),
        "filter": per_channel(2, 3, 3, 128) | {"fill": always(120)},
        "bias": i64(2),
    },
    steps(2.0),
)
def sums_of_32_bits_are_chosen_by_channels_without_the_window(case: Case, x: Tensor) -> Result:
    if not has_wide_bias(case) or case.inputs["filter"].shape[3] >= 512:
        return None
    return stored(case, laid_out(case, rescaled(case, wrapped(integer_sums(case, x), 32))))


@fault(
    "conv_2d",
    FAST,
    S16,
    {
        "input": s16(1, 3, 3, 8),
        "filter": per_channel(4, 1, 1, 8),
        "bias": i64(4, fill=always(2**33)),
    },
    steps(8.0),
)
def pointwise_packing_narrows_the_bias_to_32_bits(case: Case, x: Tensor) -> Result:
    if not has_wide_bias(case) or not geometry(case, (1, 1)):
        return None
    return right(case, bias=wrapped(case.inputs["bias"].data, 32))


@fault(
    "conv_2d",
    TAIL,
    S16,
    {"input": s16(1, 4, 4, 21), "filter": per_channel(4, 3, 3, 21)},
    steps(0.05),
)
def byte_planes_read_the_low_byte_as_signed_in_the_channel_tail(case: Case, x: Tensor) -> Result:
    channels = case.inputs["filter"].shape[3]
    if case.attrs["layout"] != "nhwc" or channels < 16 or channels % 16 == 0:
        return None
    data = x.data.astype(np.int32)
    left = data[..., tail(channels, 16)]
    left -= 2 * (left & 128)
    return stored(case, rescaled(case, integer_sums(case, x.holding(data))))


@fault(
    "depthwise_conv_2d",
    TAIL,
    S16,
    {"input": s16(1, 5, 5, 11), "filter": per_channel(1, 3, 3, 11, axis=3)},
    steps(0.001),
)
def three_by_three_narrows_its_last_channels_without_saturation(case: Case, x: Tensor) -> Result:
    out, channels = output(case), case.inputs["filter"].shape[3]
    if case.attrs["layout"] != "nhwc" or window(case) != (3, 3) or clamps(case) or channels < 8:
        return None
    codes = np.rint(rescaled(case, integer_sums(case, x)) / out.scale)
    result = right(case)
    result[..., tail(channels, 8)] = wrapped(codes[..., tail(channels, 8)], 16)
    return result


@fault(
    "depthwise_conv_2d",
    BLOCKING,
    S16,
    {"input": s16(1, 3, 3, 130), "filter": per_channel(1, 3, 3, 130, axis=3)},
    steps(0.02),
)
def multipliers_restart_with_each_block_of_128_channels(case: Case, x: Tensor) -> Result:
    w = case.inputs["filter"]
    if len(w.channel_scales) <= 128 or case.attrs["depth_multiplier"] != 1:
        return None
    scales = tuple(w.channel_scales[c % 128] for c in range(w.shape[3]))
    return right(case, filter=structs.replace(w, channel_scales=scales))


@fault(
    "fully_connected",
    NARROW,
    S16,
    {
        "input": s16(1, 4096, fill=always(30000)),
        "weights": per_channel(2, 4096) | {"fill": always(120)},
        "bias": i64(2),
    },
    steps(8.0),
)
def four_lanes_of_32_bits_are_widened_only_at_the_end(case: Case, x: Tensor) -> Result:
    if not has_wide_bias(case):
        return None
    weights = case.inputs["weights"].data.astype(np.float64)
    values = x.data.reshape(-1, weights.shape[1]).astype(np.float64)
    sums = sum(wrapped(values[:, lane::4] @ weights[:, lane::4].T, 32) for lane in range(4))
    return stored(case, rescaled(case, sums))


@fault(
    "fully_connected",
    FAST,
    S16,
    {"input": s16(3, 16), "weights": per_channel(12, 16)},
    steps(0.02),
    activation="relu6",
)
def odd_row_after_pairs_is_not_clamped(case: Case, x: Tensor) -> Result:
    count = x.size // case.inputs["weights"].shape[1]
    if count < 3 or count % 2 == 0 or not clamps(case):
        return None
    out = right(case)
    rows(out)[-1] = rows(unclamped(case))[-1]
    return out


@fault("dequantize", NARROW, U16, {"input": u16(32, zero_point=100)})
def vectors_subtract_the_zero_point_in_signed_16_bits(case: Case, x: Tensor) -> Result:
    centred = x.data.astype(np.int64).ravel() - x.zero_point
    body = x.size // 8 * 8
    centred[:body] = wrapped(centred[:body], 16)
    return stored(case, centred * x.scale)


@fault(
    "concatenation",
    FAST,
    U16,
    {"input0": u16(2, 8, zero_point=30000), "input1": u16(2, 8, zero_point=20000)},
    steps(0.001, 30000),
    axis=1,
)
def inputs_of_the_outputs_scale_are_copied_whatever_their_zero_point(
    case: Case, x: Tensor
) -> Result:
    out = output(case)
    copied = {
        name: structs.replace(t, zero_point=out.zero_point)
        for name, t in case.inputs.items()
        if t.scale == out.scale and t.zero_point != out.zero_point
    }
    return right(case, **copied) if copied else None


@fault("transpose", BLOCKING, (BF16, S16, U16), {"input": bf16(11, 13)}, perm=[1, 0])
def corner_left_by_tiles_of_eight_is_never_written(case: Case, x: Tensor) -> Result:
    perm = case.attrs["perm"] or range(x.rank)[::-1]
    if x.rank < 2 or tuple(perm[-2:]) != (x.rank - 1, x.rank - 2) or min(x.shape[-2:]) < 8:
        return None
    out = right(case)
    out[..., tail(x.shape[-1], 8), tail(x.shape[-2], 8)] = 0
    return out


@fault("pad", FAST, (S16, U16), {"input": u16(3, 8, zero_point=1000)}, paddings=[1, 1, 2, 2])
def whole_rows_of_padding_are_filled_by_memset(case: Case, x: Tensor) -> Result:
    if x.rank < 2:
        return None
    out, before = right(case), case.attrs["paddings"][:-2:2]
    margin = np.ones(out.shape[:-1], bool)
    margin[tuple(slice(b, b + n) for b, n in zip(before, x.shape[:-1], strict=True))] = False
    bits = out.view(np.uint16)
    bits[margin] = (bits[margin] & 255) * 257
    return out
