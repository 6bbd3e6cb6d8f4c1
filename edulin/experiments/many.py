"""Whole experiments in one call: repeat a run, or sweep its settings."""

import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from edulin.data.advice import Message, message_of
from edulin.data.arrays import Array
from edulin.data.inputs import Data, read_data, read_targets, require_paired
from edulin.data.labels import as_column, two_classes
from edulin.data.values import Seed, read_seed, whole
from edulin.experiments.plan import Plan
from edulin.experiments.runs import Planned, Runs
from edulin.experiments.stacks import count_runs, entries
from edulin.extras import progress_bar
from edulin.model import Model
from edulin.trainers import METHODS, own_method, train_rule
from edulin.training.diagnosis import ConvergenceWarning, advice
from edulin.training.orders import GOLDEN, scramble
from edulin.training.settings import OPTIONS, Method, read_settings

Trainer = Callable[..., Any]
Varying = dict[str, Sequence[Any]]
Results = tuple[Runs, Counter[str], tuple[int, str] | None]  # with the troubles, and the first
MOST_RUNS = 1_000_000


def repeat(
    trainer: Trainer, X: Any, y: Any, runs: int | None = None, *, seed: Seed = None, **options: Any
) -> Runs:
    """Train many times, each with its own seed. X, y, `w_init` and `b_init` may be stacks.

    >>> import edulin
    >>> runs = repeat(edulin.train_perceptron, [[3, 3], [4, 3], [1, 1]], [1, 1, -1], 500, seed=0)
    >>> bool(runs.converged.all()), runs.w.shape
    (True, (500, 2))
    """
    Xs, ys = entries(X, y)
    varying: Varying = {}
    if np.ndim(options.get("w_init", 0)) == 2:
        varying["w_init"] = options.pop("w_init")
    if np.ndim(options.get("b_init", 0)) == 1:
        varying["b_init"] = options.pop("b_init")
    count = count_runs(None if runs is None else whole("runs", runs), X=Xs, y=ys, **varying)
    if count > MOST_RUNS:
        raise ValueError(f"{count:,} runs are over the limit of {MOST_RUNS:,}. Ask for fewer.")
    varying = {name: list(values) * (count // len(values)) for name, values in varying.items()}
    if takes(trainer, "seed"):
        first = int(scramble(np.array([read_seed(seed) % 2**64], np.uint64) + GOLDEN)[0]) >> 24
        varying["seed"] = range(first, first + count)
    return run_many(trainer, Xs, ys, count, varying, options)


def sweep(
    trainer: Trainer, X: Any, y: Any, lr: Any = None, lam: Any = None, **options: Any
) -> Runs:
    """Train once for each `lr` and `lam` in the lists, `lr` outermost, all on one seed.

    >>> import edulin
    >>> X, y = [1, 2, 3], [2, 4, 6]
    >>> sweep(edulin.train_regression, X, y, lr=[0.001, 0.05], max_iter=500).w.round(2)
    array([[1.73],
           [2.  ]])
    """
    given = {name: value for name, value in (("lr", lr), ("lam", lam)) if value is not None}
    grid = {name: list(value) for name, value in given.items() if np.iterable(value)}
    if not grid or not all(grid.values()):
        raise ValueError("Give the values to try as a list, such as lr=[0.01, 0.1] or lam=[0, 1].")
    options |= {name: value for name, value in given.items() if name not in grid}
    if takes(trainer, "seed"):
        options["seed"] = read_seed(options.get("seed"))
    points = list(product(*grid.values()))
    varying: Varying = dict(zip(grid, zip(*points, strict=True), strict=True))
    return run_many(trainer, [X], [y], len(points), varying, options)


def takes(trainer: Trainer, option: str) -> bool:
    if not callable(trainer):
        raise ValueError("The first argument must be a trainer, such as edulin.train_perceptron.")
    parameters = inspect.signature(trainer).parameters.values()
    return any(p.name == option or p.kind is p.VAR_KEYWORD for p in parameters)


def run_many(
    trainer: Trainer,
    Xs: Sequence[Any],
    ys: Sequence[Any],
    count: int,
    varying: Varying,
    options: Mapping[str, Any],
    classes: Array | None = None,
) -> Runs:
    def name(run: int) -> str:
        return f"run {run}" if classes is None else f"the class {classes.tolist()[run]!r}"

    method, rest = _built_in(trainer, {**options}, varying)
    if method is None:
        runs, troubles, first = _in_turn(
            partial(_call, trainer, Xs, ys, varying), count, {**options}, name
        )
    else:
        base = read_settings(
            method, {**rest, **{name: values[0] for name, values in varying.items()}}
        )
        for option in varying.keys() - {"seed"}:
            check = OPTIONS[option].check
            varying[option] = [
                None if value is None else check(option, value) for value in varying[option]
            ]
        data = _read_sets(Xs, ys, method.rule.classifies, base.fit_intercept)
        runs, troubles, first = _at_once(Plan(count, base, varying, data))
    if first:
        noun = "runs" if classes is None else "classes"
        tally = " and ".join(f"{n:,} of {count:,} {noun} {what}" for what, n in troubles.items())
        message = Message(f"{tally}. The first is {name(first[0])}: ", first[1])
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return runs


def _built_in(
    trainer: Trainer, options: dict[str, Any], varying: Varying
) -> tuple[Method | None, dict[str, Any]]:
    """The method behind one of edulin's trainers, also when `functools.partial` wraps it."""
    if isinstance(trainer, partial) and len(trainer.args) == (trainer.func is train_rule):
        rule = dict(zip(["rule"], trainer.args, strict=False))
        options = {**rule, **trainer.keywords, **options}
        trainer = trainer.func
    if trainer is train_rule:
        return own_method(options.pop("rule", None), options.get("lr", varying.get("lr"))), options
    return next((method for known, method in METHODS.items() if known is trainer), None), options


def _read_sets(
    Xs: Sequence[Any], ys: Sequence[Any], classifies: bool, bias: bool | None
) -> list[Data]:
    """One data set for each entry of the stacks. They agree on which label is +1."""
    classes = None
    if classifies and len(ys) > 1:
        classes = two_classes(np.concatenate([as_column(y) for y in ys]))
    sets = [read_data(Xs[0], ys[0], classifies, bias, classes)]
    for k in range(1, max(len(Xs), len(ys))):
        try:
            if len(Xs) == 1:
                require_paired(Xs[0], ys[k])
                y = read_targets(ys[k], len(sets[0].y), classifies, classes)[0]
                sets.append(replace(sets[0], y=y.copy()))
            else:
                sets.append(read_data(Xs[k], ys[k % len(ys)], classifies, bias, classes))
            if sets[k].shape[1] != sets[0].shape[1]:
                raise ValueError("X has other columns than in run 0. Give every run the same ones.")
        except ValueError as error:
            raise ValueError(Message(f"In the data of run {k}: ", message_of(error))) from None
    return sets


def _at_once(plan: Plan) -> Results:
    ends: list[Any] = [None] * plan.count
    troubles, first = Counter[str](), None
    with progress_bar(plan.base.progress, plan.count, "run") as advance:
        for result in plan.results(advance):
            number, run, end, trouble, together = result
            ends[number] = *run.in_units_of_X(end.w, end.b), end.steps, end.reason, together
            if trouble:
                troubles[trouble.value] += 1
                first = result if first is None or number < first.number else first
    w, b, steps, reasons, in_lockstep = map(np.array, zip(*ends, strict=True))
    like = Model.of(w[0], b[0], plan.base.rule, plan.first.data.schema)
    runs = Runs(w, b, like, steps, reasons, Planned(plan, in_lockstep))
    if first is None or first.trouble is None:
        return runs, troubles, None
    return runs, troubles, (first.number, advice(first.run, first.outcome, first.trouble))


def _call(
    trainer: Trainer,
    Xs: Sequence[Any],
    ys: Sequence[Any],
    varying: Varying,
    run: int,
    /,
    **options: Any,
) -> Model:
    own = {name: values[run] for name, values in varying.items()}
    model = trainer(Xs[run % len(Xs)], ys[run % len(ys)], **options, **own)
    if not isinstance(model, Model):
        raise ValueError("The trainer must return an edulin.Model(w, b, rule) or a trace.")
    return model


def _in_turn(
    call: Callable[..., Model], count: int, options: dict[str, Any], name: Callable[[int], str]
) -> Results:
    """Any other callable, one run after another."""
    models, failures = list[Model](), dict[int, str]()
    with progress_bar(options.pop("progress", False), count, "run") as advance:
        for run in range(count):
            with warnings.catch_warnings(
                record=True, action="always", category=ConvergenceWarning
            ) as caught:
                try:
                    models.append(call(run, **options))
                except ValueError as error:
                    raise ValueError(Message(f"For {name(run)}: ", message_of(error))) from error
            for note in caught:
                if note.category is ConvergenceWarning:
                    failures[run] = message_of(note.message)
                else:
                    warnings.warn_explicit(note.message, note.category, note.filename, note.lineno)
            advance(1)
    w, b = np.array([model.w for model in models]), np.array([model.b for model in models])
    steps = np.array([getattr(model, "steps", 0) for model in models])
    reasons = np.array([getattr(model, "stop_reason", "tolerance") for model in models])
    runs = Runs(w, b, models[0], steps, reasons, models)
    return runs, Counter(failed=len(failures)), min(failures.items(), default=None)
