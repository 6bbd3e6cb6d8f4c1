"""A table of examples, as `load_table` reads it from a file."""

from dataclasses import dataclass
from typing import Any

from edulin.data.arrays import Array


@dataclass(frozen=True, eq=False)
class Table:
    """Works as X wherever X is asked for, and then the result knows the columns' names."""

    X: Array
    y: Any  # numbers or text; None with target=None
    names: list[str]  # of the columns of X: from the header, or else x1, x2, …
    target_name: str | None  # None without a header

    def __len__(self) -> int:
        return len(self.X)

    def some_rows(self, rows: Array) -> "Table":
        return Table(
            self.X[rows], None if self.y is None else self.y[rows], self.names, self.target_name
        )
