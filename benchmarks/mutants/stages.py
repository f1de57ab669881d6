"""The default tier in two parts, which a mutant meets in turn."""

from collections import Counter
from enum import StrEnum
from functools import cached_property
from zlib import crc32

from optest.model.case import GRAPH_OP
from optest.spec.loader import Test, load_tests
from optest.spec.plan import Plan

# The tests in specs/survivors.yaml that were written for this sample's survivors.
ADDED_TESTS = {
    "mirror_pad_of_rank_8",
    "pad_of_rank_8",
    "reverse_of_rank_8",
    "strided_slice_of_rank_8",
    "slice_of_rank_8",
    "tile_of_rank_8",
    "broadcast_to_rank_8",
    "select_of_rank_8",
    "pair_of_rank_8",
    "unpack_of_rank_8",
    "split_of_rank_8",
    "strided_slice_drops_at_an_end",
    "strided_slice_bad_drop_past_an_end",
    "space_to_batch_bad_negative_padding",
    "batch_to_space_bad_negative_crop",
    "padding_bad_negative",
    "unpack_bad_one_output",
    "split_bad_one_output",
    "squeeze_bad_empty_axis",
    "select_bad_int32_output_scale",
    "rope_table_bad_tables_of_rank_3",
    "rope_bad_positions_of_rank_2",
    "tile_bad_multiples_of_rank_2",
    "broadcast_to_bad_shape_of_rank_2",
    "slice_bad_begin_of_rank_2",
    "binary_bad_without_rhs",
    "bad_without_second_input",
    "binary_bad_without_lhs",
    "select_bad_without_on_true",
    "slice_bad_without_input",
    "tile_bad_without_input",
    "bad_with_only_a_shape",
}


class Stage(StrEnum):
    FIRST = "the default tier, without the added cases"
    ADDED = "the cases added for this sample"


class Candidate:
    """A case, planned only if a mutant lives to meet it."""

    def __init__(self, test: Test, index: int, name: str) -> None:
        self.test, self._index, self.name = test, index, name
        self.op = test.op_name(index)

    @cached_property
    def plan(self) -> Plan:
        return self.test.plan(self._index)

    def uses(self, operators: set[str]) -> bool:
        if self.op == GRAPH_OP:
            return any(node.op in operators for node in self.plan.nodes)
        return self.op in operators


def candidates_by_stage() -> dict[Stage, list[Candidate]]:
    found: dict[Stage, list[Candidate]] = {stage: [] for stage in Stage}
    for test in load_tests(()):
        if test.spec.tier == "quick":
            stage = Stage.ADDED if test.name in ADDED_TESTS else Stage.FIRST
            found[stage] += (Candidate(test, *case) for case in enumerate(test.case_names()))
    return {stage: _likeliest_first(cases) for stage, cases in found.items()}


def _likeliest_first(cases: list[Candidate]) -> list[Candidate]:
    """One case of each test in turn, since a test's cases mostly fail or pass together."""
    taken: Counter[tuple[Test, str]] = Counter()

    def turn(case: Candidate) -> int:
        taken[case.test, case.op] += 1
        return taken[case.test, case.op]

    return sorted(sorted(cases, key=lambda case: crc32(case.name.encode())), key=turn)
