"""Faults in operators that pick or move elements."""

import numpy as np
from second.shared import (
    F16,
    FLOAT,
    QUANT,
    between,
    dims,
    f32,
    laid_out,
    nhwc,
    output,
    right,
    tail,
    u8,
)
from seventh.later_shared import (
    BLOCKING,
    BOOL,
    FAST,
    I32,
    NARROW,
    TAIL,
    Result,
    all_right,
    fault,
    ints,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

ORDERED = (*FLOAT, *QUANT, I32)


@fault("argmax", NARROW, QUANT, {"input": u8(300, 16, data=[1] * 4784 + [9] * 16)}, axis=0)
def indices_along_an_outer_axis_are_kept_in_byte_lanes(case: Case, x: Tensor) -> Result:
    axis = case.attrs["axis"] % x.rank
    inner = int(np.prod(x.shape[axis + 1 :]))
    if inner < 16 or x.shape[axis] <= 256:
        return None
    out = right(case)
    out.reshape(-1, inner)[:, : inner // 16 * 16] %= 256
    return out


@fault("argmin", BLOCKING, FLOAT, {"input": f32(4200, data=[1.0] * 4150 + [0.0] + [1.0] * 49)})
def short_last_chunk_reports_an_index_without_its_base(case: Case, x: Tensor) -> Result:
    size = x.shape[-1]
    if case.attrs["axis"] % x.rank != x.rank - 1 or size <= 4096:
        return None
    out = right(case)
    out[out >= size // 4096 * 4096] %= 4096
    return out


def picked(x: Tensor, keys: Array, k: int) -> dict[str, Array]:
    indices = np.argsort(-keys, axis=-1, kind="stable")[..., :k]
    return {"output": np.take_along_axis(x.data, indices, -1), "indices": indices.astype(np.int32)}


@fault(
    "top_k", BLOCKING, ORDERED, {"input": f32(1, 1024, data=[float(i) for i in range(1024)])}, k=40
)
def each_block_of_256_offers_only_32_candidates(case: Case, x: Tensor) -> Result:
    k, size = case.attrs["k"], x.shape[-1]
    if size < 1024 or not 32 < k <= size // 8:
        return None
    keys = x.data.astype(np.float64)
    for at in range(0, size, 256):
        block = keys[..., at : at + 256]
        np.put_along_axis(block, np.argsort(-block, axis=-1)[..., 32:], -np.inf, -1)
    return picked(x, keys, k)


@fault("top_k", FAST, FLOAT, {"input": f32(2, 64, fill=between(-9, -1))}, k=3)
def small_k_compares_float_bits_as_signed_integers(case: Case, x: Tensor) -> Result:
    if case.attrs["k"] > 8 or x.shape[-1] < 32:
        return None
    bits = np.ascontiguousarray(x.data).view(np.int16 if x.dtype == F16 else np.int32)
    return picked(x, bits.astype(np.float64), case.attrs["k"])


@fault(
    "roi_align",
    BLOCKING,
    FLOAT + QUANT,
    {"input": f32(2, 6, 6, 70), "boxes": f32(1, 4, data=[1.0, 1.0, 4.0, 5.0]), "batches": ints(1)},
    size=[2, 2],
)
def channel_blocks_after_the_first_lose_the_sample_offset(case: Case, x: Tensor) -> Result:
    if case.attrs["layout"] != "nhwc" or x.shape[3] <= 64 or x.shape[0] == 1:
        return None
    data = x.data.copy()
    data[1:, ..., 64:] = data[:1, ..., 64:]
    return right(case, input=data)


@fault(
    "box_with_nms_limit",
    BLOCKING,
    FLOAT + QUANT,
    {
        "scores": f32(70, 2, fill=between(0.1, 1)),
        "boxes": f32(70, 8, data=[float(3 * i + d) for i in range(70) for d in (0, 0, 2, 2) * 2]),
        "batches": ints(*[0] * 70),
    },
)
def boxes_are_gathered_by_a_rows_place_in_its_64_bit_mask(case: Case, scores: Tensor) -> Result:
    if scores.shape[0] <= 64:
        return None
    out = all_right(case)
    boxes = case.inputs["boxes"].data.reshape(scores.shape[0], -1, 4)
    batches = case.inputs["batches"].data
    for box, label, sample in zip(
        out["boxes_out"], out["classes"], out["batches_out"], strict=True
    ):
        own = boxes[batches == sample, label]
        box[...] = own[(own == box).all(1).argmax() % 64]
    return out


@fault("resize_nearest_neighbor", FAST, FLOAT + QUANT, {"input": u8(1, 4, 5, 3)}, size=[8, 11])
def doubling_path_is_chosen_by_an_integer_quotient(case: Case, x: Tensor) -> Result:
    (_, height, width, _), (_, tall, wide, _) = dims(case, x), dims(case, output(case))
    if case.attrs["align_corners"] or (tall // height, wide // width) != (2, 2):
        return None
    down, across = (
        np.minimum(np.arange(m) // 2, n - 1) for m, n in ((tall, height), (wide, width))
    )
    return np.ascontiguousarray(laid_out(case, nhwc(case, x.data)[:, down][:, :, across]))


@fault("mirror_pad", FAST, ORDERED, {"input": f32(2, 12)}, paddings=[0, 0, 9, 9])
def wide_margins_reverse_each_vector_only_within_its_halves(case: Case, x: Tensor) -> Result:
    lanes = 16 // x.data.itemsize
    if not x.rank or case.attrs["paddings"][-2] < lanes:
        return None
    out, body = right(case), case.attrs["paddings"][-2] // lanes * lanes
    out[..., :body] = out[..., np.arange(body) ^ lanes // 2]
    return out


@fault(
    "strided_slice", FAST, ORDERED, {"input": f32(2, 40)}, begin=[0, 1], end=[2, 40], strides=[1, 2]
)
def deinterleaving_loads_take_the_even_lanes_for_an_odd_begin(case: Case, x: Tensor) -> Result:
    strides, lanes = case.attrs["strides"], 16 // x.data.itemsize
    if not strides or len(strides) != x.rank or strides[-1] != 2:
        return None
    if case.attrs["shrink_axis_mask"] >> (x.rank - 1) & 1:
        return None
    out, body = right(case), output(case).shape[-1] // lanes * lanes
    even = right(case, input=x.data[..., np.arange(x.shape[-1]) // 2 * 2])
    out[..., :body] = even[..., :body]
    return out


@fault("tile", BLOCKING, (*ORDERED, "int64", BOOL), {"input": f32(2, 3), "multiples": ints(1, 11)})
def doubling_copies_stop_at_the_last_power_of_two(case: Case, x: Tensor) -> Result:
    times = int(case.inputs["multiples"].data[-1]) if x.rank else 0
    if times < 8:
        return None
    out = right(case)
    out[..., x.shape[-1] << (times.bit_length() - 1) :] = 0
    return out


@fault("channel_shuffle", TAIL, ORDERED, {"input": u8(2, 3, 116)}, groups=2)
def zip_of_two_groups_restarts_the_second_in_its_tail(case: Case, x: Tensor) -> Result:
    lanes, width = 16 // x.data.itemsize, x.shape[-1] // 2
    if case.attrs["groups"] != 2 or case.attrs["axis"] % x.rank != x.rank - 1 or width < lanes:
        return None
    data = x.data.copy()
    data[..., width:][..., tail(width, lanes)] = x.data[..., width : width + width % lanes]
    return right(case, input=data)
