"""The names that backends and operators are written against."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from optest.errors import Rejected, Unavailable, Unsupported

if TYPE_CHECKING:
    from optest.backends.stopwatch import measured
    from optest.case import Case, Tensor, TensorInfo
    from optest.contract import Contract
    from optest.ops.evaluate import reference
    from optest.ops.signature import Attr, Expected, Input, Operator

__version__ = "0.1.0"
__all__ = [
    "Attr",
    "Case",
    "Contract",
    "Expected",
    "Input",
    "Operator",
    "Rejected",
    "Tensor",
    "TensorInfo",
    "Unavailable",
    "Unsupported",
    "measured",
    "reference",
]

# Most of these need NumPy, which `optest --help` and the emulator should not wait for.
_LAZY_MODULES = {
    "optest.backends.stopwatch": ("measured",),
    "optest.case": ("Case", "Tensor", "TensorInfo"),
    "optest.contract": ("Contract",),
    "optest.ops.evaluate": ("reference",),
    "optest.ops.signature": ("Attr", "Expected", "Input", "Operator"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY_MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module 'optest' has no attribute {name!r}")
