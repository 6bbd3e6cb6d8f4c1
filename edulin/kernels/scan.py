"""The perceptron, from one mistake to the next.

Between mistakes the weights stand still, so one product scores many rows. Where mistakes are
rare, leap over ever longer stretches of right rows. Where they come thick, hold a short window
of rows and score it again after each update.

A clearly negative margin y·s is a mistake under every rule for ties, so the rule's pull is asked
only about margins near 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.data.ties import ROUNDING, careful_scores, doubtful, without_dust
from edulin.rules import Rule


def scan(
    rule: Rule,
    z: Matrix,
    y: Array,
    theta: Array,
    rate: float | Callable[[int], float],
    peaks: Array,
    most: int,
    restart: bool = False,
) -> tuple[list[int], list[float]]:
    """Visit the rows z in turn and update θ in place, `most` times at most.

    `rate` may depend on the updates made so far, and `peaks` bounds each column of z. With
    `restart`, each update goes back to the first row. Gives where it updated, and at what rates.
    """
    rows = _SparseRows(z, theta) if is_sparse(z) else _DenseRows(z, theta)
    hits, rates = list[int](), list[float]()
    schedule, eta = (rate, rate(0)) if callable(rate) else (None, rate)
    doubt = float(doubtful(theta, peaks, eta * most))

    def is_mistake(i: int, margin: float) -> bool:
        """For a margin too close to call: judge it as on paper."""
        s = rows.careful_score(i, ROUNDING * eta, peaks) if margin else 0.0
        return bool(rule.pull(np.array(s), y[i]))

    at, labels = 0, y.data
    while at < len(y) and len(hits) < most:
        made, scores = len(hits), rows.hold(at)
        for i, s in enumerate(scores.data, at):  # `data` is a live view, so it sees each rescoring
            margin = labels[i] * s
            if margin <= doubt and (margin < -doubt or is_mistake(i, margin)):
                eta = schedule(len(hits)) if schedule and hits else eta
                rows.update(i, eta * labels[i])
                hits.append(i)
                rates.append(eta)
                if restart or len(hits) == most:
                    break
        found = len(hits) - made
        at = 0 if restart and found else at + len(scores)
        if found < 2:
            at = _leap(rows, y, at, doubt)
    return hits, rates


def _leap(rows: "_DenseRows | _SparseRows", y: Array, at: int, doubt: float) -> int:
    """The next row that may be a mistake."""
    reach = 2 * rows.window
    while at < len(y):
        skip = (y[at : at + reach] * rows.scores(at, at + reach) <= doubt).tobytes().find(1)
        if skip >= 0:
            return at + skip
        at, reach = at + reach, min(2 * reach, 32 * rows.window)
    return len(y)


def _careful_score(z: Array, theta: Array) -> float:
    return float(careful_scores(z[:-1], theta[:-1], z[-1] * theta[-1]))


class _DenseRows:
    def __init__(self, z: Array, theta: Array) -> None:
        self.z, self.theta, self.window = z, theta, min(64, 6 + 2000 // len(theta))

    def scores(self, i: int, j: int) -> Any:
        return self.z[i:j].dot(self.theta)

    def hold(self, i: int) -> Array:
        """Take up the window from row i. Gives its scores, which `update` keeps current."""
        self.held = self.z[i : i + self.window]
        self.current = np.asarray(self.held.dot(self.theta))
        return self.current

    def update(self, i: int, step: float) -> None:
        if step == 1:  # the usual rate needs no product
            self.theta += self.z[i]
        elif step == -1:
            self.theta -= self.z[i]
        else:
            self.theta += step * self.z[i]
        self.held.dot(self.theta, self.current)

    def careful_score(self, i: int, dust: float, peaks: Array) -> float:
        return _careful_score(self.z[i], without_dust(self.theta, dust * peaks))


class _SparseRows:
    window = 24

    def __init__(self, z: Matrix, theta: Array) -> None:
        self.values, self.columns, self.starts = z.data, z.indices.astype(np.intp), z.indptr
        self.theta = theta

    def scores(self, i: int, j: int) -> Array:
        starts = self.starts[i : j + 1]
        stored = slice(starts[0], starts[-1])
        terms = self.values[stored] * self.theta[self.columns[stored]]
        return np.add.reduceat(terms, starts[:-1] - starts[0])  # no row is empty: each has a bias

    def hold(self, i: int) -> Array:
        self.first, self.current = i, self.scores(i, i + self.window)
        return self.current

    def update(self, i: int, step: float) -> None:
        stored = slice(self.starts[i], self.starts[i + 1])
        self.theta[self.columns[stored]] += step * self.values[stored]
        self.current[:] = self.scores(self.first, self.first + self.window)

    def careful_score(self, i: int, dust: float, peaks: Array) -> float:
        stored = slice(self.starts[i], self.starts[i + 1])
        used = self.columns[stored]
        return _careful_score(
            self.values[stored], without_dust(self.theta[used], dust * peaks[used])
        )
