"""The kernels that a backend registers. Those of one operator and lead type are a family."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from optest.model.types import TYPES

ANY_TYPE = "*"


class Kernel(Struct, frozen=True, kw_only=True):
    name: str
    op: str
    # Of the lead input.
    dtype: str
    # Its place among those that its worker registered.
    number: int = 0
    # It has a step that sees the constant inputs, before any run.
    prepares: bool = False
    # What the CPU must have.
    features: tuple[str, ...] = ()
    # The cases that it takes, as a skip list's `where` would say it. Empty is all.
    limits: str = ""
    # As in "m=4 n=2vl".
    tile: str = ""


Family = tuple[Kernel, ...]
# By operator and lead type.
Families = Mapping[tuple[str, str], Family]


def words_of(text: str) -> tuple[str, ...]:
    """Of a list of features or tile sizes."""
    return tuple(text.lower().replace(",", " ").split())


def families_of(kernels: Iterable[Kernel]) -> dict[tuple[str, str], Family]:
    """Kernels for any type serve only the types that have none of their own."""
    families: dict[tuple[str, str], Family] = {}
    for kernel in kernels:
        families[kernel.op, kernel.dtype] = (*families.get((kernel.op, kernel.dtype), ()), kernel)
    for op in [op for op, dtype in families if dtype == ANY_TYPE]:
        general = families.pop((op, ANY_TYPE))
        for dtype in TYPES:
            families.setdefault((op, dtype), general)
    return families


def member(family: Family, name: str | None) -> Kernel | None:
    """The kernel of a variant, which names none if the family has only one."""
    for kernel in family:
        if name is None or name == kernel.name:
            return kernel
    return None
