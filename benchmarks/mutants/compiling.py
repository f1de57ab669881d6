"""Compiles one C file of the NEON kernels, with or without an edit. Results are cached."""

import re
from functools import cache as memoised
from pathlib import Path

from mutation import NEON

from optest.backends.build.compilation import Unit
from optest.backends.build.executable import INCLUDE
from optest.backends.build.toolchain import Toolchain
from optest.backends.build.tools import run_tool, scratch_folder
from optest.files import cache

_UNOPTIMISED_IR = ("-S", "-emit-llvm", "-gline-tables-only", "-Xclang", "-disable-llvm-passes")


def object_of(unit: Unit, edit: dict[str, str]) -> Path | None:
    """Without debugging information, equal code gives equal bytes, and so the same path."""
    content = _output(unit, edit, ())
    return cache.keep(content) if content else None


def ir_of(unit: Unit) -> str:
    """The original's LLVM IR, before anything is inlined."""
    return _output(unit, {}, _UNOPTIMISED_IR).decode()


@memoised
def files_read_by(source: str) -> frozenset[str]:
    """Itself, and the headers in the backend's folder that it includes at any depth."""
    names = re.findall(r'#include "(.*)"', (NEON / source).read_text(encoding="utf-8"))
    return frozenset({source}).union(*(files_read_by(n) for n in names if (NEON / n).is_file()))


def _output(unit: Unit, edit: dict[str, str], form: tuple[str, ...]) -> bytes:
    texts = {n: (NEON / n).read_text(encoding="utf-8") for n in sorted(files_read_by(unit.source))}
    texts |= edit
    kept = (flag for flag in unit.flags if not flag.startswith(("-W", "-I", "-g")))
    flags = (*kept, "-g0", "-w")
    settings = (unit.toolchain.version, *flags, *form, _shared_headers())
    key = cache.digest("mutant", *settings, unit.source, *texts.values())
    return (cache.lookup(key) or cache.store(key, _compile(unit, flags, form, texts))).read_bytes()


def _compile(
    unit: Unit, flags: tuple[str, ...], form: tuple[str, ...], texts: dict[str, str]
) -> bytes:
    """Empty if the compiler finds an error in the source."""
    intrinsics = _precompiled_intrinsics(unit.toolchain, flags)
    with scratch_folder() as scratch:
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8")
        command = [*unit.toolchain.cc, *flags, "-include-pch", str(intrinsics), *(form or ["-c"])]
        command += [f"-I{INCLUDE}", f"-I{NEON.parent / 'common'}", unit.source, "-o", "unit.o"]
        done = run_tool(command, scratch, unit.toolchain.environment(scratch))
        if not done.returncode:
            return (scratch / "unit.o").read_bytes()
    if not re.search(r":\d+:\d+: (fatal )?error", done.stdout):
        raise RuntimeError(f"the compiler failed on {unit.source}:\n{done.stdout}")
    return b""


@memoised
def _precompiled_intrinsics(toolchain: Toolchain, flags: tuple[str, ...]) -> Path:
    """Reading arm_neon.h takes longer than compiling most kernels."""
    source = cache.keep(b"#include <arm_neon.h>\n")
    with scratch_folder() as scratch:
        command = [*toolchain.cc, *flags, "-x", "c-header", str(source), "-o", "neon.pch"]
        run_tool(command, scratch, toolchain.environment(scratch)).check_returncode()
        return cache.keep((scratch / "neon.pch").read_bytes())


@memoised
def _shared_headers() -> str:
    paths = [INCLUDE / "optest.h", *sorted(NEON.parent.glob("common/*.h"))]
    return cache.digest(*(path.read_bytes() for path in paths))
