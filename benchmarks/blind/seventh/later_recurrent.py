"""Faults in recurrent cells."""

from typing import Any

import numpy as np
from second.shared import F16, FLOAT, between, f32, optional, tail
from seventh.later_shared import (
    BLOCKING,
    FAST,
    LAYOUT,
    TAIL,
    Result,
    all_right,
    fault,
    rounded,
)

from optest import Case
from optest.model.case import Tensor
from optest.model.types import Array

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "relu1": lambda x: np.clip(x, -1, 1),
    "relu6": lambda x: np.clip(x, 0, 6),
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
SMALL = between(-0.1, 0.1)


def lstm_cell(batch: int, cells: int, units: int, side: str = "") -> dict[str, Any]:
    return {
        f"{side}weights": f32(4, cells, 5),
        f"{side}recurrent_weights": f32(4, cells, units, fill=SMALL),
        f"{side}output_state_in": f32(batch, units),
        f"{side}cell_state_in": f32(batch, cells),
    }


def rnn_cell(batch: int, units: int, side: str = "") -> dict[str, Any]:
    return {
        f"{side}weights": f32(units, 5),
        f"{side}recurrent_weights": f32(units, units, fill=SMALL),
        f"{side}hidden_state_in": f32(batch, units),
    }


def by_time(case: Case, values: Array) -> Array:
    """A view with the steps first."""
    return values if case.attrs["time_major"] else values.swapaxes(0, 1)


@fault("lstm", TAIL, FLOAT, {"input": f32(3, 5)} | lstm_cell(3, 11, 11), cell_clip=0.1)
def fused_cell_update_leaves_its_tail_unclipped(case: Case, x: Tensor) -> Result:
    cells = case.inputs["weights"].shape[1]
    if not case.attrs["cell_clip"] or "projection_weights" in case.inputs or cells < 8:
        return None
    out, unclipped = all_right(case), all_right(case, {"cell_clip": 0.0})
    left = tail(cells, 8 if x.dtype == F16 else 4)
    for name, values in out.items():
        values[:, left] = unclipped[name][:, left]
    return out


@fault(
    "unidirectional_sequence_lstm", BLOCKING, FLOAT, {"input": f32(2, 35, 5)} | lstm_cell(2, 4, 4)
)
def input_gemm_of_32_steps_is_not_redone_for_a_short_last_chunk(case: Case, x: Tensor) -> Result:
    data = x.data.copy()
    sequence = by_time(case, data)
    left = len(sequence) % 32
    if len(sequence) < 32 or not left:
        return None
    sequence[-left:] = sequence[-left - 32 : -32]
    return all_right(case, input=data)


@fault(
    "unidirectional_sequence_lstm",
    FAST,
    FLOAT,
    {"input": f32(5, 3, 5), "projection_weights": f32(4, 8), "projection_bias": f32(4)}
    | lstm_cell(5, 8, 4),
)
def samples_left_from_tiles_of_four_project_without_bias(case: Case, x: Tensor) -> Result:
    batch = case.inputs["cell_state_in"].shape[0]
    if "projection_bias" not in case.inputs or batch < 4 or batch % 4 == 0:
        return None
    out = all_right(case)
    bare = all_right(case, projection_bias=np.zeros(case.inputs["projection_bias"].shape))
    for name, values in out.items():
        axis = int(name == "output" and case.attrs["time_major"])
        left = (*[slice(None)] * axis, tail(batch, 4))
        values[left] = bare[name][left]
    return out


@fault(
    "bidirectional_sequence_lstm",
    FAST,
    FLOAT,
    {"input": f32(2, 8, 5), "aux_input": f32(2, 8, 3)}
    | {"fw_aux_weights": f32(4, 4, 3), "bw_aux_weights": f32(4, 4, 3)}
    | lstm_cell(2, 4, 4, "fw_")
    | lstm_cell(2, 4, 4, "bw_"),
)
def hoisted_aux_products_reach_the_backward_cell_in_forward_order(case: Case, x: Tensor) -> Result:
    if "bw_aux_weights" not in case.inputs or len(by_time(case, x.data)) < 8:
        return None
    backward = np.flip(case.inputs["aux_input"].data, 0 if case.attrs["time_major"] else 1)
    out, wrong = all_right(case), all_right(case, aux_input=backward)
    if "output" in out:
        units = case.inputs["fw_output_state_in"].shape[1]
        out["output"][..., units:] = wrong["output"][..., units:]
    return out | {name: values for name, values in wrong.items() if name.startswith("bw_")}


@fault("unidirectional_sequence_rnn", BLOCKING, FLOAT, {"input": f32(1, 3, 5)} | rnn_cell(1, 70))
def gemv_panels_of_64_units_update_the_state_in_place(case: Case, x: Tensor) -> Result:
    state = case.inputs["hidden_state_in"].real().copy()
    if len(state) != 1 or state.shape[1] <= 64:
        return None
    recurrent, activation = (
        case.inputs["recurrent_weights"].real(),
        ACTIVATIONS[case.attrs["activation"]],
    )
    sums = x.real() @ case.inputs["weights"].real().T + optional(case, "bias", 0)
    for step in by_time(case, sums):
        for at in range(0, state.shape[1], 64):
            panel = slice(at, at + 64)
            state[:, panel] = rounded(
                activation(step[:, panel] + state @ recurrent[panel].T), x.dtype
            )
        step[...] = state
    out = {"output": sums, "hidden_state_out": state}
    return {name: out[name].astype(x.data.dtype) for name in case.outputs}


@fault(
    "bidirectional_sequence_rnn",
    LAYOUT,
    FLOAT,
    {"input": f32(2, 3, 5)} | rnn_cell(2, 4, "fw_") | rnn_cell(2, 4, "bw_"),
    merge_outputs=True,
    final_state=True,
)
def both_final_states_are_copied_from_the_last_merged_step(case: Case, x: Tensor) -> Result:
    if not (case.attrs["merge_outputs"] and case.attrs["final_state"]):
        return None
    out, units = all_right(case), case.inputs["fw_weights"].shape[0]
    return out | {"bw_hidden_state_out": by_time(case, out["output"])[-1, :, units:].copy()}


@fault(
    "svdf",
    FAST,
    FLOAT,
    {
        "input": f32(2, 5),
        "feature_weights": f32(8, 5),
        "time_weights": f32(8, 6),
        "state_in": f32(2, 48),
    },
    rank=4,
)
def even_ranks_are_reduced_by_a_single_pairwise_add(case: Case, x: Tensor) -> Result:
    rank, weights = case.attrs["rank"], case.inputs["time_weights"].data.copy()
    if rank % 2 or len(weights) // rank < 2:
        return None
    weights[np.arange(len(weights)) % rank >= 2] = 0
    return all_right(case, time_weights=weights)
