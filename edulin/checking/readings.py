"""The ways in which a student's arrays can be a history of (w, b)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array, dense, with_column
from edulin.solvers.linear import apart, joined
from edulin.training.record import Record
from edulin.training.run import Run


class Reading(NamedTuple):
    weights: Array  # (steps + 1, d + 1): the start first, and the bias last
    blur: Array  # how far each may have been rounded
    steps: Array  # the student's step number for each row
    doubtful: bool = False  # its first step is most likely just the start
    by_visit: bool = False  # rows that changed nothing were left out


def in_units_of_X(run: Run, theta: Array) -> Array:
    return joined(*run.in_units_of_X(*apart(theta)))


def in_own_units(run: Run, weights: Array) -> Array:
    return joined(*run.in_own_units(*apart(weights)))


def tables(record: Record, weights: Any, biases: Any) -> list[Array]:
    """The history with its bias last, for each place where the student may have put it."""
    W, d = _numbers(weights, "weights"), record.run.data.shape[1]
    if biases is not None:
        B = _numbers(biases, "biases")
        if B.shape != (len(W), 1):
            raise ValueError(
                f"There are {len(W)} rows of weights but {B.size} biases. Give one for each."
            )
        found = [np.hstack([W, B])]
    else:
        found = [W, np.roll(W, -1, axis=1)]
    width, zeros = found[0].shape[1], np.zeros((len(W), 1))
    if width == d + 1:
        return found
    data = record.run.data
    has_b = data.has_bias and data.schema.ones is None
    if width == d and not has_b:
        ones = [] if data.schema.ones is None else [data.schema.ones]  # its weight is the bias
        moved = [np.insert(table[:, :-1], j, table[:, -1], axis=1) for j in ones for table in found]
        if plain := [W] * (biases is None) + moved:
            return [np.hstack([table, zeros]) for table in plain]
    raise ValueError(
        f"Each row of weights has {W.shape[1]} number(s), but the trace has {d} weight(s) and "
        f"{'a' if has_b else 'no'} bias. Give a row for each step, with the bias "
        "first, last or as biases=. If your program has no bias, train with fit_intercept=False."
    )


def _numbers(given: Any, name: str) -> Array:
    try:
        values = np.array(given, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold only numbers, and as many for every step.") from None
    return values if values.ndim == 2 else values.reshape(len(values), -1)


def readings(record: Record, table: Array) -> Iterator[Reading]:
    """With and without the start as its first row. A perceptron's may also list every visit."""
    start, blur = joined(*record.run.in_units_of_X(*record.run.start))[None], blur_of(record, table)
    has_start = len(table) and (abs(table[0] - start[0]) <= blur[0] + 1e-6 * abs(start[0])).all()
    for skip in (1, 0) if has_start else (0,):
        weights, doubtful = np.vstack([start, table[skip:]]), bool(has_start and not skip)
        blurs, steps = np.vstack([0 * start, blur[skip:]]), np.arange(len(weights))
        yield Reading(weights, blurs, steps, doubtful)
        moved = np.append(True, (weights[1:] != weights[:-1]).any(axis=1))
        if record.run.settings.steps_on_mistakes and not moved.all():
            yield Reading(weights[moved], blurs[moved], steps[moved], doubtful, by_visit=True)


def blur_of(record: Record, table: Array) -> Array:
    """How much rounding for print may have moved each number.

    Short numbers are no sign of rounding where the right ones are as short, as on integers.
    Nor are whole numbers, which are more likely to have been truncated.
    """
    run, early = record.run, record.past(np.arange(min(record.steps, 200) + 1))
    right = np.concatenate([joined(*run.in_units_of_X(*piece)) for piece in early])
    if run.settings.steps_on_mistakes and not callable(run.settings.lr):
        some = with_column(dense(run.problem.X[: 1 + 10**5 // table.shape[1]]), run.data.has_bias)
        right = np.vstack([right, in_units_of_X(run, some * run.settings.lr)])
    table = np.where(abs(table) < 1e290, table, 0)
    blur = _blur(table, right, 1)
    for part in (slice(-1), slice(-1, None)):  # w and b may have been printed differently
        blur[:, part] = np.maximum(blur[:, part], _blur(table[:, part], right[:, part], 2))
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
