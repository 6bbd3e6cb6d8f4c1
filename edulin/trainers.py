"""The trainers. Each names its rule (see `rules.py`) and what one step is (see `loop.py`)."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edulin import rules
from edulin.data.advice import ConvergenceWarning
from edulin.data.inputs import require_paired
from edulin.data.values import Seed
from edulin.options.schedules import Rate
from edulin.options.settings import Method, read_settings
from edulin.options.signatures import documented, methods_of, options_of
from edulin.rules import Rule
from edulin.trace import Trace
from edulin.training.driver import train


def _train(method: Method, arguments: dict[str, Any]) -> Trace:
    """From a trainer's arguments to its trace."""
    require_paired(arguments["X"], arguments["sample_weight"])
    settings = read_settings(method, {name: arguments[name] for name in method.options})
    trace, trouble = train(settings, settings.read(arguments["X"], arguments["y"]))
    if trouble:
        warnings.warn(trouble.advice(), ConvergenceWarning, stacklevel=4)
    return trace


@documented
def train_perceptron(
    X: Any,
    y: Any,
    lr: Rate = 1.0,
    *,
    order: ArrayLike = "random",
    ties: str = "mistake",
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """The perceptron. A step is one update, and it stops when no mistake is left.

        w ← w + lr·y·x    on a row where y·s ≤ 0, with s = w·x + b

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.
        lr: the learning rate: a number, or a function of the step number t. Leave it out, and it
            is 1: from a zero start, the rate changes the size of w but not the mistakes.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> trace = train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1], order="cyclic")
    >>> trace.w, trace.b, trace.steps
    (array([1., 1.]), -3.0, 7)
    """
    return _train(METHODS[train_perceptron], locals())


@documented
def train_logistic(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    reduction: str = "sum",
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Logistic regression by batch gradient descent. A step is one pass over the rows.

        w ← w + lr·Σ y·x / (1 + exp(y·s))    with s = w·x + b

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default for 1,000 steps. Leave it out, and edulin rescales
            the features, searches for each step's rate, and stops at the optimum.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> train_logistic([[1], [-1]], [1, -1], lr=1, reduction="mean", max_iter=1).w
    array([0.5])
    """
    return _train(METHODS[train_logistic], locals())


@documented
def train_logistic_sgd(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Logistic regression by stochastic gradient descent. A step is one row, or a mini-batch.

        w ← w + lr·y·x / (1 + exp(y·s))    with s = w·x + b

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default on 1,000 random rows. Leave it out, and edulin
            rescales the features, lets the rate fall, and stops near the optimum.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> train_logistic_sgd([[2], [-1]], [1, -1], lr=1, order=[0]).w
    array([1.])
    """
    return _train(METHODS[train_logistic_sgd], locals())


@documented
def train_svm(
    X: Any,
    y: Any,
    lam: float | None = None,
    *,
    lr: Rate | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """The linear SVM by Pegasos. A step is one row, or a mini-batch.

        w ← (1 − lr·lam)·w, plus lr·y·x if y·s < 1    with s = w·x + b and lr = 1/(lam·t)

    Pegasos has no bias. Unless `fit_intercept=False` or `lr` is given, edulin learns one on
    centred features, at a rate of at most 1.

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of two classes. The one that sorts last is +1.
        lam: the penalty: J = mean hinge loss + (lam/2)·‖w‖². Give it, and you get Pegasos, by
            default for 5,000 steps and then on until it is near the optimum.
        lr: a rate to use in place of 1/(lam·t). Leave it out, and lam too, and edulin rescales the
            features, picks both, and stops near the optimum.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> train_svm([[1]], [1], lam=1, fit_intercept=False, max_iter=2).weights.ravel()
    array([0. , 1. , 0.5])
    """
    return _train(METHODS[train_svm], locals())


@documented
def train_regression(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    reduction: str = "sum",
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Linear regression by the batch delta rule. A step is one pass over the rows.

        w ← w + lr·Σ (y − s)·x    with s = w·x + b

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a number for each row.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default for 1,000 steps. Leave it out, and edulin rescales
            the features, searches for each step's rate, and stops at the optimum.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> train_regression([100, 200, 300], [1, 2, 3]).w
    array([0.01])
    """
    return _train(METHODS[train_regression], locals())


@documented
def train_regression_sgd(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Linear regression by the stochastic delta rule. A step is one row, or a mini-batch.

        w ← w + lr·(y − s)·x    with s = w·x + b

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a number for each row.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default on 1,000 random rows. Leave it out, and edulin
            rescales the features, lets the rate fall, and stops near the optimum.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> train_regression_sgd([1, 2, 3], [2, 4, 6], lr=0.1, order=[2]).at(1)
    Model(w=(1.8), b=0.6, rule='squared')
    """
    return _train(METHODS[train_regression_sgd], locals())


@documented
def train_softmax(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    reduction: str = "sum",
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Softmax regression by batch gradient descent. A step is one pass over the rows.

        w[k] ← w[k] + lr·Σ (y[k] − p[k])·x    with p = softmax(w·x + b)

    y[k] is 1 if k is the row's class, and else 0.

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of any number of classes.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default for 1,000 steps. Leave it out, and edulin rescales
            the features, searches for each step's rate, and stops at the optimum.

    Returns:
        A `Trace`, whose w has a row and whose b has an entry for each class.

    >>> train_softmax([-2, 0, 2], ["low", "middle", "high"], lam=0.01).predict([-3, 0.1]).tolist()
    ['low', 'middle']
    """
    return _train(METHODS[train_softmax], locals())


@documented
def train_softmax_sgd(
    X: Any,
    y: Any,
    lr: Rate | None = None,
    *,
    lam: float | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Softmax regression by stochastic gradient descent. A step is one row, or a mini-batch.

        w[k] ← w[k] + lr·(y[k] − p[k])·x    with p = softmax(w·x + b)

    y[k] is 1 if k is the row's class, and else 0.

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of any number of classes.
        lr: the learning rate: a number, or a function of the step number t. Give it, and you get
            the rule above verbatim, by default on 1,000 random rows. Leave it out, and edulin
            rescales the features, lets the rate fall, and stops near the optimum.

    Returns:
        A `Trace`, whose w has a row and whose b has an entry for each class.

    >>> train_softmax_sgd([3, -3, 0], ["a", "b", "c"], lr=1, order=[0]).w.ravel()
    array([ 2., -1., -1.])
    """
    return _train(METHODS[train_softmax_sgd], locals())


@documented
def train_multiclass_perceptron(
    X: Any,
    y: Any,
    lr: Rate = 1.0,
    *,
    order: ArrayLike = "random",
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """The perceptron for many classes. A step is one update, and it stops when no mistake is left.

        w[true] ← w[true] + lr·x,  w[other] ← w[other] − lr·x

    That is on a row whose true class does not score strictly highest. `other` is the wrong class
    that scores highest, the first at a tie.

    Args:
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label for each row, of any number of classes.
        lr: the learning rate: a number, or a function of the step number t. Leave it out, and it
            is 1: from a zero start, the rate changes the size of w but not the mistakes.

    Returns:
        A `Trace`, whose w has a row and whose b has an entry for each class.

    >>> train_multiclass_perceptron([[1, 0], [0, 1], [-1, -1]], [0, 1, 2], order="cyclic").b
    array([-1.,  0.,  1.])
    """
    return _train(METHODS[train_multiclass_perceptron], locals())


@documented
def train_rule(
    rule: Rule,
    X: Any,
    y: Any,
    lr: Rate,
    *,
    lam: float | None = None,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    features: Any = None,
    sample_weight: Any = None,
    max_iter: int | None = None,
    epochs: int | None = None,
    tol: float | None = None,
    target_loss: float | None = None,
    fit_intercept: bool | None = None,
    w_init: ArrayLike | None = None,
    b_init: ArrayLike | None = None,
    standardize: bool | None = None,
    precondition: bool | None = None,
    seed: Seed = None,
    progress: bool = False,
) -> Trace:
    """Stochastic gradient descent with your own rule. A step is one row, or a mini-batch.

        w ← (1 − lr·lam)·w + lr·pull(s, y)·x    with s = w·x + b

    Args:
        rule: an `edulin.Rule`: a loss and its pull.
        X: a row for each example: a list, an array, a data frame or a sparse matrix.
        y: a label or a number for each row, as the rule wants.
        lr: the learning rate: a number, or a function of the step number t. You cannot leave it
            out, since edulin cannot solve your rule exactly to pick one.

    Returns:
        A `Trace`: the model, with every step that led to it.

    >>> absolute = Rule("absolute", lambda s, y: abs(y - s), lambda s, y: np.sign(y - s), False)
    >>> train_rule(absolute, [1, 2, 3], [2, 4, 6], lr=0.5, order=[0, 1]).w
    array([1.5])
    """
    return _train(own_method(rule, lr), locals())


def own_method(rule: Any, lr: object) -> Method:
    if not isinstance(rule, Rule):
        raise ValueError("rule must be an edulin.Rule(name, loss, pull, classifies), given first.")
    if lr is None:
        raise ValueError("edulin cannot pick a rate for your own rule. Give lr.")
    s, y = np.array([[0.5, -2.0], [0.0, 3.0]]), np.array([[1.0, -1.0], [1.0, -1.0]])
    y, losses = (np.eye(2), (2,)) if rule.many_classes else (y, s.shape)
    try:
        with np.errstate(all="ignore"):
            if np.shape(rule.loss(s, y)) != losses or np.shape(rule.pull(s, y)) != s.shape:
                raise ValueError("it did not give one value for each score")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The rule {rule.name!r} must work on whole arrays, element by element ({error}). "
            "Use np.where for `if`, np.maximum for `max`, and no sum or mean."
        ) from error
    return Method(f"The {rule.name} rule", rule, "visit", options_of(train_rule), can_pick=False)


METHODS = methods_of(
    (train_perceptron, "Perceptron", rules.perceptron, "update", 10_000),
    (train_logistic, "Logistic regression (batch)", rules.logistic, "pass", 1000),
    (train_logistic_sgd, "Logistic regression (stochastic)", rules.logistic, "visit", 1000),
    (train_softmax, "Softmax regression (batch)", rules.softmax, "pass", 1000),
    (train_softmax_sgd, "Softmax regression (stochastic)", rules.softmax, "visit", 1000),
    (
        train_multiclass_perceptron,
        "Multiclass perceptron",
        rules.multiclass_perceptron,
        "update",
        10_000,
    ),
    (train_svm, "Linear SVM", rules.hinge, "visit", 5000),
    (train_regression, "Delta rule (batch)", rules.squared, "pass", 1000),
    (train_regression_sgd, "Delta rule (stochastic)", rules.squared, "visit", 1000),
)
