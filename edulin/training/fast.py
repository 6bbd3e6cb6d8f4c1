"""When a run takes its steps in the compiled loop. Until one does, numba is not even imported."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from edulin.data.arrays import is_sparse, row_size
from edulin.training.budgets import given_steps
from edulin.training.run import Run
from edulin.training.schedules import Constant

if TYPE_CHECKING:
    from edulin.kernels.compiled import Compiled

# Compiling takes about a second, which is what numpy takes for this many steps.
DENSE_STEPS, SPARSE_STEPS = 1_000_000, 150_000


def when_it_pays(run: Run) -> "Callable[[int], Compiled | None]":
    """Gives the loop for the steps after that many, or None where numpy is to take them."""
    problem, settings = run.problem, run.settings
    if not run.order.is_one_row or problem.is_dual or np.ndim(problem.lam):
        return lambda done: None
    if settings.steps_on_mistakes and not isinstance(run.schedule, Constant):
        return lambda done: None
    enough = SPARSE_STEPS if is_sparse(problem.X) else DENSE_STEPS
    if problem.y.ndim > 1 and not settings.steps_on_mistakes:  # many classes are slow to compile
        enough *= 3
    # A run that may stop early has to prove itself long first.
    may_stop = settings.has_test or (settings.steps_on_mistakes and settings.epochs is None)
    planned = 0 if may_stop else given_steps(settings, run.order) or run.schedule.steps

    @cache
    def compiled() -> "Compiled | None":
        if not find_spec("numba"):
            return None
        from edulin.kernels.compiled import compiled_for

        return compiled_for(problem)

    return lambda done: compiled() if max(done, planned) >= enough else None


def perceptron_work(updates: int, visits: int) -> int:
    """In steps of descent that take numpy as long. The scan passes quickly over right rows."""
    return 3 * updates + visits // 25


def stretch(run: Run) -> int:
    """Steps between returns to Python, which sees Ctrl-C and moves the progress bar."""
    numbers_each = row_size(run.problem.X) * run.problem.y[0].size
    return max(min(run.order.n, 10**8 // numbers_each), run.longest_stretch)
