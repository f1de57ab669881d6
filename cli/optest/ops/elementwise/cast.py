"""A change of type that keeps each stored number, whatever the scales and zero points."""

import math
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, ASYMMETRIC, FLOATS, INTEGER_RANGE, PRECISION, TYPES
from optest.ops import slabs
from optest.ops.common.data import (
    INFINITY,
    NAN,
    Fill,
    Scales,
    fill_choices,
    on_grid,
    quantisation,
    uniform,
)
from optest.ops.elementwise.shared import interleaved, octaves, one_of, signed
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator
from optest.ops.space import Choices, Layers, Sizes, Space

_TYPES = (*FLOATS, "bfloat16", *ASYMMETRIC, "int32", "int64", "bool")


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    return {"output": TensorInfo(dtype=attrs["to"], shape=inputs["input"].shape)}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """A float goes to the nearest float, ties to even, and toward zero to an integer."""
    tensor, output = case.inputs["input"], case.outputs["output"]
    x = tensor.data.astype(np.float64)
    flushed = np.asarray(arithmetic_for(tensor.dtype, contract).flush_error(x))
    if output.dtype in ALL_FLOATS:
        # An integer may pass through float32, and be rounded twice.
        return {"output": Expected(x, flushed, exact=tensor.dtype in ALL_FLOATS)}
    if output.dtype == "bool":
        return {"output": Expected(np.asarray(x != 0, float), np.where(flushed, np.inf, 0), True)}
    stored = np.clip(np.trunc(x), *INTEGER_RANGE[output.dtype])
    # The range that optest gives int64 is not the one at which it saturates.
    saturates = case.attrs["saturate"] and output.dtype != "int64"
    is_defined = ~np.isnan(x) if saturates else stored == np.trunc(x)
    value = np.where(is_defined, (stored - output.zero_point) * output.scale, 0)
    return {"output": Expected(value, np.where(is_defined, 0, np.inf), exact=True)}


def _kinds(dtype: str, to: str, low: float, high: float) -> dict[str, Fill]:
    """Numbers from `low` to `high`. A cast goes through the types between, and each has limits."""
    is_real = dtype in ALL_FLOATS
    powers = [2.0**bits for bits in (0, 7, 8, 11, 15, 16, 24, 31, 32, 40)]
    steps = (-1, -0.5, 0, 0.5, 1) if is_real else (-1, 0, 1)
    edges = [x for x in signed(*(x + step for x in powers for step in steps)) if low <= x <= high]
    top = min(math.frexp(high)[1] - 1, 127)
    kinds: dict[str, Fill] = {
        "small": {"kind": "exact_sum", "low": max(low, -3), "high": min(high, 3)},
        "bytes": uniform(max(low, -300), min(high, 300)),
        "edges": one_of(edges),
        "wide": uniform(max(low, -(2**52)), min(high, 2**52)),
        # Only their upper bits are set.
        "powers": one_of([x for x in (*signed(0, *powers), low, high) if low <= x <= high]),
    }
    if dtype in ("bool", *ASYMMETRIC):
        return kinds
    kinds["octaves"] = octaves(-2 if is_real else 0, top, signed=low < 0)
    kinds["fine"] = kinds["edges"]
    if is_real and to in ("bool", *ALL_FLOATS):
        # Subnormal in either type.
        kinds["fine"] = octaves(-26, -13) if "float16" in (dtype, to) else octaves(-149, -125)
    if to in ALL_FLOATS and (whole := 2 ** PRECISION[to].bits) < high / 2:
        # Every other one is a tie, which goes to the even neighbour.
        kinds["bytes"] = on_grid(whole, 2 * whole, 1)
    return kinds


def _test(dtype: str, to: str, saturate: bool, n: int, fill: str) -> dict[str, Any]:
    """Only a cast that saturates gets values that do not fit. The quantisations must be ignored."""
    is_cut = to != "bool" and not (saturate and to != "int64")
    limits = [TYPES[name].limits for name in ((dtype, to) if is_cut else (dtype,))]
    kinds = _kinds(dtype, to, max(x[0] for x in limits), min(x[1] for x in limits))
    if fill == "nan" and not (is_cut and to in INTEGER_RANGE):
        kinds["small"] = one_of([NAN, INFINITY, -INFINITY])
    shape = [len(kinds), n] if fill == "rows" else [n]
    data = interleaved("small" if fill == "rows" else "mixed", kinds)
    x = {"dtype": dtype, "shape": shape, "fill": data}
    return {
        "inputs": {"input": x | quantisation(dtype, Scales(0.5, 100))},
        "attrs": {"to": to, "saturate": saturate},
        "outputs": {"output": quantisation(to, Scales(4, 30))},
    }


CAST = Operator(
    name="cast",
    summary="each stored number in another type; an integer truncates, and a bool is x ≠ 0",
    inputs=(Input("input", "Any rank. Its scale and zero point, and the output's, are ignored."),),
    attrs={
        "to": Attr("choice", doc="The output's type.", choices=_TYPES),
        "saturate": Attr(
            "bool",
            False,
            "A number beyond an integer type of up to 32 bits gives its nearest end, as in NNAPI. "
            "Otherwise the result is unspecified, as it always is for NaN.",
        ),
    },
    dtypes=_TYPES,
    infer=_infer,
    cuts=slabs.pointwise,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=_TYPES,
        axes={
            "to": Choices({f"to_{dtype}": dtype for dtype in _TYPES}),
            "saturate": Choices({"fitting": False, "saturating": True}),
            "n": Sizes((15, 29, 32, 77, 127, 317)),
            "fill": fill_choices("rows", "mixed"),
        },
        paths=("to",),
        layers=(Layers(4, n=(1, 3, 4, 8), fill="mixed"), Layers(1, n=4291, fill="mixed")),
        repeats=4,
    ),
    requantises=True,
    suite=2,
)
