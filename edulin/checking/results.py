"""Judge weights that are a result and no history: a solver's, or the averaged or pocket weights."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from edulin.checking import candidates, conventions, report
from edulin.checking.readings import layouts, numbers
from edulin.checking.report import Report
from edulin.checking.rounding import blur_of
from edulin.checking.slips import Finding, named
from edulin.checking.watching import Watch
from edulin.data.arrays import Array, dense, with_column
from edulin.model import Model
from edulin.solvers.linear import joined
from edulin.solvers.optimum import best_weights
from edulin.trace import Trace

TOLERANCE = 1e-4  # of the largest weight: another solver stops at another point


def check_result(model: Model, weights: Any, biases: Any) -> Report:
    expected = joined(model.w, model.b)
    tables = list(_tables(model, weights, biases))
    if not tables:
        raise ValueError(
            f"No weights of the model's shape {model.w.shape} were found. Give your final weights, "
            "with the bias first, last or as biases=."
        )
    if any(_agree(expected, actual) or _is_as_good(model, actual) for actual in tables):
        return Report(True, "OK: the weights agree.")
    finding, actual = (
        None,
        min(tables, key=lambda each: np.nan_to_num(abs(each - expected).sum(), nan=np.inf)),
    )
    if not np.isfinite(actual).all():
        finding = named("not-finite")
    for other, words in _other_answers(model) if isinstance(model, Trace) else ():
        if matches := [each for each in tables if _agree(other, each)]:
            finding, actual = Finding("convention", words), matches[0]
            break
    lines = ["The final weights are wrong.", *report.side_by_side(expected, actual)]
    if isinstance(weights, Watch):
        lines.append("These are the nearest that were seen. To be sure, pass yours to check.")
    lines.append(report.conclusion(finding, expected, actual))
    code, slip = finding or ("unknown", None)
    return Report(False, "\n".join(lines), None, slip, expected, actual, code)


def _tables(model: Model, weights: Any, biases: Any) -> Iterator[Array]:
    shape, has_b = model.w.shape, bool(np.any(model.b))
    if isinstance(weights, Watch):
        set_in_the_block = [each for each in weights.variables.values() if each.times[-1] > 0]
        for choice in candidates.choices(set_in_the_block, [], shape):
            watched = candidates.Watched(*choice, [weights.time])
            yield from (table[0] for table in watched.tables(shape, model.schema))
        return
    W, B = numbers(weights, "weights"), None if biases is None else numbers(biases, "biases")
    lasts = [(W, B)]  # or it is a history, such as Newton's steps
    if W.ndim > 1 and (B is None or B.shape[:1] == W.shape[:1]):
        lasts.append((W[-1], None if B is None else B[-1]))
    for w, b in lasts:
        flat = w.reshape(1, -1), None if b is None else b.reshape(1, -1)
        yield from (table[0] for table in layouts(*flat, shape, model.schema, has_b))


def _agree(expected: Array, actual: Array) -> bool:
    room = TOLERANCE * abs(expected).max() + blur_of(actual, expected)
    return bool((abs(actual - expected) <= room).all())


def _is_as_good(model: Model, actual: Array) -> bool:
    """Where many weights reach the least J, as softmax's biases do, any of them is right."""
    if not isinstance(model, Trace):
        return False
    w, b = model.in_own_units(actual[..., :-1], actual[..., -1])
    least = model.own_problem.objective(*model.in_own_units(model.w, model.b))
    is_allowed = model.own_problem.has_bias or not np.any(b)
    return bool(
        is_allowed and least > 0 and model.own_problem.objective(w, b) <= least * (1 + 1e-9)
    )


def _other_answers(trace: Trace) -> Iterator[tuple[Array, str]]:
    """The optimum under each other convention for the penalty."""
    problem = trace.own_problem
    if not problem.is_penalised or problem.is_dual or problem.l1:
        return
    biases = [None, conventions.PENALISED_BIAS] if problem.has_bias else [None]
    _, *others = product([None, *conventions.penalty_factors(len(problem.y))], biases)
    for factor, bias in others:
        lam = (trace.options.lam or 0) * (factor.how["penalty"] if factor else 1)
        other = replace(problem, lam=lam, products=None)
        if bias:
            other = replace(other, X=with_column(dense(problem.X), True), has_bias=False)
        w, b = best_weights(other, precision=1e-14)
        w, b = (w[..., :-1], w[..., -1]) if bias else (w, b)
        call = conventions.call_for(trace.options, {"lam": f"{lam:.12g}"}, bias is not None)
        words = " ".join(each.words for each in (factor, bias) if each)
        yield joined(*trace.in_units_of_X(w, b)), f"{words} {conventions.RIGHT_FOR}\n  {call}"
