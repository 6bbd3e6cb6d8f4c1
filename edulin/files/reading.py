"""A file as text, and text as rows of cells."""

import csv
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from io import StringIO
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

from edulin.data.advice import Message, option
from edulin.extras import require

PathLike: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = tuple[int, list[str]]  # a line number, from 1, and the cells there


_ONE_CALL = {  # formats that hold arrays, not rows of text
    ".mat": "scipy.io.loadmat(path)",
    ".npz": "numpy.load(path)",
    ".npy": "numpy.load(path)",
    ".parquet": "pandas.read_parquet(path)",
    ".xls": "pandas.read_excel(path)",
    ".zip": "pandas.read_csv(path)",
}


def read_text(path: PathLike, encoding: str | None, encoding_option: str = "encoding") -> str:
    suffix = Path(path).suffix.lower()
    if suffix in _ONE_CALL:
        raise ValueError(
            f"{path} is not a text file. In Python, read it with {_ONE_CALL[suffix]} and give the "
            "arrays to a trainer; or save it as CSV."
        )
    try:
        if suffix == ".xlsx":
            return _first_sheet(path)
        with (gzip.open if suffix == ".gz" else open)(
            path, "rt", encoding=encoding or "utf-8"
        ) as file:
            return str(file.read()).removeprefix("\ufeff")
    except UnicodeError:
        words = f"{path} is not {encoding or 'UTF-8'} text. Name its encoding: try "
        other = option(
            encoding_option, "gb18030" if (encoding or "utf-8").lower() == "utf-8" else "utf-8"
        )
        why = " (Chinese Windows)" if "gb18030" in other.python else ""
        raise ValueError(Message(words, other, f"{why}, 'utf-16' or 'cp1252'.")) from None
    except (gzip.BadGzipFile, EOFError, zlib.error, BadZipFile, KeyError):
        raise ValueError(
            f"{path} is damaged, or is no {suffix} file. Get or save it again."
        ) from None
    except LookupError:
        raise ValueError(
            f"There is no encoding {encoding!r}. Try 'gb18030', 'utf-16' or 'cp1252'."
        ) from None


def _first_sheet(path: PathLike) -> str:
    """A workbook's first sheet, as CSV."""
    book = require("openpyxl", "excel").load_workbook(path, read_only=True, data_only=True)
    with closing(book), StringIO() as text:
        csv.writer(text, lineterminator="\n").writerows(book.worksheets[0].values)
        return text.getvalue()


def rows_of(lines: Iterable[str], delimiter: str | None, first: int = 1) -> Iterator[Row]:
    """The rows that are not blank: split as CSV, or with no delimiter on spaces and tabs."""
    if delimiter is None:
        yield from (row for row in enumerate(map(_words, lines), first) if row[1])
        return
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield number, [cell.strip() for cell in cells]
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
