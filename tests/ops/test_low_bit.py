"""Products of narrow types: sound kernels pass the bundled cases, and planted faults do not."""

from functools import cache, partial

import numpy as np
import pytest

from numpy_kernels import low_bit
from numpy_kernels.cases import bundled_tests
from optest.judge.compare import compare
from optest.judge.verdict import judge
from optest.model.contract import STRICT
from optest.model.packing import PACKINGS
from optest.model.types import ALL_FLOATS
from optest.ops.evaluate import expect
from optest.ops.products.mixed_matmul_space import QUANTISED_WEIGHTS

KERNELS = {
    "mixed_matmul": low_bit.mixed_matmul,
    "gather_rows": low_bit.gather_rows,
    "dynamic_quantize": low_bit.dynamic_quantize,
    "integer_matmul": low_bit.integer_matmul,
    "int16": low_bit.sixteen_by_eight,
}
BLOCKED = [name for name, packing in PACKINGS.items() if packing.parameters]
SIGNED_SCALES = [name for name in BLOCKED if name != "mxfp4"]
BY_ROW = ["qsymm4_per_channel", "qsymm8_per_channel", "qsymm4_per_block"]

# For each spec, each fault with the lead types in every one of which it must show.
FAULTS = {
    "mixed_matmul": {
        "neighbours swapped": QUANTISED_WEIGHTS,
        "lowest code lost": QUANTISED_WEIGHTS,
        "truncates": QUANTISED_WEIGHTS,
        "terms in float16": QUANTISED_WEIGHTS,
        "first scale of x throughout": BLOCKED,
        "peak ignores negatives": BLOCKED,
        "zeros give NaN": QUANTISED_WEIGHTS,
        "scales lose their sign": SIGNED_SCALES,
        "scales in bfloat16": ["q4_0", "q8_0", "q4_k", "q6_k"],
        "subnormal scales are zero": ["q4_0", "q8_0", "q4_k", "q6_k"],
        "sub-scales have four bits": ["q4_k", "q6_k"],
        "zero point ignored": BY_ROW,
        "range misses the tail": BY_ROW[:2],
        "rounded to bfloat16": ["float16"],
        "products are rounded": ["float16", "bfloat16"],
    },
    "gather_rows": {
        "one wrong code": QUANTISED_WEIGHTS,
        "one wrong scale": BLOCKED,
        "through float16": [*QUANTISED_WEIGHTS[:5], "qsymm4_per_channel"],
        "index is a byte": (*QUANTISED_WEIGHTS, "bfloat16"),
    },
    "dynamic_quantize": dict.fromkeys(
        ("truncates", "range lacks zero", "range misses the tail", "peak ignores negatives"),
        ALL_FLOATS,
    ),
    "integer_matmul": dict.fromkeys(
        ("pairs saturate", "rhs has the sign of lhs", "padding is counted", "in floats"),
        ("qasymm8",),
    ),
    "int16": dict.fromkeys(
        (
            *("sums have 32 bits", "bias has 32 bits", "input loses its low bit"),
            *("multiplier has 11 bits", "truncates", "wraps"),
        ),
        ("qsymm16",),
    ),
}


@cache
def cases_of(spec):
    plans = (test.plan(n) for test in bundled_tests(spec) for n in range(len(test.matrix)))
    valid = ((plan.lead.dtype, plan.case()) for plan in plans if not plan.rejected)
    return [
        (dtype, case, expect(case))
        for dtype, case in valid
        if case.inputs and all(x.size for x in case.inputs.values())
    ]


def passes(kernel, case, expected):
    """Without the time that a diagnosis takes."""
    with np.errstate(all="ignore"):
        outputs = kernel(case)
        pairs = case.outputs.items()
        if not all(compare(info, expected[n], outputs[n], STRICT).passed for n, info in pairs):
            return False
    return judge(case, expected, outputs, STRICT).passed


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        *((spec, {}) for spec in KERNELS),
        *(("mixed_matmul", {"method": method}) for method in ("floats", "float16 scales")),
    ],
    ids=str,
)
def test_a_sound_kernel_passes(spec, options):
    kernel = partial(KERNELS[spec], **options)
    assert [case.id for _, case, wanted in cases_of(spec) if not passes(kernel, case, wanted)] == []


@pytest.mark.parametrize(("spec", "fault"), [(spec, x) for spec in FAULTS for x in FAULTS[spec]])
def test_a_planted_fault_fails_in_each_type(spec, fault):
    kernel = partial(KERNELS[spec], fault=fault)
    missed = [
        dtype
        for dtype in FAULTS[spec][fault]
        if all(passes(kernel, *rest) for lead, *rest in cases_of(spec) if lead == dtype)
    ]
    assert missed == []


@pytest.mark.parametrize("spec", KERNELS)
def test_a_failure_in_any_mixture_of_types_is_diagnosed(spec):
    first = {}
    for _, case, expected in cases_of(spec):
        types = tuple(x.dtype for x in (*case.inputs.values(), *case.outputs.values()))
        if "crossed" in case.id or "16x8" in case.id:
            first.setdefault(types, (case, expected))
    for case, expected in first.values():
        with np.errstate(all="ignore"):
            outputs = KERNELS[spec](case)
        wrong = np.where(outputs["output"] > 0, -100, 100)
        outputs["output"] = low_bit.stored(wrong, case.outputs["output"])
        assert not judge(case, expected, outputs, STRICT).passed, case.id


@pytest.mark.parametrize("dtype", QUANTISED_WEIGHTS)
def test_one_wrong_code_or_scale_fails_at_depth_4096(dtype):
    deep = [
        (case, expected)
        for lead, case, expected in cases_of("mixed_matmul")
        if lead == dtype and "_k4096_exact" in case.id
    ]
    assert len(deep) >= 2
    for fault in ("one wrong code", "one wrong scale")[: 1 + (dtype in BLOCKED)]:
        kernel = partial(low_bit.mixed_matmul, fault=fault)
        for case, expected in deep:
            weights = case.inputs["weights"]
            # A sub-block's scale may be 0, and then so is the fault.
            changes = (low_bit.misread(weights, fault).real() != weights.real()).any()
            assert passes(kernel, case, expected) != changes, (fault, case.id)
