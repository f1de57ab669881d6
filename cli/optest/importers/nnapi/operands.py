"""The operands and models of the spec language, whose names and signatures these are."""

import math
import re
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from msgspec import structs

from optest.importers.nnapi.graph import Value


class SymmPerChannelQuantParams(NamedTuple):
    channelDim: int
    scales: Sequence[float]
    # Hides the scales from NNAPI, to test that it notices.
    hide: bool = False


def declared(
    kind: str,
    dimensions: Sequence[int],
    scale: float = 0,
    zero_point: int = 0,
    channels: SymmPerChannelQuantParams | None = None,
) -> Value:
    return Value(
        type=kind,
        dimensions=[int(length) for length in dimensions],
        scale=float(scale),
        zeroPoint=int(zero_point),
        channel_scales=[float(scale) for scale in channels.scales] if channels else [],
        channel_axis=int(channels.channelDim) if channels else 0,
    )


def flat(values: Any) -> list[float] | None:
    return None if values is None else np.asarray(values, np.float64).ravel().tolist()


def _parsed(text: str) -> tuple[list[int], float, int]:
    """A shape, then optionally a scale and a zero point: "{1, 2}, 0.5f, 128"."""
    found = re.fullmatch(r"[^{]*\{([^}]*)\}?(.*)", text or "{}", re.DOTALL)
    if not found:
        raise ValueError(f"{text!r} is not a shape such as '{{1, 2}}'")
    lengths, numbers = (re.findall(r"[^\s,{}]+", part) for part in found.groups())
    scale, zero_point = [*numbers, "0", "0"][:2]
    return [int(length) for length in lengths], float(scale.rstrip("f")), int(zero_point)


class Operand:
    """Declared as (name, "TYPE", "{shape}", values) or (name, (TYPE, shape, ...), values)."""

    def __init__(
        self,
        name: str,
        opType: str | Sequence[Any],
        value: Any = None,
        backward: Any = None,
        skipRenaming: bool = False,
        extraParams: SymmPerChannelQuantParams | None = None,
    ) -> None:
        self.name = name
        # A copy made by the spec stands for the same operand.
        self._identity = _Identity()
        if isinstance(opType, str):
            opType, value = (opType, *_parsed(value)), backward
        fields: dict[str, Any] = {"channels": extraParams} if extraParams else {}
        self.type = declared(*opType, **fields)
        self.dimensions = self.type.dimensions
        self.SetValue(value)

    def SetValue(self, value: Any) -> Self:
        self.value = value if value is None or isinstance(value, list | tuple) else flat(value)
        return self

    def ShouldNeverBeInternal(self) -> Self:
        self.never_internal = True
        return self

    def holding(self, fed: Any) -> Value:
        return structs.replace(self.type, values=flat(fed))

    def __hash__(self) -> int:
        return id(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operand) and self._identity is other._identity

    def __repr__(self) -> str:
        return str(self.name)


class _Identity:
    def __deepcopy__(self, memo: object) -> Self:
        return self


class Input(Operand):
    pass


class Output(Operand):
    pass


class Internal(Operand):
    pass


class IgnoredOutput(Output):
    def holding(self, fed: Any) -> Value:
        return self.type


class Parameter(Operand):
    def holding(self, fed: Any) -> Value:
        return structs.replace(self.type, values=flat(self.value), constant=True)


def Int32Scalar(name: str, value: int) -> Parameter:
    return Parameter(name, ("INT32", []), [int(value)])


def Float16Scalar(name: str, value: float) -> Parameter:
    return Parameter(name, ("FLOAT16", []), [float(value)])


def Float32Scalar(name: str, value: float) -> Parameter:
    return Parameter(name, ("FLOAT32", []), [float(value)])


def BoolScalar(name: str, value: bool) -> Parameter:
    return Parameter(name, ("BOOL", []), [bool(value)])


def Int32Vector(name: str, value: Sequence[int]) -> Parameter:
    return Parameter(name, ("TENSOR_INT32", [len(value)]), [math.trunc(item) for item in value])


def Float32Vector(name: str, value: Sequence[float]) -> Parameter:
    return Parameter(name, ("TENSOR_FLOAT32", [len(value)]), list(value))


def SubgraphReference(name: str, model: "Model") -> Parameter:
    return Parameter(name, ("SUBGRAPH", []))


def _operand(written: Any) -> Operand:
    """A literal among an operation's arguments is a constant."""
    match written:
        case Operand():
            return written
        case bool():
            return BoolScalar("param", written)
        case int():
            return Int32Scalar("param", written)
        case float():
            return Float32Scalar("param", written)
        case Model():
            return SubgraphReference("param", written)
        case [*items] if all(isinstance(item, int) for item in items):
            return Int32Vector("param", items)
        case [*items]:
            return Float32Vector("param", items)
    raise TypeError(f"{written!r} cannot be an operand")


class Operation(NamedTuple):
    kind: str
    inputs: list[Operand]
    outputs: list[Operand]


class Model:
    # Each spec has a process of its own, so these are one spec's.
    models: ClassVar[list["Model"]] = []

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.operations: list[Operation] = []
        self.isRelaxed = False
        Model.models.append(self)

    @property
    def operands(self) -> list[Operand]:
        used = (item for one in self.operations for item in (*one.inputs, *one.outputs))
        return list(dict.fromkeys(used))

    def Operation(self, kind: str, *inputs: Any) -> Self:
        self.operations.append(Operation(str(kind), [_operand(item) for item in inputs], []))
        return self

    def To(self, *outputs: Any) -> Self:
        listed = outputs[0] if isinstance(outputs[0], list | tuple) else outputs
        self.operations[-1].outputs[:] = listed
        return self

    def RelaxedExecution(self, isRelaxed: bool) -> Self:
        self.isRelaxed = bool(isRelaxed)
        return self

    def GetInputs(self) -> list[Operand]:
        return [operand for operand in self.operands if isinstance(operand, Input)]

    def GetOutputs(self) -> list[Operand]:
        return [operand for operand in self.operands if isinstance(operand, Output)]

    def _no_effect(self, *arguments: Any) -> Self:
        return self

    # API levels, and the order of a graph's inputs, mean nothing to a kernel.
    IntroducedIn = IdentifyInputs = IdentifyOutputs = TestDynamicOutputShape = _no_effect
