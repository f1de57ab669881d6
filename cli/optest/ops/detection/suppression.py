"""Non-maximum suppression: the boxes that no better box of their class overlaps too much."""

import math
from collections.abc import Iterable
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, INTEGER_RANGE, Array
from optest.ops.detection.boxes import BOX_TYPES, STEP, box_tensor, check_boxes, drawn_box
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require, values_of
from optest.ops.space import Choices, Layers, Sizes, Space, words

_KERNELS = ("hard", "linear", "gaussian")
# Every box is compared with every other of its class when a case is planned.
_MOST_SCORES = 1 << 14
# In drawn data, no comparison is closer than this.
_MARGIN = 1e-4
# The candidates of a drawn sample. More lowered scores would seldom keep that margin.
_MOST_HARD, _MOST_SOFT = 140, 36


class _Detection(NamedTuple):
    row: int
    category: int
    score: float
    # How many times its score was lowered.
    decays: int


def _overlaps(box: Array, others: Array) -> Array:
    """Intersection over union."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(sides, 0).prod(1)
    union = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared
    return np.asarray(shared / np.where(union > 0, union, 1))


def _detect(
    scores: Array, boxes: Array, batches: Array, attrs: Attrs
) -> tuple[list[_Detection], float]:
    """In the output's order, and the smallest gap in any comparison of a computed value."""
    found, gaps = [], [np.array([math.inf])]
    limit = attrs["max_detections"] if attrs["max_detections"] >= 0 else None
    boxes = boxes.reshape(*scores.shape, 4)
    for batch in np.unique(batches):
        kept = []
        for category in range(1, scores.shape[1]):
            rows = np.flatnonzero(batches == batch)
            rows = rows[scores[rows, category] > attrs["score_threshold"]]
            left, decays = scores[rows, category], np.zeros(len(rows), int)
            while len(rows):
                best = int(left.argmax())
                kept.append(_Detection(rows[best], category, left[best], decays[best]))
                rows, left, decays = (np.delete(x, best) for x in (rows, left, decays))
                overlaps = _overlaps(boxes[kept[-1].row, category], boxes[rows, category])
                factors = _factors(overlaps, attrs)
                gaps.append(overlaps - attrs["iou_threshold"])
                gaps.append((left - kept[-1].score)[decays + kept[-1].decays > 0])
                left, decays = left * factors, decays + (factors != 1)
                gaps.append(left - attrs["decayed_threshold"])
                rows, left, decays = (x[gaps[-1] >= 0] for x in (rows, left, decays))
        kept.sort(key=lambda one: -one.score)
        lowered = [a.score - b.score for a, b in pairwise(kept) if a.decays or b.decays]
        gaps.append(np.array(lowered))
        found += sorted(kept[:limit], key=lambda one: one.category)
    return found, float(np.abs(np.concatenate(gaps)).min())


def _factors(overlaps: Array, attrs: Attrs) -> Array:
    if attrs["kernel"] == "gaussian":
        return np.asarray(np.exp(-np.square(overlaps) / attrs["sigma"]))
    lowered = 1 - overlaps if attrs["kernel"] == "linear" else 0.0
    return np.where(overlaps < attrs["iou_threshold"], 1.0, lowered)


def _detections(inputs: Inputs, attrs: Attrs) -> list[_Detection]:
    scores, boxes = (inputs[x].holding(values_of(inputs, x)).real() for x in ("scores", "boxes"))
    batches, corners = values_of(inputs, "batches"), boxes.reshape(-1, 4)
    require(np.isfinite(scores).all() and np.isfinite(boxes).all(), "the inputs must be finite")
    require((corners[:, :2] <= corners[:, 2:]).all(), "a box ends before it starts")
    require((np.diff(batches) >= 0).all(), "batches must be in rising order")
    return _detect(scores, boxes, batches, attrs)[0]


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    scores = inputs["scores"]
    require(scores.rank == 2 and scores.shape[1] > 1, "scores need two classes or more on axis 1")
    require(scores.size <= _MOST_SCORES, f"there are over {_MOST_SCORES:,} scores")
    rows = check_boxes(inputs, scores.dtype, scores.shape[1])
    require(scores.shape[0] == rows, f"scores must have {rows} rows, like boxes")
    require(attrs["kernel"] != "gaussian" or attrs["sigma"] > 0, "sigma must be above 0")
    count = len(_detections(inputs, attrs))
    return {
        "scores_out": scores.like(shape=(count,)),
        "boxes_out": inputs["boxes"].like(shape=(count, 4)),
        "classes": TensorInfo(dtype="int32", shape=(count,)),
        "batches_out": TensorInfo(dtype="int32", shape=(count,)),
    }


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Only a lowered score is computed.

    An overlap, at most 1, meets a division and some 16 roundings, as the union is at least half of
    the areas' sum. A factor has a slope of 1, or at most 1 / √sigma, and its own function's error.
    Each factor is at most 1, so their errors add, in proportion to the score at the start.
    """
    scores, boxes, batches = (case.inputs[x].real() for x in ("scores", "boxes", "batches"))
    arithmetic, attrs = arithmetic_for(case.inputs["scores"].dtype, contract), case.attrs
    table = np.array(_detections(case.inputs, attrs), float).reshape(-1, 4)
    rows, categories = table[:, :2].T.astype(np.intp)
    slope = max(attrs["sigma"] ** -0.5, 1) if attrs["kernel"] == "gaussian" else 1
    per_factor = (slope + 1) * (
        arithmetic.roundings(16) + arithmetic.division
    ) + arithmetic.function
    bound = np.abs(scores[rows, categories]) * (table[:, 3] * per_factor + arithmetic.roundings(2))
    return {
        "scores_out": Expected(table[:, 2], bound),
        "boxes_out": Expected(boxes.reshape(*scores.shape, 4)[rows, categories], exact=True),
        "classes": Expected(categories * 1.0, exact=True),
        "batches_out": Expected(batches[rows], exact=True),
    }


def _shuffled(random: Random, values: Iterable[int]) -> list[int]:
    return sorted(values, key=lambda _: random.random())


def _drawn_scores(
    random: Random, rows: int, classes: int, attrs: Attrs, *, has_ties: bool
) -> Array:
    """One sample's, in 256ths. As in a detector, all but a few of a large number are too low.

    Only scores of one class tie, since nothing says which class a limit then prefers.
    """
    floor = int(attrs["score_threshold"] * 256)
    steps = np.array([floor - int(random.random() ** 2 * floor) for _ in range(rows * classes)])
    most = _MOST_HARD if attrs["kernel"] == "hard" else _MOST_SOFT
    # The last row is among them, for a tail that is skipped.
    places = [steps.size - 1, *_shuffled(random, range(steps.size - 1))]
    levels = _shuffled(random, range(floor + 1, 256))[: min(most, steps.size - steps.size // 6)]
    steps[places[: len(levels)]] = levels
    steps = steps.reshape(rows, classes)
    if has_ties and attrs["kernel"] == "hard":
        steps[: rows - 1 : 3] = steps[1::3]
    return np.hstack((np.full((rows, 1), 255), steps))


def _drawn_boxes(random: Random, rows: int, classes: int, zoom: int) -> list[int]:
    """They gather about objects, which lie apart on a grid."""
    objects, steps = min(rows // 12 + 1, 12), []
    for _ in range(rows * classes):
        down, across = divmod(int(random.random() * objects), 4)
        corner = [int(across * 20 / STEP), int(down * 20 / STEP)] * 2
        steps += [(x + y) * zoom for x, y in zip(drawn_box(random, 12, 16), corner, strict=True)]
    return steps


def _test(
    dtype: str,
    images: int,
    rows: int,
    classes: int,
    thresholds: tuple[float, float],
    zoom: int,
    has_ties: bool,
    **attrs: Any,
) -> dict[str, Any]:
    """Each sample is drawn again until rounding cannot change what is kept, or its order."""
    random = Random(f"{images} {rows} {classes}")
    attrs["score_threshold"], attrs["decayed_threshold"] = thresholds
    samples: list[Array] = []
    corners: list[int] = []
    batches: list[int] = []
    while len(samples) < images:
        # The second sample has fewer rows, and some have none.
        count = (rows + 1) // 2 if len(samples) == 1 else rows
        steps = _drawn_scores(random, count, classes, attrs, has_ties=has_ties)
        boxes = _drawn_boxes(random, count, classes + 1, zoom)
        if _detect(steps / 256, np.array(boxes, float), np.zeros(count), attrs)[1] >= _MARGIN:
            batches += [len(samples) * 3 // 2] * count
            corners += boxes
            samples.append(steps)
    steps = np.vstack(samples)
    scores: dict[str, Any] = {"dtype": dtype, "data": (steps / 256).tolist()}
    if dtype in ASYMMETRIC:
        zero = INTEGER_RANGE[dtype][0]
        scores |= {"data": (steps + zero).tolist(), "scale": 1 / 256, "zero_point": zero}
    inputs = {
        "scores": scores,
        "boxes": box_tensor(dtype, len(steps), corners),
        "batches": {"dtype": "int32", "data": batches},
    }
    return {"inputs": inputs, "attrs": attrs}


_SPACE = Space(
    build=_test,
    dtypes=(*FLOATS, *ASYMMETRIC),
    axes={
        "kernel": words(*_KERNELS),
        "max_detections": Choices({"all": -1, **{f"best{n}": n for n in (1, 4, 10, 100)}}),
        "iou_threshold": Choices({"iou0p3": 0.3, "iou0p5": 0.5, "iou0p1": 0.1}),
        "sigma": Choices({"sigma0p5": 0.5, "sigma0p2": 0.2}),
        # Some scores equal a threshold of a quarter.
        "thresholds": Choices({"low": (0.0, 0.001), "mid": (0.2, 0.15), "high": (0.25, 0.23)}),
        # The areas of large boxes overflow 16 bits.
        "zoom": Choices({"small": 1, "large": 64}),
        "has_ties": Choices({"distinct": False, "ties": True}),
        "images": Sizes((1, 2, 3)),
        "rows": Sizes((1, 2, 4, 5, 8, 19)),
        "classes": Sizes((1, 2, 3, 9), overhead=1),
    },
    paths=("kernel",),
    layers=(
        # Past a word of flags, a block of candidates, and a row or a class in a byte.
        Layers(1, kernel="hard", max_detections=("all", "best100"), rows=(80, 131)),
        Layers(1, kernel=("hard", "hard", "linear"), rows=(272, 523)),
        Layers(1, rows=(2, 4), classes=(20, 35)),
    ),
    repeats=4,
    usual=30,
    most=72,
)

BOX_WITH_NMS_LIMIT = Operator(
    name="box_with_nms_limit",
    summary="the best box of a class is kept and lowers the scores of those it overlaps, in turn",
    inputs=(
        Input(
            "scores",
            "[rows, classes]. Class 0 is background, and never kept. Outputs are in order "
            "of sample, class and falling score. Of equal scores, the earlier row wins.",
            shapes_output=True,
        ),
        Input(
            "boxes",
            f"[rows, 4 · classes]: left, top, right and bottom. {BOX_TYPES}",
            shapes_output=True,
        ),
        Input("batches", "[rows], int32, rising: each row's sample.", shapes_output=True),
    ),
    outputs=("scores_out", "boxes_out", "classes", "batches_out"),
    attrs={
        "score_threshold": Attr("float", 0.0, "Only boxes with a score above it take part."),
        "max_detections": Attr(
            "int", -1, "The best so many of a sample are kept; all if negative."
        ),
        "kernel": Attr(
            "choice",
            "hard",
            "For an intersection over union v of iou_threshold or more, a score is multiplied by 0 "
            "(hard) or 1 − v (linear). With gaussian, it is always by exp(−v² / sigma).",
            _KERNELS,
        ),
        "iou_threshold": Attr("float", 0.5, "See kernel."),
        "sigma": Attr("float", 0.5, "See kernel."),
        "decayed_threshold": Attr("float", 1e-3, "A box is dropped once its score is below it."),
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer,
    reference=_reference,
    space=_SPACE,
    requantises=True,
    suite=2,
)
