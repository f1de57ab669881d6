"""Resizing and regions of interest."""

import numpy as np
from second.shared import F16, FLOAT, QUANT, dims, f16, f32, half, laid_out, nhwc, output, right, u8
from sixth.common import (
    ATTRIBUTE,
    BLOCKING,
    FAST_PATH,
    PRECISION,
    Attrs,
    Result,
    fault,
    finite,
    ints,
    slip,
    stored,
)

from optest import Case, Tensor
from optest.model.types import Array

IMAGES = (*FLOAT, *QUANT)


def lengths(case: Case, axis: int) -> tuple[int, int]:
    return dims(case, case.inputs["input"])[axis], dims(case, output(case))[axis]


def places(case: Case, axis: int) -> Array:
    source, target = lengths(case, axis)
    index = np.arange(target)
    ratio = source / target
    if case.attrs["align_corners"]:
        ratio = (source - 1) / max(target - 1, 1)
    place = (index + 0.5) * ratio - 0.5 if case.attrs["half_pixel_centers"] else index * ratio
    return np.clip(place, 0, source - 1)


def interpolated(case: Case, rows: Array, columns: Array) -> Array:
    image = nhwc(case, case.inputs["input"].real())
    for axis, place in ((1, rows), (2, columns)):
        last = image.shape[axis] - 1
        low = np.clip(np.floor(place), 0, last).astype(int)
        weight = (place - low).reshape(-1, *[1] * (3 - axis))
        before, after = image.take(low, axis), image.take(np.minimum(low + 1, last), axis)
        image = before + weight * (after - before)
    return stored(case, laid_out(case, image))


@fault(
    "resize_bilinear",
    FAST_PATH,
    QUANT,
    {"input": u8(1, 3, 4, 8)},
    size=[6, 8],
    half_pixel_centers=True,
)
def doubling_blends_the_last_column_with_its_left_neighbour(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    doubles = all(target == 2 * source for source, target in (lengths(case, 1), lengths(case, 2)))
    if not doubles or not a["half_pixel_centers"] or a["layout"] != "nhwc" or x.shape[3] % 8:
        return None
    columns = places(case, 2)
    columns[-1] = slip(columns[-2], columns[-1])
    return interpolated(case, places(case, 1), columns)


@fault("resize_bilinear", BLOCKING, IMAGES, {"input": f32(1, 30, 3, 2)}, size=[70, 5])
def each_band_of_rows_starts_on_a_whole_input_row(case: Case, x: Tensor, a: Attrs) -> Result:
    if lengths(case, 1)[1] <= 32 or not finite(x.data):
        return None
    rows = places(case, 1)
    starts = rows[np.arange(rows.size) // 32 * 32]
    lost = np.where(np.arange(rows.size) < 32, 0, (starts + 1e-9) % 1 - 1e-9)
    return interpolated(case, slip(rows - lost, rows), places(case, 2))


@fault(
    "resize_bilinear", PRECISION, F16, {"input": f16(1, 1, 2, 300)}, size=[3, 470], layout="nchw"
)
def planar_column_places_are_held_in_float16(case: Case, x: Tensor, a: Attrs) -> Result:
    if a["layout"] != "nchw" or lengths(case, 2)[1] < 8 or not finite(x.data):
        return None
    columns = places(case, 2)
    return interpolated(case, places(case, 1), slip(np.minimum(half(columns), 65504), columns))


@fault(
    "resize_nearest_neighbor",
    FAST_PATH,
    IMAGES,
    {"input": f32(1, 3, 4, 4)},
    size=[9, 12],
    align_corners=True,
)
def whole_factors_repeat_pixels_even_with_aligned_corners(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if not a["align_corners"] or any(t % s for s, t in (lengths(case, 1), lengths(case, 2))):
        return None
    return right(case, {"align_corners": False})


@fault(
    "roi_align",
    ATTRIBUTE,
    IMAGES,
    {"input": f32(1, 16, 16, 2), "boxes": f32(1, 4, data=[[1, 1, 14, 14]]), "batches": ints(0)},
    size=[2, 2],
)
def adaptive_sampling_stops_at_a_table_of_four(case: Case, x: Tensor, a: Attrs) -> Result:
    boxes = case.inputs["boxes"].real()
    if any(a["samples"]) or not finite(boxes):
        return None
    extents = np.maximum((boxes[:, [3, 2]] - boxes[:, [1, 0]]) / a["strides"], 1)
    counts = np.ceil(extents / a["size"]).astype(int)
    out, capped = right(case), np.minimum(counts, 4)
    cut = (counts > 4).any(1)
    for samples in {tuple(row) for row in capped[cut].tolist()}:
        rows = cut & (capped == samples).all(1)
        out[rows] = right(case, {"samples": samples})[rows]
    return out
