"""Many classes, as one two-class problem for each."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.data.inputs import read_features, read_like, require_paired
from edulin.data.labels import as_column, class_numbers, find_classes
from edulin.data.values import read_seed
from edulin.experiments.many import Trainer, run_many, takes
from edulin.experiments.runs import Runs
from edulin.show import layout
from edulin.show.layout import Grid, counted, figure

MOST_TARGETS = 50_000_000  # rows times classes


class Traces(Mapping[Any, Any]):
    """For each label, the trace of that class (+1) against the rest (−1). Made when asked for."""

    def __init__(self, classes: Array, runs: Runs) -> None:
        self._numbers, self._runs = {label: k for k, label in enumerate(classes.tolist())}, runs

    def __getitem__(self, label: Any) -> Any:
        return self._runs[self._numbers[label]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)


class OneVsRest:
    """Predicts the class whose own model scores highest. `w` is (classes, d)."""

    def __init__(self, classes: Array, runs: Runs) -> None:
        self.classes, self.runs, self.schema = classes, runs, runs._like.schema
        self.w, self.b, self.traces = runs.w, runs.b, Traces(classes, runs)

    def decision_function(self, X: Any) -> Array:
        """The scores: a row for each row of X, and a column for each class."""
        with np.errstate(all="ignore"):
            return np.asarray(read_like(X, self.w.shape[1], self.schema) @ self.w.T + self.b)

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes[self.decision_function(X).argmax(axis=1)])

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        guesses = self.decision_function(X).argmax(axis=1)
        return float((guesses == class_numbers(as_column(y, len(guesses)), self.classes)).mean())

    def pocket(self) -> "OneVsRest":
        """With each class's weights that made the fewest training errors."""
        model, best = copy(self), self.runs.pocket()
        model.w, model.b = best.w, best.b
        return model

    def _summary(self) -> tuple[list[str], Grid]:
        columns = self.classes.tolist(), self.runs.steps, self.runs.stop_reasons, self.w, self.b
        rows = [
            [str(label), f"{steps:,}", reason, layout.vector(w, 4), figure(b)]
            for label, steps, reason, w, b in zip(*columns, strict=True)
        ]
        title = f"One against the rest, for {counted(len(rows), 'class')}"
        return [title], Grid(["class", "steps", "stopped", "w", "b"], rows)

    def __repr__(self) -> str:
        lines, table = self._summary()
        return "\n".join([*lines, "", layout.text(table)])

    def _repr_html_(self) -> str:
        return layout.html(*self._summary())


def one_vs_rest(trainer: Trainer, X: Any, y: Any, **options: Any) -> OneVsRest:
    """Train each class against all the others, together and on one seed.

    >>> import edulin
    >>> model = one_vs_rest(edulin.train_perceptron, [[0, 0], [4, 0], [0, 4]], ["a", "b", "c"])
    >>> model.predict([[4, 0]]).tolist(), model.w.shape
    (['b'], (3, 2))
    """
    require_paired(X, y)
    labels = as_column(y, read_features(X).shape[0])
    classes = find_classes(labels)
    if len(classes) * len(labels) > MOST_TARGETS:
        raise ValueError(
            f"{len(classes):,} classes of {len(labels):,} rows are over the limit of "
            f"{MOST_TARGETS:,} targets. If y is a quantity, use regression."
        )
    numbers = class_numbers(labels, classes)
    if takes(trainer, "seed"):
        options["seed"] = read_seed(options.get("seed"))
    targets = [np.where(numbers == k, 1, -1) for k in range(len(classes))]
    runs = run_many(trainer, [X], targets, len(classes), {}, options, classes)
    return OneVsRest(classes, runs)
