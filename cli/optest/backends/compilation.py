"""Compiles one source file, cached by its content, its headers, the flags and the compiler."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path

from optest.backends.toolchain import Toolchain
from optest.backends.variables import Missing
from optest.errors import Unavailable
from optest.files import cache

CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")

_NO_HEADER = re.compile(r"No such file or directory|file not found")


@dataclass(frozen=True)
class Unit:
    """Paths are relative to `folder` where possible, so a moved or copied backend stays cached."""

    toolchain: Toolchain
    folder: Path
    source: str
    flags: tuple[str, ...]

    @property
    def is_cxx(self) -> bool:
        return self.source.endswith(CXX_SUFFIXES)

    def cached(self, digests: "FileDigests") -> Path | None:
        listing = cache.lookup(self._listing_key(digests))
        if listing is None:
            return None
        return cache.lookup(self._object_key(os.fsdecode(listing.read_bytes()), digests))

    def compile(self) -> tuple[Path, str]:
        """The object file, and the compiler's warnings."""
        started = time.time_ns()
        with tempfile.TemporaryDirectory(prefix="optest-") as scratch:
            output, rule = Path(scratch, "unit.o"), Path(scratch, "unit.d")
            command = [
                *(self.toolchain.cxx if self.is_cxx else self.toolchain.cc),
                *self.flags,
                f"-fdebug-prefix-map={self.folder}=.",
                *("-MD", "-MF", str(rule), "-c", self.source, "-o", str(output)),
            ]
            done = run_tool(command, self.folder, self.toolchain.environment())
            if done.returncode:
                error = Missing if _NO_HEADER.search(done.stdout) else Unavailable
                raise error(f"cannot compile {self.folder / self.source}:\n{done.stdout.rstrip()}")
            # Plain assembly is not preprocessed, and has no rule.
            inputs = self._inputs(rule.read_text()) if rule.exists() else [self.source]
            listing, digests = "\0".join(inputs), FileDigests()
            key = self._object_key(listing, digests)
            # A file saved during the compilation may not be what the compiler read.
            now = time.time_ns()
            if any(started <= (self.folder / name).stat().st_mtime_ns <= now for name in inputs):
                key = cache.digest("unlisted", key)
            cache.store(self._listing_key(digests), os.fsencode(listing))
            return cache.store(key, output.read_bytes()), done.stdout

    def _inputs(self, rule: str) -> list[str]:
        """The files in a Makefile rule, but for zig's own headers, which its version covers."""
        words = re.findall(r"(?:\\.|[^\s\\])+", rule.replace("\\\n", " ").partition(": ")[2])
        names = [re.sub(r"\\(.)", r"\1", word).replace("$$", "$") for word in words]
        own = f"{Path(self.toolchain.cc[0]).resolve().parent}/" if self.toolchain.is_zig else "\0"
        return [name for name in names if not str((self.folder / name).resolve()).startswith(own)]

    def _listing_key(self, digests: "FileDigests") -> str:
        source = digests.of(self.folder / self.source)
        return cache.digest("inputs", self.toolchain.identity, *self.flags, self.source, source)

    def _object_key(self, listing: str, digests: "FileDigests") -> str:
        contents = (digests.of(self.folder / name) for name in listing.split("\0"))
        return cache.digest("object", self._listing_key(digests), listing, *contents)


class FileDigests:
    """Reads each file once in a build."""

    def __init__(self) -> None:
        self.of = memoised(self._read)

    @staticmethod
    def _read(path: Path) -> str:
        try:
            return cache.digest(path.read_bytes())
        except OSError:
            return "unreadable"


def run_tool(
    command: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    """Standard error is merged into `stdout`."""
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
