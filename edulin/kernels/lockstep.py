"""Many runs at once: the loops of `loop.py`, with an array in place of each number.

w has a row for each run, and a row number, a score or a pull has an entry for each. Only `dot` and
`add` are new. They do each run's arithmetic just as it is done for one run alone, to the last bit:
at a large rate descent is chaotic, and the least difference in rounding would soon grow.
"""

import numpy as np

from edulin.data.arrays import Array, Numbers
from edulin.data.rows import Rows, Which
from edulin.loop import Pull


class RowsOfRuns(Rows):
    """X is the runs' tables laid end to end, or the one that they share.

    `add` always follows `dot`, and uses the rows that `dot` has fetched.
    """

    def dot(self, i: Which, w: Array) -> Array:
        self.fetched: Array = self.X.take(i, axis=0)
        return np.ravel(w[:, None, :] @ self.fetched[:, :, None])

    def add(self, w: Array, keep: Numbers, gain: Array, i: Which) -> None:
        if type(keep) is np.ndarray or keep != 1:
            w.T[...] *= keep
        self.fetched *= gain.repeat(w.shape[1]).reshape(w.shape)  # faster than broadcasting
        w += self.fetched

    def dot_many(self, rows: Which, w: Array) -> Array:
        self.fetched = self.X.take(np.asarray(rows).T, axis=0)
        return np.transpose((self.fetched @ w[:, :, None])[:, :, 0])

    def add_many(self, w: Array, keep: Numbers, gains: Array, rows: Which) -> None:
        w.T[...] *= keep
        w += (np.ascontiguousarray(gains.T)[:, None, :] @ self.fetched)[:, 0]


def by_run(pull: Pull) -> Pull:
    """The pull, with each run's values together in memory, so that they sum as they do alone."""
    return lambda s, y: np.asfortranarray(pull(s, y))
