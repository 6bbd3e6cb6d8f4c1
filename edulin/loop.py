"""The algorithms, as plain loops. `pull` is a rule's, from `rules.py`.

X holds the rows, and has the only two operations that depend on how they are stored:

    X.dot(i, w)               w·x for row i
    X.add(w, keep, gain, i)   w ← keep·w + gain·x, in place

So w changes in place, and each function returns the new b. The bias has a rate of its own: as a
rule it is lr, and it is 0 where no bias is fitted. The kernels give what these loops give, sooner.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.data.rows import Rows
from edulin.data.ties import Ties

Pull = Callable[[Any, Any], Any]
Steps = Iterable[tuple[Any, Any, Any]]  # for each step: its row or rows, lr, and the bias' lr
Update = tuple[int, float, Any]  # a perceptron's step: at which visit, its lr and its pull


def step(X: Rows, i: Any, w: Array, b: Any, p: Any, lr: Any, bias_lr: Any, lam: Any) -> Any:
    """The step on row i, whose pull is p."""
    X.add(w, 1 - lr * lam, lr * p, i)  # w ← (1 − lr·lam)·w + lr·p·x
    return b + bias_lr * p


def stochastic(
    pull: Pull, X: Rows, y: Array, w: Array, b: Any, lam: Any, steps: Steps, pulls: Array
) -> Any:
    """Stochastic gradient descent: one row at a time. Each step's pull is noted in `pulls`."""
    for t, (i, lr, bias_lr) in enumerate(steps):
        pulls[t] = p = pull(X.dot(i, w) + b, y[i])
        b = step(X, i, w, b, p, lr, bias_lr, lam)
    return b


def batch(pull: Pull, X: Rows, y: Any, w: Array, b: Any, lam: Any, steps: Steps) -> Any:
    """Gradient descent on the mean pull of many rows: all of them, or a mini-batch."""
    for rows, lr, bias_lr in steps:
        p = pull(X.dot(rows, w) + b, y[rows])
        X.add(w, 1 - lr * lam, lr / len(p) * p, rows)
        b = b + bias_lr / len(p) * np.add.reduce(p)
    return b


def perceptron(
    pull: Pull,
    X: Rows,
    y: Array,
    w: Array,
    b: Any,
    visits: Iterable[tuple[int, int]],
    rates: Callable[[int], tuple[float, float]],
    ties: Ties,
    updates: list[Update],
) -> Any:
    """Visit the rows, and step only on a mistake. Each such step is added to `updates`."""
    for visit, i in visits:
        p = pull(ties.score(X, i, w, b), y[i])  # w·x + b, and exactly 0 where it is 0 on paper
        if np.count_nonzero(p):
            lr, bias_lr = rates(len(updates) + 1)
            b = step(X, i, w, b, p, lr, bias_lr, lam=0)
            updates.append((visit, lr, p))
    return b
