"""Judge a history that shows only each epoch's end, or only the final weights, by running again."""

from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from edulin.checking.readings import Reading
from edulin.checking.stepping import RIGHT, Stepper, Variation, any_by_row, are_exact
from edulin.checking.walking import Failure, Walk
from edulin.data.arrays import Array
from edulin.solvers.linear import joined
from edulin.trace import Trace

MOST_REPLAYED = 100_000  # steps, over all the variations that are tried
TOLERANCE = 2e-5  # of the largest weight: rounding adds up over a run


class Replay(Walk):
    def __init__(self, stepper: Stepper, reading: Reading, trace: Trace) -> None:
        super().__init__(stepper, reading)
        self.judged, self.allowance = trace, MOST_REPLAYED
        self.ends = trace.pass_ends()[1:] if reading.each == "epoch" else np.array([trace.steps])

    def first_failure(
        self, how: Variation, first: int = 1, last: int | None = None
    ) -> Failure | None:
        is_the_trace = how is RIGHT and self.trace is self.judged
        path = self._of_trace() if is_the_trace else self.path(how)
        theta = self.theta[0]
        for k in range(1, self.count + 1):
            later = next(path, None)
            if later is None and not self.on_mistakes:
                return Failure(k, None, theta)
            theta = theta if later is None else later  # a perceptron that is done stays put
            if not self.fits(k, theta[None], TOLERANCE * abs(theta).max())[0]:
                return Failure(k, None, theta)
        if self.on_mistakes and ((end := next(path, theta)) != theta).any():
            return Failure(self.count + 1, None, end)
        return None

    def meets_a_tie(self) -> bool:
        """Does a perceptron meet a score so near 0 that floats may fall either way?"""
        if not self.on_mistakes:
            return False
        for piece in self.judged.past(np.arange(min(self.judged.steps, 1000) + 1)):
            for theta in joined(*piece):
                low, high = self.stepper.pulls(RIGHT, 1, theta, 1e-12 * abs(theta), slice(None))
                if (low != high).any() and not are_exact(theta, self.stepper.Z):
                    return True
        return False

    def _of_trace(self) -> Iterator[Array]:
        distinct, counts = np.unique(self.ends, return_counts=True)
        thetas = (theta for stack in self.judged.past(distinct) for theta in joined(*stack))
        return chain.from_iterable(map(repeat, thetas, counts))

    def path(self, how: Variation) -> Iterator[Array]:
        """θ at the end of each epoch, or of the run. It is NaN once the allowance is spent."""
        yield from self._perceptron(how) if self.on_mistakes else self._descent(how)

    def _descent(self, how: Variation) -> Iterator[Array]:
        theta = scored = self.theta[0]
        ends, exact = set(self.ends.tolist()), 0 * theta
        for k in range(1, self.judged.steps + 1):
            self.allowance -= 1
            if self.allowance < 0 or np.isnan(theta.sum()):
                yield theta * np.nan
                return
            all_rows = self.order.uses_all_rows
            rows = (
                slice(None) if all_rows else self.order.rows(*self.order.edges(k - 1, k).tolist())
            )
            if not how.stale or (k - 1) % self.order.steps_per_pass == 0:
                scored = theta
            theta = self.stepper.step(how, k, theta, exact, rows, scored)[0][0]
            if k in ends:
                yield theta

    def _perceptron(self, how: Variation) -> Iterator[Array]:
        theta, seen, n = self.theta[0], 0, self.order.n
        for k in range(1, min(self.trace.budget.steps, 10 * self.judged.steps + 100) + 1):
            self.allowance -= 1
            pulls = self.stepper.pulls(how, k, theta, 0 * theta, slice(None))[0]
            queue = self.stepper.queue(seen)
            wrong = np.flatnonzero(any_by_row(pulls)[queue])
            if not len(wrong) or seen + wrong[0] >= self.trace.budget.visits or self.allowance < 0:
                break
            if self.reading.each == "epoch":
                yield from [theta] * ((seen + wrong[0]) // n - max(seen - 1, 0) // n)
            row, seen = queue[wrong[:1]], seen + int(wrong[0]) + 1
            theta = self.stepper.moved(how, k, theta, 0 * theta, row, (pulls[row],) * 2)[0][0]
        yield theta if self.allowance >= 0 else theta * np.nan
