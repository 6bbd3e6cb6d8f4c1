"""Which slip or convention explains a history that the rule does not."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edulin.checking import report
from edulin.checking.conventions import Difference, find_convention
from edulin.checking.readings import Reading
from edulin.checking.replaying import Replay
from edulin.checking.report import Report
from edulin.checking.slips import Finding, find_slip, named
from edulin.checking.stepping import RIGHT, Stepper
from edulin.checking.walking import Failure, Walk
from edulin.data.arrays import Array
from edulin.options.schedules import Pegasos
from edulin.trace import Trace
from edulin.training.driver import train

Failed = list[tuple[Walk, Failure]]
WalkOf = Callable[[Stepper, Reading], Walk]
MOST_READINGS = 16  # that are tried against each slip
USE_WATCH = "Run your program inside `with edulin.watch() as run:`, and check that."
PLAIN_BIAS = Difference(
    "The bias takes plain steps, where edulin's Pegasos centres X and limits the bias' rate.",
    options={"lr": ""},
)


def diagnose(trace: Trace, failed: Failed, walk_of: WalkOf) -> Report:
    """Tell of a reading that something explains, or else of the likeliest."""
    failed = _likeliest_first(trace, failed)
    walk, failure = failed[0]
    if symptom := _symptom(walk, failure):
        return report.of_failure(walk, failure, symptom)
    if _stops_of_itself(walk, failure):
        return report.of_failure(walk, failure, named("stopped-early"))
    if (explained := _explained(trace, failed, walk_of)) is not None:
        return explained
    if isinstance(walk, Replay) and walk.meets_a_tie():
        raise ValueError(
            "The run meets a score of 0, where floats may fall either way, so only its steps "
            f"can be judged. {USE_WATCH}"
        )
    if failure.k == 1 and walk.order.is_random and _has_a_row_for_each_epoch(trace, walk):
        raise ValueError(f"The run is random, so its epochs cannot be judged. {USE_WATCH}")
    return report.of_failure(walk, failure, _last_resort(walk, failure))


def _has_a_row_for_each_epoch(trace: Trace, walk: Walk) -> bool:
    return not walk.reading.watched and trace.steps > walk.count == trace.options.epochs


def _likeliest_first(trace: Trace, failed: Failed) -> Failed:
    furthest = max(failure.k for walk, failure in failed if not walk.reading.doubtful)

    def rank(pair: tuple[Walk, Failure]) -> tuple[float, ...]:
        walk, failure = pair
        wanted = len(walk.ends) if isinstance(walk, Replay) else trace.steps
        misfit = round(abs(np.log((walk.count + 1) / (wanted + 1))) * 2)
        if walk.on_mistakes and walk.reading.watched:  # weights change less often than their sum
            misfit = walk.count
        actual = walk.theta[min(failure.k, walk.count)]
        distance = np.nan_to_num(abs(actual - failure.expected).sum(), nan=np.inf)
        is_watched = walk.reading.watched is not None
        names = len(walk.reading.watched.variables) if is_watched else 0
        return walk.reading.other_start, -failure.k, misfit, -names, distance * is_watched

    kept = [pair for pair in failed if not pair[0].reading.doubtful or pair[1].k > furthest + 1]
    # Weights that fare better with some variable as their bias do have a bias.
    with_b = [(walk.reading.watched, failure.k) for walk, failure in kept if _has_b(walk)]
    kept = [
        (walk, failure)
        for walk, failure in kept
        if _has_b(walk) is not False
        or not any(own.w == walk.reading.watched.w and k > failure.k for own, k in with_b)
    ]
    return sorted(kept, key=rank)


def _has_b(walk: Walk) -> bool | None:
    return None if walk.reading.watched is None else walk.reading.watched.b is not None


def _symptom(walk: Walk, failure: Failure) -> Finding | None:
    """What shows without any arithmetic."""
    weights = walk.reading.weights
    if failure.k <= walk.count and not np.isfinite(weights[failure.k]).all():
        return named("not-finite")
    if not walk.reading.watched and failure.k == 1 and _is_frozen(weights[1:]):
        return named("aliased")
    return None


def _is_frozen(rows: Array) -> bool:
    """Are the weights the same in every row, and not 0? The bias, first or last, may differ."""
    inner = rows[..., 1:-1] if rows.shape[-1] > 2 else rows[..., :1]
    return len(rows) > 2 and bool(inner.any()) and bool((inner[1:] == inner[:-1]).all())


def _stops_of_itself(walk: Walk, failure: Failure) -> bool:
    """As against going on for a pass or more without finding the mistakes."""
    idle, n = walk.reading.idle or 0, walk.order.n
    return failure.k > walk.count > 0 and idle < n and walk.reading.each == "step"


def _explained(trace: Trace, failed: Failed, walk_of: WalkOf) -> Report | None:
    known, tried = [], failed[:MOST_READINGS]
    tried += [pair for pair in failed[MOST_READINGS:] if pair[0].reading.other_start][:4]
    walks: list[tuple[Walk, Failure | None]] = list(tried)
    if isinstance(rate := trace.options.lr, Pegasos) and trace.data.has_bias:
        plain = Stepper(train(replace(trace.options, lr=rate.__call__), trace.data)[0])
        plain_walks = [walk_of(plain, walk.reading) for walk, _ in tried]
        known, walks = [PLAIN_BIAS], [(walk, walk.first_failure(RIGHT)) for walk in plain_walks]
    for walk, failure in walks:
        if failure and not walk.reading.other_start and (slip := find_slip(walk, failure)):
            return report.of_failure(walk, failure, slip)
    for shown, (walk, failure) in zip(tried, walks, strict=True):
        start = [_own_start(walk)] if walk.reading.other_start else []
        if found := find_convention(walk, failure or shown[1], trace, known + start):
            return report.of_failure(*shown, found)
    return None


def _own_start(walk: Walk) -> Difference:
    w, b = walk.reading.weights[0, ..., :-1], walk.reading.weights[0, ..., -1]
    options = {"w_init": w.tolist()} | ({"b_init": b.tolist()} if b.any() else {})
    return Difference("The start differs.", options=options)


def _last_resort(walk: Walk, failure: Failure) -> Finding | None:
    if walk.count + (walk.reading.idle or 0) and (walk.theta == walk.theta[0]).all():
        return named("never-moves")
    if not walk.reading.watched and _is_frozen(walk.reading.weights[2:]) and failure.k == 2:
        return named("aliased")
    if failure.unfair:
        return named("unfair-draws")
    if failure.k > walk.count:
        return None if walk.reading.idle else named("stopped-early")
    if walk.order.is_random and walk.order.batch_size > 1 and walk.reading.batches is None:
        raise ValueError(
            "Random mini-batches cannot be told from the weights. Watch a program that keeps each "
            "batch's rows or row numbers in a variable; or train with your own batches as the "
            'order, such as order=[[0, 5], [3, 1]]; or use order="cyclic" in both.'
        )
    return named("goes-on") if failure.rows is None and walk.reading.each == "step" else None
