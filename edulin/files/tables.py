"""Tables of numbers, as courses hand them out and as programs write them."""

import re
from collections.abc import Sequence
from typing import Any

from edulin.data.advice import Message, message_of, option
from edulin.data.arrays import Array
from edulin.data.table import Table
from edulin.data.values import whole
from edulin.files import libsvm
from edulin.files.cells import Reader
from edulin.files.reading import PathLike, read_text
from edulin.files.structure import Structure, find_structure

Column = int | str


def load_table(
    path: PathLike,
    target: Column | None = -1,
    *,
    columns: Sequence[Column] | None = None,
    skip: int = 0,
    encoding: str | None = None,
) -> Table:
    """Read a table. `target` and `columns` are names or numbers from 0; by default y is last.

    The delimiter, header, titles and comments are worked out; `skip` passes over lines first.
    """
    skip, lines = whole("skip", skip, 0), read_text(path, encoding).split("\n")
    try:
        if libsvm.is_libsvm(lines, skip):
            X, y = libsvm.read(lines, skip)
            chosen = _choose(None, columns, None, X.shape[1])[0]
            return Table(X[:, chosen], _whole_if_so(y), [f"x{j + 1}" for j in chosen], None)
        return _table(lines, find_structure(lines, skip), target, columns)
    except ValueError as error:
        raise ValueError(Message(f"{path}: ", message_of(error))) from None


def _table(
    lines: list[str], structure: Structure, target: Column | None, columns: Sequence[Column] | None
) -> Table:
    kept = structure.columns
    names = [structure.header[j] for j in kept] if structure.header else None
    chosen, label = _choose(target, columns, names, len(kept))
    features = [kept[j] for j in chosen]
    X, y = Reader(lines, structure, features, None if label is None else kept[label]).read()
    own_names = [names[j] if names else f"x{k + 1}" for k, j in enumerate(chosen)]
    return Table(
        X, _whole_if_so(y), own_names, names[label] if names and label is not None else None
    )


def _choose(
    target: Column | None, columns: Sequence[Column] | None, names: list[str] | None, width: int
) -> tuple[list[int], int | None]:
    label = None if target is None else _number(target, names, width)
    if columns is None:
        chosen = [j for j in range(width) if j != label]
    else:
        listed: Any = [columns] if isinstance(columns, int | str) else columns
        chosen = [_number(column, names, width) for column in listed]
    if label in chosen:
        words = f"column {label} is both a feature and the target. Choose another "
        raise ValueError(Message(words, option("target"), "."))
    if not chosen:
        raise ValueError(
            "there is no column besides the target. Separate the columns with commas, tabs, "
            "semicolons or spaces."
        )
    return chosen, label


def _number(column: Column, names: list[str] | None, width: int) -> int:
    if names and names.count(str(column)) == 1 and isinstance(column, str):
        return names.index(column)
    if re.fullmatch(r"-?\d+", str(column)) and -width <= int(column) < width:
        return int(column) % width
    choices = f"a number from 0 to {width - 1}" + (f" or a name in {names[:12]}" if names else "")
    raise ValueError(f"there is no single column {column!r}. Give {choices}.")


def _whole_if_so(y: Array | None) -> Array | None:
    if y is None or y.dtype.kind != "f" or abs(y).max() >= 2**31:
        return y
    whole_numbers = y.astype(int)
    return whole_numbers if (whole_numbers == y).all() else y
