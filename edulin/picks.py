"""The settings that edulin picks when the caller leaves them out."""

from dataclasses import replace
from typing import Any

import numpy as np

from edulin import rules
from edulin.arrays import Array, Matrix, dense, is_sparse, squared_lengths
from edulin.inputs import Data
from edulin.orders import Order
from edulin.rates import Falling, Rate
from edulin.settings import Settings, read_seed
from edulin.space import CentredSparse, Space, can_whiten, preconditioned, rescaled

Spaces = dict[tuple[bool, bool], Space]  # lets the runs of a sweep share one scaled copy


def with_order(given: Settings, data: Data) -> Settings:
    if given.order is not None:
        return given
    if _is_automatic(given) and is_sparse(data.Z):  # random draws would miss some rare words
        return replace(given, order="shuffle", picked=frozenset(["order"]))
    return replace(given, order="random")


def _is_automatic(given: Settings) -> bool:
    """Is the rate left to edulin? The perceptron's and Pegasos' are in the book."""
    pegasos = given.method.rule == rules.hinge and given.lam is not None
    return given.lr is None and given.method.step != "update" and not pegasos


def _has_unit_rows(X: Matrix) -> bool:
    """Sparse rows of length 1, such as TF-IDF's, are weighted already. Rescaling would undo it."""
    if not is_sparse(X):
        return False
    lengths = squared_lengths(X)
    return bool(((abs(lengths - 1) < 1e-6) | (lengths == 0)).all())


def complete(given: Settings, data: Data, order: Order, spaces: Spaces) -> tuple[Settings, Space]:
    """Fill in what was not given. Afterwards lr is None only for Pegasos' own rate."""
    step, is_svm = given.method.step, given.method.rule == rules.hinge
    pegasos = is_svm and given.lr is None and given.lam is not None
    if pegasos and given.lam == 0:
        raise ValueError("Pegasos' rate 1/(lam*t) needs lam above 0. Raise lam, or give lr too.")
    automatic = _is_automatic(given)
    weighted = automatic and _has_unit_rows(data.X)
    picks: dict[str, Any] = {}
    if given.standardize is None and automatic and given.lam is None and not weighted:
        picks["standardize"] = True
    if is_svm and automatic:
        picks["lam"] = min((0.5 if weighted else 1) / order.n, 0.01)
    if given.max_iter is None and given.epochs is None:
        picks["max_iter"] = _steps(given, order, automatic)
    if given.seed is None and given.is_random:
        picks["seed"] = read_seed(None)
    lam = picks.get("lam", given.lam or 0.0)
    standardize = picks.get("standardize", bool(given.standardize))

    def space_with(centred: bool) -> Space:
        if (standardize, centred) not in spaces:
            spaces[standardize, centred] = rescaled(data, standardize, centred)
        return spaces[standardize, centred]

    space = space_with(centred=pegasos)
    if pegasos and data.has_bias and space.is_plain and not given.precondition:
        space = CentredSparse.of(data)
    if automatic and given.precondition is None and _is_uneven(space.Z, lam, data.has_bias):
        picks["precondition"] = True
    if picks.get("precondition", given.precondition):
        space = preconditioned(space_with(centred=not standardize), lam, data.has_bias)
    plain = {"lr": 1.0 if step == "update" and given.lr is None else given.lr, "lam": lam}
    plain |= {"standardize": standardize, "precondition": bool(given.precondition)}
    settings = replace(given, **plain | picks, fit_intercept=data.has_bias)
    if automatic:
        picks["lr"] = _rate(settings, space, order)
        if (
            step == "pass"
            and given.tol is None
            and given.target_loss is None
            and "max_iter" in picks
        ):
            picks["tol"] = _tolerance(data, space)
    chosen = (
        given.picked | set(picks) | ({"fit_intercept"} if given.fit_intercept is None else set())
    )
    return replace(settings, **picks, picked=frozenset(chosen)), space


def budget(settings: Settings, order: Order) -> int:
    """The most steps that the run may take."""
    steps = settings.max_iter
    if steps is None:
        steps = (settings.epochs or 0) * order.steps_per_pass
    if order.given_edges is not None:
        steps = min(steps, len(order.given_edges) - 1)
    return min(steps, 2**62)


def _steps(given: Settings, order: Order, automatic: bool) -> int:
    if order.given_edges is not None:
        return len(order.given_edges) - 1
    if given.method.step == "update":
        return max(10_000, 10 * order.n)
    if not automatic:
        return max(given.method.default_steps, order.steps_per_pass)
    if given.method.step == "pass":
        return 2000
    return max(20_000 // order.batch_size, 1000, 5 * order.steps_per_pass)


def _is_uneven(Z: Matrix, lam: float, has_bias: bool) -> bool:
    """Is J so much steeper one way than another that no single rate would do?"""
    if not can_whiten(Z):
        return True
    penalty = np.append(np.full(Z.shape[1] - 1, lam), 0)
    spreads = np.linalg.eigvalsh(Z.T @ Z / len(Z) + np.diag(penalty))[0 if has_bias else 1 :]
    return bool(spreads[-1] > 30 * spreads[0])


def _rate(settings: Settings, space: Space, order: Order) -> Rate:
    """About the largest rate that is safe, from how sharply J can curve."""
    rule, size = settings.rule, order.batch_size
    flatness = 4 if rule.classifies else 1  # the logistic loss curves at most a quarter as much
    shrink = space.penalty(settings.lam or 0.0).max()
    together = top_curvature(space.Z) / flatness if size > 1 or order.name == "all" else 0.0
    if order.name == "all":
        rate = 1 / (float(together + shrink) or 1.0)
        return rate / order.n if settings.reduction == "sum" else rate
    lengths = squared_lengths(space.Z)
    alone = {"logistic": lengths.mean() / 8, "hinge": lengths.mean() / 4, "squared": lengths.max()}
    if (
        is_sparse(space.Z) and rule.classifies
    ):  # few rows share a weight, so none undoes a wild step
        alone[rule.name] *= 4
    smallest = size if order.name == "random" else order.n % size or size
    curvature = alone[rule.name] / smallest + together + shrink
    return Falling(1 / (float(curvature) or 1.0), max(budget(settings, order), 1))


def _tolerance(data: Data, space: Space) -> float:
    """A move that is negligible even for the weight with the smallest units."""
    reach = abs(space.to_model(np.ones(data.shape[1] + 1))) if space.basis is None else None
    if reach is None:
        reach = np.linalg.norm(space.to_model(np.eye(data.shape[1] + 1)), axis=1)
    precision = 1e-5 if data.classes is not None else 1e-9 * (data.y.std() or abs(data.y[0]) or 1)
    return float(f"{precision * min(1.0, reach[reach > 0].min()):.0e}")


def top_curvature(Z: Matrix, penalty: Array | float = 0.0) -> float:
    """The largest eigenvalue of ZᵀZ/n plus the penalty: the steepest bend of the squared loss."""
    n, width = Z.shape
    diagonal = np.append((penalty * np.ones(width))[:-1], 0)
    if width <= 300:
        return float(np.linalg.eigvalsh(dense(Z.T @ Z) / n + np.diag(diagonal))[-1])
    direction, value = np.random.default_rng(0).normal(size=width), 0.0
    for _ in range(300):  # power iteration
        direction = Z.T @ (Z @ direction) / n + diagonal * direction
        previous, value = value, float(np.linalg.norm(direction))
        if abs(value - previous) <= 1e-7 * value:
            break
        direction /= value
    return value
