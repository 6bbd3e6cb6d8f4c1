"""The arithmetic of one step from the student's own previous row, with room for rounding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edulin.checking.readings import Reading
from edulin.data.arrays import Array, dense, slices
from edulin.data.inputs import columns_of_ones
from edulin.data.space import CentredSparse, rescaled
from edulin.kernels.pace import times
from edulin.training.record import Record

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


RIGHT = Variation()


class Steps:
    """A reading of the history, in the coordinates that the trace trained in."""

    def __init__(self, record: Record, reading: Reading) -> None:
        self.record, self.reading, self.job, self.space = record, reading, record.job, record.space
        if isinstance(self.space, CentredSparse):
            self.space = rescaled(replace(record.data, Z=dense(record.data.Z)), False, True)
        self.Z, self.count = dense(self.space.Z), len(reading.weights) - 1
        self.sizes, self.theta = abs(self.Z), self.space.from_model(reading.weights)
        self.pace = self.job.pace(0, self.count + 2)
        self.blur = self._blur()
        # Where the student's bias is: last, or on a column of ones, or nowhere.
        self.bias = [-1] if record.data.has_bias else columns_of_ones(record.data.X)[:1].tolist()

    def _blur(self) -> Array:
        """How far each of θ may be from the number that the student's program held."""
        blur = self.reading.blur
        if not self.space.is_plain:
            mixing = abs(self.space.from_model(np.eye(blur.shape[1])))
            blur = (blur + SLACK * abs(self.reading.weights)) @ mixing
        numbers = self.Z, self.theta, self.pace.rates
        if self.record.is_perceptron and not any((values * 1024 % 1).any() for values in numbers):
            return blur  # sums of halves and quarters are exact in floats, so a tie is a tie
        peaks = np.fmax.accumulate(abs(self.theta))
        dust = 1e-7 * peaks.max(axis=1, keepdims=True)
        return np.asarray(blur + SLACK * (abs(self.theta) + peaks / 100 + dust))

    def targets(self, how: Variation) -> Array:
        return np.asarray((self.job.y[0] + 1) / 2 if how.zero_one else self.job.y[0])

    def pulls(self, how: Variation, k: int, rows: Array | None, source: int) -> tuple[Array, Array]:
        """Step k's pulls, by row `source`, at the two ends of what each score may have been."""
        chosen = slice(None) if rows is None else rows
        theta, pull = self.theta[source], how.pull or self.job.rule.pull
        theta = theta * self._factors(how, k)[0] if how.scores_after_shrinking else theta
        s, doubt = self.Z[chosen] @ theta, self.sizes[chosen] @ self.blur[source]
        y = self.targets(how)[chosen]
        return 1.0 * pull(s - doubt, y), 1.0 * pull(s + doubt, y)

    def _factors(self, how: Variation, k: int) -> tuple[Array, Array]:
        """What step k multiplies θ by, and what it multiplies pull·z by."""
        t, ones = how.clock(k) - 1, np.ones(self.Z.shape[1])
        keep = 1 - how.rate * self.pace.rates[t, 0] * how.penalty * self.pace.penalty[0]
        gains = how.rate * how.gain * times(ones, self.pace.rates[t, 0], self.pace.bias_rates[t, 0])
        gains[self.bias] *= how.bias_gain
        return times(ones, keep, keep[0] if how.shrinks_bias else 1), gains

    def after(self, how: Variation, k: int, moves: Array) -> Array:
        """θ after step k, for each of several moves pull·z."""
        keeps, gains = self._factors(how, k)
        if how.shrinks_only_when_pulled:
            keeps = np.where(moves.any(axis=1, keepdims=True), keeps, 1)
        theta: Array = keeps * self.theta[k - 1] + gains * moves
        if how.truncated:
            theta[:, how.truncated] = np.trunc(theta[:, how.truncated].round(9))
        return theta

    def fit(self, how: Variation, k: int, moves: Array, spread: Array) -> Array:
        """Which of these moves, give or take `spread`, lead to the student's row k."""
        keeps, gains = self._factors(how, k)
        room = (abs(keeps) + 1e-3) * self.blur[k - 1] + self.blur[k] + abs(gains) * spread
        return np.asarray((abs(self.after(how, k, moves) - self.theta[k]) <= room).all(axis=1))

    def fitting_rows(
        self, how: Variation, k: int, rows: Array, low: Array, high: Array, just_one: bool
    ) -> list[int]:
        """The places in `rows` of those that lead, on their own, to the student's row k."""
        pulls = (low + high) / 2
        spread, found = abs(high - low) / 2 + SLACK * abs(pulls), []
        likely, parts = np.arange(len(rows)), slices(len(rows), 512)
        if just_one and len(rows) > 8:  # first try those that explain the weight that moved most
            keeps, gains = self._factors(how, k)
            change = self.theta[k] - keeps * self.theta[k - 1]
            j = abs(change[:-1]).argmax()
            likely = np.argsort(abs(gains[j] * pulls * self.Z[rows, j] - change[j]))
            parts.insert(0, slice(8))
        for some in (likely[part] for part in parts):
            z = self.Z[rows[some]]
            fits = self.fit(how, k, pulls[some, None] * z, spread[some, None] * abs(z))
            found += some[fits].tolist()
            if found and just_one:
                break
        return found
