"""Matrix products: fully connected, and batched."""

from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops import work
from optest.ops.common.activation import ACTIVATION, ACTIVATIONS, check_activation
from optest.ops.common.axes import shaped
from optest.ops.common.data import Scales
from optest.ops.products import sixteen_bits
from optest.ops.products.dot_product import (
    BIAS,
    WEIGHT_TYPES,
    check_weights,
    dot_products,
    with_activation,
)
from optest.ops.products.weighted import (
    FILLS,
    LAYER_FILLS,
    LOWEST,
    MIXTURES,
    PARAMETERS,
    PRODUCT_SCALES,
    PRUNED,
    Parameters,
    operands,
    weighted_test,
)
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import (
    CHANNELS,
    LONG,
    SHORT,
    Choices,
    Layers,
    Option,
    Sizes,
    Space,
    up_to,
)

_DEPTHS = (32, 64, 128, 68, 71)


def _matrix_layers(count: int, **values: tuple[str, ...]) -> tuple[Layers, ...]:
    """A few tiles in each direction; then past the cache blocks in two at a time, and in all."""
    layers = partial(Layers, fill=LAYER_FILLS, **values)
    return (
        layers(count, m=(4, 5, 8, 16, 17, 32, 33), n=CHANNELS, k=_DEPTHS),
        layers(3, m=(4, 5), n=(272, 259), k=(272, 263)),
        layers(3, m=(72, 131), n=(8, 11), k=(272, 263)),
        layers(3, m=(72, 131), n=(136, 259), k=(8, 11)),
        layers(3, m=(8, 9), n=(16, 19), k=(1056, 2051)),
        layers(2, m=(64, 67), n=(64, 67), k=(128, 259)),
        layers(2, m=64, n=64, k=(64, 256), fill="uniform"),
    )


def row_by_row(x: Array, weights: Array) -> Array:
    return np.asarray(x @ weights.T)


# A matrix of m rows by one of n columns, over a depth of k.
_MATRIX_AXES: dict[str, Choices | Sizes] = {
    "m": Sizes((1, 2, 3, 4, 5, 6, 8, 9, 16, 17, 33, 64, 71, 130, 263), overhead=8),
    "n": Sizes(SHORT, overhead=6),
    "k": Sizes((*up_to(LONG, 4103), 9001), overhead=4),
    "fill": FILLS,
    "scales": PRODUCT_SCALES,
}
product_space = partial(Space, usual=50_000, most=900_000)


def _infer_fully_connected(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, weights = inputs["input"], inputs["weights"]
    require(x.rank >= 1, "input needs rank 1 or more")
    require(weights.rank == 2, f"weights need rank 2, not {weights.rank}")
    check_weights(inputs, "weights", 0)
    check_activation(attrs)
    units, depth = weights.shape
    if attrs["keep_dims"]:
        require(x.shape[-1] == depth, f"with keep_dims, input's last axis must have length {depth}")
        return {"output": x.like(shape=(*x.shape[:-1], units))}
    require(x.size % depth == 0, f"input's {x.size} elements do not make rows of {depth}")
    return {"output": x.like(shape=(x.size // depth, units))}


def _fully_connected(case: Case, contract: Contract) -> dict[str, Expected]:
    x, weights, output = case.inputs["input"], case.inputs["weights"], case.outputs["output"]
    depth, bias = weights.shape[1], case.inputs.get("bias")
    rows = x.holding(x.data.reshape(-1, depth))
    value, bound, exact = dot_products(row_by_row, rows, weights, bias, depth, contract, output)
    shaped = Expected(value.reshape(output.shape), np.reshape(bound, output.shape), exact)
    return {"output": with_activation(shaped, case, contract)}


def _fully_connected_test(
    dtype: str,
    form: tuple[str, bool],
    m: int,
    n: int,
    k: int,
    fill: str,
    scales: Scales | None,
    parameters: Parameters,
    activation: Any,
) -> dict[str, Any]:
    letters, keep_dims = form
    x = shaped(letters, m=m, n=k)
    if "m" not in letters:
        # With a single row, m adds to the units.
        n += m - 1
    row_axes = (-2, -1) if letters.endswith("hw") else (-1,)
    test = weighted_test(dtype, fill, scales, parameters, x, row_axes, "weights", [n, k], 0)
    return test | {"attrs": {"keep_dims": keep_dims, "activation": activation}}


_ROWS = Choices(
    {
        "rows": Option(("mn", False), weight=2),
        "vector": Option(("1n", False), weight=2),
        "flattened": ("m1hw", False),
        "tokens": Option(("2mn", True), 2),
    }
)

_FULLY_CONNECTED_SPACE = product_space(
    build=_fully_connected_test,
    dtypes=MIXTURES,
    axes={"form": _ROWS} | _MATRIX_AXES | {"parameters": PARAMETERS, "activation": ACTIVATIONS},
    paths=("form",),
    layers=(
        *_matrix_layers(32, form=("rows", "rows", "rows", "tokens")),
        Layers(20, form="vector", n=CHANNELS, k=_DEPTHS, fill=LAYER_FILLS),
        Layers(4, form="vector", n=(272, 283), k=(1024, 1030), fill=LAYER_FILLS),
        Layers(4, form=("rows", "vector"), m=(1, 5), n=(8, 19), k=(32, 67), fill=PRUNED),
        # The sums of the weights, which correct for a zero point, outgrow 16 bits in each lane.
        Layers(3, form=("vector", "vector", "rows"), n=(4, 5), k=(4096, 8200), fill="positive"),
        Layers(3, form=("rows", "vector"), m=(1, 4), n=(8, 19), k=(32, 64), fill=LOWEST),
    ),
    repeats=20,
)
_deep_layers = partial(Layers, form=("rows", "vector"), m=(1, 4, 5), n=(4, 5, 16))
_SIXTEEN_BIT_SPACE = sixteen_bits.space_like(
    _FULLY_CONNECTED_SPACE,
    {
        "m": Sizes((1, 2, 3, 4, 5, 8, 17, 67), overhead=8),
        "n": Sizes((1, 2, 3, 4, 8, 16, 19, 67, 136), overhead=6),
        "k": Sizes((1, 3, 4, 8, 12, 16, 17, 24, 64, 131, 512, 541), overhead=4),
    },
    _deep_layers(8, k=(528, 1030, 4096, 9001), **sixteen_bits.PAST_32_BITS),
    _deep_layers(10, k=(1056, 2051, 4103, 9001), **sixteen_bits.SATURATING),
    _deep_layers(1, m=1, n=4, k=70001, **sixteen_bits.PAST_32_BITS),
)

FULLY_CONNECTED = Operator(
    name="fully_connected",
    summary="input · weightsᵀ + bias",
    inputs=(
        Input(
            "input",
            "Any shape that makes rows as long as those of the weights. A quantised output has "
            "its own scale and zero point.",
        ),
        Input("weights", f"[units, depth]. {WEIGHT_TYPES}"),
        BIAS,
    ),
    attrs={
        "keep_dims": Attr("bool", False, "The output keeps the leading axes, not [rows, units]."),
        "activation": ACTIVATION,
    },
    dtypes=(*FLOATS, *ASYMMETRIC),
    infer=_infer_fully_connected,
    work=work.weighted_rows,
    reference=_fully_connected,
    space=_FULLY_CONNECTED_SPACE,
    later_dtypes=("qsymm16",),
    later_space=_SIXTEEN_BIT_SPACE,
    requantises=True,
    aliases=("fullyconnected", "dense", "linear"),
    contract_keys=("operands", "requantise"),
)


def _matrix_shape(tensor: TensorInfo, transposed: bool) -> tuple[int, ...]:
    return tensor.shape[:-3:-1] if transposed else tensor.shape[-2:]


def _infer_batch_matmul(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    lhs, rhs = inputs["lhs"], inputs["rhs"]
    require(rhs.dtype == lhs.dtype, f"rhs must be {lhs.dtype}, like lhs")
    for name, x in inputs.items():
        plain = not x.channel_scales and (x.scale, x.zero_point) == (1, 0)
        require(x.dtype != "int32" or plain, f"an int32 {name} takes no scale or zero point")
    shape = product_shape(lhs, rhs, adj_x=attrs["adj_x"], adj_y=attrs["adj_y"])
    return {"output": lhs.like(shape=shape)}


def product_shape(lhs: TensorInfo, rhs: TensorInfo, *, adj_x: bool, adj_y: bool) -> tuple[int, ...]:
    """Raises Rejected if the two have no product."""
    for name, x in (("lhs", lhs), ("rhs", rhs)):
        require(x.rank >= 2, f"{name} needs rank 2 or more, not {x.rank}")
        require(all(x.shape[-2:]), f"the matrices of {name} must not be empty")
    rows, depth = _matrix_shape(lhs, adj_x)
    rhs_depth, columns = _matrix_shape(rhs, adj_y)
    require(depth == rhs_depth, f"lhs has rows of {depth}, but rhs has columns of {rhs_depth}")
    rank = max(lhs.rank, rhs.rank)
    left, right = ((1,) * (rank - x.rank) + x.shape[:-2] for x in (lhs, rhs))
    pairs = list(zip(left, right, strict=True))
    require(all(a == b or 1 in (a, b) for a, b in pairs), "the batch axes do not broadcast")
    return (*(b if a == 1 else a for a, b in pairs), rows, columns)


def _batch_matmul(case: Case, contract: Contract) -> dict[str, Expected]:
    lhs, rhs = (
        replace(x, data=x.data.swapaxes(-1, -2)) if case.attrs[adjoint] else x
        for x, adjoint in ((case.inputs["lhs"], "adj_x"), (case.inputs["rhs"], "adj_y"))
    )
    depth, output = lhs.data.shape[-1], case.outputs["output"]
    return {"output": dot_products(np.matmul, lhs, rhs, None, depth, contract, output)}


def _batch_matmul_test(
    dtype: str,
    form: tuple[bool, bool, bool],
    batches: tuple[list[int], list[int]],
    m: int,
    n: int,
    k: int,
    fill: str,
    scales: Scales | None,
    constant: bool,
) -> dict[str, Any]:
    adj_x, adj_y, is_vector = form
    if is_vector:
        m, n = 1, n + m - 1
    lhs, rhs, _, outputs = operands(dtype, fill, scales, k, (-2 if adj_x else -1,))
    if not constant and rhs.get("zero_point") == 0 and dtype == "qasymm8_signed":
        # It is an activation, and not symmetric as weights are.
        rhs = rhs | {"zero_point": -3}
    inputs = {
        "lhs": lhs | {"shape": batches[0] + ([k, m] if adj_x else [m, k])},
        "rhs": rhs | {"shape": batches[1] + ([n, k] if adj_y else [k, n]), "constant": constant},
    }
    return {"inputs": inputs, "attrs": {"adj_x": adj_x, "adj_y": adj_y}, "outputs": outputs}


# Whether each operand is transposed, and whether lhs is a single row.
_FORMS = Choices(
    {
        "nn": (False, False, False),
        "nt": (False, True, False),
        "tn": (True, False, False),
        "tt": (True, True, False),
        "vector_n": (False, False, True),
        "vector_t": (False, True, True),
    }
)
_BATCHES = Choices(
    {
        "single": ([], []),
        "batched": Option(([3], [3]), 3),
        "heads": Option(([2, 2], [2, 2]), 4),
        "shared_rhs": Option(([2], []), 2),
        "shared_lhs": Option(([1], [2]), 2),
        "many": Option(([12], [12]), 12),
        "outer": Option(([2, 1], [1, 3]), 6),
    }
)
# The heads of several sequences, or windows of an image.
_CROWDS = Choices({"crowd": ([67], [67]), "groups": ([3, 12], [3, 12]), "throng": ([260], [])})
_HEADS = Choices({"two_dozen": ([2, 12], [2, 12])})
# Heads that share their keys.
_GROUPED = Choices({"one_key": ([2, 3], [2, 1]), "two_keys": ([2, 2, 2], [2, 2, 1])})

BATCH_MATMUL = Operator(
    name="batch_matmul",
    summary="lhs · rhs over the last two axes; the others broadcast",
    inputs=(
        Input("lhs", "[..., rows, depth]. A quantised output has its own scale and zero point."),
        Input("rhs", "[..., depth, columns], of the same type."),
    ),
    attrs={
        "adj_x": Attr("bool", False, "lhs is [..., depth, rows]."),
        "adj_y": Attr("bool", False, "rhs is [..., columns, depth]."),
    },
    dtypes=(*FLOATS, *ASYMMETRIC, "int32"),
    infer=_infer_batch_matmul,
    work=work.matrices,
    reference=_batch_matmul,
    space=product_space(
        build=_batch_matmul_test,
        dtypes=(*FLOATS, *ASYMMETRIC, "int32"),
        axes={"form": _FORMS, "batches": _BATCHES}
        | _MATRIX_AXES
        | {"constant": Choices({"constant": True, "runtime": False})},
        paths=("form",),
        layers=(
            *_matrix_layers(
                48, form=("nn", "nn", "nt", "nt", "tn"), batches=("single", "batched", "shared_rhs")
            ),
            Layers(
                8,
                form=("nn", "nt"),
                batches=("heads", "shared_lhs", "many"),
                m=(16, 19),
                n=(16, 32, 19),
                k=(32, 64, 35),
                fill=LAYER_FILLS,
            ),
            Layers(12, batches=_CROWDS, m=(1, 4, 5), n=(4, 8, 9), k=(4, 8, 17), fill=LAYER_FILLS),
            Layers(6, batches=_GROUPED, m=(1, 4), n=(16, 19), k=(16, 32), fill=LAYER_FILLS),
            Layers(2, batches="single", m=(8, 9), n=(272, 259), k=(136, 131), fill=LAYER_FILLS),
            Layers(2, batches=_HEADS, m=(16, 17), n=(16, 19), k=(8, 16), fill=LAYER_FILLS),
        ),
        repeats=24,
    ),
    requantises=True,
    aliases=("batch_matmul_ex", "batchmatmul", "matmul"),
    contract_keys=("operands", "requantise"),
)
