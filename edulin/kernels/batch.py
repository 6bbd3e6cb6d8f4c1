"""Steps that average over many rows: all of them, or a mini-batch."""

from collections.abc import Iterable

import numpy as np

from edulin.data.arrays import Array, Matrix
from edulin.kernels.pace import Pace, times
from edulin.rules import Rule

Batch = tuple[Matrix, Matrix, Array]  # rows, the same transposed, and their targets


def batch(
    rule: Rule, batches: Iterable[Batch], sizes: Array, theta: Array, pace: Pace, marks: Array
) -> Array:
    """θ after each step in `marks`. θ is (R, D), or (R, 1, D) to give each run its own product."""
    ones, shape = np.ones(theta.shape[-1]), (len(sizes), -1, *theta.shape[1:])
    rates, bias_rates = pace.rates / sizes[:, None], pace.bias_rates / sizes[:, None]
    gains = times(ones, rates[:, :, None], bias_rates).reshape(shape)
    shrinks, pull = pace.penalty.any(), rule.pull
    keeps = times(ones, pace.keeps(), 1).reshape(shape) if shrinks else gains
    path = [theta]
    for (z, z_transposed, y), keep, gain in zip(batches, keeps, gains, strict=False):
        move = pull(theta @ z_transposed, y) @ z  # θ ← keep·θ + gain·Σ pull·z
        move *= gain
        move += keep * theta if shrinks else theta
        theta = move
        path.append(theta)
    return np.array([path[mark] for mark in marks]).reshape(len(marks), len(theta), -1)


def sparse_batch(
    rule: Rule,
    z: Matrix,
    pushes: Matrix,
    y: Array,
    edges: Array,
    theta: Array,
    pace: Pace,
    marks: Array,
) -> Array:
    """The same for mini-batches of sparse rows, touching only the columns that they use."""
    v, decay, wanted = theta.T.copy(), pace.decay()[:, 0], set(marks.tolist())
    path = {0: theta}
    for t in range(marks[-1]):
        start, stop = edges[t], edges[t + 1]
        stored = slice(z.indptr[start], z.indptr[stop])
        used, columns = np.unique(z.indices[stored], return_inverse=True)
        starts = z.indptr[start : stop + 1] - stored.start
        look, push = (type(z)((rows.data[stored], columns, starts)) for rows in (z, pushes))
        s = look @ times(v[used].T, decay[t], 1).T
        move = push.T @ rule.pull(s, y[start:stop]) / (stop - start)
        v[used] += times(move.T, pace.rates[t] / decay[t + 1], pace.bias_rates[t]).T
        if t + 1 in wanted:
            path[t + 1] = times(v.T, decay[t + 1], 1)
    return np.array([path[mark] for mark in marks])
