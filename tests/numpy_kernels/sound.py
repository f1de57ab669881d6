"""Ways to compute the operators that must pass."""

import math

import numpy as np

from numpy_kernels.recipe import F, Recipe, exact_steps, in_order, window_taps


def in_lanes(lanes):
    def total(rows):
        padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % lanes)])
        return in_order(np.cumsum(padded.reshape(len(rows), -1, lanes), axis=1, dtype=F)[:, -1])

    return total


def largest_first(rows):
    return in_order(-np.sort(-rows, axis=1))


def fused(a, b, c):
    return (a.astype(np.float64) * b + c).astype(F)


def folded(x, mean, scale, beta):
    return x * scale + (beta - mean * scale)


def welford(lanes, merge):
    """Running moments in each lane, merged one after another; then the tail, one by one."""

    def moments(_, rows):
        body = rows.shape[1] // lanes * lanes
        mean = spread = np.zeros((len(rows), lanes), F)
        for step in range(body // lanes):
            x = rows[:, step * lanes : (step + 1) * lanes]
            gap = x - mean
            mean = mean + gap / F(step + 1)
            spread = spread + gap * (x - mean)
        groups = [(body // lanes, mean[:, [i]], spread[:, [i]]) for i in range(lanes) if body]
        groups += [(1, rows[:, [i]], F(0) * rows[:, [i]]) for i in range(body, rows.shape[1])]
        count, mean, spread = groups[0]
        for other_count, other_mean, other_spread in groups[1:]:
            weight = F(count) * F(other_count) / F(count + other_count)
            spread = spread + other_spread + np.square(other_mean - mean) * weight
            mean = merge(F(count), mean, F(other_count), other_mean)
            count += other_count
        return mean, spread / F(count)

    return moments


def by_gap(count, mean, other_count, other_mean):
    return mean + (other_mean - mean) * (other_count / (count + other_count))


def by_weights(count, mean, other_count, other_mean):
    return (count * mean + other_count * other_mean) / (count + other_count)


def shifted(recipe, rows):
    gaps = rows - rows[:, :1]
    gap = recipe.average(recipe, gaps)
    return rows[:, :1] + gap, np.maximum(recipe.average(recipe, gaps * gaps) - gap * gap, F(0))


def estimate(exact, bits=8):
    return (np.asarray(exact, F).view(np.uint32) & np.uint32(2**32 - 2 ** (23 - bits))).view(F)


def newton_rsqrt(x, steps=2, bits=8):
    root = estimate(1 / np.sqrt(x), bits)
    for _ in range(steps):
        root = root * ((F(3) - x * root * root) * F(0.5))
    return root


def newton_reciprocal(x, steps=2):
    inverse = estimate(1 / x)
    for _ in range(steps):
        inverse = inverse * (F(2) - x * inverse)
    return inverse


def fixed_point(ties_away):
    """A Q31 multiplier, a rounding high product and a rounding shift: two roundings."""

    def requantise(rows, source, target):
        fraction, exponent = math.frexp(source.scale / target.scale / rows.shape[1])
        total = (rows - source.zero_point).sum(1) << max(exponent, 0)
        high = (total * round(fraction * 2**31) + 2**30) >> 31
        shift = max(-exponent, 0)
        half = (1 << shift) >> 1
        away = np.sign(high) * ((np.abs(high) + half) >> shift)
        return (away if ties_away else (high + half) >> shift) + target.zero_point

    return requantise


def through_float32(rows, source, target):
    real = (rows - source.zero_point).astype(F) * F(source.scale)
    mean = in_order(real)[:, 0] / F(rows.shape[1])
    return np.rint(mean * (1 / F(target.scale))) + target.zero_point


def stored_values_in_float32(rows, source, target):
    ratio = F(source.scale) / F(target.scale)
    offset = F(target.zero_point) - F(source.zero_point) * ratio
    return np.floor(in_order(rows.astype(F) * (ratio / F(rows.shape[1]))) + offset + F(0.5))


_lane_welford = welford(16, by_gap)

SOUND = {
    "in order": Recipe(),
    "lanes, folded, estimates": Recipe(
        total=in_lanes(4),
        average=lambda recipe, rows: recipe.total(rows) * newton_reciprocal(F(rows.shape[1])),
        rsqrt=newton_rsqrt,
        affine=folded,
        power=lambda base, y: newton_reciprocal(np.exp(-y * np.log(base))),
        requantise=fixed_point(ties_away=True),
    ),
    "wide lanes, shifted, fused": Recipe(
        total=in_lanes(64),
        moments=shifted,
        scale=lambda _, gamma, variance, epsilon: gamma / np.sqrt(variance + epsilon),
        affine=lambda x, mean, scale, beta: fused(x, scale, fused(-mean, scale, beta)),
        window=lambda terms, axis, size: sum(reversed(window_taps(terms, axis, size))),
        power=lambda base, y: np.exp2(y * np.log2(base)),
        requantise=fixed_point(ties_away=False),
    ),
    "scaled first, worst order": Recipe(
        total=largest_first,
        average=lambda recipe, rows: recipe.total(rows * (1 / F(rows.shape[1]))),
        moments=shifted,
        power=lambda base, y: np.exp(y * np.log(base)),
        requantise=stored_values_in_float32,
    ),
    "Welford": Recipe(
        moments=welford(1, by_gap),
        average=lambda recipe, rows: recipe.moments(recipe, rows)[0],
        affine=folded,
        requantise=through_float32,
    ),
    "Welford in lanes": Recipe(
        moments=_lane_welford,
        average=lambda recipe, rows: _lane_welford(recipe, rows)[0],
        requantise=lambda *arguments: np.ceil(exact_steps(*arguments) - 0.5),
    ),
    "Welford, merged by weights": Recipe(
        moments=welford(64, by_weights),
        requantise=lambda *arguments: np.floor(exact_steps(*arguments) + 0.5),
    ),
}
