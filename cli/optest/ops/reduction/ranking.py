"""Where the largest or smallest elements are: argmax, argmin and top_k.

Equal elements may come in any order, so an index is right if it names the right value and is not
given twice. NaN has no place in the order, so a slice with one may give any distinct indices.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.types import Array
from optest.ops.common.axes import checked_axis, reduced_shape
from optest.ops.elementwise.shared import INTEGERS
from optest.ops.movement.rearrange import MOVABLE
from optest.ops.reduction.ranking_space import TOP_K_SPACE, arg_space
from optest.ops.rounding import arithmetic_for
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require


def _keys(case: Case, contract: Contract, sign: int) -> Array:
    """The slices along the last axis, in which the lowest key comes first."""
    tensor = case.inputs["input"]
    x = np.moveaxis(tensor.real(), case.attrs.get("axis", -1), -1)
    # Subnormals that are read as zero compare equal.
    return np.where(np.abs(x) < arithmetic_for(tensor.dtype, contract).flushed_below, 0, -sign * x)


def _first(keys: Array, count: int) -> Array:
    """One right answer: of equal elements, the earlier."""
    return np.argsort(keys, kind="stable")[..., :count]


def _most_like(given: Array, keys: Array) -> Array:
    """The given indices where they are right, and `_first` where not."""
    first = _first(keys, given.shape[-1])
    is_inside = (given >= 0) & (given < keys.shape[-1])
    chosen = np.where(is_inside, given, first)
    is_tied = np.take_along_axis(keys, chosen, -1) == np.take_along_axis(keys, first, -1)
    is_right = is_tied | np.isnan(keys).any(-1, keepdims=True)
    # Of an index that is given twice, the one where `_first` has it stays, so the other differs.
    order = np.lexsort((chosen != first, chosen))
    in_order = np.take_along_axis(chosen, order, -1)
    is_repeat = np.zeros(given.shape, bool)
    np.put_along_axis(is_repeat, order[..., 1:], in_order[..., 1:] == in_order[..., :-1], -1)
    return np.where(is_right & ~is_repeat, chosen, first)


def _infer_arg(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x = inputs["input"]
    axis = checked_axis(attrs["axis"], x.rank)
    require(x.shape[axis], "an axis of length 0 has no extreme")
    shape = reduced_shape(x.shape, (axis,), attrs["keep_dims"])
    return {"output": TensorInfo(dtype="int32", shape=shape)}


def _arg(
    sign: int, case: Case, contract: Contract, outputs: Mapping[str, Array] | None = None
) -> dict[str, Expected]:
    keys = _keys(case, contract, sign)
    if outputs is None:
        indices = _first(keys, 1)
    else:
        indices = _most_like(outputs["output"].reshape(*keys.shape[:-1], 1), keys)
    return {"output": Expected(indices.reshape(case.outputs["output"].shape) * 1.0, exact=True)}


def _infer_top_k(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    x, k = inputs["input"], attrs["k"]
    require(x.rank, "input needs rank 1 or more")
    require(0 <= k <= x.shape[-1], f"k must be from 0 to {x.shape[-1]}, not {k}")
    shape = (*x.shape[:-1], k)
    return {"output": x.like(shape=shape), "indices": TensorInfo(dtype="int32", shape=shape)}


def _top_k(
    case: Case, contract: Contract, outputs: Mapping[str, Array] | None = None
) -> dict[str, Expected]:
    """The values are those that the indices name."""
    tensor, keys = case.inputs["input"], _keys(case, contract, 1)
    if outputs is None:
        indices = _first(keys, case.attrs["k"])
    else:
        indices = _most_like(outputs["indices"], keys)
    value = np.take_along_axis(tensor.real(), indices, -1)
    flushed = arithmetic_for(tensor.dtype, contract).flush_error(value)
    return {
        "output": Expected(value, flushed, exact=True),
        "indices": Expected(indices * 1.0, exact=True),
    }


def _extreme(name: str, adjective: str, sign: int) -> Operator:
    return Operator(
        name=name,
        summary=f"the index of the {adjective} x along one axis; of equal ones, any",
        inputs=(Input("input", "Rank 1 or more. A slice with a NaN may give any index."),),
        attrs={
            "axis": Attr("int", -1, "Negative counts from the end."),
            "keep_dims": Attr("bool", False, "The axis stays, with length 1."),
        },
        dtypes=MOVABLE,
        infer=_infer_arg,
        reference=partial(_arg, sign),
        nearest_answer=partial(_arg, sign),
        space=arg_space(sign),
        output_dtypes=INTEGERS,
        aliases=(name.replace("arg", "arg_"),),
        suite=2,
    )


ARGMAX = _extreme("argmax", "largest", 1)
ARGMIN = _extreme("argmin", "smallest", -1)
TOP_K = Operator(
    name="top_k",
    summary="the k largest x along the last axis, largest first, and their int32 indices",
    inputs=(
        Input("input", "Rank 1 or more. Equal elements, or a row with a NaN, may take any order."),
    ),
    outputs=("output", "indices"),
    attrs={"k": Attr("int", doc="From 0 to the length of the last axis.")},
    dtypes=MOVABLE,
    infer=_infer_top_k,
    reference=_top_k,
    nearest_answer=_top_k,
    space=TOP_K_SPACE,
    aliases=("topk", "topk_v2"),
    suite=2,
)
