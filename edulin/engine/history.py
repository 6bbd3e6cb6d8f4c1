"""One run's legs, end to end."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import cast

import numpy as np

from edulin.data.arrays import Array, slices
from edulin.engine.job import Job
from edulin.engine.legs import Batches, Leg, Visits
from edulin.kernels.replay import replay_sum


class History:
    """Answers "what were the weights after step k?" from memory that follows the visits."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.legs: list[Leg] = []
        self.bounds = [0]  # the step at which each leg begins, and the last ends
        self.checkpoints: list[Array | None] = [job.theta]  # θ at those steps
        self.work = 0  # numbers visited since the last checkpoint that will stay

    @property
    def steps(self) -> int:
        return self.bounds[-1]

    @property
    def last(self) -> Array:
        return self._theta_at_bound(len(self.legs))

    def add(self, leg: Leg, steps: int, theta: Array) -> None:
        if not steps:
            return
        if self.work >= 16 * theta.size:
            self.work = 0
        elif self.legs:  # with wide, sparse rows, θ is larger than the steps that led to it
            self.checkpoints[-1] = None
        self.work += steps * self.job.order.batch_size * self.job.row_size
        self.legs.append(leg)
        self.bounds.append(self.steps + steps)
        self.checkpoints.append(theta)

    def thetas(self, marks: Array) -> Iterator[Array]:
        """θ after each step in `marks`, which rise, in pieces (·, D) of a modest size."""
        cuts = np.searchsorted(marks, self.bounds)
        known = None
        for i in np.flatnonzero(np.diff(cuts)).tolist():
            known = i, self._theta_at_bound(i, known)
            own = marks[cuts[i] : cuts[i + 1]] - self.bounds[i]
            for part in slices(len(own), 2**21 // known[1].size):
                with np.errstate(all="ignore"):
                    piece = self.legs[i].weights(self.job, known[1], own[part])
                yield piece[:, 0]
        if cuts[-1] < len(marks):
            yield self.last.repeat(len(marks) - cuts[-1], axis=0)

    def mean(self) -> Array:
        """The mean θ over the steps."""
        if not isinstance(self.legs[0], Visits):
            pieces = self.thetas(np.arange(1, self.steps + 1))
            return np.asarray(sum((piece / self.steps).sum(axis=0) for piece in pieces))
        total, known = np.zeros(self.job.theta.shape[1]), None
        for i, leg in enumerate(cast(list[Visits], self.legs)):
            known, steps = (i, self._theta_at_bound(i, known)), self.bounds[i + 1] - self.bounds[i]
            rows, pulls, pace = leg.rows[:steps], leg.pulls[:steps], leg.pace.head(steps)
            total += replay_sum(self.job.pushes, rows, pulls, known[1], pace)
        return total / self.steps

    def _theta_at_bound(self, i: int, known: tuple[int, Array] | None = None) -> Array:
        """Walk forward from the nearest checkpoint, or from a θ that the caller knows."""
        first, theta = i, self.checkpoints[i]
        while theta is None:
            first -= 1
            theta = known[1] if known and known[0] == first else self.checkpoints[first]
        for j in range(first, i):
            whole = np.array([self.bounds[j + 1] - self.bounds[j]])
            with np.errstate(all="ignore"):
                theta = self.legs[j].weights(self.job, theta, whole)[0]
        return theta

    def locate(self, k: int) -> tuple[Leg, int]:
        """The leg that holds step k (from 1), and the step's place in it (from 0)."""
        i = bisect_left(self.bounds, k) - 1
        return self.legs[i], k - 1 - self.bounds[i]

    def rows_of(self, k: int) -> Array | None:
        """The rows behind step k, or None for all of them."""
        leg, t = self.locate(k)
        if isinstance(leg, Visits):
            return np.asarray(leg.rows[t])
        if isinstance(leg, Batches) and leg.rows is not None:
            return leg.rows[leg.edges[t] : leg.edges[t + 1], 0]
        return None

    def column(self, name: str) -> Array:
        """The "rows", "pulls", "visits" or "rates" of every step of a one-row run."""
        parts = [getattr(leg.pace if name == "rates" else leg, name) for leg in self.legs]
        taken = [part[:steps, 0] for part, steps in zip(parts, np.diff(self.bounds), strict=True)]
        return np.concatenate(taken) if taken else np.zeros(0, np.intp)
