"""Least squares in closed form."""

from typing import Any

import numpy as np

from edulin import rules
from edulin.data.values import number
from edulin.model import Model
from edulin.solvers.common import penalty_of, read_dense, solve, well_shaped


def solve_regression(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> Model:
    """Set the gradient of J to zero: (XᵀX/n + lam·I)·w = Xᵀy/n. Of many answers, the shortest w.

    >>> solve_regression([[1, 2], [2, 4], [3, 6]], [2, 4, 6]).w
    array([0.4, 0.8])
    """
    lam = number("lam", lam)
    data = read_dense(X, y, False, fit_intercept, instead="train_regression")
    with np.errstate(all="ignore"):
        space, gram = well_shaped(data, lam)
        Z, penalty = space.Z, penalty_of(space, lam)
        curvature, theta = gram + np.diag(penalty), np.zeros(len(gram))
        for _ in range(2):  # the second round mends the rounding of the first
            theta += solve(curvature, (data.y - Z @ theta) @ Z / len(Z) - penalty * theta)
        weights = space.to_model(theta)
    return Model(weights[:-1], weights[-1], rules.squared, names=data.names)
