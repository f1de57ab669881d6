"""Faults in mixed_matmul and einsum."""

import numpy as np
from second.shared import (
    F16,
    FLOAT,
    always,
    between,
    clamp,
    clamps,
    f16,
    f32,
    optional,
    per_channel,
    right,
    tail,
    tensor,
)
from seventh.later_shared import (
    BF16,
    BLOCKING,
    FAST,
    LAYOUT,
    NARROW,
    SPECIAL,
    TAIL,
    Result,
    bf16,
    fault,
    half_lane_sum,
    rounded,
    rows,
    stored,
    wrapped,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

Q8_BLOCKS = {"quantize": "symmetric", "block_size": 32}


def activations(case: Case) -> Array:
    return rows(case.inputs["input"].real())


def product(case: Case, x: Array, weights: Array) -> Array:
    return stored(case, x @ weights.T + optional(case, "bias", 0))


def per_element(w: Tensor, key: str) -> Array:
    """A parameter of the blocks or sub-blocks, for each weight."""
    values = w.blocks.parameters[key].reshape(w.shape[0], -1)
    return np.repeat(values, w.shape[1] // values.shape[1], axis=1)


def quantiser(case: Case) -> tuple[str, int]:
    return case.attrs["quantize"], case.attrs["block_size"]


@fault(
    "mixed_matmul",
    FAST,
    ("q4_0", "q8_0"),
    {"weights": tensor("q4_0", 8, 64), "input": f32(6, 64, data=[1.0] * 320 + [4.0] * 64)},
    **Q8_BLOCKS,
)
def rows_left_from_tiles_of_four_share_activation_scales(case: Case, w: Tensor) -> Result:
    x = activations(case)
    if quantiser(case) != ("symmetric", 32) or len(x) < 4 or len(x) % 4 < 2 or w.shape[0] % 4:
        return None
    left = x[tail(len(x), 4)].reshape(len(x) % 4, -1, 32)
    peaks = np.abs(left).max(-1, keepdims=True)
    left = left * np.where(peaks > 0, peaks[:1] / peaks, 0)
    return product(
        case, np.concatenate([x[: len(x) - len(left)], left.reshape(len(left), -1)]), w.real()
    )


@fault("mixed_matmul", FAST, "q4_k", {"weights": tensor("q4_k", 4, 512), "input": f32(2, 512)})
def two_by_two_kernel_loses_the_high_bits_of_the_last_mins(case: Case, w: Tensor) -> Result:
    x = activations(case)
    if len(x) % 2 or w.shape[0] % 2:
        return None
    lost = per_element(w, "mins") // 16 * 16 * (np.arange(w.shape[1]) % 256 >= 128)
    return product(case, x, w.real() + lost * per_element(w, "min_scales"))


@fault(
    "mixed_matmul",
    TAIL,
    ("q8_0", "mxfp4"),
    {"weights": tensor("q8_0", 5, 160), "input": f32(1, 160)},
)
def gemv_gives_an_odd_last_block_the_scale_before_it(case: Case, w: Tensor) -> Result:
    x, blocks = activations(case), w.shape[1] // 32
    if len(x) != 1 or blocks < 3 or blocks % 2 == 0:
        return None
    weights, scales = w.real().copy(), per_element(w, "scales")
    own, before = scales[:, -32:], scales[:, -64:-32]
    weights[:, -32:] *= np.where(own != 0, before / own, 1)
    return product(case, x, weights)


@fault(
    "mixed_matmul",
    NARROW,
    ("qsymm8_per_channel", "qsymm4_per_channel"),
    {
        "weights": per_channel(4, 512) | {"fill": always(100)},
        "input": f32(2, 512, fill=between(0, 1)),
    },
    quantize="asymmetric",
)
def weight_sums_for_the_zero_point_wrap_in_16_bits(case: Case, w: Tensor) -> Result:
    if quantiser(case) != ("asymmetric", 0):
        return None
    x, sums = activations(case), w.data.sum(1, dtype=np.int64)
    low, high = np.minimum(x.min(1), 0), np.maximum(x.max(1), 0)
    offset = -128 * (high - low) / 255 - low
    lost = (sums - wrapped(sums, 16)) * np.array(w.channel_scales or w.scale)
    return stored(case, x @ w.real().T + np.outer(offset, lost) + optional(case, "bias", 0))


@fault(
    "mixed_matmul",
    LAYOUT,
    "qasymm4_per_block",
    {"weights": tensor("qasymm4_per_block", 6, 96), "input": f32(3, 96)},
)
def packed_zero_points_of_an_odd_block_count_drift_by_row(case: Case, w: Tensor) -> Result:
    units, blocks = w.shape[0], w.shape[1] // w.blocks.size
    if blocks % 2 == 0 or blocks < 3 or units == 1:
        return None
    points = w.blocks.parameters["zero_points"].reshape(units, blocks)
    nibbles = np.pad(points, ((0, 0), (0, 1))).ravel()
    read = nibbles[np.arange(units)[:, None] * (blocks - 1) + np.arange(blocks)]
    weights = (w.data - np.repeat(read, w.blocks.size, 1)) * per_element(w, "scales")
    return product(case, activations(case), weights)


@fault(
    "mixed_matmul",
    BLOCKING,
    (F16, BF16),
    {"weights": bf16(9, 1100), "input": f32(8, 1100)},
    activation="relu",
)
def gemm_clamps_after_each_1024_of_the_depth(case: Case, w: Tensor) -> Result:
    x, weights = activations(case), w.real()
    if len(x) < 4 or w.shape[1] <= 1024 or not clamps(case):
        return None
    sums = optional(case, "bias", 0)
    for k in range(0, w.shape[1], 1024):
        sums = clamp(case, sums + x[:, k : k + 1024] @ weights[:, k : k + 1024].T)
    return stored(case, sums)


@fault(
    "mixed_matmul",
    BLOCKING,
    ("qsymm4_per_block", "qasymm4_per_block"),
    {"weights": tensor("qsymm4_per_block", 140, 64), "input": f32(17, 64), "bias": f32(140)},
)
def dequantised_panels_of_128_units_all_take_the_first_bias(case: Case, w: Tensor) -> Result:
    if "bias" not in case.inputs or w.shape[0] <= 128 or len(activations(case)) < 16:
        return None
    return right(case, bias=np.resize(case.inputs["bias"].data[:128], w.shape[0]))


@fault(
    "mixed_matmul",
    SPECIAL,
    ("q4_k", "q6_k"),
    {"weights": tensor("q6_k", 2, 256, blocks={"scales": 2e-5}), "input": f32(1, 256)},
)
def subnormal_super_block_scales_are_flushed(case: Case, w: Tensor) -> Result:
    scales = per_element(w, "scales")
    flushed = (np.abs(scales) < 2.0**-14) * scales * per_element(w, "sub_scales") * w.data
    return product(case, activations(case), w.real() - flushed) if flushed.any() else None


@fault(
    "mixed_matmul",
    SPECIAL,
    ("qsymm4_per_channel", "qsymm8_per_channel"),
    {"weights": per_channel(8, 32), "input": f32(4, 32, data=[0.0] * 32 + [0.5] * 96)},
    quantize="asymmetric",
)
def four_row_packing_divides_by_the_range_of_a_zero_row(case: Case, w: Tensor) -> Result:
    x = activations(case)
    if quantiser(case) != ("asymmetric", 0) or len(x) < 4:
        return None
    out = right(case)
    rows(out)[~x.any(1) & (np.arange(len(x)) < len(x) // 4 * 4)] = np.nan
    return out


@fault(
    "mixed_matmul",
    NARROW,
    F16,
    {"weights": f16(3, 8192, fill=always(0.7)), "input": f32(1, 8192, fill=always(0.9))},
)
def gemv_of_half_weights_accumulates_in_half(case: Case, w: Tensor) -> Result:
    x = activations(case)
    if len(x) != 1 or w.shape[1] < 32:
        return None
    sums = half_lane_sum(rounded(x, F16) * w.real())
    return stored(case, sums.T + optional(case, "bias", 0))


def labels(case: Case) -> tuple[list[int], ...]:
    return tuple(list(case.attrs[f"{name}_labels"]) for name in ("lhs", "rhs", "output"))


@fault(
    "einsum",
    FAST,
    FLOAT,
    {"lhs": f32(3, 4, 5), "rhs": f32(5, 4, 6)},
    lhs_labels=[0, 1, 2],
    rhs_labels=[2, 1, 3],
    output_labels=[0, 3],
)
def two_summed_axes_are_merged_in_each_operands_own_order(case: Case, lhs: Tensor) -> Result:
    left, other, out = labels(case)
    summed = [label for label in left if label in other and label not in out]
    if len(set(left)) < len(left) or len(set(other)) < len(other) or len(summed) != 2:
        return None
    first, second = (other.index(label) for label in summed)
    if second != first - 1:
        return None
    data = case.inputs["rhs"].data
    return right(case, rhs=data.reshape(data.swapaxes(first, second).shape).swapaxes(first, second))


@fault(
    "einsum",
    BLOCKING,
    FLOAT,
    {"lhs": f32(2, 4, 300), "rhs": f32(2, 5, 300)},
    lhs_labels=[0, 1, 2],
    rhs_labels=[0, 3, 2],
    output_labels=[0, 1, 3],
)
def transposed_rhs_is_packed_for_the_first_depth_block_only(case: Case, lhs: Tensor) -> Result:
    left, other, out = labels(case)
    if min(len(left), len(other)) < 2 or left[-1] != other[-1] or left[-1] in out:
        return None
    if lhs.shape[-1] <= 256:
        return None
    return right(case, rhs=case.inputs["rhs"].data[..., np.arange(lhs.shape[-1]) % 256])
