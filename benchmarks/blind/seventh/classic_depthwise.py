"""Faults of depthwise_conv_2d."""

import numpy as np
from msgspec import structs
from second.shared import (
    FLOAT,
    QUANT,
    accumulator_scale,
    between,
    bias,
    centred,
    convolve,
    dims,
    f32,
    fault,
    finish,
    geometry,
    laid_out,
    output,
    padded,
    pads,
    right,
    s8,
    sat16,
    steps,
    store,
    taps,
    u8,
    window,
)
from seventh.classic_common import (
    BLOCKING,
    FAST_PATH,
    NARROW,
    QUANTISATION,
    Attrs,
    Result,
    channels_last,
    in_tail,
    lanes,
    spliced,
)

from optest import Case
from optest.model.case import Tensor

OP = "depthwise_conv_2d"


@fault(OP, FAST_PATH, FLOAT, {"input": f32(1, 9, 8, 8), "filter": f32(1, 3, 3, 8)}, padding="same")
def two_row_kernel_reuses_row_pointer_for_odd_last_row(case: Case, x: Tensor, a: Attrs) -> Result:
    _, oh, ow, c = dims(case, output(case))
    tiled = geometry(case, (3, 3)) and a["depth_multiplier"] == 1 and c % lanes(x) == 0
    if not (tiled and channels_last(case) and min(oh, ow) >= 4 and oh % 2 and pads(case)[2] == 1):
        return None
    image = padded(case, x.real())
    image[:, -1] = image[:, -2]
    return finish(case, convolve(case, image))


@fault(
    OP,
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(1, 9, 9, 20), "filter": f32(1, 7, 7, 20), "bias": f32(20)},
)
def multipass_adds_bias_again_in_channel_remainder(case: Case, x: Tensor, a: Attrs) -> Result:
    _, kh, kw, c = case.inputs["filter"].shape
    if not (channels_last(case) and kh * kw > 25 and c > 16 and c % 16 and "bias" in case.inputs):
        return None
    return finish(case, convolve(case) + np.where(in_tail(c, 16), bias(case), 0))


@fault(
    OP,
    NARROW,
    QUANT,
    {
        "input": s8(1, 5, 5, 16, fill=between(100, 127)),
        "filter": s8(1, 3, 3, 16, fill=between(100, 127)),
    },
    steps(0.5),
)
def three_tap_row_sum_saturates_at_16_bits(case: Case, x: Tensor, a: Attrs) -> Result:
    w = case.inputs["filter"]
    vector = channels_last(case) and a["depth_multiplier"] == 1 and x.shape[3] % 16 == 0
    if not (vector and geometry(case, (3, 3))) or w.zero_point:
        return None
    rows = np.zeros((3, *output(case).shape))
    for i, j, seen in taps(case, padded(case, centred(x))):
        rows[i] += seen * w.data[0, i, j]
    return finish(case, sat16(rows).sum(axis=0) * accumulator_scale(case))


@fault(
    OP,
    FAST_PATH,
    FLOAT + QUANT,
    {"input": f32(1, 6, 6, 8), "filter": f32(1, 3, 3, 16)},
    depth_multiplier=2,
)
def multiplier_two_zips_low_half_twice(case: Case, x: Tensor, a: Attrs) -> Result:
    step = min(lanes(x), 8)
    if not channels_last(case) or a["depth_multiplier"] != 2 or x.shape[3] % step:
        return None
    index = np.arange(x.shape[3])
    return right(case, input=x.data[..., index // step * step + index % (step // 2)])


@fault(
    OP,
    FAST_PATH,
    QUANT,
    {"input": u8(1, 12, 12, 8), "filter": u8(1, 5, 5, 8)},
    steps(0.3, 128),
    padding="same",
    strides=[2, 2],
)
def strided_5x5_second_padding_column_is_code_zero(case: Case, x: Tensor, a: Attrs) -> Result:
    end = pads(case)[3]
    vector = channels_last(case) and a["depth_multiplier"] == 1 and x.shape[3] >= 8
    if not (vector and geometry(case, (5, 5), (2, 2)) and end == 2 and x.zero_point):
        return None
    image = padded(case, x.real())
    image[:, :, -1] = -x.zero_point * x.scale
    return finish(case, convolve(case, image))


@fault(
    OP,
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(1, 4, 4, 528), "filter": f32(1, 3, 3, 528), "bias": f32(528)},
)
def bias_pointer_restarts_every_512_channels(case: Case, x: Tensor, a: Attrs) -> Result:
    c = case.inputs["filter"].shape[3]
    if c <= 512 or "bias" not in case.inputs or not channels_last(case):
        return None
    return right(case, bias=case.inputs["bias"].data[np.arange(c) % 512])


@fault(
    OP,
    QUANTISATION,
    QUANT,
    {"input": s8(1, 4, 4, 8, fill=between(-3, 3)), "filter": s8(1, 3, 3, 8, fill=between(-3, 3))},
    steps(0.0003),
)
def vector_requantise_drops_left_shift(case: Case, x: Tensor, a: Attrs) -> Result:
    c = case.inputs["filter"].shape[3]
    shift = np.frexp(accumulator_scale(case) / output(case).scale)[1]
    if c < 8 or not np.any(shift > 0):
        return None
    lost = np.where(in_tail(c, 8), 0, np.maximum(shift, 0))
    return store(case, laid_out(case, (convolve(case) + bias(case)) / 2.0**lost))


@fault(
    OP,
    FAST_PATH,
    FLOAT + QUANT,
    {"input": f32(1, 12, 12, 8), "filter": f32(1, 3, 3, 8)},
    dilations=[2, 3],
    padding="same",
)
def dilation_by_subimages_uses_height_rate_for_width(case: Case, x: Tensor, a: Attrs) -> Result:
    dh, dw = a["dilations"]
    decomposed = window(case) == (3, 3) and tuple(a["strides"]) == (1, 1) and min(dh, dw) > 1
    if not (decomposed and channels_last(case)) or dh == dw:
        return None
    image = np.pad(padded(case, x.real()), ((0, 0), (0, 0), (0, 2 * dh), (0, 0)))
    square = structs.replace(case, attrs={**a, "dilations": (dh, dh)})
    return finish(case, convolve(square, image))


@fault(
    OP,
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(1, 4, 80, 32), "filter": f32(1, 3, 3, 32)},
    padding="same",
)
def accumulator_strip_pads_its_left_edge(case: Case, x: Tensor, a: Attrs) -> Result:
    _, _, ow, c = dims(case, output(case))
    strip = 2048 // c
    if not (channels_last(case) and 0 < strip < ow and pads(case)[1] and window(case)[1] > 1):
        return None
    w = case.inputs["filter"].data.copy()
    w[:, :, 0] = case.inputs["filter"].zero_point
    seam = (np.arange(ow) % strip == 0) & (np.arange(ow) > 0)
    return spliced(case, seam[:, None], right(case, filter=w))
