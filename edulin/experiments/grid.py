"""A grid of settings: each option that is given as a list is an axis."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

MOST_RUNS = 1_000_000
_TAKE_SEQUENCES = ("order", "w_init", "sample_weight")


def is_axis(name: str, value: Any, many_classes: bool) -> bool:
    """A list of values to try, and not one value that is itself a list, such as row numbers."""
    if not isinstance(value, list | tuple | range | np.ndarray) or not getattr(value, "ndim", 1):
        return False
    if name in _TAKE_SEQUENCES or (name == "b_init" and many_classes):
        return any(each is None or isinstance(each, str) for each in value)
    return True


def split_grid(
    options: Mapping[str, Any], many_classes: bool
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """Each axis's value at each point, with the first axis outermost; and the other options."""
    axes = {
        name: value.tolist() if isinstance(value, np.ndarray) else list(value)
        for name, value in options.items()
        if is_axis(name, value, many_classes)
    }
    for name in (name for name, values in axes.items() if not values):
        raise ValueError(f"{name} has no values to try. Give them as a list, such as [0.01, 0.1].")
    require_few_runs(prod(map(len, axes.values())))
    points = zip(*product(*axes.values()), strict=True)
    fixed = {name: value for name, value in options.items() if name not in axes}
    return dict(zip(axes, map(list, points), strict=True)), fixed


def require_few_runs(count: int) -> None:
    if count > MOST_RUNS:
        raise ValueError(f"{count:,} runs are over the limit of {MOST_RUNS:,}. Ask for fewer.")
