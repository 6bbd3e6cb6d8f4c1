"""One step's arithmetic, written out as a student would on paper."""

from dataclasses import replace

import numpy as np

from edulin.data.arrays import Array, Weights, dense
from edulin.show.layout import Grid, figure, text, vector
from edulin.solvers.linear import joined
from edulin.training.record import Record
from edulin.training.run import Run

SHOWN_ROWS = SHOWN_TERMS = 8


@np.errstate(all="ignore")
def explain(record: Record, k: int) -> str:
    run, before, after = record.run, record.at(k - 1), record.at(k)
    if run.settings.method.step == "newton":
        return "\n  ".join([f"Step {k}", *_newton(run, before, after, record.log.rates[k - 1])])
    lines = arithmetic(run, record.rows_of(k), before, after, record.log.rates[k - 1])
    if run.space.changes:
        w, b = run.in_units_of_X(*after)
        lines.insert(0, "(x, w and b here are in the rescaled units that the run trained in)")
        lines.append(f"in the units of X: w = {vector(w)}, b = {figure(b)}")
    return "\n  ".join([f"Step {k}", *lines])


def arithmetic(
    run: Run, rows: Array | None, before: Weights, after: Weights, rate: float
) -> list[str]:
    """How the rule takes the weights from `before` to `after` on these rows (None for all)."""
    rows = np.arange(run.order.n) if rows is None else rows
    problem = replace(run.problem, X=run.problem.X[rows], y=run.problem.y[rows])
    (w, b), rule, y = before, problem.rule, problem.y
    s = problem.exact_scores(w, b)
    pulls = 1.0 * rule.pull(s, y)
    lines = [f"before: w = {vector(w)}, b = {figure(b)}"]
    if run.data.schema.ones is not None:
        lines.insert(0, "(b here is the weight of the column of ones)")
    if run.order.is_one_row:
        x = dense(problem.X)[0]
        lines += [
            f"row {rows[0]}: x = {vector(x)}, y = {figure(y[0])}",
            f"s = w.x + b = {_products(w, x)} + {_term(b)} = {figure(s[0])}",
            *([f"y*s = {figure(y[0] * s[0])}"] if rule.classifies else []),
            f"pull = ({rule.formula}) = {figure(pulls[0])}",
        ]
        move, bias_move = f"{_term(pulls[0])}*{vector(x)}", pulls[0]
    else:
        word, share = "sum" if run.rows_summed > 1 else "mean", run.rows_summed / len(rows)
        move, bias_move = vector(share * pulls @ problem.X), share * pulls.sum()
        lines += [f"s = w.x + b, pull = {rule.formula}", *_by_row(rows, y, s, pulls)]
        lines += [f"{word}(pull*x) = {move}, {word}(pull) = {figure(bias_move)}"]
    keep = 1 - rate * problem.lam
    shrink = "" if np.all(keep == 1) else f"{vector(keep) if np.ndim(keep) else _term(keep)}*"
    lr, bias_lr = rate / run.rows_summed, run.bias_rates(rate) / run.rows_summed
    lines.append(f"w <- {shrink}{vector(w)} + {figure(lr)}*{move} = {vector(after[0])}")
    if run.data.has_bias:
        lines.append(
            f"b <- {figure(b)} + {figure(bias_lr)}*{_term(bias_move)} = {figure(after[1])}"
        )
    return lines


def _by_row(rows: Array, y: Array, s: Array, pulls: Array) -> list[str]:
    shown = range(min(len(rows), SHOWN_ROWS))
    cells = [[str(rows[i]), figure(y[i]), figure(s[i]), figure(pulls[i])] for i in shown]
    cells += [["..."] * 4] * (len(rows) > SHOWN_ROWS)
    return ["  " + line for line in text(Grid(["row", "y", "s", "pull"], cells)).splitlines()]


def _products(w: Array, x: Array) -> str:
    used = np.arange(len(x)) if len(x) <= SHOWN_TERMS else np.flatnonzero(x)
    terms = [f"{_term(w[j])}*{_term(x[j])}" for j in used[:SHOWN_TERMS]]
    return " + ".join(terms + ["..."] * (len(used) > SHOWN_TERMS)) or "0"


def _term(value: float) -> str:
    return f"({figure(value)})" if value < 0 else figure(value)


def _newton(run: Run, before: Weights, after: Weights, rate: float) -> list[str]:
    problem = replace(run.problem, X=run.data.X, lam=run.settings.lam)  # in the units of X
    before, after = run.space.back(*before), run.space.back(*after)
    old, new = joined(*before), joined(*after)
    old_J, new_J = figure(problem.objective(*before)), figure(problem.objective(*after))
    return [
        f"before: (w, b) = {vector(old)}, J = {old_J}",
        f"gradient of J = {vector(joined(*problem.gradient(*before)))}",
        f"inverse(Hessian) @ gradient = {vector((old - new) / rate)}",
        f"(w, b) <- before - {figure(rate)}*that = {vector(new)}, J = {new_J}",
    ]
