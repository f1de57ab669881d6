"""The mutation benchmark keeps up with the kernels. None of this needs the mutation tool."""

import importlib

import pytest

from harness import REPOSITORY
from optest.engine.examiner import Examiner
from optest.engine.selection import Query, select
from optest.spec.loader import load_tests


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks" / "mutants")
    return importlib.import_module


def test_every_equivalent_still_matches_its_source(benchmark_module):
    equivalents = benchmark_module("equivalents").read_equivalents()
    assert equivalents
    for mutant in equivalents:
        assert mutant.mutated in mutant.source()


def test_every_added_test_exists(benchmark_module):
    tests = load_tests((REPOSITORY / "specs" / "survivors.yaml",))
    assert {test.name for test in tests} >= benchmark_module("stages").ADDED_TESTS


def test_a_mutant_meets_the_operators_that_reach_it(benchmark_module):
    builder, mutation = benchmark_module("building").Builder(), benchmark_module("mutation")

    def users(file, line=None):
        first = (mutation.NEON / file).read_text(encoding="utf-8").splitlines()[0]
        mutant = mutation.Mutant(file=file, original=line or first.strip(), mutated="")
        return builder.reach.operators_using(mutant, [file])

    by_file = {path.name: users(path.name) for path in mutation.NEON.glob("*.c")}
    assert all(by_file.values())
    with Examiner(builder.original) as original:
        assert set().union(*by_file.values()) == {op for op, _ in original.identity.kernels}
    # It has no header of its own, and rnn reaches it only through gemm.c.
    assert by_file["gemm_float.c"] >= {"conv_2d", "fully_connected", "rnn"}
    assert by_file["lookup.c"] == {"gather", "hashtable_lookup"}
    assert users("lookup.c", "fill_elements(to, 0, size, width / size);") == {"hashtable_lookup"}


def test_the_harness_tells_the_fates_of_mutants_apart(benchmark_module):
    building, mutation = benchmark_module("building"), benchmark_module("mutation")
    builder = building.Builder()

    def code_of(mutated):
        original = "fill_elements(to, 0, size, width / size);"
        return builder.code_of(mutation.Mutant(file="lookup.c", original=original, mutated=mutated))

    assert code_of("fill_elements(to, 0);") is None
    assert code_of("fill_elements(to, 0, size, width / size + 0);") == {}
    wrong = code_of("fill_elements(to, 1, size, width / size);")
    harmless = code_of("for (size_t k = 0; k < width; k++) fill_elements(to + k, 0, 1, 1);")

    plans = list(select(Query(paths=(REPOSITORY / "specs" / "hashtable_lookup.yaml",), suite=1)))
    with Examiner(builder.original) as original:
        hunter = benchmark_module("hunting").Hunter(original)
        assert hunter.first_kill(builder.backend_with(harmless), plans) is None
        kill = hunter.first_kill(builder.backend_with(wrong), plans)
    assert kill.outcome == "fail"
    assert kill.case in {plan.id for plan in plans}


def test_the_power_keeps_the_bits_of_subnormal_inputs(project):
    spec = REPOSITORY / "specs" / "survivors.yaml"
    done = project.run(str(spec), "--backend", "neon", "-k", "*_subnormal_inputs_*")
    assert set(done.outcomes.values()) == {"pass"}, done.text
