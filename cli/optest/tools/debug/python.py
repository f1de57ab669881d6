"""Runs a Python backend under pdb, in a process of its own."""

import operator
import pickle
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from optest.backends.worker.interpreter import module_command
from optest.backends.worker.python_kernels import REGISTERED, Instance, general_functions
from optest.backends.worker.python_messages import Request
from optest.backends.worker.python_worker import PythonProgram
from optest.backends.worker.steps import Role, kind_of, steps_of
from optest.files import project
from optest.files.user_code import import_file
from optest.model.case import Case
from optest.model.kernels import families_of, member
from optest.model.variants import Variant
from optest.tools.debug.terminal import attend


def debug_python(program: PythonProgram, calls: Sequence[tuple[Case, Variant]]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        job.write_bytes(pickle.dumps((program, list(calls))))
        return attend([*module_command(program.interpreter, __name__), str(job)])


def _main(job: Path) -> None:
    import pdb
    import traceback

    program, calls = pickle.loads(job.read_bytes())
    project.set_root(program.project_root)
    sys.path.append(str(program.file.parent))
    sys.dont_write_bytecode = True
    module = import_file(program.file)
    if hasattr(module, "setup"):
        module.setup(dict(program.options))
    general = general_functions(module)
    instance, families = Instance(general), families_of(kernel for kernel, _ in REGISTERED)

    def perform(case: Case, variant: Variant, call: Callable[..., object]) -> None:
        kernel = member(families.get(kind_of(case), ()), variant.kernel)
        number = kernel.number if kernel else None
        prepares = kernel.prepares if kernel else bool(general and general.prepare)
        for step in steps_of(case, prepares)[: None if prepares else 1]:
            to_prepare = step.role is Role.PREPARE
            function, *state = instance.function(number, to_prepare=to_prepare)
            returned = call(function, Request.of(step.case, to_prepare=to_prepare).case(), *state)
            if to_prepare:
                instance.state = returned

    for case, variant in calls[:-1]:
        with suppress(Exception):
            perform(case, variant, operator.call)
    try:
        perform(calls[-1][0], calls[-1][1], pdb.runcall)
    except Exception as error:
        traceback.print_exc()
        pdb.post_mortem(error.__traceback__)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
