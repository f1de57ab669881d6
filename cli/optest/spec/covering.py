"""A covering array: few rows of one value for each factor, among which every pair occurs.

Some factors together pick a *path*, as a type and a window pick a kernel. Each path also meets
every class of every other factor. It has rows in which all sizes are a few tiles at once, and rows
in which all are large. A row costs the product of its values' costs, and whatever cannot occur
within the budget is left out.

Released cases keep their ids, so what this gives for a demand may not change.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from optest.model.types import Array

# In a row, for a factor that has no value for the row's type.
ABSENT = -1
Row = tuple[int, ...]

# What a value earns for a class that its path lacks, and for each new pair of values.
_NEW_CLASS, _NEW_PAIR = 64, 2
_ROWS_FOR_EACH_LARGE, _ROWS_FOR_EACH_TILED = 10, 4
_ROWS_ON_A_MINOR_PATH = 3
# Sizes of a tile or a few. A ladder with fewer of them is not one that kernels tile.
_TILES, _FEWEST_TILES = range(8, 34), 4
# The rung that a size leaves room for in the others.
_MODEST_RUNG = 2


class Factor(NamedTuple):
    """Each field has an item for each value, or none."""

    costs: tuple[int, ...]
    classes: tuple[int, ...]
    # A bit for each value of the first factor, the type, with which it may occur.
    types: tuple[int, ...]
    # They multiply a path's rows and its budget.
    weights: tuple[int, ...] = ()
    # In order, if the values are sizes.
    sizes: tuple[int, ...] = ()


class Demand(NamedTuple):
    factors: tuple[Factor, ...]
    paths: tuple[int, ...]
    # The fewest rows on each path.
    repeats: int
    # The cost of an ordinary row, and the budget.
    usual: int
    most: int


def cover(demand: Demand) -> list[Row]:
    return _Array(demand).completed()


class _Array:
    """Values are numbered through all factors, and so are classes."""

    def __init__(self, demand: Demand) -> None:
        self._demand, factors = demand, demand.factors
        ends = [0, *itertools.accumulate(len(factor.costs) for factor in factors)]
        self._values = [range(*pair) for pair in itertools.pairwise(ends)]
        self._factor = [f for f, values in enumerate(self._values) for _ in values]
        self._cost = [cost for factor in factors for cost in factor.costs]
        self._types = [types for factor in factors for types in factor.types]
        named = [(f, name) for f, factor in enumerate(factors) for name in factor.classes]
        self._class = [named.index(name) for name in named]
        self._alike: Array = np.equal.outer(self._class, self._class)
        self._least = [min(factor.costs) for factor in factors]
        self._modest = [
            factor.costs[: _MODEST_RUNG + 1][-1] if factor.sizes else min(factor.costs)
            for factor in factors
        ]
        self._suitable = [
            [[v for v in values if self._types[v] >> kind & 1] for values in self._values]
            for kind in self._values[0]
        ]
        self._weight = [x for f in factors for x in f.weights or (1,) * len(f.costs)]
        tiles = (
            [v for v, size in zip(values, factor.sizes, strict=False) if size in _TILES]
            for values, factor in zip(self._values, factors, strict=True)
        )
        self._tiles = [values for values in tiles if len(values) >= _FEWEST_TILES]
        self._most = demand.most
        self._open = self._possible_pairs()
        self._rows: dict[tuple[int, ...], None] = {}
        # Of its methods, only `random` is promised to give the same numbers in every Python.
        self._random = Random(0).random

    def completed(self) -> list[Row]:
        demand = self._demand
        if demand.paths:
            among_large = np.ones_like(self._open)
            for path in itertools.product(*(self._values[factor] for factor in demand.paths)):
                weight = math.prod(self._weight[value] for value in path)
                self._most = demand.most * max(weight, 1)
                if weight and self._is_possible(path):
                    self._walk(path, demand.repeats * weight, among_large)
                elif self._is_possible(path):
                    self._visit(path)
            self._most = demand.most
        pairs = np.argwhere(np.triu(self._open)).tolist()
        for first, second in sorted(pairs, key=lambda pair: -self._cost_with(pair, self._least)):
            if self._open[first, second]:
                self._add(self._filled([first, second], self._open))
        if len(self._values) == 1:
            return [(value,) for value in self._values[0]]
        return [self._numbered_by_factor(row) for row in self._rows]

    def _walk(self, path: tuple[int, ...], repeats: int, among_large: Array) -> None:
        """Adds the rows of one path. They also seek pairs of classes that the path has not had."""
        possible = [v for v in range(len(self._cost)) if self._is_possible((*path, v))]
        possible = [v for v in possible if self._factor[v] not in self._demand.paths]
        # By value, whether the path has yet to meet its class.
        lacking = np.asarray(self._alike[possible].any(0))
        unmet, met = np.ones_like(self._open), np.zeros(len(self._cost), np.int32)

        def add(seed: list[int], wanted: Array) -> None:
            row = np.array(self._filled(seed, wanted, lacking * _NEW_CLASS))
            self._add(row.tolist())
            met[row] += 1
            alike = self._alike[row].any(0).nonzero()[0]
            lacking[alike] = False
            unmet[alike[:, None], alike] = 0
            if wanted is among_large:
                among_large[row[:, None], row] = 0

        if any(factor.sizes for factor in self._demand.factors):
            for _ in range(max(repeats // _ROWS_FOR_EACH_LARGE, 1)):
                add(self._grown(path), among_large)
        tiled = repeats // _ROWS_FOR_EACH_TILED if self._tiles else 0
        for _ in range(tiled):
            add(self._tiled(path, met), self._open * _NEW_PAIR + unmet)
        for count in itertools.count(tiled):
            if not lacking.any() and count >= repeats:
                return
            seed = list(path)
            if waiting := list(itertools.compress(possible, lacking[possible].tolist())):
                dearest = self._class[max(waiting, key=self._cost.__getitem__)]
                members = [value for value in waiting if self._class[value] == dearest]
                seed.append(self._best(members, self._open.sum(0) // len(self._values)))
            add(seed, self._open * _NEW_PAIR + unmet)

    def _visit(self, path: tuple[int, ...]) -> None:
        """Adds the few rows of a minor path, which differ in as many values as they can."""
        met = np.zeros(len(self._cost), np.int32)
        for _ in range(_ROWS_ON_A_MINOR_PATH):
            row = self._filled(self._tiled(path, met), self._open, -met * _NEW_CLASS)
            self._add(row)
            met[row] += 1

    def _tiled(self, path: tuple[int, ...], met: Array) -> list[int]:
        """The path, with the sizes of a few tiles that it has met least."""
        seed = list(path)
        for values in sorted(self._tiles, key=lambda _: self._random()):
            is_free = self._factor[values[0]] not in self._demand.paths
            if possible := [v for v in values if is_free and self._is_possible((*seed, v))]:
                seed.append(self._best(possible, -met))
        return seed

    def _grown(self, path: tuple[int, ...]) -> list[int]:
        """The path, with sizes that climbed their ladders side by side while the limit allowed."""
        factors = enumerate(self._demand.factors)
        climbing = [f for f, factor in factors if factor.sizes and f not in self._demand.paths]
        rungs = {f: self._values[f][0] for f in climbing}
        while climbing:
            # A long ladder is climbed faster than a short one.
            tickets = [f for f in climbing for _ in self._values[f]]
            factor = tickets[int(self._random() * len(tickets))]
            higher = rungs | {factor: rungs[factor] + 1}
            if higher[factor] in self._values[factor] and self._is_possible(
                (*path, *higher.values())
            ):
                rungs = higher
            else:
                climbing.remove(factor)
        return [*path, *rungs.values()]

    def _filled(self, seed: list[int], wanted: Array, bonus: Array | int = 0) -> list[int]:
        """A row with the seed's values, whose others each make the most wanted pairs."""
        row, scores = list(seed), wanted[seed].sum(0) + bonus
        if all(self._factor[value] for value in seed):
            kinds = [k for k in self._values[0] if all(self._types[v] >> k & 1 for v in seed)]
            kinds = [kind for kind in kinds if self._is_possible((*seed, kind))] or kinds
            row.append(self._best(kinds, scores))
            scores += wanted[row[-1]]
        suitable, given = self._suitable[min(row)], {self._factor[value] for value in row}
        cost = self._cost_with(row, self._modest)
        limit = min(max(self._demand.usual, cost * 3 // 2), self._most)
        others = [f for f, values in enumerate(suitable) if values and f not in given]
        for factor in sorted(others, key=lambda _: self._random()):
            cost //= self._modest[factor]
            values = suitable[factor]
            room = max(limit // cost, min(map(self._cost.__getitem__, values)))
            row.append(self._best([v for v in values if self._cost[v] <= room], scores))
            cost *= self._cost[row[-1]]
            scores += wanted[row[-1]]
        return sorted(row)

    def _best(self, values: list[int], scores: Array) -> int:
        earned = scores.take(values).tolist()
        top = max(earned)
        tied = [value for value, score in zip(values, earned, strict=True) if score == top]
        return tied[int(self._random() * len(tied))]

    def _add(self, row: list[int]) -> None:
        self._rows[tuple(row)] = None
        values = np.array(row)
        self._open[values[:, None], values] = 0

    def _possible_pairs(self) -> Array:
        pairs = np.zeros((len(self._cost),) * 2, np.int32)
        for pair in self._pairs():
            pairs[pair] = self._is_possible(pair) or self._is_spared(*pair)
        return pairs | pairs.T

    def _is_spared(self, first: int, second: int) -> bool:
        """A size that is over the budget by itself still meets each type, and each weighty path."""
        is_wanted = self._factor[first] == 0 or self._weight[first] > 1
        suits = self._types[first] & self._types[second]
        return bool(is_wanted and suits) and not self._is_possible((second,))

    def _pairs(self) -> Iterator[tuple[int, int]]:
        for first, second in itertools.combinations(self._values, 2):
            yield from itertools.product(first, second)

    def _is_possible(self, values: tuple[int, ...]) -> bool:
        types = -1
        for value in values:
            types &= self._types[value]
        return bool(types) and self._cost_with(values, self._least) <= self._most

    def _cost_with(self, values: Sequence[int], others: list[int]) -> int:
        costs = others.copy()
        for value in values:
            costs[self._factor[value]] = self._cost[value]
        return math.prod(costs)

    def _numbered_by_factor(self, row: tuple[int, ...]) -> Row:
        numbered = [ABSENT] * len(self._values)
        for value in row:
            factor = self._factor[value]
            numbered[factor] = value - self._values[factor].start
        return tuple(numbered)
