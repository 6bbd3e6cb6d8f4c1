"""Figures for choosing and judging a model."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edulin import metrics
from edulin.data.arrays import Array
from edulin.data.inputs import require_paired
from edulin.data.labels import as_column, class_numbers
from edulin.experiments.runs import Runs
from edulin.experiments.validated import Validated
from edulin.layout import setting
from edulin.model import Model
from edulin.plot import canvas
from edulin.plot.boundaries import method_of
from edulin.plot.canvas import LINE_COLOURS, MAGENTA, TEAL

MOST_NAMED = len(LINE_COLOURS)


def errors(result: Validated, *, ax: Axes | None = None) -> Axes:
    """The training and validation error against a setting or the number of rows.

    A band shows one standard deviation over the folds, and a star the best setting. Where several
    settings vary, the one with most values is the axis, and the others get a curve each.
    """
    if not isinstance(result, Validated) or len(result.settings) < 2:
        raise ValueError(
            "Give the result of cross_validate, with a list for some setting or train_size."
        )
    shown = [{name: setting(value) for name, value in each.items()} for each in result.settings]
    axis = max(shown[0], key=lambda name: len({each[name] for each in shown}))
    ax, curves = canvas.axes(ax), defaultdict(list)
    x = _places(ax, [each[axis] for each in result.settings])
    for k in np.argsort(x, kind="stable"):
        curves[
            ", ".join(f"{name}={value}" for name, value in shown[k].items() if name != axis)
        ].append(k)
    for number, (others, rows) in enumerate(curves.items()):
        for name, table, colour, dashes in (
            ("training", result.train_errors, TEAL, "--"),
            ("validation", result.errors, MAGENTA, "-"),
        ):
            colour = colour if len(curves) == 1 else LINE_COLOURS[number % MOST_NAMED]
            mean, spread = table[rows].mean(axis=1), table[rows].std(axis=1)
            label = f"{name}, {others}" if others else name
            ax.plot(
                x[rows],
                mean,
                "o",
                linestyle=dashes,
                markersize=4,
                color=colour,
                label=label,
                gid=name,
            )
            ax.fill_between(
                x[rows], mean - spread, mean + spread, color=colour, alpha=0.15, linewidth=0
            )
    best = x[result.best_row], result.errors[result.best_row].mean()
    ax.plot(
        *best, "*", markersize=16, fillstyle="none", color=canvas.ink(), label="best", gid="best"
    )
    means = np.append(result.errors.mean(axis=1), result.train_errors.mean(axis=1))
    if np.nanmin(means) > 0 and np.nanmax(means) > 100 * np.nanmedian(means):
        ax.set_yscale("log")
    learning = axis == "train_size"
    title = "Learning curve" if learning else "Validation curve"
    canvas.name(ax, "training rows" if learning else axis, result.error_name, title)
    canvas.legend(ax)
    return ax


def _places(ax: Axes, values: Sequence[Any]) -> Array:
    """Where these settings go along the x-axis, which this sets up."""
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        x = np.array(values, float)
        least = x[x > 0].min(initial=np.inf)
        if x.min() >= 0 and x.max() > 30 * least:
            scale: Any = (
                {"value": "log"} if x.min() > 0 else {"value": "symlog", "linthresh": least}
            )
            ax.set_xscale(**scale)
        return x
    distinct = list({id(value): value for value in values}.values())
    labels, style = canvas.as_text(ax, list(map(setting, distinct)))
    tilt: Any = {"rotation": 25, "ha": "right"} if sum(map(len, labels)) > 50 else {}
    ax.set_xticks(range(len(distinct)), labels, **style, **tilt)
    return np.array([list(map(id, distinct)).index(id(value)) for value in values])


def weights(runs: Runs, *, ax: Axes | None = None) -> Axes:
    """Each weight against the setting that was swept. The largest are labelled by their column."""
    if not isinstance(runs, Runs) or len(runs.grid) != 1 or getattr(runs.w, "ndim", 0) != 2:
        raise ValueError(
            "Give a sweep of one option with one weight for each column, such as "
            "sweep(solve_regression, X, y, l1=[...])."
        )
    ((axis, values),), schema, ax = runs.grid.items(), runs.kinds[0].schema, canvas.axes(ax)
    x = _places(ax, values)
    order, sizes = np.argsort(x, kind="stable"), np.nanmax(abs(runs.w), axis=0)
    columns = [j for j in np.argsort(-sizes, kind="stable")[:200] if j != schema.ones]
    for rank, j in enumerate(columns):
        style: Any = {"color": "#BBBBBB", "linewidth": 0.7, "zorder": 1}
        if rank < MOST_NAMED:
            style = {
                "color": LINE_COLOURS[rank],
                "label": schema.names[j] if schema.names else f"x{j + 1}",
            }
        ax.plot(x[order], runs.w[order, j], gid="weight", **style)
    ax.axhline(0, color=canvas.ink(), linewidth=0.6, zorder=0)
    canvas.name(ax, axis, "weight", "The weights' path")
    canvas.legend(ax)
    return ax


def roc(model: Model, X: Any, y: Any, *, ax: Axes | None = None, label: str | None = None) -> Axes:
    """The share of positives found against that of negatives mistaken, over all thresholds.

    With many classes, each is drawn against the rest. Draw again on the same `ax` to compare.
    """
    require_paired(X, y)
    by_probability = model.rule.many_classes and model.rule.probability
    s = model.predict_proba(X) if by_probability else model.decision_function(X)
    if s.ndim == 1:
        truth = y if model.classes is None else class_numbers(as_column(y, len(s)), model.classes)
        curves = [(label or method_of(model), truth, s)]
    else:
        classes = np.asarray(model.classes)
        numbers = class_numbers(as_column(y, len(s)), classes)
        curves = [(str(classes[k]), numbers == k, s[:, k]) for k in np.unique(numbers)]
    ax = canvas.axes(ax, 5, 4.8)
    earlier = sum(line.get_gid() == "roc" for line in ax.lines)
    for k, (name, truth, scores) in enumerate(curves, earlier):
        named = f"{name}: AUC {metrics.auc(truth, scores):.3f}"
        ax.plot(
            *metrics.roc_curve(truth, scores)[:2],
            color=LINE_COLOURS[k % MOST_NAMED],
            label=named,
            gid="roc",
        )
    if not earlier:
        ax.plot([0, 1], [0, 1], ":", color=canvas.ink(), linewidth=1)
    ax.set_aspect("equal")
    canvas.name(ax, "false positive rate", "true positive rate", "ROC curve")
    canvas.legend(ax)
    return ax
