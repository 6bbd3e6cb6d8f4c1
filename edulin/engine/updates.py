"""Finding the perceptron's updates within one leg of visits."""

from typing import NamedTuple

import numpy as np

from edulin.data.arrays import Array, Matrix, take_rows
from edulin.data.ties import ROUNDING, doubtful
from edulin.engine.job import Job
from edulin.engine.legs import Visits, step_through
from edulin.kernels.pace import Pace
from edulin.kernels.scan import scan
from edulin.training.schedules import rate_at

Scanned = tuple[list[int], list[float]]  # where one run updated, and at what rates


class Updates(NamedTuple):
    """A leg's updates as (K, R) arrays, of which run r uses the first counts[r] rows."""

    hits: Array  # at which of the leg's visits
    rates: Array  # 0 in the rows that a run does not use
    counts: Array
    theta: Array  # (R, D), after them


class Search(NamedTuple):
    job: Job
    rows: Array  # (T, R): the leg's visits
    made: Array  # each run's updates before this leg
    peaks: Array  # the largest value in each column of Z

    def one_by_one(self) -> Updates:
        job, places = self.job, self.job.places(self.rows)
        theta, y = job.theta.copy(), job.targets(self.rows)
        shared = take_rows(job.Z, places[:, 0]) if places.shape[1] == 1 else None
        found = []
        for r in range(job.runs):
            z = take_rows(job.Z, places[:, r]) if shared is None else shared
            found.append(self._scan(r, z, y[:, r], theta[r], most=len(places)))
        return _packed(found, theta)

    def from_the_top(self, most: int, visits: int) -> Updates:
        """order="first", for a single run: at most `most` updates within `visits` visits."""
        theta = self.job.theta.copy()
        hits, rates = self._scan(0, self.job.data_sets(), self.job.y[0], theta[0], most)
        in_time = int((np.cumsum(np.add(hits, 1)) <= visits).sum())
        if in_time < len(hits):
            return self.from_the_top(in_time, visits)
        return _packed([(hits, rates)], theta)

    def _scan(self, r: int, z: Matrix, y: Array, theta: Array, most: int) -> Scanned:
        job, made = self.job, int(self.made[r])
        lr, most = job.lrs.item(r % len(job.lrs)), min(most, job.steps - made)
        rate = (lambda k: rate_at(lr, made + k + 1)) if callable(lr) else lr
        restart = job.order.name == "first"
        return scan(job.rule, z, y, theta, rate, self.peaks, most, restart) if most else ([], [])

    def together(self) -> Updates:
        """Step all the runs at once, then go back over those that met a near tie or the budget."""
        job, rows = self.job, self.rows
        theta, pulls, scores = step_through(job, rows, job.pace(0, len(rows)))
        doubt = doubtful(job.theta, self.peaks, job.lrs[:, None] * len(rows))
        tied = np.flatnonzero(((abs(scores) <= doubt) & (scores != 0)).any(axis=0))
        if len(tied):
            own_rows = rows[:, tied] if rows.shape[1] > 1 else rows
            careful = Search(job.select(tied), own_rows, self.made[tied], self.peaks).one_by_one()
            nth, which = np.nonzero(_in_use(careful.counts))
            theta[tied], pulls[:, tied] = careful.theta, 0
            pulls[careful.hits[nth, which], tied[which]] = 1

        updated = np.ascontiguousarray((pulls != 0).T)
        totals = updated.sum(axis=1)
        hits = np.zeros((job.runs, totals.max()), np.intp)
        hits[_in_use(totals).T] = np.flatnonzero(updated) % len(rows)
        counts = np.minimum(totals, job.steps - self.made)
        found = Updates(hits.T[: counts.max()], job.lrs * _in_use(counts), counts, theta)
        if (counts == totals).all():
            return found
        end = np.array([counts.max()])
        return found._replace(theta=self.as_leg(found, None).weights(job, job.theta, end)[0])

    def as_leg(self, found: Updates, visits: Array | None) -> Visits:
        width = self.rows.shape[1]
        rows = self.rows.take(found.hits * width + np.arange(width))
        pace = Pace(found.rates, found.rates, self.job.penalty)
        dust = ROUNDING * found.rates.max(axis=0, initial=0)[:, None]
        return Visits(pace, rows, self.job.targets(rows), visits, (dust, self.peaks))


def _in_use(counts: Array) -> Array:
    return np.asarray(np.arange(counts.max())[:, None] < counts)


def _packed(found: list[Scanned], theta: Array) -> Updates:
    counts = np.array([len(hits) for hits, _ in found])
    shape = (counts.max(), len(found))
    updates = Updates(np.zeros(shape, np.intp), np.zeros(shape), counts, theta)
    for r, (hits, rates) in enumerate(found):
        updates.hits[: len(hits), r], updates.rates[: len(hits), r] = hits, rates
    return updates
