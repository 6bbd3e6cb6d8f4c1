"""How a table is laid out, judged from its first lines: delimiter, header, and where data begin."""

import re
from collections import Counter
from typing import NamedTuple

from edulin.files.reading import Row, rows_of

SAMPLE = 300
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
COMMENT = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]|N/A))")  # but Excel's #N/A and #DIV/0! are cells
_NUMBER = r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_ONE, _SEVERAL = re.compile(_NUMBER), re.compile(rf"{_NUMBER}(\s+{_NUMBER})+(\s.*)?")


class Layout(NamedTuple):
    delimiter: str | None  # None for runs of spaces and tabs
    first: int  # the line where the data begin, from 1
    sample: list[list[str]]  # the first rows
    numeric: tuple[bool, ...]  # for each of the file's columns
    header: list[str] | None
    columns: list[int]  # those that hold data: not row names, and not blank throughout
    blank: list[int]


def is_number(cell: str) -> bool:
    return _ONE.fullmatch(cell) is not None


def is_comment(line: str, delimiter: str | None, numeric: tuple[bool, ...]) -> bool:
    """A row that begins with a label such as #1 is not one."""
    if not COMMENT.match(line):
        return False
    cells = [cell.strip() for cell in line.split(delimiter)]
    return numeric[0] or cells[0][1:2] in ("", " ") or tuple(map(is_number, cells)) != numeric


def find_layout(lines: list[str], skip: int) -> Layout:
    head = lines[skip : skip + SAMPLE + _leading_comments(lines, skip)]
    plain = ["" if COMMENT.match(line) else line for line in head]
    delimiter, rows = _split(plain, skip)
    if not rows:
        raise ValueError("it holds no rows of data. Check the file, and any skip.")
    width = _usual_width(rows)
    with_numbers = [
        cells for _, cells in rows if len(cells) == width and any(map(is_number, cells))
    ]
    if not with_numbers:
        raise ValueError(
            f"line {rows[0][0]}: it holds no columns of numbers. Separate them with commas, tabs, "
            "semicolons or spaces; for texts, use edulin.text.load_topics."
        )
    body = with_numbers[len(with_numbers) > 1 :]  # the first may be a header
    numeric = tuple(
        2 * sum(map(is_number, column)) >= len(body) for column in zip(*body, strict=True)
    )
    kept = ["" if is_comment(line, delimiter, numeric) else line for line in head]
    rows = _rows(kept, delimiter, skip)
    start = next(
        (i for i, (_, cells) in enumerate(rows) if not _is_heading(cells, numeric, delimiter)),
        len(rows),
    )
    start += _is_pandas_header(rows[start:], numeric)
    if start == len(rows):
        raise ValueError("it holds no rows of data under its header. Check the file.")
    first, sample = rows[start][0], [cells for _, cells in rows[start:] if len(cells) == width]
    header = _header(
        rows[:start], lines[skip : first - 1], lines[first - 1], sample, delimiter, width
    )
    named = header or [""] * width
    blank = [j for j in range(width) if not named[j] and not any(cells[j] for cells in sample)]
    columns = [j for j in range(width) if j not in blank]
    if header and not header[0] and 0 in columns:  # the row names of pandas and R
        columns.remove(0)
    return Layout(delimiter, first, sample, numeric, header, columns, blank)


def _leading_comments(lines: list[str], skip: int) -> int:
    return next(
        (i - skip for i in range(skip, len(lines)) if lines[i] and not COMMENT.match(lines[i])), 0
    )


def _rows(lines: list[str], delimiter: str | None, skip: int) -> list[Row]:
    """The rows up to any bad quote, which is reported when the whole file is read."""
    rows = []
    try:
        rows.extend(rows_of(lines, delimiter, skip + 1))
    except ValueError:
        pass
    return rows


def _split(lines: list[str], skip: int) -> tuple[str | None, list[Row]]:
    """The first delimiter that cuts the rows into cells of at most one number each."""
    for delimiter in "\t;,":
        rows = _rows(lines, delimiter, skip)
        width = _usual_width(rows)
        even = [cells for _, cells in rows if len(cells) == width]
        crowded = sum(any(map(_SEVERAL.fullmatch, cells)) for cells in even)
        with_numbers = any(any(map(is_number, cells)) for cells in even)
        if width > 1 and with_numbers and 2 * crowded < len(even):
            spaced = _rows(lines, None, skip)
            spaced_width = _usual_width(spaced)
            neater = sum(len(cells) == spaced_width for _, cells in spaced) > len(even)
            return (
                (None, spaced)
                if delimiter == "\t" and neater and spaced_width > 1
                else (delimiter, rows)
            )
    return None, _rows(lines, None, skip)


def _usual_width(rows: list[Row]) -> int:
    """The commonest length of the rows that hold digits; where two are as common, the first."""
    numbered = [cells for _, cells in rows if any(map(is_number, cells))]
    widths = Counter(
        map(
            len,
            numbered if 4 * len(numbered) >= min(len(rows), 8) else (cells for _, cells in rows),
        )
    )
    return widths.most_common(1)[0][0] if widths else 0


def _is_heading(cells: list[str], numeric: tuple[bool, ...], delimiter: str | None) -> bool:
    """A title or a header, and not a damaged row of data."""
    words = [cell for cell in cells if cell]
    if not any(map(is_number, words)):
        in_numbers = [cell for cell, wanted in zip(cells, numeric, strict=False) if wanted and cell]
        return (
            not all(cell.lower() in MISSING for cell in in_numbers)
            or len(words) == 1
            and words[0].lower() not in MISSING
        )
    begins_with_a_word = numeric[0] and not is_number(cells[0]) and cells[0].lower() not in MISSING
    return begins_with_a_word and len(words) != len(numeric)


def _is_pandas_header(rows: list[Row], numeric: tuple[bool, ...]) -> bool:
    """pandas calls unnamed columns 0, 1, 2 and so on, which look like a row of data."""
    if len(rows) < 2:
        return False
    (line, cells), later = rows[0], [cell for _, cells in rows[1:] for cell in cells]
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 2 or numbers != [str(j) for j in range(len(numbers))]:
        return False
    if any(wanted and not is_number(cell) for cell, wanted in zip(cells, numeric, strict=False)):
        return bool(cells[0] == "" or cells[-1].lower() not in MISSING)
    looks_whole = any(cell.isdigit() for _, cells in rows[1:] for cell in cells[:2])
    if len(cells) > 2 and not looks_whole and not set(cells) - set(numbers) & set(later):
        raise ValueError(
            f"line {line}: {', '.join(cells[:3])} could be data or the column numbers that pandas "
            f"writes. If it is a header, pass skip={line}; if data, write its 0 as 0.0."
        )
    return False


def _header(
    above: list[Row],
    lines: list[str],
    first_line: str,
    sample: list[list[str]],
    delimiter: str | None,
    width: int,
) -> list[str] | None:
    headings, written = [cells for _, cells in above], [line for line in lines if line.strip()]
    full = [
        cells
        for cells in headings
        if len(cells) == width and (width < 3 or sum(map(bool, cells)) > 1)
    ]
    full = [cells for cells in full if width > 2 or cells[-1]]
    if full:  # units may follow the names, and a title's words may happen to be as many
        return full[0 if delimiter else -1]
    if headings and len(headings[-1]) == width - 1:
        if sample and not any(cells[-1] for cells in sample):  # the rows end on a delimiter
            return [*headings[-1], ""]
        if first_line.startswith('"') and written[-1].startswith('"'):
            return ["", *headings[-1]]  # R's write.table
        counts = [[str(start + i) for i in range(len(sample))] for start in (0, 1)]
        if width > 2 and [cells[0] for cells in sample] in counts:
            raise ValueError(
                f"line {above[-1][0]} has one name too few, so the first column may be row numbers. "
                f"Pass skip={above[-1][0]}, and leave that column out of `columns` if it is."
            )
    if written and COMMENT.match(written[-1]):  # numpy.savetxt writes its header as a comment
        for _, cells in _rows([written[-1].lstrip("#% ")], delimiter, 0):
            if len(cells) == width and not any(map(is_number, cells)):
                return cells
    return None
