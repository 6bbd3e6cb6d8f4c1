"""Many classes, as one two-class problem for each."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from edulin import layout
from edulin.data.arrays import Array
from edulin.data.inputs import Data, require_paired
from edulin.data.labels import (
    as_column,
    class_numbers,
    classes_to_learn,
    one_hot,
    require_few_classes,
)
from edulin.data.values import read_seed
from edulin.experiments.calls import Trainer, calls_of, method_of, takes
from edulin.experiments.runs import Runs, runs_of
from edulin.layout import Grid, counted, figure
from edulin.model import Model
from edulin.rules import Rule, against_the_rest
from edulin.show.weights import about_the_data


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


class OneVsRest(layout.Shown, Model):
    """A `Model` with the `traces` behind its rows of w. Its J is the sum of theirs."""

    runs: Runs
    traces: Traces
    data: Data | None  # the training data, unless the trainer is the caller's own

    def pocket(self) -> Model:
        """With each class's weights that made the fewest training errors."""
        best = self.runs.pocket()
        return Model.of(best.w, best.b, self.rule, self.schema)

    def averaged(self) -> Model:
        """With each class's mean weights over its run."""
        if not self.runs.steps.any():
            return Model.of(self.w, self.b, self.rule, self.schema)
        models = [trace.averaged() for trace in self.runs]
        w, b = np.array([model.w for model in models]), np.array([model.b for model in models])
        return Model.of(w, b, self.rule, self.schema)

    def _summary(self) -> tuple[list[str], Grid]:
        columns = (
            self.traces,
            self.runs.steps,
            self.runs.stop_reasons,
            self.w * self.schema.signs,
            np.asarray(self.b),
        )
        rows = [
            [str(label), f"{steps:,}", reason, layout.vector(w, 4), figure(b)]
            for label, steps, reason, w, b in zip(*columns, strict=True)
        ]
        title = f"One against the rest, for {counted(len(rows), 'class')}"
        return [title, *about_the_data(self.schema)], Grid(
            ["class", "steps", "stopped", "alpha" if self.schema.kernel else "w", "b"], rows
        )


def has_too_many_classes(rule: Rule, y: Any) -> bool:
    """Is the rule one for two classes, while y has more?"""
    return rule.classifies and not rule.many_classes and len(classes_to_learn(as_column(y))) > 2


def one_vs_rest(trainer: Trainer, X: Any, y: Any, **options: Any) -> OneVsRest:
    """Train each class against all the others, together and on one seed.

    >>> import edulin
    >>> model = one_vs_rest(edulin.train_perceptron, [[0, 0], [4, 0], [0, 4]], ["a", "b", "c"])
    >>> model.predict([[4, 0]]).tolist(), model.w.shape
    (['b'], (3, 2))
    """
    method = method_of(trainer, options)[0]
    if method and method.rule.many_classes:
        raise ValueError(f"{method.title} takes many classes already. Call it on X and y itself.")
    require_paired(X, y)
    labels = as_column(y)
    classes = classes_to_learn(labels)
    require_few_classes(len(classes), len(labels))
    seed = options.pop("seed", None)  # which an experiment passes on even to a solver
    if takes(trainer, "seed"):
        options["seed"] = read_seed(seed)
    numbers, progress = class_numbers(labels, classes), options.pop("progress", False)
    targets = [np.where(numbers == k, 1, -1) for k in range(len(classes))]
    calls = calls_of(trainer, [X], targets, len(classes), {}, options)
    runs = runs_of(calls, len(classes), {}, progress, classes)
    plan = getattr(calls, "plan", None)
    data = plan and replace(plan.data(0), y=one_hot(labels, classes))
    rule, schema = runs.kinds[0]
    signs = np.array([kind.schema.signs for kind in runs.kinds]) if np.ndim(schema.signs) else 1.0
    target_name = schema.target_name or getattr(y, "name", None)
    schema = replace(schema, classes=classes, signs=signs, target_name=target_name)
    return OneVsRest.of(
        runs.w,
        runs.b,
        against_the_rest(rule),
        schema,
        runs=runs,
        data=data,
        traces=Traces(classes, runs),
    )
