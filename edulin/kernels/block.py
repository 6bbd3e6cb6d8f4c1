"""`loop.stochastic` a block of steps at a time.

Within a block, a row's score is its score at the block's start plus the effect of the steps
before it. With G[t, j] the effect of step j on row t, the block's pulls p satisfy

    p = pull(s₀ + G·p, y),    where G is zero on and above its diagonal.

So guess p, and feed it back in until it stops changing. The first pull is right at once, the
second after one round, and so on; in practice a few rounds settle the whole block.
"""

import math
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, slices
from edulin.data.rows import SparseRows
from edulin.loop import Pull

LONGEST = 96
EARLIER = np.tri(LONGEST, k=-1)


def block(
    pull: Pull,
    X: Array,
    y: Array,
    w: Array,
    b: Any,
    lam: Any,
    rates: Array,
    bias_rates: Array,
    pulls: Array,
) -> Any:
    """Step through all the rows of X in turn. No step may shrink w by more than half."""
    count, d = X.shape
    longest = max(40, min(int((4e5 / (d + 1)) ** 0.5), LONGEST))
    size = math.ceil(count / math.ceil(count / longest))

    # With w = decay·v, where decay is the shrinking since the block's start, a step only adds to v.
    # The bias is one more weight, of a feature that is always 1.
    before, after = _decay(rates, lam, size)
    scored, added = np.empty((2, count, d + 1))
    np.multiply(X, before, out=scored[:, :-1])
    np.multiply(X, rates[:, None] / after, out=added[:, :-1])
    scored[:, -1], added[:, -1] = 1, bias_rates

    v = np.concatenate([w.T, [b]])
    for first in range(0, count, size):
        steps = slice(first, min(first + size, count))
        pulls[steps] = p = _settle(pull, scored[steps], added[steps], y[steps], v)
        v += added[steps].T.dot(p)
        v.T[..., :-1] *= after[steps.stop - 1]
    w[...] = v[:-1].T
    return v[-1]


def sparse_block(
    pull: Pull,
    X: Matrix,
    y: Array,
    w: Array,
    b: Any,
    lam: float,
    rates: Array,
    bias_rates: Array,
    pulls: Array,
) -> Any:
    """The same for sparse rows. A few of them use few columns, and make a small dense table there.

    Building it pays only where many classes share it.
    """
    rows, by_column = SparseRows(X), np.ascontiguousarray(w.T)
    row_of = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    for steps in slices(X.shape[0], 40):
        stored = slice(X.indptr[steps.start], X.indptr[steps.stop])
        used, columns = np.unique(X.indices[stored], return_inverse=True)
        table = np.zeros((steps.stop - steps.start, len(used)))
        table[row_of[stored] - steps.start, columns] = X.data[stored]
        own = by_column.take(used, axis=0) * rows.scale
        b = block(
            pull, table, y[steps], own.T, b, lam, rates[steps], bias_rates[steps], pulls[steps]
        )
        rows.shrink(by_column, np.prod(1 - rates[steps] * lam))
        by_column[used] = own / rows.scale
    w[...] = rows.weights(by_column).T
    return b


def _decay(rates: Array, lam: Any, size: int) -> tuple[Array, Array]:
    """The product of 1 − lr·lam since the start of each step's block: before it, and after it."""
    keeps = 1 - np.append(rates, np.zeros(-len(rates) % size))[:, None] * lam
    after = keeps.reshape(len(keeps) // size, size, -1).cumprod(axis=1).reshape(keeps.shape)
    return (after / keeps)[: len(rates)], after[: len(rates)]


def _settle(pull: Pull, scored: Array, added: Array, y: Array, v: Array) -> Any:
    """Solve p = pull(s₀ + G·p, y)."""
    start = scored.dot(v)
    p = pull(start, y)
    if np.count_nonzero(p):
        effects = scored.dot(added.T)
        effects *= EARLIER[: len(y), : len(y)]
        for _ in range(len(y) - 1):
            guess = p
            p = pull(start + effects.dot(guess), y)
            if p.tobytes() == guess.tobytes():
                break
    return p
