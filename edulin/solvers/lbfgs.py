"""L-BFGS: Newton's method without a Hessian.

How the gradient changed over the last few steps tells how J curves along them. In all other
directions a fixed guess stands in for the inverse Hessian.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array, is_sparse
from edulin.model import Problem
from edulin.solvers.linear import apart, joined
from edulin.solvers.newton import line_search

MEMORY = 10
Guess = Callable[[Array], Array]  # multiplies a gradient by a rough inverse of the Hessian


class Point(NamedTuple):
    w: Array
    b: Any
    J: float
    decrement: float  # twice the fall in J that the step to here expected


def lbfgs(problem: Problem, w: Array, b: Any, guess: Guess) -> Iterator[Point]:
    """The points after each step from (w, b), for as long as J falls."""
    theta, s = joined(w, b), problem.scores(w, b)
    J, gradient = problem.objective(w, b, s), joined(*problem.gradient(w, b, s))
    history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    size = 1.0  # of the guess, as the latest step measured it
    while True:
        direction = -_times_inverse_hessian(gradient, history, guess, size)
        moves, decrement = problem.scores(*apart(direction)), -float(np.vdot(direction, gradient))
        rate = line_search(problem, theta, s, direction, moves, decrement, least=1e-12, J=J)
        step = rate * direction
        theta, s, before = theta + step, s + rate * moves, J
        J = problem.objective(*apart(theta), s)
        if not before > J:
            return
        yield Point(*apart(theta), J, decrement)
        previous, gradient = gradient, joined(*problem.gradient(*apart(theta), s))
        change = gradient - previous
        if (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
            size = curvature / float(np.vdot(change, guess(change)))


def _times_inverse_hessian(
    gradient: Array, history: deque[tuple[Array, Array, float]], guess: Guess, size: float
) -> Array:
    """Nocedal's two loops."""
    v, shares = gradient.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(np.vdot(step, v) / curvature)
        v -= shares[-1] * change
    v = size * guess(v)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        v += (share - np.vdot(change, v) / curvature) * step
    return v


def diagonal_guess(problem: Problem, curvature: float) -> Guess:
    """As if the centred columns were uncorrelated, and the loss curved alike in every row."""
    X, n = problem.X, problem.X.shape[0]
    means = np.ones(n) @ X / n * problem.has_bias
    squares = (
        np.bincount(X.indices, X.data**2, X.shape[1])
        if is_sparse(X)
        else np.einsum("ij,ij->j", X, X)
    )
    variances = np.maximum(squares / n - means**2, 1e-14 * squares / n)
    diagonal = curvature * variances + problem.lam
    diagonal[diagonal == 0] = 1

    def guess(gradient: Array) -> Array:
        in_w, in_b = apart(gradient)
        w = (in_w - np.multiply.outer(in_b, means)) / diagonal
        return joined(w, in_b / curvature - w @ means)

    return guess
