"""A linear model: weights, a bias, and the rule whose loss judges them."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from edulin import rules
from edulin.data import ties
from edulin.data.arrays import Array, Matrix, read_only
from edulin.data.inputs import Names, read_like, read_numbers, read_targets
from edulin.data.values import number, one_of
from edulin.rules import Rule
from edulin.show.layout import Table, figure, html, vector

RULES = {rule.name: rule for rule in (rules.perceptron, rules.logistic, rules.hinge, rules.squared)}


class Model:
    """The scores s = X @ w + b. A classifier predicts `classes[1]` where s ≥ 0.

    `rule` is a `Rule`, or "perceptron", "logistic", "hinge" or "squared".

    >>> model = Model([1, 1], -3, "perceptron")
    >>> model.predict([[3, 3], [1, 1]])
    array([ 1, -1])
    """

    w: Array
    b: float
    rule: Rule
    names: Names  # of the columns, where it was trained on a data frame
    _classes: Array | None

    def __init__(
        self,
        w: ArrayLike,
        b: float,
        rule: Rule | str,
        *,
        classes: ArrayLike | None = None,
        names: Names = None,
    ) -> None:
        weights = (
            np.array(w, dtype=float, ndmin=1) if _is_finite(w) else read_numbers(w, "w").copy()
        )
        if weights.ndim > 1 or not weights.size:
            raise ValueError(f"w has shape {weights.shape}. Give one weight for each column of X.")
        if classes is not None and np.shape(classes) != (2,):
            raise ValueError("classes must be two labels: the negative one, then the positive one.")
        vars(self).update(
            w=read_only(weights.reshape(-1)),
            b=number("b", b, -np.finfo(float).max),
            rule=rule if isinstance(rule, Rule) else RULES[one_of("rule", rule, *RULES)],
            names=names,
            _classes=None if classes is None else read_only(np.array(classes)),
        )

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"{name} cannot be changed. Make a new one: edulin.Model(w, b, rule).")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            {k: read_only(v) if isinstance(v, np.ndarray) else v for k, v in state.items()}
        )

    @property
    def classes(self) -> Array | None:
        """The labels for −1 and +1, or None for regression."""
        if self._classes is None and self.rule.classifies:
            return np.array([-1, 1])
        return self._classes

    def decision_function(self, X: Any) -> Array:
        """The score of each row."""
        return self._scores(read_like(X, len(self.w), self.names))

    def predict(self, X: Any) -> Array:
        """A label for each row, or for regression its score."""
        s, classes = self.decision_function(X), self.classes
        return s if classes is None else classes.take(rules.is_positive(s, self.rule))

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if self.rule != rules.logistic:
            raise ValueError(
                f"The {self.rule.name} loss gives no probabilities. "
                "Use decision_function, or train a logistic model."
            )
        s = self.decision_function(X)
        with np.errstate(all="ignore"):
            return np.asarray(1 / (1 + np.exp(np.column_stack([s, -s]))))

    def score(self, X: Any, y: Any) -> float:
        """The accuracy, or for regression R²."""
        features, targets = self.read(X, y)
        return float(merit(self._scores(features), targets, self.rule))

    def error_rate(self, X: Any, y: Any) -> float:
        """The share of rows whose score has the wrong sign."""
        features, targets = self.read(X, y)
        return float(share_wrong(self._scores(features), targets, self.rule))

    def loss(self, X: Any, y: Any, lam: float = 0) -> float:
        """J = mean loss + (lam/2)·‖w‖²."""
        features, targets = self.read(X, y)
        with np.errstate(all="ignore"):
            penalty = number("lam", lam) / 2 * self.w @ self.w
            return float(np.mean(self.rule.loss(self._scores(features), targets)) + penalty)

    def gradient(self, X: Any, y: Any, lam: float = 0) -> tuple[Array, float]:
        """The slope of J: (in w, in b)."""
        features, targets = self.read(X, y)
        with np.errstate(all="ignore"):
            slopes = -1.0 * self.rule.pull(self._scores(features), targets) / len(targets)
            return slopes @ features + number("lam", lam) * self.w, float(slopes.sum())

    def with_weights(self, weights: Array) -> "Model":
        """A model like this one with other weights, given as (w, b)."""
        return Model(weights[:-1], weights[-1], self.rule, classes=self._classes, names=self.names)

    def read(self, X: Any, y: Any) -> tuple[Matrix, Array]:
        """X and y as the rule sees them: checked floats, and ±1 for labels."""
        features = read_like(X, len(self.w), self.names)
        return features, read_targets(y, features.shape[0], self.rule.classifies, self._classes)[0]

    def _scores(self, X: Matrix) -> Array:
        return np.asarray(scores(X, np.append(self.w, self.b)[None], self.rule)[0])

    def __repr__(self) -> str:
        return f"Model(w={vector(self.w)}, b={figure(self.b)}, rule={self.rule.name!r})"

    def _repr_html_(self) -> str:
        shown = range(min(len(self.w), 20))
        rows = [[self.names[j] if self.names else f"w{j + 1}", figure(self.w[j])] for j in shown]
        rows += [["...", "..."]] * (len(self.w) > 20) + [["bias", figure(self.b)]]
        return html([f"Linear model with the {self.rule.name} loss"], Table(["", "weight"], rows))


def _is_finite(w: Any) -> bool:
    """A diverged run's weights are finite, but larger than the door lets in."""
    return isinstance(w, np.ndarray) and w.dtype == float and bool(np.isfinite(w).all())


def scores(X: Matrix, weights: Array, rule: Rule, size: float | None = None) -> Array:
    """The scores (k, n) of k models, each given as (w, b)."""
    w, b = weights[:, :-1], weights[:, -1]
    with np.errstate(all="ignore"):
        return ties.scores(X, w, b, size) if rule.classifies else np.asarray(w @ X.T + b[:, None])


def share_wrong(s: Array, y: Array, rule: Rule) -> Array:
    if not rule.classifies and (abs(y) != 1).any():
        raise ValueError(
            "An error rate compares signs, so regression needs y = -1 or +1. Use loss or score."
        )
    wrong = rules.is_positive(s, rule) != (y > 0)
    return np.asarray(wrong.sum(axis=-1, dtype=np.uint32) / y.shape[-1])


def merit(s: Array, y: Array, rule: Rule) -> Array:
    """Accuracy or R², along the last axis. For a constant y, R² is 1 if exact and else 0."""
    if rule.classifies:
        return np.asarray((rules.is_positive(s, rule) == (y > 0)).mean(axis=-1))
    with np.errstate(all="ignore"):
        missed, spread = ((y - s) ** 2).mean(axis=-1), (y - y[0]).var()
        return np.asarray(1 - missed / spread if spread else (missed <= 1e-24 * y[0] ** 2) * 1.0)
