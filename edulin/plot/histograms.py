"""The spread of many runs' results."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edulin.data.numbers import read_numbers
from edulin.experiments.runs import Models, Runs
from edulin.layout import figure
from edulin.plot import canvas
from edulin.plot.canvas import MAGENTA, TEAL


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
