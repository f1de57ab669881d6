"""Faults in integer products, dynamic quantisation and lookups of packed rows."""

import numpy as np
from second.shared import (
    F16,
    QUANT,
    S8,
    U8,
    always,
    f32,
    right,
    s8,
    tail,
    tensor,
    u8,
)
from seventh.later_shared import (
    BLOCKING,
    FAST,
    FLOATS,
    NARROW,
    TAIL,
    Result,
    all_right,
    fault,
    ints,
    rows,
    stored,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def operands(case: Case) -> tuple[Array, Array]:
    """The stored codes, as [..., rows, depth] and [..., depth, columns]."""
    lhs, rhs = (case.inputs[name].data.astype(np.float64) for name in ("lhs", "rhs"))
    return lhs, rhs.swapaxes(-1, -2) if case.attrs["adj_y"] else rhs


def shifted(case: Case, error: Array) -> Array:
    return (right(case) + error.astype(np.int64)).astype(np.int32)


@fault(
    "integer_matmul",
    NARROW,
    S8,
    {"lhs": s8(1, 32, fill=always(-128)), "rhs": s8(3, 32, fill=always(-128))},
    adj_y=True,
)
def gemv_adds_pairs_of_signed_products_in_16_bits(case: Case, lhs: Tensor) -> Result:
    a, b = operands(case)
    body = a.shape[-1] // 16 * 16
    if case.inputs["rhs"].dtype != S8 or a.shape[-2] != 1 or not body:
        return None
    first = np.flatnonzero(np.arange(body) % 16 < 8)
    left = (a[..., first] == -128) & (a[..., first + 8] == -128)
    other = (b[..., first, :] == -128) & (b[..., first + 8, :] == -128)
    return shifted(case, -65536 * (left.astype(float) @ other.astype(float)))


@fault("integer_matmul", FAST, QUANT, {"lhs": u8(5, 21), "rhs": u8(21, 9)})
def mmla_zero_point_product_counts_the_padded_depth(case: Case, lhs: Tensor) -> Result:
    rhs, depth = case.inputs["rhs"], lhs.shape[-1]
    if lhs.shape[-2] < 2 or depth < 16 or rhs.dtype != lhs.dtype:
        return None
    return shifted(case, np.array(-depth % 8 * lhs.zero_point * rhs.zero_point))


@fault("integer_matmul", BLOCKING, QUANT, {"lhs": u8(4, 2100), "rhs": u8(2100, 8)})
def row_sums_run_on_from_one_depth_block_to_the_next(case: Case, lhs: Tensor) -> Result:
    depth, point = lhs.shape[-1], case.inputs["rhs"].zero_point
    if depth <= 2048 or lhs.shape[-2] < 4 or not point:
        return None
    repeats = (depth - 1) // 2048 - np.arange(depth) // 2048
    return shifted(case, -point * (lhs.data * repeats).sum(-1, keepdims=True))


@fault("integer_matmul", FAST, U8, {"lhs": u8(3, 4, 16), "rhs": s8(3, 16, 8)})
def usdot_reuses_the_first_batchs_column_sums(case: Case, lhs: Tensor) -> Result:
    _, b = operands(case)
    if case.inputs["rhs"].dtype != S8 or b.ndim < 3 or lhs.shape[-1] < 8:
        return None
    sums = b.sum(-2, keepdims=True)
    return shifted(case, lhs.zero_point * (sums - rows(sums)[0]))


def block_of(case: Case, x: Tensor) -> int:
    return case.attrs["block_size"] or x.shape[-1]


@fault("dynamic_quantize", TAIL, FLOATS, {"input": f32(1, 19, data=[0.5] * 18 + [3.0])})
def row_range_misses_the_elements_after_the_last_vector(case: Case, x: Tensor) -> Result:
    size = x.shape[-1]
    if case.attrs["block_size"] or size < 16 or size % 4 == 0:
        return None
    values = x.real()
    body = values[..., : size // 4 * 4]
    low, high = body.min(-1, keepdims=True), body.max(-1, keepdims=True)
    if case.attrs["quantize"] == "symmetric":
        high = np.maximum(high, -low)
        low = -high
    return all_right(case, input=np.clip(values, np.minimum(low, 0), np.maximum(high, 0)))


@fault("dynamic_quantize", BLOCKING, FLOATS, {"input": f32(2, 320)}, block_size=32, scale_type=F16)
def half_scales_after_the_last_group_of_eight_are_not_stored(case: Case, x: Tensor) -> Result:
    blocks = case.outputs["scales"].shape[-1]
    if case.attrs["scale_type"] != F16 or blocks < 8 or blocks % 8 == 0:
        return None
    out = all_right(case)
    out["scales"][..., tail(blocks, 8)] = 0
    return out


@fault(
    "dynamic_quantize",
    FAST,
    FLOATS,
    {"input": f32(2, 64)},
    quantize="asymmetric",
    unsigned=True,
)
def unsigned_codes_of_16_wide_blocks_narrow_with_signed_saturation(case: Case, x: Tensor) -> Result:
    if not case.attrs["unsigned"] or block_of(case, x) % 16:
        return None
    out = all_right(case)
    return out | {"output": np.minimum(out["output"], 127)}


@fault(
    "gather_rows",
    BLOCKING,
    ("q4_0", "q8_0", "mxfp4", "qsymm4_per_block", "qasymm4_per_block"),
    {"input": tensor("q4_0", 2100, 1024), "indices": ints(2099, 3)},
)
def index_of_a_rows_first_block_is_held_in_16_bits(case: Case, table: Tensor) -> Result:
    size = table.blocks.size
    blocks = table.shape[1] // size
    first = case.inputs["indices"].data.astype(np.int64)[..., None] * blocks
    if first.max() < 65536:
        return None
    return stored(case, table.real().reshape(-1, size)[first % 65536 + np.arange(blocks)])
