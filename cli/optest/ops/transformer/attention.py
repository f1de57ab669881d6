"""Scaled dot-product attention, with masks, grouped heads and a cache of keys and values."""

import math

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, PRECISION, Array
from optest.ops import work
from optest.ops.rounding import OPERAND_PRECISION, Arithmetic, arithmetic_for, finite_part
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.transformer.attention_space import SPACE
from optest.ops.transformer.masks import (
    MASK_MEANING,
    as_bias,
    check_mask,
    check_scale,
    masked_weights,
)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    query, key, value = inputs["query"], inputs["key"], inputs["value"]
    for name in ("query", "key", "value"):
        require(inputs[name].rank == 4, f"{name} needs rank 4, not {inputs[name].rank}")
        require(inputs[name].dtype == query.dtype, f"{name} must be {query.dtype}, like query")
        require(name == "query" or all(inputs[name].shape[1:]), f"{name} must not be empty")
    batch, heads, queries, depth = query.shape
    require(key.shape[0] == batch, f"key needs a batch of {batch}")
    require(key.shape[3] == depth, f"key needs rows of {depth}, like query")
    require(value.shape[:3] == key.shape[:3], "value needs a row for each key")
    require(heads % key.shape[1] == 0, f"{heads} heads do not make {key.shape[1]} equal groups")
    keys = key.shape[2]
    if "mask" in inputs:
        check_mask(inputs["mask"], query.dtype, (batch, heads, queries, keys))
    if attrs["scale"] is not None:
        check_scale(attrs["scale"])
    if attrs["length"] is not None:
        require(1 <= attrs["length"] <= keys, f"length must be from 1 to {keys}")
    return {"output": query.like(shape=(batch, heads, queries, value.shape[3]))}


def _narrowing_error(x: Array, contract: Contract) -> Array:
    """How far an operand may move to the contract's `operands`, or to zero if subnormal there."""
    narrow, size = OPERAND_PRECISION[contract.operands], np.abs(x)
    return np.where(size < narrow.smallest_normal, size, 2 * narrow.unit_roundoff * size)


def _reading_error(x: Array, arithmetic: Arithmetic, contract: Contract) -> Array:
    error = np.zeros(x.shape) + arithmetic.flush_error(x)
    return error + _narrowing_error(x, contract) if arithmetic.operands else error


def _scores(
    q: Array, k: Array, scale: float, arithmetic: Arithmetic, contract: Contract
) -> Expected:
    """scale · Σ q·k over d terms, in any order.

    Beside its product, a term may meet the scale on either operand or its root on both, merged
    with log₂ e or not: six roundings at most, and a root and a division to find the scale.
    """
    k = k.swapaxes(-1, -2)
    sums, depth = q @ k, q.shape[-1]
    q, k = np.abs(finite_part(q)), np.abs(finite_part(k))
    magnitude = q @ k
    bound = arithmetic.sum_error(depth, finite_part(sums), magnitude)
    bound += magnitude * arithmetic.roundings(6) * (1 + arithmetic.roundings(depth))
    bound += np.abs(finite_part(sums)) * (arithmetic.function + arithmetic.division)
    # An operand may underflow once it is scaled.
    operands = q.sum(-1, keepdims=True) + k.sum(-2, keepdims=True) + 2 * depth
    bound += operands * (arithmetic.underflow / min(scale, 1))
    if arithmetic.flushed_below or contract.operands != "float32":
        q_error, k_error = (_reading_error(x, arithmetic, contract) for x in (q, k))
        if contract.operands != "float32":
            # A query that is scaled first is rounded again, whatever its own type.
            q_error = np.maximum(q_error, _narrowing_error(q * scale, contract) / scale)
        bound += q_error @ (k + k_error) + q @ k_error
    bound = arithmetic.unless_overflow(bound * scale, magnitude * max(scale, 1))
    return Expected(sums * scale, bound)


def _weighted_values(
    weights: Expected, bias: Array, v: Array, arithmetic: Arithmetic, contract: Contract
) -> Expected:
    """Σ p·v over n keys, where each p is within its bound.

    An online softmax multiplies this sum and the weights' own by the same factors, so the weights'
    bounds have their errors already. Those products round here too, up to n times. Until the
    division, a weight is relative to the highest score so far, and may be 1 whatever it ends as.
    So the sum may be as large as Σ |v| over the keys that are not hidden.
    """
    p, n, size = weights.value, v.shape[-2], np.abs(v)
    p_error = np.asarray(weights.bound)
    is_open = np.isinf(p_error).any(-1, keepdims=True)
    p_error = finite_part(p_error)
    if narrow := OPERAND_PRECISION.get(contract.operands):
        # The weights are operands too, before the division or after, and so may their sum be.
        p_error = p_error + 4 * narrow.unit_roundoff * (p + p_error) + narrow.smallest_normal
    value, highest = p @ v, p + p_error
    magnitude = highest @ size
    bound = p_error @ size + highest @ _reading_error(v, arithmetic, contract)
    bound += magnitude * arithmetic.roundings(2 * n + 1) + 3 * n * arithmetic.underflow
    bound = arithmetic.unless_overflow(bound, np.atleast_2d(bias > -np.inf) @ size)
    return Expected(value, np.where(is_open, np.inf, np.where(np.isnan(value), 0.0, bound)))


def _bias(case: Case, queries: int, length: int) -> Array:
    mask = case.inputs.get("mask")
    bias = np.zeros((1, length)) if mask is None else as_bias(mask)[..., :length]
    if not case.attrs["causal"]:
        return bias
    return np.where(np.tri(queries, length, length - queries, dtype=bool), bias, -np.inf)


def _work(inputs: Inputs, outputs: Inputs, attrs: Attrs) -> int:
    """Each score meets a row of key and of value several times, and a softmax with its bound."""
    query, value = inputs["query"], inputs["value"]
    scores = math.prod(query.shape[:3]) * (attrs["length"] or value.shape[2])
    return scores * (2 * (query.shape[3] + value.shape[3]) + 40 * work.ELEMENT)


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    query, output = case.inputs["query"], case.outputs["output"]
    if output.size == 0:
        return {"output": Expected(np.zeros(output.shape))}
    arithmetic = arithmetic_for(query.dtype, contract)
    _, heads, queries, depth = query.shape
    k, v = (
        x.holding(x.data[:, :, : case.attrs["length"]]).real().repeat(heads // x.shape[1], axis=1)
        for x in (case.inputs["key"], case.inputs["value"])
    )
    q, bias = query.real(), _bias(case, queries, k.shape[2])
    scores = _scores(q, k, case.attrs["scale"] or depth**-0.5, arithmetic, contract)
    weights = masked_weights(scores, bias, arithmetic)
    value, bound, _ = _weighted_values(weights, bias, finite_part(v), arithmetic, contract)

    # An infinite score has no softmax, and an operand that is too large becomes infinite.
    largest = OPERAND_PRECISION.get(contract.operands, PRECISION["float32"]).largest
    is_open = (np.abs(q) > largest).any(-1, keepdims=True) | np.isinf(bound)
    is_open |= (np.abs(k) > largest).any((-2, -1), keepdims=True)
    is_open |= (np.abs(v) > largest).any(-2, keepdims=True)
    if (nans := np.isnan(v)).any():
        # Where the weight is 0, a kernel may skip the NaN or multiply by it.
        seen = (weights.value > 2 * np.asarray(weights.bound)).astype(float) @ nans > 0
        is_open |= nans.any(-2, keepdims=True) & ~seen
        value, bound = np.where(seen, np.nan, value), np.where(seen, 0.0, bound)
    return {"output": Expected(value, np.where(is_open, np.inf, bound))}


ATTENTION = Operator(
    name="attention",
    summary="softmax(scale · query · keyᵀ + mask) · value, for each head",
    inputs=(
        Input("query", "[batch, heads, queries, depth]. The output has rows as long as value's."),
        Input("key", "[batch, groups, keys, depth]. Head h uses group h // (heads / groups)."),
        Input("value", "[batch, groups, keys, width]."),
        Input("mask", f"Broadcasts to [batch, heads, queries, keys]. {MASK_MEANING}", True),
    ),
    attrs={
        "scale": Attr("float", None, "Above 0; 1 / √depth if null."),
        "causal": Attr("bool", False, "Query i sees keys 0 to i + length − queries."),
        "length": Attr(
            "int", None, "The keys in use; all if null. The rest of the cache may hold anything."
        ),
    },
    dtypes=ALL_FLOATS,
    infer=_infer,
    work=_work,
    reference=_reference,
    space=SPACE,
    aliases=("scaled_dot_product_attention", "sdpa"),
    contract_keys=("operands",),
    suite=2,
)
