"""Padding with a mirror image of the input."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.ops.common.axes import Form, shaped
from optest.ops.movement.data import (
    FILLS,
    moved,
)
from optest.ops.movement.rearrange import MOVABLE, copied
from optest.ops.movement.shared import moves, patterns
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, words

_MODES = ("reflect", "symmetric")


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, paddings = inputs["input"], attrs["paddings"]
    require(len(paddings) == 2 * x.rank, f"paddings needs {2 * x.rank} numbers, two for each axis")
    require(min(paddings, default=0) >= 0, "no padding may be negative")
    shape = []
    for length, before, after in zip(x.shape, paddings[::2], paddings[1::2], strict=True):
        most = max(length - (attrs["mode"] == "reflect"), 0)
        require(max(before, after) <= most, f"an axis of {length} has only {most} to mirror")
        shape.append(before + length + after)
    return {"output": x.like(shape=tuple(shape))}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    x, paddings = case.inputs["input"].real(), np.reshape(case.attrs["paddings"], (-1, 2))
    return copied(np.pad(x, paddings, case.attrs["mode"]) if x.ndim else x)


def _test(
    dtype: str,
    form: Form,
    mode: str,
    down: tuple[int, int],
    across: tuple[int, int],
    fill: str,
    **sizes: int,
) -> dict[str, Any]:
    """An axis that is too short is lengthened until all of it is mirrored."""
    by_letter = {"h": down, "w": across}
    pairs = [
        (1, 2) if axis in form.axes else by_letter.get(letter, (0, 0))
        for axis, letter in enumerate(form.letters)
    ]
    sides = zip(shaped(form.letters, **sizes), pairs, strict=True)
    shape = [max(length, max(pair) + (mode == "reflect")) for length, pair in sides]
    attrs = {"paddings": [side for pair in pairs for side in pair], "mode": mode}
    return {"inputs": {"input": moved(dtype, shape, fill)}, "attrs": attrs}


def _margins(word: str, *pairs: tuple[int, int]) -> Choices:
    return Choices({word.format(*pair): Option(pair, 1 + sum(pair) // 4) for pair in pairs})


MIRROR_PAD = Operator(
    name="mirror_pad",
    summary="the input, with its mirror image before and after it along each axis",
    inputs=(Input("input", "Any rank."),),
    attrs={
        "paddings": Attr("ints", doc="Before and after axis 0, then axis 1, and so on."),
        "mode": Attr("choice", "reflect", "Only symmetric repeats the edge's element.", _MODES),
    },
    dtypes=MOVABLE,
    infer=_infer,
    reference=_reference,
    space=moves(
        dtypes=MOVABLE,
        build=_test,
        axes={
            # With the axes that are padded beside the height and the width.
            "form": patterns(
                "nhwc",
                "nchw",
                nhwc=("bhwc", ()),
                nchw=("bchw", ()),
                signal=("cw", ()),
                every=("2hw", (0,)),
                channels=("1hw3", (3,)),
            ),
            "mode": words(*_MODES),
            "down": _margins("t{}b{}", (0, 0), (1, 1), (2, 1), (0, 3), (5, 4)),
            # A margin of a vector or more is reversed in registers.
            "across": _margins(
                "l{}r{}",
                (0, 0),
                (1, 1),
                (2, 2),
                (3, 3),
                (0, 1),
                (2, 0),
                (4, 5),
                (8, 16),
                (17, 9),
                (35, 21),
            ),
            "b": Sizes((1, 2)),
            "h": Sizes((1, 3, 8, 35), overhead=3),
            "w": Sizes((1, 2, 5, 8, 16, 19, 35, 64, 131, 1030), overhead=3),
            "c": Sizes((1, 2, 3, 4, 8, 16, 19, 67)),
            "fill": FILLS,
        },
        paths=("form",),
        most=12_000,
        layers=(
            Layers(
                8,
                form="nhwc",
                down=("t1b1", "t2b1"),
                across=("l1r1", "l2r2", "l3r3", "l4r5"),
                h=3,
                w=(5, 9),
                c=(1, 3, 4, 16, 35),
            ),
        ),
    ),
    aliases=("mirrorpad", "reflection_pad"),
    suite=2,
)
