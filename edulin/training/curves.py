"""What is read from a record by scoring or adding up its past weights."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from edulin import layout
from edulin.data.arrays import Array, Weights, evenly_spaced, read_only, slices, total_length
from edulin.problem import Problem
from edulin.solvers.linear import joined
from edulin.training.record import Record

Measure = Callable[[Array, Any], Array]  # of many models' w and b


class Curve(layout.Shown):
    """A run's progress on some data, after each of `steps`. Computed when first read."""

    def __init__(self, record: Record, problem: Problem, steps: Array) -> None:
        self.steps, self._record, self._problem = read_only(steps), record, problem

    @cached_property
    def losses(self) -> Array:
        """The mean loss, without any penalty."""
        return self._along(self._problem.objective)

    @cached_property
    def error_rates(self) -> Array:
        return self._along(of_scores(self._problem, self._problem.error_rate))

    def _summary(self) -> tuple[list[str], layout.Grid]:
        """Up to 21 evenly spaced rows, and only those are worked out."""
        places = evenly_spaced(len(self.steps), 21)
        some = Curve(self._record, self._problem, self.steps[places])
        columns = {"mean loss": some.losses}
        columns |= {"error rate": some.error_rates} if self._problem.rule.classifies else {}
        rows = [
            [str(k), *map(layout.figure, row)]
            for k, *row in zip(some.steps, *columns.values(), strict=True)
        ]
        title = f"The run on {layout.counted(len(self._problem.y), 'row')}"
        return [title], layout.Grid(["step", *columns], rows)

    def _along(self, measure: Measure) -> Array:
        distinct, places = np.unique(self.steps, return_inverse=True)
        weights = (self._record.run.space.back(*piece) for piece in self._record.past(distinct))
        return read_only(for_each(weights, self._problem, measure)[places])


def objectives(record: Record, steps: Array) -> Array:
    """J after each of these steps, which rise strictly."""
    problem = record.run.problem
    return read_only(for_each(record.past(steps), problem, problem.objective))


def of_scores(problem: Problem, measure: Callable[[Array], Array]) -> Measure:
    longest = total_length(problem.X)
    return lambda w, b: measure(problem.exact_scores(w, b, longest))


@np.errstate(all="ignore")
def for_each(pieces: Iterable[Weights], problem: Problem, measure: Measure) -> Array:
    """Measure many models, a few at a time, and not again one that equals the one before it."""
    n, d = problem.X.shape
    # Few enough to stay in the cache, unless X is so wide that reading it again costs more.
    at_once, results = (
        max(2**16 // problem.y.size, min(d // problem.y[0].size, 64, 2**22 // problem.y.size)),
        [],
    )
    for w, b in pieces:
        theta = joined(w, b).reshape(len(w), -1)
        new = np.append(True, (theta[1:] != theta[:-1]).any(axis=1))
        w, b = w[new], b[new]
        values = np.concatenate([measure(w[part], b[part]) for part in slices(len(w), at_once)])
        results.append(values[new.cumsum() - 1])
    return np.concatenate(results)


@np.errstate(all="ignore")
def mean_weights(record: Record) -> Weights:
    """The mean of the weights after each visit, or after each step where a step has many rows."""
    run, log, problem = record.run, record.log, record.run.problem
    if not run.order.is_one_row or np.ndim(problem.lam):
        pieces = record.past(np.arange(1, record.steps + 1))
        sums = [((w / record.steps).sum(axis=0), (b / record.steps).sum(axis=0)) for w, b in pieces]
        return np.sum([w for w, _ in sums], axis=0), np.sum([b for _, b in sums], axis=0)

    # A step's move stays in the weights for all the visits from its own on, shrinking as it goes.
    visits, total = record.visits()
    if record.stop_reason == "separated":  # no later visit moves them
        to_the_end = run.settings.epochs is not None or run.order.given is not None
        total = run.most_visits if to_the_end else total
    shares = bias_shares = 1 - visits / total
    start_share = 1.0
    if problem.lam:
        shares, start_share = np.empty(total), 0.0
        for t, keep in reversed(list(enumerate((1 - log.rates * problem.lam).tolist()))):
            shares[t] = start_share + 1 / total
            start_share = shares[t] * keep
    by_row = np.zeros(problem.y.shape)
    np.add.at(by_row, log.rows, (log.pulls.T * (log.rates * shares)).T)
    w, b = run.start
    moves = by_row.T @ problem.X if not problem.is_dual else by_row.T
    return start_share * w + moves, b + run.bias_rates(log.rates) * bias_shares @ log.pulls
