import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from numpy_kernels.cases import case_of, verdict
from optest.judge.verdict import judge, judge_typed
from optest.model.contract import STRICT, Contract
from optest.ops.evaluate import expect, reference
from optest.ops.signature import Expected

NAN, INF = np.nan, np.inf


def judged(dtype, value, got, bound=0.0, contract=STRICT, exact=False):
    """The verdict on given values, with scale 1 and zero point 0 where the type has them."""
    source = {"dtype": dtype, "shape": [len(value)], "fill": "uniform"}
    if dtype.startswith("q"):
        source |= {"scale": 1, "zero_point": 0}
    case = case_of("mean", {"input": source}, attrs={"axes": []})
    expected = {"output": Expected(np.array(value, float), bound, exact)}
    output = np.array(got).astype(case.inputs["input"].data.dtype)
    return judge(case, expected, {"output": output}, contract)


@pytest.mark.parametrize(
    ("dtype", "value", "got", "bound", "passes"),
    [
        ("float32", 1 + 2**-24, 1, 0, True),
        ("float32", 1 + 2**-24, 1 + 2**-23, 0, True),
        ("float32", 1 + 1.1 * 2**-24, 1, 0, False),
        ("float32", 1, 1.25, 0.25, True),
        ("float32", 1, 1.2501, 0.25, False),
        ("float16", 2049.5, 2048, 0, False),
        ("float16", 2**-25, 0, 0, True),
        ("float16", 2**-24, 0, 0, False),
        ("float16", 70000, INF, 0, True),
        ("float16", 70000, 65504, 0, False),
        ("float16", 70000, -INF, 0, False),
        ("float16", 65510, INF, 0, False),
        ("float16", 65510, INF, 20, True),
        ("float32", INF, INF, 0, True),
        ("float32", INF, 3e38, 0, False),
        ("float32", INF, NAN, 0, False),
        ("float32", NAN, NAN, 0, True),
        ("float32", NAN, 0, 0, False),
        ("float32", 0, NAN, 1e30, False),
        ("float32", 0, NAN, INF, True),
        ("qasymm8", 7.1, 8, 0, True),
        ("qasymm8", 7, 8, 0, False),
        ("qasymm8", 7 + 1e-13, 8, 0, False),
        ("qasymm8", 7, 9, 1.5, True),
        ("qasymm8", 300, 255, 0, True),
        ("qasymm8", 300, 254, 0, False),
        ("qasymm8_signed", -130, 126, 0, False),
    ],
)
def test_one_element(dtype, value, got, bound, passes):
    assert judged(dtype, [value], [got], bound).passed == passes


@pytest.mark.parametrize(
    ("dtype", "value", "got", "contract"),
    [
        ("float32", NAN, 0, Contract(nan="unspecified")),
        ("float32", 1e-40, 0, Contract(flush_to_zero=True)),
        ("qasymm8", 7.1, 9, Contract(quantised_steps=2)),
    ],
)
def test_contract_admits(dtype, value, got, contract):
    assert not judged(dtype, [value], [got]).passed
    assert judged(dtype, [value], [got], contract=contract).passed
    assert not judged(dtype, [3], [0], contract=contract).passed


def test_an_exact_output_gets_no_slack():
    assert judged("float32", [1, NAN, -INF], [1, NAN, -INF], exact=True).passed
    assert not judged("qasymm8", [7.1], [8], exact=True).passed
    assert not judged("float32", [1], [1 - 2**-24], exact=True).passed


def test_error_is_a_share_of_the_bound():
    assert judged("float32", [1, NAN], [1.25, NAN], 0.5).error == pytest.approx(0.5)
    failed = judged("float32", [1, 1, 1], [1, 3, 2], 0.5)
    assert failed.error == pytest.approx(4)
    assert [element.index for element in failed.mismatch.worst] == [(1,), (2,)]
    assert failed.mismatch.map == (".XX",)
    assert failed.message.startswith("2 of 3 elements wrong; output[1] is 3, expected 1")


STEPS = np.random.default_rng(0).uniform(-120, 120, 1000)


@pytest.mark.parametrize(
    ("rounded", "direction"),
    [(np.floor, "down"), (np.ceil, "up"), (np.trunc, "toward zero")],
)
def test_bias_fails_though_each_element_is_within_a_step(rounded, direction):
    judgement = judged("qasymm8_signed", STEPS, rounded(STEPS))
    assert (judgement.passed, judgement.diagnosis) == (
        False,
        f"rounded {direction}, not to nearest",
    )


@pytest.mark.parametrize(
    ("steps", "got"),
    [
        (np.floor(STEPS) + 0.5, np.floor(STEPS)),
        (np.floor(STEPS) + 0.5, np.ceil(STEPS)),
        (STEPS, np.floor(np.rint(2 * STEPS) / 2 + 0.5)),
        (STEPS, np.floor(STEPS + np.random.default_rng(1).random(1000))),
        (np.full(1000, 3.6), np.full(1000, 3)),
    ],
    ids=["ties down", "ties up", "two roundings", "at random", "one value"],
)
def test_no_bias_is_seen_in(steps, got):
    assert judged("qasymm8_signed", steps, got).passed


def image_case(shape=(3, 5, 6, 11), **attrs):
    per_channel = {"shape": [shape[-1]], "fill": {"kind": "uniform", "low": 1, "high": 2}}
    source = {"dtype": "float32", "shape": list(shape), "fill": "uniform"}
    return case_of("instance_norm", {"input": source, "gamma": per_channel}, attrs=attrs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: {}, "output 'output' is missing"),
        (lambda y: {"output": y, "more": y}, "instance_norm has no output 'more'"),
        (lambda y: {"output": y.astype(float)}, "output has type float64, not float32"),
        (lambda y: {"output": y.ravel()}, "output has shape [990], not [3, 5, 6, 11]"),
    ],
)
def test_malformed_outputs(change, message):
    case = image_case()
    judgement = judge(case, expect(case), change(reference(case)["output"]), STRICT)
    assert (judgement.passed, judgement.message) == (False, message)


def test_unwritten_elements_fail_even_if_they_hold_the_right_value():
    case = image_case()
    unwritten = np.zeros(case.outputs["output"].shape, bool)
    assert verdict(case, reference(case)["output"], unwritten={"output": unwritten}).passed
    unwritten[..., 8:] = True
    judgement = verdict(case, reference(case)["output"], unwritten={"output": unwritten})
    assert judgement.diagnosis == "never written; only the last 3 channels (C mod 4)"


BORDER = np.pad(np.zeros((3, 4), bool), 1, constant_values=True)


@pytest.mark.parametrize(
    ("where", "diagnosis"),
    [
        (np.s_[..., 8:], "only the last 3 channels (C mod 4)"),
        (np.s_[..., :8], "all but the last 3 channels (C mod 4)"),
        (np.s_[:, :, 4:], "only the last 2 elements of axis 2 (length mod 4)"),
        (np.s_[1:], "only samples after the first"),
        (np.s_[:, BORDER], "only the borders, 1 deep"),
        (np.s_[..., ::10], "only the borders: the first and last channel"),
        (np.s_[..., 1::3], ""),
        (np.s_[2, 4, 5, 10], ""),
        (np.s_[...], ""),
    ],
)
def test_diagnosis_of_place(where, diagnosis):
    case = image_case()
    output = reference(case)["output"]
    output[where] += np.random.default_rng(0).uniform(1, 2, output[where].shape)
    assert verdict(case, output).diagnosis == diagnosis


def walked_as_nchw(case):
    source = case.inputs["input"]
    n, h, w, c = source.shape
    walked = source.holding(source.data.reshape(n, c, h, w))
    other = replace(
        case, inputs=case.inputs | {"input": walked}, attrs=case.attrs | {"layout": "nchw"}
    )
    return expect(other)["output"].value.reshape(source.shape).astype(np.float32)


@pytest.mark.parametrize(
    ("kernel", "diagnosis"),
    [
        (lambda case, y: y * np.float32(1.5), "a constant ratio: 1.5 times the expected value"),
        (lambda case, y: y - np.float32(0.25), "a constant bias: off by -0.25"),
        (lambda case, y: y * NAN, "NaN in place of numbers"),
        (lambda case, y: case.inputs["input"].data, "still the input's values"),
        (lambda case, y: walked_as_nchw(case), "right if the data were nchw"),
        (lambda case, y: y / case.inputs["gamma"].data, "right if gamma were absent"),
        (
            lambda case, y: reference(image_case())["output"],
            "right if epsilon had its default value",
        ),
    ],
)
def test_diagnosis_of_values(kernel, diagnosis):
    case = image_case(epsilon=0.5)
    assert verdict(case, kernel(case, reference(case)["output"])).diagnosis == diagnosis


def test_a_stuck_value_can_be_written_as_json():
    case = image_case()
    symptom = verdict(case, np.full_like(reference(case)["output"], 77)).symptom
    assert symptom.diagnosis.sentence() == "77 in place of every wrong result"
    assert msgspec.json.decode(msgspec.json.encode(symptom), type=type(symptom)) == symptom


def test_the_map_of_a_large_tensor_is_small_and_loses_nothing():
    case = image_case((1, 40, 40, 200))
    output = reference(case)["output"]
    output[0, 39, 39, 199] = 50
    rows = verdict(case, output).mismatch.map
    assert len(rows) <= 16
    assert max(map(len, rows)) <= 72
    assert "".join(rows).count("X") == 1
    assert rows[-1].endswith("X")


@pytest.mark.parametrize(
    ("dtype", "typed", "tolerance", "passes"),
    [
        ("float32", 2.000009, None, True),
        ("float32", 2.0001, None, False),
        ("float32", 2.1, (0.0, 0.05), True),
        ("float32", 2.000009, (0.0, 0.0), False),
        ("float32", NAN, None, False),
        ("float32", INF, (1.0, 1.0), False),
        ("float16", 2.01, None, True),
        ("qasymm8", 3, None, True),
        ("qasymm8", 4, None, False),
        ("qasymm8", 3, (0.0, 0.0), False),
    ],
)
def test_typed_values(dtype, typed, tolerance, passes):
    source = {"dtype": dtype, "data": [1, 3]} | ({"scale": 1} if dtype == "qasymm8" else {})
    case = case_of("mean", {"input": source}, attrs={"axes": [0]})
    values = {"output": np.array(typed, float)}
    assert (
        judge_typed(case, expect(case), reference(case), values, STRICT, tolerance).passed == passes
    )


@pytest.mark.parametrize(
    ("got", "passes"),
    [(np.inf, True), (2.4e38, True), (np.nan, False), (-np.inf, False), (-3e38, False), (0, False)],
)
@pytest.mark.parametrize("x", [88.1, 88.4, 88.72])
def test_exp_may_overflow_in_the_last_octave_but_not_wrap(x, got, passes):
    case = case_of("exp", {"input": {"dtype": "float32", "data": [x]}})
    assert verdict(case, np.float32([got])).passed is passes
