"""Coordinates in which J is the same function, but one learning rate suits every direction."""

from dataclasses import replace

import numpy as np

from edulin.data.arrays import Array, Matrix, dense, is_sparse, squared_lengths, with_column
from edulin.data.inputs import Data
from edulin.data.space import Space, in_basis

WIDEST = 1000  # with more columns, whitening would cost more than it saves


def can_whiten(Z: Matrix) -> bool:
    return not is_sparse(Z) and Z.shape[1] <= WIDEST + 1


def dense_if_narrow(data: Data) -> Data:
    """A sparse table with few columns is hardly larger dense, and then it can be whitened."""
    n, d = data.shape
    narrow = is_sparse(data.Z) and d <= min(WIDEST, n / 5) and n * d <= max(4 * data.Z.nnz, 2e6)
    return replace(data, Z=dense(data.Z)) if narrow else data


def is_uneven(Z: Matrix, lam: float, has_bias: bool) -> bool:
    """Is J so much steeper one way than another that no single rate would do?"""
    if not can_whiten(Z):
        return True
    spreads = np.linalg.eigvalsh(_curvature(Z, lam))[0 if has_bias else 1 :]
    return bool(spreads[-1] > 30 * spreads[0])


def without_outliers(Z: Matrix) -> Array | None:
    """Z with its outliers clipped, or None if they do not dominate any column."""
    if is_sparse(Z) or Z.shape[1] > 100:
        return None
    some = Z[:: 1 + len(Z) // 2000]
    low, high = np.quantile(some, [0.1, 0.9], axis=0)
    spread = np.where(high > low, high - low, np.inf)
    offsets = Z - low
    if (np.einsum("ij,ij->j", offsets, offsets) < len(Z) * spread**2).all():
        return None
    return np.asarray(Z.clip(low - spread, high + spread))


def typical_rows(Z: Matrix, y: Array) -> Matrix:
    """The rows that set a classifier's scale. Its loss is flat far on the right side of the line,
    so an outlier that least squares puts well on its own side can be clipped."""
    clipped = without_outliers(Z)
    if clipped is None:
        return Z
    spreads = clipped.std(axis=0)
    spreads[spreads == 0] = 1
    w = np.linalg.lstsq(clipped / spreads, y, rcond=None)[0]
    beyond = (Z - clipped) / spreads
    safe = y * (beyond @ w) > 0.05 * np.linalg.norm(beyond, axis=1)
    return np.where(safe[:, None], clipped, Z)


def preconditioned(
    space: Space, lam: float, has_bias: bool, labels: Array | None
) -> tuple[Space, Matrix]:
    """The whitened space, and in it the rows by which to judge a safe rate."""
    if not can_whiten(space.Z):
        # Every row moves the bias, and few move any one weight, so slow the bias down.
        X = space.Z[:, :-1]
        unit = 0.1 * float(np.sqrt(squared_lengths(X).mean())) or 1.0
        space = replace(space, Z=with_column(X, unit * has_bias), unit=unit)
        return space, space.Z
    typical = space.Z if labels is None else typical_rows(space.Z, labels)
    if typical is not space.Z and has_bias:
        shift = np.append(typical.mean(axis=0)[:-1], 0)
        centre = space.centre + shift[:-1] * (1 if space.scale is None else space.scale)
        space, typical = replace(space, Z=space.Z - shift, centre=centre), typical - shift
    curvature = _curvature(typical, lam)[:-1, :-1]
    lengths = np.sqrt(curvature.diagonal())
    lengths[lengths == 0] = 1
    spreads, axes = np.linalg.eigh(curvature / lengths / lengths[:, None])
    spreads[spreads <= 1e-13 * spreads[-1]] = 1  # no row goes that way, so leave it alone
    whitened = in_basis(space, axes / np.sqrt(spreads) / lengths[:, None], lam, has_bias)
    if typical is space.Z:
        return whitened, whitened.Z
    return whitened, with_column(typical[:, :-1] @ whitened.basis, has_bias)


def _curvature(Z: Matrix, penalty: Array | float) -> Array:
    return np.asarray(dense(Z.T @ Z) / Z.shape[0] + np.diag(on_weights(penalty, Z.shape[1])))


def on_weights(penalty: Array | float, width: int) -> Array:
    """The penalty for each entry of θ: the bias has none."""
    each = penalty * np.ones(width)
    each[-1] = 0
    return each


def top_curvature(Z: Matrix, penalty: Array | float = 0.0) -> float:
    """The largest eigenvalue of ZᵀZ/n plus the penalty: the steepest bend of the squared loss."""
    n, width = Z.shape
    if width <= 300:
        return float(np.linalg.eigvalsh(_curvature(Z, penalty))[-1])
    direction, value = np.random.default_rng(0).normal(size=width), 0.0
    for _ in range(300):  # power iteration
        direction = Z.T @ (Z @ direction) / n + on_weights(penalty, width) * direction
        previous, value = value, float(np.linalg.norm(direction))
        if abs(value - previous) <= 1e-7 * value:
            break
        direction /= value
    return value
