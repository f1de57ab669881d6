"""Rotary embeddings and the cache of keys and values."""

import numpy as np
from second.shared import F16, F32, f16, f32, half, right, tail
from sixth.common import (
    ALL_FLOAT,
    BF16,
    BLOCKING,
    FAST_PATH,
    PRECISION,
    TAIL,
    Attrs,
    Result,
    bf16,
    fault,
    ints,
    slip,
    stored,
    truncated_to_bfloat16,
)

from optest import Case, Tensor
from optest.model.types import Array


def turned_count(case: Case) -> int:
    dims = case.attrs["dims"]
    return case.inputs["input"].shape[3] if dims is None else dims


def frequencies(case: Case, span: int | None = None) -> Array:
    dims = turned_count(case)
    return case.attrs["base"] ** (-2.0 * np.arange(dims // 2) / (span or dims))


def positions_of(case: Case) -> Array:
    return case.inputs["positions"].real().reshape(-1, case.inputs["input"].shape[1], 1)


def rotate(case: Case, angles: Array) -> Array:
    x, pairs = case.inputs["input"].real().copy(), angles.shape[-1]
    if case.attrs["pairs"] == "halves":
        first, second = x[..., :pairs], x[..., pairs : 2 * pairs]
    else:
        first, second = x[..., 0 : 2 * pairs : 2], x[..., 1 : 2 * pairs : 2]
    cos, sin = np.cos(angles)[:, :, None], np.sin(angles)[:, :, None]
    first[...], second[...] = first * cos - second * sin, first * sin + second * cos
    return stored(case, x)


@fault(
    "rope",
    FAST_PATH,
    ALL_FLOAT,
    {"input": f32(1, 8, 2, 16), "positions": ints(0, 1, 2, 3, 4, 0, 1, 2)},
)
def prefill_steps_angles_as_if_positions_were_consecutive(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if x.shape[1] < 8:
        return None
    token, positions = np.arange(x.shape[1]), positions_of(case)
    stepped = positions[:, token - token % 8] + (token % 8)[:, None]
    return rotate(case, slip(stepped, positions) * frequencies(case))


@fault("rope", PRECISION, F16, {"input": f16(1, 1, 2, 16), "positions": ints(4099)})
def decode_converts_its_position_to_float16(case: Case, x: Tensor, a: Attrs) -> Result:
    if x.shape[1] != 1:
        return None
    positions = positions_of(case)
    return rotate(case, slip(half(positions), positions) * frequencies(case))


@fault("rope", FAST_PATH, ALL_FLOAT, {"input": f32(1, 2, 2, 64), "positions": ints(5, 6)}, dims=32)
def vector_halves_take_frequencies_from_the_whole_depth(case: Case, x: Tensor, a: Attrs) -> Result:
    dims = turned_count(case)
    if a["pairs"] != "halves" or dims % 16 or not 0 < dims < x.shape[3]:
        return None
    return rotate(case, positions_of(case) * frequencies(case, slip(x.shape[3], dims)))


@fault("rope", BLOCKING, ALL_FLOAT, {"input": f32(1, 2, 2, 256), "positions": ints(5, 6)})
def frequencies_restart_after_64_pairs(case: Case, x: Tensor, a: Attrs) -> Result:
    pair = np.arange(turned_count(case) // 2)
    if pair.size <= 64:
        return None
    return rotate(case, positions_of(case) * frequencies(case)[slip(pair % 64, pair)])


@fault(
    "rope_table",
    BLOCKING,
    ALL_FLOAT,
    {"input": f32(2, 40, 2, 8), "cos": f32(40, 4), "sin": f32(40, 4)},
)
def tile_that_spans_two_samples_does_not_rewind_the_table(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    batch, tokens = x.shape[:2]
    if batch == 1 or tokens <= 32 or tokens % 32 == 0:
        return None
    row = np.arange(batch * tokens)
    read = slip(np.minimum((row - row % 32) % tokens + row % 32, tokens - 1), row % tokens)
    out = right(case)
    for sample, rows in enumerate(read.reshape(batch, tokens)):
        tables = {name: case.inputs[name].data[rows] for name in ("cos", "sin")}
        out[sample] = right(case, **tables)[sample]
    return out


@fault(
    "rope_table",
    TAIL,
    (F16, BF16),
    {"input": f16(1, 3, 2, 24), "cos": f16(3, 12), "sin": f16(3, 12)},
    pairs="adjacent",
)
def half_vector_of_adjacent_pairs_turns_backward(case: Case, x: Tensor, a: Attrs) -> Result:
    sin = case.inputs["sin"].real().copy()
    pairs = sin.shape[-1]
    if a["pairs"] != "adjacent" or pairs < 8 or pairs % 8 < 4:
        return None
    sin[..., pairs - pairs % 8 : pairs - pairs % 4] *= -1
    return right(case, sin=sin)


@fault(
    "cache_update",
    FAST_PATH,
    ALL_FLOAT,
    {"cache": f32(2, 8, 4), "update": f32(2, 4, 4), "positions": ints(2, 7, 0, 5)},
)
def run_of_positions_is_recognised_by_its_ends(case: Case, x: Tensor, a: Attrs) -> Result:
    positions = case.inputs["positions"].data
    if positions.size < 3 or positions[-1] - positions[0] != positions.size - 1:
        return None
    return right(case, positions=positions[0] + np.arange(positions.size))


@fault(
    "cache_update",
    TAIL,
    BF16,
    {"cache": bf16(2, 8, 12), "update": f32(2, 3, 12), "positions": ints(2, 3, 4)},
)
def scalar_tail_truncates_to_bfloat16(case: Case, x: Tensor, a: Attrs) -> Result:
    update = case.inputs["update"]
    if update.dtype != F32 or update.shape[-1] % 8 == 0:
        return None
    values, rest = update.data.copy(), tail(update.shape[-1], 8)
    values[..., rest] = truncated_to_bfloat16(values[..., rest])
    return right(case, update=values)
