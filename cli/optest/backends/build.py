"""Builds a native backend: its sources and the runner, linked into one executable."""

import glob
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from optest import project
from optest.backends import elf
from optest.backends.compilation import CXX_SUFFIXES, FileDigests, Unit, run_tool
from optest.backends.discovery import Definition
from optest.backends.manifest import SourceGroup
from optest.backends.targets import TARGETS
from optest.backends.toolchain import Toolchain, find_toolchain
from optest.errors import Unavailable
from optest.files import cache

Notify = Callable[[str], None]

INCLUDE = project.BUNDLED / "kernels" / "include"
RUNNER = project.BUNDLED / "kernels" / "runner"

_COMMON_FLAGS = ("-O2", "-g")
# zig alone defines NDEBUG when optimising, and adds checks that need a runtime when not.
_ZIG_FLAGS = ("-UNDEBUG", "-fno-sanitize=undefined", "-fno-stack-protector")
_RUNNER_FLAGS = ("-std=gnu11", "-Wall", "-Wextra", "-Werror", "-I../include")


def toolchain_for(backend: Definition, compiler: str | None = None) -> Toolchain:
    named = backend.manifest.compiler
    if named and "/" in named.split(" ")[0] and not named.startswith(("/", "~", "$")):
        named = f"{backend.folder}/{named}"
    has_cxx = any(name.endswith(CXX_SUFFIXES) for name in _sources(backend))
    chosen = compiler or (named and _expanded(named))
    return find_toolchain(TARGETS[backend.manifest.target], chosen, has_cxx=has_cxx)


def sysroot_of(backend: Definition) -> Path | None:
    if backend.manifest.sysroot is None:
        return None
    sysroot = backend.folder / _expanded(backend.manifest.sysroot)
    if not sysroot.is_dir():
        raise Unavailable(f"{backend.name} needs the sysroot {sysroot}, which does not exist")
    return sysroot


def build(backend: Definition, toolchain: Toolchain, notify: Notify) -> Path:
    """The executable, from the cache if nothing has changed."""
    try:
        executable = _Build(backend, toolchain, notify).executable()
        if not os.access(executable, os.X_OK):
            executable.chmod(0o755)
    except OSError as error:
        raise Unavailable(
            f"cannot build {backend.name}: {error}; OPTEST_CACHE_DIR chooses the cache folder"
        ) from None
    return executable


class _Build:
    def __init__(self, backend: Definition, toolchain: Toolchain, notify: Notify) -> None:
        self._backend, self._toolchain, self._notify = backend, toolchain, notify
        self._digests = FileDigests()
        sysroot = sysroot_of(backend)
        self._sysroot_flags = [f"--sysroot={sysroot}"] if sysroot else []
        self._units = [self._kernel_unit(*item) for item in _sources(backend).items()]
        self._units += [self._runner_unit(path.name) for path in sorted(RUNNER.glob("*.c"))]
        self._libraries = [_library(backend, name) for name in backend.manifest.libraries]
        self._link_flags = [*map(_expanded, backend.manifest.link_flags)]

    def executable(self) -> Path:
        support = [self._runner_unit("support/hosted.c")]
        if self._may_do_without_libc():
            support += [self._runner_unit("support/bare.c", "-ffreestanding", "-fno-builtin")]
        compiled = self._compiled([*self._units, *support])
        files = (name for name in self._libraries if not name.startswith("-"))
        key = cache.digest(
            "executable",
            self._toolchain.identity,
            *(path.name for path in compiled),
            *self._sysroot_flags,
            *self._link_flags,
            *self._libraries,
            *(self._digests.of(Path(name)) for name in files),
        )
        count = len(self._units)
        return cache.lookup(key) or cache.store(
            key, self._link(compiled[:count], *compiled[count:])
        )

    def _compiled(self, units: list[Unit]) -> list[Path]:
        objects = {unit: unit.cached(self._digests) for unit in units}
        if stale := [unit for unit, path in objects.items() if path is None]:
            from concurrent.futures import ThreadPoolExecutor

            what = stale[0].source if len(stale) == 1 else f"{len(stale)} files"
            self._notify(
                f"Compiling {what} of {self._backend.name} for "
                f"{self._toolchain.target.architecture} with {self._toolchain.version}"
            )
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for unit, (built, warnings) in zip(
                    stale, pool.map(Unit.compile, stale), strict=True
                ):
                    objects[unit] = built
                    if warnings.strip():
                        self._notify(warnings.rstrip())
        return [path for unit in units if (path := objects[unit])]

    def _may_do_without_libc(self) -> bool:
        is_c = not any(unit.is_cxx for unit in self._units)
        plain = is_c and not (self._sysroot_flags or self._link_flags)
        return plain and self._toolchain.is_zig and self._toolchain.target.is_cross

    def _link(self, objects: list[Path], hosted: Path, bare: Path | None = None) -> bytes:
        """Links the least that the kernels need, since zig builds each library on first use."""
        if bare:
            for flags in (["-nostdlib"], ["-nostdlib", "-rtlib=compiler-rt"]):
                image, said = self._try_link([*objects, bare], ["-static", *flags])
                if image and not elf.parse(image).has_thread_locals:
                    return image
                if "undefined symbol" not in said:
                    break
                if len(flags) == 1:
                    self._notify("Linking the compiler's runtime; zig builds it on first use")
        if self._toolchain.is_zig:
            self._notify("Linking the C library; on first use zig takes up to a minute to build it")
        # A static executable needs nothing from the emulator or the board.
        needs_loader = self._sysroot_flags or any(".so" in name for name in self._libraries)
        static = self._toolchain.target.is_cross and not needs_loader
        image, said = self._try_link([*objects, hosted], ["-lm", *["-static"] * static])
        if image is None:
            raise Unavailable(f"cannot link {self._backend.name}:\n{said}")
        return image

    def _try_link(self, objects: list[Path], flags: list[str]) -> tuple[bytes | None, str]:
        toolchain = self._toolchain
        driver = toolchain.cxx if any(unit.is_cxx for unit in self._units) else toolchain.cc
        with tempfile.TemporaryDirectory(prefix="optest-") as scratch:
            # Drivers go by suffix, and their messages read better with the sources' names.
            names = [*(Path(unit.source).name for unit in self._units), "support"]
            links = [Path(scratch, f"{index}_{name}.o") for index, name in enumerate(names)]
            for link, path in zip(links, objects, strict=True):
                link.symlink_to(path)
            output = Path(scratch, "runner")
            command = [*driver, *toolchain.target_flags(), *_COMMON_FLAGS, *self._sysroot_flags]
            command += [*map(str, links), *self._libraries, *self._link_flags, *flags]
            done = run_tool([*command, "-o", str(output)], self._backend.folder, toolchain)
            return (None if done.returncode else output.read_bytes()), done.stdout

    def _kernel_unit(self, source: str, group: SourceGroup) -> Unit:
        manifest = self._backend.manifest
        flags = (
            *self._base_flags(*manifest.features, *group.features),
            *(f"-I{_expanded(folder)}" for folder in manifest.include),
            f"-I{INCLUDE}",
            *map(_expanded, (*manifest.flags, *group.flags)),
        )
        return Unit(self._toolchain, self._backend.folder, source, flags)

    def _runner_unit(self, source: str, *flags: str) -> Unit:
        # Without the backend's features, so that it can start anywhere and say what is missing.
        return Unit(self._toolchain, RUNNER, source, (*self._base_flags(), *_RUNNER_FLAGS, *flags))

    def _base_flags(self, *features: str) -> Iterator[str]:
        yield from self._toolchain.target_flags(features)
        yield from _COMMON_FLAGS
        yield from _ZIG_FLAGS if self._toolchain.is_zig else ()
        yield from self._sysroot_flags


def _sources(backend: Definition) -> dict[str, SourceGroup]:
    """Each file with its settings. A later entry overrides an earlier one for the same file."""
    files: dict[str, SourceGroup] = {}
    for entry in backend.manifest.sources:
        group = SourceGroup(entry) if isinstance(entry, str) else entry
        matches = glob.glob(_expanded(group.path), root_dir=backend.folder, recursive=True)  # noqa: PTH207
        if not matches:
            raise backend.error("sources", f"no file matches {group.path!r} in {backend.folder}")
        files |= dict.fromkeys(map(os.path.normpath, sorted(matches)), group)
    return files


def _library(backend: Definition, written: str) -> str:
    """A path, or a name for the linker to look up."""
    name = _expanded(written)
    if "/" not in name and not name.endswith((".a", ".o", ".so", ".dylib")):
        return f"-l{name}"
    if not (path := backend.folder / name).is_file():
        raise Unavailable(f"{backend.name} links the library {path}, which does not exist")
    return str(path)


def _expanded(text: str) -> str:
    return os.path.expandvars(os.path.expanduser(text))  # noqa: PTH111
