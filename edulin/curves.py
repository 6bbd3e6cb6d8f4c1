"""Loss and error along a run."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from edulin.data.arrays import (
    Array,
    Matrix,
    is_sparse,
    models_at_once,
    once_each,
    read_only,
    slices,
    total_length,
)
from edulin.model import scores, share_wrong
from edulin.rules import Rule
from edulin.training.record import Record


class Curve:
    """A run's progress on some data, after each of `steps`. Computed when first read."""

    def __init__(self, record: Record, X: Matrix, y: Array, steps: Array) -> None:
        self.steps = read_only(steps)
        self._record, self._X, self._y, self._rule = record, X, y, record.settings.rule

    @cached_property
    def losses(self) -> Array:
        """The mean loss, without any penalty."""
        return self._along(lambda s: self._rule.loss(s, self._y).mean(axis=1))

    @cached_property
    def error_rates(self) -> Array:
        return self._along(lambda s: share_wrong(s, self._y, self._rule))

    def _along(self, measure: Callable[[Array], Array]) -> Array:
        return read_only(for_each(self._record.weights(self.steps), self._X, self._rule, measure))


def for_each(
    pieces: Iterable[Array], X: Matrix, rule: Rule, measure: Callable[[Array], Array]
) -> Array:
    """Measure the scores of many models (w, b), a few at a time and once for each distinct one."""
    X = X if is_sparse(X) else np.asarray(X, order="F" if X.shape[1] < 16 else "C")
    size = total_length(X)
    at_once = models_at_once(*X.shape)

    def measured(weights: Array) -> Array:
        parts = slices(len(weights), at_once)
        return np.concatenate([measure(scores(X, weights[part], rule, size)) for part in parts])

    with np.errstate(all="ignore"):
        return np.concatenate([once_each(measured, weights) for weights in pieces])
