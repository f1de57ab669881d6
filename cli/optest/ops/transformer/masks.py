"""Masks, and the softmax of masked scores: an operator by itself, and the middle of attention."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, Array
from optest.ops.common.axes import broadcast_shape, shaped
from optest.ops.common.data import (
    INFINITY,
    Fill,
    fill_choices,
    in_turn,
    on_grid,
    sliced_tensor,
    uniform,
)
from optest.ops.normalisation.softmax import softmax_of
from optest.ops.rounding import Arithmetic, arithmetic_for, finite_part
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words

MASK_MEANING = (
    "Of the same type, it is added to the scaled scores, and −∞ hides one. As bool, false hides "
    "one. A row with all hidden is unspecified."
)


def check_mask(mask: TensorInfo, dtype: str, scores: tuple[int, ...]) -> None:
    require(mask.dtype in (dtype, "bool"), f"mask must be {dtype} or bool")
    require(mask.shape[-1:] == scores[-1:], f"the last axis of mask must have length {scores[-1]}")
    require(broadcast_shape(mask.shape, scores) == scores, f"mask must broadcast to {list(scores)}")


def check_scale(scale: float) -> None:
    require(0 < scale < math.inf, "scale must be above 0 and finite")


def as_bias(mask: Tensor) -> Array:
    return np.where(mask.data, 0.0, -np.inf) if mask.dtype == "bool" else mask.real()


def masked_weights(scores: Expected, bias: Array, arithmetic: Arithmetic) -> Expected:
    """softmax(scores + bias) along the last axis.

    The sum is rounded, and the bias may meet log₂ e by itself before that. Taking off the maximum,
    at once or in steps as it grows, rounds twice more.

    One kernel skips a hidden score and another adds −∞ to it, so a hidden NaN may or may not spoil
    its row. A row with nothing to see is 0 / 0, which some make 0.
    """
    hidden = bias == -np.inf
    biased = np.where(hidden, -np.inf, scores.value + bias)
    peak = biased.max(-1, keepdims=True)
    t = biased - peak
    sizes = np.abs(t) + np.abs(biased) + np.abs(bias)
    t_error = 2 * arithmetic.u * sizes + scores.bound + arithmetic.flush_error(bias)
    value, bound, _ = softmax_of(t, t_error, -1, arithmetic)
    bound = arithmetic.unless_overflow(np.asarray(bound), np.abs(peak))
    is_open = (hidden & ~np.isfinite(scores.value)).any(-1, keepdims=True) | np.isinf(peak)
    return Expected(np.where(np.isinf(peak), 0.0, value), np.where(is_open, np.inf, bound))


def _mask_rows(kind: str, length: int) -> dict[str, Fill]:
    """Stretches hide whole blocks, and a lone element spoils a block that looks clear."""
    hidden, seen = (0, 1) if kind == "boolean" else (-INFINITY, 0)
    clear = {"low": seen, "high": seen}
    stretch = {"kind": "masked", "value": hidden, **clear}
    rows: dict[str, Fill] = {
        "left": stretch | {"at": "first"},
        "graded": {"kind": "tail_values", "values": [1], "low": 0, "high": 1},
        "right": stretch | {"at": "last", "share": 0.4},
        "scattered": {"kind": "choice", "values": [0, 1, 1]},
        "most": stretch | {"share": 0.97},
        "lone": {"kind": "outlier", "value": hidden, "at": "random", **clear},
        "middle": stretch | {"at": "middle"},
    }
    if kind == "additive":
        # Every value fits float16, in which some libraries keep their masks.
        rows["graded"] = on_grid(-4, 4, 0.125)
        rows["scattered"] = {"kind": "choice", "values": [hidden, hidden, 0, -1.5, 0.75, 2, 100]}
        rows["middle"] = stretch | {"value": -8192}
    if length < 4:
        # Chance would often hide the whole row.
        rows["scattered"] = rows["lone"] = rows["graded"]
    return rows


MASK_ROWS = tuple(_mask_rows("boolean", 1))


def mask_tensor(kind: str, shape: list[int], first: str) -> dict[str, Any]:
    """Its rows take each of MASK_ROWS in turn."""
    tensor = {"shape": shape, "fill": in_turn(first, _mask_rows(kind, shape[-1]), (-1,))}
    return tensor | {"dtype": "bool"} if kind == "boolean" else tensor


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    require(x.rank >= 1, "input needs rank 1 or more")
    check_mask(inputs["mask"], x.dtype, x.shape)
    check_scale(attrs["scale"])
    return {"output": x.like()}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """The scale may be merged with log₂ e, so the product is rounded twice."""
    tensor, scale = case.inputs["input"], case.attrs["scale"]
    x = tensor.real()
    if x.size == 0:
        return {"output": Expected(x)}
    arithmetic = arithmetic_for(tensor.dtype, contract)
    error = scale * (2 * arithmetic.u * np.abs(finite_part(x)) + arithmetic.flush_error(x))
    scores = Expected(scale * x, error + arithmetic.underflow)
    return {"output": masked_weights(scores, as_bias(case.inputs["mask"]), arithmetic)}


def _test(
    dtype: str,
    mask: str,
    form: tuple[str, str],
    hides: str,
    m: int,
    n: int,
    scale: float,
    fill: str,
) -> dict[str, Any]:
    shape, mask_shape = (shaped(letters, m=m, n=n) for letters in form)
    more = {
        "negative": uniform(-204, -196),
        "high": uniform(196, 204),
        "tail": {"kind": "heavy_tail", "weight": 6, "count": 3},
        # Where these are hidden, or in another block, all the rest underflows beside them.
        "peak": {"kind": "outlier", "value": 200 / scale, "at": "random", "low": -4, "high": 4},
        "steep": {"kind": "blocks", "length": n // 4 + 1, "low": -200 / scale, "high": 200 / scale},
    }
    x = sliced_tensor(dtype, shape, (-1,), fill, None, more)
    return {
        "inputs": {"input": x, "mask": mask_tensor(mask, mask_shape, hides)},
        "attrs": {"scale": scale},
    }


_FINITE = ("uniform", "negative", "high", "tail", "blocks", "peak", "steep")

MASKED_SOFTMAX = Operator(
    name="masked_softmax",
    summary="softmax(scale · input + mask), along the last axis",
    inputs=(
        Input("input", "Rank 1 or more."),
        Input("mask", f"Its axes but the last broadcast to the input's. {MASK_MEANING}"),
    ),
    attrs={"scale": Attr("float", 1.0, "Above 0.")},
    dtypes=ALL_FLOATS,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=ALL_FLOATS,
        axes={
            "mask": words("additive", "boolean"),
            "form": Choices(
                {
                    "rows": ("mn", "mn"),
                    "shared": Option(("23mn", "mn"), 6),
                    "padding": Option(("23mn", "211n"), 6),
                    "heads": Option(("23mn", "13mn"), 6),
                    "batches": Option(("23mn", "21mn"), 6),
                    "slopes": Option(("22mn", "21n"), 4),
                    "keys": Option(("2mn", "n"), 2),
                    "alike": Option(("22mn", "22mn"), 4),
                }
            ),
            "hides": words(*MASK_ROWS),
            "m": Sizes((1, 2, 4, 9, 33, 70)),
            "n": Sizes((1, 3, 4, 7, 8, 12, 16, 19, 24, 33, 48, 64, 77, 131, 256, 541, 1024, 4103)),
            "scale": Choices({"scale1": 1.0, "scale0p125": 0.125, "scale2p7": 2.7}),
            "fill": fill_choices(*_FINITE),
        },
        paths=("mask",),
        layers=(
            Layers(16, m=(4, 5, 11), n=(16, 20, 32, 35, 64, 128, 263), fill=_FINITE),
            Layers(6, form=("rows", "keys"), m=(4, 11), n=(1030, 2048, 2079), fill=_FINITE),
            Layers(2, form="rows", m=(1, 2), n=(16_391, 66_000), fill=("uniform", "tail")),
        ),
        repeats=24,
    ),
    in_place="input",
    suite=2,
)
