"""Published answers on the courses' own files, and on public news corpora."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import may_fail

import edulin
from edulin import load_table, repeat, text, train_perceptron
from edulin.cli.topics import classifiers
from edulin.features import Kernel, Polynomial


@pytest.fixture
def load(course):
    def load(name, **options):
        table = load_table(course / name, **options)
        return table.X, table.y

    return load


def test_lin_perceptron(load):
    data = load("lin_mlf/hw1_15_train.dat")
    trace = train_perceptron(*data, order="cyclic")
    assert (trace.steps, trace.rows[-1], trace.b) == (45, 135, -3)
    assert_allclose(trace.w, [3.0841436, -1.583081, 2.391305, 4.5287635])
    assert train_perceptron(*data, order="first").steps == 60
    assert train_perceptron(*data, order="cyclic", ties="positive").steps == 41
    assert (
        abs(repeat(train_perceptron, *data, 2000, order="shuffle_once", seed=0).steps.mean() - 40)
        < 1
    )


@may_fail
@pytest.mark.parametrize(("updates", "error"), [(50, 0.131), (100, 0.114)])
def test_lin_pocket(load, updates, error):
    runs = repeat(
        train_perceptron,
        *load("lin_mlf/hw1_18_train.dat"),
        2000,
        order="shuffle_once",
        max_iter=updates,
        seed=0,
    )
    assert abs(runs.pocket().error_rate(*load("lin_mlf/hw1_18_test.dat")).mean() - error) < 0.004


def test_lin_logistic(load):
    train, test = load("lin_mlf/hw3_train.dat"), load("lin_mlf/hw3_test.dat")
    runs = edulin.sweep(
        edulin.train_logistic, *train, lr=[0.001, 0.01], reduction="mean", max_iter=2000
    )
    assert_allclose(runs.error_rate(*test), [0.475, 0.220])
    assert (
        edulin.train_logistic_sgd(*train, 0.001, order="cyclic", max_iter=2000).error_rate(*test)
        == 0.473
    )


@pytest.mark.parametrize(("ones", "errors"), [(True, [0.055, 0.052]), (False, [0.035, 0.024])])
def test_lin_ridge(load, ones, errors):
    sets = [load(f"lin_mlf/hw4_{name}.dat") for name in ("train", "test")]
    sets = [(np.c_[np.ones(len(X)), X] if ones else X, y) for X, y in sets]
    model = edulin.solve_regression(*sets[0], 11.26 / 200, fit_intercept=not ones)
    assert [model.error_rate(*data) for data in sets] == errors


def test_ng_regression(load):
    trace = edulin.train_regression(
        *load("ng_coursera/ex1data1.txt"), 0.01, reduction="mean", max_iter=1500
    )
    assert_allclose(
        [*trace.losses[[0, -1]], trace.b, *trace.w],
        [32.07273388, 4.48338826, -3.63029144, 1.16636235],
    )
    assert_allclose(
        edulin.solve_regression(*load("ng_coursera/ex1data2.txt")).predict([[1650, 3]]),
        293081.464335,
    )


def test_ng_logistic(load):
    data = load("ng_coursera/ex2data1.txt")
    trace = edulin.solve_logistic(*data)
    assert_allclose(
        [trace.b, *trace.w, trace.losses[-1]], [-25.16133357, 0.20623171, 0.2014716, 0.2034977]
    )
    assert trace.score(*data) == 0.89
    X, y = load("ng_coursera/ex2data2.txt")
    X = np.column_stack(
        [X[:, 0] ** (k - j) * X[:, 1] ** j for k in range(1, 7) for j in range(k + 1)]
    )
    trace = edulin.solve_logistic(X, y, 1 / 118)
    assert_allclose([trace.losses[-1], 118 * trace.score(X, y)], [0.52900273, 98])


@pytest.mark.parametrize("name", ["watermelon3_0a_Ch.txt", "watermelon3_0_Ch.csv"])
def test_watermelon(load, name):
    trace = edulin.solve_logistic(*load(f"watermelon/{name}", columns=["密度", "含糖率"]))
    assert_allclose([trace.b, *trace.w], [-4.42886451, 3.15832966, 12.52119579])


def test_raschka(load):
    X, y = load("iris/iris.data", columns=[0, 2])
    trace = train_perceptron(X[:100], y[:100], 0.2, order="cyclic")
    assert trace.updates_per_epoch.tolist() == [2, 2, 3, 2, 1, 0]
    assert_allclose([trace.b, *trace.w], [-0.4, -0.68, 1.82])


@pytest.mark.parametrize("name", ["Filip", "Longley", "NoInt1", "Norris", "Pontius", "Wampler1"])
def test_nist(course, load, name):
    path = f"nist_strd/{name}.dat"
    certified = list(
        map(float, re.findall(r"^ +B\d+ +(\S+) +\S+\s*$", (course / path).read_text(), re.M))
    )
    X, y = load(path, target=0, skip=60)
    bias = name != "NoInt1"
    X = X if name == "Longley" else X ** np.arange(1, len(certified) + 1 - bias)
    model = edulin.solve_regression(X, y, fit_intercept=bias)
    assert_allclose([model.b] * bias + [*model.w], certified, rtol=1e-6)


def test_heart(load):
    data, lam = load("libsvm/heart_scale"), 1 / 270
    exact = edulin.solve_svm(*data, lam)
    assert_allclose(
        [270 * exact.loss(*data, lam), 270 * exact.score(*data)], [92.4734, 229], atol=5e-5
    )
    assert_allclose(edulin.solve_svm(*data, lam, fit_intercept=False).loss(*data, lam), 0.35740103)
    assert (
        edulin.train_svm(*data, lam, fit_intercept=False, max_iter=50_000, seed=0).loss(*data, lam)
        < 0.37
    )


def accuracies(train, test, **options):
    pytest.importorskip("scipy")
    bag = text.BagOfWords(**options)
    models = classifiers(bag.fit_transform(train[0]), train[1], seed=0).values()
    return np.round([model.score(bag.transform(test[0]), test[1]) for model in models], 3)


def test_two_segmented_topics(course):
    texts, y = text.load_topics(course / "news_nlpcc2017/test.word", keep=["tech", "history"])
    found = accuracies(
        (texts[:3000], y[:3000]),
        (texts[-1000:], y[-1000:]),
        stop_words=course / "stop_words/stopwords.txt",
    )
    assert (found >= [0.903, 0.947, 0.921]).all()


def test_two_unsegmented_topics(course):
    train, dev, test = (
        text.load_topics(course / f"news_tnews/{name}.json", keep=["news_tech", "news_culture"])
        for name in ("train_few_all", "dev_few_all", "test_public")
    )
    assert (
        accuracies((train[0] + dev[0], np.append(train[1], dev[1])), test) >= [0.795, 0.81, 0.795]
    ).all()


@pytest.mark.slow
def test_eighteen_topics(course):
    pytest.importorskip("scipy")
    (texts, y), bag = text.load_topics(course / "news_nlpcc2017/test.word"), text.BagOfWords()
    model = edulin.one_vs_rest(
        edulin.train_svm, bag.fit_transform(texts[:27_000]), y[:27_000], seed=0
    )
    assert len(texts) == 36_000 and model.score(bag.transform(texts[27_000:]), y[27_000:]) >= 0.735


def test_ng_curved_boundary(load):
    data = load("ng_coursera/ex2data2.txt")
    trace = edulin.solve_logistic(*data, 1 / 118, features=Polynomial(6))
    assert_allclose([trace.losses[-1], 118 * trace.score(*data)], [0.52900273, 98])
    svm = edulin.solve_svm(*data, 1 / 118, features=Kernel("rbf", gamma=1))
    assert_allclose([len(svm.support), svm.b, 118 * svm.score(*data)], [85, -2.0352, 96], atol=1e-4)


def test_iris_by_softmax(load):
    data = load("iris/iris.data")
    trace = edulin.solve_softmax(*data, 1 / 150)
    assert_allclose([trace.losses[-1], 150 * trace.score(*data)], [0.1926939, 146], atol=1e-7)


def test_lin_cross_validation(load):
    X, y = load("lin_mlf/hw4_train.dat")
    result = edulin.cross_validate(
        edulin.solve_regression,
        np.c_[np.ones(200), X],
        y,
        shuffle=False,
        error=edulin.Model.error_rate,
        lam=10.0 ** np.arange(2, -11, -1) / 160,
        fit_intercept=False,
    )
    assert_allclose(result.errors.mean(axis=1), [0.29, 0.06, *[0.035] * 8, 0.03, 0.05, 0.05])
    assert result.best == {"lam": 1e-8 / 160}
