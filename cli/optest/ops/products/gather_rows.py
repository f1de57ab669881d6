"""An embedding: rows of narrow weights, as float32."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, Tensor, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS
from optest.ops.common.data import Fill, uniform
from optest.ops.common.runs import RUNS, runs
from optest.ops.products.mixed_matmul_space import (
    WEIGHT_TYPES,
    WITH_HALF_SCALES,
    block_of,
    weights_of,
)
from optest.ops.rounding import arithmetic_for, finite_part
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    table, indices = inputs["input"], inputs["indices"]
    require(table.rank == 2, f"input needs rank 2, not {table.rank}")
    require(table.size > 0, "input must not be empty")
    require(table.channel_axis == 0, "input needs channel_axis 0")
    require(indices.dtype == "int32", f"indices must be int32, not {indices.dtype}")
    rows, length = table.shape
    if isinstance(indices, Tensor):
        for index in indices.data[(indices.data < 0) | (indices.data >= rows)][:1]:
            require(False, f"index {index} is out of range for {rows} rows")
    return {"output": TensorInfo(dtype="float32", shape=(*indices.shape, length))}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each part of a value is a product of up to three factors, and a subtraction joins them."""
    _infer(case.inputs, case.attrs)
    table, indices = case.inputs["input"], case.inputs["indices"].data
    terms = np.array([term[indices] for term in table.terms()])
    value, arithmetic = terms.sum(0), arithmetic_for(table.dtype, contract)
    if table.dtype in ALL_FLOATS:
        return {"output": Expected(terms[0], arithmetic.flush_error(value), exact=True)}
    bound = np.abs(finite_part(terms)).sum(0) * arithmetic.roundings(2) + arithmetic.underflow
    return {"output": Expected(value, bound)}


def _table(dtype: str, n: int, k: int, block: int, fill: str) -> dict[str, Any]:
    if dtype in ALL_FLOATS:
        lowest, highest = (-24, 15) if dtype == "float16" else (-126, 127)
        fills: dict[str, Fill] = {
            "extremes": {"kind": "special_values"},
            "tiny": {"kind": "wide_range", "min_exponent": lowest, "max_exponent": 0},
            "huge": {"kind": "wide_range", "min_exponent": 0, "max_exponent": highest},
        }
        data = fills.get(fill, uniform(-4, 4))
        return {"dtype": dtype, "shape": [n, k], "fill": data, "constant": True}
    tiny, huge = (-20, 13) if dtype in WITH_HALF_SCALES else (-60, 60)
    unit = 2.0 ** {"tiny": tiny, "huge": huge}.get(fill, -7)
    if fill in ("tiny", "huge"):
        fill = "float_scales" if dtype in _CHOSEN else "uniform"
    return weights_of(dtype, n, k, block, fill, unit)


def _test(
    dtype: str, block: int | None, order: str, m: int, n: int, k: int, fill: str = "uniform"
) -> dict[str, Any]:
    """m indices into n rows of k, rounded up to whole blocks."""
    block = block_of(dtype, block)
    k += -k % block
    shape = [2, math.ceil(m / 2)] if m > 8 else [m]
    fills: dict[str, Fill] = {
        "random": uniform(0, n - 1),
        "backward": {"kind": "ramp", "start": n - 1, "step": -1, "period": n},
        # A kernel may copy a row that it has just converted.
        "repeated": {"kind": "choice", "values": [0, n // 2, n - 1]},
    }
    indices: dict[str, Any] = {"dtype": "int32", "shape": shape}
    if order in fills:
        indices["fill"] = fills[order]
    else:
        indices["data"] = [row % n for row in runs(math.prod(shape), n // 3)[order]]
    return {"inputs": {"input": _table(dtype, n, k, block, fill), "indices": indices}}


_CHOSEN = ("qsymm4_per_block", "qasymm4_per_block")

GATHER_ROWS = Operator(
    name="gather_rows",
    summary="input[indices], as float32",
    inputs=(Input("input", "[rows, length]."), Input("indices", "int32, from 0, of any shape.")),
    dtypes=WEIGHT_TYPES,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=WEIGHT_TYPES,
        axes={
            "block": Choices({f"by{size}": Option(size, dtypes=_CHOSEN) for size in (16, 32, 128)}),
            "order": words("random", "repeated", *RUNS),
            "m": Sizes((1, 2, 4, 7, 10, 36)),
            "n": Sizes((1, 5, 33, 70)),
            "k": Sizes((1, 7, 12, 24, 32, 67, 96, 160, 256, 512, 800), overhead=32),
            "fill": words("uniform", "extremes", "pruned", "tiny", "huge"),
        },
        layers=(
            # A row that starts more than 64 KiB into the table.
            Layers(1, order="backward", m=3, n=300, k=512, fill="uniform"),
            Layers(4, m=(4, 5, 8, 18), n=33, k=(64, 128, 288, 512)),
            Layers(2, m=(3, 4), n=5, k=(1280, 2304, 4352)),
            Layers(1, order="random", m=(132, 264), n=40, k=32, fill="uniform"),
        ),
        repeats=12,
        usual=10_000,
        most=100_000,
    ),
    aliases=("get_rows",),
    suite=2,
)
