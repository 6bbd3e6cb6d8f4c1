"""Would whitening gain anything? Finding out takes a few passes over a sample of the rows.

Whitening itself costs as much as a pass for every few columns, so on wide X it pays to ask first.
"""

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.data.space import root_mean_squares

WIDE = 200  # columns: with fewer, whitening is quicker than asking


def are_uncorrelated(X: Matrix) -> bool:
    """Is X wide, with columns so nearly uncorrelated that rescaling each is all they need?

    Just then the method of conjugate gradients quickly solves a random system of equations in
    their correlation matrix.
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
        before, left = left, left - (left @ left) / (direction @ product) * product
        if left @ left < 1e-4:
            return True
        direction = left + (left @ left) / (before @ before) * direction
    return False


def are_evenly_spread(X: Array) -> bool:
    """Does each column owe its spread to all its rows, and not to outliers or a gap?

    If it does not, many pairs of rows lie within a tenth of that spread of each other.
    """
    means = np.ones(len(X)) @ X / len(X)
    spreads = np.sqrt(abs(root_mean_squares(X) ** 2 - means**2))
    differences = np.diff(X[:: max(len(X) // 150, 1)], axis=0)
    return bool((abs(differences) < spreads / 10).mean(axis=0).max() < 0.3)
