"""Faults of softmax, the normalisations and the reductions."""

import math

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    FLOAT,
    QUANT,
    U8,
    always,
    around,
    between,
    dims,
    f16,
    f32,
    fault,
    laid_out,
    nhwc,
    optional,
    output,
    right,
    steps,
    store,
    u8,
    wrap16,
)
from seventh.classic_common import (
    ATTRIBUTE,
    BLOCKING,
    CANCELLATION,
    FAST_PATH,
    NARROW,
    PROCESSOR,
    SPECIAL,
    STATE,
    TAIL,
    Attrs,
    Result,
    as_rows,
    channels_last,
    in_steps,
    in_tail,
    is_last,
    lanes,
    running_sum,
    single,
    spliced,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def normalised(case: Case, deviations: Array, variance: Array) -> Array:
    """The end of layer_norm or rms_norm, from rows."""
    scaled = (deviations / np.sqrt(variance + case.attrs["epsilon"])).reshape(output(case).shape)
    return store(case, scaled * optional(case, "gamma", 1) + optional(case, "beta", 0))


def instance_normalised(case: Case, mean: Array, variance: Array) -> Array:
    """The end of instance_norm, from statistics of shape [batch, 1, channels]."""
    scaled = (planes(case) - mean) / np.sqrt(variance + case.attrs["epsilon"])
    values = scaled * optional(case, "gamma", 1).ravel() + optional(case, "beta", 0).ravel()
    return store(case, laid_out(case, values.reshape(dims(case, output(case)))))


def planes(case: Case) -> Array:
    image = nhwc(case, case.inputs["input"].real())
    return image.reshape(image.shape[0], -1, image.shape[-1])


def reduced_axes(case: Case) -> tuple[int, ...]:
    rank = case.inputs["input"].rank
    return tuple(sorted({axis % rank for axis in case.attrs["axes"]})) if rank else ()


def trailing_length(case: Case) -> int:
    """How many adjacent elements make one output, or 0 if other axes are reduced."""
    x, axes = case.inputs["input"], reduced_axes(case)
    trailing = axes and axes == tuple(range(x.rank - len(axes), x.rank))
    return math.prod(x.shape[axes[0] :]) if trailing else 0


@fault("softmax", BLOCKING, FLOAT, {"input": f32(8, 1200, fill=between(-4, 4))}, beta=2.0)
def online_sum_rescaled_without_beta(case: Case, x: Tensor, a: Attrs) -> Result:
    if not is_last(a["axis"], x) or x.shape[-1] <= 512 or a["beta"] == 1:
        return None
    rows = as_rows(x, -1)
    peak, total = np.full((len(rows), 1), float(np.finfo(np.float32).min)), 0.0
    for start in range(0, rows.shape[1], 512):
        block = rows[:, start : start + 512]
        higher = np.maximum(peak, block.max(axis=1, keepdims=True))
        total = total * np.exp(peak - higher)
        total += np.exp(a["beta"] * (block - higher)).sum(axis=1, keepdims=True)
        peak = higher
    return store(case, np.exp(a["beta"] * (rows - peak)) / total)


@fault("softmax", SPECIAL, FLOAT, {"input": f32(1, 300, data=[-math.inf] * 256 + [1.0] * 44)})
def online_softmax_nan_after_masked_first_block(case: Case, x: Tensor, a: Attrs) -> Result:
    if not is_last(a["axis"], x) or x.shape[-1] <= 256:
        return None
    masked = np.isneginf(x.data[..., :64]).all(axis=-1, keepdims=True)
    return spliced(case, masked, x.data.dtype.type(np.nan))


@fault("softmax", TAIL, FLOAT, {"input": f32(1, 21, data=[0.0] * 17 + [120.0] + [0.0] * 3)})
def maximum_omits_single_vector_loop(case: Case, x: Tensor, a: Attrs) -> Result:
    length, step = x.shape[-1], 4 * lanes(x)
    if not is_last(a["axis"], x) or length < step or length % step < lanes(x):
        return None
    rows = as_rows(x, -1)
    seen = ~in_tail(length, step) | in_tail(length, lanes(x))
    powers = np.exp(a["beta"] * (rows - rows[:, seen].max(axis=1, keepdims=True)))
    powers[np.isinf(single(powers))] = np.inf
    return store(case, powers / powers.sum(axis=1, keepdims=True))


@fault("softmax", FAST_PATH, FLOAT, {"input": f32(2, 4, data=[0, 200, 0, 0, 1, 201, 2, 3])}, axis=0)
def inner_axis_kernel_shares_maximum_across_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    axis = a["axis"] % x.rank
    inner = math.prod(x.shape[axis + 1 :])
    if inner % lanes(x):
        return None
    values = a["beta"] * x.real().reshape(-1, x.shape[axis], inner // lanes(x), lanes(x))
    powers = np.exp(values - values.max(axis=(1, 3), keepdims=True))
    powers[powers < np.finfo(np.float32).tiny] = 0
    return store(case, powers / powers.sum(axis=1, keepdims=True))


@fault("softmax", NARROW, QUANT, {"input": u8(1, 4200, fill=always(100))})
def q12_sum_of_exponentials_wraps(case: Case, x: Tensor, a: Attrs) -> Result:
    if not is_last(a["axis"], x) or x.shape[-1] < 4096:
        return None
    rows = as_rows(x, -1)
    powers = np.exp(a["beta"] * (rows - rows.max(axis=1, keepdims=True)))
    total = powers.sum(axis=1, keepdims=True) % 4096
    return store(case, powers / np.maximum(total, 2.0**-20))


@fault(
    "layer_norm",
    CANCELLATION,
    FLOAT,
    {"input": f32(1, 1280, data=[0.0, 1.0] * 512 + [5.0, 6.0] * 128)},
)
def welford_merge_omits_spread_of_block_means(case: Case, x: Tensor, a: Attrs) -> Result:
    rows = as_rows(x, a["axis"])
    length = rows.shape[1]
    if length <= 1024:
        return None
    blocks = np.split(rows, range(1024, length, 1024), axis=1)
    squares = sum(block.var(axis=1, keepdims=True) * block.shape[1] for block in blocks)
    return normalised(case, rows - rows.mean(axis=1, keepdims=True), squares / length)


@fault("layer_norm", TAIL, FLOAT, {"input": f32(2, 37, fill=between(2, 3))})
def zeroed_tail_lanes_add_squared_mean_to_variance(case: Case, x: Tensor, a: Attrs) -> Result:
    rows = as_rows(x, a["axis"])
    length = rows.shape[1]
    if length < 4 * lanes(x) or length % lanes(x) == 0:
        return None
    mean = rows.mean(axis=1, keepdims=True)
    excess = -length % lanes(x) * mean**2 / length
    return normalised(case, rows - mean, rows.var(axis=1, keepdims=True) + excess)


@fault("layer_norm", FAST_PATH, FLOAT, {"input": f32(4, 64), "beta": f32(64)})
def four_row_kernel_skips_beta_without_gamma(case: Case, x: Tensor, a: Attrs) -> Result:
    count, length = as_rows(x, a["axis"]).shape
    if "gamma" in case.inputs or "beta" not in case.inputs or count < 4 or length % lanes(x):
        return None
    tiled = np.repeat(~in_tail(count, 4), length).reshape(x.shape)
    return spliced(case, tiled, right(case, beta=None))


@fault("rms_norm", NARROW, F16, {"input": f16(1, 512, fill=between(100, 150))})
def half_partial_sums_widened_every_eight_vectors(case: Case, x: Tensor, a: Attrs) -> Result:
    rows = as_rows(x, a["axis"])
    if rows.shape[1] < 256:
        return None
    groups = in_steps(rows**2, 64).reshape(-1, len(rows), 8, 8)
    squares = running_sum(np.moveaxis(groups, 2, 0), np.float16).sum(axis=(0, 2))
    return normalised(case, rows, squares[:, None] / rows.shape[1])


@fault("rms_norm", BLOCKING, FLOAT, {"input": f32(2, 4200), "gamma": f32(4200)})
def gamma_restarts_with_each_16_kib_of_row(case: Case, x: Tensor, a: Attrs) -> Result:
    gamma, block = case.inputs.get("gamma"), 16384 // x.data.itemsize
    if gamma is None or gamma.size <= block:
        return None
    return right(case, gamma=np.resize(gamma.data.ravel()[:block], gamma.shape))


@fault("instance_norm", CANCELLATION, FLOAT, {"input": f32(1, 32, 32, 4, fill=around(10000, 2))})
def large_nhwc_plane_takes_one_pass_variance(case: Case, x: Tensor, a: Attrs) -> Result:
    values = planes(case)
    if not channels_last(case) or values.shape[1] < 1024 or values.shape[2] < lanes(x):
        return None
    mean = values.mean(axis=1, keepdims=True)
    variance = single((values**2).mean(axis=1, keepdims=True)) - single(mean) ** 2
    return instance_normalised(case, mean, np.maximum(variance, 0).astype(np.float64))


@fault("instance_norm", STATE, FLOAT, {"input": f32(2, 4, 4, 10)})
def leftover_channels_keep_squares_of_previous_sample(case: Case, x: Tensor, a: Attrs) -> Result:
    values = planes(case)
    n, _, c = values.shape
    if not channels_last(case) or n == 1 or c < lanes(x) or c % lanes(x) == 0:
        return None
    variance = values.var(axis=1, keepdims=True)
    variance = np.where(in_tail(c, lanes(x)), variance.cumsum(axis=0), variance)
    return instance_normalised(case, values.mean(axis=1, keepdims=True), variance)


@fault(
    "batch_norm",
    FAST_PATH,
    FLOAT,
    {"input": f32(1, 4, 4, 3), "mean": f32(3), "variance": f32(3, fill=between(0.5, 2))},
)
def three_channel_kernel_never_rotates_its_means(case: Case, x: Tensor, a: Attrs) -> Result:
    if not channels_last(case) or x.shape[-1] != 3 or x.size < 3 * lanes(x):
        return None
    index = np.arange(x.size)
    channel = np.where(in_tail(x.size, 3 * lanes(x)), index, index % lanes(x)) % 3
    deviations = x.real() - case.inputs["mean"].real()[channel].reshape(x.shape)
    gain = optional(case, "gamma", 1) / np.sqrt(case.inputs["variance"].real() + a["epsilon"])
    return store(case, deviations * gain + optional(case, "beta", 0))


@fault("l2_normalization", ATTRIBUTE, FLOAT, {"input": f32(2, 32, fill=between(-1e-5, 1e-5))})
def rsqrt_kernel_compares_epsilon_with_sum_of_squares(case: Case, x: Tensor, a: Attrs) -> Result:
    if not is_last(a["axis"], x) or x.shape[-1] < 4 * lanes(x):
        return None
    return right(case, {"epsilon": math.sqrt(a["epsilon"])})


@fault("mean", NARROW, QUANT, {"input": u8(1, 20, 20, 16, fill=between(200, 255))}, axes=[1, 2])
def spatial_mean_sums_codes_in_16_bit_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank != 4 or reduced_axes(case) != (1, 2) or x.shape[3] < 16:
        return None
    sums = x.data.sum(axis=(1, 2), dtype=np.int64)
    narrow = sums % 65536 if x.dtype == U8 else wrap16(sums)
    sums = np.where(in_tail(x.shape[3], 16), sums, narrow)
    return store(case, (sums / math.prod(x.shape[1:3]) - x.zero_point) * x.scale)


@fault("mean", BLOCKING, FLOAT, {"input": f32(1, 2050, data=[0.0] * 2048 + [8.0] * 2)}, axes=[1])
def block_means_averaged_with_equal_weights(case: Case, x: Tensor, a: Attrs) -> Result:
    length = trailing_length(case)
    if length < 2048 or length % 2048 == 0:
        return None
    blocks = np.split(x.real().reshape(-1, length), range(2048, length, 2048), axis=1)
    return store(case, np.mean([block.mean(axis=1) for block in blocks], axis=0))


@fault("mean", FAST_PATH, QUANT, {"input": u8(2, 64)}, steps(0.02, 100), axes=[1])
def shift_shortcut_compares_scales_but_not_zero_points(case: Case, x: Tensor, a: Attrs) -> Result:
    out = output(case)
    n = x.size // out.size
    if n < 2 or n & (n - 1) or out.scale != x.scale or out.zero_point == x.zero_point:
        return None
    return right(case, input=structs.replace(x, zero_point=out.zero_point))


@fault("reduce_sum", BLOCKING, (*FLOAT, "int32"), {"input": f32(70, 32)}, axes=[0])
def column_sums_overwritten_by_short_row_block(case: Case, x: Tensor, a: Attrs) -> Result:
    axes = reduced_axes(case)
    if len(axes) != 1 or math.prod(x.shape[axes[0] + 1 :]) < 4 * lanes(x):
        return None
    length = x.shape[axes[0]]
    if length < 64 or length % 64 == 0:
        return None
    kept = in_tail(length, 64).reshape(-1, *[1] * (x.rank - axes[0] - 1))
    return right(case, input=np.where(kept, x.data, 0))


@fault(
    "reduce_max", SPECIAL, (*FLOAT, "int32"), {"input": f32(2, 37, fill=between(-9, -1))}, axes=[1]
)
def predicated_tail_loads_zeros_into_maximum(case: Case, x: Tensor, a: Attrs) -> Result:
    length = trailing_length(case)
    if length < 8 * lanes(x) or length % lanes(x) == 0:
        return None
    return np.asarray(np.maximum(right(case), x.data.dtype.type(0)))


@fault(
    "reduce_min",
    PROCESSOR,
    FLOAT + QUANT,
    {"input": f32(16387, data=[1.0] * 16386 + [0.0])},
    axes=[0],
)
def full_reduction_split_four_ways_drops_remainder(case: Case, x: Tensor, a: Attrs) -> Result:
    if output(case).size != 1 or x.size < 16384 or x.size % 4 == 0:
        return None
    return right(case, input=np.where(in_tail(x.size, 4).reshape(x.shape), x.data.flat[0], x.data))
