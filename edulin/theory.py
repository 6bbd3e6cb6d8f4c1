"""The theorems of the course, worked out on your own data."""

from typing import Any

import numpy as np

from edulin.data.arrays import squared_lengths, with_column
from edulin.data.inputs import read_features, wants_bias
from edulin.data.values import number, one_of
from edulin.preconditioning import top_curvature
from edulin.solvers.common import read_dense
from edulin.solvers.newton import newton
from edulin.solvers.svm import solve_svm

_INSTEAD = "train_perceptron, and see whether it converges"


def is_separable(X: Any, y: Any, *, fit_intercept: bool | None = None) -> bool:
    """Does some line put every row strictly on its own side?

    Just then the logistic loss can fall to 0, and Newton's method soon finds out whether it does.

    >>> is_separable([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    False
    """
    return (
        newton(read_dense(X, y, True, fit_intercept, _INSTEAD), 0.0, only_ending=True).ending
        == "separable"
    )


def margin(X: Any, y: Any, *, fit_intercept: bool | None = None) -> float:
    """The distance from the best separating line to the nearest row.

    >>> round(margin([[3, 3], [4, 3], [1, 1]], [1, 1, -1]) ** 2, 9)
    2.0
    """
    return float(1 / np.linalg.norm(solve_svm(X, y, fit_intercept=fit_intercept).w))


def mistake_bound(X: Any, y: Any, *, fit_intercept: bool | None = None) -> float:
    """Novikoff's bound (R/γ)²: from zero, the perceptron needs no more updates in any order.

    R is the longest row and γ the margin through the origin, with the bias' 1 appended to each row.

    >>> mistake_bound([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    117.0
    """
    data = read_dense(X, y, True, fit_intercept, _INSTEAD)
    bound = squared_lengths(data.Z).max() / margin(data.Z, data.y, fit_intercept=False) ** 2
    return float(f"{bound:.10g}")  # so that a whole number is one


def max_stable_lr(
    X: Any, reduction: str = "sum", lam: float = 0, *, fit_intercept: bool | None = None
) -> float:
    """The batch delta rule converges for any lr under this, and blows up above it.

    >>> round(1 / max_stable_lr([1, 2, 3], fit_intercept=False), 9)
    7.0
    """
    features = read_features(X)
    rows = features.shape[0] if one_of("reduction", reduction, "sum", "mean") == "sum" else 1
    Z = with_column(features, wants_bias(features, fit_intercept))
    curvature = top_curvature(Z, number("lam", lam))
    return 2 / (rows * curvature) if curvature else np.inf
