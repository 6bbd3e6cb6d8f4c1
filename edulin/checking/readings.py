"""The ways in which a student's arrays can be a history of (w, b)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from edulin.checking.rounding import blur_of, right_numbers
from edulin.data.arrays import Array
from edulin.data.inputs import Schema
from edulin.solvers.linear import joined
from edulin.trace import Trace


class Reading(NamedTuple):
    weights: Array  # the start, then a row for each step, with the bias last
    blur: Array  # how far each may have been rounded
    steps: Array  # the student's number for each row
    each: str = "step"  # or each row is an "epoch", or the one row ends the "run"
    doubtful: bool = False  # its first step is most likely just the start
    other_start: bool = False  # it does not start where the trace does
    idle: int | None = None  # if rows that changed nothing were left out, how many at the end
    batches: Array | None = None  # row numbers that the program held at each step
    watched: Any = None  # the `Watched` variables behind it


def numbers(given: Any, name: str) -> Array:
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold only numbers, and as many for every step.") from None


def unzipped(weights: Any) -> tuple[Any, Any]:
    """(weights, biases), from a list of (w, b) pairs or from a single pair."""

    def is_pair(row: Any) -> bool:
        is_two = isinstance(row, tuple | list) and len(row) == 2
        return is_two and np.size(row[0]) >= 1 and np.shape(row[0]) != np.shape(row[1])

    if not isinstance(weights, tuple | list) or not weights:
        return weights, None
    if all(map(is_pair, weights)):
        return [w for w, _ in weights], [b for _, b in weights]
    is_one_pair = len(weights) == 2 and np.ndim(weights[0]) > np.ndim(weights[1])
    return (weights[0], weights[1]) if is_one_pair else (weights, None)


def layouts(
    W: Array, B: Array | None, shape: tuple[int, ...], schema: Schema, has_b: bool
) -> list[Array]:
    """The history with its bias last, for each way in which the student may have laid it out.

    W and B have a flat row for each step. `shape` is that of edulin's w.
    """
    *classes, d = shape
    count, K = len(W), int(np.prod(classes))
    if W.shape[1] % K or (B is not None and B.shape != (count, K)):
        return []
    width, zeros, found = W.shape[1] // K, np.zeros((count, *classes)), []
    by_class = [W.reshape(count, K, width), W.reshape(count, width, K).swapaxes(1, 2)]
    for w in by_class if classes else [W]:
        if B is None:
            with_bias = [w, np.roll(w, -1, axis=-1)]
            found += [joined(w, zeros)] if width == d and not has_b else []
        else:
            with_bias = [joined(w, B.reshape(zeros.shape))]
        for table in with_bias:
            if table.shape[-1] == d + 1:
                found.append(table)
            elif table.shape[-1] == d and schema.ones is not None:  # its weight is the bias
                found.append(joined(*schema.put_back_bias(table[..., :-1], table[..., -1])))
            elif table.shape[-1] == d and B is not None and not has_b:  # as an ordinary weight
                found.append(joined(table, zeros))
    if np.ndim(schema.signs):  # a kernel classifier's alpha
        found = [table * np.append(schema.signs, 1) for table in found] + found
    return found


def with_minus_b(tables: list[Array]) -> list[Array]:
    """Some books write the score as w·x − b."""
    flipped = (joined(table[..., :-1], -table[..., -1]) for table in tables if table[..., -1].any())
    return [*tables, *flipped]


def shape_of(trace: Trace) -> tuple[int, ...]:
    return (*trace.data.y.shape[1:], trace.data.shape[1])


def from_arrays(trace: Trace, weights: Any, biases: Any) -> list[Reading]:
    data, shape, right = trace.data, shape_of(trace), right_numbers(trace)
    has_b = data.has_bias and data.schema.ones is None
    W, B = numbers(weights, "weights"), None if biases is None else numbers(biases, "biases")
    if not W.size:  # a program that never stepped
        return list(_histories(trace, np.empty((0, *shape[:-1], shape[-1] + 1)), right))
    start = joined(*trace.in_units_of_X(*trace.log.start))
    rows = W.reshape(len(W) if W.ndim else 1, -1)
    found: list[Reading] = []
    if B is None or B.size % len(rows) == 0:
        each = None if B is None else B.reshape(len(rows), -1)
        for table in with_minus_b(layouts(rows, each, shape, data.schema, has_b)):
            found += _histories(trace, table, right)
    last = None if B is None else B.reshape(1, -1)
    for table in with_minus_b(layouts(W.reshape(1, -1), last, shape, data.schema, has_b)):
        blur = np.stack([0 * start, blur_of(table, right)[0]])
        found.append(Reading(np.stack([start, table[0]]), blur, np.arange(2), "run"))
    if found:
        return found
    if B is not None and B.size != len(rows) * np.prod(shape[:-1]) and W.ndim > len(shape):
        raise ValueError(
            f"There are {len(W)} rows of weights but {B.size} biases. Give one for each."
        )
    raise ValueError(
        f"The weights have the shape {W.shape}, but the trace has {np.prod(shape)} weight(s) and "
        f"{'a' if has_b else 'no'} bias. Give the final weights, or a row for each step or epoch, "
        "with the bias first, last or as biases=. If your program has no bias, train with "
        "fit_intercept=False."
    )


def _histories(trace: Trace, table: Array, right: Array) -> Iterator[Reading]:
    """With and without the start as its first row, and with a row for each step or each epoch."""
    blur = blur_of(table, right)
    start = joined(*trace.in_units_of_X(*trace.log.start))[None]
    has_start = len(table) and (abs(table[0] - start[0]) <= blur[0] + 1e-6 * abs(start[0])).all()
    for skip in (1, 0) if has_start else (0,):
        weights, blurs = np.vstack([start, table[skip:]]), np.vstack([0 * start, blur[skip:]])
        doubtful = bool(has_start and not skip)
        reading = Reading(weights, blurs, np.arange(len(weights)), doubtful=doubtful)
        yield reading
        if trace.options.steps_on_mistakes:
            yield without_idle_rows(reading)
        if trace.order.steps_per_pass > 1 and len(weights) > 1:
            yield reading._replace(each="epoch")
    if not has_start and len(table) > 3 and (table[1:] != table[0]).any():
        yield Reading(table, blur, np.arange(len(table)), other_start=True)


def without_idle_rows(reading: Reading) -> Reading:
    """A perceptron's history may list every visit, but its steps are only the updates."""
    flat = reading.weights.reshape(len(reading.weights), -1)
    moved = np.flatnonzero(np.append(True, (flat[1:] != flat[:-1]).any(axis=1)))
    weights, blur, steps = (part[moved] for part in reading[:3])
    return reading._replace(weights=weights, blur=blur, steps=steps, idle=len(flat) - 1 - moved[-1])
