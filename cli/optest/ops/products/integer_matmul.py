"""The bare product of two 8-bit matrices, which may differ in sign, in 32-bit integers."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import ASYMMETRIC, INTEGER_RANGE
from optest.ops import work
from optest.ops.common.data import uniform
from optest.ops.products.dot_product import integer_sums
from optest.ops.products.matrix_product import product_shape
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    lhs, rhs = inputs["lhs"], inputs["rhs"]
    require(rhs.dtype in ASYMMETRIC, f"rhs must be {' or '.join(ASYMMETRIC)}")
    shape = product_shape(lhs, rhs, adj_x=False, adj_y=attrs["adj_y"])
    return {"output": TensorInfo(dtype="int32", shape=shape)}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    lhs, rhs = (x.data.astype(np.float64) - x.zero_point for x in case.inputs.values())
    return {
        "output": integer_sums(np.matmul, lhs, rhs.swapaxes(-1, -2) if case.attrs["adj_y"] else rhs)
    }


def _operand(dtype: str, shape: list[int], zero: int | None, fill: str) -> dict[str, Any]:
    """`zero` counts from the lowest code, and None is a stored 0."""
    low, high = INTEGER_RANGE[dtype]
    fills = {
        "uniform": uniform(low, high),
        # Two such products overflow 16 bits, and a few hundred are more than a float holds.
        "high": uniform(high - 20, high),
        "low": uniform(low, low + 20),
        # Only the lowest code has no opposite, and only two of its squares overflow 16 bits.
        "lowest": {"kind": "choice", "values": [low] * 7 + [low + 1]},
        "pruned": {"kind": "masked", "value": 0, "axes": [-1]},
        "extremes": {"kind": "choice", "values": [low, high]},
    }
    zero_point = 0 if zero is None else low + zero
    return {"dtype": dtype, "shape": shape, "zero_point": zero_point, "fill": fills[fill]}


def _test(
    dtype: str,
    adj_y: bool,
    batches: tuple[list[int], list[int]],
    zeros: tuple[int | None, int | None],
    m: int,
    n: int,
    k: int,
    fill: tuple[str, str],
    constant: bool,
) -> dict[str, Any]:
    left, right = (_BYTES[word] for word in dtype.split("_by_"))
    lhs = _operand(left, [*batches[0], m, k], zeros[0], fill[0])
    rhs = _operand(right, batches[1] + ([n, k] if adj_y else [k, n]), zeros[1], fill[1])
    return {"inputs": {"lhs": lhs, "rhs": rhs | {"constant": constant}}, "attrs": {"adj_y": adj_y}}


_BYTES = {"uint8": "qasymm8", "int8": "qasymm8_signed"}

INTEGER_MATMUL = Operator(
    name="integer_matmul",
    summary="(lhs − its zero point) · (rhs − its zero point), exactly, in int32",
    inputs=(
        Input("lhs", "[..., rows, depth]. Scales are ignored."),
        Input("rhs", "[..., depth, columns], of either 8-bit type. Batch axes broadcast."),
    ),
    attrs={"adj_y": Attr("bool", False, "rhs is [..., columns, depth].")},
    dtypes=ASYMMETRIC,
    infer=_infer,
    work=work.matrices,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes={f"{left}_by_{right}": _BYTES[left] for left in _BYTES for right in _BYTES},
        axes={
            "adj_y": Choices({"nn": False, "nt": True}),
            "batches": Choices(
                {
                    "single": ([], []),
                    "batched": Option(([2], [2]), 2),
                    "shared_rhs": Option(([3], []), 3),
                    "shared_lhs": Option(([1], [3]), 3),
                    "crosswise": Option(([2, 1], [3]), 6),
                    "shared_by_heads": Option(([2, 2], [2, 1]), 4),
                }
            ),
            "zeros": Choices(
                {
                    "zp0": (None, None),
                    "zpx": (117, None),
                    "zpw": (None, 141),
                    "zpboth": (133, 120),
                    "zpmid": (128, 128),
                    "zpends": (255, 0),
                    "zptop": (0, 255),
                }
            ),
            "m": Sizes((1, 2, 3, 4, 5, 6, 8, 12, 17, 33, 70), overhead=4),
            "n": Sizes((1, 2, 3, 4, 8, 12, 16, 19, 24, 32, 67, 136), overhead=4),
            "k": Sizes((1, 2, 3, 4, 8, 12, 17, 24, 32, 46, 64, 131, 264, 1030), overhead=8),
            "fill": Choices(
                {word: (word, word) for word in ("uniform", "high", "extremes", "lowest", "pruned")}
                | {"opposed": ("high", "low")}
            ),
            "constant": Choices({"constant": True, "runtime": False}),
        },
        paths=("adj_y",),
        layers=(
            Layers(20, m=(4, 8, 9, 16, 19), n=(8, 16, 20, 32, 35), k=(16, 20, 32, 40, 64, 67)),
            Layers(8, batches="single", n=(16, 35, 64, 264), k=(32, 67, 256, 520)),
            # Past the cache blocks of each dimension, and then of all at once.
            Layers(6, batches="single", m=(1, 5, 8, 17), n=(16, 19), k=(1030, 2079, 4096)),
            Layers(2, batches="single", m=(1, 4), n=(2, 4), k=(16_391, 33_000)),
            Layers(4, m=(4, 9, 17), n=(264, 523, 1030), k=(16, 35)),
            Layers(4, m=(130, 264, 523), n=(8, 19), k=(16, 35)),
            Layers(3, batches="single", m=(67, 72), n=(136, 267), k=(264, 541)),
        ),
        repeats=20,
        usual=40_000,
        most=200_000,
    ),
    aliases=("matmul_integer",),
    suite=2,
)
