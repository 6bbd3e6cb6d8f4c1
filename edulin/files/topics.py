"""Files of texts with their topics."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from edulin.arrays import Array
from edulin.files.reading import PathLike, Row, read_text, rows_of

LABEL_NAMES = ("分类", "类别", "标签", "主题", "label_desc", "label", "topic", "category", "class")
TEXT_NAMES = (
    "分词文章",
    "文章",
    "文本",
    "内容",
    "正文",
    "text",
    "sentence",
    "content",
    "标题",
    "title",
)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def load_topics(
    path: PathLike, *, keep: Iterable[object] | None = None, encoding: str | None = None
) -> tuple[list[str], Array]:
    """Read (texts, labels) from a tab-separated, CSV or JSON-lines file. `keep` names topics.

    A header names the columns 分类 and 分词文章 (or label and text). Without one, the label is
    the first or last column, whichever repeats more, and the text is the longest other.
    """
    lines = read_text(path, encoding).split("\n")
    try:
        texts, labels = _texts_and_labels(_rows(lines))
        if keep is None:
            return texts, np.array(labels)
        wanted, present = {keep} if isinstance(keep, str) else set(map(str, keep)), set(labels)
        if not wanted or wanted - present:
            raise ValueError(
                f"no text has the topic {sorted(wanted - present)}. Choose from {sorted(present)[:30]}."
            )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    kept = [i for i, label in enumerate(labels) if label in wanted]
    return [texts[i] for i in kept], np.array([labels[i] for i in kept])


def _rows(lines: list[str]) -> list[Row]:
    written = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not written:
        raise ValueError("it is empty. Give a topic and a text on each line.")
    head = [line for _, line in written[:50]]
    if head[0].startswith('{"'):
        return _json_rows(written)
    if 2 * sum("\t" in line for line in head) < len(head) and not any(
        _names(line.split("\t"))[0] is not None and "\t" in line for line in head[:1]
    ):
        return _csv_rows(lines, max(",;", key=lambda mark: sum(mark in line for line in head)))
    # In a tab-separated text a quote mark is just a character, so it can swallow no rows.
    rows = [(number, line.split("\t")) for number, line in written]
    if len({len(cells) for _, cells in rows}) > 1:  # but pandas quotes a text of several lines
        try:
            quoted = _csv_rows(lines, "\t")
        except ValueError:
            return rows
        tabs = sum(len(cells) - 1 for _, cells in rows)
        whole = len({len(cells) for _, cells in quoted}) == 1 and tabs < 1.5 * len(quoted) * (
            len(quoted[0][1]) - 1
        )
        return quoted if whole else rows
    return [
        (number, _unquoted(cells)) if '"' in lines[number - 1] else (number, cells)
        for number, cells in rows
    ]


def _csv_rows(lines: list[str], delimiter: str) -> list[Row]:
    limit = csv.field_size_limit(2**31 - 1)  # a text may be a whole book
    try:
        return list(rows_of(lines, delimiter))
    finally:
        csv.field_size_limit(limit)


def _unquoted(cells: list[str]) -> list[str]:
    """Undo the quoting of R, which quotes all text, and of pandas, which doubles inner quotes."""
    found = [_QUOTED.fullmatch(cell) for cell in cells]
    by_r = sum(map(bool, found)) > 1
    return [
        m[1].replace('""', '"') if m and (by_r or '""' in m[1]) else cell
        for m, cell in zip(found, cells, strict=True)
    ]


def _json_rows(written: list[tuple[int, str]]) -> list[Row]:
    rows: list[Row] = []
    for number, line in written:
        try:
            record = json.loads(line)
            rows = rows or [(number, list(record))]
            rows.append(
                (number, ["" if record[key] is None else str(record[key]) for key in rows[0][1]])
            )
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                f"line {number} is not a JSON object like the first. Correct or remove it."
            ) from None
    return rows


def _names(cells: list[str]) -> tuple[int | None, int | None]:
    """The columns that a header names as the label and the text."""
    names = [cell.strip().lower() for cell in cells]
    label, text = (
        next((names.index(n) for n in known if n in names), None)
        for known in (LABEL_NAMES, TEXT_NAMES)
    )
    return label, text


def _texts_and_labels(rows: list[Row]) -> tuple[list[str], list[str]]:
    label = text = None
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 0
    for top, (_, cells) in enumerate(rows[:5]):  # titles may stand above the header
        if (
            len(cells) > 1
            and _names(cells)[0] is not None
            and (None not in _names(cells) or top == 0 and not _recurs(rows, _names(cells)[0]))
        ):
            (label, text), width, rows = _names(cells), len(cells), rows[top + 1 :]
            break
    rows = [row for row in rows if not (len(row[1]) == 1 and row[1][0].startswith("#"))]
    if not rows or width < 2:
        raise ValueError("it has no rows of a topic and a text. Separate the two with a tab.")
    for number, cells in rows:
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise ValueError(
                f"line {number} has {len(cells)} column(s) where others have {width}. Give it a "
                "topic and a text; a text can hold the delimiter only in quotes."
            )
    columns = list(zip(*(cells for _, cells in rows), strict=False))[:width]
    lengths = [sum(map(len, column)) for column in columns]
    if label is None:
        filled = [j for j in range(width) if lengths[j]]
        label = min(filled[0], filled[-1], key=lambda j: (len(set(columns[j])), lengths[j]))
        counts = Counter(columns[label])
        if (
            len(rows) > 10
            and [name for name in counts if counts[name] < 3] == [columns[label][0]]
            and counts[columns[label][0]] == 1
        ):
            raise ValueError(
                f"line {rows[0][0]} may be a header: no other has the topic {columns[label][0]!r}. "
                "If so, name the columns label and text; if not, move the line down."
            )
    if text is None:
        text = max((j for j in range(width) if j != label), key=lengths.__getitem__)
    labels = list(map(str.strip, columns[label]))
    if "" in labels:
        raise ValueError(
            f"line {rows[labels.index('')][0]} has no topic. Fill it in or remove the line."
        )
    return list(map(str.strip, columns[text])), labels


def _recurs(rows: list[Row], column: int | None) -> bool:
    """Is the first row's word in this column a topic, rather than the column's name?"""
    word = rows[0][1][column or 0]
    return any(word in cells for _, cells in rows[1:])
