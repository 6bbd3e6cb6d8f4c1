"""What a cell or a line is: a number, a missing value, a comment."""

import re
from collections import Counter
from collections.abc import Sequence

from edulin.data.cells import GAPS

_NUMBER = r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_ONE = re.compile(_NUMBER, re.ASCII)
_SEVERAL = re.compile(rf"{_NUMBER}\s+{_NUMBER}(\s|$)", re.ASCII)
_COMMENT = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]|N/A|#+[,;\t]))")  # but not Excel's #N/A or ####


def is_number(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    return _ONE.fullmatch(cell) is not None


def is_nearly_number(cell: str) -> bool:
    """A column of these is meant as numbers, so that MATLAB's "1;" does not become a label."""
    return is_number(cell.rstrip(";,]"))


def holds_several_numbers(cell: str) -> bool:
    return _SEVERAL.match(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in GAPS


def looks_like_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def is_comment(line: str, delimiter: str | None, numeric: tuple[bool, ...]) -> bool:
    """Knowing which columns are numeric, a row that begins with a label such as #1 is not one."""
    if not looks_like_comment(line):
        return False
    cells = [cell.strip() for cell in line.split(delimiter)]
    return numeric[0] or cells[0][1:2] in ("", " ") or tuple(map(is_number, cells)) != numeric


def may_be_a_name(labels: Sequence[str]) -> bool:
    """Is the first of a column of labels more likely its name? It occurs once, and others recur."""
    counts = Counter(labels)
    if len(counts) < 2 or counts.pop(labels[0]) > 1:
        return False
    usual = labels[0].lower() in ("class", "label", "target", "v1", "分类", "类别", "标签")
    return usual or (min(counts.values()) > 2 and len(labels) > 10)
