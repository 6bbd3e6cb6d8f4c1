"""Which of a watched program's variables may be its weights, and which loop takes its steps."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from edulin.checking.readings import Reading, layouts, shape_of, with_minus_b, without_idle_rows
from edulin.checking.watching import MOST_NUMBERS, Line, Variable, Watch
from edulin.data.arrays import Array, dense
from edulin.data.inputs import Schema
from edulin.trace import Trace


class Watched(NamedTuple):
    w: tuple[Variable, ...]  # one array, or a number for each weight
    b: Variable | None
    times: list[int]  # of the start, and of the end of each round

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.w, self.b) if self.b else self.w

    def tables(self, shape: tuple[int, ...], schema: Schema) -> list[Array]:
        W = np.hstack([variable.at(self.times) for variable in self.w])
        return layouts(W, self.b.at(self.times) if self.b else None, shape, schema, has_b=False)

    def line(self, after: int, until: int, bias_first: bool) -> Line | None:
        """The line that wrote these rounds' change, or else the one that usually writes it."""
        variables = self.variables[:: -1 if bias_first else 1]
        for first, last in ((after, until), (0, -1)):
            for variable in variables:
                if writes := variable.writes(self.times[first], self.times[last]):
                    return variable.lines[writes[0]]
        return None


def from_watch(trace: Trace, watch: Watch) -> list[Reading]:
    shape = shape_of(trace)
    found: dict[bytes, Reading] = {}
    for w, b in choices(*_moving_and_still(watch), shape):
        for times in _clocks(watch, (*w, b) if b else w):
            watched = Watched(w, b, times)
            for table in with_minus_b(watched.tables(shape, trace.data.schema)):
                reading = Reading(
                    table, np.zeros(table.shape), np.arange(len(table)), watched=watched
                )
                if trace.options.steps_on_mistakes:
                    reading = without_idle_rows(reading)
                found.setdefault(reading.weights.tobytes(), reading)
    if not found:
        raise ValueError(
            f"No variable that holds {np.prod(shape)} weight(s) changed in a loop. "
            "Run the training "
            f"inside the with block, on the trace's X, and with at most {MOST_NUMBERS:,} weights: "
            "for more, use fewer columns."
        )
    readings = list(found.values())
    if trace.order.is_random and trace.order.batch_size > 1:
        return [
            reading._replace(batches=rows)
            for reading in readings
            for rows in _batches(trace, watch, reading.watched.times)
        ] or readings
    return readings


def _moving_and_still(watch: Watch) -> tuple[list[Variable], list[Variable]]:
    """The variables that each round hands on to the next, and those that stay at 0."""

    def is_carried(variable: Variable) -> bool:
        born, last = variable.times[0], variable.times[-1]
        loops = (loop for loop in watch.loops.values() if loop.times[0] < last <= loop.end)
        return variable.accumulates or all(born <= loop.times[0] for loop in loops)

    every = watch.variables.values()
    moving = [
        each for each in every if len(each.times) > 1 and is_carried(each) and not _counts(each)
    ]
    return moving, [each for each in every if len(each.times) == 1 and not each.at([0]).any()]


def choices(
    moving: list[Variable], still: list[Variable], shape: tuple[int, ...]
) -> Iterator[tuple[tuple[Variable, ...], Variable | None]]:
    """Each (w, b) that has the right number of numbers."""
    size, K = int(np.prod(shape)), int(np.prod(shape[:-1]))
    sizes = (size, size + K, size - K)
    arrays = [each for each in moving if each.size in sizes]
    if not any(each.size >= size for each in arrays):  # perhaps they never left zero
        arrays += [each for each in still if each.size in sizes]
    singles = [each for each in moving if each.size == 1][:12] if size == 2 and K == 1 else []
    biases = [each for each in moving if each.size == K][:30]
    for w, b in product([*zip(arrays), *permutations(singles, 2)], [*biases, None]):
        if b not in w and (b is None or sum(each.size for each in w) <= size):
            yield w, b


def _counts(variable: Variable) -> bool:
    """Is it a counter, such as t?"""
    if variable.size > 1 or len(variable.times) < 8:
        return False
    return bool((np.diff(variable.at(variable.times)[:, 0]) == 1).all())


def _clocks(watch: Watch, variables: tuple[Variable, ...]) -> Iterator[list[int]]:
    """The times of each loop that spans all of these variables' training."""

    def writes(after: int, until: int) -> int:
        return sum(len(variable.writes(after, until)) for variable in variables)

    spanned = {loop: writes(loop.times[0], loop.end) for loop in watch.loops.values()}
    for loop, count in spanned.items():
        if count == max(spanned.values()):
            yield loop.times + [loop.end] * bool(writes(loop.times[-1], loop.end))


def _batches(trace: Trace, watch: Watch, times: list[int]) -> Iterator[Array]:
    """For each step, the row numbers of its mini-batch, or of its pass in their shuffled order.

    The program may hold the numbers or the rows themselves. A pass's short last batch is held in a
    variable of the same name and another size.
    """
    X, order = dense(trace.data.X), trace.order
    number_of = {row.tobytes(): i for i, row in enumerate(X)}

    def as_rows(values: Array, count: int) -> Array | None:
        table, d = values.reshape(len(values) * count, -1), X.shape[1]
        if table.shape[1] == 1 and np.isin(table, range(order.n)).all():
            return table.astype(int).reshape(-1, count)
        for first in range(min(table.shape[1] - d + 1, 3)):  # there may be ones or a label too
            found = [number_of.get(row.tobytes(), -1) for row in table[:, first : first + d]]
            if min(found) >= 0:
                return np.reshape(found, (-1, count))
        return None

    short = order.n % order.batch_size
    for variable, count in product(watch.variables.values(), {order.batch_size, order.n}):
        if variable.size % count or len(variable.times) < 2 and count < order.n:
            continue
        if (rows := as_rows(variable.at(times), count)) is None:
            continue
        for other in watch.variables.values() if count < order.n else ():
            is_its_end = other.name == variable.name and other.size * count == variable.size * short
            if is_its_end and (last := as_rows(other.at(times), short)) is not None:
                ends = slice(order.steps_per_pass, None, order.steps_per_pass)
                rows[ends, :short] = last[ends]
        if len(np.unique(rows)) > 2:  # and not labels
            yield rows
