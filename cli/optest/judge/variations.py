"""Cases that differ from a given one in a single respect, as a kernel might misread it."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.errors import Rejected
from optest.model.types import Array
from optest.ops.common.image import image_dimensions
from optest.ops.common.window import WINDOW_ATTRS, Slide, slides
from optest.ops.evaluate import expect, infer_outputs
from optest.ops.guard import OperatorMistake
from optest.ops.registry import operator_named
from optest.ops.signature import REQUIRED, Attr, Expected


def without_each_input(case: Case) -> Iterator[tuple[str, Case]]:
    for declared in operator_named(case.op).inputs:
        if declared.optional and declared.name in case.inputs:
            others = {name: x for name, x in case.inputs.items() if name != declared.name}
            yield declared.name, replace(case, inputs=others)


def with_each_default(case: Case) -> Iterator[tuple[str, Case]]:
    """One case for each attribute that is not at its default."""
    for name, attr in operator_named(case.op).attrs.items():
        default = _default(attr)
        if default is not REQUIRED and not _same(case.attrs[name], default):
            yield name, with_attr(case, name, default)


def with_attr(case: Case, name: str, value: Any) -> Case:
    return replace(case, attrs=case.attrs | {name: value})


def with_input(case: Case, name: str, tensor: Tensor) -> Case:
    return replace(case, inputs=case.inputs | {name: tensor})


def with_data(case: Case, name: str, data: Array) -> Case:
    return with_input(case, name, case.inputs[name].holding(data))


def in_other_layout(case: Case) -> Case | None:
    """The same bytes and the same N, H, W and C, walked in the other order."""
    op = operator_named(case.op)
    lead = op.lead_input(case.inputs)
    if case.attrs.get("layout") not in ("nhwc", "nchw") or lead.rank < 3:
        return None
    batch, *rest = lead.shape
    other, turn = ("nchw", -1) if case.attrs["layout"] == "nhwc" else ("nhwc", 1)
    walked = lead.holding(lead.data.reshape(batch, *rest[turn:], *rest[:turn]))
    inputs = {name: walked if x is lead else x for name, x in case.inputs.items()}
    return replace(with_attr(case, "layout", other), inputs=inputs)


def slides_of(case: Case) -> tuple[Slide, Slide] | None:
    """The window's travel over the input, if the output has a pixel for each of its places."""
    # A transposed convolution has these attributes too, but its window travels over the output.
    if not {*WINDOW_ATTRS, "layout"} <= case.attrs.keys() or "size" in case.attrs:
        return None
    weights = case.inputs.get("filter")
    window = weights.shape[1:3] if weights else case.attrs.get("window", ())
    try:
        down, across = slides(operator_named(case.op).lead_input(case.inputs), window, case.attrs)
        planes = {image_dimensions(x, case.attrs["layout"])[1:3] for x in case.outputs.values()}
    # A project's operator may give these names other meanings.
    except (Rejected, TypeError):
        return None
    return (down, across) if planes == {(down.outputs, across.outputs)} else None


def is_valid(case: Case) -> bool:
    """Whether the inputs and attributes are, whatever outputs the case describes."""
    return inferred_outputs(case) is not None


def inferred_outputs(case: Case) -> dict[str, TensorInfo] | None:
    try:
        return infer_outputs(operator_named(case.op), case.inputs, case.attrs)
    # No spec asked for this case, so a project's rules need not cope with it.
    except (Rejected, OperatorMistake):
        return None


def expect_in_place_of(case: Case, varied: Case, contract: Contract) -> dict[str, Expected] | None:
    """The varied case's outputs, if it is valid and they are as many as the case's."""
    if (inferred := inferred_outputs(varied)) is None:
        return None
    if {n: out.size for n, out in inferred.items()} != {n: o.size for n, o in case.outputs.items()}:
        return None
    outputs = {name: out.like(shape=inferred[name].shape) for name, out in varied.outputs.items()}
    try:
        return expect(replace(varied, outputs=outputs), contract)
    except Exception:
        # No spec asked for this case, so a project's reference need not cope with it.
        return None


def _default(attr: Attr) -> Any:
    if attr.kind == "activation":
        return (-math.inf, math.inf) if attr.default == "none" else REQUIRED
    return tuple(attr.default) if isinstance(attr.default, list) else attr.default


def _same(value: Any, default: Any) -> bool:
    """A case's floats have been rounded to float32, and defaults have not."""
    if isinstance(value, float) and isinstance(default, int | float):
        return math.isclose(value, default, rel_tol=2**-23)
    return bool(value == default)
