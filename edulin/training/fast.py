"""When a run takes its steps in the compiled loop. Until one does, numba is not even imported."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from edulin.data.arrays import Array, is_sparse, row_size
from edulin.training.budgets import given_steps
from edulin.training.run import Run
from edulin.training.schedules import Constant

# Compiling takes about a second, which is what numpy takes for this many steps.
DENSE_STEPS, SPARSE_STEPS = 1_000_000, 150_000
Steps = Callable[[Array, Array, Array, Array, Any], tuple[Array, Any, Array]]


def when_it_pays(run: Run) -> Callable[[int], Steps | None]:
    """Gives the loop for the steps after that many visits, or None where numpy is to take them."""
    problem, settings = run.problem, run.settings
    is_simple = problem.row_weights is None and not problem.is_dual and not np.ndim(problem.lam)
    if not (is_simple and run.order.is_one_row and problem.y.ndim == 1):
        return lambda done: None
    if settings.steps_on_mistakes and not isinstance(run.schedule, Constant):
        return lambda done: None
    enough = SPARSE_STEPS if is_sparse(problem.X) else DENSE_STEPS
    # A run that may stop early has to prove itself long first.
    may_stop = settings.has_test or (settings.steps_on_mistakes and settings.epochs is None)
    planned = 0 if may_stop else given_steps(settings, run.order) or run.schedule.steps

    @cache
    def compiled() -> Steps | None:
        if not find_spec("numba"):
            return None
        from edulin.kernels.compiled import compile_steps

        take = compile_steps(problem.rule.pull, problem.X, settings.steps_on_mistakes)
        return take and (
            lambda y, rows, rates, w, b: take(
                y, w, b, problem.lam, rows, rates, run.bias_rates(rates)
            )
        )

    return lambda done: compiled() if max(done, planned) >= enough else None


def stretch(run: Run) -> int:
    """Steps between returns to Python, which sees Ctrl-C and moves the progress bar."""
    return max(min(run.order.n, 10**8 // row_size(run.problem.X)), run.longest_stretch)
