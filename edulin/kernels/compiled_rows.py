"""`dot` and `add` for the compiled loop, as loops over a row's elements.

Both take the step's number t, and look up its row in `order`. So `dot` also knows which rows come
next, and asks the processor to fetch them now. Or each step would spend most of its time waiting
for memory.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload_method, register_jitable

from edulin.data.arrays import Array, Matrix, is_sparse

# Sums may be reordered, so that the processor adds many terms at once.
OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "forceinline": True}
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

    def dot(self, t: int, w: Array) -> Any:
        fetch(self.starts, row_at(self.order, t + 2 * AHEAD), 1)
        fetch(self.values, self.starts[row_at(self.order, t + AHEAD)], 16)
        fetch(self.columns, self.starts[row_at(self.order, t + AHEAD)], 16)
        i, total = self.order[t], 0.0
        for k in range(self.starts[i], self.starts[i + 1]):
            total += w[self.columns[k]] * self.values[k]
        return total * w[-1]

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


def visited(X: Matrix, order: Array) -> Dense | Sparse:
    order = np.ascontiguousarray(order)
    if not is_sparse(X):
        return Dense(order, X)
    # With unsigned numbers, numba need not test each for an index that counts from the end.
    columns, starts = (each.view(f"u{each.itemsize}") for each in (X.indices, X.indptr))
    return Sparse(order, X.data, columns, starts)


def packed(X: Matrix, w: Array) -> Array:
    """A copy of the weights, for use inside the loop. A word's weights are kept side by side."""
    if not is_sparse(X):
        return w.copy()
    return np.concatenate([w.T, np.ones((1, *w.shape[:-1]))]).copy().T


def unpacked(X: Matrix, w: Array) -> Array:
    return np.asarray(w[..., :-1] * w[..., -1:]) if is_sparse(X) else w


# With many classes, each has its own row of w.


def dot_each(self: Any, t: int, w: Array) -> Array:
    scores = np.empty(len(w))
    for k in range(len(w)):
        scores[k] = self.dot(t, w[k])
    return scores


def add_each(self: Any, w: Array, keep: float, gain: Array, t: int) -> None:
    for k in range(len(w)):
        self.add(w[k], keep, gain[k], t)


# numba knows a named tuple's fields, but must be told of its methods.


@overload_method(numba.types.BaseNamedTuple, "dot", jit_options=OPTIONS, strict=False)
def _dot(self: Any, t: Any, w: Any) -> Any:
    if self.instance_class not in (Dense, Sparse):
        return None
    return self.instance_class.dot if w.ndim == 1 else dot_each


@overload_method(numba.types.BaseNamedTuple, "add", jit_options=OPTIONS, strict=False)
def _add(self: Any, w: Any, keep: Any, gain: Any, t: Any) -> Any:
    if self.instance_class not in (Dense, Sparse):
        return None
    return self.instance_class.add if w.ndim == 1 else add_each


@register_jitable(**OPTIONS)
def row_at(order: Array, t: int) -> Any:
    return order[t if t < len(order) else -1]


@register_jitable(**OPTIONS)
def fetch(values: Array, start: int, count: int) -> None:
    """Begin to load these values into the cache, 64 bytes at a time, and do not wait for them."""
    first = np.intp(values.ctypes.data) + np.intp(start) * values.itemsize
    for address in range(first, first + count * values.itemsize + 63, 64):
        _prefetch(address)


@intrinsic
def _prefetch(typing: Any, address: Any) -> Any:
    """The processor's own instruction, which numba has no name for. It changes no value."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())
        how = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep near, as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (pointer, *how)])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(instruction, [pointer, *how])

    return numba.void(numba.intp), write
