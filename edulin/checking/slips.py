"""The usual slips: variations of the one rule, each named only if it fits the history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edulin import rules
from edulin.checking.stepping import Variation
from edulin.checking.walking import Failure, Walk
from edulin.data.arrays import Array

CONFIRMING_STEPS = 40  # a slip must explain this many steps beyond the first wrong one
WORDS = {
    "strict-test": (
        "The mistake test is a strict <. A score of 0 then never counts, so the weights never "
        "leave zero: test y*s <= 0. Or the weights are integers, which truncate small updates."
    ),
    "zero-one-labels": "The labels are 0/1, but this rule needs -1/+1: use y = 2*y - 1.",
    "signed-labels": "The labels are -1/+1, but y - sigmoid(s) needs 0/1: use y = (y + 1) / 2.",
    "margin-of-zero": "The margin is tested against 0, not 1: update when y*s < 1.",
    "sigmoid-missing": "The sigmoid is missing: the error is y - sigmoid(s), not y - s.",
    "sigmoid-sign": (
        "The sign inside exp is flipped: sigmoid(s) = 1 / (1 + exp(-s)), and for labels -1/+1 the "
        "pull is y / (1 + exp(+y*s))."
    ),
    "sigmoid-brackets": "The sigmoid lacks its brackets: it is 1 / (1 + exp(-s)).",
    "update-sign": "The sign of the update is flipped, so it climbs the loss.",
    "divided-twice": "The gradient is divided by the number of rows twice.",
    "gradient-overwritten": (
        "Only the last row counts: the gradient is set with =, not summed with +=."
    ),
    "x-left-out": "The gradient leaves out x: each weight moves by the pull times its own feature.",
    "weight-for-gradient": (
        "The update subtracts lr times the weight itself, not times its gradient."
    ),
    "swapped": "The slope and the intercept get each other's gradient.",
    "elementwise-product": "The score is an elementwise product: use the dot product, X @ w.",
    "one-after-another": (
        "Part of (w, b) is updated before the rest of the gradient is worked out. Work out all of "
        "it first, from the same weights."
    ),
    "integer-weights": "The weights are integers, which truncate every update: start from floats.",
    "bias-frozen": (
        "The bias is frozen: it must move too, by lr*pull. If there is to be none, train with "
        "fit_intercept=False."
    ),
    "bias-per-feature": (
        "The bias is updated once per feature: move its update out of the loop over features."
    ),
    "bias-not-in-score": "The score leaves out the bias: it is w.x + b.",
    "bias-sign": "The sign of the bias' update is flipped.",
    "bias-without-lr": "The bias' update leaves out lr.",
    "penalty-missing": "The weights never shrink: the factor (1 - lr*lam) is missing.",
    "penalty-sign": "The penalty's sign is flipped, so it makes the weights grow.",
    "penalty-only-on-violations": (
        "The weights shrink only on violations, but they must shrink at every step."
    ),
    "score-after-shrinking": (
        "The score is taken after shrinking, but it must use the weights from before the step."
    ),
    "t-restarts": "t restarts with each pass, but it must keep counting across passes.",
    "t-off-by-one": "t is one too large: the first step has t = 1.",
    "stale-scores": (
        "The scores are stale, from the start of the pass: score with the latest weights."
    ),
    # The rest are no variations of a step.
    "aliased": (
        "Every row of the history is the same aliased array: `w += ...` changes it in place, so "
        "append w.copy()."
    ),
    "never-moves": (
        "The weights never move. See that the update is reached and stored, and that they are "
        "floats: integers truncate small updates to 0."
    ),
    "not-finite": (
        "The weights are not finite. Look for a division by 0, or for exp or log overflowing."
    ),
    "unfair-draws": (
        "The rows are not drawn fairly. In a shuffle each row comes once a pass, and in a random "
        "order each has the same chance."
    ),
    "stopped-early": (
        "The run stops too soon. Go on to the end of the budget, or for a perceptron while "
        "mistakes remain."
    ),
    "goes-on": "The run goes on when it should have stopped: no mistake or no budget is left.",
    "endless": "The program did not end, although its steps so far are right. Check when it stops.",
}
Slips = Iterator[tuple[str, Variation]]


class Finding(NamedTuple):
    code: str
    words: str


def named(code: str) -> Finding:
    return Finding(code, WORDS[code])


def find_slip(walk: Walk, failure: Failure) -> Finding | None:
    finite = (abs(walk.theta) < 1e150).reshape(len(walk.theta), -1).all(axis=1).sum() - 1
    last = max(failure.k, min(failure.k + CONFIRMING_STEPS, finite))
    fitting = [
        (code, how)
        for code, how in _slips(walk)
        if (walk.reading.each != "step" or not walk.first_failure(how, failure.k, failure.k))
        and not walk.first_failure(how, 1, last)
    ]
    if len(fitting) > 1 and last < finite:  # the later steps may tell them apart
        fitting = [each for each in fitting if not walk.first_failure(each[1], 1, finite)]
    if not fitting:
        return None
    codes = list(dict.fromkeys(code for code, _ in fitting))
    still = "The weights never move. " * bool((walk.theta == walk.theta[0]).all())
    words = " Or, for these steps fit this as well: ".join(WORDS[code] for code in codes)
    return Finding(codes[0], still + words)


def unseen_in_one_step(walk: Walk) -> Slips:
    """Slips that only leave a pull out, which in a random order looks like a lucky draw."""
    if walk.problem.y.ndim == 1 and (abs(walk.problem.y) == 1).all():
        yield "zero-one-labels", Variation(zero_one=True)
    if walk.problem.rule.margin:
        yield "margin-of-zero", Variation(pull=rules.perceptron_pull)
        yield "margin-of-zero", Variation(pull=_strictly_wrong)


def _slips(walk: Walk) -> Slips:
    moved = (walk.theta != walk.theta[0]).any()
    if walk.on_mistakes and walk.problem.y.ndim == 1:
        yield "strict-test", Variation(pull=_strictly_wrong)
    if walk.problem.rule.margin and not moved:
        yield "margin-of-zero", Variation(pull=_strictly_wrong)
    if not moved:
        return
    yield from unseen_in_one_step(walk)
    if walk.problem.rule is rules.logistic:
        yield from _in_the_sigmoid()
    yield "update-sign", Variation(gain=-1)
    yield from _in_the_bias(walk) if walk.problem.has_bias else ()
    yield from _in_the_penalty() if walk.problem.is_penalised else ()
    for part in (slice(None), slice(-1)):
        if not (walk.theta[..., part] % 1).any():
            yield "integer-weights", Variation(truncated=part)
    yield from _in_the_gradient(walk)
    yield from _in_the_timing(walk)


def _strictly_wrong(s: Array, y: Array) -> Array:
    return y * (y * s < 0)


def _in_the_sigmoid() -> Slips:
    yield "signed-labels", Variation(pull=lambda s, y: y - rules.sigmoid(s))
    yield "sigmoid-missing", Variation(pull=lambda s, y: (y > 0) - s)
    yield "sigmoid-sign", Variation(pull=lambda s, y: rules.logistic_pull(-s, y))
    yield "sigmoid-brackets", Variation(pull=lambda s, y: (y > 0) - (1 + np.exp(-s)))


def _in_the_bias(walk: Walk) -> Slips:
    yield "bias-frozen", Variation(bias_gain=0)
    yield "bias-per-feature", Variation(bias_gain=walk.trace.data.X.shape[1])
    if walk.problem.y.ndim == 1:
        yield "bias-not-in-score", Variation(scores=lambda z, theta: z[:, :-1] @ theta[:-1, None])
    yield "bias-sign", Variation(bias_gain=-1)
    yield (
        "bias-without-lr",
        Variation(bias_gain=walk.order.rows_summed / (walk.stepper.rate(1) or 1)),
    )


def _in_the_penalty() -> Slips:
    yield "penalty-only-on-violations", Variation(shrinks_only_when_pulled=True)
    yield "penalty-missing", Variation(penalty=0)
    yield "penalty-sign", Variation(penalty=-1)
    yield "update-sign", Variation(rate=-1)
    yield "score-after-shrinking", Variation(scores_after_shrinking=True)


def _in_the_gradient(walk: Walk) -> Slips:
    size, summed = walk.order.batch_size, walk.order.rows_summed
    is_bias = np.arange(walk.theta.shape[-1]) == walk.theta.shape[-1] - 1
    if size > 1:
        yield "divided-twice", Variation(gain=1 / size / summed)
        yield "gradient-overwritten", Variation(direction=_last_row)
        yield (
            "gradient-overwritten",
            Variation(direction=lambda z: np.where(is_bias, z, _last_row(z))),
        )
    yield "x-left-out", Variation(direction=lambda z: np.where(is_bias, z, 1))
    yield "weight-for-gradient", Variation(direction=lambda z: z * is_bias, lam=1 / summed)
    yield "weight-for-gradient", Variation(gain=0, lam=1 / summed, shrinks_bias=True)
    if len(is_bias) == 2:
        yield "swapped", Variation(direction=lambda z: z[..., ::-1])
    if walk.problem.y.ndim == 1 and not walk.on_mistakes:
        yield "elementwise-product", Variation(scores=np.multiply)
        yield "elementwise-product", Variation(scores=_times_w_plus_b)


def _last_row(z: Array) -> Array:
    return np.concatenate([0 * z[:-1], z[-1:]])


def _times_w_plus_b(z: Array, theta: Array) -> Array:
    """x*w + b gives a score for each weight. The bias goes by their mean."""
    scores = z[:, :-1] * theta[:-1] + theta[-1]
    return np.column_stack([scores, scores.mean(axis=1)])


def _in_the_timing(walk: Walk) -> Slips:
    order = walk.order
    if callable(walk.trace.options.lr):
        yield "t-off-by-one", Variation(clock=lambda k: k + 1)
        if not order.uses_all_rows:
            yield "t-restarts", Variation(clock=lambda k: (k - 1) % order.steps_per_pass + 1)
    if not order.uses_all_rows:
        yield "stale-scores", Variation(stale=True)
    if not walk.on_mistakes and not (order.is_one_row and order.is_random):
        d = walk.theta.shape[-1] - 1
        each = tuple(range(d if d <= 20 else 0))
        for parts in ((slice(-1),), (d,), each, (d, *each[:-1])):
            yield "one-after-another", Variation(in_turn=parts)
