"""Whole experiments in one call: repeat a run, or sweep its settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edulin.data.values import Seed, read_seed, whole
from edulin.experiments.calls import Trainer, calls_of, method_of, takes
from edulin.experiments.grid import grid_for, require_few_runs
from edulin.experiments.runs import Runs, runs_of
from edulin.experiments.stacks import count_runs, entries
from edulin.options.orders import GOLDEN, scramble


def repeat(
    trainer: Trainer, X: Any, y: Any, runs: int | None = None, *, seed: Seed = None, **options: Any
) -> Runs:
    """Train many times, each with its own seed.

    X, y, `w_init` and `b_init` may have a first axis with an entry for each run.

    >>> import edulin
    >>> runs = repeat(edulin.train_perceptron, [[3, 3], [4, 3], [1, 1]], [1, 1, -1], 500, seed=0)
    >>> bool(runs.converged.all()), runs.w.shape
    (True, (500, 2))
    """
    Xs, ys = entries(X, y)
    varying, method = dict[str, Sequence[Any]](), method_of(trainer, options)[0]
    for name, axes in (("w_init", 2), ("b_init", 1)):
        if np.ndim(options.get(name, 0)) == axes + bool(method and method.rule.many_classes):
            varying[name] = options.pop(name)
    count = count_runs(None if runs is None else whole("runs", runs), X=Xs, y=ys, **varying)
    require_few_runs(count)
    varying = {name: list(values) * (count // len(values)) for name, values in varying.items()}
    if takes(trainer, "seed"):
        first = int(scramble(np.array([read_seed(seed) % 2**64], np.uint64) + GOLDEN)[0]) >> 24
        varying["seed"] = range(first, first + count)
    progress = options.pop("progress", False)
    return runs_of(calls_of(trainer, Xs, ys, count, varying, options), count, {}, progress)


def sweep(
    trainer: Trainer, X: Any, y: Any, lr: Any = None, lam: Any = None, **options: Any
) -> Runs:
    """Train once for each point of a grid, all on one seed. Any option given as a list is an axis.

    `lr` is the outermost, then `lam`, and then the others as they are written.

    >>> import edulin
    >>> X, y = [1, 2, 3], [2, 4, 6]
    >>> sweep(edulin.train_regression, X, y, lr=[0.001, 0.05], max_iter=500).w.round(2)
    array([[1.73],
           [2.  ]])
    """
    given = {
        name: value for name, value in (("lr", lr), ("lam", lam)) if value is not None
    } | options
    progress = given.pop("progress", False)
    if takes(trainer, "seed") and not np.iterable(given.get("seed")):
        given["seed"] = read_seed(given.get("seed"))
    trainer, _, grid, fixed = grid_for(trainer, y, given)
    if not grid:
        raise ValueError("Give the values to try as a list, such as lr=[0.01, 0.1] or lam=[0, 1].")
    count = len(next(iter(grid.values())))
    return runs_of(calls_of(trainer, [X], [y], count, grid, fixed), count, grid, progress)
