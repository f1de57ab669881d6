"""Each contract admits the kernels that it is for, and still catches faults."""

import numpy as np
import pytest
from msgspec.structs import replace

from numpy_kernels import products
from numpy_kernels.cases import case_of, verdict
from numpy_kernels.flaws import half
from numpy_kernels.recipe import F
from optest.model.contract import Contract, MaxError
from optest.ops.evaluate import expect, reference

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BFLOAT16 = Contract(operands="bfloat16")


def holding(case, **arrays):
    changed = {
        name: case.inputs[name].holding(np.asarray(values, case.inputs[name].data.dtype))
        for name, values in arrays.items()
    }
    return replace(case, inputs=case.inputs | changed)


def uniform(*shape, **fields):
    return {"dtype": "float32", "shape": list(shape), "fill": "uniform", **fields}


def convolution(channels, taps=(3, 3), op="conv_2d", **attrs):
    outputs = channels if op == "depthwise_conv_2d" else 3
    inputs = {
        "input": uniform(1, 13, 14, channels),
        "filter": uniform(1 if op == "depthwise_conv_2d" else outputs, *taps, channels),
        "bias": uniform(outputs),
    }
    return case_of(op, inputs, attrs={"padding": "same", **attrs})


def layer(depth, rows=4, **weights):
    inputs = {"input": uniform(rows, depth), "weights": uniform(16, depth, **weights)}
    return case_of("fully_connected", inputs)


def with_awkward_data(case):
    """The case itself, and then with data that its kernels find hard."""
    name = "filter" if "filter" in case.inputs else "weights"
    x, w = case.inputs["input"].data, case.inputs[name].data
    spots = np.arange(x.size).reshape(x.shape) == x.size // 2
    levels = np.where(np.arange(x.shape[-1]) < x.shape[-1] / 2, 1, -1)
    yield "uniform", case
    for kind, inputs, weights in (
        ("exact sums", np.rint(x * 8), np.rint(w * 8) if w.dtype == F else w),
        ("one sign", abs(x), abs(w.clip(-127))),
        ("constant", np.full_like(x, 0.3), np.full_like(w, w.max())),
        ("levels", levels + x / 100, abs(w.clip(-127))),
        ("zero rows", x * (np.indices(x.shape)[x.ndim // 2 - 1] % 3 > 0), w),
        ("outlier", np.where(spots, 1e5, x), w),
        ("the weights", np.resize(w, x.shape) / F(100), w),
        ("NaN", np.where(spots, np.nan, x), w),
        ("infinity", np.where(spots, np.inf, x), w),
    ):
        yield kind, holding(case, input=inputs, **{name: weights})


@pytest.mark.parametrize(
    ("tile", "case"),
    [
        *((tile, convolution(channels)) for tile in (2, 4, 6) for channels in (1, 24)),
        (6, convolution(400)),
        (6, convolution(2, (5, 5))),
        (2, convolution(2, (7, 7), activation="relu")),
        (6, convolution(2, (1, 3))),
        (4, convolution(5, op="depthwise_conv_2d")),
    ],
)
def test_winograd_passes_under_its_contract(tile, case):
    kernel, refused = products.winograd(tile), 0
    for kind, varied in with_awkward_data(case):
        output = kernel(varied)
        assert verdict(varied, output, Contract(winograd=tile)).passed, kind
        refused += not verdict(varied, output).passed
    assert refused


@pytest.mark.parametrize("stride", [1, 2])
def test_winograd_over_inserted_zeros_passes_as_a_transposed_convolution(stride):
    inputs = {"input": uniform(1, 6, 7, 2), "filter": uniform(3, 3, 3, 2)}
    case = case_of("transpose_conv_2d", inputs, attrs={"strides": [stride] * 2, "padding": "valid"})
    spread = np.zeros((1, 5 * stride + 5, 6 * stride + 5, 2), F)
    spread[:, 2:-2:stride, 2:-2:stride] = case.inputs["input"].data
    plain = case_of(
        "conv_2d", inputs | {"input": uniform(*spread.shape)}, attrs={"padding": "same"}
    )
    flipped = case.inputs["filter"].data[:, ::-1, ::-1]
    output = products.winograd(6)(holding(plain, input=spread, filter=flipped))[:, 1:-1, 1:-1]
    assert not verdict(case, output).passed
    assert verdict(case, output, Contract(winograd=6)).passed
    assert not verdict(case, output * F(1.01), Contract(winograd=6)).passed


@pytest.mark.parametrize(
    "case",
    [convolution(3, strides=[2, 2]), convolution(3, (1, 1)), convolution(3, dilations=[2, 2])],
)
def test_winograd_is_strict_where_it_cannot_be_used(case):
    loose, strict = expect(case, Contract(winograd=6)), expect(case)
    assert np.array_equal(loose["output"].bound, strict["output"].bound)


def test_a_nan_may_spoil_its_tile_but_no_more():
    case = convolution(2)
    x = case.inputs["input"].data.copy()
    x[0, 0, 0, 0] = np.nan
    case, contract = holding(case, input=x), Contract(winograd=4)
    for place, value, passes in ((4, np.nan, True), (5, np.nan, False), (0, 0, False)):
        output = products.direct(case)
        output[0, place, place] = value
        assert verdict(case, output, contract).passed == passes


FAULTS = {
    "a term dropped": lambda x, w: x[..., :-1] @ w[:, :-1].T,
    "a term added twice": lambda x, w: x @ w.T + x[..., :1] @ w[:, :1].T,
    "1% too large": lambda x, w: x @ w.T * F(1.01),
}


@pytest.mark.parametrize("contract", [Contract(winograd=6), BFLOAT16], ids=str)
@pytest.mark.parametrize("fault", FAULTS)
def test_faults_of_a_deep_convolution_are_still_caught(contract, fault):
    case = dict(with_awkward_data(convolution(256)))["exact sums"]
    assert verdict(case, products.direct(case), contract).passed
    assert not verdict(case, products.by_matrices(FAULTS[fault])(case), contract).passed


def test_winograd_does_not_excuse_narrow_operands():
    case, kernel = convolution(8), products.by_matrices(lambda x, w: half(x) @ half(w).T)
    assert not verdict(case, kernel(case), Contract(winograd=6)).passed
    both = products.winograd(2, operand=products.to_bfloat16)
    assert verdict(case, both(case), Contract(winograd=2, operands="bfloat16")).passed


ROUNDED = {
    "BFDOT": ("bfloat16", products.bfdot),
    "truncated": ("bfloat16", lambda x, w: products.to_bfloat16(x, truncating=True) @ w.T),
    "float16": ("float16", lambda x, w: half(x) @ half(w).T),
}


@pytest.mark.parametrize("depth", [1, 7, 300])
@pytest.mark.parametrize("name", ROUNDED)
def test_rounded_operands_pass_under_their_contract(name, depth):
    operands, multiply = ROUNDED[name]
    case, kernel = layer(depth), products.by_matrices(multiply)
    tiny = holding(case, input=case.inputs["input"].data * F(1e-37))
    for kind, varied in (*with_awkward_data(case), ("tiny", tiny)):
        assert verdict(varied, kernel(varied), Contract(operands=operands)).passed, kind
    assert not verdict(case, kernel(case)).passed


def test_float16_operands_do_not_excuse_bfloat16():
    case = layer(7)
    output = products.by_matrices(products.bfdot)(case)
    assert not verdict(case, output, Contract(operands="float16")).passed


def test_a_table_passes_with_an_allowance():
    case = case_of("gelu", {"input": uniform(999, fill={"kind": "uniform", "low": -9, "high": 9})})
    table = half(reference(holding(case, input=half(case.inputs["input"].data)))["output"])
    contract = Contract(atol=1e-3, rtol=1e-3)
    assert not verdict(case, table).passed
    assert verdict(case, table, contract).passed
    assert not verdict(case, table * F(1.003), contract).passed


@pytest.mark.parametrize(
    ("op", "dtype", "off", "contract", "passes"),
    [
        ("relu", "float32", 0.25, Contract(atol=0.25), True),
        ("relu", "float32", 0.25, Contract(atol=0.24), False),
        ("relu", "float32", 1, Contract(rtol=0.1), True),
        ("relu", "float32", 1, Contract(rtol=0.09), False),
        ("relu", "qasymm8", 2, Contract(atol=1), True),
        ("relu", "qasymm8", 3, Contract(atol=1), False),
    ],
)
def test_an_allowance_adds_to_exact_and_quantised_outputs(op, dtype, off, contract, passes):
    case = case_of(op, {"input": {"dtype": dtype, "data": [10], "scale": 0.5}})
    assert verdict(case, reference(case)["output"] + off, contract).passed == passes


def test_a_saturated_value_gets_the_allowance_of_the_type_s_end():
    source = {"dtype": "qasymm8", "data": [200], "scale": 100}
    case = case_of("relu", {"input": source}, outputs={"output": {"scale": 1}})
    assert verdict(case, np.array([253], "u1"), Contract(rtol=0.01)).passed
    assert not verdict(case, np.array([250], "u1"), Contract(rtol=0.01)).passed


@pytest.mark.parametrize("output_scale", [0.0007, 0.0031, 0.009, 0.05])
@pytest.mark.parametrize("roundings", [1, 2])
def test_requantisation_to_the_bit(roundings, output_scale):
    small = {"dtype": "int8", "fill": {"kind": "uniform", "low": -12, "high": 12}}
    inputs = {
        "input": uniform(40, 3, scale=0.03, zero_point=3, **small),
        "weights": uniform(16, 3, scale=0.041, **small),
    }
    case = case_of("fully_connected", inputs, outputs={"output": {"scale": output_scale}})
    output, rules = products.fixed_point_layer(roundings)(case), ("single", "double")
    own, other = (
        Contract(requantise=f"{rules[n - 1]}_rounding") for n in (roundings, 3 - roundings)
    )
    assert verdict(case, output).passed
    assert verdict(case, output, own).passed
    # With no shift to the right, there is no second rounding.
    assert verdict(case, output, other).passed == (output_scale == 0.0007)


@pytest.mark.parametrize(
    ("max_error", "ulps", "passes"),
    [
        (MaxError(), 0, True),
        (MaxError(), 1, False),
        (MaxError(ulp=4), 3, True),
        (MaxError(ulp=4), 5, False),
        (MaxError(rtol=2**-21), 3, True),
        (MaxError(atol=1e-7), 3, False),
        (MaxError(atol=1), 1000, False),
    ],
)
def test_max_error_only_tightens(max_error, ulps, passes):
    case = case_of("tanh", {"input": uniform(99, fill={"kind": "uniform", "low": 1, "high": 2})})
    output = (reference(case)["output"].view(np.int32) + ulps).view(F)
    assert verdict(case, output, Contract(max_error=max_error)).passed == passes
    assert verdict(case, output).passed == (ulps < 1000)


HYBRID = {"dtype": "qasymm8_signed", "scale": 0.01, "zero_point": 0}


@pytest.mark.parametrize(
    "multiply",
    [lambda x, w: x @ w.T * F(1.1), lambda x, w: x[:, :-32] @ w[:, :-32].T],
    ids=["10% too large", "32 of the depth dropped"],
)
def test_a_deep_hybrid_product_stays_sharp(multiply):
    case = layer(4096, **HYBRID)
    assert not verdict(case, products.by_matrices(multiply)(case)).passed


@pytest.mark.parametrize("depth", [60, 4096])
def test_sound_hybrid_kernels_pass_on_any_data(depth):
    rules = (np.rint, lambda x: np.trunc(x + np.copysign(F(0.5), x)), lambda x: np.floor(x + 0.5))
    for kind, case in with_awkward_data(layer(depth, **HYBRID)):
        x, w = products.rows_and_weights(case)
        inputs = [x] + [
            products.dynamically_quantised(x, block, symmetric=symmetric, rounded=rounded)
            for block in (None, 32, 256)
            for symmetric in (True, False)
            for rounded in rules
        ]
        expected = expect(case)["output"]
        for number, each in enumerate(inputs):
            is_wrong = abs(each @ w.T - expected.value) > expected.bound
            assert not is_wrong.any(), (kind, number)
