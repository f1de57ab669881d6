"""Which vector instructions this machine has, since libraries choose their kernels by them."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from optest.backends.targets import HOST_ARCHITECTURE

# Newest first, each with its flag in /proc/cpuinfo.
_X86_CLASSES = {
    "avx512_vnni": "avx512_vnni",
    "avx512": "avx512f",
    "avx2_vnni": "avx_vnni",
    "avx2": "avx2",
    "sse": "sse2",
}
CPU_CLASSES = ("arm", *reversed(_X86_CLASSES))


def cpu_class(architecture: str, flags: Collection[str]) -> str:
    """Empty if it is not known."""
    if architecture in ("aarch64", "armv7"):
        return "arm"
    return next((name for name, flag in _X86_CLASSES.items() if flag in flags), "")


@cache
def host_flags() -> frozenset[str]:
    """Only Linux says."""
    try:
        with Path("/proc/cpuinfo").open() as lines:
            # One core's are enough.
            listed = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    except OSError:
        return frozenset()
    return frozenset(listed.split())


def host_cpu() -> str:
    return cpu_class(HOST_ARCHITECTURE, host_flags())
