"""Subtle faults of each class. Each must be caught in every type and layout that can have it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numpy_kernels import flaws
from numpy_kernels.flaws import RIGHT, half
from numpy_kernels.recipe import F, Recipe, in_order, window_taps
from numpy_kernels.sound import estimate, folded, newton_reciprocal, newton_rsqrt

IN, BN, LRN, MEAN = ("instance_norm",), ("batch_norm",), ("local_response_norm",), ("mean",)
NORMS, ALL = IN + BN, IN + BN + LRN + MEAN
F32, F16 = ("float32",), ("float16",)
FLOATS, BYTES = F32 + F16, ("qasymm8", "qasymm8_signed")


class Fault(NamedTuple):
    kernel: Callable
    ops: tuple
    dtypes: tuple = FLOATS


UNCLAMPED = Recipe(clamp=lambda x, low, high: x)
DROPS_NAN = Recipe(clamp=lambda x, low, high: np.fmin(np.fmax(x, low), high))
TRUNCATES = flaws.steps(lambda exact, _: np.floor(exact))

FAULTY = {
    # Narrow accumulator
    "float16 sum": Fault(
        Recipe(total=lambda r: in_order(r.astype("f2")).astype(F)), IN + MEAN, F16
    ),
    "total rounded to float16": Fault(Recipe(total=lambda r: half(in_order(r))), IN + MEAN, F16),
    "float16 squares": Fault(Recipe(square=lambda x: half(x * x)), IN + LRN, F16),
    "float16 count": Fault(Recipe(count=half), IN + MEAN),
    "float16 count, saturated": Fault(Recipe(count=lambda n: half(n) if n < 6e4 else n), IN + MEAN),
    "16-bit count": Fault(Recipe(count=lambda n: n % 2**16), IN + MEAN),
    "16-bit sum": Fault(
        flaws.summed_as(lambda r: r.sum(1).astype("i2" if r.min() < 0 else "u2")), MEAN, BYTES
    ),
    "16-bit blocks of 258": Fault(flaws.blocks_of_16_bits(258), MEAN, BYTES),
    "float16 difference": Fault(Recipe(affine=lambda x, m, a, b: half(x - m) * a + b), NORMS, F16),
    # Cancellation
    "one-pass variance": Fault(Recipe(moments=flaws.one_pass), IN),
    "one pass past 128": Fault(
        Recipe(moments=flaws.longer_than(128, flaws.one_pass, RIGHT.moments)), IN
    ),
    "one pass past 1,024": Fault(
        Recipe(moments=flaws.longer_than(1024, flaws.one_pass, RIGHT.moments)), IN
    ),
    "wide windows slide": Fault(
        flaws.only(lambda case: case.attrs["size"] > 9, Recipe(window=flaws.sliding)), LRN
    ),
    "sliding window": Fault(Recipe(window=flaws.sliding), LRN),
    "sliding window, finite data": Fault(
        flaws.only(
            lambda case: np.isfinite(case.inputs["input"].data).all(), Recipe(window=flaws.sliding)
        ),
        LRN,
    ),
    # Vector tail and vector length
    **{
        f"sum skips a tail of one after {lanes} lanes": Fault(
            Recipe(
                total=lambda r, lanes=lanes: in_order(
                    r[:, :-1] if r.shape[1] > lanes and r.shape[1] % lanes == 1 else r
                )
            ),
            IN + MEAN,
        )
        for lanes in (4, 32, 128)
    },
    "bytes past the last 256 skipped": Fault(
        flaws.summed_as(lambda r: r[:, : r.shape[1] // 256 * 256 or None].sum(1)), MEAN, BYTES
    ),
    **{
        f"tail of {lanes} unclamped": Fault(flaws.in_tail(lanes, UNCLAMPED, 2 * lanes), NORMS)
        for lanes in (4, 16, 128)
    },
    "tail drops NaN": Fault(
        flaws.in_tail(4, flaws.only(lambda c: c.attrs["activation"][0] == 0, DROPS_NAN)), NORMS
    ),
    "tail without beta": Fault(
        flaws.in_tail(8, flaws.dropping("beta", lambda c: "gamma" not in c.inputs), 8), NORMS
    ),
    "tail lacks relu6's top": Fault(
        flaws.in_tail(
            4,
            flaws.reading(
                activation=lambda a: (0, np.inf) if a["activation"] == (0, 6) else a["activation"]
            ),
            4,
        ),
        NORMS,
    ),
    "tail always scaled": Fault(flaws.in_tail(4, flaws.reading(scaled=lambda a: True), 4), LRN),
    "tail truncates": Fault(flaws.in_tail(4, TRUNCATES), MEAN, BYTES),
    "tail wraps": Fault(
        flaws.in_tail(16, Recipe(saturate=lambda x, low, high: x), 16), MEAN, BYTES
    ),
    # Attribute, window
    "variance over n − 1": Fault(Recipe(moments=flaws.over_n_minus_one), IN),
    "n − 1 past 64": Fault(
        Recipe(moments=flaws.longer_than(64, flaws.over_n_minus_one, RIGHT.moments)), IN
    ),
    "epsilon outside the root": Fault(flaws.scaled_by(lambda v, e: 1 / (np.sqrt(v) + e)), NORMS),
    "epsilon as a floor": Fault(flaws.scaled_by(lambda v, e: 1 / np.sqrt(np.maximum(v, e))), NORMS),
    "epsilon at least 1e-7": Fault(flaws.reading(epsilon=lambda a: max(a["epsilon"], 1e-7)), NORMS),
    "epsilon in float16": Fault(flaws.reading(epsilon=lambda a: half(a["epsilon"])), NORMS),
    "any low limit of 0 is relu": Fault(
        flaws.reading(
            activation=lambda a: (
                (0, np.inf)
                if a["activation"][0] == 0 and a["activation"][1] != 6
                else a["activation"]
            )
        ),
        NORMS,
    ),
    "no clamp without a low limit": Fault(
        flaws.only(lambda c: c.attrs["activation"][0] < -9, UNCLAMPED), NORMS
    ),
    "gamma judged by its first": Fault(
        flaws.dropping("gamma", lambda c: flaws.first_of(c, "gamma") == 1), NORMS
    ),
    "beta judged by its first": Fault(
        flaws.dropping("beta", lambda c: flaws.first_of(c, "beta") == 0), NORMS
    ),
    "gamma's sign lost": Fault(Recipe(affine=lambda x, m, a, b: (x - m) * abs(a) + b), NORMS),
    "window capped at 15": Fault(
        Recipe(window=lambda t, axis, n: RIGHT.window(t, axis, min(n, 15))), LRN
    ),
    "window loses its last": Fault(
        Recipe(window=lambda *a: sum(window_taps(*a)[:-1], 0 * a[0])), LRN
    ),
    "window runs into the next row": Fault(Recipe(window=flaws.window_runs_on), LRN),
    "nearly 0.75 is 0.75": Fault(
        flaws.reading(beta=lambda a: 0.75 if abs(a["beta"] - 0.75) < 0.01 else a["beta"]), LRN
    ),
    "1.x is 1": Fault(flaws.reading(beta=lambda a: 1 if int(a["beta"]) == 1 else a["beta"]), LRN),
    "bias at least 1e-6": Fault(flaws.reading(bias=lambda a: max(a["bias"], 1e-6)), LRN),
    "alpha in float16": Fault(flaws.reading(alpha=lambda a: half(a["alpha"])), LRN),
    "size in place of size²": Fault(
        flaws.reading(
            alpha=lambda a: (
                a["alpha"] * (a["size"] if a["mode"] == "in_map_2d" and a["scaled"] else 1)
            )
        ),
        LRN,
    ),
    # Layout, axis
    "axis ignored": Fault(
        flaws.only(lambda c: c.inputs["input"].rank == 4, flaws.reading(axis=lambda a: None)), LRN
    ),
    "1-D is 2-D": Fault(flaws.reading(mode=lambda a: a["mode"].replace("1d", "2d")), LRN),
    "statistics span the batch": Fault(
        Recipe(
            moments=lambda recipe, rows: tuple(
                s.repeat(len(rows), 0) for s in RIGHT.moments(recipe, rows.reshape(1, -1))
            )
        ),
        IN,
    ),
    "repeated axes counted twice": Fault(
        flaws.only(
            lambda c: (
                len({a % c.inputs["input"].rank for a in c.attrs["axes"]})
                < len(set(c.attrs["axes"]))
            ),
            lambda c: RIGHT(c) // 2,
        ),
        MEAN,
        FLOATS + BYTES,
    ),
    # Quantisation
    "truncation": Fault(TRUNCATES, MEAN, BYTES),
    "toward the zero point": Fault(
        flaws.steps(lambda x, t: np.trunc(x - t.zero_point) + t.zero_point), MEAN, BYTES
    ),
    "rounding up": Fault(flaws.steps(lambda x, _: np.ceil(x)), MEAN, BYTES),
    "a quarter added, not a half": Fault(flaws.steps(lambda x, _: np.floor(x + 0.25)), MEAN, BYTES),
    "half added to negatives": Fault(
        flaws.steps(lambda x, t: np.trunc(x - t.zero_point + 0.5) + t.zero_point), MEAN, BYTES
    ),
    "pooling truncates": Fault(
        flaws.only(lambda c: c.attrs["axes"] == (1, 2), TRUNCATES), MEAN, BYTES
    ),
    **{
        f"truncates where {low} ≤ n ≤ {high}": Fault(
            flaws.only(flaws.averages(low, high), TRUNCATES), MEAN, BYTES
        )
        for low, high in ((4, 4), (257, 2**31))
    },
    "wraps at 16 bits": Fault(
        Recipe(saturate=lambda x, *ends: np.clip(x.astype("i2"), *ends)), MEAN, BYTES
    ),
    "lowest value unused": Fault(
        Recipe(saturate=lambda x, low, high: np.clip(x, low + 1, high)), MEAN, BYTES
    ),
    "rounded before requantising": Fault(
        flaws.summed_as(lambda r: np.rint(r.mean(1)) * r.shape[1]), MEAN, BYTES
    ),
    "each axis rounded up at ties": Fault(
        flaws.axis_by_axis(lambda x: np.floor(x + 0.5)), MEAN, BYTES
    ),
    "each axis rounded to even": Fault(flaws.axis_by_axis(np.rint), MEAN, BYTES),
    "same scale, so same zero point": Fault(
        flaws.output_as_input(lambda s, t: s.scale == t.scale), MEAN, BYTES
    ),
    "nearly the same scale": Fault(
        flaws.output_as_input(
            lambda s, t: abs(s.scale - t.scale) < 1e-4 and s.zero_point == t.zero_point
        ),
        MEAN,
        BYTES,
    ),
    # Low precision
    "root one step short": Fault(Recipe(rsqrt=lambda x: newton_rsqrt(x, 1)), NORMS, F32),
    "a better estimate, one step short": Fault(
        Recipe(rsqrt=lambda x: newton_rsqrt(x, 1, bits=9)), NORMS, F32
    ),
    "root not refined": Fault(Recipe(rsqrt=lambda x: estimate(1 / np.sqrt(x), 10)), NORMS),
    "reciprocal one step short": Fault(
        Recipe(
            average=lambda _, r: in_order(r) * newton_reciprocal(F(r.shape[1]), 1),
            power=lambda base, y: newton_reciprocal(base**-y, 1),
        ),
        LRN + MEAN,
        F32,
    ),
    "power off by 1e-5": Fault(Recipe(power=lambda base, y: base**y * F(1 + 1e-5)), LRN, F32),
    "float16 power": Fault(Recipe(power=lambda base, y: half(base**y)), LRN),
    "float16 reciprocal count": Fault(
        Recipe(average=lambda _, r: in_order(r) * half(1 / r.shape[1])), IN + MEAN
    ),
    "folded in float16": Fault(
        Recipe(affine=lambda x, m, a, b: x * half(a) + half(b - m * a)), NORMS
    ),
    "float16 scale": Fault(Recipe(affine=lambda x, m, a, b: folded(x, m, half(a), b)), NORMS),
    "float16 stored toward zero": Fault(Recipe(store=flaws.toward_zero), ALL, F16),
    # State
    "count cached": Fault(flaws.cached_count(), IN + MEAN),
    "epsilon cached": Fault(flaws.cached_by_shape("epsilon"), NORMS),
    "exponent cached": Fault(flaws.cached_by_shape("beta"), LRN),
    # Special values
    "clamp drops NaN": Fault(DROPS_NAN, NORMS),
    "sum skips NaN": Fault(
        Recipe(total=lambda r: in_order(np.where(np.isnan(r), 0, r))), IN + MEAN
    ),
    "window skips NaN": Fault(Recipe(square=lambda x: np.fmax(x * x, 0)), LRN),
    "NaN leaks out of the window": Fault(Recipe(window=flaws.masked_by_product), LRN),
    "no variance gives zero": Fault(
        Recipe(
            affine=lambda x, m, a, b: np.where(
                (x == m).all(-1, keepdims=True) & (x.shape[-1] > 1), 0, (x - m) * a + b
            )
        ),
        IN,
    ),
    "infinity stored as the largest value": Fault(
        Recipe(
            store=lambda x, dtype: np.clip(x, np.finfo(dtype).min, np.finfo(dtype).max).astype(
                dtype
            )
        ),
        BN + MEAN,
    ),
    "float16 overflow saturates": Fault(
        Recipe(
            store=lambda x, dtype: np.where(np.isinf(x), x, np.clip(x, -65504, 65504)).astype(dtype)
        ),
        NORMS,
        F16,
    ),
    "float16 subnormals read as zero": Fault(
        Recipe(load=lambda x: np.where(abs(x) < 2**-14, 0, x).astype(F)), ALL, F16
    ),
}
