"""A run as a textbook would set it out: the rule, the settings, the outcome and the steps.

All of it is ASCII but the caller's own labels, so that it prints on any console.
"""

import csv
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.files.saving import as_cell, replacing
from edulin.model import Problem
from edulin.show.layout import Grid, counted, figure, setting, vector
from edulin.training.record import Record
from edulin.training.run import Run
from edulin.training.schedules import Falling, Pegasos, Searched
from edulin.training.stopping import seeks_optimum

SHOWN_STEPS, SHOWN_WEIGHTS = 24, 6


@np.errstate(all="ignore")
def summary(record: Record) -> list[str]:
    run, end = record.run, record.outcome
    (n, d), (w, b) = run.data.shape, run.in_units_of_X(end.w, end.b)
    training = Problem(run.problem.rule, run.data.X, run.data.y)
    s = training.exact_scores(*run.space.back(end.w, end.b))
    if training.rule.classifies:
        fit = f"{round(float(training.error_rate(s)) * n):,} of {n:,} rows wrong"
    else:
        fit = f"R^2 = {figure(float(training.score(s)))}"
    if not run.settings.steps_on_mistakes:
        fit += f", J = {figure(run.problem.objective(end.w, end.b))}"
    return [
        f"{run.settings.method.title} on {counted(n, 'row')} of {counted(d, 'feature')}",
        f"rule:     {_rule(run)}",
        f"settings: {_listed(run, picked=False) or 'none given'}",
        *([f"picked:   {picked}"] if (picked := _listed(run, picked=True)) else []),
        *(f"note:     {note}" for note in _notes(run)),
        f"stopped:  {_outcome(record)}",
        f"result:   w = {vector(w)}, b = {figure(b)}",
        f"training: {fit}",
    ]


def _outcome(record: Record) -> str:
    on_mistakes = record.run.settings.steps_on_mistakes
    settled = "near the optimum" if seeks_optimum(record.run) else "the weights have settled"
    why = {
        "separated": "separated, with no mistake left",
        "tolerance": f"within tolerance: {settled}",
        "target_loss": "J is under target_loss",
        "budget": "the budget is spent" + (", not separated" if on_mistakes else ""),
        "diverged": "DIVERGED",
    }
    steps = counted(record.steps, "update" if on_mistakes else "step")
    return f"{why[record.stop_reason]}, after {steps}"


def _rule(run: Run) -> str:
    settings = run.settings
    if settings.method.step == "newton":
        return "(w, b) <- (w, b) - rate * inverse(Hessian of J) @ (gradient of J)"
    if settings.steps_on_mistakes:
        mistake = "y*s <= 0" if settings.ties == "mistake" else "sign(s) is not y"
        return f"w <- w + lr*y*x on a row where {mistake}, with s = w.x + b"
    summed = run.rows_summed > 1
    kept = f"(1 - lr*{'n*' * summed}lam)*w" if settings.lam else "w"
    move = "pull*x" if run.order.is_one_row else f"{'sum' if summed else 'mean'}(pull*x)"
    return f"w <- {kept} + lr*{move}, with s = w.x + b and pull = {settings.rule.formula}"


def _listed(run: Run, picked: bool) -> str:
    idle = {"lam": 0, "batch_size": 1, "standardize": False, "precondition": False}
    return ", ".join(
        f"{name}={setting(value)}"
        for name, value in run.settings.as_options().items()
        if value is not None
        and (name in run.settings.picked) == picked
        and name not in ("progress", "fit_intercept")
        and not (name in idle and value == idle[name])
    )


def _notes(run: Run) -> Iterator[str]:
    settings, schema = run.settings, run.data.schema
    if schema.classes is not None and schema.classes.tolist() != [-1, 1]:
        yield "y = -1 is {!r} and y = +1 is {!r}".format(*schema.classes.tolist())
    if schema.ones is not None:
        yield "X has a column of ones, whose weight is the bias, so b is 0"
    if not run.data.has_bias:
        yield "fit_intercept=False, so b is 0"
    if isinstance(run.schedule, Searched):
        yield "each step's rate comes from how J curved in the last step, halved until J falls"
    elif isinstance(run.schedule, Falling):
        again = ", and starts again until J is near its minimum" if seeks_optimum(run) else ""
        yield f"the rate falls to 0 over {counted(run.schedule.steps, 'step')}{again}"
    elif isinstance(run.schedule, Pegasos) and run.data.has_bias:
        yield "the bias is learned on centred features, at the rate min(lr, 1)"
    elif "reduction" in settings.method.options and settings.reduction == "sum":
        yield 'each step sums over the rows; for their mean, use reduction="mean"'
    elif "reduction" in settings.method.options:
        yield 'each step takes the mean over the rows; for their sum, use reduction="sum"'
    if settings.precondition:
        yield "features were rescaled so that one rate suits all; w and b are in the units of X"
    elif settings.standardize:
        yield "trained on standardised features; w and b are in the units of X"


def table(record: Record) -> Grid:
    """The steps, with the middle of a long run and the later weights left out."""
    steps, width = record.steps, min(record.run.data.shape[1], SHOWN_WEIGHTS)
    whole = steps <= SHOWN_STEPS
    shown = np.arange(steps + 1) if whole else np.r_[0:7, steps - 3 : steps + 1]
    rows = [
        [figure(cell) if isinstance(cell, float) else str(cell) for cell in line]
        for line in _lines(record, shown, width)
    ]
    header = _header(record.run, width)
    return Grid(header, rows if whole else [*rows[:7], ["..."] * len(header), *rows[7:]])


def write_csv(record: Record, path: str | os.PathLike[str]) -> None:
    run, width = record.run, record.run.data.shape[1]
    header = _header(run, width)
    plain = (
        f"{header}{run.data.schema.classes}".isascii()
    )  # Excel needs a byte-order mark for UTF-8
    with (
        replacing(path) as scratch,
        open(scratch, "w", newline="", encoding="utf-8" if plain else "utf-8-sig") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(as_cell, header))
        for line in _lines(record, np.arange(record.steps + 1), width):
            if run.order.is_one_row and line[0]:
                line[2] = as_cell(line[2])
            writer.writerow(line)


def _header(run: Run, width: int) -> list[str]:
    d, names = run.data.shape[1], run.data.schema.names
    weights = [f"w[{names[j]}]" if names else f"w{j + 1}" for j in range(width)]
    visit = ["row", "y"] if run.order.is_one_row else []
    loss = ["J"] if run.order.uses_all_rows else []
    return ["step", *visit, *weights, *["..."] * (width < d), "b", *loss]


def _lines(record: Record, steps: Array, width: int) -> Iterator[list[Any]]:
    run, numbers = record.run, iter(steps.tolist())
    gap = ["..."] * (width < run.data.shape[1])
    for piece in record.past(steps):
        for w, b, *own in zip(*run.in_units_of_X(*piece), *piece, strict=True):
            k, visit, loss = next(numbers), list[Any](), list[float]()
            if run.order.is_one_row:
                row = int(record.log.rows[k - 1]) if k else None
                visit = ["", ""] if row is None else [row, run.data.label(row)]
            if run.order.uses_all_rows:
                with np.errstate(all="ignore"):
                    loss = [float(run.problem.objective(*own))]
            yield [k, *visit, *w[:width].tolist(), *gap, float(b), *loss]
