"""Axes that are dropped, added or repeated: squeeze, expand_dims, tile and broadcast_to."""

from typing import Any

import numpy as np

from optest.model.case import TensorInfo
from optest.ops.common.axes import (
    Form,
    broadcast_shape,
    checked_axes,
    checked_axis,
    reduced_shape,
    shaped,
)
from optest.ops.movement.data import (
    FEWER_LENGTHS,
    FILLS,
    PLANES,
    VECTORS,
    moved,
)
from optest.ops.movement.shared import (
    INDICES,
    Indices,
    index_input,
    indices_in,
    minor,
    mover,
    moves,
    patterns,
    rearranged,
    relabelling,
)
from optest.ops.signature import Attr, Attrs, Input, Inputs, require
from optest.ops.space import Choices, Layers, Option, Sizes


def _infer_squeeze(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    ones = tuple(axis for axis, length in enumerate(x.shape) if length == 1)
    axes = ones if attrs["axes"] is None else checked_axes(attrs["axes"], x.rank)
    require(set(axes) <= set(ones), "only an axis of length 1 can be dropped")
    return {"output": x.like(shape=reduced_shape(x.shape, axes, keep=False))}


def _infer_expand_dims(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    axis = checked_axis(attrs["axis"], x.rank + 1)
    return {"output": x.like(shape=(*x.shape[:axis], 1, *x.shape[axis:]))}


def _infer_tile(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    multiples = indices_in(inputs, "multiples", x.rank)
    require(min(multiples, default=0) >= 0, "no multiple may be negative")
    shape = tuple(length * times for length, times in zip(x.shape, multiples, strict=True))
    return {"output": x.like(shape=shape)}


def _tile_test(
    dtype: str,
    form: Form,
    others: tuple[int, ...],
    indices: Indices,
    fill: str,
    k: int,
    **sizes: int,
) -> dict[str, Any]:
    """The form's axis is repeated k times, and the rest, from the last, as `others` say."""
    shape = shaped(form.letters, **sizes)
    multiples = [*others, 1, 1][: len(shape) - 1][::-1]
    multiples.insert(form.axes[0], k)
    x = moved(dtype, shape, fill)
    return {"inputs": {"input": x, "multiples": indices.holding(multiples)}}


def _infer_broadcast_to(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, shape = inputs["input"], indices_in(inputs, "shape")
    require(min(shape, default=0) >= 0, "no length may be negative")
    fits = broadcast_shape(x.shape, shape) == shape
    require(fits, f"{list(x.shape)} does not broadcast to {list(shape)}")
    return {"output": x.like(shape=shape)}


def _broadcast_test(
    dtype: str, form: tuple[str, str], indices: Indices, fill: str, **sizes: int
) -> dict[str, Any]:
    before, after = (shaped(letters, **sizes) for letters in form)
    return {"inputs": {"input": moved(dtype, before, fill), "shape": indices.holding(after)}}


_reshaped = rearranged(lambda x, case: x.reshape(case.outputs["output"].shape))

SQUEEZE = mover(
    name="squeeze",
    summary="the input without some axes of length 1",
    attrs={"axes": Attr("ints", None, "Negative counts from the end; all of length 1 if absent.")},
    infer=_infer_squeeze,
    reference=_reshaped,
    space=relabelling(
        all=("1m1n", {}),
        one=("1m1n", {"axes": [2]}),
        ends=("1mn1", {"axes": [-1, 0]}),
        pooled=("mn11", {"axes": [2, 3]}),
        none=("2mn", {}),
        scalar=("11", {}),
    ),
    samples=1,
)
EXPAND_DIMS = mover(
    name="expand_dims",
    summary="the input with one more axis, of length 1",
    attrs={"axis": Attr("int", doc="Of the output. Negative counts from the end.")},
    infer=_infer_expand_dims,
    reference=_reshaped,
    space=relabelling(
        first=("mn", {"axis": 0}),
        middle=("mhw", {"axis": 2}),
        last=("mn", {"axis": -1}),
        inner=("2mhw", {"axis": -2}),
        scalar=("", {"axis": 0}),
    ),
    samples=1,
    aliases=("unsqueeze",),
)
TILE = mover(
    name="tile",
    summary="the input, repeated multiples[i] times along each axis i",
    inputs=(Input("input", "Any rank."), index_input("multiples", "For each axis, 0 or more.")),
    infer=_infer_tile,
    reference=rearranged(lambda x, case: np.tile(x, indices_in(case.inputs, "multiples"))),
    space=moves(
        build=_tile_test,
        axes={
            "form": patterns(
                "rows",
                "columns",
                "elements",
                rows=("mn", (0,)),
                columns=("mn", (1,)),
                elements=("mn1", (2,)),
                middle=("2mn", (1,)),
                every=("1m2n", (0,)),
            ),
            "others": Choices(
                {
                    "alone": (1, 1, 1),
                    "inner": Option((2, 1, 1), 2),
                    "outer": Option((1, 3, 1), 2),
                    "all": Option((3, 2, 2), 6),
                }
            ),
            "indices": INDICES,
            # Copies may be doubled, or unrolled.
            "k": Sizes((1, 2, 3, 4, 5, 7, 8, 13, 35, 263)),
            "m": Sizes((1, 2, 3, 5, 19)),
            "n": FEWER_LENGTHS,
            "fill": FILLS,
        },
        paths=("form",),
        layers=(
            Layers(
                6,
                form=("rows", "columns"),
                others="alone",
                k=(9, 12, 21, 67),
                m=(1, 3),
                n=(1, 2, 4, 5, 16),
            ),
            Layers(4, form="elements", others="alone", k=(2, 3, 4), m=(1, 2), n=VECTORS),
        ),
    ),
)
BROADCAST_TO = mover(
    name="broadcast_to",
    summary="the input, broadcast to a shape as in NumPy",
    inputs=(Input("input", "Any rank."), index_input("shape", "The output's.")),
    infer=_infer_broadcast_to,
    reference=rearranged(lambda x, case: np.broadcast_to(x, case.outputs["output"].shape).copy()),
    space=moves(
        build=_broadcast_test,
        axes={
            "form": Choices(
                {
                    "row": ("n", "bmn"),
                    "column": ("bm1", "bmn"),
                    "middle": ("b1n", "bmn"),
                    "scalar": minor(("", "bmn")),
                    "channels": minor(("1m11", "bmhw")),
                    "mixed": minor(("m1n", "bm3n"), 3),
                    "alternate": minor(("b1m1", "2b3mn"), 6),
                    "same": minor(("mn", "1mn")),
                }
            ),
            "indices": INDICES,
            "b": PLANES,
            "m": Sizes((1, 2, 3, 8, 19, 260)),
            "n": FEWER_LENGTHS,
            "fill": FILLS,
        },
        paths=("form",),
        layers=(Layers(4, form=("row", "column"), b=(1, 2), m=(16, 21, 37), n=(2, 3, 4, 8)),),
    ),
)
