"""Take many runs to their end side by side, on the lockstep kernel.

Each gets just the weights that the plain loop would give it alone. So a run that meets anything
unusual, such as overflow, is simply left out here, and taken again on its own.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from edulin import loop
from edulin.data.arrays import Array, Weights, is_sparse
from edulin.data.rows import Rows, rows_of
from edulin.data.ties import Ties
from edulin.experiments.group import Group
from edulin.kernels import lockstep
from edulin.training import budgets
from edulin.training.curves import for_each
from edulin.training.descent import checked_budget, overshoots, take_steps
from edulin.training.diagnosis import Trouble, only_a_rise_is_trouble, trouble_of
from edulin.training.perceptron import separates
from edulin.training.run import Outcome
from edulin.training.schedules import Constant, Searched
from edulin.training.stopping import next_test, reason_to_stop

Ends = dict[int, tuple[Outcome, Trouble | None]]  # by the run's number
Watch = Callable[[Array, Array, Array], object]  # sees the numbers, w and b of runs that just moved
FEWEST, FEWEST_PERCEPTRONS = 12, 48  # with fewer runs, the kernels for one run are faster


@np.errstate(all="ignore")
def go_together(group: Group, watch: Watch | None = None) -> Ends:
    """The ends of as many of the runs as lockstep suits."""
    run = group.runs[0]
    if run.order.name == "first" or isinstance(run.schedule, Searched):
        return {}
    if run.problem.rule.many_classes or run.problem.is_dual:
        return {}
    if run.settings.steps_on_mistakes:
        suits = isinstance(run.schedule, Constant) and not is_sparse(run.problem.X)
        return _correct_mistakes(group, watch) if suits else {}
    if is_sparse(run.problem.X):  # the runs must be as the classes of one problem are
        same_steps = group.shares_schedule and not group.visits.shape and run.order.is_one_row
        same_rows = len(group.each(lambda run: run.space)) == 1 and run.data.row_weights is None
        return _descend(group) if same_steps and same_rows and len(group.runs) > 2 else {}
    return _descend(group) if len(group.runs) >= (FEWEST if run.order.is_one_row else 3) else {}


def _descend(group: Group) -> Ends:
    everyone, run, ends = group, group.runs[0], dict[int, Outcome]()
    budget, done = checked_budget(run), 0
    w, b = before = group.starts()
    while len(group.runs) and done < min(budget, budgets.most_recorded(run.order)):
        test, longest = next_test(run, done), run.longest_stretch
        if not is_sparse(run.problem.X):
            longest = group.longest_stretch
        stop = min(done + longest, test, budget)
        (w, b), done = _take_steps(group, done, stop, w, b), stop

        going = np.maximum(abs(w).max(axis=1, initial=0), abs(b)) < 1e150
        for r in np.flatnonzero(going).tolist() if done in (test, budget) else ():
            was = before[0][r], before[1][r]
            reason = reason_to_stop(group.runs[r], was, w[r], b[r], done) if done == test else None
            if reason or done == budget:
                ends[group.numbers[r]] = Outcome(w[r].copy(), b[r], done, reason or "budget")
                going[r] = False
        before = (w, b) if done == test else before
        if not going.all():
            group, w, b, before = (
                group.only(going),
                w[going],
                b[going],
                (before[0][going], before[1][going]),
            )
    return _judged(everyone, ends)


def _take_steps(group: Group, done: int, stop: int, w: Array, b: Array) -> tuple[Array, Array]:
    run, order = group.runs[0], group.runs[0].order
    edges, pull, lam = order.edges(done, stop), run.problem.for_loop[0], group.lam
    rows = None if order.uses_all_rows else group.visits.rows(int(edges[0]), int(edges[-1]))
    rates = group.rates(done, stop, rows)
    if rows is not None and is_sparse(run.problem.X):
        return _as_classes(group, done, rows, rates, w, b)
    X: Rows
    steps = zip(range(stop - done), rates, run.bias_rates(rates), strict=True)
    if rows is None:
        X, w = lockstep.BatchPerRun(group.X, None), w.copy()
        return w, loop.batch(lockstep.by_run(pull), X, [group.y.T] * len(rates), w, b, lam, steps)
    y = group.y.take(group.places(rows, len(group.y)))
    if not order.is_one_row:
        cuts = edges[1:-1] - edges[0]
        X, w = (
            lockstep.BatchPerRun(group.X, np.split(group.places(rows, len(group.X)), cuts)),
            w.copy(),
        )
        return w, loop.batch(lockstep.by_run(pull), X, np.split(y, cuts), w, b, lam, steps)
    X, w = lockstep.RowPerRun(group.X, group.places(rows, len(group.X))), w.copy()
    return w, loop.stochastic(pull, X, y, w, b, lam, steps, np.empty((len(y), len(w))))


def _as_classes(group: Group, done: int, rows: Array, rates: Array, w: Array, b: Array) -> Weights:
    """Runs on sparse rows that differ only in targets, as one run with an axis for classes."""
    run = group.runs[0]
    if overshoots(run, rows, rates):  # that rounds differently, so leave them to go alone
        return w * np.nan, b
    y = np.ascontiguousarray(np.broadcast_to(group.y, (len(w), run.order.n)).T)
    return take_steps(replace(run, problem=replace(run.problem, y=y)), done, rows, rates, w, b)[:2]


def _judged(group: Group, ends: dict[int, Outcome]) -> Ends:
    """Where the only possible trouble is a rise in J, one product clears all the healthy runs."""
    run, healthy = group.runs[0], set()
    if group.all_alike and ends and only_a_rise_is_trouble(run):
        w, b = (
            np.array([end.w for end in ends.values()]),
            np.array([end.b for end in ends.values()]),
        )
        losses = for_each([(w, b)], run.problem, run.problem.objective)
        healthy = set(np.array(list(ends))[losses <= run.problem.objective(*run.start)].tolist())
    judged: Ends = {}
    for number, run in zip(group.numbers.tolist(), group.runs, strict=True):
        if end := ends.get(number):
            trouble = None if number in healthy else trouble_of(run, end)
            judged[number] = (
                end._replace(reason="diverged") if trouble is Trouble.DIVERGED else end,
                trouble,
            )
    return judged


def _correct_mistakes(group: Group, watch: Watch | None) -> Ends:
    run, n, ends = group.runs[0], group.runs[0].order.n, Ends()
    most_visits, (w, b) = run.most_visits, group.starts()
    budget = np.array([run.most_steps for run in group.runs], np.int64)
    left = budget.copy()
    seen = checked = 0
    while len(group.runs) >= FEWEST_PERCEPTRONS and seen < most_visits:
        stop = min(seen + min(max(seen, n, 16), group.longest_stretch), most_visits)
        peaks = np.array(group.each(lambda r: r.ties.peaks))
        ties = Ties(np.array(group.each(lambda r: r.ties.lr)), peaks, peaks)
        b, seen = _visit(group, group.visits.rows(seen, stop), w, b, left, ties, watch), stop

        going = np.isfinite(ties.error(w, b, 0))
        if budget[0] > budgets.MOST_STEPS:  # a run on its own sees whether it can ever end
            going &= budget - left <= 10_000
        spent = (left == 0) | (seen == most_visits)
        if spent.any() or seen - checked >= n:
            separated, checked, tidy = _separated(group, w, b), seen, ties.tidy(w, b)
            for r in np.flatnonzero(going & (separated | spent)).tolist():
                reason, trouble = (
                    ("separated", None) if separated[r] else ("budget", Trouble.UNSEPARATED)
                )
                ends[group.numbers[r]] = (
                    Outcome(tidy[0][r], tidy[1][r], int(budget[r] - left[r]), reason),
                    trouble,
                )
                going[r] = False
        if not going.all():
            group, w, b = group.only(going), w[going], b[going]
            budget, left = budget[going], left[going]
    return ends


def _visit(
    group: Group, rows: Array, w: Array, b: Array, left: Array, ties: Ties, watch: Watch | None
) -> Array:
    run, own_rows = group.runs[0], np.broadcast_to(rows.T, (len(w), len(rows)))
    X = lockstep.RowPerRun(group.X, group.places(rows, len(group.X)))
    y = group.y.take(group.places(rows, len(group.y)))

    def exact_score(t: int, r: int, b: Array) -> Any:
        return group.runs[r].ties.score(
            rows_of(group.runs[r].problem.X), own_rows[r, t], w[r], b[r]
        )

    def moved(which: Array, w: Array, b: Array) -> None:
        if watch and which.any():
            watch(group.numbers[which], *(part[which] for part in ties.tidy(w, b)))

    lrs = group.each(lambda run: run.schedule(1))
    lr = np.array(lrs) if len(lrs) > 1 else lrs[0]
    rates, error = (lr, run.bias_rates(lr)), ties.error(w, b, len(rows))
    return lockstep.perceptrons(
        run.problem.for_loop[0],
        X,
        y,
        w,
        b,
        rates,
        left,
        error,
        exact_score,
        moved if watch else None,
    )


def _separated(group: Group, w: Array, b: Array) -> Array:
    if group.all_alike:
        return np.asarray(separates(group.runs[0].problem, group.runs[0].ties, w, b))
    return np.array(
        [separates(run.problem, run.ties, w[r], b[r]) for r, run in enumerate(group.runs)]
    )
