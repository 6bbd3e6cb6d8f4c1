"""Zero as it is on paper.

In floating point 0.1 + 0.2 − 0.3 is 5.6e-17. A perceptron that believed it would skip an update
that the book makes, so a score or weight within rounding of 0 is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edulin.data.arrays import Array, Matrix, Numbers
from edulin.data.rows import ALL, Rows, Which

ROUNDING = 1e-12  # relative to the terms that were added up


def exact_scores(X: Matrix, w: Array, b: Numbers) -> Array:
    """w·x + b. w·x is judged first and alone, or huge features that cancel could hide a small b."""
    product, error = X @ w.T, abs(X) @ (ROUNDING * abs(w.T))
    return np.where(abs(product) < error, b, np.where(abs(product + b) < error, 0.0, product + b))


def exact_class_scores(X: Matrix, w: Array, b: Numbers) -> Array:
    """A score for each class. Those that equal the highest on paper are made exactly equal."""
    s = exact_scores(X, w, b)
    error = ROUNDING * (abs(X) @ abs(w.T) + abs(b)).max(axis=-1, keepdims=True)
    highest = s.max(axis=-1, keepdims=True)
    return np.where(highest - s <= error, highest, s)


def smallest_score(X: Matrix, lr: float) -> float:
    """On sparse X, a perceptron's score under this is 0 on paper, whatever its row.

    It is the rounding in the least that one update can add to a score.
    """
    least = abs(X.data[X.data != 0]).min(initial=1.0)
    return float(f"{ROUNDING * lr * least**2:.0e}")


def pull_with_ties(pull: Callable[[Array, Array], Array], zero: float, s: Array, y: Array) -> Array:
    """The pull, where a score up to `zero` in size counts as 0."""
    return pull(s * (np.abs(s) > zero), y)


class Ties(NamedTuple):
    """The rounding in a perceptron's weights, which are sums of lr·y·x, and in its scores."""

    in_w: Array  # for each weight
    in_b: float
    in_s: float  # a bound for the whole run: a score that is further from a tie needs no care

    def tidy(self, w: Array, b: Numbers, columns: Which = ALL) -> tuple[Array, Array]:
        """The weights, with those that have cancelled set to exactly 0."""
        tidy_w = np.where(np.abs(w) <= self.in_w[columns], 0.0, w)
        return tidy_w, np.where(np.abs(b) <= self.in_b, 0.0, b)

    def in_doubt(self, gaps: Array) -> Array:
        """Which of these might be 0 on paper, though they are not here?"""
        return np.logical_and(abs(gaps) <= self.in_s, gaps)

    def scores(self, X: Rows, rows: Which, w: Array, b: Numbers) -> Array:
        """w·x + b for these rows, worked out again with care where it is near a tie."""
        s, many_classes = X.dot_many(rows, w) + b, w.ndim == 2
        gaps = s - s.max(axis=1, keepdims=True) if many_classes else s
        close = self.in_doubt(gaps).nonzero()[0]
        if len(close):
            numbers = rows[close] if isinstance(rows, np.ndarray) else close
            columns, table = next(X.tables(numbers, len(numbers)))
            exact = exact_class_scores if many_classes else exact_scores
            s[close] = exact(table, *self.tidy(w[..., columns], b, columns))
        return s
