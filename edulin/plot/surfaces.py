"""A classifier in the plane: its boundary, its margins and the shading of its classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Polygon

from edulin.data.arrays import Array
from edulin.model import Model
from edulin.plot.canvas import MAGENTA, TEAL, as_text, class_style
from edulin.plot.scenes import Box, Scene, cut, grid_over

Move = Callable[[Model], None]  # puts the artists in place for a model
PROBABILITY = LinearSegmentedColormap.from_list(
    "probability",
    [
        (0, to_rgba(TEAL, 0.3)),
        (0.5, to_rgba(TEAL, 0)),
        (0.5, to_rgba(MAGENTA, 0)),
        (1, to_rgba(MAGENTA, 0.3)),
    ],
)


def draw_boundary(
    ax: Axes,
    scene: Scene,
    like: Model,
    colour: str,
    label: str | None,
    shaded: bool,
    level: float = 0,
) -> Move:
    """Add the artists for a model of this kind. The boundary is where its score is `level`."""
    box = ax.get_xlim(), ax.get_ylim()
    lines = {level: ax.plot([], [], color=colour, linewidth=1.8, label=label, gid="boundary")[0]}
    for margin in (like.rule.margin, -like.rule.margin) if like.rule.margin else ():
        lines[margin] = ax.plot([], [], "--", color=colour, linewidth=1, gid="margin")[0]
    straight, by_probability = scene.is_straight(like), like.rule.probability and like.w.ndim == 1
    image = _image(ax, box) if shaded and (by_probability or not straight) else None
    if image and by_probability:
        _colour_bar(ax, image, scene)
    shade_sides = _sides(ax, box) if shaded and image is None else None
    size = 300 if straight or like.w.size < 2000 else 150
    across, up, grid = grid_over(box, size)

    def move(model: Model) -> None:
        if image or not straight:
            s = np.nan_to_num(scene.scores(model, grid[:, : len(scene.shown)])).clip(-1e100, 1e100)
            s = s.reshape(size, size, *s.shape[1:])
        if image:
            probability: Any = model.rule.probability
            image.set_data(probability(s)[..., 1] if by_probability else _class_colours(s - level))
        for own_level, line in lines.items():
            if straight:
                w, b = scene.line(model)
                line.set_data(*cut(box, np.append(w, 0)[:2], b - own_level)[1].T)
            else:
                line.set_data(*_contours(across, up, _leads(s - own_level)).T)
        if shade_sides:
            w, b = scene.line(model)
            shade_sides(np.append(w, 0)[:2], b - level)

    return move


def _leads(s: Array) -> list[Array]:
    """Tables that are 0 on the boundary: the score, or each class's lead over the best other."""
    if s.ndim == 2:
        return [s]
    second, best = np.moveaxis(np.sort(s)[..., -2:], -1, 0)
    return [
        s[..., k] - np.where(s[..., k] == best, second, best) for k in np.unique(s.argmax(axis=-1))
    ]


def _contours(across: Array, up: Array, tables: list[Array]) -> Array:
    """The points where the tables are 0, with NaN between one curve and the next."""
    from contourpy import contour_generator  # which matplotlib brings

    curves: list[Any] = [
        curve for table in tables for curve in contour_generator(across, up, table).lines(0)
    ]
    return np.concatenate(
        [np.empty((0, 2)), *(np.vstack([curve, [np.nan] * 2]) for curve in curves)]
    )


def _class_colours(s: Array) -> Array:
    count = 2 if s.ndim == 2 else s.shape[-1]
    colours = np.array([to_rgba(class_style(k)["color"], 0.1) for k in range(count)])
    return np.asarray(colours[(s >= 0) * 1 if s.ndim == 2 else s.argmax(axis=-1)])


def _image(ax: Axes, box: Box) -> Any:
    style: Any = {"aspect": ax.get_aspect(), "origin": "lower", "interpolation": "nearest"}
    return ax.imshow([[0.5]], PROBABILITY, vmin=0, vmax=1, extent=(*box[0], *box[1]), **style)


def _colour_bar(ax: Axes, image: Any, scene: Scene) -> None:
    (words,), style = as_text(ax, [f"probability of {np.asarray(scene.classes)[-1]}"])
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), ticks=[0, 0.5, 1])
    bar.set_label(words, **style)


def _sides(ax: Axes, box: Box) -> Callable[[Array, float], None]:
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
