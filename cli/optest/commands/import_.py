import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from optest.importers.harvest import Harvest

_SOURCE = click.Path(exists=True, path_type=Path)
_out = click.option(
    "--out",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for the specs. Those in ./specs run with the bundled ones.",
)


@click.group("import")
def command() -> None:
    """Turn other suites' tests, or a model's layers, into specs.

    Whatever cannot be imported is counted and named with its reason.
    """


@command.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=_SOURCE)
@_out
@click.option(
    "--names",
    type=click.Choice(["nnfw", "android"]),
    default="nnfw",
    show_default=True,
    help="Whose test names to keep where the two differ.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=20,
    show_default=True,
    metavar="SECONDS",
    help="The time limit for each file.",
)
@click.option(
    "--memory",
    type=click.IntRange(1, 1 << 24),
    default=1024,
    show_default=True,
    metavar="MB",
    help="The memory limit for each file.",
)
def nnapi(sources: Sequence[Path], folder: Path, names: str, timeout: float, memory: int) -> None:
    """Import the *.mod.py specs of nnfw or Android's NNAPI.

    A SOURCE is a file, or a folder to search. Each file becomes nnapi_<source>.yaml.

    These files are Python programs, and importing executes them. Each runs in a child process
    with time and memory limits. That is not a sandbox: import only files that you trust.
    """
    from optest.importers.nnapi.child import Limits
    from optest.importers.nnapi.suite import import_nnapi

    limits = Limits(timeout, memory)
    _finish(import_nnapi(sources, limits, android_names=names == "android"), folder, "case")


def _finish(harvests: Sequence["Harvest"], folder: Path, noun: str) -> None:
    from optest.importers.folder import write_folder
    from optest.importers.harvest import counted, left_out_lines
    from optest.report.terminal import say

    written = write_folder(harvests, folder)
    notes = [note for harvest in harvests for note in harvest.notes]
    failures = [failure for harvest in harvests for failure in harvest.failures]
    for line in (*left_out_lines(harvests), *written.renamed, *notes):
        say(line)
    for failure in failures:
        say(failure, "red", err=True)
    left_out = counted(sum(len(harvest.left_out) for harvest in harvests), noun)
    unread = f"; {counted(len(failures), 'source')} could not be read" if failures else ""
    files = f"{counted(len(written.files), 'file')} in {folder}"
    say(
        f"Imported {counted(written.tests, 'test')} to {files}; {left_out} left out{unread}.",
        bold=True,
    )
    if not written.tests:
        sys.exit(2 if failures else 5)
