"""Leave lr out, and the result scores within 0.02 of the exact solver, also on awkward data."""

import hard
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import XOR, may_fail, noisy, seeds

import edulin

CLASSIFIERS = [edulin.train_logistic, edulin.train_logistic_sgd, edulin.train_svm]
REGRESSIONS = [edulin.train_regression, edulin.train_regression_sgd]
NORMAL = np.random.default_rng(0).normal(size=(500, 2))
OUTLIER = np.vstack([[9999, 0], NORMAL[1:]])


def assert_near_the_best(trainers, X, y, X_test, y_test):
    best = hard.best_score(X, y, X_test, y_test)
    for trainer in trainers:
        trace = trainer(X, y, seed=0)  # a warning would be an error
        assert trace.score(X_test, y_test) > best - 0.02, trainer.__name__
        assert trace.converged and trace.loss(X, y) < trace.at(0).loss(X, y)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5000, 5024))
def test_awkward_data(seed):
    assert_near_the_best(CLASSIFIERS, *hard.problem(seed))
    assert_near_the_best(REGRESSIONS, *hard.problem(seed, classes=False))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5000, 5008))
def test_awkward_sparse_data(csr, monkeypatch, seed):
    monkeypatch.setattr(
        "edulin.training.preconditioning.SMALL", 0
    )  # as if it were too large to be dense
    assert_near_the_best(CLASSIFIERS, *hard.with_categories(seed, kinds=60, n=3000))
    assert_near_the_best(REGRESSIONS, *hard.with_categories(seed, False, kinds=60, n=3000))


@pytest.mark.slow
@pytest.mark.parametrize("lam", [None, 1e-3])
@pytest.mark.parametrize(("cities", "huge"), [(300, False), (600, False), (600, True)])
def test_one_hot_cities_beside_a_year(csr, cities, huge, lam):
    from scipy import sparse

    rng = np.random.default_rng(0)
    city, year = rng.integers(cities, size=10_000), rng.integers(2000, 2021, size=10_000)
    column = 1e6 * (year > 2014) if huge else year
    X = sparse.hstack([sparse.eye(cities, format="csr")[city], column[:, None]], "csr")
    y = rng.normal(size=cities)[city] + (column - column.mean()) / column.std()
    y += 0.5 * rng.normal(size=10_000)
    for trainers, solver, targets in (
        (REGRESSIONS, edulin.solve_regression, y),
        (CLASSIFIERS[: 2 if lam else 3], edulin.solve_logistic, y > 0),
    ):
        exact = solver(X, targets, lam or 1e-7).score(X, targets)
        assert exact > 0.7
        for trainer in trainers:
            assert trainer(X, targets, lam=lam, seed=0).score(X, targets) > exact - 0.02


@pytest.mark.parametrize("trainer", REGRESSIONS)
@pytest.mark.parametrize("d", [1000, 1001, 3000])
def test_no_cliff_on_wide_correlated_data(trainer, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, d))
    y = 10 * (X[:, 0] - X[:, 1])
    assert trainer(X, y, seed=0).score(X, y) > 0.98


@pytest.mark.parametrize("trainer", [edulin.train_regression, edulin.train_logistic])
def test_data_too_large_to_whiten(monkeypatch, trainer):
    monkeypatch.setattr("edulin.training.preconditioning.MOST_DIRECTIONS", 10)
    rng = np.random.default_rng(0)
    X = 50 + rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 40))
    y = 10 * (X[:, 0] - X[:, 1])
    y = y if trainer is edulin.train_regression else y > 0
    assert trainer(X, y).score(X, y) > 0.98


@pytest.mark.slow
@pytest.mark.parametrize("d", [99, 100])
def test_no_cliff_with_an_outlier(d):
    X = np.random.default_rng(0).normal(size=(2000, d))
    X[0, 0] = 99_999
    assert edulin.train_logistic_sgd(X, X[:, 0] > 0, seed=0).score(X, X[:, 0] > 0) > 0.98


@pytest.mark.parametrize("trainer", CLASSIFIERS)
@pytest.mark.parametrize("offset", [36, 1.7e9])
def test_a_column_of_ones_beside_a_large_offset(trainer, offset):
    x = np.linspace(0, 4, 100)
    X, y = np.c_[np.ones(100), x + offset], x > 1.5
    trace = trainer(X, y, seed=0)
    assert trace.score(X, y) >= 0.98 and trace.b == 0
    assert_allclose(
        trainer(X, y, w_init=[2, 3], max_iter=0, lr=1, standardize=True).w, [2, 3], rtol=1e-5
    )


@pytest.mark.parametrize("trainer", CLASSIFIERS)
@pytest.mark.parametrize("role", ["telling", "irrelevant", "mislabelled"])
def test_an_outlier(trainer, role):
    y = OUTLIER @ {"telling": [1, 0], "irrelevant": [0, 1], "mislabelled": [1, 1]}[role] > 0
    y[0] &= role != "mislabelled"
    exact = edulin.solve_logistic(OUTLIER, y, 1e-3).score(OUTLIER, y)
    assert trainer(OUTLIER, y, seed=0).score(OUTLIER, y) > exact - 0.02


@may_fail
def test_classes_with_an_outlier_are_each_trained_as_if_alone():
    y = np.digitize(OUTLIER[:, 0], [-0.5, 0.5])
    model = edulin.one_vs_rest(edulin.train_svm, OUTLIER, y, seed=0, max_iter=300)
    assert_allclose(
        model.w, [edulin.train_svm(OUTLIER, y == k, seed=0, max_iter=300).w for k in range(3)]
    )


@pytest.mark.parametrize("trainer", [edulin.train_logistic, edulin.train_regression_sgd])
@pytest.mark.parametrize("words", [0, 600])
def test_a_sparse_table_with_uneven_columns(csr, trainer, words):
    X, y = csr(np.c_[np.eye(500, words), NORMAL + [0, 2000]]), np.sign(NORMAL[:, 0])
    trace = trainer(X, y, lam=0.01, seed=0)
    assert trace.error_rate(X, y) < 0.04 and trace.explain(1)
    assert trace.losses[-1] == pytest.approx(trace.loss(X, y, 0.01))
    assert_allclose(trainer(X, y, **trace.settings).w, trace.w)


def test_a_pick_that_fails_says_so():
    X, y = NORMAL * [1e-5, 1e5], NORMAL[:, 0] > 0
    with pytest.warns(edulin.ConvergenceWarning, match="picked the rate.*did not get near"):
        edulin.train_logistic(X, y, standardize=False, precondition=False)


def test_an_svm_that_is_beaten_by_the_logistic_loss_says_so():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(2000, 2))
    X, y = np.exp(2 * A), A @ [1, -1] + rng.logistic(size=2000) > 0
    with pytest.warns(edulin.ConvergenceWarning, match="skewed. Use train_logistic"):
        svm = edulin.train_svm(X, y, seed=0)
    assert edulin.train_logistic(X, y).score(X, y) > svm.score(X, y) + 0.01


@pytest.mark.parametrize("trainer", CLASSIFIERS)
def test_starting_at_the_optimum_is_healthy(trainer):
    trace = trainer(*XOR, seed=0)  # a warning would be an error
    assert trace.losses[-1] == pytest.approx(trace.losses[0], rel=0.02)


@pytest.mark.parametrize("trainer", CLASSIFIERS + REGRESSIONS)
def test_easy_data_take_few_steps(trainer):
    trace = trainer(*noisy(1000, 5), seed=0)
    assert trace.steps < (2000 if trace.rows is None else 20_000)
    assert "near the optimum" in str(trace)


@given(st.integers(0, 10**6), st.sampled_from([None, 0.01]), st.booleans())
def test_the_batch_loss_never_rises(seed, lam, classes):
    X, y, *_ = hard.problem(seed, classes)
    trace = (edulin.train_logistic if classes else edulin.train_regression)(X, y, lam=lam)
    assert (np.diff(trace.losses) <= 0).all()


@pytest.mark.parametrize("lam", [None, 0.1])
@pytest.mark.parametrize("d", [3, 30])
def test_a_start_is_kept_where_the_data_say_nothing_of_it(lam, d):
    X, y = noisy(10, d, classes=False)
    X, start = np.c_[X, X[:, 0]], np.arange(d + 1.0)
    trace = edulin.train_regression(X, y, lam=lam, w_init=start, b_init=2)
    assert_allclose([*trace.weights[0], trace.biases[0]], [*start, 2], atol=1e-9)
    assert trace.score(X, y) > edulin.train_regression(X, y, lam=lam).score(X, y) - 0.01


CHANGES = {
    "shifted": lambda X: X + [1e6, 0, -40],
    "rescaled": lambda X: X * [1e-7, -3, 1e9],
    "duplicated": lambda X: np.c_[X, X[:, 1]],
    "sparse": lambda X: pytest.importorskip("scipy.sparse").csr_matrix(X),
    "with a constant": lambda X: np.c_[np.full(len(X), 7.0), X],
    "with a nearly constant column": lambda X: np.c_[X, (X[:, 0] + 0.3) - X[:, 0]],
    "with ones": lambda X: np.insert(X, 1, 1, axis=1),
}


@pytest.mark.slow
@may_fail
@pytest.mark.parametrize("change", CHANGES)
@given(
    seeds,
    st.sampled_from([*CLASSIFIERS, *REGRESSIONS, edulin.solve_regression, edulin.solve_logistic]),
)
def test_predictions_do_not_depend_on_how_the_columns_are_written(change, seed, fit):
    X, y = noisy(120, 3, seed)
    X[X[:, 2] < 0.5, 2], y[:30] = 0, -y[:30]
    options = {} if "solve" in fit.__name__ else {"seed": 0}
    changed = CHANGES[change](X)
    plain, other = fit(X, y, **options), fit(changed, y, **options)
    # The SVM's picked penalty is on the weights, and twin columns share a weight.
    tolerance = 0.1 if fit is edulin.train_svm and change == "duplicated" else 1e-4
    assert_allclose(other.decision_function(changed), plain.decision_function(X), atol=tolerance)
