"""Suite 2's elementwise operators, reductions and rankings, as ONNX nodes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from onnx_graph import STORAGE, Graph, need
from onnx_pointwise import reduction, unary, unchanged

_UNARY = {
    **{name: name.title() for name in ("abs", "neg", "floor", "ceil", "round", "exp", "log")},
    **{name: name.title() for name in ("sin", "cos", "erf", "elu")},
    **{"hard_swish": "HardSwish", "leaky_relu": "LeakyRelu", "logical_not": "Not"},
}
_ORDERS = {
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
}


def _pair(graph: Graph, op: str) -> str:
    need(graph.tensor("rhs").dtype == graph.lead.dtype, "that two types are invalid")
    return graph.node(op, graph.real("lhs"), graph.real("rhs"))


def _order(graph: Graph, op: str) -> str:
    need(graph.lead.dtype != "bool", "an order of bools")
    return _pair(graph, op)


def _squared_difference(graph: Graph) -> str:
    need(graph.lead.dtype != "float16", "this in float16 without rounding twice")
    difference = _pair(graph, "Sub")
    return graph.result(graph.node("Mul", difference, difference))


def _select(graph: Graph) -> str:
    graph.lead = graph.tensor("on_true")
    need(graph.lead.dtype != "int32" or graph.lead.scale == 1, "a scale for int32")
    sources = graph.real("on_true"), graph.real("on_false")
    return graph.result(graph.node("Where", graph.stored("condition"), *sources))


def _cast(graph: Graph) -> str:
    to, x = graph.attrs["to"], graph.lead.data.astype(float)
    if graph.attrs["saturate"] and np.issubdtype(STORAGE[to], np.integer):
        limits = np.iinfo(STORAGE[to])
        need(not ((x <= limits.min - 1) | (x >= limits.max + 1)).any(), "a cast that saturates")
    return graph.cast(graph.stored("input"), to)


def _log_softmax(graph: Graph) -> str:
    need(graph.attrs["beta"] == 1, "a softmax with beta")
    return graph.result(graph.node("LogSoftmax", graph.real("input"), axis=graph.attrs["axis"]))


def _arg(graph: Graph, op: str) -> str:
    """Stored values are in the order of the real ones."""
    attrs = {"axis": graph.attrs["axis"], "keepdims": graph.attrs["keep_dims"]}
    indices = graph.node(op, graph.stored("input"), **attrs)
    return graph.cast(indices, graph.case.outputs["output"].dtype)


def _top_k(graph: Graph) -> list[str]:
    values, indices = graph.nodes(2, "TopK", unchanged(graph), graph.constant([graph.attrs["k"]]))
    return [values, graph.cast(indices, "int32")]


FUNCTIONS: dict[str, Callable[[Graph], str | list[str]]] = {
    **{name: partial(unary, op=op) for name, op in _UNARY.items()},
    **{name: partial(_order, op=op) for name, op in _ORDERS.items()},
    "argmax": partial(_arg, op="ArgMax"),
    "argmin": partial(_arg, op="ArgMin"),
    "cast": _cast,
    "equal": partial(_pair, op="Equal"),
    "log_softmax": _log_softmax,
    "logical_and": partial(_pair, op="And"),
    "logical_or": partial(_pair, op="Or"),
    "maximum": lambda graph: graph.result(_pair(graph, "Max")),
    "minimum": lambda graph: graph.result(_pair(graph, "Min")),
    "not_equal": lambda graph: graph.node("Not", _pair(graph, "Equal")),
    "pow": partial(_pair, op="Pow"),
    "reduce_all": partial(reduction, op="ReduceMin"),
    "reduce_any": partial(reduction, op="ReduceMax"),
    "reduce_prod": partial(reduction, op="ReduceProd"),
    "select": _select,
    "squared_difference": _squared_difference,
    "top_k": _top_k,
}
