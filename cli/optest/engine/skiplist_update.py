"""`optest skiplist update`: from a run, or result files, to the new text of each list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from optest import project
from optest.backends.backend import BackendChoice, prepare
from optest.backends.discovery import Definition, find_backend
from optest.backends.targets import DEFAULT_VECTOR_LENGTHS
from optest.engine.run import run_cases
from optest.engine.selection import Query, Selection, narrow, select
from optest.engine.settings import Settings
from optest.errors import InputError
from optest.files.atomic import write_file
from optest.project import shown
from optest.report.json_file import read_json
from optest.report.progress import progress
from optest.report.terminal import notify
from optest.results import BackendInfo, Record, Results
from optest.skiplist.conditions import KNOWN_VALUES
from optest.skiplist.entry import Action
from optest.skiplist.evidence import Evidence, gather
from optest.skiplist.lookup import SkipList
from optest.skiplist.neighbours import included_by_others, is_bundled, specs_around
from optest.skiplist.revise import Axis, Revision, revise
from optest.skiplist.rewrite import Rewrite, Rewriter, written
from optest.spec.loader import Test, load_tests, read_tests, spec_files
from optest.spec.matrix import WORD
from optest.spec.plan import ID_PREFIX

ONLY_SEED_0 = "lists are kept at seed 0, since a marginal fault comes and goes with the data"


@dataclass(frozen=True)
class Update:
    revision: Revision
    rewrites: list[Rewrite]
    notes: list[str]
    # No case matched the selection, in any shard.
    is_empty: bool = False

    def write(self) -> None:
        # Text that cannot be encoded must stop the update before any file has changed.
        for path, content in [(rewrite.path, rewrite.content()) for rewrite in self.rewrites]:
            write_file(path, content)


def plan_update(
    choice: BackendChoice,
    query: Query,
    settings: Settings,
    result_paths: Sequence[Path],
    reason: str | None,
) -> Update:
    """Runs the selection, unless there are result files. Writes nothing."""
    if settings.seed:
        raise InputError(f"--seed {settings.seed}: {ONLY_SEED_0}")
    definition = find_backend(choice.backend)
    files = _files(definition, settings)
    sources = [source for source, _ in files if source]
    # A bad list should stop the command before a long run, not after it.
    skiplist = SkipList.read(sources)
    if result_paths:
        evidence, spec_paths = _from_files(result_paths, definition, choice, query)
        tests, is_complete = _all_tests(spec_paths)
        evidence = _selected(evidence, tests, query)
        is_empty = not evidence and query.shard is None
    else:
        selection = select(query)
        evidence = observe(selection, choice, settings, skiplist)
        tests, is_complete = _all_tests(query.paths)
        is_empty = not selection.total
        # The list may have been edited while the cases ran.
        skiplist = SkipList.read(sources)
    if is_empty:
        return Update(Revision(), [], [], is_empty=True)
    names = (name for test in tests for name in test.ids())
    revision = revise(skiplist, names, evidence, _axes(definition), prune=is_complete)
    # A list that the user named is theirs to change, whoever else includes it.
    shared = cache(lambda: included_by_others(sources) - {path.resolve() for path in sources})
    rewriter = Rewriter(revision, is_bundled, lambda path: path.resolve() in shared())
    additions = [written(line, reason) for line in revision.additions] if reason else []
    for position, (source, destination) in enumerate(files):
        rewriter.rewrite(source, destination, [] if position else additions)
    notes = [
        f"{shown(path)} is read by other lists, so its entries were copied in and changed here."
        for path in rewriter.copied_in
        if not is_bundled(path)
    ]
    if not is_complete:
        notes.append("Some specs could not be read, so entries that match nothing were kept.")
    return Update(
        revision, rewriter.rewrites, notes + _target_notes(definition, revision, evidence)
    )


def observe(
    selection: Selection, choice: BackendChoice, settings: Settings, skiplist: SkipList
) -> Evidence:
    """Runs the cases, those that the list skips included."""
    running = SkipList(
        replace(entry, action=Action.XFAIL) if entry.action is Action.SKIP else entry
        for entry in skiplist.entries
    )
    backend = prepare(choice, notify)
    with progress(len(selection)) as advance:
        results = run_cases(selection, backend, settings, running, advance).finished()
    return gather((results.backend, record) for record in results.cases)


def _files(definition: Definition, settings: Settings) -> list[tuple[Path | None, Path]]:
    """Each list to read, if it exists, and where to write it. New entries go to the first."""
    if settings.skiplists is None:
        files = [(definition.skiplist, definition.own_skiplist)]
    elif not settings.skiplists:
        raise InputError("--no-skiplist leaves no list to update")
    else:
        files = [(path if path.exists() else None, path) for path in settings.skiplists]
    for _, path in files:
        if not project.IS_CHECKOUT and is_bundled(path):
            cause = "is inside the installed package; update a copy in your own project"
            raise InputError.at(shown(path), None, cause)
    return files


def _from_files(
    paths: Sequence[Path], definition: Definition, choice: BackendChoice, query: Query
) -> tuple[Evidence, tuple[Path, ...]]:
    """What the files say, and the spec paths that they come from."""
    spec_paths = dict.fromkeys(query.paths)

    def records() -> Iterator[tuple[BackendInfo, Record]]:
        for path in paths:
            results = read_json(path)
            _check_results(results, path, definition, query)
            spec_paths.update(dict.fromkeys(filter(Path.exists, map(Path, results.run.specs))))
            for record in results.cases:
                if _is_chosen(results.backend, record, choice):
                    yield results.backend, record

    return gather(records()), tuple(spec_paths)


def _selected(evidence: Evidence, tests: Sequence[Test], query: Query) -> Evidence:
    if query == Query(tier="full"):
        return evidence
    selection = narrow(load_tests(query.paths) if query.paths else tests, query)
    ids = {test.id(index) for test, index in selection.cases}
    return {name: runs for name, runs in evidence.items() if ID_PREFIX + name in ids}


def _check_results(results: Results, path: Path, definition: Definition, query: Query) -> None:
    absent = [spec for spec in results.run.specs if not Path(spec).exists()]
    ids = (record.id for record in results.cases)
    odd = next((name for name in ids if not WORD.fullmatch(name.removeprefix(ID_PREFIX))), None)
    if results.run.seed:
        cause = f"these results are from seed {results.run.seed}; {ONLY_SEED_0}"
    elif results.backend.name != definition.name:
        cause = f"these results are from the backend {results.backend.name}, not {definition.name}"
    elif absent and not query.paths:
        cause = f"these results are from {absent[0]}, which is not here; give it as a SPEC_PATH"
    elif odd is not None:
        cause = f"{odd!r} is not a case id"
    else:
        return
    raise InputError.at(shown(path), None, cause)


def _is_chosen(backend: BackendInfo, record: Record, choice: BackendChoice) -> bool:
    return (
        choice.target in (None, record.variant.target)
        and (choice.launcher or backend.launcher).lower() == backend.launcher.lower()
        and (not isinstance(choice.vl, tuple) or record.variant.vl in choice.vl)
    )


def _all_tests(spec_paths: tuple[Path, ...]) -> tuple[list[Test], bool]:
    """Every test that the list may be about, and whether all their files could be read."""
    if not spec_paths:
        return load_tests(), True
    # The list also serves runs of other specs, whose entries must not be taken for dead ones.
    files = {file.resolve(): True for file in (*spec_files(spec_paths), *spec_files())}
    for file in specs_around(spec_paths):
        files.setdefault(file.resolve(), False)
    tests, is_complete = [], True
    for file, is_spec in files.items():
        # One at a time, as specs that are never loaded together may share names.
        found, errors = read_tests([file])
        tests += found
        is_complete &= not (errors and (is_spec or found))
    return tests, is_complete


def _axes(definition: Definition) -> dict[str, Axis]:
    manifest = definition.manifest
    return {
        "target": Axis(
            (manifest.target,), tuple(dict.fromkeys([manifest.target, *manifest.targets]))
        ),
        "vl": Axis(tuple(map(str, DEFAULT_VECTOR_LENGTHS)), KNOWN_VALUES["vl"]),
    }


def _target_notes(definition: Definition, revision: Revision, evidence: Evidence) -> list[str]:
    seen = {run.target for runs in set(evidence.values()) for run, _ in runs}
    others = ", ".join(sorted(definition.manifest.targets.keys() - seen))
    is_general = any("target" not in entry.conditions for entry in revision.disproved)
    if others and is_general and definition.manifest.target in seen:
        return [f"Entries without target= changed for {others} too, which these results lack."]
    return []
