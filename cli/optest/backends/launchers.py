"""A launcher is the command that starts a runner: nothing, QEMU or the embedded emulator."""

import shutil
import sys
from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from optest.backends.targets import FEATURES, HOST_ARCHITECTURE, Target
from optest.errors import InputError, Unavailable, suggestion

LAUNCHER_NAMES = ("native", "qemu", "embedded")

_GET_QEMU = "install QEMU's user mode (on Debian and Ubuntu: apt install qemu-user)"


@dataclass(frozen=True)
class Launcher:
    name: str
    # The executable's path follows it.
    prefix: tuple[str, ...] = ()


def find_launcher(
    name: str | None, target: Target, features: Collection[str], sysroot: Path | None = None
) -> Launcher:
    """The named launcher, or the fastest that can run the target."""
    match (name or _fastest(target, features)).lower():
        case "native" if target.runs_natively:
            return Launcher("native")
        case "native":
            raise Unavailable(
                f"{target.architecture} code cannot run natively on this {HOST_ARCHITECTURE} "
                "machine; use --launcher qemu or --launcher embedded"
            )
        case "qemu" | "embedded" if not target.is_cross:
            raise InputError(f"the {name} launcher runs Arm targets, and this backend is for host")
        case "qemu":
            return _qemu(target, sysroot)
        case "embedded":
            return _embedded(target)
        case unknown:
            raise InputError(f"unknown launcher {name!r}{suggestion(unknown, LAUNCHER_NAMES)}")


def _fastest(target: Target, features: Collection[str]) -> str:
    if not target.is_cross or (target.runs_natively and _host_has(features)):
        return "native"
    return "qemu" if _find_qemu(target) or target.architecture != "aarch64" else "embedded"


def _host_has(features: Collection[str]) -> bool:
    words = Path("/proc/cpuinfo").read_text().split()
    return all(FEATURES[name].cpuinfo in words for name in features)


def _find_qemu(target: Target) -> str | None:
    return shutil.which(target.qemu) or shutil.which(f"{target.qemu}-static")


def _qemu(target: Target, sysroot: Path | None) -> Launcher:
    if (qemu := _find_qemu(target)) is None:
        other = ", or use --launcher embedded" if target.architecture == "aarch64" else ""
        raise Unavailable(f"{target.qemu} was not found; {_GET_QEMU}{other}")
    # Where Debian's cross compilers keep the loader that a dynamic executable names.
    libraries = sysroot or Path("/usr", target.gnu_triple)
    return Launcher("qemu", (qemu, "-cpu", "max", "-L", str(libraries)))


def _embedded(target: Target) -> Launcher:
    if target.architecture != "aarch64":
        raise Unavailable(
            f"the embedded emulator runs only AArch64; for {target.name}, {_GET_QEMU}"
        )
    if find_spec("unicorn") is None:
        raise Unavailable(f"no emulator: run `pip install unicorn`, or {_GET_QEMU}")
    return Launcher("embedded", (sys.executable, "-P", "-m", "optest.backends.emulator"))
