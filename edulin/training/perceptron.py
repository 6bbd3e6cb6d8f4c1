"""The perceptron from start to end: visit rows until none is a mistake or the budget is spent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array, take_rows
from edulin.data.rows import GramRows, rows_of
from edulin.data.ties import Ties
from edulin.kernels.scan import scan
from edulin.loop import Update
from edulin.problem import Problem
from edulin.training import budgets, fast
from edulin.training.orders import Visits
from edulin.training.record import LogWriter, Record
from edulin.training.run import Run
from edulin.training.schedules import Constant
from edulin.training.separability import separable_if_quick


def correct_mistakes(run: Run, advance: Callable[[int], object]) -> Record:
    """`advance` is told of the updates as they are made."""
    problem, order, n = run.problem, run.order, run.order.n
    budget, most_visits = run.steps_in_any_case, run.most_visits
    visits, log = Visits(order, run.seed), LogWriter(run.start)
    compiled_loop = fast.when_it_pays(run)
    from_the_top = order.name == "first"  # after each update, begin again at row 0
    seen, last_news, length = 0, 0, 512

    while log.steps < budget and seen < most_visits:
        # Visit a stretch of rows.
        compiled = None if from_the_top else compiled_loop(fast.perceptron_work(log.steps, seen))
        length = fast.stretch(run) if compiled else min(2 * length, 4 * run.longest_stretch)
        stop = min(seen + (n if from_the_top else length), most_visits)
        rows = np.arange(stop - seen) if from_the_top else visits.rows(seen, stop)
        done, most = log.steps, 1 if from_the_top else budget - log.steps
        if compiled:
            w, b, updates = _compiled_stretch(run, compiled, rows, seen, *log.last, most)
        else:
            w, b, updates = _scanned_stretch(run, rows, seen, done, *log.last, most)
        if not np.isfinite(run.ties.error(w, b, 0)).all():  # the scores overflow
            return Record(run, log.close(), "diverged")
        if count := len(updates["visits"]):
            log.add((w, b), count, **updates)
            last_news = int(updates["visits"][-1]) + 1
            advance(count)
            _require_an_end(run, min(budget, most_visits), done, log.steps)
        seen = last_news if count == most else stop
        if log.steps == budget:
            budget = run.most_steps  # which may be more, but takes some work to find out

        # After n visits without a mistake, see whether any is left.
        if seen - last_news >= n:
            if separates(problem, run.ties, w, b):
                return Record(run, log.close(), "separated")
            last_news = seen
    if separates(problem, run.ties, *log.last):
        return Record(run, log.close(), "separated")
    if "max_iter" in run.settings.picked:  # a hopeless run had less than the usual budget
        run = replace(run, settings=replace(run.settings, max_iter=run.most_steps))
    return Record(run, log.close(), "budget")


Stretch = tuple[Array, Any, dict[str, Array]]  # the weights after it, and its part of the log


def _scanned_stretch(
    run: Run, rows: Array, seen: int, done: int, w: Array, b: Any, most: int
) -> Stretch:
    (pull, y), X = run.problem.for_loop, take_rows(run.problem.X, rows)
    visited = rows_of(X) if not run.problem.is_dual else _VisitedGramRows(X, rows)
    w, updates = w.copy(), list[Update]()
    b = scan(pull, visited, y[rows], w, b, seen, _rates_after(run, done), run.ties, updates, most)
    at, rates, pulls = zip(*updates, strict=True) if updates else ((), (), ())
    visits = np.array(at, np.int64)
    log = {"visits": visits, "rows": rows[(visits - seen).astype(np.intp)]}
    return w, b, log | {"rates": np.array(rates, float), "pulls": np.array(pulls, float)}


def _compiled_stretch(
    run: Run, compiled: Any, rows: Array, seen: int, w: Array, b: Any, most: int
) -> Stretch:
    rates = _rates_after(run, 0)(1)
    w, b, at, pulls = compiled.perceptron(rows, rates, w, b, run.ties, most)
    log = {"visits": seen + at, "rows": rows[at]}
    return w, b, log | {"rates": np.full(len(at), rates[0]), "pulls": pulls}


class _VisitedGramRows(GramRows):
    """Some rows of the Gram matrix. The t-th of them is row numbers[t], and adds to that weight."""

    def __init__(self, X: Array, numbers: Array) -> None:
        super().__init__(X)
        self.numbers = numbers

    def add(self, w: Array, keep: Any, gain: Any, i: int) -> None:
        super().add(w, keep, gain, self.numbers[i])


def _rates_after(run: Run, done: int) -> Callable[[int], tuple[float, float]]:
    """The function that gives lr and the bias' lr for the k-th update after that many."""
    schedule, has_bias = run.schedule, run.data.has_bias
    if isinstance(schedule, Constant):
        both = schedule.lr, schedule.lr * has_bias
        return lambda k: both
    return lambda k: (lr := schedule(done + k), lr * has_bias)


def separates(problem: Problem, ties: Ties, w: Array, b: Any) -> Any:
    """Does no row pull? With a first axis for many models, an answer for each."""
    s = problem.exact_scores(*ties.tidy(w, b), longest=float(np.linalg.norm(ties.peaks)))
    pulls = problem.weighted(problem.rule.pull(s, problem.targets(s)))
    return ~pulls.any(axis=(0, -1)[: problem.y.ndim])


def _require_an_end(run: Run, budget: int, before: int, steps: int) -> None:
    """A budget too large to record is fine only if the perceptron separates the data."""
    if budget <= budgets.MOST_STEPS:
        return
    if before <= 10_000 < steps and separable_if_quick(run.problem) is False:
        raise budgets.too_long(
            budget, "No line separates these data, so the run cannot end early. "
        )
    if steps > budgets.MOST_STEPS:
        raise budgets.too_long(budget, "The run did not end early. ")
