"""The one door: whatever the caller has becomes finite floats, or gets a clear error."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from edulin.data.arrays import Array, Matrix, dense, is_sparse, read_only, total_length, with_column
from edulin.data.labels import as_column, is_missing, signs, two_classes
from edulin.extras import require

LARGEST = 1e150  # the square of anything larger overflows
Names = tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Data:
    """A private copy of the training data."""

    Z: Matrix  # X and a last column for the bias: ones, or zeros when no bias is fitted
    y: Array  # ±1 for a classifier
    classes: Array | None  # the caller's labels for −1 and +1
    names: Names  # of the columns
    target_name: str | None
    has_bias: bool

    @property
    def X(self) -> Matrix:
        return self._sparse_X if is_sparse(self.Z) else self.Z[:, :-1]

    @cached_property
    def _sparse_X(self) -> Matrix:
        return self.Z[:, :-1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.Z.shape[0], self.Z.shape[1] - 1


def read_data(
    X: Any, y: Any, classifies: bool, fit_intercept: bool | None, classes: Array | None = None
) -> Data:
    """Check and copy training data. With `fit_intercept=None`, a column of ones is the bias."""
    features = read_features(X)
    targets, classes = read_targets(y, features.shape[0], classifies, classes)
    has_bias = wants_bias(features, fit_intercept)
    Z = with_column(features, float(has_bias))
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) else None
    return Data(Z, read_only(targets.copy()), classes, column_names(X), name, has_bias)


def read_features(X: Any) -> Matrix:
    """X as a 2-D float array or CSR array. It may share memory with X, so never write to it."""
    values = _sparse_numbers(X) if is_sparse(X) else read_numbers(X, "X")
    if values.ndim not in (1, 2):
        raise ValueError(
            f"X has shape {values.shape}. Give a table with a row for each example and a column "
            "for each feature; X.reshape(len(X), -1) flattens images."
        )
    if 0 in values.shape:
        raise ValueError(
            f"X is empty, with shape {values.shape}. Give at least one row and column."
        )
    return values[:, None] if values.ndim == 1 else values


def read_targets(
    y: Any, n: int, classifies: bool, classes: Array | None = None
) -> tuple[Array, Array | None]:
    """y as floats (±1 for a classifier), and the labels that −1 and +1 stand for."""
    column = as_column(y, n)
    if not classifies:
        return read_numbers(column, "y"), None
    classes = two_classes(column) if classes is None else classes
    return signs(column, classes), classes


def read_like(X: Any, d: int, names: Names) -> Matrix:
    """New rows for a model that was trained on d columns with these names."""
    features, given = read_features(X), column_names(X)
    if names and given and given != names:
        raise ValueError(
            f"X has the columns {list(given)}, but the model was trained on {list(names)}. "
            "Select the same columns in the same order."
        )
    if features.shape[1] != d:
        remedy = (
            "Write a single row as [row]." if features.shape == (d, 1) else "Give the same ones."
        )
        raise ValueError(
            f"X has {features.shape[1]} column(s), but the model was trained on {d}. {remedy}"
        )
    return features


def column_names(X: Any) -> Names:
    if hasattr(X, "columns"):
        return tuple(map(str, X.columns))
    return (X.name,) if isinstance(getattr(X, "name", None), str) else None


def wants_bias(X: Matrix, fit_intercept: bool | None) -> bool:
    if fit_intercept is None:
        return not len(columns_of_ones(X))
    if not isinstance(fit_intercept, bool | np.bool_):
        raise ValueError(f"fit_intercept must be True or False, not {fit_intercept!r}.")
    return bool(fit_intercept)


def columns_of_ones(X: Matrix) -> Array:
    """The columns that hold only ones. A single row has none: its 1 is just a value."""
    n, d = X.shape
    if is_sparse(X):
        return np.flatnonzero(np.bincount(X.indices[X.data == 1], minlength=d) == max(n, 2))
    maybe = np.flatnonzero(X[0] == 1)
    return np.asarray(maybe[(X[:, maybe] == 1).all(axis=0)] if len(maybe) and n > 1 else maybe[:0])


def read_numbers(given: Any, what: str) -> Array:
    """Any array of real, finite numbers as floats; `what` names it in errors."""
    values = _as_array(given, what)
    if values.dtype.kind not in "biuf":
        values = _from_objects(values, given, what)
    values = values.astype(float, copy=False)
    if not total_length(values) < LARGEST:
        for place in np.argwhere(~(abs(values) < LARGEST))[:1]:
            _refuse(what, values[tuple(place)].item(), tuple(place), column_names(given))
    return values


def _from_objects(values: Array, given: Any, what: str) -> Array:
    """Fractions, decimals and huge integers are numbers too. Anything else is refused."""
    cells = values if values.dtype.kind in "mM" else np.asarray(given, dtype=object)
    kinds = set(map(type, cells.flat))
    odd = {
        kind
        for kind in kinds
        if not issubclass(kind, Real | Decimal | np.bool_) or values.dtype.kind == "m"
    }
    if odd:
        first = next(i for i, cell in enumerate(cells.flat) if type(cell) in odd)
        at = int(np.iscomplex(values).argmax()) or first
        _refuse(what, cells.flat[at], np.unravel_index(at, cells.shape), column_names(given))
    try:
        return cells.astype(float)
    except OverflowError:
        return np.asarray(cells.clip(-LARGEST, LARGEST))


def _as_array(given: Any, what: str) -> Array:
    if type(given) is np.ndarray:
        return given
    if hasattr(given, "mask") and isinstance(given, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(given.astype(float), np.nan))
    if hasattr(given, "columns") and all(getattr(t, "kind", "O") in "biuf" for t in given.dtypes):
        return np.asarray(given.to_numpy(dtype=float, na_value=np.nan))
    try:
        return dense(given)
    except ValueError:
        lengths = [np.size(np.asarray(row, dtype=object)) for row in given]
        row = next((i for i, length in enumerate(lengths) if length != lengths[0]), 0)
        raise ValueError(
            f"{what} is ragged: row {row} has {lengths[row]} value(s) and row 0 has {lengths[0]}. "
            "Give every row the same number of plain numbers."
        ) from None


def _sparse_numbers(X: Any) -> Matrix:
    X = X.reshape(-1, 1) if X.ndim == 1 else X
    X = require("scipy.sparse", "text").csr_array(X, copy=True)
    X = X if X.dtype.kind == "c" else X.astype(float, copy=False)
    X.sum_duplicates()
    for at in np.flatnonzero(~(abs(X.data) < LARGEST) | (X.dtype.kind == "c"))[:1]:
        row = np.searchsorted(X.indptr, at, side="right") - 1
        _refuse("X", X.data[at].item(), (row, X.indices[at]), None)
    return X


def _refuse(what: str, cell: Any, place: tuple[Any, ...], names: Names) -> NoReturn:
    where = f" at row {place[0]}" if place else ""
    if len(place) > 1:
        where += f", column {place[1]}" + (f" ({names[place[1]]!r})" if names else "")
    if is_missing(cell):
        cause, remedy = "a missing value (NaN)", "Drop that row or fill it in."
    elif isinstance(cell, complex):
        cause, remedy = f"the complex number {cell}", "Use its real part or its size."
    elif isinstance(cell, float):
        kind = "an infinite value" if np.isinf(cell) else f"a value over {LARGEST:g} in size"
        cause, remedy = f"{kind} ({cell})", "Drop that row or rescale the column."
    elif isinstance(cell, str | bytes) and what == "y":
        cause, remedy = f"the text {cell!r}", "Regression needs numbers; labels need a classifier."
    elif isinstance(cell, str | bytes):
        cause = f"the text {cell!r}"
        remedy = "Convert it to numbers; see edulin.load_table and edulin.text.BagOfWords."
    else:
        cause, remedy = f"a {type(cell).__name__}", "Give plain numbers, in lists or an array."
    raise ValueError(f"{what} has {cause}{where}. {remedy}")
