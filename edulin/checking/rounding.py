"""How far rounding for print may have moved a history's numbers."""

import numpy as np

from edulin.data.arrays import Array, Weights, dense, with_column
from edulin.solvers.linear import apart, joined
from edulin.trace import Trace


def right_numbers(trace: Trace) -> Array:
    """Some weights that the rule gives, to show how many digits they have when not rounded."""
    pieces: list[Weights] = list(trace.past(np.arange(min(trace.steps, 200) + 1)))
    if trace.options.steps_on_mistakes and not callable(trace.options.lr):
        some = dense(trace.own_problem.X[: 1 + 10**5 // (trace.own_problem.X.shape[1] + 1)])
        pieces.append(apart(with_column(some, trace.data.has_bias) * trace.options.lr))
    tables = [joined(*trace.in_units_of_X(*piece)) for piece in pieces]
    return np.vstack([table.reshape(-1, table.shape[-1]) for table in tables])


def blur_of(table: Array, right: Array) -> Array:
    """How much rounding for print may have moved each number.

    Short numbers are no sign of rounding where the right ones are as short, as on integers.
    Nor are whole numbers, which are more likely to have been truncated.
    """
    table = np.where(abs(table) < 1e290, table, 0)
    blur = _blur(table, right, 1)
    for part in (slice(-1), slice(-1, None)):  # w and b may have been printed differently
        blur[..., part] = np.maximum(blur[..., part], _blur(table[..., part], right[..., part], 2))
    return blur


def _blur(values: Array, right: Array, fewest: int) -> Array:
    """The rounding in `values`, if they have at least `fewest` decimals or end in zeros."""
    leading, blur = _leading(values), np.zeros(values.shape)
    decimals, digits = _decimals(values), max(_decimals(values / leading), 2)
    if fewest <= decimals < _decimals(right):
        blur += 0.5 * 10.0**-decimals
    if digits < _decimals(right / _leading(right)) and (
        decimals >= fewest or (leading > 10.0**digits).any()
    ):
        blur = np.maximum(blur, 0.5 * 10.0**-digits * leading * (values != 0))
    return blur


def _leading(values: Array) -> Array:
    """The power of ten of each value's first digit."""
    return np.asarray(10.0 ** np.floor(np.log10(np.where(abs(values) < 1e-290, 1, abs(values)))))


def _decimals(values: Array) -> int:
    """How many decimals it takes to write them all, up to 12."""
    for decimals in range(12):
        if (abs(values.round(decimals) - values) <= 1e-13 * abs(values) + 1e-15).all():
            return decimals
    return 12
