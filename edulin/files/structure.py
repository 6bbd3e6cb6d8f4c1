"""A table's structure, judged from its first lines: delimiter, header, and where data begin."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from edulin.data.advice import Message, Spelling, option
from edulin.files.reading import Row, rows_of
from edulin.files.tokens import (
    holds_several_numbers,
    is_comment,
    is_missing,
    is_nearly_number,
    is_number,
    looks_like_comment,
    may_be_a_name,
)

Cells = list[str]
COLUMNS = Spelling("`columns`", "--columns")


class Structure(NamedTuple):
    delimiter: str | None  # None for runs of spaces and tabs
    first: int  # the line where the data begin, from 1
    sample: list[Cells]  # the first rows
    numeric: tuple[bool, ...]  # for each of the file's columns
    header: Cells | None = None

    @property
    def blank(self) -> list[int]:
        """The columns with neither name nor values, such as a trailing delimiter makes."""
        rows = [self.header, *self.sample] if self.header else self.sample
        return [j for j in range(len(self.numeric)) if not any(cells[j] for cells in rows)]

    @property
    def columns(self) -> list[int]:
        """The columns that hold data. A first one without a name is pandas' or R's row names."""
        row_names = [0] if self.header and self.header[0] in ("", "Unnamed: 0") else []
        return sorted(set(range(len(self.numeric))) - {*self.blank, *row_names})


def find_structure(lines: list[str], skip: int) -> Structure:
    head = _head(lines, skip)
    delimiter, rows = _split(["" if looks_like_comment(line) else line for line in head], skip)
    numeric = _numeric_columns(rows)
    rows = _rows(
        ["" if is_comment(line, delimiter, numeric) else line for line in head], delimiter, skip
    )
    start = _count_headings(rows, numeric)
    start += _is_pandas_header(rows[start:], numeric)
    if start == len(rows):
        raise ValueError("it holds no rows of data under its header. Check the file.")
    sample = [cells for _, cells in rows[start:] if len(cells) == len(numeric)]
    structure = Structure(delimiter, rows[start][0], sample, numeric)
    written = [line for line in lines[skip : structure.first] if line.strip()]
    header = _header(structure, rows[:start], written)
    if header is None:
        _require_no_header(structure)
    return structure._replace(header=header)


def _head(lines: list[str], skip: int) -> list[str]:
    """Enough lines to judge by: 300 besides comments, or 20 if they are very long."""
    count = size = 0
    for end in range(skip, len(lines)):
        if lines[end] and not looks_like_comment(lines[end]):
            count, size = count + 1, size + len(lines[end])
        if count > (20 if size > 50_000 else 300):
            return lines[skip:end]
    return lines[skip:]


def _rows(lines: list[str], delimiter: str | None, skip: int) -> list[Row]:
    """The rows up to any bad quote, which is reported when the whole file is read."""
    rows: list[Row] = []
    with suppress(ValueError):
        rows.extend(rows_of(lines, delimiter, skip + 1))
    return rows


def _regular(rows: list[Row]) -> list[Cells]:
    """Of the rows that hold a number, those of the commonest length."""
    numbered = [cells for _, cells in rows if any(map(is_number, cells))]
    widths = Counter(map(len, numbered)).most_common(1)
    return [cells for cells in numbered if len(cells) == widths[0][0]]


def _split(lines: list[str], skip: int) -> tuple[str | None, list[Row]]:
    """The first delimiter that cuts most rows into cells of at most one number each."""
    spaced = _rows(lines, None, skip)
    for delimiter in "\t;,":
        rows = _rows(lines, delimiter, skip)
        regular = _regular(rows)
        crowded = sum(any(map(holds_several_numbers, cells)) for cells in regular)
        only_aligns = delimiter == "\t" and len(_regular(spaced)) > len(regular)
        if (
            2 * crowded < len(regular) >= len(rows) / 4 - 2
            and len(regular[0]) > 1
            and not only_aligns
        ):
            return delimiter, rows
    return None, spaced


def _numeric_columns(rows: list[Row]) -> tuple[bool, ...]:
    if not rows:
        raise ValueError(
            Message("it holds no rows of data. Check the file, and any ", option("skip"), ".")
        )
    regular = _regular(rows)
    if not regular:
        raise ValueError(
            Message(
                f"line {rows[0][0]}: it holds no columns of numbers. Separate them with commas, "
                "tabs, semicolons or spaces; for texts, use ",
                Spelling("edulin.text.load_topics", "edulin text"),
                ".",
            )
        )
    body = regular[1:] or regular  # the first may be a header
    return tuple(
        2 * sum(map(is_nearly_number, cells)) >= len(body) for cells in zip(*body, strict=True)
    )


def _count_headings(rows: list[Row], numeric: tuple[bool, ...]) -> int:
    """How many rows at the top are titles and headers. A damaged row of data is neither."""
    for count, (_, cells) in enumerate(rows):
        words = [cell for cell in cells if not is_missing(cell)]
        if any(map(is_number, words)):  # a title such as "Homework 3", above any header
            begins_with_word = numeric[0] and words[0] == cells[0] and not is_number(cells[0])
            under_header = count and sum(map(bool, rows[count - 1][1])) == len(numeric)
            is_heading = begins_with_word and len(words) != len(numeric) and not under_header
        else:  # words where numbers belong, or on their own
            pairs = zip(cells, numeric, strict=False)
            is_heading = any(wanted and not is_missing(cell) for cell, wanted in pairs)
            is_heading = is_heading or (words == cells[:1] and not count)
        if not is_heading:
            return count
    return len(rows)


def _is_pandas_header(rows: list[Row], numeric: tuple[bool, ...]) -> bool:
    """pandas calls unnamed columns 0, 1, 2 and so on, which look like a row of data."""
    if len(rows) < 2:
        return False
    (line, cells), later = rows[0], [cells for _, cells in rows[1:]]
    numbers = list(filter(is_number, cells))
    if len(numbers) < 2 - (cells[0] == "") or numbers != [str(j) for j in range(len(numbers))]:
        return False
    if any(wanted and not is_number(cell) for cell, wanted in zip(cells, numeric, strict=False)):
        return not any(map(is_missing, cells[1:]))  # under it are numbers, so it is a name
    rows_like_it = any(row[0].isdigit() or row[-1] == cells[-1] != numbers[-1] for row in later)
    if len(cells) > 2 and not rows_like_it:
        raise ValueError(
            Message(
                f"line {line}: {', '.join(cells[:3])} could be data or the column numbers that "
                "pandas writes. If it is a header, pass ",
                option("skip", line),
                "; if data, write its 0 as 0.0.",
            )
        )
    return False


def _require_no_header(structure: Structure) -> None:
    """A header such as 2019,2020,label would pass for a row with a class of its own."""
    for j, numeric in enumerate(structure.numeric):
        labels = [cells[j] for cells in structure.sample]
        if not numeric and may_be_a_name(labels):
            raise ValueError(
                Message(
                    f"line {structure.first} may be a header: no row near it has {labels[0]!r}. "
                    "If so, pass ",
                    option("skip", structure.first),
                    "; if not, move the line down.",
                )
            )


def _header(structure: Structure, headings: list[Row], written: list[str]) -> Cells | None:
    """`written` is the lines that are not blank, down to the first of the data."""
    width = len(structure.numeric)
    full = [cells for _, cells in headings if len(cells) == width and any(cells[1:])]
    if full:  # units may follow the names, and a title's words may happen to be as many
        return full[0 if structure.delimiter else -1]
    if headings and len(headings[-1][1]) == width - 1:
        line, names = headings[-1]
        if width - 1 in structure.blank:  # only the data rows end on a delimiter
            return [*names, ""]
        if written[-2][0] == written[-1][0] == '"':  # R's write.table
            return ["", *names]
        firsts = [cells[0] for cells in structure.sample]
        if width > 2 and all(map(str.isdigit, firsts)) and len(set(firsts)) == len(firsts):
            raise ValueError(
                Message(
                    f"line {line} has one name too few, so the first column may be row numbers. "
                    "Pass ",
                    option("skip", line),
                    ", and leave that column out of ",
                    COLUMNS,
                    " if it is.",
                )
            )
    for comment in filter(looks_like_comment, written[-2:-1]):  # numpy.savetxt's header
        for _, cells in _rows([comment.lstrip("#% ")], structure.delimiter, 0):
            if len(cells) == width and not any(map(is_number, cells)):
                return cells
    return None
