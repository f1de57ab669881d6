"""Pixels dealt out to more samples and gathered back: space_to_batch and batch_to_space."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.ops.common.data import Scales
from optest.ops.common.layout import LAYOUT, LAYOUT_CHOICES, spatial_axes
from optest.ops.movement.data import (
    FILLS,
    PLANES,
    ZERO_POINTS,
    moved,
)
from optest.ops.movement.rearrange import MOVABLE, copied
from optest.ops.movement.shared import moves
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes


def _spatial(x: TensorInfo, attrs: Attrs, name: str) -> list[tuple[int, int, int, int]]:
    """Each spatial axis with its block, and the margins before and after it."""
    require(x.rank in (3, 4), f"input needs rank 3 or 4, not {x.rank}")
    axes, block = spatial_axes(attrs["layout"], x.rank), attrs["block"]
    margins = (0, 0) * len(axes) if attrs[name] is None else attrs[name]
    require(len(block) == len(axes), f"block needs {len(axes)} numbers, one for each spatial axis")
    require(min(block) >= 1, "block must be above 0")
    require(len(margins) == 2 * len(axes), f"{name} needs two numbers for each spatial axis")
    require(min(margins) >= 0, f"{name} must not be negative")
    return list(zip(axes, block, margins[::2], margins[1::2], strict=True))


def _infer_space_to_batch(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, shape = inputs["input"], list(inputs["input"].shape)
    for axis, block, before, after in _spatial(x, attrs, "paddings"):
        shape[axis], left = divmod(before + shape[axis] + after, block)
        require(not left, f"with its paddings, axis {axis} must be a multiple of {block}")
        shape[0] *= block
    return {"output": x.like(shape=tuple(shape))}


def _infer_batch_to_space(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, shape = inputs["input"], list(inputs["input"].shape)
    for axis, block, before, after in _spatial(x, attrs, "crops"):
        shape[axis] = shape[axis] * block - before - after
        require(shape[axis] >= 0, f"crops exceed the length of axis {axis}")
    shape[0], left = divmod(shape[0], blocks := math.prod(attrs["block"]))
    require(not left, f"the batch must be a multiple of {blocks}")
    return {"output": x.like(shape=tuple(shape))}


def _space_to_batch(case: Case, contract: Contract) -> dict[str, Expected]:
    x = case.inputs["input"].real()
    # The axis that is dealt out last changes slowest along the batch.
    for axis, block, *margins in reversed(_spatial(case.inputs["input"], case.attrs, "paddings")):
        x = np.pad(x, [margins if other == axis else (0, 0) for other in range(x.ndim)])
        x = x.reshape(*x.shape[:axis], x.shape[axis] // block, block, *x.shape[axis + 1 :])
        x = np.moveaxis(x, axis + 1, 0)
        x = x.reshape(block * x.shape[1], *x.shape[2:])
    return copied(x)


def _batch_to_space(case: Case, contract: Contract) -> dict[str, Expected]:
    x = case.inputs["input"].real()
    for axis, block, before, after in _spatial(case.inputs["input"], case.attrs, "crops"):
        length = x.shape[axis] * block
        x = np.moveaxis(x.reshape(block, len(x) // block, *x.shape[1:]), 0, axis + 1)
        x = x.reshape(*x.shape[:axis], length, *x.shape[axis + 2 :])
        x = x.take(np.arange(before, length - after), axis)
    return copied(x)


def _test(
    dtype: str,
    block: tuple[int, ...],
    down: tuple[int, int],
    across: tuple[int, int],
    layout: str,
    b: int,
    h: int,
    w: int,
    c: int,
    fill: str,
    scales: Scales | None,
    *,
    to_batch: bool,
) -> dict[str, Any]:
    """The tensor with more samples is h by w, and larger if the margins need it."""
    margins, lengths = (*down, *across)[-2 * len(block) :], []
    for axis, (side, length) in enumerate(zip(block, (h, w)[-len(block) :], strict=True)):
        margin = sum(margins[2 * axis : 2 * axis + 2])
        length += margin // side
        lengths.append(length * side - margin if to_batch else length)
    batch = b if to_batch else b * math.prod(block)
    shape = [batch, c, *lengths] if layout == "nchw" else [batch, *lengths, c]
    attrs = {"block": list(block), "layout": layout}
    if any(margins):
        attrs["paddings" if to_batch else "crops"] = list(margins)
    return {"inputs": {"input": moved(dtype, shape, fill, scales)}, "attrs": attrs}


_BLOCKS = ((2, 2), (3, 3), (4, 4), (3, 2), (2, 1), (1, 4), (2,), (5,))
_space = partial(
    moves,
    dtypes=MOVABLE,
    axes={
        "block": Choices(
            {"block" + "x".join(map(str, x)): Option(x, math.prod(x)) for x in _BLOCKS}
        ),
        "down": Choices(
            {"whole": (0, 0), "ends": (0, 1), "starts": (1, 0), "even": (2, 2), "uneven": (3, 2)}
        ),
        "across": Choices(
            {
                f"l{x}r{y}": (x, y)
                for x, y in ((0, 0), (0, 1), (1, 0), (1, 1), (2, 2), (3, 2), (4, 9))
            }
        ),
        "layout": LAYOUT_CHOICES,
        "b": PLANES,
        "h": Sizes((1, 2, 3, 9, 34), overhead=1),
        "w": Sizes((1, 2, 3, 8, 16, 19, 35, 131), overhead=1),
        "c": Sizes((1, 2, 3, 4, 8, 16, 20, 35, 64, 131)),
        "fill": FILLS,
        "scales": ZERO_POINTS,
    },
    paths=("layout",),
    repeats=8,
    most=12_000,
    # Pixels are copied as vectors of channels, or else rows are zipped and unzipped.
    layers=(
        Layers(
            10,
            block=("block2x2", "block2x2", "block3x3", "block2"),
            layout="nhwc",
            b=(1, 2),
            h=(1, 2),
            w=(2, 3),
            c=(8, 16, 16, 20, 32, 35, 64),
        ),
        Layers(
            10,
            block=("block2x2", "block2x2", "block2x2", "block3x3", "block4x4"),
            layout="nchw",
            b=(1, 2),
            h=(1, 2),
            w=(16, 19, 35),
            c=(1, 2),
        ),
        Layers(
            6, block="block2x2", layout="nhwc", b=(1, 2), h=2, w=(16, 19, 35), c=(1, 1, 2, 3, 4)
        ),
    ),
)
_INPUTS = (Input("input", "Rank 4, or rank 3 with one spatial axis."),)
_BLOCK = Attr("ints", doc="The block's length along each spatial axis.")
_MARGINS = "Before and after the first spatial axis, then the second; none if absent."

SPACE_TO_BATCH = Operator(
    name="space_to_batch",
    summary="pixel (i, j) of each block of sample n goes to sample (i · width + j) · batch + n",
    inputs=_INPUTS,
    attrs={
        "block": _BLOCK,
        "paddings": Attr("ints", None, f"{_MARGINS} They hold 0, or the zero point."),
        "layout": LAYOUT,
    },
    dtypes=MOVABLE,
    infer=_infer_space_to_batch,
    reference=_space_to_batch,
    space=_space(build=partial(_test, to_batch=True)),
    aliases=("space_to_batch_nd",),
    suite=2,
)
BATCH_TO_SPACE = Operator(
    name="batch_to_space",
    summary="the inverse of space_to_batch",
    inputs=_INPUTS,
    attrs={"block": _BLOCK, "crops": Attr("ints", None, _MARGINS), "layout": LAYOUT},
    dtypes=MOVABLE,
    infer=_infer_batch_to_space,
    reference=_batch_to_space,
    space=_space(build=partial(_test, to_batch=False)),
    aliases=("batch_to_space_nd",),
    suite=2,
)
