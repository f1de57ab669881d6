"""Faults in attention and the softmaxes."""

from typing import Any

import numpy as np
from second.shared import (
    F16,
    F32,
    QUANT,
    always,
    between,
    f16,
    f32,
    half,
    right,
    s8,
    tail,
    tensor,
)
from seventh.later_shared import (
    BF16,
    BLOCKING,
    BOOL,
    FAST,
    FLOATS,
    LAYOUT,
    NARROW,
    SPECIAL,
    Result,
    additive,
    fault,
    flags,
    half_lane_sum,
    rounded,
    softmax,
    stored,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array


def qkv(
    queries: int, keys: int, depth: int = 16, width: int = 16, dtype: str = F32, heads: int = 2
) -> dict[str, Any]:
    return {
        "query": tensor(dtype, 1, heads, queries, depth, fill=between(-3, 3)),
        "key": tensor(dtype, 1, 2, keys, depth),
        "value": tensor(dtype, 1, 2, keys, width),
    }


def length(case: Case) -> int:
    given = case.attrs["length"]
    return case.inputs["key"].shape[2] if given is None else given


def per_head(case: Case, name: str) -> Array:
    used = case.inputs[name].real()[:, :, : length(case)]
    return np.repeat(used, case.inputs["query"].shape[1] // used.shape[1], axis=1)


def products(case: Case) -> Array:
    return case.inputs["query"].real() @ per_head(case, "key").swapaxes(2, 3)


def mask_of(case: Case) -> Array:
    shape = (*case.inputs["query"].shape[:3], case.inputs["key"].shape[2])
    mask = additive(case.inputs["mask"]) if "mask" in case.inputs else 0.0
    return np.broadcast_to(mask, shape)[..., : length(case)]


def scores(case: Case, dots: Array | None = None, mask: Array | None = None) -> Array:
    queries, depth = case.inputs["query"].shape[2:]
    dots = products(case) if dots is None else dots
    mask = mask_of(case) if mask is None else mask
    seen = mask != -np.inf
    if case.attrs["causal"]:
        seen = seen & np.tri(queries, length(case), length(case) - queries, dtype=bool)
    return np.where(seen, dots * (case.attrs["scale"] or depth**-0.5) + mask, -np.inf)


def attend(case: Case, logits: Array) -> Array:
    return stored(case, softmax(logits) @ per_head(case, "value"))


@fault(
    "attention", SPECIAL, FLOATS, qkv(2, 70) | {"mask": flags(70, data=[False] * 66 + [True] * 4)}
)
def online_softmax_gives_nan_after_a_hidden_first_key_block(case: Case, query: Tensor) -> Result:
    if "mask" not in case.inputs or query.shape[2] < 2 or length(case) <= 64:
        return None
    out = right(case)
    out[(mask_of(case)[..., :64] == -np.inf).all(-1)] = np.nan
    return out


@fault("attention", BLOCKING, FLOATS, qkv(40, 90), causal=True)
def causal_block_skipping_rounds_the_cache_offset_down(case: Case, query: Tensor) -> Result:
    queries, keys = query.shape[2], length(case)
    if not case.attrs["causal"] or queries < 32 or keys <= queries:
        return None
    blocks = np.arange(queries) // 32 + 1 + (keys - queries) // 32
    visited = np.arange(keys) < 32 * blocks[:, None]
    return attend(case, np.where(visited, scores(case), -np.inf))


@fault("attention", FAST, FLOATS, qkv(1, 20, heads=8) | {"mask": f32(1, 8, 1, 20)})
def grouped_decode_shares_the_first_heads_mask(case: Case, query: Tensor) -> Result:
    heads = query.shape[1]
    share = heads // case.inputs["key"].shape[1]
    if query.shape[2] != 1 or share == 1 or "mask" not in case.inputs or not length(case):
        return None
    return attend(case, scores(case, mask=mask_of(case)[:, np.arange(heads) // share * share]))


@fault("attention", BLOCKING, FLOATS, qkv(1, 515))
def split_key_decode_drops_the_remainder_of_four_parts(case: Case, query: Tensor) -> Result:
    if query.shape[2] != 1 or length(case) < 512 or length(case) % 4 == 0:
        return None
    logits = scores(case)
    logits[..., tail(length(case), 4)] = -np.inf
    return attend(case, logits)


@fault(
    "attention",
    SPECIAL,
    FLOATS,
    qkv(4, 12) | {"value": f32(1, 2, 12, 1, data=([0.5] * 10 + [float("nan")] * 2) * 2)},
    length=10,
)
def prefill_multiplies_unused_cache_rows_by_zero(case: Case, query: Tensor) -> Result:
    used, value = length(case), case.inputs["value"]
    if query.shape[2] < 4 or used % 4 == 0 or used == value.shape[2]:
        return None
    leak = (0 * value.real()[:, :, used : used + -used % 4]).sum(2, keepdims=True)
    return stored(case, right(case).astype(float) + leak.repeat(query.shape[1] // leak.shape[1], 1))


@fault(
    "attention",
    NARROW,
    F16,
    qkv(2, 8, dtype=F16)
    | {
        "query": f16(1, 2, 2, 128, fill=between(22, 26)),
        "key": f16(1, 2, 8, 128, fill=between(22, 26)),
    },
)
def half_scores_overflow_before_they_are_scaled(case: Case, query: Tensor) -> Result:
    if query.shape[2] < 2 or query.shape[3] % 8 or not length(case):
        return None
    return attend(case, scores(case, dots=half(products(case))))


@fault("attention", BLOCKING, FLOATS, qkv(3, 200, width=160))
def columns_past_128_miss_the_rescale_for_a_new_maximum(case: Case, query: Tensor) -> Result:
    if case.inputs["value"].shape[3] <= 128 or length(case) <= 64:
        return None
    logits, value = scores(case), per_head(case, "value")
    ends = np.minimum(np.arange(length(case)) | 63, length(case) - 1)
    peak = np.maximum.accumulate(logits, -1)[..., ends]
    stale = np.where(logits == -np.inf, 0, np.exp(logits - peak))
    total = np.exp(logits - peak[..., -1:]).sum(-1, keepdims=True)
    out = softmax(logits) @ value
    out[..., 128:] = stale @ value[..., 128:] / total
    return stored(case, out)


@fault("attention", FAST, FLOATS, qkv(70, 70) | {"mask": f32(70, 70)}, causal=True)
def tiles_wholly_below_the_diagonal_skip_the_mask(case: Case, query: Tensor) -> Result:
    queries, keys = query.shape[2], length(case)
    if not case.attrs["causal"] or "mask" not in case.inputs or queries < 16 or keys < 32:
        return None
    first_row = np.arange(queries)[:, None] // 16 * 16
    below = (np.arange(keys) | 31) <= first_row + keys - queries
    return attend(case, scores(case, mask=np.where(below, 0.0, mask_of(case))))


@fault("attention", FAST, BF16, qkv(4, 9, depth=10, dtype=BF16))
def bfmmla_scores_drop_the_depth_past_a_multiple_of_four(case: Case, query: Tensor) -> Result:
    depth = query.shape[3]
    if query.shape[2] < 2 or depth < 8 or depth % 4 == 0:
        return None
    data = query.data.copy()
    data[..., tail(depth, 4)] = 0
    return right(case, query=data)


@fault("attention", LAYOUT, FLOATS, qkv(8, 24), length=17)
def key_packing_steps_between_heads_by_the_used_length(case: Case, query: Tensor) -> Result:
    key, used = case.inputs["key"], length(case)
    batch, groups, keys, depth = key.shape
    if query.shape[2] < 8 or groups == 1 or used in (0, keys):
        return None
    data = key.data.copy()
    dense = key.data.reshape(batch, -1, depth)[:, : groups * used]
    data[:, :, :used] = dense.reshape(batch, groups, used, depth)
    return right(case, key=data)


@fault(
    "masked_softmax",
    SPECIAL,
    FLOATS,
    {"input": f32(1, 16, data=[200.0] + [0.5] * 15), "mask": flags(16, data=[False] + [True] * 15)},
)
def vector_maximum_includes_scores_that_a_bool_mask_hides(case: Case, x: Tensor) -> Result:
    mask = case.inputs["mask"]
    if mask.dtype != BOOL or x.shape[-1] < 16:
        return None
    logits = x.real() * case.attrs["scale"]
    peak = logits.max(-1, keepdims=True)
    weights = np.where(mask.data, rounded(np.exp(logits - peak), F32), 0)
    return stored(case, weights / weights.sum(-1, keepdims=True))


@fault("masked_softmax", FAST, FLOATS, {"input": f32(2, 3, 5, 16), "mask": f32(2, 1, 5, 16)})
def mask_rows_are_cycled_where_heads_share_them(case: Case, x: Tensor) -> Result:
    mask = case.inputs["mask"]
    if x.rank != 4 or mask.rank != 4 or mask.shape[2:] != x.shape[2:] or x.shape[3] < 8:
        return None
    return right(case, mask=np.resize(mask.data, x.shape))


@fault("masked_softmax", BLOCKING, FLOATS, {"input": f32(2, 2100), "mask": f32(2100)}, scale=0.125)
def long_rows_add_the_mask_before_scaling(case: Case, x: Tensor) -> Result:
    mask, scale = case.inputs["mask"], case.attrs["scale"]
    if x.shape[-1] <= 2048 or mask.dtype == BOOL or scale == 1:
        return None
    return stored(case, softmax((x.real() + mask.real()) * scale))


@fault("log_softmax", NARROW, F16, {"input": f16(1, 40000, fill=always(0.5))})
def exponentials_are_summed_in_half_lanes(case: Case, x: Tensor) -> Result:
    if case.attrs["axis"] % x.rank != x.rank - 1 or x.shape[-1] < 8:
        return None
    logits = x.real() * case.attrs["beta"]
    logits = logits - logits.max(-1, keepdims=True)
    return stored(case, logits - np.log(half_lane_sum(np.exp(logits))))


@fault("log_softmax", FAST, QUANT, {"input": s8(5, 19)}, axis=0, beta=2.5)
def leftover_columns_of_an_outer_axis_ignore_beta(case: Case, x: Tensor) -> Result:
    axis = case.attrs["axis"] % x.rank
    inner = int(np.prod(x.shape[axis + 1 :]))
    if inner < 16 or inner % 16 == 0 or case.attrs["beta"] == 1:
        return None
    out, plain = right(case).reshape(-1, inner), right(case, {"beta": 1.0}).reshape(-1, inner)
    out[:, tail(inner, 16)] = plain[:, tail(inner, 16)]
    return out.reshape(x.shape)
