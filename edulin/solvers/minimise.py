"""The way to the minimum of a smooth loss: Newton's method if it is affordable, or else L-BFGS."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edulin.data.arrays import Array, Weights, dense, is_sparse
from edulin.data.scaling import Scaling, centred
from edulin.problem import Problem
from edulin.solvers.lasso import proximal_newton
from edulin.solvers.lbfgs import lbfgs
from edulin.solvers.linear import well_conditioned
from edulin.solvers.newton import Step, hessian_at, newton

MOST_UNKNOWNS = 4000  # of a Newton step, whose work grows as their cube
MOST_CELLS = 10_000_000  # of sparse X that is made dense


def suits_newton(problem: Problem, is_exact: bool = True) -> bool:
    """An exact answer is the minimum, or else word that there is none."""
    n, d = problem.X.shape
    unknowns = min(n, d) * problem.y[0].size
    if unknowns > MOST_UNKNOWNS or (is_sparse(problem.X) and n * d > MOST_CELLS):
        return False
    # Only Newton's method can tell that there is no minimum, and on a parabola it needs one step.
    must_tell = is_exact and not problem.is_penalised
    return problem.rule.quadratic or n * unknowns**2 <= (1e11 if must_tell else 3e8)


@dataclass(frozen=True, eq=False)
class Descent:
    """A problem in coordinates that suit its method."""

    problem: Problem
    scaling: Scaling
    start: Weights
    by_newton: bool
    hessian: Array | None = None  # at the start

    def steps(self) -> Iterator[Step]:
        if self.problem.l1:
            return proximal_newton(self.problem, *self.start)
        if self.by_newton:
            return newton(self.problem, *self.start, self.hessian)
        return lbfgs(self.problem, *self.start)

    def until(self, precision: float) -> Iterator[Step]:
        """The steps, until the fall in J that they predict is less than this."""
        recent = deque[float](maxlen=1 if self.by_newton else 3)  # L-BFGS's estimates are rough
        for step in self.steps():
            yield step
            recent.append(step.decrement)
            if len(recent) == recent.maxlen and sum(recent) < precision:
                return


def descent_for(problem: Problem, start: Weights | None = None, is_exact: bool = True) -> Descent:
    w, b = start or problem.zeros()
    if problem.l1 or not suits_newton(problem, is_exact):
        # Only centre: l1 is on the weights as they are, and L-BFGS rescales them itself.
        problem = problem.without_idle_rows()
        scaling = Scaling(problem.X, problem.lam)
        if problem.has_bias and problem.l1 and not is_sparse(problem.X):
            # One huge value would move a mean so far that the column's other values were lost.
            medians = np.median(problem.X[:: 1 + len(problem.X) // 100], axis=0)
            scaling = scaling.shifted(problem.X - medians, medians)
        elif problem.has_bias:
            scaling = centred(scaling)
        return Descent(
            replace(problem, X=scaling.X),
            scaling,
            scaling.forward(w, b),
            by_newton=bool(problem.l1),
        )
    problem = replace(problem, X=dense(problem.X))
    if (problem.is_penalised or not is_exact) and not (w.any() or np.count_nonzero(b)):
        w, b = _from_a_sample(problem)
    problem, scaling, H = well_conditioned(problem, (w, b))
    return Descent(problem, scaling, scaling.forward(w, b), True, H)


def _from_a_sample(problem: Problem) -> Weights:
    """Where there are very many rows, solving a few of them first saves most of the steps."""
    (n, d), zeros = problem.X.shape, problem.zeros()
    if n < 20_000 or n < 500 * d or problem.row_weights is not None:
        return zeros
    rows = np.linspace(0, n - 1, n // 12).astype(np.intp)
    sample = replace(problem, X=problem.X[rows], y=problem.y[rows])
    descent = descent_for(sample, is_exact=False)
    *_, last = descent.until(1e-3)
    # Its Hessian is good enough for one step on all the rows.
    step = next(newton(problem, *descent.scaling.back(last.w, last.b), hessian_at(sample, last.s)))
    # The sample may have missed an outlier that these weights put far on the wrong side.
    return (step.w, step.b) if problem.margins(step.s).min() > -15 else zeros
