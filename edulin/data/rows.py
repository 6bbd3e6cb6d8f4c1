"""`dot` and `add`: all that the loops need to know about how the rows are stored.

w is one weight for each column, or a row of them for each class. Then a score and a gain have an
entry for each class too. `keep` is one number, or one for each weight.
"""

from collections.abc import Iterator

import numpy as np

from edulin.data.arrays import Array, Matrix, Numbers, slices

Which = int | Array | slice  # a row's number, the numbers of several, or ALL
ALL = slice(None)


class Rows:
    """The rows of an ordinary array."""

    scale = 1.0  # the weights are this times the loop's w

    def __init__(self, X: Matrix) -> None:
        self.X = X
        # Scoring this many rows with one product takes little longer than scoring one.
        self.at_once = min(4 + 8000 // (X.shape[1] + 1), 128)

    def dot(self, i: Which, w: Array) -> Array:
        s: Array = w.dot(self.X[i])
        return s

    def add(self, w: Array, keep: Numbers, gain: Array, i: Which) -> None:
        if type(keep) is np.ndarray or keep != 1:
            w *= keep
        if w.ndim == 2:
            w += gain[:, None] * self.X[i]
        elif gain:
            w += self.X[i] * gain

    def dot_many(self, rows: Which, w: Array) -> Array:
        s: Array = (self.X if rows is ALL else self.X.take(rows, axis=0)) @ w.T
        return s

    def add_many(self, w: Array, keep: Numbers, gains: Array, rows: Which) -> None:
        if type(keep) is np.ndarray or keep != 1:
            w *= keep
        w += gains.T @ (self.X if rows is ALL else self.X.take(rows, axis=0))

    def tables(self, rows: Array, size: int) -> Iterator[tuple[Which, Array]]:
        """For each `size` of these rows: the columns that they use, and an array of those."""
        return ((ALL, self.X.take(rows[part], axis=0)) for part in slices(len(rows), size))

    def shrink(self, w: Array, keep: Numbers) -> None:
        w *= keep

    def weights(self, w: Array) -> Array:
        """The weights that the loop's w stands for."""
        return w


class SparseRows(Rows):
    """A step must touch only the row's own columns, yet the penalty shrinks every weight.

    So inside the loop the weights are scale·w, and shrinking changes just the one number.
    """

    def __init__(self, X: Matrix) -> None:
        self.X, self.at_once = X, 32
        self.starts, self.stops = X.indptr[:-1], X.indptr[1:]  # of each row, in X.data

    def dot(self, i: Which, w: Array) -> Array:
        columns, x = self._row(i)
        s: Array = x.dot(w.T[columns]) * self.scale
        return s

    def add(self, w: Array, keep: Numbers, gain: Array, i: Which) -> None:
        self.shrink(w, keep)
        if np.count_nonzero(gain):
            columns, x = self._row(i)
            w.T[columns] += (x if w.ndim == 1 else x[:, None]) * (gain / self.scale)

    def dot_many(self, rows: Which, w: Array) -> Array:
        if not isinstance(rows, np.ndarray):
            return np.asarray(self.X @ w.T * self.scale)
        owners, columns, x = self._stored(rows)
        s = np.zeros((len(rows), *w.shape[:-1]))
        np.add.at(s, owners, (x * w[..., columns]).T)
        return s * self.scale

    def add_many(self, w: Array, keep: Numbers, gains: Array, rows: Which) -> None:
        self.shrink(w, keep)
        if not isinstance(rows, np.ndarray):
            w *= self.scale
            w += gains.T @ self.X
            self.scale = 1.0
        else:
            owners, columns, x = self._stored(rows)
            np.add.at(w.T, columns, (x * gains[owners].T).T / self.scale)

    def tables(self, rows: Array, size: int) -> Iterator[tuple[Which, Array]]:
        owners, all_columns, x = self._stored(rows)
        place_of = np.empty(self.X.shape[1], np.intp)
        for part in slices(len(rows), size):
            stored = slice(*owners.searchsorted([part.start, part.stop]))
            columns, numbers = all_columns[stored], np.arange(stored.stop - stored.start)
            place_of[columns] = numbers  # this finds the distinct columns without sorting them
            used = columns[place_of[columns] == numbers]
            place_of[used] = numbers[: len(used)]
            table = np.zeros((part.stop - part.start, len(used)))
            table[owners[stored] - part.start, place_of[columns]] = x[stored]
            yield used, table

    def weights(self, w: Array) -> Array:
        return w * self.scale

    def shrink(self, w: Array, keep: Numbers) -> None:
        """If `keep` is an array, it may be short: its last entry is for all the later weights."""
        if isinstance(keep, np.ndarray):
            first = w[..., : len(keep) - 1] * keep[:-1] * self.scale
            self.shrink(w, keep[-1])
            w[..., : len(keep) - 1] = first / self.scale
            return
        self.scale *= keep
        if not 1e-9 < abs(self.scale) < 1e9:  # too extreme to divide by
            w *= self.scale
            self.scale = 1.0

    def _row(self, i: Which) -> tuple[Array, Array]:
        """The columns that row i stores, and its values there."""
        stored = slice(self.starts[i], self.stops[i])
        return self.X.indices[stored].astype(np.intp), self.X.data[stored]

    def _stored(self, rows: Array) -> tuple[Array, Array, Array]:
        """For each value that these rows store: which of them it is in, its column, and itself."""
        starts, stops = self.starts[rows], self.stops[rows]
        counts = stops - starts
        owners = np.arange(len(counts)).repeat(counts)
        places = np.arange(len(owners)) + (stops - counts.cumsum())[owners]
        return owners, self.X.indices[places].astype(np.intp), self.X.data[places]


class GramRows(Rows):
    """The dual form. X is the Gram matrix, and the true weights are Σ w[i]·(row i's features).

    So to add row i to them is to add to w[i] alone.
    """

    def add(self, w: Array, keep: Numbers, gain: Array, i: Which) -> None:
        if keep != 1:
            w *= keep
        w.T[i] += gain

    def add_many(self, w: Array, keep: Numbers, gains: Array, rows: Which) -> None:
        w *= keep
        np.add.at(w.T, np.arange(len(self.X))[rows], gains)  # a row may come twice
