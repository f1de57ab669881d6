"""Specs to cases: ids, values, and what a mistake in a spec is told."""

import math
import textwrap

import numpy as np
import pytest

from optest.engine.selection import Query, select
from optest.model.errors import InputError
from optest.model.types import PRECISION, STORAGE
from optest.spec.loader import load_tests

MEAN = """\
op: mean
tests:
  - name: one
    inputs:
      input: {dtype: float32, shape: [2, 2], data: [1, 2, 3, 0.00001]}
    attrs: {axes: [1], keep_dims: true}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="spec.yaml"):
        path = tmp_path / name
        path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)
        return list(select(Query((path,), tier="full")))

    return load


def described(plan):
    case = plan.case()
    inputs = {name: (t.dtype, t.shape, t.data.tobytes()) for name, t in case.inputs.items()}
    return case.id, case.op, inputs, case.outputs, case.attrs


def test_a_case_is_the_same_alone_as_after_its_neighbour(tmp_path):
    (path := tmp_path / "spec.yaml").write_text("""
        tests:
          - name: t
            op: $row.op
            matrix:
              row: [{name: a, op: mean, n: $N}, {name: b, op: reduce_sum, n: 2}]
              keep: [true, false]
              level: [0.0, -0.0]
              n: [3, 4]
              repeat: [1, 2]
            inputs:
              input: {dtype: float32, shape: [$row.n], fill: {kind: outlier, value: $level}}
            attrs: {axes: [0], keep_dims: $keep}
        """)
    together = [described(plan) for plan in select(Query((path,)))]
    alone = [described(load_tests([path])[0].plan(index)) for index in range(32)]
    assert together == alone
    assert len({inputs["input"] for _, _, inputs, _, _ in together}) == 32


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_typed_value_is_outside_its_type_from_where_it_rounds_to_infinity(load, dtype):
    largest = PRECISION[dtype].largest
    below = float(np.nextafter(np.array(largest, STORAGE[dtype]), np.array(0, STORAGE[dtype])))
    halfway = largest + (largest - below) / 2

    def spec(value):
        tensor = f"{{dtype: {dtype}, data: [{value:.17e}]}}"
        return f"tests: [{{name: t, op: transpose, inputs: {{input: {tensor}}}}}]"

    assert load(spec((largest + halfway) / 2))[0].case().inputs["input"].real() == [largest]
    with pytest.raises(InputError, match=f"outside {dtype}"):
        load(spec(-halfway))


def test_ids_are_made_from_values_in_written_order(load):
    plans = load("""
        op: instance_norm
        tests:
          - name: t
            matrix:
              layout: [nchw]
              shape: [[1, 2, 3]]
              eps: [0.5, 1e-12]
              n: [-1]
              flag: [true]
              row: [{name: plain, gamma: null}]
            inputs:
              input: {dtype: float32, shape: $shape, fill: uniform}
              gamma: $row.gamma
            attrs: {layout: $layout, epsilon: $eps}
        """)
    assert [plan.id for plan in plans] == [
        "GeneratedTests.t_nchw_shape1x2x3_eps0p5_nm1_flagtrue_plain",
        "GeneratedTests.t_nchw_shape1x2x3_eps1em12_nm1_flagtrue_plain",
    ]
    assert list(plans[0].inputs) == ["input"]
    assert plans[1].attrs["epsilon"] == float(np.float32(1e-12))


def test_data_depends_on_id_and_seed_alone(load):
    spec = """
        op: mean
        tests:
          - name: t
            matrix: {w: %s}
            inputs: {input: {dtype: float32, shape: [$w], fill: uniform}}
            attrs: {axes: [0]}
        """
    alone, among = load(spec % "[5]")[0], load(spec % "{from: 3, to: 9}")[2]
    assert described(alone) == described(among)
    assert alone.case(1).inputs["input"].data.tolist() != alone.case().inputs["input"].data.tolist()


def test_defaults_are_filled_in_and_named_axes_follow_the_layout(load):
    (plan,) = load("""
        op: instance_norm
        tests:
          - name: t
            inputs:
              gamma: {data: [1, 2, 3, 4]}
              input: {dtype: float16, shape: {n: 1, h: 2, w: 3, c: 4}, fill: uniform}
            attrs: {layout: NCHW, activation: relu}
        """)
    case = plan.case()
    assert [(name, t.dtype, t.shape) for name, t in case.inputs.items()] == [
        ("input", "float16", (1, 4, 2, 3)),
        ("gamma", "float16", (4,)),
    ]
    assert case.attrs == {
        "epsilon": float(np.float32(1e-12)),
        "layout": "nchw",
        "activation": (0, math.inf),
    }


def test_a_rejected_case_has_the_first_inputs_descriptor_unless_typed(load):
    untyped, typed = load("""
        op: mean
        tests:
          - name: untyped
            inputs: &x {input: {dtype: qasymm8, shape: [2, 3], scale: 0.5, fill: uniform}}
            attrs: {axes: [7]}
            rejected: true
          - {name: typed, inputs: *x, attrs: {axes: [0]}, outputs: {output: {shape: [9]}},
             rejected: true}
        """)
    assert untyped.outputs["output"] == untyped.inputs["input"].info
    assert untyped.tags == ("negative",)
    assert (typed.outputs["output"].shape, typed.outputs["output"].scale) == ((9,), 0.5)


def test_numbers_that_pyyaml_misreads(load):
    numbers = "[1e-12, inf, -inf, nan, .NaN, 010, 1E3, +2, 1_000]"
    (plan,) = load(MEAN.replace("[2, 2]", "[1, 9]").replace("[1, 2, 3, 0.00001]", numbers))
    wanted = [[1e-12, np.inf, -np.inf, np.nan, np.nan, 10, 1000, 2, 1000]]
    np.testing.assert_array_equal(plan.case().inputs["input"].data, np.float32(wanted))


def test_values_from_a_npy_file(load, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([[1, 2], [3, 1e-5]]))
    (plan,) = load(MEAN.replace("shape: [2, 2], data: [1, 2, 3, 0.00001]", "file: x.npy"))
    assert described(plan) == described(load(MEAN)[0])


SAVED_AS = {
    "exponent": MEAN.replace("0.00001", "1e-5"),
    "nested data": MEAN.replace("[1, 2, 3, 0.00001]", "[[1, 2], [3, 0.00001]]"),
    "shape implied": MEAN.replace(
        "shape: [2, 2], data: [1, 2, 3, 0", "data: [[1, 2], [3, 0"
    ).replace("1]}", "1]]}"),
    "byte-order mark": MEAN.encode("utf-8-sig"),
    "crlf": MEAN.replace("\n", "\r\n"),
    "utf-16": MEAN.encode("utf-16"),
    "utf-16 unmarked": MEAN.encode("utf-16-be"),
    "legacy code page": ("# café\n" + MEAN).encode("cp1252"),
    "tabs": MEAN.replace("  ", "\t"),
    "upper case": MEAN.upper().replace("ONE", "one"),
    "fp32": MEAN.replace("float32", "FP32"),
    "nnapi spelling": MEAN.replace("float32", "TENSOR_FLOAT32"),
    "no-break spaces": MEAN.replace(" ", "\xa0"),
    "empty optional key": MEAN + "    tags:\n",
    "no final newline": MEAN.rstrip(),
    "empty documents": f"---\n---\n{MEAN}---\n",
    "merge key": "define: [&f {dtype: float32, shape: [9]}]\n"
    + MEAN.replace("dtype: float32", "<<: *f"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(load, form):
    (plan,) = load(SAVED_AS[form], "l'été 1.yml")
    assert described(plan) == described(load(MEAN)[0])


def test_each_document_has_its_own_operator(load):
    second = """---
op: INSTANCE_NORMALIZATION
tests: [{name: two, inputs: {input: {dtype: F16, shape: [1, 2, 3], fill: uniform}}}]
"""
    assert [plan.op.name for plan in load(MEAN + second)] == ["mean", "instance_norm"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("op: mean", "op: meen", 1, "did you mean 'mean'"),
        ("op: mean", "version: 2\nop: mean", 1, "version 1, not 2"),
        ("attrs:", "atrs:", 6, "did you mean 'attrs'"),
        ("keep_dims", "keepdim", 6, "did you mean 'keep_dims'"),
        ("shape:", "shap:", 5, "did you mean 'shape'"),
        ("input: {", "inptu: {", 5, "did you mean 'input'"),
        ("float32", "float64", 5, "unsupported type 'float64'"),
        ("true", "true, axes: [0]", 6, "duplicate key 'axes'"),
        ("true", "maybe", 6, "expected true or false"),
        ("axes: [1]", "axes: [1.5]", 6, "expected a whole number"),
        ("axes: [1]", "axes: ['1']", 6, "without quotes"),
        ("op: mean", "```yaml\nop: mean", 1, "Markdown fence"),
        ("axes: [1]", "axes: [7]", 3, "rejected: true"),
        ("axes: [1]", "axes: $axes", 6, "not in the test's matrix"),
        ("1, 2, 3, ", "1, 2, ", 5, "needs 4 values, but there are 3"),
        ("1, 2, 3, ", "1, 2, 1e39, ", 5, "outside float32"),
        ("1, 2, 3, ", "1, 2, x, ", 5, "'x' is not a number"),
        ("[1, 2, 3, 0.00001]", "[[1, 2, 3], [4]]", 5, "differ in length"),
        ("[1, 2, 3, 0.00001]", "[[1, 2, 3, 4]]", 5, "nested as [1, 4]"),
        ("float32", "qasymm8", 5, "1e-05 is outside qasymm8"),
        ("float32", "qasymm8, zero_point: 256", 5, "256 is outside qasymm8"),
        ("float32", "qasymm8, scale: 0", 5, "above 0"),
        ("data:", "fill: uniform, data:", 5, "exactly one of"),
        ("data: [1, 2, 3, 0.00001]", "fill: unifrom", 5, "did you mean 'uniform'"),
        ("data: [1, 2, 3, 0.00001]", "file: gone.npy", 5, "cannot be read"),
        ("name: one", "name: ../one", 3, "letters, digits and _"),
        ("name: one", "name: !!python/object/apply:os.getpid []", 3, "not allowed"),
        ("name: one", "name: one\n    matrix: {a: [x/y]}", 4, "part of a case id"),
        ("name: one", "name: one\n    matrix: {a: [1, 1]}", 3, "is also made at"),
        ("name: one", "name: one\n    matrix: {a: {from: 2, to: 1}}", 4, "no values"),
        ("name: one", "name: one\n    tier: fast", 4, "choose from full, quick"),
        ("    attrs", "  attrs", 6, "not valid YAML"),
        ("true}", "true}\n    outputs: {output: {shape: [2]}}", 3, "has shape [2, 1], not [2]"),
        ("true}", "true}\n  - {name: one, inputs: {}}", 7, "duplicate test name"),
    ],
)
def test_a_mistake_names_file_line_and_cause(load, old, new, line, words):
    assert old in MEAN
    with pytest.raises(InputError, match=rf"spec\.yaml:{line}: ") as raised:
        load(MEAN.replace(old, new))
    assert words in str(raised.value)


ALIAS_BOMB = "define:\n  a0: &a0 [1, 1]\n" + "".join(
    f"  a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(12)
)
PAST_A_LIMIT = {
    "file size": MEAN + "#" * (17 << 20),
    "nesting": MEAN.replace("[1, 2, 3, 0.00001]", "[" * 500 + "]" * 500),
    "aliases": ALIAS_BOMB + MEAN,
    "matrix": MEAN + "    matrix: {a: {from: 1, to: 2000000000}, b: [1, 2]}",
    "all cases": "define: &m {a: &s {from: 1, to: 1000}, b: *s}\ntests:\n"
    + "".join(f"- {{name: t{n}, inputs: {{}}, matrix: *m}}\n" for n in range(99)),
    "elements": MEAN.replace("[2, 2], data: [1, 2, 3, 0.00001]", "[99999, 99999], fill: uniform"),
    "rank": MEAN.replace("[2, 2]", "[1, 1, 1, 1, 1, 1, 1, 2, 2]"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_limits(load, limit):
    with pytest.raises(InputError, match="limit of"):
        load(PAST_A_LIMIT[limit])


def test_rows_that_refer_to_each_other(load):
    matrix = "    matrix: {a: [{name: a, v: $b.v}], b: [{name: b, v: $a.v}]}"
    with pytest.raises(InputError, match="circular"):
        load(MEAN.replace("[1], keep", "$a.v, keep") + matrix)


def test_a_pickled_npy_file_is_not_loaded(load, tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}], dtype=object), allow_pickle=True)
    with pytest.raises(InputError, match=r"not a \.npy file of numbers"):
        load(MEAN.replace("data: [1, 2, 3, 0.00001]", "file: x.npy"))
