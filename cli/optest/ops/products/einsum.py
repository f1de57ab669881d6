"""Einstein summation of two tensors."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import FLOATS, Array
from optest.ops.products.dot_product import float_sums
from optest.ops.products.weighted import FILLS, operands
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require
from optest.ops.space import Choices, Layers, Option, Sizes, Space

# As many as an equation has small letters.
_LABELS = 26
LABEL_ATTRS = ("lhs_labels", "rhs_labels", "output_labels")


def labels_of(equation: str) -> dict[str, list[int]]:
    """The attributes for an equation such as `ij,jk->ik`."""
    terms = equation.replace("->", ",").split(",")
    letters = list(dict.fromkeys("".join(terms)))
    pairs = zip(LABEL_ATTRS, terms, strict=True)
    return {name: [letters.index(letter) for letter in term] for name, term in pairs}


def _lengths(inputs: Inputs, attrs: Attrs) -> dict[int, int]:
    """Of each label."""
    lengths: dict[int, int] = {}
    for name, x in inputs.items():
        labels = attrs[f"{name}_labels"]
        require(len(labels) == x.rank, f"{name}_labels needs a label for each of {x.rank} axes")
        for label, length in zip(labels, x.shape, strict=True):
            require(0 <= label < _LABELS, f"a label is from 0 to {_LABELS - 1}")
            require(lengths.setdefault(label, length) == length, f"label {label} has two lengths")
    return lengths


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    lhs, lengths, kept = inputs["lhs"], _lengths(inputs, attrs), attrs["output_labels"]
    require(inputs["rhs"].dtype == lhs.dtype, f"rhs must be {lhs.dtype}, like lhs")
    require(len(set(kept)) == len(kept), "output_labels repeats a label")
    require(lengths.keys() >= set(kept), "output_labels has a label that no input has")
    return {"output": lhs.like(shape=tuple(lengths[label] for label in kept))}


def _reference(case: Case, contract: Contract) -> dict[str, Expected]:
    """Each output is one sum of products. Summing an operand's own labels first errs no more."""
    left, right, kept = (list(case.attrs[name]) for name in LABEL_ATTRS)

    def product(x: Array, w: Array) -> Array:
        return np.ravel(np.einsum(x, left, w, right, kept, optimize=True))

    lhs, rhs, shape = case.inputs["lhs"], case.inputs["rhs"], case.outputs["output"].shape
    n = math.prod(n for label, n in _lengths(case.inputs, case.attrs).items() if label not in kept)
    arithmetic = arithmetic_for(lhs.dtype, contract)
    value, bound, _ = float_sums(product, lhs.real(), rhs.real(), np.zeros(1), n, arithmetic)
    return {"output": Expected(value.reshape(shape), np.reshape(bound, shape))}


# Where two labels have one length, taking one for the other still gives a valid shape.
_FIXED = {"b": 2, "c": 2, "h": 3, "g": 3, "v": 4, "u": 1}


def _test(dtype: str, equation: str, m: int, n: int, k: int, fill: str) -> dict[str, Any]:
    lengths = {"m": m, "n": n, "k": k, **_FIXED}
    left, right, kept = equation.replace("->", ",").split(",")
    depth = math.prod(lengths[letter] for letter in set(left + right) - set(kept))
    x, weights, _, _ = operands(dtype, fill, None, depth, (-1,) if left else ())
    inputs = {
        "lhs": x | {"shape": [lengths[letter] for letter in left]},
        "rhs": weights | {"shape": [lengths[letter] for letter in right]},
    }
    return {"inputs": inputs, "attrs": labels_of(equation)}


def _equations(weight: int, **named: str) -> dict[str, Option]:
    return {
        word: Option(x, math.prod(_FIXED.get(letter, 1) for letter in set(x)), weight=weight)
        for word, x in named.items()
    }


# A library sorts the labels into those of a batch of matrix products, and transposes as it must.
_PRODUCTS = _equations(
    1,
    matmul="mk,kn->mn",
    transposed="km,nk->nm",
    scores="bmhk,bnhk->bhmn",
    heads="bmk,khn->bmhn",
    merged="mhk,hkn->mn",
    merged_crosswise="mhk,khn->mn",
) | _equations(
    0,
    linear="mk,nk->mn",
    gram="km,kn->mn",
    swapped="kn,mk->mn",
    batched="bmk,bkn->bmn",
    context="bhmk,bkhn->bmhn",
    batch_last="mkv,knv->mnv",
    batches_crosswise="bcmk,cbkn->bcmn",
    rotated="hmk,kgn->gmnh",
    summed_apart="hmk,nkh->nm",
    three_summed="mbck,kcbn->mn",
    units="umk,knu->mun",
)
_OTHERS = _equations(
    0,
    outer="m,n->mn",
    lone="mkh,kn->mn",
    lone_right="mk,hkn->mn",
    lone_both="hmk,kng->nm",
    matrix_vector="mk,k->m",
    vector_matrix="k,kn->n",
    row_dots="mk,mk->m",
    column_dots="kn,kn->n",
    everything="mk,km->",
    elementwise="mn,nm->mn",
    scaled="mn,n->nm",
    scalar=",mn->nm",
    diagonal="hhk,kn->hn",
    diagonal_right="mk,kvv->vm",
    trace="hmh,mn->mn",
)
_layers = partial(Layers, fill=("uniform", "exact", "exact", "finex", "finew", "positive"))
_PLAIN = ("matmul", "transposed", "linear", "gram", "merged_crosswise", "batched")

EINSUM = Operator(
    name="einsum",
    summary="Σ lhs · rhs, over the labels that the output lacks",
    inputs=(Input("lhs", "Any rank."), Input("rhs", "Axes with one label have one length.")),
    attrs={
        "lhs_labels": Attr("ints", doc="A number for each axis: `ij,jk->ik` has [0, 1]."),
        "rhs_labels": Attr("ints", doc="There, [1, 2]."),
        "output_labels": Attr("ints", doc="There, [0, 2]."),
    },
    dtypes=FLOATS,
    infer=_infer,
    work=lambda inputs, outputs, attrs: math.prod(_lengths(inputs, attrs).values()),
    reference=_reference,
    space=Space(
        build=_test,
        dtypes=FLOATS,
        axes={
            "equation": Choices(_PRODUCTS | _OTHERS),
            "m": Sizes((1, 2, 4, 5, 8, 16, 33)),
            "n": Sizes((1, 3, 4, 8, 12, 19, 64)),
            "k": Sizes((1, 3, 4, 9, 16, 32, 71)),
            "fill": FILLS,
        },
        paths=("equation",),
        layers=(
            _layers(24, equation=tuple(_PRODUCTS), m=(8, 9, 16), n=(8, 16, 20, 35), k=(8, 16, 19)),
            # Past the cache blocks of each dimension, and then of all at once.
            _layers(16, m=(1, 4, 9), n=(8, 17), k=(264, 541, 1030)),
            _layers(2, equation=("matmul", "row_dots"), m=(1, 4), n=4, k=4103),
            _layers(8, m=(4, 9), n=(136, 267, 523), k=(4, 9)),
            _layers(8, m=(72, 133, 267), n=(8, 17), k=(4, 9)),
            _layers(4, equation=_PLAIN, m=(35, 67), n=(67, 72), k=(67, 136)),
        ),
        repeats=8,
        usual=5_000,
        most=40_000,
    ),
    contract_keys=("operands",),
    suite=2,
)
