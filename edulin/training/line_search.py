"""The rate of each batch step, where `lr` is left out."""

from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.problem import Problem
from edulin.solvers.linear import apart, joined
from edulin.solvers.newton import line_search


class LineSearch:
    """Barzilai and Borwein's rate, 1/(J's curvature along the last step), halved until J falls."""

    def __init__(self, problem: Problem, scale: float) -> None:
        self.problem, self.flat = problem, 1e-13 * scale
        self.lr = 1 / problem.rule.max_curvature
        self.last: tuple[Array, Array] | None = (
            None  # uphill and the gradient, before the last step
        )

    def rate(self, w: Array, b: Any) -> float:
        """The rate for the step from (w, b), or 0 if J is flat there."""
        problem, s = self.problem, self.problem.scores(w, b)
        uphill = gradient = joined(*problem.gradient(w, b, s))
        if problem.is_dual:  # in the dual form, a row's pull moves only its own weight
            uphill = joined(problem.slopes(s).T + problem.lam * w, gradient[..., -1])
        if self.last is not None:
            change = self.last[1] - gradient
            along, size = np.vdot(self.last[0], change), np.vdot(self.last[0] - uphill, change)
            self.lr *= float(along / size) if along > 0 and size > 0 else 2
        self.last, steepness = (uphill, gradient), float(np.vdot(uphill, gradient))
        if not steepness > self.flat:
            return 0.0
        direction, J = -self.lr * uphill, problem.objective(w, b, s)
        moves, slope = problem.scores(*apart(direction)), self.lr * steepness
        share, new_J = line_search(
            problem, joined(w, b), s, J, direction, moves, slope, least=1e-30
        )
        self.lr *= share
        return self.lr if new_J < J else 0.0
