"""`dot` and `add` for the compiled loop, as loops over a row's elements.

Both take the step's number t, and look up its row in `order`. So `dot` also knows which rows come
next, and asks the processor to fetch them now. Or each step would spend most of its time waiting
for memory.
"""

from typing import NamedTuple

import numba
import numpy as np
from numba.core.types import Type
from numba.extending import overload_method, register_jitable

from edulin.data.arrays import Array
from edulin.kernels.hints import prefetch

# Sums may be reordered, so that the processor adds many terms at once.
OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "forceinline": True}
AHEAD = 12  # steps


class Dense(NamedTuple):
    order: Array
    X: Array

    def dot(self, t: int, w: Array) -> float:
        fetch(self.X[row_at(self.order, t + AHEAD)], 0, len(w))
        x, total = self.X[self.order[t]], 0.0
        for j in range(len(w)):
            total += w[j] * x[j]
        return total

    def add(self, w: Array, keep: float, gain: float, t: int) -> None:
        x = self.X[self.order[t]]
        if keep != 1 or gain != 0:
            for j in range(len(w)):
                w[j] = keep * w[j] + gain * x[j]


class Sparse(NamedTuple):
    """As in `SparseRows`, the weights are scale·w. The scale is kept as one more entry, w[-1]."""

    order: Array
    values: Array
    columns: Array
    starts: Array

    def dot(self, t: int, w: Array) -> float:
        fetch(self.starts, row_at(self.order, t + 2 * AHEAD), 1)
        fetch(self.values, self.starts[row_at(self.order, t + AHEAD)], 16)
        fetch(self.columns, self.starts[row_at(self.order, t + AHEAD)], 16)
        i, total = self.order[t], 0.0
        for k in range(self.starts[i], self.starts[i + 1]):
            total += w[self.columns[k]] * self.values[k]
        return float(total * w[-1])

    def add(self, w: Array, keep: float, gain: float, t: int) -> None:
        w[-1] *= keep
        if not 1e-9 < abs(w[-1]) < 1e9:  # too extreme to divide by
            for j in range(len(w) - 1):
                w[j] *= w[-1]
            w[-1] = 1.0
        if gain != 0:
            i, gain = self.order[t], gain / w[-1]
            for k in range(self.starts[i], self.starts[i + 1]):
                w[self.columns[k]] += gain * self.values[k]


# numba knows a named tuple's fields, but must be told of its methods.


@overload_method(numba.types.BaseNamedTuple, "dot", jit_options=OPTIONS, strict=False)
def _dot(self: Type, t: Type, w: Type) -> object:
    return self.instance_class.dot if self.instance_class in (Dense, Sparse) else None


@overload_method(numba.types.BaseNamedTuple, "add", jit_options=OPTIONS, strict=False)
def _add(self: Type, w: Type, keep: Type, gain: Type, t: Type) -> object:
    return self.instance_class.add if self.instance_class in (Dense, Sparse) else None


@register_jitable(**OPTIONS)
def row_at(order: Array, t: int) -> int:
    row: int = order[t if t < len(order) else -1]
    return row


@register_jitable(**OPTIONS)
def fetch(values: Array, start: int, count: int) -> None:
    """Begin to load these values into the cache, 64 bytes at a time, and do not wait for them."""
    first = np.intp(values.ctypes.data) + np.intp(start) * values.itemsize
    for address in range(first, first + count * values.itemsize + 63, 64):
        prefetch(address)
