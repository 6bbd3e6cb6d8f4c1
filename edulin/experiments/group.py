"""Runs of one shape, as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.training.orders import Visits
from edulin.training.run import Run
from edulin.training.schedules import Falling


@dataclass(frozen=True, eq=False)
class Group:
    """Runs of one shape. What they all share is kept only once."""

    numbers: Array
    runs: Sequence[Run]
    seeds: Array

    def only(self, going: Array) -> "Group":
        return Group(self.numbers[going], list(compress(self.runs, going)), self.seeds[going])

    def each(self, read: Callable[[Run], Any]) -> list[Any]:
        """Something of each run; or just the first one's, if they all have the same object."""
        values = [read(self.runs[0])] if self.all_alike else list(map(read, self.runs))
        return values[:1] if all(value is values[0] for value in values) else values

    @cached_property
    def all_alike(self) -> bool:
        return all(run is self.runs[0] for run in self.runs)

    @cached_property
    def X(self) -> Array:
        """A table for each run, or one for all."""
        tables = self.each(lambda run: run.problem.X)
        return tables[0][None] if len(tables) == 1 else np.array(tables)

    @cached_property
    def y(self) -> Array:
        return np.array(self.each(lambda run: run.problem.for_loop[1]))

    @cached_property
    def lam(self) -> Any:
        lams = self.each(lambda run: run.problem.lam)
        if not any(map(np.ndim, lams)):
            return lams[0] if len(set(lams)) == 1 else np.array(lams)
        return np.array([lam * np.ones(self.runs[0].problem.X.shape[1]) for lam in lams]).T

    @cached_property
    def shares_schedule(self) -> bool:
        first = self.runs[0].schedule
        same = all(schedule == first for schedule in self.each(lambda run: run.schedule))
        return same and (
            not isinstance(first, Falling) or len(self.each(lambda run: run.problem.X)) == 1
        )

    @cached_property
    def visits(self) -> Visits:
        shared = (self.seeds == self.seeds[0]).all()
        return Visits(self.runs[0].order, self.seeds[0] if shared else self.seeds)

    @property
    def longest_stretch(self) -> int:
        """Steps that keep the arrays small: whole passes if possible, so none is shuffled twice."""
        order = self.runs[0].order
        steps = max(1, min(8192, 2**17 // (len(self.runs) * order.batch_size)))
        return steps - steps % order.steps_per_pass or steps

    def places(self, rows: Array, tables: int) -> Array:
        """Where each run's rows are, as (visits, runs), in that many tables laid end to end."""
        rows = rows.reshape(len(rows), -1)
        return rows if tables == 1 else rows + np.arange(tables) * self.runs[0].order.n

    def rates(self, done: int, stop: int, rows: Array | None) -> Array:
        if self.shares_schedule:
            return self.runs[0].rates(done, stop, rows)
        own = [rows] * len(self.runs) if rows is None or rows.ndim == 1 else rows.T
        each = [run.rates(done, stop, rows) for run, rows in zip(self.runs, own, strict=True)]
        return np.column_stack(each)

    def starts(self) -> tuple[Array, Array]:
        starts = self.each(lambda run: run.start)
        w, b = (np.array(part, float) for part in zip(*starts, strict=True))
        return w.repeat(len(self.runs) // len(w), axis=0), b.repeat(len(self.runs) // len(b))
