"""Faults of pooling, local response normalisation and resizing."""

import functools
import math

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    S8,
    between,
    clamp,
    dims,
    f16,
    f32,
    fault,
    geometry,
    half,
    laid_out,
    nhwc,
    output,
    padded,
    pads,
    right,
    s8,
    store,
    taps,
    u8,
    window,
)
from seventh.classic_common import (
    BLOCKING,
    CANCELLATION,
    FAST_PATH,
    NARROW,
    PRECISION,
    QUANTISATION,
    STATE,
    TAIL,
    Attrs,
    Result,
    channels_last,
    in_tail,
    lanes,
    single,
    spliced,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

AVERAGE, MAX, RESIZE = "average_pool_2d", "max_pool_2d", "resize_bilinear"


def pooling_image(case: Case, values: Array, fill: float = 0.0, overhang: float = 0.0) -> Array:
    """The padded NHWC image, with room for the last window of ceil mode."""
    a = case.attrs
    explicit = structs.replace(case, attrs={**a, "padding": "explicit"})
    image = padded(explicit if a["padding"] == "ceil" else case, values, fill)
    sh, sw = a["strides"]
    return np.pad(image, ((0, 0), (0, sh), (0, sw), (0, 0)), constant_values=overhang)


def window_sums(case: Case, image: Array) -> Array:
    return sum(seen for _, _, seen in taps(case, image))


def counts(case: Case) -> Array:
    n = dims(case, case.inputs["input"])
    ones = laid_out(case, np.ones((1, n[1], n[2], 1)))
    return window_sums(case, pooling_image(case, ones, case.attrs.get("count_include_pad", 0)))


def is_global(case: Case) -> bool:
    whole = window(case) == dims(case, case.inputs["input"])[1:3]
    alone = dims(case, output(case))[1:3] == (1, 1) and tuple(case.attrs["dilations"]) == (1, 1)
    return whole and alone and not any(pads(case)) and case.attrs["padding"] != "ceil"


@fault(AVERAGE, BLOCKING, QUANT, {"input": u8(1, 8, 8, 16)}, window=[8, 8])
def global_pool_counts_zero_rows_of_last_pass(case: Case, x: Tensor, a: Attrs) -> Result:
    n = math.prod(window(case))
    if not (is_global(case) and channels_last(case) and n > 7 and n % 7 and x.zero_point):
        return None
    excess = -n % 7 * x.zero_point * x.scale
    return store(case, (x.real().sum(axis=(1, 2)) - excess) / n)


@fault(AVERAGE, FAST_PATH, FLOAT + QUANT, {"input": f32(1, 8, 8, 8)}, window=[3, 3], padding="same")
def same_3x3_divides_bottom_corners_by_six(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, c = dims(case, x)
    special = geometry(case, (3, 3)) and pads(case) == (1, 1, 1, 1) and channels_last(case)
    if not special or a["count_include_pad"] or min(h, w) < 3 or c < lanes(x):
        return None
    n = counts(case)
    n[:, -1] = 6
    return store(case, window_sums(case, pooling_image(case, x.real())) / n)


@fault(
    AVERAGE, CANCELLATION, F32, {"input": f32(1, 1, 16, 1, data=[1e8] + [1.5] * 15)}, window=[1, 5]
)
def wide_window_slides_its_sum_along_the_row(case: Case, x: Tensor, a: Attrs) -> Result:
    kh, kw = window(case)
    _, oh, ow, _ = dims(case, output(case))
    if kw < 5 or ow < 8 or a["strides"][1] != 1 or tuple(a["dilations"]) != (1, 1):
        return None
    image = pooling_image(case, x.real())
    columns = single(sum(image[:, i :: a["strides"][0]][:, :oh] for i in range(kh)))
    sums = [columns[:, :, :kw].sum(axis=2)]
    for j in range(1, ow):
        sums.append(sums[-1] - columns[:, :, j - 1] + columns[:, :, j + kw - 1])
    return store(case, laid_out(case, np.stack(sums, axis=2) / counts(case)))


@fault(
    AVERAGE,
    QUANTISATION,
    QUANT,
    {"input": u8(1, 24, 24, 16, fill=between(220, 255))},
    window=[24, 24],
)
def divisor_is_a_truncated_q15_reciprocal(case: Case, x: Tensor, a: Attrs) -> Result:
    if not (is_global(case) and channels_last(case)) or x.shape[3] < 8:
        return None
    reciprocal = max(32768 // math.prod(window(case)), 1) / 32768
    codes = x.data.sum(axis=(1, 2), dtype=np.float64) * reciprocal
    return store(case, (codes - x.zero_point) * x.scale)


@fault(
    MAX,
    FAST_PATH,
    FLOAT,
    {"input": f32(1, 2, 9, 17, fill=between(-2, -1))},
    window=[3, 3],
    strides=[2, 2],
    pads=[1, 1, 1, 1],
    layout="nchw",
)
def planar_3x3_stride_two_shifts_in_zero_at_left(case: Case, x: Tensor, a: Attrs) -> Result:
    vector = not channels_last(case) and output(case).shape[3] >= lanes(x)
    if not (vector and geometry(case, (3, 3), (2, 2)) and pads(case)[1] == 1):
        return None
    out = right(case)
    out[..., 0] = np.maximum(out[..., 0], clamp(case, 0.0))
    return out


@fault(MAX, BLOCKING, FLOAT + QUANT, {"input": f32(1, 10, 10, 16)}, window=[2, 5])
def multipass_skips_single_tap_in_last_pass(case: Case, x: Tensor, a: Attrs) -> Result:
    n = math.prod(window(case))
    if not channels_last(case) or n <= 9 or (n - 9) % 8 != 1:
        return None
    seen = [view for _, _, view in taps(case, pooling_image(case, x.real(), -np.inf, -np.inf))]
    return store(case, functools.reduce(np.maximum, seen[:-1]))


@fault(MAX, TAIL, S8, {"input": s8(1, 6, 6, 24)}, window=[2, 2], strides=[2, 2])
def half_vector_of_channels_compared_as_unsigned(case: Case, x: Tensor, a: Attrs) -> Result:
    c = x.shape[3]
    if not channels_last(case) or c < 16 or c % 16 < 8:
        return None
    image = pooling_image(case, x.data.astype(np.uint8))
    codes = functools.reduce(np.maximum, (view for _, _, view in taps(case, image))).astype(np.int8)
    wrong = store(case, (codes.astype(np.float64) - x.zero_point) * x.scale)
    return spliced(case, in_tail(c, 16) & ~in_tail(c, 8), wrong)


@fault("l2_pool_2d", NARROW, F16, {"input": f16(1, 4, 4, 8, fill=between(260, 400))}, window=[2, 2])
def vector_channels_square_before_widening(case: Case, x: Tensor, a: Attrs) -> Result:
    if not channels_last(case) or x.shape[3] < 8:
        return None
    sums = window_sums(case, pooling_image(case, half(x.real() ** 2)))
    return spliced(case, ~in_tail(x.shape[3], 8), store(case, np.sqrt(sums / counts(case))))


@fault("local_response_norm", BLOCKING, FLOAT, {"input": f32(1, 2, 2, 96)}, alpha=1.0)
def squares_buffer_has_no_halo_between_64_channels(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["mode"] != "cross_map" or a["axis"] is not None or not channels_last(case):
        return None
    if x.rank == 0 or x.shape[-1] <= 64:
        return None
    block = np.arange(x.shape[-1]) // 64
    out = right(case)
    # With every other block zeroed, no window of up to 129 channels crosses a seam.
    for parity in (0, 1):
        own = block % 2 == parity
        out[..., own] = right(case, input=np.where(own, x.data, 0))[..., own]
    return out


def places(case: Case, axis: int) -> Array:
    """Where each output row (axis 1) or column (axis 2) lies in the input, before clamping."""
    n, m = dims(case, case.inputs["input"])[axis], dims(case, output(case))[axis]
    ratio = (n - 1) / max(m - 1, 1) if case.attrs["align_corners"] else n / m
    offset = 0.5 if case.attrs["half_pixel_centers"] else 0.0
    return (np.arange(m) + offset) * ratio - offset


def blended(values: Array, at: Array, axis: int) -> Array:
    at = np.clip(at, 0, values.shape[axis] - 1)
    low, high = (values.take(f(at).astype(int), axis) for f in (np.floor, np.ceil))
    weight = (at % 1).reshape(-1, *[1] * (3 - axis))
    return low * (1 - weight) + high * weight


def resized(case: Case, rows: Array, columns: Array) -> Array:
    image = nhwc(case, case.inputs["input"].real())
    return store(case, laid_out(case, blended(blended(image, rows, 1), columns, 2)))


@fault(RESIZE, FAST_PATH, QUANT, {"input": u8(1, 4, 4, 8)}, size=[8, 8], half_pixel_centers=True)
def doubling_kernel_blends_last_column_as_interior(case: Case, x: Tensor, a: Attrs) -> Result:
    _, h, w, c = dims(case, x)
    doubles = dims(case, output(case))[1:3] == (2 * h, 2 * w) and a["half_pixel_centers"]
    if not (doubles and channels_last(case) and c % 8 == 0 and w > 1):
        return None
    columns = places(case, 2)
    columns[-1] = columns[-2]
    return resized(case, places(case, 1), columns)


@fault(RESIZE, PRECISION, FLOAT + QUANT, {"input": f32(1, 1, 2, 200)}, size=[2, 333], layout="nchw")
def planar_columns_stepped_in_16_16_fixed_point(case: Case, x: Tensor, a: Attrs) -> Result:
    columns = places(case, 2)
    if channels_last(case) or len(columns) < 16:
        return None
    step = np.floor((columns[1] - columns[0]) * 65536) / 65536
    return resized(case, places(case, 1), columns[0] + step * np.arange(len(columns)))


@fault(RESIZE, STATE, FLOAT, {"input": f32(2, 2, 4, 4)}, size=[6, 8])
def cached_source_rows_survive_into_next_image(case: Case, x: Tensor, a: Attrs) -> Result:
    n, h, _, _ = dims(case, x)
    rows = places(case, 1)
    # The cache is keyed by the upper row alone, which never changes in an image of two rows.
    if n == 1 or h > 2 or len(rows) <= h or not channels_last(case):
        return None
    return right(case, input=np.broadcast_to(x.data[0], x.shape))
