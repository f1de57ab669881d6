"""A diagnosis names what the kernel did, also in a large case, and says nothing of noise."""

import math
from random import Random

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from numpy_kernels import products
from numpy_kernels.cases import case_of, verdict
from numpy_kernels.flaws import half
from numpy_kernels.recipe import F
from optest.judge.variations import with_attr, with_data, with_input
from optest.judge.verdict import judge
from optest.model.contract import STRICT, Contract, MaxError
from optest.model.symptom import Diagnosis, Pattern
from optest.ops.evaluate import expect, reference, round_to
from optest.ops.registry import all_operators
from optest.spec.plan import plan_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def uniform(*shape, dtype="float32", **fields):
    return {"dtype": dtype, "shape": list(shape), "fill": "uniform", **fields}


def convolution(side, channels, outputs, **attrs):
    inputs = {
        "input": uniform(1, side, side, channels),
        "filter": uniform(outputs, 3, 3, channels),
        "bias": uniform(outputs),
    }
    return case_of("conv_2d", inputs, attrs={"padding": "same", **attrs})


def output_of(case):
    return reference(case)["output"]


def times(case, name, factor):
    return with_data(case, name, case.inputs[name].data * F(factor))


def from_channel(first, wrong):
    return lambda case: np.where(np.arange(24) < first, output_of(case), wrong(case))


LARGE = convolution(10, 48, 24, activation="relu6")


@pytest.mark.parametrize(
    ("kernel", "diagnosis"),
    [
        (lambda c: output_of(times(c, "bias", 3)), "right if bias were added 3 times"),
        (
            lambda c: output_of(with_attr(c, "activation", (0, np.inf))),
            "the activation's upper limit is not applied",
        ),
        (
            products.by_matrices(lambda x, w: x[..., :-16] @ w[:, :-16].T),
            "right if each sum left out its last 16 terms",
        ),
        (
            lambda c: output_of(with_data(c, "filter", c.inputs["filter"].data.swapaxes(1, 2))),
            "right if filter were transposed",
        ),
        (
            from_channel(12, lambda c: output_of(times(c, "bias", 0))),
            "right if bias were absent; only from channel 12 on",
        ),
        (lambda c: np.roll(output_of(c), 1, 2), "right values in the wrong places"),
    ],
)
def test_a_fault_in_a_large_case(kernel, diagnosis):
    assert verdict(LARGE, kernel(LARGE)).diagnosis == diagnosis


def quantised_layer():
    scales = [0.01, 0.02, 0.015, 0.03]
    inputs = {
        "input": uniform(9, 40, dtype="qasymm8", scale=0.1, zero_point=120),
        "weights": uniform(4, 40, dtype="qsymm8_per_channel", scale=scales),
    }
    return case_of("fully_connected", inputs, outputs={"output": {"scale": 0.6, "zero_point": 99}})


def changed(case, name, **fields):
    return output_of(with_input(case, name, replace(case.inputs[name], **fields)))


@pytest.mark.parametrize(
    ("kernel", "diagnosis"),
    [
        (
            lambda c: changed(c, "input", zero_point=128),
            "right if the zero point of input were 128",
        ),
        (
            lambda c: changed(
                c, "weights", channel_scales=c.inputs["weights"].channel_scales[:1] * 4
            ),
            "right if every channel of weights had the first one's scale",
        ),
        (
            lambda c: np.rint(expect(c)["output"].value / F(0.6) + 99).astype(int).astype("u1"),
            "the result wraps at 8 bits",
        ),
    ],
)
def test_a_fault_of_quantisation(kernel, diagnosis):
    case = quantised_layer()
    assert verdict(case, kernel(case)).diagnosis == diagnosis


def test_operands_and_attributes():
    case = case_of("sub", {"lhs": uniform(7), "rhs": uniform(7)})
    assert verdict(case, -output_of(case)).diagnosis == "right if lhs and rhs were swapped"
    case = case_of("softmax", {"input": uniform(3, 9)}, attrs={"beta": 0.7})
    other = output_of(with_attr(case, "beta", float(F(0.3))))
    assert verdict(case, other).diagnosis == "right if beta were 0.3"


@pytest.mark.parametrize(
    ("case", "kernel", "terms"),
    [
        (convolution(12, 2, 4), products.winograd(6), "{winograd: 4}"),
        (convolution(12, 64, 16), products.by_matrices(products.bfdot), "{operands: bfloat16}"),
        (LARGE, products.by_matrices(lambda x, w: half(x) @ half(w).T), "{operands: float16}"),
        (
            case_of(
                "gelu", {"input": uniform(999, fill={"kind": "uniform", "low": -9, "high": 9})}
            ),
            lambda c: half(output_of(with_data(c, "input", half(c.inputs["input"].data)))),
            "{atol: 0.001, rtol: 0.001}",
        ),
    ],
)
def test_a_contract_that_would_pass_is_named(case, kernel, terms):
    assert verdict(case, kernel(case)).diagnosis.endswith(f"would pass under the contract {terms}")


def test_no_contract_is_named_for_a_lost_term_though_one_would_pass():
    case = case_of("fully_connected", {"input": uniform(4, 2048), "weights": uniform(16, 2048)})
    output = products.by_matrices(lambda x, w: x[:, :-1] @ w[:, :-1].T)(case)
    assert verdict(case, output, Contract(operands="bfloat16")).passed
    assert verdict(case, output).diagnosis == "right if each sum left out its last 1 term"


def test_a_tightening_key_is_named_when_it_alone_fails():
    case = case_of("tanh", {"input": uniform(9)})
    output = np.nextafter(output_of(case), F(2))
    found = verdict(case, output, Contract(max_error=MaxError())).diagnosis
    assert found == "within the bound, but over max_error"
    inputs = {
        "input": uniform(99, 2, dtype="int8", scale=0.1),
        "weights": uniform(
            9, 2, dtype="int8", scale=0.1, fill={"kind": "uniform", "low": 0, "high": 2}
        ),
    }
    case = case_of("fully_connected", inputs, outputs={"output": {"scale": 0.03}})
    output = products.fixed_point_layer(2)(case)
    found = verdict(case, output, Contract(requantise="single_rounding")).diagnosis
    assert found.endswith("{requantise: double_rounding}")


@pytest.mark.parametrize("seed", range(20))
def test_noise_beside_nans_has_no_place_and_no_bias(seed):
    case = case_of("tanh", {"input": uniform(3, 4)}, seed=seed)
    x = case.inputs["input"].data.copy()
    x[1] = np.nan
    case = with_data(case, "input", x)
    noise = np.random.default_rng(seed).normal(0, 1e-5, x.shape)
    output = round_to(case.outputs["output"], expect(case)["output"].value + noise)
    diagnosis = verdict(case, output).symptom.diagnosis
    assert diagnosis.pattern in ("small_errors", "narrow_errors")
    assert diagnosis.place is None


def test_rows_of_another_kind_of_data_are_no_place():
    case = case_of("layer_norm", {"input": uniform(3, 64)})
    spoilt = output_of(case)
    spoilt[0] *= 2
    assert verdict(case, spoilt).diagnosis.endswith("only the first element of axis 0")
    offset = with_data(case, "input", case.inputs["input"].data + F([[100], [0], [0]]))
    assert verdict(offset, spoilt).symptom.diagnosis.place is None


@pytest.mark.parametrize("amount", [np.float64(1.5), np.int64(3), np.inf, -np.inf, np.nan])
def test_any_amount_survives_a_result_file(amount):
    diagnosis = Diagnosis(Pattern.STUCK, amount=amount)
    assert msgspec.json.decode(msgspec.json.encode(diagnosis), type=Diagnosis) == diagnosis


DRAWS = 4
SPOILINGS = {
    "one": lambda shape, random: np.arange(math.prod(shape)).reshape(shape) == 0,
    "scattered": lambda shape, random: random.random(shape) < 0.3,
    "last": lambda shape, random: np.indices(shape)[-1] >= shape[-1] - 2,
    "first": lambda shape, random: np.indices(shape)[len(shape) // 2] == 0,
    "all": lambda shape, random: np.ones(shape, bool),
}


@pytest.mark.parametrize("op", all_operators().values(), ids=lambda op: op.name)
def test_a_wrong_output_of_any_operator_is_reported(op):
    random, failures = np.random.default_rng(0), 0
    for number in range(DRAWS):
        draws = Random(number)
        test = op.draw(draws, draws.choice(op.dtypes))
        case = plan_of(test | {"name": "spoilt", "op": op.name}).case()
        expected, right = expect(case), reference(case)
        for choose in SPOILINGS.values():
            spoilt = {}
            for name, output in right.items():
                values = np.atleast_1d(output)
                other = random.integers(0, 100, values.shape).astype(values.dtype)
                spoilt[name] = np.where(choose(values.shape, random), other, values)
                spoilt[name] = spoilt[name].reshape(output.shape)
            failures += not judge(case, expected, spoilt, STRICT).passed
    assert failures


@pytest.mark.parametrize("strides", [[1, 1], [2, 2]])
def test_a_transposed_convolution_is_not_read_as_a_plain_one(strides):
    inputs = {"input": uniform(1, 9, 8, 4), "filter": uniform(4, 3, 3, 4)}
    case = case_of("transpose_conv_2d", inputs, attrs={"strides": strides, "padding": "same"})
    spoilt = output_of(case)
    spoilt[:, 0] = 0
    assert verdict(case, spoilt).diagnosis.endswith("only the first element of axis 1")
