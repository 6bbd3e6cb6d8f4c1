"""Many calls of one trainer, solver or other function, and what comes of each."""

import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from edulin.data.advice import Message, message_of
from edulin.data.arrays import Array
from edulin.data.inputs import Data, read_targets, require_paired
from edulin.data.labels import as_column
from edulin.exact import SOLVERS, solve
from edulin.experiments.plan import Plan
from edulin.model import Model
from edulin.trace import Trace
from edulin.trainers import METHODS, own_method, train_rule
from edulin.training.diagnosis import ConvergenceWarning, advice
from edulin.training.fitting import fit
from edulin.training.settings import OPTIONS, Method, read_settings
from edulin.training.solving import NoSolution

Trainer = Callable[..., Any]
Varying = Mapping[str, Sequence[Any]]  # options with a value for each run
NO_SOLUTION = "no solution"


class Result(NamedTuple):
    number: int
    w: Any  # None if there is no solution
    b: Any
    like: Any  # has the model's `rule` and `schema`
    steps: int
    reason: str
    trouble: str | None = None  # as in "3 of 10 runs diverged"
    why: Callable[[], str] = str


class Calls(Protocol):
    def results(self) -> Iterator[Result]:
        """Every run's result, in any order."""

    def model(self, number: int, w: Array, b: Any) -> Any:
        """The whole trace or model of a run that ended at these weights."""


class Kind(NamedTuple):
    rule: Any
    schema: Any


@dataclass(eq=False)
class TrainerCalls:
    plan: Plan
    in_lockstep: set[int] = field(default_factory=set)

    def results(self) -> Iterator[Result]:
        for number, run, end, trouble, in_lockstep in self.plan.results():
            if in_lockstep:
                self.in_lockstep.add(number)
            w, b = run.in_units_of_X(end.w, end.b)
            result = Result(
                number, w, b, Kind(run.problem.rule, run.data.schema), end.steps, end.reason
            )
            yield (
                result._replace(trouble=trouble.value, why=partial(advice, run, end, trouble))
                if trouble
                else result
            )

    def model(self, number: int, w: Array, b: Any) -> Trace:
        """A run from lockstep is taken again on the plain loop, which rounds just the same."""
        run = self.plan.run(number)
        record, _ = fit(run, kernels=number not in self.in_lockstep)
        return Trace.of(w, b, run.problem.rule, run.data.schema, record=record)


@dataclass(eq=False)
class SolverCalls:
    plan: Plan
    warm: bool  # may a run start where the one before it ended?

    def results(self) -> Iterator[Result]:
        start: dict[str, Any] = {}
        for number in range(self.plan.count):
            settings, data = self.plan.settings(number), self.plan.data(number)
            is_free = all(getattr(settings, name) is None for name in ("max_iter", "tol", *start))
            if is_free and settings.lam and data is self.plan.data(number - 1):
                settings = replace(settings, **start)
            result = _result_of(number, partial(solve, settings, data))[0]
            if self.warm and result.steps:
                start = {"w_init": result.w, "b_init": result.b}
            yield result

    def model(self, number: int, *weights: Any) -> Model:
        return solve(self.plan.settings(number), self.plan.data(number))


@dataclass(eq=False)
class OtherCalls:
    """Any other function cannot be trusted to repeat itself, so its models are kept if wanted."""

    calls: Sequence[Callable[[], Any]]
    keeps_models: bool
    models: dict[int, Any] = field(default_factory=dict)

    def results(self) -> Iterator[Result]:
        calls, self.calls = self.calls, ()
        for number, each in enumerate(calls):
            result, model = _result_of(number, each)
            if self.keeps_models:
                self.models[number] = model
            yield result

    def model(self, number: int, *weights: Any) -> Any:
        if isinstance(self.models[number], NoSolution):
            raise self.models[number]
        return self.models[number]


def _result_of(number: int, fit: Callable[[], Any]) -> tuple[Result, Any]:
    with warnings.catch_warnings(
        record=True, action="always", category=ConvergenceWarning
    ) as caught:
        try:
            model = fit()
        except NoSolution as error:
            why = partial(message_of, error)
            return Result(number, None, None, None, 0, NO_SOLUTION, "had no solution", why), error
    if not isinstance(model, Model):
        raise ValueError("The trainer must return an edulin.Model(w, b, rule) or a trace.")
    steps, reason = getattr(model, "steps", 0), getattr(model, "stop_reason", "tolerance")
    result = Result(number, model.w, model.b, Kind(model.rule, model.schema), steps, reason)
    for note in caught:
        if note.category is ConvergenceWarning:
            result = result._replace(trouble="failed", why=partial(message_of, note.message))
        else:
            warnings.warn_explicit(note.message, note.category, note.filename, note.lineno)
    return result, model


def takes(trainer: Trainer, option: str) -> bool:
    if not callable(trainer):
        raise ValueError("The first argument must be a trainer, such as edulin.train_perceptron.")
    parameters = inspect.signature(trainer).parameters.values()
    return any(p.name == option or p.kind is p.VAR_KEYWORD for p in parameters)


def method_of(trainer: Trainer, options: Mapping[str, Any]) -> tuple[Method | None, dict[str, Any]]:
    """The method behind one of edulin's functions, also within a `partial`, and its options."""
    options = dict(options)
    if isinstance(trainer, partial) and len(trainer.args) == (trainer.func is train_rule):
        options = {**dict(zip(["rule"], trainer.args, strict=False)), **trainer.keywords, **options}
        trainer = trainer.func
    if trainer is train_rule:
        return own_method(options.pop("rule", None), options.get("lr")), options
    known = METHODS | SOLVERS
    return next((method for each, method in known.items() if each is trainer), None), options


def calls_of(
    trainer: Trainer,
    Xs: Sequence[Any],
    ys: Sequence[Any],
    count: int,
    varying: Varying,
    options: Mapping[str, Any],
    rough: bool = False,
) -> Calls:
    """Xs and ys have an entry for each run, or one for all.

    With `rough`, no whole model will be asked for, so none is kept or need be repeatable.
    """
    first = {name: values[0] for name, values in varying.items()}
    method, known_options = method_of(trainer, {**options, **first})
    if method is None or "rule" in varying:
        own = ({name: values[k] for name, values in varying.items()} for k in range(count))
        calls = [
            partial(call, trainer, Xs[k % len(Xs)], ys[k % len(ys)], {**options, **each})
            for k, each in enumerate(own)
        ]
        return OtherCalls(calls, keeps_models=not rough)
    base = read_settings(method, known_options)
    checked = {
        name: _checked(method, known_options, name, values) for name, values in varying.items()
    }
    plan = Plan(count, base, checked, ())
    plan = replace(plan, data_sets=_read_sets(plan, Xs, ys))
    return SolverCalls(plan, warm=rough) if method.step == "exact" else TrainerCalls(plan)


def call(trainer: Trainer, X: Any, y: Any, options: dict[str, Any]) -> Any:
    return trainer(X=X, y=y, **options) if trainer is train_rule else trainer(X, y, **options)


def _checked(
    method: Method, options: dict[str, Any], name: str, values: Sequence[Any]
) -> Sequence[Any]:
    if isinstance(values, range) and name == "seed":
        return values
    distinct = {id(value): value for value in values}
    checked = {
        key: value if value is None else OPTIONS[name].check(name, value)
        for key, value in distinct.items()
    }
    for value in checked.values() if name in ("order", "max_iter", "epochs") else ():
        read_settings(method, options | {name: value})  # these must suit the other options too
    return [checked[id(value)] for value in values]


def _read_sets(plan: Plan, Xs: Sequence[Any], ys: Sequence[Any]) -> list[Data]:
    """The data of each run, or of all. They agree on their classes, and share X where they can."""
    rule, classes = plan.base.rule, None
    if rule.classifies and len(ys) > 1:
        labels = np.concatenate([as_column(y) for y in ys])
        classes = read_targets(labels, len(labels), rule.targets)[1]
    reads_differ = {"features", "fit_intercept", "sample_weight"} & plan.varying.keys()
    count, read = plan.count if reads_differ else max(len(Xs), len(ys)), dict[object, Data]()

    def data_of(k: int) -> Data:
        settings, X, y = (
            plan.settings(k) if reads_differ else plan.base,
            Xs[k % len(Xs)],
            ys[k % len(ys)],
        )
        key = k % len(Xs), id(settings.features), id(settings.sample_weight), settings.fit_intercept
        if key not in read:
            read[key] = settings.read(X, y, classes)
        elif len(ys) > 1:
            require_paired(X, y)
            return read[key].with_targets(
                read_targets(y, len(read[key].y), rule.targets, classes)[0].copy()
            )
        return read[key]

    sets = [data_of(0)]
    for k in range(1, count):
        try:
            sets.append(data_of(k))
            if not (reads_differ or plan.base.features) and sets[k].shape[1] != sets[0].shape[1]:
                raise ValueError("X has other columns than in run 0. Give every run the same ones.")
        except ValueError as error:
            raise ValueError(Message(f"In the data of run {k}: ", message_of(error))) from None
    return sets


class Troubles:
    """Sums up in one warning what went wrong in many runs."""

    def __init__(self) -> None:
        self.count, self.kinds = 0, Counter[str]()
        self.first: tuple[Any, str, str] | None = None  # its place in the order, its name and why

    def note(self, result: Result, place: Any, name: Callable[[Any], str]) -> None:
        self.count += 1
        if result.trouble:
            self.kinds[result.trouble] += 1
            if self.first is None or place < self.first[0]:
                self.first = place, name(place), result.why()

    def warn(self, noun: str, stacklevel: int) -> None:
        if self.first:
            tally = " and ".join(
                f"{n:,} of {self.count:,} {noun} {what}" for what, n in self.kinds.items()
            )
            message = Message(f"{tally}. The first is {self.first[1]}: ", self.first[2])
            warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel + 1)
