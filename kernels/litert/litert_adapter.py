"""Runs each case as a model in LiteRT's interpreter, with a choice of kernels."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import optest

sys.path.append(str(Path(__file__).resolve().parents[1] / "common"))

try:
    from ai_edge_litert import schema_py_generated
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    from flatbuffer_model.graph import Instances, calls_of
    from flatbuffer_model.operators import node_for
    from flatbuffer_model.writer import Model, Schema, write_model
except ImportError as error:
    raise optest.Unavailable(f"LiteRT cannot be imported: {error}") from None

_SCHEMA = Schema(b"TFL3", 3, partial(getattr, schema_py_generated))
_RESOLVERS = {
    "optimised": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": OpResolverType.BUILTIN_REF,
    "xnnpack": OpResolverType.BUILTIN,
}
# Patterns of the refusals that mean "no such kernel". Any other says that the case is invalid.
_LACKING = (
    # rsqrt of uint8, and batch_matmul of uint8 or int32.
    "is unsupported by op",
    "lhs_data->type ==",
    # A uint8 input with int8 weights.
    "input->type == kTfLiteInt8",
    "filter->type == data_type",
    r"weights->type != kTfLiteUInt8 \(INT8 ",
    # A grouped convolution of floats, whose int8 weights have one scale for all channels.
    r"scale->size != filter->dims->data\[0\] \(1 != ",
    # Integer operands for which the result is unspecified.
    "only defined for positive values",
    "Division by 0",
    r"div.cc:\d+ data\[i\] != ",
    # A rank other than 4.
    r"local_response_norm.cc:\d+ NumDimensions",
    # A prelu that broadcasts its input.
    r"HaveSameShapes\(input, output\)",
    # The kernel has one output quantisation only.
    "output->params.(scale|zero_point)",
    # Each of the simple operators has its own words for a type that it lacks.
    "Does not support type|is not supported by|is_supported_type|Unknown output data type",
    "is supported currently|only (currently )?supports",
    "Non-contiguous `axes` not supported",
)
# The other kernels each refuse float16 in words of their own, or in none.
_WITH_FLOAT16 = {
    *("add", "mul", "gelu", "logistic", "softmax", "tanh", "dequantize", "quantize"),
    *("concatenation", "gather", "hashtable_lookup", "pad", "reshape", "transpose"),
    *("neg", "floor", "round", "sin", "cos", "cast", "maximum", "minimum", "select", "fill"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "shape", "tile"),
    *("slice", "strided_slice", "reverse", "squeeze", "expand_dims", "unpack", "mirror_pad"),
    *("space_to_batch", "batch_to_space", "resize_nearest_neighbor"),
}

_resolver = _RESOLVERS["optimised"]
_interpreters: Instances[Any] = Instances()


class _Refusal(Exception):
    """LiteRT would not load, prepare or run a model."""


def setup(options: Mapping[str, str]) -> dict[str, Any]:
    global _resolver
    kernels = options.get("kernels", "optimised")
    if kernels not in _RESOLVERS:
        raise optest.Unavailable(f"kernels is {kernels!r}; choose from {', '.join(_RESOLVERS)}")
    _resolver = _RESOLVERS[kernels]
    return {"library": "LiteRT", "version": version("ai-edge-litert"), "takes": ("graphs", "steps")}


def run(case: optest.Case) -> dict[str, Any]:
    model, calls = write_model(case, node_for, _SCHEMA), calls_of(case)
    for call in () if _delegating() else calls:
        if call.op == "dequantize" and call.outputs["output"].dtype == "float16":
            raise optest.Unsupported("LiteRT's own kernels dequantise to float32 only")
    try:
        return _infer(model, case)
    except _Refusal as refusal:
        reason = " ".join(str(refusal).split())
    if _delegating():
        raise optest.Rejected(reason)
    for call in calls:
        if next(iter(call.inputs.values())).dtype == "float16" and call.op not in _WITH_FLOAT16:
            raise optest.Unsupported(f"LiteRT's own {call.op} has no float16")
    is_lacking = re.search("|".join(_LACKING), reason)
    raise optest.Unsupported(reason) if is_lacking else optest.Rejected(reason)


def _infer(model: Model, case: optest.Case) -> dict[str, Any]:
    load = partial(
        Interpreter,
        model_content=model.content,
        experimental_op_resolver_type=_resolver,
        num_threads=case.threads,
    )
    with _refusing():
        interpreter = _interpreters.get(case, model.outline, load)
    try:
        with _refusing():
            for details in interpreter.get_input_details() if case.step else ():
                if (shape := model.feeds[details["index"]].shape) != tuple(details["shape"]):
                    interpreter.resize_tensor_input(details["index"], shape)
            interpreter.allocate_tensors()
    except _Refusal as refusal:
        if "XNNPack" not in str(refusal):
            _require_delegation(interpreter, case)
        raise
    _require_delegation(interpreter, case)
    for index, data in model.feeds.items():
        interpreter.set_tensor(index, data)
    with _refusing(), optest.measured():
        interpreter.invoke()
    results = {name: interpreter.get_tensor(index) for name, index in model.results.items()}
    return results | {name: convert(results[name]) for name, convert in model.conversions.items()}


@contextmanager
def _refusing() -> Iterator[None]:
    """Tells LiteRT's errors from the adapter's, which have the same types."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise _Refusal(error) from None


def _delegating() -> bool:
    return _resolver is _RESOLVERS["xnnpack"]


def _require_delegation(interpreter: Any, case: optest.Case) -> None:
    """LiteRT silently runs its own kernel for a node that XNNPACK declines."""
    if not _delegating():
        return
    ops = interpreter._get_ops_details()
    delegated = [op for op in ops if op["op_name"] == "DELEGATE"]
    if not delegated:
        raise optest.Unsupported("XNNPACK did not take it")
    if case.nodes:
        # The list keeps the nodes that were replaced, so it is their results that tell.
        needed = {details["index"] for details in interpreter.get_output_details()}
        needed.update(index for op in delegated for index in op["inputs"])
        needed &= {index for op in ops for index in op["outputs"]}
        if needed - {index for op in delegated for index in op["outputs"]}:
            raise optest.Unsupported("XNNPACK did not take every node")
