"""A node of a model's graph, in its format's own terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optest.case import TensorInfo
from optest.dtypes import STORAGE, Array
from optest.importers.layer import Layer, Operand, Unfit, malformed_is_unfit

# Stands for a tensor whose shape could not be worked out.
UNKNOWN = Operand(TensorInfo(dtype="", shape=()))

_QUANTISED = {"uint8": "qasymm8", "int8": "qasymm8_signed"}


def operand_of(
    element: str, shape: Sequence[int], data: Array | None = None, *, constant: bool = False
) -> Operand:
    """`element` is NumPy's name for a type, and need not be one that optest has."""
    dtype, lengths = _QUANTISED.get(element, element), tuple(map(int, shape))
    return Operand(TensorInfo(dtype=dtype, shape=lengths, constant=constant), data)


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    # None stands for an absent optional tensor.
    inputs: Sequence[Operand | None]
    outputs: Sequence[Operand | None]
    attrs: Mapping[str, Any]
    # Of ONNX's operator set.
    version: int = 0

    def optional(self, position: int) -> Operand | None:
        found = self.inputs[position] if position < len(self.inputs) else None
        return found and _known(found)

    def tensor(self, position: int = 0) -> Operand:
        if found := self.optional(position):
            return found
        raise Unfit(f"{self.kind} without its input {position}")

    def tensors(self, *names: str) -> dict[str, Operand | None]:
        return {name: self.optional(position) for position, name in enumerate(names)}

    def numbers(self, position: int) -> list[Any]:
        """The values of an input that optest takes as an attribute."""
        if not (found := self.optional(position)):
            return []
        if found.data is None:
            raise Unfit(f"{self.kind} with a parameter that is computed at run time")
        return list(found.data.ravel().tolist())

    @property
    def output(self) -> Operand:
        return _known(next(filter(None, self.outputs), UNKNOWN))

    def layer(
        self,
        op: str,
        inputs: Mapping[str, Operand | None],
        output: Operand | None = None,
        /,
        **attrs: Any,
    ) -> Layer:
        output = output or self.output
        for operand in (*inputs.values(), output):
            if operand and operand.info.dtype not in STORAGE:
                raise Unfit(f"unknown type {operand.info.dtype}")
        return Layer(op, inputs, {"output": output.changed(output.data, constant=False)}, attrs)

    def refuse(self, condition: object, feature: str) -> None:
        if condition:
            raise Unfit(f"{self.kind} with {feature}")


def _known(operand: Operand) -> Operand:
    if operand is UNKNOWN:
        raise Unfit("shapes that are known only at run time")
    return operand


def plain_layer(op: str, names: tuple[str, ...], node: Node) -> Layer:
    return node.layer(op, node.tensors(*names))


def reshape_layer(node: Node) -> Layer:
    return node.layer("reshape", node.tensors("input"), shape=list(node.output.info.shape))


def concatenation_layer(node: Node) -> Layer:
    inputs = node.tensors(*(f"input{index}" for index in range(len(node.inputs))))
    return node.layer("concatenation", inputs, axis=node.attrs.get("axis", 0))


def gather_layer(node: Node, table: int = 0) -> Layer:
    indices = node.tensor(1 - table)
    if indices.info.dtype == "int64":
        data = None if indices.data is None else indices.data.astype("int32")
        indices = operand_of("int32", indices.info.shape, data, constant=indices.info.constant)
    inputs = {"input": node.tensor(table), "indices": indices}
    return node.layer("gather", inputs, axis=node.attrs.get("axis", 0))


def translate(node: Node, operators: Mapping[str, Callable[[Node], Layer]]) -> Layer:
    """Raises Unfit."""
    if node.kind not in operators:
        raise Unfit(f"unknown operator {node.kind}")
    with malformed_is_unfit(node.kind):
        return operators[node.kind](node)
