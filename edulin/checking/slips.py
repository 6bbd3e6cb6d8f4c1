"""The usual slips: variations of the one rule, each named only if it fits the history."""

from collections.abc import Iterator

import numpy as np

from edulin import rules
from edulin.checking.stepping import RIGHT, Variation
from edulin.checking.walking import Failure, Walk
from edulin.data.arrays import Array
from edulin.show.layout import figure

CONFIRMING_STEPS = 40  # a slip must explain this many steps beyond the first wrong one
ZERO_ONE = "The labels are 0/1, but this rule needs -1/+1: use y = 2*y - 1."
Slips = Iterator[tuple[str, Variation]]


def find_slip(walk: Walk, failure: Failure) -> str | None:
    last = max(failure.k, min(failure.k + CONFIRMING_STEPS, walk.count))
    for words, how in _slips(walk, failure):
        if not walk.first_failure(how, failure.k, last) and not walk.first_failure(how, 1, last):
            return words
    return None


def _slips(walk: Walk, failure: Failure) -> Slips:
    yield from _in_the_test(walk)
    if failure.k > walk.count:
        return
    moved = (walk.theta[1:] != walk.theta[:-1]).any(axis=1)
    signs = (abs(walk.problem.y) == 1).all()
    if signs and moved.any() and not (walk.on_mistakes and moved.all()):
        yield ZERO_ONE, Variation(zero_one=True)
    yield from _in_the_size(walk)
    # Weights that never leave 0 are integers too, so then look at the bias first.
    for where in (_in_the_type, _in_the_bias)[:: 1 if moved.any() else -1]:
        yield from where(walk)
    if walk.problem.is_penalised:
        yield from _in_the_shrinking(walk)
    if not walk.order.uses_all_rows:
        yield from _in_the_timing(walk)
    yield from _in_the_rate(walk, failure)


def _strictly_wrong(s: Array, y: Array) -> Array:
    return y * (y * s < 0)


def _in_the_test(walk: Walk) -> Slips:
    if walk.on_mistakes:
        words = (
            "The mistake test is a strict <. A score of 0 then never counts, so the weights never "
            "leave zero: test y*s <= 0."
        )
        if not walk.theta.any() and (walk.rates[0] * walk.sizes).max() < 1:
            words += " Or the weights are integers, which truncate updates this small to 0."
        yield words, Variation(pull=_strictly_wrong)
        for ties, rule in rules.PERCEPTRONS.items() if walk.count else ():
            words = f'A score of 0 counts as "{ties}". If that is meant, train with ties="{ties}".'
            yield words, Variation(pull=rule.pull)
    elif walk.problem.rule.margin:
        words = "The margin is tested against 0, not 1: update when y*s < 1."
        yield words, Variation(pull=rules.perceptron_pull)
        yield words, Variation(pull=_strictly_wrong)
    elif walk.problem.rule.probability:
        words = "The sign inside exp is flipped: the pull is y / (1 + exp(+y*s))."
        yield words, Variation(pull=lambda s, y: rules.logistic_pull(-s, y))


def _in_the_size(walk: Walk) -> Slips:
    order, size = walk.order, walk.order.batch_size
    yield "The sign of the update is flipped, so it climbs the loss.", Variation(gain=-1)
    factors = {
        2.0: "The update has a stray factor of 2. Books differ: check the loss, or scale lr.",
        0.5: "The update has a stray factor of 1/2. Books differ: check the loss, or scale lr.",
    }
    if size > 1:
        summed = order.uses_all_rows and walk.record.run.settings.reduction == "sum"
        yours, theirs = ("mean", "sum") if summed else ("sum", "mean")
        words = f"The step takes the {yours} over the rows where the trace takes their {theirs}."
        words += f' If that is meant, train with reduction="{yours}".' * (order.uses_all_rows)
        factors[1 / size if summed else size] = words
    elif order.n > 2:
        factors[1 / order.n] = f"The step is divided by n = {order.n}, but it uses one row."
    for factor, words in factors.items():
        yield words, Variation(rate=factor)
        yield words, Variation(gain=factor)


def _in_the_type(walk: Walk) -> Slips:
    for part in (slice(None), slice(-1)):
        if not (walk.theta[:, part] % 1).any():
            words = "The weights are integers, which truncate every update: start from floats."
            yield words, Variation(truncated=part)


def _in_the_bias(walk: Walk) -> Slips:
    if not walk.problem.has_bias:
        return
    features = walk.run.data.X.shape[1]
    yield "The bias is frozen: it must move too, by lr*pull.", Variation(bias_gain=0)
    words = "The bias is updated once per feature: move its update out of the loop over features."
    yield words, Variation(bias_gain=features)
    yield "The sign of the bias' update is flipped.", Variation(bias_gain=-1)
    yield "The bias' update leaves out lr.", Variation(bias_gain=1 / walk.rates[0])
    words = "The bias is shrunk with the weights, but the penalty is only for w."
    yield words, Variation(shrinks_bias=True)


def _in_the_shrinking(walk: Walk) -> Slips:
    words = "The weights shrink only on violations, but they must shrink at every step."
    yield words, Variation(shrinks_only_when_pulled=True)
    yield "The weights never shrink: the factor (1 - lr*lam) is missing.", Variation(penalty=0)
    yield "The penalty has a stray factor of 2: it is (lam/2)*|w|^2.", Variation(penalty=2)
    words = "The score is taken after shrinking, but it must use the weights from before the step."
    yield words, Variation(scores_after_shrinking=True)


def _in_the_timing(walk: Walk) -> Slips:
    per_pass = walk.order.steps_per_pass
    if callable(walk.run.settings.lr):
        words = "t restarts with each pass, but it must keep counting across passes."
        yield words, Variation(clock=lambda k: (k - 1) % per_pass + 1)
        yield "t is one too large: the first step has t = 1.", Variation(clock=lambda k: k + 1)
    words = 'The steps are right, but the rows come in another order. order="random" allows any.'
    yield words, Variation(any_order=True)
    words = "The scores are stale, from the start of the pass: score with the latest weights."
    yield words, Variation(stale=True)


def _in_the_rate(walk: Walk, failure: Failure) -> Slips:
    """Any other constant factor, read off the first wrong step and confirmed by the next ones."""
    k, before = failure.k, walk.theta[failure.k - 1]
    if failure.rows is None or walk.count < k + 3:
        return
    change, right = walk.theta[k] - before, failure.expected - before
    if walk.order.is_one_row and walk.order.is_random:
        moves = walk.pulls(RIGHT, k, None, k - 1)[0][:, None] * walk.Z
        alignment = np.nan_to_num(moves @ change / np.linalg.norm(moves, axis=1))
        right = moves[alignment.argmax()] * walk.rates[k - 1]
    factor = float(change @ right / (right @ right))
    if np.isfinite(factor) and factor:
        words = f"Every update has a stray factor of {figure(factor)}: check lr."
        yield words, Variation(rate=factor)
