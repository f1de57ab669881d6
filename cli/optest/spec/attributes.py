"""A test's attributes, as the operator's signature types them."""

import math
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from optest.files.validation import Invalid, KeyPath, choose, convert
from optest.model.errors import suggestion
from optest.model.facts import Scalar, Value
from optest.ops.signature import REQUIRED, Attr, Operator
from optest.spec.schema import Int32

ACTIVATIONS = {
    "none": (-math.inf, math.inf),
    "relu": (0.0, math.inf),
    "relu1": (-1.0, 1.0),
    "relu6": (0.0, 6.0),
}

_ACTIVATION_NAMES = {limits: name for name, limits in ACTIVATIONS.items()}
_FLOAT32 = struct.Struct("<f")


def read_attributes(op: Operator, written: Mapping[str, Any]) -> dict[str, Any]:
    """Every attribute of the operator, defaults filled in."""
    unread = dict(written)
    given = {name: unread.pop(name.lower(), None) for name in op.attrs}
    for name in unread:
        cause = f"{op.name} has no attribute {name!r}{suggestion(name, op.attrs)}"
        raise Invalid(("attrs", name), cause)
    return {
        name: read_attribute(op.attrs[name], value, ("attrs", name))
        for name, value in given.items()
    }


def to_float32(value: float, keys: KeyPath) -> float:
    try:
        rounded: float = _FLOAT32.unpack(_FLOAT32.pack(value))[0]
    except OverflowError:
        raise Invalid(keys, f"{value:g} is outside the range of float32") from None
    return rounded


def read_attribute(attr: Attr, value: Any, keys: KeyPath) -> Any:
    if value is None:
        value = attr.default
    if value is REQUIRED:
        raise Invalid(keys, "this attribute is required")
    if value is None or (attr.default is None and value in ("none", "None")):
        return None
    match attr.kind:
        case "float":
            return to_float32(convert(value, float, keys), keys)
        case "int":
            return convert([value], tuple[Int32], keys)[0]
        case "bool":
            return bool(value) if value in (0, 1) else convert(value, bool, keys)
        case "ints":
            return convert([value] if type(value) is int else value, tuple[Int32, ...], keys)
        case "floats":
            return tuple(to_float32(item, keys) for item in convert(value, list[float], keys))
        case "choice":
            return choose(value, attr.choices, keys)
        case _ if isinstance(value, str):
            return ACTIVATIONS[choose(value, tuple(ACTIVATIONS), keys)]
        case _:
            return tuple(to_float32(end, keys) for end in convert(value, tuple[float, float], keys))


def as_typed(attr: Attr, value: Any) -> Value:
    """An attribute as a spec would have it: `relu6` for (0, 6), and 0.1 for the nearest float32."""
    if attr.kind == "activation" and value in _ACTIVATION_NAMES:
        return _ACTIVATION_NAMES[value]
    return tuple(map(_as_typed, value)) if isinstance(value, tuple) else _as_typed(value)


@lru_cache(maxsize=4096, typed=True)
def _as_typed(value: Scalar | None) -> Scalar:
    if isinstance(value, float):
        # JSON has no infinity or NaN.
        return float(str(np.float32(value))) if math.isfinite(value) else str(value)
    return value if isinstance(value, int) else str(value).lower()
