"""Numbers and tables as plain text and as HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from unicodedata import combining, east_asian_width

import numpy as np


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def figure(value: float) -> str:
    return f"{value + 0.0:.6g}"  # adding 0.0 turns -0.0 into 0.0


def vector(values: Any, most: int = 8) -> str:
    """A number, a vector, or a vector for each class."""
    if not np.ndim(values):
        return figure(values)
    shown = ", ".join(vector(value, most) for value in values[:most])
    return f"({shown}, ...)" if len(values) > most else f"({shown})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + (
        "" if count == 1 else "es" if noun.endswith(("s", "tch")) else "s"
    )


def setting(value: object) -> str:
    if isinstance(value, tuple):
        return f"({counted(len(value), 'batch')})"
    if isinstance(value, np.ndarray):
        return vector(value.ravel())
    return figure(value) if isinstance(value, float) else getattr(value, "__name__", str(value))


def text(table: Grid) -> str:
    """Columns aligned on the right, in a terminal where Chinese characters are two cells wide."""
    lines = [table.header, *table.rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            " " * (width - _width(cell)) + cell for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _width(cell: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in cell)


def report(lines: Sequence[str], table: Grid) -> str:
    """A summary over a table, as text."""
    return "\n".join([*lines, "", text(table)])


def html(lines: Sequence[str], table: Grid) -> str:
    """A summary over a table. It sets no colours, so it follows the notebook's theme."""

    def row(tag: str, cells: Sequence[str]) -> str:
        style = 'style="text-align:right;padding:1px 10px"'
        return (
            "<tr>" + "".join(f"<{tag} {style}>{_inert(cell)}</{tag}>" for cell in cells) + "</tr>"
        )

    title, *rest = map(_inert, lines)
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        '<div style="white-space:pre-wrap;font-family:monospace">'
        f"{'<br>'.join([f'<b>{title}</b>', *rest])}</div>"
        '<table style="font-variant-numeric:tabular-nums;margin:6px 0">'
        f"<thead>{row('th', table.header)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in table.rows)}</tbody></table></div>"
    )


def _inert(words: str) -> str:
    """Not markup, and not TeX: MathJax pairs dollar signs only within one element."""
    return escape(words).replace("$", "<span>$</span>")


class Shown:
    """Prints as a summary over a table, and displays as the same in a notebook."""

    def _summary(self) -> tuple[list[str], Grid]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return report(*self._summary())

    def _repr_html_(self) -> str:
        return html(*self._summary())


class Text(str):
    """A string that a notebook or prompt shows as it reads, without quotes and escapes."""

    def __repr__(self) -> str:
        return str(self)
