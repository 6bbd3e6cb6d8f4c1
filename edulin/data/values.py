"""Checks of single values. Each gives the value back, or says what `name` must be."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from edulin.data.advice import Message, option

Seed = int | Any | None  # Any is numpy's Generator; naming it would import numpy.random


def invalid(name: str, wanted: str, value: object, hint: str = "") -> ValueError:
    return ValueError(Message(option(name), f" must be {wanted}, not {value!r}.{hint}"))


def is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def number(name: str, value: Any, least: float = 0.0) -> float:
    if not is_real(value) or not least <= value < math.inf:
        raise invalid(name, "a finite number" + (", 0 or more" if least == 0 else ""), value)
    return float(value)


def whole(name: str, value: Any, least: int = 1) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or value < least:
        raise invalid(name, f"a whole number, {least} or more", value)
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise invalid(name, "True or False", value)
    return bool(value)


def one_of(name: str, value: Any, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise invalid(name, f"one of {', '.join(map(repr, choices))}", value)
    return value


def read_seed(seed: Seed) -> int:
    """The seed as an int. None draws it from numpy's global generator."""
    if seed is None:
        return int(np.random.randint(2**31 - 1))
    if hasattr(seed, "integers"):
        return int(seed.integers(2**31 - 1))
    return int(seed.randint(2**31 - 1)) if hasattr(seed, "randint") else whole("seed", seed, 0)
