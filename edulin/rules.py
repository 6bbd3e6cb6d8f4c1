"""The update rules. This is all the learning in edulin; the kernels only make it fast.

With the score s = w·x + b and, for classifiers, labels y = ±1, every trainer takes the step

    w ← (1 − η·lam)·w + η·pull(s, y)·x
    b ← b + η·pull(s, y)

where pull is minus the slope of the loss in s. That descends J = mean loss + (lam/2)·‖w‖².
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edulin.data.arrays import Array


@dataclass(frozen=True)
class Rule:
    """A loss and its pull: numpy functions of scores and targets, element by element.

    >>> absolute = Rule("absolute", lambda s, y: abs(y - s), lambda s, y: np.sign(y - s), False)
    >>> absolute.pull(np.array([0.0, 5.0]), np.array([2.0, 2.0]))
    array([ 1., -1.])
    """

    name: str
    loss: Callable[[Array, Array], Any] = field(repr=False)
    pull: Callable[[Array, Array], Any] = field(repr=False)
    classifies: bool


def perceptron_loss(s: Array, y: Array) -> Any:
    return np.maximum(0, -y * s)


def perceptron_pull(s: Array, y: Array) -> Any:
    return y * (y * s <= 0)


def logistic_loss(s: Array, y: Array) -> Any:
    return np.logaddexp(0, -y * s)  # log(1 + exp(-y·s))


def logistic_pull(s: Array, y: Array) -> Any:
    return y / (1.0 + np.exp(np.minimum(y * s, 700.0)))  # exp(710) would overflow


def hinge_loss(s: Array, y: Array) -> Any:
    return np.maximum(0, 1 - y * s)


def hinge_pull(s: Array, y: Array) -> Any:
    return y * (y * s < 1 - 1e-11)  # a margin that misses 1 only by rounding is 1


def squared_loss(s: Array, y: Array) -> Any:
    return (y - s) ** 2 / 2


def squared_pull(s: Array, y: Array) -> Any:
    return y - s


perceptron = Rule("perceptron", perceptron_loss, perceptron_pull, classifies=True)
logistic = Rule("logistic", logistic_loss, logistic_pull, classifies=True)
hinge = Rule("hinge", hinge_loss, hinge_pull, classifies=True)
squared = Rule("squared", squared_loss, squared_pull, classifies=False)


# Some books write the perceptron as (y − sign(s))/2, and so must choose a sign for 0.


def pull_if_zero_is_positive(s: Array, y: Array) -> Any:
    return y * ((s >= 0) != (y > 0))


def pull_if_zero_is_negative(s: Array, y: Array) -> Any:
    return y * ((s > 0) != (y > 0))


PERCEPTRONS = {
    "mistake": perceptron,
    "positive": replace(perceptron, pull=pull_if_zero_is_positive),
    "negative": replace(perceptron, pull=pull_if_zero_is_negative),
}


def is_positive(s: Array, rule: Rule) -> Array:
    """Which scores predict the class +1. Zero does, except with ties="negative"."""
    return s > 0 if rule.pull is pull_if_zero_is_negative else s >= 0
