"""`dot` and `add`: all that the loops need to know about how the rows are stored.

w is one weight for each column, or a row of them for each class. Then a score and a gain have an
entry for each class too.
"""

from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse


class Rows:
    def __init__(self, X: Matrix) -> None:
        self.X = X

    def dot(self, i: Any, w: Array) -> Any:
        """w·x for row i."""
        raise NotImplementedError

    def add(self, w: Array, keep: Any, gain: Any, i: Any) -> None:
        """w ← keep·w + gain·x for row i. `keep` is one number, or one for each weight."""
        raise NotImplementedError

    def weights(self, w: Array) -> Array:
        """A copy of the weights, for use outside the loop."""
        return w.copy()

    def row(self, i: int) -> tuple[Any, Array]:
        """The columns that row i stores, and its values there."""
        return slice(None), self.X[i]


class DenseRows(Rows):
    def dot(self, i: int, w: Array) -> Any:
        return w.dot(self.X[i])

    def add(self, w: Array, keep: Any, gain: Any, i: int) -> None:
        if type(keep) is np.ndarray or keep != 1:
            w *= keep
        if w.ndim == 2:
            w += gain[:, None] * self.X[i]
        elif gain == 1:  # the perceptron's usual gains need no product
            w += self.X[i]
        elif gain == -1:
            w -= self.X[i]
        elif gain:
            w += gain * self.X[i]


class DenseBatches(Rows):
    """i is many rows: `dot` scores each of them, and `add` adds them all."""

    def dot(self, i: Array, w: Array) -> Any:
        return self.X.take(i, axis=0) @ w.T

    def add(self, w: Array, keep: Any, gain: Array, i: Array) -> None:
        w *= keep
        w += gain.T @ self.X.take(i, axis=0)


class AllRows(Rows):
    """Every step uses all of X, dense or sparse."""

    def dot(self, i: slice, w: Array) -> Any:
        return self.X.dot(w.T)

    def add(self, w: Array, keep: Any, gain: Array, i: slice) -> None:
        if type(keep) is np.ndarray or keep != 1:
            w *= keep
        w += self.X.T.dot(gain).T


class SparseRows(Rows):
    """A step must touch only the row's own columns, yet the penalty shrinks every weight.

    So inside the loop the weights are scale·w, and shrinking changes just the one number.
    """

    def __init__(self, X: Matrix) -> None:
        super().__init__(X)
        self.values, self.columns, self.starts = X.data, X.indices, memoryview(X.indptr)
        self.scale = 1.0

    def row(self, i: int) -> tuple[Array, Array]:
        stored = slice(self.starts[i], self.starts[i + 1])
        return self.columns[stored].astype(np.intp), self.values[stored]

    def dot(self, i: int, w: Array) -> Any:
        columns, x = self.row(i)
        return x.dot(w.T[columns]) * self.scale

    def add(self, w: Array, keep: Any, gain: Any, i: int) -> None:
        self.shrink(w, keep)
        if np.count_nonzero(gain):
            columns, x = self.row(i)
            move = (x if w.ndim == 1 else x[:, None]) * (gain / self.scale)
            w.T[columns] += move

    def shrink(self, w: Array, keep: Any) -> None:
        """If `keep` is an array, it is short: its last entry stands for all the later weights."""
        if type(keep) is np.ndarray:
            first, keep = w[..., : len(keep) - 1] * keep[:-1] * self.scale, keep[-1]
            self.shrink(w, keep)
            w[..., : first.shape[-1]] = first / self.scale
            return
        self.scale *= keep
        if not 1e-9 < abs(self.scale) < 1e9:  # too extreme to divide by
            w *= self.scale
            self.scale = 1.0

    def weights(self, w: Array) -> Array:
        return w * self.scale


class SparseBatches(SparseRows):
    def stored(self, rows: Array) -> tuple[Array, Array, Array]:
        """For each value that these rows store: which of them it is in, its column, and itself."""
        starts, stops = self.X.indptr[rows], self.X.indptr[rows + 1]
        which = np.repeat(np.arange(len(rows)), stops - starts)
        places = np.arange(len(which)) + (stops - (stops - starts).cumsum())[which]
        return which, self.columns[places], self.values[places]

    def dot(self, i: Any, w: Array) -> Any:
        which, columns, x = self.stored(i)
        s = np.zeros((len(i), *w.shape[:-1]))
        np.add.at(s, which, (x * w[..., columns]).T)
        return s * self.scale

    def add(self, w: Array, keep: Any, gain: Array, i: Any) -> None:
        self.shrink(w, keep)
        which, columns, x = self.stored(i)
        np.add.at(w.T, columns, (x * gain[which].T).T / self.scale)


class GramRows(Rows):
    """The dual form. X is the Gram matrix, and the true weights are Σ w[i]·(row i's features).

    So to add row i to them is to add to w[i] alone. i is one row, or many.
    """

    def dot(self, i: Any, w: Array) -> Any:
        return self.X[i].dot(w.T)

    def add(self, w: Array, keep: Any, gain: Any, i: Any) -> None:
        if keep != 1:
            w *= keep
        np.add.at(w.T, i, gain)


def rows_of(X: Matrix) -> Rows:
    return SparseRows(X) if is_sparse(X) else DenseRows(X)


def batches_of(X: Matrix) -> Rows:
    return SparseBatches(X) if is_sparse(X) else DenseBatches(X)


def penalty_for(rows: Rows, lam: Any) -> Any:
    """lam in the form that `rows.add` wants: for sparse rows, without its run of equal entries."""
    if np.ndim(lam) and isinstance(rows, SparseRows):
        return lam[: np.flatnonzero(lam != lam[-1]).max(initial=-1) + 2]
    return lam
