"""Which of a backend's kernels get a case, and at which vector lengths."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from msgspec import structs

from optest.backends.backend import Backend, runs_usual_lengths
from optest.backends.processors import lengths_of
from optest.backends.worker.reply import Identity
from optest.model.errors import InputError, suggestion
from optest.model.facts import Facts
from optest.model.kernels import Family, Kernel, member
from optest.model.processor import host_flags
from optest.model.targets import FEATURE_NAMES, TARGETS
from optest.model.variants import ALL, AXES, Variant, spelling
from optest.ops.registry import operator_named
from optest.skiplist.conditions import Circumstances
from optest.skiplist.where import Where
from optest.spec.plan import Plan
from optest.spec.tiles import TILE_TAG, Tile, TileWish, read_tile

_Point = dict[str, Any]
# Names that a flag or a skip list can hold.
_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_LENGTHS = ("vl", "svl")


class Roster:
    """Raises InputError for a kernel that is badly described, or a --kernel that matches none."""

    def __init__(self, backend: Backend, identity: Identity) -> None:
        self._backend, self._identity = backend, identity
        self._manifest, self._target = backend.definition.manifest, TARGETS[backend.target]
        for family in set(identity.kernels.values()):
            self._check(family)
        # The operators and types whose cases do not simply all go to one kernel.
        self._selective = {kind for kind, x in identity.kernels.items() if not self._is_simple(x)}
        self._patterns: tuple[str, ...] | Literal["all"] = backend.choice.axes.get("kernel", "all")
        self._check_patterns()
        self._all_points = list(backend.demands.points(identity.processors))
        self._points: dict[tuple[tuple[str, ...], str], list[_Point]] = {}
        # For a case that no kernel is named for.
        self.points = self._points_for()

    def chosen(self, op: str, dtype: str) -> list[Kernel]:
        family = self._identity.kernels.get((op, dtype), ())
        return [one for one in family if AXES["kernel"].is_chosen(one.name, self._patterns)]

    def kernel(self, plan: Plan, variant: Variant) -> Kernel | None:
        family = self._family(plan)
        return member(family, variant.kernel) if variant.kernel or len(family) == 1 else None

    def variants(self, plan: Plan) -> list[Variant]:
        """If no kernel takes the case, those that say so."""
        if (plan.op.name, plan.lead.dtype) not in self._selective:
            return self._ways(plan, self.points)
        family = self._family(plan)
        found: list[Variant] = []
        # Kernels are many, and what they ask for is much the same.
        taken: dict[tuple[tuple[str, ...], str], list[Variant]] = {}
        facts = plan.facts
        for kernel in self.chosen(plan.op.name, plan.lead.dtype):
            if (needs := (kernel.features, kernel.limits)) not in taken:
                ways = self._ways(plan, self._points_for(*needs))
                taken[needs] = [way for way in ways if _Limits(kernel.limits, way)(facts)]
            name = kernel.name if len(family) > 1 else None
            ways = [way for way in taken[needs] if self._is_for(plan, kernel, way)]
            found += (structs.replace(way, kernel=name) for way in ways)
        return found or self._ways(plan, self.points)

    def refusal(self, plan: Plan, variant: Variant) -> str:
        """Why no kernel is called, where the family has some. The manifest may promise one."""
        if (plan.op.name, plan.lead.dtype) not in self._selective:
            return ""
        family = self._family(plan)
        if (kernel := self.kernel(plan, variant)) is None:
            is_beyond = family and not variant.kernel
            return (
                f"the case is outside the limits of all {len(family)} kernels" if is_beyond else ""
            )
        if kernel.limits and not _Limits(kernel.limits, variant)(plan.facts):
            return f"the case is outside the limits of {kernel.name}: {kernel.limits}"
        return ""

    def for_node(self, node: Plan, variant: Variant) -> Variant:
        """A graph has no variant for each kernel: a node goes to the first that can run it."""
        for kernel in self._family(node) if len(self._family(node)) > 1 else ():
            if not self._lacking(kernel, variant.cpu) and _Limits(kernel.limits, variant)(
                node.facts
            ):
                return structs.replace(variant, kernel=kernel.name)
        return variant

    def obstacle(self, plan: Plan, variant: Variant) -> str:
        """Why the case is not run here, whatever the manifest promises."""
        if self._patterns == ALL and (plan.op.name, plan.lead.dtype) not in self._selective:
            return ""
        kernel = self.kernel(plan, variant)
        if self._patterns != ALL and kernel not in self.chosen(plan.op.name, plan.lead.dtype):
            return "no kernel that --kernel names takes the case"
        if kernel and (missing := self._lacking(kernel, variant.cpu)):
            where = variant.cpu or f"the {self._backend.launcher} launcher"
            return f"needs {missing}, which {where} lacks"
        return ""

    def tile_wishes(self) -> Iterator[TileWish]:
        for op, dtype in self._identity.kernels:
            for kernel in self.chosen(op, dtype):
                for point in (
                    self._points_for(kernel.features, kernel.limits) if kernel.tile else ()
                ):
                    way = Variant(target=self._backend.target, **point)
                    if not self._lacking(kernel, way.cpu):
                        tile = self._tile(kernel, way)
                        yield TileWish(op, dtype, tile, _Limits(kernel.limits, way))

    def _is_simple(self, family: Family) -> bool:
        return len(family) < 2 and not any(x.features or x.limits or x.tile for x in family)

    def _family(self, plan: Plan) -> Family:
        return self._identity.kernels.get((plan.op.name, plan.lead.dtype), ())

    def _ways(self, plan: Plan, points: list[_Point]) -> list[Variant]:
        return self._backend.variants(
            plan.op, plan.described_inputs, plan.outputs, points, is_valid=not plan.rejected
        )

    def _points_for(self, features: tuple[str, ...] = (), limits: str = "") -> list[_Point]:
        """A length that only `kernel_features` brings is for the kernels that declare one.

        Limits that ask about a length choose among all, as they may rule out the usual ones.
        """
        if (features, limits) not in self._points:
            choice, own = self._backend.choice, self._manifest.kernel_features
            shared = [x for x in self._backend.definition.all_features if x not in own]
            used = lengths_of(self._target.rows_of((*self._manifest.features, *shared, *features)))
            asked = Where(limits).axes if limits else ()
            points = self._all_points
            for axis in _LENGTHS:
                if axis not in used:
                    points = [point | {axis: None} for point in points]
                elif axis not in asked and runs_usual_lengths(choice, axis, self._target):
                    points = [x for x in points if x.get(axis) in (None, *AXES[axis].usual)]
            self._points[features, limits] = list({tuple(x.items()): x for x in points}.values())
        return self._points[features, limits]

    def _is_for(self, plan: Plan, kernel: Kernel, way: Variant) -> bool:
        """A case around a tile goes only to the kernels that have that tile."""
        if plan.tags[-1:] != (TILE_TAG,) or not plan.test.startswith(f"{plan.op.name}_tile_"):
            return True
        return bool(kernel.tile) and plan.test == self._tile(kernel, way).test_name(plan.op.name)

    def _tile(self, kernel: Kernel, way: Variant) -> Tile:
        is_streaming = "svl" in lengths_of(self._target.rows_of(kernel.features))
        return read_tile(kernel.tile, (way.svl if is_streaming else way.vl or way.svl) or 128)

    def _lacking(self, kernel: Kernel, cpu: str | None) -> str:
        has = self._identity.processors[cpu].features
        if not self._target.is_cross and self._backend.launcher == "native":
            has |= host_flags()
        return " and ".join(name for name in kernel.features if name not in has)

    def _check(self, family: Family) -> None:
        names = [kernel.name.lower() for kernel in family]
        for kernel in family:
            try:
                if len(family) > 1 and not _NAME.fullmatch(kernel.name):
                    raise ValueError("a name in a family has only letters, digits, _, . and -")
                if names.count(kernel.name.lower()) > 1:
                    raise ValueError("it is registered twice for one type; keep one")
                self._check_description(kernel)
            except ValueError as error:
                backend = self._backend.definition.name
                raise InputError(
                    f"{backend}: kernel {kernel.name!r} of {kernel.op}: {error}"
                ) from None

    def _check_description(self, kernel: Kernel) -> None:
        declared = self._backend.definition.all_features
        for name in kernel.features if self._target.is_cross else ():
            if name not in FEATURE_NAMES:
                raise ValueError(f"unknown feature {name!r}{suggestion(name, FEATURE_NAMES)}")
            own = self._manifest.features + self._manifest.kernel_features
            offered = lengths_of(self._target.rows_of(own))
            offered |= lengths_of(self._target.rows_of(declared)) & {"svl"}
            if not lengths_of(self._target.rows_of([name])) <= offered:
                raise ValueError(
                    f"to run at each length, add `kernel_features: [{name}]` to backend.yaml"
                )
        if kernel.limits:
            Where(kernel.limits)
        if kernel.tile:
            try:
                read_tile(kernel.tile, 128).check(operator_named(kernel.op))
            except LookupError as error:
                raise ValueError(str(error)) from None
            if not self._manifest.tiles:
                raise ValueError("it declares a tile, so its backend.yaml needs `tiles: true`")

    def _check_patterns(self) -> None:
        names = {kernel.name for family in self._identity.kernels.values() for kernel in family}
        for pattern in () if self._patterns == ALL else self._patterns:
            if not any(AXES["kernel"].is_chosen(name, (pattern,)) for name in names):
                hint = suggestion(pattern, names) if len(names) < 20 else "; see `optest kernels`"
                backend = self._backend.definition.name
                raise InputError(
                    f"--kernel: {backend} has no kernel that matches {pattern!r}{hint}"
                )


@dataclass(frozen=True)
class _Limits:
    text: str
    way: Variant

    def __call__(self, facts: Facts) -> bool:
        return not self.text or Where(self.text).holds(facts, _circumstances(self.way))


@cache
def _circumstances(variant: Variant) -> Circumstances:
    return Circumstances.of(**{name: spelling(getattr(variant, name)) for name in AXES})
