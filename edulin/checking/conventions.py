"""What other books mean by the same method. A program that follows one is right for other settings.

That is a hint and never a pass, for a real bug can look just like a convention.
"""

from collections.abc import Iterator
from dataclasses import fields
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from edulin import rules
from edulin.checking.slips import Finding
from edulin.checking.stepping import RIGHT, Variation
from edulin.checking.walking import Failure, Walk
from edulin.exact import SOLVERS
from edulin.layout import figure
from edulin.options.schedules import Pegasos
from edulin.options.settings import Settings
from edulin.trace import Trace
from edulin.trainers import METHODS

RIGHT_FOR = "The program is right for other settings:"
ALLOWABLE = {  # no trainer has these, so `check` can allow them
    "projection": Variation(projects=True),
    "sign-of-zero": Variation(pull=lambda s, y: (y - np.sign(s)) / 2),
}


class Difference(NamedTuple):
    words: str
    how: dict[str, Any] = {}  # fields of a Variation
    options: dict[str, Any] = {}  # of the call that matches, as source text
    lr: float = 1  # a factor on that call's lr
    allow: str | None = None


def find_convention(
    walk: Walk, failure: Failure, given: Trace, known: list[Difference]
) -> Finding | None:
    """The fewest differences, beyond those `known`, that explain the whole history."""
    groups = [_rates(walk, failure), _sizes(walk), _tests(walk), _orders(walk), *_penalties(walk)]
    mixes = [[each for each in mix if each] for mix in product(*([None, *own] for own in groups))]
    for mix in sorted(mixes, key=_looseness):
        changes = {name: value for each in mix for name, value in each.how.items()}
        changes["rate"] = prod(each.how.get("rate", 1) for each in mix)
        how = Variation(**changes)
        k = min(failure.k, walk.count)
        if walk.reading.each == "step" and not walk.on_mistakes and walk.first_failure(how, k, k):
            continue
        if (mix := known + mix) and not walk.first_failure(how):
            return _finding(given, mix, how)
    return None


def _looseness(mix: list[Difference]) -> float:
    """Any order fits more histories than any other one difference does."""
    return len(mix) + 0.5 * any("any_order" in each.how for each in mix)


def _finding(trace: Trace, mix: list[Difference], how: Variation) -> Finding:
    settings, factor = trace.options, prod(each.lr for each in mix)
    options = {name: value for each in mix for name, value in each.options.items()}
    if isinstance(settings.lr, Pegasos):
        if factor * how.penalty != 1 or "lr" in options:
            options["lr"] = f"lambda t: {factor:.12g} / ({settings.lr.lam!r} * t)"
    elif factor != 1:
        lr = settings.lr
        options["lr"] = (
            f"lambda t: {factor:.12g} * lr(t)" if callable(lr) else f"{factor * (lr or 1):.12g}"
        )
    if how.penalty != 1:
        options["lam"] = f"{how.penalty * (settings.lam or 0):.12g}"
    call = call_for(settings, options, how.shrinks_bias)
    allowed = [each.allow for each in mix if each.allow]
    if allowed:
        call = f"edulin.check({call}, ..., allow={allowed[0]!r})"
    words = " ".join(each.words for each in mix)
    code = allowed[0] if allowed and len(mix) == 1 else "convention"
    return Finding(code, f"{words} {RIGHT_FOR}\n  {call}")


def call_for(settings: Settings, changes: dict[str, str], penalises_bias: bool) -> str:
    """The call that gave these settings, as source text, with these changes."""
    name = next((name for name, own in (METHODS | SOLVERS).items() if own is settings.method), None)
    defaults, options = {each.name: each.default for each in fields(Settings)}, {}
    for option, value in settings.as_options().items():
        is_plain = isinstance(value, str | int | float | None)
        is_default = is_plain and (value == defaults[option] or (not value and option in _OFF))
        if not is_default and option not in settings.picked and not isinstance(value, Pegasos):
            options[option] = repr(value).replace("'", '"') if is_plain else option
    X = "X"
    if penalises_bias:
        X, options["fit_intercept"] = "numpy.column_stack([X, numpy.ones(len(X))])", "False"
    start = f"{name.__name__}({X}, y" if name else f"train_rule(rule, {X}, y"
    rest = "".join(f", {option}={value}" for option, value in (options | changes).items())
    return f"edulin.{start}{rest})"


_OFF = ("lam", "l1", "standardize", "precondition")


def _rates(walk: Walk, failure: Failure) -> Iterator[Difference]:
    for factor in dict.fromkeys([2.0, 0.5, *_measured_factor(walk, failure)]):
        words = f"Every update has a factor of {figure(factor)}, as if in lr."
        yield Difference(words, {"rate": factor}, lr=factor)


def _measured_factor(walk: Walk, failure: Failure) -> Iterator[float]:
    """Any other constant factor, read off the first wrong step, if there are more to confirm it."""
    k, before = failure.k, walk.theta[failure.k - 1]
    if failure.rows is None or walk.count < k + 3:
        return
    change, right = (walk.theta[k] - before).ravel(), (failure.expected - before).reshape(1, -1)
    if walk.order.is_one_row and walk.order.is_random:
        after = walk.stepper.step(RIGHT, k, before, walk.blur[k - 1], slice(None), before)[0]
        right = (after - before).reshape(len(after), -1)
    move = right[np.nan_to_num(right @ change / np.linalg.norm(right, axis=1)).argmax()]
    factor = float(f"{change @ move / (move @ move):.7g}")
    sizes = np.array([1, walk.order.batch_size, 1 / walk.order.batch_size, 1 / walk.order.n])
    if 0 < factor < np.inf and not np.isclose(factor, np.outer([1, 2, 0.5], sizes), 1e-2, 0).any():
        yield factor


def _sizes(walk: Walk) -> Iterator[Difference]:
    order, size = walk.order, walk.order.batch_size
    if size > 1:
        yours, theirs = ("mean", "sum") if walk.order.rows_summed > 1 else ("sum", "mean")
        words = f"The step takes the {yours} over the rows where the trace takes their {theirs}."
        rate = size if yours == "sum" else 1 / size
        if order.uses_all_rows:
            yield Difference(words, {"rate": rate}, {"reduction": f'"{yours}"'})
        else:
            yield Difference(words, {"rate": rate}, lr=rate)
    elif order.n > 2:
        words = f"The step is divided by n = {order.n}, although it uses one row."
        yield Difference(words, {"rate": 1 / order.n}, lr=1 / order.n)


def _tests(walk: Walk) -> Iterator[Difference]:
    if walk.on_mistakes and walk.problem.y.ndim == 1 and walk.count:
        for ties, rule in rules.PERCEPTRONS.items():
            words = f'A score of 0 counts as "{ties}".'
            yield Difference(words, {"pull": rule.pull}, {"ties": f'"{ties}"'})
        words = "The pull is (y - sign(s))/2 with sign(0) = 0, so a score of 0 takes half a step."
        yield Difference(words, {"pull": ALLOWABLE["sign-of-zero"].pull}, allow="sign-of-zero")


def _orders(walk: Walk) -> Iterator[Difference]:
    if walk.order.is_one_row and walk.order.name != "random" and walk.reading.each == "step":
        words = "The rows come in another order."
        words += " In a shuffle each row comes once a pass." * walk.order.is_random
        yield Difference(words, {"any_order": True}, {"order": '"random"'})


def _penalties(walk: Walk) -> Iterator[list[Difference]]:
    if not walk.problem.is_penalised:
        return
    yield list(penalty_factors(walk.order.n))
    if walk.problem.has_bias:
        yield [PENALISED_BIAS]
    if walk.problem.rule.margin:
        words = "After each step, w is projected onto the ball of radius 1/sqrt(lam)."
        yield [Difference(words, {"projects": True}, allow="projection")]


PENALISED_BIAS = Difference("The bias is shrunk with the weights.", {"shrinks_bias": True})


def penalty_factors(n: int) -> Iterator[Difference]:
    factors = {"2": 2, "1/2": 0.5, "1/n": 1 / n, "2/n": 2 / n, "n": n, "1/(2n)": 0.5 / n}
    for words, factor in factors.items():
        yield Difference(f"The penalty has a factor of {words}.", {"penalty": factor})
