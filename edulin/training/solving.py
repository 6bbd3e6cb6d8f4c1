"""An exact solver from start to end."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from edulin.data.advice import Message, Spelling, option
from edulin.data.arrays import Array, Weights, dense, is_sparse, squared_lengths
from edulin.data.inputs import Data
from edulin.data.space import Space
from edulin.problem import Problem
from edulin.solvers import svm
from edulin.solvers.dual import (
    Primal,
    dual_ridge,
    kernel_svm,
    of_full_rank,
    of_low_rank,
    primal_of,
    suits_dual_ridge,
)
from edulin.solvers.linear import least_squares
from edulin.solvers.minimise import MOST_UNKNOWNS, Descent, descent_for, suits_newton
from edulin.solvers.newton import Step, runs_off, separates
from edulin.solvers.optimum import Optimum, scale_of
from edulin.training.diagnosis import ConvergenceWarning
from edulin.training.orders import Order
from edulin.training.record import Log, Record
from edulin.training.run import Run, problem_of, start_of
from edulin.training.schedules import Constant
from edulin.training.settings import Settings

PRECISION = 1e-10  # L-BFGS stops once J is about this near its minimum, as a share of `scale_of`
MOST_STEPS = 5000
MOST_CELLS = 100_000_000  # of sparse X, for the methods that must make it dense
SUCH_AS = Message(" such as ", option("lam", 0.01), ".")


class NoSolution(ValueError):
    """J has no minimum on these data with these settings."""


def _problem(settings: Settings, data: Data) -> Problem:
    y = data.y if data.row_weights is None else data.y[data.row_weights > 0]
    if settings.rule.classifies and data.has_bias and (y == y[0]).all():
        raise NoSolution("y has only one class, so no bias is the best. Give examples of both.")
    if settings.l1 and data.schema.kernel:
        raise ValueError(
            Message("A kernel has no weights for l1 to act on. Use ", option("lam"), ".")
        )
    problem = problem_of(settings.rule, data, Space(data.X, settings.lam or 0.0))
    return replace(problem, l1=settings.l1 or 0.0)


@np.errstate(all="ignore")
def regression_weights(settings: Settings, data: Data) -> Weights:
    problem = _problem(settings, data)
    if not problem.is_dual:
        return _least_squares(problem)
    primal = of_low_rank(problem)
    if primal is None and suits_dual_ridge(problem, problem.X.diagonal()):
        return dual_ridge(problem, problem.X)
    primal = primal or of_full_rank(problem)
    w, b = _least_squares(primal.problem)
    return primal.dual_weights(w, primal.at_optimum(w, b)), b


def _least_squares(problem: Problem) -> Weights:
    if suits_newton(problem) and not problem.l1:
        X = problem.X
        if X.shape[1] > X.shape[0] and suits_dual_ridge(problem, squared_lengths(X)):
            alpha, b = dual_ridge(problem, dense(X @ X.T))
            return alpha @ X, b
        return least_squares(replace(problem, X=dense(X)))
    descent = descent_for(problem)
    (w, b), steps = descent.start, 0
    for step in islice(_steps(descent, 1e-6 * PRECISION), MOST_STEPS):
        w, b, steps = step.w, step.b, steps + 1
    if steps == MOST_STEPS:
        _warn_unfinished()
    return descent.space.back(w, b)


def _steps(descent: Descent, precision: float) -> Iterator[Step]:
    return (
        descent.steps()
        if descent.by_newton
        else descent.until(precision * scale_of(descent.problem))
    )


def _warn_unfinished() -> None:
    words = f"L-BFGS did not reach the minimum in {MOST_STEPS:,} steps, since J is so flat. Raise "
    warnings.warn(Message(words, option("lam"), "."), ConvergenceWarning, stacklevel=9)


def svm_weights(settings: Settings, data: Data) -> tuple[Weights, Array]:
    """The weights, and α."""
    problem = _problem(settings, data)
    if problem.is_dual:
        found = kernel_svm(problem)
    else:
        require_small(problem, Spelling("train_svm", "the rule svm"))
        found = svm.soft_margin(problem) if problem.lam else svm.hard_margin(problem)
    if found is None:
        words = "No line separates these data, so there is no hard margin. "
        raise NoSolution(Message(words, "Pass a penalty for a soft one,", SUCH_AS))
    return found


def require_small(problem: Problem, instead: str | Spelling) -> None:
    n, d = problem.X.shape
    if min(n, d) > MOST_UNKNOWNS or (is_sparse(problem.X) and n * d > MOST_CELLS):
        words = (
            f"X is {n:,} x {d:,}. This is limited to {MOST_UNKNOWNS:,} rows or columns, whichever "
            f"are fewer, and for sparse X to {MOST_CELLS:,} cells. Use "
        )
        raise ValueError(Message(words, instead, "."))


@np.errstate(all="ignore")
def record_of_descent(settings: Settings, data: Data) -> Record:
    """Newton's method or L-BFGS, with every step."""
    problem, (w, b) = _problem(settings, data), start_of(settings, data)
    primal = None if not problem.is_dual else primal_of(problem)
    descent = (
        descent_for(primal.problem, (primal.weights(w), b))
        if primal
        else descent_for(problem, (w, b))
    )
    try:
        log, reason = _follow(descent, settings, keep_all=primal is not None)
    except np.linalg.LinAlgError:
        raise NoSolution(_lost_in_rounding(problem)) from None
    is_final = reason == "tolerance" and not settings.tol and descent.by_newton
    if is_final and descent.space.changes and not primal:
        _warn_if_not_level(problem, *descent.space.back(*log.checkpoints[len(log.rates)]))
    if primal:
        log, space = _in_dual_form(log, descent, primal, w), Space(problem.X, problem.lam)
    else:
        problem, space = descent.problem, descent.space
    if not descent.by_newton:
        title = settings.method.title.replace("Newton's method", "L-BFGS")
        settings = replace(settings, method=replace(settings.method, title=title))
    bias = data.has_bias if data.schema.ones is None else None
    settings, n = replace(settings, lam=settings.lam or 0.0, fit_intercept=bias), len(data.y)
    start = log.checkpoints[0]
    run = Run(
        settings, data, space, problem, Optimum(problem), Order("all", n, n), Constant(1), start
    )
    return Record(run, log, reason)


def _follow(descent: Descent, settings: Settings, keep_all: bool) -> tuple[Log, str]:
    problem, last = descent.problem, descent.start
    kept, rates, reason = {0: last}, list[float](), "tolerance"
    for step in _steps(descent, PRECISION):
        if len(rates) == (MOST_STEPS if settings.max_iter is None else settings.max_iter):
            reason = "budget"
            break
        if settings.max_iter is None and not (problem.is_penalised or problem.l1):
            _require_a_minimum(problem, step)
        move = descent.space.back(step.w - last[0], step.b - last[1]) if settings.tol else None
        last = step.w, step.b
        rates.append(step.rate)
        if keep_all or descent.by_newton or len(rates) * step.w.size < 2**22:
            kept[len(rates)] = last
        if move and np.sqrt(sum(np.vdot(part, part) for part in move)) < (settings.tol or 0):
            break
    if reason == "budget" and settings.max_iter is None:
        _warn_unfinished()
    return Log(np.array(rates), kept | {len(rates): last}, again=descent), reason


def _require_a_minimum(problem: Problem, step: Step) -> None:
    apart = separates(problem, step)
    if apart or runs_off(problem, step):
        but = (
            " (but for rows that lie on the line)" if problem.y.ndim == 1 else " (some classes are)"
        )
        words = (
            f"These data are linearly separable{'' if apart else but}, so the {problem.rule.name} "
            "loss has no minimum: it keeps falling as the weights grow. Pass a penalty,"
        )
        raise NoSolution(Message(words, SUCH_AS))


def _warn_if_not_level(problem: Problem, w: Array, b: Any) -> None:
    """At the minimum the rows' pulls cancel. A change of coordinates may have rounded some away."""
    sizes = abs(problem.slopes(problem.scores(w, b))).T @ abs(problem.X)
    slopes = abs(problem.gradient(w, b)[0]) - problem.l1
    if (slopes > 0.01 * sizes + 1e-6 * sizes.max(initial=0)).any():
        warnings.warn(_lost_in_rounding(problem), ConvergenceWarning, stacklevel=8)


def _lost_in_rounding(problem: Problem) -> str:
    return (
        "The minimum is lost in rounding, since the values in X differ so much in size. Look for "
        f"outliers, such as row {squared_lengths(problem.X).argmax()}. Before taking high powers, "
        "rescale the columns, or lower the degree."
    )


def _in_dual_form(log: Log, descent: Descent, primal: Primal, start: Array) -> Log:
    w, b = descent.space.back(*map(np.array, zip(*log.checkpoints.values(), strict=True)))
    dual = primal.dual_weights(w, primal.at_optimum(w[-1], b[-1]))
    dual[0] = start
    return Log(log.rates, dict(enumerate(zip(dual, b, strict=True))))
