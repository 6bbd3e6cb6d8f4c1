"""The loop of `loop.py` itself and the rule's own pull, compiled by numba."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import overload, register_jitable

from edulin import loop, rules
from edulin.data import row_weights, ties
from edulin.data.arrays import Array, Matrix, is_sparse
from edulin.data.rows import rows_of
from edulin.data.ties import Ties
from edulin.kernels.compiled_rows import OPTIONS, packed, unpacked, visited
from edulin.problem import Problem

# numba must be told of the plain functions that the loop and the pulls call.
register_jitable(**OPTIONS)(loop.step)
register_jitable(**OPTIONS)(loop.stochastic)
register_jitable(row_weights.weighted_pull)
register_jitable(rules.softmax_probability)
register_jitable(rules.best_other_class)

# It has no `keepdims`, and needs none, since it sees one row's scores at a time.
overload(rules.highest)(lambda s: lambda s: s.max())
overload(rules.total)(lambda s: lambda s: s.sum())
overload(rules.first_highest)(lambda s: lambda s: s.argmax())


class Compiled(NamedTuple):
    """Takes the steps on these rows from (w, b), and gives the new w and b and the pulls."""

    problem: Problem
    X: Matrix
    all_steps: Callable[..., Any]
    until_a_tie: Callable[..., Any]

    def stochastic(
        self, rows: Array, rates: Array, bias_rates: Array, w: Array, b: Any
    ) -> tuple[Array, Any, Array]:
        X, y, lam = self.X, self.problem.for_loop[1].take(rows, axis=0), float(self.problem.lam)
        w, pulls = packed(X, w), np.empty((len(rows), *np.shape(b)))
        b = self.all_steps(visited(X, rows), y, w, b, lam, rates, bias_rates, pulls)
        return unpacked(X, w), b, pulls

    def perceptron(
        self, rows: Array, rates: tuple[float, float], w: Array, b: Any, ties: Ties, most: int
    ) -> tuple[Array, Any, Array, Array]:
        """Stops at `most` updates, and also gives the visits at which they came. A row whose score
        is too near a tie to trust is left to the plain loop."""
        X, (pull, y) = self.X, self.problem.for_loop
        error = 2 * float(ties.error(w, b, len(rows)).max())
        w, in_turn, targets = packed(X, w), visited(X, rows), y.take(rows, axis=0)
        at = np.empty(min(len(rows), most), np.int64)
        pulls, t, made = np.empty((len(at), *np.shape(b))), 0, 0
        while True:
            t, made, b = self.until_a_tie(
                in_turn, targets, w, b, rates, error, t, (at, pulls, made)
            )
            if t == len(rows) or made == most:
                return unpacked(X, w), b, at[:made], pulls[:made].copy()
            updates, own = list[loop.Update](), w[..., : X.shape[1]]  # nothing shrinks the weights
            visit = [(t, rows[t])]
            b = loop.perceptron(pull, rows_of(X), y, own, b, visit, lambda k: rates, ties, updates)
            for _, _, p in updates:
                at[made], pulls[made], made = t, p, made + 1
            t += 1


def compiled_for(problem: Problem) -> Compiled | None:
    """None if numba cannot compile the rule's pull."""
    pull, X = problem.rule.pull, problem.X
    # numba freezes the variables that a function uses, so the user's own is compiled afresh.
    is_ours = getattr(pull, "__module__", None) == rules.__name__
    compile_loops = _loops if is_ours else _loops.__wrapped__
    loops = compile_loops(pull, problem.y.ndim > 1, problem.row_weights is not None)
    return loops and Compiled(problem, X if is_sparse(X) else np.ascontiguousarray(X), *loops)


@cache
def _loops(own_pull: Any, has_classes: bool, has_weights: bool) -> Any:
    try:
        signature = "f8[::1](f8[::1], f8[:])" if has_classes else "f8(f8, f8)"
        plain = numba.njit(signature, error_model="numpy")(own_pull)
    except Exception:  # numba's refusals have no one class in common
        return None
    weighted_pull = row_weights.weighted_pull
    pull = numba.njit(lambda s, both: weighted_pull(plain, s, both)) if has_weights else plain
    is_near_a_tie = numba.njit(ties.is_near_highest if has_classes else ties.is_near_zero)
    # Only many classes need new arrays at each step. Counting references to arrays is slow.
    compiled = numba.njit(**OPTIONS, _nrt=has_classes)

    @compiled
    def all_steps(
        X: Any,
        y: Array,
        w: Array,
        b: Any,
        lam: float,
        rates: Array,
        bias_rates: Array,
        pulls: Array,
    ) -> Any:
        steps = zip(range(len(y)), rates, bias_rates)  # noqa: B905
        return loop.stochastic(pull, X, y, w, b, lam, steps, pulls)

    @compiled
    def until_a_tie(
        X: Any, y: Array, w: Array, b: Any, rates: Any, error: float, t: int, log: Any
    ) -> Any:
        (lr, bias_lr), (at, pulls, made) = rates, log
        while t < len(y) and made < len(at):
            s = X.dot(t, w) + b
            if is_near_a_tie(s, error):
                break
            p = pull(s, y[t])
            if np.any(p):
                b = loop.step(X, t, w, b, p, lr, bias_lr, 0.0)
                at[made], pulls[made], made = t, p, made + 1
            t += 1
        return t, made, b

    return all_steps, until_a_tie
