"""The step of a run with the fewest training errors, without counting every step's errors in full.

Take the rows with the likeliest mistakes first, and drop a step's weights as soon as they have made
more errors than the best so far.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array, evenly_spaced, slices
from edulin.problem import Problem
from edulin.training.curves import for_each, of_scores
from edulin.training.record import Record

Count = Callable[[Array, Any], Array]  # the errors of many models, on some of the rows


@np.errstate(all="ignore")
def step_with_fewest_errors(record: Record, problem: Problem) -> int:
    """The first such step."""
    back, n = record.run.space.back, len(problem.y)
    rows, best = np.arange(n), (n, 0)  # the fewest errors, and their step
    if n > 2000:  # a few of the steps show which rows are likely to be wrong
        steps = evenly_spaced(record.steps + 1, 20)
        w, b = back(*map(np.concatenate, zip(*record.past(steps), strict=True)))
        rows = np.argsort(problem.margins(problem.scores(w.mean(axis=0), b.mean(axis=0))))
    counts = [_count_on(problem, rows[part]) for part in slices(n, max(2000, n // 20))]

    done = 0
    for piece in record.past(np.arange(record.steps + 1)):
        all_w, all_b = back(*piece)
        for part in slices(len(all_w), 256):
            w, b = all_w[part], all_b[part]
            left, errors = np.arange(len(w)), np.zeros(len(w), int)
            for count in counts:
                errors = errors + count(w[left], b[left])
                left, errors = left[errors < best[0]], errors[errors < best[0]]
                if not len(left):
                    break
            else:
                best = int(errors.min()), done + int(left[errors.argmin()])
            done += len(w)
    return best[1]


def _count_on(problem: Problem, rows: Array) -> Count:
    part = replace(problem, X=problem.X[rows], y=problem.y[rows], row_weights=None)
    error_rates = of_scores(part, part.error_rate)
    return lambda w, b: np.rint(for_each([(w, b)], part, error_rates) * len(rows)).astype(int)
