"""Activations and windows, as the schema's option tables state them."""

import math
from collections.abc import Sequence
from typing import Any

from flatbuffer_model.node import lacks
from optest import Case

# The values of the schema's ActivationFunctionType and Padding.
NAMED_ACTIVATIONS = {"none": 0, "relu": 1, "relu1": 2, "relu6": 3, "tanh": 4}
_CLAMPS = {
    (-math.inf, math.inf): "none",
    (0, math.inf): "relu",
    (-1, 1): "relu1",
    (0, 6): "relu6",
}
_SAME, _VALID = 0, 1


def fused_activation(case: Case) -> dict[str, int]:
    low, high = case.attrs["activation"]
    lacks((low, high) not in _CLAMPS, f"fused clamp to [{low:g}, {high:g}]")
    return {"fusedActivationFunction": NAMED_ACTIVATIONS[_CLAMPS[low, high]]}


def require_channels_last(case: Case) -> None:
    lacks(case.attrs["layout"] != "nhwc", "NCHW layout")


def require_last_axis(case: Case) -> None:
    last = (-1, case.inputs["input"].rank - 1)
    lacks(case.attrs["axis"] not in last, f"{case.op} along any axis but the last")


def pair(case: Case, name: str) -> tuple[Any, Any]:
    lacks(len(case.attrs[name]) != 2, f"{name} other than [height, width]")
    height, width = case.attrs[name]
    return height, width


def sliding(case: Case, window: Sequence[int]) -> dict[str, int]:
    """The options that convolution and pooling share."""
    require_channels_last(case)
    height, width = pair(case, "strides")
    options = {"padding": _padding(case, window), "strideH": height, "strideW": width}
    return options | fused_activation(case)


def is_padded(case: Case, window: Sequence[int]) -> bool:
    return _padding(case, window) == _SAME and any(_same_pads(case, window))


def _padding(case: Case, window: Sequence[int]) -> int:
    scheme, pads = case.attrs["padding"], list(case.attrs["pads"])
    if pads == [0, 0, 0, 0]:
        return _SAME if scheme == "same" else _VALID
    as_same = scheme == "explicit" and pads == _same_pads(case, window)
    lacks(not as_same, "explicit padding, other than that of `same` or `valid`")
    return _SAME


def _same_pads(case: Case, window: Sequence[int]) -> list[int]:
    """[top, left, bottom, right]."""
    lengths, attrs = case.inputs["input"].shape[1:3], case.attrs
    axes = zip(lengths, window, attrs["strides"], attrs["dilations"], strict=False)
    totals = [
        max((taps - 1) * dilation - (length - 1) % max(stride, 1), 0)
        for length, taps, stride, dilation in axes
    ]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]
