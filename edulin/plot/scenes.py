"""A model's data in the form that is drawn, and the geometry of a line in a box."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array, dense
from edulin.data.inputs import column_names, columns_of_ones, read_targets
from edulin.model import Model, Problem
from edulin.trace import Trace


class Scene(NamedTuple):
    problem: Problem  # without a column of ones, which is part of the bias
    classes: Array | None
    shown: Array  # the columns that vary
    names: list[str]  # of those
    target_name: str

    @property
    def y(self) -> Array:
        return self.problem.y

    @property
    def points(self) -> Array:
        return dense(self.problem.X[:, self.shown])

    def scores(self, model: Model) -> Array:
        with np.errstate(all="ignore"):
            return self.problem.exact_scores(*model.weights_and_bias)

    def line(self, model: Model) -> tuple[Array, float]:
        """The model's w and b for the shown columns."""
        w, b = model.weights_and_bias
        return w[self.shown], b + float(np.delete(w, self.shown).sum())


def scene_of(model: Model, X: Any, y: Any) -> Scene:
    if not isinstance(model, Model):
        raise ValueError("Give one trace or model, such as runs[0] or many_classes.traces[label].")
    schema = model.schema
    if X is None and y is None and isinstance(model, Trace):
        problem, classes, names, target = (
            model.training,
            schema.classes,
            schema.names,
            schema.target_name,
        )
    elif X is None or y is None:
        raise ValueError("Give both X and y: only a trace remembers its data.")
    else:
        problem = replace(model.problem(X, y), has_bias=model.weights_and_bias[1] != 0)
        names, target = schema.names or column_names(X), getattr(y, "name", schema.target_name)
        classes = read_targets(y, len(problem.y), model.rule.classifies, schema.classes)[1]
    names = names and tuple(name for j, name in enumerate(names) if j != schema.ones)
    every = np.arange(problem.X.shape[1])
    shown = np.delete(every, columns_of_ones(problem.X)[: len(every) - 1])
    default = [f"x{k + 1}" for k in range(len(shown))] if len(shown) > 1 else ["x"]
    own = [names[j] for j in shown] if names else default
    return Scene(problem, classes, shown, own, str(target or "y"))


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
