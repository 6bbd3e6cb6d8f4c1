"""The theorems of the course, worked out on your own data."""

from typing import Any

import numpy as np

from edulin import rules
from edulin.data.inputs import find_bias, read_data, without_column
from edulin.data.numbers import read_features
from edulin.data.values import number, one_of
from edulin.exact import solve_svm
from edulin.problem import Problem
from edulin.solvers.linear import top_curvature
from edulin.solvers.newton import separating_line
from edulin.solvers.solving import require_small
from edulin.solvers.svm import novikoff_bound


def _problem(X: Any, y: Any, fit_intercept: bool | None) -> Problem:
    data = read_data(X, y, "two classes", fit_intercept)
    problem = Problem(rules.hinge, data.X, data.y, 0.0, data.has_bias)
    require_small(problem, "train_perceptron, and see whether it converges")
    return problem


def is_separable(X: Any, y: Any, *, fit_intercept: bool | None = None) -> bool:
    """Does some line put every row strictly on its own side?

    >>> is_separable([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    False
    """
    return separating_line(_problem(X, y, fit_intercept)) is not None


def margin(X: Any, y: Any, *, fit_intercept: bool | None = None) -> float:
    """The distance from the best separating line to the nearest row.

    >>> round(margin([[3, 3], [4, 3], [1, 1]], [1, 1, -1]) ** 2, 9)
    2.0
    """
    w, _ = solve_svm(X, y, fit_intercept=fit_intercept).weights_and_bias
    return float(1 / np.linalg.norm(w))


def mistake_bound(X: Any, y: Any, *, fit_intercept: bool | None = None) -> float:
    """Novikoff's bound (R/γ)²: from zero, the perceptron needs no more updates in any order.

    R is the longest row and γ the margin through the origin, with the bias' 1 appended to each row.

    >>> mistake_bound([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    117.0
    """
    bound = novikoff_bound(_problem(X, y, fit_intercept))
    if bound is None:
        raise ValueError("No line separates these data, so the perceptron never stops updating.")
    return bound


def max_stable_lr(
    X: Any, reduction: str = "sum", lam: float = 0, *, fit_intercept: bool | None = None
) -> float:
    """The batch delta rule converges for any lr under this, and blows up above it.

    >>> round(1 / max_stable_lr([1, 2, 3], fit_intercept=False), 9)
    7.0
    """
    features = read_features(X)
    rows = features.shape[0] if one_of("reduction", reduction, "sum", "mean") == "sum" else 1
    has_bias, ones = find_bias(features, fit_intercept)
    features, no_targets = without_column(features, ones), np.empty(0)
    curvature = top_curvature(
        Problem(rules.squared, features, no_targets, number("lam", lam), has_bias)
    )
    return 2 / (rows * curvature) if curvature else np.inf
