"""The result of training: a model that remembers every step."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from edulin import layout
from edulin.data.arrays import Array, read_only
from edulin.data.inputs import Data
from edulin.data.values import one_of, whole
from edulin.model import Model
from edulin.problem import Problem
from edulin.show import explain, summary
from edulin.training.curves import Curve, mean_weights, objectives
from edulin.training.pocket import step_with_fewest_errors
from edulin.training.record import Record

CONVERGED = ("separated", "tolerance", "target_loss")
MOST_WEIGHTS = 100_000_000  # 800 MB


class Trace(layout.Shown, Model):
    """A `Model` with its history. Print it for the summary and the table of steps.

    >>> import edulin
    >>> trace = edulin.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1], order="cyclic")
    >>> trace.rows.tolist(), trace.at(2)
    ([0, 2, 2, 2, 0, 2, 2], Model(w=(2, 2), b=0, rule='perceptron'))
    """

    record: Record  # for edulin's own use

    def __init__(self, record: Record) -> None:
        run, end = record.run, record.outcome
        self._keep(
            *run.in_units_of_X(end.w, end.b), run.problem.rule, run.data.schema, record=record
        )

    @property
    def steps(self) -> int:
        return self.record.steps

    @property
    def stop_reason(self) -> str:
        """One of "separated", "tolerance", "target_loss", "budget" and "diverged"."""
        return self.record.stop_reason

    @property
    def converged(self) -> bool:
        return self.stop_reason in CONVERGED

    @property
    def settings(self) -> dict[str, Any]:
        """Every option as used: `trainer(X, y, **trace.settings)` repeats the run."""
        settings = self.record.run.settings
        if "max_iter" in settings.picked and self.stop_reason == "budget":
            return settings.as_options() | {"max_iter": self.steps}  # the visits may have run out
        return settings.as_options()

    @property
    def weights(self) -> Array:
        """w at the start and after each step: (steps + 1, d)."""
        return self._path[0]

    @property
    def biases(self) -> Array:
        """b at the start and after each step."""
        return self._path[1]

    @cached_property
    def _path(self) -> tuple[Array, Array]:
        self._require_room("Read the steps that you need with trace.at(k).")
        count, done = self.steps + 1, 0
        weights, biases = np.empty((count, *self.w.shape)), np.empty((count, *np.shape(self.b)))
        for piece in self.record.past(np.arange(count)):
            filled = slice(done, done := done + len(piece[1]))
            weights[filled], biases[filled] = self.record.run.in_units_of_X(*piece)
        return read_only(weights), read_only(biases)

    def _require_room(self, remedy: str) -> None:
        if (self.steps + 1) * (self.w.size + 1) > MOST_WEIGHTS:
            raise ValueError(
                f"These are {self.steps + 1:,} x {self.w.size + 1:,} weights, over the limit of "
                f"{MOST_WEIGHTS:,}. {remedy}"
            )

    @cached_property
    def rows(self) -> Any:
        """The row behind each step, or each mini-batch's rows; None where every step uses all."""
        order, rows = self.record.run.order, read_only(self.record.log.rows)
        if order.uses_all_rows or order.is_one_row:
            return rows if order.is_one_row else None
        edges = order.edges(0, self.steps)
        if len(set(np.diff(edges).tolist())) > 1:
            return tuple(np.split(rows, edges[1:-1]))
        return rows.reshape(self.steps, -1) if self.steps else rows

    @cached_property
    def losses(self) -> Array:
        """J at the start and after each step."""
        return objectives(self.record, np.arange(self.steps + 1))

    @cached_property
    def error_rates(self) -> Array:
        """The training error at the start and after each step."""
        return Curve(self.record, self.training, np.arange(self.steps + 1)).error_rates

    @property
    def data(self) -> Data:
        return self.record.run.data

    @property
    def training(self) -> Problem:
        """The training data, as `problem` gives other data."""
        return Problem(self.rule, self.data.X, self.data.y, 0.0, self.data.has_bias)

    def curve(self, X: Any, y: Any, every: str = "step") -> Curve:
        """`.losses` and `.error_rates` on other data, after every "step" or "epoch"."""
        problem = self.problem(X, y)
        by_step = one_of("every", every, "step", "epoch") == "step"
        steps = np.arange(self.steps + 1) if by_step else self.record.pass_ends()
        return Curve(self.record, replace(problem, X=problem.X.copy(), y=problem.y.copy()), steps)

    def at(self, k: int) -> Model:
        """The model after step k. Step 0 is the start, and −1 the last."""
        k = self._step_number(k, first=0)
        if "_path" in vars(self):
            return Model.of(self.weights[k], self.biases[k], self.rule, self.schema)
        return self._model(*self.record.at(k))

    def pocket(self) -> Model:
        """The first model of the run with the fewest training errors."""
        return self.at(step_with_fewest_errors(self.record, self.training))

    def averaged(self) -> Model:
        """The mean of the weights after each visit (or step, where a step has many rows)."""
        if not self.steps:
            return self.at(0)
        return self._model(*map(np.nan_to_num, mean_weights(self.record)))

    def _model(self, w: Array, b: Any) -> Model:
        return Model.of(*self.record.run.in_units_of_X(w, b), self.rule, self.schema)

    @property
    def update_counts(self) -> Array:
        """For each row, how many steps it pulled on the weights."""
        pulled = self._pulled
        return np.bincount(self.rows[pulled], minlength=self.record.run.order.n)

    @property
    def updates_per_epoch(self) -> Array:
        """For each pass, how many steps pulled on the weights."""
        return np.diff(np.append(0, self._pulled.cumsum())[self.record.pass_ends()])

    @property
    def _pulled(self) -> Array:
        if not self.record.run.order.is_one_row:
            raise AttributeError("Updates are counted only where a step visits a single row.")
        return np.asarray(
            self.record.log.pulls.reshape(self.steps, self.training.y[0].size).any(axis=1)
        )

    @property
    def support(self) -> Array:
        """The numbers of an SVM's support vectors; or with a kernel, of the rows with an alpha."""
        if self.schema.kernel:
            return np.flatnonzero(np.atleast_2d(self.w).any(axis=0))
        if self.rule.margin is None:
            raise AttributeError("Only an SVM has support vectors. Use train_svm or solve_svm.")
        return support_rows(self.training, self.training.exact_scores(*self.weights_and_bias))

    @property
    def gram(self) -> Array:
        """With a kernel, k(xᵢ, xⱼ) for each pair of training rows."""
        if not self.schema.kernel:
            raise AttributeError("Only the dual form has a Gram matrix. Pass features=Kernel(...).")
        return read_only(self.record.run.data.X.view())

    def explain(self, k: int) -> str:
        """The arithmetic of step k, from 1, with the numbers filled in."""
        return layout.Text(explain.explain(self.record, self._step_number(k, first=1)))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the whole table of steps, at full precision."""
        self._require_room("Train for fewer steps, or read those that you need with trace.at(k).")
        summary.write_csv(self.record, path)

    def _step_number(self, k: int, first: int) -> int:
        k = whole("The step number", k, -(2**62))
        if not first <= (number := k + self.steps + 1 if k < 0 else k) <= self.steps:
            raise ValueError(f"There is no step {k}. This run has steps {first} to {self.steps}.")
        return number

    def _summary(self) -> tuple[list[str], layout.Grid]:
        return summary.summary(self.record), summary.table(self.record)


def support_rows(problem: Problem, s: Array) -> Array:
    """The rows within the margin, and with a bias the nearest of each class, as at the optimum."""
    margins = problem.y * s
    chosen = margins <= (problem.rule.margin or 0) + 1e-9
    for side in (problem.y > 0, problem.y < 0) if problem.has_bias else ():
        chosen |= side & (margins <= margins[side].min(initial=np.inf))
    return np.flatnonzero(chosen)
