"""Quick questions about the columns of large X, which show how much care it needs."""

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.data.space import root_mean_squares

WIDE = 200  # columns: with fewer, their covariance is quicker to invert than to ask about


def are_uncorrelated(X: Matrix) -> bool:
    """Is X wide, with columns so nearly uncorrelated that rescaling each is all they need?

    Just then the method of conjugate gradients quickly solves a random system of equations in
    their correlation matrix, and meets no small eigenvalue on the way.
    """
    n, d = X.shape
    if is_sparse(X) or not WIDE <= d < n:
        return False
    rows = np.ascontiguousarray(X[:: max(n // (8 * d), 1)])
    means = np.ones(len(rows)) @ rows / len(rows)
    variances = root_mean_squares(rows) ** 2 - means**2
    if not (variances > 1e-9 * means**2).all():  # constant, or lost in the rounding of an offset
        return False
    spreads = np.sqrt(variances)

    left = direction = np.random.default_rng(0).normal(size=d)
    for _ in range(20):
        s = rows @ (direction / spreads)
        product = (s - s.mean()) @ rows / len(rows) / spreads
        if direction @ product < direction @ direction / 20:  # this mixture of them hardly varies
            return False
        before, left = left, left - (left @ left) / (direction @ product) * product
        if left @ left < 1e-4:
            return True
        direction = left + (left @ left) / (before @ before) * direction
    return False


def hides_detail(X: Array) -> bool:
    """Does some column vary on a scale far below its range, as beside an outlier or a code of 999?

    Then many pairs of rows differ there by very little. In a bell curve about 3 in 100 do.
    """
    differences = abs(np.diff(X[:: max(len(X) // 150, 1)], axis=0))
    is_tiny = (differences > 0) & (differences < np.ptp(X, axis=0) / 150)
    return bool(is_tiny.mean(axis=0).max() > 0.12)
