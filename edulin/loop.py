"""The algorithms, as plain loops. `pull` is a rule's, from `rules.py`.

X holds the rows, and has the only operations that depend on how they are stored:

    X.dot(i, w)               w·x for row i
    X.add(w, keep, gain, i)   w ← keep·w + gain·x, in place

`dot_many` and `add_many` do the same for several rows. So w changes in place, and each loop yields
the new b after every step. The bias has a rate of its own: as a rule it is lr, and it is 0 where no
bias is fitted.
"""

from collections.abc import Callable, Iterable, Iterator

from edulin.data.arrays import Array, Numbers
from edulin.data.rows import Rows, Which
from edulin.data.ties import Ties

Pull = Callable[[Array, Array], Array]
Steps = Iterable[tuple[Which, float, float]]  # for each step: its row or rows, lr and the bias' lr


def stochastic(
    pull: Pull, X: Rows, y: Array, w: Array, b: Numbers, lam: Numbers, steps: Steps
) -> Iterator[tuple[Array, Array, Numbers]]:
    """Stochastic gradient descent: one row at a time. Yields the score, the pull and b."""
    for i, lr, bias_lr in steps:
        s = X.dot(i, w) + b
        p = pull(s, y[i])
        X.add(w, 1 - lr * lam, lr * p, i)  # w ← (1 − lr·lam)·w + lr·p·x
        b = b + bias_lr * p
        yield s, p, b


def batch(
    pull: Pull, X: Rows, y: Array, w: Array, b: Numbers, lam: Numbers, steps: Steps
) -> Iterator[tuple[Array, Array, Numbers]]:
    """Gradient descent on the mean pull of many rows: all of them, or a mini-batch."""
    for rows, lr, bias_lr in steps:
        s = X.dot_many(rows, w) + b
        p = pull(s, y[rows])
        X.add_many(w, 1 - lr * lam, lr / len(p) * p, rows)  # w ← (1 − lr·lam)·w + lr·mean(p·x)
        b = b + bias_lr / len(p) * p.sum(axis=0)
        yield s, p, b


def perceptron(
    pull: Pull,
    X: Rows,
    y: Array,
    w: Array,
    b: Numbers,
    visits: Array,
    rates: Iterator[tuple[float, float]],
    ties: Ties,
) -> Iterator[tuple[int, float, Array, Numbers]]:
    """Visit these rows in turn, and step on each mistake. Yields the visit, lr, the pull and b.

    The weights stand still between mistakes, so one product scores many of the rows ahead.
    """
    visit = 0
    while visit < len(visits):
        ahead = visits[visit : visit + X.at_once]
        s = ties.scores(X, ahead, w, b)  # w·x + b, and exactly 0 where it is 0 on paper
        pulls = pull(s, y[ahead])
        mistakes = pulls.nonzero()[0]
        if len(mistakes) == 0:
            visit += len(ahead)
            continue
        first = int(mistakes[0])
        p = pulls[first]
        lr, bias_lr = next(rates)
        X.add(w, 1, lr * p, ahead[first])  # w ← w + lr·y·x
        b = b + bias_lr * p
        yield visit + first, lr, p, b
        visit += first + 1
