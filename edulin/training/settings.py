"""The trainers' options: which exist, their defaults, and what counts as a valid value."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from edulin.data.arrays import Array, read_only
from edulin.data.inputs import read_numbers
from edulin.data.values import Seed, is_real, number, one_of, read_seed, whole
from edulin.rules import PERCEPTRONS, Rule
from edulin.training.orders import RANDOM_ORDERS, Order
from edulin.training.schedules import Rate


class Options(TypedDict, total=False):
    """What every trainer takes."""

    max_iter: int | None  # the budget in steps
    epochs: int | None  # or in passes over the rows
    fit_intercept: bool | None  # by default, yes unless X has a column of ones
    w_init: ArrayLike | None
    b_init: float | None
    standardize: bool | None  # by default, only when neither lr nor lam is given
    seed: Seed
    progress: bool


class DescentOptions(Options, total=False):
    """What every trainer but the perceptron takes."""

    tol: float | None  # stop once a pass moves (w, b) by less than this
    target_loss: float | None  # stop once J is under this after a pass
    precondition: bool | None  # even out the directions of X; leaves J unchanged


@dataclass(frozen=True)
class Method:
    """What sets a trainer apart: its rule, and what one step is."""

    title: str
    rule: Rule
    step: Literal["update", "visit", "pass", "newton"]
    default_steps: int = 1000

    @property
    def options(self) -> tuple[str, ...]:
        return _OPTIONS[self.step]


_OPTIONS = {
    "update": ("lr", "order", "ties", *Options.__annotations__),
    "visit": ("lr", "lam", "order", "batch_size", *DescentOptions.__annotations__),
    "pass": ("lr", "lam", "reduction", *DescentOptions.__annotations__),
    "newton": ("lam", "fit_intercept"),
}


@dataclass(frozen=True, eq=False)
class Settings:
    """One run's options. None means not given; `picks.complete` fills those in."""

    method: Method
    lr: Rate | None = None
    lam: float | None = None
    order: Any = None
    ties: str = "mistake"
    reduction: str = "sum"
    batch_size: int = 1
    max_iter: int | None = None
    epochs: int | None = None
    tol: float | None = None
    target_loss: float | None = None
    fit_intercept: bool | None = None
    w_init: Array | None = None
    b_init: float | None = None
    standardize: bool | None = None
    precondition: bool | None = None
    seed: int | None = None
    progress: bool = False
    picked: frozenset[str] = field(default=frozenset())  # the options that edulin chose

    @property
    def rule(self) -> Rule:
        return PERCEPTRONS[self.ties] if self.method.step == "update" else self.method.rule

    @property
    def is_random(self) -> bool:
        named = isinstance(self.order, str)
        return "order" in self.method.options and named and self.order in RANDOM_ORDERS

    def as_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.method.options}


class UnknownOption(TypeError, ValueError):
    """A keyword that this trainer does not have."""


def read_settings(method: Method, options: Mapping[str, Any]) -> Settings:
    checked = {}
    for name, value in options.items():
        if name not in method.options:
            raise UnknownOption(
                f"{method.title} has no option {name!r}. It has: {', '.join(method.options)}."
            )
        if value is not None:
            checked[name] = read_option(name, value)
    if "max_iter" in checked and "epochs" in checked:
        raise ValueError("max_iter (steps) and epochs (passes) both set the budget. Give only one.")
    order = checked.get("order")
    if isinstance(order, str) and order == "first" and method.step != "update":
        raise ValueError(
            'order="first" picks a mistake, so it is for the perceptron. Use "cyclic".'
        )
    return Settings(method, **checked)


def read_option(name: str, value: Any) -> Any:
    return None if value is None else _CHECKS[name](name, value)


def _rate(name: str, value: Any) -> Any:
    if callable(value):
        return value
    if not is_real(value) or not 0 < value < math.inf:
        hint = " To try several rates, use edulin.sweep." if np.ndim(value) else ""
        raise ValueError(f"lr must be a positive number or a function of t, not {value!r}.{hint}")
    return float(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _order(name: str, value: Any) -> Any:
    """A name, an array of row numbers, or a tuple of such arrays: one for each mini-batch."""
    if isinstance(value, str) or not np.iterable(value):
        return one_of(name, value, *RANDOM_ORDERS, "cyclic", "first")
    value = value if isinstance(value, np.ndarray) else list(value)
    if len(value) and np.ndim(value[0]):
        return tuple(_row_numbers(batch, 1) for batch in value)
    return _row_numbers(value, 0)


def _row_numbers(value: Any, least: int) -> Array:
    rows = np.asarray(value)
    if rows.ndim != 1 or len(rows) < least or (len(rows) and rows.dtype.kind not in "iu"):
        raise ValueError("order must be a name, or whole row numbers such as [0, 2, 2, 1].")
    return read_only(rows.astype(np.intp))


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "lr": _rate,
    "order": _order,
    "ties": lambda name, value: one_of(name, value, *PERCEPTRONS),
    "reduction": lambda name, value: one_of(name, value, "sum", "mean"),
    "w_init": lambda name, value: read_only(read_numbers(value, name).copy()),
    "b_init": lambda name, value: number(
        name, np.ravel(value)[0] if np.size(value) == 1 else value, -1e150
    ),
    "seed": lambda name, value: read_seed(value),
    "batch_size": whole,
    **dict.fromkeys(["max_iter", "epochs"], lambda name, value: whole(name, value, 0)),
    **dict.fromkeys(["lam", "tol", "target_loss"], number),
    **dict.fromkeys(["fit_intercept", "standardize", "precondition", "progress"], _flag),
}


def order_of(settings: Settings, n: int) -> Order:
    """The settings' way through n rows."""
    order, size = settings.order, settings.batch_size
    if "order" not in settings.method.options:
        return Order("all", n, n)
    if isinstance(order, str):
        return Order(order, n, min(size, n))
    if isinstance(order, tuple):
        rows, sizes = np.concatenate(order), [len(batch) for batch in order]
        edges, size = np.cumsum([0, *sizes]), max(sizes)
    else:
        rows, edges = order, np.append(np.arange(0, len(order), size), len(order))
    if size > 1 and settings.method.step == "update":
        raise ValueError("The perceptron takes one row at a time. Give order as a flat sequence.")
    for row in rows[(rows < 0) | (rows >= n)][:1]:
        raise ValueError(f"order names row {row}, but the rows of X are numbered 0 to {n - 1}.")
    return Order("given", n, size, rows, edges)
