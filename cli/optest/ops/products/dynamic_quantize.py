"""Quantising activations as a step of its own, with scales found from the data."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ALL_FLOATS, INTEGER_RANGE, Array
from optest.ops.common.axes import shaped
from optest.ops.common.data import Fill, fill_choices, in_turn, uniform
from optest.ops.products.mixed_matmul_space import activations
from optest.ops.products.quantiser import (
    BLOCK_SIZE,
    SCHEMES,
    SCHEMES_DOC,
    check_block_size,
    has_no_scale,
    near_a_tie,
    quantised,
)
from optest.ops.rounding import arithmetic_for, finite_part
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    require(x.rank >= 1 and x.shape[-1] > 0, "input needs a last axis that is not empty")
    check_block_size(x, attrs)
    is_symmetric = attrs["quantize"] == "symmetric"
    require(not (is_symmetric and attrs["unsigned"]), "symmetric codes are signed")
    grid = (*x.shape[:-1], x.shape[-1] // (attrs["block_size"] or x.shape[-1]))
    codes = "qasymm8" if attrs["unsigned"] else "qasymm8_signed"
    return {
        "output": TensorInfo(dtype=codes, shape=x.shape),
        "scales": TensorInfo(dtype=attrs["scale_type"], shape=grid),
        "zero_points": TensorInfo(dtype="int32", shape=grid),
    }


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each code is the nearest, but either way beside a tie. It moves with its zero point.

    A block of zeros has no scale of its own: libraries give it 0 or 1, and any zero point.
    """
    x, is_symmetric = case.inputs["input"], case.attrs["quantize"] == "symmetric"
    arithmetic = arithmetic_for(x.dtype, contract)
    scales, steps, zeros, error = quantised(finite_part(x.real()), case.attrs, arithmetic)
    unknown = has_no_scale(x.real(), scales, arithmetic)
    if not is_symmetric:
        unknown |= scales == 0
        zeros = zeros + INTEGER_RANGE[case.outputs["output"].dtype][0]
    # A zero point may be added before the rounding, or found from the upper end of the range.
    in_steps = 127 * error if is_symmetric else 2 * 255 * error
    results: dict[str, tuple[Array, Array | float, bool]] = {
        "output": (steps + np.rint(zeros), in_steps + near_a_tie(zeros, in_steps), True),
        "scales": (scales, np.where(scales == 0, 1, scales * error), False),
        "zero_points": (zeros, in_steps, True),
    }
    expected = {}
    for name, (value, bound, exact) in results.items():
        bounds = np.broadcast_to(np.where(unknown, np.inf, bound), value.shape)
        shape = case.outputs[name].shape
        expected[name] = Expected(value.reshape(shape), bounds.reshape(shape), exact)
    return expected


def _kinds(length: int, is_half: bool) -> dict[str, Fill]:
    """For rows or blocks of this length. `is_half` keeps values and scales within float16."""
    tiny, huge = (2.0**-11, 60_000) if is_half else (1e-25, 1e25)
    peak = {"kind": "outlier", "at": "random", "low": -1, "high": 1}
    return {
        "uniform": uniform(-4, 4),
        "last": peak | {"value": 30, "at": "last"},
        "negative": uniform(-4, -1),
        "peak": peak | {"value": 3},
        "tiny": uniform(-tiny, tiny),
        "zeros": {"kind": "constant", "value": 0},
        "trough": peak | {"value": -3},
        "positive": uniform(1, 4),
        "huge": uniform(-huge, huge),
        "last_trough": peak | {"value": -30, "at": "last"},
        "levels": {"kind": "blocks", "length": min(length // 4 + 1, 32), "low": -4, "high": 4},
        "constant": {"kind": "constant"},
        "first": peak | {"value": -9, "at": "first"},
    }


def _test(
    dtype: str, form: dict[str, Any], shape: str, m: int, k: int, fill: str
) -> dict[str, Any]:
    """k is rounded up to whole blocks."""
    block_size = form.get("block_size", 0)
    k += -k % (block_size or 1)
    if fill == "exact":
        data = activations(fill, form["quantize"], block_size, 127)
    else:
        data = in_turn(fill, _kinds(k, "float16" in (dtype, form.get("scale_type"))), (-1,))
    if fill == "nan":
        # A row with a NaN is not judged, so the first has none.
        data["fills"].reverse()
    x = {"dtype": dtype, "shape": shaped(shape, m=m, k=k), "fill": data}
    return {"inputs": {"input": x}, "attrs": form}


def _rare(quantize: str, block_size: int, **attrs: Any) -> Option:
    return Option({"quantize": quantize, "block_size": block_size, **attrs}, weight=0)


_FORMS = Choices(
    {
        "q8_0": {"quantize": "symmetric", "block_size": 32, "scale_type": "float16"},
        "q8_k": {"quantize": "symmetric", "block_size": 256},
        "symmetric": {"quantize": "symmetric"},
        "asymmetric": {"quantize": "asymmetric"},
        "unsigned": {"quantize": "asymmetric", "unsigned": True},
        "symmetric_by32": _rare("symmetric", 32),
        "symmetric_by20": _rare("symmetric", 20),
        "symmetric_by128": _rare("symmetric", 128, scale_type="float16"),
        "asymmetric_by32": _rare("asymmetric", 32),
        "asymmetric_half": _rare("asymmetric", 0, scale_type="float16"),
        "unsigned_by16": _rare("asymmetric", 16, unsigned=True, scale_type="float16"),
        "unsigned_by64": _rare("asymmetric", 64, unsigned=True),
    }
)
_FIRST_KINDS = ("uniform", "last", "negative", "tiny", "trough", "huge", "levels")

DYNAMIC_QUANTIZE = Operator(
    name="dynamic_quantize",
    summary="8-bit codes, with a scale and a zero point for each row or block",
    inputs=(Input("input", "[..., length]. The scales and zero points are [..., blocks]."),),
    outputs=("output", "scales", "zero_points"),
    attrs={
        "quantize": Attr("choice", "symmetric", SCHEMES_DOC, SCHEMES),
        "block_size": BLOCK_SIZE,
        "unsigned": Attr("bool", False, "The codes are from 0 to 255, not from −128 to 127."),
        "scale_type": Attr(
            "choice", "float32", "Codes come from the unrounded scale.", ("float32", "float16")
        ),
    },
    dtypes=ALL_FLOATS,
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=ALL_FLOATS,
        axes={
            "form": _FORMS,
            "shape": Choices({"rows": "mk", "tokens": Option("2mk", 2)}),
            "m": Sizes((1, 2, 4, 7, 16, 67)),
            "k": Sizes((1, 3, 4, 8, 12, 17, 24, 32, 44, 64, 96, 131, 512, 1030, 4103)),
            "fill": fill_choices(*_FIRST_KINDS, "exact"),
        },
        paths=("form",),
        layers=(
            # Enough rows for every kind of data.
            Layers(16, m=(13, 16), k=(16, 20, 35, 64, 128, 160, 263), fill=_FIRST_KINDS),
            Layers(6, shape="rows", m=(4, 5), k=(1024, 2079, 4352), fill=_FIRST_KINDS),
            Layers(1, form=("symmetric", "asymmetric"), shape="rows", k=66_000, fill="last"),
        ),
        repeats=10,
    ),
    suite=2,
)
