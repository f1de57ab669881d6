"""A test's cases as a covering array, of its own matrix or of its operator's space."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from optest.files import cache
from optest.files.validation import Invalid, choose, convert
from optest.model.errors import suggestion
from optest.ops.signature import Operator
from optest.ops.space import Choices, Layers, Sizes, Space
from optest.spec import covering, scattering
from optest.spec.covering import ABSENT, Demand, Factor, Row
from optest.spec.matrix import Matrix
from optest.spec.scattering import Region
from optest.spec.schema import CROSSINGS, CrossSpec

MAX_PATHS = 500

_ANY_TYPE = -1


@dataclass(frozen=True)
class Crossing:
    """Stands in for a matrix. Its rows are found only when they are needed."""

    axes: Mapping[str, Sequence[Any]]
    # For each axis, each value's part of a case id.
    labels: Sequence[Sequence[str]]
    demand: Demand
    regions: tuple[Region, ...] = ()

    def __len__(self) -> int:
        return len(self._rows)

    def suffixes(self) -> Iterator[str]:
        return map(self._suffix, self._rows)

    def combination(self, index: int) -> tuple[str, dict[str, Any]]:
        row = self._rows[index]
        values = {
            name: None if position == ABSENT else axis[position]
            for (name, axis), position in zip(self.axes.items(), row, strict=True)
        }
        return self._suffix(row), values

    def mixture(self, index: int) -> str:
        """Of a row of an operator's space."""
        return str(self.axes["dtype"][self._rows[index][0]])

    def _suffix(self, row: Sequence[int]) -> str:
        return "".join([x[at] for x, at in zip(self.labels, row, strict=True) if at != ABSENT])

    @cached_property
    def _rows(self) -> list[Sequence[int]]:
        code = (Path(module.__file__ or "").read_bytes() for module in (covering, scattering))
        key = cache.digest("crossed rows", *code, repr((self.demand, self.regions)))
        rows: list[Sequence[int]] = cache.remembered(key, self._worked_out)
        return rows

    def _worked_out(self) -> list[Row]:
        return sorted({*covering.cover(self.demand), *scattering.scatter(self.regions)})


@dataclass(frozen=True)
class Points:
    """Stands in for a matrix: some points of a space, each with its suffix."""

    rows: Sequence[tuple[str, dict[str, Any]]]

    def __len__(self) -> int:
        return len(self.rows)

    def suffixes(self) -> Iterator[str]:
        return (suffix for suffix, _ in self.rows)

    def combination(self, index: int) -> tuple[str, dict[str, Any]]:
        return self.rows[index]


def crosses_the_operator(cross: object) -> bool:
    return isinstance(cross, str) and choose(cross, CROSSINGS, ("cross",)) != "pairs"


def space_crossed(cross: object, op: Operator) -> Space | None:
    is_later = isinstance(cross, str) and choose(cross, CROSSINGS, ("cross",)) == "later_types"
    return op.later_space if is_later else op.space


def crossed_space(space: Space) -> Crossing:
    leads = list(space.leads.items())
    kinds = range(len(leads))
    axes: dict[str, Sequence[Any]] = {"dtype": list(space.leads)}
    labels = [[f"_{word}" for word in space.leads]]
    costs = tuple(option.cost for option in space.mixtures.values())
    factors = [Factor(costs, tuple(kinds), tuple(1 << kind for kind in kinds))]
    for name, axis in space.axes.items():
        if isinstance(axis, Choices):
            every, options = space.options_of(name, axis), axis.options.values()
            axes[name] = [option.value for option in every.values()]
            labels.append([f"_{word}" for word in every])
            types = (sum(x.suits(*leads[kind]) << kind for kind in kinds) for x in options)
            costs = tuple(option.cost for option in options)
            weights = tuple(option.weight for option in options)
            factors.append(Factor(costs, tuple(range(len(options))), tuple(types), weights))
        else:
            beside = {size for part in space.layers for size in part.values.get(name, ())}
            axes[name] = [*axis.ladder, *sorted(beside - set(axis.ladder))]
            labels.append([f"_{name}{size}" for size in axes[name]])
            factors.append(_size_factor(axis))
    paths = tuple(list(axes).index(name) for name in ("dtype", *space.paths))
    demand = Demand(tuple(factors), paths, space.repeats, space.usual, space.most)
    regions = (_region(space, axes, part, kind) for part in space.layers for kind in kinds)
    return Crossing(axes, labels, demand, tuple(regions))


def _region(space: Space, axes: Mapping[str, Sequence[Any]], part: Layers, kind: int) -> Region:
    mixture, dtype = list(space.leads.items())[kind]
    choices: list[tuple[int, ...]] = [(kind,)]
    for name, axis in space.axes.items():
        if isinstance(axis, Sizes):
            choices.append(tuple(map(axes[name].index, part.values.get(name, axis.ladder[:1]))))
            continue
        options = space.options_of(name, axis)
        wanted = map(str, part.values.get(name, axis.options))
        suitable = [word for word in wanted if options[word].suits(mixture, dtype)]
        choices.append(tuple(map(list(options).index, suitable)) or (ABSENT,))
    return Region(part.count, tuple(choices))


def crossed_matrix(matrix: Matrix, written: object) -> Crossing:
    cross = CrossSpec() if isinstance(written, str) else convert(written, CrossSpec, ("cross",))
    if not matrix.axes:
        raise Invalid(("cross",), "there is no `matrix` to cross")
    paths, sizes = (_axes_named(matrix, key, getattr(cross, key)) for key in ("paths", "sizes"))
    if (count := math.prod(len(matrix.axes[name]) for name in paths)) > MAX_PATHS:
        raise Invalid(("cross", "paths"), f"{count:,} paths are over the limit of {MAX_PATHS:,}")
    if cross.budget and not sizes:
        raise Invalid(("cross", "budget"), "limits the product of `sizes`, and there are none")
    axes, labels, factors = dict(matrix.axes), list(matrix.labels), []
    for position, (name, values) in enumerate(matrix.axes.items()):
        count = len(values)
        if name not in sizes:
            factors.append(Factor((1,) * count, tuple(range(count)), (_ANY_TYPE,) * count))
            continue
        if not all(type(value) is int and value > 0 for value in values):
            raise Invalid(("matrix", name), "an axis of `sizes` takes whole numbers from 1")
        axes[name] = sorted(values)
        labels[position] = [f"_{name}{size}" for size in axes[name]]
        factors.append(_size_factor(Sizes(axes[name])))
    most = cross.budget or math.prod(max(factor.costs) for factor in factors)
    least = math.prod(min(factor.costs) for factor in factors)
    for name, factor in zip(axes, factors, strict=True):
        if least // factor.costs[0] * factor.costs[-1] > most:
            cause = f"is too small for any case with {name} = {factor.costs[-1]}"
            raise Invalid(("cross", "budget"), cause)
    positions = tuple(list(axes).index(name) for name in paths)
    return Crossing(axes, labels, Demand(tuple(factors), positions, 1, most, most))


def _axes_named(matrix: Matrix, key: str, names: Iterable[str]) -> list[str]:
    known = {name.lower(): name for name in matrix.axes}
    for name in names:
        if name.lower() not in known:
            cause = f"{name!r} is not in the test's matrix{suggestion(name, matrix.axes)}"
            raise Invalid(("cross", key), cause)
    return list(dict.fromkeys(known[name.lower()] for name in names))


def _size_factor(axis: Sizes) -> Factor:
    classes: list[Hashable] = [axis.size_class(size) for size in axis.ladder]
    return Factor(
        costs=tuple(size + axis.overhead for size in axis.ladder),
        classes=tuple(map(classes.index, classes)),
        types=(_ANY_TYPE,) * len(classes),
        sizes=tuple(axis.ladder),
    )
