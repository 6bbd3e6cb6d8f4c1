"""Files of texts with their topics."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from edulin.data.advice import Message, message_of
from edulin.data.arrays import Array
from edulin.files.cells import as_texts
from edulin.files.reading import PathLike, Row, long_cells, read_text, rows_of
from edulin.files.tokens import may_be_a_name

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
            return texts, as_texts(labels)
        wanted, present = {keep} if isinstance(keep, str) else set(map(str, keep)), set(labels)
        if not wanted or wanted - present:
            absent, choices = sorted(wanted - present), sorted(present)[:30]
            raise ValueError(f"no text has the topic {absent}. Choose from {choices}.")
    except ValueError as error:
        raise ValueError(Message(f"{path}: ", message_of(error))) from None
    kept = [i for i, label in enumerate(labels) if label in wanted]
    return [texts[i] for i in kept], as_texts([labels[i] for i in kept])


def _rows(lines: list[str]) -> list[Row]:
    written = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not written:
        raise ValueError("it is empty. Give a topic and a text on each line.")
    head = [line for _, line in written[:50]]
    if re.match(r"\[\s*({|$)", head[0]):
        raise ValueError("it is a JSON array. Write one object on each line, as lines=True does.")
    if head[0].startswith('{"'):
        return _json_rows(written)
    tabbed = ["\t" in line for line in head]
    if 2 * sum(tabbed) >= len(head) or (
        tabbed[0] and _named(head[0].split("\t"), LABEL_NAMES) >= 0
    ):
        return _tab_rows(lines, written)
    return _csv_rows(lines, max(",;", key=lambda mark: sum(mark in line for line in head)))


def _tab_rows(lines: list[str], written: list[tuple[int, str]]) -> list[Row]:
    """Here a quote mark is just a character, so a stray one can swallow no rows."""
    rows = [(number, line.split("\t")) for number, line in written]
    if len(rows) > 1 and len(rows[0][1]) == len(rows[1][1]) - 1 and written[0][1][0] == '"':
        rows[0][1].insert(0, "")  # R gives its row names no heading
    if _is_even(rows):
        return [(n, _unquoted(cells) if '"' in lines[n - 1] else cells) for n, cells in rows]
    with suppress(ValueError):  # but pandas quotes a text that has line breaks or tabs
        quoted = _csv_rows(lines, "\t")
        width = len(quoted[0][1])
        full_lines = sum(len(cells) >= width for _, cells in rows)
        if _is_even(quoted) and len(quoted) >= full_lines:
            return quoted
    return rows


def _is_even(rows: list[Row]) -> bool:
    return len({len(cells) for _, cells in rows}) == 1


def _csv_rows(lines: list[str], delimiter: str) -> list[Row]:
    with long_cells():
        return list(rows_of(lines, delimiter))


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
            rows.append((number, [_as_text(record[key]) for key in rows[0][1]]))
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                f"line {number} is not a JSON object like the first. Correct or remove it."
            ) from None
    return rows


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "" if value is None else str(value)


def _named(cells: list[str], known: tuple[str, ...]) -> int:
    """The column with the first of the known names, or −1."""
    names = [cell.strip().strip('"').lower() for cell in cells]
    return next((names.index(name) for name in known if name in names), -1)


def _find_header(rows: list[Row]) -> int:
    """Which row is the header, or −1. Titles may stand above it."""
    for top, (_, cells) in enumerate(rows[:5]):
        label = _named(cells, LABEL_NAMES)
        # A topic may itself be called "class", but then it occurs again.
        if (
            label >= 0
            and len(cells) > 1
            and (_named(cells, TEXT_NAMES) >= 0 or sum(cells[label] in row for _, row in rows) == 1)
        ):
            return top
    return -1


def _texts_and_labels(rows: list[Row]) -> tuple[list[str], list[str]]:
    top = _find_header(rows)
    header = rows[top][1] if top >= 0 else []
    rows = [(n, cells) for n, cells in rows[top + 1 :] if len(cells) > 1 or cells[0][:1] != "#"]
    columns = _columns(rows, header)
    lengths = [sum(map(len, column)) for column in columns]
    label, text = _named(header, LABEL_NAMES), _named(header, TEXT_NAMES)
    if label < 0:
        label, (line, first) = _label_column(columns, lengths), rows[0]
        if may_be_a_name(columns[label]) or first == ["0", "1"]:
            raise ValueError(
                f"line {line} may be a header, not a text on the topic {first[label]!r}. "
                "If so, name the columns label and text; if not, move the line down."
            )
    if text < 0:
        text = max((j for j in range(len(columns)) if j != label), key=lengths.__getitem__)
    labels = list(map(str.strip, columns[label]))
    if "" in labels:
        raise ValueError(f"line {rows[labels.index('')][0]} has no topic. Fill it in or remove it.")
    return list(map(str.strip, columns[text])), labels


def _label_column(columns: list[tuple[str, ...]], lengths: list[int]) -> int:
    """The first or last, whichever repeats more; or, if neither repeats, any that does."""
    kinds = {j: (len(set(column)), lengths[j]) for j, column in enumerate(columns) if lengths[j]}
    end = min(min(kinds), max(kinds), key=kinds.__getitem__)
    return end if kinds[end][0] < len(columns[0]) else min(kinds, key=kinds.__getitem__)


def _columns(rows: list[Row], header: list[str]) -> list[tuple[str, ...]]:
    widths = Counter(len(cells) for _, cells in rows)
    width = len(header) or max(widths, key=widths.__getitem__, default=0)
    if not rows or width < 2:
        raise ValueError("it has no rows of a topic and a text. Separate the two with a tab.")
    for number, cells in rows if len(widths) > 1 or width not in widths else ():
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise ValueError(
                f"line {number} has {len(cells)} column(s) where others have {width}. Give it a "
                "topic and a text; a text can hold the delimiter only in quotes."
            )
    return list(zip(*(cells for _, cells in rows), strict=False))[:width]
