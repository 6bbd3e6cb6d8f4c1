"""The weights after each of many past steps, whose pulls are known: `loop.step`, all at once."""

from itertools import pairwise
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array, Weights
from edulin.data.rows import Rows


class _RunningSum(Rows):
    """w has a row for the start and for each step, and `add` fills them in one after another."""

    def add(self, w: Array, keep: Any, gain: Array, i: Array) -> None:
        x = self.X.take(i, axis=0)
        np.multiply(gain[:, :, None], x[:, None], out=w[1:] if w.ndim == 3 else w[1:, None])
        if (keep != 1).any():
            keeps = keep.ravel().tolist() if keep.size == len(i) else keep
            for (before, after), own in zip(pairwise(w), keeps, strict=True):
                after += before * own
        elif w[0].size < 200:  # numpy's running sum goes down one column at a time
            np.cumsum(w, axis=0, out=w)
        else:
            for before, after in pairwise(w):
                after += before


def path(
    X: Array, rows: Array, start: Weights, pulls: Array, rates: Array, bias_rates: Array, lam: Any
) -> Weights:
    """w and b at the start and after each step on dense rows."""
    w, b = (np.empty((len(rows) + 1, *np.shape(part))) for part in start)
    w[0], b[0] = start
    by_class = pulls.reshape(len(rows), -1)  # one column, unless there are many classes
    moves = loop.step(
        _RunningSum(X), rows, w, 0, by_class, rates[:, None], bias_rates[:, None], lam
    )
    b[1:] = moves.reshape(b[1:].shape)
    return w, b.cumsum(axis=0)
