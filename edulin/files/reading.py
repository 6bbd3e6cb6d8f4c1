"""A file as text, and text as rows of cells."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from edulin.data.advice import Message, option

PathLike: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = tuple[int, list[str]]  # a line number, from 1, and the cells there


def read_text(path: PathLike, encoding: str | None) -> str:
    try:
        return Path(path).read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(
            Message(
                f"{path} is not {encoding or 'UTF-8'} text. Name its encoding: try ",
                option("encoding", "gb18030"),
                " (Chinese Windows), 'utf-16' or 'cp1252'. Save a workbook as CSV first.",
            )
        ) from None
    except LookupError:
        raise ValueError(
            f"There is no encoding {encoding!r}. Try 'gb18030', 'utf-16' or 'cp1252'."
        ) from None


def rows_of(lines: Iterable[str], delimiter: str | None, first: int = 1) -> Iterator[Row]:
    """The rows that are not blank, without the spaces around their cells."""
    for number, cells in split_rows(lines, delimiter, first):
        yield number, [cell.strip() for cell in cells]


def split_rows(lines: Iterable[str], delimiter: str | None, first: int) -> Iterator[Row]:
    """The rows that are not blank: split as CSV, or with no delimiter on spaces and tabs."""
    if delimiter is None:
        yield from (row for row in enumerate(map(_words, lines), first) if row[1])
        return
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {number}: a quote mark is out of place ({error}). Remove or double it."
        ) from None


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on the length of a cell, since a text may be a whole book."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
