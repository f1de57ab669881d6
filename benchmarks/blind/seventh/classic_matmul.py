"""Faults of fully_connected, batch_matmul and rnn."""

import math

import numpy as np
from msgspec import structs
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    accumulator_scale,
    always,
    between,
    bias,
    centred,
    f16,
    f32,
    fault,
    half,
    output,
    right,
    s8,
    steps,
    store,
    u8,
    wrap16,
)
from seventh.classic_common import (
    BLOCKING,
    FAST_PATH,
    NARROW,
    PROCESSOR,
    SPECIAL,
    Attrs,
    Result,
    in_steps,
    in_tail,
    is_hybrid,
    lanes,
    spliced,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

FC, BMM = "fully_connected", "batch_matmul"


def extents(case: Case) -> tuple[int, int, int]:
    """Rows, units and depth of a fully connected layer."""
    units, depth = case.inputs["weights"].shape
    return case.inputs["input"].size // depth, units, depth


def products(case: Case) -> Array:
    w = case.inputs["weights"].real()
    return case.inputs["input"].real().reshape(-1, w.shape[1]) @ w.T


def operands(case: Case) -> tuple[Array, Array]:
    """Real values as [..., rows, depth] and [..., depth, columns]."""
    lhs, rhs = case.inputs["lhs"].real(), case.inputs["rhs"].real()
    return (
        lhs.swapaxes(-1, -2) if case.attrs["adj_x"] else lhs,
        rhs.swapaxes(-1, -2) if case.attrs["adj_y"] else rhs,
    )


@fault(FC, FAST_PATH, FLOAT, {"input": f32(1, 88), "weights": f32(8, 88)})
def gemv_leftover_vectors_overwrite_first_accumulator(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, _, depth = extents(case)
    step = 4 * lanes(x)
    if rows != 1 or depth < step or depth % step < 2 * lanes(x) or is_hybrid(case):
        return None
    start = depth - depth % step
    last = depth - depth % lanes(x) - lanes(x)
    data = x.data.flatten()
    data[start:last] = 0
    return right(case, input=data.reshape(x.shape))


@fault(FC, BLOCKING, FLOAT, {"input": f32(6, 1040), "weights": f32(8, 1040), "bias": f32(8)})
def leftover_rows_add_bias_for_each_depth_block(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, _, depth = extents(case)
    if rows < 4 or rows % 4 == 0 or depth <= 1024 or "bias" not in case.inputs or is_hybrid(case):
        return None
    repeats = np.where(in_tail(rows, 4), math.ceil(depth / 1024), 1)
    return store(case, products(case) + repeats[:, None] * bias(case))


@fault(
    FC,
    NARROW,
    QUANT,
    {"input": u8(2, 512), "weights": u8(8, 512, fill=between(210, 250))},
    steps(8.0, 128),
)
def packed_weight_sums_held_in_16_bits(case: Case, x: Tensor, a: Attrs) -> Result:
    w = case.inputs["weights"]
    sums = centred(w).sum(axis=1)
    if extents(case)[0] == 1 or not x.zero_point or np.array_equal(sums, wrap16(sums)):
        return None
    error = x.zero_point * (sums - wrap16(sums)) * accumulator_scale(case)
    return store(case, products(case) + error + bias(case))


@fault(
    FC,
    FAST_PATH,
    QUANT,
    {"input": s8(5, 32, zero_point=5), "weights": s8(8, 32, zero_point=40)},
    steps(0.3),
)
def mmla_odd_row_takes_row_sum_of_previous_pair(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, units, depth = extents(case)
    w = case.inputs["weights"]
    if rows < 3 or rows % 2 == 0 or units < 8 or depth < 16 or not w.zero_point:
        return None
    row_sums = centred(x).reshape(rows, depth).sum(axis=1)
    sums = products(case)
    sums[-1] += w.zero_point * (row_sums[-1] - row_sums[-3]) * accumulator_scale(case)
    return store(case, sums + bias(case))


@fault(FC, FAST_PATH, F32, {"input": f32(8, 32), "weights": s8(8, 32)})
def hybrid_four_row_tile_rescales_by_its_first_row(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, _, depth = extents(case)
    if not is_hybrid(case) or rows < 4 or depth % 16:
        return None
    ranges, index = np.abs(x.real()).reshape(rows, depth).max(axis=1), np.arange(rows)
    used = ranges[np.where(in_tail(rows, 4), index, index // 4 * 4)]
    return store(
        case, products(case) * np.where(ranges > 0, used / ranges, 1)[:, None] + bias(case)
    )


@fault(
    FC,
    SPECIAL,
    F32,
    {
        "input": f32(2, 2, data=[0, 0, 1, 2]),
        "weights": s8(4, 2),
        "bias": f32(4, fill=between(1, 2)),
    },
)
def hybrid_skip_of_zero_row_omits_bias(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, _, depth = extents(case)
    silent = ~x.data.reshape(rows, depth).any(axis=1, keepdims=True)
    if not (is_hybrid(case) and "bias" in case.inputs and silent.any()):
        return None
    return store(case, products(case) + np.where(silent, 0, bias(case)))


@fault(FC, PROCESSOR, FLOAT + QUANT, {"input": f32(1, 256), "weights": f32(1030, 256)})
def gemv_split_four_ways_drops_last_units(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, units, depth = extents(case)
    if rows != 1 or units * depth < 2**17 or units < 64 or units % 4 == 0:
        return None
    return store(case, np.where(in_tail(units, 4), 0, products(case)) + bias(case))


@fault(
    FC,
    NARROW,
    F16,
    {"input": f16(1, 8192, fill=always(1)), "weights": f16(4, 8192, fill=always(0.3))},
)
def half_gemv_accumulates_in_eight_half_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, units, depth = extents(case)
    if rows != 1 or depth < 64:
        return None
    sums = np.zeros((units, 8))
    for terms in in_steps(case.inputs["weights"].real() * x.real().ravel(), 8):
        sums = half(sums + terms)
    return store(case, sums.sum(axis=1) + bias(case))


@fault(BMM, FAST_PATH, FLOAT + QUANT, {"lhs": f32(2, 3, 4, 8), "rhs": f32(2, 1, 8, 8)})
def packed_rhs_reused_when_only_inner_batch_broadcasts(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    if rhs.rank < 4 or x.rank < 3 or rhs.shape[-3] != 1 or x.shape[-3] == 1:
        return None
    first = rhs.data.reshape(-1, *rhs.shape[-2:])[0]
    return right(case, rhs=np.broadcast_to(first, rhs.shape))


@fault(BMM, BLOCKING, FLOAT, {"lhs": f32(2, 8, 272), "rhs": f32(2, 12, 272)}, adj_y=True)
def transposed_rhs_not_advanced_to_short_depth_block(case: Case, x: Tensor, a: Attrs) -> Result:
    rhs = case.inputs["rhs"]
    depth = rhs.shape[-1]
    if not a["adj_y"] or depth < 256 or depth % 256 == 0 or output(case).shape[-2] < 4:
        return None
    index = np.arange(depth)
    return right(case, rhs=rhs.data[..., index - 256 * in_tail(depth, 256)])


@fault(BMM, BLOCKING, QUANT, {"lhs": u8(3, 8, 16), "rhs": u8(3, 16, 16)}, steps(0.3, 128))
def column_sums_of_first_batch_serve_all(case: Case, x: Tensor, a: Attrs) -> Result:
    lhs, rhs = operands(case)
    if (
        math.prod(rhs.shape[:-2]) == 1
        or not x.zero_point
        or lhs.shape[-2] < 8
        or rhs.shape[-1] < 12
    ):
        return None
    sums = rhs.sum(axis=-2, keepdims=True)
    first = sums.reshape(-1, rhs.shape[-1])[0]
    return store(case, lhs @ rhs + x.zero_point * x.scale * (sums - first))


@fault(
    BMM,
    FAST_PATH,
    (F32, "int32"),
    {"lhs": f32(6, 4, 4), "rhs": f32(6, 4, 4)},
    adj_x=True,
    adj_y=True,
)
def four_by_four_with_both_adjoints_left_transposed(case: Case, x: Tensor, a: Attrs) -> Result:
    small = x.shape[-2:] == case.inputs["rhs"].shape[-2:] == (4, 4)
    if not (small and a["adj_x"] and a["adj_y"]):
        return None
    return np.ascontiguousarray(right(case).swapaxes(-1, -2))


@fault(BMM, BLOCKING, FLOAT + QUANT, {"lhs": f32(2, 72, 8), "rhs": f32(2, 8, 136)})
def corner_cache_block_keeps_previous_lhs_panel(case: Case, x: Tensor, a: Attrs) -> Result:
    rows, columns = output(case).shape[-2:]
    if rows < 64 or columns < 128 or rows % 64 == 0 or columns % 128 == 0:
        return None
    out = right(case)
    top, left = rows - rows % 64, columns - columns % 128
    out[..., top:, left:] = out[..., top - 64 : rows - 64, left:]
    return out


@fault(
    BMM,
    FAST_PATH,
    QUANT,
    {"lhs": u8(2, 6, 32, zero_point=100), "rhs": u8(2, 32, 1, zero_point=140)},
    steps(0.5, 128),
)
def single_column_swaps_operands_but_not_zero_points(case: Case, x: Tensor, a: Attrs) -> Result:
    y = case.inputs["rhs"]
    rows, columns = output(case).shape[-2:]
    if columns != 1 or rows < 4 or x.zero_point == y.zero_point:
        return None
    return right(
        case,
        lhs=structs.replace(x, zero_point=y.zero_point),
        rhs=structs.replace(y, zero_point=x.zero_point),
    )


@fault(
    BMM,
    SPECIAL,
    FLOAT,
    {
        "lhs": f32(2, 5, data=[1, 2, 3, 4, 5, math.inf, 1, 1, 1, 1]),
        "rhs": f32(4, 5, fill=between(1, 2)),
    },
    adj_y=True,
)
def depth_tail_masks_only_rhs_so_next_row_leaks(case: Case, x: Tensor, a: Attrs) -> Result:
    depth = x.shape[-1]
    excess = -depth % lanes(x)
    if a["adj_x"] or not a["adj_y"] or depth < lanes(x) or not excess:
        return None
    leaks = np.zeros(x.size // depth, bool)
    leaks[:-1] = ~np.isfinite(x.data.reshape(-1, depth)[1:, :excess]).all(axis=1)
    return spliced(case, leaks.reshape(*x.shape[:-1], 1), x.data.dtype.type(np.nan))


@fault(
    "rnn",
    BLOCKING,
    FLOAT,
    {
        "input": f32(1, 8),
        "weights": f32(80, 8),
        "recurrent_weights": f32(80, 80),
        "hidden_state_in": f32(1, 80),
    },
)
def later_unit_blocks_read_updated_state(
    case: Case, x: Tensor, a: Attrs
) -> dict[str, Array] | None:
    state = case.inputs["hidden_state_in"].data.copy()
    batch, units = state.shape
    if batch != 1 or units <= 64:
        return None
    for start in range(0, units, 64):
        state[:, start : start + 64] = right(case, hidden_state_in=state)[:, start : start + 64]
    return {name: state.copy() for name in case.outputs}
