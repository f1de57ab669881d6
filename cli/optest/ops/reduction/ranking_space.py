"""The spaces of argmax, argmin and top_k.

Any of several equal elements is a right answer, and long rows of bytes have many. So most slices
have one winner, which wins by little.
"""

from functools import partial
from typing import Any

from optest.model.types import PRECISION, TYPES
from optest.ops.common.axes import ALONG_AN_AXIS, Form, shaped
from optest.ops.common.data import (
    INFINITY,
    INPUT_SCALES,
    Fill,
    Scales,
    fill_choices,
    in_turn,
    quantisation,
    uniform,
)
from optest.ops.elementwise.shared import major, octaves, one_of
from optest.ops.movement.rearrange import MOVABLE
from optest.ops.reduction.places import placed, swept
from optest.ops.space import Choices, Layers, Sizes, Space


def _span(dtype: str) -> tuple[float, float]:
    return (-60, 60) if dtype in PRECISION else TYPES[dtype].limits


def _winner(sign: int, low: float, high: float) -> tuple[float, float, float]:
    """The end of a range that wins, and the range of the others."""
    return (high, low, high - 1) if sign > 0 else (low, low + 1, high)


def _kinds(dtype: str, sign: int, n: int) -> dict[str, Fill]:
    low, high = _span(dtype)
    quarter, worst = (high - low) // 4, low if sign > 0 else high
    losing = (low, low + quarter) if sign > 0 else (high - quarter, high)
    # A narrower type, or a float for an int32, makes these equal.
    top = {"float32": 2**24, "float16": 2**11, "int32": 2**30}.get(dtype, high)
    kinds = placed(*_winner(sign, low, high), n) | {
        # All on the side of zero that loses to an accumulator which starts there.
        "negative": placed(*_winner(sign, *losing), n)["anywhere"],
        "neighbours": placed(*_winner(sign, top - 3, top), n)["anywhere"],
        "uniform": uniform(low, high),
        "ties": one_of([1, 2, 3]),
        "rising": {"kind": "ramp", "start": low, "step": (high - low) / n, "period": n},
        "falling": {"kind": "ramp", "start": high, "step": (low - high) / n, "period": n},
    }
    if dtype in PRECISION:
        worst = -sign * INFINITY
        kinds["tiny"] = octaves(-24, -12) if dtype == "float16" else octaves(-149, -120)
    return kinds | {
        "masked": {"kind": "masked", "value": worst, "share": 0.95, "low": low, "high": high},
        # Nothing beats the value from which a search starts.
        "worst": {"kind": "constant", "value": worst},
    }


def _tensor(dtype: str, shape: list[int], scales: Scales | None, fill: Fill) -> dict[str, Any]:
    return {"dtype": dtype, "shape": shape, **quantisation(dtype, scales), "fill": fill}


def _arg_test(
    sign: int,
    dtype: str,
    form: Form,
    output: tuple[str, bool],
    m: int,
    n: int,
    fill: str,
    scales: Scales | None,
) -> dict[str, Any]:
    if fill == "sweep":
        data = swept(*_winner(sign, *_span(dtype)), form.axes)
    else:
        data = in_turn(fill, _kinds(dtype, sign, n), form.axes)
    return {
        "inputs": {"input": _tensor(dtype, shaped(form.letters, m=m, n=n), scales, data)},
        "attrs": {"axis": form.axes[0], "keep_dims": output[1]},
        "outputs": {"output": {"dtype": output[0]}},
    }


def _top_k_test(
    dtype: str, shape: str, k: float | None, m: int, n: int, fill: str, scales: Scales | None
) -> dict[str, Any]:
    """A `k` below 1 is a share of the row, and None is all. A row that is too short gets k more."""
    count = n if k is None else max(int(k * n if k < 1 else k), 1)
    n += count * (n < count)
    low, high = _span(dtype)
    half = (high - low) // 2
    # The winners lie side by side, so a block or a lane must offer all that it has.
    crowd = {"kind": "tail_values", "low": low, "high": high - half}
    crowd["values"] = [high - at * 37 % half for at in range(min(count, 300))]
    levels = {"low": low + half // 8, "high": high - half // 8, "spread": half // 8}
    kinds = {"crowded": crowd, "blocks": {"kind": "blocks", "length": 2 * count, **levels}}
    data = in_turn(fill, kinds | _kinds(dtype, 1, n), (-1,))
    x = _tensor(dtype, shaped(shape, m=m, n=n), scales, data)
    return {"inputs": {"input": x}, "attrs": {"k": count}}


_LENGTHS = Sizes((1, 2, 3, 7, 8, 15, 16, 21, 29, 64, 77, 127, 256, 541, 1000, 2079, 4103))
_INDEX_OUTPUTS = Choices(
    {"dropped": ("int32", False), "kept": ("int32", True), "to_int64": ("int64", False)}
)


def arg_space(sign: int) -> Space:
    across = ("columns", "middle", "nchw")
    return Space(
        build=partial(_arg_test, sign),
        dtypes=MOVABLE,
        axes={
            "form": major(ALONG_AN_AXIS, "rows", "columns", "nchw"),
            "output": _INDEX_OUTPUTS,
            "m": Sizes((1, 3, 4, 16, 19, 71)),
            "n": _LENGTHS,
            "fill": fill_choices("last", "leftover", "anywhere", "negative", "uniform", "masked"),
            "scales": INPUT_SCALES,
        },
        paths=("form",),
        layers=(
            Layers(3, form="rows", m=128, n=(61, 96, 127), fill=Choices({"sweep": "sweep"})),
            # An index, or a count of vectors, that is kept in a lane as narrow as the data.
            Layers(2, form="rows", m=5, n=(8192, 9403), fill=("last", "leftover")),
            Layers(1, form="rows", m=3, n=70001, fill="last"),
            Layers(3, form=across, m=(16, 35), n=(263, 300), fill=("last", "anywhere")),
            Layers(1, form="columns", m=19, n=2079, fill="last"),
            Layers(2, form=(*across, "nhwc"), m=(263, 1030), n=(2, 3, 4, 21), fill="anywhere"),
        ),
    )


_COUNTS = Choices(
    {"best": 1, **{f"k{k}": k for k in (2, 4, 5, 8, 16, 40, 100, 300)}, "half": 0.5, "all": None}
)
_CROWDED = ("crowded", "blocks", "rising")
TOP_K_SPACE = Space(
    build=_top_k_test,
    dtypes=MOVABLE,
    axes={
        "shape": Choices({"rows": "mn", "image": "1m1n"}),
        "k": major(_COUNTS, "k5", "k40"),
        "m": Sizes((1, 3, 6, 18)),
        "n": Sizes((1, 3, 8, 16, 29, 64, 127, 256, 541, 1000, 2079)),
        "fill": fill_choices(*_CROWDED, "leftover", "negative", "uniform", "masked"),
        "scales": INPUT_SCALES,
    },
    paths=("k",),
    layers=(
        Layers(6, k=tuple(_COUNTS.values)[:-2], m=4, n=(4096, 9403), fill=_CROWDED),
        Layers(1, k=("k40", "k100"), m=2, n=70001, fill="crowded"),
        Layers(3, k=("best", "k2", "k4", "k8"), m=67, n=(8, 32, 60, 128), fill="uniform"),
    ),
)
