"""`loop.stochastic` a block of steps at a time.

Within a block, a row's score is its score at the block's start plus the effect of the steps
before it. With G[t, j] the effect of step j on row t, the block's pulls p satisfy

    p = pull(s₀ + G·p, y),    where G is zero on and above its diagonal.

So guess p, and feed it back in until it stops changing. The first pull is right at once, the
second after one round, and so on; in practice a few rounds settle the whole block.
"""

import numpy as np

from edulin.data.arrays import Array, Numbers, is_sparse, slices
from edulin.data.rows import SparseRows
from edulin.loop import Pull
from edulin.problem import Problem

SIZE = 64  # steps in a block
EARLIER = np.tri(SIZE, k=-1)


def suits(problem: Problem) -> bool:
    """On wide rows the loop already spends its time inside numpy. Sparse rows must be made into a
    small dense table, which pays only where many classes share it."""
    X = problem.X
    if is_sparse(X):
        return problem.y.ndim > 1 and not np.ndim(problem.lam) and X.size <= 50 * X.shape[0]
    return bool(X.shape[1] <= 300)


def is_safe(problem: Problem, rows: Array, rates: Array) -> bool:
    """No step may overshoot, or shrink w by more than half."""
    shrinks_much = rates.max(initial=0) * np.max(problem.lam, initial=0) > 0.5
    return not (shrinks_much or overshoots(problem, rows, rates))


def overshoots(problem: Problem, rows: Array, rates: Array) -> bool:
    """Might a step overshoot? Then differences in rounding grow, and only the loop itself gives
    what the loop gives."""
    curvature = problem.rule.max_curvature
    return curvature > 0 and not (rates * problem.lengths[rows]).max(initial=0) * curvature <= 2


def steps(
    problem: Problem, rows: Array, rates: Array, bias_rates: Array, w: Array, b: Numbers
) -> tuple[Array, Array, Array, Numbers]:
    """The score and the pull of each step, and w and b after the last."""
    pull, X, y, lam = problem.for_loop()
    y, by_column = y[rows], w.T.copy()  # so that a column's weights are side by side
    scores, pulls = np.empty((2, len(rows), *np.shape(b)))
    for part in slices(len(rows), SIZE):
        # With w = decay·v, where decay is the shrinking since the block's start, a step adds to v.
        columns, table = X.table(rows[part])
        keeps = 1 - rates[part, None] * lam
        decay = keeps.cumprod(axis=0)
        scored, added = table * (decay / keeps), table * (rates[part, None] / decay)
        v = X.weights(by_column[columns])

        effects = scored.dot(added.T)
        effects += bias_rates[part]
        effects *= EARLIER[: len(table), : len(table)]
        scores[part], pulls[part] = _settle(pull, scored.dot(v) + b, effects, y[part])
        v = ((v + added.T.dot(pulls[part])).T * decay[-1]).T
        b = b + bias_rates[part].dot(pulls[part])
        if isinstance(X, SparseRows):  # the columns that the block does not use shrink too
            X.shrink(by_column, decay[-1, 0])
            v /= X.scale
        by_column[columns] = v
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
