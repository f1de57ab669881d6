"""Runs a manifest's own `build` commands, with compilers that are aimed at the target."""

import fcntl
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from optest.backends.compilation import run_tool
from optest.backends.discovery import Definition
from optest.backends.toolchain import Toolchain
from optest.backends.variables import Missing

_TOOLS = ".optest"


@contextmanager
def own_build(
    backend: Definition, toolchain: Toolchain, flags: Sequence[str], include: Path
) -> Iterator[str]:
    """Yields what the commands printed. No other run rebuilds until the block has ended."""
    folder = Path(backend.variables["build"])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tools = _write_tools(folder, toolchain, [*flags, f"-I{include}"])
        environment = {
            **toolchain.environment(),
            **backend.variables,
            **{name.upper(): str(tools / name) for name in ("cc", "cxx", "ar", "ranlib")},
            "CMAKE_TOOLCHAIN_FILE": str(tools / "toolchain.cmake"),
            "OPTEST_INCLUDE": str(include),
        }
        written, printed = backend.manifest.build, ""
        for command in (written,) if isinstance(written, str) else written:
            done = run_tool(["/bin/sh", "-ec", command], backend.folder, environment)
            if done.returncode:
                raise Missing(
                    f"cannot build {backend.name}: `{command.strip()}` exited with status "
                    f"{done.returncode}\n{done.stdout.rstrip()}"
                )
            printed += done.stdout
        yield printed


def _write_tools(folder: Path, toolchain: Toolchain, flags: Sequence[str]) -> Path:
    """Build systems take a compiler as one path, so each is a script that adds the flags."""
    tools = folder / _TOOLS
    commands = {"cc": (*toolchain.cc, *flags), "cxx": (*toolchain.cxx, *flags)}
    commands |= {name: toolchain.binary_tool(name) for name in ("ar", "ranlib")}
    files = {
        name: f'#!/bin/sh\n# {toolchain.identity}\nexec {shlex.join(command)} "$@"\n'
        for name, command in commands.items()
    }
    files["toolchain.cmake"] = _cmake_toolchain(toolchain)
    if all((tools / n).is_file() and (tools / n).read_text() == files[n] for n in files):
        return tools
    # A build system does not notice that the compiler behind a script has changed.
    shutil.rmtree(folder, ignore_errors=True)
    tools.mkdir(parents=True)
    for name, text in files.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    return tools


def _cmake_toolchain(toolchain: Toolchain) -> str:
    settings = {
        "CMAKE_AR": '"${CMAKE_CURRENT_LIST_DIR}/ar" CACHE FILEPATH ""',
        "CMAKE_RANLIB": '"${CMAKE_CURRENT_LIST_DIR}/ranlib" CACHE FILEPATH ""',
    }
    if toolchain.target.is_cross:
        settings |= {
            "CMAKE_SYSTEM_NAME": "Linux",
            "CMAKE_SYSTEM_PROCESSOR": toolchain.target.architecture,
        }
    if toolchain.is_zig:
        # Linking a test program would make zig build its C and C++ libraries.
        settings["CMAKE_TRY_COMPILE_TARGET_TYPE"] = "STATIC_LIBRARY"
    return "".join(f"set({name} {value})\n" for name, value in settings.items())
