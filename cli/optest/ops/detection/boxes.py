"""Boxes as (left, top, right, bottom), and the sample that each belongs to."""

from collections.abc import Sequence
from random import Random
from typing import Any

from optest.model.types import FLOATS
from optest.ops.signature import Inputs, require

# Quantised corners are in eighths of a pixel.
STEP = 0.125
BOX_TYPES = f"Of the first input's type or, if that is quantised, qasymm16 with scale {STEP}."


def check_boxes(inputs: Inputs, lead_dtype: str, per_row: int) -> int:
    """The number of rows. Raises Rejected."""
    boxes, batches = inputs["boxes"], inputs["batches"]
    dtype, scale = (lead_dtype, 1) if lead_dtype in FLOATS else ("qasymm16", STEP)
    require(boxes.dtype == dtype, f"boxes must be {dtype}")
    require(
        (boxes.scale, boxes.zero_point) == (scale, 0), f"boxes need scale {scale} and no offset"
    )
    require(boxes.shape[1:] == (4 * per_row,), f"boxes must have shape [rows, {4 * per_row}]")
    require(batches.dtype == "int32", "batches must be int32")
    require(batches.shape == boxes.shape[:1], f"batches must have shape [{boxes.shape[0]}]")
    return boxes.shape[0]


def drawn_box(random: Random, height: float, width: float) -> list[int]:
    """In steps. It is within an image, and not empty."""
    (left, right), (top, bottom) = (_span(random, int(n / STEP)) for n in (width, height))
    return [left, top, right, bottom]


def box_tensor(dtype: str, rows: int, steps: Sequence[int]) -> dict[str, Any]:
    shape = [rows, len(steps) // rows]
    if dtype in FLOATS:
        return {"dtype": dtype, "shape": shape, "data": [step * STEP for step in steps]}
    return {"dtype": "qasymm16", "shape": shape, "scale": STEP, "data": list(steps)}


def _span(random: Random, length: int) -> tuple[int, int]:
    """Most reach over the middle, so that they overlap. Only `random()` is stable in Python."""
    start = int(random.random() ** 2 * length)
    return start, length - int(random.random() ** 2 * (length - start))
