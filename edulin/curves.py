"""What is read from a run by scoring or adding up its past weights."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from edulin import layout
from edulin.data.arrays import Array, Weights, evenly_spaced, read_only, slices
from edulin.history import History, Log
from edulin.problem import Problem

Measure = Callable[[Array, Array], Array]  # of many models' w and b


class Curve(layout.Shown):
    """A run's progress on some data, after each of `steps`. Computed when first read."""

    def __init__(self, history: History, problem: Problem, steps: Array) -> None:
        self.steps, self._history, self._problem = read_only(steps), history, problem

    @cached_property
    def losses(self) -> Array:
        """The mean loss, without any penalty."""
        return self._along(self._problem.objective)

    @cached_property
    def error_rates(self) -> Array:
        return self._along(self._problem.error_rate_of)

    def _summary(self) -> tuple[list[str], layout.Grid]:
        """Up to 21 evenly spaced rows, and only those are worked out."""
        some = Curve(self._history, self._problem, self.steps[evenly_spaced(len(self.steps), 21)])
        columns = {"mean loss": some.losses}
        if self._problem.rule.classifies:
            columns["error rate"] = some.error_rates
        rows = [
            [str(k), *map(layout.figure, row)]
            for k, *row in zip(some.steps, *columns.values(), strict=True)
        ]
        title = f"The run on {layout.counted(len(self._problem.y), 'row')}"
        return [title], layout.Grid(["step", *columns], rows)

    def _along(self, measure: Measure) -> Array:
        distinct, places = np.unique(self.steps, return_inverse=True)
        stacks = (self._history.scaling.back(*stack) for stack in self._history.past(distinct))
        return read_only(for_each(stacks, self._problem, measure)[places])


@np.errstate(all="ignore")
def for_each(stacks: Iterable[Weights], problem: Problem, measure: Measure) -> Array:
    """Measure many models, a few at a time, and not again one that equals the one before it."""
    # Few enough for their scores to stay in the cache, unless reading wide X again costs more.
    size, d = problem.y.size, problem.X.shape[1]
    at_once = max(2**16 // size, min(d // problem.y[0].size, 64, 2**22 // size))
    results = []
    for w, biases in stacks:
        b = np.asarray(biases)
        both = np.hstack([w.reshape(len(w), -1), b.reshape(len(w), -1)])
        is_new = np.append(True, (both[1:] != both[:-1]).any(axis=1))
        w, b = w[is_new], b[is_new]
        values = np.concatenate([measure(w[part], b[part]) for part in slices(len(w), at_once)])
        results.append(values[is_new.cumsum() - 1])
    return np.concatenate(results)


@np.errstate(all="ignore")
def mean_weights(history: History) -> Weights:
    """The mean of the weights after each visit, or after each step where a step has many rows."""
    log, problem, steps = history.log, history.own_problem, history.steps
    if not (isinstance(log, Log) and history.order.is_one_row) or np.ndim(problem.lam):
        stacks = history.past(np.arange(1, steps + 1))
        sums = [((w / steps).sum(axis=0), (b / steps).sum(axis=0)) for w, b in stacks]
        return np.sum([w for w, _ in sums], axis=0), np.sum([b for _, b in sums], axis=0)

    # The mean is the start times its share, plus Σ lr·pull·x times that step's share. A step's
    # share is the part of all the visits that come from its own on, less what the penalty shrinks.
    visits, total = history.visits()
    has_all_its_visits = history.options.epochs is not None or history.order.given is not None
    if history.stop_reason == "separated" and has_all_its_visits:  # no later visit moves them
        total = history.budget.visits
    shares = bias_shares = 1 - visits / total
    start_share = 1.0
    if problem.lam:
        shares, start_share = np.empty(total), 0.0
        for t in reversed(range(total)):
            shares[t] = start_share + 1 / total
            start_share = shares[t] * (1 - log.rates[t] * problem.lam)
    by_row = np.zeros(problem.y.shape)
    np.add.at(by_row, log.rows, (log.pulls.T * (log.rates * shares)).T)
    moves = by_row.T if problem.is_dual else by_row.T @ problem.X
    bias_move = np.minimum(log.rates, log.bias_cap) * bias_shares @ log.pulls
    return start_share * log.start[0] + moves, log.start[1] + bias_move


@np.errstate(all="ignore")
def fewest_errors(history: History, problem: Problem) -> Weights:
    """The first weights of the run with the fewest errors, in the units of the problem.

    The likeliest mistakes are counted first, and weights are dropped as soon as they have made as
    many as the best so far.
    """
    n, back = len(problem.y), history.scaling.back
    rows = np.arange(n)
    if n > 2000 and history.order.is_one_row and history.steps:
        rows = np.argsort(problem.margins(problem.scores(*back(*mean_weights(history)))))
    parts = [
        replace(problem, X=problem.X[rows[part]], y=problem.y[rows[part]])
        for part in slices(n, max(2000, n // 20))
    ]
    fewest, best = n + 1, back(*history.log.start)
    for stack in history.past(np.arange(history.steps + 1)):
        for some in slices(len(stack[0]), 256):
            w, biases = back(stack[0][some], stack[1][some])
            b, errors = np.asarray(biases), np.zeros(len(w))
            for part in parts:
                errors += np.rint(for_each([(w, b)], part, part.error_rate_of) * len(part.y))
                in_the_race = errors < fewest
                w, b, errors = w[in_the_race], b[in_the_race], errors[in_the_race]
                if len(errors) == 0:
                    break
            else:
                fewest, best = errors.min(), (w[errors.argmin()], b[errors.argmin()])
    return best
