"""The LiteRT, XNNPACK and onert backends, on the real libraries."""

import pytest

from harness import REPOSITORY, needs, on_this_processor

MODULES = {
    "litert": ["ai_edge_litert"],
    "litert_ref": ["ai_edge_litert"],
    "xnnpack": ["ai_edge_litert"],
    "onert": ["onert", "circle_schema"],
}
FINDINGS = REPOSITORY / "examples" / "findings"
# The findings that crash or hang. The others give a wrong answer, or are in REFUSED.
UNANSWERED = {
    "litert_comparison_aborts": "crash",
    "litert_ref_softmax_aborts": "crash",
    "onert_depthwise_hangs": "timeout",
    "onert_empty_transpose": "crash",
    "onert_hybrid_relu1_exits": "crash",
    "onert_run_time_weights": "crash",
}
# The findings that are valid cases, and refused.
REFUSED = {"onert_lstm_coupled_peepholes"}

OUTCOMES = """
    tests:
      - name: taken
        op: add
        inputs:
          lhs: {dtype: float32, shape: [2, 3], fill: uniform}
          rhs: {dtype: float32, shape: [3], fill: uniform, constant: true}
        attrs: {activation: relu6}
      - name: adjoint
        op: batch_matmul
        inputs:
          lhs: {dtype: float32, shape: [2, 3], fill: uniform}
          rhs: {dtype: float32, shape: [5, 3], fill: uniform}
        attrs: {adj_y: true}
      - name: padded_as_same
        op: max_pool_2d
        inputs:
          input: &image {dtype: float32, shape: [1, 4, 5, 2], fill: uniform}
        attrs: {window: [2, 3], pads: [0, 1, 1, 1]}
      - name: padded_otherwise
        op: max_pool_2d
        inputs: {input: *image}
        attrs: {window: [2, 3], pads: [1, 1, 0, 1]}
      - name: no_such_kernel
        op: batch_matmul
        inputs:
          lhs: {dtype: int32, shape: [1, 1], data: [2]}
          rhs: {dtype: int32, shape: [1, 1], data: [3]}
      - name: not_for_xnnpack
        op: gather
        inputs:
          input: {dtype: float32, shape: [2], data: [4, 5]}
          indices: {dtype: int32, shape: [1], data: [1]}
      - name: invalid
        op: add
        inputs:
          lhs: {dtype: float32, shape: [2], fill: uniform}
          rhs: {dtype: float32, shape: [3], fill: uniform}
        rejected: true
"""


def findings_of(backend):
    def owner(path):
        names = [name for name in MODULES if path.name.startswith(f"{name}_")]
        return max(names, key=len, default=None)

    return [path for path in sorted(FINDINGS.glob("*.yaml")) if owner(path) == backend]


@pytest.mark.parametrize("backend", MODULES)
def test_the_library_decides_what_is_taken_lacking_or_invalid(project, backend):
    needs(modules=MODULES[backend])
    done = project.run(project.write("cases.yaml", OUTCOMES), "--backend", backend, "-j1")
    assert done.outcomes == {
        "taken": "pass",
        "adjoint": "pass",
        "padded_as_same": "pass",
        "padded_otherwise": "unsupported",
        "no_such_kernel": "unsupported",
        "not_for_xnnpack": "unsupported" if backend == "xnnpack" else "pass",
        "invalid": "pass",
    }
    assert done.results["backend"]["version"][0].isdigit()


@pytest.mark.parametrize("backend", MODULES)
def test_each_finding_gives_wrong_values_or_crashes_on_its_library(project, backend):
    needs(modules=MODULES[backend])
    specs = on_this_processor(findings_of(backend))
    done = project.run(*specs, "--backend", backend, "--no-skiplist", "-j1", "--timeout", "5")
    assert done.outcomes == {spec.stem: UNANSWERED.get(spec.stem, "fail") for spec in specs}
    for name, one in done.records.items():
        if one["outcome"] == "fail":
            assert ("rejected a valid case" if name in REFUSED else "wrong") in one["message"]


def test_each_finding_passes_on_the_reference(project):
    specs = [spec for backend in MODULES for spec in findings_of(backend)]
    done = project.run(*specs, "--backend", "reference", "-j1")
    assert done.outcomes == {spec.stem: "pass" for spec in specs}


def test_the_kernel_sets_differ(project):
    needs(modules=MODULES["litert"])
    done = project.run(FINDINGS / "litert_ref_lrn_window.yaml", "--backend", "litert", "-j1")
    assert done.outcomes == {"litert_ref_lrn_window": "pass"}


@pytest.mark.parametrize("backend", MODULES)
def test_a_missing_library_says_how_to_install_it(project, backend):
    for module in MODULES[backend]:
        project.write(f"hidden/{module}.py", "raise ModuleNotFoundError('not installed')")
    spec = project.write("cases.yaml", OUTCOMES)
    done = project.run(spec, "--backend", backend, env={"PYTHONPATH": str(project.root / "hidden")})
    assert done.code == 3
    assert f"pip install '.[{'onert' if backend == 'onert' else 'litert'}]'" in done.text
