"""Small inputs whose answers are in the books, or can be had with a pencil."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import AND, LH, XOR, may_fail

import edulin
from edulin import ConvergenceWarning, train_perceptron


def ends(model):
    return [*model.w, model.b]


def test_li_hang_example():
    trace = train_perceptron(*LH, lr=1, order="cyclic")
    assert trace.rows.tolist() == [0, 2, 2, 2, 0, 2, 2]
    assert trace.weights[:, 0].tolist() == trace.weights[:, 1].tolist() == [0, 3, 2, 1, 0, 3, 2, 1]
    assert trace.biases.tolist() == [0, 1, 0, -1, -2, -1, -2, -3]
    assert trace.update_counts.tolist() == [2, 0, 5]
    assert trace.updates_per_epoch.tolist() == [2, 1, 1, 2, 1, 0]
    assert (trace.stop_reason, trace.converged) == ("separated", True)
    assert edulin.theory.mistake_bound(*LH) == 117


def test_li_hang_other_order():
    assert ends(train_perceptron(*LH, order=[0, 2, 2, 2, 1, 2, 2, 2, 0, 2, 2])) == [2, 1, -5]


@may_fail
@pytest.mark.parametrize(
    ("epochs", "w", "b"), [(2, 13 / 6, 1 / 6), (10, 43 / 30, -59 / 30), (None, 31 / 18, -23 / 18)]
)
def test_averaged(epochs, w, b):
    assert_allclose(
        ends(train_perceptron(*LH, order="cyclic", epochs=epochs).averaged()), [w, w, b]
    )


@pytest.mark.parametrize("pair", [(1, 0), (True, False), ("yes", "no"), ("+1", "-1"), ("10", "9")])
def test_any_two_labels(pair):
    y = [pair[0], pair[0], pair[1]]
    trace = train_perceptron(LH[0], y, order="cyclic")
    assert ends(trace) == [1, 1, -3]
    assert [(label, type(label)) for label in trace.predict(LH[0]).tolist()] == [
        (v, type(v)) for v in y
    ]
    assert trace.pocket().score(LH[0], y) == 1


def test_frame_with_any_index(pd):
    X, y = pd.DataFrame(LH[0], index=[0, 2, 5]), pd.Series(LH[1], index=[0, 2, 5])
    assert ends(train_perceptron(X, y, order="cyclic")) == [1, 1, -3]


def test_column_vector_y():
    assert ends(train_perceptron(LH[0], np.array(LH[1])[:, None], order="cyclic")) == [1, 1, -3]


def test_csr(csr):
    assert ends(train_perceptron(csr(LH[0]), LH[1], order="cyclic")) == [1, 1, -3]


def test_single_negative_row():
    assert ends(train_perceptron([[1, 2]], [-1], max_iter=1)) == [-1, -2, -1]


def test_integers_neither_truncate_nor_wrap():
    X = np.array(LH[0], np.uint8)
    assert ends(train_perceptron(X, LH[1], lr=0.5, order="cyclic")) == [0.5, 0.5, -1.5]
    assert ends(train_perceptron(np.array([[200, 250]], np.uint8), [-1])) == [-200, -250, -1]


@pytest.mark.parametrize(
    ("lr", "ties", "answer", "steps"),
    [
        (1, "mistake", [3, 2, -4], 18),
        (1, "negative", [2, 1, -2], 10),
        (1, "positive", [2, 1, -3], 11),
        (0.1, "mistake", [0.3, 0.2, -0.4], 18),
        (0.1, "negative", [0.2, 0.1, -0.2], 10),
        (0.1, "positive", [0.2, 0.1, -0.3], 11),
    ],
)
def test_and_gate(lr, ties, answer, steps):
    trace = train_perceptron(*AND, lr=lr, order="cyclic", ties=ties)
    assert_allclose(ends(trace), answer)
    assert (trace.steps, trace.score(*AND), trace.error_rates[-1]) == (steps, 1, 0)


def test_rounding_does_not_move_a_row_off_its_line():
    model = edulin.Model([-0.1, -0.2], 0.3, "perceptron")  # in floats the score is -5.6e-17
    assert model.decision_function([[1, 1]]) == 0 and model.predict([[1, 1]]) == 1
    on_margin = edulin.train_svm([49], [1], lr=1, w_init=[1 / 49], max_iter=1)  # 49 * (1/49) < 1
    assert on_margin.update_counts.tolist() == [0]


def test_no_plateau_test():
    trace = train_perceptron([[3], [4]], [-1, 1], order="cyclic")
    assert (ends(trace), trace.steps) == ([2, -7], 53)


@pytest.mark.parametrize(
    ("order", "answer", "steps"), [("cyclic", [-1, 2], 4), ("first", [-2, 4], 8)]
)
def test_cyclic_is_not_first(order, answer, steps):
    trace = train_perceptron([0, 3, 1], [1, -1, 1], order=order)
    assert (ends(trace), trace.steps) == (answer, steps)


def test_updates_are_not_errors():
    with pytest.warns(ConvergenceWarning, match="separable; allow up to 65 updates"):
        trace = train_perceptron([[1], [2]], [-1, 1], order="cyclic", epochs=1)
    assert (trace.updates_per_epoch.tolist(), trace.error_rates[-1]) == ([2], 0.5)
    assert "2 updates" in str(trace) and "1 of 2 rows wrong" in str(trace)


def test_xor_ends_and_says_why():
    with pytest.warns(
        ConvergenceWarning, match=r"No line separates these data; use pocket\(\)"
    ) as caught:
        trace = train_perceptron(*XOR, seed=0)
    assert (trace.converged, trace.steps, caught[0].filename) == (False, 10_000, __file__)


def test_one_logistic_step():
    trace = edulin.train_logistic([[1], [-1]], [1, -1], lr=1, reduction="mean", max_iter=1)
    assert_allclose(trace.losses, [0.693147, 0.474077], atol=1e-6)
    assert ends(trace) == [0.5, 0]


def test_logistic_does_not_overflow():
    model = edulin.Model([1000], 0, "logistic")
    assert (model.loss([1], [-1]), model.loss([1], [1])) == (1000, 0)
    assert model.predict_proba([1, -1]).tolist() == [[0, 1], [1, 0]]
    assert_allclose(model.rule.pull(np.array([1e3, -1e3]), np.ones(2)), [0, 1], atol=1e-300)


def test_delta_rule_on_each_side_of_its_stable_rate():
    line = {"X": [1, 2, 3], "y": [2, 4, 6], "fit_intercept": False, "max_iter": 100}
    assert_allclose(edulin.train_regression(lr=0.1, **line).w, [2])
    with pytest.warns(ConvergenceWarning, match="diverged.*lr < 0.1429"):
        trace = edulin.train_regression(lr=0.15, **line)
    assert (trace.stop_reason, trace.steps) == ("diverged", 100)


@pytest.mark.parametrize("trainer", [edulin.train_regression, edulin.train_regression_sgd])
def test_raw_features_with_defaults(trainer):
    assert_allclose(trainer([100, 200, 300], [1, 2, 3], seed=0).w, [0.01])


def test_closed_form_takes_the_shortest_weights():
    assert_allclose(
        ends(edulin.solve_regression([[1, 2], [2, 4], [3, 6]], [2, 4, 6])),
        [0.4, 0.8, 0],
        atol=1e-12,
    )


def test_two_pegasos_steps():
    trace = edulin.train_svm([1], [1], lam=1, fit_intercept=False, max_iter=2)
    assert trace.weights.ravel().tolist() == [0, 1, 0.5]


def test_exact_svm():
    svm = edulin.solve_svm(*LH)
    assert_allclose([*ends(svm), *svm.alpha], [0.5, 0.5, -2, 0.25, 0, 0.25])
    assert svm.support.tolist() == [0, 2]
    other = edulin.solve_svm([[1, 2], [2, 3], [3, 3], [2, 1], [3, 2]], [1, 1, 1, -1, -1])
    assert_allclose([*ends(other), *other.alpha], [-1, 2, -2, 0.5, 0, 2, 0, 2.5])
