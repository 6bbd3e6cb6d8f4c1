"""One step's arithmetic, written out as a student would on paper."""

import numpy as np

from edulin.data.arrays import Array, dense, with_column
from edulin.model import scores
from edulin.show.layout import Table, figure, text, vector
from edulin.show.summary import PULLS
from edulin.training.record import Record

SHOWN_ROWS = SHOWN_TERMS = 8


def explain(record: Record, k: int) -> str:
    before, after = record.thetas(np.array([k - 1, k]))
    if record.settings.method.step == "newton":
        return "\n".join(_newton(record, k, before, after))
    leg, t = record.history.locate(k)
    rates = leg.pace.rates[t, 0], leg.pace.bias_rates[t, 0]
    lines = arithmetic(record, record.history.rows_of(k), before, after, *rates)
    if not record.space.is_plain:
        model = record.space.to_model(after)
        lines.insert(0, "(x, w and b here are in the rescaled units that the run trained in)")
        lines.append(f"in the units of X: w = {vector(model[:-1])}, b = {figure(model[-1])}")
    return "\n  ".join([f"Step {k}", *lines])


def arithmetic(
    record: Record, rows: Array | None, before: Array, after: Array, rate: float, bias_rate: float
) -> list[str]:
    """How the rule takes θ from `before` to `after` on these rows (None for all)."""
    job, rule = record.job, record.settings.rule
    rows = np.arange(job.order.n) if rows is None else rows
    z, y, unit = job.Z[rows], job.y[0, rows], record.space.unit
    if job.pushes is not job.Z:  # show the centring that the kernels only imply
        z = with_column(dense(record.data.X[rows]) - record.space.centre, 1)
        before, after = (np.append(record.space.to_model(t)[:-1], t[-1]) for t in (before, after))
    w, b = before[:-1], before[-1] * unit
    with np.errstate(all="ignore"):
        s = scores(z[:, :-1], np.append(w, b)[None], rule)[0]
        pulls = 1.0 * rule.pull(s, y)
        total, keep = pulls @ z, 1 - rate * job.penalty[0]
    formula = PULLS.get(rule.pull, "pull(s, y)")
    lines = [f"before: w = {vector(w)}, b = {figure(b)}"]
    if record.is_one_row:
        x = dense(z)[0, :-1]
        lines += [
            f"row {rows[0]}: x = {vector(x)}, y = {figure(y[0])}",
            f"s = w.x + b = {_products(w, x)} + {_term(b)} = {figure(s[0])}",
            *([f"y*s = {figure(y[0] * s[0])}"] if rule.classifies else []),
            f"pull = ({formula}) = {figure(pulls[0])}",
        ]
        move, bias_move = f"{_term(pulls[0])}*{vector(x)}", _term(pulls[0])
    else:
        summed = job.order.name == "all" and record.settings.reduction == "sum"
        word, count = ("sum", 1) if summed else ("mean", len(rows))
        rate, bias_rate = (rate / len(rows), bias_rate / len(rows)) if summed else (rate, bias_rate)
        move, bias_move = vector(total[:-1] / count), _term(pulls.sum() / count)
        lines += [f"s = w.x + b, pull = {formula}", *_by_row(rows, y, s, pulls)]
        lines += [f"{word}(pull*x) = {move}, {word}(pull) = {figure(pulls.sum() / count)}"]
    shrink = (
        "" if (keep == 1).all() else f"{_term(keep[0]) if len(keep) == 1 else vector(keep[:-1])}*"
    )
    lines.append(f"w <- {shrink}{vector(w)} + {figure(rate)}*{move} = {vector(after[:-1])}")
    if record.data.has_bias:
        bias_step = f"{figure(bias_rate * unit**2)}*{bias_move}"
        lines.append(f"b <- {figure(b)} + {bias_step} = {figure(after[-1] * unit)}")
    return lines


def _by_row(rows: Array, y: Array, s: Array, pulls: Array) -> list[str]:
    shown = range(min(len(rows), SHOWN_ROWS))
    cells = [[str(rows[i]), figure(y[i]), figure(s[i]), figure(pulls[i])] for i in shown]
    cells += [["..."] * 4] * (len(rows) > SHOWN_ROWS)
    return ["  " + line for line in text(Table(["row", "y", "s", "pull"], cells)).splitlines()]


def _products(w: Array, x: Array) -> str:
    used = np.arange(len(x)) if len(x) <= SHOWN_TERMS else np.flatnonzero(x)
    terms = [f"{_term(w[j])}*{_term(x[j])}" for j in used[:SHOWN_TERMS]]
    return " + ".join(terms + ["..."] * (len(used) > SHOWN_TERMS)) or "0"


def _term(value: float) -> str:
    return f"({figure(value)})" if value < 0 else figure(value)


def _newton(record: Record, k: int, before: Array, after: Array) -> list[str]:
    data, (leg, t) = record.data, record.history.locate(k)
    losses = record.job.objective(np.array([[before], [after]]))[:, 0]
    before, after, rate = *record.space.to_model(np.array([before, after])), leg.pace.rates[t, 0]
    slope = -record.settings.rule.pull(data.Z @ before, data.y) @ data.Z / len(data.y)
    slope[:-1] += (record.settings.lam or 0.0) * before[:-1]
    return [
        f"Step {k}",
        f"  before: (w, b) = {vector(before)}, J = {figure(losses[0])}",
        f"  gradient of J = {vector(slope)}",
        f"  inverse(Hessian) @ gradient = {vector((before - after) / rate)}",
        f"  (w, b) <- before - {figure(rate)}*that = {vector(after)}, J = {figure(losses[1])}",
    ]
