"""One fully described case, whose data is made only when it runs."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from optest.files.validation import Invalid, KeyPath, convert
from optest.model.case import Case, Node, Tensor, TensorInfo
from optest.model.contract import MaxError
from optest.model.errors import Rejected
from optest.model.facts import Facts, Value
from optest.model.names import id_of
from optest.model.out_of_memory import needing_memory
from optest.model.suites import FIRST_SUITE
from optest.model.types import Array
from optest.ops.evaluate import check_outputs, infer_outputs
from optest.ops.graph import GRAPH
from optest.ops.registry import operator_named
from optest.ops.signature import Operator
from optest.spec.attributes import as_typed, read_attributes
from optest.spec.matrix import Substitution
from optest.spec.nodes import read_graph
from optest.spec.operands import (
    check_count,
    check_work,
    in_lower_case,
    made_now,
    read_inputs,
    read_outputs,
)
from optest.spec.schema import TestSpec
from optest.spec.steps import MAX_STEPS, Written, at_step
from optest.spec.tensors import Source, Surroundings


class Plan(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    # The name of the test whose matrix it comes from.
    test: str
    op: Operator
    inputs: dict[str, Source]
    outputs: dict[str, TensorInfo]
    attrs: dict[str, Any]
    tags: tuple[str, ...] = ()
    rejected: bool = False
    suite: int = FIRST_SUITE
    # Stored values typed under `outputs`, and their (atol, rtol).
    typed: dict[str, Array] = {}
    tolerance: tuple[float, float] | None = None
    max_error: MaxError | None = None
    # It comes from one of optest's own specs.
    bundled: bool = False
    # Of a graph.
    nodes: tuple[Node, ...] = ()
    # The further runs of the same prepared instance, and which one this is. The test's own is 0.
    steps: tuple["Plan", ...] = ()
    step: int = 0

    @cached_property
    def id(self) -> str:
        return id_of(self.name)

    @cached_property
    def described_inputs(self) -> dict[str, TensorInfo]:
        return {name: source.info for name, source in self.inputs.items()}

    @cached_property
    def lead(self) -> TensorInfo:
        """The input whose type picks the kernel."""
        return self.op.lead_input(self.described_inputs)

    @property
    def facts(self) -> Facts:
        tensors = self.described_inputs | self.outputs
        return Facts(
            op=self.op.name.lower(),
            test=self.test.lower(),
            dtype=self.lead.dtype,
            valid=not self.rejected,
            suite=self.suite,
            tensors={name.lower(): (one.dtype, one.shape) for name, one in tensors.items()},
            attrs=self._attr_facts(),
        )

    def _attr_facts(self) -> dict[str, Value]:
        """A graph has `ops`, and such as `conv_2d_strides` of its first node of each operator."""
        facts = _as_facts(self.op, self.attrs)
        if self.nodes:
            facts["ops"] = tuple(node.op.lower() for node in self.nodes)
            for node in self.nodes:
                for name, value in _as_facts(operator_named(node.op), node.attrs).items():
                    facts.setdefault(f"{node.op.lower()}_{name}", value)
        if self.steps:
            facts.setdefault("steps", 1 + len(self.steps))
        return facts

    @property
    def holds_data(self) -> bool:
        """Any other plan is small, and has nothing that its name decided."""
        is_composite = self.nodes or self.steps or self.typed
        return bool(is_composite) or any(x.fill is None or x.blocks for x in self.inputs.values())

    def case(self, seed: int = 0) -> Case:
        with needing_memory("making the data of", self.id):
            inputs = {}
            for name, source in self.inputs.items():
                step = f"\0step{self.step}" if self.step and not source.info.constant else ""
                inputs[name] = source.tensor(f"{self.id}\0{seed}\0{name}{step}".encode())
        return Case(
            id=self.id,
            op=self.op.name,
            inputs=inputs,
            outputs=self.outputs,
            attrs=self.attrs,
            nodes=self.nodes,
        )

    @property
    def resized(self) -> tuple[str, ...]:
        """The inputs that have another shape in some step."""
        return tuple(
            name
            for name, info in self.described_inputs.items()
            if any(step.described_inputs[name].shape != info.shape for step in self.steps)
        )

    def of_node(self, node: Node, tensors: Mapping[str, TensorInfo]) -> "Plan":
        """One node of this graph alone. It can be run if `tensors` have their data."""
        inputs = {
            role: Source(x.like(constant=x.constant), values=x.data)
            if isinstance(x := tensors[name], Tensor)
            else Source(x)
            for role, name in node.inputs.items()
        }
        return Plan(
            name=self.name,
            test=self.test,
            op=operator_named(node.op),
            inputs=inputs,
            outputs=node.described,
            attrs=node.attrs,
            suite=self.suite,
        )

    def outlines(self) -> list["Plan"]:
        """Its nodes, without data."""
        made = {x: node.described[role] for node in self.nodes for role, x in node.outputs.items()}
        return [self.of_node(node, self.described_inputs | made) for node in self.nodes]


def _as_facts(op: Operator, attrs: Mapping[str, Any]) -> dict[str, Value]:
    return {name.lower(): as_typed(op.attrs[name], value) for name, value in attrs.items()}


def plan_of(test: Mapping[str, Any], folder: Path = Path()) -> Plan:
    """The plan of a test with `name`, `op` or `nodes`, and no matrix. Raises Invalid."""
    return make_plan(convert(test, TestSpec), "", Substitution({}), folder)


def operator_of(test: TestSpec, values: Mapping[str, Any]) -> Operator:
    return _operator(test, Substitution(values))


def _operator(test: TestSpec, values: Substitution) -> Operator:
    if test.op is None and test.nodes is not None:
        return GRAPH
    if test.op is None:
        raise Invalid((), "no operator: give `op` in the test or at the top of the file")
    try:
        return operator_named(convert(values.apply(test.op, ("op",)), str, ("op",)))
    except LookupError as error:
        raise Invalid(("op",), str(error)) from None


def make_plan(test: TestSpec, suffix: str, values: Substitution, folder: Path) -> Plan:
    """Raises Invalid, with keys that start inside the test."""
    with needing_memory("reading", id_of(test.name + suffix)):
        return _plan(test, suffix, values, folder)


def _plan(test: TestSpec, suffix: str, values: Substitution, folder: Path) -> Plan:
    op, put_in = _operator(test, values), values.apply
    if isinstance(test.cross, str) and test.matrix is None:
        # An operator's space made it, with the values in place.
        put_in = _unchanged
    if test.inputs is None:
        raise Invalid((), "the key 'inputs' is missing")
    make: Callable[[Written, Written], Plan]
    if test.nodes is None and op is not GRAPH:
        attrs = read_attributes(op, in_lower_case(put_in(test.attrs or {}, ("attrs",))))
        make = partial(_of_operator, test, suffix, folder, op, attrs)
    else:
        _check_graph(test, op)
        nodes = [
            put_in(node, ("nodes", position)) for position, node in enumerate(test.nodes or ())
        ]
        make = partial(_of_graph, test, suffix, folder, nodes)
    inputs = in_lower_case(put_in(test.inputs, ("inputs",)))
    outputs = in_lower_case(put_in(test.outputs or {}, ("outputs",)))
    first = make(inputs, outputs)
    if not test.steps:
        return first
    if test.rejected or len(test.steps) > MAX_STEPS:
        raise Invalid(("steps",), f"only a valid test has steps, and at most {MAX_STEPS}")
    steps = []
    for position, step in enumerate(test.steps):
        try:
            plan = make(*at_step(put_in(step, ()), inputs, outputs))
        except Invalid as invalid:
            raise Invalid(("steps", position, *invalid.keys), invalid.cause) from None
        steps.append(structs.replace(plan, step=position + 1))
    return structs.replace(first, steps=tuple(steps))


def _check_graph(test: TestSpec, op: Operator) -> None:
    if op is not GRAPH:
        raise Invalid(("op",), "a test with `nodes` has no `op`; each node names its own")
    for key in ("attrs", "rejected", "max_error"):
        if getattr(test, key):
            raise Invalid((key,), "is for a test of one operator, and this one has `nodes`")


def _of_graph(
    test: TestSpec, suffix: str, folder: Path, nodes: list[Any], inputs: Written, outputs: Written
) -> Plan:
    graph = read_graph(id_of(test.name + suffix), folder, inputs, nodes, outputs)
    plan = _made(test, suffix, GRAPH, graph.inputs, {}, graph.outputs, graph.typed)
    return structs.replace(plan, nodes=tuple(graph.nodes))


def _of_operator(
    test: TestSpec,
    suffix: str,
    folder: Path,
    op: Operator,
    attrs: dict[str, Any],
    written_inputs: Written,
    written: Written,
) -> Plan:
    around = Surroundings(folder, "nchw" if attrs.get("layout") == "nchw" else "nhwc")
    inputs = read_inputs(op, written_inputs, around)
    described = {name: source.info for name, source in inputs.items()}
    for name in inputs.keys() & op.shaping_inputs:
        described[name] = tensor = made_now(inputs[name], id_of(test.name + suffix), name)
        inputs[name] = Source(inputs[name].info, values=tensor.data)
    try:
        if test.rejected:
            defaults = dict.fromkeys(
                op.output_names(written), next(iter(described.values())).like()
            )
        else:
            defaults = infer_outputs(op, described, attrs)
        outputs, typed = read_outputs(op, written, defaults, around)
        if not test.rejected:
            check_outputs(op, defaults, outputs)
            check_work(op, described, outputs, attrs)
    except Rejected as error:
        cause = f"not a valid {op.name}: {error}; add `rejected: true` if that is the point"
        raise Invalid((), cause) from None
    check_count(len(inputs) + len(outputs))
    return _made(test, suffix, op, inputs, attrs, outputs, typed)


def _made(
    test: TestSpec,
    suffix: str,
    op: Operator,
    inputs: dict[str, Source],
    attrs: dict[str, Any],
    outputs: dict[str, TensorInfo],
    typed: dict[str, Array],
) -> Plan:
    return Plan(
        name=test.name + suffix,
        suite=test.suite,
        test=test.name,
        op=op,
        inputs=inputs,
        outputs=outputs,
        attrs=attrs,
        tags=test.all_tags,
        rejected=test.rejected,
        typed=typed,
        tolerance=(test.tolerance.atol, test.tolerance.rtol) if test.tolerance else None,
        max_error=test.max_error,
    )


def _unchanged(node: Any, keys: KeyPath, depth: int = 0) -> Any:
    return node
