"""One step of a filter over time that is factored, as by a singular value decomposition."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS
from optest.ops.common.data import parameter
from optest.ops.recurrent.carried import NAMED_ACTIVATION, Carrier, joined, moved
from optest.ops.recurrent.sequence_space import BIASES, SIGNALS, Signal, weights
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space, words


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, over_time, rank = inputs["input"], inputs["time_weights"], attrs["rank"]
    require(x.rank == over_time.rank == 2, "input and time_weights need rank 2")
    require(over_time.size > 0, "time_weights must not be empty")
    (batch, depth), (filters, memory) = x.shape, over_time.shape
    require(rank >= 1 and filters % rank == 0, f"rank must divide the {filters} filters")
    shapes = {
        "feature_weights": (filters, depth),
        "bias": (filters // rank,),
        "state_in": (batch, filters * memory),
    }
    for name, tensor in inputs.items():
        require(tensor.dtype == x.dtype, f"{name} must be {x.dtype}, like input")
        shape = shapes.get(name, tensor.shape)
        require(tensor.shape == shape, f"{name} must have shape {list(shape)}")
    output = x.like(shape=(batch, filters // rank))
    return {"output": output, "state_out": x.like(shape=shapes["state_in"])}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """The new features may be stored with the state before they are weighed over time."""
    carrier = Carrier.of(case.inputs["input"], contract)
    real = {name: x.real() for name, x in case.inputs.items()}
    (batch, units), (filters, memory) = case.outputs["output"].shape, real["time_weights"].shape
    features = carrier.dot(carrier.given(real["input"]), real["feature_weights"])
    past = carrier.given(real["state_in"].reshape(batch, filters, memory)[..., :-1])
    history = joined((past, moved(features, lambda x: x[..., None])))
    terms = filters * memory // units
    sums = carrier.dot(
        moved(carrier.stored(history), lambda x: x.reshape(batch, units, 1, terms)),
        real["time_weights"].reshape(units, 1, terms),
        real.get("bias", np.zeros(units))[:, None, None],
    )
    output = carrier.through(case.attrs["activation"], moved(sums, lambda x: x[..., 0, 0]))
    shifted = moved(history, lambda x: np.pad(x[..., 1:], ((0, 0), (0, 0), (0, 1))))
    return {
        "output": output,
        "state_out": moved(shifted, lambda x: x.reshape(batch, terms * units)),
    }


def _test(
    dtype: str, m: int, k: int, n: int, memory: int, has_bias: bool, signal: Signal, **attrs: Any
) -> dict[str, Any]:
    filters, gain = n * attrs["rank"], 9 if attrs["activation"] == "relu6" else 3
    inputs = {
        "input": {"dtype": dtype, "shape": [m, k], "fill": signal.x},
        "feature_weights": weights(filters, k),
        "time_weights": weights(filters, memory, gain=gain / math.sqrt(attrs["rank"])),
        "bias": parameter([n], -1, 1) if has_bias else None,
        "state_in": {"shape": [m, filters * memory], "fill": signal.state},
    }
    return {"inputs": inputs, "attrs": attrs}


_layers = partial(
    Layers,
    rank=("rank1", "rank1", "rank2", "rank2", "rank4"),
    activation=("none", "relu", "relu", "relu6", "tanh"),
    has_bias=("bias", "bias", "nobias"),
    m=(1, 1, 2, 4, 5),
    k=(16, 40, 19),
    n=(4, 8, 16, 19),
    memory=(4, 8, 10, 16, 19, 32),
)
_SPACE = Space(
    build=_test,
    dtypes=FLOATS,
    axes={
        "rank": Choices({f"rank{n}": Option(n, n) for n in (1, 2, 3, 4, 9)}),
        "activation": words(*NAMED_ACTIVATION.choices),
        "m": Sizes((1, 2, 3, 4, 9, 17)),
        "k": Sizes((1, 3, 4, 9, 16, 40, 131), overhead=8),
        "n": Sizes((1, 3, 4, 8, 12, 19, 67)),
        "memory": Sizes((1, 2, 3, 4, 5, 8, 11, 17, 67), overhead=4),
        "has_bias": BIASES,
        "signal": SIGNALS,
    },
    layers=(
        _layers(24),
        _layers(4, k=(272, 523, 1040)),
        _layers(4, n=(72, 136, 259)),
        _layers(3, memory=(64, 131, 264)),
    ),
    usual=20_000,
    most=200_000,
)

SVDF = Operator(
    name="svdf",
    summary="activation(Σ features · time_weights + bias), over the memory of `rank` filters",
    inputs=(
        Input("input", "[batch, depth]."),
        Input("feature_weights", "[filters, depth]. The features are input · feature_weightsᵀ."),
        Input("time_weights", "[filters, memory], with the newest last."),
        Input("bias", "[filters / rank]; 0 if absent.", optional=True),
        Input(
            "state_in",
            "[batch, filters · memory]. The new feature takes each filter's last place. Then the "
            "memory moves one place to the front, with 0 after it, and is state_out.",
        ),
    ),
    outputs=("output", "state_out"),
    attrs={
        "rank": Attr("int", 1, "Adjacent filters for each output."),
        "activation": NAMED_ACTIVATION,
    },
    dtypes=FLOATS,
    infer=_infer,
    reference=_reference,
    space=_SPACE,
    suite=2,
)
