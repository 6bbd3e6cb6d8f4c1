"""`loop.stochastic` a block of steps at a time.

Within a block, a row's score is its score at the block's start plus the effect of the steps
before it. With G[t, j] the effect of step j on row t, the block's pulls p satisfy

    p = pull(s₀ + G·p, y),    where G is zero on and above its diagonal.

So guess p, and feed it back in until it stops changing. The first pull is right at once, the
second after one round, and so on; in practice a few rounds settle the whole block.
"""

from functools import partial

import numpy as np

from edulin.data.arrays import Array, Numbers, is_sparse, slices
from edulin.data.ties import pull_with_ties
from edulin.loop import Pull
from edulin.problem import Problem

SIZE, SIZE_IF_SPARSE = 64, 32  # steps in a block
EARLIER = np.tri(SIZE, k=-1)


def suits(problem: Problem) -> bool:
    """On wide rows the loop already spends its time inside numpy. Sparse rows must be made into a
    small dense table, which pays only where many classes share it."""
    X = problem.X
    if is_sparse(X):
        return problem.y.ndim > 1 and not np.ndim(problem.lam) and X.size <= 50 * X.shape[0]
    return bool(X.shape[1] <= 300)


def can_take(problem: Problem, rows: Array, rates: Array) -> bool:
    """A block divides by the shrinking of w, so no step may shrink it by more than half."""
    if rates.max(initial=0) * np.max(problem.lam, initial=0) > 0.5:
        return False
    return not overshoots(problem, rows, rates)


def overshoots(problem: Problem, rows: Array, rates: Array) -> bool:
    """Might a step overshoot? Then differences in rounding grow, and only the loop itself gives
    what the loop gives."""
    curvature = problem.rule.max_curvature
    return curvature > 0 and not (rates * problem.lengths[rows]).max(initial=0) * curvature <= 2


def steps(
    problem: Problem,
    rows: Array,
    rates: Array,
    bias_rates: Array,
    w: Array,
    b: Numbers,
    zero: float = 0,
) -> tuple[Array, Array, Array, Numbers]:
    """The score and the pull of each step, and w and b after the last.

    A score up to `zero` in size counts as 0.
    """
    pull, X, y, lam = problem.for_loop()
    pull = partial(pull_with_ties, pull, zero) if zero else pull
    size = SIZE_IF_SPARSE if is_sparse(problem.X) else SIZE
    y, by_column = y.take(rows, axis=0), w.T.copy()  # a column's weights are then side by side
    scores, pulls = np.empty((2, len(rows), *np.shape(b)))
    for part, (columns, table) in zip(slices(len(rows), size), X.tables(rows, size), strict=True):
        # With w = decay·v, where decay is the shrinking since the block's start, a step adds to v.
        scored = added = table
        if problem.is_penalised:
            keeps = 1 - rates[part, None] * lam
            decay = keeps.cumprod(axis=0)
            scored, added = table * (decay / keeps), table / decay
        effects = scored.dot(added.T)
        effects *= rates[part]
        effects += bias_rates[part]
        effects *= EARLIER[: len(table), : len(table)]

        v = by_column.take(columns, axis=0) if isinstance(columns, np.ndarray) else by_column
        s, p = _settle(pull, scored.dot(v) * X.scale + b, effects, y[part])
        v += added.T.dot((p.T * (rates[part] / X.scale)).T)
        by_column[columns], scores[part], pulls[part] = v, s, p
        b = b + bias_rates[part].dot(p)
        if problem.is_penalised:
            X.shrink(by_column.T, decay[-1] if np.ndim(lam) else decay.item(-1))
    return scores, pulls, np.ascontiguousarray(X.weights(by_column).T), b


def _settle(pull: Pull, start: Array, effects: Array, y: Array) -> tuple[Array, Array]:
    """Solve p = pull(s, y) with s = start + effects·p."""
    s, p = start, pull(start, y)
    for _ in range(len(y)):
        guess = p
        s = start + effects.dot(guess)
        p = pull(s, y)
        if p.tobytes() == guess.tobytes():
            break
    return s, p
