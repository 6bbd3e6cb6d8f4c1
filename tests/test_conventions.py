"""`check` on final weights, epochs and results, and on programs that follow other books."""

import numpy as np
import pytest
from homework import X, kinds, price, separable, y
from oracle import AND, may_fail

import edulin
from edulin import check, train_logistic, train_perceptron, train_regression_sgd, train_svm

pytestmark = may_fail
N = len(X)


def steps(pull, target, rows, lr, lam=0.0, shrinks_b=False, project=False, has_b=True):
    w, b, history = np.zeros(3), 0.0, []
    for t, i in enumerate(rows, 1):
        eta, p = lr or 1 / (lam * t), np.atleast_1d(pull(X[i] @ w + b, target[i]))
        w = (1 - eta * lam) * w + eta * p @ np.atleast_2d(X[i]) / len(p)
        b = (1 - eta * lam * shrinks_b) * b + eta * p.mean() * has_b
        w = w / max(1, project * np.sqrt(lam * w @ w))
        history.append((w, b))
    return history


def delta(s, y):
    return y - s


def hinge(s, y):
    return y * (y * s < 1)


def logistic(s, y):
    return y / (1 + np.exp(y * s))


def mistake(s, y):
    return y * (y * s <= 0)


CYCLE, ALL = [*range(N)] * 5, [slice(None)] * 50
DRAWS = np.random.default_rng(0).integers(N, size=5 * N)
SGD = {"order": "cyclic", "epochs": 5}


def test_pairs_epochs_and_final_weights():
    for trace, history in [
        (train_regression_sgd(X, price, 0.01, **SGD), steps(delta, price, CYCLE, 0.01)),
        (train_perceptron(X, y, **SGD), steps(mistake, y, CYCLE, 1)),
    ]:
        w, b = history[-1]
        assert check(trace, history) and "5 epochs" in str(check(trace, history[N - 1 :: N]))
        assert check(trace, w, b) and check(trace, (w, b)) and check(trace, [b, *w.round(3)])
        assert check(trace, history[N - 1 :: N][:3]).code == "stopped-early"
        assert not check(trace, w * 1.01, b)


@pytest.mark.parametrize("kept", [-1, slice(N - 1, None, N)])
def test_a_slip_is_named_by_replaying_it(kept):
    trace = train_regression_sgd(X, price, 0.01, **SGD)
    assert check(trace, steps(delta, price, CYCLE, 0.01, has_b=False)[kept]).code == "bias-frozen"
    assert "lr=0.02" in check(trace, steps(delta, price, CYCLE, 0.02)[kept]).slip
    trace = train_perceptron(X, y, **SGD)
    assert check(trace, steps(mistake, y, CYCLE, 1, has_b=False)[kept]).code == "bias-frozen"


def test_what_final_weights_cannot_show():
    with pytest.raises(ValueError, match="cannot be judged.*watch"):
        check(train_perceptron(X, separable), [1, 2, 3, 4])
    shuffled = train_regression_sgd(X, price, 0.01, order="shuffle", epochs=5)
    with pytest.raises(ValueError, match="epochs cannot be judged.*watch"):
        check(shuffled, shuffled.weights[::N], shuffled.biases[::N])
    with pytest.raises(ValueError, match="either way.*watch"):
        check(train_perceptron(*AND, 0.1, order="cyclic"), [0.7, 0.2, -0.8])


@pytest.mark.parametrize(
    ("trace", "history", "code"),
    [
        (
            lambda: train_logistic(X, y, 0.01, lam=0.5, reduction="mean", max_iter=50),
            lambda: steps(logistic, y, ALL, 0.02 * N, 0.5 / N),
            "convention",
        ),
        (
            lambda: train_logistic(X, y, 0.1, lam=0.5, reduction="mean", max_iter=50),
            lambda: steps(logistic, y, ALL, 0.1, 0.5, shrinks_b=True),
            "convention",
        ),
        (
            lambda: train_svm(X, y, 0.01, lr=0.1, **SGD),
            lambda: [(w, -b) for w, b in steps(hinge, y, CYCLE, 0.1, 0.02)],
            "convention",
        ),
        (
            lambda: train_svm(X, y, 0.1, **SGD),
            lambda: steps(hinge, y, CYCLE, None, 0.1),
            "convention",
        ),
        (
            lambda: train_svm(X, y, 0.1, fit_intercept=False, **SGD),
            lambda: steps(hinge, y, CYCLE, None, 0.1, project=True, has_b=False),
            "projection",
        ),
        (
            lambda: train_perceptron(X, y, **SGD),
            lambda: steps(lambda s, y: (y - np.sign(s)) / 2, y, CYCLE, 1),
            "sign-of-zero",
        ),
        (
            lambda: train_perceptron(X, y, **SGD),
            lambda: steps(lambda s, y: y - np.sign(s), y, CYCLE, 1),
            "convention",
        ),
        (
            lambda: train_regression_sgd(X, price, 0.01, order="shuffle", epochs=5),
            lambda: steps(delta, price, DRAWS, 0.02),
            "convention",
        ),
    ],
)
def test_another_convention_fails_and_prints_the_call_that_it_matches(trace, history, code):
    report = check(trace(), history := history())
    assert not report and report.code == code and "right for other settings" in report.slip
    call = report.slip.splitlines()[-1].strip().replace("...", "history")
    target = price if "regression" in call else y
    result = eval(call, {"edulin": edulin, "numpy": np, "X": X, "y": target, "history": history})
    assert result.ok if "allow" in call else check(result, history)


@pytest.mark.parametrize("order", ["shuffle", "random"])
def test_one_row_over_and_over_is_no_fair_draw(order):
    trace = train_regression_sgd(X, price, 0.001, order=order, max_iter=300)
    assert check(trace, steps(delta, price, [3] * 300, 0.001)).code == "unfair-draws"


def test_in_a_shuffle_each_row_comes_once_a_pass():
    trace = train_svm(X, y, 0.01, lr=0.1, order="shuffle", epochs=5)
    fair = np.random.default_rng(0).permuted(np.reshape(CYCLE, (5, N)), axis=1).ravel()
    assert check(trace, steps(hinge, y, fair, 0.1, 0.01))
    assert "once a pass" in check(trace, steps(hinge, y, DRAWS, 0.1, 0.01)).slip


def test_too_few_steps_are_wrong_only_against_a_given_budget():
    one = [(np.zeros(3), 0), *steps(logistic, y, ALL[:1], 0.1)]
    assert check(train_logistic(X, y, 0.1, reduction="mean"), one)
    assert (
        check(train_logistic(X, y, 0.1, reduction="mean", max_iter=500), one).code
        == "stopped-early"
    )


@pytest.mark.parametrize(("value", "code"), [(np.nan, "not-finite"), (0, "never-moves")])
def test_histories_with_nothing_in_them(value, code):
    assert check(train_logistic(X, y, 0.01, max_iter=20), np.full((20, 4), value)).code == code


def test_an_exact_solvers_result():
    Z, trace = np.c_[X, np.ones(N)], edulin.solve_regression(X, price, lam=0.5)
    assert check(trace, np.linalg.solve(Z.T @ Z + np.diag([0.5 * N] * 3 + [0]), Z.T @ price))
    other = edulin.solve_logistic(Z, y, lam=0.5 / N, fit_intercept=False)
    report = check(edulin.solve_logistic(X, y, lam=0.5), other.w)
    assert not report and "lam=0.0125" in report.slip and "bias is shrunk" in report.slip
    assert "w is 2 times" in str(check(trace, 2 * trace.w, trace.b))
    softmax = edulin.solve_softmax(X, kinds, lam=0.1)
    assert check(softmax, softmax.w.T, softmax.b + 5) and not check(softmax, softmax.w, -softmax.b)


def test_averaged_and_pocket_weights():
    trace = train_perceptron(X, y, **SGD)
    thetas = np.array([[*w, b] for w, b in steps(mistake, y, CYCLE, 1)])
    errors = (y[:, None] * (np.c_[X, np.ones(N)] @ thetas.T) <= 0).sum(axis=0)
    assert check(trace.averaged(), thetas.mean(axis=0)) and not check(trace.averaged(), thetas[-1])
    assert check(trace.pocket(), thetas[errors.argmin()])


def test_softmax_and_kernel_traces():
    for trace in (
        edulin.train_softmax_sgd(X, kinds, 0.1, lam=0.1, max_iter=60, seed=0),
        train_svm(X, y, 0.1, lr=0.1, features=edulin.features.Kernel(), max_iter=60, seed=0),
    ):
        spoiled = trace.weights.copy()
        spoiled[17:, 0] += 0.01
        assert check(trace, trace.weights, trace.biases)
        assert check(trace, spoiled, trace.biases).step == 17


def test_a_margin_of_zero_cannot_hide_behind_lucky_draws():
    trace, rows = train_svm(X, y, 0.01, lr=0.01, max_iter=5 * N), DRAWS
    assert check(trace, steps(hinge, y, rows, 0.01, 0.01))
    assert check(trace, steps(mistake, y, rows, 0.01, 0.01)).code == "margin-of-zero"
    lucky = train_svm(X, separable, 0.01, lr=0.1)
    history = steps(mistake, separable, rows, 0.1, 0.01)
    assert check(lucky, history[:100]).code == "margin-of-zero"


def test_idle_steps_that_are_each_legal_are_too_many_together():
    """From a good start some row is always beyond the margin, so any one idle step may be fair."""
    w, history = np.array([0.6, -0.8, 0.2]), []
    trace = train_svm(X, y, 0.001, lr=0.001, w_init=w, fit_intercept=False)
    for i in np.random.default_rng(1).integers(N, size=30):
        w = (1 - 1e-6) * w + 0.001 * mistake(w @ X[i], y[i]) * X[i]
        history.append(w)
    assert check(trace, history).code == "margin-of-zero"
