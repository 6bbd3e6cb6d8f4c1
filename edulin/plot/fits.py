"""A regression among its points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edulin.model import Model
from edulin.plot import canvas
from edulin.plot.boundaries import title_of
from edulin.plot.canvas import MAGENTA, TEAL
from edulin.plot.scenes import Scene, cut, limits, scene_of
from edulin.trace import Trace


def fit(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    test: tuple[Any, Any] | None = None,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """The line or curve over the points; with several features, predicted against actual.

    `test=(X_test, y_test)` adds test points. A trace knows its training points, so there X and y
    are taken as the test points.
    """
    if isinstance(model, Trace) and test is None and (X is not None or y is not None):
        X, y, test = None, None, (X, y)
    scenes = [scene_of(model, X, y), *([] if test is None else [scene_of(model, *test)])]
    if model.rule.classifies:
        raise ValueError("fit is for regression. For a classifier, use edulin.plot.boundary.")
    ax, title = canvas.axes(ax), title_of(model)
    if len(scenes[0].shown) > 1:
        _against_actual(ax, model, scenes)
        canvas.name(ax, title=title)
    else:
        first, colour, label = canvas.next_line(ax, "fit", title, label)
        if first:
            draw_points(ax, scenes)
        draw_line(ax, scenes[0], colour, label)(model)
    canvas.legend(ax)
    return ax


def draw_points(ax: Axes, scenes: list[Scene]) -> None:
    _scatter(ax, [(s._replace(shown=scenes[0].shown).points[:, 0], s.y) for s in scenes])
    canvas.name(ax, scenes[0].names[0], scenes[0].target_name)


def draw_line(ax: Axes, scene: Scene, colour: str, label: str | None) -> Callable[[Model], None]:
    line = ax.plot([], [], color=colour, linewidth=1.8, label=label, gid="fit")[0]
    box = ax.get_xlim(), ax.get_ylim()

    def move(model: Model) -> None:
        if scene.is_straight(model):
            w, b = scene.line(model)
            line.set_data(*cut(box, np.append(w, -1), b)[1].T)  # where w·x + b − y = 0
        else:
            x, room = np.linspace(*box[0], 600), 1e3 * np.ptp(box[1])
            line.set_data(
                x, scene.scores(model, x[:, None]).clip(box[1][0] - room, box[1][1] + room)
            )

    return move


def _against_actual(ax: Axes, model: Model, scenes: list[Scene]) -> None:
    _scatter(ax, [(s.y, np.nan_to_num(s.scores(model)).clip(-1e100, 1e100)) for s in scenes])
    ax.plot(ax.get_xlim(), ax.get_xlim(), color=canvas.ink(), linewidth=1, label="perfect")
    canvas.name(ax, f"actual {scenes[0].target_name}", f"predicted {scenes[0].target_name}")


def _scatter(ax: Axes, sets: list[tuple[Any, Any]]) -> None:
    across, up = np.hstack(sets)
    for (x, y), label, marker, colour in zip(
        sets, ("training", "test"), "o^", (TEAL, MAGENTA), strict=False
    ):
        ax.scatter(x, y, marker=marker, color=colour, label=label, **canvas.dots(len(up)))
    ax.set(xlim=limits(across), ylim=limits(up))
