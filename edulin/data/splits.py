"""Ways to divide the rows of X."""

from typing import Any

import numpy as np

from edulin.data.arrays import Array, is_sparse
from edulin.data.labels import class_numbers, sorted_classes
from edulin.data.table import Table


def count_rows(X: Any) -> int:
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def some_rows(values: Any, rows: Array) -> Any:
    """These rows of X or y, in the same kind of container."""
    if isinstance(values, list | tuple | range):
        return [values[row] for row in rows.tolist()]
    if isinstance(values, Table):
        return values.some_rows(rows)
    return values.tocsr()[rows] if is_sparse(values) else getattr(values, "iloc", values)[rows]


def by_class(labels: Array, rows: Array) -> tuple[Array, Array]:
    """The rows sorted by class, but otherwise in their order; and how many each class has."""
    numbers = class_numbers(labels[rows], sorted_classes(labels[rows]))
    return rows[np.argsort(numbers, kind="stable")], np.bincount(numbers)


def evenly_mixed(labels: Array, rows: Array) -> Array:
    """The rows in an order that begins with one of each class, and then keeps their shares."""
    rows, counts = by_class(labels, rows)
    place_in_class = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    progress = np.where(place_in_class, (place_in_class + 0.5) / np.repeat(counts, counts), 0)
    return rows[np.argsort(progress, kind="stable")]
