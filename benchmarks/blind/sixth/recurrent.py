"""Recurrent cells and their sequences."""

from collections.abc import Callable

import numpy as np
from msgspec import structs
from second.shared import FLOAT, between, f32, optional, tail
from sixth.common import BLOCKING, FAST_PATH, LAYOUT, TAIL, Attrs, Result, Spec, fault, slip, stored

import optest
from optest import Case, Tensor
from optest.model.types import Array


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "relu1": lambda x: np.clip(x, -1, 1),
    "relu6": lambda x: np.clip(x, 0, 6),
    "tanh": np.tanh,
    "sigmoid": sigmoid,
}


def lstm_inputs(cells: int, units: int, gates: int = 4, prefix: str = "") -> dict[str, Spec]:
    small = between(-0.3, 0.3)
    return {
        f"{prefix}weights": f32(gates, cells, 3),
        f"{prefix}recurrent_weights": f32(gates, cells, units, fill=small),
        f"{prefix}output_state_in": f32(2, units),
        f"{prefix}cell_state_in": f32(2, cells),
    }


def rnn_inputs(batch: int, units: int, prefix: str = "") -> dict[str, Spec]:
    return {
        f"{prefix}weights": f32(units, 3),
        f"{prefix}recurrent_weights": f32(units, units, fill=between(-0.2, 0.2)),
        f"{prefix}hidden_state_in": f32(batch, units),
    }


def real(case: Case, name: str) -> Array:
    return case.inputs[name].real()


def clipped(values: Array, limit: float | Array) -> Array:
    bound = np.where(limit, limit, np.inf)
    return np.clip(values, -bound, bound)


def lstm_step(
    case: Case, x: Array, state: Array, cell: Array, clip: Array | None = None, stale: bool = False
) -> tuple[Array, Array]:
    """The output before its clip, and the cell. If `stale`, all peepholes see the old cell."""
    a, act = case.attrs, ACTIVATIONS[case.attrs["activation"]]
    sums = x @ real(case, "weights").swapaxes(1, 2)
    sums = sums + state @ real(case, "recurrent_weights").swapaxes(1, 2)
    shape = case.inputs["weights"].shape[:2]
    bias = np.broadcast_to(optional(case, "bias", 0), shape)

    def gate(index: int, peephole: int = 0, seen: Array | None = None) -> Array:
        values = sums[index]
        if seen is not None and "peephole_weights" in case.inputs:
            values = values + real(case, "peephole_weights")[peephole] * seen
        if "layer_norm_weights" in case.inputs:
            deviation = np.sqrt(values.var(1, keepdims=True) + 1e-8)
            values = (values - values.mean(1, keepdims=True)) / deviation
            values = values * real(case, "layer_norm_weights")[index]
        return values + bias[index]

    forget = sigmoid(gate(-3, -2, cell))
    admit = sigmoid(gate(0, 0, cell)) if shape[0] == 4 else 1 - forget
    new = clipped(forget * cell + admit * act(gate(-2)), a["cell_clip"] if clip is None else clip)
    out = sigmoid(gate(-1, -1, cell if stale else new)) * act(new)
    if "projection_weights" in case.inputs:
        out = out @ real(case, "projection_weights").T + optional(case, "projection_bias", 0)
    return out, new


def projection_clipped(case: Case, out: Array) -> Array:
    return clipped(out, case.attrs["projection_clip"] * ("projection_weights" in case.inputs))


def all_stored(case: Case, **values: Array) -> dict[str, Array]:
    return {name: stored(case, values[name], name) for name in case.outputs}


def one_lstm_step(case: Case, clip: Array | None = None, stale: bool = False) -> dict[str, Array]:
    given = (real(case, name) for name in ("input", "output_state_in", "cell_state_in"))
    out, cell = lstm_step(case, *given, clip=clip, stale=stale)
    out = projection_clipped(case, out)
    return all_stored(case, output=out, output_state_out=out, cell_state_out=cell)


def by_time(case: Case, values: Array) -> Array:
    return values if case.attrs["time_major"] else values.swapaxes(0, 1)


def lstm_sequence(
    case: Case, reload_every: int = 0, feed_unclipped: bool = False
) -> dict[str, Array]:
    state, cell, outputs = real(case, "output_state_in"), real(case, "cell_state_in"), []
    for step, x in enumerate(by_time(case, real(case, "input"))):
        if reload_every and step % reload_every == 0:
            cell = real(case, "cell_state_in")
        raw, cell = lstm_step(case, x, state, cell)
        outputs.append(projection_clipped(case, raw))
        state = raw if feed_unclipped else outputs[-1]
    sequence = by_time(case, np.stack(outputs))
    return all_stored(case, output=sequence, output_state_out=outputs[-1], cell_state_out=cell)


def reference_with(case: Case, **data: Array) -> dict[str, Array]:
    replaced = {name: case.inputs[name].holding(values) for name, values in data.items()}
    altered = structs.replace(case, inputs={**case.inputs, **replaced})
    return {name: values.copy() for name, values in optest.reference(altered).items()}


@fault(
    "lstm",
    FAST_PATH,
    FLOAT,
    {"input": f32(2, 3), **lstm_inputs(8, 8), "peephole_weights": f32(3, 8)},
)
def fused_gates_peep_at_the_old_cell_state(case: Case, x: Tensor, a: Attrs) -> Result:
    if "peephole_weights" not in case.inputs or "layer_norm_weights" in case.inputs:
        return None
    if case.inputs["weights"].shape[1] % 4 or a["activation"] != "tanh":
        return None
    return one_lstm_step(case, stale=slip(True, False))


@fault("lstm", TAIL, FLOAT, {"input": f32(2, 3), **lstm_inputs(11, 11)}, cell_clip=0.05)
def leftover_cells_are_not_clipped(case: Case, x: Tensor, a: Attrs) -> Result:
    cells = case.inputs["weights"].shape[1]
    if not a["cell_clip"] or cells < 8 or cells % 4 == 0:
        return None
    clip = np.full(cells, a["cell_clip"], np.float64)
    clip[tail(cells, 4)] = slip(0, a["cell_clip"])
    return one_lstm_step(case, clip)


@fault(
    "unidirectional_sequence_lstm", BLOCKING, FLOAT, {"input": f32(2, 34, 3), **lstm_inputs(4, 4)}
)
def each_chunk_of_32_steps_reloads_the_initial_cell(case: Case, x: Tensor, a: Attrs) -> Result:
    if len(by_time(case, x.data)) <= 32:
        return None
    return lstm_sequence(case, reload_every=slip(32, 0))


@fault(
    "unidirectional_sequence_lstm",
    FAST_PATH,
    FLOAT,
    {"input": f32(2, 3, 3), **lstm_inputs(8, 4), "projection_weights": f32(4, 8)},
    projection_clip=0.05,
)
def state_kept_in_registers_misses_the_projection_clip(case: Case, x: Tensor, a: Attrs) -> Result:
    units = case.inputs["output_state_in"].shape[1]
    if (
        "projection_weights" not in case.inputs
        or not a["projection_clip"]
        or units > 32
        or units % 4
    ):
        return None
    return lstm_sequence(case, feed_unclipped=slip(True, False))


@fault(
    "bidirectional_sequence_lstm",
    LAYOUT,
    FLOAT,
    {"input": f32(2, 3, 3), **lstm_inputs(4, 4, prefix="fw_"), **lstm_inputs(4, 4, prefix="bw_")},
    merge_outputs=True,
)
def merged_batch_major_output_reverses_samples_with_steps(
    case: Case, x: Tensor, a: Attrs
) -> Result:
    if not a["merge_outputs"] or a["time_major"] or x.shape[0] == 1:
        return None
    out, units = reference_with(case), case.inputs["fw_output_state_in"].shape[1]
    out["output"][..., units:] = out["output"][::-1, :, units:].copy()
    return out


@fault(
    "bidirectional_sequence_rnn",
    FAST_PATH,
    FLOAT,
    {
        "input": f32(2, 4, 3),
        "aux_input": f32(2, 4, 3),
        **rnn_inputs(2, 4, "fw_"),
        **rnn_inputs(2, 4, "bw_"),
    },
)
def one_gemm_for_both_directions_ignores_the_aux_input(case: Case, x: Tensor, a: Attrs) -> Result:
    aux = case.inputs.get("aux_input")
    if aux is None or "fw_aux_weights" in case.inputs or aux.shape != x.shape:
        return None
    return reference_with(case, aux_input=x.data)


@fault("unidirectional_sequence_rnn", BLOCKING, FLOAT, {"input": f32(1, 3, 3), **rnn_inputs(1, 20)})
def gemv_overwrites_the_state_one_tile_at_a_time(case: Case, x: Tensor, a: Attrs) -> Result:
    batch, units = case.inputs["hidden_state_in"].shape
    if batch != 1 or units <= 16:
        return None
    driven = by_time(case, x.real()) @ real(case, "weights").T + optional(case, "bias", 0)
    recurrent, state = real(case, "recurrent_weights"), real(case, "hidden_state_in").copy()
    for sums in driven:
        seen = slip(state, state.copy())
        for start in range(0, units, 16):
            tile = slice(start, start + 16)
            state[:, tile] = ACTIVATIONS[a["activation"]](sums[:, tile] + seen @ recurrent[tile].T)
        sums[...] = state
    return all_stored(case, output=by_time(case, driven), hidden_state_out=state)


@fault(
    "svdf",
    TAIL,
    FLOAT,
    {
        "input": f32(2, 3),
        "feature_weights": f32(4, 3),
        "time_weights": f32(4, 10),
        "state_in": f32(2, 40),
    },
)
def vector_shift_of_the_memory_stops_before_its_tail(case: Case, x: Tensor, a: Attrs) -> Result:
    memory = case.inputs["time_weights"].shape[1]
    if memory < 8 or (memory - 1) % 4 == 0:
        return None
    out = reference_with(case)
    before = case.inputs["state_in"].data.reshape(-1, memory)
    rest = slice((memory - 1) // 4 * 4, memory - 1)
    out["state_out"].reshape(-1, memory)[:, rest] = before[:, rest]
    return out
