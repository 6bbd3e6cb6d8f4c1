"""An exact solver from start to end."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from edulin.data.advice import ConvergenceWarning, Message, Spelling, option
from edulin.data.arrays import Array, Numbers, Weights, dense, is_sparse, squared_lengths
from edulin.data.inputs import Data
from edulin.data.scaling import Scaling
from edulin.options.settings import Settings
from edulin.problem import Problem, problem_of
from edulin.solvers import svm
from edulin.solvers.dual import (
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
from edulin.solvers.optimum import scale_of

PRECISION = 1e-10  # L-BFGS stops once J is about this near its minimum, as a share of `scale_of`
MOST_STEPS = 5000
MOST_CELLS = 100_000_000  # of sparse X, for the methods that must make it dense
MOST_LISTED = 2**22  # weights, over all the steps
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
    problem = problem_of(settings.rule, data, Scaling(data.X, settings.lam or 0.0))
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
        _warn_unfinished(stacklevel=9)
    return descent.scaling.back(w, b)


def _steps(descent: Descent, precision: float) -> Iterator[Step]:
    return (
        descent.steps()
        if descent.by_newton
        else descent.until(precision * scale_of(descent.problem))
    )


def _warn_unfinished(stacklevel: int) -> None:
    words = f"L-BFGS did not reach the minimum in {MOST_STEPS:,} steps, since J is so flat. Raise "
    warnings.warn(Message(words, option("lam"), "."), ConvergenceWarning, stacklevel=stacklevel)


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


class Solution(NamedTuple):
    """The steps of Newton's method or L-BFGS, in the units of the problem."""

    problem: Problem
    weights: Iterable[Weights]  # at the start and after each step
    start: Weights
    end: Weights
    rates: list[float]
    stop_reason: str
    by_newton: bool


@dataclass(frozen=True)
class SolvedAgain:
    """Stands for a list of weights that is too large to keep."""

    descent: Descent

    def __iter__(self) -> Iterator[Weights]:
        yield self.descent.scaling.back(*self.descent.start)
        for step in self.descent.steps():
            yield self.descent.scaling.back(step.w, step.b)


@np.errstate(all="ignore")
def descend_exactly(settings: Settings, data: Data) -> Solution:
    problem, start = _problem(settings, data), settings.start_for(data)
    primal = primal_of(problem) if problem.is_dual else None
    if primal:
        descent = descent_for(primal.problem, (primal.weights(start[0]), start[1]))
    else:
        descent = descent_for(problem, start)
    back = descent.scaling.back
    most = MOST_STEPS if settings.max_iter is None else settings.max_iter
    weights, rates, reason = [back(*descent.start)], list[float](), "tolerance"
    try:
        for step in _steps(descent, PRECISION):
            if len(rates) == most:
                reason = "budget"
                break
            if settings.max_iter is None and not (problem.is_penalised or problem.l1):
                _require_a_minimum(descent.problem, step)
            (old_w, old_b), (w, b) = weights[-1], back(step.w, step.b)
            if len(rates) * w.size > MOST_LISTED and not primal:  # the dual form needs them all
                del weights[1:]
            weights.append((w, b))
            rates.append(step.rate)
            if settings.tol and np.linalg.norm(np.append(w - old_w, b - old_b)) < settings.tol:
                break
    except np.linalg.LinAlgError:
        raise NoSolution(_lost_in_rounding(problem)) from None

    if reason == "budget" and settings.max_iter is None:
        _warn_unfinished(stacklevel=8)
    is_final = reason == "tolerance" and not settings.tol and descent.by_newton
    if primal:
        all_w, all_b = map(np.array, zip(*weights, strict=True))
        dual_w = primal.dual_weights(all_w, primal.at_optimum(all_w[-1], all_b[-1]))
        dual_w[0] = start[0]
        weights = list(zip(dual_w, all_b, strict=True))
    elif is_final and descent.scaling.changes_X:
        _warn_if_not_level(problem, *weights[-1])
    each = weights if len(weights) > len(rates) else SolvedAgain(descent)
    return Solution(problem, each, weights[0], weights[-1], rates, reason, descent.by_newton)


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


def _warn_if_not_level(problem: Problem, w: Array, b: Numbers) -> None:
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
