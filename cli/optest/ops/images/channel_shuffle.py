"""Interleaving the groups of an axis, as ShuffleNet does between grouped convolutions."""

from typing import Any

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.ops.common.axes import ALONG_AN_AXIS, Form, checked_axis, shaped
from optest.ops.movement.data import (
    FILLS,
    VECTORS,
    moved,
)
from optest.ops.movement.rearrange import MOVABLE, copied
from optest.ops.movement.shared import minor, moves
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, groups = inputs["input"], attrs["groups"]
    length = x.shape[checked_axis(attrs["axis"], x.rank)]
    require(groups >= 1, "groups must be above 0")
    require(length % groups == 0, f"{length} channels do not make {groups} groups")
    return {"output": x.like()}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    x, groups = case.inputs["input"].real(), case.attrs["groups"]
    axis = checked_axis(case.attrs["axis"], x.ndim)
    split = x.reshape(*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])
    return copied(split.swapaxes(axis, axis + 1).reshape(x.shape))


def _test(dtype: str, form: Form, groups: int, m: int, n: int, fill: str) -> dict[str, Any]:
    x = moved(dtype, shaped(form.letters, m=m, n=n * groups), fill)
    return {"inputs": {"input": x}, "attrs": {"groups": groups, "axis": form.axes[0]}}


CHANNEL_SHUFFLE = Operator(
    name="channel_shuffle",
    summary="channel k of group g becomes channel k · groups + g",
    inputs=(Input("input", "Rank 1 or more."),),
    attrs={
        "groups": Attr("int", doc="It divides the length of the axis."),
        "axis": Attr("int", -1, "Negative counts from the end."),
    },
    dtypes=MOVABLE,
    infer=_infer,
    reference=_reference,
    space=moves(
        dtypes=MOVABLE,
        build=_test,
        axes={
            "form": ALONG_AN_AXIS,
            # Two, three and four groups are each interleaved by one instruction.
            "groups": Choices(
                {f"g{n}": Option(n, n) for n in (2, 3, 4)}
                | {f"g{n}": minor(n, n) for n in (1, 5, 8)}
            ),
            "m": Sizes((1, 2, 3, 18, 67)),
            "n": Sizes((1, 2, 3, 4, 8, 16, 19, 58, 116, 1030)),
            "fill": FILLS,
        },
        paths=("groups",),
        layers=(
            Layers(
                14,
                form=("rows", "nhwc"),
                groups=("g2", "g3", "g4", "g8"),
                m=(2, 3),
                n=(4, 8, *VECTORS),
            ),
        ),
    ),
    suite=2,
)
