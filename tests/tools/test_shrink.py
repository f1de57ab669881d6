"""The shrinker knows no operator, yet makes a case of each one small."""

import math
from random import Random

import pytest

from optest.ops.evaluate import expect
from optest.ops.registry import all_operators
from optest.spec.loader import load_tests
from optest.spec.plan import plan_of
from optest.spec.writer import mapping_of, write_spec
from optest.tools.shrink.search import shrink
from optest.tools.shrink.specimen import Specimen

DRAWN = [op for op in all_operators().values() if op.draw]


def has_two_outputs(specimen):
    """A fault that needs nothing but two elements to show."""
    case = specimen.plan("probe").case()
    try:
        expect(case)
    except Exception:
        return False
    return sum(info.size for info in case.outputs.values()) >= 2


@pytest.mark.parametrize("op", DRAWN, ids=lambda op: op.name)
def test_a_drawn_case_shrinks_to_a_small_valid_spec(op, tmp_path):
    for dtype in (op.dtypes[0], op.dtypes[-1]):
        random = Random(dtype)
        tests = (op.draw(random, dtype) | {"name": "drawn", "op": op.name} for _ in range(50))
        start = next(filter(has_two_outputs, (Specimen.of(plan_of(test), 0) for test in tests)))
        small = shrink(start, has_two_outputs, math.inf)
        blocks = [x.blocks.size for x in small.inputs.values() if x.blocks]
        # Two cells of an LSTM have 2 × 2 recurrent weights for each of four gates.
        assert small.size <= 2 * max([8 if "lstm" in op.name else 4, *blocks]), small
        write_spec(tmp_path / "small.yaml", [mapping_of(small.plan("small").case(), "small")])
        assert has_two_outputs(Specimen.of(load_tests([tmp_path / "small.yaml"])[0].plan(0), 0))
