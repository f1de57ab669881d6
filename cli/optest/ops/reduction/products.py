"""Products over a set of axes: of numbers, and the logical `all` and `any`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import Case
from optest.model.contract import Contract
from optest.model.types import FLOATS, Array
from optest.ops import slabs
from optest.ops.common.axes import Form, checked_axes, shaped
from optest.ops.common.data import Fill, fill_choices, in_turn
from optest.ops.elementwise.shared import major, stored_in
from optest.ops.reduction.mean import MEAN, REDUCTIONS
from optest.ops.reduction.places import placed, swept
from optest.ops.reduction.reduce import infer_reduction
from optest.ops.rounding import arithmetic_for, exact_where_special, finite_part
from optest.ops.signature import Expected, Input, Operator
from optest.ops.space import Choices, Layers, Sizes, Space, words


def _product(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each of n − 1 products rounds, in whatever order.

    No partial product exceeds that of the factors above 1. That may overflow, and it magnifies
    what an earlier underflow lost. Anything passes where an underflow may meet an infinity.
    """
    tensor, output = case.inputs["input"], case.outputs["output"]
    x, axes = tensor.real(), checked_axes(case.attrs["axes"], tensor.rank)

    def product(factors: Array) -> Array:
        return np.reshape(factors.prod(axes), output.shape)

    value = product(x)
    if tensor.dtype not in FLOATS:
        return {"output": stored_in(output, Expected(value))}
    arithmetic = arithmetic_for(tensor.dtype, contract)
    n, sizes = math.prod(x.shape[axis] for axis in axes), np.abs(finite_part(x))
    highest = product(np.maximum(sizes, 1))
    lowest = product(np.where(sizes > 0, np.minimum(sizes, 1), 1))
    may_vanish = lowest < 2 * max(arithmetic.smallest_normal, arithmetic.flushed_below)
    lost = may_vanish * n * (arithmetic.underflow + arithmetic.worst_flush_error(x)) * highest
    bound = np.abs(value) * arithmetic.roundings(max(n - 1, 0)) + lost
    is_open = (highest >= arithmetic.largest / 2) | (may_vanish & np.isinf(value))
    bound = np.where(is_open, np.inf, exact_where_special(value, np.asarray(bound)))
    return {"output": Expected(value, bound)}


def _logical(function: Callable[..., Any], case: Case, contract: Contract) -> dict[str, Expected]:
    x = case.inputs["input"]
    value = function(x.data, checked_axes(case.attrs["axes"], x.rank))
    return {"output": Expected(np.reshape(value, case.outputs["output"].shape) * 1.0, exact=True)}


class _Data(NamedTuple):
    kinds: dict[str, Fill]
    # The element that decides a slice's result, and the range of the others.
    mark: tuple[float, float, float]


def _factors(dtype: str, n: int) -> _Data:
    """Each matters to the product, which stays in range however long it is."""
    spread = min(4 / n, 0.5) if dtype in FLOATS else 0
    near_one = {"low": 1 - spread, "high": 1 + spread}
    # A product that no float holds, or one that leaves the range of float16 on the way.
    wide = [2**-9, 2**-8, 300, -700] if dtype in FLOATS else [4099, -8191, 61]
    mark = -3, 1 - spread, 1 + spread
    kinds: dict[str, Fill] = {
        "tail": {"kind": "tail_values", "values": [-3, 2, 5], **near_one},
        "signs": {"kind": "choice", "values": [1 + spread, spread - 1]},
        "wide": {"kind": "tail_values", "values": wide, **near_one},
        "several": {"kind": "special_values", "values": [-2, 3], "every": n // 8 + 1, **near_one},
        "zero": {"kind": "outlier", "value": 0, "at": "random", **near_one},
    }
    return _Data(kinds | placed(*mark, n), mark)


def _truths(usual: int, dtype: str, n: int) -> _Data:
    """One element of a slice decides the result, or none does."""
    mark, kinds = (1 - usual, usual, usual), {}
    for place, fill in placed(*mark, n).items():
        kinds[place] = fill
        # A result that leaks into the next slice shows there.
        kinds["none" if place == "last" else f"none_{place}"] = {"kind": "constant", "value": usual}
    # A count of these wraps to 0 in a narrow lane.
    kinds["every"] = {"kind": "constant", "value": 1 - usual}
    return _Data(kinds, mark)


def _test(
    data: Callable[[str, int], _Data],
    dtype: str,
    form: Form,
    keep_dims: bool,
    m: int,
    n: int,
    fill: str,
) -> dict[str, Any]:
    shape = shaped(form.letters, m=m, n=n)
    length = math.prod(shape[axis] for axis in checked_axes(form.axes, len(shape)))
    kinds, mark = data(dtype, length)
    values = swept(*mark, form.axes) if fill == "sweep" else in_turn(fill, kinds, form.axes)
    if fill == "nan":
        values["fills"] = [values["fills"][0] | {"low": 1, "high": 1}, kinds["tail"]]
    x = {"dtype": dtype, "shape": shape, "fill": values}
    return {"inputs": {"input": x}, "attrs": {"axes": list(form.axes), "keep_dims": keep_dims}}


def _space(
    data: Callable[[str, int], _Data], dtypes: tuple[str, ...], fills: Choices, *forms: str
) -> Space:
    """`forms` are the paths that are walked in full."""
    every_form, sweep = REDUCTIONS.axes["form"], Choices({"sweep": "sweep"})
    assert isinstance(every_form, Choices)
    count = 6 // len(dtypes)
    return Space(
        build=partial(_test, data),
        dtypes=dtypes,
        axes={
            "form": major(every_form, *forms),
            "keep_dims": REDUCTIONS.axes["keep_dims"],
            "m": Sizes((1, 3, 4, 16, 19, 71)),
            "n": Sizes((1, 2, 3, 8, 15, 16, 29, 48, 64, 77, 127, 256, 541, 1024, 4103)),
            "fill": fills,
        },
        paths=("form",),
        layers=(
            Layers(count, form="rows", m=128, n=(31, 61, 96, 112, 127), fill=sweep),
            Layers(count, form=("columns", "nhwc", "middle"), m=(64, 93), n=(15, 49), fill=sweep),
            Layers(count, form=("rows", "columns", "nhwc"), m=(16, 35), n=(256, 512, 541)),
            Layers(count, form=("columns", "middle"), m=(263, 1053), n=(4, 7, 18)),
            Layers(count, form=("rows", "all"), m=(1, 2), n=(65536, 70001)),
        ),
        most=9_000,
    )


_reduction = partial(
    Operator,
    inputs=(Input("input", "Any rank."),),
    attrs=MEAN.attrs,
    infer=infer_reduction,
    cuts=slabs.unreduced,
    suite=2,
)


def _logical_space(usual: int) -> Space:
    fills = words("last", "none", "leftover", "anywhere", "first", "after_blocks", "every")
    forms = ("rows", "columns", "middle", "nhwc", "nchw", "around", "all")
    return _space(partial(_truths, usual), ("bool",), fills, *forms)


REDUCE_PROD = _reduction(
    name="reduce_prod",
    summary="Πx over the given axes; int32 overflow is unspecified",
    dtypes=(*FLOATS, "int32"),
    reference=_product,
    space=_space(
        _factors,
        (*FLOATS, "int32"),
        fill_choices("tail", "signs", "wide", "several", "leftover"),
        *("rows", "columns", "nhwc", "all"),
    ),
    aliases=("reduceprod",),
)
REDUCE_ALL = _reduction(
    name="reduce_all",
    summary="whether every x over the given axes is true",
    dtypes=("bool",),
    reference=partial(_logical, np.all),
    space=_logical_space(usual=1),
)
REDUCE_ANY = _reduction(
    name="reduce_any",
    summary="whether some x over the given axes is true",
    dtypes=("bool",),
    reference=partial(_logical, np.any),
    space=_logical_space(usual=0),
)
