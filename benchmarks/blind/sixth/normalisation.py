"""Group normalisation, and batch normalisation by the batch's own statistics."""

import numpy as np
from second.shared import F32, FLOAT, around, f32, laid_out, nhwc, optional
from sixth.common import (
    ALL_FLOAT,
    BF16,
    BLOCKING,
    CANCELLATION,
    FAST_PATH,
    PRECISION,
    Attrs,
    Result,
    bf16,
    fault,
    in_blocks,
    rounded_to,
    slip,
    stored,
)

from optest import Case, Tensor
from optest.model.types import Array


def pixels_of(case: Case) -> Array:
    """The input as [batch, pixels, channels]."""
    x = nhwc(case, case.inputs["input"].real())
    return x.reshape(x.shape[0], -1, x.shape[-1])


def groups_of(case: Case) -> Array:
    """The input as [batch, groups, members], a channel at a time."""
    x = pixels_of(case)
    return x.swapaxes(1, 2).reshape(x.shape[0], case.attrs["groups"], -1)


def for_channels(case: Case, values: Array) -> Array:
    channels = nhwc(case, case.inputs["input"].data).shape[-1]
    return np.repeat(values, channels // case.attrs["groups"], 1)[:, None]


def normalised(case: Case, mean: Array, variance: Array) -> Array:
    values = (pixels_of(case) - mean) / np.sqrt(variance + case.attrs["epsilon"])
    values = values * optional(case, "gamma", 1) + optional(case, "beta", 0)
    return stored(case, laid_out(case, values.reshape(nhwc(case, case.inputs["input"].data).shape)))


@fault(
    "group_norm", CANCELLATION, F32, {"input": f32(1, 16, 16, 8, fill=around(1000, 0.5))}, groups=2
)
def large_nhwc_groups_take_the_variance_in_one_pass(case: Case, x: Tensor, a: Attrs) -> Result:
    members = groups_of(case)
    if a["layout"] != "nhwc" or members.shape[2] < 1024:
        return None
    mean = members.mean(2)
    raw = rounded_to(F32, (members**2).mean(2)) - rounded_to(F32, rounded_to(F32, mean) ** 2)
    variance = slip(np.maximum(raw, 0), members.var(2))
    return normalised(case, for_channels(case, mean), for_channels(case, variance))


@fault(
    "group_norm",
    BLOCKING,
    ALL_FLOAT,
    {"input": f32(1, 2, 2100, data=[[[0.0, 1.0] * 1050, [5.0, 7.0] * 1050]])},
    groups=1,
    layout="nchw",
)
def chunks_are_merged_without_the_spread_of_their_means(case: Case, x: Tensor, a: Attrs) -> Result:
    members = groups_of(case)
    count = members.shape[2]
    if a["layout"] != "nchw" or count <= 4096:
        return None
    sizes = in_blocks(np.ones(count), 4096).sum(-1)
    local = np.repeat(in_blocks(members, 4096).sum(-1) / sizes, 4096, -1)[..., :count]
    mean = members.mean(2)
    variance = ((members - slip(local, mean[..., None])) ** 2).mean(2)
    return normalised(case, for_channels(case, mean), for_channels(case, variance))


@fault("group_norm", FAST_PATH, ALL_FLOAT, {"input": f32(1, 3, 3, 20)}, groups=2)
def vector_across_two_groups_uses_the_statistics_of_the_first(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    channels = x.shape[-1]
    if a["layout"] != "nhwc" or channels % 4 or channels // a["groups"] < 4:
        return None
    members, channel = groups_of(case), np.arange(channels)
    read = slip(channel - channel % 4, channel)
    mean, variance = (for_channels(case, v)[..., read] for v in (members.mean(2), members.var(2)))
    return normalised(case, mean, variance)


@fault("group_norm", PRECISION, BF16, {"input": bf16(2, 4, 4, 8, fill=around(60, 1))}, groups=4)
def means_are_saved_in_bfloat16_between_passes(case: Case, x: Tensor, a: Attrs) -> Result:
    members = groups_of(case)
    mean = slip(rounded_to(BF16, members.mean(2)), members.mean(2))
    return normalised(case, for_channels(case, mean), for_channels(case, members.var(2)))


@fault(
    "fused_batch_norm",
    BLOCKING,
    FLOAT,
    {"input": f32(2, 12, 11, 4), "gamma": f32(4), "beta": f32(4)},
)
def short_last_block_of_pixels_weighs_as_much_as_a_full_one(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    pixels = pixels_of(case)
    channels = pixels.reshape(-1, pixels.shape[2]).T
    count = channels.shape[1]
    if a["layout"] != "nhwc" or count <= 256 or count % 256 == 0:
        return None
    means = in_blocks(channels, 256).sum(-1) / in_blocks(np.ones(count), 256).sum(-1)
    mean = slip(means.mean(1), channels.mean(1))
    return normalised(case, mean, ((channels - mean[:, None]) ** 2).mean(1))
