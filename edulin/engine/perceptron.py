"""The perceptron's loop: visit rows until none is a mistake or the budget is spent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edulin.arrays import Array, Matrix, column_peaks, take_rows
from edulin.engine.job import Job
from edulin.engine.legs import Report, Visits, longest_leg, step_through
from edulin.kernels.pace import Pace
from edulin.kernels.scan import doubtful, scan
from edulin.orders import Visitor
from edulin.rates import rate_at
from edulin.ties import ROUNDING, careful_scores


class Updates(NamedTuple):
    """A leg's updates, packed to the top: (K, R), of which run r has counts[r]."""

    hits: Array  # at which of the leg's visits
    rates: Array
    counts: Array
    theta: Array  # (R, D), after them


def correct_mistakes(job: Job) -> Iterator[Report]:
    runs, visitor, n = np.arange(job.runs), Visitor(job.order, job.seeds), job.order.n
    peaks, most_visits = column_peaks(job.Z), visit_budget(job)
    made = latest = np.zeros(job.runs, np.int64)  # updates so far, and the visit of the last one
    seen, length, busy, next_check = 0, 1024, 0.25, 0
    while True:
        length = _leg_length(job, seen, length)
        if job.order.name == "first":
            rows, found = (
                np.arange(n)[:, None],
                _from_the_top(job, made, length, most_visits - seen, peaks),
            )
            visits = seen + (found.hits + 1).cumsum(axis=0) - 1
            seen = int(visits[-1, 0]) + 1 if len(visits) == length else most_visits
        else:
            rows = visitor.rows(seen, min(seen + length, most_visits))
            kernel = _together if _worth_joining(job, len(rows), busy) else _one_by_one
            found = kernel(job, rows, made, peaks)
            visits, seen = seen + found.hits, seen + len(rows)
        leg = _as_leg(job, rows, found, visits, peaks)
        theta = leg.swept(found.theta)

        made = made + found.counts
        latest = np.where(found.counts, visits.max(axis=0, initial=0), latest)
        reasons = np.where((made >= job.steps) | (seen >= most_visits), "budget", "").astype(object)
        calm = (
            len(rows) >= 2 * n or seen - latest.min() >= n
        )  # or else scoring every row is a waste
        if reasons.any() or (calm and seen >= next_check):
            next_check = seen + n
            reasons[_separates(job, theta, peaks)] = "separated"
        lost = ~np.isfinite(doubtful(theta, 0.0, peaks, 0))  # the scores overflow
        if lost.any():
            theta[lost], found.counts[lost], reasons[lost] = job.theta[lost], 0, "diverged"
        yield Report(runs, job, leg, found.counts, theta, reasons)

        going = reasons == ""
        if not going.any():
            return
        job, busy, length = replace(job, theta=theta), found.counts.mean() / len(rows), 2 * length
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
    return (
        job.lrs.dtype != object
        and job.runs > 1
        and job.runs * (2 * busy * visits + 25) > 8 * visits > 0
    )


def _one_by_one(job: Job, rows: Array, made: Array, peaks: Array) -> Updates:
    theta, places, y = job.theta.copy(), job.places(rows), job.targets(rows)
    found, z = [], None
    for r in range(job.runs):
        if z is None or places.shape[1] > 1:
            z = take_rows(job.Z, places[:, r])
        most = min(job.steps - int(made[r]), len(rows))
        found.append(_scan(job, r, z, y[:, r], theta[r], int(made[r]), most, peaks))
    return _packed(found, theta)


def _from_the_top(job: Job, made: Array, most: int, visits: int, peaks: Array) -> Updates:
    """order="first", for a single run: at most `most` updates within `visits` visits."""
    theta, most = job.theta.copy(), min(most, job.steps - int(made[0]))
    hits, rates = _scan(job, 0, job.data_sets(), job.y[0], theta[0], int(made[0]), most, peaks)
    in_time = int((np.cumsum(np.add(hits, 1)) <= visits).sum())
    if in_time < len(hits):
        return _from_the_top(job, made, in_time, visits, peaks)
    return _packed([(hits, rates)], theta)


def _scan(
    job: Job, r: int, z: Matrix, y: Array, theta: Array, made: int, most: int, peaks: Array
) -> tuple[list[int], list[float]]:
    if not most:
        return [], []
    lr, restart = job.lrs.item(r % len(job.lrs)), job.order.name == "first"
    rate = (lambda k: rate_at(lr, made + k + 1)) if callable(lr) else lr
    return scan(job.rule, z, y, theta, rate, peaks, most, restart)


def _packed(found: list[tuple[list[int], list[float]]], theta: Array) -> Updates:
    counts = np.array([len(hits) for hits, _ in found])
    shape = (counts.max(), len(found))
    updates = Updates(np.zeros(shape, np.intp), np.zeros(shape), counts, theta)
    for r, (hits, rates) in enumerate(found):
        updates.hits[: len(hits), r], updates.rates[: len(hits), r] = hits, rates
    return updates


def _together(job: Job, rows: Array, made: Array, peaks: Array) -> Updates:
    """Step all the runs at once, then go back over those that met a near tie or their budget."""
    theta, pulls, scores = step_through(job, rows, job.pace(0, len(rows)))
    doubt = doubtful(job.theta, job.lrs[:, None], peaks, len(rows))
    tied = np.flatnonzero(((abs(scores) <= doubt) & (scores != 0)).any(axis=0))
    if len(tied):
        own_rows = rows[:, tied] if rows.shape[1] > 1 else rows
        careful = _one_by_one(job.select(tied), own_rows, made[tied], peaks)
        nth, which = np.nonzero(np.arange(len(careful.hits))[:, None] < careful.counts)
        theta[tied], pulls[:, tied] = careful.theta, 0
        pulls[careful.hits[nth, which], tied[which]] = 1
    updated = np.ascontiguousarray(pulls.T != 0)
    totals = updated.sum(axis=1)
    hits = np.zeros((job.runs, totals.max()), np.intp)
    hits[np.arange(totals.max()) < totals[:, None]] = np.flatnonzero(updated) % len(rows)
    counts = np.minimum(totals, job.steps - made)
    hits = hits.T[: counts.max()]
    found = Updates(hits, job.lrs * (np.arange(len(hits))[:, None] < counts), counts, theta)
    if (counts < totals).any():
        leg = _as_leg(job, rows, found, hits, peaks)
        return found._replace(theta=leg.weights(job, job.theta, np.array([len(hits)]))[0])
    return found


def _as_leg(job: Job, rows: Array, found: Updates, visits: Array, peaks: Array) -> Visits:
    """Runs with fewer updates than others are padded with steps of rate 0."""
    width = rows.shape[1]
    updated = rows.take(found.hits * width + np.arange(width))
    pace = Pace(found.rates, found.rates, job.penalty)
    dust = ROUNDING * found.rates.max(axis=0, initial=0)[:, None]
    return Visits(pace, updated, job.targets(updated), visits, (dust, peaks))


def _separates(job: Job, theta: Array, peaks: Array) -> Array:
    """Which runs have no mistake left."""
    worst = (job.scores(theta[None])[0] * job.y).min(axis=1)
    doubt = doubtful(theta, 0.0, peaks, 0)
    separated: Array = worst > doubt
    for r in np.flatnonzero(abs(worst) <= doubt):
        run = job.select([r])
        s = careful_scores(run.data_sets()[:, :-1], theta[r, :-1], theta[r, -1])
        separated[r] = not job.rule.pull(s, run.y[0]).any()
    return separated
