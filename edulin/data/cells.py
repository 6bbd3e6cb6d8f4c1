"""Columns that may hold text and gaps.

A column of numbers is a float array with NaN for a gap. A column of text is an object array of
strings with None for a gap.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from edulin.data.arrays import Array, dense
from edulin.data.labels import is_missing
from edulin.data.table import Table

GAPS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?"])


def as_number(word: str) -> float | None:
    """The finite number that the word spells, or None."""
    try:
        value = float(word)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in word else None


def is_meant_as_numbers(numerals: Counter[Any], others: Counter[Any]) -> bool:
    """Are a column's other words only typos among its numerals, and not categories or codes?"""
    if numerals.total() < others.total():
        return False
    are_categories = len(numerals) <= 10 and min(others.values(), default=0) > 2  # 2, 3, "5more"
    are_codes = len(others) > max(2, numerals.total() / 20)  # 113803, "A/5 21171"
    return not (are_categories or are_codes)


def columns_of(X: Any) -> list[Array]:
    """The columns of a data frame, a `Table`, an array or a list of rows, as they are."""
    if hasattr(X, "iloc"):
        series = [X] if X.ndim == 1 else [X.iloc[:, j] for j in range(X.shape[1])]
        return list(map(_from_pandas, series))
    if isinstance(X, Table):
        return X.columns
    table = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else dense(X)
    if table.ndim not in (1, 2) or not table.size or (table.ndim == 1 and np.ndim(table[0])):
        raise ValueError("X must be a table with at least one row, and as many cells in each.")
    return list(table.reshape(len(table), -1).T)


def _from_pandas(series: Any) -> Array:
    if series.dtype.name == "category":  # so that even numbers are taken as categories
        return np.array([None if is_missing(cell) else Category(cell) for cell in series], object)
    if getattr(series.dtype, "kind", "O") in "biuf":
        return np.asarray(series.to_numpy(dtype=float, na_value=np.nan))
    return np.asarray(series.to_numpy(dtype=object))


class Category(str):
    """Text, even if it spells a number."""


def text_of(cell: Any) -> str | None:
    """A cell as a category, or None for a gap. The numbers 3 and 3.0 are both "3"."""
    if isinstance(cell, str):
        return None if cell.strip().lower() in GAPS else cell
    if is_missing(cell):
        return None
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def number_of(cell: Any) -> float | None:
    """A cell as a number: NaN for a gap, and None if it is none."""
    if text_of(cell) is None:
        return math.nan
    if isinstance(cell, bool | np.bool_):
        return float(cell)
    return None if isinstance(cell, Category) else as_number(str(cell))


def holds_numbers(column: Array) -> bool:
    if column.dtype.kind in "biuf":
        return True
    numerals, others = Counter[Any](), Counter[Any]()
    for cell, count in Counter(column.tolist()).items():
        if text_of(cell) is not None:
            (others if number_of(cell) is None else numerals)[cell] = count
    return is_meant_as_numbers(numerals, others)


def looked_up(cells: Sequence[Any], read: Any, dtype: Any) -> Array:
    """read(cell) for each cell, but called only once for each distinct one."""
    known = {cell: read(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), dtype, len(cells))
