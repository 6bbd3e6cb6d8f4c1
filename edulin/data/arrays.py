"""Names for array types, and the few operations that differ between dense and sparse."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a numpy array or a scipy CSR array; scipy may not be installed
Numbers: TypeAlias = float | Array  # one number, or one for each class, weight or run
Weights: TypeAlias = tuple[Array, Numbers]  # w and b
EPSILON = float(np.finfo(float).eps)


def is_sparse(X: object) -> bool:
    return hasattr(X, "tocsr")


def dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if is_sparse(X) else X)


def read_only(values: Array) -> Array:
    values.flags.writeable = False
    return values


def total_length(X: Matrix) -> float:
    """The Euclidean length of all of X at once, which no row or entry exceeds."""
    values = X.data if is_sparse(X) else X.ravel(order="K")
    return float(np.vdot(values, values) ** 0.5)


def squared_lengths(X: Matrix) -> Array:
    """‖x‖² for each row."""
    if not is_sparse(X):
        return np.asarray(np.einsum("ij,ij->i", X, X))
    return np.asarray(type(X)((X.data**2, X.indices, X.indptr), X.shape) @ np.ones(X.shape[1]))


def column_peaks(X: Matrix) -> Array:
    """The largest absolute value in each column."""
    if not is_sparse(X):
        return np.asarray(np.maximum(X.max(axis=0), -X.min(axis=0)))
    peaks = np.zeros(X.shape[1])
    np.maximum.at(peaks, X.indices, abs(X.data))
    return peaks


def count_nonzero(X: Matrix) -> Array:
    """How many values in each column are not 0."""
    if is_sparse(X):
        return np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
    return np.asarray(np.count_nonzero(X, axis=0))


def times_columns(X: Matrix, factors: Array) -> Matrix:
    """A copy of X with each column multiplied by its factor."""
    if not is_sparse(X):
        return X * factors
    return type(X)((X.data * factors[X.indices], X.indices, X.indptr), shape=X.shape)


def with_column(X: Array, value: Array | float) -> Array:
    """A copy of dense X with a column added last."""
    Z = np.empty((len(X), X.shape[1] + 1))
    Z[:, :-1], Z[:, -1] = X, value
    return Z


@dataclass(eq=False)
class Products:
    """XᵀX and the sums of X's columns, worked out when first needed."""

    X: Matrix

    @cached_property
    def both(self) -> tuple[Array, Array]:
        return dense(self.X.T @ self.X), np.ones(self.X.shape[0]) @ self.X


def slices(count: int, size: int) -> list[slice]:
    """Cut range(count) into pieces of `size`, to keep temporary arrays small."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def evenly_spaced(count: int, most: int) -> Array:
    """Up to `most` numbers from range(count), with its first and its last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))
