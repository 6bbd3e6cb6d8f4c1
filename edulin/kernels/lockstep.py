"""One-row steps for many runs at once: the plain loop, with an array in place of each number."""

import numpy as np

from edulin.arrays import Array
from edulin.kernels.pace import Pace
from edulin.rules import Rule


def lockstep(
    rule: Rule, Z: Array, rows: Array, y: Array, theta: Array, pace: Pace
) -> tuple[Array, Array, Array]:
    """At step t, run r visits Z[rows[t, r]]. Gives the last θ, the pulls and the scores."""
    theta = theta.T.copy()  # with the runs innermost, each operation is one long sweep
    w = theta[:-1]
    keeps = pace.keeps().transpose(0, 2, 1)[:, : len(w)] if pace.penalty.any() else None
    z, pulls, scores = np.empty_like(theta), np.empty(y.shape), np.empty(y.shape)
    x, one = z[:-1], z[-1]
    for t in range(len(rows)):
        z[...] = Z.take(rows[t], axis=0).T
        s = np.einsum("dr,dr->r", z, theta, out=scores[t])
        pulls[t] = p = rule.pull(s, y[t])
        if keeps is not None:
            w *= keeps[t]
        x *= pace.rates[t] * p
        one *= pace.bias_rates[t] * p
        theta += z
    return theta.T, pulls, scores
