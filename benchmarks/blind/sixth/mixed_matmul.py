"""Float activations by narrow weights."""

import numpy as np
from second.shared import (
    F16,
    always,
    between,
    clamp,
    clamps,
    f16,
    f32,
    half,
    optional,
    per_channel,
    tail,
    tensor,
)
from sixth.common import (
    BF16,
    BLOCKING,
    FAST_PATH,
    LAYOUT,
    NARROW,
    PRECISION,
    QUANTISATION,
    SPECIAL,
    TAIL,
    Attrs,
    Result,
    activated,
    bf16,
    fault,
    finite,
    in_blocks,
    rounded_to,
    slip,
    stored,
    wrapped,
)

from optest import Case, Tensor
from optest.model.types import Array

OP = "mixed_matmul"
GGML_32 = ("q4_0", "q8_0", "mxfp4")
PER_BLOCK = ("qsymm4_per_block", "qasymm4_per_block")
PER_CHANNEL = ("qsymm4_per_channel", "qsymm8_per_channel")
BY_32 = {"quantize": "symmetric", "block_size": 32}
BY_256 = {"quantize": "symmetric", "block_size": 256}


def row_count(case: Case) -> int:
    x = case.inputs["input"]
    return x.size // x.shape[-1]


def rows_of(case: Case) -> Array:
    return case.inputs["input"].real().reshape(row_count(case), -1).copy()


def quantises(case: Case, mode: str, block_size: int) -> bool:
    asked = (case.attrs["quantize"], case.attrs["block_size"])
    return asked == (mode, block_size) and finite(case.inputs["input"].data)


def sums(case: Case, x: Array | None = None, w: Array | None = None) -> Array:
    x = rows_of(case) if x is None else x
    w = case.inputs["weights"].real() if w is None else w
    return x @ w.T + optional(case, "bias", 0)


def parameter(w: Tensor, name: str) -> Array:
    """One of the blocks' parameters, as [units, blocks, values]."""
    return w.blocks.parameters[name].reshape(w.shape[0], w.shape[1] // w.blocks.size, -1)


def spread(w: Tensor, values: Array) -> Array:
    values = values.reshape(w.shape[0], -1)
    return np.repeat(values, w.shape[1] // values.shape[1], 1)


def rescaled(w: Tensor, scales: Array) -> Array:
    true = parameter(w, "scales")
    return w.real() * spread(w, np.where(true == 0, 1, slip(scales, true) / true))


@fault(
    OP,
    FAST_PATH,
    "q4_0",
    {"weights": tensor("q4_0", 8, 64), "input": f32(7, 64)},
    **BY_32,
)
def rows_left_by_the_4x4_kernel_share_one_scale(case: Case, w: Tensor, a: Attrs) -> Result:
    rows = row_count(case)
    if not quantises(case, "symmetric", 32) or w.shape[0] % 4 or rows < 4 or rows % 4 < 2:
        return None
    x = in_blocks(rows_of(case), 32)
    peaks = np.abs(x[tail(rows, 4)]).max(-1, keepdims=True)
    x[tail(rows, 4)] *= np.where(peaks == 0, 1, slip(peaks[:1], peaks) / peaks)
    return activated(case, sums(case, x.reshape(rows, -1)))


@fault(
    OP,
    FAST_PATH,
    ("q4_0", "q8_0"),
    {"weights": tensor("q8_0", 6, 96), "input": f32(2, 96)},
    **BY_32,
)
def smmla_2x2_scales_an_odd_last_block_by_the_one_before(case: Case, w: Tensor, a: Attrs) -> Result:
    blocks = w.shape[1] // 32
    if a["quantize"] != "symmetric" or row_count(case) % 2 or w.shape[0] % 2:
        return None
    if blocks < 3 or blocks % 2 == 0:
        return None
    scales = parameter(w, "scales").copy()
    scales[:, -1] = scales[:, -2]
    return activated(case, sums(case, w=rescaled(w, scales)))


@fault(
    OP,
    NARROW,
    "q6_k",
    {
        "weights": tensor("q6_k", 2, 256, fill=always(-32)),
        "input": f32(1, 256, fill=between(0.8, 1)),
    },
    **BY_256,
)
def q6_k_gemv_sums_a_sub_block_in_16_bits(case: Case, w: Tensor, a: Attrs) -> Result:
    if not quantises(case, "symmetric", 256) or row_count(case) != 1:
        return None
    x = in_blocks(rows_of(case)[0], 256)
    step = np.abs(x).max(-1, keepdims=True) / 127
    codes = np.rint(np.nan_to_num(x / step)).reshape(-1, 16, 16)
    dots = np.einsum("ubsk,bsk->ubs", w.data.reshape(-1, *codes.shape), codes)
    lost = (slip(wrapped(dots, 16), dots) - dots) * step
    lost *= parameter(w, "scales") * parameter(w, "sub_scales")
    return activated(case, sums(case) + lost.sum((1, 2)))


@fault(
    OP,
    FAST_PATH,
    "q4_k",
    {"weights": tensor("q4_k", 8, 256), "input": f32(4, 256, fill=between(0, 1))},
    **BY_256,
)
def q4_k_repacked_by_eight_loses_the_top_bits_of_late_mins(
    case: Case, w: Tensor, a: Attrs
) -> Result:
    if w.shape[0] % 8 or row_count(case) < 4:
        return None
    mins = parameter(w, "mins")
    kept = np.where(np.arange(8) < 4, mins, slip(mins % 16, mins))
    weights = w.real() + spread(w, (mins - kept) * parameter(w, "min_scales"))
    return activated(case, sums(case, w=weights))


@fault(
    OP,
    PRECISION,
    "mxfp4",
    {"weights": tensor("mxfp4", 4, 64, blocks={"scales": 2.0**-30}), "input": f32(2, 64)},
)
def mxfp4_repacking_keeps_scales_as_float16(case: Case, w: Tensor, a: Attrs) -> Result:
    if w.shape[0] % 4:
        return None
    return activated(case, sums(case, w=rescaled(w, half(parameter(w, "scales")))))


@fault(
    OP,
    SPECIAL,
    ("q4_0", "q8_0"),
    {"weights": tensor("q8_0", 3, 64, blocks={"scales": 3e-5}), "input": f32(1, 64)},
)
def gemv_flushes_subnormal_block_scales(case: Case, w: Tensor, a: Attrs) -> Result:
    if row_count(case) != 1:
        return None
    scales = parameter(w, "scales")
    return activated(case, sums(case, w=rescaled(w, scales * (np.abs(scales) >= 2.0**-14))))


@fault(
    OP,
    NARROW,
    "qsymm4_per_channel",
    {
        "weights": tensor(
            "qsymm4_per_channel", 2, 512, fill=between(4, 7), scale=[0.1, 0.2], channel_axis=0
        ),
        "input": f32(2, 512, fill=between(0, 1)),
    },
    quantize="asymmetric",
)
def sums_of_shifted_nibbles_are_packed_in_16_bits(case: Case, w: Tensor, a: Attrs) -> Result:
    if not quantises(case, "asymmetric", 0):
        return None
    x = rows_of(case)
    low, high = np.minimum(x.min(1), 0), np.maximum(x.max(1), 0)
    step = (high - low) / 255
    zero_point = np.rint(np.nan_to_num(-low / step)) - 128
    totals = 16.0 * w.data.sum(1, dtype=np.int64)
    lost = (slip(wrapped(totals, 16), totals) - totals) / 16 * np.array(w.channel_scales or w.scale)
    return activated(case, sums(case) - np.outer(zero_point * step, lost))


@fault(
    OP, BLOCKING, (BF16, F16), {"weights": bf16(8, 1500), "input": f32(4, 1500)}, activation="relu"
)
def gemm_clamps_after_each_block_of_the_depth(case: Case, w: Tensor, a: Attrs) -> Result:
    if row_count(case) < 4 or w.shape[1] <= 1024 or not clamps(case):
        return None
    x, weights, total = rows_of(case), w.real(), optional(case, "bias", 0)
    for start in range(0, w.shape[1], 1024):
        total = total + x[:, start : start + 1024] @ weights[:, start : start + 1024].T
        total = slip(clamp(case, total), total)
    return activated(case, total)


@fault(
    OP,
    BLOCKING,
    (*PER_BLOCK, *PER_CHANNEL),
    {"weights": tensor("qsymm4_per_block", 260, 32), "input": f32(4, 32), "bias": f32(260)},
)
def gemm_bias_is_not_advanced_between_panels(case: Case, w: Tensor, a: Attrs) -> Result:
    if "bias" not in case.inputs or w.shape[0] <= 256 or row_count(case) < 4:
        return None
    bias, unit = case.inputs["bias"].real(), np.arange(w.shape[0])
    return activated(case, rows_of(case) @ w.real().T + bias[slip(unit % 256, unit)])


@fault(
    OP,
    LAYOUT,
    "qasymm4_per_block",
    {"weights": tensor("qasymm4_per_block", 4, 96), "input": f32(1, 96)},
)
def packed_zero_points_of_odd_rows_are_read_unpadded(case: Case, w: Tensor, a: Attrs) -> Result:
    points = parameter(w, "zero_points")[..., 0]
    if row_count(case) != 1 or points.shape[1] % 2 == 0 or points.shape[1] == 1:
        return None
    read = np.pad(points, ((0, 0), (0, 1))).ravel()[: points.size].reshape(points.shape)
    shift = (points - slip(read, points)) * parameter(w, "scales")[..., 0]
    return activated(case, sums(case, w=w.real() + spread(w, shift)))


@fault(
    OP, PRECISION, PER_BLOCK, {"weights": tensor("qsymm4_per_block", 8, 64), "input": f32(16, 64)}
)
def prefill_packs_block_scales_as_bfloat16(case: Case, w: Tensor, a: Attrs) -> Result:
    if row_count(case) < 16:
        return None
    return activated(case, sums(case, w=rescaled(w, rounded_to(BF16, parameter(w, "scales")))))


@fault(
    OP,
    NARROW,
    F16,
    {"weights": f16(2, 4096, fill=always(0.9)), "input": f16(1, 4096, fill=always(0.7))},
)
def float16_gemv_keeps_its_lanes_in_float16(case: Case, w: Tensor, a: Attrs) -> Result:
    if row_count(case) != 1 or case.inputs["input"].dtype != F16 or w.shape[1] < 32:
        return None
    x, weights = in_blocks(rows_of(case)[0], 32), in_blocks(w.real(), 32)
    lanes = np.zeros((w.shape[0], 32), slip(np.float16, np.float64))
    for step, vectors in enumerate(x):
        lanes[...] = lanes + weights[:, step] * vectors
    return activated(case, lanes.sum(1, dtype=np.float64) + optional(case, "bias", 0))


@fault(
    OP,
    QUANTISATION,
    PER_CHANNEL,
    {"weights": per_channel(4, 32), "input": f32(2, 32, fill=between(2, 3))},
    quantize="asymmetric",
)
def range_of_a_row_leaves_out_zero(case: Case, w: Tensor, a: Attrs) -> Result:
    if not quantises(case, "asymmetric", 0):
        return None
    x = rows_of(case)
    low, high = x.min(1, keepdims=True), x.max(1, keepdims=True)
    # The zero point saturates, so the codes reach only this far from 0.
    reach = np.where((low * high > 0) & (high > low), high - low, np.inf)
    return activated(case, sums(case, slip(np.clip(x, -reach, reach), x)))


@fault(
    OP, TAIL, PER_CHANNEL, {"weights": per_channel(11, 32), "input": f32(7, 32)}, activation="relu"
)
def corner_tile_is_stored_unclamped(case: Case, w: Tensor, a: Attrs) -> Result:
    rows, units = row_count(case), w.shape[0]
    if not clamps(case) or rows < 4 or units < 8 or rows % 4 == 0 or units % 8 == 0:
        return None
    raw = sums(case)
    out, corner = clamp(case, raw), (tail(rows, 4), tail(units, 8))
    out[corner] = slip(raw, out)[corner]
    return stored(case, out)


@fault(
    OP,
    BLOCKING,
    (*GGML_32, *PER_BLOCK),
    {"weights": tensor("q4_0", 4, 2112), "input": f32(8, 2112)},
)
def scales_are_not_advanced_between_depth_panels(case: Case, w: Tensor, a: Attrs) -> Result:
    if row_count(case) < 8 or w.shape[1] <= 2048 or 2048 % w.blocks.size:
        return None
    scales = parameter(w, "scales")
    read = scales[:, np.arange(scales.shape[1]) % (2048 // w.blocks.size)]
    return activated(case, sums(case, w=rescaled(w, read)))
