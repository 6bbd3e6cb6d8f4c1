"""Logistic regression by Newton's method."""

from typing import Any, NamedTuple

import numpy as np

from edulin import rules
from edulin.arrays import Array, slices
from edulin.engine.history import History
from edulin.engine.job import job_in
from edulin.engine.legs import Recorded
from edulin.inputs import Data
from edulin.kernels.pace import Pace
from edulin.orders import Order
from edulin.record import Record
from edulin.settings import Method, Settings, number
from edulin.solvers.common import penalty_of, read_dense, require_both_classes, solve, well_shaped
from edulin.space import Space
from edulin.trace import Trace

NEWTON = Method("Logistic regression (Newton's method)", rules.logistic, "newton")


class Descent(NamedTuple):
    space: Space
    path: list[Array]
    rates: list[float]
    loss: float
    ending: str  # "minimum", "separable", or "touching": separable but for rows on the line


def solve_logistic(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> Trace:
    """Newton's method from zero, halving any step that would raise J.

    >>> solve_logistic([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]).predict_proba([1]).round(3)
    array([[0.333, 0.667]])
    """
    lam = number("lam", lam)
    data = read_dense(X, y, True, fit_intercept, instead="train_logistic")
    require_both_classes(data)
    space, path, rates, loss, ending = newton(data, lam)
    if ending != "minimum":
        apart = " (but for rows that lie on the line)" if ending == "touching" else ""
        raise ValueError(
            f"These data are linearly separable{apart}, so the logistic loss has no minimum: it "
            "keeps falling as the weights grow. Pass a penalty, such as lam=0.01."
        )
    n, d = data.shape
    picked = frozenset(["fit_intercept"] if fit_intercept is None else [])
    settings = Settings(NEWTON, lr=1.0, lam=lam, fit_intercept=data.has_bias, picked=picked)
    history = History(job_in(space, settings, Order("all", n, n), data.y, np.zeros(d + 1)))
    pace = Pace(np.array(rates)[:, None], np.array(rates)[:, None], history.job.penalty)
    history.add(Recorded(pace, np.array(path)[:, None]), len(rates), path[-1][None])
    return Trace(Record(data, settings, history, "tolerance", loss))


@np.errstate(all="ignore")
def newton(data: Data, lam: float) -> Descent:
    space, gram = well_shaped(data, lam)
    Z, y, penalty = space.Z, data.y, penalty_of(space, lam)
    theta, s, loss = np.zeros(Z.shape[1]), np.zeros(len(y)), float(np.log(2))
    path, rates = [theta], list[float]()
    hessian, drift = gram / 4, 0.0
    for _ in range(500):
        pulls = rules.logistic.pull(s, y)
        if drift > 1e-3:  # until the scores move by that much, the Hessian is as good as new
            hessian, drift = weighted_gram(Z, abs(pulls) * (1 - abs(pulls))) / len(y), 0.0
        downhill = pulls @ Z / len(y) - penalty * theta
        step = solve(hessian + np.diag(penalty), downhill)
        moves, promise = Z @ step, float(step @ downhill)
        furthest, rate = float(abs(moves).max()), 1.0
        if not lam and promise < 1e-14 and furthest > 0.1:  # J is flat, yet the steps go on
            if (y * moves).min() > -1e-4 * furthest:
                return Descent(space, path, rates, loss, "touching")
        while True:
            ahead = theta + rate * step
            after = float(rules.logistic.loss(s + rate * moves, y).mean() + penalty @ ahead**2 / 2)
            if after <= loss * (1 + 1e-14) - 1e-4 * rate * promise or rate < 1e-12:
                break
            rate /= 2
        if rate < 1e-12:
            break
        theta, s, loss, drift = ahead, s + rate * moves, after, drift + rate * furthest
        path.append(theta)
        rates.append(rate)
        if not lam and (y * s).min() > 1e-6:
            return Descent(space, path, rates, loss, "separable")
        if furthest < 1e-7 or promise < 1e-26 * loss:
            break
    return Descent(space, path, rates, loss, "minimum")


def weighted_gram(Z: Array, weights: Array) -> Array:
    """Zᵀ·diag(weights)·Z, a piece at a time so that the scaled rows stay in the cache."""
    gram, roots = np.zeros((Z.shape[1], Z.shape[1])), np.sqrt(weights)[:, None]
    for part in slices(len(Z), max(2**16 // Z.shape[1], 2 * Z.shape[1])):
        scaled = Z[part] * roots[part]
        gram += scaled.T @ scaled
    return gram
