"""ONNX's operators as optest's."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from optest.dtypes import ASYMMETRIC, FLOATS
from optest.importers.layer import Layer, Operand
from optest.importers.node import (
    Node,
    concatenation_layer,
    gather_layer,
    plain_layer,
    reshape_layer,
)
from optest.importers.onnx import images
from optest.importers.onnx.tensors import broadcast, holding, quantised, scaled

_CLIPS = {(0, math.inf): "relu", (-1, 1): "relu1", (0, 6): "relu6"}


def _refuse_wrapping(node: Node) -> None:
    """optest's 8-bit types saturate."""
    info = node.output.info
    node.refuse(info.dtype in ASYMMETRIC and info.scale == 1, "8-bit integers, which wrap")


def _binary(op: str, node: Node) -> Layer:
    _refuse_wrapping(node)
    node.refuse(len(node.inputs) != 2, "other than two inputs")
    lhs, rhs = node.tensor(0), node.tensor(1)
    if "axis" in node.attrs:
        # Before version 7, broadcasting could start at any axis.
        rhs = _aligned(rhs, node.attrs["axis"], lhs.info.rank)
    attrs = {"rounding": "toward_zero"} if (op, lhs.info.dtype) == ("div", "int32") else {}
    return node.layer(op, {"lhs": lhs, "rhs": rhs}, **attrs)


def _aligned(operand: Operand, axis: int, rank: int) -> Operand:
    return operand.reshaped(operand.info.shape + (1,) * (rank - axis % rank - operand.info.rank))


def _prelu(node: Node) -> Layer:
    x, alpha = node.tensor(0), node.tensor(1)
    if node.version < 7 and alpha.info.rank == 1:
        alpha = _aligned(alpha, 1, x.info.rank)
    return node.layer("prelu", {"input": x, "alpha": alpha})


def _clip(node: Node) -> Layer:
    low = [*node.numbers(1), node.attrs.get("min", -math.inf)][0]
    high = [*node.numbers(2), node.attrs.get("max", math.inf)][0]
    node.refuse((low, high) not in _CLIPS, "limits other than those of relu, relu1 and relu6")
    return node.layer(_CLIPS[low, high], node.tensors("input"))


def _softmax(node: Node) -> Layer:
    x = node.tensor()
    axis = node.attrs.get("axis", -1 if node.version >= 13 else 1)
    if node.version >= 13 or axis in (-1, x.info.rank - 1):
        return node.layer("softmax", {"input": x}, axis=axis)
    # Before version 13 it spanned the axis and all after it.
    rows = [math.prod(x.info.shape[:axis]), math.prod(x.info.shape[axis:])]
    return node.layer("softmax", {"input": x.reshaped(rows)}, node.output.reshaped(rows))


def _reduction(op: str, node: Node) -> Layer:
    if op in ("mean", "reduce_sum"):
        _refuse_wrapping(node)
    axes = node.attrs.get("axes") or node.numbers(1)
    if not axes and not node.attrs.get("noop_with_empty_axes"):
        axes = list(range(node.tensor().info.rank))
    keep_dims = bool(node.attrs.get("keepdims", 1))
    return node.layer(op, node.tensors("input"), axes=axes, keep_dims=keep_dims)


def _channel_norm(op: str, names: tuple[str, ...], node: Node) -> Layer:
    node.refuse(node.attrs.get("training_mode") or sum(map(bool, node.outputs)) > 1, "training")
    epsilon = node.attrs.get("epsilon", 1e-5)
    return node.layer(op, node.tensors(*names), epsilon=epsilon, layout="nchw")


def _row_norm(op: str, node: Node) -> Layer:
    x, axis = node.tensor(), node.attrs.get("axis", -1)
    inputs = {"input": x, "gamma": broadcast(node.optional(1), x.info.shape[axis:], node)}
    if op == "layer_norm":
        inputs["beta"] = broadcast(node.optional(2), x.info.shape[axis:], node)
    return node.layer(op, inputs, axis=axis, epsilon=node.attrs.get("epsilon", 1e-5))


def _local_response_norm(node: Node) -> Layer:
    node.refuse(node.attrs["size"] % 2 == 0, "an even size")
    attrs = {"alpha": 1e-4, "beta": 0.75, "bias": 1.0, **node.attrs}
    return node.layer("local_response_norm", node.tensors("input"), layout="nchw", **attrs)


def _lp_normalization(node: Node) -> Layer:
    node.refuse(node.attrs.get("p", 2) != 2, "p other than 2")
    return node.layer("l2_normalization", node.tensors("input"), axis=node.attrs.get("axis", -1))


def _gemm(node: Node) -> Layer:
    x, weights = node.tensor(0), node.tensor(1)
    if node.attrs.get("transA") and (rank := x.info.rank) > 1:
        x = x.transposed(*range(rank - 2), rank - 1, rank - 2)
    if not node.attrs.get("transB"):
        weights = weights.transposed(1, 0)
    bias = broadcast(node.optional(2), weights.info.shape[:1], node)
    inputs = {
        "input": x,
        "weights": scaled(weights, node.attrs.get("alpha", 1), node),
        "bias": bias and scaled(bias, node.attrs.get("beta", 1), node),
    }
    return node.layer("fully_connected", inputs, keep_dims=x.info.rank != 2)


def _matmul(node: Node) -> Layer:
    lhs, rhs, shape = node.tensor(0), node.tensor(1), list(node.output.info.shape)
    # A vector becomes a matrix of one column, or one row.
    if rhs.info.rank == 1:
        rhs, shape = rhs.reshaped([rhs.info.size, 1]), [*shape, 1]
    if lhs.info.rank == 1:
        lhs, shape = lhs.reshaped([1, lhs.info.size]), [*shape[:-1], 1, shape[-1]]
    return node.layer("batch_matmul", {"lhs": lhs, "rhs": rhs}, node.output.reshaped(shape))


def _quantised_matmul(node: Node) -> Layer:
    inputs = [quantised(node.tensor(position), node, position + 1) for position in (0, 3)]
    return _matmul(replace(node, inputs=inputs, outputs=[quantised(node.output, node, 6)]))


def _pad(node: Node) -> Layer:
    node.refuse((mode := node.attrs.get("mode", "constant")) != "constant", f"mode {mode}")
    info, pads = node.tensor().info, node.attrs.get("pads") or node.numbers(1)
    node.refuse(min(pads, default=0) < 0, "negative amounts")
    paddings = np.zeros((info.rank, 2), int)
    paddings[node.numbers(3) or slice(None)] = np.reshape(pads, (2, -1)).T
    value = [*node.numbers(2), node.attrs.get("value", 0)][0]
    node.refuse(value and info.dtype not in FLOATS and info.scale != 1, "a value to quantise")
    attrs = {"paddings": paddings.ravel().tolist(), "value": value or None}
    return node.layer("pad", node.tensors("input"), **attrs)


def _blocks(op: str, node: Node) -> Layer:
    attrs = {"block_size": node.attrs["blocksize"], "mode": node.attrs.get("mode", "DCR").lower()}
    return node.layer(op, node.tensors("input"), layout="nchw", **attrs)


def _rnn(node: Node) -> Layer:
    x, weights, recurrent = (node.tensor(position) for position in range(3))
    units, depth = weights.info.shape[1:]
    node.refuse(x.info.shape[node.attrs.get("layout", 0)] != 1, "more than one step")
    node.refuse(weights.info.shape[0] != 1, "two directions")
    node.refuse("clip" in node.attrs, "a clip")
    batch = x.info.size // depth
    no_state = holding(np.zeros((batch, units), x.info.dtype), constant=True)
    inputs = {
        "input": x.reshaped([batch, depth]),
        "weights": weights.reshaped([units, depth]),
        "recurrent_weights": recurrent.reshaped([units, units]),
        "hidden_state_in": (node.optional(5) or no_state).reshaped([batch, units]),
    }
    if bias := node.optional(3):
        summed = np.reshape(node.numbers(3), (2, units)).sum(0).astype(bias.info.dtype)
        inputs["bias"] = bias.changed(summed, shape=(units,))
    activation = node.attrs.get("activations", ["tanh"])[0].lower()
    return node.layer("rnn", inputs, node.output.reshaped([batch, units]), activation=activation)


def _quantize(node: Node) -> Layer:
    return node.layer("quantize", node.tensors("input"), quantised(node.output, node, 1))


def dequantized_input(node: Node) -> Operand:
    return quantised(node.tensor(), node, 1, node.attrs.get("axis", 1))


OPERATORS: dict[str, Callable[[Node], Layer]] = {
    "Add": partial(_binary, "add"),
    "AveragePool": partial(images.pool, "average_pool_2d"),
    "BatchNormalization": partial(
        _channel_norm, "batch_norm", ("input", "gamma", "beta", "mean", "variance")
    ),
    "Clip": _clip,
    "Concat": concatenation_layer,
    "Conv": images.convolution,
    "DepthToSpace": partial(_blocks, "depth_to_space"),
    "DequantizeLinear": lambda node: node.layer("dequantize", {"input": dequantized_input(node)}),
    "Div": partial(_binary, "div"),
    "Flatten": reshape_layer,
    "Gather": gather_layer,
    "Gelu": lambda node: node.layer("gelu", node.tensors("input"), **node.attrs),
    "Gemm": _gemm,
    "GlobalAveragePool": partial(images.global_pool, "average_pool_2d", "mean"),
    "GlobalMaxPool": partial(images.global_pool, "max_pool_2d", "reduce_max"),
    "InstanceNormalization": partial(_channel_norm, "instance_norm", ("input", "gamma", "beta")),
    "LRN": _local_response_norm,
    "LayerNormalization": partial(_row_norm, "layer_norm"),
    "LpNormalization": _lp_normalization,
    "MatMul": _matmul,
    "MaxPool": partial(images.pool, "max_pool_2d"),
    "Mul": partial(_binary, "mul"),
    "PRelu": _prelu,
    "Pad": _pad,
    "QLinearConv": images.quantised_convolution,
    "QLinearMatMul": _quantised_matmul,
    "QuantizeLinear": _quantize,
    "RMSNormalization": partial(_row_norm, "rms_norm"),
    "RNN": _rnn,
    "ReduceMax": partial(_reduction, "reduce_max"),
    "ReduceMean": partial(_reduction, "mean"),
    "ReduceMin": partial(_reduction, "reduce_min"),
    "ReduceSum": partial(_reduction, "reduce_sum"),
    "Relu": partial(plain_layer, "relu", ("input",)),
    "Reshape": reshape_layer,
    "Resize": images.resize,
    "Sigmoid": partial(plain_layer, "logistic", ("input",)),
    "Softmax": _softmax,
    "SpaceToDepth": partial(_blocks, "space_to_depth"),
    "Sqrt": partial(plain_layer, "sqrt", ("input",)),
    "Squeeze": reshape_layer,
    "Sub": partial(_binary, "sub"),
    "Sum": partial(_binary, "add"),
    "Tanh": partial(plain_layer, "tanh", ("input",)),
    "Transpose": lambda node: node.layer("transpose", node.tensors("input"), **node.attrs),
    "Unsqueeze": reshape_layer,
}
