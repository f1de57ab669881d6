"""The bounds and the bundled specs together: sound kernels pass, and faulty ones do not."""

from collections import defaultdict
from random import Random

import numpy as np
import pytest

from numpy_kernels.cases import OPERATORS, case_of, quick_cases, verdict
from numpy_kernels.faulty import FAULTY
from numpy_kernels.flaws import half
from numpy_kernels.recipe import F, Recipe, in_order
from numpy_kernels.sound import SOUND, folded, newton_rsqrt
from optest.judge.bias import find_bias
from optest.judge.compare import compare
from optest.judge.verdict import judge
from optest.model.contract import STRICT, Contract
from optest.ops.evaluate import expect
from optest.ops.registry import operator_named
from optest.ops.rounding import arithmetic_for, grid_of


def drawn_cases(op, count, dtypes=None):
    random, operator = Random(op), operator_named(op)
    for seed in range(count):
        test = operator.draw(random, random.choice(dtypes or operator.dtypes))
        yield case_of(op, seed=seed, **test)


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("variant", SOUND)
def test_sound_kernel_passes_the_quick_tier(variant, op):
    for case, expected in quick_cases(op):
        # One Python step per element is too slow for the longest sums.
        if variant != "Welford" or case.inputs["input"].size < 20_000:
            judgement = judge(case, expected, {"output": SOUND[variant](case)}, STRICT)
            assert judgement.passed, f"{case.id}: {judgement.message}"


@pytest.mark.parametrize("op", OPERATORS)
def test_sound_kernels_pass_drawn_cases(op):
    for case in drawn_cases(op, 150):
        expected = expect(case)
        for variant, kernel in SOUND.items():
            judgement = judge(case, expected, {"output": kernel(case)}, STRICT)
            assert judgement.passed, f"{variant}, {case.attrs}: {judgement.message}"


def is_wrong(case, expected, output):
    """The verdict without the cost of describing a failure."""
    info, wanted = case.outputs["output"], expected["output"]
    with np.errstate(all="ignore"):
        comparison = compare(info, wanted, output, STRICT)
    biased = output.dtype.kind != "f" and find_bias(info, wanted, comparison.got)
    return not comparison.passed or bool(biased)


@pytest.mark.parametrize("name", FAULTY)
def test_fault_is_caught_in_every_type_and_layout(name):
    kernel, ops, dtypes = FAULTY[name]
    groups = defaultdict(list)
    for op in ops:
        for case, expected in quick_cases(op):
            if (dtype := case.inputs["input"].dtype) in dtypes:
                groups[op, dtype, case.attrs.get("layout")].append((case, expected))
    assert len(groups) >= len(ops) * len(dtypes)
    for group, cases in groups.items():
        assert any(is_wrong(case, expected, kernel(case)) for case, expected in cases), group


def flush(x, dtype=np.float32):
    return np.where(np.abs(x) < np.finfo(dtype).smallest_normal, 0, x).astype(x.dtype)


LOOSE = {
    "accumulate": (
        Contract(accumulate="float16"),
        Recipe(
            total=lambda rows: in_order(rows.astype(np.float16)).astype(F),
            square=lambda x: half(x * x),
            rsqrt=lambda x: half(1 / np.sqrt(half(x))),
            affine=lambda x, mean, scale, beta: half(folded(x, mean, half(scale), beta)),
            power=lambda base, y: half(half(base) ** y),
        ),
    ),
    "approximate_math": (
        Contract(approximate_math=1e-4),
        Recipe(
            average=lambda _, rows: in_order(rows) * F(1.00008 / rows.shape[1]),
            rsqrt=lambda x: newton_rsqrt(x, steps=1),
            power=lambda base, y: base**y * F(1.0001),
        ),
    ),
    "flush_to_zero": (
        Contract(flush_to_zero=True),
        Recipe(
            load=lambda data: flush(data, data.dtype).astype(F),
            store=lambda values, dtype: flush(values.astype(dtype), dtype),
        ),
    ),
}


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("field", LOOSE)
def test_a_declared_contract_admits_what_the_strict_one_refuses(field, op):
    contract, kernel = LOOSE[field]
    refused = False
    for case, expected in quick_cases(op):
        if case.inputs["input"].dtype == "float16" and "tails" not in case.id:
            output = kernel(case)
            refused = refused or is_wrong(case, expected, output)
            judgement = verdict(case, output, contract)
            assert judgement.passed, f"{case.id}: {judgement.message}"
    assert refused


def test_float16_accumulation_leaves_float32_strict():
    loose = arithmetic_for("float32", Contract(accumulate="float16"))
    assert loose == arithmetic_for("float32", STRICT)


def test_exact_sums_narrow_the_bound_of_a_long_plane():
    def bound(last):
        data = [1.0, -1.0] * 500 + [30.0, last]
        case = case_of(
            "instance_norm", {"input": {"dtype": "f32", "shape": [1, 1002, 1], "data": data}}
        )
        return expect(case)["output"].bound.max()

    assert bound(-30.0) < bound(-30.001) / 10


@pytest.mark.parametrize(
    ("values", "grid"), [([3, 0.75, 0], 0.25), ([-8, 24], 8), ([0], np.inf), ([1, np.nan], 0)]
)
def test_grid(values, grid):
    assert grid_of(np.array(values, float)) == grid


@pytest.mark.parametrize(("finite", "nan_passes"), [(-1.0, False), (-3e38, True)])
def test_an_infinite_mean_is_open_only_if_the_rest_overflows(finite, nan_passes):
    source = {"dtype": "float32", "data": [finite, finite, np.inf]}
    case = case_of("mean", {"input": source}, attrs={"axes": [0]})
    assert verdict(case, np.array(np.inf, F)).passed
    assert verdict(case, np.array(np.nan, F)).passed == nan_passes


def test_the_grid_is_the_lowest_bit_of_any_value():
    random = np.random.default_rng(0)
    for _ in range(300):
        exponents = random.integers(-300, 300) + random.integers(0, random.choice([9, 40, 200]), 4)
        odd = 2 * random.integers(-(2**20), 2**20, 4) + 1
        assert grid_of(np.append(np.ldexp(odd * 1.0, exponents), 0)) == 2.0 ** exponents.min()
