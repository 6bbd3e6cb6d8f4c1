"""Softmax, the multiclass perceptron, and one against the rest."""

import csv
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import may_fail, noisy, seeds

import edulin
from edulin import rules, train_multiclass_perceptron

TRAINERS = [edulin.train_softmax, edulin.train_softmax_sgd, train_multiclass_perceptron]


def overlapping(n=60, d=3, classes=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    y = (X @ rng.normal(size=(d, classes)) + rng.normal(size=(n, classes))).argmax(axis=1)
    y[:classes] = np.arange(classes)
    return X, y


@pytest.mark.parametrize("rule", [rules.softmax, rules.multiclass_perceptron])
@given(seeds, st.integers(2, 5))
def test_pull_is_minus_the_slope_of_the_loss(rule, seed, classes):
    s, y, steps = (
        5 * np.random.default_rng(seed).normal(size=classes),
        np.eye(classes)[0],
        1e-7 * np.eye(classes),
    )
    slope = (rule.loss(s + steps, y) - rule.loss(s - steps, y)) / 2e-7
    assert_allclose(rule.pull(s, y), -slope, atol=1e-6)


def test_large_scores_do_not_overflow():
    model = edulin.Model([[1e4], [0], [-1e4]], [0, 0, 0], "softmax")
    assert model.predict_proba([1, -1]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert (model.loss([1], [0]), model.loss([1], [2])) == (0, 2e4)


@may_fail
@given(seeds, st.sampled_from([0, 0.3]), st.sampled_from([1, 4, None]), st.booleans())
def test_each_softmax_step_is_the_plain_rule(seed, lam, size, sparse):
    X, y = overlapping(20, seed=seed)
    X[X < 0] = 0
    form = pytest.importorskip("scipy.sparse").csr_array(X) if sparse else X
    if size:
        trace = edulin.train_softmax_sgd(
            form, y, 0.1, lam=lam, batch_size=size, max_iter=99, seed=seed
        )
    else:
        trace = edulin.train_softmax(form, y, 0.1, lam=lam, reduction="mean", max_iter=99)
    W, b = np.zeros((4, 3)), np.zeros(4)
    for k in range(99):
        rows = np.atleast_1d(trace.rows[k]) if size else range(20)
        errors = [np.eye(4)[y[i]] - np.exp(W @ X[i] + b) / np.exp(W @ X[i] + b).sum() for i in rows]
        W = (1 - 0.1 * lam) * W + 0.1 * np.mean(
            [np.outer(e, X[i]) for e, i in zip(errors, rows, strict=True)], axis=0
        )
        b = b + 0.1 * np.mean(errors, axis=0)
        assert_allclose(np.c_[trace.weights[k + 1], trace.biases[k + 1]], np.c_[W, b], atol=1e-12)
    assert_allclose(trace.averaged().w, trace.weights[1:].mean(axis=0), atol=1e-12)


def test_the_multiclass_perceptrons_known_answer():
    trace = train_multiclass_perceptron([[1, 0], [0, 1], [-1, -1]], [0, 1, 2], order="cyclic")
    assert (trace.steps, trace.w.tolist(), trace.b.tolist()) == (
        3,
        [[2, 0], [-1, 1], [-1, -1]],
        [-1, 0, 1],
    )
    assert trace.update_counts.tolist() == [1, 1, 1]
    assert (
        "w <- ((1, 0), (-1, 0), (0, 0)) + 1*(-1, 1, 0)*(0, 1) = ((1, -1), (-1, 1), (0, 0))"
        in trace.explain(2)
    )


@may_fail
@given(seeds, st.sampled_from(["1", "0.1", "0.07"]), st.booleans())
def test_the_multiclass_perceptron_agrees_with_fractions(seed, lr, sparse):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (7, 2)), [0, 1, 2, *rng.integers(3, size=4)]
    Z, theta, rows = np.c_[X * Fraction(1, 10), np.ones(7, int)], np.zeros((3, 3), object), []
    for i in list(range(7)) * 30:
        s = theta @ Z[i]
        other = max((k for k in range(3) if k != y[i]), key=s.__getitem__)
        if s[y[i]] <= s[other]:
            theta[y[i]] += Fraction(lr) * Z[i]
            theta[other] -= Fraction(lr) * Z[i]
            rows.append(i)
    form = pytest.importorskip("scipy.sparse").csr_array(X / 10) if sparse else X / 10
    trace = train_multiclass_perceptron(form, y, float(lr), order="cyclic", epochs=30)
    assert trace.rows.tolist() == rows
    assert_allclose(np.c_[trace.w, trace.b], theta.astype(float), rtol=1e-9)
    assert trace.predict(X / 10).tolist() == (Z @ theta.T).argmax(axis=1).tolist()


@given(seeds, st.integers(2, 5), st.sampled_from(["random", "cyclic", "shuffle", "first"]))
def test_the_multiclass_perceptron_converges_on_separable_data(seed, classes, order):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, classes))
    top_two = np.sort(X)[:, -2:]
    X = X[top_two[:, 1] - top_two[:, 0] > 0.2]
    trace = train_multiclass_perceptron(X, X.argmax(axis=1), order=order, seed=seed)
    assert trace.converged and trace.score(X, X.argmax(axis=1)) == 1


def test_a_multiclass_perceptron_that_cannot_separate_says_so():
    with pytest.warns(edulin.ConvergenceWarning, match="No line separates.*pocket"):
        train_multiclass_perceptron(*overlapping(), max_iter=50)


@may_fail
@pytest.mark.parametrize("trainer", TRAINERS)
def test_what_is_read_from_a_trace(trainer, tmp_path):
    X, y = overlapping()
    y = np.array(["=a", "b", "c", "d"])[y]
    trace = pickle.loads(pickle.dumps(trainer(X, y, 0.01, max_iter=40, seed=0)))
    assert (trace.weights.shape, trace.biases.shape) == ((41, 4, 3), (41, 4))
    models = [trace.at(k) for k in range(41)]
    wrong = [np.mean(trace.classes[(X @ m.w.T + m.b).argmax(axis=1)] != y) for m in models]
    assert_allclose(trace.error_rates[3:], wrong[3:])
    assert_allclose(trace.losses, [m.loss(X, y) for m in models])
    assert trace.pocket().error_rate(X, y) == trace.error_rates.min()
    assert "the classes, in order, are '=a', 'b'" in str(trace) and "<table" in trace._repr_html_()
    assert trace.explain(-1) and "<th" in trace.pocket()._repr_html_()
    trace.to_csv(tmp_path / "steps.csv")
    with open(tmp_path / "steps.csv", newline="") as file:
        last = list(csv.DictReader(file))[-4:]
    assert [row["class"] for row in last] == ["'=a", "b", "c", "d"]
    assert [float(row["w2"]) for row in last] == trace.weights[-1, :, 1].tolist()


@may_fail
@pytest.mark.parametrize("trainer", TRAINERS)
def test_experiments(trainer):
    X, y = overlapping()
    runs = edulin.repeat(trainer, X, y, 13, lr=0.01, max_iter=30, w_init=np.ones((4, 3)), seed=0)
    assert runs.w.shape == (13, 4, 3) and str(runs)
    assert_array_equal(runs.w[5], trainer(X, y, **runs[5].settings).w)
    assert runs.score(X, y).tolist() == [trace.score(X, y) for trace in runs]
    assert runs.pocket().error_rate(X, y).tolist() == [trace.error_rates.min() for trace in runs]
    rates = edulin.sweep(trainer, X, y, lr=[0.001, 0.01], max_iter=30, b_init=[1, 0, 0, 0])
    assert_allclose(rates.loss(X, y), [trace.losses[-1] for trace in rates])


@pytest.mark.slow
@may_fail
def test_the_pockets_of_many_multiclass_perceptrons():
    runs = edulin.repeat(train_multiclass_perceptron, *overlapping(), 60, max_iter=20, seed=0)
    assert_array_equal(runs.pocket().w, [trace.pocket().w for trace in runs])


@pytest.mark.parametrize("trainer", TRAINERS[:2])
@pytest.mark.parametrize("lam", [None, 0.01])
@pytest.mark.parametrize("form", ["uneven", "sparse"])
def test_picked_settings(request, trainer, lam, form):
    X, y = overlapping(400)
    X = X * [1e-2, 1, 1e3] + [0, 2000, 0]
    X = request.getfixturevalue("csr")(np.c_[X, np.eye(400, 500)]) if form == "sparse" else X
    exact = edulin.solve_softmax(X, y, lam or 1e-9).score(X, y)
    trace = trainer(X, y, lam=lam, seed=0)
    assert trace.converged and trace.score(X, y) > exact - 0.02
    assert_array_equal(trainer(X, y, **trace.settings).w, trace.w)


def test_softmax_of_two_classes_is_logistic_regression():
    X, y = noisy()
    assert_allclose(
        edulin.solve_softmax(X, y).predict_proba(X), edulin.solve_logistic(X, y).predict_proba(X)
    )


def test_softmax_is_scikit_learns():
    X, y = overlapping()
    peer = pytest.importorskip("sklearn.linear_model").LogisticRegression(tol=1e-12).fit(X, y)
    trace = edulin.solve_softmax(X, y, 1 / 60)
    assert_allclose(np.c_[trace.w, trace.b], np.c_[peer.coef_, peer.intercept_], atol=1e-6)
    fitted = edulin.estimators.Classifier(edulin.solve_softmax, lam=1 / 60).fit(X, y)
    assert_allclose(fitted.predict_proba(X), peer.predict_proba(X), atol=1e-6)
    two = edulin.estimators.Classifier(edulin.solve_softmax).fit(X, y > 1)
    assert_allclose(two.coef_[0], edulin.solve_logistic(X, y > 1).w)


def test_softmax_has_no_minimum_where_one_class_stands_apart():
    X, y = overlapping(classes=3)
    with pytest.raises(ValueError, match="separable.*lam=0.01"):
        edulin.solve_softmax(np.vstack([X, X[:5] + 20]), np.append(y, [3] * 5))
    assert abs(edulin.solve_softmax(X, y).gradient(X, y)[0]).max() < 1e-12


def test_one_vs_rest_is_a_model():
    X, y = overlapping()
    model = pickle.loads(
        pickle.dumps(edulin.one_vs_rest(edulin.train_logistic_sgd, X, y, lr=0.02, seed=0))
    )
    own = np.column_stack([trace.predict_proba(X)[:, 1] for trace in model.traces.values()])
    assert_allclose(model.predict_proba(X), own / own.sum(axis=1, keepdims=True))
    assert_allclose(model.predict_proba(X * 1e4).sum(axis=1), 1)
    assert model.error_rate(X, y) == np.mean(model.predict(X) != y)
    each = [trace.loss(X, np.where(y == k, 1, -1), 0.1) for k, trace in model.traces.items()]
    assert model.loss(X, y, 0.1) == pytest.approx(sum(each))
    assert_array_equal(model.averaged().w, [trace.averaged().w for trace in model.traces.values()])
    with pytest.raises(ValueError, match="takes many classes already"):
        edulin.one_vs_rest(edulin.train_softmax, X, y)


def test_the_gradient_against_the_rest_is_each_classs_own():
    X, y = edulin.datasets.clouds(seed=0)
    model = edulin.one_vs_rest(edulin.train_logistic, X, y, lr=0.001, max_iter=3)
    errors = 1 / (1 + np.exp(-(X @ model.w.T + model.b))) - np.eye(3)[y]
    assert_allclose(model.gradient(X, y)[0], errors.T @ X / len(y))
