"""TensorFlow's stateless random numbers, which depend on nothing but a seed."""

from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import Array
from optest.ops.common.axes import shaped
from optest.ops.common.data import uniform
from optest.ops.signature import Attrs, Expected, Input, Inputs, Operator, require, values_of
from optest.ops.space import Choices, Layers, Sizes, Space

_WORD = np.uint64(2**32 - 1)
_HALF = np.uint64(32)
# Under this key, the seed is scrambled into a key and a counter.
_SEED_KEY = (0x3EC8F720, 0x02461E29)


def _philox(counters: Array, key: tuple[int, int]) -> Array:
    """Philox 4×32-10, of Salmon and others (2011), on each row of four 32-bit words."""
    a, b, c, d = counters.astype(np.uint64).T
    for turn in range(10):
        first, second = (
            np.uint64((word + turn * step) % 2**32)
            for word, step in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)
        )
        left, right = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b = (right >> _HALF) ^ b ^ first, right & _WORD
        c, d = (left >> _HALF) ^ d ^ second, left & _WORD
    return np.stack((a, b, c, d), 1)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    seed = inputs["seed"]
    require(inputs["shape"].rank == 1, "shape needs rank 1")
    require((seed.dtype, seed.shape) == ("int32", (2,)), "seed must be two int32 values")
    shape = tuple(values_of(inputs, "shape").tolist())
    require(min(shape, default=0) >= 0, "no length may be negative")
    return {"output": TensorInfo(dtype="float32", shape=shape)}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each counter gives four words, and the low 23 bits of a word are a fraction."""
    (first, second), output = case.inputs["seed"].data.tolist(), case.outputs["output"]
    if min(first, second) < 0:
        return {"output": Expected(np.zeros(output.shape), np.inf)}
    mixed = _philox(np.array([[first, 0, second, 0]]), _SEED_KEY)[0].tolist()
    counters = np.tile([0, 0, *mixed[2:]], (-(-output.size // 4), 1))
    counters[:, 0] = np.arange(len(counters))
    words = _philox(counters, (mixed[0], mixed[1])).ravel()[: output.size]
    return {"output": Expected((words % 2**23 / 2**23).reshape(output.shape), exact=True)}


def _test(dtype: str, letters: str, n: int, largest: int) -> dict[str, Any]:
    shape = {"dtype": dtype, "data": shaped(letters, n=n), "constant": True}
    return {"inputs": {"shape": shape, "seed": {"shape": [2], "fill": uniform(0, largest)}}}


STATELESS_RANDOM_UNIFORM = Operator(
    name="stateless_random_uniform",
    summary="float32 values from 0 up to 1, bit for bit those of TensorFlow's Philox generator",
    inputs=(
        Input("shape", "The output's.", shapes_output=True),
        Input(
            "seed", "Two int32 values. With a negative one, libraries differ and anything passes."
        ),
    ),
    dtypes=("int32",),
    infer=_infer,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=("int32",),
        axes={
            "letters": Choices({"flat": "n", "rows": "3n", "image": "1hw3"}),
            "n": Sizes((1, 2, 3, 4, 7, 8, 12, 16, 21, 35, 64, 257, 1030, 4103)),
            "largest": Choices({"zero": 0, "small": 9, "large": 2**31 - 1}),
        },
        # More than 2^16 counters.
        layers=(Layers(1, letters="flat", n=270_001, largest="large"),),
    ),
    suite=2,
)
