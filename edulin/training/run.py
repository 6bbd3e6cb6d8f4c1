"""A run that is ready to start: every setting filled in, and the data in its coordinates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edulin.data.advice import Message, option
from edulin.data.arrays import Array, Products, Weights, column_peaks, is_sparse, row_size
from edulin.data.inputs import Data
from edulin.data.space import Space, centred, mostly_nonzero, standardized
from edulin.data.ties import Ties
from edulin.data.values import read_seed
from edulin.data.whitening import Basis
from edulin.problem import Problem
from edulin.rules import Rule
from edulin.solvers.optimum import Optimum
from edulin.training import budgets, picks
from edulin.training.budgets import given_steps, with_budget
from edulin.training.orders import Order, order_of
from edulin.training.schedules import Falling, Pegasos, Schedule, schedule_of
from edulin.training.separability import is_hopeless
from edulin.training.settings import Settings


class Outcome(NamedTuple):
    """Where a run ended, in its own coordinates."""

    w: Array
    b: Any
    steps: int
    reason: str  # "separated", "tolerance", "target_loss", "budget" or "diverged"


@dataclass(frozen=True, eq=False)
class Run:
    settings: Settings
    data: Data
    space: Space
    problem: Problem
    optimum: Optimum
    order: Order
    schedule: Schedule
    start: Weights

    @property
    def steps_in_any_case(self) -> int:
        return budgets.steps_in_any_case(self.settings, self.order, self.start[0].size)

    @cached_property
    def most_steps(self) -> int:
        least, most = self.steps_in_any_case, budgets.most_steps(self.settings, self.order)
        return least if least < most and is_hopeless(self.problem) else most

    @cached_property
    def most_visits(self) -> int:
        return budgets.most_visits(self.settings, self.order)

    @property
    def seed(self) -> int:
        return (self.settings.seed or 0) % 2**64

    def in_units_of_X(self, w: Array, b: Any) -> Weights:
        return self.data.schema.put_back_bias(*self.space.back(w, b))

    def in_own_units(self, w: Array, b: Any) -> Weights:
        return self.space.forward(*self.data.schema.take_out_bias(w, b))

    @property
    def rows_summed(self) -> int:
        """The loops average over a step's rows. A sum over n of them is a mean at n times lr."""
        return self.order.n if self.order.uses_all_rows and self.settings.reduction == "sum" else 1

    def rates(self, done: int, stop: int, rows: Array | None) -> Array:
        """The rates of the steps from done + 1 to stop, which visit these rows."""
        rates = self.schedule.rates(done, stop) * self.rows_summed
        if rows is None or not isinstance(self.schedule, Falling) or stop == done:
            return rates
        edges = self.order.edges(done, stop)
        sums = np.add.reduceat(self.lengths[rows], (edges[:-1] - edges[0]).astype(np.intp))
        return np.asarray(np.minimum(rates, self.schedule.limit(sums.T / np.diff(edges))).T)

    def bias_rates(self, rates: Any) -> Any:
        return np.minimum(rates, self.schedule.bias_cap if self.data.has_bias else 0.0)

    @cached_property
    def lengths(self) -> Array:
        """‖x‖² for each row, with the bias' 1, times the row's weight."""
        return self.problem.weighted(picks.row_lengths(self.problem))

    @cached_property
    def longest_row(self) -> float:
        return float(self.lengths.max())

    @cached_property
    def ties(self) -> Ties:
        peaks = column_peaks(self.problem.X)
        moves = np.ones(len(peaks)) if self.problem.is_dual else peaks
        heaviest = 1.0 if self.data.row_weights is None else self.data.row_weights.max()
        X = self.problem.X
        widest = int(np.diff(X.indptr).max()) if is_sparse(X) else X.shape[1]
        return Ties(self.schedule(1) * heaviest, peaks, moves, widest)

    @property
    def longest_stretch(self) -> int:
        """Enough steps to make a stretch's fixed cost small, and few enough to keep it small."""
        size, d = row_size(self.problem.X), self.problem.X.shape[1]
        if self.order.is_one_row:  # each stretch copies w, so it must be long where w is large
            return max(min(8192, 2**17 // size), 64, 4 * d // size)
        return max(
            1, min(256, 2**24 // (size * self.order.batch_size)), d // size // self.order.batch_size
        )

    def with_targets(self, data: Data) -> "Run":
        problem = replace(self.problem, y=data.y, row_weights=data.row_weights)
        return replace(self, data=data, problem=problem, optimum=Optimum(problem))


def prepare(given: Settings, data: Data) -> Run:
    settings, start = _with_rate(given, data), start_of(given, data)
    n = len(data.y)
    if "order" in settings.method.options:
        settings = settings if settings.order is not None else replace(settings, order="random")
        order = order_of(settings.order, settings.batch_size, n)
    else:
        order = Order("all", n, n)
    space = _space(settings, data, start[0])
    problem = problem_of(settings.rule, data, space)
    chosen: dict[str, Any] = {}
    if (lr := settings.lr) is None:
        lr = chosen["lr"] = picks.pick_schedule(problem, order, given_steps(settings, order))
    if settings.seed is None and order.is_random:
        chosen["seed"] = read_seed(None)
    if settings.fit_intercept is None and data.schema.ones is None:
        chosen["fit_intercept"] = True
    plain: dict[str, Any] = {"lam": 0.0, "standardize": False, "precondition": False}
    unset = {name: value for name, value in plain.items() if getattr(settings, name) is None}
    settings = replace(settings, **chosen, **unset, picked=settings.picked | set(chosen))
    schedule = schedule_of(lr)
    settings = with_budget(settings, order, schedule)
    return Run(
        settings, data, space, problem, Optimum(problem), order, schedule, space.forward(*start)
    )


def problem_of(rule: Rule, data: Data, space: Space) -> Problem:
    gram = space.X if data.schema.kernel else None
    return Problem(
        rule,
        space.X,
        data.y,
        space.lam,
        data.has_bias,
        gram,
        data.row_weights,
        products=data.products if space.X is data.X else Products(space.X),
        is_white=any(isinstance(change, Basis) for change in space.changes),
    )


def _with_rate(given: Settings, data: Data) -> Settings:
    """Without `lr`, the perceptron and Pegasos have their book's rate. The rest get picks."""
    if given.lr is not None and not isinstance(given.lr, Pegasos):
        return given
    if given.steps_on_mistakes:
        return replace(given, lr=1.0)
    if not given.rule.margin or given.lam is None:
        return picks.with_picks(replace(given, lr=None), data)
    if not given.lam:
        words = "Pegasos' rate 1/(lam*t) needs lam above 0. Raise "
        raise ValueError(Message(words, option("lam"), ", or give ", option("lr"), " too."))
    one_pass = -(-len(data.y) // given.batch_size)
    return replace(given, lr=Pegasos(given.lam, max(given.method.default_steps, one_pass)))


def _space(settings: Settings, data: Data, start: Array) -> Space:
    if data.schema.kernel:
        if settings.standardize or settings.precondition:
            raise ValueError(
                "With a kernel, rescale X before it: features=chain(Standardize(), Kernel(...)). "
                "Leave out standardize and precondition."
            )
        return Space(data.X, settings.lam or 0.0)
    X = picks.dense_if_small(data.X) if settings.precondition else data.X
    space = Space(X, settings.lam or 0.0)
    if settings.standardize:
        space = standardized(space, data.has_bias)
    if settings.precondition:
        return picks.preconditioned(space, settings.rule, data, start)
    if isinstance(settings.lr, Pegasos) and data.has_bias and not settings.standardize:
        return centred(space, mostly_nonzero(X))  # or the bias would have far to go
    return space


def start_of(settings: Settings, data: Data) -> Weights:
    """`w_init` and `b_init`, as the rule sees them."""
    classes, d = data.y.shape[1:], data.shape[1]
    w = np.zeros((*classes, d)) if settings.w_init is None else settings.w_init
    b = 0.0 if settings.b_init is None else settings.b_init
    w = w.ravel() if not classes and w.size == max(w.shape, default=1) else w
    if w.shape != (*classes, d) or np.shape(b) not in ((), classes):
        wanted = f"but they must be {(*classes, d)} and {classes}. "
        shapes = f" has shape {w.shape} and the bias {np.shape(b)}, {wanted}"
        remedy = "Give one weight for each column, and the bias as "
        raise ValueError(Message(option("w_init"), shapes, remedy, option("b_init"), "."))
    if np.count_nonzero(b) and (not data.has_bias or data.schema.ones is not None):
        words = " was given, but no bias is fitted apart from the weights. Leave it out, or pass "
        raise ValueError(Message(option("b_init"), words, option("fit_intercept", True), "."))
    return data.schema.take_out_bias(w, np.full(classes, b) if classes else b)
