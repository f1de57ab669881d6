"""Resizing an image by copying the nearest pixel."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from optest.model.case import Case
from optest.model.contract import Contract
from optest.model.types import Array
from optest.ops.common.image import channels_last, image_dimensions, in_layout
from optest.ops.images.resize_bilinear import (
    RESIZE_BILINEAR,
    Ratio,
    input_per_output,
    resizing_test,
)
from optest.ops.movement.data import (
    FILLS,
    PLANES,
    VECTORS,
    moved,
)
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected
from optest.ops.space import Choices, Layers, Sizes


def _sources(length: int, outputs: int, attrs: Attrs, contract: Contract) -> tuple[Array, Array]:
    """The pixel for each output, and the one before it if a kernel's place may fall short.

    A place is a quotient and a product in float32, in either order: ONNX multiplies by the length
    first. They are exact if the ratio is a power of two and float32 holds that product. Otherwise a
    place that lies on the border between two pixels may be rounded into either.
    """
    ratio, float32 = input_per_output(length, outputs, attrs), arithmetic_for("float32", contract)
    centres = np.arange(outputs) + 0.5 * attrs["half_pixel_centers"]
    places, products = centres * ratio, centres * (length - attrs["align_corners"])
    is_exact = (math.frexp(ratio)[0] == 0.5) & (products.astype(np.float32) == products)
    errors = places * np.where(is_exact, 0, float32.division + float32.roundings(2))
    places += 0.5 * attrs["align_corners"]
    last, first = (np.minimum(places + end * errors, length - 1).astype(np.intp) for end in (1, -1))
    return last, first


def _candidates(case: Case, contract: Contract) -> list[Array]:
    """The right answers, with channels last."""
    x = channels_last(case.inputs["input"].real(), case.attrs["layout"])
    size = image_dimensions(case.outputs["output"], case.attrs["layout"])
    rows, columns = (_sources(x.shape[i], size[i], case.attrs, contract) for i in (1, 2))
    return [x[:, down[:, None], across] for down, across in product(rows, columns)]


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    usual = Expected(_candidates(case, contract)[0], exact=True)
    return {"output": in_layout(usual, case.attrs["layout"])}


def _nearest_answer(
    case: Case, contract: Contract, outputs: Mapping[str, Array]
) -> dict[str, Expected]:
    layout, (answer, *others) = case.attrs["layout"], _candidates(case, contract)
    got = channels_last(case.outputs["output"].holding(outputs["output"]).real(), layout)
    for other in others:
        answer = np.where((other == got) | (np.isnan(other) & np.isnan(got)), other, answer)
    return {"output": in_layout(Expected(answer, exact=True), layout)}


def _test(dtype: str, fill: str, **point: Any) -> dict[str, Any]:
    """Bilinear's level and constant planes would hide a wrong pixel."""
    test = resizing_test(dtype, fill="uniform", scales=None, **point)
    return test | {"inputs": {"input": moved(dtype, test["inputs"]["input"]["shape"], fill)}}


_OTHER_RATIOS = Choices(
    {f"shrunk{n}": Ratio((n, 1), (n, 1)) for n in (3, 4)}
    | {f"grown{n}": Ratio((1, n), (1, n)) for n in (3, 8)}
    | {
        "taller": Ratio((1, 2), (1, 1)),
        "doubledacross": Ratio((1, 3), (1, 2)),
        "sesqui": Ratio((2, 3), (2, 3)),
        "over": Ratio((1, 2), (1, 2), 1),
    }
)
_COMMON = ("doubled", "doubled", "doubled", "quadrupled", "halved")
_UNEVEN = ("between", "larger", "smaller")

assert RESIZE_BILINEAR.space
RESIZE_NEAREST_NEIGHBOR = replace(
    RESIZE_BILINEAR,
    name="resize_nearest_neighbor",
    summary="output i is the pixel at ⌊i · input length / output length⌋, along both axes",
    attrs={
        **RESIZE_BILINEAR.attrs,
        "align_corners": Attr(
            "bool", False, "The ratio is of the lengths less one, and a place is rounded half up."
        ),
        "half_pixel_centers": Attr("bool", False, "The place is (i + ½) · ratio."),
    },
    reference=_reference,
    nearest_answer=_nearest_answer,
    space=replace(
        RESIZE_BILINEAR.space,
        build=_test,
        axes={name: RESIZE_BILINEAR.space.axes[name] for name in ("ratio", "mode", "by", "layout")}
        | {
            "b": PLANES,
            "h": Sizes((1, 2, 3, 5, 14, 70)),
            "w": Sizes((1, 2, 3, 8, 11, 16, 33, 75, 283)),
            "c": Sizes((1, 2, 3, 4, 16, 20, 35, 131), overhead=1),
            "fill": FILLS,
        },
        paths=("mode",),
        layers=(
            Layers(24, ratio=_OTHER_RATIOS, b=(1, 2), h=(2, 3), w=(2, 5, 17), c=(1, 3, 16)),
            Layers(14, ratio=_COMMON, layout="nchw", b=(1, 2), h=(2, 5), w=VECTORS, c=(1, 3)),
            Layers(14, ratio=_COMMON, layout="nhwc", h=(2, 5), w=(5, 16, 19), c=(1, 3, 4, 16, 35)),
            # A place that is kept in fixed point or in float16 drifts along a long side.
            Layers(4, ratio=_UNEVEN, w=(1030, 4103)),
            Layers(2, ratio=_UNEVEN, h=(283, 1030)),
            Layers(2, ratio=("halved", "smaller"), h=(41, 43), w=(37, 40), c=(8, 9)),
        ),
    ),
    draw=None,
    aliases=("resize_nearest",),
    suite=2,
)
