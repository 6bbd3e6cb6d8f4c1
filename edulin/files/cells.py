"""A table's cells as numbers and labels.

numpy reads a regular table fast. Where it cannot, the rows are read one by one, which copes
with more and can say just where the trouble is.
"""

import math
import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from edulin.arrays import Array
from edulin.files.layout import COMMENT, MISSING, Layout, is_comment, is_number
from edulin.files.reading import rows_of

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_TRUTH = {"true": 1.0, "false": 0.0}


def read_cells(
    lines: list[str], layout: Layout, features: list[int], label: int | None
) -> tuple[Array, Array | None]:
    body = lines[layout.first - 1 :]
    found = _at_once(body, layout, features, label)
    if found is None:
        blank = f' \t"{layout.delimiter or ""}'
        body = [
            ""
            if not line.strip(blank)
            and '"' not in line
            or is_comment(line, layout.delimiter, layout.numeric)
            else line
            for line in body
        ]
        found = _at_once(body, layout, features, label)
    return found or _one_by_one(body, layout, features, label)


def _at_once(
    body: list[str], layout: Layout, features: list[int], label: int | None
) -> tuple[Array, Array | None] | None:
    numbers = {*features, *([label] if label is not None and layout.numeric[label] else [])}
    commas = [cells[j] for cells in layout.sample for j in numbers if "," in cells[j]]
    if commas:
        if _may_be_thousands(commas, layout) or any("." in line for line in body):
            return None
        if layout.delimiter == ",":
            return None
        body = [line.replace(",", ".") for line in body]
    if 0 not in numbers and any(COMMENT.match(line) for line in body if "#" in line or "%" in line):
        body = ["" if is_comment(line, layout.delimiter, layout.numeric) else line for line in body]
    width = len(layout.numeric)
    fields = [(f"c{j}", float if j in numbers else object) for j in range(width)]
    try:
        plain = len(numbers) == width
        table = np.loadtxt(
            body, float if plain else fields, None, layout.delimiter, quotechar='"', ndmin=1 + plain
        )
    except ValueError:
        return None
    if len(table) != len(body) - body.count("") or (plain and table.shape[1] != width):
        return None
    column = table.T.__getitem__ if plain else lambda j: table[f"c{j}"]
    X = table.take(features, axis=1) if plain else np.column_stack([column(j) for j in features])
    if not np.isfinite(X).all() or any(any(map(str.strip, set(column(j)))) for j in layout.blank):
        return None
    if label is None or label in numbers:
        y = None if label is None else column(label).copy()
        return (X, y) if y is None or np.isfinite(y).all() else None
    cells = column(label).tolist()
    texts = {
        cell: cell.strip().replace(".", ",") if commas else cell.strip() for cell in set(cells)
    }
    if any(text.lower() in MISSING or is_number(text) or '"' in text for text in texts.values()):
        return None
    codes = {cell: code for code, cell in enumerate(texts)}
    return X, np.array(list(texts.values()))[np.fromiter(map(codes.__getitem__, cells), np.intp)]


def _may_be_thousands(commas: Sequence[str], layout: Layout) -> bool:
    """With semicolons a comma is a decimal point. Elsewhere 1,234 alone could be either."""
    return layout.delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas))


def _one_by_one(
    body: list[str], layout: Layout, features: list[int], label: int | None
) -> tuple[Array, Array | None]:
    rows, width = list(rows_of(body, layout.delimiter, layout.first)), len(layout.numeric)
    needed = max(layout.columns) + 1
    for line, cells in rows:
        if (
            len(cells) < needed
            or any(cells[width:])
            or any(cells[j] for j in layout.blank if j < len(cells))
        ):
            hint = f", or pass skip={line} if it is a title" if line == layout.first else ""
            raise ValueError(
                f"line {line} has {len(cells)} column(s) where others have {needed}, so column "
                f"{min(len(cells), needed) + 1} is {'missing' if len(cells) < needed else 'extra'}. "
                f"Correct or remove the row{hint}."
            )
    labels = [] if label is None else [cells[label] for _, cells in rows]
    text_labels = 2 * sum(map(is_number, labels)) < len(labels)
    used = features + ([] if label is None or text_labels else [label])
    commas = [
        (line, j, cells[j])
        for line, cells in rows
        for j in used
        if "," in cells[j] and is_number(cells[j])
    ]
    if commas and _may_be_thousands([cell for *_, cell in commas], layout):
        _refuse(
            layout,
            *commas[0],
            "could have a decimal comma or a thousands mark",
            "Save numbers plainly, as 1234 or 1.234.",
        )
    values = np.empty((len(rows), len(used)))
    for i, (line, cells) in enumerate(rows):
        values[i] = [_value(layout, line, j, cells[j], bool(commas), features) for j in used]
        if label is not None and cells[label].lower() in MISSING:
            _value(layout, line, label, cells[label], False, features)
    y = None if label is None else np.array(labels) if text_labels else values[:, -1].copy()
    return np.ascontiguousarray(values[:, : len(features)]), y


def _value(
    layout: Layout, line: int, j: int, cell: str, decimal_comma: bool, features: list[int]
) -> float:
    if is_number(cell):
        if decimal_comma and "." in cell:
            _refuse(
                layout,
                line,
                j,
                cell,
                "has a point, but other numbers have a decimal comma",
                "Use one or the other, and no thousands marks.",
            )
        if math.isfinite(value := float(cell.replace(",", ".").replace("−", "-"))):
            return value
    if cell.lower() in _TRUTH:
        return _TRUTH[cell.lower()]
    if cell.lower() in MISSING:
        _refuse(
            layout, line, j, cell, "is an empty or missing value", "Fill it in or remove the row."
        )
    if layout.numeric[j]:
        hint = f", or pass skip={line} if it is a header" if line == layout.first else ""
        _refuse(
            layout,
            line,
            j,
            cell,
            "is not a plain, finite number",
            f"Correct it or remove the row{hint}.",
        )
    others = [layout.columns.index(k) for k in features if layout.numeric[k]]
    remedy = f"If it is the label, pass target={layout.columns.index(j)}"
    remedy += (
        f"; or leave it out with columns={others}."
        if 0 < len(others) <= 12
        else "; or leave it out of `columns`."
    )
    _refuse(layout, line, j, cell, "is text, but features must be numbers", remedy)


def _refuse(layout: Layout, line: int, j: int, cell: str, cause: str, remedy: str) -> NoReturn:
    name = f" ({layout.header[j]!r})" if layout.header else ""
    raise ValueError(f"line {line}, column {j + 1}{name}: {cell[:40]!r} {cause}. {remedy}")
