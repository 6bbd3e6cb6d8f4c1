"""How far are a run's weights from the optimum? The answer is how much lower J can go."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Weights, dense
from edulin.model import Problem
from edulin.solvers.lbfgs import Point, diagonal_guess, lbfgs
from edulin.solvers.linear import well_conditioned
from edulin.solvers.newton import newton
from edulin.solvers.svm import soft_margin

QUICK = 3e8  # n·d·min(n, d) for a problem that an exact method solves in well under a second


class Optimum:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def lowest(self) -> float:
        problem = replace(self.problem, X=dense(self.problem.X))
        return float(problem.objective(*best_weights(problem, 1e-7 * self.scale)))

    @cached_property
    def scale(self) -> float:
        """What a difference in J is judged against: the J of a model that knows nothing."""
        rule, y = self.problem.rule, self.problem.y
        centre = 0.0 if rule.classifies else y.mean()
        knowing_nothing, zero = (rule.loss(np.full(y.shape, s), y).mean() for s in (centre, 0.0))
        return float(max(knowing_nothing, 1e-20 * zero))

    def distance(self, w: Array, b: Any, enough: float) -> float:
        """J − min J. Where finding that would be slow, only whether it is under `enough`."""
        problem, (n, d) = self.problem, self.problem.X.shape
        J = float(problem.objective(w, b))
        if enough >= J or not np.isfinite(J):  # J is never negative
            return J
        if n * d * min(n, d) <= QUICK:
            return J - self.lowest
        fall = 0.0
        for point in _until_flat(problem, w, b, enough / 10):
            if (fall := J - point.J) > enough:
                break
        return fall


def best_weights(problem: Problem, precision: float) -> Weights:
    """For dense X: weights whose J is within about `precision` of the least that it can near."""
    if problem.rule.curvature is None:
        return soft_margin(problem)[0]
    problem, space, H = well_conditioned(problem)
    for step in newton(problem, np.zeros(len(H) - 1), 0.0, H):
        if step.decrement < precision:
            break
    return space.back(step.w, step.b)


def _until_flat(problem: Problem, w: Array, b: Any, precision: float) -> Iterator[Point]:
    """L-BFGS from (w, b), until three steps together lower J by less than `precision`."""
    recent = deque([problem.objective(w, b)], maxlen=3)
    guess = diagonal_guess(problem, problem.rule.max_curvature or 1.0)
    for point in islice(lbfgs(problem, w, b, guess), 1000):
        yield point
        if len(recent) == 3 and recent[0] - point.J < precision:
            return
        recent.append(point.J)
