"""A classifier among its points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edulin.data.arrays import Array
from edulin.model import Model
from edulin.plot import canvas
from edulin.plot.scenes import Scene, limits, scene_of
from edulin.plot.surfaces import draw_boundary
from edulin.problem import Problem
from edulin.trace import Trace, support_rows

METHODS = {
    "hinge": "SVM",
    "squared": "Least squares",
    "logistic": "Logistic regression",
    "softmax": "Softmax regression",
}


def boundary(
    model: Model, X: Any = None, y: Any = None, *, ax: Axes | None = None, label: str | None = None
) -> Axes:
    """The points, and where the prediction changes. With over two features, the scores by class.

    An SVM gets its margins and support vectors, and a logistic model its probabilities. Draw
    again on the same `ax` to add another model's boundary.
    """
    scene, level = scene_of_classes(model, X, y)
    ax, title = canvas.axes(ax), title_of(model)
    if len(scene.shown) > 2:
        return _scores_by_class(ax, model, scene, level, title)
    title += "" if model.w.any() else ": w = 0, so no line"
    first, colour, label = canvas.next_line(ax, "boundary", title, label)
    if first:
        draw_points(ax, scene, equal=bool(model.rule.margin))
    draw_boundary(ax, scene, model, colour, label, first, level)(model)
    if model.rule.margin:
        has_bias = (
            model.training.has_bias if isinstance(model, Trace) else model.weights_and_bias[1] != 0
        )
        rows = support_rows(Problem(model.rule, None, scene.y, 0, has_bias), scene.scores(model))
        style = canvas.dots(len(scene.y))
        style |= {"s": 4 * style["s"], "linewidths": min(1, style["s"] / 20), "facecolors": "none"}
        style |= {"zorder": 1, "alpha": 0.2} if len(rows) > 1000 else {}  # or they would hide all
        named = "support vectors" if first else None
        ax.scatter(*plane(scene)[rows].T, edgecolors=colour, label=named, gid="support", **style)
    canvas.legend(ax)
    return ax


def title_of(model: Model) -> str:
    if isinstance(model, Trace):
        title = model.title
        return title.removeprefix("Linear ") + " with a kernel" if model.schema.kernel else title
    return method_of(model) + ", one against the rest" * (model.rule.each_class is not None)


def method_of(model: Model) -> str:
    name = model.rule.name
    return METHODS.get(name, name.capitalize())


def scene_of_classes(model: Model, X: Any, y: Any) -> tuple[Scene, float]:
    """The scene, and the score on the boundary. Least squares on two values has it halfway."""
    scene = scene_of(model, X, y)
    if scene.classes is not None:
        return scene, 0.0
    values = np.array([-1, 1]) if (abs(scene.y) == 1).all() else np.unique(scene.y)
    if len(values) != 2:
        raise ValueError("A boundary needs two classes. For regression, use edulin.plot.fit.")
    classes = values if (values % 1).any() else values.astype(int)
    return scene._replace(y=np.sign(scene.y - values.mean()), classes=classes), float(values.mean())


def _class_numbers(scene: Scene) -> Array:
    return np.asarray(scene.y.argmax(axis=1) if scene.y.ndim == 2 else scene.y > 0, int)


def plane(scene: Scene) -> Array:
    """The points in two dimensions. With one feature, the class is the height."""
    heights = scene.y if scene.y.ndim == 1 else _class_numbers(scene)
    return scene.points if len(scene.shown) == 2 else np.column_stack([scene.points, heights])


def _by_class(scene: Scene) -> list[tuple[Array, str, dict[str, Any]]]:
    """Each class's rows, label and style. Of two, the positive one is first."""
    labels = np.asarray(scene.classes).tolist()
    labels, numbers = (
        ["−1", "+1"] if labels == [-1, 1] else list(map(str, labels)),
        _class_numbers(scene),
    )
    each = [(numbers == k, label, canvas.class_style(k)) for k, label in enumerate(labels)]
    return each[::-1] if scene.y.ndim == 1 else each


def draw_points(ax: Axes, scene: Scene, equal: bool = False) -> None:
    """On `equal` axes distances and right angles are true. They need features of like spread."""
    points, classes = plane(scene), _by_class(scene)
    for rows, label, style in classes:
        ax.scatter(
            points[rows, 0], points[rows, 1], label=label, **style, **canvas.dots(len(points))
        )
    ax.set(xlim=limits(points[:, 0]), ylim=limits(points[:, 1], 0.12))
    spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    if equal and len(scene.shown) == 2 and spans.max() <= 4 * spans.min():
        room = np.maximum(spans, [1.4, 0.7] * spans[::-1]) / 2
        across, up = np.mean([ax.get_xlim(), ax.get_ylim()], axis=1)[:, None] + np.outer(
            room, [-1, 1]
        )
        ax.set(xlim=across, ylim=up, aspect="equal")
    canvas.name(ax, *scene.names)
    if len(scene.shown) == 1:
        strings, text_style = canvas.as_text(ax, [label for _, label, _ in classes])
        ax.set_yticks([1, -1] if scene.y.ndim == 1 else range(len(classes)), strings, **text_style)
        canvas.name(ax, y=scene.target_name)


def _scores_by_class(ax: Axes, model: Model, scene: Scene, level: float, title: str) -> Axes:
    s, many = np.nan_to_num(scene.scores(model)).clip(-1e100, 1e100), model.rule.many_classes
    s = Problem(model.rule, None, scene.y).margins(s) if many else s
    edges = np.linspace(*limits(np.append(s, level), 0.02), min(60, 10 + int(len(s) ** 0.5)))
    for rows, label, style in _by_class(scene):
        counts = np.histogram(s[rows], edges)[0]
        ax.stairs(
            counts,
            edges,
            fill=not many,
            color=style["color"],
            alpha=1 if many else 0.55,
            label=label,
        )
    ax.axvline(level, color=canvas.ink(), label="boundary")
    for margin in (model.rule.margin, -model.rule.margin) if model.rule.margin else ():
        ax.axvline(margin, color=canvas.ink(), linestyle="--", linewidth=1)
    canvas.name(
        ax, "the true class's lead over the best other" if many else "score s", "rows", title
    )
    canvas.legend(ax)
    return ax
