"""Smaller shapes.

No operator says which of its lengths belong together. So a length is cut along with each set of
others that could be tied to it, and the operator's validity rules pick out the sets that are.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from optest.model.case import Tensor
from optest.tools.shrink.specimen import Specimen

_LANES = (4, 8, 16, 32, 64)
_MOST_SETS = 64


class _Length(NamedTuple):
    """An axis of an input, an `int` attribute, or one item of an `ints` attribute."""

    is_axis: bool
    name: str
    position: int


def shorter(specimen: Specimen) -> Iterator[Specimen]:
    lengths = _lengths(specimen)
    for pivot in sorted(lengths, key=lambda key: (not key.is_axis, -lengths[key])):
        if (
            not pivot.is_axis
            and specimen.attrs[pivot.name] == specimen.op.attrs[pivot.name].default
        ):
            continue
        for target in _targets(lengths[pivot], least=int(pivot.is_axis)):
            for cuts in _admissible_cuts(specimen, lengths, pivot, target):
                yield _cut(specimen, cuts)
                # The values that matter may be in the part that was cut off.
                if pivot.is_axis and target in (1, (lengths[pivot] + 1) // 2, lengths[pivot] - 1):
                    yield _cut(specimen, cuts, keep_end=True)


def of_lower_rank(specimen: Specimen) -> Iterator[Specimen]:
    """Without an axis of length 1, in one input or in all that have it."""
    inputs = specimen.inputs
    for name, tensor in inputs.items():
        for axis in (axis for axis, length in enumerate(tensor.shape) if length == 1):
            alike = [
                key for key, x in inputs.items() if x.rank == tensor.rank and x.shape[axis] == 1
            ]
            for names in dict.fromkeys((tuple(alike), (name,))):
                squeezed = inputs | {key: _squeezed(inputs[key], axis) for key in names}
                renumbered = {
                    key: _after_squeezing(key, value, axis, tensor.rank)
                    for key, value in specimen.attrs.items()
                }
                yield replace(specimen, inputs=squeezed, attrs=renumbered)
                if renumbered != specimen.attrs:
                    yield replace(specimen, inputs=squeezed)


def _lengths(specimen: Specimen) -> dict[_Length, int]:
    lengths = {
        _Length(True, name, axis): length
        for name, tensor in specimen.inputs.items()
        for axis, length in enumerate(tensor.shape)
    }
    for name, value in specimen.attrs.items():
        if specimen.op.attrs[name].kind in ("int", "ints") and value is not None:
            items = value if isinstance(value, tuple) else (value,)
            lengths |= {_Length(False, name, place): item for place, item in enumerate(items)}
    return {key: length for key, length in lengths.items() if length > 0}


def _targets(length: int, least: int) -> list[int]:
    """Smallest first. Faults keep to tails and thresholds, so many lengths lie around those."""
    targets = {*range(10), (length + 1) // 2, length - 1, length - 2}
    for lanes in _LANES:
        targets |= {lanes, lanes + 1, lanes + length % lanes, length - lanes}
    for power in range(7, length.bit_length()):
        targets |= {1 << power, (1 << power) + 1, length - (1 << power)}
    return sorted(target for target in targets if least <= target < length)


def _admissible_cuts(
    specimen: Specimen, lengths: Mapping[_Length, int], pivot: _Length, target: int
) -> Iterator[dict[_Length, int]]:
    length, others = lengths[pivot], [key for key in lengths if key != pivot]
    # Equal lengths may be one dimension, and a multiple may be a product with this one in it.
    scaled = {key: lengths[key] // length * target for key in others if lengths[key] % length == 0}
    tied = sorted(scaled, key=lengths.__getitem__) if target else []
    equal = tuple(key for key in tied if lengths[key] == length)
    # A first axis may count something fixed, as an LSTM's gates, and be equal only by chance.
    inner = tuple(key for key in equal if key.position)
    sets = (group for n in range(len(tied) + 1) for group in itertools.combinations(tied, n))
    found: list[set[_Length]] = []
    for group in dict.fromkeys((*itertools.islice(sets, _MOST_SETS), inner, equal, tuple(tied))):
        # A larger set than validity needs helps only a fault that wants equal lengths.
        if group != equal and any(smaller <= set(group) for smaller in found):
            continue
        cuts = {pivot: target} | {key: scaled[key] for key in group}
        if _cut(specimen, cuts).is_admissible():
            found.append(set(group))
            yield cuts
    if found:
        return
    # A sum, such as the parts of a split or a padded length, changes by the same amount.
    for key in others:
        cuts = {pivot: target, key: lengths[key] - (length - target)}
        if cuts[key] > 0 and _cut(specimen, cuts).is_admissible():
            yield cuts


def _cut(specimen: Specimen, cuts: Mapping[_Length, int], *, keep_end: bool = False) -> Specimen:
    inputs, attrs = dict(specimen.inputs), dict(specimen.attrs)
    for (is_axis, name, position), length in cuts.items():
        if is_axis:
            before = inputs[name].shape[position]
            part = slice(before - length, None) if keep_end else slice(length)
            inputs[name] = inputs[name].sliced(position, part)
            for key, tensor in inputs.items():
                # Integers that shape an output are lengths, and wrapping would make them 0.
                if key != name and key not in specimen.op.shaping_inputs:
                    inputs[key] = _reindexed(tensor, before, length)
        elif isinstance(items := attrs[name], tuple):
            attrs[name] = (*items[:position], length, *items[position + 1 :])
        else:
            attrs[name] = length
    return replace(specimen, inputs=inputs, attrs=attrs)


def _reindexed(tensor: Tensor, before: int, after: int) -> Tensor:
    """Integers that could be indexes along the axis that was cut stay within it."""
    data = tensor.data
    if tensor.dtype != "int32" or not data.size or not -before <= data.min() <= data.max() < before:
        return tensor
    return tensor.holding(np.asarray(np.fmod(data, after), data.dtype))


def _squeezed(tensor: Tensor, axis: int) -> Tensor:
    kept = tensor.quantisation.rearranged([other for other in range(tensor.rank) if other != axis])
    return tensor.holding(tensor.data.squeeze(axis)).quantised_by(kept) if kept else tensor


def _after_squeezing(name: str, value: Any, axis: int, rank: int) -> Any:
    """A guess at an attribute that counts axes, or that has an item or two for each."""

    def renumbered(other: int) -> int:
        return other - (other > axis) if other >= 0 else other + (other + rank < axis)

    if any(word in name for word in ("axis", "axes", "perm")):
        if isinstance(value, tuple):
            return tuple(renumbered(item) for item in value if item not in (axis, axis - rank))
        return renumbered(value) if type(value) is int else value
    if isinstance(value, tuple) and len(value) in (rank, 2 * rank) and type(value[0]) is int:
        each = len(value) // rank
        return value[: each * axis] + value[each * (axis + 1) :]
    return value
