"""Command lines that bring a failure back."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from optest.backends.backend import BackendChoice
from optest.engine.settings import Settings
from optest.spec.plan import Plan


def command_line(
    start: Sequence[str],
    paths: Sequence[Path],
    choice: BackendChoice,
    settings: Settings,
    flags: Sequence[str] = (),
    vl: int | None = None,
    end: Sequence[str] = (),
) -> str:
    """`vl` replaces the vector lengths that were chosen."""
    # A path that starts with a dash must not read as a flag.
    specs = [f"./{path}" if str(path).startswith("-") else str(path) for path in paths]
    words = ["optest", *start, *specs, *choice.arguments(), *settings.arguments(), *flags]
    if lengths := (vl,) if vl else choice.vl:
        words += ["--vl", "all" if lengths == "all" else ",".join(map(str, lengths))]
    return shlex.join([*words, *end])


def run_after(plan: Plan, earlier: Sequence[Plan]) -> list[str]:
    """The flags of `optest run` that put the cases through one worker."""
    cases = [word for each in (*earlier, plan) for word in ("-k", each.id)]
    return ["-j", "1", *cases] if earlier else cases
