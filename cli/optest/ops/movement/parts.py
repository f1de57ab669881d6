"""Stacking tensors, and cutting one into several: pack, unpack and split."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import Array
from optest.ops.common.axes import Form, checked_axis, shaped
from optest.ops.movement.data import (
    FEWER_LENGTHS,
    FILLS,
    VECTORS,
    moved,
)
from optest.ops.movement.rearrange import copied
from optest.ops.movement.shared import mover, moves, patterns
from optest.ops.signature import MAX_OUTPUTS, Attr, Attrs, Expected, Input, Inputs, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer_pack(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    first = inputs["input0"].like()
    for name, x in inputs.items():
        require(x.like() == first, f"{name} must have the type, shape and quantisation of input0")
    axis = checked_axis(attrs["axis"], first.rank + 1)
    return {"output": first.like(shape=(*first.shape[:axis], len(inputs), *first.shape[axis:]))}


def _pack(case: Case, contract: Contract) -> dict[str, Expected]:
    return copied(np.stack([x.real() for x in case.inputs.values()], case.attrs["axis"]))


def _pack_test(dtype: str, form: Form, count: int, fill: str, **sizes: int) -> dict[str, Any]:
    shape = shaped(form.letters, **sizes)
    inputs = {f"input{index}": moved(dtype, shape, fill) for index in range(count)}
    return {"inputs": inputs, "attrs": {"axis": form.axes[0]}}


def _unpack_test(dtype: str, form: Form, count: int, fill: str, **sizes: int) -> dict[str, Any]:
    shape = shaped(form.letters, **sizes)
    shape.insert(form.axes[0] % (len(shape) + 1), count)
    return {"inputs": {"input": moved(dtype, shape, fill)}, "attrs": {"axis": form.axes[0]}}


def _check_count(count: int) -> None:
    require(1 <= count <= MAX_OUTPUTS, f"there must be 1 to {MAX_OUTPUTS} parts, not {count}")


def _parts(x: TensorInfo, axis: int, middles: Sequence[tuple[int, ...]]) -> dict[str, TensorInfo]:
    return {
        f"output{index}": x.like(shape=(*x.shape[:axis], *middle, *x.shape[axis + 1 :]))
        for index, middle in enumerate(middles)
    }


def _infer_unpack(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    axis = checked_axis(attrs["axis"], x.rank)
    _check_count(x.shape[axis])
    return _parts(x, axis, [()] * x.shape[axis])


def _infer_split(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, count, sizes = inputs["input"], attrs["count"], attrs["sizes"]
    axis = checked_axis(attrs["axis"], x.rank)
    length = x.shape[axis]
    require((count is None) != (sizes is None), "give either count or sizes")
    _check_count(len(sizes) if count is None else count)
    if sizes is None:
        require(length % count == 0, f"a length of {length} has no {count} equal parts")
        sizes = (length // count,) * count
    elif sizes.count(-1) == 1:
        sizes = tuple(length - sum(sizes) - 1 if size == -1 else size for size in sizes)
    require(min(sizes) >= 0 and sum(sizes) == length, f"the sizes must add up to {length}")
    return _parts(x, axis, [(size,) for size in sizes])


def _cut(case: Case, parts: Sequence[Array]) -> dict[str, Expected]:
    return {
        name: Expected(np.asarray(part), exact=True)
        for name, part in zip(case.outputs, parts, strict=True)
    }


def _unpack(case: Case, contract: Contract) -> dict[str, Expected]:
    return _cut(case, list(np.moveaxis(case.inputs["input"].real(), case.attrs["axis"], 0)))


def _split(case: Case, contract: Contract) -> dict[str, Expected]:
    axis = case.attrs["axis"]
    ends = np.cumsum([part.shape[axis] for part in case.outputs.values()])
    return _cut(case, np.split(case.inputs["input"].real(), ends[:-1], axis))


def _split_test(
    dtype: str,
    form: Form,
    parts: tuple[tuple[int, int], ...],
    given: str,
    fill: str,
    m: int,
    n: int,
) -> dict[str, Any]:
    """Each part is a multiple of n, and some more. Only equal ones can be given by their count."""
    sizes = [times * n + more for times, more in parts]
    x = moved(dtype, shaped(form.letters, m=m, n=sum(sizes)), fill)
    if given.startswith("rest"):
        sizes[{"restfirst": 0, "rest": len(sizes) // 2, "restlast": -1}[given]] = -1
    is_counted = given == "count" and len(set(sizes)) == 1
    attrs = {"count": len(sizes)} if is_counted else {"sizes": sizes}
    return {"inputs": {"input": x}, "attrs": {"axis": form.axes[0], **attrs}}


def _stacking(build: Callable[..., dict[str, Any]]) -> Space:
    """A form is that of one part, with the axis of the stack."""
    return moves(
        build=build,
        axes={
            "form": patterns(
                "middle",
                "interleaved",
                middle=("mn", (1,)),
                interleaved=("mn", (-1,)),
                first=("mn", (0,)),
                image=("2mhw", (-3,)),
                scalars=("", (0,)),
            ),
            "count": Choices({f"x{n}": Option(n, n) for n in (2, 1, 3, 4, 5, 8, 14, MAX_OUTPUTS)}),
            "m": Sizes((1, 2, 3, 9, 67)),
            "n": FEWER_LENGTHS,
            "fill": FILLS,
        },
        paths=("form",),
        layers=(
            Layers(7, form="interleaved", count=("x2", "x3", "x4", "x8"), m=(1, 3), n=VECTORS),
            Layers(3, form="middle", count=("x2", "x3", "x4"), m=(16, 35), n=(1, 2, 4, 8)),
        ),
    )


_EVEN = {"whole": 1, "halves": 2, "thirds": 3, "quarters": 4, "eighths": 8, "many": 19}
_PARTS = {word: ((1, 0),) * count for word, count in _EVEN.items()} | {
    "uneven": ((0, 1), (1, 0), (0, 5)),
    "two": ((1, 0), (2, 0)),
    "heads": ((4, 0), (1, 0), (1, 0)),
    # These pass for equal parts, to a test of the ends, of the mean, or of all but the last.
    "bulging": ((1, 0), (2, 0), (1, 0)),
    "balanced": ((1, 1), (1, 0), (1, 2), (1, 1)),
    "chunks": (*((1, 1),) * 4, (1, 0)),
    "empty": ((1, 0), (0, 0), (1, 3)),
}


_AXIS = Attr("int", 0, "Negative counts from the end.")

PACK = mover(
    name="pack",
    summary="the inputs in order, stacked along a new axis",
    inputs=(Input("input", "Of one type, shape and quantisation.", variadic=True),),
    attrs={"axis": Attr("int", 0, "Of the output. Negative counts from the end.")},
    infer=_infer_pack,
    reference=_pack,
    space=_stacking(_pack_test),
    aliases=("stack",),
)
UNPACK = mover(
    name="unpack",
    summary="an output for each slice along one axis, which it lacks",
    inputs=(Input("input", f"Rank 1 or more, with 1 to {MAX_OUTPUTS} slices."),),
    variadic_outputs=True,
    attrs={"axis": _AXIS},
    infer=_infer_unpack,
    reference=_unpack,
    space=_stacking(_unpack_test),
    aliases=("unstack",),
)
SPLIT = mover(
    name="split",
    summary="an output for each stretch of one axis, in order",
    inputs=(Input("input", "Rank 1 or more."),),
    variadic_outputs=True,
    attrs={
        "axis": _AXIS,
        "count": Attr("int", None, f"So many equal parts, up to {MAX_OUTPUTS}."),
        "sizes": Attr("ints", None, "In place of `count`. One may be −1, for whatever is left."),
    },
    infer=_infer_split,
    reference=_split,
    space=moves(
        build=_split_test,
        axes={
            "form": patterns(
                "rows",
                "middle",
                rows=("mn", (-1,)),
                middle=("2nm", (1,)),
                columns=("nm", (0,)),
                nhwc=("1m3n", (3,)),
                nchw=("2nm2", (-3,)),
            ),
            "parts": Choices(
                {word: Option(x, sum(times for times, _ in x)) for word, x in _PARTS.items()}
            ),
            "given": words("count", "sizes", "restfirst", "rest", "restlast"),
            "m": Sizes((1, 2, 3, 9, 67)),
            "n": FEWER_LENGTHS,
            "fill": FILLS,
        },
        paths=("form",),
        layers=(
            Layers(
                6,
                form="rows",
                parts=("halves", "thirds", "quarters"),
                given=("count", "count", "sizes"),
                m=(16, 21, 35),
                n=(1, 1, 2, 4, 8, 16),
            ),
        ),
    ),
    aliases=("split_v",),
)
