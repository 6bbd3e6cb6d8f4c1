"""J's second derivatives, and solving linear systems with them.

Here θ is w with b as its last entry, and z is a row with a last 1, or a last 0 if there is no bias.
"""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from edulin.data.arrays import EPSILON, Array, Weights, dense, slices
from edulin.data.space import Space
from edulin.data.whitening import whitened
from edulin.problem import Problem


def joined(w: Array, b: Any) -> Array:
    return np.concatenate([w, np.asarray(b)[..., None]], axis=-1)


def apart(theta: Array) -> Weights:
    return theta[..., :-1], theta[..., -1][()]


def weighted_gram(X: Array, weights: Array) -> Array:
    """Xᵀ·diag(weights)·X, a piece at a time so that the scaled rows stay in the cache."""
    d, roots = X.shape[1], np.sqrt(weights)[:, None]
    gram = np.zeros((d, d))
    for part in slices(len(X), max(2**16 // (d + 1), 2 * d)):
        scaled = X[part] * roots[part]
        gram += scaled.T @ scaled
    return gram


def hessian(problem: Problem, curvatures: Array | float) -> Array:
    """mean(curvature·z·zᵀ) plus the penalty, given the loss's curvature in each row or in all."""
    X, (n, d) = problem.X, problem.X.shape
    each, H = np.full(n, curvatures / n), np.zeros((d + 1, d + 1))
    H[:d, :d] = weighted_gram(X, each) if np.ndim(curvatures) else dense(X.T @ X) * each[0]
    H.flat[: d * (d + 2) : d + 2] += problem.lam
    if problem.has_bias:
        H[d, :d] = H[:d, d] = each @ X
        H[d, d] = each.sum()
    return H


def softmax_hessian(problem: Problem, p: Array) -> Array:
    """The Hessian of J for many classes, with a block for each pair, given their probabilities."""
    classes, size = p.shape[1], problem.X.shape[1] + 1
    H, unpenalised = np.zeros((classes, size, classes, size)), replace(problem, lam=0.0)
    for k, m in combinations(range(classes), 2):
        block = hessian(unpenalised, p[:, k] * p[:, m])
        H[k, :, m] = H[m, :, k] = -block
        H[k, :, k] += block
        H[m, :, m] += block
    # Adding the same to every class's unpenalised weight changes nothing. Make that cost a little.
    penalty, sizes = (
        np.append(problem.lam * np.ones(size - 1), 0),
        np.einsum("kjkj->j", H) / classes,
    )
    costs = np.kron(np.eye(classes), np.diag(penalty))
    costs += np.kron(np.ones((classes, classes)), np.diag(sizes * (penalty == 0)))
    return np.asarray(H.reshape(costs.shape) + costs)


def top_curvature(problem: Problem) -> float:
    """The largest eigenvalue of mean(z·zᵀ) plus the penalty: the squared loss's steepest bend."""
    X, (n, d) = problem.X, problem.X.shape
    if d < 300:
        return float(np.linalg.eigvalsh(hessian(problem, 1.0))[-1])
    direction, value = np.random.default_rng(0).normal(size=d + 1), 0.0
    for _ in range(300):  # power iteration
        w, b = apart(direction)
        s = (X @ w + b * problem.has_bias) / n
        direction = joined(s @ X + problem.lam * w, s.sum() * problem.has_bias)
        previous, value = value, float(np.linalg.norm(direction))
        if abs(value - previous) <= 1e-7 * value:
            break
        direction /= value
    return value


def solve(matrix: Array, right: Array) -> Array:
    """Solve a positive semi-definite system. An unknown whose row is all zero stays 0."""
    lengths = np.sqrt(matrix.diagonal())
    lengths[lengths == 0] = 1
    scaled = matrix / lengths / lengths[:, None]
    scaled.flat[:: len(scaled) + 1] = 1 + 4 * EPSILON  # never exactly singular
    return np.asarray(np.linalg.solve(scaled, right / lengths) / lengths)


def well_conditioned(problem: Problem, start: Array | None = None) -> tuple[Problem, Space, Array]:
    """The problem in a space where systems lose few digits, that space, and the Hessian there
    where the loss curves most. X is whitened only if it must be."""
    space, curvature = Space(problem.X, problem.lam), problem.rule.max_curvature
    n, d = problem.X.shape
    if d <= n:
        H = hessian(problem, curvature)
        if _is_well_conditioned(H if problem.has_bias else H[:d, :d]):
            return problem, space, H
    space = whitened(space, problem.has_bias, curvature, start=start)
    problem = replace(problem, X=space.X, lam=space.lam)
    return problem, space, hessian(problem, curvature)


def _is_well_conditioned(H: Array) -> bool:
    lengths = np.sqrt(H.diagonal())
    if not lengths.all():
        return False
    eigenvalues = np.linalg.eigvalsh(H / lengths / lengths[:, None])
    return bool(eigenvalues[0] > 1e-6 * eigenvalues[-1])


def least_squares(problem: Problem) -> Weights:
    """Where J's gradient is zero. J is a parabola, so one Newton step gets there."""
    problem, space, H = well_conditioned(problem)
    theta = np.zeros(len(H))
    for _ in range(2):  # the second step mends the rounding of the first
        theta -= solve(H, joined(*problem.gradient(*apart(theta))))
    return space.back(*apart(theta))
