"""The training data as the rules see them, and what a model remembers of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edulin.data.advice import Message, Spelling, message_of, option
from edulin.data.arrays import (
    Array,
    Matrix,
    Products,
    Weights,
    dense,
    is_sparse,
    read_only,
)
from edulin.data.labels import (
    Targets,
    as_column,
    classes_to_learn,
    one_hot,
    signs,
    two_classes,
)
from edulin.data.numbers import Names, column_names, read_features, read_numbers
from edulin.data.row_weights import checked_weights, weights_for
from edulin.data.table import Source, Table, require_labels
from edulin.data.values import flag, one_of

_RESCALE = Spelling("chain(Standardize(), ...)", "--standardize")


@dataclass(frozen=True, eq=False)
class Schema:
    """What a model remembers of its training data, so that it takes new data as they are."""

    classes: Array | None = None  # the caller's labels: for −1 and +1, or for many classes
    names: Names = None  # of the columns that the weights belong to
    target_name: str | None = None
    ones: int | None = None  # the column of ones, if its weight is the bias
    features: Any = None  # the fitted `FeatureMap` that makes those columns
    source: Source | None = None  # the training file's layout
    left_out: tuple[tuple[str, str], ...] = ()  # its columns that are no features, and why
    signs: Any = 1.0  # with a kernel, w = alpha·signs

    @property
    def kernel(self) -> Any:
        return self.features and self.features.kernel

    def take_out_bias(self, w: Array, b: Any) -> Weights:
        """The caller's weights as the rules see them: the bias is b, wherever it stood."""
        if self.ones is None:
            return w, b
        return np.delete(w, self.ones, axis=-1), b + w[..., self.ones]

    def put_back_bias(self, w: Array, b: Any) -> Weights:
        if self.ones is None:
            return w, b
        return np.insert(w, self.ones, b, axis=-1), np.zeros(np.shape(b))[()]


@dataclass(frozen=True, eq=False)
class Data:
    """A private copy of the training data."""

    X: Matrix  # without a column of ones that stands for the bias
    y: Array  # ±1 for a classifier
    has_bias: bool
    schema: Schema
    raw: Any = None  # X before any feature map, if it was numbers that a figure could show
    sample_weight: Any = None  # as it was given

    @property
    def shape(self) -> tuple[int, int]:
        """Of X as it was given."""
        return self.X.shape[0], self.X.shape[1] + (self.schema.ones is not None)

    def label(self, row: int) -> object:
        """The row's y as the caller gave it."""
        y, classes = self.y[row], self.schema.classes
        if classes is None:
            return y.item()
        return classes.item(int(y.argmax() if y.ndim else y > 0))

    @cached_property
    def products(self) -> Products:
        return Products(self.X)

    @cached_property
    def row_weights(self) -> Array | None:
        return weights_for(self.sample_weight, self.y, self.schema.classes is not None)

    def with_targets(self, y: Array) -> "Data":
        is_dual_classifier = self.schema.kernel and self.schema.classes is not None and y.ndim == 1
        schema = replace(self.schema, signs=y) if is_dual_classifier else self.schema
        return replace(self, y=read_only(y), schema=schema)


def read_data(
    X: Any,
    y: Any,
    kind: Targets,
    fit_intercept: bool | None = None,
    features: Any = None,
    classes: Array | None = None,
) -> Data:
    """Check and copy training data. `features` is a `FeatureMap`, of which a copy is fitted."""
    require_paired(X, y)
    if isinstance(X, Table) and y is X.y and kind != "numbers" and classes is None:
        require_labels(X)
    if features is None:
        table, names, raw = read_features(X), column_names(X), None
    else:
        features = features.unfitted()
        table, names, raw = read_mapped(features.fit_transform(X)), features.names, drawable(X)
        fit_intercept = (
            True if fit_intercept is None and not features.may_give_ones else fit_intercept
        )
    targets, classes = read_targets(y, table.shape[0], kind, classes)
    has_bias, ones = find_bias(table, fit_intercept)
    name = getattr(y, "name", None)
    schema = Schema(classes, names, name if isinstance(name, str) else None, ones, features)
    if isinstance(X, Table):
        left_out = tuple(X.left_out.items())
        schema = replace(schema, target_name=X.target_name, source=X.source, left_out=left_out)
    if ones is None and not schema.kernel:
        table = table.copy()
    return Data(without_column(table, ones), targets, has_bias, schema, raw).with_targets(
        targets.copy()
    )


class Raw(NamedTuple):
    X: Array
    names: Names


def drawable(X: Any) -> Raw | None:
    """A copy of X, if it is numbers with at most two features besides a column of ones."""
    if max(getattr(X, "shape", ())[1:], default=0) > 3:
        return None
    if isinstance(X, list) and X and isinstance(X[0], str):  # as an array, texts would be padded
        return None
    try:
        table = read_features(X)
    except ValueError:
        return None
    return Raw(dense(table).copy(), column_names(X)) if table.shape[1] <= 3 else None


def read_mapped(table: Matrix) -> Matrix:
    try:
        return read_features(table)
    except ValueError as error:
        words = Message(
            " It came from the feature map, so rescale X first, as ", _RESCALE, " does."
        )
        raise ValueError(Message(message_of(error), words)) from None


def find_bias(X: Matrix, fit_intercept: bool | None) -> tuple[bool, int | None]:
    """Whether there is a bias, and which column of ones stands for it, if any."""
    if fit_intercept is not None:
        return flag("fit_intercept", fit_intercept), None
    return True, next(iter(columns_of_ones(X).tolist()), None)


def without_column(X: Matrix, column: int | None) -> Matrix:
    if column is None:
        return X
    others = np.delete(np.arange(X.shape[1]), column)
    return X[:, others] if is_sparse(X) else X.take(others, axis=1)


def require_paired(first: Any, second: Any) -> None:
    """Rows are paired by position, which is surely not meant if pandas' labels say otherwise."""
    if not (hasattr(first, "iloc") and hasattr(second, "iloc")) or len(first) != len(second):
        return
    if not first.index.equals(second.index) and first.index.isin(second.index).all():
        raise ValueError(
            "The two have the same index in different orders, so their rows do not pair up. "
            "Pair them by index with y.loc[X.index], or by position with y.to_numpy()."
        )


def read_targets(
    y: Any, n: int, kind: Targets, classes: Array | None = None
) -> tuple[Array, Array | None]:
    """y as floats (±1 for two classes, one-hot rows for many), and the labels they stand for."""
    column = as_column(y, n)
    if kind == "numbers":
        return read_numbers(column, "y"), None
    if kind == "many classes":
        classes = classes_to_learn(column) if classes is None else classes
        return one_hot(column, classes), classes
    classes = two_classes(column) if classes is None else classes
    return signs(column, classes), classes


def read_row_weights(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return one_of(name, value, "balanced")
    return checked_weights(read_numbers(value, name))


def read_like(X: Any, d: int, schema: Schema) -> Matrix:
    """New rows for a model that has d weights."""
    if schema.features:
        return _with_its_ones(read_mapped(schema.features.transform(X)), schema)
    table = read_features(X)
    require_same_columns(X, table.shape, d, schema.names)
    return _with_its_ones(table, schema)


def read_in_pieces(X: Any, d: int, schema: Schema) -> Iterator[Matrix]:
    """The same, but a few rows at a time where a feature map makes them large."""
    if not schema.features:
        return iter([read_like(X, d, schema)])
    return (_with_its_ones(read_mapped(piece), schema) for piece in schema.features.in_pieces(X))


def require_same_columns(X: Any, shape: tuple[int, ...], d: int, names: Names) -> None:
    given = column_names(X)
    if names and given and given != names:
        raise ValueError(
            f"X has the columns {list(given)}, but the model was trained on {list(names)}. "
            "Select the same columns in the same order."
        )
    if shape[1] != d:
        remedy = "Write a single row as [row]." if shape == (d, 1) else "Give the same ones."
        raise ValueError(f"X has {shape[1]} column(s), but the model was trained on {d}. {remedy}")


def _with_its_ones(table: Matrix, schema: Schema) -> Matrix:
    if schema.ones is not None:
        _require_ones(dense(table[:, [schema.ones]]).ravel(), schema.ones)
    return table


def _require_ones(values: Array, column: int) -> None:
    for row in np.flatnonzero(abs(values - 1) > 1e-9)[:1]:
        raise ValueError(
            Message(
                f"Column {column} was 1 in every training row, so its weight is the bias, but in "
                f"row {row} it is {values[row]:g}. If it is an ordinary feature, train with ",
                option("fit_intercept", True),
                ".",
            )
        )


def columns_of_ones(X: Matrix) -> Array:
    """The columns that hold only ones. A single row has none: its 1 is just a value."""
    n, d = X.shape
    if is_sparse(X):
        return np.flatnonzero(np.bincount(X.indices[X.data == 1], minlength=d) == max(n, 2))
    maybe = np.flatnonzero(X[0] == 1)
    return np.asarray(maybe[(X[:, maybe] == 1).all(axis=0)] if len(maybe) and n > 1 else maybe[:0])
