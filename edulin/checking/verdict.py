"""`check`: the history is right if any reading of it follows the rule."""

from functools import partial
from typing import Any

import numpy as np

from edulin.checking import candidates, report
from edulin.checking.conventions import ALLOWABLE
from edulin.checking.diagnosis import USE_WATCH, Failed, diagnose
from edulin.checking.readings import Reading, from_arrays, unzipped
from edulin.checking.replaying import Replay
from edulin.checking.report import Report
from edulin.checking.results import check_result
from edulin.checking.slips import named, unseen_in_one_step
from edulin.checking.stepping import RIGHT, Stepper
from edulin.checking.walking import DescentWalk, Failure, PerceptronWalk, Walk
from edulin.checking.watching import Watch
from edulin.data.values import one_of
from edulin.layout import counted
from edulin.model import Model
from edulin.trace import Trace

MOST_CELLS = 20_000_000  # of X, which is made dense


def check(trace: Model, weights: Any, biases: Any = None, *, allow: str | None = None) -> Report:
    """Hold your own program against the trace's rule and settings.

    `weights` is what `watch` recorded, a history with a row for each step or epoch, or the final
    weights. The bias may be first, last or in `biases`; the start row is optional; rounding is
    allowed for. `allow` lets "projection" or "sign-of-zero" pass, which no trainer has.

    >>> import edulin
    >>> trace = edulin.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> check(trace, [[0, 0], [3, 3], [2, 2]], biases=[0, 0, 0]).code
    'bias-frozen'
    """
    if not isinstance(trace, Model):
        raise ValueError("The first argument must be the result of a train_ or solve_ function.")
    allow = None if allow is None else one_of("allow", allow, *ALLOWABLE)
    weights, biases = unzipped(weights) if biases is None else (weights, biases)
    with np.errstate(all="ignore"):
        if not isinstance(trace, Trace) or trace.options.method.step == "exact":
            return check_result(trace, weights, biases)
        return _check_history(trace, weights, biases, allow)


def _check_history(trace: Trace, weights: Any, biases: Any, allow: str | None) -> Report:
    if np.prod(trace.data.shape) * trace.data.y[0].size > MOST_CELLS:
        raise ValueError(f"X is over the limit of {MOST_CELLS:,} cells. Check on fewer rows.")
    if isinstance(weights, Watch):
        readings = candidates.from_watch(trace, weights)
    else:
        readings = _judgeable(trace, from_arrays(trace, weights, biases))
    stepper, walk_of = Stepper(trace), partial(_walk_of, trace)
    failed: Failed = []
    unfinished = None
    for reading in readings:
        walk = walk_of(stepper, reading)
        failure = walk.first_failure(ALLOWABLE[allow] if allow else RIGHT)
        if failure is None and reading.other_start:
            failure = Failure(1, None, walk.theta[0])
        if failure and not _overflowed(walk, failure):
            failed.append((walk, failure))
        elif verdict := _verdict(trace, walk, weights if isinstance(weights, Watch) else None):
            return verdict
        elif unfinished is None:
            unfinished = verdict
    return diagnose(trace, failed, walk_of) if unfinished is None else unfinished


def _judgeable(trace: Trace, readings: list[Reading]) -> list[Reading]:
    """Without its steps, a run can be judged only if it is sure to come out the same again."""
    if not trace.order.is_random:
        return readings
    if by_step := [reading for reading in readings if reading.each == "step"]:
        return by_step
    raise ValueError(f"The run is random, so its final weights cannot be judged. {USE_WATCH}")


def _walk_of(trace: Trace, stepper: Stepper, reading: Reading) -> Walk:
    if reading.each != "step":
        return Replay(stepper, reading, trace)
    return (PerceptronWalk if stepper.on_mistakes else DescentWalk)(stepper, reading)


def _overflowed(walk: Walk, failure: Failure) -> bool:
    """A right program blows up too where the rule does, and then nothing can be compared."""
    is_step = walk.reading.each == "step" and failure.k > 1
    return is_step and not (abs(failure.expected) < 1e290).all()


def _verdict(trace: Trace, walk: Walk, watch: Watch | None) -> Report:
    """Every step is right. What is left is whether there are enough, and whether they are fair."""
    reading, is_descent = walk.reading, not walk.on_mistakes
    if not walk.count and trace.steps and is_descent:
        raise ValueError("The history holds no steps. Append a copy of the weights after each one.")
    if isinstance(walk, DescentWalk) and walk.order.is_one_row and walk.order.name == "random":
        for code, rival in unseen_in_one_step(walk) if len(walk.drawn) == walk.count else ():
            if failure := walk.outdone_by(rival):
                return report.of_failure(walk, failure, named(code))
    due = len(walk.ends) if isinstance(walk, Replay) else trace.steps
    has_budget = trace.budget.kind == "given"
    if is_descent and has_budget and trace.stop_reason == "budget" and walk.count < due:
        return _unfinished(walk, "stopped-early", f"There are {walk.count:,} of {due:,}.")
    if watch and watch.was_stopped:
        return _unfinished(walk, "endless", "It was stopped at the limit of what watch records.")
    if watch and (miscounted := _miscounted(walk, watch)) is not None:
        return miscounted
    if reading.each == "run":
        return Report(True, "OK: the final weights agree.")
    words = f"OK: the rule holds for {counted(walk.count, reading.each)}."
    words += f" (The trace took {due:,}.)" * (is_descent and walk.count != due)
    return Report(True, f"{words} {report.names_watched(reading)}" if reading.watched else words)


def _miscounted(walk: Walk, watch: Watch) -> Report | None:
    """A shuffled perceptron's updates do not show how many visits it made, but its loops do."""
    epochs, order = walk.trace.options.epochs, walk.order
    if epochs is None or not order.name.startswith("shuffle"):
        return None
    if not isinstance(walk, PerceptronWalk) or walk.ends_separated():
        return None
    counts = [len(loop.times) - 1 for loop in watch.loops.values()]
    due = epochs * order.n  # the last round of a while loop may not jump back
    if any(due - epochs <= count <= due + 1 for count in counts):
        return None
    code = "stopped-early" if len(walk.reading.watched.times) <= due else "goes-on"
    return _unfinished(walk, code, f"But no loop makes the {due:,} visits of {epochs} epoch(s).")


def _unfinished(walk: Walk, code: str, facts: str) -> Report:
    slip = named(code).words
    words = f"Every {walk.reading.each} is right. {facts}\nLikely slip: {slip}"
    return Report(False, words, walk.count + 1, slip, code=code)
