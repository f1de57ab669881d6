"""The transformer operators' bounds and cases: sound kernels pass, and faulty ones do not."""

import numpy as np
import pytest

from numpy_kernels.cases import case_of, verdict
from numpy_kernels.transformer import KERNELS, cases_of, run
from optest.judge.compare import compare
from optest.model.contract import STRICT, Contract
from optest.model.types import ALL_FLOATS
from optest.ops.evaluate import expect

NARROW = ("float16", "bfloat16")
SOUND = {
    "attention": ("one pass", "blocks of three", "backward", "the root of the scale on both"),
    "rope": ("a running product",),
    "silu": ("through tanh",),
    "swiglu": ("through tanh",),
    "masked_softmax": ("powers of two",),
}
FAULTS = {
    "attention": (
        "heads in turn",
        "stale rows times zero",
        "the value's depth",
        "causal from the top left",
        "a finite mask",
        "no care for hidden blocks",
        "the total is not rescaled",
        "narrow scores",
        "narrow sums",
        "narrow operands",
    ),
    "rope": (
        "halves of the whole head",
        "rates of the whole head",
        "positions of 16 bits",
        "narrow rates",
    ),
    "rope_table": ("halves of the whole head", "turned twice", "narrow products"),
    "silu": ("exp(x) over one more", "a table to ten"),
    "swiglu": ("exp(x) over one more", "a table to ten"),
    "masked_softmax": ("the mask is scaled", "the maximum before the mask", "a finite mask"),
    "cache_update": ("one run from the lowest", "ties away from zero"),
    "group_norm": ("channels in turn", "mean of squares", "mean of the channels' variances"),
}


def passes(case, expected, way, contract=STRICT):
    with np.errstate(all="ignore"):
        return compare(case.outputs["output"], expected["output"], run(case, way), contract).passed


@pytest.mark.parametrize("dtype", ALL_FLOATS)
@pytest.mark.parametrize("op", KERNELS)
def test_sound_kernels_pass(op, dtype):
    for case, expected in cases_of(op, dtype):
        for way in ("", *SOUND.get(op, ())):
            assert passes(case, expected, way), (case.id, way)


@pytest.mark.parametrize(("op", "fault"), [(op, x) for op in FAULTS for x in FAULTS[op]])
def test_a_fault_is_caught_in_every_type(op, fault):
    for dtype in NARROW if fault.startswith("narrow") else ALL_FLOATS:
        assert not all(passes(*pair, fault) for pair in cases_of(op, dtype)), dtype


@pytest.mark.parametrize(
    ("dtype", "way", "contract"),
    [
        ("float16", "narrow operands", Contract(operands="float16")),
        ("bfloat16", "narrow operands", Contract(operands="bfloat16")),
        ("float16", "narrow scores", Contract(accumulate="float16")),
        ("float16", "narrow sums", Contract(accumulate="float16")),
    ],
)
def test_a_contract_admits_the_attention_that_it_describes(dtype, way, contract):
    for case, _ in cases_of("attention", dtype)[::2]:
        assert passes(case, expect(case, contract), way, contract), case.id


def test_float16_sums_may_overflow_before_the_highest_score_is_met():
    inputs = {
        "query": {"dtype": "float16", "data": [[[[1]]]]},
        "key": {"data": [[[[0]] * 32 + [[20]]]]},
        "value": {"data": [[[[4000]] * 33]]},
    }
    case, contract = case_of("attention", inputs), Contract(accumulate="float16")
    assert np.isinf(run(case, "narrow sums")).all()
    assert passes(case, expect(case, contract), "narrow sums", contract)
    assert not passes(case, expect(case), "narrow sums")


@pytest.mark.parametrize("op", KERNELS)
def test_few_elements_are_left_unjudged(op):
    """Attention has some, because a causal query within padding on the left sees no key."""
    bounds = [expected["output"].bound for _, expected in cases_of(op, "float32")]
    unjudged = np.mean([np.isinf(bound).mean() for bound in bounds if np.size(bound)])
    assert unjudged < (0.1 if op == "attention" else 0.05)


@pytest.mark.parametrize(
    ("length", "mask", "nan_passes", "number_passes"),
    [(None, [1, 1], True, False), (None, [1, 0], True, True), (1, [1, 1], False, True)],
    ids=["seen", "hidden", "past the length"],
)
@pytest.mark.parametrize("spoilt", ["key", "value"])
def test_where_a_nan_must_may_and_must_not_show(spoilt, length, mask, nan_passes, number_passes):
    inputs = {
        "query": {"dtype": "float32", "data": [[[[1]]]]},
        "key": {"data": [[[[2], [2]]]]},
        "value": {"data": [[[[2], [2]]]]},
        "mask": {"dtype": "bool", "data": mask},
    }
    inputs[spoilt] = {"data": [[[[2], [np.nan]]]]}
    case = case_of("attention", inputs, attrs={"length": length})
    assert verdict(case, np.float32([[[[np.nan]]]])).passed == nan_passes
    assert verdict(case, np.float32([[[[2]]]])).passed == number_passes
