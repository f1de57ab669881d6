"""A cell run for one step, along a sequence, or along it in both directions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS, Array
from optest.ops import work
from optest.ops.recurrent.carried import Carrier, joined, moved
from optest.ops.recurrent.cells import LSTM_CELL, RNN_CELL, Cell
from optest.ops.recurrent.sequence_space import space_of
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require

_T = TypeVar("_T")

_FORWARD, _BACKWARD = "fw_", "bw_"


def _own(named: Mapping[str, _T], direction: str) -> dict[str, _T]:
    """One direction's, without its prefix. It has one `input`, and an `aux_input` to weigh."""
    own = {
        name.removeprefix(direction): x for name, x in named.items() if name.startswith(direction)
    }
    own["input"] = named["input"]
    if "aux_input" in named and "aux_weights" in own:
        own["aux_input"] = named["aux_input"]
    elif "aux_input" in named and direction == _BACKWARD:
        own["input"] = named["aux_input"]
    return own


@dataclass(frozen=True)
class _Layer:
    cell: Cell
    # The prefix of each direction's tensors.
    directions: tuple[str, ...] = ("",)
    is_sequence: bool = True

    def infer(self, inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
        x, rank = inputs["input"], 2 + self.is_sequence
        for name, tensor in inputs.items():
            require(tensor.dtype == x.dtype, f"{name} must be {x.dtype}, like input")
            if name in ("input", "aux_input"):
                require(tensor.rank == rank, f"{name} needs rank {rank}, not {tensor.rank}")
                require(tensor.shape[:-1] == x.shape[:-1], f"{name} needs input's steps and batch")
            elif name.endswith("weights"):
                require(tensor.size > 0, f"{name} must not be empty")
        weighted = sum(name.endswith("aux_weights") for name in inputs)
        require(
            weighted in (0, 2 * ("aux_input" in inputs)), "aux weights need both, and aux_input"
        )
        if self.is_sequence:
            require(x.shape[not attrs["time_major"]] > 0, "a sequence must have a step")
        outputs = {}
        for direction in self.directions:
            for name, shape in self._output_shapes(
                _own(inputs, direction), attrs, direction
            ).items():
                outputs[direction + name] = x.like(shape=shape)
        if attrs.get("merge_outputs"):
            units = sum(outputs.pop(f"{each}output").shape[-1] for each in self.directions)
            outputs["output"] = x.like(shape=(*x.shape[:-1], units))
        return {name: outputs[name] for name in self.outputs if name in outputs}

    def _output_shapes(self, own: Inputs, attrs: Attrs, prefix: str) -> dict[str, tuple[int, ...]]:
        x = own["input"]
        shapes = self.cell.shapes(own, attrs, x.shape[attrs.get("time_major", 0)], x.shape[-1])
        if "aux_weights" in own:
            shapes["aux_weights"] = (*shapes["weights"][:-1], own["aux_input"].shape[-1])
        for name, shape in shapes.items():
            fits = name not in own or own[name].shape == shape
            require(fits, f"{prefix}{name} must have shape {list(shape)}")
        states = {f"{name}_out": shapes[f"{name}_in"] for name in self.cell.states}
        output = {"output": (*x.shape[:-1], next(iter(states.values()))[-1])}
        return output | states if attrs.get("final_state", True) else output

    def reference(
        self, case: Case, contract: Contract, got: Mapping[str, Array] | None = None
    ) -> dict[str, Expected]:
        """The error of a step's output enters the next, so the bound may grow at each step.

        But a kernel shows those outputs. Given them, each step is judged from the one that the
        kernel really had before it, and only a cell state's error is carried, which its gate damps.
        """
        carrier = Carrier.of(case.inputs["input"], contract)
        real = {name: x.real() for name, x in case.inputs.items()}
        shown = {name: np.asarray(x, np.float64) for name, x in (got or {}).items()}
        if shown and case.attrs.get("merge_outputs"):
            halves = np.split(shown["output"], [real["fw_recurrent_weights"].shape[-1]], -1)
            shown = {f"{x}output": half for x, half in zip(self.directions, halves, strict=True)}
        results: dict[str, Expected] = {}
        for direction in self.directions:
            own, seen = _own(real, direction), shown.get(f"{direction}output")
            ran = self._run(carrier, own, case.attrs, seen, backward=direction == _BACKWARD)
            results |= {direction + name: x for name, x in ran.items()}
        if case.attrs.get("merge_outputs"):
            results["output"] = joined([results[f"{each}output"] for each in self.directions])
        return {name: results[name] for name in case.outputs}

    def work(self, inputs: Inputs, outputs: Inputs, attrs: Attrs) -> int:
        """Each step bounds every weight anew, and each of its samples meets them all."""
        x, time = inputs["input"], 0 if attrs.get("time_major", True) else 1
        steps, samples = (x.shape[time], x.shape[1 - time]) if self.is_sequence else (1, x.shape[0])
        weights = sum(one.size for name, one in inputs.items() if name.endswith("weights"))
        turns = len(self.directions) * len(self.cell.states) * 3
        return steps * (turns * work.TURN + weights * (12 * work.ELEMENT + 2 * samples))

    def _run(
        self,
        carrier: Carrier,
        own: dict[str, Array],
        attrs: Attrs,
        seen: Array | None,
        *,
        backward: bool,
    ) -> dict[str, Expected]:
        if "aux_weights" in own:
            for name in ("input", "weights"):
                own[name] = np.concatenate((own[name], own[f"aux_{name}"]), -1)
        time = 0 if attrs.get("time_major", True) else 1
        steps = np.moveaxis(own["input"], time, 0) if self.is_sequence else own["input"][None]
        carried = tuple(carrier.given(own[f"{name}_in"]) for name in self.cell.states)
        outputs, order = [], slice(None, None, -1 if backward else 1)
        for step in range(len(steps))[order]:
            states = self.cell.step(carrier, own, attrs, carrier.given(steps[step]), carried)
            outputs.append(moved(states[0], lambda x: np.expand_dims(x, time)))
            output = states[0] if seen is None else Expected(seen.take(step, time))
            carried = tuple(map(carrier.stored, (output, *states[1:])))
        finals = {f"{name}_out": x for name, x in zip(self.cell.states, states, strict=True)}
        return finals | {"output": joined(outputs[order], time) if self.is_sequence else states[0]}

    @property
    def outputs(self) -> tuple[str, ...]:
        names = ("output", *(f"{name}_out" for name in self.cell.states))
        return tuple(dict.fromkeys(("output", *(d + x for x in names for d in self.directions))))

    def operator(self, name: str, summary: str) -> Operator:
        inputs = [Input("input", "[batch, depth].")]
        attrs = dict(self.cell.attrs)
        if self.is_sequence:
            inputs = [Input("input", "[batch, steps, depth], unless `time_major`.")]
            attrs |= _SEQUENCE_ATTRS
        inputs += (replace(x, name=d + x.name) for d in self.directions for x in self.cell.inputs)
        optional = self.outputs[1:] if self.is_sequence else ()
        if _BACKWARD in self.directions:
            inputs, optional = [*inputs, *_AUX_INPUTS], self.outputs
            attrs["merge_outputs"] = _MERGE_OUTPUTS
        return Operator(
            name=name,
            summary=summary,
            inputs=tuple(inputs),
            outputs=self.outputs,
            optional_outputs=optional,
            attrs=attrs,
            dtypes=FLOATS,
            infer=self.infer,
            work=self.work,
            reference=self.reference,
            nearest_answer=self.reference if self.is_sequence else None,
            space=space_of(self.cell.cases, self.directions, is_sequence=self.is_sequence),
            suite=2,
        )


_SEQUENCE_ATTRS = {
    "time_major": Attr("bool", False, "Steps come before the batch, in inputs and outputs."),
    "final_state": Attr("bool", False, "The states after the last step are outputs too."),
}
_AUX_INPUTS = (
    Input(
        "aux_input",
        "Like input, of any depth. Without aux weights, it is the backward cell's input.",
        optional=True,
    ),
    Input("fw_aux_weights", "Like fw_weights, for aux_input. The sums are added.", optional=True),
    Input("bw_aux_weights", "Like bw_weights, for aux_input.", optional=True),
)
_MERGE_OUTPUTS = Attr("bool", False, "One `output` joins fw_output and bw_output on the last axis.")

LSTM = _Layer(LSTM_CELL, is_sequence=False).operator(
    "lstm", "cell = forget · cell + input · act(cell gate); output = output gate · act(cell)"
)
SEQUENCE_LSTM = _Layer(LSTM_CELL).operator(
    "unidirectional_sequence_lstm", "lstm at each step, from the states of the step before"
)
TWO_WAY_LSTM = _Layer(LSTM_CELL, (_FORWARD, _BACKWARD)).operator(
    "bidirectional_sequence_lstm",
    "one lstm from the first step on, and one from the last step back",
)
SEQUENCE_RNN = _Layer(RNN_CELL).operator(
    "unidirectional_sequence_rnn", "rnn at each step, from the state of the step before"
)
TWO_WAY_RNN = _Layer(RNN_CELL, (_FORWARD, _BACKWARD)).operator(
    "bidirectional_sequence_rnn", "one rnn from the first step on, and one from the last step back"
)
