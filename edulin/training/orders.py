"""Who is visited when."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edulin.data.arrays import Array

RANDOM_ORDERS = ("random", "shuffle", "shuffle_once")


@dataclass(frozen=True, eq=False)
class Order:
    """A way through n rows: one of the named orders, "given", or "all" rows at every step."""

    name: str
    n: int
    batch_size: int = 1
    given: Array | None = None  # the caller's row numbers, which begin again when they run out
    given_edges: Array | None = None  # and where each of their steps begins

    @property
    def is_random(self) -> bool:
        return self.name in RANDOM_ORDERS

    @property
    def uses_all_rows(self) -> bool:
        return self.name == "all"

    @property
    def is_one_row(self) -> bool:
        return self.batch_size == 1 and not self.uses_all_rows

    @property
    def steps_per_pass(self) -> int:
        return -(-self.n // self.batch_size)

    @property
    def smallest_batch(self) -> int:
        if self.given_edges is not None:
            return int(np.diff(self.given_edges).min(initial=self.batch_size))
        short = 0 if self.name == "random" else self.n % self.batch_size
        return short or self.batch_size

    def visits_in(self, steps: int) -> int:
        return steps if self.batch_size == 1 else int(self.edges(steps, steps)[0])

    def edges(self, done: int, stop: int) -> Array:
        """How many visits have been made after each step from `done` to `stop`."""
        steps = np.arange(done, stop + 1, dtype=np.int64)
        if self.name == "random" or self.batch_size == 1:
            return steps * self.batch_size
        if self.given_edges is not None:
            laps, rest = np.divmod(steps, len(self.given_edges) - 1)
            return np.asarray(laps * self.given_edges[-1] + self.given_edges[rest])
        passes, rest = np.divmod(steps, self.steps_per_pass)  # a pass may end on a short batch
        return np.asarray(passes * self.n + rest * self.batch_size)


def order_of(order: Any, batch_size: int, n: int) -> Order:
    """From the option: a name, an array of row numbers, or a tuple of them, one for each batch."""
    if isinstance(order, str):
        return Order(order, n, min(batch_size, n))
    if isinstance(order, tuple):
        rows, sizes = np.concatenate(order), [len(batch) for batch in order]
        edges, batch_size = np.cumsum([0, *sizes]), max(sizes)
    else:
        rows, edges = order, np.append(np.arange(0, len(order), batch_size), len(order))
    for row in rows[(rows < 0) | (rows >= n)][:1]:
        raise ValueError(f"order names row {row}, but the rows of X are numbered 0 to {n - 1}.")
    return Order("given", n, batch_size, rows, edges)


class Visits:
    """Deals out row numbers. Given an array of seeds, it deals a column for each."""

    def __init__(self, order: Order, seed: Any) -> None:
        self.order, self.shape = order, np.shape(seed) if order.is_random else ()
        self.keys = scramble(np.array(seed, np.uint64, ndmin=1) + GOLDEN)
        self.shuffled, self.deck = range(0), np.empty(0, np.intp)  # which passes, and their rows

    def rows(self, start: int, stop: int) -> Array:
        """The rows of the visits from start up to stop."""
        name, n, given = self.order.name, self.order.n, self.order.given
        if name == "shuffle":
            self._shuffle(range(start // n, (stop - 1) // n + 1))
            offset = self.shuffled.start * n
            return self.deck[start - offset : stop - offset]
        visits = np.arange(start, stop, dtype=np.int64)
        if given is not None:
            return np.asarray(given[(visits % max(len(given), 1)).astype(np.intp)])
        if name == "random":
            bits = random_bits(self.keys, visits[:, None])
            bits >>= np.uint64(32)
            bits *= np.uint64(n)
            bits >>= np.uint64(32)  # a 32-bit fraction of n, rounded down
            return bits.view(np.int64).astype(np.intp, copy=False).reshape(-1, *self.shape)
        in_turn = (visits % n).astype(np.intp, copy=False)
        if name == "shuffle_once":
            self._shuffle(range(1))
            return self.deck.take(in_turn, axis=0)
        return in_turn

    def _shuffle(self, passes: range) -> None:
        """Shuffle by sorting random bits, with each row's number carried in the lowest bits."""
        if passes[0] in self.shuffled and passes[-1] in self.shuffled:
            return
        n, seeds = self.order.n, len(self.keys)
        visits = np.arange(passes.start * n, passes.stop * n, dtype=np.int64)
        cards = random_bits(self.keys[:, None], visits).reshape(seeds, -1, n)
        if n <= 1024:  # half as many bits are plenty, and sort twice as fast
            cards >>= np.uint64(32)
            cards = cards.astype(np.uint32)
        low = cards.dtype.type(2 ** (n - 1).bit_length() - 1)
        cards &= ~low
        cards |= np.arange(n, dtype=cards.dtype)
        cards.sort()
        cards &= low
        self.shuffled = passes
        self.deck = cards.reshape(seeds, -1).T.astype(np.intp, "C").reshape(-1, *self.shape)


# Random numbers come from SplitMix64, in which the t-th draw is a formula of the seed and t.
# So a thousand runs draw in one array operation just what each would draw alone; a thousand
# numpy generators would take longer to create than the runs take to train.

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def random_bits(keys: Array, t: Array) -> Array:
    return scramble(keys + t.view(np.uint64) * GOLDEN)


def scramble(z: Any) -> Array:
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    return np.asarray(z)
