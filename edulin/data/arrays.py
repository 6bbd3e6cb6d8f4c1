"""Names for array types, and the few operations that differ between dense and sparse."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a numpy array or a scipy CSR array; scipy may not be installed


def is_sparse(X: object) -> bool:
    return hasattr(X, "tocsr")


def dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if is_sparse(X) else X)


def take_rows(X: Matrix, rows: Array) -> Matrix:
    """X[rows], for reading only: rows that follow one another are not copied."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return X[rows[0] : rows[-1] + 1]
    return X[rows] if is_sparse(X) else X.take(rows, axis=0)


def read_only(values: Array) -> Array:
    values.flags.writeable = False
    return values


def total_length(X: Matrix) -> float:
    """The Euclidean length of all of X at once, which no row or entry exceeds."""
    values = X.data if is_sparse(X) else X.ravel(order="K")
    return float(np.vdot(values, values) ** 0.5)


def squared_lengths(X: Matrix) -> Array:
    """‖x‖² for each row."""
    squares = X.multiply(X).sum(axis=1) if is_sparse(X) else np.einsum("ij,ij->i", X, X)
    return np.ravel(squares)


def column_peaks(X: Matrix) -> Array:
    """The largest absolute value in each column."""
    if not is_sparse(X):
        return np.asarray(np.maximum(X.max(axis=-2), -X.min(axis=-2)))
    peaks = np.zeros(X.shape[1])
    np.maximum.at(peaks, X.indices, abs(X.data))
    return peaks


def with_column(X: Matrix, value: Array | float) -> Matrix:
    """A copy of X with a column added last. A sparse row stores it even when it is 0."""
    n, d = X.shape
    if is_sparse(X):
        data, columns = (
            np.insert(X.data, X.indptr[1:], value),
            np.insert(X.indices, X.indptr[1:], d),
        )
        starts = X.indptr + np.arange(n + 1, dtype=X.indptr.dtype)
        return type(X)((data, columns, starts), shape=(n, d + 1))
    Z = np.empty((n, d + 1))
    Z[:, :d], Z[:, d] = X, value
    return Z


def slices(count: int, size: int) -> list[slice]:
    """Cut range(count) into pieces of `size`, to keep temporary arrays small."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def once_each(measure: Callable[[Array], Array], rows: Array) -> Array:
    """measure(rows), without measuring again a row that equals the one before it."""
    new = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    return np.asarray(measure(rows[new])[new.cumsum() - 1])


def models_at_once(n: int, d: int) -> int:
    """How many models to score in one product: few enough to stay in the cache, unless X is so
    wide that reading it again costs more."""
    return max(2**16 // n, min(d, 64, 2**22 // n))
