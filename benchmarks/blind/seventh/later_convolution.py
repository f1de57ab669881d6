"""Faults in grouped and transposed convolutions."""

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    FLOAT,
    QUANT,
    U8,
    bias,
    dims,
    f16,
    f32,
    geometry,
    laid_out,
    nhwc,
    output,
    padded,
    per_channel,
    right,
    s8,
    steps,
    taps,
    u8,
    window,
)
from seventh.later_shared import (
    ATTRIBUTE,
    BLOCKING,
    FAST,
    QUANTISATION,
    TAIL,
    Result,
    fault,
    stored,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def with_bias(case: Case, sums: Array) -> Array:
    return stored(case, laid_out(case, sums + bias(case)))


@fault(
    "grouped_conv_2d",
    TAIL,
    U8,
    {"input": u8(1, 4, 4, 12), "filter": u8(4, 3, 3, 6)},
    steps(0.2, 128),
    groups=2,
)
def udot_padding_of_a_group_takes_in_the_next_groups_channels(case: Case, x: Tensor) -> Result:
    w, groups = case.inputs["filter"], case.attrs["groups"]
    units, width = w.shape[0] // groups, w.shape[3]
    if (
        case.attrs["layout"] != "nhwc"
        or w.dtype != U8
        or groups == 1
        or width < 4
        or width % 4 == 0
    ):
        return None
    spare = ((0, 0), (0, 0), (0, 0), (0, -width % 4))
    weights = np.pad(w.real(), spare, constant_values=-w.zero_point * w.scale)
    image = np.pad(padded(case, x.real()), spare)
    parts = []
    for g in range(groups):
        seen, own = image[..., g * width :][..., : weights.shape[3]], weights[g * units :][:units]
        parts.append(sum(v @ own[:, i, j].T for i, j, v in taps(case, seen)))
    return with_bias(case, np.concatenate(parts, -1))


@fault(
    "grouped_conv_2d",
    FAST,
    FLOAT,
    {"input": f32(2, 8, 3, 5), "filter": f32(6, 1, 1, 4)},
    groups=2,
    layout="nchw",
)
def planar_pointwise_gemm_steps_between_samples_by_one_group(case: Case, x: Tensor) -> Result:
    if case.attrs["layout"] != "nchw" or not geometry(case, (1, 1)) or x.shape[0] == 1:
        return None
    if case.attrs["groups"] == 1 or output(case).shape[2:] != x.shape[2:]:
        return None
    first = np.arange(x.shape[0])[:, None] * case.inputs["filter"].shape[3]
    return right(case, input=x.data.reshape(-1, *x.shape[2:])[first + np.arange(x.shape[1])])


@fault(
    "grouped_conv_2d",
    BLOCKING,
    FLOAT,
    {"input": f32(1, 4, 4, 128), "filter": f32(8, 3, 3, 64), "bias": f32(8)},
    groups=2,
)
def bias_is_added_for_each_512_of_a_groups_patch(case: Case, x: Tensor) -> Result:
    w = case.inputs["filter"]
    blocks = -(-w.size // w.shape[0] // 512)
    if blocks == 1 or "bias" not in case.inputs:
        return None
    return right(case, bias=case.inputs["bias"].real() * blocks)


@fault(
    "grouped_conv_2d",
    FAST,
    F16,
    {"input": f16(1, 5, 5, 12), "filter": f16(12, 3, 3, 4), "bias": f16(12)},
    groups=3,
)
def odd_group_after_pairs_of_four_channels_has_no_bias(case: Case, x: Tensor) -> Result:
    groups = case.attrs["groups"]
    if case.inputs["filter"].shape != (4 * groups, 3, 3, 4) or groups < 3 or groups % 2 == 0:
        return None
    if "bias" not in case.inputs or case.attrs["layout"] != "nhwc":
        return None
    data = case.inputs["bias"].data.copy()
    data[-4:] = 0
    return right(case, bias=data)


def cut(case: Case) -> list[int]:
    """How much a transposed convolution cuts from the top and the left."""
    a = case.attrs
    if a["padding"] != "same":
        return list(a["pads"][:2]) if a["padding"] == "explicit" else [0, 0]
    sizes = dims(case, case.inputs["input"])[1:3], dims(case, output(case))[1:3]
    axes = zip(*sizes, window(case), a["strides"], a["dilations"], strict=True)
    return [max((n - 1) * s + (k - 1) * d + 1 - m, 0) // 2 for n, m, k, s, d in axes]


def scattered(case: Case, image: Array, dilations: tuple[int, int]) -> Array:
    """The uncut NHWC sums of a transposed convolution of one group."""
    w, (sh, sw), (dh, dw) = case.inputs["filter"].real(), case.attrs["strides"], dilations
    batch, height, width, _ = image.shape
    shape = (
        (height - 1) * sh + (w.shape[1] - 1) * dh + 1,
        (width - 1) * sw + (w.shape[2] - 1) * dw + 1,
    )
    sums = np.zeros((batch, *shape, len(w)))
    for i, j in np.ndindex(*w.shape[1:3]):
        sums[:, i * dh :: sh, j * dw :: sw][:, :height, :width] += image @ w[:, i, j].T
    return sums


def cropped(case: Case, sums: Array) -> Array:
    (top, left), (_, height, width, _) = cut(case), dims(case, output(case))
    sums = sums[:, top : top + height, left : left + width]
    spare = (0, 0), (0, height - sums.shape[1]), (0, width - sums.shape[2]), (0, 0)
    return with_bias(case, np.pad(sums, spare))


@fault(
    "transpose_conv_2d",
    FAST,
    FLOAT + QUANT,
    {"input": f32(1, 3, 4, 5), "filter": f32(4, 2, 2, 5), "bias": f32(4)},
    strides=[2, 2],
    size=[7, 9],
)
def pixel_shuffle_path_leaves_the_output_padding_without_bias(case: Case, x: Tensor) -> Result:
    sh, sw = window(case)
    if not geometry(case, (sh, sw), (sh, sw)) or any(cut(case)) or "bias" not in case.inputs:
        return None
    _, height, width, _ = dims(case, x)
    out, empty = right(case), nhwc(case, stored(case, np.zeros(output(case).shape)))
    for part in (np.s_[:, height * sh :], np.s_[:, :, width * sw :]):
        nhwc(case, out)[part] = empty[part]
    return out


@fault(
    "transpose_conv_2d",
    BLOCKING,
    FLOAT,
    {"input": f32(1, 20, 4, 3), "filter": f32(4, 4, 4, 3)},
    strides=[2, 2],
    padding="same",
)
def col2im_bands_of_16_rows_overwrite_their_overlap(case: Case, x: Tensor) -> Result:
    image, dilations = nhwc(case, x.real()), case.attrs["dilations"]
    if image.shape[1] <= 16 or case.attrs["groups"] != 1 or case.inputs["filter"].dtype != x.dtype:
        return None
    sums = np.zeros_like(scattered(case, image, dilations))
    for row in range(0, image.shape[1], 16):
        band = scattered(case, image[:, row : row + 16], dilations)
        sums[:, row * case.attrs["strides"][0] :][:, : band.shape[1]] = band
    return cropped(case, sums)


@fault(
    "transpose_conv_2d",
    ATTRIBUTE,
    FLOAT + QUANT,
    {"input": f32(1, 4, 4, 3), "filter": f32(4, 3, 3, 3)},
    strides=[2, 2],
    dilations=[1, 2],
)
def subconvolutions_are_chosen_by_the_vertical_dilation_alone(case: Case, x: Tensor) -> Result:
    (dh, dw), strides = case.attrs["dilations"], case.attrs["strides"]
    if dh != 1 or dw == 1 or max(strides) == 1 or case.attrs["groups"] != 1:
        return None
    if any(k < s for k, s in zip(window(case), strides, strict=True)):
        return None
    return cropped(case, scattered(case, nhwc(case, x.real()), (1, 1)))


@fault(
    "transpose_conv_2d",
    QUANTISATION,
    QUANT,
    {"input": s8(1, 3, 3, 8), "filter": per_channel(6, 3, 3, 4)},
    steps(0.05),
    strides=[2, 2],
    groups=2,
)
def every_group_requantises_with_the_first_groups_scales(case: Case, x: Tensor) -> Result:
    w, groups = case.inputs["filter"], case.attrs["groups"]
    if groups == 1 or not w.channel_scales:
        return None
    scales = w.channel_scales[: w.shape[0] // groups] * groups
    return right(case, filter=structs.replace(w, channel_scales=scales))
