"""A linear model: weights, a bias, and the rule whose loss judges them."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from edulin import model_file, rules
from edulin.data.arrays import Array, Numbers, Weights, read_only
from edulin.data.feature_map import FeatureMap
from edulin.data.inputs import (
    Schema,
    read_in_pieces,
    read_like,
    read_targets,
    require_paired,
    without_column,
)
from edulin.data.numbers import Names, read_numbers
from edulin.data.row_weights import read_row_weights, weights_for
from edulin.data.values import number, one_of
from edulin.features import Kernel
from edulin.files.reading import PathLike
from edulin.layout import html
from edulin.problem import Problem, class_numbers_of
from edulin.rules import Rule
from edulin.show.weights import about_the_data, described, weights_grid

RULES = {
    rule.name: rule
    for rule in (
        *(rules.perceptron, rules.logistic, rules.hinge, rules.squared),
        *(rules.softmax, rules.multiclass_perceptron),
    )
}


class Model:
    """The scores s = X @ w + b. A classifier predicts `classes[1]` where s ≥ 0.

    `rule` is a `Rule`, or "perceptron", "logistic", "hinge" or "squared". With "softmax" or
    "multiclass perceptron", w has a row and b an entry for each class, and the highest score wins.

    >>> model = Model([1, 1], -3, "perceptron")
    >>> model.predict([[3, 3], [1, 1]])
    array([ 1, -1])
    """

    w: Array
    b: Numbers
    rule: Rule
    schema: Schema

    def __init__(
        self,
        w: ArrayLike,
        b: ArrayLike,
        rule: Rule | str,
        *,
        classes: ArrayLike | None = None,
        names: Names = None,
    ) -> None:
        rule = rule if isinstance(rule, Rule) else RULES[one_of("rule", rule, *RULES)]
        weights, many = np.atleast_1d(read_numbers(w, "w")), rule.many_classes
        if weights.ndim != 1 + many or not weights.size:
            each = " and each class, as (classes, d)" if many else ""
            raise ValueError(
                f"w has shape {weights.shape}. Give one weight for each column of X{each}."
            )
        if many and np.shape(b) != (len(weights),):
            raise ValueError(
                f"b has shape {np.shape(b)}. Give one bias for each of {len(weights)} classes."
            )
        classes = np.arange(len(weights)) if many and classes is None else classes
        if classes is not None and np.shape(classes) != (len(weights) if many else 2,):
            wanted = (
                "one for each row of w" if many else "two labels: the negative, then the positive"
            )
            raise ValueError(f"classes must be {wanted}.")
        bias = read_numbers(b, "b") if many else number("b", b, -np.finfo(float).max)
        self._keep(
            weights, bias, rule, Schema(None if classes is None else np.array(classes), names)
        )

    @classmethod
    def of(cls, w: Array, b: Numbers, rule: Rule, schema: Schema, **more: Any) -> Self:
        """A model from weights that edulin found, which need no checks."""
        model = cls.__new__(cls)
        model._keep(w, b, rule, schema, **more)
        return model

    def _keep(self, w: Array, b: Numbers, rule: Rule, schema: Schema, **more: Any) -> None:
        b = np.array(b) if np.ndim(b) else float(b)
        self.__setstate__(
            {"w": np.array(w, order="C"), "b": b, "rule": rule, "schema": schema} | more
        )

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"{name} cannot be changed. Make a new one: edulin.Model(w, b, rule).")

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value

    @property
    def classes(self) -> Array | None:
        """The labels: for −1 and +1, or one for each row of w. None for regression."""
        if not self.rule.classifies:
            return None
        return read_only(np.array([-1, 1]) if self.schema.classes is None else self.schema.classes)

    @property
    def names(self) -> Names:
        """The name of each weight's column, where X had names."""
        return self.schema.names

    @property
    def features(self) -> FeatureMap | None:
        """The feature map, as it was fitted to the training rows, or None."""
        return self.schema.features

    @cached_property
    def alpha(self) -> Array:
        """With a kernel, each training row's part in s = Σ alpha·y·k(xᵢ, x) + b.

        For regression and softmax there is no y in that sum.
        """
        if not self.schema.kernel:
            raise AttributeError("Only the dual form has alpha. Pass features=Kernel(...).")
        return read_only(self.w * self.schema.signs + 0.0)

    @cached_property
    def support(self) -> Array:
        """The numbers of the training rows whose alpha is not 0."""
        return read_only(np.flatnonzero(np.atleast_2d(self.alpha).any(axis=0)))

    @np.errstate(all="ignore")
    def decision_function(self, X: Any) -> Array:
        """The score of each row: for many classes, a score for each class."""
        pieces = read_in_pieces(X, self.w.shape[-1], self.schema)
        problems = (Problem(self.rule, piece, np.empty(0)) for piece in pieces)
        return np.concatenate([problem.exact_scores(self.w, self.b) for problem in problems])

    def predict(self, X: Any, threshold: float | None = None) -> Array:
        """A label for each row, or for regression its score.

        With a `threshold`, a row is positive where its probability of that class is at least this.
        """
        classes = self.classes
        if threshold is None:
            s = self.decision_function(X)
            return s if classes is None else classes.take(class_numbers_of(s, self.rule))
        if number("threshold", threshold) > 1:
            raise ValueError(
                f"threshold is a probability, so it must be from 0 to 1, not {threshold}."
            )
        probabilities = self.predict_proba(X)
        if classes is None or len(classes) != 2:
            raise ValueError("A threshold chooses between two classes. Use predict_proba for more.")
        return classes.take(probabilities[:, 1] >= threshold)

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if self.rule.probability is None:
            raise ValueError(
                f"The {self.rule.name} loss gives no probabilities. "
                "Use decision_function, or train a logistic model."
            )
        return self.rule.probability(self.decision_function(X))

    @np.errstate(all="ignore")
    def score(self, X: Any, y: Any) -> float:
        """The accuracy, or for regression R²."""
        s = self.decision_function(X)
        return float(self._judge(X, y, len(s)).score(s))

    def error_rate(self, X: Any, y: Any) -> float:
        """The share of rows that are given the wrong class."""
        s = self.decision_function(X)
        return float(self._judge(X, y, len(s)).error_rate(s))

    @np.errstate(all="ignore")
    def loss(
        self, X: Any, y: Any, lam: float = 0, *, l1: float = 0, sample_weight: Any = None
    ) -> float:
        """J = mean(sample_weight·loss) + (lam/2)·‖w‖² + l1·‖w‖₁."""
        s = self.decision_function(X)
        problem = replace(self._judge(X, y, len(s), lam), l1=number("l1", l1))
        if sample_weight is not None:
            given = read_row_weights("sample_weight", sample_weight)
            problem = replace(
                problem, row_weights=weights_for(given, problem.y, self.rule.classifies)
            )
        return float(problem.objective(*self.weights_and_bias, s))

    @np.errstate(all="ignore")
    def gradient(self, X: Any, y: Any, lam: float = 0) -> Weights:
        """The slope of J: (in w, in b)."""
        problem, (w, b) = self.problem(X, y, lam), self.weights_and_bias
        in_w, in_b = problem.gradient(w, b, problem.exact_scores(w, b))
        return self.schema.put_back_bias(in_w, in_b)[0], in_b if np.ndim(in_b) else float(in_b)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `edulin.load_model`. A trace's steps are not kept."""
        model_file.write(path, self.w, self.b, self.rule, self.schema)

    @property
    def weights_and_bias(self) -> Weights:
        """w and b as the rule sees them, where the weight of a column of ones is b."""
        return self.schema.take_out_bias(self.w, self.b)

    def problem(self, X: Any, y: Any, lam: float = 0) -> Problem:
        """X and y as the rule sees them: checked floats, ±1 for labels, and no column of ones."""
        table = without_column(read_like(X, self.w.shape[-1], self.schema), self.schema.ones)
        return replace(self._judge(X, y, table.shape[0], lam), X=table)

    def _judge(self, X: Any, y: Any, n: int, lam: float = 0) -> Problem:
        """The problem without its X, for judging scores that are known."""
        require_paired(X, y)
        targets, _ = read_targets(y, n, self.rule.targets, self.schema.classes)
        kernel = self.schema.kernel
        gram = kernel.apply(kernel.rows) if isinstance(kernel, Kernel) and lam else None
        return Problem(self.rule, None, targets, number("lam", lam), gram=gram)

    def __repr__(self) -> str:
        return described(self.w, self.b, self.rule, self.schema)

    def _repr_html_(self) -> str:
        title = f"Linear model with the {self.rule.name} loss"
        return html(
            [title, *about_the_data(self.schema)], weights_grid(self.w, self.b, self.schema)
        )


def load_model(path: PathLike) -> Model:
    """Read a file that `Model.save` wrote. The model predicts just the same, and no code is run."""
    return Model.of(*model_file.read(path))
