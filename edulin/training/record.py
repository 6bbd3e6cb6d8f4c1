"""Everything that is kept of one run. `Trace` is its public face."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edulin.data.arrays import Array, once_each, read_only
from edulin.data.inputs import Data
from edulin.data.space import Space
from edulin.engine.history import History
from edulin.engine.job import Job
from edulin.engine.perceptron import visit_budget
from edulin.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Record:
    data: Data
    settings: Settings
    history: History
    stop_reason: str
    loss: float | None  # J at the end; the perceptron has no use for it

    @property
    def job(self) -> Job:
        return self.history.job

    @property
    def space(self) -> Space:
        space: Space = self.job.spaces[0]
        return space

    @property
    def is_perceptron(self) -> bool:
        return self.settings.method.step == "update"

    @property
    def is_one_row(self) -> bool:
        return self.job.order.name != "all" and self.job.order.batch_size == 1

    def thetas(self, marks: Array) -> Array:
        """θ after each step in `marks`, which rise."""
        return np.concatenate(list(self.history.thetas(marks)))

    def weights(self, marks: Array) -> Iterator[Array]:
        """(w, b) after each step in `marks`, in pieces."""
        return map(self.space.to_model, self.history.thetas(marks))

    def losses(self, marks: Array) -> Array:
        """J after each step in `marks`."""
        with np.errstate(all="ignore"):
            pieces = [
                once_each(lambda t: self.job.objective(t[:, None])[:, 0], theta)
                for theta in self.history.thetas(marks)
            ]
        return read_only(np.concatenate(pieces))

    def visits(self) -> tuple[Array, int]:
        """For a one-row run: the visit at which each step came, and how many visits count.

        A perceptron that separates the data is taken to finish its pass and make a clean one.
        """
        steps, n = self.history.steps, self.job.order.n
        if not self.is_perceptron:
            return np.arange(steps), steps
        visits, most = self.history.column("visits"), visit_budget(self.job)
        until_last = int(visits[-1]) + 1 if steps else 0
        if self.stop_reason == "separated":
            return visits, min(most, (-(-until_last // n) + 1) * n)
        return (
            visits,
            most if steps < self.job.steps and self.stop_reason == "budget" else until_last,
        )

    def pass_ends(self) -> Array:
        """How many steps had been taken at the start, and by the end of each pass."""
        steps, order = self.history.steps, self.job.order
        if not self.is_perceptron:
            return np.append(np.arange(0, steps, order.steps_per_pass), steps)
        visits, total = self.visits()
        return np.searchsorted(visits, np.arange(0, total + order.n, order.n))

    def label(self, row: int) -> object:
        """The row's y as the caller gave it."""
        y, classes = self.data.y[row], self.data.classes
        return y.item() if classes is None else classes.tolist()[int(y > 0)]
