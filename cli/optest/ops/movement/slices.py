"""Some of a tensor's elements, or all in another order: slices, reverse and matrix_band_part."""

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.types import Array
from optest.ops.common.axes import checked_axes
from optest.ops.movement import slices_space
from optest.ops.movement.shared import (
    index_input,
    indices_in,
    mover,
    rearranged,
)
from optest.ops.signature import Attr, Attrs, Input, Inputs, require


def _box(inputs: Inputs) -> tuple[slice, ...]:
    x, box = inputs["input"], []
    begins, sizes = (indices_in(inputs, name, x.rank) for name in ("begin", "size"))
    for axis, (begin, size, length) in enumerate(zip(begins, sizes, x.shape, strict=True)):
        end = length if size == -1 else begin + size
        require(0 <= begin <= end <= length, f"{begin} to {end} is not within axis {axis}")
        box.append(slice(begin, end))
    return tuple(box)


def _infer_slice(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    return {"output": inputs["input"].like(shape=tuple(s.stop - s.start for s in _box(inputs)))}


def _strides(shape: tuple[int, ...], attrs: Attrs) -> tuple[slice | int, ...]:
    """As Python would index."""
    begins, ends = attrs["begin"], attrs["end"]
    strides = (1,) * len(shape) if attrs["strides"] is None else attrs["strides"]
    counts = {len(begins), len(ends), len(strides)}
    require(counts == {len(shape)}, f"begin, end and strides each need {len(shape)} numbers")
    require(all(strides), "no stride may be 0")
    found: list[slice | int] = []
    for axis, length in enumerate(shape):
        begin = None if attrs["begin_mask"] >> axis & 1 else begins[axis]
        end = None if attrs["end_mask"] >> axis & 1 else ends[axis]
        if attrs["shrink_axis_mask"] >> axis & 1:
            require(strides[axis] > 0, f"axis {axis} is dropped, so its stride must be above 0")
            require(-length <= (begin or 0) < length, f"{begin or 0} is not within axis {axis}")
            found.append(begin or 0)
        else:
            found.append(slice(begin, end, strides[axis]))
    return tuple(found)


def _infer_strided_slice(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    parts = zip(x.shape, _strides(x.shape, attrs), strict=True)
    shape = tuple(len(range(length)[part]) for length, part in parts if isinstance(part, slice))
    return {"output": x.like(shape=shape)}


def _infer_reverse(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, axes = inputs["input"], attrs["axes"]
    require(len(checked_axes(axes, x.rank)) == len(axes), "no axis may be named twice")
    return {"output": x.like()}


def _infer_band(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    require(inputs["input"].rank >= 2, "input needs rank 2 or more")
    return {"output": inputs["input"].like()}


def _band(x: Array, case: Case) -> Array:
    lower, upper = case.attrs["lower"], case.attrs["upper"]
    rows, columns = np.arange(x.shape[-2])[:, None], np.arange(x.shape[-1])
    is_kept = ((lower < 0) | (rows - columns <= lower)) & ((upper < 0) | (columns - rows <= upper))
    return np.where(is_kept, x, 0)


SLICE = mover(
    name="slice",
    summary="size[i] elements from begin[i] along each axis i",
    inputs=(
        Input("input", "Any rank."),
        index_input("begin", "For each axis, counted from 0."),
        index_input("size", "For each axis; −1 is all that is left."),
    ),
    infer=_infer_slice,
    reference=rearranged(lambda x, case: x[_box(case.inputs)]),
    space=slices_space.SLICING,
)
STRIDED_SLICE = mover(
    name="strided_slice",
    summary="x[begin:end:stride] along each axis, as in Python",
    attrs={
        "begin": Attr("ints", doc="For each axis. Negative counts from the end."),
        "end": Attr("ints", doc="Likewise, and not included. Both stop at the ends of the axis."),
        "strides": Attr("ints", None, "Not 0. Negative goes backward; all are 1 if absent."),
        "begin_mask": Attr("int", 0, "With bit i, axis i starts at its very beginning."),
        "end_mask": Attr("int", 0, "With bit i, axis i goes to its very end."),
        "shrink_axis_mask": Attr("int", 0, "With bit i, axis i gives x[begin], and is dropped."),
    },
    infer=_infer_strided_slice,
    reference=rearranged(lambda x, case: x[_strides(x.shape, case.attrs)]),
    space=slices_space.STRIDING,
    aliases=("stridedslice",),
)
REVERSE = mover(
    name="reverse",
    summary="the input, backward along the given axes",
    attrs={"axes": Attr("ints", doc="Each at most once. Negative counts from the end.")},
    infer=_infer_reverse,
    reference=rearranged(lambda x, case: np.flip(x, case.attrs["axes"])),
    space=slices_space.REVERSING,
    aliases=("reverse_v2", "flip"),
)
MATRIX_BAND_PART = mover(
    name="matrix_band_part",
    summary="each matrix, with 0 outside a band around its diagonal",
    inputs=(Input("input", "Rank 2 or more. The last two axes are the matrices'."),),
    attrs={
        "lower": Attr("int", -1, "How many diagonals below the main one stay; all if negative."),
        "upper": Attr("int", -1, "How many above it."),
    },
    infer=_infer_band,
    reference=rearranged(_band),
    space=slices_space.BANDING,
)
