"""Logistic regression by Newton's method."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edulin import rules
from edulin.data.arrays import Array, slices
from edulin.data.inputs import Data
from edulin.data.space import Space
from edulin.data.values import number
from edulin.engine.history import History
from edulin.engine.job import job_in
from edulin.engine.legs import Recorded
from edulin.kernels.pace import Pace
from edulin.solvers.common import penalty_of, read_dense, require_both_classes, solve, well_shaped
from edulin.trace import Trace
from edulin.training.orders import Order
from edulin.training.record import Record
from edulin.training.settings import Method, Settings

NEWTON = Method("Logistic regression (Newton's method)", rules.logistic, "newton")


class Descent(NamedTuple):
    space: Space
    path: list[Array]
    rates: list[float]
    ending: str  # "minimum", "separable", or "touching": separable but for rows on the line


def solve_logistic(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> Trace:
    """Newton's method from zero, halving any step that would raise J.

    >>> solve_logistic([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]).predict_proba([1]).round(3)
    array([[0.333, 0.667]])
    """
    lam = number("lam", lam)
    data = read_dense(X, y, True, fit_intercept, instead="train_logistic")
    require_both_classes(data)
    space, path, rates, ending = newton(data, lam)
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
    loss = float(history.job.objective(path[-1][None, None])[0, 0])
    return Trace(Record(data, settings, history, "tolerance", loss))


@np.errstate(all="ignore")
def newton(data: Data, lam: float, only_ending: bool = False) -> Descent:
    """With `only_ending`, stop as soon as it is certain that a minimum exists."""
    space, gram = well_shaped(data, lam)
    Z, y, penalty = space.Z, data.y, penalty_of(space, lam)
    theta, s = np.zeros(Z.shape[1]), np.zeros(len(y))
    descent = Descent(space, [theta], [], "minimum")
    curvature, drift = gram / 4 + np.diag(penalty), 0.0
    patience = 0.2 if Z.size > 1e6 else 1e-6  # keep a Hessian until the scores move by this much
    for _ in range(500):
        pulls = rules.logistic.pull(s, y)
        if drift > patience:
            sureness = abs(pulls)
            curvature = weighted_gram(Z, sureness * (1 - sureness)) / len(y) + np.diag(penalty)
            drift = 0.0
        downhill = pulls @ Z / len(y) - penalty * theta
        step = solve(curvature, downhill)
        moves, promise = Z @ step, float(step @ downhill)
        furthest, gains = float(abs(moves).max()), y * moves
        if only_ending and gains.max() < 0.9:
            break  # then the step's own weights on the rows are all positive and balance them
        if not lam and promise < 1e-14 and furthest > 0.1 and gains.min() > -1e-4 * furthest:
            return descent._replace(ending="touching")  # J is flat, yet the steps go on
        rate = _safe_rate(partial(_along, y, penalty, (theta, s), (step, moves)), furthest, promise)
        theta, s, drift = theta + rate * step, s + rate * moves, drift + rate * furthest
        descent.path.append(theta)
        descent.rates.append(rate)
        if not lam and (y * s).min() > 1e-6:
            return descent._replace(ending="separable")
        if furthest * drift < 1e-11 or promise < 1e-30:  # which bounds what error is left
            break
    return descent


def _along(
    y: Array, penalty: Array, here: tuple[Array, Array], step: tuple[Array, Array], rate: float
) -> float:
    """J after `rate` times the step. Both are given as θ and its scores."""
    theta, s = (now + rate * move for now, move in zip(here, step, strict=True))
    return float(rules.logistic.loss(s, y).sum() / len(y) + penalty @ theta**2 / 2)


def _safe_rate(objective: Callable[[float], float], furthest: float, promise: float) -> float:
    """Halve the step until J falls. One that moves no score by over 1 is sure to lower it."""
    rate, now = 1.0, objective(0) if furthest > 1 else 0.0
    while rate * furthest > 1 and not objective(rate) <= now - 1e-4 * rate * promise:
        rate /= 2
    return rate


def weighted_gram(Z: Array, weights: Array) -> Array:
    """Zᵀ·diag(weights)·Z, a piece at a time so that the scaled rows stay in the cache."""
    gram, roots = np.zeros((Z.shape[1], Z.shape[1])), np.sqrt(weights)[:, None]
    for part in slices(len(Z), max(2**16 // Z.shape[1], 2 * Z.shape[1])):
        scaled = Z[part] * roots[part]
        gram += scaled.T @ scaled
    return gram
