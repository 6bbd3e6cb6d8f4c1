"""`sample_weight`: a number c for each row, which multiplies its loss and its pull."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin.data.advice import Message, option
from edulin.data.arrays import Array, read_only
from edulin.data.numbers import read_numbers
from edulin.data.values import one_of


def read_row_weights(name: str, given: Any) -> Array | str:
    if isinstance(given, str):
        return one_of(name, given, "balanced")
    weights = read_numbers(given, name)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight has shape {weights.shape}. Give one number for each row.")
    if (weights < 0).any():
        row = np.argmax(weights < 0)
        raise ValueError(f"sample_weight is negative at row {row}. Give 0 to leave a row out.")
    if not weights.any():
        raise ValueError("sample_weight is 0 for every row. Give some row a weight above 0.")
    return read_only(weights.copy())


def weights_for(given: Array | str | None, y: Array, classifies: bool) -> Array | None:
    """From the option. With "balanced", each class weighs the same in all, and the mean is 1."""
    if not isinstance(given, str):
        if given is not None and len(given) != len(y):
            raise ValueError(
                f"X has {len(y)} rows but sample_weight has {len(given)}. Give one for each."
            )
        return given
    if not classifies:
        words = " evens out classes, and regression has none. Give a number for each row."
        raise ValueError(Message(option("sample_weight", "balanced"), words))
    numbers = y.argmax(axis=1) if y.ndim == 2 else (y > 0) * 1
    counts = np.bincount(numbers)
    return np.asarray(len(y) / np.count_nonzero(counts) / counts[numbers])


# The loops and kernels only hand y[i] on to the pull. So a row's weight can travel with its target.


def with_weights(y: Array, weights: Array) -> Array:
    both = np.empty(len(y), [("y", float, y.shape[1:]), ("c", float, (1,) * (y.ndim - 1))])
    both["y"], both["c"] = y, weights.reshape(both["c"].shape)
    return both


def weighted_pull(pull: Callable[[Array, Array], Array], s: Array, both: Array) -> Array:
    weighted: Array = both["c"] * pull(s, both["y"])
    return weighted
