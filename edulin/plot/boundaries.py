"""A classifier among its points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Polygon

from edulin.data.arrays import Array
from edulin.model import Model
from edulin.plot import canvas
from edulin.plot.canvas import MAGENTA, TEAL
from edulin.plot.scenes import Scene, cut, limits, scene_of
from edulin.trace import Trace, support_rows


def boundary(
    model: Model, X: Any = None, y: Any = None, *, ax: Axes | None = None, label: str | None = None
) -> Axes:
    """The points, and the line w·x + b = 0. With over two features, the scores of each class.

    An SVM gets its margins and support vectors, and a logistic model its probabilities. Draw
    again on the same `ax` to add another model's line.
    """
    scene = two_class_scene(model, X, y)
    ax, title = canvas.axes(ax), title_of(model)
    if len(scene.shown) > 2:
        return _scores_by_class(ax, model, scene, title)
    title += "" if model.w.any() else ": w = 0, so no line"
    first, colour, label = canvas.next_line(ax, "boundary", title, label)
    if first:
        draw_points(ax, scene)
    draw_line(ax, scene, model, colour, label, shaded=first)(model)
    if model.rule.margin:
        rows = support_rows(scene.problem, *model.weights_and_bias)
        style = canvas.dots(len(scene.y))
        style |= {"s": 4 * style["s"], "linewidths": min(1, style["s"] / 20), "facecolors": "none"}
        style |= {"zorder": 1, "alpha": 0.2} if len(rows) > 1000 else {}  # or they would hide all
        named = "support vectors" if first else None
        ax.scatter(*plane(scene)[rows].T, edgecolors=colour, label=named, gid="support", **style)
    canvas.legend(ax)
    return ax


def title_of(model: Model) -> str:
    return (
        model.record.run.settings.method.title
        if isinstance(model, Trace)
        else f"Model with the {model.rule.name} loss"
    )


def two_class_scene(model: Model, X: Any, y: Any) -> Scene:
    scene = scene_of(model, X, y)
    if (abs(scene.y) != 1).any():
        raise ValueError("A boundary needs two classes. For regression, use edulin.plot.fit.")
    return scene if scene.classes is not None else scene._replace(classes=np.array([-1, 1]))


def plane(scene: Scene) -> Array:
    """The points in two dimensions. With one feature, the class is the height."""
    return scene.points if len(scene.shown) == 2 else np.column_stack([scene.points, scene.y])


def _labels(scene: Scene) -> list[str]:
    labels = np.asarray(scene.classes).tolist()
    return ["−1", "+1"] if labels == [-1, 1] else list(map(str, labels))


def draw_points(ax: Axes, scene: Scene) -> None:
    points, labels, style = plane(scene), _labels(scene), canvas.dots(len(scene.y))
    ax.scatter(*points[scene.y > 0].T, marker="^", color=MAGENTA, label=labels[1], **style)
    ax.scatter(*points[scene.y < 0].T, marker="o", color=TEAL, label=labels[0], **style)
    ax.set(xlim=limits(points[:, 0]), ylim=limits(points[:, 1], 0.12))
    canvas.name(ax, *scene.names)
    if len(scene.shown) == 1:
        strings, text_style = canvas.as_text(ax, labels)
        ax.set_yticks([-1, 1], strings, **text_style)
        canvas.name(ax, y=scene.target_name)


def draw_line(
    ax: Axes, scene: Scene, like: Model, colour: str, label: str | None, shaded: bool
) -> Callable[[Model], None]:
    """Add the artists for a model of this kind. Gives the function that puts them in place."""
    box = ax.get_xlim(), ax.get_ylim()
    lines = {0: ax.plot([], [], color=colour, linewidth=1.8, label=label, gid="boundary")[0]}
    for level in (1, -1) if like.rule.margin else ():
        lines[level] = ax.plot([], [], "--", color=colour, linewidth=1, gid="margin")[0]
    shade = (_probabilities if like.rule.probability else _sides)(ax, box) if shaded else None

    def move(model: Model) -> None:
        w, b = scene.line(model)
        w = np.append(w, 0)[:2]
        for level, line in lines.items():
            line.set_data(*cut(box, w, b - level)[1].T)
        if shade:
            shade(w, b)

    return move


def _sides(ax: Axes, box: Any) -> Callable[[Array, float], None]:
    patches = [
        Polygon(np.zeros((0, 2)), facecolor=colour, alpha=0.08, zorder=0)
        for colour in (MAGENTA, TEAL)
    ]
    for patch in patches:
        ax.add_patch(patch)

    def shade(w: Array, b: float) -> None:
        for patch, sign in zip(patches, (1, -1), strict=True):
            patch.set_xy(cut(box, sign * w, sign * b)[0])
            patch.set_visible(bool(w.any() or b))

    return shade


def _probabilities(ax: Axes, box: Any) -> Callable[[Array, float], None]:
    ends = [
        (0, to_rgba(TEAL, 0.25)),
        (0.5, to_rgba(TEAL, 0)),
        (0.5, to_rgba(MAGENTA, 0)),
        (1, to_rgba(MAGENTA, 0.25)),
    ]
    colours = LinearSegmentedColormap.from_list("probability", ends)
    x1, x2 = (low + (high - low) * np.arange(0.5, 300) / 300 for low, high in box)
    extent = (*box[0], *box[1])
    image = ax.imshow(
        [[0.5]],
        colours,
        aspect="auto",
        vmin=0,
        vmax=1,
        origin="lower",
        extent=extent,
        interpolation="nearest",
    )

    def shade(w: Array, b: float) -> None:
        with np.errstate(all="ignore"):
            image.set_data(1 / (1 + np.exp(-(w[0] * x1 + w[1] * x2[:, None] + b))))

    return shade


def _scores_by_class(ax: Axes, model: Model, scene: Scene, title: str) -> Axes:
    s = np.nan_to_num(scene.scores(model)).clip(-1e100, 1e100)
    edges = np.linspace(*limits(np.append(s, 0), 0.02), min(60, 10 + int(len(s) ** 0.5)))
    for sign, colour, label in zip((1, -1), (MAGENTA, TEAL), _labels(scene)[::-1], strict=True):
        counts = np.histogram(s[scene.y == sign], edges)[0]
        ax.stairs(counts, edges, fill=True, color=colour, alpha=0.55, label=label)
    ax.axvline(0, color=canvas.ink(), label="boundary")
    for level in (1, -1) if model.rule.margin else ():
        ax.axvline(level, color=canvas.ink(), linestyle="--", linewidth=1)
    canvas.name(ax, "score w·x + b", "rows", title)
    canvas.legend(ax)
    return ax
