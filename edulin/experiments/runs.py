"""The results of many runs, as arrays."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, overload

import numpy as np

from edulin.curves import for_each
from edulin.data.arrays import Array, read_only, slices
from edulin.engine.legs import Report
from edulin.engine.plan import Plan
from edulin.experiments.stacks import count_runs, entries
from edulin.model import Model, merit, share_wrong
from edulin.show import layout
from edulin.show.layout import Table, counted, figure
from edulin.trace import CONVERGED, Trace
from edulin.training.driver import finish, traced


class Models(Sequence[Model]):
    """Many models of one kind: `w` is (runs, d) and `b` is (runs,)."""

    def __init__(self, weights: Array, like: Model) -> None:
        self._weights, self._like = read_only(weights), like
        self.w, self.b = weights[:, :-1], weights[:, -1]

    def __len__(self) -> int:
        return len(self.w)

    @overload
    def __getitem__(self, run: int) -> Any: ...
    @overload
    def __getitem__(self, run: slice) -> list[Any]: ...
    def __getitem__(self, run: int | slice) -> Any:
        chosen = np.arange(len(self))[run].tolist() if np.ndim(run) else range(len(self))[run]  # type: ignore[arg-type]
        return self._one(chosen) if isinstance(chosen, int) else list(map(self._one, chosen))

    def __iter__(self) -> Iterator[Any]:
        return map(self._one, range(len(self)))

    def _one(self, run: int) -> Model:
        return self._like.with_weights(self._weights[run])

    def score(self, X: Any, y: Any) -> Array:
        """Each model's accuracy or R². X and y may be stacks with one entry for each."""
        return self._measure(merit, X, y)

    def error_rate(self, X: Any, y: Any) -> Array:
        """Each model's share of rows with the wrong sign."""
        return self._measure(share_wrong, X, y)

    def _measure(self, measure: Any, X: Any, y: Any) -> Array:
        Xs, ys = entries(X, y)
        count_runs(len(self), X=Xs, y=ys)
        sets, rule, results = max(len(Xs), len(ys)), self._like.rule, []
        for k, weights in enumerate(np.split(self._weights, sets)):
            features, targets = self._like.read(Xs[k % len(Xs)], ys[k % len(ys)])
            results.append(
                for_each([weights], features, rule, partial(measure, y=targets, rule=rule))
            )
        return np.concatenate(results)

    def __repr__(self) -> str:
        return f"{counted(len(self), 'model')} of {counted(self.w.shape[1], 'feature')}"


class Runs(Models):
    """A sequence of traces, with arrays `w`, `b`, `steps`, `converged` and `stop_reasons`.

    To stay small it keeps no histories: `runs[i]` makes the single call with run i's settings.
    """

    def __init__(
        self, weights: Array, like: Model, steps: Array, reasons: Array, source: Plan | list[Any]
    ) -> None:
        super().__init__(weights, like)
        self.steps, self.stop_reasons = read_only(steps), read_only(reasons.astype(str))
        self.converged = read_only(np.isin(self.stop_reasons, CONVERGED))
        self._source = source

    def _one(self, run: int) -> Any:
        if isinstance(self._source, list):
            return self._source[run]
        return traced(self._source.single(run), self._source.data(run))[0]

    def pocket(self) -> Models:
        """Each run's first model with the fewest training errors."""
        if isinstance(self._source, Plan):
            return Models(_pockets(self._source), self._like)
        best = [run.pocket() if isinstance(run, Trace) else run for run in self._source]
        return Models(np.array([np.append(model.w, model.b) for model in best]), self._like)

    def _summary(self) -> tuple[list[str], Table]:
        reasons, counts = np.unique(self.stop_reasons, return_counts=True)
        varying = self._source.varying if isinstance(self._source, Plan) else {}
        grid = [name for name in ("lr", "lam") if name in varying]
        shown = range(min(len(self), 24 if grid else 6))
        rows = [
            [
                str(r),
                *(layout.setting(varying[name][r]) for name in grid),
                *(f"{self.steps[r]:,}", self.stop_reasons[r]),
                *(layout.vector(self.w[r], 4), figure(self.b[r])),
            ]
            for r in shown
        ]
        header = ["run", *grid, "steps", "stopped", "w", "b"]
        lines = [
            f"{counted(len(self), 'run')} with the {self._like.rule.name} loss",
            "stopped: " + ", ".join(f"{n:,} {why}" for why, n in zip(reasons, counts, strict=True)),
            f"steps:   mean {figure(self.steps.mean())}, "
            f"from {self.steps.min():,} to {self.steps.max():,}",
        ]
        return lines, Table(header, rows + [["..."] * len(header)] * (len(self) > len(shown)))

    def __repr__(self) -> str:
        lines, table = self._summary()
        return "\n".join([*lines, "", layout.text(table)])

    def _repr_html_(self) -> str:
        return layout.html(*self._summary())


def _pockets(plan: Plan) -> Array:
    """Take all the steps again, this time counting each one's errors."""
    best, fewest = np.empty((plan.runs, plan.data(0).shape[1] + 1)), np.full(plan.runs, np.inf)

    def watch(numbers: Array, report: Report) -> None:
        job, runs = report.job, numbers[report.runs]
        for part in slices(int(report.steps.max()) + 1, 2**20 // job.theta.size):
            marks = np.arange(part.start, part.stop)
            weights = job.to_model(report.leg.weights(job, job.theta, marks))
            errors = _errors(plan, runs, weights, marks[:, None] <= report.steps)
            first, least = errors.argmin(axis=0), errors.min(axis=0)
            better = least < fewest[runs]
            best[runs[better]], fewest[runs[better]] = weights[first[better], better], least[better]

    for numbers, job in plan.jobs():
        best[numbers] = job.to_model(job.theta)
        finish(job, partial(watch, numbers))
    return best


def _errors(plan: Plan, runs: Array, weights: Array, taken: Array) -> Array:
    """The training error of weights (steps, R, ·), and infinity for steps that were not taken."""
    errors, rule = np.full(taken.shape, np.inf), plan.base.rule
    each = [slice(None)] if len(plan.data_sets) == 1 else slices(len(runs), 1)
    for own in each:
        data, wanted = plan.data(int(runs[own][0])), taken[:, own]
        if wanted.any():
            measure = partial(share_wrong, y=data.y, rule=rule)
            errors[:, own][wanted] = for_each([weights[:, own][wanted]], data.X, rule, measure)
    return errors
