"""Data in which one element of a slice decides the result, at each kind of place in a loop."""

from optest.ops.common.data import Fill


def placed(value: float, low: float, high: float, length: int) -> dict[str, Fill]:
    """One `value` among others from `low` to `high`, by where it is."""
    others = {"low": low, "high": high}

    def before(count: int) -> Fill:
        values = [low] * min(count, length - 1) + [value]
        return {"kind": "tail_values", "values": values, **others}

    return {
        "last": before(0),
        # The last whole vector, which an unrolled loop and a scalar tail may both leave out.
        "leftover": before(length % 16),
        "anywhere": {"kind": "outlier", "value": value, "at": "random", **others},
        "first": {"kind": "outlier", "value": value, "at": "first", **others},
        "after_vectors": before((length - 1) % 16),
        "middle": {"kind": "outlier", "value": value, "at": "middle", **others},
        "after_blocks": before((length - 1) % 64),
    }


def swept(value: float, low: float, high: float, axes: tuple[int, ...]) -> Fill:
    """With as many slices as a slice has elements, `value` is at every place."""
    others = {"low": low, "high": high}
    return {"kind": "outlier", "value": value, "at": "each", "axes": list(axes), **others}
