"""Coordinates in which J is the same function, but curves alike in every direction.

There one learning rate suits all the weights, and a linear system loses few digits.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import (
    EPSILON,
    Array,
    Weights,
    count_nonzero,
    dense,
    is_sparse,
    total_length,
)
from edulin.data.space import (
    Centre,
    Space,
    centred,
    median_sizes,
    mostly_nonzero,
    root_mean_squares,
)
from edulin.extras import require

MOST_DIRECTIONS = 2000  # the work of whitening grows as the cube of this


class Basis(NamedTuple):
    """x becomes x @ directions."""

    directions: Array

    def back(self, w: Array, b: Any) -> Weights:
        return w @ self.directions.T, b

    def forward(self, w: Array, b: Any) -> Weights:
        if not w.any():
            return np.zeros((*w.shape[:-1], self.directions.shape[1])), b
        sizes = abs(self.directions).max(axis=1, initial=1e-300)
        return np.linalg.lstsq(self.directions / sizes[:, None], (w / sizes).T, rcond=None)[0].T, b


def can_whiten(X: Any) -> bool:
    return not is_sparse(X) and min(X.shape) <= MOST_DIRECTIONS


def whitened(
    space: Space,
    has_bias: bool,
    curvature: float = 1.0,
    row_weights: Array | None = None,
    start: Array | None = None,
) -> Space:
    """The space in which the rows' covariance, plus the penalty's share, is the identity.

    `curvature` is the loss's, and a row counts by its weight. Directions that change no score are
    left out, so that of all the best weights we find the shortest. Only `start`'s own stays.
    """
    if has_bias and not any(isinstance(change, Centre) for change in space.changes):
        space = centred(space)
    rows = space.X
    if row_weights is not None:
        means = row_weights @ rows / row_weights.sum() * has_bias
        space = space.after(Centre(means), X=rows - means, noise=space.noise + EPSILON * abs(means))
        rows = space.X * np.sqrt(row_weights / row_weights.mean())[:, None]
    penalty = space.lam / curvature
    if np.ndim(penalty) == 0 and penalty and rows.shape[1] > len(rows):
        _, spreads, axes = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
        directions = axes.T / np.sqrt(spreads**2 + penalty)  # penalised weights are sums of rows
    else:
        directions = _directions(rows, penalty, space.noise)
    moving = directions  # those that change a score
    if start is not None and start.any() and directions.shape[1] < rows.shape[1]:
        directions = _with_start(directions, space.forward(start, 0.0)[0], penalty)
        moving = np.pad(moving, [(0, 0), (0, directions.shape[1] - moving.shape[1])])
    if not np.any(space.lam):
        return space.after(Basis(directions), X=space.X @ moving, lam=0.0, noise=0.0)
    # Turn the directions until the penalty is again a weighted sum of squares.
    lam, turn = np.linalg.eigh(directions.T * space.lam @ directions)
    X = space.X @ (moving @ turn)
    return space.after(Basis(directions @ turn), X=X, lam=np.maximum(lam, 0), noise=0.0)


def _directions(X: Array, penalty: Any, noise: Any) -> Array:
    n, d = X.shape
    lengths = np.maximum(np.sqrt(root_mean_squares(X) ** 2 + penalty), 1e6 * noise)
    used = lengths > 0
    lengths, directions = lengths[used], np.zeros((d, 0))
    if not used.any():
        return directions
    if n >= used.sum():
        covariance = X.T @ X / n + np.diag(penalty * np.ones(d))
        if (found := _if_well_conditioned(covariance, lengths, used)) is not None:
            return found
    scaled = (X if used.all() else X[:, used]) / (lengths * np.sqrt(n))
    if np.any(penalty):  # it adds to the covariance just as these rows would
        scaled = np.vstack([scaled, np.diag(np.sqrt(penalty * np.ones(d))[used] / lengths)])
    spreads, axes = _principal_axes(scaled)
    rounding = 0 if np.any(penalty) else 4 * abs(axes) @ ((noise * np.ones(d))[used] / lengths)
    kept = spreads > np.maximum(EPSILON * max(n, d) * spreads[0], rounding)
    return _along(axes[kept], spreads[kept], lengths, used)


def directions_of_covariance(covariance: Array, penalty: Any) -> Array:
    """The same from the covariance alone, which gives only half the digits."""
    covariance = covariance + np.diag(penalty * np.ones(len(covariance)))
    used = covariance.diagonal() > 0
    lengths = np.sqrt(covariance.diagonal()[used])
    if (found := _if_well_conditioned(covariance, lengths, used)) is not None:
        return found
    variances, axes = np.linalg.eigh(covariance[np.ix_(used, used)] / lengths / lengths[:, None])
    kept = variances > 1e-13 * variances.max(initial=0)
    return _along(axes.T[kept], np.sqrt(variances[kept]), lengths, used)


def _if_well_conditioned(covariance: Array, lengths: Array, used: Array) -> Array | None:
    """The quick way, by Cholesky's factor. It is good if no mixture of columns is nearly 0."""
    try:
        factor = np.linalg.cholesky(covariance[np.ix_(used, used)] / lengths / lengths[:, None])
        inverse = np.linalg.inv(factor)
    except np.linalg.LinAlgError:
        return None
    directions = np.zeros((len(used), len(lengths)))
    directions[used] = inverse.T / lengths[:, None]
    return directions if total_length(inverse) < 1e3 else None


def _along(axes: Array, spreads: Array, lengths: Array, used: Array) -> Array:
    """Directions of spread 1, from the principal axes of the used columns scaled to length 1."""
    found = axes.T / spreads / lengths[:, None]
    if len(axes) < len(lengths):  # keep to the rows' span, where the shortest weights are
        span = np.linalg.qr(axes.T * lengths[:, None])[0]
        found = span @ (span.T @ found)
    directions = np.zeros((len(used), len(axes)))
    directions[used] = found
    return directions


def _principal_axes(X: Array) -> tuple[Array, Array]:
    """X's singular values, largest first, and their axes as rows."""
    if len(X) >= X.shape[1]:
        variances, axes = np.linalg.eigh(X.T @ X)  # quick, but squaring X loses half the digits
        if variances[0] > 1e-8 * variances[-1]:
            return np.sqrt(variances[::-1]), axes.T[::-1]
        X = np.asarray(np.linalg.qr(X, mode="r"))
    return np.linalg.svd(X, full_matrices=False)[1:]


def _with_start(directions: Array, start: Array, penalty: Any) -> Array:
    """The directions, and that part of the starting weights which they cannot express."""
    span = np.linalg.qr(directions)[0]
    rest = np.atleast_2d(start - start @ span @ span.T)
    _, sizes, axes = np.linalg.svd(rest, full_matrices=False)
    more = axes[sizes > 1e-9 * np.linalg.norm(start)].T
    return np.column_stack([directions, more / np.sqrt(max(np.max(penalty), 1))])


class Split(NamedTuple):
    """Some columns come first, in a space of their own. The others are multiplied by `factor`."""

    together: Array
    part: Space
    factor: float

    def back(self, w: Array, b: Any) -> Weights:
        old, count = np.empty((*w.shape[:-1], len(self.together))), self.part.X.shape[1]
        old[..., self.together], b = self.part.back(w[..., :count], b)
        old[..., ~self.together] = w[..., count:] * self.factor
        return old, b

    def forward(self, w: Array, b: Any) -> Weights:
        first, b = self.part.forward(w[..., self.together], b)
        return np.concatenate([first, w[..., ~self.together] / self.factor], axis=-1), b


def partly_whitened(space: Space, together: Array, whiten: Callable[[Space], Space]) -> Space:
    """For X that is too large to whiten, or that must stay sparse.

    Only the columns `together` are whitened. The others make up rows of length about 10, so that
    the bias, which every row moves, does not swamp weights that few rows move.
    """
    X, noise = space.X, (space.noise * np.ones(len(together)))[together]
    part = Space(dense(X[:, together]), space.lam, noise=noise)
    part = whiten(part) if together.any() else part
    rest = X[:, ~together] if together.any() else X
    factor = 10 / (total_length(rest) / np.sqrt(X.shape[0]) or 10)
    X, lam = rest * factor, space.lam * factor**2
    if count := part.X.shape[1]:
        sparse = require("scipy.sparse", "text")
        X = sparse.hstack([sparse.csr_array(part.X), X], format="csr")
        lam = np.append(part.lam * np.ones(count), np.full(rest.shape[1], lam)) if lam else 0.0
    return space.after(Split(together, replace(part, X=part.X[:0]), factor), X=X, lam=lam)


def full_or_huge(X: Any) -> Array:
    """The columns that are mostly non-zero, and up to 100 that outweigh all the lighter ones."""
    together = mostly_nonzero(X)
    if together.sum() > MOST_DIRECTIONS:
        return np.zeros(len(together), bool)
    heaviness = np.where(together, 0, count_nonzero(X) * median_sizes(X) ** 2)
    heaviest = np.argsort(-heaviness)
    lighter = np.append(heaviness[heaviest][:0:-1].cumsum()[::-1], 0)
    huge = np.flatnonzero(heaviness[heaviest][:100] > lighter[:100])
    together[heaviest[: huge.max(initial=-1) + 1]] = True
    return together
