"""Can a perceptron ever finish on these data?"""

from dataclasses import replace
from itertools import islice

import numpy as np

from edulin.problem import Problem
from edulin.solvers.lbfgs import lbfgs
from edulin.solvers.newton import separates, separating_line, smooth_rule

QUICK = 5_000_000  # operations for each of Newton's steps


def separable_if_quick(problem: Problem) -> bool | None:
    """Whether a line separates the data, or None where finding out would be slow.

    If no line separates a sample of the rows, none separates them all.
    """
    n, d = problem.X.shape
    unknowns = (d + 1) * problem.y[0].size
    size = QUICK // (unknowns * (unknowns + 20))
    if n <= size:
        return separating_line(problem) is not None
    if size < 2 * unknowns or problem.row_weights is not None:
        return None
    rows = np.linspace(0, n - 1, min(size, 2000)).astype(int)
    sample = replace(problem, X=problem.X[rows], y=problem.y[rows])
    return False if separating_line(sample) is None else None


@np.errstate(all="ignore")
def is_hopeless(problem: Problem) -> bool:
    """Does no line separate the data? On large data the answer is a well-founded guess.

    If a line does, the logistic loss falls towards 0, and each of L-BFGS's steps promises a good
    share of what is left. If none does, the promises dwindle while the loss stays.
    """
    separable = separable_if_quick(problem.without_idle_rows())
    if separable is not None or problem.is_dual:
        return separable is False
    smooth = replace(problem.without_idle_rows(), rule=smooth_rule(problem.rule))
    promises = []
    for step in islice(lbfgs(smooth, *smooth.zeros()), 50):
        if separates(smooth, step):
            break
        promises.append(step.decrement)
        J = smooth.objective(step.w, step.b, step.s)
        if len(promises) >= 3 and sum(promises[-3:]) < J / 20:
            return True
    return False
