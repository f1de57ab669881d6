"""The crossed cases of recurrent cells: a batch of m, t steps of depth k, and n cells."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from optest.model.types import FLOATS
from optest.ops.common.data import Fill, parameter, uniform
from optest.ops.recurrent.carried import NAMED_ACTIVATION
from optest.ops.space import Choices, Layers, Sizes, Space, words

_Tensors = dict[str, dict[str, Any]]


class Signal(NamedTuple):
    """The fills of an input, of the state that is weighed, and of an LSTM's cell state."""

    x: Fill = uniform(-2, 2)
    state: Fill = uniform(-1, 1)
    cell: Fill = uniform(-1, 1)


def _by_row(*fills: Fill) -> Fill:
    return {"kind": "patchwork", "axes": [-1], "fills": list(fills)}


_ZEROS = {"kind": "constant", "value": 0}
_PARTLY_ZERO = {"kind": "masked", "low": -2, "high": 2}
SIGNALS = Choices(
    {
        "uniform": Signal(),
        # Kernels skip the product of a row of zeros, and so of a state that was just reset.
        "fresh": Signal(state=_ZEROS, cell=_by_row(uniform(-1, 1), _ZEROS)),
        "gaps": Signal(
            _by_row(_ZEROS, _PARTLY_ZERO, uniform(-2, 2)), _by_row(_PARTLY_ZERO, _ZEROS)
        ),
        # Some sums and cells are past where an exponential overflows.
        "loud": Signal(
            _by_row(uniform(-150, 150), uniform(-2, 2), uniform(-12, 12)),
            cell=_by_row(uniform(-8, 8), uniform(-100, 100)),
        ),
    }
)
# A variance that is about a layer norm's epsilon.
_FAINT = Choices({"faint": Signal(uniform(-2e-4, 2e-4), uniform(-1e-4, 1e-4))})
BIASES = Choices({"bias": True, "nobias": False})


class CellCases(NamedTuple):
    axes: Mapping[str, Choices]
    # Takes m, k, n, a signal and each of the axes. Gives one direction's tensors, and attributes.
    build: Callable[..., tuple[_Tensors, dict[str, Any]]]
    # The choices of its layers, of which one that is given twice is taken more often.
    usual: Mapping[str, Any]
    # The choices of further layers.
    rare: Sequence[Mapping[str, Any]] = ()
    # Those with the most optional inputs, any of which a wide cell might apply once for each block.
    fullest: Sequence[Mapping[str, Any]] = ()


def weights(*shape: int, gain: float = 1.5) -> dict[str, Any]:
    """Their sums spread over the bend of a sigmoid, whatever the depth."""
    size = gain / math.sqrt(shape[-1])
    return parameter(shape, -size, size)


def _rnn(
    m: int, k: int, n: int, signal: Signal, activation: str, has_bias: bool
) -> tuple[_Tensors, dict[str, Any]]:
    tensors = {
        "weights": weights(n, k, gain=6 if activation == "relu6" else 1.5),
        "recurrent_weights": weights(n, n, gain=1),
        "hidden_state_in": {"shape": [m, n], "fill": signal.state},
    }
    if has_bias:
        tensors["bias"] = parameter([n], -1, 1)
    return tensors, {"activation": activation}


class _Projection(NamedTuple):
    # Units for each cell.
    share: float
    has_bias: bool = False


def _lstm(
    m: int,
    k: int,
    n: int,
    signal: Signal,
    activation: str,
    has_bias: bool,
    gates: int,
    has_peephole: bool,
    has_norm: bool,
    projection: _Projection | None,
    clips: tuple[float, float],
) -> tuple[_Tensors, dict[str, Any]]:
    """Normalising fewer than four cells would leave little of the sums to check."""
    cells = max(n, 4) if has_norm else n
    units = math.ceil(cells * projection.share) if projection else cells
    tensors = {
        "weights": weights(gates, cells, k),
        "recurrent_weights": weights(gates, cells, units, gain=1),
        "output_state_in": {"shape": [m, units], "fill": signal.state},
        "cell_state_in": {"shape": [m, cells], "fill": signal.cell},
    }
    if has_bias:
        tensors["bias"] = parameter([gates, cells], -1, 1)
    if has_peephole:
        tensors["peephole_weights"] = parameter([gates - 1, cells], -0.7, 0.7)
    if has_norm:
        tensors["layer_norm_weights"] = parameter([gates, cells], 0.2, 0.8)
    if projection:
        tensors["projection_weights"] = weights(units, cells, gain=2)
    if projection and projection.has_bias:
        tensors["projection_bias"] = parameter([units], -0.3, 0.3)
    return tensors, {"activation": activation, "cell_clip": clips[0], "projection_clip": clips[1]}


_ACTIVATIONS = words(*NAMED_ACTIVATION.choices)
_USUAL = {"has_bias": ("bias", "bias", "bias", "nobias"), "signal": ("uniform", *SIGNALS.values)}
RNN_CASES = CellCases(
    {"activation": _ACTIVATIONS, "has_bias": BIASES},
    _rnn,
    _USUAL | {"activation": ("tanh", "relu", *_ACTIVATIONS.values)},
)
# The LSTM that has the most kernels of its own.
_TEXTBOOK: dict[str, Any] = {
    "gates": "gates4",
    "has_peephole": "blind",
    "has_norm": "raw",
    "projection": "direct",
}
LSTM_CASES = CellCases(
    {
        "activation": _ACTIVATIONS,
        "has_bias": BIASES,
        "gates": Choices({"gates4": 4, "cifg": 3}),
        "has_peephole": Choices({"blind": False, "peephole": True}),
        "has_norm": Choices({"raw": False, "norm": True}),
        "projection": Choices(
            {
                "direct": None,
                "projected": _Projection(0.5),
                "projected_biased": _Projection(0.5, has_bias=True),
                "square_biased": _Projection(1, has_bias=True),
                "widened": _Projection(1.25),
            }
        ),
        "clips": Choices(
            {"free": (0, 0), "clipped": (0.5, 0.125), "cellclip": (0.75, 0), "outclip": (0, 0.125)}
        ),
    },
    _lstm,
    _USUAL
    | {
        "activation": "tanh",
        "has_norm": ("raw", "raw", "norm"),
        "projection": ("direct", "direct", "projected", "projected_biased", "square_biased"),
        "clips": ("free", "clipped", "clipped", "cellclip", "outclip"),
    },
    rare=(
        _TEXTBOOK,
        _TEXTBOOK | {"clips": "free", "m": 1},
        _TEXTBOOK | {"clips": "free", "m": (4, 5)},
        {"has_norm": "norm", "signal": _FAINT, "has_peephole": "blind"},
    ),
    fullest=({"has_peephole": "peephole", "projection": "projected_biased", "clips": "cellclip"},),
)


class _Aux(NamedTuple):
    is_weighted: bool
    # Its depth less the input's.
    extra: int = 0


def _test(
    cell: CellCases,
    directions: Sequence[str],
    dtype: str,
    m: int,
    k: int,
    n: int,
    signal: Signal,
    t: int | None = None,
    aux: _Aux | None = None,
    backward: int = 0,
    **attrs: Any,
) -> dict[str, Any]:
    """The second direction has `backward` more cells than the first."""
    build = partial(cell.build, signal=signal, **{name: attrs.pop(name) for name in cell.axes})
    steps = [m] if t is None else [t, m] if attrs["time_major"] else [m, t]
    inputs: _Tensors = {"input": {"dtype": dtype, "shape": [*steps, k], "fill": signal.x}}
    if aux:
        inputs["aux_input"] = {"shape": [*steps, k + aux.extra], "fill": uniform(-2, 2)}
    for is_backward, direction in enumerate(directions):
        depth = k + aux.extra if aux and is_backward and not aux.is_weighted else k
        tensors, settings = build(m, depth, n + backward * is_backward)
        if aux and aux.is_weighted:
            tensors["aux_weights"] = weights(*tensors["weights"]["shape"][:-1], k + aux.extra)
        inputs |= {direction + name: x for name, x in tensors.items()}
    return {"inputs": inputs, "attrs": attrs | settings}


_AXES: dict[str, Choices | Sizes] = {
    "signal": SIGNALS,
    "m": Sizes((1, 2, 3, 4, 9), overhead=2),
    "k": Sizes((1, 3, 4, 9, 16, 35), overhead=16),
    "n": Sizes((1, 3, 4, 8, 12, 19), overhead=4),
}
_SEQUENCE_AXES: dict[str, Choices | Sizes] = {
    "t": Sizes((1, 2, 3)),
    "time_major": Choices({"batch": False, "time": True}),
    "final_state": Choices({"stateless": False, "final": True}),
}
_TWO_WAY_AXES: dict[str, Choices | Sizes] = {
    "aux": Choices(
        {
            "alone": None,
            "stacked": _Aux(is_weighted=False),
            "crossed": _Aux(is_weighted=True),
            "stacked_deeper": _Aux(is_weighted=False, extra=3),
            "crossed_deeper": _Aux(is_weighted=True, extra=3),
        }
    ),
    "backward": Choices({"alike": 0, "wider": 1}),
    "merge_outputs": Choices({"apart": False, "merged": True}),
}


def space_of(cell: CellCases, directions: Sequence[str], *, is_sequence: bool) -> Space:
    axes = {**cell.axes, **_AXES}
    usual = {**cell.usual, "m": (1, 1, 2, 4, 5), "k": (8, 16, 32, 19), "n": (4, 8, 16, 32, 20, 19)}
    if is_sequence:
        axes, usual = axes | _SEQUENCE_AXES, usual | {"t": (2, 2, 3)}
    if len(directions) > 1:
        usual |= {"aux": ("alone", "alone", "stacked", "crossed", "crossed_deeper")}
        axes, usual = axes | _TWO_WAY_AXES, usual | {"backward": ("alike", "alike", "wider")}

    def layers(count: int, **values: Any) -> Layers:
        """Two directions are twice the work, and a library makes them of its kernel for one."""
        return Layers(math.ceil(count / len(directions)), **usual | values)

    # A few tiles, and then past the blocks of the batch, the depth and the cells.
    parts = [
        layers(20),
        *(layers(2, **values) for values in cell.rare),
        layers(3, m=(8, 17, 35, 67), n=(8, 16, 19)),
        layers(4, k=(136, 272, 523, 1040), n=(8, 16, 19)),
        layers(4, n=(64, 67, 80), k=(16, 64)),
        layers(1, n=(131, 136), m=(1, 4)),
        *(layers(1, n=131, m=1, k=8, **values) for values in cell.fullest),
    ]
    # The input's products are made for a chunk of steps at a time.
    long = partial(layers, m=(1, 2, 4), n=(4, 8, 16, 19))
    if is_sequence:
        parts += [long(2, t=(5, 8, 9, 17)), long(2, t=(33, 35))]
    if is_sequence and len(directions) == 1:
        parts.append(long(1, t=67))
    if len(directions) > 1:
        parts.append(long(4, t=(9, 17), aux=("crossed", "crossed_deeper")))
    if not is_sequence:
        parts.append(layers(1, n=259))
    build = partial(_test, cell, directions)
    return Space(build=build, dtypes=FLOATS, axes=axes, layers=parts, usual=20_000, most=200_000)
