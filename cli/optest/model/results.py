"""The outcome of a run, and the file that `--json` writes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any

from msgspec import Struct

from optest.model.facts import Facts, Tensors, Value
from optest.model.judgement import Mismatch
from optest.model.names import name_of
from optest.model.suites import FIRST_SUITE
from optest.model.symptom import Symptom
from optest.model.variants import Variant

RESULTS_VERSION = 1
# The fields of `RunInfo`, and of a query, that narrow a selection.
FILTERS = (
    "ops",
    "patterns",
    "tags",
    "excluded_tags",
    "dtypes",
    "failed_in",
    "filter_files",
    "kernels",
)


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    SKIP = "skip"
    XFAIL = "xfail"
    XPASS = "xpass"
    FLAKY = "flaky"

    @property
    def is_failure(self) -> bool:
        """The kernel was wrong, and no skip list excused it."""
        return self in _FAILURES

    @property
    def ran(self) -> bool:
        return self not in (Outcome.SKIP, Outcome.UNSUPPORTED)

    def fails_run(self, seed: int) -> bool:
        # A marginal fault comes and goes with the data, and lists are written for seed 0.
        return self.is_failure or (self is Outcome.XPASS and seed == 0)


_FAILURES = (Outcome.FAIL, Outcome.CRASH, Outcome.TIMEOUT)


class BackendInfo(Struct, frozen=True, kw_only=True):
    """What really ran."""

    name: str = ""
    target: str = "host"
    architecture: str = ""
    # Its vector instructions, such as avx2. Known only for the native launcher.
    cpu: str = ""
    # Finer than `cpu`, as in "amd avx512_vnni bf16". For any other launcher, its name.
    processor: str = ""
    compiler: str = ""
    launcher: str = ""
    library: str = ""
    version: str = ""
    # The fields in which the backend's contract differs from the default.
    contract: dict[str, Any] = {}
    # The manifest's narrower contracts.
    contracts: tuple[dict[str, Any], ...] = ()
    # What `--option` set.
    options: dict[str, str] = {}
    # The manifest's values for the other options.
    default_options: dict[str, str] = {}
    # Its manifest says where its skip list was verified, and that was elsewhere.
    unverified: bool = False
    # What a reader of the results should know.
    notes: tuple[str, ...] = ()


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    op: str
    tags: tuple[str, ...]
    variant: Variant
    outcome: Outcome
    message: str
    test: str = ""
    # The type of the lead input.
    dtype: str = ""
    suite: int = FIRST_SUITE
    tensors: Tensors = {}
    attrs: dict[str, Value] = {}
    # The case is invalid, and passes by being refused.
    rejected: bool = False
    # The outcome before the skip list, where that differs.
    observed: Outcome | None = None
    # The skip-list entry that applied, as FILE:LINE, and its reason.
    entry: str = ""
    reason: str = ""
    # That entry excuses other failures, but not this one.
    outgrew: bool = False
    # A retry gave another result.
    unstable: bool = False
    # The largest error as a share of its bound.
    error: float | None = None
    symptom: Symptom | None = None
    mismatch: Mismatch | None = None
    diagnosis: str = ""
    # What the kernel printed.
    output: str = ""
    replay: str = ""
    seconds: float = 0.0

    @property
    def name(self) -> str:
        return name_of(self.id)

    @property
    def facts(self) -> Facts:
        return Facts(
            op=self.op.lower(),
            test=self.test.lower(),
            dtype=self.dtype,
            valid=not (self.rejected if self.tensors else self.is_invalid_case),
            suite=self.suite,
            tensors=self.tensors,
            attrs=self.attrs,
        )

    @property
    def is_invalid_case(self) -> bool:
        """It tests that the backend refuses. A user may give a valid case the same tag."""
        return "negative" in self.tags and self.error is None

    @property
    def before_skiplist(self) -> Outcome:
        """What the kernel did. It stays `skip` or `flaky` where the record does not say."""
        match self.outcome:
            case Outcome.XPASS:
                return Outcome.PASS
            case Outcome.XFAIL:
                return self.observed or Outcome.FAIL
            case Outcome.FLAKY:
                return self.observed or Outcome.FLAKY
            case outcome:
                return outcome


class RunInfo(Struct, frozen=True, kw_only=True):
    optest: str = ""
    seed: int = 0
    suite: int = FIRST_SUITE
    tier: str = "quick"
    specs: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    excluded_tags: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    # The result files whose failures were selected.
    failed_in: tuple[str, ...] = ()
    filter_files: tuple[str, ...] = ()
    # The patterns of --kernel, and the kernels that they left out of the families that ran.
    kernels: tuple[str, ...] = ()
    other_kernels: tuple[str, ...] = ()
    # (I, N), counted from 1.
    shard: tuple[int, int] | None = None
    # The cases of the selection, in all shards together.
    selected: int = 0
    # False if -x, an interruption or a lost connection left cases unrun.
    complete: bool = True
    seconds: float = 0.0


class Results(Struct, frozen=True, kw_only=True):
    version: int = RESULTS_VERSION
    backend: BackendInfo
    run: RunInfo = RunInfo()
    summary: dict[Outcome, int] = {}
    cases: Sequence[Record]

    @property
    def failed(self) -> bool:
        return any(n and outcome.fails_run(self.run.seed) for outcome, n in self.summary.items())

    @property
    def tested(self) -> bool:
        """A valid case ran. Refusing invalid ones counts only if no other was selected."""
        has_valid = any(not record.is_invalid_case for record in self.cases)
        return any(one.outcome.ran and one.is_invalid_case != has_valid for one in self.cases)

    @property
    def case_count(self) -> int:
        return len({record.id for record in self.cases})

    @property
    def is_idle(self) -> bool:
        """It tested nothing. One shard cannot know that the others did not either."""
        return not self.tested and self.case_count >= self.run.selected


def summarise(records: Iterable[Record]) -> dict[Outcome, int]:
    counts = Counter(record.outcome for record in records)
    return {outcome: counts[outcome] for outcome in Outcome}
