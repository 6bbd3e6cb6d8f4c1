"""What differs from run to run, and which runs can go side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from edulin.data.arrays import row_size, slices
from edulin.data.inputs import Data
from edulin.experiments.group import Group
from edulin.experiments.together import go_together
from edulin.training.diagnosis import Trouble
from edulin.training.fitting import fit
from edulin.training.picks import looks_at_y
from edulin.training.run import Outcome, Run, prepare, start_of
from edulin.training.settings import Settings

Ended = tuple[int, Run, Outcome, Trouble | None, bool]  # the last is whether it ran in lockstep


@dataclass(frozen=True, eq=False)
class Plan:
    count: int
    base: Settings
    varying: Mapping[str, Sequence[Any]]  # options with a value for each run
    data_sets: Sequence[Data]  # one for each run, or one for all

    def run(self, number: int) -> Run:
        run = self._apart_from_seed(number)
        if "seed" not in self.varying:
            return run
        return replace(run, settings=replace(run.settings, seed=self.varying["seed"][number]))

    def settings(self, number: int) -> Settings:
        return replace(self.base, **{name: values[number] for name, values in self.varying.items()})

    def data(self, number: int) -> Data:
        return self.data_sets[number % len(self.data_sets)]

    def _prepared(self, number: int) -> Run:
        return prepare(self.settings(number), self.data(number))

    @cached_property
    def first(self) -> Run:
        return self._prepared(0)

    @cached_property
    def _shares_preparation(self) -> bool:
        """Do the runs differ only in their seeds, or in what needs no new picks or coordinates?"""
        first, sets = self.first, self.data_sets
        free = {"seed"} if first.settings.precondition else {"seed", "w_init", "b_init"}
        if not set(self.varying) <= free:
            return False
        return len(sets) == 1 or (
            sets[-1].X is sets[0].X and not looks_at_y(first.settings, sets[0])
        )

    def _apart_from_seed(self, number: int) -> Run:
        if not self._shares_preparation:
            return self._prepared(number) if number else self.first
        run = (
            self.first.with_targets(self.data_sets[number])
            if len(self.data_sets) > 1
            else self.first
        )
        if len(self.varying) > ("seed" in self.varying):
            own = {name: values[number] for name, values in self.varying.items()}
            settings = replace(run.settings, **own)
            run = replace(
                run, settings=settings, start=run.space.forward(*start_of(settings, run.data))
            )
        return run

    def groups(self) -> Iterator[Group]:
        """All the runs, in groups that have the same shape and fit in memory."""
        X, order = self.first.problem.X, self.first.order
        numbers_each = order.n * (1 if self._shares_preparation else row_size(X))
        size = min(
            2048, 2**22 // max(X.shape[1], numbers_each), 2**18 // (row_size(X) * order.batch_size)
        )
        for part in slices(self.count, size):
            alike = defaultdict(list)
            for number in range(part.start, part.stop):
                run = self._apart_from_seed(number)
                alike[None if self._shares_preparation else _shape(run)].append((number, run))
            for members in alike.values():
                numbers, runs = zip(*members, strict=True)
                seeds = self.varying.get("seed")
                own = (
                    [run.settings.seed or 0 for run in runs]
                    if seeds is None
                    else [seeds[k] for k in numbers]
                )
                yield Group(
                    np.array(numbers), runs, np.array([seed % 2**64 for seed in own], np.uint64)
                )

    def results(self) -> Iterator[Ended]:
        """How each run ends, in any order."""
        for group in self.groups():
            ends = go_together(group)
            for number, run, seed in zip(
                group.numbers.tolist(), group.runs, group.seeds.tolist(), strict=True
            ):
                if number in ends:
                    yield number, run, *ends[number], True
                else:  # on its own; or again, if it met something that lockstep leaves to one run
                    record, trouble = fit(replace(run, settings=replace(run.settings, seed=seed)))
                    yield number, run, record.outcome, trouble, False


def _shape(run: Run) -> tuple[object, ...]:
    """What runs must agree on to take their steps side by side."""
    settings, order, schedule = run.settings, run.order, run.schedule
    budget = settings.max_iter, settings.epochs, settings.has_test, "max_iter" in settings.picked
    visits = order.name, order.batch_size, id(settings.order) if order.given is not None else None
    rates = type(schedule), schedule.steps, settings.reduction
    return (
        run.problem.X.shape,
        run.data.has_bias,
        run.data.row_weights is None,
        run.problem.rule,
        budget,
        visits,
        rates,
    )
