"""Locality-sensitive hashing: the signs of weighted sums of hashes."""

import struct
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS, STORAGE
from optest.ops import work
from optest.ops.common.data import Fill, parameter, uniform
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Sizes, Space, words

_MODES = ("dense", "sparse", "sparse_unshifted")
# With the seed's four, these are the keys of 8 to 32 bytes that `fingerprint` takes.
_ROW_BYTES = range(4, 29)
_MODULUS = 2**64
_K1, _K2 = 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


def fingerprint(key: bytes) -> int:
    """FarmHash's Fingerprint64 of 8 to 32 bytes, as a signed number.

    Its Python bindings would need a C compiler on some of the hosts that optest installs on.
    """

    def word(at: int) -> int:
        return int.from_bytes(key[at:][:8], "little")

    def rotated(x: int, bits: int) -> int:
        x %= _MODULUS
        return x >> bits | x << 64 - bits

    def mixed(x: int) -> int:
        x = x * factor % _MODULUS
        return x ^ x >> 47

    factor = _K2 + 2 * len(key)
    if len(key) <= 16:
        a, b = word(0) + _K2, word(-8)
        u, v = rotated(b, 37) * factor + a, (rotated(a, 25) + b) * factor
    else:
        a, b, c, d = word(0) * _K1, word(8), word(-8) * factor, word(-16) * _K2
        u, v = rotated(a + b, 43) + rotated(c, 30) + d, a + rotated(b + _K2, 18) + c
    return (mixed(v ^ mixed(u ^ v)) * factor + 2**63) % _MODULUS - 2**63


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    seeds, x, weights = inputs["seeds"], inputs["input"], inputs.get("weights")
    require(seeds.rank == 2 and seeds.size > 0, "seeds must be [hashes, bits], and not empty")
    require(x.rank >= 1 and x.size > 0, "input needs rank 1 or more, and must not be empty")
    row_bytes = x.size // x.shape[0] * STORAGE[x.dtype].itemsize
    require(row_bytes in _ROW_BYTES, f"a row of input must have 4 to 28 bytes, not {row_bytes}")
    if weights:
        require(weights.dtype == seeds.dtype, f"weights must be {seeds.dtype}, like seeds")
        require(weights.shape == x.shape[:1], f"weights must have shape [{x.shape[0]}]")
    (hashes, bits), is_dense = seeds.shape, attrs["mode"] == "dense"
    require(is_dense or (bits < 32 and hashes << bits <= 2**31), "the buckets exceed int32")
    return {"output": TensorInfo(dtype="int32", shape=(seeds.size if is_dense else hashes,))}


def _work(inputs: Inputs, outputs: Inputs, attrs: Attrs) -> int:
    """Each fingerprint is made in Python."""
    return inputs["seeds"].size * inputs["input"].shape[0] * work.TURN // 20


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """A sign is open only where a float32 sum's error could change it."""
    seeds, x, mode = case.inputs["seeds"], case.inputs["input"].data, case.attrs["mode"]
    rows = [row.tobytes() for row in x.reshape(len(x), -1)]
    keys = (struct.pack("<f", seed) for seed in seeds.data.ravel())
    terms = np.array([[fingerprint(key + row) for row in rows] for key in keys], float)
    if "weights" in case.inputs:
        terms *= case.inputs["weights"].real()
    sums = terms.sum(1).reshape(seeds.shape)
    errors = np.abs(terms).sum(1) * arithmetic_for("float32", contract).roundings(len(rows) + 1)
    value, is_sure = (sums > 0) * 1.0, np.abs(sums) >= errors.reshape(seeds.shape)
    if mode != "dense":
        hashes, bits = seeds.shape
        value, is_sure = value @ 2.0 ** np.arange(bits)[::-1], is_sure.all(1)
        value += np.arange(hashes) * 2.0**bits if mode == "sparse" else 0
    return {"output": Expected(value.ravel(), np.where(is_sure, 0, np.inf).ravel(), exact=True)}


def _test(
    dtype: str,
    mode: str,
    hashes: int,
    bits: int,
    rows: int,
    row: tuple[str, list[int]],
    weights: Fill | None,
) -> dict[str, Any]:
    if mode != "dense":
        bits = min(bits, 31 - (hashes - 1).bit_length())
    x = {"dtype": row[0], "shape": [rows, *row[1]]}
    inputs = {
        "seeds": {"dtype": dtype, **parameter([hashes, bits], -9, 9)},
        "input": x | {"fill": uniform(-(2**30), 2**30) if row[0] == "int32" else "uniform"},
        "weights": {"shape": [rows], "fill": weights} if weights else None,
    }
    return {"inputs": inputs, "attrs": {"mode": mode}}


# A key of up to 16 bytes is hashed in another way than a longer one.
_ROWS = Choices(
    {
        "scalar": ("int32", []),
        **{f"bytes{4 * n}": ("int32", [n]) for n in (1, 2, 3, 4, 7)},
        **{f"bytes{n}": ("qasymm8", [n]) for n in (5, 13)},
        "floats": ("float32", [2, 3]),
    }
)
_WEIGHTS = Choices(
    {
        "weighted": uniform(-1, 1),
        "plain": None,
        # With one row, some sums are 0, which is not above 0.
        "zeros": {"kind": "choice", "values": [0, 0.5, -2]},
    }
)

LSH_PROJECTION = Operator(
    name="lsh_projection",
    summary="a bit for each seed: whether Σ weight · Fingerprint64(seed, row) is above 0",
    inputs=(
        Input("seeds", "[hashes, bits]. A key is a seed as float32, then the bytes of a row."),
        Input("input", "Of any type, with 4 to 28 bytes in each row along axis 0."),
        Input("weights", "One for each row; 1 if absent.", optional=True),
    ),
    attrs={
        "mode": Attr(
            "choice",
            "dense",
            "dense gives every bit. sparse_unshifted makes a number of each hash's bits, the first "
            "highest, and sparse adds i · 2^bits to that of hash i.",
            _MODES,
        )
    },
    dtypes=FLOATS,
    infer=_infer,
    work=_work,
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=FLOATS,
        axes={
            "mode": words(*_MODES),
            "hashes": Sizes((1, 2, 4, 5, 9)),
            "bits": Sizes((1, 2, 4, 8, 17, 32)),
            "rows": Sizes((1, 2, 3, 4, 9, 19)),
            "row": _ROWS,
            "weights": _WEIGHTS,
        },
        layers=(
            Layers(4, hashes=(2, 3), bits=(4, 5), rows=(32, 67, 260)),
            Layers(3, hashes=(19, 67), bits=(4, 8), rows=(2, 3)),
        ),
        usual=120,
        most=400,
    ),
    suite=2,
)
