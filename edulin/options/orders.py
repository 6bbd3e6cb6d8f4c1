"""Which rows each step uses."""

from collections.abc import Iterable
from itertools import pairwise, repeat

import numpy as np

from edulin.data.arrays import Array
from edulin.data.rows import ALL, Which
from edulin.loop import Steps

RANDOM_ORDERS = ("random", "shuffle", "shuffle_once")


class Order:
    """A way through n rows.

    `order` is a name, "all" for batch descent, the caller's row numbers, or a tuple of mini-batches
    of those. They begin again when they run out.
    """

    def __init__(
        self,
        order: str | Array | tuple[Array, ...],
        n: int,
        batch_size: int = 1,
        sums: bool = False,
    ) -> None:
        self.given: Array | None = None  # the caller's row numbers
        self.given_edges: Array | None = None  # and where each of their steps begins
        if isinstance(order, tuple):
            sizes = [len(batch) for batch in order]
            self.given, self.given_edges = np.concatenate(order), np.cumsum([0, *sizes])
            batch_size = max(sizes)
        elif isinstance(order, np.ndarray):
            self.given = order
            self.given_edges = np.append(np.arange(0, len(order), batch_size), len(order))
        else:
            batch_size = n if order == "all" else min(batch_size, n)
        if self.given is not None and (outside := (self.given < 0) | (self.given >= n)).any():
            row = self.given[outside][0]
            raise ValueError(f"order names row {row}, but the rows of X are numbered 0 to {n - 1}.")

        self.name = order if isinstance(order, str) else "given"
        self.n, self.batch_size, self.steps_per_pass = n, batch_size, -(-n // batch_size)
        self.is_random = self.name in RANDOM_ORDERS
        self.uses_all_rows = self.name == "all"
        self.is_one_row = batch_size == 1 and not self.uses_all_rows
        # The loops average over a step's rows. A sum over n of them is a mean at n times lr.
        self.rows_summed = n if sums and self.uses_all_rows else 1

    def visits_in(self, steps: int) -> int:
        return steps if self.batch_size == 1 else int(self.edges(steps, steps)[0])

    def edges(self, done: int, stop: int) -> Array:
        """How many visits have been made after each step from `done` to `stop`."""
        steps = np.arange(done, stop + 1, dtype=np.int64)
        if self.name == "random" or self.batch_size == 1:
            return steps * self.batch_size
        if self.given_edges is not None:
            laps, rest = np.divmod(steps, max(len(self.given_edges) - 1, 1))
            return np.asarray(laps * self.given_edges[-1] + self.given_edges[rest])
        passes, rest = np.divmod(steps, self.steps_per_pass)  # a pass may end on a short batch
        return np.asarray(passes * self.n + rest * self.batch_size)

    def rows(self, start: int, stop: int, seed: int | Array = 0) -> Array:
        """The rows of the visits from start up to stop. Many seeds give a column for each."""
        n = self.n
        if self.given is not None:
            return self.given[remainders(start, stop, max(len(self.given), 1))]
        if not self.is_random:
            return remainders(start, stop, n)
        keys = scramble(np.array(seed, np.uint64, ndmin=1) + GOLDEN)
        if self.name == "random":  # a random 32-bit fraction of n, rounded down
            bits = scramble(keys + np.arange(start, stop, dtype=np.uint64)[:, None] * GOLDEN)
            rows = (bits >> np.uint64(32)) * np.uint64(n) >> np.uint64(32)
        elif self.name == "shuffle":
            rows = shuffled(keys, n, start // n, -(-stop // n))[start % n :][: stop - start]
        else:
            rows = shuffled(keys, n, 0, 1)[remainders(start, stop, n)]
        return rows.astype(np.intp, order="C").reshape(stop - start, *np.shape(seed))

    def steps(self, done: int, rows: Array | None, rates: Array, bias_cap: float) -> Steps:
        """The steps after step `done`, as the loops take them. With no rows, each uses them all."""
        bias_rates = np.minimum(rates, bias_cap)
        which: Iterable[Which]
        if rows is None:
            which = repeat(ALL)
        elif self.is_one_row:
            which = rows.data if rows.ndim == 1 else rows
        else:
            edges = self.edges(done, done + len(rates))
            which = (rows[start:stop] for start, stop in pairwise(edges - edges[0]))
        if rates.ndim == 1:  # `data` gives Python's own numbers, which are faster than numpy's
            return zip(which, rates.data, bias_rates.data, strict=False)
        return zip(which, rates, bias_rates, strict=False)


def remainders(start: int, stop: int, n: int) -> Array:
    """t % n for each t from start up to stop."""
    return np.arange(start % n, start % n + stop - start) % n


# Random numbers come from SplitMix64, in which the t-th draw is a formula of the seed and t.
# So a thousand runs draw in one array operation just what each would draw alone; a thousand
# numpy generators would take longer to create than the runs take to train.

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(z: Array) -> Array:
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    return z


def shuffled(keys: Array, n: int, first: int, stop: int) -> Array:
    """The rows of the passes from `first` up to `stop`, with a column for each key.

    It sorts random numbers, each of which carries a row's number in its lowest bits.
    """
    visits = np.arange(first * n, stop * n, dtype=np.uint64)
    visits *= GOLDEN
    cards = scramble(keys[:, None] + visits).reshape(len(keys), stop - first, n)
    if n <= 1024:  # half as many bits are plenty, and sort twice as fast
        cards = (cards >> np.uint64(32)).astype(np.uint32)
    low_bits = cards.dtype.type(2 ** (n - 1).bit_length() - 1)
    cards &= ~low_bits
    cards |= np.arange(n, dtype=cards.dtype)
    cards.sort()
    cards &= low_bits
    return cards.reshape(len(keys), -1).T
