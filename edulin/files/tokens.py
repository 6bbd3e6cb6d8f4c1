"""What a cell or a line is: a number, a missing value, a comment."""

import re

_NUMBER = r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_ONE = re.compile(_NUMBER, re.ASCII)
_SEVERAL = re.compile(rf"{_NUMBER}\s+{_NUMBER}(\s|$)", re.ASCII)
_COMMENT = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]|N/A))")  # but Excel's #N/A and #DIV/0! are cells


def is_number(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    return _ONE.fullmatch(cell) is not None


def holds_several_numbers(cell: str) -> bool:
    return _SEVERAL.match(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in ("", "na", "n/a", "#n/a", "nan", "null", "?")


def looks_like_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def is_comment(line: str, delimiter: str | None, numeric: tuple[bool, ...]) -> bool:
    """Knowing which columns are numeric, a row that begins with a label such as #1 is not one."""
    if not looks_like_comment(line):
        return False
    cells = [cell.strip() for cell in line.split(delimiter)]
    return numeric[0] or cells[0][1:2] in ("", " ") or tuple(map(is_number, cells)) != numeric
