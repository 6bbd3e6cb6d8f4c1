"""The weights along a stretch of one-row steps, rebuilt from the pulls by a running sum."""

from itertools import pairwise

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse, take_rows
from edulin.kernels.pace import Pace, times


def replay(Z: Matrix, rows: Array, pulls: Array, theta: Array, pace: Pace, marks: Array) -> Array:
    """θ (marks, R, D) after each step in `marks`, which rise."""
    decay = pace.decay()
    gains = (pace.rates * pulls)[:, :, None] / decay[1:]
    bias_gains = pace.bias_rates * pulls
    if is_sparse(Z):
        steps, own_rows = marks[-1], np.broadcast_to(rows, pulls.shape)
        each_run = zip(own_rows[:steps].T, gains[:steps, :, 0].T, bias_gains[:steps].T, strict=True)
        v = np.stack([_between(marks, Z[r], gain, bias) for r, gain, bias in each_run], axis=1)
        v[0] += theta
        _accumulate(v)
    else:
        v = np.empty((marks[-1] + 1, *theta.shape))
        v[0], steps = theta, marks[-1]
        z = take_rows(Z, rows[:steps].ravel()).reshape(steps, rows.shape[1], Z.shape[1])
        times(z, gains[:steps], bias_gains[:steps], out=v[1:])
        _accumulate(v)
        v = v[marks[0] :] if (np.diff(marks) == 1).all() else v[marks]
    return times(v, decay[marks], 1, out=v) if pace.penalty.any() else v


def _accumulate(moves: Array) -> None:
    """A running sum in place. numpy's own goes down one column at a time, which is slow if wide."""
    if moves[0].size < 200:
        np.cumsum(moves, axis=0, out=moves)
    else:
        for before, move in pairwise(moves):
            move += before


def _between(marks: Array, z: Matrix, gains: Array, bias_gains: Array) -> Array:
    """Add up sparse moves mark by mark, without ever making a dense row for each step."""
    steps, width = z.shape
    step = np.repeat(np.arange(steps), np.diff(z.indptr))
    values = z.data * np.where(z.indices == width - 1, bias_gains[step], gains[step])
    moves = np.zeros((len(marks), width))
    np.add.at(moves, (np.searchsorted(marks, step, side="right"), z.indices), values)
    return moves


def replay_sum(Z: Matrix, rows: Array, pulls: Array, theta: Array, pace: Pace) -> Array:
    """For one run, the sum of θ over the steps: each move counts at every step from its own."""
    decay, steps = pace.decay()[1:, 0], len(rows)
    later, count = decay[::-1].cumsum(axis=0)[::-1], np.arange(steps, 0, -1)
    z, gains = take_rows(Z, rows[:, 0]), pace.rates * pulls * later / decay
    total = gains[:, 0] @ z if gains.shape[1] == 1 else (gains * z).sum(axis=0)
    total[-1] = ((pace.bias_rates * pulls)[:, 0] * count @ z)[-1]
    return np.asarray(total + times(theta[0], later[0], steps))
