"""`sample_weight`, `l1`, thresholds and ROC curves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import METHODS, PULLS, may_fail, noisy, seeds

import edulin
from edulin import metrics
from edulin.exact import SOLVERS
from edulin.features import Kernel

X, y = noisy(40)
COUNTS = np.arange(40) % 4


def test_known_answers():
    model = edulin.solve_regression([0, 1, 2], [0, 1, 0], sample_weight=[1, 1, 4])
    assert_allclose([*model.w, model.b], [-1 / 7, 8 / 21])
    lasso = edulin.solve_regression(
        [[1, 1], [2, -1], [3, -1], [4, 1]], [2.1, 3.9, 5.9, 8.1], l1=0.5
    )
    assert_allclose([*lasso.w, lasso.b], [1.6, 0, 1])
    assert metrics.auc([0, 0, 1, 1, 1], [0.1, 0.4, 0.4, 0.35, 0.8]) == 0.75


@pytest.mark.parametrize(
    "trainer", [edulin.train_logistic, edulin.train_regression, edulin.train_softmax]
)
def test_whole_weights_are_repeated_rows_in_a_summed_step(trainer):
    weighted = trainer(X, y, 0.002, max_iter=20, sample_weight=COUNTS)
    repeated = trainer(X.repeat(COUNTS, axis=0), y.repeat(COUNTS), 0.002, max_iter=20)
    assert_allclose(weighted.weights, repeated.weights, atol=1e-14)
    assert weighted.losses[-1] == pytest.approx(repeated.losses[-1] * 60 / 40)
    assert weighted.loss(X, y, sample_weight=COUNTS) == pytest.approx(weighted.losses[-1])


@may_fail
@pytest.mark.parametrize("trainer", [t for t, method in METHODS.items() if method.step != "pass"])
@pytest.mark.parametrize("sparse", [False, True])
def test_a_weight_multiplies_the_pull(request, trainer, sparse):
    form = request.getfixturevalue("csr")(X) if sparse else X
    options = {"lr": 0.02, "max_iter": 150, "sample_weight": COUNTS}
    runs = edulin.repeat(trainer, form, y, 50, seed=0, **options)
    for trace in (trainer(form, y, seed=0, **options), runs[7]):
        w, b = np.zeros(3), 0
        for i in trace.rows:
            pull = COUNTS[i] * PULLS[trace.rule.name](X[i] @ w + b, y[i])
            w, b = w + 0.02 * pull * X[i], b + 0.02 * pull
        assert_allclose([*trace.w, trace.b], [*w, b], atol=1e-12)
    assert "weight times" in trace.explain(1) and edulin.check(trace, trace.weights, trace.biases)


def test_a_perceptron_ignores_a_row_of_weight_0():
    trace = edulin.train_perceptron([1, 2, 3, 4], [0, 0, 1, 0], sample_weight=[1, 1, 1, 0], seed=0)
    assert trace.converged and trace.update_counts[3] == 0


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("features", [None, Kernel(gamma=0.3)])
def test_whole_weights_are_repeated_rows_in_a_solver(solver, features):
    weighted = solver(X, y, 0.015, sample_weight=COUNTS, features=features)
    repeated = solver(X.repeat(COUNTS, axis=0), y.repeat(COUNTS), 0.01, features=features)
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("d", [3, 60])
def test_a_weight_of_0_is_a_dropped_row(solver, d):
    separable = solver is edulin.solve_svm
    d = d if separable or solver is edulin.solve_regression else 2
    X, y = edulin.datasets.separable(40, d, seed=0) if separable else noisy(40, d, seed=3)
    X, kept = np.c_[X, np.where(COUNTS > 0, 7, np.arange(40))], COUNTS > 0
    y = np.where(kept, y, -y)
    weighted, dropped = solver(X, y, sample_weight=kept), solver(X[kept], y[kept])
    assert_allclose(np.append(weighted.w, weighted.b), np.append(dropped.w, dropped.b), atol=1e-7)


def test_weights_are_scikit_learns():
    models = pytest.importorskip("sklearn.linear_model")
    X, y = noisy(200)
    y[:60] = 1
    peer = models.LogisticRegression(class_weight="balanced", tol=1e-12).fit(X, y)
    assert_allclose(
        edulin.solve_logistic(X, y, 1 / 200, sample_weight="balanced").w, peer.coef_[0], atol=1e-6
    )
    c = np.random.default_rng(0).uniform(0.1, 3, 200)
    for kernel, features in (("linear", None), ("rbf", Kernel())):
        svc = pytest.importorskip("sklearn.svm").SVC(kernel=kernel, tol=1e-8).fit(X, y, c)
        svm = edulin.solve_svm(X, y, 1 / 200, sample_weight=c, features=features)
        assert_allclose(svm.decision_function(X), svc.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("trainer", [t for t, method in METHODS.items() if method.step != "update"])
@pytest.mark.parametrize("size", [1e-3, 1, 1e3])
def test_picked_runs_reach_the_weighted_optimum(trainer, size):
    X, y = noisy(500)
    c = size * np.where(y > 0, 20, 1) * (np.arange(500) % 10 > 0)
    trace = trainer(X, y, sample_weight=c, seed=0)
    (solver,) = (solver for solver, method in SOLVERS.items() if method.rule is trace.rule)
    best = solver(X, y, 1e-9 * size, sample_weight=c).loss(X, y, sample_weight=c)
    assert (
        trace.loss(X, y, sample_weight=c)
        < 1.05 * best
        < solver(X, y, 1e-9).loss(X, y, sample_weight=c)
    )


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "negative at row 1"),
        ([1, np.nan, 1], "missing value.*row 1"),
        ([0, 0, 0], "0 for every row"),
        ([1, 1], "3 rows but sample_weight has 2"),
        (2, "one number for each row"),
        ("even", "'balanced'"),
        ("balanced", "regression has none"),
    ],
)
def test_bad_weights(weights, message):
    for fit in (edulin.train_regression, edulin.solve_regression):
        with pytest.raises(ValueError, match=message):
            fit([1, 2, 3], [1, 2, 4], sample_weight=weights)


@pytest.mark.parametrize("solver", [edulin.solve_regression, edulin.solve_logistic])
@given(
    seeds,
    st.integers(1, 250),
    st.sampled_from([1e-3, 0.03, 1]),
    st.sampled_from([0, 0.1]),
    st.booleans(),
    st.booleans(),
)
def test_the_lassos_optimality_conditions(solver, seed, d, l1, lam, bias, sparse):
    X, y = noisy(40, d, seed)
    X = np.c_[X * (X > -0.5) + 0.5 * X[:, :1], X[:, 0], X[:, 0], np.full(40, 3.0)] * np.geomspace(
        0.3, 3, d + 3
    )
    form = pytest.importorskip("scipy.sparse").csr_array(X) if sparse else X
    model = solver(form, y, lam, l1=l1, fit_intercept=bias)
    in_w, in_b = model.gradient(X, y, lam)
    used = model.w != 0
    assert_allclose(in_w[used], -l1 * np.sign(model.w[used]), atol=1e-8)
    assert (abs(in_w[~used]) <= l1 + 1e-8).all() and abs(in_b * bias) < 1e-8


def test_the_lasso_is_scikit_learns():
    models = pytest.importorskip("sklearn.linear_model")
    X, y = noisy(200, 30, classes=False)
    peer = models.ElasticNet(0.5, l1_ratio=0.8, tol=1e-13).fit(X + 100, y)
    model = edulin.solve_regression(X + 100, y, 0.1, l1=0.4)
    assert_allclose([*model.w, model.b], [*peer.coef_, peer.intercept_], atol=1e-8)
    assert_array_equal(model.w == 0, peer.coef_ == 0)
    trace = edulin.solve_logistic(X, y > 0, l1=0.02)
    assert trace.losses[-1] == pytest.approx(trace.loss(X, y > 0, l1=0.02)) and trace.explain(1)


def test_thresholds():
    model = edulin.Model([1], 0, "logistic", classes=["no", "yes"])
    x = np.log([1 / 9, 1, 3, 9])
    assert model.predict(x, threshold=0.8).tolist() == ["no", "no", "no", "yes"]
    assert_array_equal(model.predict(x, threshold=0.5), model.predict(x))
    for bad, threshold, message in (
        (model, 2, "0 to 1"),
        (edulin.Model([1], 0, "hinge"), 0.5, "no probabilities"),
    ):
        with pytest.raises(ValueError, match=message):
            bad.predict(x, threshold=threshold)


@given(seeds)
def test_roc_at_tied_scores(seed):
    rng = np.random.default_rng(seed)
    truth, scores = np.append([0, 1], rng.integers(2, size=20)), rng.integers(5, size=22)
    gaps = scores[truth == 1, None] - scores[truth == 0]
    assert metrics.auc(np.array(["no", "yes"])[truth], scores) == pytest.approx(
        np.mean(np.sign(gaps) + 1) / 2
    )
    theirs = pytest.importorskip("sklearn.metrics").roc_curve(
        truth, scores, drop_intermediate=False
    )
    assert_allclose(metrics.roc_curve(truth, scores), theirs)


def test_roc_needs_two_classes():
    with pytest.raises(ValueError, match="needs two classes"):
        metrics.auc([1, 1], [0.2, 0.3])


def test_a_lassos_objective_counts_its_penalty():
    X, y = edulin.datasets.two_clouds(seed=0)
    trace = edulin.solve_logistic(X, y, l1=0.05)
    loss = np.log1p(np.exp(-y * (X @ trace.w + trace.b))).mean()
    assert trace.losses[-1] == pytest.approx(loss + 0.05 * abs(trace.w).sum())
