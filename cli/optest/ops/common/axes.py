"""Axis attributes and broadcasting, as NumPy has them."""

import math
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from optest.model.errors import Rejected
from optest.ops.common.data import two_factors
from optest.ops.signature import require
from optest.ops.space import Choices, Option


class Form(NamedTuple):
    """A shape as `shaped` reads it, and the axes that an operator works along."""

    letters: str
    axes: tuple[int, ...]


def shaped(letters: str, **sizes: int) -> list[int]:
    """A digit is that length, and a letter that size. Unless given, h and w are factors of n."""
    if "h" in letters and "h" not in sizes:
        sizes["h"], sizes["w"] = two_factors(sizes["n"])
    return [sizes.get(letter) or int(letter) for letter in letters]


def forms(*weighty: str, **named: tuple[str, tuple[int, ...]]) -> Choices:
    """Those that are named first get twice the cases."""
    options = {}
    for word, (letters, axes) in named.items():
        cost = math.prod(int(letter) for letter in letters if letter.isdigit())
        options[word] = Option(Form(letters, axes), cost, weight=2 if word in weighty else 1)
    return Choices(options)


# Slices of length n along one axis.
ALONG_AN_AXIS = forms(
    "rows",
    rows=("mn", (-1,)),
    columns=("nm", (0,)),
    middle=("2nm", (1,)),
    nhwc=("1m3n", (3,)),
    nchw=("2nm2", (-3,)),
)


def checked_axis(axis: int, rank: int) -> int:
    """The axis counted from the front. Raises Rejected if there is none such."""
    if not -rank <= axis < rank:
        raise Rejected(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def checked_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    """In order, each once."""
    return tuple(sorted({checked_axis(axis, rank) for axis in axes}))


def reduced_shape(shape: tuple[int, ...], axes: tuple[int, ...], keep: bool) -> tuple[int, ...]:
    return tuple(
        1 if axis in axes else length
        for axis, length in enumerate(shape)
        if keep or axis not in axes
    )


def broadcast_shape(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    """Raises Rejected unless the lengths, aligned at the last axis, are equal or 1."""
    pairs = list(zip_longest(reversed(left), reversed(right), fillvalue=1))
    require(
        all(a == b or 1 in (a, b) for a, b in pairs),
        f"shapes {list(left)} and {list(right)} do not broadcast",
    )
    return tuple(b if a == 1 else a for a, b in reversed(pairs))
