"""A case as the nodes of one model: one for an operator, or several that share tensors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from flatbuffer_model.node import Node, lacks
from optest import Case, Tensor, Unsupported
from optest.ops.registry import operator_named

_Instance = TypeVar("_Instance")


@dataclass(frozen=True)
class Wired:
    """A node, with the case's names for the tensors that it shares with others."""

    node: Node
    # By their places among the node's inputs.
    inputs: dict[int, str]
    # By the operator's names for them.
    outputs: dict[str, str]


def calls_of(case: Case) -> list[Case]:
    """The case itself, or each of its nodes alone."""
    return [call for _, call in case.with_placeholders()] if case.nodes else [case]


def wired(case: Case, translate: Callable[[Case], Node]) -> Iterator[Wired]:
    if not case.nodes:
        for declared in operator_named(case.op).inputs:
            if not (declared.optional or declared.variadic or declared.name in case.inputs):
                raise Unsupported(f"the model format cannot leave out {declared.name}")
        node = translate(case)
        outputs = {name: name for name in (*node.variables, *node.outputs)}
        yield Wired(node, _places(node, case.inputs), outputs)
        return
    for part, call in case.with_placeholders():
        node = translate(call)
        named = {part.inputs[role]: tensor for role, tensor in call.inputs.items()}
        inputs = _places(node, named)
        # A translation that reads or reshapes its operand's data has only a placeholder's here.
        lost = {name for name, x in named.items() if not x.constant} - set(inputs.values())
        # No operator can write a variable for another.
        lost |= {inputs[x] for x in node.unread_variables if x in inputs} - case.inputs.keys()
        lacks(
            lost or node.variables or node.conversions,
            f"way to join this {call.op} to other operators",
        )
        for attr, name in part.attrs_from.items():
            node, place = _at_run_time(node, inputs, attr, call.attrs[attr])
            if name in case.inputs:
                node = _with_operand(node, place, case.inputs[name])
            inputs[place] = name
        yield Wired(node, inputs, part.outputs)


def _places(node: Node, named: dict[str, Tensor]) -> dict[int, str]:
    """A translation may describe an operand anew, but keeps its array or a view of that."""
    return {
        place: name
        for place, x in enumerate(node.inputs)
        for name, tensor in named.items()
        if x is not None
        and x.shape == tensor.shape
        and (x.data is tensor.data or np.may_share_memory(x.data, tensor.data))
    }


def _at_run_time(node: Node, taken: dict[int, str], attr: str, value: Any) -> tuple[Node, int]:
    """The place of the operand that holds an attribute, and the node without its own copy."""
    listed = np.ravel(value).tolist()
    places = [
        place
        for place, x in enumerate(node.inputs)
        if x is not None and place not in taken and x.data.ravel().tolist() == listed
    ]
    lacks(not places, f"tensor for the {attr} of {node.builtin}")
    options = {key: item for key, item in node.options.items() if key != "newShape"}
    return replace(node, options=options), places[0]


def _with_operand(node: Node, place: int, tensor: Tensor) -> Node:
    """In the shape that the format wants, such as pairs for paddings."""
    wanted = node.inputs[place]
    assert wanted is not None
    operand = tensor.holding(tensor.data.reshape(wanted.shape))
    return replace(node, inputs=[*node.inputs[:place], operand, *node.inputs[place + 1 :]])


@dataclass
class Instances(Generic[_Instance]):
    """The interpreters of a case with steps. A step that needs another model gets its own."""

    _by_outline: dict[object, _Instance] = field(default_factory=dict)

    def get(self, case: Case, outline: object, load: Callable[[], _Instance]) -> _Instance:
        if not case.step:
            self._by_outline.clear()
        if case.step is None:
            return load()
        if outline not in self._by_outline:
            self._by_outline[outline] = load()
        return self._by_outline[outline]
