"""The exact solvers against scikit-learn's, with edulin's answer at least as good."""

import numpy as np
from harness import Races, data, same
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC

import edulin

races = Races()


def least_squares(n, d):
    X, y = data(n, d, "real")
    return lambda: edulin.solve_regression(X, y).w, lambda: LinearRegression().fit(X, y).coef_, same


def as_low(X, y, lam, within):
    def check(mine, other):
        J = edulin.Model(other.coef_[0], other.intercept_[0], mine.rule).loss(X, y, lam)
        assert J - within < mine.loss(X, y, lam) <= J + 1e-12

    return check


def logistic(n, d, solver, raw):
    X, y = data(n, d)
    X = X * np.geomspace(0.1, 10, d) + 1 if raw else X
    peer = LogisticRegression(solver=solver, tol=1e-8, max_iter=10_000)
    return (
        lambda: edulin.solve_logistic(X, y, 1 / n),
        lambda: peer.fit(X, y),
        as_low(X, y, 1 / n, 1e-9),
    )


def svm(n, d):
    X, y = data(n, d)
    return (
        lambda: edulin.solve_svm(X, y, 1 / n),
        lambda: SVC(kernel="linear").fit(X, y),
        as_low(X, y, 1 / n, 1e-4),
    )


for n, d in ((100, 2), (100_000, 100)):
    races.add(f"`solve_regression`, {n:,} × {d}", "`LinearRegression`", 4, least_squares, n, d)
for n, d, raw, target in ((100, 2, False, 3), (100_000, 50, False, 1.5), (100_000, 50, True, 1.5)):
    for solver in ("newton-cholesky", "lbfgs")[: 2 - raw]:  # lbfgs is far behind on uneven scales
        work = f"`solve_logistic`, {n:,} × {d}" + ", uneven scales" * raw
        races.add(work, solver, target, logistic, n, d, solver, raw)
for n in (2000, 10_000):
    races.add(f"`solve_svm`, {n:,} × 20", "`SVC`", 10, svm, n, 20)
test_race = races.as_test()
