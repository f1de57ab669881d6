"""Finds spec files and reads their tests."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from optest.files import project
from optest.files.validation import Invalid, KeyPath, choose, convert
from optest.files.yaml_file import YamlFile
from optest.model.case import GRAPH_OP
from optest.model.errors import InputError, warn
from optest.model.names import id_of
from optest.model.suites import FIRST_SUITE
from optest.ops.registry import is_replaced, usual_name
from optest.ops.space import Space
from optest.spec.crossing import (
    Crossing,
    Points,
    crossed_matrix,
    crossed_space,
    crosses_the_operator,
    space_crossed,
)
from optest.spec.matrix import WORD, Matrix, Substitution
from optest.spec.plan import Plan, make_plan, operator_of
from optest.spec.schema import SPEC_VERSION, TIERS, SpecDocument, TestSpec

MAX_CASES = 2_000_000


@dataclass(frozen=True, eq=False)
class Test:
    """A test and its matrix. Its cases are numbered, and planned one at a time."""

    __test__ = False

    spec: TestSpec
    file: YamlFile
    # Where it stands in the file: (document, "tests", position).
    keys: KeyPath
    is_bundled: bool
    # The latest plan that another case could share, and what went into it.
    _last: list[tuple[Substitution, Plan]] = field(default_factory=list, init=False, repr=False)

    @cached_property
    def matrix(self) -> Matrix | Crossing | Points:
        try:
            return _matrix_of(self.spec)
        except Invalid as invalid:
            raise self.file.error((*self.keys, *invalid.keys), str(invalid)) from None

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def tags(self) -> tuple[str, ...]:
        return self.spec.all_tags

    @property
    def op_varies(self) -> bool:
        return (self.spec.op or "").startswith("$")

    def case_names(self) -> Iterator[str]:
        return map(self.name.__add__, self.matrix.suffixes())

    def case_name(self, index: int) -> str:
        return self.name + self.matrix.combination(index)[0]

    def op_name(self, index: int) -> str:
        if self.is_bundled and self.spec.op and not self.op_varies:
            return usual_name(self.spec.op)
        suffix, values = self.matrix.combination(index) if self.op_varies else ("", {})
        try:
            return operator_of(self.spec, values).name
        except Invalid as invalid:
            raise self.error(invalid, suffix) from None

    def lead_type(self, index: int) -> str:
        """Without a plan where that can be, since most crossed cases are of other types."""
        if isinstance(self.matrix, Crossing) and self._bundled_space:
            return self._bundled_space.leads[self.matrix.mixture(index)]
        return self.plan(index).lead.dtype

    def plan(self, index: int) -> Plan:
        suffix, values = self.matrix.combination(index)
        # Along an axis that only repeats the test, cases differ in nothing but their names.
        for substitution, plan in self._last:
            if substitution.gives_the_same(values):
                return structs.replace(plan, name=self.name + suffix)
        substitution = Substitution(values)
        try:
            spec = self.spec
            if spec.inputs is None and (space := space_crossed(spec.cross, operator_of(spec, {}))):
                spec = structs.replace(spec, **space.test(values))
            plan = make_plan(spec, suffix, substitution, self.file.folder)
        except Invalid as invalid:
            raise self.error(invalid, suffix) from None
        if self.is_bundled:
            plan = structs.replace(plan, bundled=True)
        if spec is self.spec and not plan.holds_data:
            self._last[:] = [(substitution, plan)]
        return plan

    @cached_property
    def is_bundled_crossing(self) -> bool:
        return self.is_bundled and self.spec.inputs is None and isinstance(self.matrix, Crossing)

    @cached_property
    def _bundled_space(self) -> Space | None:
        if not self.is_bundled_crossing:
            return None
        return space_crossed(self.spec.cross, operator_of(self.spec, {}))

    def location(self) -> str:
        return f"{project.shown(self.file.path)}:{self.file.line(self.keys)}"

    def error(self, invalid: Invalid, suffix: str = "") -> InputError:
        if invalid.keys == ("op",) and "op" not in self._written():
            return self.file.error((self.keys[0], "op"), str(invalid))
        return self.file.error((*self.keys, *invalid.keys), f"{self.name}{suffix}: {invalid}")

    def _written(self) -> Any:
        document, _, position = self.keys
        return self.file.documents[int(document)]["tests"][position]


def spec_files(paths: Sequence[Path] = ()) -> list[Path]:
    """The files in `paths`; without any, the bundled specs and the project's."""
    if not paths:
        # A project's file replaces the bundled one of the same name.
        by_name: dict[Path, list[Path]] = {}
        for folder in _default_folders():
            found: dict[Path, list[Path]] = {}
            for path in _yaml_files_in(folder):
                found.setdefault(path.relative_to(folder).with_suffix(""), []).append(path)
            for name in found.keys() & by_name.keys():
                _warn_of_replacement(found[name][0], by_name[name][0])
            by_name |= found
        return [path for name in sorted(by_name) for path in by_name[name]]
    files: dict[Path, Path] = {}
    for path in paths:
        inside = _yaml_files_in(path) if path.is_dir() else [path]
        if not inside:
            raise InputError.at(path, None, "this folder has no .yaml or .yml file")
        for file in inside:
            files.setdefault(file.resolve(), file.absolute())
    return list(files.values())


def spec_name(path: Path) -> str | None:
    """The path within specs/ of a bundled spec or one of the project's."""
    folder = next(filter(path.is_relative_to, _default_folders()), None)
    return path.relative_to(folder).as_posix() if folder else None


def spec_named(name: str) -> Path:
    for path in spec_files():
        if Path(spec_name(path) or path).with_suffix("") == Path(name).with_suffix(""):
            return path
    raise InputError(f"there is no spec {name} any more; run `optest generate`")


def load_tests(paths: Sequence[Path] = ()) -> list[Test]:
    """Raises one InputError that lists every problem found."""
    tests, errors = read_tests(spec_files(paths), trusts_bundled=True)
    if errors:
        raise InputError.joined(errors)
    return tests


def read_tests(
    files: Iterable[Path], *, trusts_bundled: bool = False
) -> tuple[list[Test], list[InputError]]:
    """The readable tests, and what is wrong with the others.

    A trusted test's matrix is read only when it is needed, so a replay does not pay for them all.
    """
    tests: list[Test] = []
    errors: list[InputError] = []
    cases = 0
    for test in _tests_in_files(files, errors):
        try:
            # A crossing has limits of its own, and its cases are not worked out yet.
            if not (trusts_bundled and test.is_bundled) and isinstance(test.matrix, Matrix):
                cases += len(test.matrix)
        except InputError as error:
            errors.append(error)
            continue
        if cases > MAX_CASES:
            cause = f"the specs have over the limit of {MAX_CASES:,} cases; load fewer"
            return [], [*errors, test.error(Invalid(("matrix",), cause))]
        tests.append(test)
    tests = _yielding_to_the_project(tests)
    own = [test for test in tests if not test.is_bundled]
    doubtful = [x for x in tests if not (trusts_bundled and x.is_bundled) or _akin(x, own)]
    return tests, errors + _collisions(doubtful)


def _tests_in_files(files: Iterable[Path], errors: list[InputError]) -> Iterator[Test]:
    for path in files:
        try:
            file = YamlFile.load(path)
            if not file.documents:
                raise InputError.at(project.shown(path), 1, "the file is empty; it needs `tests`")
        except InputError as error:
            errors.append(error)
            continue
        for number in range(len(file.documents)):
            yield from _tests_in(file, number, errors)


def _default_folders() -> tuple[Path, Path]:
    return project.BUNDLED / "specs", project.root() / "specs"


def _warn_of_replacement(own: Path, bundled: Path) -> None:
    if own == bundled:
        # The project is optest's own checkout.
        return
    tests = read_tests([bundled])[0]
    kept = {test.name for test in read_tests([own])[0]}
    if lost := sum(len(test.matrix) for test in tests if test.name not in kept):
        warn(
            f"{project.shown(own)} replaces the bundled spec of that name, so {lost:,} bundled "
            "cases do not run; rename it to keep them"
        )


def _yaml_files_in(folder: Path) -> list[Path]:
    """Through symbolic links, each folder once."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort(key=lambda name: (Path(parent, name).is_symlink(), name))
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in project.YAML_SUFFIXES:
                found.append(path)
            elif path.is_symlink() and not path.exists():
                warn(f"{project.shown(path)} is a broken link, so any specs behind it do not run")
    return sorted(found)


def _refuse_unreadable(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        path = project.shown(Path(error.filename))
        raise InputError.at(path, None, f"cannot be read: {error.strerror}")


def _tests_in(file: YamlFile, number: int, errors: list[InputError]) -> Iterator[Test]:
    try:
        document = convert(file.documents[number], SpecDocument)
        if document.version != SPEC_VERSION:
            cause = f"this optest reads spec version {SPEC_VERSION}, not {document.version}"
            raise Invalid(("version",), cause)
    except Invalid as invalid:
        errors.append(file.error((number, *invalid.keys), str(invalid)))
        return
    is_bundled = file.path.is_relative_to(project.BUNDLED / "specs")
    for position, written in enumerate(document.tests):
        keys = (number, "tests", position)
        try:
            spec = convert(written, TestSpec)
            if not WORD.fullmatch(spec.name):
                raise Invalid(("name",), f"{spec.name!r} may only have letters, digits and _")
            tier = choose(spec.tier, TIERS, ("tier",))
            op = spec.op or (document.op if spec.nodes is None else GRAPH_OP)
            spec = structs.replace(spec, op=op, tier=tier, suite=max(spec.suite, document.suite))
            yield Test(spec, file, keys, is_bundled)
        except Invalid as invalid:
            errors.append(file.error((*keys, *invalid.keys), str(invalid)))


def _matrix_of(spec: TestSpec) -> Matrix | Crossing:
    if not crosses_the_operator(spec.cross):
        if spec.inputs is None:
            raise Invalid((), "the key 'inputs' is missing")
        matrix = Matrix.parse(spec.matrix or {}, to_cross=spec.cross is not None)
        return matrix if spec.cross is None else crossed_matrix(matrix, spec.cross)
    for key in ("matrix", "inputs", "attrs", "outputs", "nodes", "steps"):
        if getattr(spec, key) is not None:
            raise Invalid((key,), "`cross: operator` makes these itself; did you mean `pairs`?")
    op = operator_of(spec, {})
    if (space := space_crossed(spec.cross, op)) is None:
        raise Invalid(("cross",), f"{op.name} declares no `space` to cross")
    return crossed_space(space)


def _yielding_to_the_project(tests: list[Test]) -> list[Test]:
    """Without later suites' tests whose names, or whose operator's, the project had first."""
    own = [test for test in tests if not test.is_bundled]

    def yields(test: Test) -> bool:
        if test.spec.suite == FIRST_SUITE or not test.is_bundled:
            return False
        taken = (name for x in _akin(test, own) for name in chain([x.name], x.case_names()))
        near = {name for name in taken if name.startswith(test.name)}
        clashes = bool(near) and not near.isdisjoint((test.name, *test.case_names()))
        return clashes or is_replaced(test.spec.op or "")

    kept = [test for test in tests if not yields(test)]
    if lost := len(tests) - len(kept):
        warn(f"{lost:,} bundled tests do not run, as the project has their names or operators")
    return kept


def _akin(test: Test, others: list[Test]) -> list[Test]:
    """Those that could make one of its ids."""
    return [x for x in others if x.name.startswith(test.name) or test.name.startswith(x.name)]


def _collisions(tests: list[Test]) -> list[InputError]:
    errors = []
    by_name: dict[str, Test] = {}
    for test in tests:
        if (first := by_name.setdefault(test.name, test)) is not test:
            cause = f"duplicate test name, first at {first.location()}; rename one"
            errors.append(test.error(Invalid(("name",), cause)))
    # A bundled crossing's ids differ from each other, and none is in use, or it would have yielded.
    tests = [x for x in by_name.values() if not (x.is_bundled and isinstance(x.matrix, Crossing))]
    repeated = _repeated_hashes(chain.from_iterable(map(Test.case_names, tests)))
    by_case: dict[str, Test] = {}
    for test in tests if repeated else ():
        for name in (name for name in test.case_names() if hash(name) in repeated):
            if name in by_case:
                cause = f"the id {id_of(name)} is also made at {by_case[name].location()}"
                errors.append(test.error(Invalid((), f"{cause}; rename a test or a value")))
                break
            by_case[name] = test
    return errors


def _repeated_hashes(names: Iterable[str]) -> set[int]:
    """A million names would take a hundred megabytes to keep."""
    hashes = np.sort(np.fromiter(map(hash, names), np.int64))
    return set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
