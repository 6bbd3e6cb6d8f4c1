"""Follow a history step by step, under the rule or a variation of it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from edulin.checking.readings import Reading
from edulin.checking.stepping import RIGHT, SLACK, Steps, Variation
from edulin.data.arrays import Array
from edulin.training.orders import Visits
from edulin.training.record import Record


class Failure(NamedTuple):
    k: int  # the row of the reading; one past the last if the run stopped too soon
    rows: Array | None  # behind the nearest right step, or None if no step was due
    expected: Array  # θ after that step


class Walk(Steps, ABC):
    @abstractmethod
    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        """The first step, from `first` to `last`, that this variation cannot have taken."""

    def nearest(self, k: int, rows: Array, pulls: Array) -> Failure:
        expected = self.after(RIGHT, k, pulls[:, None] * self.Z[rows])
        best = 0 if k > self.count else np.nan_to_num(abs(expected - self.theta[k]).sum(1)).argmin()
        return Failure(k, rows[[best]], expected[best])


def walk_of(record: Record, reading: Reading) -> Walk:
    return (PerceptronWalk if record.run.settings.steps_on_mistakes else DescentWalk)(
        record, reading
    )


class DescentWalk(Walk):
    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        order, visits = self.order, Visits(self.order, self.run.seed)
        free = self.order.is_one_row and (self.order.is_random or how.any_order)
        for k in range(first, (self.count if last is None else last) + 1):
            if order.given is not None and k > self.run.most_steps:
                return Failure(k, None, self.theta[k - 1])  # the given rows have run out
            edges = order.edges(k - 1, k).tolist()
            rows = None if free or order.uses_all_rows else visits.rows(*edges)
            source = k - 1 - how.stale * ((k - 1) % order.steps_per_pass)
            if failure := self._judge(how, k, rows, *self.pulls(how, k, rows, source)):
                return failure
        return None

    def _judge(
        self, how: Variation, k: int, rows: Array | None, low: Array, high: Array
    ) -> Failure | None:
        chosen = slice(None) if rows is None else rows
        numbers, pulls = np.arange(len(low)) if rows is None else rows, (low + high) / 2
        if self.order.is_one_row:
            fits = self.fitting_rows(how, k, numbers, low, high, just_one=True)
            return None if fits else self.nearest(k, numbers, pulls)
        move = pulls[None] @ self.Z[chosen] / len(pulls)
        spread = (abs(high - low) / 2 + SLACK * abs(pulls)) @ self.sizes[chosen] / len(pulls)
        fits_all = self.fit(how, k, move, spread)[0]
        return None if fits_all else Failure(k, numbers, self.after(how, k, move)[0])

    def shuns_negatives(self) -> Failure | None:
        """With 0/1 labels a negative row pulls nothing, and each such step looks like a draw of
        some row that is already right. But no fair draw misses the wrong negatives for long."""
        if self.first_failure(Variation(zero_one=True)) is not None:
            return None
        negatives, chance = np.flatnonzero(self.problem.y < 0), 1.0
        for k in range(1, self.count + 1):
            low, high = self.pulls(RIGHT, k, negatives, k - 1)
            missed = np.delete(
                np.arange(len(low)), self.fitting_rows(RIGHT, k, negatives, low, high, False)
            )
            chance *= 1 - len(missed) / len(self.Z)
            if chance < 1e-9:
                return self.nearest(k, negatives[missed], low[missed])
        return None


class Place(NamedTuple):
    """Where a perceptron stands between updates."""

    seen: int = 0  # visits so far; for stale scores, updates so far in this pass
    source: int = 0  # for stale scores: the row of the history that they come from


class Options(NamedTuple):
    rows: Array  # that the next update may use
    places: list[Place] | Place  # where each leads, or where all do
    due: int | None  # the visit of the first sure mistake


class PerceptronWalk(Walk):
    """Near ties leave open which row was next, so this follows every place that the run may be."""

    def __init__(self, record: Record, reading: Reading) -> None:
        super().__init__(record, reading)
        self.reached = {1: [Place()]}  # by the rule itself, before each step

    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        first = 1 if how.stale else first
        places, pulls = self.reached[first], self.problem.weighted(self.targets(how))
        for k in range(first, (self.count + 1 if last is None else last) + 1):
            options = [self._options(how, k, place) for place in places]
            if k > self.count and any(self._may_stop(option.due) for option in options):
                return None
            following = set()
            for rows, leads, _ in options if k <= self.count else ():
                shared = isinstance(leads, Place)
                fits = self.fitting_rows(how, k, rows, pulls[rows], pulls[rows], just_one=shared)
                following |= {leads if isinstance(leads, Place) else leads[at] for at in fits}
            if not following:
                rows = max((option.rows for option in options), key=len)
                return (
                    self.nearest(k, rows, pulls[rows])
                    if len(rows)
                    else Failure(k, None, self.theta[k - 1])
                )
            places = sorted(following)[:50]
            if how is RIGHT:
                self.reached[k + 1] = places
        return None

    def _may_stop(self, due: int | None) -> bool:
        settings = self.record.run.settings
        uncounted = settings.epochs is not None and self.order.is_random  # its visits are not shown
        return (
            due is None
            or due >= self.run.most_visits
            or self.count >= self.run.most_steps
            or uncounted
        )

    def _options(self, how: Variation, k: int, place: Place) -> Options:
        maybe, surely = self._mistakes(how, k, k - 1)
        if how.stale:  # a pass updates on each row that was wrong at its start
            stale = np.flatnonzero(self._mistakes(how, k, place.source)[0])
            if place.seen < len(stale):
                return Options(stale, Place(place.seen + 1, place.source), 0)
            return Options(np.flatnonzero(maybe), Place(1, k - 1), 0 if surely.any() else None)
        if how.any_order or self.order.is_random:
            return Options(np.flatnonzero(maybe), place, 0 if surely.any() else None)
        order = self.order
        queue = np.roll(np.arange(order.n), 0 if order.name == "first" else -place.seen)
        queue = queue if order.given is None else self._given_from(place.seen)
        sure = np.flatnonzero(surely[queue])[:1].tolist()
        legal = np.flatnonzero(maybe[queue[: sure[0] + 1] if sure else queue])
        places = [Place(place.seen + at + 1) for at in legal.tolist()]
        return Options(queue[legal], places, place.seen + sure[0] if sure else None)

    def _given_from(self, seen: int) -> Array:
        """The rows of the caller's own order that are still to come, up to one lap of them."""
        left = self.run.most_visits - seen
        return np.roll(np.asarray(self.order.given), -seen)[:left]

    def _mistakes(self, how: Variation, k: int, source: int) -> tuple[Array, Array]:
        """The rows that may be mistakes, and those that surely are."""
        low, high = self.pulls(how, k, None, source)
        return (low != 0) | (high != 0) | (self.targets(how) == 0), (low != 0) & (high != 0)
