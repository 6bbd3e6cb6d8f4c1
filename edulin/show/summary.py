"""A run as a textbook would set it out: the rule, the settings, the outcome and the steps.

All of it is ASCII but the caller's own labels, so that it prints on any console.
"""

import csv
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.data.labels import listed
from edulin.files.saving import as_cell, csv_encoding, replacing
from edulin.layout import Grid, counted, figure, setting, vector
from edulin.problem import Problem
from edulin.show.weights import about_the_data, equation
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
    size = ", in the dual form" if run.data.schema.kernel else f" of {counted(d, 'feature')}"
    return [
        f"{run.settings.method.title} on {counted(n, 'row')}{size}",
        *about_the_data(run.data.schema),
        f"rule:     {_rule(run)}",
        f"settings: {_listed(run, picked=False) or 'none given'}",
        *([f"picked:   {picked}"] if (picked := _listed(run, picked=True)) else []),
        *(f"note:     {note}" for note in _notes(run)),
        f"stopped:  {_outcome(record)}",
        f"result:   {equation(w, b, run.data.schema, names=run.data.schema.names)}",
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
    settings, many = run.settings, run.problem.rule.many_classes
    if settings.method.step == "exact":
        return f"(w, b) <- (w, b) - rate * {direction_of(run)}"
    summed = run.rows_summed > 1
    shrink = f"(1 - lr*{'n*' * summed}lam)*" if settings.lam else ""
    mistake = "y*s <= 0" if settings.ties == "mistake" else "sign(s) is not y"
    if run.data.schema.kernel:
        score = f"s = {dual_score(run)}"
        if settings.steps_on_mistakes and not many:
            return f"alpha[i] <- alpha[i] + lr on a row i where {mistake}, with {score}"
        move = (
            "lr*pull" + "*y" * has_signs(run) + ("" if summed or run.order.is_one_row else "/rows")
        )
        change = f"alpha <- {shrink}alpha, plus {move} for each row i visited"
        return f"{change}, with {score} and pull = {formula(run)}"
    if settings.steps_on_mistakes and not many:
        return f"w <- w + lr*y*x on a row where {mistake}, with s = w.x + b"
    move = "pull*x" if run.order.is_one_row else f"{'sum' if summed else 'mean'}(pull*x)"
    each = "for each class, " if many else ""
    return f"{each}w <- {shrink}w + lr*{move}, with s = w.x + b and pull = {formula(run)}"


def formula(run: Run) -> str:
    pull = run.problem.rule.formula
    return pull if run.data.row_weights is None else f"the row's weight times ({pull})"


def direction_of(run: Run) -> str:
    """What an exact solver's step goes against."""
    if run.problem.l1:
        return "the way from the lowest point of a parabola plus the l1 term"
    is_estimate = "L-BFGS" in run.settings.method.title
    return f"{'estimated ' * is_estimate}inverse(Hessian of J) @ (gradient of J)"


def has_signs(run: Run) -> bool:
    return bool(np.ndim(run.data.schema.signs))


def dual_score(run: Run) -> str:
    return f"sum(alpha[j]*{'y[j]*' * has_signs(run)}G[j, i]) + b"


def _listed(run: Run, picked: bool) -> str:
    idle = {"lam": 0, "l1": 0, "batch_size": 1, "standardize": False, "precondition": False}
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
    if schema.kernel:
        gram = f" = {vector(run.data.X)}" if run.order.n <= 4 else ""
        yield f"the Gram matrix of k(row j, row i) is G{gram}"
    if schema.classes is not None and run.problem.rule.many_classes:
        yield f"the classes, in order, are {listed(schema.classes, 20)}"
    elif schema.classes is not None and schema.classes.tolist() != [-1, 1]:
        yield "y = -1 is {!r} and y = +1 is {!r}".format(*schema.classes.tolist())
    if run.data.row_weights is not None:
        yield "each row's loss and pull are multiplied by its sample_weight"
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
        where = "" if schema.kernel else " on centred features"
        yield f"the bias is learned{where} at the rate min(lr, 1)"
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
    lines_each = record.run.problem.y[0].size
    first, last = (7, 4) if lines_each == 1 else (max(9 // lines_each, 1), 1)
    whole = steps * lines_each <= SHOWN_STEPS or steps < first + last
    shown = np.arange(steps + 1) if whole else np.r_[0:first, steps + 1 - last : steps + 1]
    rows = [
        [figure(cell) if isinstance(cell, float) else str(cell) for cell in line]
        for line in _lines(record, shown, width)
    ]
    header = _header(record.run, width)
    if not whole:
        rows.insert(first * lines_each, ["..."] * len(header))
    return Grid(header, rows)


def write_csv(record: Record, path: str | os.PathLike[str]) -> None:
    run, width = record.run, record.run.data.shape[1]
    header = _header(run, width)
    encoding = csv_encoding(f"{header}{run.data.schema.classes}")
    with replacing(path) as scratch, open(scratch, "w", newline="", encoding=encoding) as file:
        writer = csv.writer(file)
        writer.writerow(map(as_cell, header))
        lines = _lines(record, np.arange(record.steps + 1), width)
        writer.writerows([as_cell(cell) if cell != "" else cell for cell in line] for line in lines)


def _header(run: Run, width: int) -> list[str]:
    d, schema = run.data.shape[1], run.data.schema
    names = [f"w[{schema.names[j]}]" if schema.names else f"w{j + 1}" for j in range(width)]
    names = [f"alpha[{i}]" for i in range(width)] if schema.kernel else names
    columns = [*names, *["..."] * (width < d), "b"]
    visit = ["row", "y"] if run.order.is_one_row else []
    each = ["class"] if run.problem.rule.many_classes else []
    return ["step", *visit, *each, *columns, *["J"] * run.order.uses_all_rows]


def _lines(record: Record, steps: Array, width: int) -> Iterator[list[Any]]:
    """A line for each step; or with many classes, for each step and class."""
    run, numbers, schema = record.run, iter(steps.tolist()), record.run.data.schema
    gap = ["..."] * (width < run.data.shape[1])
    many = run.problem.rule.many_classes
    classes = np.reshape(np.asarray(schema.classes), (-1, 1)).tolist() if many else [[]]
    for piece in record.past(steps):
        for w, b, *own in zip(*run.in_units_of_X(*piece), *piece, strict=True):
            k, visit, loss = next(numbers), list[Any](), list[float]()
            if run.order.is_one_row:
                row = int(record.log.rows[k - 1]) if k else None
                visit = ["", ""] if row is None else [row, run.data.label(row)]
            if run.order.uses_all_rows:
                with np.errstate(all="ignore"):
                    loss = [float(run.problem.objective(*own))]
            weights = np.atleast_2d(w * schema.signs + 0.0)[:, :width].tolist()
            for label, own_w, own_b in zip(classes, weights, np.ravel(b).tolist(), strict=True):
                yield [k, *visit, *label, *own_w, *gap, own_b, *loss]
