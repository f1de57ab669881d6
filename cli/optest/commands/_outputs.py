"""The flags that name report files. The command gets them as `outputs`."""

from pathlib import Path

import click

from optest.commands import _options

_HELP = {
    "json": "Write the results as JSON.",
    "junit": "Write JUnit XML.",
    "markdown": "Write a summary for a CI job's page.",
    "html": "Write one self-contained page.",
}


def _outputs(
    json: Path | None, junit: Path | None, markdown: Path | None, html: Path | None
) -> object:
    from optest.report.outputs import Outputs

    return Outputs(json, junit, markdown, html)


outputs = _options.grouped(
    "outputs",
    _outputs,
    *(click.option(f"--{name}", type=_options.NEW_FILE, help=text) for name, text in _HELP.items()),
)
