"""Operators that only move elements."""

import numpy as np
from second.shared import (
    QUANT,
    among,
    dims,
    f16,
    f32,
    nhwc,
    output,
    right,
    tail,
    tensor,
    u8,
)
from sixth.common import (
    BASIC,
    BLOCKING,
    FAST_PATH,
    MEMORY,
    PLAIN,
    TAIL,
    TWO_BYTES,
    Attrs,
    Result,
    fault,
    ints,
)

import optest
from optest import Case, Tensor


@fault(
    "strided_slice",
    FAST_PATH,
    PLAIN,
    {"input": f32(2, 40)},
    begin=[0, 1],
    end=[2, 40],
    strides=[1, 2],
)
def ld2_always_keeps_the_even_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    last = x.rank - 1
    if x.rank == 0 or len(a["strides"] or ()) != x.rank or a["strides"][last] != 2:
        return None
    if (a["begin_mask"] | a["shrink_axis_mask"]) >> last & 1 or x.data.itemsize > 4:
        return None
    start = slice(a["begin"][last], None).indices(x.shape[last])[0]
    count, lanes = output(case).shape[-1], 16 // x.data.itemsize
    if start % 2 == 0 or count < lanes:
        return None
    out, body = right(case), count - count % lanes
    out[..., :body] = right(case, input=np.roll(x.data, 1, -1))[..., :body]
    return out


@fault(
    "slice",
    FAST_PATH,
    PLAIN,
    {"input": f32(3, 5, 16), "begin": ints(0, 0, 0), "size": ints(2, 3, 16)},
)
def whole_rows_from_the_start_are_copied_as_one_run(case: Case, x: Tensor, a: Attrs) -> Result:
    out, begin = output(case), case.inputs["begin"].data
    if x.rank < 3 or out.shape[-1] != x.shape[-1] or begin[1:].any():
        return None
    return x.data[begin[0] :].ravel()[: out.size].reshape(out.shape).copy()


@fault(
    "space_to_batch",
    FAST_PATH,
    QUANT,
    {"input": u8(1, 3, 3, 16)},
    block=[2, 2],
    paddings=[0, 1, 1, 0],
)
def padding_of_whole_vectors_is_cleared_to_code_zero(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["layout"] != "nhwc" or x.shape[-1] % 16 or not any(a["paddings"] or ()):
        return None
    out = right(case)
    marker = np.full_like(x.data, x.zero_point ^ 1)
    out[right(case, input=marker) == x.zero_point] = 0
    return out


@fault(
    "batch_to_space",
    FAST_PATH,
    BASIC,
    {"input": f32(4, 2, 3, 8)},
    block=[2, 2],
    crops=[0, 0, 1, 1],
    layout="nchw",
)
def zipped_columns_round_the_left_crop_down_to_a_pair(case: Case, x: Tensor, a: Attrs) -> Result:
    crops = list(a["crops"] or (0, 0))
    if a["layout"] != "nchw" or a["block"][-1] != 2 or crops[-2] % 2 == 0 or x.shape[-1] < 4:
        return None
    return right(case, {"crops": (*crops[:-2], crops[-2] - 1, crops[-1] + 1)})


@fault("depth_to_space", FAST_PATH, BASIC, {"input": f32(1, 2, 3, 32)}, block_size=2, mode="crd")
def ld4_pixel_shuffle_swaps_its_middle_registers(case: Case, x: Tensor, a: Attrs) -> Result:
    if (a["mode"], a["layout"], a["block_size"]) != ("crd", "nhwc", 2):
        return None
    if x.shape[3] * x.data.itemsize % 64:
        return None
    return right(case, input=x.data.reshape(-1, 4)[:, [0, 2, 1, 3]].reshape(x.shape))


@fault("space_to_depth", BLOCKING, BASIC, {"input": f32(1, 2, 140, 3)}, block_size=2)
def strips_of_64_outputs_advance_by_64_input_pixels(case: Case, x: Tensor, a: Attrs) -> Result:
    size = a["block_size"]
    if size == 1 or dims(case, output(case))[2] <= 64:
        return None
    column, values = np.arange(dims(case, x)[2]), x.data.copy()
    nhwc(case, values)[...] = nhwc(case, x.data)[
        :, :, column // (64 * size) * 64 + column % (64 * size)
    ]
    return right(case, input=values)


@fault("channel_shuffle", TAIL, BASIC, {"input": f16(2, 3, 20)}, groups=2)
def zip_tail_starts_the_second_group_at_the_vector_count(case: Case, x: Tensor, a: Attrs) -> Result:
    lanes, width = 16 // x.data.itemsize, x.shape[-1] // 2
    if a["groups"] != 2 or a["axis"] % x.rank != x.rank - 1 or width < lanes or width % lanes == 0:
        return None
    out, body = right(case), width - width % lanes
    out[..., 2 * body + 1 :: 2] = x.data[..., 2 * body : body + width]
    return out


@fault("tile", MEMORY, PLAIN, {"input": f32(2, 3), "multiples": ints(1, 11)})
def copying_by_doubling_stops_at_a_power_of_two(case: Case, x: Tensor, a: Attrs) -> Result:
    copies = int(case.inputs["multiples"].data[-1]) if x.rank else 1
    if copies < 8:
        return None
    out = right(case)
    out[..., x.shape[-1] << (copies.bit_length() - 1) :] = 0
    return out


@fault("mirror_pad", FAST_PATH, BASIC, {"input": f32(2, 12)}, paddings=[0, 0, 2, 5])
def vector_reversal_at_the_right_edge_repeats_the_edge(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank == 0 or a["mode"] != "reflect" or a["paddings"][-1] < 16 // x.data.itemsize:
        return None
    out, edge = right(case), np.s_[..., -a["paddings"][-1] :]
    out[edge] = right(case, {"mode": "symmetric"})[edge]
    return out


@fault("reverse", FAST_PATH, TWO_BYTES, {"input": f16(2, 19)}, axes=[1])
def rev64_is_not_followed_by_a_swap_of_halves(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank == 0 or x.shape[-1] < 16 or x.rank - 1 not in [n % x.rank for n in a["axes"]]:
        return None
    out, body = right(case), np.arange(x.shape[-1] // 8 * 8)
    out[..., body] = out[..., body ^ 4]
    return out


@fault("split", FAST_PATH, PLAIN, {"input": f32(3, 32)}, axis=1, sizes=[8, 4, 12, 8])
def equal_first_and_last_parts_are_taken_for_an_even_split(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    axis, count = a["axis"] % x.rank, len(case.outputs)
    sizes = [case.outputs[f"output{i}"].shape[axis] for i in range(count)]
    if axis != x.rank - 1 or count < 3 or sizes[0] != sizes[-1]:
        return None
    return {
        f"output{i}": np.take(x.data, i * sizes[0] + np.arange(size), axis, mode="wrap")
        for i, size in enumerate(sizes)
    }


@fault("unpack", BLOCKING, PLAIN, {"input": f32(8, 6)}, axis=-1)
def outputs_past_the_first_four_reread_the_first_lanes(case: Case, x: Tensor, a: Attrs) -> Result:
    count = x.shape[-1]
    if a["axis"] % x.rank != x.rank - 1 or count <= 4 or x.size // count < 16 // x.data.itemsize:
        return None
    out = optest.reference(case)
    return {f"output{i}": out[f"output{i % 4}"].copy() for i in range(count)}


@fault(
    "select",
    FAST_PATH,
    PLAIN,
    {
        "on_true": f32(4, 16),
        "on_false": f32(1),
        "condition": tensor("bool", 4, 16, fill=among(0, 1)),
    },
)
def masked_fill_widens_the_low_half_of_the_condition_twice(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    condition = case.inputs["condition"]
    if case.inputs["on_false"].size != 1 or x.data.itemsize == 1 or condition.rank == 0:
        return None
    if condition.shape[-1] < 16:
        return None
    lane = np.arange(condition.shape[-1])
    read = lane & ~8
    read[tail(lane.size, 16)] = lane[tail(lane.size, 16)]
    return right(case, condition=condition.data[..., read])
