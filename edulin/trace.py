"""The result of training: a model that remembers every step."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from edulin import rules
from edulin.curves import Curve
from edulin.data.arrays import Array, Matrix, read_only
from edulin.data.values import one_of, whole
from edulin.model import Model
from edulin.show import explain as explaining
from edulin.show import layout
from edulin.show import summary as display
from edulin.training.record import Record

CONVERGED = ("separated", "tolerance", "target_loss")
MOST_WEIGHTS = 100_000_000  # 800 MB


class Trace(Model):
    """A `Model` with its history. Print it for the summary and the table of steps.

    >>> import edulin
    >>> trace = edulin.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1], order="cyclic")
    >>> trace.rows.tolist(), trace.at(2)
    ([0, 2, 2, 2, 0, 2, 2], Model(w=(2, 2), b=0, rule='perceptron'))
    """

    record: Record  # for edulin's own use

    def __init__(self, record: Record) -> None:
        last, data = record.space.to_model(record.history.last[0]), record.data
        super().__init__(
            last[:-1], last[-1], record.settings.rule, classes=data.classes, names=data.names
        )
        vars(self).update(record=record)

    @property
    def steps(self) -> int:
        return self.record.history.steps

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
        return self.record.settings.as_options()

    @property
    def weights(self) -> Array:
        """w at the start and after each step: (steps + 1, d)."""
        return self._path[:, :-1]

    @property
    def biases(self) -> Array:
        """b at the start and after each step."""
        return self._path[:, -1]

    @cached_property
    def _path(self) -> Array:
        shape = (self.steps + 1, len(self.w) + 1)
        if shape[0] * shape[1] > MOST_WEIGHTS:
            raise ValueError(
                f"These are {shape[0]:,} x {shape[1]:,} weights, over the limit of "
                f"{MOST_WEIGHTS:,}. Read the steps that you need with trace.at(k)."
            )
        path, done = np.empty(shape), 0
        for piece in self.record.weights(np.arange(shape[0])):
            path[done : done + len(piece)] = piece
            done += len(piece)
        return read_only(path)

    @cached_property
    def rows(self) -> Any:
        """The row behind each step, or each mini-batch's rows; None where every step uses all."""
        history = self.record.history
        if self.record.is_one_row:
            return read_only(history.column("rows"))
        if self.record.job.order.name == "all":
            return None
        batches = [read_only(np.array(history.rows_of(k + 1))) for k in range(self.steps)]
        even = len({len(batch) for batch in batches}) < 2
        return read_only(np.array(batches, np.intp)) if even else tuple(batches)

    @cached_property
    def losses(self) -> Array:
        """J at the start and after each step."""
        return self.record.losses(np.arange(self.steps + 1))

    @cached_property
    def error_rates(self) -> Array:
        """The training error at the start and after each step."""
        data = self.record.data
        return Curve(self.record, data.X, data.y, np.arange(self.steps + 1)).error_rates

    def curve(self, X: Any, y: Any, every: str = "step") -> Curve:
        """`.losses` and `.error_rates` on other data, after every "step" or "epoch"."""
        features, targets = self.read(X, y)
        by_step = one_of("every", every, "step", "epoch") == "step"
        steps = np.arange(self.steps + 1) if by_step else self.record.pass_ends()
        return Curve(self.record, features.copy(), targets.copy(), steps)

    def at(self, k: int) -> Model:
        """The model after step k. Step 0 is the start, and −1 the last."""
        k = self._step_number(k, first=0)
        known = "_path" in vars(self)
        return self.with_weights(
            self._path[k] if known else next(self.record.weights(np.array([k])))[0]
        )

    def pocket(self) -> Model:
        """The first model of the run with the fewest training errors."""
        return self.at(int(self.error_rates.argmin()))

    def averaged(self) -> Model:
        """The mean of the weights after each visit (or step, where a step has many rows)."""
        record, job = self.record, self.record.job
        if not self.steps:
            return self.at(0)
        with np.errstate(all="ignore"):
            if record.is_perceptron:  # an update counts for all the visits from its own onwards
                visits, total = record.visits()
                if record.settings.epochs is not None and job.order.given is None:
                    total = record.settings.epochs * job.order.n
                shares = record.history.column("rates") * (1 - visits / total)
                by_row = np.bincount(self.rows, shares, minlength=job.order.n)
                mean = job.theta[0] + (by_row * job.y[0]) @ job.Z
            else:
                mean = np.nan_to_num(record.history.mean())
        return self.with_weights(record.space.to_model(mean))

    @property
    def update_counts(self) -> Array:
        """For each row, how many steps it pulled on the weights."""
        return np.bincount(self.rows[self._pulled], minlength=self.record.job.order.n)

    @property
    def updates_per_epoch(self) -> Array:
        """For each pass, how many steps pulled on the weights."""
        return np.diff(np.append(0, self._pulled.cumsum())[self.record.pass_ends()])

    @property
    def _pulled(self) -> Array:
        if not self.record.is_one_row:
            raise AttributeError("Updates are counted only where a step visits a single row.")
        return np.asarray(self.record.history.column("pulls") != 0)

    @property
    def support(self) -> Array:
        """The numbers of the rows that are an SVM's support vectors."""
        if self.rule != rules.hinge:
            raise AttributeError("Only an SVM has support vectors. Use train_svm or solve_svm.")
        data = self.record.data
        return support_rows(self, data.X, data.y, data.has_bias)

    def explain(self, k: int) -> str:
        """The arithmetic of step k, from 1, with the numbers filled in."""
        return layout.Text(explaining.explain(self.record, self._step_number(k, first=1)))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the whole table of steps, at full precision."""
        display.write_csv(self.record, path, MOST_WEIGHTS)

    def _step_number(self, k: int, first: int) -> int:
        k = whole("The step number", k, -(2**62))
        if not first <= (number := k + self.steps + 1 if k < 0 else k) <= self.steps:
            raise ValueError(f"There is no step {k}. This run has steps {first} to {self.steps}.")
        return number

    def __repr__(self) -> str:
        return "\n".join(
            [*display.summary(self.record), "", layout.text(display.table(self.record))]
        )

    def _repr_html_(self) -> str:
        return layout.html(display.summary(self.record), display.table(self.record))


def support_rows(model: Model, X: Matrix, y: Array, has_bias: bool) -> Array:
    """The rows with y·s ≤ 1, and with a bias the nearest of each class, as at the optimum."""
    margins = y * model.decision_function(X)
    chosen = margins <= 1 + 1e-9
    for side in (y > 0, y < 0) if has_bias else ():
        chosen |= side & (margins <= margins[side].min(initial=np.inf))
    return np.flatnonzero(chosen)
