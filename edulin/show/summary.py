"""A run as a textbook would set it out: the rule, the settings, the outcome and the steps.

All of it is ASCII but the caller's own labels, so that it prints on any console.
"""

import csv
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from edulin import rules
from edulin.data.arrays import Array
from edulin.files.saving import as_cell, replacing
from edulin.model import merit, scores, share_wrong
from edulin.show.layout import Table, counted, figure, setting, vector
from edulin.training.record import Record
from edulin.training.settings import Settings

SHOWN_STEPS, SHOWN_WEIGHTS = 24, 6

PULLS: dict[object, str] = {
    rules.perceptron_pull: "y if y*s <= 0, else 0",
    rules.pull_if_zero_is_positive: "y if sign(s) is not y, else 0, with sign(0) = +1",
    rules.pull_if_zero_is_negative: "y if sign(s) is not y, else 0, with sign(0) = -1",
    rules.logistic_pull: "y / (1 + exp(y*s))",
    rules.hinge_pull: "y if y*s < 1, else 0",
    rules.squared_pull: "y - s",
}


def summary(record: Record) -> list[str]:
    data, settings = record.data, record.settings
    n, d = data.shape
    last = record.space.to_model(record.history.last)
    lines = [
        f"{settings.method.title} on {counted(n, 'row')} of {counted(d, 'feature')}",
        f"rule:     {_rule(record)}",
        f"settings: {_listed(settings, picked=False) or 'none given'}",
        *([f"picked:   {picked}"] if (picked := _listed(settings, picked=True)) else []),
        *(f"note:     {note}" for note in _notes(record)),
        f"stopped:  {outcome(record)}",
        f"result:   w = {vector(last[0, :-1])}, b = {figure(last[0, -1])}",
    ]
    s = scores(data.X, last, settings.rule)[0]
    if settings.rule.classifies:
        fit = f"{round(float(share_wrong(s, data.y, settings.rule)) * n):,} of {n:,} rows wrong"
    else:
        fit = f"R^2 = {figure(float(merit(s, data.y, settings.rule)))}"
    return [
        *lines,
        f"training: {fit}" + ("" if record.loss is None else f", J = {figure(record.loss)}"),
    ]


def outcome(record: Record) -> str:
    noun = "update" if record.is_perceptron else "step"
    why = {
        "separated": "separated, with no mistake left",
        "tolerance": "within tolerance: the weights have settled",
        "target_loss": "J is under target_loss",
        "budget": "the budget is spent" + (", not separated" if record.is_perceptron else ""),
        "diverged": "DIVERGED",
    }
    return f"{why[record.stop_reason]}, after {counted(record.history.steps, noun)}"


def _rule(record: Record) -> str:
    settings = record.settings
    pull = PULLS.get(settings.rule.pull, f"{settings.rule.name}'s pull(s, y)")
    if settings.method.step == "newton":
        return "(w, b) <- (w, b) - rate * inverse(Hessian of J) @ (gradient of J)"
    if record.is_perceptron:
        mistake = "y*s <= 0" if settings.ties == "mistake" else "sign(s) is not y"
        return f"w <- w + lr*y*x on a row where {mistake}, with s = w.x + b"
    rate = "eta" if settings.lr is None else "lr"
    summed = record.job.order.name == "all" and settings.reduction == "sum"
    kept = f"(1 - {rate}*{'n*' * summed}lam)*w" if settings.lam else "w"
    move = "pull*x" if record.is_one_row else f"{'sum' if summed else 'mean'}(pull*x)"
    rule = f"w <- {kept} + {rate}*{move}, with s = w.x + b and pull = {pull}"
    return rule + ("; eta = 1/(lam*t)" if settings.lr is None else "")


def _listed(settings: Settings, picked: bool) -> str:
    idle = {"lam": 0, "batch_size": 1, "standardize": False, "precondition": False}
    return ", ".join(
        f"{name}={setting(value)}"
        for name, value in settings.as_options().items()
        if value is not None
        and (name in settings.picked) == picked
        and name not in ("progress", "fit_intercept")
        and not (name in idle and value == idle[name])
    )


def _notes(record: Record) -> Iterator[str]:
    settings, data = record.settings, record.data
    if data.classes is not None and data.classes.tolist() != [-1, 1]:
        yield "y = -1 is {!r} and y = +1 is {!r}".format(*data.classes.tolist())
    if not data.has_bias:
        ones = "X has a column of ones, whose weight is the bias"
        yield f"{ones if 'fit_intercept' in settings.picked else 'fit_intercept=False'}, so b is 0"
    if settings.method.step == "pass" and settings.reduction == "sum":
        yield 'each step sums over the rows; for their mean, use reduction="mean"'
    elif settings.method.step == "pass":
        yield 'each step takes the mean over the rows; for their sum, use reduction="sum"'
    if settings.method.step == "visit" and settings.lr is None and data.has_bias:
        where = " on centred features" if record.space.centre is not None else ""
        yield f"the bias is learned{where} at the rate min(eta, 1)"
    if settings.standardize or settings.precondition:
        yield "trained on rescaled features; w and b are in the units of X"


def table(record: Record) -> Table:
    """The steps, with the middle of a long run and the later weights left out."""
    steps, width = record.history.steps, min(record.data.shape[1], SHOWN_WEIGHTS)
    whole = steps <= SHOWN_STEPS
    marks = np.arange(steps + 1) if whole else np.r_[0:7, steps - 3 : steps + 1]
    rows = [
        [figure(cell) if isinstance(cell, float) else str(cell) for cell in line]
        for line in _lines(record, marks, width)
    ]
    header = _header(record, width)
    return Table(header, rows if whole else [*rows[:7], ["..."] * len(header), *rows[7:]])


def write_csv(record: Record, path: str | os.PathLike[str], most: int) -> None:
    steps, width = record.history.steps, record.data.shape[1]
    if (steps + 1) * (width + 1) > most:
        raise ValueError(
            f"The table has {steps + 1:,} x {width + 1:,} weights, over the limit of {most:,}. "
            "Train for fewer steps, or read those that you need with trace.at(k)."
        )
    header, classes = _header(record, width), record.data.classes
    plain = f"{header}{classes}".isascii()  # Excel reads UTF-8 only behind a byte-order mark
    with (
        replacing(path) as scratch,
        open(scratch, "w", newline="", encoding="utf-8" if plain else "utf-8-sig") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(as_cell, header))
        for line in _lines(record, np.arange(steps + 1), width):
            if record.is_one_row and line[0]:
                line[2] = as_cell(line[2])
            writer.writerow(line)


def _header(record: Record, width: int) -> list[str]:
    d, names = record.data.shape[1], record.data.names
    weights = (
        [f"w[{name}]" for name in names[:width]] if names else [f"w{j + 1}" for j in range(width)]
    )
    visit = ["row", "y"] if record.is_one_row else []
    loss = ["J"] if record.job.order.name == "all" else []
    return ["step", *visit, *weights, *["..."] * (width < d), "b", *loss]


def _lines(record: Record, marks: Array, width: int) -> Iterator[list[Any]]:
    steps, gap = iter(marks.tolist()), ["..."] * (width < record.data.shape[1])
    one_row = record.is_one_row
    for theta in record.history.thetas(marks):
        weights, losses = record.space.to_model(theta), np.empty((len(theta), 0))
        if record.job.order.name == "all":
            with np.errstate(all="ignore"):
                losses = record.job.objective(theta[:, None])
        ends = np.column_stack([weights[:, -1], losses]).tolist()
        for w, end, k in zip(weights[:, :width].tolist(), ends, steps, strict=False):
            rows = record.history.rows_of(k) if one_row and k else None
            visit = ["", ""] * one_row if rows is None else [int(rows[0]), record.label(rows[0])]
            yield [k, *visit, *w, *gap, *end]
