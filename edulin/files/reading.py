"""A file as text, and text as rows of cells."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = tuple[int, list[str]]  # a line number, from 1, and the cells there


def read_text(path: PathLike, encoding: str | None) -> str:
    try:
        return Path(path).read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding or 'UTF-8'} text. Name its encoding: try encoding='gb18030' "
            "(Chinese Windows), 'utf-16' or 'cp1252'. Save a workbook as CSV first."
        ) from None
    except LookupError:
        raise ValueError(
            f"There is no encoding {encoding!r}. Try 'gb18030', 'utf-16' or 'cp1252'."
        ) from None


def rows_of(lines: Iterable[str], delimiter: str | None, first: int = 1) -> Iterator[Row]:
    """The rows that are not blank: split as CSV, or with no delimiter on spaces and tabs."""
    if delimiter is None:
        words = (re.findall(r'"[^"]*"|\S+', line) for line in lines)
        yield from ((n, [w.strip('"') for w in row]) for n, row in enumerate(words, first) if row)
        return
    ended = (line + "\n" for line in lines)
    reader, number = (
        csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True),
        first,
    )
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {number}: a quote mark is out of place ({error}). Remove or double it."
        ) from None
