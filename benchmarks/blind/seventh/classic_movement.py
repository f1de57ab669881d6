"""Faults of the operators that move data."""

import math

import numpy as np
from msgspec import structs
from second.shared import (
    FLOAT,
    QUANT,
    f32,
    fault,
    i32,
    output,
    right,
    steps,
    tail,
    u8,
)
from seventh.classic_common import (
    BLOCKING,
    FAST_PATH,
    TAIL,
    Attrs,
    Result,
    channels_last,
    is_last,
    lanes,
)

from optest import Case, reference
from optest.model.case import Tensor
from optest.model.types import Array

ANY = (*FLOAT, *QUANT, "int32")


def permutation(case: Case) -> tuple[int, ...]:
    perm = case.attrs["perm"]
    return tuple(reversed(range(case.inputs["input"].rank)) if perm is None else perm)


def parts(case: Case) -> list[Tensor]:
    return [case.inputs[f"input{i}"] for i in range(len(case.inputs))]


@fault("transpose", BLOCKING, ANY, {"input": f32(35, 38)}, perm=[1, 0])
def corner_of_tiled_matrix_copied_in_source_order(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.rank < 2 or permutation(case) != (*range(x.rank - 2), x.rank - 1, x.rank - 2):
        return None
    h, w = x.shape[-2:]
    if min(h, w) < 32 or h % 8 == 0 or w % 8 == 0:
        return None
    out = right(case)
    corner = x.data[..., tail(h, 8), tail(w, 8)]
    out[..., tail(w, 8), tail(h, 8)] = corner.reshape(*x.shape[:-2], w % 8, h % 8)
    return out


@fault("transpose", FAST_PATH, ANY, {"input": f32(2, 6, 6, 3)}, perm=[0, 3, 1, 2])
def rgb_deinterleave_rounds_image_stride_down_to_vectors(case: Case, x: Tensor, a: Attrs) -> Result:
    if permutation(case) != (0, 3, 1, 2) or x.shape[3] != 3 or x.shape[0] == 1:
        return None
    pixels = x.shape[1] * x.shape[2]
    step = 2 * lanes(x)
    if pixels < step or pixels % step == 0:
        return None
    source = np.arange(x.shape[0])[:, None] * (pixels - pixels % step) + np.arange(pixels)
    return right(case, input=x.data.reshape(-1, 3)[source].reshape(x.shape))


@fault(
    "concatenation",
    FAST_PATH,
    QUANT,
    {"input0": u8(2, 16), "input1": u8(2, 16, zero_point=90)},
    steps(0.02, 120),
    axis=1,
)
def long_runs_copied_when_only_scales_match(case: Case, x: Tensor, a: Attrs) -> Result:
    out = output(case)
    copied = {
        name: structs.replace(t, zero_point=out.zero_point)
        for name, t in case.inputs.items()
        if t.scale == out.scale and math.prod(t.shape[a["axis"] :]) >= 16
    }
    return right(case, **copied) if copied else None


@fault("concatenation", BLOCKING, ANY, {f"input{i}": f32(2, 3) for i in range(6)}, axis=1)
def second_group_of_four_inputs_keeps_first_row(case: Case, x: Tensor, a: Attrs) -> Result:
    outer = math.prod(x.shape[: a["axis"]])
    if len(case.inputs) <= 4 or outer == 1:
        return None
    stuck = {
        f"input{i}": np.resize(t.data.reshape(outer, -1)[0], t.shape)
        for i, t in enumerate(parts(case)[4:], 4)
    }
    return right(case, **stuck)


@fault(
    "pad", FAST_PATH, FLOAT + QUANT, {"input": u8(1, 4, 4, 16)}, paddings=[0, 0, 1, 1, 1, 1, 0, 0]
)
def spatial_kernel_clears_bottom_rows_to_zero_bytes(case: Case, x: Tensor, a: Attrs) -> Result:
    widths = tuple(a["paddings"])
    if x.rank != 4 or any(widths[:2] + widths[6:]) or not widths[3]:
        return None
    out = right(case)
    if out[0, 0].nbytes < 64:
        return None
    out[:, -widths[3] :] = 0
    return out


@fault("gather", FAST_PATH, ANY, {"input": f32(8, 16), "indices": i32(4, data=[1, 3, 2, 4])})
def four_indices_taken_for_a_run_by_their_ends(case: Case, x: Tensor, a: Attrs) -> Result:
    indices = case.inputs["indices"]
    if indices.size < 4 or is_last(a["axis"], x):
        return None
    used = indices.data.flatten() % x.shape[a["axis"]]
    groups = used[: used.size - used.size % 4].reshape(-1, 4)
    runs = groups[:, 3] - groups[:, 0] == 3
    groups[runs] = groups[runs, :1] + np.arange(4)
    return right(case, indices=used.reshape(indices.shape))


@fault(
    "depth_to_space",
    FAST_PATH,
    ANY,
    {"input": f32(1, 8, 3, 8)},
    block_size=2,
    layout="nchw",
    mode="crd",
)
def planar_zip_of_two_assumes_dcr_order(case: Case, x: Tensor, a: Attrs) -> Result:
    if channels_last(case) or a["block_size"] != 2 or x.shape[3] < lanes(x):
        return None
    return right(case, {"mode": "dcr"})


@fault("space_to_depth", TAIL, ANY, {"input": f32(1, 1, 4, 22)}, block_size=2, layout="nchw")
def planar_unzip_tail_reads_with_unit_stride(case: Case, x: Tensor, a: Attrs) -> Result:
    width = output(case).shape[3]
    if channels_last(case) or a["block_size"] != 2 or width < lanes(x):
        return None
    start, index = 2 * (width - width % lanes(x)), np.arange(2 * width)
    source = np.where(index < start, index, start + (index - start) // 2 + index % 2)
    return right(case, input=x.data[..., source])


@fault(
    "hashtable_lookup",
    FAST_PATH,
    ANY,
    {"lookups": i32(2, data=[39, 3]), "keys": i32(40, data=list(range(40))), "values": f32(40, 4)},
)
def binary_search_of_large_table_never_finds_last_key(
    case: Case, x: Tensor, a: Attrs
) -> dict[str, Array] | None:
    keys = case.inputs["keys"].data
    if len(keys) <= 32:
        return None
    missed = case.inputs["lookups"].data == keys[-1]
    outputs = {name: np.array(values) for name, values in reference(case).items()}
    for values in outputs.values():
        values[missed] = 0
    return outputs


@fault("reshape", BLOCKING, ANY, {"input": f32(129, 131)}, shape=[-1])
def streaming_copy_drops_last_partial_cache_line(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.data.nbytes < 65536 or x.data.nbytes % 64 == 0:
        return None
    out = right(case)
    out.reshape(-1)[tail(x.size, 4 * lanes(x))] = 0
    return out
