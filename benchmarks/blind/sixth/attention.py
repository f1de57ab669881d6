"""Attention and masked softmax."""

import numpy as np
from second.shared import F16, F32, among, between, f16, f32, right, tensor
from sixth.common import (
    ALL_FLOAT,
    BF16,
    BLOCKING,
    FAST_PATH,
    LAYOUT,
    NARROW,
    SPECIAL,
    TAIL,
    Attrs,
    Result,
    Spec,
    fault,
    finite,
    in_blocks,
    slip,
    stored,
)

from optest import Case, Tensor
from optest.model.types import Array


def heads(
    dtype: str, queries: int, keys: int, depth: int = 16, count: int = 2, groups: int = 2
) -> dict[str, Spec]:
    return {
        "query": tensor(dtype, 1, count, queries, depth, fill=between(-3, 3)),
        "key": tensor(dtype, 1, groups, keys, depth),
        "value": tensor(dtype, 1, groups, keys, depth),
    }


def flags(*shape: int) -> Spec:
    return tensor("bool", *shape, fill=among(0, 1, 1))


def length(case: Case) -> int:
    given = case.attrs["length"]
    return case.inputs["key"].shape[2] if given is None else given


def in_use(case: Case, name: str) -> Array:
    return case.inputs[name].data[:, :, : length(case)].astype(np.float64)


def ordinary(case: Case) -> bool:
    used = (case.inputs["query"].data, in_use(case, "key"), in_use(case, "value"))
    return length(case) > 0 and finite(*used)


def additive(mask: Tensor) -> Array:
    return np.where(mask.data, 0.0, -np.inf) if mask.dtype == "bool" else mask.real()


def mask_of(case: Case) -> Array:
    shape = (*case.inputs["query"].shape[:3], case.inputs["key"].shape[2])
    mask = additive(case.inputs["mask"]) if "mask" in case.inputs else 0.0
    return np.broadcast_to(mask, shape)[..., : length(case)]


def by_group(lhs: Array, rhs: Array) -> Array:
    product = lhs.reshape(*rhs.shape[:2], -1, lhs.shape[3]) @ rhs
    return product.reshape(*lhs.shape[:3], -1)


def scores_of(case: Case, mask: Array | None = None) -> Array:
    query = case.inputs["query"].real()
    scale = case.attrs["scale"] or query.shape[3] ** -0.5
    scores = scale * by_group(query, in_use(case, "key").swapaxes(2, 3))
    scores += mask_of(case) if mask is None else mask
    if case.attrs["causal"]:
        queries, keys = scores.shape[2:]
        scores[..., ~np.tri(queries, keys, keys - queries, dtype=bool)] = -np.inf
    return scores


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def attend(case: Case, weights: Array) -> Array:
    return stored(case, by_group(weights, in_use(case, "value")))


@fault("attention", BLOCKING, ALL_FLOAT, heads(F32, 32, 56), causal=True)
def causal_tiles_stop_at_that_of_their_first_query(case: Case, q: Tensor, a: Attrs) -> Result:
    queries, keys = q.shape[2], length(case)
    if not a["causal"] or queries < 16 or not ordinary(case):
        return None
    place = np.arange(queries)
    last_tile = (slip(place - place % 16, place) + keys - queries) // 32
    scores = scores_of(case)
    scores[..., np.arange(keys) // 32 > last_tile[:, None]] = -np.inf
    return attend(case, softmax(scores))


@fault("attention", BLOCKING, ALL_FLOAT, heads(F32, 1, 700))
def split_decode_merges_sums_without_their_maxima(case: Case, q: Tensor, a: Attrs) -> Result:
    if q.shape[2] != 1 or length(case) <= 512 or not ordinary(case):
        return None
    parts = in_blocks(scores_of(case), 256, -np.inf)
    peaks = parts.max(-1, keepdims=True)
    powers = np.nan_to_num(np.exp(parts - slip(peaks, peaks.max(-2, keepdims=True))))
    powers = powers.reshape(*q.shape[:3], -1)[..., : length(case)]
    return attend(case, powers / powers.sum(-1, keepdims=True))


@fault(
    "attention",
    SPECIAL,
    ALL_FLOAT,
    {**heads(F32, 4, 80), "mask": tensor("bool", 80, data=[False] * 70 + [True] * 10)},
)
def hidden_first_tile_poisons_the_running_sum(case: Case, q: Tensor, a: Attrs) -> Result:
    if "mask" not in case.inputs or q.shape[2] < 4 or length(case) <= 64:
        return None
    out = right(case)
    out[np.isneginf(mask_of(case)[..., :64]).all(-1)] = np.nan
    return out


@fault("attention", FAST_PATH, ALL_FLOAT, {**heads(F32, 1, 20, 16, 8), "mask": f32(1, 8, 1, 20)})
def decode_of_four_shared_heads_loads_one_mask_row(case: Case, q: Tensor, a: Attrs) -> Result:
    sharing = q.shape[1] // case.inputs["key"].shape[1]
    if "mask" not in case.inputs or q.shape[2] != 1 or sharing % 4 or not ordinary(case):
        return None
    head = np.arange(q.shape[1])
    return attend(case, softmax(scores_of(case, mask_of(case)[:, slip(head - head % 4, head)])))


@fault(
    "attention",
    TAIL,
    (F16, BF16),
    {
        **heads(F16, 1, 12, 1, 1, 1),
        "value": f16(1, 1, 12, 1, data=[[[[0.5]] * 10 + [[float("nan")]] * 2]]),
    },
    length=10,
)
def last_vector_multiplies_stale_values_by_zero(case: Case, q: Tensor, a: Attrs) -> Result:
    keys, value = length(case), case.inputs["value"]
    stale = value.data[:, :, keys : keys + -keys % 8]
    if keys < 8 or stale.size == 0:
        return None
    leaks = np.repeat(~np.isfinite(stale).all(2, keepdims=True), q.shape[1] // value.shape[1], 1)
    out = right(case)
    out[np.broadcast_to(leaks, out.shape)] = np.nan
    return out


@fault(
    "attention",
    NARROW,
    F16,
    {
        "query": f16(1, 1, 1, 8, fill=between(-0.01, 0.01)),
        "key": f16(1, 1, 3000, 8),
        "value": f16(1, 1, 3000, 8, fill=between(0.5, 1)),
    },
)
def decode_sums_weighted_values_in_float16(case: Case, q: Tensor, a: Attrs) -> Result:
    if q.shape[2] != 1 or case.inputs["value"].shape[3] % 8 or not ordinary(case):
        return None
    scores, value = scores_of(case), in_use(case, "value")
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    grouped = powers.reshape(*value.shape[:2], -1, length(case))
    total = np.zeros((*grouped.shape[:3], value.shape[3]), slip(np.float16, np.float64))
    for key in range(length(case)):
        total[...] = total + grouped[..., key, None] * value[:, :, None, key]
    return stored(case, total / grouped.sum(-1, keepdims=True))


@fault("attention", BLOCKING, ALL_FLOAT, heads(F32, 4, 130, 160))
def new_maximum_rescales_only_128_columns(case: Case, q: Tensor, a: Attrs) -> Result:
    if case.inputs["value"].shape[3] <= 128 or length(case) <= 64 or not ordinary(case):
        return None
    scores = scores_of(case)
    peak = scores.max(-1, keepdims=True)
    running = np.maximum.accumulate(in_blocks(scores, 64, -np.inf).max(-1), axis=-1)
    running = np.repeat(running, 64, -1)[..., : length(case)]
    total = np.exp(scores - peak).sum(-1, keepdims=True)
    unscaled = np.nan_to_num(np.exp(scores - slip(running, peak))) / total
    out = right(case)
    out[..., 128:] = attend(case, unscaled)[..., 128:]
    return out


@fault("attention", FAST_PATH, (F16, BF16), heads(F16, 8, 24, 64), scale=0.3)
def prefill_of_depth_64_or_128_has_its_scale_built_in(case: Case, q: Tensor, a: Attrs) -> Result:
    if q.shape[3] not in (64, 128) or q.shape[2] < 8 or a["scale"] is None:
        return None
    return right(case, {"scale": None})


@fault("attention", LAYOUT, ALL_FLOAT, heads(F32, 1, 40, 16, 4), length=24)
def grouped_decode_steps_values_by_the_length_in_use(case: Case, q: Tensor, a: Attrs) -> Result:
    value, keys = case.inputs["value"], length(case)
    batch, groups, capacity, width = value.shape
    if q.shape[2] != 1 or q.shape[1] == groups or not 0 < keys < capacity:
        return None
    seen = value.data.copy()
    dense = value.data.reshape(-1, width)[: batch * groups * keys]
    seen[:, :, :keys] = dense.reshape(batch, groups, keys, width)
    return right(case, value=seen)


@fault(
    "attention",
    BLOCKING,
    ALL_FLOAT,
    {**heads(F32, 8, 64), "mask": tensor("bool", 8, 64, data=np.tri(8, 64, 28, bool).tolist())},
)
def tile_is_skipped_if_its_first_query_sees_none_of_it(case: Case, q: Tensor, a: Attrs) -> Result:
    queries, keys = q.shape[2], length(case)
    if "mask" not in case.inputs or queries < 8 or keys <= 32 or not ordinary(case):
        return None
    place = np.arange(queries)
    hidden = np.isneginf(in_blocks(mask_of(case), 32, -np.inf)).all(-1)
    skipped = np.repeat(hidden[:, :, slip(place - place % 8, place)], 32, -1)[..., :keys]
    return attend(case, softmax(np.where(skipped, -np.inf, scores_of(case))))


@fault("attention", FAST_PATH, BF16, heads(BF16, 4, 12, 20))
def bfmmla_scores_drop_an_odd_group_of_four(case: Case, q: Tensor, a: Attrs) -> Result:
    if q.shape[2] < 2 or q.shape[3] < 8 or q.shape[3] % 8 != 4:
        return None
    query = q.data.copy()
    query[..., -4:] = 0
    return right(case, query=query)


@fault(
    "masked_softmax",
    FAST_PATH,
    ALL_FLOAT,
    {
        "input": f32(16, data=[200.0] + [0.5] * 15),
        "mask": tensor("bool", 16, data=[False] + [True] * 15),
    },
)
def bool_mask_is_applied_after_the_maximum(case: Case, x: Tensor, a: Attrs) -> Result:
    mask = case.inputs["mask"]
    if mask.dtype != "bool" or x.shape[-1] < 16 or not finite(x.data):
        return None
    scores = a["scale"] * x.real()
    shown = scores + additive(mask)
    powers = np.exp(shown - slip(scores, shown).max(-1, keepdims=True))
    powers[powers < 2.0**-126] = 0
    return stored(case, powers / powers.sum(-1, keepdims=True))


@fault("masked_softmax", BLOCKING, ALL_FLOAT, {"input": f32(2, 1100), "mask": flags(1100)})
def shared_mask_is_staged_once_for_all_blocks_of_a_row(case: Case, x: Tensor, a: Attrs) -> Result:
    mask = case.inputs["mask"]
    if mask.size == x.size or mask.rank == 0 or mask.shape[-1] <= 1024:
        return None
    return right(case, mask=mask.data[..., np.arange(mask.shape[-1]) % 1024])
