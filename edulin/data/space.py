"""The coordinates that a run trains in, and the way back to the units of X.

With the book's settings there is no change at all. Otherwise the rows are centred, scaled or
turned, and each such change says what it does to the weights, so that the scores stay the same.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from edulin.data.arrays import (
    EPSILON,
    Array,
    Matrix,
    Weights,
    count_nonzero,
    dense,
    is_sparse,
    times_columns,
)


class Change(Protocol):
    def back(self, w: Array, b: Any) -> Weights:
        """Weights for the new rows as weights for the old ones."""

    def forward(self, w: Array, b: Any) -> Weights:
        """And the other way."""


@dataclass(frozen=True, eq=False)
class Space:
    X: Matrix
    lam: Any  # one number, or one for each weight
    changes: tuple[Change, ...] = ()
    noise: Any = 0.0  # the rounding in each column's values, which an offset makes large

    def back(self, w: Array, b: Any) -> Weights:
        for change in reversed(self.changes):
            w, b = change.back(w, b)
        return w, b

    def forward(self, w: Array, b: Any) -> Weights:
        for change in self.changes:
            w, b = change.forward(w, b)
        return w, b

    def after(self, change: Change, **new: Any) -> "Space":
        return replace(self, changes=(*self.changes, change), **new)


class Centre(NamedTuple):
    """x becomes x − means."""

    means: Array

    def back(self, w: Array, b: Any) -> Weights:
        return w, b - w @ self.means

    def forward(self, w: Array, b: Any) -> Weights:
        return w, b + w @ self.means


class Scale(NamedTuple):
    """x becomes x / sizes."""

    sizes: Array

    def back(self, w: Array, b: Any) -> Weights:
        return w / self.sizes, b

    def forward(self, w: Array, b: Any) -> Weights:
        return w * self.sizes, b


def mostly_nonzero(X: Matrix) -> Array:
    """Filling in these columns' zeros at most doubles X, and the others have no large offset."""
    return np.asarray(2 * count_nonzero(X) >= X.shape[0])


def centred(space: Space, columns: Array | None = None) -> Space:
    """With the means of these columns at 0: by default all, or of sparse X those mostly non-zero.

    A column that is constant up to rounding becomes exactly 0, so that nothing blows it up later.
    """
    X, d = space.X, space.X.shape[1]
    if columns is None:
        columns = mostly_nonzero(X) if is_sparse(X) else np.ones(d, bool)
    if not columns.any():
        return space
    part = X if columns.all() and not is_sparse(X) else dense(X[:, columns])
    means = np.zeros(d)
    part, means[columns] = _without_means(part)
    if is_sparse(X):
        X = times_columns(X, 1.0 * ~columns) + type(X)(part) @ _placing(X, columns)
        X.sort_indices()
    elif columns.all():
        X = part
    else:
        X = X.copy()
        X[:, columns] = part
    return space.after(Centre(means), X=X, noise=space.noise + EPSILON * abs(means))


def centred_on_medians(space: Space) -> Space:
    """One huge value would move a mean so far that the column's other values were lost."""
    if is_sparse(space.X):
        return centred(space)
    medians = np.median(space.X[:: 1 + len(space.X) // 100], axis=0)
    return space.after(Centre(medians), X=space.X - medians)


def _without_means(X: Array) -> tuple[Array, Array]:
    means = X[0].copy()
    X = X - means  # first take off one row, so that summing an offset loses no digits
    rest = np.ones(len(X)) @ X / len(X)
    X -= rest
    means += rest
    X[:, root_mean_squares(X) <= _CONSTANT * abs(means)] = 0
    return X, means


_CONSTANT = 16 * EPSILON  # a spread this small beside the mean is only rounding


def _placing(X: Matrix, columns: Array) -> Matrix:
    """The sparse matrix that puts a table's columns at these places among X's."""
    places = np.flatnonzero(columns)
    starts = np.arange(len(places) + 1)
    return type(X)((np.ones(len(places)), places, starts), shape=(len(places), X.shape[1]))


def standardized(space: Space, has_bias: bool) -> Space:
    """With spread 1 in each column, and with mean 0 if a bias can make up for that.

    The penalty is then on the new weights. A sparse column that is mostly 0 is divided by the
    median size of its other values, since its spread would inflate a rare word.
    """
    X = space.X
    full = mostly_nonzero(X) if is_sparse(X) else np.ones(X.shape[1], bool)
    around_means = centred(space, full)
    sizes = median_sizes(X) if is_sparse(X) else np.zeros(X.shape[1])
    sizes[full] = root_mean_squares(
        dense(around_means.X[:, full]) if is_sparse(X) else around_means.X
    )
    sizes[sizes == 0] = 1
    space = around_means if has_bias else space
    return space.after(Scale(sizes), X=times_columns(space.X, 1 / sizes), noise=space.noise / sizes)


def root_mean_squares(X: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)))


def median_sizes(X: Matrix) -> Array:
    """For each column of sparse X, the median size of the values that are not 0."""
    columns, sizes = X.indices[X.data != 0], abs(X.data[X.data != 0])
    counts = np.bincount(columns, minlength=X.shape[1])
    in_order = np.append(sizes[np.lexsort((sizes, columns))], 0)
    return np.where(counts, in_order[counts.cumsum() - counts + counts // 2], 0.0)
