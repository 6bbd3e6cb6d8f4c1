"""Figures for classes and words."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from edulin import metrics, text
from edulin.plot import canvas
from edulin.plot.canvas import MAGENTA, TEAL


def confusion(y_true: Any, y_pred: Any, *, ax: Axes | None = None) -> Axes:
    """The confusion matrix: a row for each true class, and a column for each predicted one."""
    classes = metrics.classes_of(y_true, y_pred)
    counts, size = metrics.confusion_matrix(y_true, y_pred, classes), len(classes)
    ax = canvas.axes(ax, max(4.5, min(12, 2 + 0.4 * size)), max(4.2, min(12, 1.8 + 0.4 * size)))
    ax.imshow(counts, LinearSegmentedColormap.from_list("counts", ["white", TEAL]), vmin=0)
    for (i, j), count in np.ndenumerate(counts if size <= 30 else counts[:0]):
        colour = "white" if count > 0.6 * counts.max() else "black"
        ax.text(
            j, i, str(count), ha="center", va="center", color=colour, size=12 if size < 8 else 8
        )
    ticks = np.arange(0, size, -(-size // 60))
    labels, style = canvas.as_text(ax, classes[ticks].tolist())
    tilt: Any = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 30 else {}
    ax.set_xticks(ticks, labels, **style, **tilt)
    ax.set_yticks(ticks, labels, **style)
    canvas.name(ax, "predicted", "true", f"accuracy {counts.trace() / counts.sum():.3f}")
    return ax


def top_words(model: Any, words: Any = None, count: int = 10, *, ax: Axes | None = None) -> Axes:
    """Each class's most telling words. `words` is as for `edulin.text.top_words`."""
    top = text.top_words(model, words, count)
    ax = _as_bars(ax, top) if len(top) == 2 else _as_lists(ax, top)
    canvas.name(ax, title="The most telling words")
    return ax


def _as_bars(ax: Axes | None, top: dict[Any, list[tuple[str, float]]]) -> Axes:
    (low, against), (high, in_favour) = top.items()
    bars = [(word, -weight) for word, weight in against] + in_favour[::-1]
    ax = canvas.axes(ax, 6, max(3, 1.2 + 0.2 * len(bars)))
    patches = ax.barh(
        range(len(bars)),
        [weight for _, weight in bars],
        color=[MAGENTA if weight > 0 else TEAL for _, weight in bars],
    )
    for words, end, label in ((against, 0, low), (in_favour, -1, high)):
        if words:
            patches[end].set_label(str(label))
    labels, style = canvas.as_text(ax, [word for word, _ in bars])
    ax.set_yticks(range(len(bars)), labels, **style)
    canvas.name(ax, "weight")
    canvas.legend(ax)
    return ax


def _as_lists(ax: Axes | None, top: dict[Any, list[tuple[str, float]]]) -> Axes:
    ax = canvas.axes(ax, 9, 1 + 0.3 * len(top))
    lists, style = canvas.as_text(
        ax, ["   ".join(word for word, _ in words) for words in top.values()]
    )
    for row, words in enumerate(lists):
        ax.text(0.01, row, words, va="center", color=TEAL, **style)
    labels, style = canvas.as_text(ax, list(top))
    ax.set_yticks(range(len(top)), labels, **style)
    ax.set(xticks=[], ylim=(len(top) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)
    return ax
