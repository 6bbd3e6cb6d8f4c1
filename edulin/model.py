"""A linear model, and the three things that every part of edulin asks of one: its scores, the
objective J, and J's gradient."""

from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from edulin import rules
from edulin.data import ties
from edulin.data.arrays import Array, Matrix, Weights, read_only, total_length
from edulin.data.inputs import (
    Names,
    Schema,
    read_like,
    read_numbers,
    read_targets,
    require_paired,
    without_column,
)
from edulin.data.values import number, one_of
from edulin.rules import Rule
from edulin.show.layout import Grid, figure, html, vector

RULES = {rule.name: rule for rule in (rules.perceptron, rules.logistic, rules.hinge, rules.squared)}


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be minimised: J = mean loss + (lam/2)·‖w‖².

    Where w and b have a first axis for many models, so has J, and the scores have a column each.
    """

    rule: Rule
    X: Matrix
    y: Array
    lam: Any = 0.0  # one number, or one for each weight
    has_bias: bool = True

    def scores(self, w: Array, b: Any) -> Array:
        s: Array = (w @ self.X.T).T
        s += b
        return s

    def exact_scores(self, w: Array, b: Any, longest: float | None = None) -> Array:
        """The same, but a classifier's score is 0 where it is 0 on paper.

        `longest` bounds the length of any row, for callers that ask many times.
        """
        s = self.scores(w, b)
        if self.rule.classifies:
            longest = total_length(self.X) if longest is None else longest
            close = abs(s).min(axis=0) < 2 * ties.ROUNDING * longest * abs(w).sum(axis=-1)
            if close.any():
                s[..., close] = ties.exact_scores(self.X, w[close], np.asarray(b)[close])
        return s

    def targets(self, s: Array) -> Array:
        """y, in the shape that goes with these scores."""
        return self.y if s.ndim == self.y.ndim else self.y[:, None]

    def objective(self, w: Array, b: Any, s: Array | None = None) -> Any:
        """J. Give the scores s if they are known."""
        s = self.scores(w, b) if s is None else s
        mean_loss = self.rule.loss(s, self.targets(s)).sum(axis=0) / len(s)
        return mean_loss + (self.lam * w * w).sum(axis=-1) / 2

    def gradient(self, w: Array, b: Any, s: Array | None = None) -> Weights:
        """The slope of J in w and in b."""
        s = self.scores(w, b) if s is None else s
        slopes = self.rule.pull(s, self.y) / -len(s)
        return slopes.T @ self.X + self.lam * w, slopes.sum(axis=0) * self.has_bias

    def error_rate(self, s: Array) -> Any:
        """The share of rows whose score has the wrong sign."""
        if not self.rule.classifies and (abs(self.y) != 1).any():
            raise ValueError(
                "An error rate compares signs, so regression needs y = -1 or +1. Use loss or score."
            )
        wrong = is_positive(s, self.rule) != (self.targets(s) > 0)
        return wrong.sum(axis=0, dtype=np.uint32) / len(s)

    def score(self, s: Array) -> Any:
        """Accuracy or R². For a constant y, R² is 1 if exact and else 0."""
        y = self.targets(s)
        if self.rule.classifies:
            return (is_positive(s, self.rule) == (y > 0)).mean(axis=0)
        missed, spread = ((y - s) ** 2).mean(axis=0), (y - y[0]).var()
        return 1 - missed / spread if spread else (missed <= 1e-24 * self.y[0] ** 2) * 1.0


def is_positive(s: Array, rule: Rule) -> Array:
    """Which scores predict the class +1."""
    return s >= 0 if rule.zero_is_positive else s > 0


class Model:
    """The scores s = X @ w + b. A classifier predicts `classes[1]` where s ≥ 0.

    `rule` is a `Rule`, or "perceptron", "logistic", "hinge" or "squared".

    >>> model = Model([1, 1], -3, "perceptron")
    >>> model.predict([[3, 3], [1, 1]])
    array([ 1, -1])
    """

    w: Array
    b: Any
    rule: Rule
    schema: Schema

    def __init__(
        self,
        w: ArrayLike,
        b: float,
        rule: Rule | str,
        *,
        classes: ArrayLike | None = None,
        names: Names = None,
    ) -> None:
        weights = np.atleast_1d(read_numbers(w, "w"))
        if weights.ndim > 1 or not weights.size:
            raise ValueError(f"w has shape {weights.shape}. Give one weight for each column of X.")
        if classes is not None and np.shape(classes) != (2,):
            raise ValueError("classes must be two labels: the negative one, then the positive one.")
        rule = rule if isinstance(rule, Rule) else RULES[one_of("rule", rule, *RULES)]
        schema = Schema(None if classes is None else np.array(classes), names)
        self._keep(weights, number("b", b, -np.finfo(float).max), rule, schema)

    @classmethod
    def of(cls, w: Array, b: Any, rule: Rule, schema: Schema, **more: Any) -> Self:
        """A model from weights that edulin found, which need no checks."""
        model = cls.__new__(cls)
        model._keep(w, b, rule, schema, **more)
        return model

    def _keep(self, w: Array, b: Any, rule: Rule, schema: Schema, **more: Any) -> None:
        self.__setstate__({"w": np.array(w), "b": float(b), "rule": rule, "schema": schema} | more)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"{name} cannot be changed. Make a new one: edulin.Model(w, b, rule).")

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value

    @property
    def classes(self) -> Array | None:
        """The labels for −1 and +1, or None for regression."""
        if not self.rule.classifies:
            return None
        return read_only(np.array([-1, 1]) if self.schema.classes is None else self.schema.classes)

    @property
    def names(self) -> Names:
        """The name of each weight's column, where X had names."""
        return self.schema.names

    def decision_function(self, X: Any) -> Array:
        """The score of each row."""
        features = read_like(X, self.w.shape[-1], self.schema)
        with np.errstate(all="ignore"):
            return Problem(self.rule, features, np.empty(0)).exact_scores(self.w, self.b)

    def predict(self, X: Any) -> Array:
        """A label for each row, or for regression its score."""
        s, classes = self.decision_function(X), self.classes
        return s if classes is None else classes.take(is_positive(s, self.rule))

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if self.rule.probability is None:
            raise ValueError(
                f"The {self.rule.name} loss gives no probabilities. "
                "Use decision_function, or train a logistic model."
            )
        return self.rule.probability(self.decision_function(X))

    def score(self, X: Any, y: Any) -> float:
        """The accuracy, or for regression R²."""
        problem = self.problem(X, y)
        with np.errstate(all="ignore"):
            return float(problem.score(problem.exact_scores(*self.weights_and_bias)))

    def error_rate(self, X: Any, y: Any) -> float:
        """The share of rows whose score has the wrong sign."""
        problem = self.problem(X, y)
        with np.errstate(all="ignore"):
            return float(problem.error_rate(problem.exact_scores(*self.weights_and_bias)))

    def loss(self, X: Any, y: Any, lam: float = 0) -> float:
        """J = mean loss + (lam/2)·‖w‖²."""
        with np.errstate(all="ignore"):
            return float(self.problem(X, y, lam).objective(*self.weights_and_bias))

    def gradient(self, X: Any, y: Any, lam: float = 0) -> tuple[Array, float]:
        """The slope of J: (in w, in b)."""
        problem, (w, b) = self.problem(X, y, lam), self.weights_and_bias
        with np.errstate(all="ignore"):
            in_w, in_b = problem.gradient(w, b, problem.exact_scores(w, b))
        return self.schema.put_back_bias(in_w, in_b)[0], float(in_b)

    @property
    def weights_and_bias(self) -> Weights:
        """w and b as the rule sees them, where the weight of a column of ones is b."""
        return self.schema.take_out_bias(self.w, self.b)

    def problem(self, X: Any, y: Any, lam: float = 0) -> Problem:
        """X and y as the rule sees them: checked floats, ±1 for labels, and no column of ones."""
        features = read_like(X, self.w.shape[-1], self.schema)
        require_paired(X, y)
        targets, _ = read_targets(y, features.shape[0], self.rule.classifies, self.schema.classes)
        features = without_column(features, self.schema.ones)
        return Problem(self.rule, features, targets, number("lam", lam))

    def __repr__(self) -> str:
        labels = [] if self.classes is None else self.classes.tolist()
        shown = f", classes={labels}" if labels not in ([], [-1, 1]) else ""
        return f"Model(w={vector(self.w)}, b={figure(self.b)}, rule={self.rule.name!r}{shown})"

    def _repr_html_(self) -> str:
        shown = range(min(len(self.w), 20))
        rows = [[self.names[j] if self.names else f"w{j + 1}", figure(self.w[j])] for j in shown]
        rows += [["...", "..."]] * (len(self.w) > 20) + [["bias", figure(self.b)]]
        return html([f"Linear model with the {self.rule.name} loss"], Grid(["", "weight"], rows))
