"""Problems with a kernel, whose X is the Gram matrix G."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edulin.data.arrays import Array, Numbers, Weights
from edulin.problem import Problem
from edulin.solvers import svm
from edulin.solvers.linear import apart

MOST_PIVOTS = 600  # with a higher rank, factoring G at once is quicker than column by column


class Primal(NamedTuple):
    """The same problem on features F with F·Fᵀ = G, which any ordinary method can solve."""

    problem: Problem
    pivots: Array  # rows of F that make up a triangle

    def weights(self, dual_w: Array) -> Array:
        return np.asarray(dual_w @ self.problem.X)

    def dual_weights(self, w: Array, near: Array) -> Array:
        """Many dual weights give these. Take `near`, and mend it on the pivots."""
        F, dual_w = self.problem.X, np.broadcast_to(near, (*w.shape[:-1], near.shape[-1])).copy()
        missing = (w - self.weights(dual_w)).reshape(-1 if w.size else 0, F.shape[1])
        dual_w[..., self.pivots] += np.linalg.solve(F[self.pivots].T, missing.T).T.reshape(w.shape)
        return dual_w

    def at_optimum(self, w: Array, b: Numbers) -> Array:
        """The dual weights that a gradient of 0 calls for: pull/(n·lam)."""
        slopes = self.problem.slopes(self.problem.scores(w, b)).T
        return -slopes / self.problem.lam if self.problem.lam else 0 * slopes


def primal_of(problem: Problem) -> Primal:
    return of_low_rank(problem) or of_full_rank(problem)


def of_full_rank(problem: Problem) -> Primal:
    return Primal(replace(problem, X=_cholesky(problem.X), gram=None), np.arange(len(problem.X)))


def of_low_rank(problem: Problem) -> Primal | None:
    """By Cholesky's method, always on the row that is least explained so far, until all are."""
    G, n = problem.X, len(problem.X)
    left, F, pivots = G.diagonal().copy(), np.zeros((min(n, MOST_PIVOTS), n)), list[int]()
    rounding = _rounding(G)
    while left[i := int(left.argmax())] > rounding:
        if (k := len(pivots)) == len(F):
            return None
        F[k] = (G[i] - F[:k, i] @ F[:k]) / np.sqrt(left[i])
        left -= F[k] ** 2
        left[i] = 0
        pivots.append(i)
    F = F[: len(pivots)].T.copy()
    return Primal(replace(problem, X=F, gram=None), np.array(pivots, np.intp))


def _rounding(G: Array) -> float:
    return float(1e-14 * len(G) ** 0.5 * G.diagonal().max())


def _cholesky(G: Array) -> Array:
    G = G.copy()
    G.flat[:: len(G) + 1] += 10 * _rounding(G)
    try:
        return np.linalg.cholesky(G)
    except np.linalg.LinAlgError:
        raise ValueError(
            "This function is no kernel: its Gram matrix has a negative eigenvalue. "
            'Use a kernel such as Kernel("rbf").'
        ) from None


def dual_ridge(problem: Problem, G: Array) -> Weights:
    """Least squares with a penalty, from the rows' Gram matrix G. Gives α and b, where w = Σ α·x.

    J's gradient is 0 where n·lam·α = c·(y − G·α − b) in each row, and with a bias Σα = 0.
    """
    n = len(G)
    system = np.pad(problem.weighted(G), [0, 1])
    system[range(n), range(n)] += n * problem.lam
    if problem.has_bias:
        system[:n, n], system[n, :n] = problem.weighted(np.ones(n)), 1
    else:
        system[n, n] = 1
    return apart(np.linalg.solve(system, np.append(problem.weighted(problem.y), 0)))


def suits_dual_ridge(problem: Problem, lengths: Array) -> bool:
    """Is the penalty large enough beside these ‖x‖² for that system to lose few digits?"""
    return bool(problem.weighted(lengths).mean() < 1e7 * problem.lam)


def kernel_svm(problem: Problem) -> tuple[Weights, Array] | None:
    """The dual weights α·y and b, and α; or None if lam is 0 and nothing separates the data."""
    uses_all = problem.row_weights is None or problem.row_weights.all()
    if problem.has_bias and uses_all and (found := _smo(problem)):
        return found, found[0] * problem.y + 0.0
    primal = primal_of(problem).problem
    solved = svm.soft_margin(primal) if problem.lam else svm.hard_margin(primal)
    return solved and ((solved[1] * problem.y, solved[0][1]), solved[1])


def _smo(problem: Problem) -> Weights | None:
    """Platt's method: move weight between the two rows that gain most, over and over.

    It soon finds which rows lie on the margin, but crawls where C is large. Then it gives None.
    """
    G, y, n = problem.X, problem.y, len(problem.y)
    cost = problem.weighted(np.full(n, 1 / (n * problem.lam) if problem.lam else np.inf))
    lowest, highest = np.where(y > 0, 0, -cost), np.where(y > 0, cost, 0)
    w, errors, diagonal = np.zeros(n), y.copy(), G.diagonal().copy()  # errors = y − G·w
    cannot_rise, cannot_fall = np.where(y > 0, 0, -np.inf), np.where(y > 0, np.inf, 0)
    tolerance = 1e-2
    for _ in range(10 * n + 200):
        i = (errors + cannot_rise).argmax()
        gains = np.maximum(errors[i] - errors - cannot_fall, 0)
        curvatures = np.maximum(diagonal + (diagonal[i] - 2 * G[i]), 1e-12)
        j = (gains * gains / curvatures).argmax()
        if gains[j] < tolerance and gains.max() < tolerance:
            if found := _on_the_margin(problem, w, lowest, highest):
                return found
            tolerance /= 4
        move = min(gains[j] / curvatures[j], highest[i] - w[i], w[j] - lowest[j])
        errors -= move * (G[i] - G[j])
        for k, change in ((i, move), (j, -move)):
            w[k] = min(max(w[k] + change, lowest[k]), highest[k])
            cannot_rise[k] = 0 if w[k] < highest[k] else -np.inf
            cannot_fall[k] = 0 if w[k] > lowest[k] else np.inf
    return None


def _on_the_margin(problem: Problem, w: Array, lowest: Array, highest: Array) -> Weights | None:
    """Put the rows whose α is between its bounds exactly on the margin, if that is the optimum."""
    G, y, w = problem.X, problem.y, w.copy()
    free, errors = (lowest < w) & (w < highest), y - G @ w
    if free.any():
        system = np.pad(G[np.ix_(free, free)], [0, 1], constant_values=1)
        system[-1, -1] = 0
        system.flat[:: len(system) + 1] += 1e-13 * G.diagonal().max() * (system.diagonal() != 0)
        w[free] += np.linalg.solve(system, np.append(errors[free], -w.sum()))[:-1]
        errors = y - G @ w
    # A row whose weight could rise has an error of at most b, and one that could fall at least b.
    least_b, most_b = (
        errors[w < highest].max(initial=-np.inf),
        errors[w > lowest].min(initial=np.inf),
    )
    if (w < lowest).any() or (w > highest).any() or not least_b < most_b + 1e-9:
        return None
    return w, (least_b + most_b) / 2
