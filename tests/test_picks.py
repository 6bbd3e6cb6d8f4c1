"""Leave lr out, and the result scores within 0.02 of the exact solver, also on awkward data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import XOR, may_fail

import edulin

CLASSIFIERS = [edulin.train_logistic, edulin.train_logistic_sgd, edulin.train_svm]
NORMAL = np.random.default_rng(0).normal(size=(500, 2))
OUTLIER = np.vstack([[9999, 0], NORMAL[1:]])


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
def test_a_sparse_table_with_uneven_columns(csr, trainer):
    X, y = csr(NORMAL + [0, 2000]), np.sign(NORMAL[:, 0])
    trace = trainer(X, y, lam=0.01, seed=0)
    assert trace.error_rate(X, y) < 0.04 and trace.explain(1)
    assert_allclose(trainer(X, y, **trace.settings).w, trace.w)


def test_a_pick_that_fails_says_so(csr):
    X, y = csr(np.c_[np.eye(500), NORMAL + [0, 2000]]), NORMAL[:, 0] > 0
    with pytest.warns(edulin.ConvergenceWarning, match="picked the rate.*standardize=True"):
        edulin.train_logistic(X, y, lam=0.01)
    assert edulin.train_logistic(X, y, lam=0.01, standardize=True).score(X, y) > 0.9


@pytest.mark.parametrize("trainer", CLASSIFIERS)
def test_starting_at_the_optimum_is_healthy(trainer):
    trace = trainer(*XOR, seed=0)  # a warning would be an error
    assert trace.losses[-1] == pytest.approx(trace.losses[0], rel=0.02)
