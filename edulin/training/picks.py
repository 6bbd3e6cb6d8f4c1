"""The settings that edulin picks when `lr` is left out. It measures, and does not guess.

It first solves the problem exactly. That shows which rows matter, and so in which coordinates one
rate suits every weight. It also lets the run know when it is near the optimum.
"""

import math
from dataclasses import replace

import numpy as np

from edulin import rules
from edulin.data.arrays import Array, Matrix, dense, is_sparse, squared_lengths
from edulin.data.inputs import Data
from edulin.data.space import Space, centred, standardized
from edulin.data.survey import hides_detail
from edulin.data.whitening import can_whiten, full_or_huge, partly_whitened, whitened
from edulin.problem import Problem
from edulin.rules import Rule
from edulin.solvers.linear import top_curvature
from edulin.solvers.newton import smooth_rule
from edulin.solvers.optimum import best_weights, is_quick, scale_of
from edulin.training.orders import Order
from edulin.training.schedules import Falling, Schedule, Searched
from edulin.training.settings import Settings

SMALL = 2**22  # cells: a sparse table up to this size, with more rows than columns, is made dense
HUGE = 30_000_000  # cells: from here on, an exact solution costs more than it saves


def with_picks(given: Settings, data: Data) -> Settings:
    """The settings, with every pick but the rate itself."""
    picks: dict[str, object] = {"order": "shuffle"}
    if data.schema.kernel:  # with no penalty, a kernel would fit the noise exactly
        picks["lam"] = _usual_penalty(data)
    else:
        picks["precondition"] = True
        if given.lam is None and not has_unit_rows(data.X):
            picks["standardize"] = True
        standardize = picks.get("standardize") if given.standardize is None else given.standardize
        if given.rule.margin:
            picks["lam"] = _svm_penalty(data, bool(standardize))
    open_to_pick = (name for name in given.method.options if getattr(given, name) is None)
    picks = {name: picks[name] for name in open_to_pick if name in picks}
    return replace(given, **picks, picked=given.picked | set(picks))  # type: ignore[arg-type]


def _solves_first(X: Matrix) -> bool:
    return bool(X.size < HUGE or (not is_sparse(X) and hides_detail(X)))


def _precision(problem: Problem) -> float:
    """Until a column's hidden detail comes into play, J falls so slowly that it looks flat."""
    return 1e-7 if is_quick(problem) or hides_detail(problem.X) else 1e-3


def has_unit_rows(X: Matrix) -> bool:
    """Sparse rows of length 1, such as TF-IDF's, are weighted already. Rescaling would undo it."""
    if not is_sparse(X):
        return False
    lengths = squared_lengths(X)
    return bool(((abs(lengths - 1) < 1e-6) | (lengths == 0)).all())


def dense_if_small(X: Matrix) -> Matrix:
    n, d = X.shape
    return dense(X) if is_sparse(X) and d <= n and n * d <= max(SMALL, 4 * X.size) else X


def logistic_mistakes(problem: Problem) -> Array:
    """The rows that the exact logistic fit gets wrong."""
    logistic = replace(problem, rule=rules.logistic)
    return logistic.margins(logistic.scores(*best_weights(logistic, 1e-7))) <= 0


def _columns_to_whiten(X: Matrix) -> Array:
    if is_sparse(X) and not has_unit_rows(X):
        return full_or_huge(X)
    return np.full(X.shape[1], can_whiten(X))


def _usual_penalty(data: Data) -> float:
    mean_weight = 1.0 if data.row_weights is None else float(data.row_weights.mean())
    return mean_weight * min(0.5 / len(data.y), 0.01)  # C = 2


def _svm_penalty(data: Data, standardize: bool) -> float:
    """The usual penalty; but less if the weights must be large, as on correlated columns."""
    lam, X = _usual_penalty(data), dense_if_small(data.X)
    together = _columns_to_whiten(X)
    if not together.any() or not _solves_first(X):
        return lam
    space = standardized(Space(X, 0.0), data.has_bias) if standardize else Space(X, 0.0)
    problem = Problem(
        rules.logistic,
        dense(space.X[:, together]),
        data.y,
        0.0,
        data.has_bias,
        row_weights=data.row_weights,
    )
    w, b = best_weights(problem, 1e-5 if is_quick(problem) else _precision(problem))
    w = w / max((data.y * problem.scores(w, b)).min(), 1)  # a margin of 1 is enough
    return float(f"{min(lam, 0.001 * scale_of(problem) / np.log(2) / (w @ w or 1e-300)):.2g}")


def preconditioned(space: Space, rule: Rule, data: Data, start: Array) -> Space:
    """Coordinates in which one rate suits every weight."""
    if can_whiten(space.X):
        return _whitened(space, rule, data, start)
    together = _columns_to_whiten(space.X)
    if data.has_bias and not is_sparse(space.X):
        space = centred(space)
    return partly_whitened(space, together, lambda part: _whitened(part, rule, data, None))


def _whitened(space: Space, rule: Rule, data: Data, start: Array | None) -> Space:
    if not rule.classifies or not _solves_first(data.X):
        return whitened(space, data.has_bias, _curvature(rule), data.row_weights, start)
    # A row far on its own side does not bend J, however far out it lies. So it counts for less.
    logistic = Problem(
        smooth_rule(rule), space.X, data.y, space.lam, data.has_bias, row_weights=data.row_weights
    )
    w, b = best_weights(logistic, _precision(logistic))
    margins = logistic.margins(logistic.scores(w, b))
    row_weights = 1 / (1 + np.maximum(margins, 0) / max(np.median(abs(margins)), 1)) ** 2
    return whitened(space, data.has_bias, _curvature(rule), logistic.weighted(row_weights), start)


def looks_at_y(settings: Settings, data: Data) -> bool:
    """Would other targets for the same X get other picks or coordinates?"""
    if isinstance(settings.sample_weight, str) and "lr" in settings.picked:
        return True
    if not _solves_first(data.X):
        return False
    picks_from_y = settings.rule.classifies and (settings.precondition or "lam" in settings.picked)
    return bool(
        picks_from_y and not data.schema.kernel and _columns_to_whiten(dense_if_small(data.X)).any()
    )


def _curvature(rule: Rule) -> float:
    """How sharply the loss bends. The hinge's corner counts as half the squared loss's bend."""
    return rule.max_curvature if 0 < rule.max_curvature < np.inf else 0.5


def row_lengths(problem: Problem) -> Array:
    """‖x‖² for each row, with the bias' 1."""
    lengths = squared_lengths(problem.X) if not problem.is_dual else problem.X.diagonal()
    return lengths + problem.has_bias


def pick_schedule(problem: Problem, order: Order, budget: int | None) -> Schedule:
    if order.uses_all_rows:
        return Searched(100 if is_quick(problem) else 10)  # where steps are slow, look sooner
    # A row's step moves its own score by lr·pull·‖x‖², so it does not overshoot while lr is under
    # 1/(curvature·‖x‖²). A whitened row has ‖x‖² ≤ n unless it is an outlier that counts for less.
    lengths = row_lengths(problem)
    clipped = np.minimum(lengths, max(order.n, np.median(lengths)))
    lengths, typical = problem.weighted(lengths), float(problem.weighted(clipped).mean()) or 1.0
    bend = typical / order.batch_size
    if order.batch_size > 1 and problem.is_dual:
        bend = typical
    elif order.batch_size > 1:  # the rows of a batch may all pull the same way
        shorter = problem.X * np.sqrt(typical / np.maximum(lengths, typical))[:, None]
        shorter = shorter.tocsr() if is_sparse(shorter) else shorter
        bend += top_curvature(replace(problem, X=shorter, lam=0.0))
    start = 1 / max(_curvature(problem.rule) * bend, 2 * float(np.max(problem.lam, initial=0)))
    passes = 5 if is_sparse(problem.X) else 3  # a rare word's weight moves only once in a pass
    passes = max(passes, math.ceil(2000 / order.n), math.ceil(200 / order.steps_per_pass))
    steps = passes * order.steps_per_pass if budget is None else max(budget, 1)
    return Falling(start, typical, problem.rule.classifies, steps)
