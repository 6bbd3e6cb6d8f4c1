"""A two-class rule, applied to each class against the rest, as one rule for many classes."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.rules import Rule


@dataclass(frozen=True, repr=False)
class AgainstTheRest(Rule):
    binary: Rule = field(kw_only=True)


def against_the_rest(rule: Rule) -> Rule:
    return AgainstTheRest(
        rule.name,
        partial(_loss, rule),
        partial(_pull, rule),
        classifies=True,
        probability=partial(_probability, rule) if rule.probability else None,
        many_classes=True,
        binary=rule,
    )


def _loss(rule: Rule, s: Array, y: Array) -> Any:
    return rule.loss(s, 2 * y - 1).sum(axis=-1)


def _pull(rule: Rule, s: Array, y: Array) -> Any:
    return rule.pull(s, 2 * y - 1)


def _probability(rule: Any, s: Array) -> Array:
    """Each class's own probability, scaled so that they add up to 1."""
    far_below = np.minimum(s.max(axis=-1, keepdims=True) + 100, 0)  # there only differences matter
    own = rule.probability(s - far_below)[..., 1]
    return np.asarray(own / own.sum(axis=-1, keepdims=True))
