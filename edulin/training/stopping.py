"""When gradient descent stops before its budget is spent."""

from typing import Any

import numpy as np

from edulin.data.arrays import Array, Weights
from edulin.solvers.optimum import is_quick
from edulin.training import budgets
from edulin.training.picks import HUGE
from edulin.training.run import Run


def seeks_optimum(run: Run) -> bool:
    """Given no budget or test, Pegasos and a picked run go on until they are near it."""
    free = budgets.given_steps(run.settings, run.order) is None and not run.settings.has_test
    return free and run.schedule.steps > 0


def next_test(run: Run, done: int) -> int:
    """The step after which `reason_to_stop` is next to be asked."""
    if run.settings.has_test:
        return (done // run.order.steps_per_pass + 1) * run.order.steps_per_pass
    return run.schedule.end_of_round(done) if seeks_optimum(run) else budgets.ENDLESS


def reason_to_stop(run: Run, before: Weights, w: Array, b: Any, steps: int) -> str | None:
    """`before` is the weights at the test before this one."""
    settings = run.settings
    if settings.target_loss is not None and run.problem.objective(w, b) < settings.target_loss:
        return "target_loss"
    if settings.tol:
        move, bias_move = run.space.back(w - before[0], b - before[1])
        if np.sqrt(np.vdot(move, move) + np.vdot(bias_move, bias_move)) < settings.tol:
            return "tolerance"
    return "tolerance" if seeks_optimum(run) and is_near(run, w, b, steps) else None


def is_near(run: Run, w: Array, b: Any, steps: int) -> bool:
    """Near the optimum, and no worse than the start, unless the start is the optimum."""
    near = min(_nearness(run, steps), furthest(run))
    s = run.problem.scores(w, b)
    scale, J = run.optimum.scale, run.problem.objective(w, b, s)
    if run.problem.rule.classifies:  # where there is little to learn, small scores decide the signs
        scale = np.clip(4 * (scale - J), scale / 20, scale)
    enough, rise = near * scale, J - run.problem.objective(*run.start)
    if not rise <= 1e-3 * enough:
        return False
    # On data that a line barely separates, J creeps on towards 0 long after the score is final.
    settles = near == furthest(run) and run.problem.rule.classifies and not run.settings.lam
    if settles and run.problem.row_weights is None and run.problem.error_rate(s) <= 0.02:
        return True
    return run.optimum.distance(w, b, enough) <= enough


def _nearness(run: Run, steps: int) -> float:
    """How near is near, as a share of the J of knowing nothing."""
    n, d = run.problem.X.shape
    if run.problem.X.size >= HUGE and not run.order.uses_all_rows:
        return furthest(run)
    if d <= n and is_quick(run.problem):
        return run.schedule.near(steps)
    return max(run.schedule.near(steps), d / (2 * n))  # this last part of J only fits the noise


def reason_when_flat(run: Run, w: Array, b: Any, steps: int) -> str:
    """A line search stops where J is flat, which need not be at its least."""
    is_short = seeks_optimum(run) and not is_near(run, w, b, steps)
    return "budget" if is_short or run.settings.target_loss is not None else "tolerance"


def furthest(run: Run) -> float:
    """The most that `Schedule.near` may be. For regression it is the same share of R²."""
    return 0.05 if run.problem.rule.classifies else 0.015
