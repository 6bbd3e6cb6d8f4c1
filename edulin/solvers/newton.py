"""Newton's method: θ ← θ − rate·inverse(Hessian)·gradient, with the rate halved until J falls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edulin import rules
from edulin.data.arrays import Array, Weights, dense
from edulin.model import Problem
from edulin.solvers.linear import apart, hessian, joined, solve, well_conditioned

MOST_STEPS = 500


class Step(NamedTuple):
    w: Array  # after it
    b: Any
    s: Array  # the scores after it
    rate: float
    moves: Array  # what the whole step, at rate 1, adds to each score
    decrement: float  # twice the fall in J that the whole step would bring if J were a parabola


def newton(problem: Problem, w: Array, b: Any, H: Array | None = None) -> Iterator[Step]:
    """The steps from (w, b), until they are lost in rounding. H is the Hessian there, if known."""
    assert problem.rule.curvature
    theta, s, drift = joined(w, b), problem.scores(w, b), 0.0
    patience = 0.2 if problem.X.size > 1e6 else 1e-6  # keep a Hessian until the scores move so far
    for _ in range(MOST_STEPS):
        if H is None or drift > patience:
            H, drift = hessian(problem, problem.rule.curvature(s)), 0.0
        gradient = joined(*problem.gradient(*apart(theta), s))
        direction = -solve(H, gradient)
        moves, decrement = problem.scores(*apart(direction)), -float(np.vdot(direction, gradient))
        furthest = float(abs(moves).max())
        # A step that moves no score by more than 1 is sure to lower J.
        rate = line_search(problem, theta, s, direction, moves, decrement, 1 / max(furthest, 1))
        theta, s, drift = theta + rate * direction, s + rate * moves, drift + rate * furthest
        yield Step(*apart(theta), s, rate, moves, decrement)
        if furthest * drift < 1e-11 or decrement < 1e-30:  # which bounds what error is left
            return


def line_search(
    problem: Problem,
    theta: Array,
    s: Array,
    direction: Array,
    moves: Array,
    slope: float,
    least: float,
    J: float | None = None,
) -> float:
    """Halve the rate, from 1, until J falls by some of what `slope` promises, or down to `least`.

    s are the scores at θ, and `moves` is what `direction` adds to them.
    """
    rate = 1.0
    while rate > least:
        J = problem.objective(*apart(theta), s) if J is None else J
        new_J = problem.objective(*apart(theta + rate * direction), s + rate * moves)
        if new_J <= J - 1e-4 * rate * slope:
            break
        rate /= 2
    return rate


def separates(problem: Problem, step: Step) -> bool:
    return bool((problem.y * step.s).min() > 1e-6)


def runs_off(problem: Problem, step: Step) -> bool:
    """J is flat, yet the steps go on: a line separates the data but for rows that lie on it."""
    furthest, worst = abs(step.moves).max(), (problem.y * step.moves).min()
    return bool(step.decrement < 1e-14 and furthest > 0.1 and worst > -1e-4 * furthest)


@np.errstate(all="ignore")
def separating_line(problem: Problem) -> Weights | None:
    """Weights that give every row a margin y·s of 1 or more, or None if there are none.

    Just then the logistic loss can fall to 0, and Newton's method soon finds out whether it does.
    """
    logistic = replace(problem, rule=rules.logistic, X=dense(problem.X), lam=0.0)
    logistic, space, H = well_conditioned(logistic)
    for step in newton(logistic, np.zeros(len(H) - 1), 0.0, H):
        if separates(logistic, step):
            least = (logistic.y * step.s).min()
            return space.back(step.w / least, step.b / least)
        # If no margin gains 1, the step's own weights on the rows are positive and balance them.
        if (logistic.y * step.moves).max() < 0.9 or runs_off(logistic, step):
            break
    return None
