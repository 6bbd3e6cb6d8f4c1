"""Calls with no options, beside the obvious scikit-learn or pandas call, on few rows and on many.

The columns are correlated and of uneven scales. The two sides need not take the same steps here.
"""

from functools import cache

import numpy as np
import pandas
from harness import Races, same
from sklearn import linear_model, metrics, model_selection, preprocessing
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

import edulin
from edulin import features

races = Races()


@cache
def table(n):
    """X, a quantity, two classes and five."""
    rng = np.random.default_rng(7)
    causes = rng.normal(size=(n, 8))
    X = causes @ (np.eye(8) + 0.2 * rng.normal(size=(8, 8))) * np.geomspace(0.3, 3, 8) + 1
    scores = causes @ rng.normal(size=(8, 5)) + rng.normal(size=(n, 5))
    return X, scores[:, 0], np.where(scores[:, 0] > 0, "yes", "no"), scores.argmax(axis=1)


def training(trainer, peer, target, n):
    X, y = table(n)[0], table(n)[target]

    def as_good(mine, other):
        best = mine.pocket() if "perceptron" in mine.rule.name else mine
        assert best.score(X, y) > other.score(X, y) - 0.02

    return lambda: trainer(X, y, seed=0), lambda: peer.fit(X, y), as_good


def predicting(n):
    X, _, _, y = table(n)
    peer = linear_model.LogisticRegression().fit(X, y)
    model = edulin.Model(peer.coef_, peer.intercept_, "softmax", classes=peer.classes_)
    return lambda: model.predict(X), lambda: peer.predict(X), same


def scoring(ours, theirs, n):
    X, _, y, _ = table(n)
    guess = np.where(X[:, 0] > 1, "yes", "no") if ours is edulin.metrics.accuracy else X[:, 0]
    return lambda: ours(y, guess), lambda: theirs(y, guess), same


def splitting(n):
    X, _, _, y = table(n)
    return (
        lambda: np.bincount(edulin.datasets.train_test_split(X, y, stratify=True)[3]),
        lambda: np.bincount(model_selection.train_test_split(X, y, stratify=y)[3]),
        lambda mine, other: np.testing.assert_allclose(mine, other, atol=1),
    )


def mapping(ours, theirs, n):
    return lambda: ours.fit_transform(table(n)[0]), lambda: theirs.fit_transform(table(n)[0]), same


def categories(n):
    X, _, two, five = table(n)
    frame = pandas.DataFrame({"x": X[:, 0], "two": two, "five": np.array(list("abcde"))[five]})
    return (
        lambda: features.Columns().fit_transform(frame),
        lambda: pandas.get_dummies(frame).to_numpy(float),
        same,
    )


def words(n):
    numbers = np.random.default_rng(7).zipf(1.3, (n, 10)) % 9000
    texts = [" ".join(f"w{number}" for number in row) for row in numbers]
    return (
        lambda: edulin.text.BagOfWords().fit_transform(texts),
        lambda: TfidfVectorizer().fit_transform(texts),
        lambda mine, other: same(abs(mine - other).max(), 0),
    )


def kernel_ridge(n):
    X, y, *_ = table(n)
    options = {"features": features.Kernel("rbf", gamma=0.05), "fit_intercept": False}
    return (
        lambda: edulin.solve_regression(X, y, 1 / n, **options),
        lambda: KernelRidge(kernel="rbf", gamma=0.05).fit(X, y),
        lambda mine, other: same(mine.predict(X), other.predict(X)),
    )


SEED = {"random_state": 0}
TRAINERS = [
    ("batch trainers", edulin.train_regression, linear_model.LinearRegression(), 1),
    ("batch trainers", edulin.train_logistic, linear_model.LogisticRegression(), 2),
    ("batch trainers", edulin.train_softmax, linear_model.LogisticRegression(), 3),
    ("one-row trainers", edulin.train_regression_sgd, linear_model.SGDRegressor(**SEED), 1),
    (
        "one-row trainers",
        edulin.train_logistic_sgd,
        linear_model.SGDClassifier("log_loss", **SEED),
        2,
    ),
    ("one-row trainers", edulin.train_svm, linear_model.SGDClassifier(**SEED), 2),
    (
        "one-row trainers",
        edulin.train_softmax_sgd,
        linear_model.SGDClassifier("log_loss", **SEED),
        3,
    ),
    ("perceptrons on noisy rows", edulin.train_perceptron, linear_model.Perceptron(), 2),
    ("perceptrons on noisy rows", edulin.train_multiclass_perceptron, linear_model.Perceptron(), 3),
]
OTHERS = [
    ("`predict`", "`predict`", predicting),
    ("`accuracy`", "`accuracy_score`", scoring, edulin.metrics.accuracy, metrics.accuracy_score),
    ("`auc`", "`roc_auc_score`", scoring, edulin.metrics.auc, metrics.roc_auc_score),
    ("`train_test_split`", "`train_test_split`", splitting),
    (
        "`Polynomial`",
        "`PolynomialFeatures`",
        mapping,
        features.Polynomial(2),
        preprocessing.PolynomialFeatures(2, include_bias=False),
    ),
    (
        "`Standardize`",
        "`StandardScaler`",
        mapping,
        features.Standardize(),
        preprocessing.StandardScaler(),
    ),
    ("`Columns`", "`get_dummies`", categories),
    ("`BagOfWords`", "`TfidfVectorizer`", words),
]
for n in (300, 100_000):
    for kind, trainer, *rest in TRAINERS:
        races.add(
            f"{kind}, {n:,} × 8: {trainer.__name__}", "its `fit`", training, trainer, *rest, n
        )
    for work, peer, *setup in OTHERS:
        races.add(f"{work}, 300 or 100,000 rows: {n}", peer, *setup, n)
for n in (300, 4000):
    races.add(f"kernel ridge, 300 or 4,000 rows: {n}", "`KernelRidge`", kernel_ridge, n)
test_race = races.as_test()
