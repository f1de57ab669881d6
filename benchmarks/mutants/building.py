"""Builds a mutant: compiles the files that it changes, and links them with the others."""

from dataclasses import replace
from pathlib import Path

import yaml
from compiling import files_read_by, ir_of, object_of
from mutation import NEON, Mutant
from reach import Reach

from optest.backends.backend import Backend, BackendChoice, prepare
from optest.backends.build.compilation import Unit
from optest.backends.build.executable import _Build, toolchain_for
from optest.backends.launch.launchers import launcher_for
from optest.backends.worker.native_worker import NativeProgram

# The object of each C file whose machine code is not the original's.
Code = dict[str, Path]


class Builder(_Build):
    """optest's own build, so that the flags, the runner and the link are those of `optest run`."""

    def __init__(self, launcher: str | None = None) -> None:
        self.original = prepare(BackendChoice(str(NEON), launcher=launcher))
        definition = self.original.definition
        super().__init__(definition, toolchain_for(definition), lambda line: None, rebuild=False)
        self._launcher = launcher_for(definition, launcher)
        self._replaced: Code = {}
        self._neon = {unit.source: unit for unit in self._units if _is_neon(unit)}
        operators = set(yaml.safe_load((NEON / "backend.yaml").read_bytes())["supports"])
        self.reach = Reach({name: ir_of(unit) for name, unit in self._neon.items()}, operators)

    def code_of(self, mutant: Mutant) -> Code | None:
        """None if it does not compile, and empty if the machine code is the original's."""
        code: Code = {}
        edit = {mutant.file: mutant.source()}
        includers = [source for source in self._neon if mutant.file in files_read_by(source)]
        for source in self.reach.sources_to_compile(mutant, includers):
            if (built := object_of(self._neon[source], edit)) is None:
                return None
            if built != object_of(self._neon[source], {}):
                code[source] = built
        return code

    def backend_with(self, code: Code) -> Backend:
        """Raises Unavailable if it does not link."""
        self._replaced = code
        executable = self.executable()
        executable.chmod(0o755)
        assert isinstance(self.original.program, NativeProgram)
        program = replace(self.original.program, deployment=self._launcher.deploy(executable))
        return replace(self.original, program=program)

    def _compiled(self, units: list[Unit]) -> list[Path]:
        originals = zip(units, super()._compiled(units), strict=True)
        return [
            self._replaced.get(unit.source, path) if _is_neon(unit) else path
            for unit, path in originals
        ]


def _is_neon(unit: Unit) -> bool:
    return (unit.folder / unit.source).parent == NEON
