"""Finds operators: every module-level `Operator` in this package and in the project's ./ops."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from optest import ops, project
from optest.errors import InputError, suggestion
from optest.ops.signature import Operator
from optest.user_code import describe_exception, import_file


def operator_named(spelling: str) -> Operator:
    """Raises LookupError, with a suggestion, for an unknown name."""
    if found := _bundled().get(spelling):
        return found
    key = spelling.lower().replace("-", "_")
    # The project's files are code, so they are imported only for a name that needs them.
    found = _bundled().get(key) or _in_folder(project.operator_folder()).get(key)
    if found is None:
        raise LookupError(f"unknown operator {spelling!r}{suggestion(key, all_operators())}")
    return found


def all_operators() -> dict[str, Operator]:
    known = _in_folder(project.operator_folder()) | _bundled()
    return {name: op for name, op in sorted(known.items()) if name == op.name}


@cache
def _bundled() -> dict[str, Operator]:
    found: dict[str, Operator] = {}
    for module in pkgutil.iter_modules(ops.__path__, f"{ops.__name__}."):
        found.update(_defined_in(import_module(module.name)))
    return found


@cache
def _in_folder(folder: Path) -> dict[str, Operator]:
    found: dict[str, Operator] = {}
    for path in sorted(folder.glob("*.py")):
        # Other projects have an ops/ folder too; leave their files alone.
        if b"optest" not in path.read_bytes():
            continue
        try:
            module = import_file(path)
        except Exception as error:
            raise InputError.at(path, *describe_exception(error, path)) from None
        for name, op in _defined_in(module):
            if _bundled().get(name, op) is not op:
                raise InputError.at(path, None, f"{name!r} is already a bundled operator")
            found[name] = op
    return found


def _defined_in(module: ModuleType) -> Iterator[tuple[str, Operator]]:
    for value in vars(module).values():
        if isinstance(value, Operator):
            yield from ((name.lower(), value) for name in (value.name, *value.aliases))
