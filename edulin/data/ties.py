"""Zero as it is on paper.

In floating point 0.1 + 0.2 − 0.3 is 5.6e-17. A perceptron that believed such dust would
skip an update that the book makes, so a score or weight within rounding of 0 is 0.
"""

import numpy as np

from edulin.data.arrays import Array, Matrix, total_length

ROUNDING = 1e-12  # relative to the terms that were added up


def without_dust(theta: Array, dust: Array | float) -> Array:
    """The weights, with those that cancelled to within `dust` set to exactly 0."""
    return np.where(abs(theta) <= dust, 0.0, theta)


def doubtful(theta: Array, peaks: Array, travel: Array | float = 0.0) -> Array:
    """A bound on the rounding in any score, where `peaks` bounds the rows, and θ may yet move
    by updates whose rates add up to `travel`. Only a score under it needs careful judging."""
    return np.asarray(8 * ROUNDING * ((abs(theta) + travel * peaks) @ peaks))


def scores(X: Matrix, w: Array, b: Array, size: float | None = None) -> Array:
    """w·x + b for k models: w is (k, d), b is (k,), and the result is (k, n).

    `size` is `total_length(X)`, for callers that ask many times.
    """
    size = total_length(X) if size is None else size
    s: Array = w @ X.T
    s += b[:, None]
    doubt = 2 * ROUNDING * size * abs(w).sum(axis=1)
    close = np.flatnonzero(abs(s).min(axis=1) < doubt)
    if len(close):
        s[close] = careful_scores(X, w[close], b[close, None])
    return s


def careful_scores(X: Matrix, w: Array, b: Array | float) -> Array:
    """Judge w·x first and alone, so that huge features which cancel do not hide a small b."""
    product = w @ X.T
    dust = (ROUNDING * abs(w)) @ abs(X).T
    return np.where(abs(product) < dust, b, np.where(abs(product + b) < dust, 0.0, product + b))
