"""The rate of each batch step, where `lr` is left out."""

from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.model import Problem
from edulin.solvers.linear import apart, joined
from edulin.solvers.newton import line_search


class LineSearch:
    """Barzilai and Borwein's rate, 1/(J's curvature along the last step), halved until J falls."""

    def __init__(self, problem: Problem, scale: float) -> None:
        self.problem, self.flat = problem, 1e-13 * scale
        self.lr = 1 / problem.rule.max_curvature
        self.gradient: Array | None = None  # before the last step

    def rate(self, w: Array, b: Any) -> float:
        """The rate for the step from (w, b), or 0 if J is flat there."""
        problem, s = self.problem, self.problem.scores(w, b)
        gradient = joined(*problem.gradient(w, b, s))
        if self.gradient is not None:
            change = self.gradient - gradient
            if (along := np.vdot(self.gradient, change)) > 0:
                self.lr *= float(along / np.vdot(change, change))
            else:
                self.lr *= 2
        self.gradient, direction = gradient, -self.lr * gradient
        steepness = float(np.vdot(gradient, gradient))
        if not steepness > self.flat:
            return 0.0
        moves = problem.scores(*apart(direction))
        share = line_search(problem, joined(w, b), s, direction, moves, self.lr * steepness, 1e-30)
        self.lr *= share
        return self.lr if share > 1e-30 else 0.0
