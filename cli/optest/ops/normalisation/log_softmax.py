"""The logarithm of softmax along one axis."""

from dataclasses import replace
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, INTEGER_RANGE
from optest.ops.common.axes import ALONG_AN_AXIS
from optest.ops.common.data import (
    INPUT_SCALES,
    KINDS,
    Scales,
    fill_choices,
    requantised,
    scale_choices,
)
from optest.ops.elementwise.shared import exp_error, major, stored_in
from optest.ops.normalisation.softmax import SOFTMAX, softmax_test
from optest.ops.rounding import arithmetic_for, exact_where_special
from optest.ops.signature import Attrs, Expected, Input, Inputs
from optest.ops.space import Choices, Layers, Sizes, Space


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    output = SOFTMAX.infer(inputs, attrs)["output"]
    if output.dtype in ASYMMETRIC:
        output = output.like(scale=2**-4, zero_point=INTEGER_RANGE[output.dtype][1])
    return {"output": output}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """y = t − log Σ exp(t), where t = beta · (x − max x) and the sum has n terms.

    The sum errs as softmax's does, and the logarithm makes that relative error an absolute one.
    It adds its own, and t has two roundings. A kernel may add it to beta · max x before it
    subtracts, which rounds once more.
    """
    tensor, axis, beta = case.inputs["input"], case.attrs["axis"], case.attrs["beta"]
    x = tensor.real()
    if x.size == 0:
        return {"output": Expected(x)}
    arithmetic = arithmetic_for(tensor.dtype, contract)
    u, n = arithmetic.u, x.shape[axis]
    peak = x.max(axis, keepdims=True)
    t = beta * (x - peak)
    total = np.exp(t).sum(axis, keepdims=True)
    value = t - np.log(total)

    of_t = 2 * u * (np.abs(t) + beta * np.abs(x)) + 2 * beta * arithmetic.worst_flush_error(x)
    highest = np.exp(t + np.where(np.isfinite(t), of_t + exp_error(t, arithmetic), 0))
    of_sum = np.log(highest.sum(axis, keepdims=True) / total)
    of_sum += (n - 1) * (arithmetic.function + 2 * u + 2 * arithmetic.smallest_normal)
    of_log = (np.log(total) + 1) * (arithmetic.function + u) + 2 * u * beta * np.abs(peak)
    bound = exact_where_special(value, of_t + of_sum + of_log)
    bound = arithmetic.unless_overflow(bound, np.maximum(beta * np.abs(x), np.abs(t)))
    return {"output": stored_in(case.outputs["output"], Expected(value, bound))}


def _test(dtype: str, scales: Scales | None, **point: Any) -> dict[str, Any]:
    outputs = requantised(dtype, scales, 2**-4) if scales and scales.ratio else {}
    return softmax_test(dtype, scales=scales, **point) | {"outputs": outputs}


_SCALES = scale_choices(
    **{word: option.value for word, option in INPUT_SCALES.options.items()},
    finer=Scales(0.009, 133, 0.6, 255),
    coarser=Scales(0.4, 100, 5, 230),
)

LOG_SOFTMAX = replace(
    SOFTMAX,
    name="log_softmax",
    summary="beta · x − log Σ exp(beta · x), along one axis",
    inputs=(
        Input(
            "input", "Rank 1 or more. A quantised output spans −16 to 0 unless it says otherwise."
        ),
    ),
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=SOFTMAX.dtypes,
        axes={
            "form": major(ALONG_AN_AXIS, "rows", "columns", "nchw"),
            "m": Sizes((1, 3, 4, 9, 16, 35)),
            "n": Sizes((1, 2, 3, 4, 8, 10, 16, 24, 29, 64, 77, 127, 256, 541, 1000, 2079, 4103)),
            "beta": Choices({"beta1": 1.0, "beta0p125": 0.125, "beta2p7": 2.7}),
            "fill": fill_choices(*KINDS[:6], "peaks", for_floats=("infinite",)),
            "scales": _SCALES,
        },
        paths=("form",),
        layers=(
            Layers(4, form="rows", m=9, n=(1024, 1053, 2079), fill=("uniform", "blocks")),
            Layers(3, form=("columns", "middle"), m=(19, 64, 71), n=(21, 64, 263)),
            Layers(2, form=("rows", "columns"), m=(263, 1030), n=(2, 4, 10)),
            # A vocabulary, whose sum passes 16 bits.
            Layers(2, form="rows", m=2, n=(32000, 70001), fill=("negative", "high")),
        ),
        most=9_000,
    ),
    draw=None,
    aliases=("logsoftmax",),
    suite=2,
)
