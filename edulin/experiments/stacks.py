"""Telling one data set from a stack of them, with an entry for each run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edulin.data.arrays import is_sparse


def entries(X: Any, y: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    """X and y as sequences: of one entry if all runs share it, or else of one for each run.

    A stack of X is (runs, n, d), or (runs, n) for one feature; a stack of y is (runs, n).
    """
    y_shape, X_shape = _shape(y), _shape(X)
    y_stacked = len(y_shape) > 1 and y_shape[1] > 1 and not hasattr(y, "columns")
    one_feature = (
        y_stacked and X_shape == y_shape and not hasattr(X, "columns") and not is_sparse(X)
    )
    if one_feature and X_shape[0] == X_shape[1]:
        raise ValueError(
            f"X and y are both {X_shape}, so X could be one table or a stack of single features. "
            "Give X as (runs, n, d)."
        )
    return X if len(X_shape) > 2 or one_feature else [X], y if y_stacked else [y]


def count_runs(runs: int | None, **stacks: Sequence[Any]) -> int:
    """The number of runs, on which all the stacks must agree."""
    sizes = {name: len(stack) for name, stack in stacks.items() if len(stack) != 1}
    count = next(iter(sizes.values()), 0) if runs is None else runs
    if not count:
        raise ValueError(
            "Say how many runs, as in runs=100, or give a stack with one entry per run."
        )
    for name, size in sizes.items():
        if size != count:
            raise ValueError(f"{name} has {size} entries for {count} runs. Give one for each run.")
    return count


def _shape(values: Any) -> tuple[int, ...]:
    """The shape that the first entries suggest, since data sets may differ in length."""
    if isinstance(values, list | tuple):
        return (len(values), *(_shape(values[0]) if values else ()))
    return tuple(np.shape(values))
