"""Recurrent cells, detection, hashing and the rarer layers: their specs and their bounds."""

import numpy as np
import pytest

from numpy_kernels.cases import bundled_tests, case_of, quick_plans
from optest.judge.compare import compare
from optest.judge.verdict import judge_typed
from optest.model.contract import STRICT
from optest.model.errors import Rejected
from optest.ops.evaluate import expect, expect_nearest, reference, validate
from optest.ops.hashing.lsh_projection import fingerprint
from optest.ops.registry import operator_named
from optest.ops.space import Choices

SPECS = (
    *("grouped_conv_2d", "transpose_conv_2d", "ceil_mode_pooling", "image_movement", "einsum"),
    *("fused_batch_norm", "recurrent", "detection", "hashing"),
)


def passes(case, output):
    """The verdict without the cost of describing a failure."""
    nearest = expect_nearest(case, {"output": output})["output"]
    with np.errstate(all="ignore"):
        return compare(case.outputs["output"], nearest, output, STRICT).passed


@pytest.mark.parametrize("spec", SPECS)
def test_specs_agree_with_the_reference(spec):
    assert any(plan.typed for plan in quick_plans(spec))
    for plan in quick_plans(spec):
        if plan.rejected:
            with pytest.raises(Rejected):
                validate(plan.case())
        elif plan.typed:
            case = plan.case()
            judgement = judge_typed(case, expect(case), reference(case), plan.typed, STRICT, None)
            assert judgement.passed, f"{plan.id}: {judgement.message}"


ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: x.clip(0),
    "relu1": lambda x: x.clip(-1, 1),
    "relu6": lambda x: x.clip(0, 6),
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


@np.errstate(over="ignore")
def lstm_in_float32(case, peep_at_old_cell=False):
    """It keeps its states in the tensors' type."""
    given = {name: x.data.astype(np.float32) for name, x in case.inputs.items()}
    output, cell, attrs = given["output_state_in"], given["cell_state_in"], case.attrs
    act = ACTIVATIONS[attrs["activation"]]
    outputs, stored = [], case.inputs["input"].data.dtype

    def clip(x, limit):
        return x.clip(-limit, limit) if limit else x

    def total(gate, x, peephole=None, cell=None):
        sums = x @ given["weights"][gate].T + output @ given["recurrent_weights"][gate].T
        if peephole and "peephole_weights" in given:
            sums += cell * given["peephole_weights"][peephole]
        if "layer_norm_weights" in given:
            sums = (sums - sums.mean(1, keepdims=True)) / np.sqrt(sums.var(1, keepdims=True) + 1e-8)
            sums *= given["layer_norm_weights"][gate]
        return sums + given["bias"][gate] if "bias" in given else sums

    def sigmoid(*arguments):
        return 1 / (1 + np.exp(-total(*arguments)))

    time = 0 if attrs["time_major"] else 1
    for x in given["input"].swapaxes(0, time):
        forget, old = sigmoid(-3, x, -2, cell), cell
        admit = sigmoid(-4, x, -3, cell) if len(given["weights"]) == 4 else 1 - forget
        cell = clip(forget * cell + admit * act(total(-2, x)), attrs["cell_clip"]).astype(stored)
        new = sigmoid(-1, x, -1, old if peep_at_old_cell else cell) * act(cell.astype(np.float32))
        if "projection_weights" in given:
            new = new @ given["projection_weights"].T + given.get("projection_bias", 0)
            new = clip(new, attrs["projection_clip"])
        outputs.append(output := new.astype(stored))
    return np.stack(outputs, time)


def sequence_lstm(dtype, seed=0, **point):
    """Choices are given by their words, and are otherwise the first."""
    op = operator_named("unidirectional_sequence_lstm")
    for name, axis in op.space.axes.items():
        if isinstance(axis, Choices):
            point[name] = axis.options[point.get(name, next(iter(axis.options)))].value
    return case_of(op.name, seed=seed, **op.space.build(dtype=dtype, **point))


def test_a_sound_lstm_passes_every_crossed_case():
    name = "unidirectional_sequence_lstm_crossed"
    (test,) = (test for test in bundled_tests("recurrent") if test.name == name)
    for case in (test.plan(index).case() for index in range(len(test.matrix))):
        assert passes(case, lstm_in_float32(case)), case.id


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("gates", ["gates4", "cifg"])
@pytest.mark.parametrize("has_norm", ["raw", "norm"])
def test_a_stale_peephole_fails(dtype, gates, has_norm):
    form = {"activation": "tanh", "gates": gates, "has_norm": has_norm, "has_peephole": "peephole"}
    case = sequence_lstm(dtype, m=2, k=9, n=12, t=3, **form)
    assert passes(case, lstm_in_float32(case))
    assert not passes(case, lstm_in_float32(case, peep_at_old_cell=True))


def test_the_bound_does_not_grow_along_a_sequence():
    case = sequence_lstm("float32", activation="tanh", m=1, k=16, n=64, t=200)
    y = lstm_in_float32(case)
    assert passes(case, y)
    assert expect(case)["output"].bound[0, -1].min() > 0.01
    y[0, -1, 5] += 3e-4
    assert not passes(case, y)


def test_a_pixel_is_open_only_on_a_border_that_rounding_can_move():
    def takes(width, pixels):
        x = {"dtype": "float32", "shape": [1, 1, width, 1], "fill": "ramp"}
        case = case_of("resize_nearest_neighbor", {"input": x}, attrs={"size": [1, len(pixels)]})
        return passes(case, np.array(pixels, np.float32).reshape(1, 1, -1, 1))

    assert takes(2, [0, 0, 0, 1, 1, 1])
    assert takes(2, [0, 0, 0, 0, 1, 1])
    assert not takes(2, [0, 0, 1, 1, 1, 1])
    assert takes(2, [0, 0, 1, 1])
    assert not takes(2, [0, 0, 0, 1])


def test_a_place_may_be_multiplied_before_it_is_divided():
    x = {"dtype": "float32", "shape": [1, 1, 4103, 1], "fill": "ramp"}
    attrs = {"size": [1, 8205], "align_corners": True}
    case = case_of("resize_nearest_neighbor", {"input": x}, attrs=attrs)
    places = np.arange(8205, dtype=np.float32) * np.float32(4102) / np.float32(8204)
    assert (places != np.arange(8205) / 2).any()
    y = (np.floor(places) + (places % 1 >= 0.5)).reshape(1, 1, -1, 1)
    assert passes(case, y)
    y[0, 0, 8179] -= 1
    assert not passes(case, y)


@pytest.mark.parametrize(
    ("length", "farmhash"),
    [
        (8, 12491318377461660568),
        (16, 1080060857502750420),
        (17, 13526182118996909852),
        (32, 1917831512995979081),
    ],
)
def test_fingerprints_are_those_of_the_farmhash_library(length, farmhash):
    assert fingerprint(bytes(range(length))) % 2**64 == farmhash
