"""Gradient descent from start to end: take a stretch of steps, see whether to stop, and go on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array, Weights, is_sparse, row_size, take_rows
from edulin.data.rows import penalty_for
from edulin.kernels.block import block, sparse_block
from edulin.training import budgets, fast
from edulin.training.line_search import searched_steps
from edulin.training.orders import Visits
from edulin.training.record import LogWriter, Record, replay, rows_for, steps_of
from edulin.training.run import Run
from edulin.training.schedules import Searched
from edulin.training.stopping import next_test, reason_to_stop, reason_when_flat

WIDEST_BLOCK = 300  # columns: with more, the loop already spends its time inside numpy


def descend(run: Run, advance: Callable[[int], object], kernels: bool = True) -> Record:
    """`advance` is told of the steps as they are taken."""
    budget = checked_budget(run)
    log, at_last_test, reason = LogWriter(run.start), run.start, None
    take = _searched(run) if isinstance(run.schedule, Searched) else _scheduled(run, kernels)
    while log.steps < budget and not reason:
        done, test = log.steps, next_test(run, log.steps)
        w, b, rows, rates, pulls = take(done, min(test, budget), *log.last)
        stop = done + len(rates)
        if stop == done:
            reason = reason_when_flat(run, w, b, done)
            break
        if not is_finite(run, w, b):
            _log_while_finite(run, log, rows, rates, pulls)
            reason = "diverged"
            break
        visits = run.order.visits_in(stop) - run.order.visits_in(done)
        log.add((w, b), visits, rows=rows, rates=rates, pulls=pulls)
        advance(stop - done)
        if stop == test:
            reason, at_last_test = reason_to_stop(run, at_last_test, w, b, stop), (w, b)
        if not reason and stop > budgets.most_recorded(run.order):
            raise budgets.too_long(budget, "The run did not end early. ")
    return Record(run, log.close(), reason or "budget")


Stretch = tuple[Array, Any, Array | None, Array, Array | None]  # w, b, rows, rates and pulls
Take = Callable[[int, int, Array, Any], Stretch]  # some of the steps from `done` up to `stop`


def _scheduled(run: Run, kernels: bool) -> Take:
    order, visits, compiled_loop = run.order, Visits(run.order, run.seed), fast.when_it_pays(run)

    def take(done: int, stop: int, w: Array, b: Any) -> Stretch:
        compiled = compiled_loop(done) if kernels else None
        stop = min(stop, done + (fast.stretch(run) if compiled else run.longest_stretch))
        rows = None if order.uses_all_rows else visits.rows(*map(order.visits_in, (done, stop)))
        rates = run.rates(done, stop, rows)
        if compiled and rows is not None:
            w, b, pulls = compiled.stochastic(rows, rates, run.bias_rates(rates), w, b)
            return w, b, rows, rates, pulls
        w, b, pulls_if_one_row = take_steps(run, done, rows, rates, w, b, kernels)
        return w, b, rows, rates, pulls_if_one_row

    return take


def _searched(run: Run) -> Take:
    steps = searched_steps(run.problem, *run.start, flat=1e-13 * run.optimum.scale)

    def take(done: int, stop: int, w: Array, b: Any) -> Stretch:
        lr, w, b = next(steps, (0.0, w, b))
        return w, b, None, np.array([lr] if lr else []), None

    return take


def checked_budget(run: Run) -> int:
    """A budget too large to record is refused at once, unless the run may stop early."""
    budget = run.most_steps
    if budget > budgets.most_recorded(run.order) and not run.settings.has_test:
        raise budgets.too_long(budget)
    return budget


def take_steps(
    run: Run, done: int, rows: Array | None, rates: Array, w: Array, b: Any, kernels: bool = True
) -> tuple[Array, Any, Array | None]:
    """The weights after a stretch of steps, and the pulls where each step has one row."""
    problem, X, w = run.problem, rows_for(run), w.copy()
    (pull, y), lam = problem.for_loop, penalty_for(X, problem.lam)
    if rows is None or not run.order.is_one_row:
        b = loop.batch(pull, X, y, w, b, lam, steps_of(run, done, rows, rates))
        return X.weights(w), b, None
    pulls = np.empty((len(rows), *problem.y.shape[1:]))
    plain = _first_for_block(run, rows, rates) if kernels else len(rows)
    b = loop.stochastic(
        pull, X, y, w, b, lam, steps_of(run, done, rows[:plain], rates[:plain]), pulls
    )
    w, rows, rates = X.weights(w), rows[plain:], rates[plain:]
    if len(rows):
        kernel, visited = (
            sparse_block if is_sparse(problem.X) else block,
            take_rows(problem.X, rows),
        )
        b = kernel(pull, visited, y[rows], w, b, lam, rates, run.bias_rates(rates), pulls[plain:])
    return w, b, pulls


def _first_for_block(run: Run, rows: Array, rates: Array) -> int:
    """The first of a stretch's steps that the block kernel takes. The loop takes those before."""
    problem = run.problem
    if is_sparse(problem.X):
        pays = problem.y.ndim > 1 and not np.ndim(problem.lam) and row_size(problem.X) <= 50
    else:
        pays = problem.X.shape[1] <= WIDEST_BLOCK and not problem.is_dual
    if not pays or len(rows) < 16 or overshoots(run, rows, rates):
        return len(rows)
    shrinks_by_half = rates * np.max(problem.lam, initial=0) > 0.5
    return int(np.flatnonzero(shrinks_by_half).max(initial=-1)) + 1


def overshoots(run: Run, rows: Array, rates: Array) -> bool:
    """Might a step overshoot? Only then do differences in rounding grow, so that only the loop
    itself gives what the loop gives."""
    curvature = run.problem.rule.max_curvature
    if not curvature or rates.max() * run.longest_row * curvature <= 2:
        return False
    return not (rates * run.lengths[rows]).max() * curvature <= 2


def is_finite(run: Run, w: Array, b: Any) -> bool:
    if np.vdot(w, w) + np.vdot(b, b) < 1e200:  # then no change of units makes them overflow
        return True
    w, b = run.space.back(w, b)
    return bool(np.isfinite(w).all() and np.isfinite(b).all())


def _log_while_finite(
    run: Run, log: LogWriter, rows: Array | None, rates: Array, pulls: Array | None
) -> None:
    """Take the stretch again, and keep the steps before the one that overflows."""
    X, w, count = rows_for(run), log.last[0].copy(), 0
    last: Weights = log.last
    for b in replay(run, X, w, last[1], steps_of(run, log.steps, rows, rates), pulls):
        if not is_finite(run, X.weights(w), b):
            break
        last, count = (X.weights(w), b), count + 1
    visits = run.order.visits_in(log.steps + count) - run.order.visits_in(log.steps)
    rows, pulls = (None if part is None else part[:visits] for part in (rows, pulls))
    log.add(last, visits, rows=rows, rates=rates[:count], pulls=pulls)
