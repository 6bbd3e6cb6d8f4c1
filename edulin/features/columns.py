"""Text columns and gaps as numbers."""

from typing import Any

import numpy as np

from edulin.data.advice import Message
from edulin.data.arrays import Array
from edulin.data.cells import columns_of, holds_numbers, looked_up, number_of, text_of
from edulin.data.feature_map import FeatureMap
from edulin.data.inputs import require_same_columns
from edulin.data.numbers import Names, column_names
from edulin.data.table import Table
from edulin.features.maps import require_room

UNSEEN, GAP = -1, -2


class Columns(FeatureMap):
    """A text column becomes one 0/1 column for each of its values, and a value not seen in training
    is all zeros. A gap becomes the training mean; in text, that is each value's share of the rows.

    >>> columns = Columns().fit([["red", 1], ["blue", None], ["red", 4]])
    >>> columns.names, columns.transform([["green", None]])
    (('x1=blue', 'x1=red', 'x2'), array([[0. , 0. , 2.5]]))
    """

    def __init__(self) -> None:
        super().__init__()
        self.learned: list[float | list[str]] = []  # each column's mean, or its values
        self.shares: list[list[float] | None] = []  # of those values

    def fit_transform(self, X: Any, y: object = None, *, names: Names = None) -> Array:
        columns, own = columns_of(X), column_names(X)
        self.inputs = own, len(columns)
        self.labels = list(own or names or (f"x{j + 1}" for j in range(len(columns))))
        self.learned, self.shares = [], []
        for name, column in zip(self.labels, columns, strict=True):
            if (column.dtype != object) if isinstance(X, Table) else holds_numbers(column):
                numbers = _numbers(column, name)
                known = numbers[~np.isnan(numbers)]
                self.learned.append(float(known.mean()) if len(known) else 0.0)
                self.shares.append(None)
            else:
                values = map(text_of, set(column.tolist()))
                seen = sorted({str(value) for value in values if value is not None})
                places = _places(column, seen)
                counts = np.bincount(places[places >= 0])
                self.learned.append(seen)
                self.shares.append((counts / counts.sum()).tolist())
        self.names = self.names_out()
        return self._encode(columns)

    def names_out(self) -> tuple[str, ...]:
        return tuple(
            own
            for name, learned in zip(self.labels, self.learned, strict=True)
            for own in (
                [f"{name}={value}" for value in learned] if isinstance(learned, list) else [name]
            )
        )

    def transform(self, X: Any) -> Array:
        if not self.learned:
            raise ValueError("This map has not seen the training rows yet. Call fit on them first.")
        columns = columns_of(X)
        require_same_columns(X, (len(columns[0]), len(columns)), len(self.learned), self.inputs[0])
        return self._encode(columns)

    def unseen(self, X: Any) -> dict[str, int]:
        """For each text column, how many of X's values training did not see, if any."""
        each = zip(self.labels, columns_of(X), self.learned, strict=True)
        counts = {
            name: np.count_nonzero(_places(column, learned) == UNSEEN)
            for name, column, learned in each
            if isinstance(learned, list)
        }
        return {name: int(count) for name, count in counts.items() if count}

    def _encode(self, columns: list[Array]) -> Array:
        widths = [len(each) if isinstance(each, list) else 1 for each in self.learned]
        widest, n = self.labels[int(np.argmax(widths))], len(columns[0])
        remedy = Message(f"Leave its widest column, {widest!r}, out of the table.")
        require_room("Columns()", n, sum(widths), remedy)
        table, first = np.zeros((n, sum(widths))), 0
        for column, name, learned, shares, width in zip(
            columns, self.labels, self.learned, self.shares, widths, strict=True
        ):
            if isinstance(learned, list):
                places = _places(column, learned)
                table[places >= 0, first + places[places >= 0]] = 1
                table[places == GAP, first : first + width] = shares
            else:
                numbers = _numbers(column, name)
                table[:, first] = np.where(np.isnan(numbers), learned, numbers)
            first += width
        return table


def _places(column: Array, values: list[str]) -> Array:
    """Each cell's place among the values, or else GAP or UNSEEN."""
    place: dict[object, int] = {value: k for k, value in enumerate(values)}
    place[None] = GAP
    return looked_up(column.tolist(), lambda cell: place.get(text_of(cell), UNSEEN), np.intp)


def _numbers(column: Array, name: str) -> Array:
    if column.dtype.kind in "biuf":
        return column.astype(float, copy=False)
    cells = column.tolist()

    def read(cell: Any) -> float:
        if (value := number_of(cell)) is None:
            raise ValueError(
                f"The column {name!r} holds numbers, but row {cells.index(cell)} has {cell!r}. "
                "Correct it, or leave the cell empty."
            )
        return value

    return looked_up(cells, read, float)
