"""Can a perceptron ever finish on these data?"""

from dataclasses import replace
from itertools import islice

import numpy as np

from edulin.problem import Problem
from edulin.solvers import newton
from edulin.solvers.lbfgs import lbfgs

QUICK = 5_000_000  # operations for each of Newton's steps


def separable_if_quick(problem: Problem) -> bool | None:
    """Whether a line separates the data, or None where finding out would be slow.

    If no line separates a sample of the rows, none separates them all.
    """
    n, d = problem.X.shape
    unknowns = (d + 1) * problem.y[0].size
    size = QUICK // (unknowns * (unknowns + 20))
    if n <= size:
        return newton.separating_line(problem) is not None
    if size < 2 * unknowns or problem.row_weights is not None:
        return None
    rows = np.linspace(0, n - 1, min(size, 2000)).astype(int)
    sample = replace(problem, X=problem.X[rows], y=problem.y[rows])
    return False if newton.separating_line(sample) is None else None


def is_hopeless(problem: Problem) -> bool:
    """Does no line separate the data? On large data the answer is an estimate.

    If a line does, the logistic loss falls towards 0, and each step of L-BFGS takes a good share of
    what is left. If none does, the steps become small while the loss stays above 0.
    """
    problem = problem.without_idle_rows()
    separable = separable_if_quick(problem)
    if separable is not None or problem.is_dual:
        return separable is False
    smooth = replace(problem, rule=newton.smooth_rule(problem.rule))
    falls = []
    for step in islice(lbfgs(smooth, *smooth.zeros()), 50):
        if newton.separates(smooth, step):
            break
        falls.append(step.decrement)
        if len(falls) >= 3 and sum(falls[-3:]) < smooth.objective(step.w, step.b, step.s) / 20:
            return True
    return False
