import fnmatch
import itertools
import math
from dataclasses import replace
from random import Random

import pytest

from optest.model.errors import InputError
from optest.ops.registry import all_operators
from optest.ops.space import Choices, Layers, Sizes, Space
from optest.spec.covering import ABSENT, Demand, Factor, cover
from optest.spec.crossing import crossed_space
from optest.spec.loader import load_tests
from optest.spec.plan import plan_of
from optest.spec.scattering import Region, scatter

OPERATORS = all_operators().values()


def random_demand(random):
    kinds = random.randint(1, 3)
    factors = [Factor((1,) * kinds, tuple(range(kinds)), tuple(1 << k for k in range(kinds)))]
    for _ in range(random.randint(1, 5)):
        count = random.randint(1, 7)
        if random.random() < 0.5:
            costs = tuple(sorted(random.sample(range(1, 40), count)))
            factors.append(
                Factor(costs, tuple(n // 3 for n in range(count)), (-1,) * count, sizes=costs)
            )
        else:
            types = tuple(random.choice((-1, -1, 1)) for _ in range(count))
            factors.append(Factor((1,) * count, tuple(range(count)), types))
    least = math.prod(factor.costs[0] for factor in factors)
    most = least * random.choice((40, 300, 10**9))
    return Demand(tuple(factors), (0,), random.randint(1, 9), most // 4, most)


def cost_of(demand, row):
    pairs = zip(demand.factors, row, strict=True)
    return math.prod(factor.costs[at] for factor, at in pairs if at != ABSENT)


def legal_rows(demand):
    for kind in range(len(demand.factors[0].costs)):
        values = (
            [at for at, types in enumerate(factor.types) if types >> kind & 1] or [ABSENT]
            for factor in demand.factors
        )
        yield from (r for r in itertools.product(*values) if cost_of(demand, r) <= demand.most)


def pairs_in(rows):
    present = ([item for item in enumerate(row) if item[1] != ABSENT] for row in rows)
    return {pair for items in present for pair in itertools.combinations(items, 2)}


@pytest.mark.parametrize("seed", range(40))
def test_rows_are_legal_and_have_every_pair_that_any_legal_row_has(seed):
    demand = random_demand(Random(seed))
    rows, legal = cover(demand), set(legal_rows(demand))
    assert len(set(rows)) == len(rows)
    assert legal.issuperset(rows)
    assert pairs_in(rows) == pairs_in(legal)


@pytest.fixture(scope="module")
def crossed():
    return {test.spec.op: test for test in load_tests() if test.spec.cross == "operator"}


@pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.name)
def test_each_path_of_an_operator_meets_each_choice_and_size_class(op, crossed):
    test, space = crossed[op.name], op.space
    assert (test.spec.tier, test.spec.suite) == ("quick", 2)
    assert set(space.leads.values()) == set(op.dtypes)
    names = list(test.case_names())
    assert len(set(names)) == len(names)
    by_path = {}
    for index in range(len(names)):
        point = test.matrix.combination(index)[1]
        by_path.setdefault(repr([point[x] for x in ("dtype", *space.paths)]), []).append(point)
    for points in by_path.values():
        mixture = points[0]["dtype"]
        chosen = [
            option
            for name in space.paths
            for option in space.axes[name].options.values()
            if option.value == points[0][name] and option.suits(mixture, space.leads[mixture])
        ]
        # A value that only layers have is no path.
        if len(chosen) < len(space.paths) or not all(option.weight for option in chosen):
            continue
        ones = dict.fromkeys(space.sizes, 1)
        least = space.cost(
            ones
            | {"$cost": math.prod(option.cost for option in chosen) * space.mixtures[mixture].cost}
        )
        least *= math.prod(
            min(option.cost for option in axis.options.values())
            for name, axis in space.axes.items()
            if name not in (*space.paths, *space.sizes)
        )
        for name, axis in space.axes.items():
            met = [point[name] for point in points]
            if isinstance(axis, Sizes):
                room = space.most // least * (1 + axis.overhead) - axis.overhead
                wanted = {axis.size_class(size) for size in axis.ladder if size <= room}
                assert wanted <= set(map(axis.size_class, met)), (name, points[0])
            elif name not in space.paths:
                for option in axis.options.values():
                    suits = option.suits(mixture, space.leads[mixture])
                    assert (option.value in met) == suits or option.value is None
    assert {
        point[name] for points in by_path.values() for point in points for name in space.sizes
    } >= {size for name in space.sizes for size in space.axes[name].ladder}


@pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.name)
def test_any_point_of_a_space_is_a_valid_test_of_that_type(op):
    random = Random(op.name)
    for dtype in op.dtypes * 15:
        point = op.space.pick(random, dtype, op.space.most)
        plan = plan_of(op.space.test(point) | {"name": "t", "op": op.name})
        assert plan.lead.dtype == dtype


def test_layers_get_their_cases_in_each_type(crossed):
    names = list(crossed["conv_2d"].case_names())
    for mixture in all_operators()["conv_2d"].space.leads:
        assert fnmatch.filter(names, f"conv_2d_crossed_{mixture}_3x3_same_*_h11_w14_c64_k64_*")


def test_scattered_rows_stay_in_their_region_and_have_every_triple():
    choices = ((7,), *[(0, 1)] * 8, (ABSENT,))
    rows = list(scatter([Region(24, choices)]))
    assert len(set(rows)) == 24
    assert all(at in values for row in rows for at, values in zip(row, choices, strict=True))
    for trio in itertools.combinations(range(1, 9), 3):
        assert len({tuple(row[factor] for factor in trio) for row in rows}) == 8


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"paths": ("mod",)}, "no axis 'mod'; did you mean 'mode'"),
        ({"layers": [Layers(2, mode="slow")]}, "no value 'slow'"),
        ({"layers": [Layers(2, n=(8, 0))]}, "whole numbers from 1"),
        ({"axes": {"n": Sizes((4, 1))}}, "rising order"),
        ({"axes": {"mode": Choices({})}}, "has no values"),
    ],
)
def test_a_mistake_in_a_space_is_named(fields, cause):
    axes = {"mode": Choices({"fast": 1}), "n": Sizes((1, 4))}
    with pytest.raises(ValueError, match=cause):
        Space(**{"build": dict, "dtypes": ["float32"], "axes": axes} | fields)


def test_fuzzing_goes_beyond_the_listed_choices():
    space, random = all_operators()["conv_2d"].space, Random(0)
    points = [space.pick(random, "qasymm8", space.most) for _ in range(60)]
    for name, axis in space.axes.items():
        if isinstance(axis, Choices) and axis.wild:
            listed = [option.value for option in axis.options.values()]
            assert any(point[name] not in listed for point in points)
    assert any(point["c"] not in space.axes["c"].ladder for point in points)


SPEC = """
op: max_pool_2d
tests:
  - name: mine
    cross: {cross}
    matrix:
      dtype: [float32, int8]
      window: [[1, 1], [2, 2], [3, 3]]
      layout: [nhwc, nchw]
      w: [3, 8, 17, 130]
      c: [64, 1, 9, 300]
    inputs:
      input: {{dtype: $dtype, shape: {{n: 1, h: 3, w: $w, c: $c}}, fill: uniform}}
    attrs: {{window: $window, layout: $layout}}
"""


def load(tmp_path, text):
    (tmp_path / "spec.yaml").write_text(text)
    return load_tests([tmp_path / "spec.yaml"])[0]


def rows_of(test):
    return [tuple(name.split("_")[1:]) for name in test.case_names()]


def test_a_users_pairs_keep_the_ids_of_the_whole_matrix(tmp_path):
    whole = load(tmp_path, SPEC.format(cross="null"))
    test = load(tmp_path, SPEC.format(cross="Pairs"))
    assert len(test.matrix) <= 22 < len(whole.matrix)
    assert pairs_in(rows_of(test)) == pairs_in(rows_of(whole))
    same = whole.plan(list(whole.case_names()).index(test.case_name(5)))
    assert same.case().inputs["input"].data.tobytes() == (
        test.plan(5).case().inputs["input"].data.tobytes()
    )


def test_a_users_paths_and_budget(tmp_path):
    cross = "{paths: [dtype, window], sizes: [w, c], budget: 1200}"
    test = load(tmp_path, SPEC.format(cross=cross))
    points = [test.matrix.combination(index)[1] for index in range(len(test.matrix))]
    assert max(point["w"] * point["c"] for point in points) == 130 * 9
    triples = {(point["dtype"], point["window"][0], point["c"]) for point in points}
    assert len(triples) == 2 * 3 * 4


@pytest.mark.parametrize(
    ("cross", "cause"),
    [
        ("pair", "did you mean 'pairs'"),
        ("operator", "makes these itself"),
        ("{paths: [dtyp]}", "did you mean 'dtype'"),
        ("{sizes: [layout]}", "whole numbers from 1"),
        ("{budget: 100}", "there are none"),
        ("{sizes: [w, c], budget: 500}", "too small for any case with c = 300"),
        ("{path: [w]}", "unknown key"),
    ],
)
def test_a_bad_crossing_names_its_cause(tmp_path, cross, cause):
    with pytest.raises(InputError, match=rf"spec.yaml:\d+: .*{cause}"):
        load(tmp_path, SPEC.format(cross=cross))


def test_too_much_to_cross_is_refused(tmp_path):
    text = SPEC.format(cross="pairs").replace("[3, 8, 17, 130]", "{from: 3, to: 900}")
    with pytest.raises(InputError, match="over the limit of 500"):
        load(tmp_path, text)


def test_a_value_that_only_layers_have_gets_their_cases_and_moves_no_other():
    axes = {"form": Choices({"a": 1, "b": 2}), "n": Sizes((1, 9, 70))}
    plain = Space(build=dict, dtypes=("float32",), axes=axes, paths=("form",))
    wider = replace(plain, layers=[Layers(1, form=Choices({"rare": 3}), n=5)])
    before, after = crossed_space(plain), crossed_space(wider)
    assert set(after.suffixes()) == {*before.suffixes(), "_float32_rare_n5"}
    assert dict(map(after.combination, range(len(after))))["_float32_rare_n5"]["form"] == 3
