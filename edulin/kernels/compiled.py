"""`loop.stochastic` itself and the rule's own pull, compiled by numba."""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from numba.extending import register_jitable

from edulin import loop
from edulin.data.arrays import Array, Numbers, is_sparse
from edulin.data.row_weights import weighted_pull
from edulin.data.ties import pull_with_ties
from edulin.kernels.compiled_rows import OPTIONS, Dense, Sparse
from edulin.kernels.hints import inline_the_calls_above
from edulin.problem import Problem

register_jitable(pull_with_ties)
register_jitable(weighted_pull)
stochastic = numba.njit(**OPTIONS, _nrt=False)(loop.stochastic)


def steps(
    problem: Problem, rows: Array, rates: Array, bias_rates: Array, w: Array, b: float, zero: float
) -> tuple[Array, Array, Array, Numbers]:
    """The score and the pull of each step, and w and b after the last."""
    _, _, y, lam = problem.for_loop()
    take = _compile(problem.rule.pull, problem.row_weights is not None, zero)
    X, (scores, pulls) = problem.X, np.empty((2, len(rows)))
    visited: Dense | Sparse
    if is_sparse(X):
        # With unsigned numbers, numba need not test each for an index that counts from the end.
        columns, starts = (each.view(f"u{each.itemsize}") for each in (X.indices, X.indptr))
        visited, w = Sparse(rows, X.data, columns, starts), np.append(w, 1.0)
    else:
        visited, w = Dense(rows, np.ascontiguousarray(X)), w.copy()
    b = take(visited, y.take(rows), w, float(b), float(lam), rates, bias_rates, scores, pulls)
    return scores, pulls, w[:-1] * w[-1] if is_sparse(X) else w, b


@cache
def _compile(rule_pull: loop.Pull, has_row_weights: bool, zero: float) -> Callable[..., float]:
    plain = numba.njit("f8(f8, f8)", error_model="numpy")(rule_pull)
    tied = numba.njit(lambda s, y: pull_with_ties(plain, zero, s, y)) if zero else plain
    pull = numba.njit(lambda s, both: weighted_pull(tied, s, both)) if has_row_weights else tied

    @numba.njit(**OPTIONS, _nrt=False)  # it makes no arrays, so it need not count references to any
    def take(
        X: Dense | Sparse,
        y: Array,
        w: Array,
        b: float,
        lam: float,
        rates: Array,
        bias_rates: Array,
        scores: Array,
        pulls: Array,
    ) -> float:
        steps = zip(range(len(y)), rates, bias_rates)  # noqa: B905
        for t, (s, p, new_b) in enumerate(stochastic(pull, X, y, w, b, lam, steps)):
            scores[t], pulls[t], b = s, p, new_b
        inline_the_calls_above()
        return b

    return take  # type: ignore[no-any-return]
