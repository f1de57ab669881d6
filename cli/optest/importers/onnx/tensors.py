"""ONNX's nodes and tensors as the importer's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from optest.dtypes import ASYMMETRIC, PER_CHANNEL, Array
from optest.importers.layer import Operand, Unfit
from optest.importers.node import UNKNOWN, Node, operand_of


def versions_of(model: onnx.ModelProto) -> dict[str, int]:
    return {domain_of(entry.domain): entry.version for entry in model.opset_import}


def domain_of(written: str) -> str:
    return "" if written == "ai.onnx" else written


def holding(values: Any, *, constant: bool = False) -> Operand:
    if isinstance(values, onnx.TensorProto):
        values = onnx.numpy_helper.to_array(values)
    if not isinstance(values, np.ndarray | np.generic):
        return operand_of("sequence", ())
    array: Array = np.asarray(values)
    return operand_of(array.dtype.name, array.shape, array, constant=constant)


def node_of(
    proto: onnx.NodeProto, tensors: Mapping[str, Operand], versions: dict[str, int]
) -> Node:
    domain = domain_of(proto.domain)
    inputs, outputs = (
        [tensors.get(name, UNKNOWN) if name else None for name in names]
        for names in (proto.input, proto.output)
    )
    return Node(
        proto.name or next(filter(None, proto.output), proto.op_type),
        f"{domain}.{proto.op_type}" if domain else proto.op_type,
        inputs,
        outputs,
        {one.name: _decoded(onnx.helper.get_attribute_value(one)) for one in proto.attribute},
        versions.get(domain, 0),
    )


def quantised(operand: Operand, node: Node, scale_at: int, axis: int | None = None) -> Operand:
    """With the scale and zero point that are two of the node's inputs."""
    if operand.info.dtype not in (*ASYMMETRIC, "int32"):
        raise Unfit(f"unknown type {operand.info.dtype}")
    node.refuse(node.attrs.get("block_size"), "blocked quantisation")
    scales, zero_points = node.numbers(scale_at), node.numbers(scale_at + 1) or [0]
    if len(scales) == 1:
        return operand.changed(operand.data, scale=scales[0], zero_point=zero_points[0])
    symmetric = operand.info.dtype != "qasymm8" and not any(zero_points)
    node.refuse(axis is None or not symmetric, "a scale per channel, other than for int8 weights")
    return operand.changed(
        operand.data,
        dtype="int32" if operand.info.dtype == "int32" else PER_CHANNEL,
        channel_scales=tuple(scales),
        channel_axis=(axis or 0) % operand.info.rank,
    )


def scaled(operand: Operand, factor: float, node: Node) -> Operand:
    """A factor folded into weights, as a converter would."""
    if factor == 1:
        return operand
    if operand.data is None or operand.data.dtype.kind != "f":
        raise Unfit(f"{node.kind} with a factor that cannot be folded into its weights")
    return replace(operand, data=np.asarray(operand.data * factor))


def broadcast(operand: Operand | None, shape: tuple[int, ...], node: Node) -> Operand | None:
    """A parameter spelt out in the shape that optest's operator takes."""
    if operand is None or operand.info.shape == shape:
        return operand
    extra = max(operand.info.rank - len(shape), 0)
    node.refuse(set(operand.info.shape[:extra]) - {1}, "a parameter that differs from row to row")
    data = operand.reshaped(operand.info.shape[extra:]).data
    return operand.changed(None if data is None else np.broadcast_to(data, shape), shape=shape)


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
