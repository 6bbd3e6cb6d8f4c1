"""Ordinary data and default settings never give a wrong answer in silence."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import LH, METHODS, SOLVERS, may_fail, noisy

import edulin
from edulin import ConvergenceWarning, theory

PENALISED = [*list(METHODS)[1:], *SOLVERS]


def test_a_column_that_is_constant_up_to_rounding():
    X = [[1, 0.3], [2, 0.1 + 0.2], [3, 0.3], [4, 0.3]]
    model = edulin.solve_regression(X, [1, 2, 3, 4])
    assert_allclose([*model.w, model.b], [1, 0, 0], atol=1e-12)
    assert theory.is_separable(X, [0, 0, 1, 1]) and not theory.is_separable(X, [0, 1, 0, 0])
    assert theory.margin(X, [0, 0, 1, 1]) == pytest.approx(0.5)


@pytest.mark.parametrize("fit", [*METHODS, *SOLVERS])
@pytest.mark.parametrize("sparse", [False, True])
def test_shares_and_their_total(request, fit, sparse):
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 400)
    shares = shares[abs(shares[:, 0] - shares[:, 1]) > 0.05]
    X, gap = np.c_[shares, shares.sum(axis=1)], shares[:, 0] - shares[:, 1]
    assert len(set(X[:, 3])) > 1
    X = request.getfixturevalue("csr")(X) if sparse else X
    y = gap > 0 if (METHODS | SOLVERS)[fit].rule.classifies else gap
    options = {"seed": 0, "standardize": True} if fit in METHODS else {}
    model = fit(X, y, **{"lam": 1e-6} if fit is edulin.solve_logistic else options)
    assert model.score(X[::2], y[::2]) > 0.99 and abs(model.w[3]) < 1e-6


@pytest.mark.parametrize("spread", [30, 1e3, 1e6])
def test_a_column_that_is_barely_more_than_constant_spoils_no_other(spread):
    X, y = noisy(classes=False)
    barely = 1 + spread * 2.2e-16 * np.random.default_rng(1).normal(size=60)
    expected = edulin.solve_regression(X, y).score(X, y)
    assert edulin.solve_regression(np.c_[X, barely], y).score(np.c_[X, barely], y) > expected - 0.01


@pytest.mark.parametrize("trainer", METHODS)
@may_fail
def test_rows_of_zeros_and_no_bias_leave_nothing_to_learn(trainer):
    trace = trainer([[0.0], [0.0]], [1, -1], fit_intercept=False, max_iter=5, seed=0)
    assert (trace.w.tolist(), trace.b) == ([0], 0)


def test_the_weight_of_a_column_of_ones_is_not_penalised():
    X, y = [[1, 1], [1, 2], [1, 3]], [101, 102, 103]
    model = edulin.solve_regression(X, y, lam=1)
    assert_allclose([*model.w, model.b], [101.2, 0.4, 0])
    assert model.loss(X, y, lam=1) == pytest.approx(0.36 / 3 + 0.16 / 2)
    assert_allclose(np.append(*model.gradient(X, y, lam=1)), 0, atol=1e-12)
    assert_allclose(edulin.solve_regression(X, y, lam=1, fit_intercept=False).w, [23, 28], atol=0.3)


@pytest.mark.slow
@may_fail
@pytest.mark.parametrize("fit", PENALISED)
@pytest.mark.parametrize("column", [0, 2, 3])
@pytest.mark.parametrize("lr", [None, 0.01])
def test_a_column_of_ones_is_the_bias_wherever_it_stands(fit, column, lr):
    X, y = noisy()
    ones = np.insert(X + 2, column, 1, axis=1)
    options = {"lam": 0.1} | ({"lr": lr, "seed": 0} if fit in METHODS else {})
    plain, model = fit(X + 2, y, **options), fit(ones, y, **options)
    assert_allclose([*model.w, model.b], [*np.insert(plain.w, column, plain.b), 0])
    assert model.loss(ones, y, 0.1) == pytest.approx(plain.loss(X + 2, y, 0.1))
    if fit in METHODS:
        assert_allclose(fit(ones, y, **model.settings).w, model.w)
        assert_allclose(model.weights[:, column], plain.biases)
        runs = edulin.repeat(fit, ones, y, 12, max_iter=30, **options)
        assert_allclose(
            runs.w[:, column], edulin.repeat(fit, X + 2, y, 12, max_iter=30, **options).b
        )


def test_a_column_of_ones_is_no_part_of_a_margin():
    ones = np.c_[np.ones(3), LH[0]]
    assert theory.margin(ones, LH[1]) == pytest.approx(2**0.5)
    assert_allclose(edulin.solve_svm(ones, LH[1]).w, [-2, 0.5, 0.5])
    assert theory.margin(ones, LH[1], fit_intercept=False) == pytest.approx(2**0.5 / 3)
    assert theory.mistake_bound(ones, LH[1]) == 117
    assert theory.max_stable_lr(ones, lam=5) == pytest.approx(theory.max_stable_lr(LH[0], lam=5))


def test_a_feature_that_only_happened_to_be_one():
    X, y, new = [[1, 1], [1, 2], [1, 3]], [101, 102, 103], [[0, 2], [2, 2]]
    for read in (
        lambda: edulin.solve_regression(X, y).predict(new),
        lambda: edulin.train_regression(X, y).curve(new, [1, 2]),
        lambda: edulin.sweep(edulin.solve_regression, X, y, lam=[0, 1]).score(new, [1, 2]),
        lambda: edulin.one_vs_rest(edulin.solve_svm, X, y, lam=0.1).predict(new),
    ):
        with pytest.raises(ValueError, match="Column 0 .* row 0 it is 0.*fit_intercept=True"):
            read()
    assert_allclose(edulin.solve_regression(X, y, fit_intercept=True).predict(new), [102, 102])


@pytest.mark.parametrize("seed", range(5))
def test_pegasos_with_a_small_lam_goes_on(seed):
    X, y = noisy(1000, 20, seed)
    trace, exact = edulin.train_svm(X, y, 0.001, seed=seed), edulin.solve_svm(X, y, 0.001)
    assert trace.steps > 5000 and trace.converged
    assert trace.loss(X, y, 0.001) < exact.loss(X, y, 0.001) + 0.01
    assert trace.score(X, y) > exact.score(X, y) - 0.02


@pytest.mark.slow
def test_pegasos_that_cannot_get_near_says_so():
    X, y = noisy()
    with pytest.warns(ConvergenceWarning, match="Pegasos.*1,000,000 steps.*standardize=True"):
        edulin.train_svm(X * [1, 1, 50], y, 0.001, seed=0)
    assert edulin.train_svm(X * [1, 1, 50], y, 0.001, standardize=True, seed=0).converged


@pytest.mark.slow
def test_a_test_with_no_budget_runs_until_it_is_met():
    X, y = edulin.datasets.separable(100, seed=0)
    trace = edulin.train_logistic_sgd(X, y, 0.01, order="shuffle", tol=0.01, seed=0)
    moves = np.linalg.norm(np.diff(np.c_[trace.weights, trace.biases][::100], axis=0), axis=1)
    assert trace.steps > 10_000 and moves[-1] < 0.01 <= moves[:-1].min()
    trace = edulin.train_logistic(X, y, 0.001, target_loss=0.02)
    assert trace.steps > 1000 and trace.losses[-1] < 0.02 <= trace.losses[-2]
    runs = edulin.repeat(edulin.train_logistic_sgd, X, y, 12, lr=0.01, order="shuffle", tol=0.02)
    assert runs.converged.all() and runs.steps.min() > 5000


@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (edulin.train_regression_sgd, {"lr": 0.01, "tol": 1e-9}),
        (edulin.train_regression, {"lr": 0.001, "target_loss": 1e-9}),
        (edulin.train_regression, {"target_loss": 1e-9}),
    ],
)
def test_a_test_that_is_never_met_warns(monkeypatch, trainer, options):
    monkeypatch.setattr("edulin.options.budgets.MOST_STEPS", 2000)
    with pytest.warns(ConvergenceWarning, match=f"{list(options)[-1]} was not met"):
        assert not trainer(*noisy(classes=False), seed=0, **options).converged


def test_the_lessons_keep_their_budgets():
    X, y = edulin.datasets.two_clouds(seed=0)
    for seed in range(10):
        assert (
            edulin.train_svm(X - X.mean(axis=0), y, 0.05, fit_intercept=False, seed=seed).steps
            == 5000
        )


def test_an_order_of_your_own_is_averaged_to_its_end():
    averaged = edulin.train_perceptron(*LH, order=[0, 1, 2] * 20).averaged()
    assert_allclose(averaged.w, [73 / 60, 73 / 60])


def test_epochs_repeat_an_order_of_your_own():
    trace = edulin.train_logistic_sgd(*LH, 0.1, order=[2, 0, 1], epochs=20)
    assert trace.rows.tolist() == [2, 0, 1] * 20
    batches = edulin.train_logistic_sgd(*LH, 0.1, order=[[2, 0], [1]], epochs=2).rows
    assert [batch.tolist() for batch in batches] == [[2, 0], [1]] * 2
    perceptron = edulin.train_perceptron(*LH, order=[0, 1, 2], epochs=20)
    assert perceptron.b == -3 and edulin.check(perceptron, perceptron.weights, perceptron.biases)


@may_fail
@pytest.mark.parametrize("trainer", METHODS)
@pytest.mark.parametrize("order", ["random", "shuffle", "shuffle_once", "cyclic"])
@pytest.mark.parametrize("budget", ["epochs", "max_iter"])
def test_no_budget_gives_the_start(trainer, order, budget):
    options = {budget: 0, "w_init": [1, 2]} | (
        {"order": order} if "order" in METHODS[trainer].options else {}
    )
    trace = trainer(*LH, **options)
    assert trace.steps == 0 and "0" in str(trace)
    assert_allclose([trace.w, trace.averaged().w, trace.pocket().w], [[1, 2]] * 3)
    assert_allclose(edulin.repeat(trainer, *LH, 50, **options).w, [[1, 2]] * 50)


def test_the_same_index_in_another_order(pd):
    X, y = pd.DataFrame({"x": [1, 2, 3]}), pd.Series([6, 4, 2], index=[2, 1, 0])
    for call in (
        edulin.solve_regression,
        edulin.train_regression,
        edulin.Model([2], 0, "squared").score,
        edulin.datasets.train_test_split,
        lambda X, y: edulin.one_vs_rest(edulin.train_svm, X, y),
        lambda X, y: edulin.metrics.mean_squared_error(X["x"], y),
    ):
        with pytest.raises(ValueError, match=r"same index in different orders.*y.loc\[X.index\]"):
            call(X, y)
    assert_allclose(edulin.solve_regression(X, y.loc[X.index]).w, [2])
    assert_allclose(edulin.solve_regression(X, y.to_numpy()).w, [-2])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("learning_rate", "lr"),
        ("C", "lam"),
        ("alpha", "lam"),
        ("n_iter", "max_iter"),
        ("random_state", "seed"),
    ],
)
def test_another_librarys_name_for_an_option(theirs, ours):
    calls = [edulin.train_svm, lambda *data, **o: edulin.repeat(edulin.train_svm, *data, 2, **o)]
    for call in calls + [edulin.solve_logistic] * (ours == "lam"):
        with pytest.raises(TypeError, match=f"edulin calls it {ours}"):
            call(*LH, **{theirs: 1})


def test_a_model_shows_its_classes():
    model = edulin.Model([1], 0, "hinge", classes=["no", "yes"])
    assert repr(model) == "Model(w=(1), b=0, rule='hinge', classes=['no', 'yes'])"


@pytest.mark.parametrize("name", ["train_logistic", "train_logistic_sgd", "train_svm"])
def test_picks_on_mixed_and_uneven_columns_score_like_the_exact_solver(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 8))
    y = X @ rng.normal(size=8) + rng.normal(size=5000) > 0
    X = X @ rng.normal(size=(8, 8)) * np.geomspace(0.01, 100, 8) + 50
    model = getattr(edulin, name)(X, y, **{} if name == "train_logistic" else {"seed": 0})
    assert model.score(X, y) > edulin.solve_logistic(X, y).score(X, y) - 0.02
