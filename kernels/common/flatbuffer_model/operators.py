"""The builtin operator for each of optest's. None is emulated by several."""

import math
from collections.abc import Callable

import numpy as np

from flatbuffer_model import layers
from flatbuffer_model.attributes import fused_activation, require_channels_last, require_last_axis
from flatbuffer_model.images import IMAGES, pairs
from flatbuffer_model.movement import MOVEMENT
from flatbuffer_model.node import Node, constant, integers, lacks
from flatbuffer_model.pointwise import POINTWISE
from flatbuffer_model.recurrent import RECURRENT
from optest import Case

_L2_EPSILON = float(np.float32(1e-6))


def node_for(case: Case) -> Node:
    lacks(case.op not in _TRANSLATIONS, case.op)
    return _TRANSLATIONS[case.op](case)


def _plain(builtin: str, *names: str) -> Callable[[Case], Node]:
    """For an operator without options."""
    return lambda case: Node(builtin, [case.inputs[name] for name in names], case.outputs)


def _arithmetic(case: Case) -> Node:
    inputs, options = [case.inputs["lhs"], case.inputs["rhs"]], fused_activation(case)
    if case.op == "div" and inputs[0].dtype == "int32" and case.attrs["rounding"] == "floor":
        lacks(any(options.values()), "fused activation for FLOOR_DIV")
        return Node("FLOOR_DIV", inputs, case.outputs)
    return Node(case.op.upper(), inputs, case.outputs, f"{case.op.title()}Options", options)


def _gelu(case: Case) -> Node:
    options = {"approximate": case.attrs["approximate"] == "tanh"}
    return Node("GELU", [case.inputs["input"]], case.outputs, "GeluOptions", options)


def _reduction(case: Case) -> Node:
    builtin = "SUM" if case.op == "reduce_sum" else case.op.upper()
    inputs = [case.inputs["input"], integers(case.attrs["axes"])]
    options = {"keepDims": case.attrs["keep_dims"]}
    return Node(builtin, inputs, case.outputs, "ReducerOptions", options)


def _softmax(case: Case) -> Node:
    require_last_axis(case)
    options = {"beta": case.attrs["beta"]}
    return Node("SOFTMAX", [case.inputs["input"]], case.outputs, "SoftmaxOptions", options)


def _l2_normalization(case: Case) -> Node:
    require_last_axis(case)
    lacks(case.attrs["epsilon"] != _L2_EPSILON, "epsilon but 1e-6 for l2_normalization")
    options = {"fusedActivationFunction": 0}
    return Node("L2_NORMALIZATION", [case.inputs["input"]], case.outputs, "L2NormOptions", options)


def _local_response_norm(case: Case) -> Node:
    x, attrs = case.inputs["input"], case.attrs
    size, axis = attrs["size"], attrs["axis"]
    if axis is None:
        axis = -1 if attrs["layout"] == "nhwc" else 1
    lacks(attrs["mode"] != "cross_map", "normalisation within a map")
    lacks(axis not in (-1, x.rank - 1), "local_response_norm along any axis but the last")
    lacks(size % 2 == 0, "window of even size")
    options = {
        "radius": size // 2,
        "alpha": attrs["alpha"] / size if attrs["scaled"] else attrs["alpha"],
        "beta": attrs["beta"],
        "bias": attrs["bias"],
    }
    table = "LocalResponseNormalizationOptions"
    return Node("LOCAL_RESPONSE_NORMALIZATION", [x], case.outputs, table, options)


def _concatenation(case: Case) -> Node:
    inputs = [case.inputs[f"input{position}"] for position in range(len(case.inputs))]
    options = {"axis": case.attrs["axis"]}
    return Node("CONCATENATION", inputs, case.outputs, "ConcatenationOptions", options)


def _blocks(case: Case) -> Node:
    require_channels_last(case)
    lacks(case.attrs["mode"] != "dcr", "crd order of blocks")
    table = case.op.title().replace("_", "") + "Options"
    options = {"blockSize": case.attrs["block_size"]}
    return Node(case.op.upper(), [case.inputs["input"]], case.outputs, table, options)


def _gather(case: Case) -> Node:
    lacks("indices" not in case.inputs, "gather without indices")
    x, indices = case.inputs["input"], case.inputs["indices"]
    lacks((indices.data < 0).any(), "indices that count from the end")
    return Node("GATHER", [x, indices], case.outputs, "GatherOptions", {"axis": case.attrs["axis"]})


def _lsh_projection(case: Case) -> Node:
    lacks(case.attrs["mode"] == "sparse_unshifted", "sparse projection without the shift")
    options = {"type": 1 if case.attrs["mode"] == "sparse" else 2}
    inputs = list(case.inputs.values())
    return Node("LSH_PROJECTION", inputs, case.outputs, "LSHProjectionOptions", options)


def _pad(case: Case) -> Node:
    x, amounts, value = case.inputs["input"], case.attrs["paddings"], case.attrs["value"]
    inputs = [x, pairs(amounts)]
    if value is None:
        return Node("PAD", inputs, case.outputs)
    if x.data.dtype.kind != "f":
        limits = None if x.dtype == "bool" else np.iinfo(x.data.dtype)
        low, high = (limits.min, limits.max) if limits else (0, 1)
        fits = low <= value <= high and value == math.floor(value)
        lacks(not fits, "constant outside its tensor's type")
    return Node("PADV2", [*inputs, constant(x, [value], x.data.dtype)], case.outputs)


def _reshape(case: Case) -> Node:
    shape = list(case.attrs["shape"])
    inputs = [case.inputs["input"], integers(shape)]
    return Node("RESHAPE", inputs, case.outputs, "ReshapeOptions", {"newShape": shape})


def _transpose(case: Case) -> Node:
    x, perm = case.inputs["input"], case.attrs["perm"]
    order = range(x.rank)[::-1] if perm is None else perm
    return Node("TRANSPOSE", [x, integers(order)], case.outputs)


_TRANSLATIONS: dict[str, Callable[[Case], Node]] = {
    **POINTWISE,
    **MOVEMENT,
    **IMAGES,
    **RECURRENT,
    **dict.fromkeys(("reduce_prod", "reduce_all", "reduce_any"), _reduction),
    **dict.fromkeys(("add", "sub", "mul", "div"), _arithmetic),
    **dict.fromkeys(("mean", "reduce_sum", "reduce_max", "reduce_min"), _reduction),
    **dict.fromkeys(("conv_2d", "depthwise_conv_2d", "grouped_conv_2d"), layers.convolution),
    **dict.fromkeys(("average_pool_2d", "max_pool_2d", "l2_pool_2d"), layers.pooling),
    **dict.fromkeys(("depth_to_space", "space_to_depth"), _blocks),
    **{
        name: _plain(name.upper(), "input")
        for name in ("dequantize", "logistic", "quantize", "relu", "relu6", "rsqrt", "sqrt", "tanh")
    },
    "batch_matmul": layers.batch_matmul,
    "concatenation": _concatenation,
    "fully_connected": layers.fully_connected,
    "gather": _gather,
    "gelu": _gelu,
    "hashtable_lookup": _plain("HASHTABLE_LOOKUP", "lookups", "keys", "values"),
    "l2_normalization": _l2_normalization,
    "local_response_norm": _local_response_norm,
    "lsh_projection": _lsh_projection,
    "pad": _pad,
    "prelu": _plain("PRELU", "input", "alpha"),
    "relu1": _plain("RELU_N1_TO_1", "input"),
    "reshape": _reshape,
    "resize_bilinear": layers.resize,
    "resize_nearest_neighbor": layers.resize,
    "rnn": layers.rnn,
    "softmax": _softmax,
    "transpose": _transpose,
}
