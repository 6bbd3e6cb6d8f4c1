"""The perceptron's loop: visit rows until none is a mistake or the budget is spent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edulin.data.arrays import Array, column_peaks
from edulin.data.ties import careful_scores, doubtful
from edulin.engine.job import Job
from edulin.engine.legs import Report, longest_leg
from edulin.engine.updates import Search
from edulin.training.orders import Visitor


def correct_mistakes(job: Job) -> Iterator[Report]:
    runs, visitor, n = np.arange(job.runs), Visitor(job.order, job.seeds), job.order.n
    peaks, most_visits = column_peaks(job.Z), visit_budget(job)
    made = latest = np.zeros(job.runs, np.int64)  # updates so far, and the visit of the last one
    seen, next_check = 0, 0  # visits so far, and when it may next be worth scoring every row
    length, busy = 1024, 0.25  # the next leg's visits, and the share that will be updates
    while True:
        # Find the next leg's updates.
        length = _leg_length(job, seen, length)
        if job.order.name == "first":
            search = Search(job, np.arange(n)[:, None], made, peaks)
            found = search.from_the_top(length, most_visits - seen)
            visits = seen + (found.hits + 1).cumsum(axis=0) - 1
            seen = int(visits[-1, 0]) + 1 if len(visits) == length else most_visits
        else:
            search = Search(job, visitor.rows(seen, min(seen + length, most_visits)), made, peaks)
            joined = _worth_joining(job, len(search.rows), busy)
            found = search.together() if joined else search.one_by_one()
            visits, seen = seen + found.hits, seen + len(search.rows)
        leg = search.as_leg(found, visits)
        theta, made = leg.swept(found.theta), made + found.counts
        latest = np.where(found.counts, visits.max(axis=0, initial=0), latest)

        # See which runs are over.
        reasons = np.where((made >= job.steps) | (seen >= most_visits), "budget", "").astype(object)
        promising = len(search.rows) >= 2 * n or seen - latest.min() >= n
        if reasons.any() or (promising and seen >= next_check):
            next_check = seen + n
            reasons[_separates(job, theta, peaks)] = "separated"
        lost = ~np.isfinite(doubtful(theta, peaks))  # the scores overflow
        if lost.any():
            theta[lost], found.counts[lost], reasons[lost] = job.theta[lost], 0, "diverged"
        yield Report(runs, job, leg, found.counts, theta, reasons)

        # Go on with the others.
        going = reasons == ""
        if not going.any():
            return
        job = replace(job, theta=theta)
        length, busy = 2 * length, found.counts.mean() / len(search.rows)
        if not going.all():
            job, runs, made, latest = job.select(going), runs[going], made[going], latest[going]
            visitor.keep(going)


def _leg_length(job: Job, seen: int, wanted: int) -> int:
    longest, n = longest_leg(job) * (4 if job.runs == 1 else 1), job.order.n
    if job.runs == 1 and job.order.name == "cyclic" and n > longest:
        return min(max(wanted, longest), 2**15, n - seen % n)  # rows in turn need no copy
    return min(wanted, longest)


def visit_budget(job: Job) -> int:
    """The most visits that a run may make."""
    settings, order = job.settings, job.order
    most = 2**62 if order.given is None else len(order.given)
    if settings.epochs is not None:
        return min(most, settings.epochs * order.n)
    if "max_iter" in settings.picked and order.given is None:
        # Two rows that contradict each other can cost a whole pass for each update.
        return max(10**7, 1000 * order.n)
    return most


def _worth_joining(job: Job, visits: int, busy: float) -> bool:
    """In microseconds: a scan costs 2 for an update and 25 to start; a joint step costs 8."""
    constant_rates = job.lrs.dtype != object
    return constant_rates and job.runs > 1 and job.runs * (2 * busy * visits + 25) > 8 * visits > 0


def _separates(job: Job, theta: Array, peaks: Array) -> Array:
    """Which runs have no mistake left."""
    worst = (job.scores(theta[None])[0] * job.y).min(axis=1)
    doubt = doubtful(theta, peaks)
    separated: Array = worst > doubt
    for r in np.flatnonzero(abs(worst) <= doubt):
        run = job.select([r])
        s = careful_scores(run.data_sets()[:, :-1], theta[r, :-1], theta[r, -1])
        separated[r] = not job.rule.pull(s, run.y[0]).any()
    return separated
