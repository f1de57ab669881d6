"""The spaces of slice, strided_slice, reverse and matrix_band_part.

A kernel merges the axes that it can copy as one run, so each axis is cut in its own way.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from optest.ops.common.axes import Form, forms, shaped
from optest.ops.common.data import Scales
from optest.ops.movement.data import (
    FEWER_LENGTHS,
    FILLS,
    LENGTHS,
    PLANES,
    VECTORS,
    ZERO_POINTS,
    moved,
)
from optest.ops.movement.shared import INDICES, Indices, minor, moves, patterns
from optest.ops.space import Choices, Layers, Option, Sizes, words


class _Cut(NamedTuple):
    """How many elements of an axis are passed over before the first and after the last."""

    before: int = 0
    after: int = 0
    # 0 takes one element, and drops the axis.
    step: int = 1

    def extent(self, taken: int) -> int:
        return self.before + (taken - 1) * abs(self.step) + 1 + self.after


def _cuts(form: Form, inward: Sequence[_Cut], sizes: dict[str, int]) -> list[tuple[_Cut, int]]:
    """Each axis's cut and its length in the output. The last axis has the last cut."""
    lengths = shaped(form.letters, **sizes)
    return list(zip([_Cut(), *inward][-len(lengths) :], lengths, strict=True))


def _slice_test(
    dtype: str,
    form: Form,
    inner: _Cut,
    margin: int | None,
    rows: _Cut,
    planes: _Cut,
    batch: _Cut,
    ending: str,
    indices: Indices,
    fill: str,
    **sizes: int,
) -> dict[str, Any]:
    """Without a margin, the last axis is cut into halves or thirds."""
    margin = margin or shaped(form.letters, **sizes)[-1]
    inner = _Cut(inner.before * margin, inner.after * margin)
    cuts = _cuts(form, (batch, planes, rows, inner), sizes)
    size = [-1 if ending == "rest" and not cut.after else taken for cut, taken in cuts]
    return {
        "inputs": {
            "input": moved(dtype, [cut.extent(taken) for cut, taken in cuts], fill),
            "begin": indices.holding([cut.before for cut, _ in cuts]),
            "size": indices.holding(size),
        }
    }


def _bounds(cut: _Cut, taken: int, spelling: str) -> tuple[int | None, int | None]:
    """Begin and end. None is masked."""
    length, sign = cut.extent(taken), -1 if cut.step < 0 else 1
    begin = cut.before if sign > 0 else length - 1 - cut.before
    shift = length if spelling == "negative" else 0
    if not cut.step:
        return begin - shift, begin - shift + 1
    # The end is just past the last element, or else a whole step past it.
    end = begin + (taken - 1) * cut.step + (sign if spelling == "plain" else cut.step)
    end = end - shift if 0 <= end < length else length if sign > 0 else -length - 1
    if spelling in ("masked", "beyond"):
        first, last = (
            (None, None) if spelling == "masked" else (-sign * (length + 5), sign * (2**31 - 1))
        )
        return begin if cut.before else first, end if cut.after >= abs(cut.step) else last
    return begin - shift, end


def _strided_test(
    dtype: str,
    form: Form,
    step: int,
    start: int,
    spare: int,
    rows: _Cut,
    planes: _Cut,
    spelling: str,
    fill: str,
    **sizes: int,
) -> dict[str, Any]:
    cuts = _cuts(form, (_Cut(), planes, rows, _Cut(start, spare, step)), sizes)
    begins, ends = zip(*(_bounds(cut, taken, spelling) for cut, taken in cuts), strict=True)
    attrs: dict[str, Any] = {
        # What is masked would do harm if it were read.
        "begin": [1 if begin is None else begin for begin in begins],
        "end": [1 if end is None else end for end in ends],
        "begin_mask": sum((begin is None) << axis for axis, begin in enumerate(begins)),
        "end_mask": sum((end is None) << axis for axis, end in enumerate(ends)),
        "shrink_axis_mask": sum((not cut.step) << axis for axis, (cut, _) in enumerate(cuts)),
        "strides": [cut.step or 1 for cut, _ in cuts],
    }
    if spelling == "plain" and set(attrs["strides"]) == {1}:
        del attrs["strides"]
    x = moved(dtype, [cut.extent(taken) for cut, taken in cuts], fill)
    return {"inputs": {"input": x}, "attrs": attrs}


def _reverse_test(
    dtype: str, form: Form, also: tuple[int, ...], spelling: str, fill: str, **sizes: int
) -> dict[str, Any]:
    shape = shaped(form.letters, **sizes)
    axes = sorted({*form.axes, *(axis for axis in also if axis < len(shape))})
    if spelling == "negative":
        axes = [axis - len(shape) for axis in reversed(axes)]
    return {"inputs": {"input": moved(dtype, shape, fill)}, "attrs": {"axes": axes}}


def _band_test(
    dtype: str, form: Form, lower: int, upper: int, fill: str, scales: Scales | None, **sizes: int
) -> dict[str, Any]:
    x = moved(dtype, shaped(form.letters, **sizes), fill, scales)
    return {"inputs": {"input": x}, "attrs": {"lower": lower, "upper": upper}}


def _outer_cuts(prefix: str, **more: _Cut) -> Choices:
    cuts = {"all": _Cut(), "head": _Cut(0, 1), "tail": _Cut(2, 0), "inside": _Cut(1, 2)} | more
    return Choices({prefix + word: Option(x, abs(x.step) or 2) for word, x in cuts.items()})


_RANKS = forms(
    cube=("bmn", ()),
    vector=("n", ()),
    matrix=("mn", ()),
    image=("2bmn", ()),
    rgb=("bmn3", ()),
    deep=("21bmn", ()),
)
_SIZES = {"b": Sizes((1, 2, 3), overhead=1), "m": Sizes((1, 2, 5, 19, 260), overhead=1)}
_SEVERAL_ROWS: dict[str, Any] = {"b": (1, 2, 3), "m": (2, 3, 5)}

SLICING = moves(
    build=_slice_test,
    axes={
        "form": _RANKS,
        "inner": Choices(
            {
                "whole": _Cut(),
                "inside": Option(_Cut(1, 1), 2),
                "head": minor(_Cut(0, 1)),
                "tail": minor(_Cut(1, 0)),
            }
        ),
        "margin": Choices({"by1": 1, "by3": 3, "by16": Option(16, 2), "equally": None}),
        "rows": _outer_cuts("rows"),
        "planes": _outer_cuts("planes"),
        "batch": Choices({"batchall": _Cut(), "batchtail": _Cut(1, 0)}),
        "ending": words("sized", "rest"),
        "indices": INDICES,
        **_SIZES,
        "n": LENGTHS,
        "fill": FILLS,
    },
    paths=("inner",),
    layers=(
        Layers(9, form=("cube", "image"), inner="whole", **_SEVERAL_ROWS, n=(3, 8, 16, 19, 64)),
        Layers(7, form=("cube", "matrix"), inner=("head", "tail"), **_SEVERAL_ROWS, n=VECTORS),
        # Some channels of each pixel.
        Layers(
            4,
            form=("cube", "matrix"),
            inner=("head", "tail", "inside"),
            margin=("by1", "equally"),
            m=(16, 35),
            n=(1, 2, 3, 4),
        ),
    ),
    usual=3_000,
    most=30_000,
)

_STEPS = {
    "odd": _Cut(1, 0, 2),
    "even": _Cut(0, 1, 2),
    "back": _Cut(step=-1),
    "dropped": _Cut(1, 0, 0),
}
STRIDING = moves(
    build=_strided_test,
    axes={
        "form": _RANKS,
        "step": Choices(
            {"step1": 1, "step2": Option(2, 2), "back1": -1, "dropped": minor(0)}
            | {f"step{n}": minor(n, n) for n in (3, 4)}
            | {"back2": minor(-2, 2)}
        ),
        "start": Choices({f"from{n}": n for n in (0, 1, 2, 5)}),
        "spare": Choices({f"spare{n}": n for n in (0, 1, 3)}),
        "rows": _outer_cuts("rows", **_STEPS, backthirds=_Cut(1, 1, -3)),
        "planes": _outer_cuts("planes", **_STEPS),
        "spelling": words("plain", "negative", "masked", "beyond"),
        **_SIZES,
        "n": FEWER_LENGTHS,
        "fill": FILLS,
    },
    paths=("step",),
    layers=(
        Layers(
            2, form="matrix", step=Choices({"step7": 7, "step16": 16, "back3": -3}), m=2, n=(5, 19)
        ),
        # Loads that deal out two, three or four lanes.
        Layers(
            10,
            form=("vector", "matrix"),
            step=("step2", "step2", "step3", "step4", "back1", "back2"),
            m=(1, 2),
            n=VECTORS,
        ),
        Layers(
            9,
            form=("cube", "image"),
            step="step1",
            start="from0",
            spare="spare0",
            **_SEVERAL_ROWS,
            n=(1, 3, 4, 16, 19),
        ),
    ),
    usual=3_000,
    most=30_000,
)

REVERSING = moves(
    build=_reverse_test,
    axes={
        "form": patterns(
            "rows",
            "columns",
            rows=("bmn", (2,)),
            columns=("bmn", (1,)),
            vector=("n", (0,)),
            rgb=("bmn3", (2,)),
            rgba=("bmn4", (2,)),
            pairs=("bm1n2", (3,)),
        ),
        "also": Choices({"alone": (), "first": (0,), "second": (1,), "both": (0, 1)}),
        "spelling": words("plain", "negative"),
        "b": PLANES,
        "m": Sizes((1, 2, 3, 19, 260)),
        "n": LENGTHS,
        "fill": FILLS,
    },
    paths=("form",),
    layers=(
        Layers(5, form="rows", also=("alone", "alone", "second"), b=(1, 2), m=(2, 3), n=VECTORS),
        # The channels of each pixel.
        Layers(4, form="rows", also="alone", m=VECTORS, n=(2, 3, 4, 8)),
    ),
)

_DIAGONALS = {"all": -1, "0": 0, "1": 1, "3": 3, "16": 16, "37": 37, "300": 300}
BANDING = moves(
    build=_band_test,
    axes={
        "form": forms(
            matrix=("mn", ()), batched=("2mn", ()), square=("3mm", ()), heads=("22mn", ())
        ),
        **{
            side: Choices({side + word: x for word, x in _DIAGONALS.items()})
            for side in ("lower", "upper")
        },
        "m": Sizes((1, 3, 4, 8, 19, 35)),
        "n": Sizes((1, 3, 8, 16, 19, 35, 64, 133, 1030)),
        "fill": FILLS,
        "scales": ZERO_POINTS,
    },
    layers=(
        Layers(
            5,
            lower=("lowerall", "lowerall", "lower3"),
            upper=("upper0", "upper0", "upper1"),
            m=(16, 21, 35),
            n=(16, 21, 40),
        ),
        # Rows and columns that a byte cannot number.
        Layers(
            1, form="matrix", lower=("lower3", "lower37"), upper=("upper0", "upper16"), m=260, n=263
        ),
    ),
)
