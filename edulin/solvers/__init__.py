"""The exact minimisers of J = mean loss + (lam/2)·‖w‖²: where the trainers are heading."""

from edulin.solvers.least_squares import solve_regression
from edulin.solvers.newton import solve_logistic
from edulin.solvers.svm import ExactSVM, solve_svm

__all__ = ["ExactSVM", "solve_logistic", "solve_regression", "solve_svm"]
