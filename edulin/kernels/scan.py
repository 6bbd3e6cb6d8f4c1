"""`loop.perceptron`, from one mistake to the next.

Between mistakes the weights stand still, so one product scores many rows. Where mistakes are
rare, leap over ever longer stretches of right rows. Where they come thick, score a short window of
rows again after each update. A score too close to 0 to trust is left to the loop itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.data.row_weights import targets_in
from edulin.data.rows import Rows
from edulin.data.ties import Ties
from edulin.loop import Pull, Update


def scan(
    pull: Pull,
    rows: Rows,
    y: Array,
    w: Array,
    b: Any,
    first_visit: int,
    rates: Callable[[int], tuple[float, float]],
    ties: Ties,
    updates: list[Update],
    most: int,
) -> Any:
    """Visit all the rows in turn, or stop once there are `most` updates."""
    X, products = rows.X, _products(rows.X)
    if w.ndim == 2:  # many classes: leap to each row that may be a mistake, and give it to the loop
        at, error = 0, 2 * float(ties.error(w, b, len(y)).max())
        ties = ties._replace(doubt=error)
        while len(updates) < most and (at := _leap(pull, products, y, w, b, error, at, 8)) < len(y):
            b = loop.perceptron(pull, rows, y, w, b, [(first_visit + at, at)], rates, ties, updates)
            at += 1
        return b
    window = 24 if is_sparse(X) else min(48, 6 + 2000 // (X.shape[1] + 1))
    error, labels, b = float(ties.error(w, b, len(y))), y if y.dtype.names else y.data, float(b)
    at = 0
    while at < len(y) and len(updates) < most:
        made, score_window = len(updates), products(at, at + window)
        scores = score_window(w)
        for i, product in enumerate(scores.data, at):  # `data` is a live view of the scores
            s = product + b
            if -error <= s <= error:
                visit = [(first_visit + i, i)]
                b = float(loop.perceptron(pull, rows, y, w, b, visit, rates, ties, updates))
            elif p := pull(s, labels[i]):
                lr, bias_lr = rates(len(updates) + 1)
                b = loop.step(rows, i, w, b, p, lr, bias_lr, 0)
                updates.append((first_visit + i, lr, p))
            else:
                continue
            if len(updates) == most:
                break
            score_window(w, scores)
        at += window
        if len(updates) - made < 2:
            at = _leap(pull, products, y, w, b, error, at, 2 * window)
    return b


Products = Callable[[int, int], Callable[..., Array]]


def _products(X: Matrix) -> Products:
    """For the rows from i up to j, a function like numpy's `dot(w, out)` that gives each w·x."""
    if not is_sparse(X):
        return lambda i, j: X[i:j].dot

    row_of, starts = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), memoryview(X.indptr)

    def for_rows(i: int, j: int) -> Callable[..., Array]:
        j = min(j, X.shape[0])
        stored = slice(starts[i], starts[j])
        which, columns, x = row_of[stored] - i, X.indices[stored].astype(np.intp), X.data[stored]

        def dot(w: Array, out: Array | None = None) -> Array:
            if w.ndim == 1:
                return np.positive(np.bincount(which, x * w[columns], j - i), out, dtype=float)
            sums = np.zeros((j - i, w.shape[1]))
            np.add.at(sums, which, x[:, None] * w[columns])
            return sums

        return dot

    return for_rows


def _leap(
    pull: Pull, products: Products, y: Array, w: Array, b: Any, error: float, at: int, reach: int
) -> int:
    """The next row that may be a mistake."""
    while at < len(y):
        s, targets = products(at, at + reach)(w.T) + b, y[at : at + reach]
        worst = s - error * targets_in(targets)  # as if the rounding were against each row
        pulls = pull(worst, targets)
        if len(suspects := pulls.nonzero()[0]):
            return at + int(suspects[0])
        at, reach = at + reach, 2 * reach
    return len(y)
