"""A table's cells as numbers and labels.

The rows are taken a piece at a time, and each column of a piece is converted as a whole. Single
cells are looked at only to say where the trouble is.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from edulin.data.advice import Message, Spelling, option
from edulin.data.arrays import Array
from edulin.files.reading import Row, long_cells, split_rows
from edulin.files.structure import COLUMNS, Structure
from edulin.files.tokens import is_comment, is_missing, is_nearly_number, is_number

PIECE = 500  # rows. As strings, a whole file's cells would take ten times its size.
_THOUSANDS = re.compile(r"\s*[-+−]?[1-9]\d{0,2},\d{3}\s*")
# The spaces keep "true5" from becoming 15.
_PLAIN = {",": ".", "−": "-", "\n": " ", "true": " 1 ", "false": " 0 "}

Cells = Sequence[str]  # of one column, with any spaces around them
Place = tuple[int, int, str]  # a line, a column and the cell there


def as_numbers(cells: Cells) -> Array | None:
    """None unless every cell is a finite number, TRUE or FALSE."""
    try:
        text = _plain(";".join(cells)) or " "  # numpy would pass over an empty line
        values = np.loadtxt([text], delimiter=";", comments=None, ndmin=1)
    except ValueError:
        return None
    return values if len(values) == len(cells) and np.isfinite(values).all() else None


def as_texts(cells: Cells) -> Array:
    """numpy pads all strings to the longest, so long ones are kept as Python objects."""
    words = [cell.strip() for cell in cells]
    return np.array(words, str if max(map(len, words)) <= 32 else object)


def _plain(text: str) -> str:
    text = text.lower()
    for written, plain in _PLAIN.items():
        if written[0] in text:  # one character is much quicker to look for than a word
            text = text.replace(written, plain)
    return text


def _is_bad_number(cell: str) -> bool:
    if is_number(cell):
        return math.isinf(float(_plain(cell)))
    return cell.lower() not in ("true", "false")


class Reader:
    """Reads X and y. `features` and `label` are columns of the file."""

    def __init__(
        self, lines: list[str], structure: Structure, features: list[int], label: int | None
    ) -> None:
        self.lines, self.structure, self.features, self.label = lines, structure, features, label
        self.width, self.blank = structure.columns[-1] + 1, structure.blank
        self.points: set[int] = set()  # the columns where a number has a point
        self.commas: set[int] = set()  # or a comma
        self.comma_is_decimal = structure.delimiter == ";"  # elsewhere 1,234 alone could be either

    def read(self) -> tuple[Array, Array | None]:
        pieces, labels = list[Array](), list[str]()
        with long_cells():
            for columns in self._pieces():
                pieces.append(
                    np.column_stack([self._numbers(columns[j], j) for j in self.features])
                )
                if self.label is not None:
                    labels += columns[self.label]
            y = None if self.label is None else self._labels(labels, self.label)
            self._require_one_decimal_mark()
        return np.concatenate(pieces), y

    def _rows(self) -> Iterator[Row]:
        delimiter, first, _, numeric, _ = self.structure
        body = (
            ""
            if ("#" in line or "%" in line) and is_comment(line, delimiter, numeric)
            else line.rstrip(" ")
            for line in islice(self.lines, first - 1, None)
        )
        return split_rows(body, delimiter, first)

    def _pieces(self) -> Iterator[list[Cells]]:
        """The columns of each piece of the table."""
        rows = self._rows()
        while piece := [cells for _, cells in islice(rows, PIECE)]:
            columns: list[Cells] = list(
                zip(*piece, strict=False)
            )  # as many as the shortest row has
            spare = [columns[j] for j in self.blank if j < len(columns)]
            spare += [cells[self.width :] for cells in piece if len(cells) > self.width]
            if len(columns) < self.width or "".join(map("".join, spare)).strip():
                self._refuse_uneven_row()
            yield columns

    def _numbers(self, cells: Cells, j: int) -> Array:
        values = as_numbers(cells)
        if values is None:
            raise self._not_a_number(self._find({j}, _is_bad_number))
        self._note_decimal_marks(cells, j)
        return values

    def _labels(self, cells: Cells, j: int) -> Array:
        """Numbers if at least half of them are, and otherwise text."""
        if self.structure.numeric[j] and (values := as_numbers(cells)) is not None:
            self._note_decimal_marks(cells, j)
            return values
        counts = Counter(map(str.strip, cells))
        if 2 * sum(counts[word] for word in filter(is_nearly_number, counts)) >= len(cells):
            return self._numbers(cells, j)
        if any(map(is_missing, counts)):
            raise self._not_a_number(self._find({j}, is_missing))
        return as_texts(cells)

    def _note_decimal_marks(self, cells: Cells, j: int) -> None:
        text = "".join(cells)
        if "." in text:
            self.points.add(j)
        if "," in text:
            self.commas.add(j)
            self.comma_is_decimal = self.comma_is_decimal or any(
                "," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells
            )

    def _require_one_decimal_mark(self) -> None:
        if self.commas and not self.comma_is_decimal:
            words = "could have a decimal comma or a thousands mark. Write 1234 or 1.234."
            raise self._error(self._find(self.commas, lambda cell: "," in cell), words)
        if self.commas and self.points:
            words = "has a point, but others have a decimal comma. Use only one of the two."
            raise self._error(self._find(self.points, lambda cell: "." in cell), words)

    # The rest words the errors.

    def _find(self, columns: set[int], is_wrong: Callable[[str], bool]) -> Place:
        in_order = sorted(columns)
        places = ((line, j, cells[j].strip()) for line, cells in self._rows() for j in in_order)
        return next(place for place in places if is_wrong(place[2]))

    def _refuse_uneven_row(self) -> None:
        for line, cells in self._rows():
            spare = (*self.blank, *range(self.width, len(cells)))
            extra = [j for j in spare if j < len(cells) and cells[j].strip()]
            if extra or len(cells) < self.width:
                fault = f"{extra[0] + 1} is extra" if extra else f"{len(cells) + 1} is missing"
                uneven = [n for n, row in islice(self._rows(), 100) if len(row) != self.width]
                preamble = len(uneven) > 3 and line - self.structure.first < 10
                words = Message(
                    f"line {line} has {len(cells)} column(s) where others have {self.width}, so "
                    f"column {fault}. Correct or remove the row",
                    _or_skip(uneven[-1]) if preamble else self._skip_hint(line),
                    ".",
                )
                raise ValueError(words)

    def _not_a_number(self, place: Place) -> ValueError:
        (line, j, cell), (*_, numeric, header) = place, self.structure
        if is_missing(cell):
            return self._error(place, "is an empty or missing value. Fill it in or remove the row.")
        if "." in cell and "," in cell and is_number(re.sub("[.,]", "", cell)):
            return self._error(place, "has a thousands mark. Write the number without it.")
        if numeric[j]:
            words = "is not a plain, finite number. Correct or remove the row"
            return self._error(place, words, self._skip_hint(line), ".")
        names = {k: header[k] if header else n for n, k in enumerate(self.structure.columns)}
        others = [names[k] for k in self.features if numeric[k]]
        how = ("with ", option("columns", others)) if 0 < len(others) <= 12 else ("of ", COLUMNS)
        words = "is text, but features must be numbers. If it is the label, pass "
        return self._error(
            place, words, option("target", names[j]), "; or leave it out ", *how, "."
        )

    def _skip_hint(self, line: int) -> str:
        return (
            Message(_or_skip(line), " if it is a heading") if line == self.structure.first else ""
        )

    def _error(self, place: Place, *words: str | Spelling) -> ValueError:
        line, j, cell = place
        name = f" ({self.structure.header[j]!r})" if self.structure.header else ""
        return ValueError(Message(f"line {line}, column {j + 1}{name}: {cell[:40]!r} ", *words))


def _or_skip(lines: int) -> Message:
    return Message(", or pass ", option("skip", lines))
