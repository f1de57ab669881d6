"""The cells that a sequence runs through: the tensors of each, its step, and data for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from optest.model.types import Array
from optest.ops.normalisation.normalise import Moments, moments, normalised
from optest.ops.recurrent.carried import NAMED_ACTIVATION, Carrier, joined, moved
from optest.ops.recurrent.sequence_space import LSTM_CASES, RNN_CASES, CellCases
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, require

Shapes = dict[str, tuple[int, ...]]
# The first state is also the step's output.
States = tuple[Expected, ...]

_NORM_EPSILON = 1e-8


@dataclass(frozen=True, kw_only=True)
class Cell:
    parameters: tuple[Input, ...]
    # Each is an input, `<name>_in`, and may be an output, `<name>_out`.
    states: Mapping[str, str]
    attrs: Mapping[str, Attr]
    # Those that its tensors must have, for a batch and a depth. Raises Rejected.
    shapes: Callable[[Inputs, Attrs, int, int], Shapes]
    step: Callable[[Carrier, Mapping[str, Array], Attrs, Expected, States], States]
    cases: CellCases

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (*self.parameters, *(Input(f"{x}_in", doc) for x, doc in self.states.items()))


def _rnn_shapes(tensors: Inputs, attrs: Attrs, batch: int, depth: int) -> Shapes:
    require(tensors["weights"].rank == 2, "weights need rank 2")
    units = tensors["weights"].shape[0]
    return {
        "weights": (units, depth),
        "recurrent_weights": (units, units),
        "bias": (units,),
        "hidden_state_in": (batch, units),
    }


def _rnn_step(
    carrier: Carrier, given: Mapping[str, Array], attrs: Attrs, x: Expected, states: States
) -> States:
    weights = np.hstack((given["weights"], given["recurrent_weights"]))
    sums = carrier.dot(joined((x, *states)), weights, given.get("bias"))
    return (carrier.through(attrs["activation"], sums),)


RNN_CELL = Cell(
    parameters=(
        Input("weights", "[units, depth]."),
        Input("recurrent_weights", "[units, units]."),
        Input("bias", "[units]; 0 if absent.", optional=True),
    ),
    states={"hidden_state": "[batch, units]."},
    attrs={"activation": NAMED_ACTIVATION},
    shapes=_rnn_shapes,
    step=_rnn_step,
    cases=RNN_CASES,
)


def _lstm_shapes(tensors: Inputs, attrs: Attrs, batch: int, depth: int) -> Shapes:
    weights, projection = tensors["weights"], tensors.get("projection_weights")
    require(weights.rank == 3 and weights.shape[0] in (3, 4), "weights need 3 or 4 gates on axis 0")
    require(projection or "projection_bias" not in tensors, "projection_bias needs its weights")
    require(attrs["cell_clip"] >= 0 and attrs["projection_clip"] >= 0, "a clip must be 0 or more")
    gates, cells, _ = weights.shape
    units = projection.shape[0] if projection and projection.rank else cells
    return {
        "weights": (gates, cells, depth),
        "recurrent_weights": (gates, cells, units),
        "peephole_weights": (gates - 1, cells),
        "bias": (gates, cells),
        "projection_weights": (units, cells),
        "projection_bias": (units,),
        "layer_norm_weights": (gates, cells),
        "output_state_in": (batch, units),
        "cell_state_in": (batch, cells),
    }


def _lstm_step(
    carrier: Carrier, given: Mapping[str, Array], attrs: Attrs, x: Expected, states: States
) -> States:
    """cell = forget · cell + input · act(candidate), and output = project(gate · act(cell))."""
    (output, cell), norms = states, given.get("layer_norm_weights")
    weights = np.concatenate((given["weights"], given["recurrent_weights"]), -1)
    bias = given.get("bias", np.zeros(weights.shape[:2]))
    sums = carrier.dot(joined((x, output)), weights, bias[:, None] if norms is None else None)

    # Gates and peepholes count from the end, since the input gate's may be absent.
    def gate(index: int, activation: str, peephole: int | None = None) -> Expected:
        total = moved(sums, itemgetter(index))
        if peephole is not None and "peephole_weights" in given:
            peeped = carrier.product(cell, carrier.given(given["peephole_weights"][peephole]))
            total = carrier.sum(total, peeped, additions=weights.shape[-1] + 1)
        if norms is not None:
            total = _layer_normalised(carrier, total, norms[index], bias[index])
        return carrier.through(activation, total)

    forget, candidate = gate(-3, "sigmoid", -2), gate(-2, attrs["activation"])
    if len(weights) == 4:
        admit = gate(-4, "sigmoid", -3)
    else:
        admit = carrier.sum(Expected(-forget.value, forget.bound), Expected(np.ones(1)))
    cell = carrier.sum(carrier.product(forget, cell), carrier.product(admit, candidate))
    cell = carrier.clipped(cell, attrs["cell_clip"])
    new_cell, cell = cell, carrier.stored(cell)
    output = carrier.product(gate(-1, "sigmoid", -1), carrier.through(attrs["activation"], cell))
    if "projection_weights" in given:
        output = carrier.dot(output, given["projection_weights"], given.get("projection_bias"))
        output = carrier.clipped(output, attrs["projection_clip"])
    return output, new_cell


def _layer_normalised(carrier: Carrier, x: Expected, gamma: Array, beta: Array) -> Expected:
    """Errors e move the mean by their mean, and the deviation by their root mean square at most."""
    errors = np.broadcast_to(x.bound, x.value.shape)
    if not errors.size:
        return x
    own = moments(x.value, (1,), carrier.arithmetic)
    spread = np.sqrt(np.square(errors).mean(1, keepdims=True))
    stats = Moments(
        own.mean,
        own.variance,
        own.mean_error + errors.mean(1, keepdims=True) + errors,
        own.variance_error + spread * (2 * np.sqrt(own.variance) + spread),
    )
    value, bound, _ = normalised(x.value, stats, _NORM_EPSILON, gamma, beta, carrier.arithmetic)
    return Expected(value, np.where(np.isfinite(value), bound, np.inf))


LSTM_CELL = Cell(
    parameters=(
        Input(
            "weights",
            "[gates, cells, depth]. The gates are input, forget, cell and output. With only the "
            "last three (CIFG), the input gate is 1 − the forget gate.",
        ),
        Input("recurrent_weights", "[gates, cells, units]."),
        Input(
            "peephole_weights",
            "[gates − 1, cells], without the cell gate. The output gate sees the new cell state.",
            optional=True,
        ),
        Input("bias", "[gates, cells]; 0 if absent.", optional=True),
        Input("projection_weights", "[units, cells]. If absent, units are cells.", optional=True),
        Input("projection_bias", "[units]; 0 if absent.", optional=True),
        Input(
            "layer_norm_weights",
            "[gates, cells]. Each gate's sums are normalised, with an epsilon of 1e-8, and "
            "multiplied by these before the bias is added.",
            optional=True,
        ),
    ),
    states={"output_state": "[batch, units].", "cell_state": "[batch, cells]."},
    attrs={
        "activation": replace(
            NAMED_ACTIVATION, default="tanh", doc="Of the cell gate and the cell state, by name."
        ),
        "cell_clip": Attr("float", 0.0, "The cell state is clamped to ± this, unless it is 0."),
        "projection_clip": Attr("float", 0.0, "Likewise the projection, if there is one."),
    },
    shapes=_lstm_shapes,
    step=_lstm_step,
    cases=LSTM_CASES,
)
