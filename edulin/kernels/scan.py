"""The perceptron, from one mistake to the next.

Between mistakes the weights stand still, so one product scores a whole window of rows.
The window grows while it finds nothing, and shrinks again when mistakes come thick.
"""

from collections.abc import Callable

import numpy as np

from edulin.arrays import Array, Matrix, is_sparse
from edulin.rules import Rule
from edulin.ties import ROUNDING, careful_scores, without_dust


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
    rows = _SparseRows(z, y) if is_sparse(z) else _DenseRows(z, y)
    hits: list[int] = []
    rates: list[float] = []
    schedule, eta = (rate, rate(0)) if callable(rate) else (None, rate)
    doubt = float(doubtful(theta, eta, peaks, most))
    limit, at, window, count = np.array(doubt), 0, 16, len(y)
    while at < count and len(hits) < most:
        margins = rows.margins(at, at + window, theta)
        skip = (margins <= limit).tobytes().find(1)
        if skip < 0:
            at, window = at + window, 2 * window
            continue
        hit, margin = at + skip, margins[skip]
        at, window = hit + 1, (window + 3 * skip) // 2 + 4
        if margin >= -doubt:  # too close to call: judge it as on paper
            s = rows.careful_score(hit, theta, ROUNDING * eta, peaks) if margin else 0.0
            if not rule.pull(np.float64(s), y[hit]):
                continue
        if schedule and hits:
            eta = schedule(len(hits))
        rows.add(hit, eta, theta)
        hits.append(hit)
        rates.append(eta)
        if restart:
            at = 0
    return hits, rates


def doubtful(theta: Array, rate: Array | float, peaks: Array, updates: int) -> Array:
    """A bound on rounding in any score, over the next `updates` updates from θ."""
    return np.asarray(4 * ROUNDING * ((abs(theta) + (updates + 1) * rate * peaks) @ peaks))


class _DenseRows:
    def __init__(self, z: Array, y: Array) -> None:
        self.z, self.signed = z, z * y[:, None]

    def margins(self, i: int, j: int, theta: Array) -> Array:
        return self.signed[i:j].dot(theta)  # type: ignore[no-any-return]

    def add(self, i: int, eta: float, theta: Array) -> None:
        theta += self.signed[i] if eta == 1 else eta * self.signed[i]

    def careful_score(self, i: int, theta: Array, dust: float, peaks: Array) -> float:
        return _score(self.z[i], without_dust(theta, dust * peaks))


class _SparseRows:
    def __init__(self, z: Matrix, y: Array) -> None:
        self.values, self.columns, self.starts = z.data, z.indices.astype(np.intp), z.indptr
        self.signed = z.data * np.repeat(y, np.diff(z.indptr))

    def margins(self, i: int, j: int, theta: Array) -> Array:
        starts = self.starts[i : j + 1]
        stored = slice(starts[0], starts[-1])
        terms = self.signed[stored] * theta[self.columns[stored]]
        return np.add.reduceat(terms, starts[:-1] - starts[0])  # no row is empty: each has a bias

    def add(self, i: int, eta: float, theta: Array) -> None:
        stored = slice(self.starts[i], self.starts[i + 1])
        theta[self.columns[stored]] += eta * self.signed[stored]

    def careful_score(self, i: int, theta: Array, dust: float, peaks: Array) -> float:
        stored = slice(self.starts[i], self.starts[i + 1])
        used = self.columns[stored]
        return _score(self.values[stored], without_dust(theta[used], dust * peaks[used]))


def _score(z: Array, theta: Array) -> float:
    return float(careful_scores(z[:-1], theta[:-1], z[-1] * theta[-1]))
