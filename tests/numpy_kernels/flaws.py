"""Wrong steps, and ways to confine one to a part of the work."""

import numpy as np
from msgspec.structs import replace

from numpy_kernels.recipe import F, Recipe, exact_steps

RIGHT = Recipe()


def half(x):
    return np.asarray(x, F).astype(np.float16).astype(F)


def reading(**changes):
    """Right, but for attributes that it works out wrongly from the given ones."""
    return lambda case: RIGHT(
        replace(case, attrs=case.attrs | {name: f(case.attrs) for name, f in changes.items()})
    )


def dropping(name, when):
    def kernel(case):
        if name in case.inputs and when(case):
            case = replace(case, inputs={k: x for k, x in case.inputs.items() if k != name})
        return RIGHT(case)

    return kernel


def in_tail(lanes, kernel, shortest=0):
    """Another kernel for the elements that follow the last whole vector of each row."""

    def mixed(case):
        result = RIGHT(case)
        if result.ndim and result.shape[-1] >= shortest and (tail := result.shape[-1] % lanes):
            result[..., -tail:] = kernel(case)[..., -tail:]
        return result

    return mixed


def only(when, kernel):
    return lambda case: (kernel if when(case) else RIGHT)(case)


def averages(fewest, most):
    return lambda case: fewest <= case.inputs["input"].size // case.outputs["output"].size <= most


def one_pass(recipe, rows):
    mean = recipe.average(recipe, rows)
    return mean, np.maximum(recipe.average(recipe, rows * rows) - mean * mean, F(0))


def over_n_minus_one(recipe, rows):
    mean, variance = RIGHT.moments(recipe, rows)
    return mean, variance * F(rows.shape[1] / max(rows.shape[1] - 1, 1))


def sliding(terms, axis, size):
    terms, radius = np.moveaxis(terms, axis, 0), size // 2
    running, sums = terms[:radius].sum(0), np.empty_like(terms)
    for i in range(len(terms)):
        running = running + (terms[i + radius] if i + radius < len(terms) else 0)
        running = running - (terms[i - radius - 1] if i > radius else 0)
        sums[i] = np.maximum(running, 0)
    return np.moveaxis(sums, 0, axis)


def masked_by_product(terms, axis, size):
    """Zero times a NaN just outside the window is not zero."""
    return RIGHT.window(terms, axis, size) + 0 * RIGHT.window(terms, axis, size + 2)


def window_runs_on(terms, axis, size):
    moved = np.moveaxis(terms, axis, -1)
    return np.moveaxis(RIGHT.window(moved.ravel(), 0, size).reshape(moved.shape), -1, axis)


def steps(rounded):
    return Recipe(requantise=lambda *arguments: rounded(exact_steps(*arguments), arguments[2]))


def summed_as(total):
    def requantise(rows, source, target):
        return RIGHT.requantise(total(rows)[:, None] / rows.shape[1], source, target)

    return Recipe(requantise=requantise)


def blocks_of_16_bits(length):
    def requantise(rows, source, target):
        lift, starts = -np.iinfo(source.data.dtype).min, np.arange(0, rows.shape[1], length)
        total = (np.add.reduceat(rows + lift, starts, 1) % 2**16).sum(1, keepdims=True)
        return RIGHT.requantise(total / rows.shape[1] - lift, source, target)

    return Recipe(requantise=requantise)


def axis_by_axis(rounded):
    def kernel(case):
        source, target = case.inputs["input"], case.outputs["output"]
        if (source.scale, source.zero_point) != (target.scale, target.zero_point):
            return RIGHT(case)
        values = source.data
        for axis in sorted({axis % source.rank for axis in case.attrs["axes"]}):
            values = rounded(values.mean(axis, keepdims=True))
        return values.astype(source.data.dtype).reshape(target.shape)

    return kernel


def output_as_input(when):
    def kernel(case):
        source, target = case.inputs["input"], case.outputs["output"]
        if when(source, target):
            case = replace(case, outputs={"output": source.like(shape=target.shape)})
        return RIGHT(case)

    return kernel


def cached_count():
    """Recomputes the divisor only when the number of rows changes."""
    last = {}

    def average(recipe, rows):
        if last.get("rows") != len(rows):
            last.update(rows=len(rows), count=F(rows.shape[1]))
        return recipe.total(rows) / last["count"]

    return Recipe(average=average)


def cached_by_shape(name):
    """Keeps an attribute for as long as the input's shape stays the same."""
    last = {}

    def kernel(case):
        if last.get("shape") != case.inputs["input"].shape:
            last.update(shape=case.inputs["input"].shape, value=case.attrs[name])
        return RIGHT(replace(case, attrs=case.attrs | {name: last["value"]}))

    return kernel


def toward_zero(values, dtype):
    rounded = values.astype(dtype)
    return np.where(np.abs(rounded) > np.abs(values), np.nextafter(rounded, 0), rounded)


def longer_than(count, step, otherwise):
    return lambda recipe, rows: (step if rows.shape[1] > count else otherwise)(recipe, rows)


def scaled_by(formula):
    return Recipe(scale=lambda _, gamma, variance, epsilon: gamma * formula(variance, epsilon))


def first_of(case, name):
    return case.inputs[name].data.flat[0]
