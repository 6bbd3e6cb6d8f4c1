"""How runs went: their loss, their path, and the spread of their results."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from edulin.data.arrays import Array, dense
from edulin.data.inputs import read_numbers
from edulin.experiments.runs import Models, Runs
from edulin.plot import canvas
from edulin.plot.canvas import MAGENTA, TEAL
from edulin.plot.scenes import limits
from edulin.show.layout import figure, setting
from edulin.solvers.linear import apart, joined, least_squares
from edulin.trace import Trace
from edulin.training.curves import for_each, objectives

MOST_CURVES = 200


def loss(*traces: Any, ax: Axes | None = None, labels: list[str] | None = None) -> Axes:
    """J against the step, for traces, lists of them or `Runs`, labelled by what differs."""
    groups = [group if isinstance(group, Runs | list | tuple) else [group] for group in traces]
    if sum(map(len, groups)) > MOST_CURVES:
        raise ValueError(f"That is over {MOST_CURVES} curves. Draw some, as in loss(runs[:20]).")
    runs = [as_trace(trace) for group in groups for trace in group]
    if not runs or (labels is not None and len(labels) != len(runs)):
        raise ValueError("Give at least one trace, and if labels then one for each.")
    ax, count = canvas.axes(ax), len(runs)
    few, earlier = count <= len(canvas.LINE_COLOURS), len(ax.lines)
    for k, (trace, label) in enumerate(zip(runs, labels or _differences(runs), strict=True)):
        steps = thinned(trace, int(np.clip(3e7 / trace.record.run.order.n, 100, 20_001)))
        losses = objectives(trace.record, steps)
        diverged = trace.stop_reason == "diverged"
        listed = few or k in np.linspace(0, count - 1, 7).round()
        ax.plot(
            steps,
            np.where(losses < 1e100, losses, np.nan),
            "--" if diverged else "-",
            color=canvas.LINE_COLOURS[(earlier + k) % 8]
            if few
            else colormaps["viridis"](k / count),
            label=(label + " (diverged)" * diverged) if listed else None,
            gid="diverged" if diverged else "loss",
        )
    _frame_the_healthy(ax)
    titles = {trace.record.run.settings.method.title for trace in runs}
    canvas.name(ax, "step", "loss J", titles.pop() if len(titles) == 1 and not earlier else "")
    if len(ax.lines) > 1 or labels or runs[0].stop_reason == "diverged":
        canvas.legend(ax)
    return ax


def as_trace(trace: Any) -> Trace:
    if not isinstance(trace, Trace):
        raise ValueError("This figure shows a history. Give the trace from a train_ function.")
    return trace


def thinned(trace: Trace, most: int) -> Array:
    """At most this many step numbers: the first and last, and more of the early ones."""
    if trace.steps < most:
        return np.arange(trace.steps + 1)
    spare = (trace.steps + 1 - most) * np.linspace(0, 1, most) ** 3
    return np.asarray(np.arange(most) + spare.round().astype(int))


def _differences(runs: list[Trace]) -> list[str]:
    titles = [trace.record.run.settings.method.title for trace in runs]
    if len(set(titles)) == len(titles):
        return titles
    shown = [{name: setting(value) for name, value in trace.settings.items()} for trace in runs]
    names = [name for name in shown[0] if len({own.get(name, shown[0][name]) for own in shown}) > 1]
    names = [name for name in names if name != "seed"] or names
    return [
        ", ".join([title] * (len(set(titles)) > 1) + [f"{n}={own[n]}" for n in names if n in own])
        or f"run {k}"
        for k, (title, own) in enumerate(zip(titles, shown, strict=True))
    ]


def _frame_the_healthy(ax: Axes) -> None:
    """Choose the scale and limits from the runs that did not blow up, if there are any."""
    lines = [line for line in ax.lines if line.get_gid() == "loss"] or list(ax.lines)
    values = np.concatenate([np.asarray(line.get_ydata()) for line in lines])
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.ones(1)
    positive = values[values > 0]
    logarithmic = (
        2 * len(positive) > len(values) and values[0] > 0 and positive.max() > 50 * positive.min()
    )
    ax.set_yscale("log" if logarithmic else "linear")
    if logarithmic:
        ax.set_ylim(max(positive.min(), 1e-12 * values[0]) / 1.5, positive.max() * 2)
    else:
        ax.set_ylim(limits(values))


def path(trace: Trace, *, ax: Axes | None = None) -> Axes:
    """The weights' path over the contours of J, for a model with just two parameters."""
    record, run = as_trace(trace).record, trace.record.run
    data, d = run.data, len(trace.w)
    count = (data.X.shape[1] + data.has_bias) * data.y[0].size
    if count != 2:
        raise ValueError(
            f"A path needs two parameters, but this model has {count}. Use one feature "
            "with a bias or two without, or draw edulin.plot.loss."
        )
    pieces = record.past(thinned(trace, 1000))
    points = np.concatenate([joined(*run.in_units_of_X(*piece)) for piece in pieces])[:, :2]
    marks = [points[0]]
    if trace.rule.quadratic:
        best = least_squares(replace(run.problem, X=dense(run.problem.X)))
        marks.append(joined(*run.in_units_of_X(*best))[:2])
    if trace.stop_reason == "diverged":  # show it leaving, not where it ends
        far = abs(points).max(axis=1) > 20 * abs(np.vstack([*marks, points[:2]])).max()
        points = points[: far.argmax() if far.any() else None]
    ax = canvas.axes(ax)
    seen = np.vstack([points, *marks])
    spans = np.ptp(seen, axis=0)
    rooms = np.clip(spans.max() / np.maximum(spans, 1e-300) * 0.75 - 0.5, 0.25, 3)  # nearly square
    box = [limits(values, room) for values, room in zip(seen.T, rooms, strict=True)]
    grid = np.meshgrid(
        *(np.linspace(*ends, int(np.clip((3e7 / len(data.y)) ** 0.5, 25, 200))) for ends in box)
    )
    weights = np.zeros((grid[0].size, d + 1))
    weights[:, :2] = np.column_stack([axis.ravel() for axis in grid])
    J = for_each([run.in_own_units(*apart(weights))], run.problem, run.problem.objective)
    J = J.reshape(grid[0].shape)
    levels = np.unique(np.quantile(J, np.linspace(0.07, 0.98, 12) ** 2))
    ax.contour(*grid, J, levels, colors=TEAL, linewidths=0.7, alpha=0.6)
    ax.plot(*points.T, ".-", color=MAGENTA, linewidth=1, markersize=4, label="path", gid="path")
    for mark, label, marker in zip(marks, ("start", "minimum"), "o*", strict=False):
        ax.plot(*mark, marker, color=canvas.ink(), markersize=9, fillstyle="none", label=label)
    names = [f"w[{name}]" for name in trace.names] if trace.names else ["w1", "w2"][:d]
    across, up = [*names, "b"][:2]
    canvas.name(ax, across, up, record.run.settings.method.title)
    canvas.legend(ax)
    return ax


def histogram(runs: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The steps that `Runs` took; or with X and y, their scores; or any numbers that you give."""
    if X is not None or y is not None:
        values, what = runs.score(X, y), "accuracy" if runs.kinds[0].rule.classifies else "R²"
    elif isinstance(runs, Runs):
        values, what = runs.steps, "steps"
    elif isinstance(runs, Models):
        raise ValueError("These models have no steps. Give X and y, to draw their scores.")
    else:
        values, what = read_numbers(runs, "runs").ravel(), "value"
    values = values[~np.isnan(values)].clip(-1e100, 1e100)
    # Counts and accuracies come in even steps; bins that ignored them would look like a comb.
    low, spread = values.min(), np.ptp(values)
    gaps = np.diff(np.unique(values))
    grain = 1 if what == "steps" else gaps.min() if spread else abs(low) / 50 or 1
    width = grain * max(1, np.ceil(spread / grain / min(40, 2 * len(values) ** 0.5)))
    edges = low - grain / 2 + width * np.arange((spread + grain / 2) // width + 2)
    ax = canvas.axes(ax)
    ax.hist(values, edges.tolist(), color=TEAL, rwidth=0.92)
    ax.axvline(values.mean(), color=MAGENTA, label=f"mean {figure(float(f'{values.mean():.4g}'))}")
    ax.locator_params("x", integer=what == "steps")
    canvas.name(ax, what, "runs", f"{len(values):,} runs")
    canvas.legend(ax)
    return ax
