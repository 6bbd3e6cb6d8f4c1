"""Batch descent where `lr` is left out, so that each step must find its own rate."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.problem import Problem
from edulin.solvers.linear import apart, joined
from edulin.solvers.newton import line_search


def searched_steps(
    problem: Problem, w: Array, b: Any, flat: float
) -> Iterator[tuple[float, Array, Any]]:
    """Each step's rate and the weights after it, until J is flat.

    The rate is Barzilai and Borwein's, 1/(J's curvature along the last step), halved until J falls.
    """
    theta, s, lr = joined(w, b), problem.scores(w, b), 1 / problem.rule.max_curvature
    J, (uphill, gradient) = problem.objective(w, b, s), _slopes(problem, theta, s)
    while (steepness := float(np.vdot(uphill, gradient))) > flat:
        direction = -lr * uphill
        moves = problem.scores(*apart(direction))
        share, new_J = line_search(problem, theta, s, J, direction, moves, lr * steepness, 1e-30)
        if not new_J < J:
            return
        theta, s, J, lr = theta + share * direction, s + share * moves, new_J, share * lr
        yield lr, *apart(theta)

        new_uphill, new_gradient = _slopes(problem, theta, s)
        change = gradient - new_gradient
        along, size = np.vdot(uphill, change), np.vdot(uphill - new_uphill, change)
        lr *= float(along / size) if along > 0 and size > 0 else 2
        uphill, gradient = new_uphill, new_gradient


def _slopes(problem: Problem, theta: Array, s: Array) -> tuple[Array, Array]:
    """The way uphill, and J's gradient. They differ only in the dual form, where a row's pull moves
    just its own weight."""
    w, b = apart(theta)
    gradient = joined(*problem.gradient(w, b, s))
    if not problem.is_dual:
        return gradient, gradient
    return joined(problem.slopes(s).T + problem.lam * w, gradient[..., -1]), gradient
