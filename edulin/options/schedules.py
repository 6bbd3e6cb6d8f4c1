"""Schedules: how the learning rate depends on the step number t = 1, 2, …"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from edulin.data.arrays import Array

Rate: TypeAlias = float | Callable[[int], float]


class Schedule:
    bias_cap = math.inf  # the bias' rate is never above this
    # If this is not 0, a run with no budget goes on in rounds until it is near the optimum.
    # The first round has this many steps, and each later one twice as many as the one before.
    first_round = 0

    def rates(self, t: Array) -> Array:
        raise NotImplementedError

    def __call__(self, t: int) -> float:
        return float(self.rates(np.array([t]))[0])


@dataclass(frozen=True)
class Given(Schedule):
    """The caller's number, or their function of t."""

    lr: Rate

    def rates(self, t: Array) -> Array:
        if not callable(self.lr):
            return np.full(len(t), self.lr)
        return np.array([self(each) for each in t.tolist()], float)

    def __call__(self, t: int) -> float:
        rate = self.lr(t) if callable(self.lr) else self.lr
        if not (isinstance(rate, float | Real) and 0 <= rate < math.inf):
            raise ValueError(f"lr({t}) gave {rate!r}. It must give a finite number, 0 or more.")
        return float(rate)


@dataclass(frozen=True)
class Pegasos(Schedule):
    """1/(lam·t). The first rates are huge. The weights soon shrink back, but a bias would not."""

    lam: float
    first_round: int
    bias_cap = 1.0

    def rates(self, t: Array) -> Array:
        return 1 / (self.lam * t)

    def __str__(self) -> str:
        return "1/(lam*t)"


@dataclass(frozen=True)
class Falling(Schedule):
    """In each round the rate falls to 0, quickly at first. A longer round begins a little lower."""

    start: float
    typical: float  # ‖x‖² for the rows that `start` suits
    bounded: bool  # whether the pull is, as a classifier's is
    first_round: int

    def rates(self, t: Array) -> Array:
        growth = 2.0 ** np.floor(np.log2((t - 1) // self.first_round + 1))
        into_round = t - 1 - self.first_round * (growth - 1)
        left = 1 - into_round / (self.first_round * growth)
        return np.asarray(self.start / growth**0.25 * left**3)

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

    first_round: int

    def __str__(self) -> str:
        return "searched at each step"
