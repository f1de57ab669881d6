"""Ranking and reductions."""

import numpy as np
from second.shared import (
    F16,
    F32,
    FLOAT,
    QUANT,
    U8,
    always,
    between,
    f16,
    f32,
    output,
    right,
    steps,
    tensor,
    u8,
)
from sixth.common import (
    BASIC,
    BLOCKING,
    FAST_PATH,
    NARROW,
    SPECIAL,
    TAIL,
    Attrs,
    Result,
    fault,
    in_blocks,
    slip,
    stored,
)

from optest import Case, Tensor
from optest.model.types import Array


def reduced_axes(x: Tensor, a: Attrs) -> list[int]:
    return sorted({axis % x.rank for axis in a["axes"]}) if x.rank else []


def innermost(x: Tensor, a: Attrs) -> bool:
    return x.rank - 1 in reduced_axes(x, a)


def runs(case: Case, values: Array) -> Array:
    """A row for each output, of the elements that make it."""
    axes = reduced_axes(case.inputs["input"], case.attrs)
    return np.moveaxis(values, axes, range(-len(axes), 0)).reshape(output(case).size, -1)


def top_by(case: Case, keys: Array) -> dict[str, Array]:
    order = np.argsort(-keys, axis=-1, kind="stable")[..., : case.attrs["k"]]
    values = np.take_along_axis(case.inputs["input"].data, order, -1)
    return {"output": values, "indices": order.astype(np.int32)}


@fault("argmax", NARROW, QUANT, {"input": u8(4200, data=[7] * 4150 + [200] + [7] * 49)})
def vector_number_is_kept_in_a_byte_lane(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["axis"] % x.rank != x.rank - 1 or x.shape[-1] <= 4096:
        return None
    out = right(case)
    return np.where(out < x.shape[-1] // 16 * 16, out % 4096, out)


@fault("argmin", BLOCKING, BASIC, {"input": f32(300, 16)}, axis=0)
def index_along_an_outer_axis_is_relative_to_its_block(case: Case, x: Tensor, a: Attrs) -> Result:
    axis = a["axis"] % x.rank
    if axis == x.rank - 1 or x.shape[axis] <= 256 or x.shape[-1] < 4:
        return None
    return right(case) % 256


@fault("top_k", BLOCKING, BASIC, {"input": f32(1100, data=list(range(1100)))}, k=40)
def each_block_of_a_long_row_offers_only_32_candidates(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[-1] <= 1024 or not 32 < a["k"] <= 64 or np.isnan(x.real()).any():
        return None
    blocks = in_blocks(x.real(), 512, -np.inf)
    ranks = np.argsort(np.argsort(-blocks, axis=-1, kind="stable"), axis=-1)
    offered = np.where(ranks < slip(32, 512), blocks, -np.inf)
    return top_by(case, offered.reshape(*x.shape[:-1], -1)[..., : x.shape[-1]])


@fault("top_k", FAST_PATH, FLOAT, {"input": f32(2, 70, fill=between(-9, -1))}, k=3)
def small_k_compares_float_bits_as_signed_integers(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[-1] < 64 or a["k"] > 8 or np.isnan(x.data).any():
        return None
    bits = np.ascontiguousarray(x.data).view(np.int32 if x.dtype == F32 else np.int16)
    return top_by(case, slip(bits.astype(np.float64), x.real()))


@fault(
    "reduce_sum", NARROW, U8, {"input": u8(300, 16, fill=between(230, 255))}, steps(4.0), axes=[0]
)
def columns_are_summed_in_16_bit_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank == 0 or innermost(x, a) or x.shape[-1] < 16:
        return None
    codes = runs(case, x.data)
    totals = codes.sum(1, dtype=np.int64)
    return stored(case, (slip(totals % 65536, totals) - codes.shape[1] * x.zero_point) * x.scale)


@fault("reduce_sum", BLOCKING, F16, {"input": f16(8192, 8, fill=always(0.7))}, axes=[0])
def partial_sums_of_columns_pass_through_the_float16_output(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if x.rank == 0 or innermost(x, a) or x.size // output(case).size <= 16:
        return None
    total = np.zeros(output(case).size, slip(np.float16, np.float64))
    for part in in_blocks(runs(case, x.real()), 16).sum(-1).T:
        total[...] = total + part
    return stored(case, total)


@fault("reduce_max", SPECIAL, FLOAT, {"input": f32(2, 19, fill=between(-9, -1))}, axes=[1])
def inactive_lanes_of_the_last_vector_count_as_zero(case: Case, x: Tensor, a: Attrs) -> Result:
    if not innermost(x, a) or x.shape[-1] < 16 or x.shape[-1] % (16 // x.data.itemsize) == 0:
        return None
    return np.asarray(np.maximum(right(case), 0))


@fault(
    "reduce_all",
    TAIL,
    "bool",
    {"input": tensor("bool", 90, data=[True] * 70 + [False] + [True] * 19)},
    axes=[0],
)
def vectors_between_the_unrolled_loop_and_the_tail_are_skipped(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if not innermost(x, a) or x.shape[-1] < 64:
        return None
    values, count = x.data.copy(), x.shape[-1]
    values[..., count - count % 64 : count - count % 16] = True
    return right(case, input=values)
