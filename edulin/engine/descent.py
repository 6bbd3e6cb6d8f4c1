"""The loop for every rule but the perceptron: step until a test is met or the budget is spent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edulin.data.arrays import Array, slices
from edulin.engine.job import Job
from edulin.engine.legs import Batches, Leg, Recorded, Report, Visits, longest_leg, step_through
from edulin.kernels.pace import Pace
from edulin.training.orders import Visitor


def descend(job: Job) -> Iterator[Report]:
    runs, visitor = np.arange(job.runs), Visitor(job.order, job.seeds)
    tested = job.tol.any() or job.settings.target_loss is not None
    per_pass, last_pass = job.order.steps_per_pass, job.theta
    done, length = 0, max(16, per_pass) if tested else job.steps
    while len(runs) and done < job.steps:
        # Take a leg of steps, noting θ at the end of each pass that a test needs.
        pace = job.pace(done, min(length, longest_leg(job), job.steps - done)).while_in_range()
        count = len(pace.rates)
        passes = np.arange(per_pass - done % per_pass, count + 1 if tested else 0, per_pass)
        leg, path = _take(job, visitor, done, pace, np.append(passes, count))

        # See which runs are over, and where.
        steps, reasons = np.full(len(runs), count), np.full(len(runs), "", object)
        theta = path[-1].copy()
        if len(passes):
            met, last_pass = _tests_met(job, last_pass, path[:-1]), path[-2]
            for r in np.flatnonzero((met != "").any(axis=0)):
                first = (met[:, r] != "").argmax()
                steps[r], theta[r], reasons[r] = passes[first], path[first, r], met[first, r]
        lost = ~np.isfinite(job.to_model(theta)).all(axis=1)
        if lost.any():
            steps[lost], theta[lost] = (part[lost] for part in _last_finite(job, leg, count))
            reasons[lost] = "diverged"
        yield Report(runs, job, leg, steps, theta, reasons)

        # Go on with the others.
        going = reasons == ""
        job, done, length = replace(job, theta=theta), done + count, 2 * count
        if not going.all():
            job, runs, last_pass = job.select(going), runs[going], last_pass[going]
            visitor.keep(going)


def _take(job: Job, visitor: Visitor, done: int, pace: Pace, marks: Array) -> tuple[Leg, Array]:
    """Take a leg's steps. Gives the leg, and θ at each mark; the last mark is its end."""
    order, count = job.order, len(pace.rates)
    if order.name != "all" and order.batch_size == 1:
        rows = visitor.rows(done, done + count)
        theta, pulls, _ = step_through(job, rows, pace)
        visits = Visits(pace, rows, pulls)
        on_the_way = [visits.weights(job, job.theta, marks[:-1])] if len(marks) > 1 else []
        return visits, np.concatenate([*on_the_way, theta[None]])
    edges = order.edges(done, count)
    visited = None if order.name == "all" else visitor.rows(int(edges[0]), int(edges[-1]))
    batches = Batches(pace, visited, edges - edges[0])
    if visited is None and order.n >= 16 * job.theta.shape[1]:  # cheaper to keep than to redo
        path = batches.weights(job, job.theta, np.arange(count + 1))
        return Recorded(pace, path), path[marks]
    return batches, batches.weights(job, job.theta, marks)


def _tests_met(job: Job, before: Array, after_passes: Array) -> Array:
    """For each pass and run: "target_loss", "tolerance" or ""."""
    met = np.full(after_passes.shape[:2], "", object)
    if job.tol.any():
        moves = job.to_model(np.diff(after_passes, axis=0, prepend=before[None]))
        met[np.linalg.norm(moves, axis=-1) < job.tol] = "tolerance"
    if job.settings.target_loss is not None:
        met[job.objective(after_passes) < job.settings.target_loss] = "target_loss"
    return met


def _last_finite(job: Job, leg: Leg, count: int) -> tuple[Array, Array]:
    """How many of the leg's steps left each run finite, and its θ after them."""
    steps, theta = np.zeros(job.runs, int), job.theta.copy()
    for part in slices(count, 2**21 // theta.size):
        path = leg.weights(job, job.theta, np.arange(part.start, part.stop) + 1)
        finite = np.isfinite(job.to_model(path)).all(axis=-1).cumprod(axis=0).sum(axis=0)
        moved = (steps == part.start) & (finite > 0)
        theta[moved] = path[finite[moved] - 1, moved]
        steps[moved] += finite[moved]
    return steps, theta
