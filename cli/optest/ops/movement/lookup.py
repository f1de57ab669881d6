"""Slices chosen by position or by key: gather and hashtable_lookup.

Two of the validity rules concern values, so they apply once the tensors have data.
"""

from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.ops.common.axes import Form, checked_axis, forms, shaped
from optest.ops.common.data import INPUT_SCALES, Fill, Scales, uniform
from optest.ops.movement import later_spaces
from optest.ops.movement.data import LATER_MOVABLE
from optest.ops.movement.rearrange import MOVABLE, copied, movable, moving
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Sizes, words


def _infer_gather(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, indices = inputs["input"], inputs["indices"]
    require(indices.dtype == "int32", f"indices must be int32, not {indices.dtype}")
    axis = checked_axis(attrs["axis"], x.rank)
    length = x.shape[axis]
    require(length or not indices.size, "an axis of length 0 has nothing to gather")
    if isinstance(indices, Tensor):
        for index in indices.data[(indices.data < -length) | (indices.data >= length)][:1]:
            require(False, f"index {index} is out of range for length {length}")
    return {"output": x.like(shape=(*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))}


def _gather(case: Case, contract: Contract) -> dict[str, Expected]:
    _infer_gather(case.inputs, case.attrs)
    x, indices = case.inputs["input"], case.inputs["indices"].data
    # Widening after the choice spares a large table.
    return copied(x.holding(np.asarray(x.data.take(indices, case.attrs["axis"]))).real())


def _gather_test(
    dtype: str, form: Form, rank: str, order: str, k: int, m: int, n: int, scales: Scales | None
) -> dict[str, Any]:
    """k indices into an axis of length n."""
    fills: dict[str, Fill] = {
        "random": uniform(0, n - 1),
        "negative": uniform(-n, n - 1),
        "run": {"kind": "ramp", "start": max(n - k, 0), "period": n},
        "backward": {"kind": "ramp", "start": n - 1, "step": -1, "period": n},
        "repeated": {"kind": "choice", "values": [0, n - 1, n - 1]},
    }
    indices = {"dtype": "int32", "shape": shaped(rank, n=k), "fill": fills[order]}
    x = movable(dtype, shaped(form.letters, m=m, n=n), scales)
    return {"inputs": {"input": x, "indices": indices}, "attrs": {"axis": form.axes[0]}}


def _infer_lookup(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    lookups, keys, values = inputs["lookups"], inputs["keys"], inputs["values"]
    for name in ("lookups", "keys"):
        require(
            (inputs[name].dtype, inputs[name].rank) == ("int32", 1), f"{name} must be 1-D int32"
        )
    require(values.shape[:1] == keys.shape, f"values needs a row for each of {keys.size} keys")
    if isinstance(keys, Tensor):
        require((keys.data[:-1] < keys.data[1:]).all(), "keys must ascend")
    return {
        "output": values.like(shape=(lookups.size, *values.shape[1:])),
        "hits": TensorInfo(dtype="qasymm8", shape=lookups.shape),
    }


def _lookup(case: Case, contract: Contract) -> dict[str, Expected]:
    _infer_lookup(case.inputs, case.attrs)
    lookups, keys, values = (case.inputs[name] for name in ("lookups", "keys", "values"))
    hits = np.isin(lookups.data, keys.data)
    rows = np.zeros(case.outputs["output"].shape, values.data.dtype)
    rows[hits] = values.data[np.searchsorted(keys.data, lookups.data[hits])]
    return copied(values.holding(rows).real()) | {"hits": Expected(hits.astype(float), exact=True)}


def _lookup_test(
    dtype: str, row: str, keys: tuple[int, int], k: int, m: int, n: int, scales: Scales | None
) -> dict[str, Any]:
    """k lookups among n keys, and a little beyond them."""
    first, step = keys
    ramp = {"kind": "ramp", "start": first, "step": step}
    lookups = uniform(first - 2, first + step * n + 1)
    return {
        "inputs": {
            "lookups": {"dtype": "int32", "shape": [k], "fill": lookups},
            "keys": {"dtype": "int32", "shape": [n], "fill": ramp},
            "values": movable(dtype, [n, *shaped(row, n=m)], scales),
        }
    }


# The work is in the table and in the output, so the number of indices adds little.
_TABLE_AXES: dict[str, Choices | Sizes] = {
    "k": Sizes((1, 2, 5, 16, 35, 263), overhead=40),
    "m": Sizes((1, 2, 3, 4, 8, 19, 64, 263)),
    "n": Sizes((1, 2, 3, 8, 17, 64, 130, 263, 1030, 2079, 70001), overhead=8),
    "scales": INPUT_SCALES,
}
_looking_up = partial(moving, usual=100_000, most=2_000_000)
_GATHER_SPACE = _looking_up(
    build=_gather_test,
    axes={
        "form": forms(rows=("nm", (0,)), columns=("mn", (-1,)), middle=("2nm", (1,))),
        "rank": Choices({"vector": "n", "matrix": "hw", "scalar": ""}),
        "order": words("random", "negative", "run", "backward", "repeated"),
    }
    | _TABLE_AXES,
    paths=("form",),
    layers=(
        Layers(3, form="rows", k=35, m=(64, 67), n=(2048, 2079)),
        Layers(2, form="rows", k=67, m=(2, 4), n=70001),
        # Single elements from a table that fits the registers of one or two lookup instructions.
        Layers(8, form="columns", rank="vector", k=(16, 35), m=(1, 2), n=(16, 33, 64, 100, 256)),
    ),
    repeats=15,
)

GATHER = Operator(
    name="gather",
    summary="the slices along one axis that the indices name",
    inputs=(
        Input("input", "Rank 1 or more."),
        Input("indices", "Int32 of any rank, within the axis. Negative counts from the end."),
    ),
    attrs={"axis": Attr("int", 0, "The axis that the indices' shape replaces.")},
    dtypes=MOVABLE,
    later_dtypes=LATER_MOVABLE,
    infer=_infer_gather,
    reference=_gather,
    space=_GATHER_SPACE,
    later_space=later_spaces.gathering(_GATHER_SPACE),
)
HASHTABLE_LOOKUP = Operator(
    name="hashtable_lookup",
    summary="for each lookup its key's row and a hit of 1, or stored zeros and a hit of 0",
    inputs=(
        Input("lookups", "1-D int32. The output `hits` is as long, in qasymm8 with scale 1."),
        Input("keys", "1-D int32, strictly ascending."),
        Input("values", "A row for each key. Its type is the operator's."),
    ),
    outputs=("output", "hits"),
    dtypes=MOVABLE,
    infer=_infer_lookup,
    reference=_lookup,
    space=_looking_up(
        build=_lookup_test,
        axes={
            "row": Choices({"vector": "n", "matrix": "hw"}),
            "keys": Choices({"dense": (0, 1), "signed": (-40, 3), "large": (2**30, 2)}),
        }
        | _TABLE_AXES,
        repeats=15,
    ),
    lead="values",
)
