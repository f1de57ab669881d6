"""Transposed and grouped convolutions, and einsum."""

import numpy as np
from msgspec import structs
from second.shared import (
    FLOAT,
    QUANT,
    S8,
    U8,
    accumulator_scale,
    bias,
    centred,
    dims,
    f32,
    finish,
    geometry,
    i32,
    laid_out,
    nhwc,
    output,
    padded,
    per_channel,
    right,
    s8,
    steps,
    tail,
    taps,
    u8,
    window,
)
from sixth.common import (
    BLOCKING,
    FAST_PATH,
    LAYOUT,
    QUANTISATION,
    TAIL,
    Attrs,
    Result,
    activated,
    fault,
    slip,
)

from optest import Case, Tensor
from optest.model.types import Array

TRANSPOSED, GROUPED = "transpose_conv_2d", "grouped_conv_2d"
CONVOLVED = (*FLOAT, *QUANT)


def hybrid(case: Case) -> bool:
    return case.inputs["input"].dtype in FLOAT and case.inputs["filter"].dtype not in FLOAT


def by_groups(image: Array, tap: Array, groups: int) -> Array:
    pixels = image.reshape(-1, groups, tap.shape[1]).swapaxes(0, 1)
    sums = pixels @ tap.reshape(groups, -1, tap.shape[1]).swapaxes(1, 2)
    return sums.swapaxes(0, 1).reshape(*image.shape[:3], -1)


def spans(case: Case) -> list[int]:
    """The height and width that the taps reach, before any is cut."""
    a, lengths = case.attrs, dims(case, case.inputs["input"])[1:3]
    axes = zip(lengths, window(case), a["strides"], a["dilations"], strict=True)
    return [(n - 1) * s + (k - 1) * d + 1 for n, k, s, d in axes]


def cuts(case: Case, odd_first: bool = False) -> list[int]:
    a = case.attrs
    if a["padding"] != "same":
        return list(a["pads"][:2]) if a["padding"] == "explicit" else [0, 0]
    lengths = zip(spans(case), dims(case, output(case))[1:3], strict=True)
    return [(max(span - kept, 0) + odd_first) // 2 for span, kept in lengths]


def scatter(
    case: Case, image: Array, strides: tuple[int, int] | None = None, cut: list[int] | None = None
) -> Array:
    """The NHWC sums of a transposed convolution, before the bias."""
    a, weights = case.attrs, case.inputs["filter"].real()
    (sh, sw), (dh, dw), (top, left) = strides or a["strides"], a["dilations"], cut or cuts(case)
    (n, h, w, c), (span_h, span_w) = dims(case, output(case)), spans(case)
    canvas = np.zeros((n, max(span_h, top + h), max(span_w, left + w), c))
    for i, j in np.ndindex(*window(case)):
        target = canvas[:, i * dh :: sh, j * dw :: sw][:, : image.shape[1], : image.shape[2]]
        target += by_groups(image, weights[:, i, j], a["groups"])
    return canvas[:, top : top + h, left : left + w]


def with_scales(w: Tensor, channels: Array) -> Tensor:
    return structs.replace(w, channel_scales=tuple(w.channel_scales[c] for c in channels))


@fault(
    TRANSPOSED,
    FAST_PATH,
    CONVOLVED,
    {"input": f32(1, 3, 3, 4), "filter": f32(4, 2, 2, 4), "bias": f32(4)},
    strides=[2, 2],
    size=[7, 7],
)
def window_equal_to_stride_leaves_extra_edges_without_bias(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if "bias" not in case.inputs or not geometry(case, tuple(a["strides"]), tuple(a["strides"])):
        return None
    (span_h, span_w), (top, left) = spans(case), cuts(case)
    out, bare = right(case), nhwc(case, right(case, bias=None))
    for edge in (np.s_[:, max(span_h - top, 0) :], np.s_[:, :, max(span_w - left, 0) :]):
        nhwc(case, out)[edge] = bare[edge]
    return out


@fault(
    TRANSPOSED,
    BLOCKING,
    FLOAT,
    {"input": f32(1, 20, 4, 3), "filter": f32(2, 4, 4, 3)},
    strides=[2, 2],
)
def col2im_band_clears_the_overlap_with_the_band_before(case: Case, x: Tensor, a: Attrs) -> Result:
    height, stride = dims(case, x)[1], a["strides"][0]
    if hybrid(case) or height <= 16 or spans(case)[0] <= height * stride:
        return None
    image, sums = nhwc(case, x.real()), np.zeros(dims(case, output(case)))
    for start in range(0, height, 16):
        sums[:, max(start * stride - cuts(case)[0], 0) :] *= slip(0, 1)
        band = np.zeros_like(image)
        band[:, start : start + 16] = image[:, start : start + 16]
        sums += scatter(case, band)
    return finish(case, sums)


@fault(
    TRANSPOSED,
    QUANTISATION,
    S8,
    {"input": s8(1, 3, 3, 16, zero_point=-30), "filter": s8(4, 3, 3, 16)},
    steps(0.3),
    strides=[2, 2],
)
def upsampling_for_sdot_fills_gaps_with_code_zero(case: Case, x: Tensor, a: Attrs) -> Result:
    (n, h, w, c), (sh, sw) = dims(case, x), a["strides"]
    if c % 16 or a["groups"] != 1 or sh * sw == 1 or x.zero_point == 0:
        return None
    gap = slip(-x.zero_point * x.scale, 0.0)
    image = np.full((n, (h - 1) * sh + 1, (w - 1) * sw + 1, c), gap)
    image[:, ::sh, ::sw] = nhwc(case, x.real())
    return finish(case, scatter(case, image, (1, 1)))


@fault(
    TRANSPOSED,
    FAST_PATH,
    FLOAT,
    {"input": f32(1, 4, 5, 4), "filter": f32(4, 3, 3, 4)},
    strides=[2, 2],
    padding="same",
)
def sub_pixel_3x3_cuts_the_odd_pixel_from_the_start(case: Case, x: Tensor, a: Attrs) -> Result:
    if hybrid(case) or a["padding"] != "same" or not geometry(case, (3, 3), (2, 2)):
        return None
    if a["groups"] != 1 or dims(case, output(case))[3] % 4:
        return None
    return finish(case, scatter(case, nhwc(case, x.real()), cut=cuts(case, slip(True, False))))


@fault(
    TRANSPOSED,
    BLOCKING,
    FLOAT,
    {"input": f32(1, 2, 2, 160), "filter": f32(3, 3, 3, 160), "bias": f32(3)},
    strides=[2, 2],
)
def bias_is_added_for_each_block_of_input_channels(case: Case, x: Tensor, a: Attrs) -> Result:
    passes = -(-case.inputs["filter"].shape[3] // 128)
    if "bias" not in case.inputs or passes == 1:
        return None
    return right(case, bias=case.inputs["bias"].real() * passes)


@fault(
    TRANSPOSED,
    FAST_PATH,
    CONVOLVED,
    {"input": f32(1, 1, 6, 4), "filter": f32(2, 1, 7, 4)},
    strides=[1, 3],
)
def polyphase_1d_rounds_the_taps_of_a_phase_down(case: Case, x: Tensor, a: Attrs) -> Result:
    w, stride = case.inputs["filter"], a["strides"][1]
    if dims(case, x)[1] != 1 or w.shape[1] != 1 or a["dilations"][1] != 1:
        return None
    if w.shape[2] < stride or w.shape[2] % stride == 0:
        return None
    weights = w.data.copy()
    weights[:, :, tail(w.shape[2], stride)] = w.zero_point
    return right(case, filter=weights)


@fault(
    TRANSPOSED,
    TAIL,
    QUANT,
    {"input": s8(1, 3, 3, 4), "filter": per_channel(11, 2, 2, 4)},
    steps(0.05),
    strides=[2, 2],
)
def leftover_channels_take_multipliers_from_the_start(case: Case, x: Tensor, a: Attrs) -> Result:
    w = case.inputs["filter"]
    if not w.channel_scales or w.shape[0] < 8 or w.shape[0] % 8 == 0:
        return None
    channels = np.arange(w.shape[0])
    channels[tail(w.shape[0], 8)] %= 8
    return right(case, filter=with_scales(w, channels))


@fault(GROUPED, FAST_PATH, FLOAT, {"input": f32(1, 5, 5, 12), "filter": f32(12, 3, 3, 4)}, groups=3)
def odd_last_group_of_four_reads_the_group_before(case: Case, x: Tensor, a: Attrs) -> Result:
    if case.inputs["filter"].shape[1:] != (3, 3, 4) or a["groups"] < 3 or a["groups"] % 2 == 0:
        return None
    values = x.data.copy()
    image = nhwc(case, values)
    image[..., -4:] = image[..., -8:-4]
    return right(case, input=values)


@fault(
    GROUPED,
    FAST_PATH,
    QUANT,
    {"input": s8(1, 4, 4, 8), "filter": per_channel(16, 3, 3, 4)},
    steps(0.1),
    groups=2,
)
def gemm_for_each_group_uses_the_first_groups_multipliers(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    w = case.inputs["filter"]
    width = w.shape[0] // a["groups"]
    if not w.channel_scales or a["groups"] == 1 or width % 8:
        return None
    return right(case, filter=with_scales(w, np.arange(w.shape[0]) % width))


@fault(
    GROUPED,
    FAST_PATH,
    U8,
    {"input": u8(1, 3, 3, 16), "filter": u8(4, 1, 1, 8), "bias": i32(4)},
    steps(0.1, 128),
    groups=2,
)
def pointwise_udot_reuses_the_first_groups_row_sums(case: Case, x: Tensor, a: Attrs) -> Result:
    w, groups = case.inputs["filter"], a["groups"]
    if groups == 1 or not geometry(case, (1, 1)) or w.shape[3] % 4 or w.zero_point == 0:
        return None
    _, _, image = next(taps(case, padded(case, centred(x))))
    totals = image.reshape(*image.shape[:3], groups, -1).sum(-1)
    excess = np.repeat(slip(totals[..., :1], totals) - totals, w.shape[0] // groups, -1)
    sums = by_groups(image, centred(w)[:, 0, 0], groups) - w.zero_point * excess
    return activated(case, laid_out(case, sums * accumulator_scale(case) + bias(case)))


@fault(
    GROUPED,
    BLOCKING,
    CONVOLVED,
    {"input": f32(1, 3, 3, 4), "filter": f32(20, 2, 2, 2), "bias": f32(20)},
    groups=2,
)
def bias_steps_by_whole_tiles_between_groups(case: Case, x: Tensor, a: Attrs) -> Result:
    count = case.inputs["filter"].shape[0]
    width = count // a["groups"]
    if "bias" not in case.inputs or a["groups"] == 1 or width < 8 or width % 8 == 0:
        return None
    channel = np.arange(count)
    read = channel + channel // width * (-width % 8)
    return right(case, bias=np.pad(case.inputs["bias"].data, (0, count))[read])


@fault(
    "einsum",
    LAYOUT,
    FLOAT,
    {"lhs": f32(2, 3, 4), "rhs": f32(4, 3, 5)},
    lhs_labels=[0, 1, 2],
    rhs_labels=[2, 1, 3],
    output_labels=[0, 3],
)
def summed_axes_are_flattened_in_each_operands_own_order(case: Case, x: Tensor, a: Attrs) -> Result:
    left, labels = list(a["lhs_labels"]), list(a["rhs_labels"])
    if len(set(left)) < len(left) or len(set(labels)) < len(labels):
        return None
    wanted = [labels.index(n) for n in left if n in labels and n not in a["output_labels"]]
    if wanted == sorted(wanted):
        return None
    rhs, front = case.inputs["rhs"].data, range(len(wanted))
    read = np.moveaxis(rhs, sorted(wanted), front).reshape(np.moveaxis(rhs, wanted, front).shape)
    return right(case, rhs=np.moveaxis(read, front, wanted))
