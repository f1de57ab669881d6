"""Runs a library's backend, and holds it to its skip list where that list was verified.

On another processor or version the differences are printed and do not fail. Anywhere, the backend
must start, finish, and compute each operator that its manifest names: an adapter or a delegate may
decline any case, so an operator could otherwise drop out unnoticed.

usage: python check_library.py BACKEND [FLAG...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from optest.backends.manifest.discovery import find_backend
from optest.files.result_file import read_json
from optest.model.case import GRAPH_OP
from optest.model.results import Outcome, Results


def optest(*arguments: str | Path) -> int:
    return subprocess.run([sys.executable, "-m", "optest", *arguments], check=False).returncode


def differing_operators(backend: str, results: Results) -> set[str]:
    definition = find_backend(backend)
    promised = set(definition.supports.by_op)
    for verified in definition.manifest.verified:
        if verified.version == results.backend.version:
            promised -= set(verified.lacks)
    valid = (record for record in results.cases if not record.is_invalid_case)
    passed = {record.op for record in valid if record.before_skiplist is Outcome.PASS}
    # No manifest names graphs, which any backend runs node by node.
    return promised ^ (passed - {GRAPH_OP})


def main(backend: str, *flags: str) -> str | None:
    # Each list also has a run that is not a shard.
    is_whole = "--shard" not in flags
    if is_whole and optest("skiplist", "check", "--backend", backend, "--require-reason"):
        return f"{backend}: its skip list has problems"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.json")
        code = optest("run", "--backend", backend, *flags, "--json", path)
        if code not in (0, 1) or not path.exists():
            return f"{backend}: the run exited {code}"
        results = read_json(path)
    if not results.run.complete:
        return f"{backend}: the run is incomplete"
    if is_whole and (differing := differing_operators(backend, results)):
        return f"{backend}: its manifest and its results disagree on {', '.join(sorted(differing))}"
    if code and not results.backend.unverified:
        return f"{backend}: the results differ from its skip list"
    if code:
        print(f"{backend}: its skip list was not verified here, so these differences do not fail")
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
