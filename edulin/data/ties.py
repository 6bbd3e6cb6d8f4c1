"""Zero as it is on paper.

In floating point 0.1 + 0.2 − 0.3 is 5.6e-17. A perceptron that believed it would skip an update
that the book makes, so a score or weight within rounding of 0 is 0.
"""

from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array, Matrix, Weights
from edulin.data.rows import Rows

ROUNDING = 1e-12  # relative to the terms that were added up


def exact_scores(X: Matrix, w: Array, b: Any) -> Array:
    """w·x + b. w·x is judged first and alone, lest huge features that cancel hide a small b."""
    product, error = X @ w.T, abs(X) @ (ROUNDING * abs(w.T))
    return np.where(abs(product) < error, b, np.where(abs(product + b) < error, 0.0, product + b))


def exact_class_scores(X: Matrix, w: Array, b: Array) -> Array:
    """A score for each class. Those that equal the highest on paper are made exactly equal."""
    s = exact_scores(X, w, b)
    error = ROUNDING * (abs(X) @ abs(w.T) + abs(b)).max(axis=-1, keepdims=True)
    highest = s.max(axis=-1, keepdims=True)
    return np.where(highest - s <= error, highest, s)


def is_near_zero(s: Any, error: float) -> bool:
    """Might the score be 0 on paper, though it is not here?"""
    return bool(0 < abs(s) <= error)


def is_near_highest(s: Any, error: float) -> bool:
    """Might a class's score equal the highest on paper, though it does not here?"""
    highest = max(s)
    for score in s:  # noqa: SIM110
        if 0 < highest - score <= error:
            return True
    return False


class Ties(NamedTuple):
    """The rounding in a perceptron's weights, which are sums of lr·y·x."""

    lr: Any
    peaks: Array  # the largest size in each column of X
    moves: Array  # the most that an update adds to each weight, at lr = 1
    widest: int = 2**30  # the most values that a row stores
    doubt: float = np.inf  # a score that is further than this from a tie needs no care

    def tidy(self, w: Array, b: Any, columns: Any = slice(None)) -> Weights:
        """The weights, with those that have cancelled set to exactly 0."""
        error = ROUNDING * np.asarray(self.lr)
        tidy_w = np.where(abs(w) <= error[..., None] * self.moves[..., columns], 0.0, w)
        return tidy_w, np.where(abs(b) <= error, 0.0, b)[()]

    def score(self, X: Rows, i: int, w: Array, b: Any) -> Any:
        """Row i's score, as on paper."""
        s = X.dot(i, w) + b
        if not (is_near_zero if w.ndim == 1 else is_near_highest)(s, self.doubt):
            return s
        columns, x = X.row(i)
        exact = exact_scores if w.ndim == 1 else exact_class_scores
        return exact(x, *self.tidy(w[..., columns], b, columns))[()]

    def error(self, w: Array, b: Any, updates: int) -> Any:
        """A bound on the rounding in any score, from now until that many more updates are made.
        A score of greater size needs no care."""
        travel = np.asarray(self.lr) * (updates + 1)
        largest_w = abs(w) + travel[..., None] * self.moves
        terms = largest_w * self.peaks
        total = np.minimum(terms.sum(axis=-1), self.widest * terms.max(axis=-1, initial=0))
        return 8 * ROUNDING * (total + abs(b) + travel)
