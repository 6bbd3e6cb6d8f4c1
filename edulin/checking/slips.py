"""The usual slips: variations of the one rule, each named only if it fits the history."""

from collections.abc import Iterator

import numpy as np

from edulin import rules
from edulin.arrays import Array
from edulin.checking.walking import Failure, Variation, Walk
from edulin.layout import figure

CONFIRMING_STEPS = 40  # a slip must explain this many steps beyond the first wrong one


def find_slip(walk: Walk, failure: Failure) -> str | None:
    last = max(failure.k, min(failure.k + CONFIRMING_STEPS, walk.steps))
    for words, variation in _slips(walk, failure):
        if walk.first_failure(variation, last) is None:
            return words
    return None


def _slips(walk: Walk, failure: Failure) -> Iterator[tuple[str, Variation]]:
    record, rule = walk.record, walk.job.rule
    if record.is_perceptron:
        yield from _in_the_test(walk)
    elif rule == rules.hinge:
        words = "The margin is tested against 0, not 1: update when y*s < 1."
        yield from (
            (words, Variation(pull=pull)) for pull in (rules.perceptron_pull, _strictly_wrong)
        )
    stood_still = (walk.theta[1:] == walk.theta[:-1]).all(axis=1).any()
    if rule.classifies and (stood_still or not record.is_perceptron):
        yield (
            "The labels are 0/1, but this rule needs -1/+1: use y = 2*y - 1.",
            Variation(zero_one=True),
        )
    if failure.k > walk.steps:
        return
    for part in (slice(None), slice(-1)):
        if not (walk.theta[:, part] % 1).any():
            words = "The weights are integers, which truncate every update: start from floats."
            yield words, Variation(truncated=part)
    yield from _in_the_size(walk)
    if record.data.has_bias:
        yield from _in_the_bias(walk)
    if walk.job.penalty.any():
        yield from _in_the_shrinking(walk)
    if rule == rules.logistic:
        yield (
            "The sign inside exp is flipped: the pull is y / (1 + exp(+y*s)).",
            Variation(pull=lambda s, y: rules.logistic_pull(-s, y)),
        )
    if walk.job.order.name != "all":
        yield from _in_the_timing(walk)
    yield from _in_the_rate(walk, failure)


def _strictly_wrong(s: Array, y: Array) -> Array:
    return y * (y * s < 0)


def _in_the_test(walk: Walk) -> Iterator[tuple[str, Variation]]:
    yield (
        "The mistake test is a strict <. A score of 0 then never counts, so the weights never "
        "leave zero: test y*s <= 0.",
        Variation(pull=_strictly_wrong),
    )
    for ties, rule in rules.PERCEPTRONS.items():
        if walk.steps:
            meaning = "a mistake" if ties == "mistake" else ties
            words = (
                f'A score of 0 is taken as {meaning}. If that is meant, train with ties="{ties}".'
            )
            yield words, Variation(pull=rule.pull)


def _in_the_size(walk: Walk) -> Iterator[tuple[str, Variation]]:
    order, settings = walk.job.order, walk.record.settings
    yield "The sign of the update is flipped, so it climbs the loss.", Variation(gain=-1)
    size, summed = order.batch_size, order.name == "all" and settings.reduction == "sum"
    if size > 1:
        yours, theirs = ("mean", "sum") if summed else ("sum", "mean")
        words = f"The step takes the {yours} over the rows where the trace takes their {theirs}."
        words += f' If that is meant, train with reduction="{yours}".' * (order.name == "all")
        factor = 1 / size if summed else size
        yield from ((words, how) for how in (Variation(rate=factor), Variation(gain=factor)))
    elif order.n > 2:
        yield (
            f"The step is divided by n = {order.n}, but it uses one row.",
            Variation(gain=1 / order.n),
        )
    for factor, name in ((2, "2"), (0.5, "1/2")):
        words = (
            f"The update has a stray factor of {name}. Books differ: check the loss, or scale lr."
        )
        yield from ((words, how) for how in (Variation(rate=factor), Variation(gain=factor)))


def _in_the_bias(walk: Walk) -> Iterator[tuple[str, Variation]]:
    yield "The bias is frozen: it must move too, by lr*pull.", Variation(bias_gain=0)
    yield (
        "The bias is updated once per feature: move its update out of the loop over features.",
        Variation(bias_gain=walk.record.data.shape[1]),
    )
    yield "The sign of the bias' update is flipped.", Variation(bias_gain=-1)
    yield "The bias' update leaves out lr.", Variation(bias_gain=1 / walk.pace.rates[0, 0])
    yield (
        "The bias is shrunk with the weights, but the penalty is only for w.",
        Variation(shrinks_bias=True),
    )


def _in_the_shrinking(walk: Walk) -> Iterator[tuple[str, Variation]]:
    yield (
        "The weights shrink only on violations, but they must shrink at every step.",
        Variation(shrinks_only_when_pulled=True),
    )
    yield "The weights never shrink: the factor (1 - lr*lam) is missing.", Variation(penalty=0)
    yield "The penalty has a stray factor of 2: it is (lam/2)*|w|^2.", Variation(penalty=2)
    yield (
        "The score is taken after shrinking, but it must use the weights from before the step.",
        Variation(scores_after_shrinking=True),
    )


def _in_the_timing(walk: Walk) -> Iterator[tuple[str, Variation]]:
    per_pass = walk.job.order.steps_per_pass
    if walk.job.lrs.dtype == object:
        yield (
            "t restarts with each pass, but it must keep counting across passes.",
            Variation(clock=lambda k: (k - 1) % per_pass + 1),
        )
        yield "t is one too large: the first step has t = 1.", Variation(clock=lambda k: k + 1)
    yield (
        "The scores are stale: they were computed at the start of the pass, but each step must "
        "score its row with the latest weights.",
        Variation(stale=True),
    )
    yield (
        "The steps are right, but the rows come in another order. "
        'To allow any, train with order="random".',
        Variation(any_order=True),
    )


def _in_the_rate(walk: Walk, failure: Failure) -> Iterator[tuple[str, Variation]]:
    """Any other constant factor, read off the first wrong step and confirmed by the next ones."""
    k, before = failure.k, walk.theta[failure.k - 1]
    if failure.rows is None or walk.steps < k + 3:
        return
    change, right = walk.theta[k] - before, failure.expected - before
    if walk.record.is_one_row and walk.record.settings.is_random:
        moves = walk.pulls(Variation(), k, slice(None), k - 1)[0][:, None] * walk.Z
        alignment = np.nan_to_num(moves @ change / np.linalg.norm(moves, axis=1))
        right = moves[alignment.argmax()] * walk.pace.rates[k - 1, 0]
    factor = float(change @ right / (right @ right))
    if np.isfinite(factor) and factor:
        yield (
            f"Every update has a stray factor of {figure(factor)}: check lr.",
            Variation(rate=factor),
        )
