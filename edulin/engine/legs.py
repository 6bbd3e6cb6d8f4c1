"""Legs: stretches of steps, kept in a form from which their weights can be rebuilt.

`leg.weights(job, theta, marks)` gives θ (marks, R, D) after the leg's steps numbered in
`marks`, given θ at its start. Storing θ itself would cost D numbers for every step.
"""

from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse, take_rows
from edulin.data.ties import without_dust
from edulin.engine.job import Job
from edulin.kernels.batch import batch, sparse_batch
from edulin.kernels.block import block
from edulin.kernels.lockstep import lockstep
from edulin.kernels.pace import Pace
from edulin.kernels.replay import replay

SMALL = 2**15  # numbers that fit in the processor's cache


class Visits(NamedTuple):
    """One-row steps. A row and its pull say all about a step."""

    pace: Pace
    rows: Array  # (T, R)
    pulls: Array  # (T, R)
    visits: Array | None = None  # the perceptron: at which visit of the run each update came
    dust: tuple[Array, Array] | None = None  # and its rounding, by run and by column

    def weights(self, job: Job, theta: Array, marks: Array) -> Array:
        rows = job.places(self.rows)
        return self.swept(replay(job.pushes, rows, self.pulls, theta, self.pace, marks))

    def swept(self, theta: Array) -> Array:
        return theta if self.dust is None else without_dust(theta, self.dust[0] * self.dust[1])


class Batches(NamedTuple):
    """Steps over many rows. They are simply taken again, which gives the very same numbers."""

    pace: Pace
    rows: Array | None  # (visits, R), or None where every step uses all rows
    edges: Array  # (T + 1,): where in the visits each step begins

    def weights(self, job: Job, theta: Array, marks: Array) -> Array:
        steps = marks[-1]
        pace, edges = self.pace.head(steps), self.edges[: steps + 1]
        if not steps:
            return theta[None].repeat(len(marks), axis=0)
        if self.rows is None:
            Z = job.data_sets()
            # A product per run rounds just as a single run does; one for all is faster when large.
            apart = job.runs > 1 and (Z.ndim == 3 or not is_sparse(Z) and Z.size <= SMALL)
            turned = Z.T if Z.ndim == 2 else Z.swapaxes(1, 2)
            theta, y = (theta[:, None], job.y[:, None]) if apart else (theta, job.y)
            return batch(job.rule, repeat((Z, turned, y)), np.diff(edges), theta, pace, marks)
        rows, y = job.places(self.rows), job.targets(self.rows)
        if is_sparse(job.Z):
            return sparse_batch(job.rule, *_gather(job, rows), y, edges, theta, pace, marks)
        if job.shares_steps:
            rows, y = rows[:, 0], y.T
        else:
            rows, y, theta = rows.T, y.T[:, None], theta[:, None]
        batches = (
            (z := job.Z.take(rows[..., i:j], axis=0), z.swapaxes(-1, -2), y[..., i:j])
            for i, j in pairwise(edges.tolist())
        )
        return batch(job.rule, batches, np.diff(edges), theta, pace, marks)


class Recorded(NamedTuple):
    """Steps that cost so much more than their weights do that the weights are kept."""

    pace: Pace
    path: Array  # (T + 1, R, D)

    def weights(self, job: Job, theta: Array, marks: Array) -> Array:
        return self.path.take(marks, axis=0)


Leg = Visits | Batches | Recorded


class Report(NamedTuple):
    """What a loop tells after each leg, about the runs that took part in it."""

    runs: Array  # their numbers
    job: Job  # their job, with `theta` at the leg's start
    leg: Leg
    steps: Array  # how many of the leg's steps each one took
    theta: Array  # where each one stands now
    reasons: Array  # why each one stopped, or "" if it goes on


def step_through(job: Job, rows: Array, pace: Pace) -> tuple[Array, Array, Array]:
    """One step for each visit in `rows`, on the kernel that suits. Gives θ, pulls and scores."""
    places, y = job.places(rows), job.targets(rows)
    if not _suits_block(job):
        return lockstep(job.rule, job.Z, places, y, job.theta, pace)
    return block(job.rule, *_gather(job, places), y, job.theta, pace)


def _gather(job: Job, places: Array) -> tuple[Matrix, Matrix]:
    z = take_rows(job.Z, places[:, 0])
    return z, z if job.pushes is job.Z else take_rows(job.pushes, places[:, 0])


def _suits_block(job: Job) -> bool:
    return job.shares_steps and (job.runs <= 24 or job.Z.shape[1] >= 64 or is_sparse(job.Z))


def longest_leg(job: Job) -> int:
    """Enough steps to make a leg's fixed cost small, and few enough to keep its arrays small."""
    runs, width, size = job.runs, job.Z.shape[1], job.order.batch_size
    if job.order.name == "all" or size > 1:
        limits = [256, 2**25 // (size * job.row_size)]  # it must be quick to take again
        if job.order.name != "all":
            limits.append(2**19 // (size * runs))  # its rows are kept
        if job.order.name == "all" or not is_sparse(job.Z):
            limits.append(2**19 // (runs * width))  # θ is kept for each step while it runs
        return max(1, min(limits))
    if is_sparse(job.Z):  # each leg copies θ, so it must be long where θ is large
        return max(4096, width // job.row_size if runs == 1 else min(width // 3, 2**19 // runs))
    if _suits_block(job):
        return max(64, min(8192, 2**17 // max(width, runs)))
    return max(16, min(8192, 2**16 // runs, 2**21 // (runs * width)))
