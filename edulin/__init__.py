"""Linear models for homework: the book's numbers, every step, and why a run failed.

To read the source, start with `rules.py` and then `loop.py`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edulin import datasets, features, metrics, rules, text, theory
from edulin.checking import check, watch
from edulin.data.advice import ConvergenceWarning
from edulin.data.table import Table
from edulin.exact import solve_logistic, solve_regression, solve_softmax, solve_svm
from edulin.experiments.many import repeat, sweep
from edulin.experiments.one_vs_rest import one_vs_rest
from edulin.experiments.runs import Runs
from edulin.experiments.validation import cross_validate
from edulin.files.tables import load_table
from edulin.model import Model, load_model
from edulin.rules import Rule
from edulin.trace import Trace
from edulin.trainers import (
    train_logistic,
    train_logistic_sgd,
    train_multiclass_perceptron,
    train_perceptron,
    train_regression,
    train_regression_sgd,
    train_rule,
    train_softmax,
    train_softmax_sgd,
    train_svm,
)

__version__ = "0.3.0"
__all__ = [
    "ConvergenceWarning",
    "Model",
    "Rule",
    "Runs",
    "Table",
    "Trace",
    "check",
    "cross_validate",
    "datasets",
    "features",
    "load_model",
    "load_table",
    "metrics",
    "one_vs_rest",
    "repeat",
    "rules",
    "solve_logistic",
    "solve_regression",
    "solve_softmax",
    "solve_svm",
    "sweep",
    "text",
    "theory",
    "train_logistic",
    "train_logistic_sgd",
    "train_multiclass_perceptron",
    "train_perceptron",
    "train_regression",
    "train_regression_sgd",
    "train_rule",
    "train_softmax",
    "train_softmax_sgd",
    "train_svm",
    "watch",
]

if TYPE_CHECKING:
    from edulin import estimators as estimators
    from edulin import plot as plot
else:

    def __getattr__(name: str) -> Any:
        """`plot` and `estimators` need extras, so they are imported only on use."""
        if name in ("plot", "estimators"):
            return import_module(f"edulin.{name}")
        raise AttributeError(f"module 'edulin' has no attribute {name!r}")
