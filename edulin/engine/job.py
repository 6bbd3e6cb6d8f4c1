"""A job: one run, or many that can take their steps side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse, models_at_once, slices
from edulin.data.inputs import Data
from edulin.data.space import Space
from edulin.kernels.pace import Pace
from edulin.rules import Rule
from edulin.training.orders import Order
from edulin.training.picks import Spaces, budget, complete, with_order
from edulin.training.schedules import Pegasos, rates_after
from edulin.training.settings import Settings, order_of

_PER_RUN = ("offsets", "y", "seeds", "lrs", "caps", "penalty", "tol", "spaces")


@dataclass(frozen=True, eq=False)
class Job:
    """From `theta` down, an array has an entry for each run, or one that all runs share."""

    settings: Settings  # of the first run
    order: Order
    steps: int  # the budget
    Z: Matrix  # every run's data set, one below the other
    theta: Array
    offsets: Array  # where in Z the run's data set begins
    y: Array
    seeds: Array
    lrs: Array
    caps: Array  # the most that the bias' rate may be
    penalty: Array
    tol: Array
    spaces: Array

    @property
    def rule(self) -> Rule:
        return self.settings.rule

    @property
    def runs(self) -> int:
        return len(self.theta)

    @property
    def pushes(self) -> Matrix:
        """The rows that a step adds to θ. They are Z itself, except in `CentredSparse`."""
        return getattr(self.spaces[0], "pushes", self.Z)

    @property
    def shares_steps(self) -> bool:
        """Do the runs differ only in targets and start, as the classes of one problem do?"""
        same_rows = len(self.offsets) == 1 and (len(self.seeds) == 1 or not self.settings.is_random)
        return same_rows and len(self.lrs) == len(self.penalty) == len(self.caps) == 1

    def select(self, runs: Any) -> "Job":
        """The job of some of the runs."""
        own = {name: value[runs] for name in _PER_RUN if len(value := getattr(self, name)) > 1}
        return replace(self, theta=self.theta[runs], **own)

    def pace(self, done: int, count: int) -> Pace:
        """The pace of the `count` steps after step `done`."""
        rates = rates_after(self.lrs, done, count)
        if self.order.name == "all" and self.settings.reduction == "sum":
            rates *= self.order.n
        capped = self.caps.min() < np.inf
        return Pace(rates, np.minimum(rates, self.caps) if capped else rates, self.penalty)

    def targets(self, rows: Array) -> Array:
        """y for visits (T, ·), as (T, R)."""
        if len(self.y) > 1:
            return self.y.take(rows + np.arange(self.runs) * self.order.n)
        y = self.y[0].take(rows)
        return np.asarray(y if y.shape[1] == self.runs else y.repeat(self.runs, axis=1))

    def places(self, rows: Array) -> Array:
        """Where in Z the rows of visits (T, ·) are."""
        return rows if self.Z.shape[0] == self.order.n else rows + self.offsets

    def data_sets(self) -> Matrix:
        """Z as (n, D) where the runs share it, or else as (R, n, D)."""
        n = self.order.n
        if self.Z.shape[0] == n:
            return self.Z
        chosen = self.Z.reshape(-1, n, self.Z.shape[1])[self.offsets // n]
        return chosen[0] if len(chosen) == 1 else chosen

    def scores(self, theta: Array) -> Array:
        """Every row's score (M, R, n) under weights (M, R, D)."""
        if not theta.any():
            return np.zeros((*theta.shape[:2], self.order.n))
        Z = self.data_sets()
        if Z.ndim == 3:
            return np.asarray(theta.swapaxes(0, 1) @ Z.swapaxes(1, 2)).swapaxes(0, 1)
        return np.asarray(theta.reshape(-1, Z.shape[1]) @ Z.T).reshape(*theta.shape[:2], -1)

    def objective(self, theta: Array) -> Array:
        """J (M, R) under weights (M, R, D)."""
        J, n = np.zeros(theta.shape[:2]), self.order.n
        for part in slices(len(theta), models_at_once(n * self.runs, self.row_size)):
            J[part] = self.rule.loss(self.scores(theta[part]), self.y).sum(axis=-1) / n
        return J + self.cost_of_size(theta) if self.penalty.any() else J

    def cost_of_size(self, theta: Array) -> Array:
        """The penalty (lam/2)·‖w‖² of weights (…, R, D)."""
        weights = theta if self.pushes is self.Z else self.to_model(theta)
        return np.asarray((self.penalty * weights**2)[..., :-1].sum(axis=-1) / 2)

    def to_model(self, theta: Array) -> Array:
        """θ (…, R, D) as (w, b) in the units of X."""
        if len(self.spaces) == 1:
            return np.asarray(self.spaces[0].to_model(theta))
        each = [space.to_model(theta[..., r, :]) for r, space in enumerate(self.spaces)]
        return np.stack(each, axis=-2)

    @property
    def row_size(self) -> int:
        """How many numbers a row of Z stores, on average."""
        return int(self.Z.nnz // self.order.n if is_sparse(self.Z) else self.Z.shape[1])


def make_job(given: Settings, data: Data, spaces: Spaces) -> Job:
    """The job of a single run."""
    given = with_order(given, data)
    order = order_of(given, data.shape[0])
    start = start_weights(given.w_init, given.b_init, data)
    settings, space = complete(given, data, order, spaces)
    return job_in(space, settings, order, data.y, start)


def job_in(space: Space, settings: Settings, order: Order, y: Array, start: Array) -> Job:
    lam = settings.lam or 0.0
    return Job(
        settings=settings,
        order=order,
        steps=budget(settings, order),
        Z=space.Z,
        theta=space.from_model(start[None]),
        offsets=np.zeros(1, np.intp),
        y=y[None],
        seeds=np.array([(settings.seed or 0) % 2**64], np.uint64),
        lrs=np.array([Pegasos(lam) if settings.lr is None else settings.lr]),
        # Pegasos' first rates are huge. The weights soon shrink back, but a bias would not.
        caps=np.array([1.0 if settings.lr is None else np.inf]),
        penalty=space.penalty(lam)[None],
        tol=np.array([settings.tol or 0.0]),
        spaces=np.array([space]),
    )


def start_weights(w_init: Array | None, b_init: float | None, data: Data) -> Array:
    d = data.shape[1]
    start = np.zeros(d + 1)
    if w_init is not None:
        if w_init.size != d or max(w_init.shape, default=1) != d:
            raise ValueError(
                f"w_init has shape {w_init.shape}, but X has {d} column(s). "
                "Give one weight for each column, and the bias as b_init."
            )
        start[:d] = w_init.ravel()
    if b_init and not data.has_bias:
        raise ValueError(
            "b_init was given, but no bias is fitted (fit_intercept is False, or X has a column "
            "of ones). Leave out b_init, or pass fit_intercept=True."
        )
    start[d] = b_init or 0.0
    return start


def side_by_side(jobs: Sequence[Job]) -> Job:
    """Join single runs that have the same rule, order, budget and shape of data."""
    first, n = jobs[0], jobs[0].order.n
    distinct = {id(job.Z): job.Z for job in jobs}
    place = {key: number * n for number, key in enumerate(distinct)}
    width = max(job.penalty.shape[1] for job in jobs)
    spaces = [job.spaces[0] for job in jobs]
    own = {
        "offsets": np.array([place[id(job.Z)] for job in jobs], np.intp),
        "penalty": np.array([job.penalty[0] * np.ones(width) for job in jobs]),
        "spaces": first.spaces if all(space.is_plain for space in spaces) else np.array(spaces),
    }
    for name in ("y", "seeds", "lrs", "caps", "tol"):
        own[name] = np.concatenate([getattr(job, name) for job in jobs])
    shared = {
        name: value[:1] if (value == value[:1]).all() else value for name, value in own.items()
    }
    Z = first.Z if len(distinct) == 1 else np.concatenate(list(distinct.values()))
    return replace(first, Z=Z, theta=np.concatenate([job.theta for job in jobs]), **shared)  # type: ignore[arg-type]
