"""One step's arithmetic, under the rule or a variation of it, with room for rounding.

θ is w with b at its end, and z is a row with a 1 at its end. A step is θ ← keep·θ + gain·pull·z.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from edulin.data.arrays import Array, dense, with_column
from edulin.options.schedules import Searched
from edulin.solvers.linear import apart, joined
from edulin.trace import Trace

SLACK = 1e-6  # relative: enough for float32, and for sums taken in another order


@dataclass(frozen=True, eq=False)
class Variation:
    """A way to depart from the rule. With these defaults it is the rule itself."""

    pull: Callable[[Array, Array], Any] | None = None
    zero_one: bool = False  # labels 0 and 1
    scores: Callable[[Array, Array], Array] | None = None  # from z and θ, one for each weight
    direction: Callable[[Array], Array] | None = None  # what takes the place of z in the update
    rate: float = 1  # factors: on all of lr,
    gain: float = 1  # on the pull alone,
    bias_gain: float = 1  # on the bias' step,
    penalty: float = 1  # and on lam
    lam: float | None = None  # in place of the trace's
    shrinks_bias: bool = False
    shrinks_only_when_pulled: bool = False
    scores_after_shrinking: bool = False
    in_turn: tuple[int | slice, ...] = ()  # parts of θ, each updated before the next one's pull
    projects: bool = False  # w onto the ball of radius 1/√lam
    stale: bool = False  # scores from the weights at the start of the pass
    clock: Callable[[int], int] = int  # step number to t
    any_order: bool = False
    truncated: slice | None = None  # these entries are stored as integers


RIGHT = Variation()
Pulls = tuple[Array, Array]  # at the two ends of what each score may have been


class Stepper:
    """Works in the coordinates that the trace trained in."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.problem, self.order = trace, trace.own_problem, trace.order
        self.on_mistakes = trace.options.steps_on_mistakes
        self.rates = trace.log.rates.tolist()  # a picked rate is no formula of t alone
        self.Z = with_column(dense(self.problem.X), self.problem.has_bias)
        self.sizes, self.directions = abs(self.Z), self.Z
        if self.problem.is_dual:  # a row moves only its own weight
            self.directions = with_column(np.eye(len(self.Z)), self.problem.has_bias)
        if self.problem.y.ndim > 1:
            self.directions = self.directions[:, None]
        self._factors: tuple[Any, tuple[Array, Array]] = None, (self.Z, self.Z)

    def in_own_units(self, weights: Array) -> Array:
        return joined(*self.trace.in_own_units(*apart(weights)))

    def in_units_of_X(self, theta: Array) -> Array:
        return joined(*self.trace.in_units_of_X(*apart(theta)))

    def rate(self, t: int) -> float:
        schedule = self.trace.options.schedule
        if t > len(self.rates) and not isinstance(schedule, Searched):
            later = schedule.rates(np.arange(len(self.rates) + 1, t + 1))
            self.rates += (later * self.order.rows_summed).tolist()
        return float(self.rates[t - 1]) if t <= len(self.rates) else 0.0

    def targets(self, how: Variation) -> Array:
        return np.asarray((self.problem.y + 1) / 2 if how.zero_one else self.problem.y)

    def factors(self, how: Variation, k: int) -> tuple[Array, Array]:
        """Step k's keep and gain, for each entry of θ."""
        if self._factors[0] != (key := (how, lr := self.rate(how.clock(k)))):
            ones = np.ones(self.Z.shape[1] - 1)
            lams = ones * (how.penalty * self.problem.lam if how.lam is None else how.lam)
            lams = np.append(lams, lams.max(initial=0) * how.shrinks_bias)
            rates = np.append(ones * lr, how.bias_gain * min(lr, self.trace.bias_cap))
            self._factors = key, (1 - how.rate * lr * lams, how.rate * how.gain * rates)
        return self._factors[1]

    def pulls(self, how: Variation, k: int, theta: Array, blur: Array, rows: Any) -> Pulls:
        """Each has a first axis for the rows, and a last one that lines up with θ's."""
        theta = theta * self.factors(how, k)[0] if how.scores_after_shrinking else theta
        pull, y = how.pull or self.problem.rule.pull, self.targets(how)[rows]
        s, doubt = self.Z[rows] @ theta.T, self.sizes[rows] @ blur.T
        if how.scores:
            s, doubt, y = how.scores(self.Z[rows], theta), doubt[:, None], y[:, None]
        elif y.ndim > 1:  # towards the true class, or away from it
            doubt = doubt * (2 * y - 1)
        low, high = pull(s - doubt, y), pull(s + doubt, y)
        if self.problem.row_weights is not None:
            low, high = ((end.T * self.problem.row_weights[rows]).T for end in (low, high))
        return (low, high) if how.scores else (low[..., None], high[..., None])

    def moved(
        self, how: Variation, k: int, theta: Array, blur: Array, rows: Any, pulls: Pulls
    ) -> tuple[Array, Array]:
        """θ after step k, give or take how much. One-row steps give one for each of the rows."""
        (keep, gain), (low, high), z = self.factors(how, k), pulls, self.directions[rows]
        z, pull = gain * (how.direction(z) if how.direction else z), (low + high) / 2
        if how.shrinks_only_when_pulled:
            keep = np.where(pull != 0, keep, 1)
        after = keep * theta + pull * z
        room = (abs(keep) + 1e-3) * blur + (abs(high - low) / 2 + SLACK * abs(pull)) * abs(z)
        if not self.order.is_one_row:
            after, room = after.sum(axis=0)[None] / len(z), room.sum(axis=0)[None] / len(z)
        if how.projects:
            length = np.linalg.norm(after[..., :-1], axis=-1, keepdims=True)
            after[..., :-1] /= np.maximum(length * np.sqrt(how.penalty * self.problem.lam), 1)
        if how.truncated:
            after[..., how.truncated] = np.trunc(after[..., how.truncated].round(9))
        return after, room

    def step(
        self, how: Variation, k: int, theta: Array, blur: Array, rows: Any, scored: Array
    ) -> tuple[Array, Array]:
        """The same, with the pulls that the weights `scored` give."""
        after, room = self.moved(how, k, theta, blur, rows, self.pulls(how, k, scored, blur, rows))
        for part in how.in_turn:
            scored = scored.copy()
            scored[..., part] = after[0, ..., part]
            pulls = self.pulls(how, k, scored, room[0] + blur, rows)
            later, more = self.moved(how, k, theta, blur, rows, pulls)
            after, room = np.where(scored == theta, later, after), np.maximum(room, more)
        return after, room

    def queue(self, seen: int) -> Array:
        """The rows that a perceptron in a fixed order visits next, for one lap."""
        if self.order.given is not None:
            return np.roll(self.order.given, -seen)[: self.trace.budget.visits - seen]
        return np.roll(np.arange(self.order.n), 0 if self.order.name == "first" else -seen)


def any_by_row(values: Array) -> Array:
    return np.asarray(values.any(axis=tuple(range(1, values.ndim))))


def are_exact(*arrays: Array) -> bool:
    """Sums of halves and quarters are exact in floats, so with those a tie is a tie."""
    return not any((values * 1024 % 1).any() for values in arrays)
