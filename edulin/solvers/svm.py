"""The exact linear SVM, by a primal-dual interior-point method.

With a = y·z for each row and C = 1/(n·lam), J is least where ½‖w‖² + C·Σξ is, subject to
a·θ + ξ − 1 = t and t, ξ ≥ 0. At the optimum w = Σ α·y·x with 0 ≤ α ≤ C, α·t = 0 and
(C − α)·ξ = 0. Newton steps drive those two products to 0 while all four factors stay positive.
"""

from typing import Any

import numpy as np

from edulin import rules
from edulin.data.arrays import Array, read_only
from edulin.data.inputs import Data
from edulin.data.space import rescaled
from edulin.data.values import number
from edulin.model import Model
from edulin.solvers.common import in_row_space, read_dense, require_both_classes, solve
from edulin.solvers.newton import newton, weighted_gram


class ExactSVM(Model):
    """A `Model` with its dual solution: w = Σ alpha·y·x."""

    alpha: Array  # for every row
    support: Array  # the numbers of the rows whose alpha is above 0


def solve_svm(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> ExactSVM:
    """The minimiser of J for the hinge loss. `lam=0` is the hard margin; otherwise C = 1/(n·lam).

    >>> svm = solve_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> svm, svm.alpha
    (Model(w=(0.5, 0.5), b=-2, rule='hinge'), array([0.25, 0.  , 0.25]))
    """
    lam = number("lam", lam)
    data = read_dense(X, y, True, fit_intercept, instead="train_svm")
    require_both_classes(data)
    weights, alpha = _solve(data, 1 / (len(data.y) * lam) if lam else _hard_margin_cost(data))
    svm = ExactSVM(weights[:-1], weights[-1], rules.hinge, classes=data.classes, names=data.names)
    vars(svm).update(alpha=read_only(alpha), support=read_only(np.flatnonzero(alpha)))
    return svm


def _hard_margin_cost(data: Data) -> float:
    """A C that no α reaches: Σα = ‖w‖² at the optimum, and any separating line bounds that."""
    space, path, _, ending = newton(data, 0.0, only_ending=True)
    if ending != "separable":
        raise ValueError(
            "No line separates these data, so there is no hard margin. "
            "Pass a penalty for a soft one, such as lam=0.01."
        )
    w = space.to_model(path[-1])[:-1] / (data.y * (space.Z @ path[-1])).min()
    return 2 * float(w @ w)


@np.errstate(all="ignore")
def _solve(data: Data, cost: float) -> tuple[Array, Array]:
    if data.shape[1] > len(data.y):
        narrow, span = in_row_space(data)
        weights, alpha = _solve(narrow, cost)
        return np.append(span @ weights[:-1], weights[-1]), alpha
    space, d = rescaled(data, standardize=False, centred=True), data.shape[1]
    A = space.Z[:, : d + data.has_bias] * data.y[:, None]
    size = float(np.sqrt(np.einsum("ij,ij->", A[:, :d], A[:, :d]) / len(A))) or 1.0
    A[:, :d] /= size  # rows of length about 1
    penalised, cost = (np.arange(A.shape[1]) < d) * 1.0, cost * size**2
    theta, alpha = _polish(A, penalised, cost, *_interior_point(A, penalised, cost))
    weights = np.append(theta[:d] / size, theta[d] if data.has_bias else 0)
    return space.to_model(weights), alpha / size**2


def _interior_point(A: Array, penalised: Array, cost: float) -> tuple[Array, Array, Array]:
    """θ, the slacks (t, ξ) and their prices (α, C − α), very near the optimum."""
    theta, slacks, prices = (
        np.zeros(A.shape[1]),
        np.ones((2, len(A))),
        np.full((2, len(A)), cost / 2),
    )
    slacks[1] = 2
    for _ in range(200):
        gap = np.vdot(slacks, prices)
        if gap < 1e-15 * (penalised @ theta**2 / 2 + cost * slacks[1].sum()):
            break
        moves = _newton_step(A, penalised, theta, slacks, prices, gap)
        if not all(np.isfinite(move).all() for move in moves):
            break
        rate = min(1.0, 0.995 * _room(slacks, prices, *moves[1:]))
        theta, slacks, prices = (
            theta + rate * moves[0],
            slacks + rate * moves[1],
            prices + rate * moves[2],
        )
    return theta, slacks, prices


def _newton_step(
    A: Array, penalised: Array, theta: Array, slacks: Array, prices: Array, gap: float
) -> tuple[Array, Array, Array]:
    """Mehrotra's step: see how far a plain Newton step would get, then aim accordingly."""
    ratios = slacks / prices
    weights = 1 / (ratios[0] + ratios[1])
    curvature = weighted_gram(A, weights) + np.diag(penalised)
    shortfall = 1 + slacks[0] - slacks[1] - A @ theta

    def towards(wanted: Array) -> tuple[Array, Array, Array]:
        """`wanted` is the change in slacks·prices, divided by the prices."""
        push = weights * (shortfall + wanted[0] - wanted[1])
        d_theta = solve(curvature, (prices[0] + push) @ A - penalised * theta)
        d_prices = (push - weights * (A @ d_theta)) * [[1.0], [-1.0]]
        return d_theta, wanted - ratios * d_prices, d_prices

    _, d_slacks, d_prices = towards(-slacks)
    rate = min(1.0, _room(slacks, prices, d_slacks, d_prices))
    left = np.vdot(slacks + rate * d_slacks, prices + rate * d_prices) / gap
    return towards((left**3 * gap / slacks.size - rate * d_slacks * d_prices) / prices - slacks)


def _room(slacks: Array, prices: Array, d_slacks: Array, d_prices: Array) -> float:
    """The longest step that leaves all of them positive."""
    return float(1 / max(-(d_slacks / slacks).min(), -(d_prices / prices).min(), 1e-9))


def _polish(
    A: Array, penalised: Array, cost: float, theta: Array, slacks: Array, prices: Array
) -> tuple[Array, Array]:
    """Now that it is clear which rows lie on the margin, put them exactly there."""
    outside, inside = slacks[0] > prices[0] / prices[0].max(), slacks[1] > prices[1] / cost
    for _ in range(10):
        guess = np.where(outside, 0.0, np.where(inside, cost, prices[0]))
        exact, alpha = _on_the_margin(A, penalised, theta, guess, ~(outside | inside))
        margins, dust = A @ exact, 1e-11 * alpha.max()
        if max(-alpha.min(), alpha.max() - cost) > dust:  # it was not so clear: sort again
            outside, inside = outside | (alpha < -dust), inside | (alpha > cost + dust)
        elif (wrong := np.where(outside, 1 - margins, inside * (margins - 1)) > 1e-9).any():
            outside, inside = outside & ~wrong, inside & ~wrong
        else:
            on_margin = abs(margins[~(outside | inside)] - 1).max(initial=0) < 1e-8
            unbalanced = abs(penalised * exact - alpha @ A).max() / (alpha @ abs(A)).max()
            if on_margin and unbalanced < 1e-9:
                return exact, np.where(alpha < dust, 0.0, np.minimum(alpha, cost))
            break
    return theta, np.where(prices[0] < 1e-7 * prices[0].max() * slacks[0], 0.0, prices[0])


def _on_the_margin(
    A: Array, penalised: Array, theta: Array, alpha: Array, on: Array
) -> tuple[Array, Array]:
    """The least change to θ and α[on] that gives those rows a margin of 1, and w = Σ α·y·x."""
    left, spreads, axes = np.linalg.svd(A[on], full_matrices=False)
    kept = spreads > 1e-10 * spreads.max(initial=0)
    left, spreads, axes = left[:, kept], spreads[kept], axes[kept]
    theta = theta + (left.T @ (1 - A[on] @ theta) / spreads) @ axes
    free = np.eye(len(theta)) - axes.T @ axes  # the moves that keep those margins
    pulled = free @ (alpha @ A - penalised * theta)
    theta += free @ np.linalg.lstsq(free * penalised @ free + axes.T @ axes, pulled, rcond=1e-13)[0]
    alpha[on] += left @ (axes @ (penalised * theta - alpha @ A) / spreads)
    return theta, alpha
