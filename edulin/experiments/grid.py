"""A grid of settings: each option that is given as a list is an axis."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from edulin.experiments.calls import Trainer, method_of
from edulin.experiments.one_vs_rest import has_too_many_classes, one_vs_rest
from edulin.rules import Rule

MOST_RUNS = 1_000_000
_TAKE_SEQUENCES = ("order", "w_init", "sample_weight")


def is_axis(name: str, value: Any, many_classes: bool) -> bool:
    """A list of values to try, and not one value that is itself a list, such as row numbers."""
    if not isinstance(value, list | tuple | range | np.ndarray) or not getattr(value, "ndim", 1):
        return False
    if name in _TAKE_SEQUENCES or (name == "b_init" and many_classes):
        # But names, or rows of weights, can only be values to try.
        deeper = name != "order" and np.ndim(value[-1:]) > 1 + (name == "w_init" and many_classes)
        is_list = not isinstance(value, np.ndarray)
        return is_list and (deeper or any(each is None or isinstance(each, str) for each in value))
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
    for name, values in axes.items():
        if not values:
            raise ValueError(f"{name} has no values to try. Give a list, such as [0.01, 0.1].")
    require_few_runs(prod(map(len, axes.values())))
    points = zip(*product(*axes.values()), strict=True)
    fixed = {name: value for name, value in options.items() if name not in axes}
    return dict(zip(axes, map(list, points), strict=True)), fixed


def grid_for(
    trainer: Trainer, y: Any, options: Mapping[str, Any]
) -> tuple[Trainer, Rule | None, dict[str, list[Any]], dict[str, Any]]:
    """The function to call, its rule if that is known, the grid, and the other options.

    A trainer for two classes is given more of them one against the rest.
    """
    one_rule = {
        name: value for name, value in options.items() if name != "rule" or isinstance(value, Rule)
    }
    method = method_of(trainer, one_rule)[0] if len(one_rule) == len(options) else None
    rule = method.rule if method else None
    if rule and has_too_many_classes(rule, y):
        return partial(one_vs_rest, trainer), rule, *split_grid(options, many_classes=False)
    return trainer, rule, *split_grid(options, bool(rule and rule.many_classes))


def require_few_runs(count: int) -> None:
    if count > MOST_RUNS:
        raise ValueError(f"{count:,} runs are over the limit of {MOST_RUNS:,}. Ask for fewer.")
