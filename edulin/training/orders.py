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
    given: Array | None = None  # the caller's row numbers
    given_edges: Array | None = None  # and where each of their steps begins

    @property
    def steps_per_pass(self) -> int:
        return -(-self.n // self.batch_size)

    @property
    def smallest_batch(self) -> int:
        if self.given_edges is not None:
            return int(np.diff(self.given_edges).min(initial=self.batch_size))
        return (
            self.batch_size
            if self.name == "random"
            else self.n % self.batch_size or self.batch_size
        )

    def edges(self, first: int, count: int) -> Array:
        """The visits made before each of `count` steps from step `first`, and after the last."""
        if self.given_edges is not None:
            return self.given_edges[first : first + count + 1]
        steps = np.arange(first, first + count + 1, dtype=np.int64)
        if self.name == "random" or self.batch_size == 1:
            return steps * self.batch_size
        passes, rest = np.divmod(steps, self.steps_per_pass)  # a pass may end on a short batch
        return np.asarray(passes * self.n + rest * self.batch_size)


class Visitor:
    """Deals out row numbers for one run, or for many runs with a seed each."""

    def __init__(self, order: Order, seeds: Array) -> None:
        self.order = order
        self.keys = scramble(seeds + GOLDEN) if order.name in RANDOM_ORDERS else seeds[:1]
        self.shuffled = range(0)  # the passes that `deck` holds
        self.deck = np.empty((0, len(self.keys)), np.intp)

    def rows(self, start: int, stop: int) -> Array:
        """The rows of visits start to stop: one column per run, or one that all runs share."""
        name, n = self.order.name, self.order.n
        if self.order.given is not None:
            return self.order.given[start:stop, None]
        visits = np.arange(start, stop, dtype=np.int64)
        if name == "random":
            bits = random_bits(self.keys, visits[:, None])
            bits >>= np.uint64(32)
            bits *= np.uint64(n)
            bits >>= np.uint64(32)  # a 32-bit fraction of n, rounded down
            return bits.view(np.int64).astype(np.intp, copy=False)
        if name == "shuffle":
            self._shuffle(range(start // n, (stop - 1) // n + 1))
            offset = self.shuffled.start * n
            return self.deck[start - offset : stop - offset]
        in_turn = (visits % n).astype(np.intp, copy=False)
        if name == "shuffle_once":
            self._shuffle(range(1))
            return self.deck.take(in_turn, axis=0)
        return in_turn[:, None]

    def keep(self, running: Array) -> None:
        """Forget the runs that have stopped."""
        if len(self.keys) > 1:
            self.keys, self.deck = self.keys[running], self.deck[:, running]

    def _shuffle(self, passes: range) -> None:
        """Shuffle by sorting random bits, with each row's number carried in the lowest bits."""
        if passes[0] in self.shuffled and passes[-1] in self.shuffled:
            return
        n, runs = self.order.n, len(self.keys)
        visits = np.arange(passes.start * n, passes.stop * n, dtype=np.int64)
        cards = random_bits(self.keys[:, None], visits).reshape(runs, -1, n)
        if n <= 1024:  # half as many bits are plenty, and sort twice as fast
            cards >>= np.uint64(32)
            cards = cards.astype(np.uint32)
        low = cards.dtype.type(2 ** (n - 1).bit_length() - 1)
        cards &= ~low
        cards |= np.arange(n, dtype=cards.dtype)
        cards.sort()
        cards &= low
        self.shuffled, self.deck = passes, cards.reshape(runs, -1).T.astype(np.intp, "C")


# Random numbers come from SplitMix64, in which the t-th draw is a formula of the seed and t.
# So a thousand runs draw in one array operation just what each would draw alone; a thousand
# numpy generators would take longer to create than the runs take to train.

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def random_bits(keys: Array, t: Array) -> Array:
    return scramble(keys + t.astype(np.uint64) * GOLDEN)


def scramble(z: Any) -> Array:
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    return np.asarray(z)
