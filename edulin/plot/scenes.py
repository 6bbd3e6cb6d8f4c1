"""A model's data in the form that is drawn, and the geometry of a line in a box."""

from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array, Matrix, dense
from edulin.data.inputs import columns_of_ones, drawable, read_like, read_targets
from edulin.data.numbers import column_names
from edulin.experiments.one_vs_rest import OneVsRest
from edulin.model import Model
from edulin.problem import Problem
from edulin.trace import Trace

Box = tuple[tuple[float, float], tuple[float, float]]


class Scene(NamedTuple):
    X: Matrix  # the raw numbers; or if those cannot be drawn, the columns that w belongs to
    is_raw: bool
    y: Array  # as the rule sees it
    classes: Array | None
    shown: Array  # the columns that vary; a column of ones is part of the bias
    names: list[str]  # of those
    target_name: str

    @property
    def points(self) -> Array:
        return dense(self.X[:, self.shown])

    def is_straight(self, model: Model) -> bool:
        return not (self.is_raw and model.features) and not model.rule.many_classes

    def scores(self, model: Model, points: Array | None = None) -> Array:
        """The model's scores of the scene's rows, or at other points of the shown columns."""
        X = self.X
        if points is not None:
            X = np.ones((len(points), X.shape[1]))
            X[:, self.shown] = points
        if self.is_raw:
            return model.decision_function(X)
        with np.errstate(all="ignore"):
            return Problem(model.rule, X, self.y).exact_scores(model.w, model.b)

    def line(self, model: Model) -> tuple[Array, float]:
        """The model's w and b for the shown columns."""
        return model.w[self.shown], float(model.b + np.delete(model.w, self.shown).sum())


def scene_of(model: Model, X: Any, y: Any) -> Scene:
    if not isinstance(model, Model):
        raise ValueError("Give one trace or model, such as runs[0].")
    schema = model.schema
    if X is None and y is None and isinstance(model, Trace | OneVsRest) and model.data:
        data, classes, target = model.data, model.classes, schema.target_name
        raw, targets = data.raw, data.y
        table = _with_ones(data.X, schema.ones) if raw is None else raw.X
    elif X is None or y is None:
        raise ValueError("Give both X and y: only a trace remembers its data.")
    else:
        raw, target = (
            drawable(X) if model.features else None,
            getattr(y, "name", schema.target_name),
        )
        table = read_like(X, model.w.shape[-1], schema) if raw is None else raw.X
        targets, classes = read_targets(y, table.shape[0], model.rule.targets, schema.classes)
    names = (schema.names or column_names(X)) if raw is None else raw.names
    every = np.arange(table.shape[1])
    shown = np.delete(every, columns_of_ones(table)[: len(every) - 1])
    default = [f"x{k + 1}" for k in range(len(shown))] if len(shown) > 1 else ["x"]
    own = [names[j] for j in shown] if names else default
    return Scene(table, raw is not None, targets, classes, shown, own, str(target or "y"))


def _with_ones(X: Matrix, column: int | None) -> Matrix:
    return X if column is None else np.insert(dense(X), column, 1, axis=1)


def grid_over(box: Box, size: int) -> tuple[Array, Array, Array]:
    """The two axes of a square grid, and its points, row by row."""
    across, up = (np.linspace(low, high, size) for low, high in box)
    return across, up, np.column_stack([np.tile(across, size), up.repeat(size)])


def limits(values: Array, room: float = 0.08) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    pad = room * (high - low) or max(1.0, abs(high) / 10)
    return low - pad, high + pad


def cut(box: tuple[tuple[float, float], ...], w: Array, b: float) -> tuple[Array, Array]:
    """The corners of the part of the box where w·x + b ≥ 0, and the ends of the line in it."""
    (left, right), (bottom, top) = box
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    size = max(abs(w).max(), abs(b)) or 1.0  # a diverged run's weights would overflow
    heights = corners @ (w / size) + b / size
    side, ends = [], []
    for i in range(4):
        here, there = heights[i - 1], heights[i]
        if (here >= 0) != (there >= 0):
            ends.append(corners[i - 1] + (corners[i] - corners[i - 1]) * here / (here - there))
            side.append(ends[-1])
        if there >= 0:
            side.append(corners[i])
    return np.reshape(side, (-1, 2)), np.reshape(ends, (-1, 2))
