"""The arithmetic of one step from the student's own previous row, with room for rounding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edulin import loop
from edulin.checking.readings import Reading, in_own_units
from edulin.data.arrays import Array, dense, slices, with_column
from edulin.kernels.lockstep import RowPerRun
from edulin.solvers.linear import joined
from edulin.training.record import Record
from edulin.training.schedules import Searched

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
        self.record, self.reading, self.run = record, reading, record.run
        self.problem, self.order, self.count = (
            self.run.problem,
            self.run.order,
            len(reading.weights) - 1,
        )
        self.on_mistakes = self.run.settings.steps_on_mistakes
        self.Z = with_column(dense(self.problem.X), self.problem.has_bias)  # θ is (w, b)
        self.sizes, self.theta = abs(self.Z), in_own_units(self.run, reading.weights)
        logged = record.log.rates[: self.count + 2]  # a picked rate is no formula of t alone
        later = self.count + 2 if not isinstance(self.run.schedule, Searched) else len(logged)
        self.rates = np.append(logged, self.run.rates(len(logged), later, None))
        self.rates = np.append(self.rates, np.zeros(self.count + 2 - len(self.rates)))
        self.blur = self._blur()
        self._known: tuple[Any, Any, tuple[Array, Array]] = None, None, (self.rates, self.rates)

    def _blur(self) -> Array:
        """How far each of θ may be from the number that the student's program held."""
        blur = self.reading.blur
        if self.run.space.changes:
            mixing = abs(in_own_units(self.run, np.eye(blur.shape[1])))
            blur = (blur + SLACK * abs(self.reading.weights)) @ mixing
        else:
            blur = in_own_units(self.run, blur)
        numbers = self.Z, self.theta, self.rates
        if self.on_mistakes and not any((values * 1024 % 1).any() for values in numbers):
            return blur  # sums of halves and quarters are exact in floats, so a tie is a tie
        peaks = np.fmax.accumulate(abs(self.theta))
        least = 1e-7 * peaks.max(axis=1, keepdims=True)
        return np.asarray(blur + SLACK * (abs(self.theta) + peaks / 100 + least))

    def targets(self, how: Variation) -> Array:
        return np.asarray((self.problem.y + 1) / 2 if how.zero_one else self.problem.y)

    def pulls(self, how: Variation, k: int, rows: Array | None, source: int) -> tuple[Array, Array]:
        """Step k's pulls, by row `source`, at the two ends of what each score may have been."""
        chosen = slice(None) if rows is None else rows
        theta, pull = self.theta[source], how.pull or self.problem.rule.pull
        theta = theta * self._factors(how, k)[0] if how.scores_after_shrinking else theta
        s, doubt = self.Z[chosen] @ theta, self.sizes[chosen] @ self.blur[source]
        y = self.targets(how)[chosen]
        c = 1.0 if self.problem.row_weights is None else self.problem.row_weights[chosen]
        return c * pull(s - doubt, y), c * pull(s + doubt, y)

    def _step(self, how: Variation, k: int, theta: Array, moves: Array) -> Array:
        """The loop's own step k from θ, for each of several moves pull·z, with this variation."""
        lr, count = self.rates[how.clock(k) - 1], len(moves)
        lam = how.penalty * self.problem.lam * np.ones(len(theta) - 1)
        lams = np.outer(lam, moves.any(axis=1) if how.shrinks_only_when_pulled else np.ones(count))
        b = theta[-1] * (1 - how.rate * lr * lams.max(axis=0, initial=0) * how.shrinks_bias)
        bias_lr = how.rate * how.bias_gain * self.run.bias_rates(lr) * moves[:, -1]
        X, w = (
            RowPerRun(moves[None, :, :-1], np.arange(count)[None]),
            np.tile(theta[:-1], (count, 1)),
        )
        b = loop.step(X, 0, w, b, np.full(count, how.gain), how.rate * lr, bias_lr, lams)
        return joined(w, b)

    def _factors(self, how: Variation, k: int) -> tuple[Array, Array]:
        """What step k multiplies θ by, and what it multiplies pull·z by."""
        if self._known[0] != (key := (id(how), self.rates[how.clock(k) - 1])):
            zeros, ones = np.zeros((1, self.Z.shape[1])), np.ones((1, self.Z.shape[1]))
            gains = self._step(how, k, zeros[0], ones)[0]
            keeps = self._step(replace(how, gain=0), k, ones[0], ones)[0]
            self._known = key, how, (keeps, gains)
        return self._known[2]

    def after(self, how: Variation, k: int, moves: Array) -> Array:
        """θ after step k, for each of several moves pull·z."""
        theta = self._step(how, k, self.theta[k - 1], moves)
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
