"""The weights along a stretch of one-row steps, rebuilt from the pulls by a running sum."""

import numpy as np

from edulin.arrays import Array, Matrix, is_sparse
from edulin.kernels.pace import Pace, times


def replay(Z: Matrix, rows: Array, pulls: Array, theta: Array, pace: Pace, marks: Array) -> Array:
    """θ (marks, R, D) after each step in `marks`, which rise."""
    decay = pace.decay()
    gains = (pace.rates * pulls)[:, :, None] / decay[1:]
    bias_gains = pace.bias_rates * pulls
    if is_sparse(Z):
        steps, own_rows = marks[-1], np.broadcast_to(rows, pulls.shape)
        each_run = zip(own_rows[:steps].T, gains[:steps, :, 0].T, bias_gains[:steps].T, strict=True)
        moves = np.stack([_between(marks, Z[r], gain, bias) for r, gain, bias in each_run], axis=1)
        moves[0] += theta
        v = moves.cumsum(axis=0)
    else:
        moves = times(Z.take(rows, axis=0), gains, bias_gains)
        v = np.concatenate([theta[None], moves]).cumsum(axis=0).take(marks, axis=0)
    return times(v, decay[marks], 1) if pace.penalty.any() else v


def _between(marks: Array, z: Matrix, gains: Array, bias_gains: Array) -> Array:
    """Add up sparse moves mark by mark, without ever making a dense row for each step."""
    steps, width = z.shape
    step = np.repeat(np.arange(steps), np.diff(z.indptr))
    values = z.data * np.where(z.indices == width - 1, bias_gains[step], gains[step])
    moves = np.zeros((len(marks), width))
    np.add.at(moves, (np.searchsorted(marks, step, side="right"), z.indices), values)
    return moves
