"""The results of many runs, as arrays."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np

from edulin.data.arrays import Array, read_only, slices
from edulin.experiments.plan import Plan
from edulin.experiments.stacks import count_runs, entries
from edulin.experiments.together import Group, go_together
from edulin.model import Model, Problem
from edulin.show import layout
from edulin.show.layout import Grid, counted, figure
from edulin.trace import CONVERGED, Trace
from edulin.training.curves import for_each, of_scores
from edulin.training.fitting import fit
from edulin.training.record import Record


class Planned(NamedTuple):
    """Where the traces of edulin's own trainers come from, when they are asked for."""

    plan: Plan
    in_lockstep: Array  # such a run is taken again on the plain loop, which rounds just the same

    def record(self, number: int) -> Record:
        return fit(self.plan.run(number), kernels=not self.in_lockstep[number])[0]


class Models(Sequence[Model]):
    """Many models of one kind: `w` is (runs, d) and `b` is (runs,)."""

    def __init__(self, w: Array, b: Array, like: Model) -> None:
        self.w, self.b = read_only(w), read_only(b)
        self._like = Model.of(w[0], b[0], like.rule, like.schema)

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
        return Model.of(self.w[run], self.b[run], self._like.rule, self._like.schema)

    def score(self, X: Any, y: Any) -> Array:
        """Each model's accuracy or R². X and y may be stacks with one entry for each."""
        return self._measure(Problem.score, X, y)

    def error_rate(self, X: Any, y: Any) -> Array:
        """Each model's share of rows with the wrong sign."""
        return self._measure(Problem.error_rate, X, y)

    def _measure(self, measure: Callable[[Problem, Array], Array], X: Any, y: Any) -> Array:
        Xs, ys = entries(X, y)
        count_runs(len(self), X=Xs, y=ys)
        sets, results = max(len(Xs), len(ys)), []
        for k, own in enumerate(slices(len(self), len(self) // sets)):
            problem = self._like.problem(Xs[k % len(Xs)], ys[k % len(ys)])
            weights = self._like.schema.take_out_bias(self.w[own], self.b[own])
            results.append(
                for_each([weights], problem, of_scores(problem, partial(measure, problem)))
            )
        return np.concatenate(results)

    def __repr__(self) -> str:
        return f"{counted(len(self), 'model')} of {counted(self.w.shape[1], 'feature')}"


class Runs(Models):
    """A sequence of traces, with arrays `w`, `b`, `steps`, `converged` and `stop_reasons`.

    To stay small it keeps no histories: `runs[i]` takes run i's steps again.
    """

    def __init__(
        self,
        w: Array,
        b: Array,
        like: Model,
        steps: Array,
        reasons: Array,
        source: Planned | list[Any],
    ) -> None:
        super().__init__(w, b, like)
        self.steps, self.stop_reasons = read_only(steps), read_only(reasons.astype(str))
        self.converged = read_only(np.isin(self.stop_reasons, CONVERGED))
        self._source = source

    def _one(self, run: int) -> Any:
        if isinstance(self._source, list):
            return self._source[run]
        like, record = self._like, self._source.record(run)
        return Trace.of(self.w[run], self.b[run], like.rule, like.schema, record=record)

    def pocket(self) -> Models:
        """Each run's first model with the fewest training errors."""
        best: dict[int, Any] = {}
        if isinstance(self._source, Planned) and self._source.plan.base.steps_on_mistakes:
            for group in self._source.plan.groups():
                best |= _pockets(group) if group.all_alike else {}
        for number in set(range(len(self))) - best.keys():
            model = self[number]
            model = model.pocket() if isinstance(model, Trace) else model
            best[number] = model.w, model.b
        w, b = map(np.array, zip(*(best[number] for number in range(len(self))), strict=True))
        return Models(w, b, self._like)

    def _summary(self) -> tuple[list[str], Grid]:
        reasons, counts = np.unique(self.stop_reasons, return_counts=True)
        varying = self._source.plan.varying if isinstance(self._source, Planned) else {}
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
        return lines, Grid(header, rows + [["..."] * len(header)] * (len(self) > len(shown)))

    def __repr__(self) -> str:
        lines, table = self._summary()
        return "\n".join([*lines, "", layout.text(table)])

    def _repr_html_(self) -> str:
        return layout.html(*self._summary())


def _pockets(group: Group) -> dict[int, Any]:
    """Take the perceptrons' steps again in lockstep, this time counting the errors after each."""
    run, first = group.runs[0], group.numbers[0]
    training = Problem(run.problem.rule, run.data.X, run.data.y)
    error_rates = of_scores(training, training.error_rate)
    best_w, best_b = run.space.back(*group.starts())
    fewest = np.full(len(best_b), error_rates(best_w[0], best_b[0]))

    def watch(numbers: Array, w: Array, b: Array) -> None:
        w, b = run.space.back(w, b)
        errors = for_each([(w, b)], training, error_rates)
        better = errors < fewest[numbers - first]
        own = numbers[better] - first
        best_w[own], best_b[own], fewest[own] = w[better], b[better], errors[better]

    ended = go_together(group, watch)
    return {k: run.data.schema.put_back_bias(best_w[k - first], best_b[k - first]) for k in ended}
