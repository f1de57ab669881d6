import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from optest.commands import _options

if TYPE_CHECKING:
    from optest.backends.backend import BackendChoice
    from optest.engine.selection import Query
    from optest.engine.settings import Settings


@click.group("skiplist")
def command() -> None:
    """Check, update and export skip lists."""


def _one_line(ctx: click.Context, flag: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("say why the cases fail")
    return text and " ".join(text.split())


@command.command()
@_options.backend()
@_options.selection
@_options.settings
@click.option(
    "--results",
    multiple=True,
    type=_options.EXISTING_FILE,
    metavar="FILE...",
    help="Read what `run --json` wrote, and run nothing.",
)
@click.option(
    "--reason", callback=_one_line, metavar="TEXT", help="Add new failures, with this reason."
)
@click.option("--dry-run", is_flag=True, help="Print the diff, and write nothing.")
def update(
    choice: "BackendChoice",
    query: "Query",
    settings: "Settings",
    results: tuple[Path, ...],
    reason: str | None,
    dry_run: bool,
) -> None:
    """Make a list agree with what the backend does now.

    Runs the selected cases, skipped ones too. Removes entries that pass or match nothing, and
    narrows those that partly pass. Whatever the results do not cover is left alone.

    Exits 1 if failures remain unlisted for want of --reason.
    """
    from optest.engine.run import NOTHING_RAN
    from optest.engine.skiplist_update import plan_update
    from optest.project import YAML_SUFFIXES
    from optest.report.skiplist import show_update

    if results:
        # Of `--results a.json b.json`, click takes the second for a SPEC_PATH.
        specs = [p for p in query.paths if p.is_dir() or p.suffix.lower() in YAML_SUFFIXES]
        results += tuple(path for path in query.paths if path not in specs)
        query = replace(query, paths=tuple(specs))
        if click.get_current_context().get_parameter_source("tier") is ParameterSource.DEFAULT:
            query = replace(query, tier="full")
    planned = plan_update(choice, query, settings, results, reason)
    if planned.is_empty:
        click.echo("No case matches the selection.", err=True)
        sys.exit(NOTHING_RAN)
    if not dry_run:
        planned.write()
    show_update(planned, adding=reason is not None, dry_run=dry_run)
    sys.exit(1 if planned.revision.unexcused and not reason else 0)


# Unlike the other commands, `update` can start a list.
next(flag for flag in update.params if flag.name == "skiplists").type = _options.NEW_FILE
