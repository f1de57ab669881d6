"""Products of narrow types as libraries compute them, each with the faults that can be planted."""

import numpy as np
from msgspec.structs import replace

from optest.model.types import ALL_FLOATS, INTEGER_RANGE, STORAGE
from optest.ops.evaluate import expect

F32 = np.float32


def quantise(x, attrs, fault=""):
    """Signed codes, scales and zero points, shaped [rows, blocks, ...], all in float32."""
    size = attrs["block_size"] or x.shape[-1]
    blocks = x.astype(F32).reshape(-1, x.shape[-1] // size, size)
    seen = blocks[..., : max(size // 4 * 4, 1)] if fault == "range misses the tail" else blocks
    low, high = seen.min(-1, keepdims=True), seen.max(-1, keepdims=True)
    if fault != "range lacks zero":
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    is_symmetric = attrs["quantize"] == "symmetric"
    peak = np.abs(high) if fault == "peak ignores negatives" else np.maximum(high, -low)
    scales = peak / F32(127) if is_symmetric else (high - low) / F32(255)
    inverse = 1 / np.where(scales > 0, scales, np.inf if fault != "zeros give NaN" else 0)
    zeros = np.zeros_like(scales) if is_symmetric else np.rint(-128 - low * inverse)
    steps = blocks * inverse.astype(F32)
    half = 0 if fault == "truncates" else 0.5
    return (np.trunc(steps + np.copysign(half, steps)) + zeros).clip(-128, 127), scales, zeros


def dynamic_quantize(case, fault=""):
    codes, scales, zeros = quantise(case.inputs["input"].data, case.attrs, fault)
    shift = 128 * case.attrs["unsigned"]
    made = {"output": codes + shift, "scales": scales, "zero_points": zeros + shift}
    return {name: stored(made[name], info) for name, info in case.outputs.items()}


def stored(values, info):
    return np.asarray(values).astype(STORAGE[info.dtype]).reshape(info.shape)


def misread(weights, fault):
    """Weights as a kernel with this fault sees them."""
    codes, blocks = weights.data.copy(), weights.blocks
    if fault == "one wrong code":
        codes[-1, -1] ^= 1
    if fault == "neighbours swapped":
        codes[:, : codes.shape[1] // 2 * 2] = codes[:, np.arange(codes.shape[1] // 2 * 2) ^ 1]
    if fault == "lowest code lost":
        codes = np.maximum(codes, codes.min() + 1)
    weights = weights.holding(codes)
    if not blocks:
        return weights
    parameters = blocks.parameters
    scales = parameters["scales"]
    if fault == "one wrong scale":
        scales[-1] *= 2
    if fault == "scales lose their sign":
        scales[:] = np.abs(scales)
    if fault == "scales in bfloat16":
        scales[:] = scales.astype(STORAGE["bfloat16"])
    if fault == "subnormal scales are zero":
        scales[np.abs(scales) < 2**-14] = 0
    if fault == "sub-scales have four bits" and "sub_scales" in parameters:
        parameters["sub_scales"][:, -1] %= 16
    return weights.quantised_by(blocks.holding(parameters))


def sum_in_order(terms):
    return np.cumsum(terms, -1, dtype=F32)[..., -1]


def mixed_matmul(case, fault="", method="integers"):
    """`floats` converts the weights. `integers` scales sums of four codes, the parts apart."""
    x, weights, bias = (case.inputs.get(name) for name in ("input", "weights", "bias"))
    rows = x.data.astype(F32).reshape(-1, weights.shape[1])
    if weights.dtype in ALL_FLOATS:
        narrow = STORAGE["bfloat16" if fault == "rounded to bfloat16" else weights.dtype]
        products = rows.astype(narrow).astype(F32)[:, None] * weights.data.astype(F32)
        if fault == "products are rounded":
            products = products.astype(narrow)
        sums = sum_in_order(products.astype(F32))
    elif method == "floats" or case.attrs["quantize"] == "none":
        sums = sum_in_order(rows[:, None] * misread(weights, fault).real().astype(F32))
    else:
        sums = _scaled_sums(rows, misread(weights, fault), case.attrs, fault, method)
    sums = sums + (bias.data if bias else 0)
    return {"output": stored(sums.clip(*case.attrs["activation"]), case.outputs["output"])}


def _scaled_sums(rows, weights, attrs, fault, method):
    codes, scales, zeros = quantise(rows, attrs, fault)
    if method == "float16 scales" and attrs["block_size"]:
        scales = scales.astype(np.float16).astype(F32)
    if fault == "first scale of x throughout":
        scales = scales[:, :1]
    parts = [codes] if fault == "zero point ignored" else [codes, -zeros]
    starts = np.arange(0, rows.shape[1], 4)

    def spread(values):
        return np.broadcast_to(values, codes.shape).reshape(rows.shape)

    total = F32(0)
    for part in parts:
        for term in weights.terms():
            # Exact, as a sum of integers times one scale is in float64.
            lanes = np.add.reduceat(spread(part)[:, None] * term, starts, -1).astype(F32)
            lanes *= spread(scales)[:, None, starts]
            if fault == "terms in float16":
                lanes = lanes.astype(np.float16)
            total = total + sum_in_order(lanes)
    return total


def gather_rows(case, fault=""):
    table, indices = case.inputs["input"], case.inputs["indices"].data
    table = table if table.dtype in ALL_FLOATS else misread(table, fault)
    values = sum(term.astype(F32) for term in table.terms())
    if fault == "through float16":
        values = values.astype(np.float16)
    rows = values[indices % 256 if fault == "index is a byte" else indices]
    return {"output": stored(rows, case.outputs["output"])}


def integer_matmul(case, fault=""):
    lhs, rhs = case.inputs.values()
    a, b = lhs.data.astype(np.int64), rhs.data.astype(np.int64)
    b = b.swapaxes(-1, -2) if case.attrs["adj_y"] else b
    if fault == "rhs has the sign of lhs":
        b = b.astype(lhs.data.dtype).astype(np.int64)
    products, depth = a[..., None] * b[..., None, :, :], a.shape[-1]
    if fault == "pairs saturate":
        products = np.add.reduceat(products, np.arange(0, depth, 2), -2).clip(-32768, 32767)
    sums = products.sum(-2) - lhs.zero_point * b.sum(-2, keepdims=True)
    sums -= rhs.zero_point * a.sum(-1, keepdims=True)
    counted = depth + -depth % 4 if fault == "padding is counted" else depth
    sums += counted * lhs.zero_point * rhs.zero_point
    return {
        "output": stored(sums.astype(F32) if fault == "in floats" else sums, case.outputs["output"])
    }


def sixteen_by_eight(case, fault=""):
    """Requantises as TFLite does, the sums of any of the three operators."""
    x, weights, bias = (*case.inputs.values(), None)[:3]
    output = case.outputs["output"]
    scales = x.scale * np.array(weights.channel_scales or [weights.scale])
    if case.attrs.get("layout") == "nchw":
        scales = scales[:, None, None]
    inputs = dict(case.inputs)
    if fault == "bias has 32 bits" and bias:
        inputs["bias"] = bias.holding(bias.data.astype(np.int32).astype(np.int64))
    if fault == "input loses its low bit":
        inputs["input"] = x.holding(x.data & ~1)
    unclamped = replace(case, inputs=inputs, attrs=case.attrs | {"activation": (-np.inf, np.inf)})
    sums = np.rint(expect(unclamped)["output"].value / scales).astype(np.int64)
    if fault == "sums have 32 bits":
        sums = sums.astype(np.int32).astype(np.int64)
    fractions, exponents = np.frexp(scales / output.scale)
    bits = 11 if fault == "multiplier has 11 bits" else 15
    digits = np.minimum(np.floor(np.ldexp(fractions, bits) + 0.5), 2**bits - 1).astype(np.int64)
    shift = (bits - exponents).astype(np.int64)
    steps = sums * digits + (0 if fault == "truncates" else 1 << shift - 1) >> shift
    steps = steps.clip(*np.rint(np.array(case.attrs["activation"]) / output.scale))
    if fault == "wraps":
        return {"output": stored(steps.astype(np.int64), output)}
    return {"output": stored(steps.clip(*INTEGER_RANGE["qsymm16"]), output)}
