"""Faster ways to take the steps of `loop.stochastic`. Homework needs none of them.

block      long runs: solve for a block of steps at once
compiled   very long runs: the loop itself, compiled by numba
lockstep   many runs: the loop itself, with an array in place of each number

A kernel takes a stretch of steps and gives what the loop would give. Or it declines, and then the
loop takes them.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np

from edulin import rules
from edulin.data.arrays import Array, Numbers, is_sparse
from edulin.data.ties import smallest_score
from edulin.kernels import block
from edulin.options.budgets import Budget
from edulin.options.orders import Order
from edulin.options.settings import Settings
from edulin.problem import Problem

LONG = 20_000  # steps, from which the block kernel is used
# Compiling takes about a second, which is what numpy takes for this many steps.
VERY_LONG, VERY_LONG_IF_SPARSE = 1_000_000, 150_000


class Taken(NamedTuple):
    scores: Array  # of each step's row
    pulls: Array
    w: Array  # after the last step
    b: Numbers


# From the steps done so far, the next rows and their rates, the cap on the bias' rate, w and b.
Kernel = Callable[[int, Array, Array, float, Array, Numbers], Taken | None]


def for_long_run(
    settings: Settings, problem: Problem, order: Order, budget: Budget
) -> Kernel | None:
    """The kernel for a run that may be long. It declines until the run has shown that it is."""
    on_mistakes = settings.steps_on_mistakes
    if budget.steps < LONG or not order.is_one_row or order.name == "first" or problem.is_dual:
        return None
    if on_mistakes and (callable(settings.lr) or problem.rule.many_classes):
        return None
    planned = planned_steps(settings, order, budget)
    # The perceptron's loop scores many rows at once already. A block beats it only for many runs.
    suits_block = block.suits(problem) and (problem.y.ndim > 1 or not on_mistakes)

    # A kernel cannot stop to work out a score near a tie, so its steps are then thrown away.
    # On texts that would be every pass. There it takes a score that is surely 0 on paper as 0.
    zero = 0.0
    if on_mistakes and is_sparse(problem.X):
        weights = problem.weighted(np.ones(order.n))
        zero = smallest_score(problem.X, settings.schedule(1) * weights[weights > 0].min())

    def take(
        done: int, rows: Array, rates: Array, bias_cap: float, w: Array, b: Numbers
    ) -> Taken | None:
        length = max(planned, 10 * done if on_mistakes else done)  # an update takes many visits
        if compiled := compiler_for(problem, length):
            steps = compiled.steps
        elif length >= LONG and suits_block and block.can_take(problem, rows, rates):
            steps = block.steps
        else:
            return None
        taken = Taken(*steps(problem, rows, rates, np.minimum(rates, bias_cap), w, b, zero))
        if zero:
            taken.scores[abs(taken.scores) <= zero] = 0
        return taken

    return take


def planned_steps(settings: Settings, order: Order, budget: Budget) -> int:
    """How many visits a run can be expected to make before it has the chance to stop."""
    if settings.steps_on_mistakes:
        return min(settings.epochs or 0, 10) * order.n
    if settings.has_test:
        return 0
    return settings.schedule.first_round if budget.kind == "optimum" else budget.steps


def compiler_for(problem: Problem, steps: int) -> ModuleType | None:
    """`kernels.compiled`, if it can take so many steps on this problem and they repay compiling."""
    is_ours = getattr(problem.rule.pull, "__module__", None) == rules.__name__
    if not is_ours or problem.y.ndim > 1 or np.ndim(problem.lam):
        return None
    is_very_long = steps >= (VERY_LONG_IF_SPARSE if is_sparse(problem.X) else VERY_LONG)
    return _compiled() if is_very_long else None


@cache
def _compiled() -> ModuleType | None:
    """None if numba is missing, cannot be imported or is switched off."""
    try:
        import numba
    except ImportError:
        return None
    if numba.config.DISABLE_JIT:
        return None
    from edulin.kernels import compiled

    return compiled
