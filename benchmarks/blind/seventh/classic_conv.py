"""Faults of conv_2d."""

import numpy as np
from second.shared import (
    F32,
    FLOAT,
    QUANT,
    S8,
    U8,
    accumulator_scale,
    among,
    bias,
    clamp,
    clamps,
    convolve,
    dims,
    f32,
    fault,
    finish,
    geometry,
    laid_out,
    mantissa,
    output,
    padded,
    pads,
    per_channel,
    right,
    s8,
    steps,
    store,
    u8,
    unclamped,
    window,
)
from seventh.classic_common import (
    ATTRIBUTE,
    BLOCKING,
    FAST_PATH,
    NARROW,
    PRECISION,
    QUANTISATION,
    TAIL,
    Attrs,
    Result,
    channels_last,
    in_tail,
    is_hybrid,
    spliced,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


@fault(
    "conv_2d",
    FAST_PATH,
    FLOAT,
    {"input": f32(1, 9, 10, 16), "filter": f32(16, 3, 3, 16)},
    padding="same",
)
def winograd_partial_tile_reads_next_row_as_padding(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, c = dims(case, x)
    _, oh, ow, units = dims(case, output(case))
    top, left, _, end = pads(case)
    winograd = geometry(case, (3, 3)) and min(c, units) >= 16 and min(oh, ow) > 4
    if not (winograd and channels_last(case) and end and ow % 4) or is_hybrid(case):
        return None
    image = padded(case, x.real())
    image[:, top : top + h - 1, left + w] = x.real()[:, 1:, 0]
    return finish(case, convolve(case, image))


@fault(
    "conv_2d",
    FAST_PATH,
    FLOAT + QUANT,
    {"input": f32(1, 7, 7, 8), "filter": f32(8, 1, 1, 8)},
    strides=[2, 2],
)
def strided_pointwise_row_step_assumes_even_width(case: Case, x: Tensor, a: Attrs) -> Result:
    n, h, w, c = dims(case, x)
    if not (geometry(case, (1, 1), (2, 2)) and channels_last(case) and w % 2) or any(pads(case)):
        return None
    pixels = np.arange(h)[:, None] // 2 * (2 * w + 1) + np.arange(w)
    return right(case, input=x.data.reshape(n, h * w, c)[:, np.minimum(pixels, h * w - 1)])


@fault(
    "conv_2d",
    BLOCKING,
    QUANT,
    {"input": u8(1, 4, 4, 288), "filter": u8(4, 3, 3, 288)},
    steps(2.0, 128),
    padding="same",
)
def indirect_padding_row_holds_zero_point_for_256_channels(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if not (channels_last(case) and x.shape[3] > 256 and x.zero_point and any(pads(case))):
        return None
    image = padded(case, x.real())
    image[..., 256:] = padded(case, x.real(), -x.zero_point * x.scale)[..., 256:]
    return finish(case, convolve(case, image))


@fault(
    "conv_2d",
    BLOCKING,
    QUANT,
    {"input": s8(1, 4, 4, 8), "filter": per_channel(72, 1, 1, 8)},
    steps(0.1),
)
def partial_panel_takes_multipliers_of_first_column_block(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    w = case.inputs["filter"]
    units = w.shape[0]
    if not (w.channel_scales and units > 64 and units % 16):
        return None
    scales, index = accumulator_scale(case), np.arange(units)
    used = scales[np.where(in_tail(units, 16), index % 64, index)]
    return store(case, laid_out(case, (convolve(case) + bias(case)) * used / scales))


@fault(
    "conv_2d",
    BLOCKING,
    FLOAT,
    {"input": f32(1, 6, 6, 144), "filter": f32(8, 3, 3, 144)},
    activation="relu",
)
def direct_conv_clamps_after_each_128_channels(case: Case, x: Tensor, a: Attrs) -> Result:
    c = dims(case, x)[3]
    if c <= 128 or window(case) == (1, 1) or not clamps(case) or is_hybrid(case):
        return None
    image, w = padded(case, x.real()), case.inputs["filter"].real()
    sums = bias(case)
    for start in range(0, c, 128):
        part = slice(start, start + 128)
        sums = clamp(case, sums + convolve(case, image[..., part], w[..., part]))
    return store(case, laid_out(case, sums))


@fault(
    "conv_2d",
    FAST_PATH,
    FLOAT + QUANT,
    {"input": f32(1, 15, 16, 3), "filter": f32(8, 3, 3, 3)},
    padding="same",
    strides=[2, 2],
)
def rgb_stem_takes_left_padding_from_top(case: Case, x: Tensor, a: Attrs) -> Result:
    top, left, bottom, end = pads(case)
    stem = geometry(case, (3, 3), (2, 2)) and channels_last(case) and x.shape[3] == 3
    if not stem or max(top, left, bottom, end) > 1 or top == left:
        return None
    image = np.pad(x.real(), ((0, 0), (top, bottom), (top, 2), (0, 0)))
    return finish(case, convolve(case, image))


@fault(
    "conv_2d",
    ATTRIBUTE,
    FLOAT + QUANT,
    {"input": f32(1, 6, 20, 8), "filter": f32(8, 3, 3, 8)},
    padding="same",
    dilations=[2, 2],
)
def unchecked_interior_ends_by_undilated_width(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, _ = dims(case, x)
    ow = dims(case, output(case))[2]
    top, left, _, end = pads(case)
    if not (channels_last(case) and a["dilations"][1] > 1 and 0 < end <= w and ow >= 16):
        return None
    image = padded(case, x.real())
    image[:, top : top + h - 1, left + w :] = x.real()[:, 1:, :end]
    first = np.arange(ow) * a["strides"][1] - left
    interior = (first >= 0) & (first + window(case)[1] <= w)
    return spliced(case, interior[:, None], finish(case, convolve(case, image)))


@fault("conv_2d", PRECISION, F32, {"input": f32(1, 16, 16, 64), "filter": f32(64, 1, 1, 64)})
def large_pointwise_takes_bfloat16_kernel(case: Case, x: Tensor, a: Attrs) -> Result:
    n, h, w, c = dims(case, x)
    weights = case.inputs["filter"]
    large = n * h * w >= 128 and min(c, weights.shape[0]) >= 64
    if not (geometry(case, (1, 1)) and large) or is_hybrid(case):
        return None
    return right(case, input=mantissa(x.real(), 8), filter=mantissa(weights.real(), 8))


@fault(
    "conv_2d",
    QUANTISATION,
    F32,
    {"input": f32(2, 1, 1, 2, data=[0.1, -0.1, 5, 3]), "filter": s8(4, 1, 1, 2)},
)
def hybrid_quantises_batch_by_range_of_first_image(case: Case, x: Tensor, a: Attrs) -> Result:
    if not is_hybrid(case) or x.shape[0] == 1:
        return None
    limit = np.abs(x.data[0]).max()
    return right(case, input=np.clip(x.data, -limit, limit))


@fault(
    "conv_2d",
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(2, 5, 5, 8), "filter": f32(8, 3, 3, 8)},
    padding="same",
)
def pixel_tile_across_images_takes_padding_from_previous_image(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    n, oh, ow, _ = dims(case, output(case))
    top, left, _, _ = pads(case)
    if not (channels_last(case) and n > 1 and top and oh * ow > 8 and oh * ow % 8):
        return None
    image = padded(case, x.real())
    image[1:, top - 1, left : left + x.shape[2]] = x.real()[:-1, -1]
    pixel = np.arange(n * oh * ow).reshape(n, oh, ow, 1)
    straddles = pixel // 8 * 8 // (oh * ow) != pixel // (oh * ow)
    return spliced(case, straddles, finish(case, convolve(case, image)))


@fault(
    "conv_2d",
    NARROW,
    S8,
    {
        "input": s8(1, 4, 4, 16, fill=among(-128, 127)),
        "filter": s8(8, 1, 1, 16, fill=among(-128, 127)),
    },
    steps(1.0),
)
def pointwise_smlal_pair_wraps_at_lowest_codes(case: Case, x: Tensor, a: Attrs) -> Result:
    w = case.inputs["filter"]
    gemm = geometry(case, (1, 1)) and channels_last(case) and not any(pads(case))
    if not gemm or x.shape[3] % 16 or w.zero_point:
        return None

    def lowest_pairs(codes: Array) -> Array:
        both = (codes.reshape(*codes.shape[:-1], -1, 2, 8) == -128).all(axis=-2)
        return both.reshape(*codes.shape[:-1], -1).astype(np.float64)

    wraps = lowest_pairs(x.data) @ lowest_pairs(w.data[:, 0, 0]).T
    return finish(case, convolve(case) - 65536 * wraps * accumulator_scale(case))


@fault(
    "conv_2d",
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(1, 72, 64, 16), "filter": f32(4, 3, 3, 16)},
    padding="same",
    strides=[2, 2],
)
def strided_im2col_band_lacks_last_halo_row(case: Case, x: Tensor, a: Attrs) -> Result:
    _, oh, ow, _ = dims(case, output(case))
    kh, kw = window(case)
    row_bytes = ow * kh * kw * dims(case, x)[3] * x.data.itemsize
    band = max(256 * 1024 // row_bytes, 1)
    if not (1 < a["strides"][0] < kh and oh > band):
        return None
    w = case.inputs["filter"].data.copy()
    w[:, -1] = case.inputs["filter"].zero_point
    seam = (np.arange(1, oh + 1) % band == 0) & (np.arange(oh) < oh - 1)
    return spliced(case, laid_out(case, seam.reshape(1, oh, 1, 1)), right(case, filter=w))


@fault(
    "conv_2d", FAST_PATH, U8, {"input": u8(1, 6, 6, 6), "filter": u8(16, 3, 3, 6)}, steps(0.5, 128)
)
def ummla_offset_term_counts_padded_depth(case: Case, x: Tensor, a: Attrs) -> Result:
    w = case.inputs["filter"]
    _, oh, ow, units = dims(case, output(case))
    depth = w.size // units
    if w.dtype != U8 or depth < 32 or depth % 8 == 0 or units < 12 or oh * ow < 8:
        return None
    excess = -depth % 8 * x.zero_point * w.zero_point
    return finish(case, convolve(case) + excess * accumulator_scale(case))


@fault(
    "conv_2d",
    TAIL,
    FLOAT,
    {"input": f32(1, 8, 7, 7), "filter": f32(8, 1, 1, 8)},
    layout="nchw",
    activation="relu",
)
def nchw_pointwise_last_odd_pixel_unclamped(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, _ = dims(case, output(case))
    planar = geometry(case, (1, 1)) and not channels_last(case) and not any(pads(case))
    if not (planar and clamps(case) and h * w > 32 and h * w % 2):
        return None
    return spliced(case, in_tail(h * w, 2).reshape(h, w), unclamped(case))
