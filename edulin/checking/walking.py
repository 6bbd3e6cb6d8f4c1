"""Follow a history one step at a time, each from the student's own previous row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from edulin.arrays import Array, dense, slices
from edulin.checking.readings import Reading
from edulin.engine.perceptron import visit_budget
from edulin.kernels.pace import times
from edulin.orders import Visitor
from edulin.record import Record
from edulin.space import CentredSparse, rescaled

SLACK = 1e-6  # relative: enough for float32, and for sums taken in another order


@dataclass(frozen=True)
class Variation:
    """A way to depart from the rule. With these defaults it is the rule itself."""

    pull: Callable[[Array, Array], Any] | None = None
    zero_one: bool = False  # labels 0 and 1
    rate: float = 1  # factors: on all of η,
    gain: float = 1  # on the pull alone,
    bias_gain: float = 1  # on the bias' step,
    penalty: float = 1  # and on lam
    shrinks_bias: bool = False
    shrinks_only_when_pulled: bool = False
    scores_after_shrinking: bool = False
    stale: bool = False  # scores from the weights at the start of the pass
    clock: Callable[[int], int] = int  # step number to t
    any_order: bool = False
    truncated: slice | None = None  # these entries are stored as integers


class Failure(NamedTuple):
    k: int  # the row of the reading; one past the last if the run stopped too soon
    rows: Array | None  # behind the nearest right step, or None if no step was due
    expected: Array  # θ after that step


class Walk:
    def __init__(self, record: Record, reading: Reading) -> None:
        self.record, self.reading, self.job, self.space = record, reading, record.job, record.space
        if isinstance(self.space, CentredSparse):
            self.space = rescaled(replace(record.data, Z=dense(record.data.Z)), False, True)
        self.Z, self.steps = dense(self.space.Z), len(reading.weights) - 1
        self.sizes, self.theta, blur = (
            abs(self.Z),
            self.space.from_model(reading.weights),
            reading.blur,
        )
        if not self.space.is_plain:
            blur = (blur + SLACK * abs(reading.weights)) @ abs(
                self.space.from_model(np.eye(blur.shape[1]))
            )
        self.pace = self.job.pace(0, self.steps + 2)
        # Sums of halves and quarters are exact in floating point, so there a tie is a tie.
        exact = record.is_perceptron and not any(
            (a * 1024 % 1).any() for a in (self.Z, self.theta, self.pace.rates)
        )
        peaks = np.fmax.accumulate(abs(self.theta))
        self.blur = blur + (not exact) * SLACK * (abs(self.theta) + peaks / 100)

    def first_failure(self, variation: Variation, last: int | None = None) -> Failure | None:
        """The first step, up to `last`, that this variation of the rule cannot have taken."""
        last = self.steps + 1 if last is None else last
        follow = self._mistakes if self.record.is_perceptron else self._descent
        return follow(variation, last)

    def _descent(self, how: Variation, last: int) -> Failure | None:
        order, seeds = self.job.order, self.job.seeds
        free = self.record.is_one_row and (self.record.settings.is_random or how.any_order)
        visitor, everyone = Visitor(order, seeds), np.arange(order.n)
        for k in range(1, min(last, self.steps) + 1):
            edges = order.edges(k - 1, 1)
            if len(edges) < 2:  # the given rows have run out
                return Failure(k, None, self.theta[k - 1])
            rows = everyone if free or order.name == "all" else visitor.rows(*edges.tolist())[:, 0]
            source = k - 1 - how.stale * ((k - 1) % order.steps_per_pass)
            low, high = self.pulls(how, k, rows, source)
            if self.record.is_one_row:
                if not self._fitting(how, k, rows, low, high, just_one=True):
                    return self._nearest(k, rows, (low + high) / 2)
            elif not self._fits_batch(how, k, rows, low, high):
                moves = (low + high) / 2 @ self.Z[rows] / len(rows)
                return Failure(k, rows, self.after(how, k, moves[None], moves[None])[0][0])
        return None

    def _mistakes(self, how: Variation, last: int) -> Failure | None:
        """Near ties leave open which row was next, so follow every place that the run may be."""
        places, most = {(0, 0)}, visit_budget(self.job)  # visits so far, and the pass' first step
        y = self._targets(how)
        for k in range(1, min(last, self.steps + 1) + 1):
            following, first = set(), None
            for seen, anchor in places:
                rows, visits, due = self._candidates(how, k, seen, anchor)
                first = rows if first is None or not len(first) else first
                if k > self.steps:
                    timed_out = (
                        self.record.settings.epochs is not None and self.record.settings.is_random
                    )
                    if due is None or due >= most or self.steps >= self.job.steps or timed_out:
                        return None
                    continue
                n = self.job.order.n
                for at in self._fitting(how, k, rows, y[rows], y[rows], just_one=visits is None):
                    visit = 0 if visits is None else int(visits[at]) + 1
                    same_pass = how.stale and (visit - 1) // n == (seen - 1) // n
                    following.add((visit, anchor if same_pass else (k - 1) * how.stale))
            if not following:
                if first is None or not len(first):
                    return Failure(k, None, self.theta[k - 1])
                return self._nearest(k, first, y[first])
            places = set(sorted(following)[:50])
        return None

    def _candidates(
        self, how: Variation, k: int, seen: int, anchor: int
    ) -> tuple[Array, Array | None, int | None]:
        """The rows that update k may use, their visits, and that of the first sure mistake."""
        order, n = self.job.order, self.job.order.n
        maybe, surely = self._wrong(how, k, k - 1)
        if how.any_order or (self.record.settings.is_random and not how.stale):
            return np.flatnonzero(maybe), None, 0 if surely.any() else None
        if order.given is not None:
            queue = order.given[seen:]
        else:
            queue = np.arange(n) if order.name == "first" else np.arange(seen, seen + 2 * n) % n
        maybe, surely = maybe[queue], surely[queue]
        if how.stale:
            rest = slice(-seen % n)
            maybe[rest], surely[rest] = (
                wrong[queue[rest]] for wrong in self._wrong(how, k, anchor)
            )
        due = int(surely.argmax()) if surely.any() else None
        legal = np.flatnonzero(
            maybe[: n if due is None and order.given is None else None if due is None else due + 1]
        )
        return queue[legal], seen + legal, None if due is None else seen + due

    def _wrong(self, how: Variation, k: int, source: int) -> tuple[Array, Array]:
        low, high = self.pulls(how, k, slice(None), source)
        return (low != 0) | (high != 0) | (self._targets(how) == 0), (low != 0) & (high != 0)

    def _targets(self, how: Variation) -> Array:
        return np.asarray((self.job.y[0] + 1) / 2 if how.zero_one else self.job.y[0])

    def pulls(self, how: Variation, k: int, rows: Any, source: int) -> tuple[Array, Array]:
        """The pulls at the two ends of what each row's score may have been."""
        rows = slice(None) if self.job.order.name == "all" else rows
        theta, y, pull = (
            self.theta[source],
            self._targets(how)[rows],
            how.pull or self.job.rule.pull,
        )
        theta = theta * self._factors(how, k)[0] if how.scores_after_shrinking else theta
        if isinstance(rows, slice) or 4 * len(rows) > len(self.Z):
            s, doubt = (self.Z @ theta)[rows], (self.sizes @ self.blur[source])[rows]
        else:
            s, doubt = self.Z[rows] @ theta, self.sizes[rows] @ self.blur[source]
        return 1.0 * pull(s - doubt, y), 1.0 * pull(s + doubt, y)

    def _factors(self, how: Variation, k: int) -> tuple[Array, Array]:
        """What step k multiplies θ by, and what it multiplies pull·z by."""
        t, ones = how.clock(k) - 1, np.ones(self.Z.shape[1])
        rate, bias_rate = how.rate * self.pace.rates[t, 0], how.rate * self.pace.bias_rates[t, 0]
        keep = 1 - rate * how.penalty * self.pace.penalty[0]
        keeps = times(ones, keep, keep[0] if how.shrinks_bias else 1)
        return keeps, times(ones, rate * how.gain, bias_rate * how.gain * how.bias_gain)

    def after(self, how: Variation, k: int, moves: Array, spread: Array) -> tuple[Array, Array]:
        """θ after step k for each of several moves pull·z, and how far off it may be."""
        keeps, gains = self._factors(how, k)
        if how.shrinks_only_when_pulled:
            keeps = np.where(moves.any(axis=1, keepdims=True), keeps, 1)
        expected = keeps * self.theta[k - 1] + gains * moves
        if how.truncated:
            expected[:, how.truncated] = np.trunc(expected[:, how.truncated].round(9))
        blur = abs(keeps) * self.blur[k - 1] + self.blur[min(k, self.steps)]
        return expected, blur + abs(gains) * spread + 1e-9 * abs(self.theta[k - 1])

    def _fitting(
        self, how: Variation, k: int, rows: Array, low: Array, high: Array, just_one: bool
    ) -> list[int]:
        """Which of these single rows take the student from row k − 1 to row k."""
        pulls = (low + high) / 2
        spread, found = abs(high - low) / 2 + SLACK * abs(pulls), []
        likely = self._by_likelihood(how, k, rows, pulls) if len(rows) > 8 else np.arange(len(rows))
        for part in [slice(8), *slices(len(rows), 512)] if just_one else slices(len(rows), 512):
            some = likely[part]
            z = self.Z[rows[some]]
            expected, room = self.after(how, k, pulls[some, None] * z, spread[some, None] * abs(z))
            found += some[(abs(expected - self.theta[k]) <= room).all(axis=1)].tolist()
            if found and just_one:
                break
        return found

    def _by_likelihood(self, how: Variation, k: int, rows: Array, pulls: Array) -> Array:
        """The rows in order of how well they explain the weight that moved most."""
        keeps, gains = self._factors(how, k)
        change = self.theta[k] - keeps * self.theta[k - 1]
        j = abs(change[:-1]).argmax()
        return np.argsort(abs(gains[j] * pulls * self.Z[rows, j] - change[j]))

    def _fits_batch(self, how: Variation, k: int, rows: Array, low: Array, high: Array) -> bool:
        every = slice(None) if self.job.order.name == "all" else rows
        pulls = (low + high) / 2 / len(rows)
        spread = (abs(high - low) / 2 / len(rows) + SLACK * abs(pulls)) @ self.sizes[every]
        expected, room = self.after(how, k, (pulls @ self.Z[every])[None], spread[None])
        return bool((abs(expected - self.theta[k]) <= room).all())

    def _nearest(self, k: int, rows: Array, pulls: Array) -> Failure:
        moves = pulls[:, None] * self.Z[rows]
        expected = self.after(Variation(), k, moves, moves)[0]
        best = np.nan_to_num(abs(expected - self.theta[min(k, self.steps)]).sum(axis=1)).argmin()
        best = best if k <= self.steps else 0
        return Failure(k, rows[[best]], expected[best])
