"""Many runs at once: the loops of `loop.py`, with an array in place of each number.

w has a row for each run, and a score, a pull or a rate has an entry for each. Only `dot` and `add`
are new. They do each run's arithmetic just as it is done for one run alone, to the last bit: at a
large rate descent is chaotic, and the least difference in rounding would soon grow.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array
from edulin.data.rows import Rows
from edulin.loop import Pull


class RowPerRun(Rows):
    """At step t, run r visits row places[t, r] of the tables laid end to end."""

    def __init__(self, tables: Array, places: Array) -> None:
        super().__init__(_end_to_end(tables))
        self.places, self.step, self.x = places, -1, self.X

    def visited(self, i: int) -> Any:
        if i != self.step:
            self.step, self.x = i, self.X.take(self.places[i], axis=0)
        return self.x

    def dot(self, i: int, w: Array) -> Any:
        return (w[:, None, :] @ self.visited(i)[:, :, None]).ravel()

    def add(self, w: Array, keep: Any, gain: Array, i: int) -> None:
        _shrink(w, keep)
        moves = gain.repeat(w.shape[1]).reshape(w.shape)
        moves *= self.visited(i)
        w += moves


class BatchPerRun(Rows):
    """At step t, run r uses the rows places[t][:, r]; or with no places, all of its table."""

    def __init__(self, tables: Array, places: list[Array] | None) -> None:
        super().__init__(tables)
        self.places = places

    def batch(self, i: int) -> Array:
        return self.X if self.places is None else _end_to_end(self.X)[self.places[i].T]

    def dot(self, i: Any, w: Array) -> Any:
        return (self.batch(i) @ w[:, :, None])[:, :, 0].T

    def add(self, w: Array, keep: Any, gain: Array, i: Any) -> None:
        _shrink(w, keep)
        w += (np.ascontiguousarray(gain.T)[:, None, :] @ self.batch(i))[:, 0]


def _end_to_end(tables: Array) -> Array:
    return tables.reshape(tables.shape[0] * tables.shape[1], tables.shape[2])


def _shrink(w: Array, keep: Any) -> None:
    """`keep` is one number, or one for each run, or (weights, runs)."""
    if np.size(keep) > 1:
        w *= np.atleast_2d(keep).T
    elif keep != 1:
        w *= keep


def by_run(pull: Pull) -> Pull:
    """The pull, with each run's values together in memory, so that they sum as they do alone."""
    return lambda s, y: np.asfortranarray(pull(s, y))


def perceptrons(
    pull: Pull,
    X: Rows,
    y: Array,
    w: Array,
    b: Array,
    rates: tuple[Any, Any],
    left: Array,
    error: Array,
    exact_score: Callable[[int, int, Array], Any],
    watch: Callable[[Array, Array, Array], object] | None,
) -> Array:
    """`loop.perceptron`. `left` counts down the updates that each run may still make.

    A score within `error` of 0 is left to `exact_score(t, run, b)`. After each visit, `watch` sees
    which runs made an update, and the weights.
    """
    for t in range(len(y)):
        s = X.dot(t, w) + b
        if (close := abs(s) <= error).any():
            for run in np.flatnonzero(close & (s != 0)).tolist():
                s[run] = exact_score(t, run, b)
        p = pull(s, y[t]) * (left > 0)
        b = loop.step(X, t, w, b, p, *rates, lam=0)
        left -= p != 0
        if watch:
            watch(p != 0, w, b)
    return b
