"""Training that you can watch."""

import json
from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any
from uuid import uuid4

import matplotlib
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.axes import Axes

from edulin.data.arrays import Array
from edulin.data.values import whole
from edulin.files.saving import replacing
from edulin.layout import figure
from edulin.model import Model
from edulin.plot import boundaries, canvas, fits
from edulin.plot.progress import as_trace, thinned
from edulin.plot.scenes import Scene, cut, scene_of
from edulin.plot.surfaces import draw_boundary
from edulin.trace import Trace

MOST_POINTS = 2000  # every frame draws them all again

# matplotlib's own player draws its buttons with a font from the web, so offline they are blank.
PLAYER = """<div id="{name}">
<img alt="the training, step by step" style="max-width:100%" src="{still}">
<div><button style="width:5em">play</button>
<input type="range" max="{last}" value="{last}" aria-label="frame" style="width:24em;max-width:70%">
</div><script>(() => {{
  const frames = {frames};
  const [image, button, slider] = document.querySelectorAll("#{name} :is(img, button, input)");
  let timer;
  const show = () => image.src = frames[slider.value];
  const next = () => {{ slider.value = (+slider.value + 1) % frames.length; show(); }};
  const play = (on) => {{
    clearInterval(timer);
    timer = on && setInterval(next, {interval});
    button.textContent = on ? "pause" : "play";
  }};
  button.onclick = () => play(!timer);
  slider.oninput = () => {{ play(false); show(); }};
}})()</script></div>"""


class Animation(FuncAnimation):
    """Plays in a notebook with a slider, and saves as a GIF. `steps` are those that it shows."""

    def __init__(self, ax: Axes, show: Callable[[int], Any], steps: Array, interval: int) -> None:
        self.ax, self.show, self.steps, self.interval = ax, show, steps, interval
        drawing: Any = ax.figure
        self.figure = drawing
        super().__init__(drawing, show, steps.tolist(), interval=interval)

    def save(
        self,
        filename: Any,
        writer: Any = None,
        fps: Any = None,
        dpi: Any = None,
        *args: Any,
        **options: Any,
    ) -> None:
        """As matplotlib's, but a GIF needs no other program, and a failure spoils no file."""
        with replacing(filename) as scratch:
            if (
                scratch.suffix.lower() != ".gif"
                or writer not in (None, "pillow")
                or args
                or options
            ):
                super().save(scratch, writer, fps, dpi, *args, **options)
                return
            gif = PillowWriter(fps or round(1000 / self.interval))
            with gif.saving(self.figure, scratch, dpi):  # matplotlib's loop draws each frame twice
                for step in self.steps.tolist():
                    self.show(step)
                    gif.grab_frame()

    def _picture(self, step: int) -> bytes:
        self.show(step)
        self.figure.savefig(picture := BytesIO(), format="png", dpi=90)
        return picture.getvalue()

    def _repr_png_(self) -> bytes:
        """A notebook that is not trusted runs no script, and shows this."""
        return self._picture(int(self.steps[-1]))

    def _repr_html_(self) -> str:
        pictures = map(self._picture, self.steps.tolist())
        frames = ["data:image/png;base64," + b64encode(each).decode() for each in pictures]
        return PLAYER.format(
            name=f"edulin-{uuid4().hex}",
            still=frames[-1],
            last=len(frames) - 1,
            frames=json.dumps(frames),
            interval=self.interval,
        )

    def __del__(self) -> None:
        """matplotlib would warn that it was never played."""


def animate(trace: Trace, *, ax: Axes | None = None, frames: int = 30, fps: int = 4) -> Animation:
    """The boundary or line after each step, with that step's row ringed. Long runs are thinned."""
    scene = scene_of(as_trace(trace), None, None)
    as_line = not trace.rule.classifies and len(scene.shown) == 1
    has_classes = trace.rule.classifies or len(np.unique(scene.y)) <= 2
    if not as_line and (len(scene.shown) > 2 or not has_classes):
        raise ValueError(
            "An animation needs at most two features for a classifier, or one for regression. "
            "Train on fewer columns, or draw edulin.plot.loss."
        )
    steps, interval = thinned(trace, whole("frames", frames, 2)), 1000 // whole("fps", fps)
    scene, level = (scene, 0.0) if as_line else boundaries.scene_of_classes(trace, None, None)
    stride = -(-len(scene.y) // MOST_POINTS)
    some = scene._replace(X=scene.X[::stride], y=scene.y[::stride])
    own_figure, ax = ax is None, canvas.axes(ax)
    if as_line:
        fits.draw_points(ax, [some])
        move = fits.draw_line(ax, scene, canvas.ink(), None)
    else:
        boundaries.draw_points(ax, some, equal=True)
        move = draw_boundary(ax, scene, trace, canvas.ink(), None, True, level)
    has_vector = not as_line and scene.is_straight(trace) and len(scene.shown) == 2
    move_hints = _hints(ax, scene, level) if has_vector else None
    if not as_line:
        canvas.legend(ax, "upper right")  # the best place would change from frame to frame
    ring = ax.plot(
        [], [], "o", markersize=14, fillstyle="none", markeredgewidth=2, color="#E69F00", gid="row"
    )[0]
    points = boundaries.plane(scene)
    losses = dict(zip(steps.tolist(), trace.losses_after(steps), strict=True))
    models = dict(zip(steps.tolist(), trace.models_after(steps), strict=True))

    def show(step: int) -> None:
        model, rows = models[step], trace.rows_of(step) if step else None
        move(model)
        if move_hints:
            move_hints(model, models[int(steps[steps < step].max(initial=0))])
        ring.set_data(*points[[] if rows is None else rows].T)
        words = f"step {step:,} of {trace.steps:,}    J = {figure(float(f'{losses[step]:.4g}'))}"
        if trace.rule.classifies:
            wrong = float(trace.training.error_rate(scene.scores(model))) * len(scene.y)
            words += f"    {round(wrong):,} wrong"
        ax.set_title(words, loc="left")

    show(trace.steps)
    animation = Animation(ax, show, steps, interval)
    if own_figure:
        _settle(animation.figure)
        show(trace.steps)  # drawing has started it at the first frame
    return animation


def _hints(ax: Axes, scene: Scene, level: float) -> Callable[[Model, Model], None]:
    """The line of the frame before, and the direction of w as an arrow from the line's middle."""
    box, ink = (ax.get_xlim(), ax.get_ylim()), canvas.ink()
    earlier = ax.plot([], [], ":", color=ink, alpha=0.6, label="before", gid="before")[0]
    style = {"arrowstyle": "<|-", "color": ink, "shrinkB": 0}
    arrow = ax.annotate("w", (0, 0), (0, 0), arrowprops=style, ha="center", va="center", gid="w")

    def ends(model: Model) -> Array:
        w, b = scene.line(model)
        return cut(box, w, b - level)[1]

    def move(model: Model, before: Model) -> None:
        earlier.set_data(*ends(before).T)
        arrow.set_visible(len(line := ends(model)) > 0)
        if len(line):
            w = scene.line(model)[0] / abs(scene.line(model)[0]).max()
            arrow.xy = middle = line.mean(axis=0)
            arrow.set_position(middle + 0.2 * w / np.linalg.norm(w / np.ptp(box, axis=1)))

    return move


def _settle(figure: Any) -> None:
    """Lay the figure out once, and keep a notebook from showing it again as a still."""
    from matplotlib import pyplot

    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    if "inline" in matplotlib.get_backend():
        pyplot.close(figure)
