"""Conversions between real and quantised values: quantize and dequantize."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, PER_CHANNEL, QUANTISED
from optest.ops.common.axes import shaped
from optest.ops.common.data import (
    INPUT_SCALES,
    SCALES,
    Scales,
    channel_scales,
    quantisation,
    requantised,
)
from optest.ops.elementwise.shared import POINTWISE_AXES, pointwise_tensor, stored_in, unfolded_size
from optest.ops.rounding import arithmetic_for, exact_where_special
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer_quantize(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    return {"output": TensorInfo(dtype="qasymm8", shape=x.shape) if x.dtype in FLOATS else x.like()}


def _quantize(case: Case, contract: Contract) -> dict[str, Expected]:
    """q = x / scale + zero_point takes a division, and an addition that may precede the rounding.

    Rounding is all that this operator does, so a float must go to the nearest step, with either
    tie rule. A quantised input may be rescaled in fixed point, and gets the usual step.
    """
    tensor, output = case.inputs["input"], case.outputs["output"]
    arithmetic = arithmetic_for(tensor.dtype, contract)
    x = tensor.real()
    size = unfolded_size(tensor)
    # 256 steps cover the zero point, a half added before truncation and a shift to unsigned.
    bound = size * arithmetic.division + 2 * arithmetic.u * (size + 256 * output.scale)
    bound = exact_where_special(x, np.asarray(bound + arithmetic.flush_error(x)))
    nearest = tensor.dtype in FLOATS and contract.quantised_steps == 1
    return {"output": stored_in(output, Expected(x, bound, exact=nearest))}


def _quantize_test(
    dtype: str, to: str, shape: str, m: int, n: int, fill: str, scales: Scales
) -> dict[str, Any]:
    output = quantisation(to, scales)
    if dtype in ASYMMETRIC:
        output = requantised(to, scales, scales.scale)["output"]
    x = pointwise_tensor(dtype, shaped(shape, m=m, n=n), fill, scales, output["scale"])
    return {"inputs": {"input": x}, "outputs": {"output": {"dtype": to, **output}}}


def _infer_dequantize(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    return {"output": TensorInfo(dtype="float32", shape=inputs["input"].shape)}


def _dequantize(case: Case, contract: Contract) -> dict[str, Expected]:
    """(q − zero_point) · scale is rounded once; q · scale − zero_point · scale rounds each term.

    In float16 arithmetic the scale is rounded too, and may be subnormal.
    """
    tensor, output = case.inputs["input"], case.outputs["output"]
    arithmetic = arithmetic_for(output.dtype, contract)
    x = tensor.real()
    if tensor.dtype in FLOATS:
        return {"output": Expected(x, arithmetic_for(tensor.dtype, contract).flush_error(x), True)}
    size = unfolded_size(tensor) if tensor.zero_point else np.abs(x)
    if output.dtype == "float16" == contract.accumulate:
        steps = 2 * 256**tensor.data.itemsize
        bound = 2 * arithmetic.u * size + steps * arithmetic.underflow
    else:
        bound = arithmetic.u * size * bool(tensor.zero_point) + 2 * arithmetic.underflow
    return {"output": Expected(x, bound)}


def _dequantize_test(
    dtype: str, to: str, shape: str, m: int, n: int, fill: str, scales: Scales | None, axis: int
) -> dict[str, Any]:
    x = pointwise_tensor(dtype, shaped(shape, m=m, n=n), fill, scales)
    if dtype == PER_CHANNEL:
        x |= {"scale": channel_scales(0.05, x["shape"][axis]), "channel_axis": axis}
    return {"inputs": {"input": x}, "outputs": {"output": {"dtype": to}}}


def _later_dequantize_test(
    dtype: str, to: str, shape: str, m: int, n: int, fill: str, scale: float, zero: int | None
) -> dict[str, Any]:
    x = pointwise_tensor(dtype, shaped(shape, m=m, n=n), fill, None)
    x |= {"scale": scale, "zero_point": zero or 0}
    return {"inputs": {"input": x}, "outputs": {"output": {"dtype": to}}}


_TO_BYTES = Choices({f"to_{dtype}": dtype for dtype in ASYMMETRIC})
_TO_FLOATS = Choices({"to_float32": "float32", "to_float16": Option("float16", 1, QUANTISED)})
_CHANNEL_AXES = Choices(
    {
        word: Option(axis, 1, (PER_CHANNEL,))
        for word, axis in (("first", 0), ("second", 1), ("last", -1))
    }
)
_ANY_SCALES = Choices({word: option.value for word, option in SCALES.options.items()})
_LATER_TYPES = ("qsymm8", "qsymm16", "qasymm16")
_ZEROS = {"zp0": 0, "zpmid": 32768, "zpodd": 30001, "zphigh": 65535}
_LATER_SPACE = Space(
    build=_later_dequantize_test,
    dtypes=_LATER_TYPES,
    axes={
        "to": Choices({f"to_{dtype}": dtype for dtype in FLOATS}),
        "shape": POINTWISE_AXES["shape"],
        "m": Sizes((1, 2, 5)),
        "n": Sizes((1, 3, 4, 8, 12, 15, 16, 24, 29, 64, 77, 127, 512, 541, 2079)),
        "fill": words("uniform", "ends", "small", "wide"),
        # Float16 holds neither the finest of these nor most 16-bit codes.
        "scale": Choices({"usual": 0.013, "q15": 2**-15, "fine": 1.1e-6, "one": 1, "coarse": 1.9}),
        "zero": Choices({word: Option(x, dtypes=("qasymm16",)) for word, x in _ZEROS.items()}),
    },
    paths=("to",),
    layers=(Layers(10, m=5, n=(61, 64, 263)), Layers(1, m=7, n=9403)),
    repeats=16,
    most=5_000,
)

QUANTIZE = Operator(
    name="quantize",
    summary="round(x / scale) + zero_point, saturated; NaN is unspecified",
    inputs=(
        Input("input", "Any rank. Give the output's type, scale and zero point in `outputs`."),
    ),
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer_quantize,
    reference=_quantize,
    space=Space(
        build=_quantize_test,
        dtypes=(*FLOATS, *ASYMMETRIC),
        axes={"to": _TO_BYTES} | POINTWISE_AXES | {"scales": _ANY_SCALES},
        paths=("to",),
        repeats=36,
    ),
    requantises=True,
    output_dtypes=ASYMMETRIC,
    aliases=("quantise",),
)
DEQUANTIZE = Operator(
    name="dequantize",
    summary="(q − zero_point) · scale",
    inputs=(Input("input", "Any rank. The output is float32, or float16 if `outputs` says so."),),
    dtypes=(*QUANTISED, "float16"),
    later_dtypes=_LATER_TYPES,
    later_space=_LATER_SPACE,
    infer=_infer_dequantize,
    reference=_dequantize,
    space=Space(
        build=_dequantize_test,
        dtypes=(*QUANTISED, "float16"),
        axes={"to": _TO_FLOATS} | POINTWISE_AXES | {"scales": INPUT_SCALES, "axis": _CHANNEL_AXES},
        paths=("to",),
        repeats=24,
    ),
    output_dtypes=FLOATS,
    aliases=("dequantise",),
)
