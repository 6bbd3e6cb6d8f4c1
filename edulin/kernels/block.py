"""One-row steps, solved a block at a time.

Within a block, a row's score is its score at the block's start plus the effect of the steps
before it. With G[t, j] the effect of step j on row t, the block's pulls p satisfy

    p = pull(s₀ + G·p, y),    where G is zero on and above its diagonal.

So guess p, and feed it back in until it stops changing. The first pull is right at once, the
second after one round, and so on; in practice a few rounds settle the whole block.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.kernels.pace import Pace, times
from edulin.rules import Rule

LONGEST = 96
EARLIER = np.tri(LONGEST, k=-1)

# For steps i to j: the columns they use, the rows that score v, and what a pull of 1 adds to v.
Pieces = Callable[[int, int], tuple[Any, Array, Array]]


def block(
    rule: Rule, z: Matrix, pushes: Matrix, y: Array, theta: Array, pace: Pace
) -> tuple[Array, Array, Array]:
    """Step through the rows z (T, D) towards y (T, R). Gives the last θ, pulls and scores.

    `pushes` are the rows that the steps add to θ: as a rule, z itself.
    """
    decay = pace.decay()[:, 0]
    pieces = (_sparse_pieces if is_sparse(z) else _dense_pieces)(z, pushes, decay, pace)
    longest = 32 if is_sparse(z) else int(np.clip((4e5 / z.shape[1]) ** 0.5, 16, LONGEST))
    v, pulls, scores = theta.T.copy(), np.empty(y.shape), np.empty(y.shape)
    i, size = 0, longest
    while i < len(y):
        j = min(i + size, len(y))
        columns, look, push = pieces(i, j)
        used = v[columns]
        start = look.dot(used)
        p, s, rounds = _settle(rule, start, look, push, y[i:j])
        if rounds and _overflowed(p, start):  # a wild guess, not the rule itself: try fewer steps
            size = (j - i) // 2
            continue
        v[columns] = used + push.T.dot(p)
        pulls[i:j], scores[i:j], i = p, s, j
        slow = rounds > size // 2 >= 16  # shorter blocks then cost less for each step
        size = min(longest, max(size // 2, 32) if slow else size + size // 2 + 1)
    return times(v.T, decay[-1], 1), pulls, scores


def _settle(
    rule: Rule, start: Array, look: Array, push: Array, y: Array
) -> tuple[Array, Array, int]:
    """Solve p = pull(start + G·p, y). Gives p, the scores, and the rounds that it took."""
    pull, size = rule.pull, len(y)
    p, s, rounds = pull(start, y), start, 0
    if np.count_nonzero(p):
        effects = look.dot(push.T)
        effects *= EARLIER[:size, :size]
        guess, latest = b"", p.tobytes()
        while latest != guess and rounds < size - 1:
            s = effects.dot(p)
            s += start
            p = pull(s, y)
            guess, latest, rounds = latest, p.tobytes(), rounds + 1
    return p, s, rounds


def _overflowed(p: Array, start: Array) -> bool:
    if np.vdot(p, p) < np.inf:
        return False
    return bool((~np.isfinite(p).all(axis=0) & np.isfinite(start[0])).any())


def _dense_pieces(z: Array, pushes: Array, decay: Array, pace: Pace) -> Pieces:
    look = times(z, decay[:-1], 1) if pace.penalty.any() else z
    push = times(pushes, pace.rates / decay[1:], pace.bias_rates[:, 0])
    return lambda i, j: (..., look[i:j], push[i:j])


def _sparse_pieces(z: Matrix, pushes: Matrix, decay: Array, pace: Pace) -> Pieces:
    """A few sparse rows use few columns, and on those columns they make a small dense table."""
    steps = np.repeat(np.arange(z.shape[0]), np.diff(z.indptr))
    columns, starts = z.indices.astype(np.intp), z.indptr.tolist()
    is_bias, place = columns == z.shape[1] - 1, np.empty(z.shape[1], np.intp)
    looks = z.data * np.where(is_bias, 1, decay[steps, 0])
    gains = np.where(is_bias, pace.bias_rates[steps, 0], (pace.rates / decay[1:])[steps, 0])
    moves = pushes.data * gains

    def piece(i: int, j: int) -> tuple[Array, Array, Array]:
        stored = slice(starts[i], starts[j])
        own, numbers = columns[stored], np.arange(starts[j] - starts[i])
        place[own] = numbers  # where a column repeats, just one of its numbers stays
        used = own[place[own] == numbers]
        place[used] = numbers[: len(used)]
        cells = (steps[stored] - i) * len(used) + place[own]
        look, push = np.zeros((2, (j - i) * len(used)))
        look[cells], push[cells] = looks[stored], moves[stored]
        return used, look.reshape(j - i, -1), push.reshape(j - i, -1)

    return piece
