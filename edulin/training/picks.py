"""The settings that edulin picks when the caller leaves them out."""

from dataclasses import replace
from typing import Any

import numpy as np

from edulin import rules
from edulin.data.arrays import Matrix, is_sparse, squared_lengths
from edulin.data.inputs import Data
from edulin.data.space import CentredSparse, Space, rescaled
from edulin.data.values import read_seed
from edulin.preconditioning import (
    dense_if_narrow,
    is_uneven,
    preconditioned,
    top_curvature,
    typical_rows,
    without_outliers,
)
from edulin.training.orders import Order
from edulin.training.schedules import Falling, Rate
from edulin.training.settings import Settings

Spaces = dict[tuple[bool, bool, bool], Space]  # lets the runs of a sweep share one scaled copy


def with_order(given: Settings, data: Data) -> Settings:
    if given.order is not None:
        return given
    # With words for columns, random draws would miss some of the rare ones.
    if _is_automatic(given) and is_sparse(dense_if_narrow(data).Z):
        return replace(given, order="shuffle", picked=frozenset(["order"]))
    return replace(given, order="random")


def _is_automatic(given: Settings) -> bool:
    """Is the rate left to edulin? The perceptron's and Pegasos' are in the book."""
    return given.lr is None and given.method.step != "update" and not _is_pegasos(given)


def _is_pegasos(given: Settings) -> bool:
    return given.method.rule == rules.hinge and given.lr is None and given.lam is not None


def _has_unit_rows(X: Matrix) -> bool:
    """Sparse rows of length 1, such as TF-IDF's, are weighted already. Rescaling would undo it."""
    if not is_sparse(X):
        return False
    lengths = squared_lengths(X)
    return bool(((abs(lengths - 1) < 1e-6) | (lengths == 0)).all())


def complete(given: Settings, data: Data, order: Order, spaces: Spaces) -> tuple[Settings, Space]:
    """Fill in what was not given. Afterwards lr is None only for Pegasos' own rate."""
    picks: dict[str, Any] = {}
    if given.max_iter is None and given.epochs is None:
        picks["max_iter"] = _steps(given, order)
    if given.seed is None and given.is_random:
        picks["seed"] = read_seed(None)
    if given.fit_intercept is None:
        picks["fit_intercept"] = data.has_bias
    if _is_automatic(given):
        picks |= _shape_of_the_problem(given, data, spaces)
    lr = 1.0 if given.method.step == "update" else None
    plain: dict[str, Any] = {"lr": lr, "lam": 0.0, "standardize": False, "precondition": False}
    unset = {name: value for name, value in plain.items() if getattr(given, name) is None}
    settings = replace(given, **unset | picks, picked=given.picked | set(picks))
    space, typical = _space(settings, data, spaces, pegasos=_is_pegasos(given))
    if not _is_automatic(given):
        return settings, space
    picks = {"lr": _rate(settings, space, typical, order)}
    untested = given.tol is None and given.target_loss is None
    if order.name == "all" and untested and "max_iter" in settings.picked:
        picks["tol"] = _tolerance(data, space)
    return replace(settings, **picks, picked=settings.picked | set(picks)), space


def _shape_of_the_problem(given: Settings, data: Data, spaces: Spaces) -> dict[str, Any]:
    """Pick `standardize`, the SVM's `lam`, and `precondition`."""
    picks: dict[str, Any] = {}
    weighted = _has_unit_rows(data.X)
    if given.standardize is None and given.lam is None and not weighted:
        picks["standardize"] = True
    standardize = picks.get("standardize", bool(given.standardize))
    Z = _rescaled(dense_if_narrow(data), standardize, False, spaces).Z
    typical = typical_rows(Z, data.y) if given.rule.classifies else Z
    if given.rule == rules.hinge:
        picks["lam"] = min((0.5 if weighted else 1) / len(data.y), 0.01)
        if typical is not Z:  # where outliers inflate a column's spread, its weight must be larger
            variances = Z.var(axis=0)
            shares = typical.var(axis=0)[variances > 0] / variances[variances > 0]
            picks["lam"] *= float(shares.min()) ** 1.5
    lam = picks.get("lam", given.lam or 0.0)
    uneven = typical is not Z or is_sparse(data.Z) or is_uneven(Z, lam, data.has_bias)
    return picks | ({"precondition": True} if uneven and given.precondition is None else {})


def _space(settings: Settings, data: Data, spaces: Spaces, pegasos: bool) -> tuple[Space, Matrix]:
    """The coordinates to train in, and in them the rows by which to judge a rate."""
    standardize, lam = bool(settings.standardize), settings.lam or 0.0
    if pegasos and not lam:
        raise ValueError("Pegasos' rate 1/(lam*t) needs lam above 0. Raise lam, or give lr too.")
    if settings.precondition:
        space = _rescaled(dense_if_narrow(data), standardize, not standardize, spaces)
        return preconditioned(
            space, lam, data.has_bias, data.y if settings.rule.classifies else None
        )
    space = _rescaled(data, standardize, pegasos, spaces)
    if pegasos and data.has_bias and space.is_plain:
        space = CentredSparse.of(data)
    return space, space.Z


def _rescaled(data: Data, standardize: bool, centred: bool, spaces: Spaces) -> Space:
    key = standardize, centred, is_sparse(data.Z)
    if key not in spaces:
        spaces[key] = rescaled(data, standardize, centred)
    return spaces[key]


def budget(settings: Settings, order: Order) -> int:
    """The most steps that the run may take."""
    steps = settings.max_iter
    if steps is None:
        steps = (settings.epochs or 0) * order.steps_per_pass
    if order.given_edges is not None:
        steps = min(steps, len(order.given_edges) - 1)
    return min(steps, 2**62)


def _steps(given: Settings, order: Order) -> int:
    if order.given_edges is not None:
        return len(order.given_edges) - 1
    if given.method.step == "update":
        return max(10_000, 10 * order.n)
    if not _is_automatic(given):
        return max(given.method.default_steps, order.steps_per_pass)
    if given.method.step == "pass":
        return 2000
    return max(20_000 // order.batch_size, 1000, 5 * order.steps_per_pass)


def _rate(settings: Settings, space: Space, Z: Matrix, order: Order) -> Rate:
    """About the largest rate that is safe, from how sharply J can curve."""
    rule, size = settings.rule, order.batch_size
    flatness = 4 if rule.classifies else 1  # the logistic loss curves at most a quarter as much
    shrink = space.penalty(settings.lam or 0.0).max()
    together = top_curvature(Z) / flatness if size > 1 or order.name == "all" else 0.0
    if order.name == "all":
        rate = 1 / (float(together + shrink) or 1.0)
        return rate / order.n if settings.reduction == "sum" else rate
    lengths = squared_lengths(Z)
    alone = {"logistic": lengths.mean() / 8, "hinge": lengths.mean() / 4, "squared": lengths.max()}
    # Few sparse rows share a weight, so no other row would undo a wild step.
    caution = 4 if is_sparse(Z) and rule.classifies else 1
    curvature = caution * alone[rule.name] / order.smallest_batch + together + shrink
    return Falling(1 / (float(curvature) or 1.0), max(budget(settings, order), 1))


def _tolerance(data: Data, space: Space) -> float:
    """A move that is negligible even for the weight with the smallest units."""
    if space.basis is None:
        reach = np.ones(1) if space.scale is None else 1 / space.scale
    else:
        reach = np.linalg.norm(space.to_model(np.eye(data.shape[1] + 1)), axis=1)
    precision = 1e-5 if data.classes is not None else 1e-9 * (data.y.std() or abs(data.y[0]) or 1)
    return float(f"{precision * min(1.0, reach[reach > 0].min()):.0e}")


def depend_on_y(settings: Settings, data: Data) -> bool:
    """Would other targets on the same X be trained with other picks or coordinates?"""
    if not settings.rule.classifies:
        return "tol" in settings.picked
    looked = settings.precondition or "lr" in settings.picked
    return bool(looked) and without_outliers(dense_if_narrow(data).Z) is not None
