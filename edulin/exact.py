"""The exact minimisers of J = mean loss + (lam/2)·‖w‖²: where the trainers are heading."""

from typing import Any

import numpy as np

from edulin import rules
from edulin.data.advice import Message, option
from edulin.data.arrays import Array, dense, is_sparse
from edulin.data.inputs import Data, read_data
from edulin.data.values import number
from edulin.model import Model, Problem
from edulin.rules import Rule
from edulin.solvers import svm
from edulin.solvers.linear import least_squares, well_conditioned
from edulin.solvers.newton import newton, runs_off, separates
from edulin.solvers.optimum import Optimum
from edulin.trace import Trace
from edulin.training.orders import Order
from edulin.training.record import Log, Record
from edulin.training.run import Run
from edulin.training.schedules import Constant
from edulin.training.settings import Settings
from edulin.training.signatures import documented, methods_of

MOST_COLUMNS = 4000  # the work grows as d³
MOST_CELLS = 100_000_000  # of sparse X, which is made dense
PENALISE = Message(" such as ", option("lam", 0.01), ".")


def read_problem(
    rule: Rule, X: Any, y: Any, lam: float, fit_intercept: bool | None, instead: str
) -> tuple[Data, Problem]:
    lam, data = number("lam", lam), read_data(X, y, rule.classifies, fit_intercept)
    n, d = data.shape
    if d > MOST_COLUMNS or (is_sparse(data.X) and n * d > MOST_CELLS):
        raise ValueError(
            f"X is {n:,} x {d:,}. Exact answers are limited to {MOST_COLUMNS:,} columns, and for "
            f"sparse X to {MOST_CELLS:,} cells. Use {instead}."
        )
    return data, Problem(rule, dense(data.X), data.y, lam, data.has_bias)


def _require_both_classes(data: Data) -> None:
    if data.has_bias and abs(data.y.sum()) == len(data.y):
        raise ValueError("y has only one class, so no bias is the best. Give examples of both.")


@documented
def solve_regression(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> Model:
    """Least squares in closed form: set the gradient of J to zero.

        (XᵀX/n + lam·I)·w = Xᵀy/n

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a number for each row.

    Returns:
        A `Model`. Of many equally good weights, it has the shortest.

    >>> solve_regression([[1, 2], [2, 4], [3, 6]], [2, 4, 6]).w
    array([0.4, 0.8])
    """
    data, problem = read_problem(rules.squared, X, y, lam, fit_intercept, "train_regression")
    with np.errstate(all="ignore"):
        w, b = least_squares(problem)
    return Model.of(*data.schema.put_back_bias(w, b), rules.squared, data.schema)


@documented
def solve_logistic(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> Trace:
    """Logistic regression by Newton's method, from zero. A step that would raise J is halved.

        (w, b) ← (w, b) − inverse(Hessian of J)·(gradient of J)

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.

    Returns:
        A `Trace` of Newton's steps. With lam=0, separable data have no minimum and are refused.

    >>> solve_logistic([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]).predict_proba([1]).round(3)
    array([[0.333, 0.667]])
    """
    data, problem = read_problem(rules.logistic, X, y, lam, fit_intercept, "train_logistic")
    _require_both_classes(data)
    with np.errstate(all="ignore"):
        problem, space, H = well_conditioned(problem)
        path, rates = [(np.zeros(len(H) - 1), 0.0)], []
        for step in newton(problem, *path[0], H):
            if not lam and ((apart := separates(problem, step)) or runs_off(problem, step)):
                but = "" if apart else " (but for rows that lie on the line)"
                words = (
                    f"These data are linearly separable{but}, so the logistic loss has no minimum: "
                    "it keeps falling as the weights grow. Pass a penalty,"
                )
                raise ValueError(Message(words, PENALISE))
            path.append((step.w, step.b))
            rates.append(step.rate)
    settings, n = (
        Settings(
            SOLVERS[solve_logistic],
            lam=float(lam),
            fit_intercept=None if data.schema.ones is not None else data.has_bias,
        ),
        len(data.y),
    )
    run = Run(
        settings, data, space, problem, Optimum(problem), Order("all", n, n), Constant(1), path[0]
    )
    return Trace(Record(run, Log(np.array(rates), dict(enumerate(path))), "tolerance"))


class ExactSVM(Model):
    """A `Model` with its dual solution: w = Σ alpha·y·x."""

    alpha: Array  # for every row
    support: Array  # the numbers of the rows whose alpha is above 0


@documented
def solve_svm(X: Any, y: Any, lam: float = 0, *, fit_intercept: bool | None = None) -> ExactSVM:
    """The exact SVM.

        minimise ½‖w‖² + C·Σ max(0, 1 − y·s)    with s = w·x + b and C = 1/(n·lam)

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.
        lam: the penalty. 0 is the hard margin, which inseparable data do not have.

    Returns:
        A `Model` with the dual solution `alpha`, and the rows of its `support` vectors.

    >>> svm = solve_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> svm, svm.alpha
    (Model(w=(0.5, 0.5), b=-2, rule='hinge'), array([0.25, 0.  , 0.25]))
    """
    data, problem = read_problem(rules.hinge, X, y, lam, fit_intercept, "train_svm")
    _require_both_classes(data)
    found = svm.soft_margin(problem) if lam else svm.hard_margin(problem)
    if found is None:
        words = "No line separates these data, so there is no hard margin. "
        raise ValueError(Message(words, "Pass a penalty for a soft one,", PENALISE))
    weights, alpha = found
    w, b = data.schema.put_back_bias(*weights)
    return ExactSVM.of(w, b, rules.hinge, data.schema, alpha=alpha, support=np.flatnonzero(alpha))


SOLVERS = methods_of(
    (solve_regression, "Least squares", rules.squared, "newton", 1),
    (solve_logistic, "Logistic regression (Newton's method)", rules.logistic, "newton", 500),
    (solve_svm, "Exact SVM", rules.hinge, "newton", 200),
)
