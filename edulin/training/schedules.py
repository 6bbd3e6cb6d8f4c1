"""Schedules: how the learning rate depends on the step number t = 1, 2, …"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from edulin.data.arrays import Array

Rate: TypeAlias = float | Callable[[int], float]


class Schedule:
    bias_cap = math.inf  # the bias' rate is never above this
    steps = 0  # if not 0, the first round's length. After each round, the run looks for the optimum

    def __call__(self, t: Any) -> Any:
        raise NotImplementedError

    def rates(self, done: int, stop: int) -> Array:
        """The rates of the steps from done + 1 to stop."""
        return np.full(stop - done, self(np.arange(done + 1.0, stop + 1)))

    def near(self, done: int) -> float:
        """How close J must be to its minimum after that many steps, as a share of the J of knowing
        nothing. A run that has worked twice as long settles for twice the distance."""
        return 0.002 * max(done / self.steps, 1)

    def end_of_round(self, done: int) -> int:
        """The step that ends the round under way. Each is twice as long as the one before."""
        return int(self.steps * (2 ** (done // self.steps + 1).bit_length() - 1))


@dataclass(frozen=True)
class Constant(Schedule):
    lr: float

    def __call__(self, t: Any) -> Any:
        return self.lr

    def rates(self, done: int, stop: int) -> Array:
        return np.full(stop - done, self.lr, float)


@dataclass(frozen=True)
class Function(Schedule):
    """The caller's own function of t."""

    lr: Callable[[int], float]

    def __call__(self, t: int) -> float:
        rate = self.lr(t)
        if not (isinstance(rate, float | Real) and 0 <= rate < math.inf):
            raise ValueError(f"lr({t}) gave {rate!r}. It must give a finite number, 0 or more.")
        return float(rate)

    def rates(self, done: int, stop: int) -> Array:
        return np.array([self(t) for t in range(done + 1, stop + 1)], float)


@dataclass(frozen=True)
class Pegasos(Schedule):
    """1/(lam·t). The first rates are huge. The weights soon shrink back, but a bias would not."""

    lam: float
    steps: int
    bias_cap = 1.0

    def __call__(self, t: Any) -> Any:
        return 1 / (self.lam * t)

    def near(self, done: int) -> float:
        return 0.01

    def __str__(self) -> str:
        return "1/(lam*t)"


@dataclass(frozen=True)
class Falling(Schedule):
    """In each round the rate falls to 0, quickly at first. A longer round begins a little lower."""

    start: float
    typical: float  # ‖x‖² for the rows that `start` suits
    bounded: bool  # whether the pull is, as a classifier's is
    steps: int

    def __call__(self, t: Any) -> Any:
        growth = 2.0 ** np.floor(np.log2((t - 1) // self.steps + 1))
        left = 1 - (t - 1 - self.steps * (growth - 1)) / (self.steps * growth)
        return self.start / growth**0.25 * left**3

    def limit(self, lengths: Array) -> Array:
        """The highest rate for rows with these ‖x‖². With a bounded pull, a long row then moves w
        no further than a typical row does. Otherwise it moves its own score no further."""
        shares = self.typical / np.maximum(lengths, self.typical)
        return self.start * (np.sqrt(shares) if self.bounded else shares)

    def __str__(self) -> str:
        return f"{self.start:.4g} falling to 0"


@dataclass(frozen=True)
class Searched(Schedule):
    """No formula of t: a line search finds each step's rate."""

    steps: int

    def near(self, done: int) -> float:
        return 0.002 * max(done / 100, 1)

    def __str__(self) -> str:
        return "searched at each step"


def schedule_of(lr: Rate) -> Schedule:
    if isinstance(lr, Schedule):
        return lr
    return Function(lr) if callable(lr) else Constant(lr)
