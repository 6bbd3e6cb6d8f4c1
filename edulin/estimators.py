"""Any trainer or solver as a scikit-learn estimator, for pipelines and grid searches."""

from typing import Any, Self

import numpy as np

from edulin import exact, rules
from edulin.data.arrays import Array
from edulin.data.inputs import require_paired
from edulin.data.labels import class_numbers, signs
from edulin.experiments.many import Trainer, takes
from edulin.experiments.one_vs_rest import one_vs_rest
from edulin.extras import require
from edulin.model import is_positive
from edulin.trainers import METHODS

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class _Linear(BaseEstimator):  # type: ignore[misc]
    """The parameters are the trainer's options; those left at None are not passed on."""

    def __init__(
        self,
        trainer: Trainer,
        *,
        lr: Any = None,
        lam: float | None = None,
        order: Any = None,
        ties: str | None = None,
        reduction: str | None = None,
        batch_size: int | None = None,
        max_iter: int | None = None,
        epochs: int | None = None,
        tol: float | None = None,
        target_loss: float | None = None,
        fit_intercept: bool | None = None,
        w_init: Any = None,
        b_init: float | None = None,
        standardize: bool | None = None,
        precondition: bool | None = None,
        seed: Any = 0,
        progress: bool | None = None,
        rule: rules.Rule | None = None,
    ) -> None:
        # scikit-learn reads the parameters from this signature, and wants each kept as it is.
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    def _options(self) -> dict[str, Any]:
        options = {
            name: value for name, value in self.get_params(deep=False).items() if value is not None
        }
        del options["trainer"]
        if takes(self.trainer, "fit_intercept"):  # in a fold, any column may happen to be all ones
            options.setdefault("fit_intercept", True)
        if not takes(self.trainer, "seed"):
            options.pop("seed", None)
        return options

    def _rule(self) -> rules.Rule | None:
        """The trainer's rule, where it is known before training."""
        method = (METHODS | exact.SOLVERS).get(self.trainer)
        return method.rule if method else self.rule

    def _train(self, X: Any, y: Array) -> Any:
        options = self._options()
        return self.trainer(*[options.pop("rule")] if "rule" in options else [], X, y, **options)

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(
            self.result_.decision_function(validate_data(self, X, accept_sparse="csr", reset=False))
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, _Linear):  # type: ignore[misc]
    """After `fit`, `result_` is the trace, or for many classes the one-against-the-rest model.

    >>> from edulin import train_perceptron
    >>> Classifier(train_perceptron, order="cyclic").fit([[3, 3], [4, 3], [1, 1]], [1, 1, 0]).coef_
    array([[1., 1.]])
    """

    result_: Any

    def fit(self, X: Any, y: Any) -> Self:
        require_paired(X, y)
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class. Give examples of at least two.")
        rule = self._rule()
        if len(self.classes_) > 2:
            self.result_ = one_vs_rest(self.trainer, X, y, **self._options())
            steps = self.result_.runs.steps.max()
        else:  # least squares classifies too, if it is given the numbers ±1
            self.result_ = self._train(
                X, signs(y, self.classes_) if rule and not rule.classifies else y
            )
            steps = getattr(self.result_, "steps", 0)
        self.coef_ = np.array(self._in_order(self.result_.w.T).T, ndmin=2)
        self.intercept_ = np.array(self._in_order(np.array(self.result_.b)), ndmin=1)
        self.n_iter_ = max(int(steps), 1)
        return self

    def _in_order(self, scores: Array) -> Array:
        """edulin sorts the labels "9" and "10" as numbers, and scikit-learn as text."""
        own = self.classes_ if self.result_.classes is None else self.result_.classes
        places = class_numbers(self.classes_, own)
        return scores[..., places] if len(places) > 2 else scores if places[1] else -scores

    def decision_function(self, X: Any) -> Array:
        scores = self._scores(X)
        return self._in_order(scores)

    def predict(self, X: Any) -> Array:
        s = self.decision_function(X)
        return self.classes_.take(
            s.argmax(axis=1) if s.ndim == 2 else is_positive(s, self.result_.rule)
        )

    @available_if(lambda self: self._rule() and self._rule().probability)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """For many classes, each one's own probability, scaled so that they add up to 1."""
        s = self.decision_function(X)
        logs = -np.logaddexp(0, -(s if s.ndim == 2 else np.column_stack([-s, s])))
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


class Regressor(RegressorMixin, _Linear):  # type: ignore[misc]
    """After `fit`, `result_` is the trace or model."""

    def fit(self, X: Any, y: Any) -> Self:
        require_paired(X, y)
        self.result_ = self._train(*validate_data(self, X, y, accept_sparse="csr", y_numeric=True))
        if self.result_.rule.classifies:
            raise ValueError("This trainer classifies. Use edulin.estimators.Classifier.")
        self.coef_, self.intercept_ = np.array(self.result_.w), self.result_.b
        self.n_iter_ = max(getattr(self.result_, "steps", 0), 1)
        return self

    def predict(self, X: Any) -> Array:
        return self._scores(X)
