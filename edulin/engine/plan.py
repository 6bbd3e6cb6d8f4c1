"""Many runs: what differs between them, and how they are grouped into jobs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array, is_sparse, slices
from edulin.data.inputs import Data
from edulin.engine.job import Job, make_job, side_by_side, start_weights
from edulin.engine.legs import SMALL
from edulin.training.picks import Spaces, depend_on_y
from edulin.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Plan:
    runs: int
    base: Settings
    varying: Mapping[str, Sequence[Any]]  # options with a value for each run
    data_sets: Sequence[Data]  # one for each run, or one for all
    spaces: Spaces = field(default_factory=dict)

    def data(self, run: int) -> Data:
        return self.data_sets[run % len(self.data_sets)]

    def given(self, run: int) -> Settings:
        return replace(self.base, **{name: values[run] for name, values in self.varying.items()})

    @property
    def shares_X(self) -> bool:
        return self.data_sets[0].Z is self.data_sets[-1].Z

    def single(self, run: int) -> Job:
        return make_job(self.given(run), self.data(run), self.spaces if self.shares_X else {})

    def jobs(self) -> Iterator[tuple[Array, Job]]:
        """Every run, in groups that fit in memory: their numbers, and their job."""
        first = self.single(0)
        alike = self.shares_X and not {"lr", "lam"} & set(self.varying)
        alike = alike and not (
            len(self.data_sets) > 1 and depend_on_y(first.settings, self.data(0))
        )
        shares_Z = alike or (self.shares_X and not first.settings.precondition)
        for part in slices(self.runs, _group_size(first, shares_Z)):
            numbers = np.arange(part.start, part.stop)
            for group, job in (
                [(numbers, self._copies(first, part))] if alike else self._joined(numbers)
            ):
                if _steps_together(job):
                    yield group, job
                else:
                    yield from ((group[[r]], job.select([r])) for r in range(job.runs))

    def _copies(self, first: Job, part: slice) -> Job:
        """Runs that differ only in seed, start or targets need no preparation of their own."""
        runs = range(self.runs)[part]
        job = replace(first, theta=first.theta.repeat(len(runs), axis=0))
        if "seed" in self.varying:
            job = replace(job, seeds=np.array(self.varying["seed"][part], np.uint64))
        if {"w_init", "b_init"} & set(self.varying):
            starts = [
                start_weights(g.w_init, g.b_init, self.data(0)) for g in map(self.given, runs)
            ]
            job = replace(job, theta=first.spaces[0].from_model(np.array(starts)))
        if len(self.data_sets) > 1:
            job = replace(job, y=np.array([data.y for data in self.data_sets[part]]))
        return job

    def _joined(self, numbers: Array) -> list[tuple[Array, Job]]:
        kinds = defaultdict(list)
        for run in numbers.tolist():
            job = self.single(run)
            own_rows = id(job.Z) if is_sparse(job.Z) else None
            kinds[job.steps, job.Z.shape, job.settings.picked, own_rows].append((run, job))
        return [
            (np.array([run for run, _ in kind]), side_by_side([job for _, job in kind]))
            for kind in kinds.values()
        ]


def _group_size(job: Job, shares_Z: bool) -> int:
    n, width = job.order.n, job.theta.shape[1]
    if job.order.name == "all" and n * width <= SMALL:
        return min(2 * SMALL // n, 2**22 // (n * width))
    gathered = job.row_size * (1 if job.order.name == "all" else job.order.batch_size)
    return min(2048, 2**22 // max(width, n if shares_Z else n * job.row_size), 2**18 // gathered)


def _steps_together(job: Job) -> bool:
    """Is there a kernel that is faster on these runs at once than on each in turn?"""
    if job.order.name == "first":
        return False
    if job.order.name == "all" or job.shares_steps:
        return True
    return not is_sparse(job.Z) and (job.runs >= 6 or job.order.batch_size > 1)
