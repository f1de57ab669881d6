"""The choice between two tensors, element by element."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.ops import slabs
from optest.ops.common.axes import broadcast_shape, shaped
from optest.ops.elementwise.pair_space import (
    OUTPUT_SCALES,
    PAIR_LENGTHS,
    TWO_SCALES,
    OutputScale,
    TwoScales,
    output_of,
)
from optest.ops.elementwise.shared import TRUTHS, interleaved, major, passed_on
from optest.ops.movement.rearrange import MOVABLE, movable
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    condition, on_true, on_false = (inputs[name] for name in ("condition", "on_true", "on_false"))
    require(condition.dtype == "bool", f"condition must be bool, not {condition.dtype}")
    require(on_false.dtype == on_true.dtype, f"on_false must be {on_true.dtype}, like on_true")
    shape = broadcast_shape(condition.shape, broadcast_shape(on_true.shape, on_false.shape))
    return {"output": on_true.like(shape=shape)}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    sources = case.inputs["on_true"], case.inputs["on_false"]
    value = np.where(case.inputs["condition"].data, *(x.real() for x in sources))
    return {"output": passed_on(case, contract, value, sources)}


def _test(
    dtype: str,
    shapes: tuple[str, str, str],
    m: int,
    n: int,
    truths: str,
    special: bool,
    scales: TwoScales | None,
    output: OutputScale | None,
) -> dict[str, Any]:
    """Special values show a kernel that multiplies by the condition."""
    condition = movable("bool", shaped(shapes[0], m=m, n=n), None)
    if "n" in shapes[0]:
        condition["fill"] = interleaved(truths, TRUTHS)
    on_true, on_false = (
        movable(dtype, shaped(letters, m=m, n=n), own)
        for letters, own in zip(shapes[1:], scales or (None, None), strict=True)
    )
    if special:
        on_true["fill"] = on_false["fill"] = {"kind": "special_values"}
    inputs = {"condition": condition, "on_true": on_true, "on_false": on_false}
    return {"inputs": inputs, "outputs": output_of(dtype, scales, output)}


_SHAPES = Choices(
    {
        "same": ("mn", "mn", "mn"),
        "rows": ("m1", "mn", "mn"),
        "switch": ("", "mn", "mn"),
        "mask": ("1n", "mn", ""),
        "scalar_true": ("mn", "", "mn"),
        "scalar_false": ("mn", "mn", "1"),
        "outer": Option(("21n", "m1", "1mn"), 2),
    }
)
_RARE_SHAPES = Choices(
    {
        "scalars": ("mn", "", ""),
        "heads": ("21mn", "23mn", ""),
        "columns": ("n", "mn", "mn"),
        "row_true": ("mn", "n", "mn"),
        "row_false": ("mn", "mn", "1n"),
        "column_false": ("mn", "mn", "m1"),
        "planes": ("1m11", "2mhw", "2mhw"),
    }
)
_TYPES = (*MOVABLE, "int64", "bool")

SELECT = Operator(
    name="select",
    summary="on_true where the condition holds, otherwise on_false",
    inputs=(
        Input("condition", "Bool. All three inputs broadcast as in NumPy."),
        Input("on_true", "Its type is the operator's. Each tensor has its own quantisation."),
        Input("on_false", "Of the same type."),
    ),
    dtypes=_TYPES,
    infer=_infer,
    cuts=slabs.pointwise,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=_TYPES,
        axes={
            "shapes": major(_SHAPES, "same", "rows", "mask"),
            "m": Sizes((1, 2, 5, 9)),
            "n": PAIR_LENGTHS,
            "truths": words("uniform", "nearly_all", "runs"),
            "special": Choices({"plain": False, "special": True}),
            "scales": TWO_SCALES,
            "output": OUTPUT_SCALES,
        },
        paths=("shapes",),
        layers=(
            Layers(8, shapes=_RARE_SHAPES, m=(4, 5), n=(20, 32, 61)),
            Layers(1, shapes="same", m=7, n=613),
        ),
        repeats=6,
        usual=200,
        most=700,
    ),
    lead="on_true",
    requantises=True,
    aliases=("select_v2", "where"),
    suite=2,
)
