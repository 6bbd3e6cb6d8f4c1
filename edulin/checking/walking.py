"""Follow a history step by step, under the rule or a variation of it.

Each step is judged from the student's own previous row, so random draws need not match.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from edulin.checking.readings import Reading
from edulin.checking.stepping import RIGHT, SLACK, Stepper, Variation, any_by_row, are_exact
from edulin.data.arrays import Array

UNLIKELY = math.log(1e-9)  # fair draws are called unfair less often than this


class Failure(NamedTuple):
    k: int  # the row of the reading; one past the last if the run stopped too soon
    rows: Array | None  # behind the nearest right step, or None if no step was due
    expected: Array  # θ after that step
    unfair: bool = False  # some row gives the step, but it was not that row's turn


class Walk(ABC):
    def __init__(self, stepper: Stepper, reading: Reading) -> None:
        self.stepper, self.reading, self.count = stepper, reading, len(reading.weights) - 1
        self.trace, self.problem, self.order = stepper.trace, stepper.problem, stepper.order
        self.on_mistakes, self.theta = stepper.on_mistakes, stepper.in_own_units(reading.weights)
        self.blur = self._blur()

    @abstractmethod
    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        """The first step, from `first` to `last`, that this variation cannot have taken."""

    def _blur(self) -> Array:
        """How far each of θ may be from the number that the student's program held."""
        blur, stepper = self.reading.blur, self.stepper
        if self.trace.scaling.changes_X:
            mixing = abs(stepper.in_own_units(np.eye(blur.shape[-1])))
            blur = (blur + SLACK * abs(self.reading.weights)) @ mixing
        else:
            blur = stepper.in_own_units(blur)
        rates = np.array([stepper.rate(1), stepper.rate(3)] if self.on_mistakes else [])
        if self.on_mistakes and are_exact(self.theta, stepper.Z, rates):
            return blur
        peaks = np.fmax.accumulate(abs(self.theta))
        least = 1e-7 * peaks.max(axis=-1, keepdims=True)
        return np.asarray(blur + SLACK * (abs(self.theta) + peaks / 100 + least))

    def fits(self, k: int, after: Array, room: Array) -> Array:
        """Which of these are the student's row k."""
        return ~any_by_row(~(abs(after - self.theta[k]) <= room + self.blur[k]))

    def nearest(self, k: int, rows: Array, after: Array) -> Failure:
        if len(after) < len(rows) or k > self.count:
            return Failure(k, rows[:1] if self.order.is_one_row else rows, after[0])
        best = np.nan_to_num(abs(after - self.theta[k])).reshape(len(rows), -1).sum(axis=1).argmin()
        return Failure(k, rows[[best]], after[best])


class DescentWalk(Walk):
    def __init__(self, stepper: Stepper, reading: Reading) -> None:
        super().__init__(stepper, reading)
        self.drawn: list[Array] = []  # for each step of the latest walk, the rows that give it

    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        order, self.drawn = self.order, []
        is_free = order.is_one_row and (order.is_random or how.any_order)
        is_shuffled = order.is_random and order.name != "random" and not how.any_order
        turns: dict[int, int] = {}  # for the rows that have had their turn in this pass, the step
        for k in range(first, (self.count if last is None else last) + 1):
            if order.given is not None and k > self.trace.budget.steps:
                return Failure(k, None, self.theta[k - 1])  # the given rows have run out
            rows = slice(None) if is_free or order.uses_all_rows else self._rows(k)
            into_pass, numbers = (k - 1) % order.steps_per_pass, np.arange(order.n)[rows]
            before = self.theta[k - 1], self.blur[k - 1]
            scored = self.theta[k - 1 - how.stale * into_pass]
            after, room = self.stepper.step(how, k, *before, rows, scored)
            if not (fits := self.fits(k, after, room)).any():
                return self.nearest(k, numbers, after)
            self.drawn.append(numbers[fits] if is_free else numbers)
            turns = turns if into_pass else {}
            if is_shuffled and not self._takes_turn(turns):
                waiting = np.setdiff1d(numbers, list(turns)) if is_free else numbers
                after = after[waiting] if is_free else after
                return self.nearest(k, waiting, after)._replace(unfair=True)
        return self._neglect() if is_free and last is None and not is_shuffled else None

    def _rows(self, k: int) -> Array:
        start, stop = self.order.edges(k - 1, k).tolist()
        if self.reading.batches is None:
            return self.order.rows(start, stop, (self.trace.options.seed or 0) % 2**64)
        held = self.reading.batches[k]
        start_in_held = start % self.order.n if len(held) == self.order.n else 0
        return np.asarray(held[start_in_held : start_in_held + stop - start])

    def _takes_turn(self, turns: dict[int, int]) -> bool:
        """Give the latest step rows of its own. If need be, earlier steps change to other rows."""
        latest = len(self.drawn) - 1
        if not self.order.is_one_row:
            had = len(turns)
            turns.update(dict.fromkeys(self.drawn[latest].tolist(), latest))
            return len(turns) == had + len(self.drawn[latest])
        queue: list[tuple[int, Any]] = [(latest, None)]  # a step, and who waits for its row
        seen: set[int] = set()
        for step, waiting in queue:
            for row in set(self.drawn[step].tolist()) - seen:
                seen.add(row)
                chain: Any = row, step, waiting
                if row not in turns:
                    while chain:
                        turns[chain[0]], chain = chain[1], chain[2]
                    return True
                queue.append((turns[row], chain))
        return False

    def _neglect(self) -> Failure | None:
        """Are there rows that no step can have used, and so many that it is no accident?"""
        n = self.order.n
        never = np.setdiff1d(np.arange(n), np.concatenate([[], *self.drawn]))
        ways = math.log(math.comb(n, len(never)))
        if not self.count or ways + self.count * math.log(1 - len(never) / n) > UNLIKELY:
            return None
        return self._instead(self.count, never)._replace(unfair=True)

    def outdone_by(self, rival: Variation) -> Failure | None:
        """A step that pulls nothing may be a slip, or a draw of a row that is already right. Over
        many steps, is the slip by far the likelier?"""
        ways = np.array([len(rows) for rows in self.drawn])
        own, failure = self.drawn, self.first_failure(rival)
        rivals, self.drawn = self.drawn, own
        if failure:
            return None
        odds = np.cumsum(np.log(ways / [len(rows) for rows in rivals]))
        if not (odds < UNLIKELY).any():
            return None
        k = int(np.argmax(odds < UNLIKELY))
        return self._instead(k + 1, np.setdiff1d(rivals[k], own[k]))

    def _instead(self, k: int, rows: Array) -> Failure:
        theta, blur = self.theta[k - 1], self.blur[k - 1]
        return self.nearest(k, rows, self.stepper.step(RIGHT, k, theta, blur, rows, theta)[0])


class Place(NamedTuple):
    """Where a perceptron stands between updates."""

    seen: int = 0  # visits so far; for stale scores, updates so far in this pass
    source: int = 0  # for stale scores: the row of the history that they come from


class Options(NamedTuple):
    rows: Array  # that the next update may use
    pulls: Array  # of all the rows
    places: list[Place]  # where each leads
    due: int | None  # the visit of the first sure mistake


class PerceptronWalk(Walk):
    """Near ties leave open which row was next, so this follows every place that the run may be."""

    def __init__(self, stepper: Stepper, reading: Reading) -> None:
        super().__init__(stepper, reading)
        self.reached = {1: [Place()]}  # by the rule itself, before each step

    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        first = 1 if how.stale or first not in self.reached else first
        places = self.reached[first]
        for k in range(first, (self.count + 1 if last is None else last) + 1):
            options = [self._options(how, k, place) for place in places]
            if k > self.count and any(self._may_stop(option.due) for option in options):
                return None
            following = set()
            for option in options if k <= self.count else ():
                fits = self.fits(k, *self._moved(how, k, option))
                following |= {option.places[at] for at in np.flatnonzero(fits)}
            if not following:
                option = max(options, key=lambda option: len(option.rows))
                if not len(option.rows):
                    return Failure(k, None, self.theta[k - 1])
                return self.nearest(k, option.rows, self._moved(how, k, option)[0])
            places = sorted(following)[:50]
            if how is RIGHT:
                self.reached[k + 1] = places
        return None

    def ends_separated(self) -> bool:
        return not self._mistakes(RIGHT, self.count + 1, self.count)[2].any()

    def _moved(self, how: Variation, k: int, option: Options) -> tuple[Array, Array]:
        pulls = option.pulls[option.rows]
        return self.stepper.moved(
            how, k, self.theta[k - 1], self.blur[k - 1], option.rows, (pulls, pulls)
        )

    def _may_stop(self, due: int | None) -> bool:
        epochs = self.trace.options.epochs
        if epochs is not None and self.order.is_random:  # each pass makes at least one update
            return due is None or self.count >= epochs
        return (
            due is None or due >= self.trace.budget.visits or self.count >= self.trace.budget.steps
        )

    def _options(self, how: Variation, k: int, place: Place) -> Options:
        pulls, maybe, surely = self._mistakes(how, k, k - 1)
        rows, due = np.flatnonzero(maybe), 0 if surely.any() else None
        if how.stale:  # a pass updates in turn on each row that was wrong at its start
            old_pulls, were_wrong, _ = self._mistakes(how, k, place.source)
            if place.seen < len(stale := np.flatnonzero(were_wrong)):
                onwards = Place(place.seen + 1, place.source)
                return Options(stale[place.seen :][:1], old_pulls, [onwards], 0)
            return Options(rows[:1], pulls, [Place(1, k - 1)], due)
        if how.any_order or self.order.is_random:
            return Options(rows, pulls, [place] * len(rows), due)
        queue = self.stepper.queue(place.seen)
        sure = np.flatnonzero(surely[queue])[:1].tolist()
        legal = np.flatnonzero(maybe[queue[: sure[0] + 1] if sure else queue])
        places = [Place(place.seen + at + 1) for at in legal.tolist()]
        return Options(queue[legal], pulls, places, place.seen + sure[0] if sure else None)

    def _mistakes(self, how: Variation, k: int, source: int) -> tuple[Array, Array, Array]:
        """Each row's pull if it is a mistake, the rows that may be, and those that surely are."""
        low, high = self.stepper.pulls(how, k, self.theta[source], self.blur[source], slice(None))
        at_low, at_high = any_by_row(low), any_by_row(high)
        pulls = np.where(abs(low) >= abs(high), low, high)
        always = how.zero_one and self.stepper.targets(how) == 0  # for then y·s ≤ 0
        return pulls, at_low | at_high | always, at_low & at_high
