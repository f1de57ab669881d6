"""TensorFlow Lite's and Circle's operators as optest's. Options go by their schema names."""

from collections.abc import Callable
from functools import partial
from typing import Any

from optest.importers.layer import Layer
from optest.importers.node import (
    Node,
    concatenation_layer,
    gather_layer,
    plain_layer,
    reshape_layer,
)

_ACTIVATIONS = ("none", "relu", "relu1", "relu6", "tanh", "sign_bit")


def _activation(node: Node, *allowed: str) -> str:
    name: str = _ACTIVATIONS[node.attrs.get("fusedActivationFunction", 0)]
    node.refuse(name not in (allowed or _ACTIVATIONS[:4]), f"a fused {name}")
    return name


def _window(node: Node) -> dict[str, Any]:
    return {
        "padding": ("same", "valid")[node.attrs["padding"]],
        "strides": [node.attrs["strideH"], node.attrs["strideW"]],
        "dilations": [node.attrs.get("dilationHFactor", 1), node.attrs.get("dilationWFactor", 1)],
        "activation": _activation(node),
    }


def _convolution(op: str, node: Node) -> Layer:
    channels, last = (node.tensor(position).info.shape[-1] for position in (0, 1))
    attrs = _window(node)
    if op == "conv_2d":
        node.refuse(channels != last, "groups")
    else:
        # The runtime ignores the option, and so converters may leave it at 0.
        attrs["depth_multiplier"] = last // channels
    return node.layer(op, node.tensors("input", "filter", "bias"), **attrs)


def _pool(op: str, node: Node) -> Layer:
    window = [node.attrs["filterHeight"], node.attrs["filterWidth"]]
    return node.layer(op, node.tensors("input"), window=window, **_window(node))


def _binary(op: str, node: Node) -> Layer:
    attrs = {"activation": _activation(node)}
    if (op, node.tensor().info.dtype) == ("div", "int32"):
        attrs["rounding"] = "toward_zero"
    return node.layer(op, node.tensors("lhs", "rhs"), **attrs)


def _fully_connected(node: Node) -> Layer:
    node.refuse(node.attrs.get("weightsFormat"), "shuffled weights")
    attrs = {"keep_dims": node.attrs.get("keepNumDims", False), "activation": _activation(node)}
    return node.layer("fully_connected", node.tensors("input", "weights", "bias"), **attrs)


def _batch_matmul(node: Node) -> Layer:
    attrs = {"adj_x": node.attrs.get("adjX", False), "adj_y": node.attrs.get("adjY", False)}
    return node.layer("batch_matmul", node.tensors("lhs", "rhs"), **attrs)


def _reduction(op: str, node: Node) -> Layer:
    keep_dims = node.attrs.get("keepDims", False)
    return node.layer(op, node.tensors("input"), axes=node.numbers(1), keep_dims=keep_dims)


def _blocks(op: str, node: Node) -> Layer:
    return node.layer(op, node.tensors("input"), block_size=node.attrs["blockSize"])


def _concatenation(node: Node) -> Layer:
    _activation(node, "none")
    return concatenation_layer(node)


def _gather(node: Node) -> Layer:
    node.refuse(node.attrs.get("batchDims"), "batch_dims")
    return gather_layer(node)


def _gelu(node: Node) -> Layer:
    approximate = "tanh" if node.attrs.get("approximate") else "none"
    return node.layer("gelu", node.tensors("input"), approximate=approximate)


def _instance_norm(node: Node) -> Layer:
    inputs = node.tensors("input", "gamma", "beta")
    for name in ("gamma", "beta"):
        if parameter := inputs[name]:
            inputs[name] = parameter.reshaped([parameter.info.size])
    attrs = {"epsilon": node.attrs["epsilon"], "activation": _activation(node)}
    # Circle puts the channels of a rank-3 tensor second.
    layout = "nchw" if node.tensor().info.rank == 3 else "nhwc"
    return node.layer("instance_norm", inputs, layout=layout, **attrs)


def _l2_normalization(node: Node) -> Layer:
    _activation(node, "none")
    return node.layer("l2_normalization", node.tensors("input"))


def _local_response_norm(node: Node) -> Layer:
    attrs = {name: node.attrs[name] for name in ("bias", "alpha", "beta")}
    attrs |= {"size": 2 * node.attrs["radius"] + 1, "scaled": False}
    return node.layer("local_response_norm", node.tensors("input"), **attrs)


def _pad(node: Node) -> Layer:
    value = next(iter(node.numbers(2)), None)
    return node.layer("pad", node.tensors("input"), paddings=node.numbers(1), value=value)


def _resize_bilinear(node: Node) -> Layer:
    return node.layer(
        "resize_bilinear",
        node.tensors("input"),
        size=list(node.output.info.shape[1:3]),
        align_corners=node.attrs.get("alignCorners", False),
        half_pixel_centers=node.attrs.get("halfPixelCenters", False),
    )


def _rnn(node: Node) -> Layer:
    inputs = node.tensors("input", "weights", "recurrent_weights", "bias", "hidden_state_in")
    return node.layer("rnn", inputs, activation=_activation(node, *_ACTIVATIONS[:5]))


_UNARY = ("relu", "relu6", "logistic", "tanh", "sqrt", "rsqrt", "quantize", "dequantize")
OPERATORS: dict[str, Callable[[Node], Layer]] = {
    **{op.upper(): partial(plain_layer, op, ("input",)) for op in _UNARY},
    **{op.upper(): partial(_binary, op) for op in ("add", "sub", "mul", "div")},
    **{op.upper(): partial(_convolution, op) for op in ("conv_2d", "depthwise_conv_2d")},
    **{op.upper(): partial(_pool, op) for op in ("average_pool_2d", "max_pool_2d", "l2_pool_2d")},
    **{op.upper(): partial(_reduction, op) for op in ("mean", "reduce_max", "reduce_min")},
    **{op.upper(): partial(_blocks, op) for op in ("space_to_depth", "depth_to_space")},
    **dict.fromkeys(("RESHAPE", "SQUEEZE", "EXPAND_DIMS"), reshape_layer),
    "BATCH_MATMUL": _batch_matmul,
    "CONCATENATION": _concatenation,
    "EMBEDDING_LOOKUP": partial(gather_layer, table=1),
    "FULLY_CONNECTED": _fully_connected,
    "GATHER": _gather,
    "GELU": _gelu,
    "HASHTABLE_LOOKUP": partial(plain_layer, "hashtable_lookup", ("lookups", "keys", "values")),
    "INSTANCE_NORM": _instance_norm,
    "L2_NORMALIZATION": _l2_normalization,
    "LOCAL_RESPONSE_NORMALIZATION": _local_response_norm,
    "PAD": _pad,
    "PADV2": _pad,
    "PRELU": partial(plain_layer, "prelu", ("input", "alpha")),
    "RELU_N1_TO_1": partial(plain_layer, "relu1", ("input",)),
    "RESIZE_BILINEAR": _resize_bilinear,
    "RMS_NORM": lambda node: node.layer("rms_norm", node.tensors("input", "gamma"), **node.attrs),
    "RNN": _rnn,
    "SOFTMAX": lambda node: node.layer("softmax", node.tensors("input"), **node.attrs),
    "SUM": partial(_reduction, "reduce_sum"),
    "TRANSPOSE": lambda node: node.layer("transpose", node.tensors("input"), perm=node.numbers(1)),
}
