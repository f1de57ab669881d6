"""The spaces of suite 1's movement operators in the types that came later.

Each is made from the operator's first space. Widths of 2 and 8 bytes have tiles and tables of their
own, and 16-bit codes have their own rescaling.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from optest.model.types import ALL_QUANTISED
from optest.ops.common.axes import forms
from optest.ops.common.data import Scales, rounded
from optest.ops.movement.data import (
    CONSTANTS,
    FEWER_LENGTHS,
    FILLS,
    LATER_MOVABLE,
    VECTORS,
    ZERO_POINTS,
    constant,
    moved,
    quantised,
)
from optest.ops.space import Choices, Layers, Option, Sizes, Space

_Build = Callable[..., dict[str, Any]]


def _refilled(
    build: _Build, dtype: str, fill: str, scales: Scales | None = None, **point: Any
) -> dict[str, Any]:
    test = build(dtype=dtype, scales=None, **point)
    for name, x in test["inputs"].items():
        if name != "indices":
            test["inputs"][name] = moved(dtype, x["shape"], fill, scales)
    return test


def _later(
    first: Space, axes: Mapping[str, Choices | Sizes], *layers: Layers, build: _Build = _refilled
) -> Space:
    """`axes` join the first space's, or take their place. `build` also gets the first's own."""
    kept = {name: axis for name, axis in first.axes.items() if name != "scales"}
    return replace(
        first,
        build=partial(build, first.build),
        dtypes=LATER_MOVABLE,
        axes={**kept, **axes, "fill": FILLS},
        paths=(),
        layers=layers,
        repeats=4,
        most=first.most // 2,
    )


def _joining_test(
    build: _Build, dtype: str, change: tuple[float, int] | None, odd: slice | None, **point: Any
) -> dict[str, Any]:
    """The odd inputs are quantised unlike the output and the others."""
    test = _refilled(build, dtype, scales=(usual := Scales(0.05, 120)), **point)
    if change and odd:
        ratio, zero = change
        for turn, x in enumerate([*test["inputs"].values()][odd]):
            x |= quantised(dtype, Scales(rounded(usual.scale * ratio ** (1 + turn % 2)), zero))
        test["outputs"] = {"output": quantised(dtype, usual)}
    return test


def joining(first: Space) -> Space:
    # An odd input's scale over the output's, and its zero point.
    changes = {
        "alike": (1, 120),
        "shifted": (1, 97),
        "scaled": (0.73, 120),
        "doubled": (2, 120),
        "finer": (2.7, 200),
        "coarser": (0.037, 0),
        "nearly": (1.004, 120),
    }
    odd = {"first": slice(1), "second": slice(1, 2), "last": slice(-1, None), "every": slice(None)}
    axes: dict[str, Choices | Sizes] = {
        "m": Sizes((1, 2, 3, 18, 67)),
        "n": FEWER_LENGTHS,
        "change": Choices({word: Option(x, dtypes=ALL_QUANTISED) for word, x in changes.items()}),
        "odd": Choices({word: Option(x, dtypes=ALL_QUANTISED) for word, x in odd.items()}),
    }
    return _later(
        first,
        axes,
        Layers(12, parts=("pair", "two", "three", "quad"), m=(1, 2, 3), n=VECTORS),
        Layers(3, form="rows", parts=("pair", "quad"), m=(16, 35), n=(1, 2, 4)),
        build=_joining_test,
    )


def reshaping(first: Space) -> Space:
    return _later(first, {"m": Sizes((3,)), "n": Sizes((1, 35, 1030))})


def transposing(first: Space) -> Space:
    sides = Sizes((1, 2, 3, 4, 16, 35, 133, 1030))
    swaps, tiles = (
        ("perm10", "perm10", "perm021", "perm0312", "perm0231"),
        (8, 12, 16, 19, 22, 32, 37),
    )
    return _later(
        first,
        {"m": sides, "n": sides},
        Layers(12, perm=swaps, b=(1, 2), m=tiles, n=tiles),
        Layers(3, perm=swaps, b=(1, 2), m=(2, 3, 4), n=VECTORS),
        Layers(3, perm=swaps, b=(1, 2), m=VECTORS, n=(2, 3, 4)),
        Layers(2, perm=("perm10", "perm021"), m=(67, 72, 133), n=(67, 80, 131)),
    )


def _padding_test(build: _Build, dtype: str, value: str | None, **point: Any) -> dict[str, Any]:
    return _refilled(build, dtype, value=constant(dtype, value) if value else None, **point)


def padding(first: Space) -> Space:
    usual = first.axes["form"]
    assert isinstance(usual, Choices)
    more = forms(rows=("mn", (2, 1, 0, 0)), frame=("mn", (1, 3, 4, 8)))
    axes: dict[str, Choices | Sizes] = {
        "form": Choices(usual.options | more.options),
        "m": Sizes((1, 2, 3, 8, 19, 67)),
        "n": Sizes((1, 3, 8, 16, 19, 45, 133, 1030, 4103)),
        "value": CONSTANTS,
        "scales": ZERO_POINTS,
    }
    long_runs = Layers(
        9, form=("rows", "frame", "batch", "wide", "nhwc"), m=(2, 3), n=(32, 75, 256, 300)
    )
    return _later(first, axes, long_runs, build=_padding_test)


def gathering(first: Space) -> Space:
    # A table of up to 64 bytes fits the registers of one lookup instruction.
    tables = (4, 8, 9, 16, 17, 32, 33, 48, 64, 65, 128, 256)
    return _later(
        first,
        {"n": Sizes((1, 2, 3, 8, 17, 64, 263, 2079, 70001), overhead=8)},
        Layers(
            14,
            form=("rows", "columns", "columns"),
            rank=("vector", "matrix"),
            order=("random", "negative"),
            k=(16, 35, 67),
            m=(1, 1, 2),
            n=tables,
        ),
        Layers(4, form=("rows", "middle"), rank="vector", k=(5, 19), m=VECTORS, n=(9, 35)),
        Layers(1, form="rows", rank="vector", order="random", k=35, m=35, n=2079),
    )
