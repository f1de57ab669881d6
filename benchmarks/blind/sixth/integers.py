"""Rows of packed weights, dynamic quantisation and exact integer products."""

import numpy as np
from second.shared import QUANT, S8, U8, between, centred, f32, right, s8, tensor, u8
from sixth.common import (
    ALL_FLOAT,
    BLOCKING,
    FAST_PATH,
    TAIL,
    Attrs,
    Result,
    fault,
    finite,
    ints,
    slip,
    stored,
)

import optest
from optest import Case, Tensor
from optest.model.types import Array


def blocks_of(case: Case) -> Array:
    x = case.inputs["input"]
    return x.real().reshape(*case.outputs["scales"].shape, -1)


def whole_blocks(x: Tensor, a: Attrs) -> bool:
    return x.shape[-1] % (a["block_size"] or x.shape[-1]) == 0 and finite(x.data)


def requantised(case: Case, where: Array, scales: Array, zero_points: Array) -> dict[str, Array]:
    """The right outputs, but with these scales and zero points in some blocks."""
    out = {name: values.copy() for name, values in optest.reference(case).items()}
    codes = np.rint(np.nan_to_num(blocks_of(case) / scales[..., None])) + zero_points[..., None]
    out["output"].reshape(codes.shape)[where] = stored(case, codes).reshape(codes.shape)[where]
    out["scales"][where] = scales[where]
    out["zero_points"][where] = zero_points[where]
    return out


def operands(case: Case) -> tuple[Array, Array]:
    lhs, rhs = centred(case.inputs["lhs"]), centred(case.inputs["rhs"])
    return lhs, rhs.swapaxes(-1, -2) if case.attrs["adj_y"] else rhs


@fault(
    "gather_rows",
    TAIL,
    "qsymm4_per_channel",
    {
        "input": tensor(
            "qsymm4_per_channel", 3, 33, fill=between(1, 7), scale=[0.1, 0.2, 0.3], channel_axis=0
        ),
        "indices": ints(2, 0),
    },
)
def odd_last_code_comes_from_the_high_nibble(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[1] < 32 or x.shape[1] % 2 == 0:
        return None
    out = right(case)
    out[..., -1] = 0
    return out


@fault(
    "gather_rows",
    BLOCKING,
    ("q4_k", "q6_k"),
    {"input": tensor("q6_k", 3, 512), "indices": ints(2, 0)},
)
def super_block_scale_is_loaded_once_for_a_row(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[1] <= 256:
        return None
    scales = x.blocks.parameters["scales"].reshape(x.shape[0], -1)
    sub_scales = x.blocks.parameters["sub_scales"].reshape(*scales.shape, -1)
    excess = (slip(scales[:, :1], scales) - scales)[..., None] * sub_scales
    values = x.real() + (x.data.reshape(*excess.shape, -1) * excess[..., None]).reshape(x.shape)
    return stored(case, values[case.inputs["indices"].data])


@fault("dynamic_quantize", TAIL, ALL_FLOAT, {"input": f32(1, 18, data=[[0.5] * 17 + [-2.0]])})
def scalar_tail_takes_the_maximum_without_abs(case: Case, x: Tensor, a: Attrs) -> Result:
    size = a["block_size"] or x.shape[-1]
    if a["quantize"] != "symmetric" or a["unsigned"] or size < 16 or not whole_blocks(x, a):
        return None
    blocks = blocks_of(case)
    peaks = np.where(np.arange(size) < size - size % 16, np.abs(blocks), blocks).max(-1)
    true = np.abs(blocks).max(-1)
    return requantised(case, peaks < true, slip(peaks, true) / 127, np.zeros_like(peaks))


@fault(
    "dynamic_quantize",
    BLOCKING,
    ALL_FLOAT,
    {"input": f32(1, 1100, data=[[-3.0] + [0.25, -0.5, 1.0] * 366 + [0.75]])},
    quantize="asymmetric",
)
def minimum_restarts_in_each_chunk_of_a_long_row(case: Case, x: Tensor, a: Attrs) -> Result:
    size = a["block_size"] or x.shape[-1]
    if a["quantize"] != "asymmetric" or size <= 1024 or not whole_blocks(x, a):
        return None
    blocks = blocks_of(case)
    true, high = np.minimum(blocks.min(-1), 0), np.maximum(blocks.max(-1), 0)
    last = np.minimum(blocks[..., (size - 1) // 1024 * 1024 :].min(-1), 0)
    low = slip(last, true)
    scales = (high - low) / 255
    zero_points = np.rint(np.nan_to_num(-low / scales)) - (0 if a["unsigned"] else 128)
    return requantised(case, last > true, scales, zero_points)


@fault("integer_matmul", FAST_PATH, U8, {"lhs": u8(4, 20), "rhs": s8(20, 4, zero_point=3)})
def usmmla_offset_term_counts_the_padded_depth(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if rhs.dtype != S8 or x.rank < 2 or x.shape[-2] < 2 or x.shape[-1] < 8:
        return None
    excess = -x.shape[-1] % 8 * x.zero_point * rhs.zero_point
    return (right(case).astype(np.int64) + excess).astype(np.int32)


@fault(
    "integer_matmul",
    BLOCKING,
    QUANT,
    {
        "lhs": u8(3, 1200, zero_point=0, fill=between(200, 255)),
        "rhs": u8(1200, 5, zero_point=0, fill=between(200, 255)),
    },
)
def depth_panels_are_merged_through_a_float_buffer(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[-1] <= 512 or min(x.rank, case.inputs["rhs"].rank) < 2:
        return None
    lhs, rhs = operands(case)
    total = np.zeros(case.outputs["output"].shape, slip(np.float32, np.float64))
    for start in range(0, x.shape[-1], 512):
        total[...] = total + lhs[..., start : start + 512] @ rhs[..., start : start + 512, :]
    return total.astype(np.int64).astype(np.int32)
