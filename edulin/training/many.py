"""Many runs that differ only in their seeds or their data."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from edulin.curves import for_each
from edulin.data.arrays import Array, Numbers, Weights, slices
from edulin.data.inputs import Data
from edulin.options.settings import Settings
from edulin.problem import Problem
from edulin.training.diagnosis import DIVERGED, Trouble, trouble_with
from edulin.training.driver import drive
from edulin.training.run import Place, Run
from edulin.training.together import Group


class Ending(NamedTuple):
    w: Array  # in the units of X
    b: Numbers
    steps: int
    reason: str
    trouble: Trouble | None


def train_many(
    settings: Settings, data_sets: Sequence[Data], seeds: Sequence[int]
) -> Iterator[Ending]:
    """How the run of each seed ends, in turn. There is a data set for each, or one for all."""
    for group in _groups(settings, data_sets, seeds):
        with np.errstate(all="ignore"):
            ends = group.go_together()
        for run, members in groupby(range(len(ends)), group.runs.__getitem__):
            yield from _finish(run, [(int(group.seeds[r]), *ends[r]) for r in members])


@np.errstate(all="ignore")
def _finish(run: Run, members: list[tuple[int, Place, str | None]]) -> list[Ending]:
    """Take each seed on from its place alone, unless it has ended. Then judge them all at once."""
    ends = [
        (place, reason) if reason else drive(run.with_seed(seed), place)[1:]
        for seed, place, reason in members
    ]
    w, b = np.array([end.w for end, _ in ends]), np.array([end.b for end, _ in ends])
    losses = (
        np.zeros(len(w)) if run.ties else for_each([(w, b)], run.problem, run.problem.objective)
    )
    last = run.ties.tidy(w, b) if run.ties else (w, b)
    w, biases = run.data.schema.put_back_bias(*run.scaling.back(*last))
    endings = []
    for (end, reason), J, own_w, own_b in zip(ends, losses, w, np.asarray(biases), strict=True):
        trouble = trouble_with(run, end, reason, J)
        reason = "diverged" if trouble and trouble.kind == DIVERGED else reason
        endings.append(Ending(own_w, own_b, end.steps, reason, trouble))
    return endings


def pockets_of(settings: Settings, data: Data, seeds: Sequence[int]) -> list[Weights | None]:
    """Each perceptron's first weights with the fewest errors, or None if it must go alone."""
    pockets: list[Weights | None] = []
    for group in _groups(settings, [data], seeds):
        pockets += [None] * len(group.runs) if group.shares_rows else _pockets(group)
    return pockets


@np.errstate(all="ignore")
def _pockets(group: Group) -> list[Weights | None]:
    """Take the steps in lockstep, and count the errors after each update."""
    run, count = group.runs[0], len(group.runs)
    training = Problem(run.problem.rule, run.data.X, run.data.y)
    w, b = run.scaling.back(run.start.w, run.start.b)
    best_w, best_b = np.array([w] * count), np.array([b] * count)
    fewest = np.array([training.error_rate_of(w, b)] * count)

    def watch(moved: Array, own_w: Array, own_b: Array) -> None:
        assert run.ties
        w, b = run.scaling.back(*run.ties.tidy(own_w, own_b))
        errors = for_each([(w, b)], training, training.error_rate_of)
        better = errors < fewest[moved]
        best_w[moved[better]], best_b[moved[better]] = w[better], np.asarray(b)[better]
        fewest[moved[better]] = errors[better]

    return [
        run.data.schema.put_back_bias(best_w[r], best_b[r]) if reason else None
        for r, (_, reason) in enumerate(group.go_together(watch))
    ]


def _groups(settings: Settings, data_sets: Sequence[Data], seeds: Sequence[int]) -> Iterator[Group]:
    """All the runs, in groups that fit in memory."""
    first = Run(settings, data_sets[0])
    shares_X = len(data_sets) == 1 or (data_sets[1].X is first.data.X and not first.fits_X_to_y())
    n, d = first.problem.X.shape
    numbers_each = first.problem.X.size  # unless the runs share one table
    if len(data_sets) == 1 or (shares_X and first.order.is_one_row and len(set(seeds)) == 1):
        numbers_each = max(n, first.order.batch_size * d)
    for part in slices(len(seeds), min(2048, 2**22 // max(numbers_each, 1))):
        runs = []
        for k in range(part.start, part.stop):
            data = data_sets[k % len(data_sets)]
            if data is first.data:
                runs.append(first)
            elif shares_X and data.X is first.data.X:
                runs.append(first.with_targets(data))
            else:
                runs.append(Run(settings, data))
        yield Group(runs, np.array([seed % 2**64 for seed in seeds[part]], np.uint64))
