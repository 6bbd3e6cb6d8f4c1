"""Everything that is kept of one run. `Trace` is its public face.

A step is logged as its rows, its rate and its pull, and the weights only now and then. Past weights
come from taking the steps again, so memory follows the visits and not steps × columns.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array, Weights, read_only
from edulin.data.rows import AllRows, DenseRows, GramRows, Rows, batches_of, penalty_for, rows_of
from edulin.kernels.path import path
from edulin.solvers.minimise import Descent
from edulin.training.run import Outcome, Run

Replayed = tuple[Weights, Weights]  # after each of the wanted steps, and after the last step


@dataclass(frozen=True, eq=False)
class Log:
    rates: Array
    checkpoints: dict[int, Weights]  # by step, in order, with the first and the last
    rows: Array = field(default_factory=lambda: np.zeros(0, np.intp))  # of all the steps in turn
    pulls: Array = field(default_factory=lambda: np.zeros(0))  # where a step has one row
    visits: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # of a perceptron's steps
    again: Descent | None = None  # a solver's steps have no log, and are taken again from the start


class LogWriter:
    def __init__(self, start: Weights) -> None:
        self.steps, self.last = 0, start
        self.checkpoints, self.since_checkpoint = {0: start}, 0
        self.parts: dict[str, list[Array]] = {"rates": [np.zeros(0)]}

    def add(self, weights: Weights, visits_made: int, **arrays: Array | None) -> None:
        """Log a stretch of steps, and the weights after it."""
        for name, values in arrays.items():
            if values is not None:
                self.parts.setdefault(name, []).append(values)
        self.steps, self.last = self.steps + len(self.parts["rates"][-1]), weights
        self.since_checkpoint += visits_made
        if self.since_checkpoint >= weights[0].size:
            self.checkpoints[self.steps], self.since_checkpoint = weights, 0

    def close(self) -> Log:
        whole = {name: read_only(np.concatenate(self.parts.pop(name))) for name in list(self.parts)}
        return Log(checkpoints=self.checkpoints | {self.steps: self.last}, **whole, again=None)


def rows_for(run: Run) -> Rows:
    """The `dot` and `add` that suit this run's steps."""
    if run.problem.is_dual:
        return GramRows(run.problem.X)
    if run.order.uses_all_rows:
        return AllRows(run.problem.X)
    return rows_of(run.problem.X) if run.order.is_one_row else batches_of(run.problem.X)


def steps_of(run: Run, done: int, rows: Array | None, rates: Array) -> loop.Steps:
    """The steps after step `done`, as the loops take them."""
    if rows is None or run.order.uses_all_rows:
        which: Any = [slice(None)] * len(rates)
    elif run.order.is_one_row:
        which = rows.tolist()
    else:
        edges = run.order.edges(done, done + len(rates))
        which = np.split(rows, edges[1:-1] - edges[0])[: len(rates)]
    return zip(which, rates.tolist(), run.bias_rates(rates).tolist(), strict=True)


def replay(run: Run, X: Rows, w: Array, b: Any, steps: loop.Steps, pulls: Any) -> Iterator[Any]:
    """Take steps again, changing w in place. Gives b after each."""
    (pull, y), lam = run.problem.for_loop, penalty_for(X, run.problem.lam)
    if run.order.is_one_row:
        for (i, lr, bias_lr), p in zip(
            steps, pulls.tolist() if pulls.ndim == 1 else pulls, strict=True
        ):
            b = loop.step(X, i, w, b, p, lr, bias_lr, lam)
            yield b
    else:
        for step in steps:
            b = loop.batch(pull, X, y, w, b, lam, [step])
            yield b


@dataclass(frozen=True, eq=False)
class Record:
    run: Run
    log: Log
    stop_reason: str

    @property
    def steps(self) -> int:
        return len(self.log.rates)

    @property
    def outcome(self) -> Outcome:
        return Outcome(*self._tidy(*self.log.checkpoints[self.steps]), self.steps, self.stop_reason)

    def rows_of(self, first: int, last: int | None = None) -> Array | None:
        """The rows behind a step or several, counted from 1; None where a step uses all."""
        if self.run.order.uses_all_rows:
            return None
        visits_in = self.run.order.visits_in
        return self.log.rows[visits_in(first - 1) : visits_in(first if last is None else last)]

    def past(self, steps: Array) -> Iterator[Weights]:
        """The weights after each of these steps, which rise strictly, in the run's coordinates.

        They come in pieces of a modest size, each with a first axis for its steps.
        """
        known = [*self.log.checkpoints, self.steps + 1]
        while len(steps):
            place = bisect_right(known, steps[0])
            own, steps = np.split(steps, [np.searchsorted(steps, known[place])])
            yield from self._from_checkpoint(known[place - 1], own)

    def at(self, step: int) -> Weights:
        w, b = next(self.past(np.array([step])))
        return w[0], b[0]

    def _from_checkpoint(self, done: int, wanted: Array) -> Iterator[Weights]:
        weights = self.log.checkpoints[done]
        size = weights[0].size + 16
        if wanted[0] == done:
            yield self._tidy(np.array([weights[0]]), np.array([weights[1]]))
        if self.log.again and done < wanted[-1]:
            yield from self._solved_again(self.log.again, set(wanted[wanted > done].tolist()))
            return
        is_dense_row = isinstance(rows_for(self.run), DenseRows)
        while done < wanted[-1]:
            later = wanted[np.searchsorted(wanted, done, side="right") :][: 1 + 2**18 // size]
            stop = int(min(done + 1 + 2**18 // size, later[-1]) if is_dense_row else later[-1])
            with np.errstate(all="ignore"):
                again = self._as_running_sum if is_dense_row else self._step_by_step
                piece, weights = again(weights, done, stop, later[later <= stop])
            if len(piece[1]):
                yield self._tidy(*piece)
            done = stop

    def _solved_again(self, descent: Descent, wanted: set[int]) -> Iterator[Weights]:
        for k, step in enumerate(islice(descent.steps(), max(wanted)), 1):
            if k in wanted:
                yield step.w[None], np.array([step.b])

    def _as_running_sum(self, start: Weights, done: int, stop: int, wanted: Array) -> Replayed:
        rows, pulls, rates = (
            part[done:stop] for part in (self.log.rows, self.log.pulls, self.log.rates)
        )
        problem = self.run.problem
        w, b = path(problem.X, rows, start, pulls, rates, self.run.bias_rates(rates), problem.lam)
        chosen = slice(1, None) if len(wanted) == stop - done else wanted - done
        return (w[chosen], b[chosen]), (w[-1], b[-1])

    def _step_by_step(self, start: Weights, done: int, stop: int, wanted: Array) -> Replayed:
        X, w, chosen = rows_for(self.run), start[0].copy(), set(wanted.tolist())
        steps = steps_of(self.run, done, self.rows_of(done + 1, stop), self.log.rates[done:stop])
        biases = replay(self.run, X, w, start[1], steps, self.log.pulls[done:stop])
        kept = [(X.weights(w), b) for k, b in enumerate(biases, done + 1) if k in chosen]
        return (np.array([w for w, _ in kept]), np.array([b for _, b in kept])), kept[-1]

    def _tidy(self, w: Array, b: Any) -> Weights:
        return self.run.ties.tidy(w, b) if self.run.settings.steps_on_mistakes else (w, b)

    def visits(self) -> tuple[Array, int]:
        """For a one-row run: the visit at which each step came, and how many visits count.

        A perceptron that separates the data is taken to finish its pass and make a clean one.
        """
        settings, order, visits = self.run.settings, self.run.order, self.log.visits
        if not settings.steps_on_mistakes:
            return np.arange(self.steps), self.steps
        most, until_last = self.run.most_visits, int(visits.max(initial=-1)) + 1
        if self.stop_reason == "separated":
            return visits, min(most, (-(-until_last // order.n) + 1) * order.n)
        visits_ran_out = self.steps < self.run.most_steps
        return visits, most if visits_ran_out and self.stop_reason == "budget" else until_last

    def pass_ends(self) -> Array:
        """How many steps had been taken at the start, and by the end of each pass."""
        order = self.run.order
        if not self.run.settings.steps_on_mistakes:
            return np.append(np.arange(0, self.steps, order.steps_per_pass), self.steps)
        visits, total = self.visits()
        return np.searchsorted(visits, np.arange(0, total + order.n, order.n))
