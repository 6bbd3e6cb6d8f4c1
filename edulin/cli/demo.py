"""`edulin demo`: every lesson at the lesson's settings."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import edulin
from edulin import datasets, text
from edulin.cli import topics
from edulin.cli.common import add_command, plotting, save_figure
from edulin.features import Kernel
from edulin.files.saving import replacing
from edulin.layout import counted
from edulin.show.weights import equation

SEED = 0
EXAMPLES = """
  edulin demo
  edulin demo --out figures"""


def add_to(commands: Any) -> None:
    parser = add_command(commands, "demo", run, "run every lesson", EXAMPLES)
    parser.add_argument("--out", metavar="DIR", type=Path, help="save the figures here")


def run(given: Namespace) -> None:
    plot = plotting() if given.out else None
    if plot:
        given.out.mkdir(parents=True, exist_ok=True)
    classifiers, (line, exact, test) = _classifiers(), _regression()
    classifiers, news = classifiers | _beyond_the_line(), _news()
    if plot:
        _save_figures(plot, given.out, classifiers, line, exact, test)
        if news:
            topics.save_figures(plot, news, given.out)
        print(f"\nThe figures are in {given.out}")


def _show(name: str, model: edulin.Model, outcome: str) -> None:
    steps = counted(model.steps, "step") if isinstance(model, edulin.Trace) else "exact"
    weights = equation(model.w.round(3), np.round(model.b, 3), model.schema)
    print(f"  {name:<22}{steps:>12}  {outcome:<16}  {weights}")


def _clouds() -> tuple[Any, Any]:
    """Moved aside, so that no line through 0 separates them and the perceptron has work to do."""
    X, y = datasets.two_clouds(seed=SEED)
    return X + [5, -2], y


def _classifiers() -> dict[str, edulin.Trace]:
    X, y = _clouds()
    ones, centred = np.column_stack([X, np.ones(len(X))]), X - X.mean(axis=0)
    print("Two clouds of 50 points (with a column of ones last; for the SVM, centred)")
    traces = {
        "perceptron": edulin.train_perceptron(ones, y, lr=1, max_iter=1000, seed=SEED),
        "logistic": edulin.train_logistic(ones, y, lr=0.5, max_iter=1000),
        "logistic_sgd": edulin.train_logistic_sgd(ones, y, lr=0.5, max_iter=1000, seed=SEED),
        "svm": edulin.train_svm(
            centred, y, lam=0.05, max_iter=5000, fit_intercept=False, seed=SEED
        ),
    }
    names = "perceptron", "logistic, batch", "logistic, stochastic", "SVM (Pegasos)"
    for name, trace in zip(names, traces.values(), strict=True):
        _show(name, trace, f"accuracy {1 - trace.error_rates[-1]:.0%}")

    print("\nOne rule for both: w += eta*(y - prediction)*x with eta = 0.01, on the same clouds")
    sign = edulin.train_perceptron(X, y, lr=0.02, ties="positive", seed=SEED)
    score = edulin.train_regression_sgd(X, y, lr=0.01, seed=SEED)
    for name, trace in (("prediction = sign(s)", sign), ("prediction = s", score)):
        _show(name, trace, f"accuracy {1 - trace.error_rate(X, y):.0%}")
    return traces


def _beyond_the_line() -> dict[str, edulin.Trace]:
    print("\nBeyond the straight line: XOR with the kernel (1 + x.z)^2, and three clouds")
    kernel = Kernel("polynomial", degree=2)
    traces = {
        "xor": edulin.train_perceptron(
            *datasets.logic_gate("xor"), features=kernel, order="cyclic"
        ),
        "softmax": edulin.solve_softmax(*datasets.clouds(seed=SEED), lam=0.01),
    }
    for name, trace in zip(("kernel perceptron", "softmax"), traces.values(), strict=True):
        _show(name, trace, f"accuracy {1 - trace.error_rates[-1]:.0%}")
    return traces


def _regression() -> tuple[edulin.Trace, edulin.Model, tuple[Any, ...]]:
    x, y = datasets.noisy_line(600, noise=24, seed=SEED)
    x, y = x / 6 - 4, y / 6 - 2  # near 0, where the lesson's 100 steps can reach the minimum
    x, x_test, y, y_test = datasets.train_test_split(x, y, seed=SEED)
    w, b = np.random.default_rng(SEED).normal(0, 0.1, 2)
    line = edulin.train_regression(x, y, lr=1e-4, max_iter=100, w_init=[w], b_init=b)
    exact = edulin.solve_regression(x, y)
    print(f"\nA noisy line: {len(x)} points to train on and {len(x_test)} to test")
    for name, model in (("delta rule, batch", line), ("closed form", exact)):
        _show(name, model, f"test loss {model.loss(x_test, y_test):.3f}")
    return line, exact, (x, y, x_test, y_test)


def _news() -> topics.Lesson | None:
    if not find_spec("scipy"):
        print('\nThe news lesson needs scipy. In your clone of edulin, run: pip install ".[text]"')
        return None
    texts, test_texts, y, test_y = datasets.train_test_split(*datasets.news_sample(), seed=SEED)
    print(f"\nNews topics: {len(y)} model-written texts to train on and {len(test_y)} to test")
    bag = text.BagOfWords(stop_words=["的", "在", "了", "与", "和", "为", "让"])
    models = topics.classifiers(bag.fit_transform(texts), y, SEED)
    lesson = topics.Lesson(bag, models, bag.transform(test_texts), test_y)
    topics.show(lesson)
    return lesson


def _save_figures(
    plot: Any,
    folder: Path,
    classifiers: dict[str, edulin.Trace],
    line: edulin.Trace,
    exact: edulin.Model,
    split: tuple[Any, ...],
) -> None:
    from matplotlib import pyplot

    x, y, x_test, y_test = split
    clouds = _clouds()
    rates = edulin.sweep(edulin.train_regression, x, y, lr=[1e-5, 3e-5, 1e-4], max_iter=100)
    close = datasets.separable(60, margin=0.15, seed=SEED)
    runs = edulin.repeat(edulin.train_perceptron, *close, runs=2000, seed=SEED)
    sign = edulin.train_perceptron(*clouds, lr=0.02, ties="positive", seed=SEED)
    score = edulin.train_regression_sgd(*clouds, lr=0.01, seed=SEED)
    drawings: dict[str, Any] = {
        **{
            name: lambda ax, t=trace: plot.boundary(t, ax=ax) for name, trace in classifiers.items()
        },
        "regression": lambda ax: plot.fit(
            exact, x, y, label="closed form", ax=plot.fit(line, x_test, y_test, ax=ax)
        ),
        "one_rule": lambda ax: plot.boundary(score, ax=plot.boundary(sign, ax=ax)),
        "path": lambda ax: plot.path(line, ax=ax),
        "loss": lambda ax: plot.loss(rates, ax=ax),
        "histogram": lambda ax: plot.histogram(runs, ax=ax),
    }
    gallery = pyplot.subplots(2, 3, figsize=(11, 6), layout="constrained")[1]
    for name, ax in zip(
        ["logistic_sgd", "svm", "xor", "softmax", "regression", "path"],
        gallery.flat,
        strict=True,
    ):
        drawings[name](ax)
    for name, draw in {**drawings, "gallery": lambda _: gallery.flat[0]}.items():
        with replacing(folder / f"{name}.png") as scratch:
            save_figure(draw(None), scratch)
    animation = plot.animate(runs[1], fps=2)
    animation.save(folder / "perceptron.gif", dpi=80)
    pyplot.close(animation.figure)
