"""The loss along runs."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from edulin.curves import Curve
from edulin.data.arrays import Array, evenly_spaced
from edulin.data.values import one_of
from edulin.experiments.runs import Runs
from edulin.layout import setting
from edulin.plot import canvas
from edulin.plot.canvas import MAGENTA
from edulin.plot.scenes import limits
from edulin.trace import Trace

MOST_CURVES = 200
# For each curve that is drawn: its x in passes, and the size of its steps.
_PASSES: WeakKeyDictionary[Any, tuple[Array, object]] = WeakKeyDictionary()


def loss(
    *traces: Any,
    test: tuple[Any, Any] | None = None,
    every: str = "step",
    ax: Axes | None = None,
    labels: list[str] | None = None,
) -> Axes:
    """J after every "step" or "epoch", for traces or `Runs`, labelled by what differs.

    With `test=(X, y)` it draws the mean loss, with no penalty, on the training and the test rows.
    Runs whose steps are of different sizes share an axis of passes over the rows.
    """
    groups = [group if isinstance(group, Runs | list | tuple) else [group] for group in traces]
    if sum(map(len, groups)) > MOST_CURVES:
        raise ValueError(f"That is over {MOST_CURVES} curves. Draw some, as in loss(runs[:20]).")
    runs = [as_trace(trace) for group in groups for trace in group]
    if not runs or (labels is not None and len(labels) != len(runs)):
        raise ValueError("Give at least one trace, and if labels then one for each.")
    ax, count = canvas.axes(ax), len(runs)
    by_epoch = one_of("every", every, "step", "epoch") == "epoch"
    earlier = [line for line in ax.lines if line in _PASSES]
    for k, (trace, label) in enumerate(zip(runs, labels or _differences(runs), strict=True)):
        few = count <= len(canvas.LINE_COLOURS)
        colour = (
            canvas.LINE_COLOURS[(len(earlier) + k) % 8] if few else colormaps["viridis"](k / count)
        )
        is_listed, diverged = (
            few or k in np.linspace(0, count - 1, 7).round(),
            trace.stop_reason == "diverged",
        )
        steps, passes = _steps_and_passes(trace, by_epoch)
        for name, losses in _losses(trace, steps, test).items():
            words = ", ".join(
                filter(None, [label if count > 1 or labels or not test else "", name])
            )
            (line,) = ax.plot(
                steps,
                np.where(losses < 1e100, losses, np.nan),
                "--" if diverged or name == "training" else "-",
                color=MAGENTA if name == "test" and count == 1 else colour,
                label=(words + " (diverged)" * diverged) if is_listed else None,
                gid="diverged" if diverged else "loss",
            )
            _PASSES[line] = passes, None if by_epoch else _step_size(trace)
    in_passes = _share_an_axis(ax)
    _frame_the_healthy(ax)
    titles = {trace.title for trace in runs}
    title = titles.pop() if len(titles) == 1 and not earlier else ""
    canvas.name(
        ax,
        "passes over the rows" if in_passes else "step",
        "mean loss" if test else "loss J",
        title,
    )
    if len(ax.lines) > 1 or labels or runs[0].stop_reason == "diverged":
        canvas.legend(ax)
    return ax


def _step_size(trace: Trace) -> tuple[bool, int]:
    return trace.options.steps_on_mistakes, trace.order.steps_per_pass


def _steps_and_passes(trace: Trace, by_epoch: bool) -> tuple[Array, Array]:
    """The steps to draw, and how many passes had been made after each."""
    order, on_mistakes = trace.order, trace.options.steps_on_mistakes
    most = int(np.clip(3e7 / trace.data.y.size, 100, 20_001))
    if by_epoch:
        ends = trace.pass_ends()
        passes = evenly_spaced(len(ends), most)
        return ends[passes], passes if on_mistakes else ends[passes] / order.steps_per_pass
    steps = thinned(trace, most)
    if on_mistakes:
        return steps, np.append(0, trace.visits()[0] + 1)[steps] / order.n
    return steps, steps / order.steps_per_pass


def _losses(trace: Trace, steps: Array, test: tuple[Any, Any] | None) -> dict[str, Array]:
    if test is None:
        distinct, places = np.unique(steps, return_inverse=True)
        return {"": trace.losses_after(distinct)[places]}
    sets = {"training": trace.training, "test": trace.problem(*test)}
    return {name: Curve(trace, problem, steps).losses for name, problem in sets.items()}


def _share_an_axis(ax: Axes) -> bool:
    """Put the curves on an axis of passes, unless all their steps are of one size."""
    lines = [line for line in ax.lines if line in _PASSES]
    sizes = {_PASSES[line][1] for line in lines}
    if len(sizes) == 1 and None not in sizes:
        return False
    for line in lines:
        line.set_xdata(_PASSES[line][0])
    lengths = [max(_PASSES[line][0][-1], 1) for line in lines]
    if max(lengths) > 10 * min(lengths):  # or the short runs would be slivers
        ax.set_xscale("symlog", linthresh=1)
    ax.set_xlim(0, 1.05 * max(lengths))
    return True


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
    titles = [trace.title for trace in runs]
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
