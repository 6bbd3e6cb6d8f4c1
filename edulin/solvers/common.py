"""What the exact solvers share: their size limit, and coordinates that are safe to solve in."""

from dataclasses import replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array, is_sparse, with_column
from edulin.data.inputs import Data, read_data
from edulin.data.space import Space, in_basis, rescaled
from edulin.preconditioning import on_weights

MOST_COLUMNS = 4000  # the work grows as d³
MOST_CELLS = 100_000_000  # of sparse X, which is made dense
EPSILON = np.finfo(float).eps


def read_dense(X: Any, y: Any, classifies: bool, fit_intercept: bool | None, instead: str) -> Data:
    data = read_data(X, y, classifies, fit_intercept)
    n, d = data.shape
    if d > MOST_COLUMNS or (is_sparse(data.Z) and n * d > MOST_CELLS):
        raise ValueError(
            f"X is {n:,} x {d:,}. Exact answers are limited to {MOST_COLUMNS:,} columns, and for "
            f"sparse X to {MOST_CELLS:,} cells. Use {instead}."
        )
    return replace(data, Z=data.Z.toarray()) if is_sparse(data.Z) else data


def require_both_classes(data: Data) -> None:
    if data.has_bias and abs(data.y.sum()) == len(data.y):
        raise ValueError("y has only one class, so no bias is the best. Give examples of both.")


def well_shaped(data: Data, lam: float) -> tuple[Space, Array]:
    """A space in which the normal equations lose few digits, and its ZᵀZ/n."""
    n, d = data.shape
    if lam and d > n:
        narrow, span = in_row_space(data)
        space, gram = well_shaped(narrow, lam)
        centre = None if space.centre is None else span @ space.centre
        basis = span if space.basis is None else span @ space.basis
        return replace(space, centre=centre, basis=basis), gram
    for centred in (False, True)[: 1 + data.has_bias]:  # centre only if it is needed
        space = rescaled(data, standardize=False, centred=centred)
        if lam or d <= n:
            gram = space.Z.T @ space.Z / n
            if _is_round(space, gram + np.diag(penalty_of(space, lam)), d + data.has_bias):
                return space, gram
    space = in_basis(space, _independent_directions(space, lam), lam, data.has_bias)
    return space, space.Z.T @ space.Z / n


def _is_round(space: Space, curvature: Array, size: int) -> bool:
    lengths = np.sqrt(curvature.diagonal()[:size])
    if not lengths.all() or _noise(space, lengths[: len(curvature) - 1]) > 1e-6:
        return False
    spreads = np.linalg.eigvalsh(curvature[:size, :size] / lengths / lengths[:, None])
    return bool(spreads[0] > 1e-6 * spreads[-1])


def _noise(space: Space, lengths: Array) -> float:
    """The rounding in the centred columns, relative to their size. Large offsets raise it."""
    return float(EPSILON * (1 if space.centre is None else 1 + abs(space.centre / lengths).max()))


def _independent_directions(space: Space, lam: float) -> Array:
    """A basis that whitens X, from its SVD. It leaves out the directions that change no score,
    so that of all the best weights we find the shortest."""
    X = space.Z[:, :-1]
    n, d = X.shape
    X = X if space.centre is None else X - X.mean(axis=0)  # again: the first means were rounded
    lengths = np.sqrt(np.einsum("ij,ij->j", X, X) / n + lam)
    unused = lengths == 0
    lengths[unused] = abs(X).max() or 1.0
    scaled = (np.vstack([X, np.sqrt(n * lam) * np.eye(d)]) if lam else X) / lengths
    triangle = np.linalg.qr(scaled, mode="r") if len(scaled) > d else scaled
    _, spreads, axes = np.linalg.svd(triangle / np.sqrt(n), full_matrices=False)
    noise = _noise(space, np.where(unused, np.inf, lengths))
    kept = spreads > max(EPSILON * max(n, d) * spreads[0], 0 if lam else 4 * noise)
    basis: Array = axes[kept].T / spreads[kept] / lengths[:, None]
    if kept.sum() < d:
        row_space = np.linalg.qr(axes[kept].T * lengths[:, None])[0]
        basis = row_space @ (row_space.T @ basis)
    return basis


def penalty_of(space: Space, lam: float) -> Array:
    return on_weights(space.penalty(lam), space.Z.shape[1])


def in_row_space(data: Data) -> tuple[Data, Array]:
    """Penalised weights are a sum of rows. With fewer rows than columns, work in their span."""
    span = np.linalg.qr(data.X.T)[0]
    return replace(data, Z=with_column(data.X @ span, data.has_bias)), span


def solve(matrix: Array, right: Array) -> Array:
    """Solve a positive semi-definite system. An unknown whose row is all zero stays 0."""
    lengths = np.sqrt(matrix.diagonal())
    lengths[lengths == 0] = 1
    scaled = matrix / lengths / lengths[:, None]
    scaled.flat[:: len(scaled) + 1] = 1 + 4 * EPSILON  # never exactly singular
    return np.asarray(np.linalg.solve(scaled, right / lengths) / lengths)
