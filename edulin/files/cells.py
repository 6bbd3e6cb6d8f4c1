"""A table's cells as numbers and labels.

numpy reads a regular table fast. Where it cannot, the rows are read one by one, which copes
with more and can say just where the trouble is.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.files.reading import Row, rows_of
from edulin.files.structure import Structure
from edulin.files.tokens import is_comment, is_missing, is_nearly_number, is_number

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_TRUTH = {"true": 1.0, "false": 0.0}
Columns = tuple[Array, Array | None]  # X and y


@dataclass(frozen=True)
class Reader:
    structure: Structure
    features: list[int]  # columns of the file
    label: int | None

    def read(self, lines: list[str]) -> Columns:
        delimiter, first, _, numeric, _ = self.structure
        body = lines[first - 1 :]
        if numeric[0] and 0 in (*self.features, self.label) and (found := self._at_once(body)):
            return found  # a comment would have stopped it
        blank = f" \t{delimiter or ''}"
        body = [
            line if line.strip(blank) and not is_comment(line, delimiter, numeric) else ""
            for line in body
        ]
        return self._at_once(body) or self._one_by_one(list(rows_of(body, delimiter, first)))

    def _at_once(self, body: list[str]) -> Columns | None:
        """None where anything at all is irregular."""
        delimiter, _, sample, numeric, _ = self.structure
        texts = self.label is not None and not numeric[self.label]
        numbers = {*self.features, *([] if texts or self.label is None else [self.label])}
        if commas := [cells[j] for cells in sample for j in numbers if "," in cells[j]]:
            if delimiter == "," or self._may_be_thousands(commas) or any("." in s for s in body):
                return None
            body = [line.replace(",", ".") for line in body]
        columns = _load(body, delimiter, [j in numbers for j in range(len(numeric))])
        if columns is None or any("".join(columns[j]).strip() for j in self.structure.blank):
            return None
        X = (
            columns.T.take(self.features, axis=1)
            if len(numbers) == len(numeric)
            else np.column_stack([columns[j] for j in self.features])
        )
        y = None if self.label is None else columns[self.label].copy()
        if texts:
            y = _labels(columns[self.label].tolist(), restore_commas=bool(commas))
            return (X, y) if y is not None and np.isfinite(X).all() else None
        return (X, y) if np.isfinite(X).all() and (y is None or np.isfinite(y).all()) else None

    def _may_be_thousands(self, commas: list[str]) -> bool:
        """With semicolons a comma is a decimal point. Elsewhere 1,234 alone could be either."""
        return self.structure.delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas))

    def _one_by_one(self, rows: list[Row]) -> Columns:
        self._require_even(rows)
        labels = [] if self.label is None else [cells[self.label] for _, cells in rows]
        texts = 2 * sum(map(is_nearly_number, labels)) < len(labels)
        used = self.features + ([] if texts or self.label is None else [self.label])
        commas = {(line, j): cells[j] for line, cells in rows for j in used if "," in cells[j]}
        commas = {place: cell for place, cell in commas.items() if is_number(cell)}
        if commas and self._may_be_thousands(list(commas.values())):
            place, cell = next(iter(commas.items()))
            words = "could have a decimal comma or a thousands mark. Write 1234 or 1.234."
            raise self._error(*place, cell, words)
        values = np.empty((len(rows), len(used)))
        for i, (line, cells) in enumerate(rows):
            values[i] = [self._value(line, j, cells[j], bool(commas)) for j in used]
            if self.label is not None and is_missing(labels[i]):
                raise self._not_a_number(line, self.label, labels[i])
        y = None if self.label is None else np.array(labels) if texts else values[:, -1].copy()
        return np.ascontiguousarray(values[:, : len(self.features)]), y

    def _require_even(self, rows: list[Row]) -> None:
        needed, blank = self.structure.columns[-1] + 1, self.structure.blank
        for line, cells in rows:
            extra = [j for j in (*blank, *range(needed, len(cells))) if any(cells[j : j + 1])]
            if extra or len(cells) < needed:
                fault = f"{extra[0] + 1} is extra" if extra else f"{len(cells) + 1} is missing"
                uneven = [number for number, row in rows[:100] if len(row) != needed]
                preamble = len(uneven) > 3 and line - self.structure.first < 10
                hint = f", or pass skip={uneven[-1]}" if preamble else self._skip_hint(line)
                raise ValueError(
                    f"line {line} has {len(cells)} column(s) where others have {needed}, so column "
                    f"{fault}. Correct or remove the row{hint}."
                )

    def _value(self, line: int, j: int, cell: str, decimal_comma: bool) -> float:
        if is_number(cell):
            if decimal_comma and "." in cell:
                words = "has a point, but others have a decimal comma. Use only one of the two."
                raise self._error(line, j, cell, words)
            if math.isfinite(value := float(cell.replace(",", ".").replace("−", "-"))):
                return value
        if cell.lower() not in _TRUTH:
            raise self._not_a_number(line, j, cell)
        return _TRUTH[cell.lower()]

    def _not_a_number(self, line: int, j: int, cell: str) -> ValueError:
        (*_, numeric, header), columns = self.structure, self.structure.columns
        if is_missing(cell):
            words = "is an empty or missing value. Fill it in or remove the row."
        elif numeric[j]:
            words = (
                f"is not a plain, finite number. Correct or remove the row{self._skip_hint(line)}."
            )
        else:
            names = {k: header[k] if header else place for place, k in enumerate(columns)}
            others = [names[k] for k in self.features if numeric[k]]
            how = f"with columns={others}" if 0 < len(others) <= 12 else "of `columns`"
            words = (
                "is text, but features must be numbers. If it is the label, pass "
                f"target={names[j]!r}; or leave it out {how}."
            )
        return self._error(line, j, cell, words)

    def _skip_hint(self, line: int) -> str:
        return f", or pass skip={line} if it is a heading" if line == self.structure.first else ""

    def _error(self, line: int, j: int, cell: str, words: str) -> ValueError:
        name = f" ({self.structure.header[j]!r})" if self.structure.header else ""
        return ValueError(f"line {line}, column {j + 1}{name}: {cell[:40]!r} {words}")


def _load(body: list[str], delimiter: str | None, numbers: list[bool]) -> Any:
    """The columns, by numpy.loadtxt: floats where `numbers` says so, and otherwise strings."""
    fields = [(str(j), float if number else object) for j, number in enumerate(numbers)]
    kind: Any = float if all(numbers) else fields
    try:
        table = np.loadtxt(body, kind, None, delimiter, quotechar='"', ndmin=2)
    except ValueError:
        return None
    columns = table.T if all(numbers) else [table[name].ravel() for name, _ in fields]
    swallowed = len(columns[0]) != len(body) - body.count("")  # by a stray quote mark
    return None if swallowed or len(columns) != len(numbers) else columns


def _labels(cells: list[str], restore_commas: bool) -> Array | None:
    codes = {cell: code for code, cell in enumerate(set(cells))}
    words = [cell.strip().replace(".", ",") if restore_commas else cell.strip() for cell in codes]
    if any(is_missing(word) or is_number(word) or '"' in word for word in words):
        return None
    return np.array(words)[np.fromiter(map(codes.__getitem__, cells), np.intp)]
