"""`check`, and its verdict in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edulin.checking.readings import Reading, blur_of, in_units_of_X, readings, tables
from edulin.checking.slips import ZERO_ONE, find_slip
from edulin.checking.stepping import RIGHT
from edulin.checking.walking import DescentWalk, Failure, Walk, walk_of
from edulin.data.arrays import Array
from edulin.show.explain import arithmetic
from edulin.show.layout import counted, figure, vector
from edulin.solvers.linear import apart, joined
from edulin.trace import Trace
from edulin.training.record import Record

MOST_CELLS = 20_000_000  # of X, which is made dense
ALIASED = (
    "Every row of the history is the same aliased array: `w += ...` changes it in place, "
    "so append w.copy()."
)
STOPPED = "The run stops while mistakes remain: go on until a whole pass makes none."
GOES_ON = "The run goes on when it should have stopped: no row is left to update."


@dataclass(frozen=True, repr=False)
class Report:
    """True if the program is right, so `assert edulin.check(...)` works and shows the diagnosis."""

    ok: bool
    diagnosis: str
    step: int | None = None  # the first wrong one, from 1; 0 is the start
    slip: str | None = None  # None where no known slip fits
    expected: Array | None = None  # (w, b) after that step
    actual: Array | None = None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.diagnosis

    def __repr__(self) -> str:
        """Short enough that pytest shows all of it."""
        if self.ok:
            return self.diagnosis
        return (
            f"<Step {self.step} is wrong. {self.slip or 'No known slip fits; print the report.'}>"
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.diagnosis)


def check(trace: Trace, weights: Any, biases: Any = None) -> Report:
    """Hold your own history of weights against the trace's rule and settings.

    Each step is judged from your own previous row, so your random draws need not match. The
    bias may be first, last or in `biases`; the start row is optional; rounding is allowed for.

    >>> import edulin
    >>> trace = edulin.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> check(trace, [[0, 0], [3, 3], [2, 2]], biases=[0, 0, 0])
    <Step 1 is wrong. The bias is frozen: it must move too, by lr*pull.>
    """
    record = _checkable(trace)
    if not np.size(np.asarray(weights, dtype=object)):  # a program that never stepped
        weights, biases = np.empty((0, len(trace.w) + 1)), None
    with np.errstate(all="ignore"):
        layouts, failed = tables(record, weights, biases), []
        for reading in (reading for table in layouts for reading in readings(record, table)):
            walk = walk_of(record, reading)
            failure = walk.first_failure(RIGHT)
            if failure is None or _overflowed(walk, failure):
                return _approval(walk, trace)
            failed.append((walk, failure))
        report = _other_start(record, layouts)
        return _diagnosis(layouts[0], failed) if report is None else report


def _checkable(trace: Trace) -> Record:
    if not isinstance(trace, Trace) or trace.record.run.settings.method.step == "exact":
        raise ValueError("The first argument must be the trace of one of the train_ functions.")
    if trace.rule.many_classes or trace.schema.kernel:
        raise ValueError(
            "Only a trace of two classes or of regression, with no kernel, can be checked."
        )
    n, d = trace.record.run.data.shape
    if n * d > MOST_CELLS:
        raise ValueError(f"X is over the limit of {MOST_CELLS:,} cells. Check on fewer rows.")
    return trace.record


def _overflowed(walk: Walk, failure: Failure) -> bool:
    """A right program blows up too where the rule does, and then nothing can be compared."""
    return not (abs(failure.expected) < 1e290).all()


def _approval(walk: Walk, trace: Trace) -> Report:
    if not walk.count and trace.steps and not walk.on_mistakes:
        raise ValueError("The history holds no steps. Append a copy of the weights after each one.")
    drawn = walk.order.is_one_row and walk.order.is_random and trace.rule.classifies
    if drawn and isinstance(walk, DescentWalk) and (failure := walk.shuns_negatives()):
        return _report(walk, failure, f"No negative row has moved the weights so far. {ZERO_ONE}")
    words = f"OK: the rule holds for {counted(walk.count, 'step')}."
    if not walk.on_mistakes and walk.count != trace.steps:
        words += f" (The trace took {trace.steps:,}.)"
    return Report(True, words)


def _other_start(record: Record, layouts: list[Array]) -> Report | None:
    start = joined(*record.run.in_units_of_X(*record.run.start))
    for table in layouts:
        if len(table) > 3 and (table[0] != start).any() and (table[1:] != table[0]).any():
            walk = walk_of(record, Reading(table, blur_of(record, table), np.arange(len(table))))
            if walk.first_failure(RIGHT) is None:
                slip = "Only the start differs: train with your own as w_init and b_init."
                lines = [
                    "Step 0 is wrong.",
                    *_side_by_side(start, table[0]),
                    f"Likely slip: {slip}",
                ]
                return Report(False, "\n".join(lines), 0, slip, start, table[0])
    return None


def _diagnosis(table: Array, failed: list[tuple[Walk, Failure]]) -> Report:
    """Tell of a reading that a slip explains, or else of the one that gets furthest."""
    furthest = max(failure.k for walk, failure in failed if not walk.reading.doubtful)
    failed = [pair for pair in failed if not pair[0].reading.doubtful or pair[1].k > furthest + 1]
    failed.sort(key=lambda pair: -pair[1].k)
    if _is_frozen(table) and furthest == 1:
        return _report(*failed[-1], ALIASED)
    for walk, failure in sorted(failed, key=lambda pair: pair[0].reading.by_visit):
        slip = find_slip(walk, failure)
        if failure.k > walk.count > 0:
            return _report(walk, failure, f"{STOPPED} {slip or ''}".strip())
        if slip:
            return _report(walk, failure, slip)
    walk, failure = failed[0]
    if _is_frozen(table[1:]):  # the start was copied, and the rest were not
        return _report(walk, failure, ALIASED)
    if walk.order.is_random and walk.order.batch_size > 1 and failure.k == 1:
        raise ValueError(
            "Random mini-batches cannot be told from the weights. Train with your own batches "
            'as the order, such as order=[[0, 5], [3, 1]], or use order="cyclic" in both.'
        )
    if failure.k > walk.count:
        return _report(walk, failure, STOPPED)
    return _report(walk, failure, GOES_ON if failure.rows is None else None)


def _is_frozen(rows: Array) -> bool:
    """Are the weights the same in every row, and not 0? The bias, first or last, may differ."""
    inner = rows[:, 1:-1] if rows.shape[1] > 2 else rows[:, :1]
    same = np.array_equal(inner[1:], inner[:-1], equal_nan=True)
    return len(rows) > 2 and bool(inner.any()) and same


def _report(walk: Walk, failure: Failure, slip: str | None) -> Report:
    reading, k = walk.reading, failure.k
    stopped = k > walk.count
    step = int(reading.steps[-1] + 1 if stopped else reading.steps[k])
    expected, actual = (
        in_units_of_X(walk.run, failure.expected),
        reading.weights[min(k, walk.count)],
    )
    lines = [
        f"Step {step} is {'missing' if stopped else 'wrong'}.",
        *_side_by_side(expected, actual),
    ]
    if failure.rows is not None:
        free = walk.order.is_random and walk.order.is_one_row and not stopped
        lines.append("No row gives your step. The nearest:" if free else "The rule's step:")
        before, after = apart(walk.theta[k - 1]), apart(failure.expected)
        worked = arithmetic(walk.run, failure.rows, before, after, walk.rates[k - 1])
        lines += ["  " + line for line in worked]
    lines.append(
        f"Likely slip: {slip}"
        if slip
        else "No known slip fits. Compare the arithmetic with yours, and keep a row for every step."
    )
    if walk.run.space.changes:
        lines.append(
            "This trace trained on rescaled or centred features. For the book's rule verbatim, "
            "give lr, or for Pegasos pass fit_intercept=False."
        )
    return Report(False, "\n".join(lines), step, slip, expected, actual)


def _side_by_side(expected: Array, actual: Array) -> list[str]:
    return [
        f"  {name}: w = {vector(weights[:-1])}, b = {figure(weights[-1])}"
        for name, weights in (("expected", expected), ("  actual", actual))
    ]
