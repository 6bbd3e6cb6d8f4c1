"""The trainers. Each names its rule (see `edulin.rules`) and what one step is.

Give `lr` and you get the book's rule, verbatim, on your data. Leave it out and edulin picks
the settings; `print(trace)` says which.

All take `max_iter` or `epochs`, `fit_intercept`, `w_init`, `b_init`, `standardize`, `seed` and
`progress`. All but the perceptron take `tol`, `target_loss` and `precondition`. Rows are drawn
in the order "random" unless you give another.
"""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edulin import rules
from edulin.rules import Rule
from edulin.trace import Trace
from edulin.training.driver import train
from edulin.training.schedules import Rate
from edulin.training.settings import DescentOptions, Method, Options

PERCEPTRON = Method("Perceptron", rules.perceptron, "update")
LOGISTIC = Method("Logistic regression (batch)", rules.logistic, "pass")
LOGISTIC_SGD = Method("Logistic regression (stochastic)", rules.logistic, "visit")
SVM = Method("Linear SVM", rules.hinge, "visit", default_steps=5000)
REGRESSION = Method("Delta rule (batch)", rules.squared, "pass")
REGRESSION_SGD = Method("Delta rule (stochastic)", rules.squared, "visit")


def train_perceptron(
    X: Any,
    y: Any,
    lr: Rate = 1.0,
    *,
    order: ArrayLike = "random",
    ties: str = "mistake",
    **options: Unpack[Options],
) -> Trace:
    """On a row with y·s ≤ 0, w ← w + lr·y·x. Stop when there is none. A step is one update.

    `order` is "random", "cyclic", "shuffle", "shuffle_once", "first", or row numbers.
    `ties` says what a score of 0 is: a "mistake", "positive" or "negative".

    >>> trace = train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1], order="cyclic")
    >>> trace.w, trace.b, trace.steps
    (array([1., 1.]), -3.0, 7)
    """
    return train(PERCEPTRON, X, y, dict(options, lr=lr, order=order, ties=ties))


def train_logistic(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    reduction: str = "sum",
    lam: float | None = None,
    **options: Unpack[DescentOptions],
) -> Trace:
    """w ← w + lr·Σ y·x / (1 + exp(y·s)). A step is one pass; `reduction="mean"` averages it.

    >>> train_logistic([[1], [-1]], [1, -1], lr=1, reduction="mean", max_iter=1).w
    array([0.5])
    """
    return train(LOGISTIC, X, y, dict(options, lr=lr, reduction=reduction, lam=lam))


def train_logistic_sgd(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    lam: float | None = None,
    **options: Unpack[DescentOptions],
) -> Trace:
    """w ← w + lr·y·x / (1 + exp(y·s)). A step is one row, or the mean over a mini-batch.

    >>> train_logistic_sgd([[2], [-1]], [1, -1], lr=1, order=[0]).w
    array([1.])
    """
    return train(
        LOGISTIC_SGD, X, y, dict(options, lr=lr, order=order, batch_size=batch_size, lam=lam)
    )


def train_svm(
    X: Any,
    y: Any,
    lam: float | None = None,
    *,
    lr: Rate | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    **options: Unpack[DescentOptions],
) -> Trace:
    """Pegasos: with η = 1/(lam·t), w ← (1 − η·lam)·w, plus η·y·x if y·s < 1. `lr` replaces η.

    Pegasos has no bias. Unless `fit_intercept=False` or `lr` is given, edulin learns one on
    centred features at the rate min(η, 1).

    >>> train_svm([[1]], [1], lam=1, fit_intercept=False, max_iter=2).weights.ravel()
    array([0. , 1. , 0.5])
    """
    return train(SVM, X, y, dict(options, lr=lr, order=order, batch_size=batch_size, lam=lam))


def train_regression(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    reduction: str = "sum",
    lam: float | None = None,
    **options: Unpack[DescentOptions],
) -> Trace:
    """The delta rule: w ← w + lr·Σ (y − s)·x. A step is one pass; `reduction="mean"` averages it.

    >>> train_regression([100, 200, 300], [1, 2, 3]).w
    array([0.01])
    """
    return train(REGRESSION, X, y, dict(options, lr=lr, reduction=reduction, lam=lam))


def train_regression_sgd(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    lam: float | None = None,
    **options: Unpack[DescentOptions],
) -> Trace:
    """The delta rule: w ← w + lr·(y − s)·x. A step is one row, or the mean over a mini-batch.

    >>> train_regression_sgd([1, 2, 3], [2, 4, 6], lr=0.1, order=[2]).at(1)
    Model(w=(1.8), b=0.6, rule='squared')
    """
    return train(
        REGRESSION_SGD, X, y, dict(options, lr=lr, order=order, batch_size=batch_size, lam=lam)
    )


def train_rule(
    rule: Rule,
    X: Any,
    y: Any,
    lr: Rate,
    *,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    lam: float | None = None,
    **options: Unpack[DescentOptions],
) -> Trace:
    """Your own rule: w ← (1 − lr·lam)·w + lr·pull(s, y)·x. A step is one row or a mini-batch.

    >>> absolute = Rule("absolute", lambda s, y: abs(y - s), lambda s, y: np.sign(y - s), False)
    >>> train_rule(absolute, [1, 2, 3], [2, 4, 6], lr=0.5, order=[0, 1]).w
    array([1.5])
    """
    method = own_method(rule, lr)
    return train(method, X, y, dict(options, lr=lr, order=order, batch_size=batch_size, lam=lam))


def own_method(rule: Any, lr: object) -> Method:
    if not isinstance(rule, Rule):
        raise ValueError("rule must be an edulin.Rule(name, loss, pull, classifies), given first.")
    if lr is None:
        raise ValueError("edulin cannot pick a rate for your own rule. Give lr.")
    s, y = np.array([[0.5, -2.0], [0.0, 3.0]]), np.array([[1.0, -1.0], [1.0, -1.0]])
    try:
        with np.errstate(all="ignore"):
            if any(np.shape(function(s, y)) != s.shape for function in (rule.loss, rule.pull)):
                raise ValueError("it did not give one value for each score")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The rule {rule.name!r} must work on whole arrays, element by element ({error}). "
            "Use np.where for `if`, np.maximum for `max`, and no sum or mean."
        ) from error
    return Method(f"The {rule.name} rule", rule, "visit")


METHODS: dict[Callable[..., Any], Method] = {
    train_perceptron: PERCEPTRON,
    train_logistic: LOGISTIC,
    train_logistic_sgd: LOGISTIC_SGD,
    train_svm: SVM,
    train_regression: REGRESSION,
    train_regression_sgd: REGRESSION_SGD,
}
