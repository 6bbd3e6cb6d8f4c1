"""`loop.stochastic` itself and the rule's own pull, compiled by numba.

Only `dot` and `add` are written again, as loops over a row's elements.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import overload_method, register_jitable

from edulin import loop, rules
from edulin.data.arrays import Array, Matrix, is_sparse, row_size, slices, take_rows

# Sums may be reordered, so that the processor adds many terms at once. Nothing here allocates.
OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "_nrt": False}


class Dense(NamedTuple):
    X: Array

    def dot(self, i: int, w: Array) -> float:
        total = 0.0
        for j in range(len(w)):
            total += w[j] * self.X[i, j]
        return total

    def add(self, w: Array, keep: float, gain: float, i: int) -> None:
        if keep != 1 or gain != 0:
            for j in range(len(w)):
                w[j] = keep * w[j] + gain * self.X[i, j]


class Sparse(NamedTuple):
    values: Array
    columns: Array
    starts: Array
    scale: Array  # of one number: as in `SparseRows`, the weights are scale·w

    def dot(self, i: int, w: Array) -> Any:
        total = 0.0
        for k in range(self.starts[i], self.starts[i + 1]):
            total += w[self.columns[k]] * self.values[k]
        return total * self.scale[0]

    def add(self, w: Array, keep: float, gain: float, i: int) -> None:
        self.scale[0] *= keep
        if not 1e-9 < abs(self.scale[0]) < 1e9:
            for j in range(len(w)):
                w[j] *= self.scale[0]
            self.scale[0] = 1.0
        if gain != 0:
            for k in range(self.starts[i], self.starts[i + 1]):
                w[self.columns[k]] += gain / self.scale[0] * self.values[k]


# numba knows a named tuple's fields, but must be told of its methods and of the plain functions.


@overload_method(numba.types.BaseNamedTuple, "dot", jit_options=OPTIONS, strict=False)
def _dot(self: Any, i: Any, w: Any) -> Any:
    return self.instance_class.dot if self.instance_class in (Dense, Sparse) else None


@overload_method(numba.types.BaseNamedTuple, "add", jit_options=OPTIONS, strict=False)
def _add(self: Any, w: Any, keep: Any, gain: Any, i: Any) -> Any:
    return self.instance_class.add if self.instance_class in (Dense, Sparse) else None


register_jitable(**OPTIONS)(loop.step)
register_jitable(**OPTIONS)(loop.stochastic)


def compile_steps(pull: Any, X: Matrix, minds_ties: bool) -> Callable[..., Any] | None:
    """A function that takes a stretch of steps, or None if numba cannot compile this pull.

    If it minds ties, each y is a label and a doubt, and a score that near 0 pulls by NaN.
    """
    # numba freezes the variables that a function uses, so the user's own is compiled afresh.
    is_ours = getattr(pull, "__module__", None) == rules.__name__
    compiled = (_compiled if is_ours else _compiled.__wrapped__)(pull, minds_ties)
    return compiled and partial(_in_pieces, compiled, X)


def _in_pieces(
    compiled: Any, X: Matrix, y: Array, w: Array, b: Any, lam: float, rows: Array, *rates: Array
) -> tuple[Array, float, Array]:
    """y has an entry for each step. Rows are gathered first: fetched one by one, each would keep
    its step waiting for memory."""
    w, b, scale, pulls = w.copy(), float(b), np.ones(1), np.empty(len(rows))
    for part in slices(len(rows), 1 + 2**16 // row_size(X)):
        some, (lr, bias_lr) = take_rows(X, rows[part]), (each[part] for each in rates)
        is_dense = not is_sparse(some)
        visited = Dense(some) if is_dense else Sparse(some.data, some.indices, some.indptr, scale)
        b = compiled(visited, y[part], w, b, float(lam), lr, bias_lr, pulls[part])
    return w * scale, b, pulls


@cache
def _compiled(own_pull: Any, minds_ties: bool) -> Any:
    try:
        plain = numba.njit("f8(f8, f8)", error_model="numpy")(own_pull)
    except (NumbaError, TypeError):
        return None

    @numba.njit(**OPTIONS)
    def unless_tied(s: float, y: Any) -> Any:
        return plain(s, y[0]) if s == 0 or abs(s) > y[1] else np.nan

    pull = unless_tied if minds_ties else plain

    @numba.njit(**OPTIONS)
    def steps(X: Any, y: Any, w: Any, b: Any, lam: Any, lr: Any, bias_lr: Any, pulls: Any) -> Any:
        in_turn = zip(range(len(y)), lr, bias_lr)  # noqa: B905
        return loop.stochastic(pull, X, y, w, b, lam, in_turn, pulls)

    return steps
