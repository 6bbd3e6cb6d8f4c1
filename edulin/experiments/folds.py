"""Which rows to train on and which to hold out, in each fold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edulin.data.advice import Message, option
from edulin.data.arrays import Array
from edulin.data.splits import by_class, evenly_mixed
from edulin.data.values import number, whole


class Folds:
    """`labels` is None for regression. With no seed, the rows stay in their order."""

    def __init__(self, n: int, count: int | None, labels: Array | None, seed: int | None) -> None:
        """With a `count` of None, there is one fold that trains on all the rows."""
        self.count = 1 if count is None else whole("folds", count, 2)
        if self.count > n:
            words = f"There are only {n} rows, and each fold needs one. To leave one out, pass "
            raise ValueError(Message(words, option("folds", n), "."))
        self.order = np.arange(n) if seed is None else np.random.default_rng(seed).permutation(n)
        self.labels = None if seed is None else labels
        self.fold_of = np.full(n, -1)
        if count is not None and (seed is None or count == n):
            sizes = n // count + (np.arange(count) < n % count)
            self.fold_of = np.repeat(np.arange(count), sizes)
        elif count is not None:  # deal the rows out like cards, one class after the other
            dealt = self.order if labels is None else by_class(labels, self.order)[0]
            self.fold_of[dealt] = np.arange(n) % count

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        for fold in range(self.count):
            yield np.flatnonzero(self.fold_of != fold), np.flatnonzero(self.fold_of == fold)

    @property
    def fewest_training_rows(self) -> int:
        return len(self.fold_of) - int((self.fold_of == 0).sum())

    def rows_for(self, size: Any) -> int:
        """A `train_size`, which is a share or a count, as a count."""
        most, value = self.fewest_training_rows, number("train_size", size)
        is_share = value < 1 or (value == 1 and isinstance(size, float))
        rows = max(round(value * most), 1) if is_share and value else whole("train_size", size)
        if rows > most:
            raise ValueError(
                f"train_size={size} is over the {most:,} rows that each fold trains on. Lower it."
            )
        return rows

    def first(self, rows: Array, count: int | None) -> Array:
        """That many of these training rows. A larger count only adds to them."""
        if count is None:
            return rows
        rows = self.order[np.isin(self.order, rows)]
        return np.sort((rows if self.labels is None else evenly_mixed(self.labels, rows))[:count])
