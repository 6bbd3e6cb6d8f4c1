"""One-row steps for many runs at once: the plain loop, with an array in place of each number."""

from functools import partial
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.kernels.pace import Pace
from edulin.rules import Rule


def lockstep(
    rule: Rule, Z: Array, rows: Array, y: Array, theta: Array, pace: Pace
) -> tuple[Array, Array, Array]:
    """At step t, run r visits Z[rows[t, r]]. Gives the last θ, the pulls and the scores."""
    theta = theta.T.copy()  # with the runs innermost, each operation is one long sweep
    w, move, shared = theta[:-1], np.empty_like(theta), rows.shape[1] == 1
    keeps = pace.keeps().transpose(0, 2, 1)[:, : len(w)] if pace.penalty.any() else None
    own_bias_rate = not np.array_equal(pace.rates, pace.bias_rates)
    pulls, scores = np.empty(y.shape), np.empty(y.shape)
    for t, z in enumerate(_visited(Z, rows)):
        s = scores[t]
        if shared:
            z[:, 0].dot(theta, s)
        else:
            np.einsum("dr,dr->r", z, theta, out=s)
        pulls[t] = p = rule.pull(s, y[t])
        if keeps is not None:
            w *= keeps[t]
        np.multiply(z, pace.rates[t] * p, out=move)
        if own_bias_rate:
            move[-1] = z[-1] * pace.bias_rates[t] * p
        theta += move
    return theta.T, pulls, scores


def _visited(Z: Array, rows: Array) -> Any:
    """Each step's rows, as (D, R)."""
    if rows.shape[1] == 1:
        return Z.take(rows[:, 0], axis=0)[:, :, None]
    if 4 * len(Z) < rows.size:  # cheaper to turn Z once than each visit
        return map(partial(Z.T.copy().take, axis=1, mode="wrap"), rows)
    return (Z.take(own, axis=0).T.copy() for own in rows)
