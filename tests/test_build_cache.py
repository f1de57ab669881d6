"""Builds are cached by content, and the cache can be shared, damaged or read-only."""

from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def run(project):
    project.write("k/factor.h", "#define FACTOR 1")
    project.write("k/other.c", "int unrelated;")
    project.write(
        "k/copy.c",
        """
        #include "factor.h"
        #include <optest.h>
        OPTEST_KERNEL(copy, "mean", OPTEST_FLOAT32) {
            const float *in = optest_input(call, "input")->data;
            *(float *)optest_output(call, "output")->data = *in * FACTOR + OFFSET;
            return OPTEST_OK;
        }
        """,
    )
    project.write("k/backend.yaml", "{target: aarch64, sources: ['*.c'], flags: [-DOFFSET=0]}")
    test = "{name: t, op: mean, inputs: {input: {dtype: float32, data: [2]}}, attrs: {axes: []}}"
    project.write("spec.yaml", f"tests: [{test}]")

    def run(cache="cache"):
        env = {"OPTEST_CACHE_DIR": str(project.root / cache)}
        return project.optest("run", "spec.yaml", "--backend", "k", env=env)

    return run


def test_only_what_changed_is_compiled(project, run):
    with ThreadPoolExecutor() as pool:
        assert [done.code for done in pool.map(run, ["cache"] * 3)] == [0, 0, 0]
    assert run().stderr == ""

    project.write("k/factor.h", "#define FACTOR 2")
    changed = run()
    assert changed.code == 1
    assert "Compiling copy.c of k" in changed.stderr

    project.write("k/factor.h", "#define FACTOR 1")
    restored = run()
    assert (restored.code, restored.stderr) == (0, "")

    project.write("k/backend.yaml", "{target: aarch64, sources: ['*.c'], flags: [-DOFFSET=1]}")
    assert run().code == 1


def test_a_damaged_cache_is_rebuilt(project, run):
    assert run().code == 0
    for blob in (project.root / "cache" / "blobs").iterdir():
        blob.write_bytes(blob.read_bytes()[:-3])
    assert run().code == 0


def test_a_cache_that_cannot_be_written(project, run):
    project.write("file", "")
    assert run("file/cache").code == 0


def test_a_compiler_error_is_shown_as_printed(project, run):
    project.write("k/other.c", "int broken = ;")
    done = run()
    assert done.code == 3
    assert "other.c:1:14: error: expected expression" in done.stderr
