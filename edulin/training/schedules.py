"""Learning rates: a number, or a function of the step number t = 1, 2, …"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from edulin.data.arrays import Array

Rate: TypeAlias = float | Callable[[int], float]


@dataclass(frozen=True)
class Pegasos:
    """The rate 1/(lam·t)."""

    lam: float

    def __call__(self, t: Any) -> Any:
        return 1 / (self.lam * t)


@dataclass(frozen=True)
class Falling:
    """A rate that falls in a straight line from `start` to 0 over `steps` steps."""

    start: float
    steps: int

    def __call__(self, t: Any) -> Any:
        return self.start * np.maximum(1 - (t - 1) / self.steps, 0)

    def __str__(self) -> str:
        return f"{self.start:.4g} falling to 0"


def rate_at(lr: Rate, t: int) -> float:
    rate = lr(t) if callable(lr) else lr
    if not (isinstance(rate, float | Real) and 0 <= rate < math.inf):
        raise ValueError(f"lr({t}) gave {rate!r}. It must give a finite number, 0 or more.")
    return float(rate)


def rates_after(lrs: Array, done: int, count: int) -> Array:
    """The rates of the `count` steps after step `done`, with a column for each of `lrs`."""
    if lrs.dtype != object:
        return np.tile(lrs, (count, 1))
    steps = np.arange(done + 1.0, done + count + 1)
    rates = np.empty((count, len(lrs)))
    for k, lr in enumerate(lrs):
        if isinstance(lr, Pegasos | Falling):
            rates[:, k] = lr(steps)
        else:
            rates[:, k] = [rate_at(lr, t) for t in range(done + 1, done + count + 1)]
    return rates
