"""More functions of one element: signs and roundings, exp and its kin, and leaky rectifiers."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from optest.model.case import TensorInfo
from optest.model.types import ASYMMETRIC, FLOATS, Array
from optest.ops.elementwise.function_space import (
    Kinds,
    angles,
    any_reals,
    exponents,
    function_space,
    positives,
    roundable,
)
from optest.ops.elementwise.shared import exp_error
from optest.ops.elementwise.unary import SATURATED, erfc, pointwise_reference, unary
from optest.ops.rounding import Arithmetic, exact_where_special
from optest.ops.signature import Attr, Attrs, Expected, Input, Inputs, Operator, require

_Formula = Callable[[Array, Attrs, Arithmetic], Expected]


def _exactly(function: Callable[[Array], Array]) -> _Formula:
    return lambda x, attrs, arithmetic: Expected(function(x).astype(float), exact=True)


def exponential(y: Array, relative: Array, arithmetic: Arithmetic) -> Expected:
    """A result that is built as 2^n · p. That may stop at either edge of the normal range."""
    bound = exact_where_special(y, np.abs(y) * relative + 2 * arithmetic.smallest_normal)
    in_last_octave = (np.abs(y) > arithmetic.largest / 2) & (np.abs(y) <= arithmetic.largest)
    # As wide as the octave, which admits infinity but no NaN or other sign.
    octave = 2.0 ** math.floor(math.log2(arithmetic.largest))
    return Expected(y, np.where(in_last_octave, np.maximum(bound, octave), bound))


def _exp(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    x = np.clip(x, -SATURATED, SATURATED)
    return exponential(np.exp(x), exp_error(x, arithmetic), arithmetic)


def _log(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    """n · log 2 + p(m), where the polynomial's error near 1 is absolute."""
    y = np.log(x)
    return Expected(y, exact_where_special(y, (np.abs(y) + 1) * arithmetic.function))


def _wave(function: Callable[[Array], Array]) -> _Formula:
    """Range reduction rounds x up to twice, and the slope is at most 1.

    Far from zero that loses the phase, but a result still lies between −1 and 1.
    """

    def formula(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
        y = function(x)
        moved = np.minimum(2 * arithmetic.u * np.abs(x), 1 + np.abs(y))
        return Expected(y, exact_where_special(y, moved + arithmetic.function))

    return formula


def _erf(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    """A rational function, or 1 − p · exp(−x²), whose error is absolute."""
    return Expected(1 - erfc(x), arithmetic.function + arithmetic.division)


def _hard_swish(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    """Between its limits the gate may be x / 6 + ½, whose error is absolute.

    Otherwise an addition, a product and a division round the result, and 6x may overflow first.
    """
    y = np.asarray(x * np.clip(x + 3, 0, 6) / 6)
    rounded = arithmetic.division + 2 * arithmetic.u
    bound = rounded * (np.abs(y) + np.where(np.abs(x) < 3 + 6 * rounded, np.abs(x), 0))
    bound = exact_where_special(y, bound + 2 * arithmetic.underflow)
    # At −∞ the formula gives NaN and the limit is 0.
    return Expected(y, np.where(x == -np.inf, np.inf, arithmetic.unless_overflow(bound, 3 * x)))


def _leaky_relu(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    """Alpha may be rounded to the working type."""
    y = np.where(x < 0, attrs["alpha"] * x, x)
    return Expected(y, exact_where_special(y, np.where(x < 0, arithmetic.u * np.abs(y), 0)))


def _elu(x: Array, attrs: Attrs, arithmetic: Arithmetic) -> Expected:
    """exp(x) − 1 cancels near 0, so its error is absolute. Alpha and the product round too."""
    below, alpha = np.clip(x, -SATURATED, 0), attrs["alpha"]
    error = np.exp(below) * exp_error(below, arithmetic) + 3 * arithmetic.u
    return Expected(np.where(x < 0, alpha * np.expm1(below), x), (x <= 0) * abs(alpha) * error)


def _infer(inputs: Inputs, attrs: Attrs) -> dict[str, TensorInfo]:
    require(math.isfinite(attrs.get("alpha", 0)), "alpha must be finite")
    return {"output": inputs["input"].like()}


def _function(
    name: str,
    summary: str,
    formula: _Formula,
    dtypes: tuple[str, ...] = FLOATS,
    reals: Kinds = any_reals,
    alphas: dict[str, float] | None = None,
    aliases: tuple[str, ...] = (),
) -> Operator:
    """The first of `alphas` is the default."""
    is_quantised = ASYMMETRIC[0] in dtypes
    attrs = {}
    if alphas:
        attrs["alpha"] = Attr("float", next(iter(alphas.values())), "Finite.")
    return unary(
        name=name,
        summary=summary,
        inputs=unary.keywords["inputs"] if is_quantised else (Input("input", "Any rank."),),
        attrs=attrs,
        dtypes=dtypes,
        infer=_infer,
        reference=partial(pointwise_reference, formula),
        space=function_space(dtypes, reals, alphas or {}),
        requantises=is_quantised,
        aliases=aliases,
        suite=2,
    )


_REAL = (*FLOATS, *ASYMMETRIC)
_rounding = partial(_function, reals=roundable)

ABS = _function("abs", "|x|; int32 overflow is unspecified", _exactly(np.abs), (*_REAL, "int32"))
NEG = _function(
    "neg", "−x; int32 overflow is unspecified", _exactly(np.negative), (*FLOATS, "int32")
)
FLOOR = _rounding("floor", "the largest whole number that is not above x", _exactly(np.floor))
CEIL = _rounding("ceil", "the smallest whole number that is not below x", _exactly(np.ceil))
ROUND = _rounding("round", "the nearest whole number, ties to even", _exactly(np.rint))
EXP = _function("exp", "e to the power x", _exp, reals=exponents)
LOG = _function("log", "the natural logarithm; NaN below zero", _log, reals=positives)
SIN = _function("sin", "sin(x)", _wave(np.sin), reals=angles)
COS = _function("cos", "cos(x)", _wave(np.cos), reals=angles)
ERF = _function("erf", "erf(x)", _erf)
HARD_SWISH = _function(
    "hard_swish", "x · min(max(x + 3, 0), 6) / 6", _hard_swish, _REAL, aliases=("hardswish",)
)
LEAKY_RELU = _function(
    "leaky_relu",
    "x where it is not negative, otherwise alpha · x",
    _leaky_relu,
    _REAL,
    alphas={
        "alpha0p01": 0.01,
        "alpha0p2": 0.2,
        "steep": 1.5,
        "mirrored": -0.5,
        "alpha0": 0.0,
        "alpha0p125": 0.125,
    },
    aliases=("leakyrelu",),
)
ELU = _function(
    "elu",
    "x where it is not negative, otherwise alpha · (exp(x) − 1)",
    _elu,
    _REAL,
    alphas={"alpha1": 1.0, "alpha1p7": 1.7, "alpha0p1": 0.1, "mirrored": -0.5},
)
LOGICAL_NOT = _function(
    "logical_not", "not x", _exactly(np.logical_not), ("bool",), aliases=("not",)
)
