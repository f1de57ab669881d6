"""Suite 2's simple operators: their bounds, their ties, and outputs whose shapes come from data."""

import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from numpy_kernels.cases import case_of, verdict
from optest.files import project
from optest.files.validation import Invalid
from optest.judge.verdict import judge, judge_typed
from optest.model.contract import STRICT, Contract
from optest.ops.evaluate import expect, reference, round_to
from optest.ops.reduction.places import placed
from optest.spec.loader import load_tests
from optest.spec.plan import plan_of

F = np.float32


@cache
def crossed_tests():
    names = ("functions", "pairs", "reductions")
    tests = load_tests([project.BUNDLED / "specs" / f"{name}.yaml" for name in names])
    return {test.spec.op: test for test in tests if "crossed" in test.tags}


@cache
def cases_by_type(op):
    test, found = crossed_tests()[op], defaultdict(list)
    for plan in map(test.plan, range(len(test.matrix))):
        found[plan.lead.dtype].append(plan.case())
    return found


def computed_in(working, kernel, case):
    output = case.outputs["output"]
    with np.errstate(all="ignore"):
        result = kernel(*(x.real().astype(working) for x in case.inputs.values()), **case.attrs)
    return round_to(output, np.reshape(result, output.shape).astype(float))


def log_softmax(x, beta, axis):
    peak = (x * beta).max(axis, keepdims=True)
    terms = np.exp(x * beta - peak)
    return x * beta - (peak + np.log(np.cumsum(terms, axis, x.dtype).take([-1], axis)))


def power(a, b):
    is_plain = (a > 0) & np.isfinite(a) & np.isfinite(b)
    return np.where(is_plain, np.exp(b * np.log(a)), np.float_power(a, b))


def product(x, axes, keep_dims):
    for axis in {axis % x.ndim for axis in axes}:
        x = np.cumprod(x, axis, x.dtype).take([-1], axis)
    return x


SOUND = {
    "exp": lambda x: np.exp2(x * math.log2(math.e)),
    "log": lambda x: np.log2(x) * math.log(2),
    "sin": lambda x: np.sin(np.fmod(x * (0.5 / math.pi), 1) * math.tau),
    "cos": lambda x: np.sin(x + math.pi / 2),
    "erf": lambda x: 1 - np.vectorize(math.erfc, [x.dtype])(x),
    "hard_swish": lambda x: x * np.clip(x * (1 / 6) + 0.5, 0, 1),
    "leaky_relu": lambda x, alpha: np.where(x < 0, x * alpha, x),
    "elu": lambda x, alpha: np.where(x < 0, np.exp(x) * alpha - alpha, x),
    "pow": power,
    "squared_difference": lambda a, b: (a - b) * (a - b),
    "log_softmax": log_softmax,
    "reduce_prod": product,
}
FAULTY = {
    "round halves away from zero": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "floor through int32": lambda x: np.floor(np.clip(x, -(2**31), 2**31)),
    "exp clamps its argument": lambda x: np.exp(np.clip(x, -80, 80)),
    "sin by a short series": lambda x: x - x**3 / 6 + x**5 / 120,
    "pow of the magnitude": lambda a, b: np.abs(a) ** b,
    "maximum drops NaN": np.fmax,
    "less in float16": lambda a, b: a.astype(np.float16) < b.astype(np.float16),
    "less_equal as not greater": lambda a, b: ~(a > b),
    "greater_equal without equal": np.greater,
    "equal within a tolerance": np.isclose,
    "squared_difference expanded": lambda a, b: a * a - 2 * a * b + b * b,
    "log_softmax without the peak": lambda x, beta, axis: (
        x * beta - np.log(np.exp(x * beta).sum(axis, keepdims=True))
    ),
    "reduce_prod of magnitudes": lambda x, **attrs: product(np.abs(x), **attrs),
    "argmax from zero": lambda x, axis, keep_dims: np.maximum(x, 0).argmax(axis),
}


@pytest.mark.parametrize("op", SOUND)
def test_sound_formulas_pass(op):
    for dtype, cases in cases_by_type(op).items():
        ways = [] if dtype == "int32" else [(F, STRICT)]
        if dtype == "float16":
            ways.append((np.float16, Contract(accumulate="float16")))
        for working, contract in ways:
            for case in cases:
                found = verdict(case, computed_in(working, SOUND[op], case), contract)
                assert found.passed, f"{case.id} in {working.__name__}: {found.message}"


@pytest.mark.parametrize("op", SOUND)
def test_float16_arithmetic_fails_in_float32(op):
    cases = cases_by_type(op)["float32"]
    assert not all(verdict(x, computed_in(np.float16, SOUND[op], x)).passed for x in cases)


@pytest.mark.parametrize("name", FAULTY)
def test_fault_is_caught(name):
    cases = cases_by_type(name.split()[0])["float32"]
    assert not all(verdict(x, computed_in(F, FAULTY[name], x)).passed for x in cases)


@pytest.mark.parametrize("shape", [[], [2]])
def test_a_power_of_one_half_is_as_in_c_whatever_its_shape(shape):
    half = {"shape": shape, "fill": {"kind": "constant", "value": 0.5}}
    case = case_of("pow", {"lhs": {"dtype": "f32", "data": [-math.inf, 4]}, "rhs": half})
    assert reference(case)["output"].tolist() == [math.inf, 2]


@pytest.mark.parametrize("length", [1, 2, 16, 61, 127, 4103])
def test_each_place_has_exactly_one_mark(length):
    for place, fill in placed(9, 1, 8, length).items():
        x = {"dtype": "int32", "shape": [length], "fill": fill}
        assert (case_of("argmax", {"input": x}).inputs["input"].data == 9).sum() == 1, place


def test_a_true_that_is_not_1_fails():
    case = case_of("logical_not", {"input": {"dtype": "bool", "data": [0, 1]}})
    assert verdict(case, np.array([1, 0], np.uint8).view(bool)).passed
    assert not verdict(case, np.array([255, 0], np.uint8).view(bool)).passed


@pytest.mark.parametrize(
    ("row", "right"), [([3, 7, 7, 1], {1, 2}), ([0, -1, -0.0], {0, 2}), ([1, math.nan], {0, 1})]
)
def test_argmax_passes_each_right_index_and_no_other(row, right):
    case = case_of("argmax", {"input": {"dtype": "f32", "data": row}})
    assert {at for at in range(-5, 6) if verdict(case, np.array(at, np.int32)).passed} == right


TIED = {"input": {"dtype": "f32", "data": [5, 9, 5, 1, 5]}}


def top_three(indices, values=(9, 5, 5)):
    return {"output": np.array(values, F), "indices": np.array(indices, np.int32)}


def test_top_k_passes_each_right_answer_and_no_other():
    case = case_of("top_k", TIED, attrs={"k": 3})
    expected = expect(case)
    answers = [(1, a, b) for a in range(-1, 6) for b in range(-1, 6)] + [(0, 1, 2)]
    passed = {x for x in answers if judge(case, expected, top_three(x), STRICT).passed}
    assert passed == {(1, a, b) for a in (0, 2, 4) for b in (0, 2, 4) if a != b}
    assert not judge(case, expected, top_three((1, 0, 2), (9, 5, 1)), STRICT).passed


@pytest.mark.parametrize(("typed", "agrees"), [((1, 4, 0), True), ((1, 4, 3), False)])
def test_typed_indices_may_be_another_right_answer(typed, agrees):
    case = case_of("top_k", TIED, attrs={"k": 3})
    typed = {"indices": np.array(typed, float)}
    assert judge_typed(case, expect(case), reference(case), typed, STRICT, None).passed == agrees


def test_every_variadic_output_is_judged():
    case = case_of("split", {"input": {"dtype": "f32", "data": [1, 2, 3]}}, attrs={"count": 3})
    outputs = reference(case)
    assert list(outputs) == ["output0", "output1", "output2"]
    found = judge(case, expect(case), outputs | {"output2": np.array([2], F)}, STRICT)
    assert found.symptom.tensor == "output2"


def test_too_many_parts_are_refused_at_once():
    x = {"dtype": "f32", "shape": [0], "fill": "uniform"}
    with pytest.raises(Invalid, match="1 to 32 parts"):
        case_of("split", {"input": x}, attrs={"count": 2**31 - 1})


def test_data_that_shapes_an_output_is_the_same_for_every_seed():
    shape = {"dtype": "int32", "shape": [4], "fill": {"kind": "uniform", "low": 1, "high": 9}}
    value = {"dtype": "f32", "shape": [], "fill": "uniform"}
    plan = plan_of({"name": "t", "op": "fill", "inputs": {"value": value, "shape": shape}})
    cases = [plan.case(seed) for seed in range(3)]
    assert {tuple(x.inputs["shape"].data) for x in cases} == {plan.outputs["output"].shape}
    assert len({x.inputs["value"].data.item() for x in cases}) == 3


def test_a_released_operator_in_a_later_type_must_be_declared():
    x = {"dtype": "bool", "data": [1, 0]}
    plan = plan_of({"name": "t", "op": "transpose", "inputs": {"input": x}})
    assert plan.op.later_features(plan.described_inputs, plan.outputs, plan.attrs) == ["bool"]
