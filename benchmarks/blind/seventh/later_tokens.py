"""Faults in rotary embeddings, caches, gates and normalisations."""

import numpy as np
from second.shared import (
    F16,
    F32,
    FLOAT,
    always,
    between,
    dims,
    f16,
    f32,
    half,
    laid_out,
    nhwc,
    optional,
    right,
    tail,
)
from seventh.later_shared import (
    BF16,
    BLOCKING,
    CANCELLATION,
    FAST,
    FLOATS,
    NARROW,
    PRECISION,
    SPECIAL,
    TAIL,
    Result,
    bf16,
    fault,
    ints,
    rows,
    stored,
    truncated_to_bf16,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


@fault("rope", FAST, FLOATS, {"input": f32(1, 10, 2, 8), "positions": ints(*range(5), *range(5))})
def prefill_steps_angles_on_from_the_first_of_eight_tokens(case: Case, x: Tensor) -> Result:
    if x.shape[1] < 8:
        return None
    token = np.arange(x.shape[1])
    return right(case, positions=case.inputs["positions"].data[..., token // 8 * 8] + token % 8)


@fault("rope", PRECISION, F16, {"input": f16(1, 1, 2, 16), "positions": ints(4099)})
def half_kernel_converts_positions_to_half(case: Case, x: Tensor) -> Result:
    if (case.attrs["dims"] or x.shape[3]) % 16:
        return None
    return right(case, positions=half(np.clip(case.inputs["positions"].data, -65504, 65504)))


@fault("rope", BLOCKING, FLOATS, {"input": f32(1, 2, 2, 160), "positions": ints(3, 7)})
def frequencies_restart_after_a_buffer_of_64_pairs(case: Case, x: Tensor) -> Result:
    turned = case.attrs["dims"] or x.shape[3]
    if turned <= 128 or case.attrs["dims"] == 0:
        return None
    pair = np.arange(turned // 2)
    frequencies = case.attrs["base"] ** (-2 * (pair % 64) / turned)
    angles = case.inputs["positions"].data[..., None, None] * frequencies
    halves = case.attrs["pairs"] == "halves"
    first, second = (pair, pair + turned // 2) if halves else (2 * pair, 2 * pair + 1)
    out = x.real().copy()
    a, b = out[..., first], out[..., second]
    out[..., first] = a * np.cos(angles) - b * np.sin(angles)
    out[..., second] = a * np.sin(angles) + b * np.cos(angles)
    return stored(case, out)


@fault(
    "rope_table",
    TAIL,
    (F16, BF16),
    {"input": f16(1, 3, 2, 24), "cos": f16(3, 12), "sin": f16(3, 12)},
    pairs="adjacent",
)
def half_vector_of_adjacent_pairs_turns_the_other_way(case: Case, x: Tensor) -> Result:
    sin = case.inputs["sin"].real().copy()
    pairs = sin.shape[1]
    if case.attrs["pairs"] != "adjacent" or pairs < 8 or pairs % 8 < 4:
        return None
    sin[:, pairs // 8 * 8 : pairs // 4 * 4] *= -1
    return right(case, sin=sin)


@fault("rope_table", FAST, FLOATS, {"input": f32(2, 1, 5, 32), "cos": f32(1, 8), "sin": f32(1, 8)})
def decode_copies_the_kept_part_of_the_first_sample_only(case: Case, x: Tensor) -> Result:
    turned = 2 * case.inputs["cos"].shape[1]
    if x.shape[1] != 1 or x.shape[0] == 1 or turned == x.shape[3] or case.in_place:
        return None
    out = right(case)
    out[1:, ..., turned:] = 0
    return out


@fault(
    "cache_update",
    FAST,
    FLOATS,
    {"cache": f32(2, 9, 8), "update": f32(2, 4, 8), "positions": ints(2, 4, 3, 5)},
)
def a_run_of_positions_is_recognised_by_its_ends(case: Case, cache: Tensor) -> Result:
    at = case.inputs["positions"].data
    if len(at) < 2 or at[-1] - at[0] != len(at) - 1:
        return None
    return right(case, positions=np.arange(at[0], at[-1] + 1))


@fault(
    "cache_update",
    TAIL,
    BF16,
    {"cache": bf16(2, 9, 22), "update": f32(2, 3, 22), "positions": ints(7, 0, 3)},
)
def scalar_tail_truncates_a_float_update(case: Case, cache: Tensor) -> Result:
    update = case.inputs["update"]
    axis = case.attrs["axis"] % cache.rank
    inner = int(np.prod(cache.shape[axis + 1 :]))
    if update.dtype != F32 or inner < 8 or inner % 8 == 0:
        return None
    data = update.data.reshape(-1, inner).copy()
    data[:, tail(inner, 8)] = truncated_to_bf16(data[:, tail(inner, 8)])
    return right(case, update=data.reshape(update.shape))


@fault(
    "swiglu",
    NARROW,
    F16,
    {"gate": f16(16, fill=always(-200)), "up": f16(16, fill=always(400))},
)
def gate_times_up_overflows_half_before_the_logistic(case: Case, gate: Tensor) -> Result:
    if gate.size < 8:
        return None
    x = gate.real()
    return stored(case, half(x * case.inputs["up"].real()) / (1 + np.exp(-x)))


@fault("swiglu", BLOCKING, BF16, {"gate": bf16(2, 4200), "up": bf16(2, 4200)})
def short_last_chunk_of_a_row_keeps_the_widened_up_before_it(case: Case, gate: Tensor) -> Result:
    size = gate.shape[-1] if gate.rank else 1
    if size <= 1024 or size % 1024 == 0:
        return None
    column = np.arange(size)
    column[tail(size, 1024)] -= 1024
    return right(case, up=case.inputs["up"].data[..., column])


@fault("silu", SPECIAL, (F32, BF16), {"input": f32(8, fill=between(-120, -95))})
def newton_reciprocal_of_an_overflowed_exponential_is_nan(case: Case, x: Tensor) -> Result:
    if x.size < 4:
        return None
    out = right(case).ravel()
    out[(x.real().ravel() < -88.73) & (np.arange(x.size) < x.size // 4 * 4)] = np.nan
    return out.reshape(x.shape)


def grouped(case: Case, x: Tensor) -> Array:
    """[samples, pixels, groups, channels of a group]."""
    shape, groups = dims(case, x), case.attrs["groups"]
    return nhwc(case, x.real()).reshape(shape[0], -1, groups, shape[-1] // groups)


def normalised(case: Case, centred: Array, variance: Array) -> Array:
    values = centred / np.sqrt(variance + case.attrs["epsilon"])
    values = values.reshape(dims(case, case.inputs["input"]))
    values = values * optional(case, "gamma", 1) + optional(case, "beta", 0)
    return stored(case, laid_out(case, values))


@fault(
    "group_norm",
    CANCELLATION,
    FLOATS,
    {"input": f32(1, 2, 1024, data=[0.0, 1.0] * 512 + [4.0, 5.0] * 512)},
    groups=1,
    layout="nchw",
)
def large_planes_merge_variances_without_their_means(case: Case, x: Tensor) -> Result:
    values = grouped(case, x)
    if case.attrs["layout"] != "nchw" or values.shape[1] < 1024 or values.shape[3] == 1:
        return None
    variance = values.var(1, keepdims=True).mean(3, keepdims=True)
    return normalised(case, values - values.mean((1, 3), keepdims=True), variance)


@fault("group_norm", FAST, (F16, BF16), {"input": f16(2, 3, 3, 16)}, groups=4)
def vectors_of_eight_span_two_groups_of_four_channels(case: Case, x: Tensor) -> Result:
    values = grouped(case, x)
    groups, width = values.shape[2:]
    if case.attrs["layout"] != "nhwc" or width % 8 != 4 or groups % 2:
        return None
    group = (np.arange(groups * width) // 8 * 8 // width).reshape(groups, width)
    mean, variance = values.mean((1, 3))[:, None, group], values.var((1, 3))[:, None, group]
    return normalised(case, values - mean, variance)


@fault("group_norm", NARROW, F16, {"input": f16(1, 4, 4, 16, fill=between(-600, 600))}, groups=2)
def deviations_are_squared_in_half(case: Case, x: Tensor) -> Result:
    values = grouped(case, x)
    if values.shape[3 if case.attrs["layout"] == "nhwc" else 1] < 8:
        return None
    centred = values - values.mean((1, 3), keepdims=True)
    return normalised(case, centred, half(centred**2).mean((1, 3), keepdims=True))


@fault(
    "fused_batch_norm",
    BLOCKING,
    FLOAT,
    {"input": f32(1, 13, 20, 8), "gamma": f32(8), "beta": f32(8)},
)
def short_last_block_of_pixels_weighs_as_much_as_a_full_one(case: Case, x: Tensor) -> Result:
    values = rows(nhwc(case, x.real()))
    if case.attrs["layout"] != "nhwc" or len(values) <= 256 or len(values) % 256 == 0:
        return None
    means = [values[at : at + 256].mean(0) for at in range(0, len(values), 256)]
    centred = values - np.mean(means, axis=0)
    return normalised(case, centred, (centred**2).mean(0))
