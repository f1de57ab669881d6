"""The verdict on the outputs of one call."""

from collections.abc import Mapping

import numpy as np

from optest.judge.bias import find_bias, must_be_unbiased
from optest.judge.compare import STEP_SLACK, Comparison, compare, in_steps, within
from optest.judge.evidence import Evidence
from optest.judge.mismatch import describe
from optest.model.case import Case, TensorInfo
from optest.model.contract import Contract
from optest.model.judgement import Judgement, Mismatch
from optest.model.symptom import BEYOND_MEASURE, NO_DIAGNOSIS, Diagnosis, Kind, Pattern, Symptom
from optest.model.types import ALL_FLOATS, STORAGE, TYPES, Array
from optest.ops.evaluate import expect_nearest, round_to
from optest.ops.signature import Expected


def judge(
    case: Case,
    expected: Mapping[str, Expected],
    outputs: Mapping[str, Array],
    contract: Contract,
    *,
    unwritten: Mapping[str, Array] | None = None,
) -> Judgement:
    """`unwritten` marks the elements that the kernel left alone, which fail whatever they hold."""
    if problem := malformed(case, outputs):
        return Judgement(passed=False, message=problem, symptom=Symptom(kind=Kind.SHAPE))
    worst = 0.0
    if nearest := expect_nearest(case, outputs, contract):
        expected = {**expected, **nearest}
    with np.errstate(all="ignore"):
        for name, info in case.outputs.items():
            comparison = compare(info, expected[name], outputs[name], contract)
            worst = max(worst, comparison.worst_finite())
            untouched = unwritten.get(name) if unwritten else None
            if untouched is not None:
                untouched = untouched.reshape(comparison.share.shape)
                if untouched.any():
                    comparison.share[untouched] = np.inf
                    comparison = comparison._replace(worst=np.inf)
            if not comparison.passed:
                from optest.judge.diagnosis import diagnose

                mismatch = describe(name, info, comparison, comparison.wrong)
                evidence = Evidence(case, name, expected[name], comparison, contract)
                diagnosis = diagnose(evidence, untouched)
                return Judgement(
                    passed=False,
                    message=_summary(info, mismatch, "wrong"),
                    error=comparison.worst_finite() or None,
                    mismatch=mismatch,
                    symptom=_symptom(name, comparison, untouched, diagnosis),
                )
            rounds_to_nearest = must_be_unbiased(info, expected[name], contract)
            if rounds_to_nearest and (bias := find_bias(info, expected[name], comparison.got)):
                return _biased(name, info, comparison, *bias)
    return Judgement(passed=True, error=worst)


def judge_typed(
    case: Case,
    expected: Mapping[str, Expected],
    outputs: Mapping[str, Array],
    typed: Mapping[str, Array],
    contract: Contract,
    tolerance: tuple[float, float] | None,
) -> Judgement:
    """Checks the stored values typed in a spec, within the bound plus (atol, rtol) or NNAPI's."""
    if problem := malformed(case, outputs):
        return Judgement(passed=False, message=problem, symptom=Symptom(kind=Kind.SHAPE))
    worst = 0.0
    with np.errstate(all="ignore"):
        for name, values in _typed_or_as_right(case, typed, outputs, contract).items():
            info = case.outputs[name]
            exact = compare(info, expected[name], outputs[name], contract)
            values = np.reshape(values, exact.got.shape)
            atol, rtol = tolerance or TYPES[info.dtype].typed_tolerance
            if info.dtype in ALL_FLOATS:
                limit = np.where(np.isfinite(exact.expected), exact.limit, 0)
            else:
                limit = in_steps(info, expected[name])[1] + contract.quantised_steps - 1
                limit += STEP_SLACK
            limit += atol + rtol * np.abs(np.nan_to_num(values, posinf=0, neginf=0))
            bound = np.asarray(expected[name].bound)
            comparison = within(info, exact.got, values, limit, bound, contract)
            worst = max(worst, comparison.worst_finite())
            if not comparison.passed:
                mismatch = describe(name, info, comparison, comparison.wrong)
                message = _summary(info, mismatch, "unlike the typed values")
                return Judgement(
                    passed=False,
                    message=message,
                    error=worst,
                    mismatch=mismatch,
                    symptom=_symptom(name, comparison),
                )
    return Judgement(passed=True, error=worst)


def _typed_or_as_right(
    case: Case, typed: Mapping[str, Array], outputs: Mapping[str, Array], contract: Contract
) -> dict[str, Array]:
    """Where a typed value is one of several right answers, the kernel's choice takes its place."""
    found = dict(typed)
    if not (chosen := expect_nearest(case, outputs, contract)):
        return found
    stored = {name: x.reshape(outputs[name].shape) for name, x in typed.items()}
    stored = {name: x.astype(outputs[name].dtype) for name, x in stored.items()}
    meant = expect_nearest(case, {**outputs, **stored}, contract)
    for name in typed.keys() & chosen.keys() & meant.keys():
        info = case.outputs[name]
        is_right = stored[name] == round_to(info, meant[name].value)
        found[name] = np.where(is_right, round_to(info, chosen[name].value), stored[name]) * 1.0
    return found


def _symptom(
    name: str,
    comparison: Comparison,
    unwritten: Array | None = None,
    diagnosis: Diagnosis = NO_DIAGNOSIS,
) -> Symptom:
    wrong = comparison.wrong if unwritten is None else comparison.wrong & ~unwritten
    nans = wrong & (np.isnan(comparison.got) | np.isnan(comparison.expected))
    numbers = comparison.share[wrong & ~nans]
    is_unwritten = unwritten is not None and bool(unwritten.any())
    return Symptom(
        kind=Kind.UNWRITTEN if is_unwritten else Kind.NAN if nans.any() else Kind.VALUE,
        tensor=name,
        times_bound=min(float(numbers.max()), BEYOND_MEASURE) if numbers.size else None,
        also_nan=is_unwritten and bool(nans.any()),
        diagnosis=diagnosis,
    )


def malformed(case: Case, outputs: Mapping[str, Array]) -> str:
    for name, info in case.outputs.items():
        if name not in outputs:
            return f"output {name!r} is missing"
        got = outputs[name]
        if got.dtype != STORAGE[info.dtype]:
            return f"{name} has type {got.dtype}, not {STORAGE[info.dtype]}"
        if got.shape != info.shape:
            return f"{name} has shape {list(got.shape)}, not {list(info.shape)}"
    extra = [name for name in outputs if name not in case.outputs]
    return f"{case.op} has no output {extra[0]!r}" if extra else ""


def _summary(info: TensorInfo, mismatch: Mismatch, fault: str) -> str:
    worst = mismatch.worst[0]
    share = f" ({worst.error:.3g} times the bound)" if worst.error else ""
    return (
        f"{mismatch.wrong} of {info.size} elements {fault}; {mismatch.output}{list(worst.index)} "
        f"is {worst.got}, expected {worst.expected}{share}"
    )


def _biased(
    name: str, info: TensorInfo, comparison: Comparison, direction: str, misrounded: Array
) -> Judgement:
    mismatch = describe(name, info, comparison, misrounded)
    return Judgement(
        passed=False,
        message=f"{name} is biased: {mismatch.wrong} of {info.size} elements miss the nearest step",
        error=comparison.worst,
        mismatch=mismatch,
        symptom=Symptom(
            kind=Kind.VALUE,
            tensor=name,
            times_bound=comparison.worst,
            diagnosis=Diagnosis(Pattern.ROUNDING, direction),
        ),
    )
