"""Writes the keys or values of new tokens into a cache.

The rules for positions concern values, so they apply once the tensors have data.
"""

from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, PRECISION
from optest.ops.common.axes import Form, checked_axis, forms, shaped
from optest.ops.common.data import uniform
from optest.ops.common.runs import RUNS, runs
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    cache, update, positions = inputs["cache"], inputs["update"], inputs["positions"]
    axis = checked_axis(attrs["axis"], cache.rank)
    require((positions.dtype, positions.rank) == ("int32", 1), "positions must be 1-D int32")
    require(update.dtype in (cache.dtype, "float32"), "update must be float32, or like cache")
    capacity, shape = cache.shape[axis], list(cache.shape)
    shape[axis] = positions.size
    require(list(update.shape) == shape, f"update must have shape {shape}")
    require(positions.size <= capacity, f"the cache has room for only {capacity} tokens")
    if isinstance(positions, Tensor):
        places = positions.data
        require(((places >= 0) & (places < capacity)).all(), f"a position is not below {capacity}")
        require(len(np.unique(places)) == len(places), "positions must differ")
    return {"output": cache.like()}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Nothing is computed. A float32 update is rounded to the nearest value, ties to even."""
    _infer(case.inputs, case.attrs)
    cache, update = case.inputs["cache"], case.inputs["update"]
    value, bound, new = cache.real().copy(), np.zeros(cache.shape), update.real()
    before = (slice(None),) * (case.attrs["axis"] % cache.rank)
    places: tuple[Any, ...] = (*before, case.inputs["positions"].data)
    value[places] = new
    if update.dtype != cache.dtype:
        # Twice, because the value that it is compared with has been rounded.
        bound[places] = 2 * arithmetic_for(cache.dtype, contract).flush_error(new)
    return {"output": Expected(value, bound, exact=True)}


def _positions(order: str, count: int, capacity: int) -> list[int]:
    room = capacity - count
    start = {"from_the_start": 0, "to_the_end": room, "wrapped": capacity - count // 2}
    if order in start:
        return [(start[order] + token) % capacity for token in range(count)]
    if order == "spaced":
        return [token * capacity // count for token in range(count)]
    if order == "shuffled":
        return sorted(_positions("spaced", count, capacity), key=lambda x: (x + 1) * 0.618034 % 1)
    # Far along, where an offset is large. Without room, only an order can differ.
    patterns = runs(count, max(room - 5, room // 2))
    return patterns[order if room or order not in ("stray", "gap") else "swapped"]


def _test(
    dtype: str, form: Form, update: str, order: str, room: int, t: int, d: int
) -> dict[str, Any]:
    """t tokens of depth d, in a cache with room for more."""
    fills = [uniform(-8, 8), {"kind": "special_values", "low": -8, "high": 8}]
    new: dict[str, Any] = {"shape": shaped(form.letters, n=t, d=d)}
    if update == "from_float32":
        step = 2 * PRECISION[dtype].unit_roundoff
        ties = {"kind": "rounding_boundaries", "step": step, "low": -2, "high": 2}
        fills = [ties, {"kind": "wide_range", "min_exponent": -26, "max_exponent": 17}, *fills]
        new["dtype"] = "float32"
    inputs = {
        "cache": {
            "dtype": dtype,
            "shape": shaped(form.letters, n=t + room, d=d),
            "fill": "uniform",
        },
        "update": new | {"fill": {"kind": "patchwork", "fills": fills}},
        "positions": {"dtype": "int32", "data": _positions(order, t, t + room)},
    }
    return {"inputs": inputs, "attrs": {"axis": form.axes[0]}}


CACHE_UPDATE = Operator(
    name="cache_update",
    summary="cache, with its slice at each of the positions replaced by one of update's",
    inputs=(
        Input("cache", "Rank 1 or more."),
        Input(
            "update",
            "Like cache, with a slice for each position. As float32, it is rounded to nearest.",
        ),
        Input("positions", "1-D int32. They differ, and lie within the cache."),
    ),
    attrs={"axis": Attr("int", -2, "That of the tokens. Negative counts from the end.")},
    dtypes=ALL_FLOATS,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=ALL_FLOATS,
        axes={
            "form": forms(
                rows=("nd", (0,)),
                heads_first=("23nd", (-2,)),
                tokens_first=("1n3d", (1,)),
                transposed=("12dn", (-1,)),
                leading=("n2d", (-3,)),
                batched=("2n2d", (1,)),
            ),
            "update": Choices(
                {"alike": "alike", "from_float32": Option("from_float32", dtypes=ALL_FLOATS[1:])}
            ),
            "order": words(*RUNS, "from_the_start", "to_the_end", "wrapped", "spaced", "shuffled"),
            "room": Choices({"roomy": 9, "tight": 1, "full": 0}),
            "t": Sizes((1, 2, 4, 7, 8, 16, 33, 70, 260), overhead=9),
            "d": Sizes((1, 3, 4, 8, 12, 19, 24, 32, 64, 128, 263)),
        },
        paths=("update",),
        layers=(
            Layers(24, room="roomy", t=(4, 8, 9, 16, 19, 35), d=(8, 16, 20, 32, 64, 128)),
            # Offsets, and then positions, past 16 bits.
            Layers(6, room=Choices({"long": 600}), t=(1, 1, 5), d=(64, 128)),
            Layers(2, form="rows", room=Choices({"longest": 66_000}), t=(1, 5), d=(1, 2)),
            Layers(2, form=("rows", "transposed"), room="roomy", t=(3, 1030), d=(9, 35)),
            Layers(2, form=("rows", "leading"), room="roomy", t=(1, 3), d=(1030, 4103)),
        ),
        repeats=20,
        usual=4_000,
        most=30_000,
    ),
    in_place="cache",
    suite=2,
)
