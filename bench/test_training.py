"""The trainers against scikit-learn, mlxtend and plain loops."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import plain
from harness import Races, corpus, data, same, scratch
from mlxtend.classifier import LogisticRegression
from mlxtend.regressor import LinearRegression
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier, SGDRegressor

import edulin

races = Races()
RULES = ["perceptron", "logistic", "Pegasos", "regression"]


def rate(rule, d):
    return {"perceptron": 1.0, "logistic": 0.2 / d, "Pegasos": 0.05, "regression": 0.02 / d}[rule]


def problem(rule, n, d, kind="noisy"):
    return data(n, d, "real" if rule == "regression" and kind == "noisy" else kind)


def ours(rule, d):
    """edulin's trainer and options. For Pegasos the rate is lam."""
    if rule == "Pegasos":
        return edulin.train_svm, {"lam": rate(rule, d), "fit_intercept": False}
    name = "train_perceptron" if rule == "perceptron" else f"train_{rule}_sgd"
    return getattr(edulin, name), {"lr": rate(rule, d)}


def theirs(rule, d, **options):
    """scikit-learn's estimator with the same rule. Its Pegasos starts its clock a little later."""
    options = {"tol": None, "shuffle": False} | options
    constant = {"penalty": None, "learning_rate": "constant", "eta0": rate(rule, d)}
    if rule == "perceptron":
        return Perceptron(**options)
    if rule == "Pegasos":
        return SGDClassifier(alpha=rate(rule, d), fit_intercept=False, **options)
    if rule == "logistic":
        return SGDClassifier("log_loss", **constant, **options)
    return SGDRegressor(**constant, **options)


def close(mine, other):
    assert np.linalg.norm(mine - other) < 0.1 * np.linalg.norm(other)


def against_partial_fit(rule):
    (X, y), (trainer, options) = problem(rule, 100, 2), ours(rule, 2)
    classes = {} if rule == "regression" else {"classes": [-1, 1]}

    def each_row():
        model, history = theirs(rule, 2), []
        for i in np.arange(1000) % 100:
            history.append(
                model.partial_fit(X[i : i + 1], y[i : i + 1], **classes).coef_.ravel().copy()
            )
        return history[-1]

    return (
        lambda: trainer(X, y, order="cyclic", epochs=10, **options).weights[-1],
        each_row,
        close if rule == "Pegasos" else same,
    )


def against_loop(rule, n, d, steps, kind="noisy"):
    (X, y), (trainer, options) = problem(rule, n, d, kind), ours(rule, d)
    return (
        lambda: trainer(X, y, order="cyclic", max_iter=steps, **options).weights[1:],
        lambda: getattr(plain, rule.lower())(X, y, rate(rule, d), steps),
        same,
    )


for rule in RULES:
    races.add(
        f"every step's weights, 100 × 2, 1000 visits: {rule}",
        "`partial_fit`",
        against_partial_fit,
        rule,
    )
for rule in RULES:
    steps = 1000
    races.add(
        f"every step's weights, 100 × 2, {steps} steps: {rule}",
        "plain loop",
        against_loop,
        rule,
        100,
        2,
        steps,
    )


def to_convergence(n, d):
    X, y = data(n, d, "clean")
    passes = len(edulin.train_perceptron(X, y, order="cyclic").updates_per_epoch)
    return (
        lambda: edulin.train_perceptron(X, y, order="cyclic").w,
        lambda: theirs("perceptron", d, max_iter=passes).fit(X, y).coef_[0],
        same,
    )


races.add("perceptron to convergence, 100 × 2", "`Perceptron.fit`", to_convergence, 100, 2)
races.add(
    "perceptron to convergence, 100,000 × 100", "`Perceptron.fit`", to_convergence, 100_000, 100
)


def batch(rule):
    X, y = problem(rule, 100, 2)
    trainer = getattr(edulin, f"train_{rule}")

    def with_mlxtend():
        start = {"eta": 0.001, "epochs": 1000, "minibatches": 1}
        model = (
            LogisticRegression(**start) if rule == "logistic" else LinearRegression("sgd", **start)
        )
        model.w_, model.b_, model.cost_ = np.zeros((2, 1)), np.zeros(1), []
        return model.fit(
            X, (y > 0).astype(int) if rule == "logistic" else y, init_params=False
        ).w_.ravel()

    return lambda: trainer(X, y, lr=0.001).w, with_mlxtend, same


for rule in ("logistic", "regression"):
    races.add(f"batch descent, 100 × 2, 1000 steps: {rule}", "mlxtend", batch, rule)


def repeated(rule, d):
    (X, y), (trainer, options) = problem(rule, 100, d), ours(rule, d)

    def in_a_loop():
        models = (theirs(rule, d, max_iter=10, shuffle=True, random_state=k) for k in range(1000))
        return np.mean([model.fit(X, y).coef_.ravel() for model in models], axis=0)

    return (
        lambda: edulin.repeat(
            trainer, X, y, 1000, order="shuffle", epochs=10, seed=0, **options
        ).w.mean(axis=0),
        in_a_loop,
        close,
    )


for d in (2, 20):
    for rule in RULES:
        races.add(
            f"1000 runs of 10 passes, 100 × 2 or 20: {rule}, {d}",
            "loop over `fit`",
            repeated,
            rule,
            d,
        )


def to_the_same_objective():
    X, y = data(100_000, 100)

    def no_worse(mine, other):
        assert mine.loss(X, y, 1e-4) <= edulin.Model(
            other.coef_[0], other.intercept_[0], "hinge"
        ).loss(X, y, 1e-4)

    return (
        lambda: edulin.train_svm(X, y, 1e-4, lr=0.3, batch_size=256, epochs=1, seed=0),
        lambda: SGDClassifier(random_state=0).fit(X, y),
        no_worse,
    )


races.add(
    "its default objective by mini-batches, 100,000 × 100",
    "`SGDClassifier`",
    to_the_same_objective,
)


def long_run(rule, d):
    (X, y), (trainer, options) = problem(rule, 100_000, d), ours(rule, d)

    def alike(mine, other):
        model = edulin.Model(other.coef_.ravel(), other.intercept_[0], mine.rule)
        assert abs(mine.score(X, y) - model.score(X, y)) < 0.08

    return (
        lambda: trainer(X, y, order="shuffle", epochs=10, seed=0, **options),
        lambda: theirs(rule, d, max_iter=10, shuffle=True, random_state=0).fit(X, y),
        alike,
    )


for d in (20, 100):
    for rule in RULES:
        races.add(
            f"10 one-row passes, 100,000 × 20 or 100, with `fast`: {rule}, {d}",
            "scikit-learn's `fit`",
            long_run,
            rule,
            d,
        )

for n, d, kind in (
    (1000, 50, "noisy"),
    (20_000, 784, "noisy"),
    (20_000, 784, "clean"),
):
    for rule in RULES:
        steps = max(n, 5000)
        races.add(
            f"every step's weights, {n:,} × {d}: {rule}, {kind}",
            "plain loop",
            against_loop,
            rule,
            n,
            d,
            steps,
            kind,
        )


def without_numba(rule):
    ours, theirs, alike = long_run(rule, 20)

    def on_numpy():
        with mock.patch("edulin.kernels._compiled", lambda: None):
            return ours()

    return on_numpy, theirs, alike


@cache
def bag_of_words():
    texts, topics = edulin.text.load_topics(corpus())
    X = edulin.text.BagOfWords().fit_transform(texts)
    rows = np.arange(100_000) % len(texts)
    return X[rows], np.where(np.isin(topics, np.unique(topics)[::2]), 1.0, -1.0)[rows]


def on_words(rule):
    (X, y), (trainer, options) = bag_of_words(), ours(rule, 1)

    def alike(mine, other):
        model = edulin.Model(other.coef_.ravel(), other.intercept_[0], mine.rule)
        assert mine.score(X, y) > model.score(X, y) - 0.08

    return (
        lambda: trainer(X, y, order="shuffle", epochs=10, seed=0, **options),
        lambda: theirs(rule, 1, max_iter=10, shuffle=True, random_state=0).fit(X, y),
        alike,
    )


def five_classes(rule, d):
    """scikit-learn has neither rule, and trains each class against the rest."""
    X = data(100_000, d)[0]
    y = (X[:, :5] + 0.5 * X[::-1, :5]).argmax(axis=1)
    trainer = edulin.train_softmax_sgd if rule == "logistic" else edulin.train_multiclass_perceptron

    def alike(mine, other):
        assert mine.score(X, y) > other.score(X, y) - 0.08

    return (
        lambda: trainer(X, y, rate(rule, d), order="shuffle", epochs=10, seed=0),
        lambda: theirs(rule, d, max_iter=10, shuffle=True, random_state=0).fit(X, y),
        alike,
    )


def as_a_process(on_texts):
    if on_texts:
        sparse.save_npz(
            path := Path(scratch.name, "words.npz"), bag_of_words()[0], compressed=False
        )
        start = f"import scipy.sparse; X = scipy.sparse.load_npz({str(path)!r});"
        start += "y = X.indices[X.indptr[:-1]] % 2;"
    else:
        start = "import numpy; X = numpy.random.default_rng(0).normal(size=(100_000, 100));"
        start += "y = X[:, 0] > 0;"
    mine = "import edulin; m = edulin.train_logistic_sgd(X, y, 0.002, order='shuffle', epochs=10);"
    other = (
        "from sklearn.linear_model import SGDClassifier as C;"
        "m = C('log_loss', learning_rate='constant', eta0=0.002, max_iter=10, tol=None).fit(X, y);"
    )

    def score(code):
        program = f"{start}{code} print(m.score(X, y))"
        return lambda: float(subprocess.check_output([sys.executable, "-c", program]))

    return score(mine), score(other), close


for rule in RULES:
    races.add(
        f"10 one-row passes, 100,000 × 20, numpy alone: {rule}",
        "scikit-learn's `fit`",
        without_numba,
        rule,
    )
for rule in RULES:
    races.add(
        f"10 passes, 100,000 texts, with `fast`: {rule}", "scikit-learn's `fit`", on_words, rule
    )
for rule in RULES[:2]:
    work = f"10 passes, 100,000 × 20, 5 classes: {rule}"
    races.add(work, "scikit-learn's `fit`", five_classes, rule, 20)
races.add(
    "10 passes, 100,000 × 100, as a process that compiles", "scikit-learn", as_a_process, False
)
races.add(
    "10 passes, 100,000 texts, as a process that compiles", "scikit-learn", as_a_process, True
)


def imports():
    def importing(module):
        return lambda: subprocess.run([sys.executable, "-c", f"import {module}"]).returncode

    def both_worked(*codes):
        assert codes == (0, 0)

    return importing("edulin"), importing("sklearn.linear_model"), both_worked


races.add("`import edulin`, as a whole process", "`sklearn.linear_model`", imports)
test_race = races.as_test()
