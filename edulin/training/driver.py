"""From a trainer's call to its trace: door, settings, job, loop, review."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array
from edulin.data.inputs import Data, read_data
from edulin.engine.descent import descend
from edulin.engine.history import History
from edulin.engine.job import Job, make_job
from edulin.engine.legs import Report
from edulin.engine.perceptron import correct_mistakes, visit_budget
from edulin.extras import progress_bar
from edulin.trace import Trace
from edulin.training.diagnosis import (
    ConvergenceWarning,
    Verdict,
    advice,
    review,
    separable_if_cheap,
)
from edulin.training.record import Record
from edulin.training.settings import Method, read_settings

MOST_STEPS, MOST_VISITS = 50_000_000, 200_000_000  # either makes a trace of about 1.5 GB


class Outcome(NamedTuple):
    """Where each run of a job ended."""

    theta: Array
    steps: Array
    verdict: Verdict


def train(method: Method, X: Any, y: Any, options: Mapping[str, Any]) -> Trace:
    settings = read_settings(method, options)
    data = read_data(X, y, method.rule.classifies, settings.fit_intercept)
    job = make_job(settings, data, {})
    with progress_bar(settings.progress, job.steps) as advance:
        trace, outcome = traced(job, data, advance)
    if outcome.verdict.troubles[0]:
        warnings.warn(complaint(job, outcome, 0), ConvergenceWarning, stacklevel=3)
    return trace


def traced(job: Job, data: Data, advance: Callable[[int], object] = int) -> tuple[Trace, Outcome]:
    """Run a single job, and keep its history."""
    history, settings = History(job), job.settings

    def keep(report: Report) -> None:
        history.add(report.leg, int(report.steps[0]), report.theta)
        advance(int(report.steps[0]))

    outcome = finish(job, keep)
    reason, perceptron = str(outcome.verdict.reasons[0]), settings.method.step == "update"
    if perceptron and reason == "budget" and "max_iter" in settings.picked:
        settings = replace(settings, max_iter=history.steps)  # the visits may have run out first
    loss = None if perceptron else float(outcome.verdict.losses[1, 0])
    return Trace(Record(data, settings, history, reason, loss)), outcome


def finish(job: Job, watch: Callable[[Report], object]) -> Outcome:
    """Run a job to its end, showing each leg to `watch`."""
    theta, steps = job.theta.copy(), np.zeros(job.runs, np.int64)
    reasons = np.full(job.runs, "budget", object)
    with np.errstate(all="ignore"):  # overflow is found and reported as divergence
        for report in _within_limits(job):
            watch(report)
            theta[report.runs] = report.theta
            steps[report.runs] += report.steps
            reasons[report.runs] = np.where(report.reasons == "", "budget", report.reasons)
        return Outcome(theta, steps, review(job, theta, reasons))


def complaint(job: Job, outcome: Outcome, r: int) -> str:
    with np.errstate(all="ignore"):
        run, verdict = job.select([r]), outcome.verdict
        return advice(run, verdict.troubles[r], int(outcome.steps[r]), verdict.losses[:, r])


def _within_limits(job: Job) -> Iterator[Report]:
    """The job's legs. A budget too large to record is refused, unless the run may stop early."""
    perceptron = job.settings.method.step == "update"
    budget = min(job.steps, visit_budget(job)) if perceptron else job.steps
    most = min(MOST_STEPS, MOST_VISITS // (1 if job.order.name == "all" else job.order.batch_size))
    legs = correct_mistakes(job) if perceptron else descend(job)
    if budget <= most:
        yield from legs
        return
    refusal = (
        f"A budget of {budget:,} steps is too long to record: the limit is {MOST_STEPS:,} steps "
        f"and {MOST_VISITS:,} mini-batch rows. Lower max_iter or epochs."
    )
    if not (perceptron or job.tol.any() or job.settings.target_loss is not None):
        raise ValueError(refusal)
    taken, asked = 0, not perceptron
    for report in legs:
        taken += int(report.steps.max())
        if taken > 10_000 and not asked:
            asked = True
            if separable_if_cheap(report.job.select([0])) is False:
                raise ValueError(
                    f"No line separates these data, so the run cannot end early. {refusal}"
                )
        if taken > most:
            raise ValueError(f"The run did not end early. {refusal}")
        yield report
