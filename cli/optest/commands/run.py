import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from optest.commands import _options

if TYPE_CHECKING:
    from optest.backends.backend import BackendChoice
    from optest.engine.selection import Query
    from optest.engine.settings import Settings


@click.command("run")
@_options.backend()
@_options.selection
@_options.settings
@click.option("--json", "json_path", type=_options.NEW_FILE, help="Write the results as JSON.")
def command(
    choice: "BackendChoice", query: "Query", settings: "Settings", json_path: Path | None
) -> None:
    """Run cases on a backend and judge every output.

    With SPEC_PATHs (files or folders), only those specs are loaded.

    \b
    Exit codes:
      0  every outcome was expected
      1  a fail, crash, timeout or xpass
      2  a bad flag, spec, skip list or manifest
      3  the backend could not be built or started
      5  no case ran
    """
    from optest.backends.backend import prepare
    from optest.engine.run import run_cases
    from optest.engine.selection import select
    from optest.report.console import show_results
    from optest.report.json_file import write_json
    from optest.report.progress import progress
    from optest.report.terminal import notify

    selection = select(query)
    backend = prepare(choice, notify)
    with progress(len(selection)) as advance:
        run = run_cases(selection, backend, settings, on_case=advance)
    try:
        if json_path:
            write_json(run.results, json_path)
    finally:
        show_results(run.results)
    if run.stopped_by:
        raise run.stopped_by
    sys.exit(run.exit_code)
