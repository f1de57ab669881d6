"""The four operators, built from steps that a variant can replace one at a time.

Reductions see a matrix with one row for each result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

F = np.float32


def in_order(rows):
    return np.cumsum(rows, axis=1, dtype=rows.dtype)[:, -1:]


def plain_average(recipe, rows):
    return recipe.total(rows) / F(recipe.count(rows.shape[1]))


def two_passes(recipe, rows):
    mean = recipe.average(recipe, rows)
    return mean, recipe.average(recipe, recipe.square(rows - mean))


def centre_then_scale(x, mean, scale, beta):
    return (x - mean) * scale + beta


def window_taps(terms, axis, size):
    """The window's shifted copies, from its first position to its last."""
    length, radius = terms.shape[axis], min(size // 2, terms.shape[axis] - 1)
    padded = np.pad(np.moveaxis(terms, axis, 0), [(radius, radius)] + [(0, 0)] * (terms.ndim - 1))
    return [np.moveaxis(padded[i : i + length], 0, axis) for i in range(2 * radius + 1)]


def exact_steps(rows, source, target):
    real = (rows.sum(1) / rows.shape[1] - source.zero_point) * source.scale
    return real / target.scale + target.zero_point


@dataclass(frozen=True)
class Recipe:
    load: Callable = lambda data: data.astype(F)
    store: Callable = lambda values, dtype: values.astype(dtype)
    total: Callable = in_order
    count: Callable = lambda n: n
    square: Callable = np.square
    average: Callable = plain_average
    moments: Callable = two_passes
    rsqrt: Callable = lambda x: 1 / np.sqrt(x)
    scale: Callable = lambda recipe, gamma, variance, epsilon: (
        gamma * recipe.rsqrt(variance + epsilon)
    )
    affine: Callable = centre_then_scale
    clamp: Callable = np.clip
    window: Callable = lambda terms, axis, size: sum(window_taps(terms, axis, size))
    power: Callable = np.power
    # From stored integers to the output's, before saturation.
    requantise: Callable = lambda rows, source, target: np.rint(exact_steps(rows, source, target))
    saturate: Callable = np.clip

    def __call__(self, case):
        source, target = case.inputs["input"], case.outputs["output"]
        if target.size == 0:
            return np.empty(target.shape, source.data.dtype)
        with np.errstate(all="ignore"):
            result = getattr(self, case.op)(case, source).reshape(target.shape)
            if source.data.dtype.kind == "f":
                return self.store(result, source.data.dtype)
            limits = np.iinfo(source.data.dtype)
            saturated = self.saturate(result.astype(np.int64), limits.min, limits.max)
            return np.asarray(saturated).astype(limits.dtype)

    def mean(self, case, source):
        axes = sorted({axis % source.rank for axis in case.attrs["axes"]})
        kept = [axis for axis in range(source.rank) if axis not in axes]
        rows = source.data.transpose(kept + axes).reshape(case.outputs["output"].size, -1)
        if rows.dtype.kind == "f":
            return self.average(self, self.load(rows))
        return self.requantise(rows.astype(np.int64), source, case.outputs["output"])

    def instance_norm(self, case, source):
        return self._normalise(case, source)

    def batch_norm(self, case, source):
        return self._normalise(case, source)

    def _normalise(self, case, source):
        axis = 1 if case.attrs["layout"] == "nchw" else -1
        x = np.moveaxis(self.load(source.data), axis, 1)
        planes = x.reshape(*x.shape[:2], -1)
        given = {name: self.load(t.data).reshape(-1, 1) for name, t in case.inputs.items()}
        if case.op == "instance_norm":
            stats = self.moments(self, planes.reshape(-1, planes.shape[2]))
            given["mean"], given["variance"] = (s.reshape(*x.shape[:2], 1) for s in stats)
        epsilon = F(case.attrs["epsilon"])
        scale = self.scale(self, given.get("gamma", F(1)), given["variance"], epsilon)
        result = self.affine(planes, given["mean"], scale, given.get("beta", F(0)))
        result = self.clamp(result, *map(F, case.attrs["activation"]))
        return np.moveaxis(result.reshape(x.shape), 1, axis)

    def local_response_norm(self, case, source):
        attrs, x = case.attrs, self.load(source.data)
        channels, height, width = (1, 2, 3) if attrs["layout"] == "nchw" else (-1, 1, 2)
        axes = {
            "cross_map": [channels if attrs["axis"] is None else attrs["axis"]],
            "in_map_1d": [width],
            "in_map_2d": [height, width],
        }[attrs["mode"]]
        sums = self.square(x)
        for axis in axes:
            sums = self.window(sums, axis, attrs["size"])
        k = F(attrs["alpha"]) / F(attrs["size"] ** len(axes) if attrs["scaled"] else 1)
        return x * self.power(F(attrs["bias"]) + k * sums, F(-attrs["beta"]))
