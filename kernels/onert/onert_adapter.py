"""Runs each case as a Circle model on onert's `cpu` backend."""

import math
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any

import numpy as np

import optest

sys.path.append(str(Path(__file__).resolve().parents[1] / "common"))

try:
    from circle_schema.v0_10 import circle
    from flatbuffer_model.attributes import require_last_axis
    from flatbuffer_model.graph import Instances, calls_of
    from flatbuffer_model.node import Node, constant
    from flatbuffer_model.operators import node_for
    from flatbuffer_model.writer import Model, Schema, write_model
    from onert.native.libnnfw_api_pybind import infer, prepare_config
    from onert.native.libnnfw_api_pybind.exception import OnertError
    from onert_operators import OWN_FORMS
except ImportError as error:
    raise optest.Unavailable(f"onert cannot be imported: {error}") from None

_SCHEMA = Schema(
    identifier=b"CIR0",
    version=0,
    # A table's classes, X and XT, are in a module named X.
    lookup=lambda name: getattr(getattr(circle, name.removesuffix("T")), name),
    renamed={"adjX": "adjointLhs", "adjY": "adjointRhs"},
)
# The refusals that mean "no such kernel", one of which onert misspells.
_LACKING = re.compile(
    "unsupported|not support|NYI|suppp?orts only|only support|support up to", re.IGNORECASE
)
_LACKING_TYPES = {
    ("batch_matmul", "int32"),
    *((op, dtype) for op in ("gelu", "elu", "fill") for dtype in ("qasymm8", "qasymm8_signed")),
}
_REDUCTIONS = ("mean", "reduce_max", "reduce_sum", "reduce_prod", "reduce_all", "reduce_any")

_sessions: Instances[Any] = Instances()


def setup(options: Mapping[str, str]) -> dict[str, Any]:
    return {"library": "onert", "version": version("onert"), "takes": ("graphs", "steps")}


def run(case: optest.Case) -> dict[str, Any]:
    outputs = _answer(case)
    if case.op == "rms_norm":
        return {"output": outputs["output"].reshape(case.inputs["input"].shape)}
    return outputs


def _node_for(case: optest.Case) -> Node:
    return _rms_norm(case) if case.op == "rms_norm" else OWN_FORMS.get(case.op, node_for)(case)


def _answer(case: optest.Case) -> dict[str, Any]:
    model = write_model(case, _node_for, _SCHEMA)
    try:
        return _infer(model, case)
    except OnertError as error:
        reason = _printed_by(model, case) or str(error)
    for call in calls_of(case) if "Validator failed" in reason else ():
        if limit := _exceeded_limit(call):
            raise optest.Unsupported(f"onert has no {limit}")
    raise optest.Unsupported(reason) if _LACKING.search(reason) else optest.Rejected(reason)


def _exceeded_limit(case: optest.Case) -> str | None:
    """onert's validators give only a line number, for an invalid case and for one that it lacks."""
    op, inputs, output = case.op, list(case.inputs.values()), next(iter(case.outputs.values()))
    x, rank = inputs[0], max(tensor.rank for tensor in inputs)
    requantises = any((t.scale, t.zero_point) != (output.scale, output.zero_point) for t in inputs)
    limits = {
        f"{op} in half precision": "float16" in (x.dtype, output.dtype),
        f"{x.dtype} {op}": (op, x.dtype) in _LACKING_TYPES,
        f"{op} above rank 4": op in (*_REDUCTIONS, "batch_matmul") and rank > 4,
        "fully_connected below rank 2": op == "fully_connected" and x.rank < 2,
        "broadcast_to with an int64 shape": op == "broadcast_to" and inputs[-1].dtype == "int64",
        "requantising int8 concatenation": op == "concatenation" and requantises,
        f"{op} that drops these axes of a rank-4 input": (
            op in _REDUCTIONS and x.rank == 4 and output.rank in (2, 3)
        ),
    }
    return next((limit for limit, exceeded in limits.items() if exceeded), None)


def _rms_norm(case: optest.Case) -> Node:
    """Circle has this operator, and LiteRT's format does not."""
    require_last_axis(case)
    x = case.inputs["input"]
    gamma = case.inputs.get("gamma") or constant(x, np.ones(x.shape[-1:]), x.data.dtype)
    output, options = case.outputs["output"], {"epsilon": case.attrs["epsilon"]}
    if x.rank not in (3, 4):
        x = x.holding(x.data.reshape(_as_rank_three(x)))
        output = output.like(shape=_as_rank_three(output))
    return Node("RMS_NORM", [x, gamma], {"output": output}, "RmsNormOptions", options)


def _as_rank_three(tensor: optest.TensorInfo) -> tuple[int, ...]:
    """The same rows, in a rank that onert's RMS_NORM takes."""
    return (1, math.prod(tensor.shape[:-1]), math.prod(tensor.shape[-1:]))


def _prepared(model: Model, case: optest.Case) -> Any:
    # onert.infer.session is not used: it converts inputs, and gives them shapes of its own.
    with NamedTemporaryFile(suffix=".circle") as file:
        file.write(model.content)
        file.flush()
        session = infer.nnfw_session(file.name, "cpu")
    _resize(session, model, case)
    session.set_prepare_config(prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
    session.prepare()
    return session


def _resize(session: Any, model: Model, case: optest.Case) -> None:
    for position, data in enumerate(model.feeds.values()) if case.resized else ():
        described = session.input_tensorinfo(position)
        described.rank, described.dims = data.ndim, list(data.shape)
        session.set_input_tensorinfo(position, described)


def _infer(model: Model, case: optest.Case) -> dict[str, Any]:
    session = _sessions.get(case, model.outline, partial(_prepared, model, case))
    if case.step:
        _resize(session, model, case)
    for position, data in enumerate(model.feeds.values()):
        session.set_input(position, data)
    with optest.measured():
        session.run()
    return {name: session.get_output(position) for position, name in enumerate(model.results)}


def _printed_by(model: Model, case: optest.Case) -> str:
    """onert gives its reason only on standard error, so a refused model is tried again to read it.

    Capturing the first attempt would lose the last words of a crash.
    """
    with TemporaryFile() as capture:
        standard_error = os.dup(2)
        os.dup2(capture.fileno(), 2)
        try:
            with suppress(OnertError):
                _infer(model, case)
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        capture.seek(0)
        lines = capture.read().decode(errors="replace").splitlines()
    return " ".join(dict.fromkeys(filter(None, map(str.strip, lines))))
