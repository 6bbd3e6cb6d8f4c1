"""Runs side by side: the same loops as for one run, with an axis for the runs.

If they all visit the same rows, as the classes of `one_vs_rest` do, they are one run of many
classes. Otherwise each brings its own rows, in lockstep. A run that meets anything unusual, such as
overflow or a score near a tie, leaves the others and goes on alone.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from edulin import kernels, loop
from edulin.data.arrays import Array, Numbers, is_sparse
from edulin.data.rows import Rows
from edulin.kernels import Taken, block
from edulin.kernels.lockstep import RowsOfRuns, by_run
from edulin.options.schedules import Falling
from edulin.problem import Problem
from edulin.training.run import Place, Run
from edulin.training.stopping import next_test, reason_to_stop

Watch = Callable[[Array, Array, Array], None]  # sees which runs have just moved, and their w and b


class Places(NamedTuple):
    """A `Place` for each of some runs, and the numbers of those runs in their group."""

    w: Array
    b: Array
    steps: Array
    visits: Array
    separated: Array
    numbers: Array

    def only(self, chosen: Array) -> "Places":
        return Places(*(column[chosen] for column in self))

    def each(self) -> list[Place]:
        return list(map(Place, self.w, *(column.tolist() for column in self[1:5])))


class Group:
    def __init__(self, runs: list[Run], seeds: Array) -> None:
        self.runs, self.seeds, self.first = runs, seeds, runs[0]
        self.distinct = [self.first] if all(run is self.first for run in runs) else runs
        problem, order = self.first.problem, self.first.order
        self.shares_X = all(
            run.problem.X is problem.X and run.problem.row_weights is problem.row_weights
            for run in self.distinct
        )
        shares_visits = not order.is_random or bool((seeds == seeds[0]).all())
        self.shares_rows = self.shares_X and shares_visits and order.is_one_row

    def can_go_together(self) -> bool:
        first, problem, order = self.first, self.first.problem, self.first.order
        for run in self.distinct[1:]:
            if run.problem.X.shape != problem.X.shape or run.schedule != first.schedule:
                return False
            if not np.array_equal(run.problem.lam, problem.lam):
                return False
        if problem.rule.many_classes:  # the axis is taken
            return False
        if first.search or (isinstance(first.schedule, Falling) and not self.shares_X):
            return False  # each run has its own rates
        if first.ties and (callable(first.settings.lr) or order.name == "first"):
            return False  # a perceptron's next rate or row depends on its own updates
        return self.shares_rows or not (is_sparse(problem.X) or problem.is_dual)

    def fewest_that_gain(self) -> float:
        """With fewer runs than this, each is faster alone."""
        first = self.first
        planned = kernels.planned_steps(first.settings, first.order, first.budget)
        is_compiled = first.order.is_one_row and kernels.compiler_for(first.problem, planned)
        if is_compiled or first.budget.steps == 0:
            return np.inf
        if first.ties and not is_sparse(first.problem.X):  # it passes quickly over right rows
            return 48
        return 2 if self.shares_rows else 8

    def go_together(self, watch: Watch | None = None) -> list[tuple[Place, str | None]]:
        """For each run, its end and the reason; or else where it must go on alone, and None."""
        ends: list[tuple[Place, str | None]] = [(run.start, None) for run in self.runs]
        fewest, count = self.fewest_that_gain(), len(self.runs)
        if count < fewest or not self.can_go_together():
            return ends
        w, b = np.array([end.w for end, _ in ends]), np.array([end.b for end, _ in ends], float)
        zeros = np.zeros(count, np.int64)
        now = Places(w, b, zeros, zeros, np.zeros(count, bool), np.arange(count))
        while len(now.numbers) >= fewest:
            if self.first.ties:
                after, is_usual, may_end = self._correct_mistakes(now, watch)
            else:
                after, is_usual, may_end = self._descend(now)
            is_usual &= np.maximum(abs(after.w).max(axis=1, initial=0), abs(after.b)) < 1e100
            leaving = now.only(~is_usual)
            for r, place in zip(leaving.numbers, leaving.each(), strict=True):
                ends[r] = place, None
            asked, goes_on = np.flatnonzero(is_usual & may_end), is_usual.copy()
            befores, afters = now.only(asked).each(), after.only(asked).each()
            for k, before, place in zip(asked, befores, afters, strict=True):
                if reason := reason_to_stop(self.runs[now.numbers[k]], before, place):
                    ends[now.numbers[k]], goes_on[k] = (place, reason), False
            now = after if goes_on.all() else after.only(goes_on)
        for r, place in zip(now.numbers, now.each(), strict=True):
            ends[r] = place, None
        return ends

    def _descend(self, now: Places) -> tuple[Places, Array, Array]:
        """A pass of gradient descent. Also which runs met nothing unusual, and which may end."""
        run, order, done = self.first, self.first.order, int(now.steps[0])
        test = next_test(run, done)
        stop = min((done // order.steps_per_pass + 1) * order.steps_per_pass, test)
        rows = self._rows(now, order.visits_in(done), order.visits_in(stop))
        rates, everyone = run.rates(done, stop, rows), np.ones(len(now.w), bool)
        if self.shares_rows and block.overshoots(run.problem, rows, rates):
            return now, ~everyone, everyone  # many classes round differently, and that would grow
        if taken := self._by_kernel(now, done, rows, rates):
            w, b = taken.w, taken.b
        else:
            pull, X, y, lam, rows = self._for_loop(now, rows)
            w, steps = now.w.copy(), order.steps(done, rows, rates, run.bias_cap)
            descent = loop.stochastic if order.is_one_row else loop.batch
            pull = pull if order.is_one_row else by_run(pull)
            _, _, b = deque(descent(pull, X, y, w, now.b, lam, steps), maxlen=1).pop()
            w = X.weights(w)
        after = now._replace(w=w, b=np.asarray(b), steps=now.steps + stop - done)
        return after, everyone, everyone & (stop == test)

    def _correct_mistakes(self, now: Places, watch: Watch | None) -> tuple[Places, Array, Array]:
        """The same for perceptrons, whose pass is `loop.stochastic`: right rows do not pull."""
        run, seen = self.first, int(now.visits[0])
        stop = min(seen + run.order.n, run.budget.visits)
        rows, allowed = self._rows(now, seen, stop), next_test(run, 0) - now.steps
        rates = np.full(len(rows), run.schedule(1))
        taken = self._by_kernel(now, int(now.steps.sum()), rows, rates)
        taken = taken or self._visit(now, rows, rates, allowed.copy(), watch)

        w, b, updates = taken.w, np.asarray(taken.b), np.count_nonzero(taken.pulls, axis=0)
        is_spent = (updates == allowed) & (now.steps + updates == run.budget.steps)
        may_end = (updates == 0) | is_spent | (stop == run.budget.visits)
        ties = max((each.ties for each in self.distinct if each.ties), key=lambda ties: ties.in_s)
        is_usual = ((updates < allowed) | is_spent) & ~ties.in_doubt(taken.scores).any(axis=0)

        separated = np.zeros(len(w), bool)
        for own, members in groupby(np.flatnonzero(may_end), lambda k: self.runs[now.numbers[k]]):
            which, problem = list(members), own.problem
            s = problem.scores(w[which], b[which])
            pulls = problem.weighted(problem.rule.pull(s, problem.y[:, None]))
            separated[which] = ~pulls.any(axis=0)
            is_usual[which] &= ~ties.in_doubt(s).any(axis=0)
        after = Places(w, b, now.steps + updates, now.visits + stop - seen, separated, now.numbers)
        return after, is_usual, may_end

    def _visit(
        self, now: Places, rows: Array, rates: Array, left: Array, watch: Watch | None
    ) -> Taken:
        """`left` counts down the updates that each perceptron may still make."""
        pull, X, y, lam, rows = self._for_loop(now, rows)
        w, steps = now.w.copy(), self.first.order.steps(0, rows, rates, self.first.bias_cap)
        visits = loop.stochastic(lambda s, y: pull(s, y) * (left > 0), X, y, w, now.b, lam, steps)
        scores, pulls = np.zeros((2, len(rows), len(w)))
        for t, (s, p, b) in enumerate(visits):
            scores[t], pulls[t], moved = s, p, p != 0
            left -= moved
            if watch and moved.any():
                watch(now.numbers[moved], w[moved], np.asarray(b)[moved])
        return Taken(scores, pulls, w, b)

    def _rows(self, now: Places, start: int, stop: int) -> Array:
        """The rows of these visits: one column for each run, unless they all have the same."""
        seeds = self.seeds[0] if self.shares_rows else self.seeds[now.numbers]
        return self.first.order.rows(start, stop, seeds)

    def _by_kernel(self, now: Places, done: int, rows: Array, rates: Array) -> Taken | None:
        if not self.shares_rows:
            return None
        run = self.first
        kernel = kernels.for_long_run(run.settings, self._as_classes(now), run.order, run.budget)
        return kernel(done, rows, rates, run.bias_cap, now.w, now.b) if kernel else None

    def _as_classes(self, now: Places) -> Problem:
        y = np.column_stack([self.runs[r].problem.y for r in now.numbers])
        return replace(self.first.problem, y=y)

    def _for_loop(self, now: Places, rows: Array) -> tuple[loop.Pull, Rows, Array, Numbers, Array]:
        """The pull, X, y and lam for a loop, and where these rows are in that X."""
        if self.shares_rows:
            return *self._as_classes(now).for_loop(), rows
        pull, _, _, lam = self.first.problem.for_loop()
        lam = lam[:, None] if isinstance(lam, np.ndarray) else lam
        tables = now.numbers if len(self.distinct) > 1 else 0 * now.numbers
        places = rows.reshape(len(rows), -1) + tables * self.first.order.n
        return pull, RowsOfRuns(self._end_to_end[0]), self._end_to_end[1], lam, places

    @cached_property
    def _end_to_end(self) -> tuple[Array, Array]:
        """X and y of all the runs."""
        problems = [run.problem for run in self.distinct]
        X = np.concatenate([problem.X for problem in problems])
        return X, np.concatenate([problem.for_loop()[2] for problem in problems])
