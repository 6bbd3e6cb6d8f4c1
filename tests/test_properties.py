"""What must hold on any data."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_follows, exact_perceptron, may_fail, noisy, seeds, step

import edulin
from edulin import datasets, rules, theory

ORDERS = ["random", "cyclic", "shuffle", "shuffle_once"]
STOCHASTIC = [edulin.train_logistic_sgd, edulin.train_svm, edulin.train_regression_sgd]
BATCH = [edulin.train_logistic, edulin.train_regression]
sizes, widths = st.integers(2, 40), st.integers(1, 6)


@given(sizes, widths, seeds, st.sampled_from([*ORDERS, "first"]))
def test_perceptron_converges_within_novikoffs_bound(n, d, seed, order):
    X, y = datasets.separable(n, d, seed=seed)
    trace = edulin.train_perceptron(X, y, order=order, seed=seed)
    assert (y * (X @ trace.w + trace.b) > 0).all()
    assert trace.converged and trace.steps <= theory.mistake_bound(X, y)
    assert_follows(trace, X, y, 1)
    assert abs(np.diff(trace.biases)).all()


@pytest.mark.parametrize(("n", "d"), [(3000, 300), (1000, 3)])
def test_rare_mistakes_in_long_passes_are_all_found(n, d):
    X, y = datasets.separable(n, d, margin=0.1 if d > 3 else 0.01, seed=0)
    trace = edulin.train_perceptron(X, y, order="cyclic", fit_intercept=True)
    theta, rows = np.zeros(d + 1), []
    for _ in trace.updates_per_epoch:
        for i, z in enumerate(np.c_[X, np.ones(n)] * y[:, None]):
            if z @ theta <= 0:
                theta += z
                rows.append(i)
    assert trace.converged and trace.rows.tolist() == rows


@given(sizes, widths, seeds)
def test_descent_separates_separable_data(n, d, seed):
    X, y = datasets.separable(n, d, margin=0.5, seed=seed)
    assert edulin.train_logistic(X, y, lr=0.05, max_iter=500).score(X, y) == 1
    assert edulin.train_logistic_sgd(X, y, lr=0.5, seed=seed).score(X, y) == 1
    assert edulin.train_svm(X, y, lam=0.01, seed=seed).score(X, y) == 1


@may_fail
@given(
    st.sampled_from(STOCHASTIC),
    sizes,
    widths,
    seeds,
    st.sampled_from(ORDERS),
    st.sampled_from([0.001, 0.1, lambda t: 0.2 / t]),
    st.sampled_from([0, 0.1, 5, 10]),
    st.sampled_from([1, 1, 3]),
    st.booleans(),
)
def test_each_stochastic_step_is_the_plain_rule(trainer, n, d, seed, order, lr, lam, size, bias):
    X, y = noisy(n, d, seed)
    start = np.random.default_rng(seed).normal(size=d)
    options = {"order": order, "batch_size": size, "fit_intercept": bias, "w_init": start}
    trace = trainer(X, y, lr=lr, lam=lam, max_iter=300, seed=seed, **options)
    assert trace.steps == 300
    assert_array_equal(trace.weights[[0, -1]], [start, trace.w])
    assert_follows(trace, X, y, lr, lam, bias)


@may_fail
@given(st.sampled_from(BATCH), sizes, widths, seeds, st.sampled_from([0, 0.3]), st.booleans())
def test_each_batch_step_is_the_plain_rule(trainer, n, d, seed, lam, summed):
    X, y = noisy(n, d, seed)
    trace = trainer(
        X, y, lr=0.01, lam=lam, max_iter=20, reduction="sum" if summed else "mean", b_init=1
    )
    assert trace.biases[0] == 1
    assert_follows(trace, X, y, 0.01 * n if summed else 0.01, lam)


@may_fail
@given(sizes, widths, seeds, st.sampled_from([0.01, 0.7]), st.booleans())
def test_each_pegasos_step_is_the_plain_rule(n, d, seed, lam, bias):
    X, y = noisy(n, d, seed)
    trace = edulin.train_svm(X + 3, y, lam, fit_intercept=bias, max_iter=300, seed=seed)
    centre = (X + 3).mean(axis=0) * bias
    W, B = trace.weights, trace.biases + trace.weights @ centre
    for k, row in enumerate(trace.rows):
        eta = 1 / (lam * (k + 1))
        w, b = step(
            "hinge", X[[row]] + 3 - centre, y[[row]], W[k], B[k], eta, lam, min(eta, 1) * bias
        )
        assert_allclose([*W[k + 1], B[k + 1]], [*w, b], atol=1e-8)


@may_fail
@pytest.mark.parametrize(
    ("trainer", "d", "options"),
    [
        (edulin.train_perceptron, 3, {"lr": lambda t: 1 / t, "max_iter": 1500}),
        (edulin.train_logistic_sgd, 3, {"lr": 20, "max_iter": 9000}),
        (edulin.train_regression_sgd, 300, {"lr": 0.004, "lam": 1, "max_iter": 1000}),
        (edulin.train_regression_sgd, 2, {"lr": 0.1, "lam": 15, "max_iter": 700}),
        (edulin.train_logistic, 3, {"lr": 9, "reduction": "mean", "max_iter": 600}),
    ],
)
def test_long_wide_and_wild_runs_follow_the_rule_too(trainer, d, options):
    X, y = noisy(30, d, seed=5)
    y[2:12] *= -1
    trace = trainer(X, y, seed=0, **options)
    assert trace.steps == options["max_iter"]
    assert_follows(trace, X, y, options["lr"], options.get("lam", 0))


@may_fail
@given(sizes, widths, seeds, st.floats(1e-6, 1e6))
def test_lr_does_not_change_the_perceptrons_mistakes(n, d, seed, lr):
    X, y = noisy(n, d, seed)
    X = X.round(1)
    one, other = (
        edulin.train_perceptron(X, y, rate, max_iter=80, seed=seed, fit_intercept=True)
        for rate in (1, lr)
    )
    assert_array_equal(one.rows, other.rows)
    assert_allclose(other.w / lr, one.w, atol=1e-9)


@pytest.mark.slow
@may_fail
@pytest.mark.parametrize("ties", ["mistake", "positive", "negative"])
@given(
    seeds,
    st.sampled_from([1, 0.1, 0.3, 0.07]),
    st.sampled_from([-6, -2, -1, -1, 0, 6]),
    st.booleans(),
)
def test_decimals_agree_with_fractions(ties, seed, lr, power, first):
    rng = np.random.default_rng(seed)
    X = [
        [float(f"{k}e{power}") for k in row] for row in rng.integers(-4, 5, (6, rng.integers(1, 4)))
    ]
    y = rng.choice([-1, 1], 6).tolist()
    options = {"ties": ties, "order": "first" if first else "cyclic", "fit_intercept": True}
    trace = edulin.train_perceptron(X, y, lr, max_iter=200, **options)
    rows, theta, separated = exact_perceptron(X, y, lr, ties, first=first)
    assert (trace.rows.tolist(), trace.converged) == (rows, separated)
    assert_allclose([*trace.w, trace.b], theta, rtol=1e-9)
    many = edulin.repeat(
        edulin.train_perceptron, X, y, 1 if first else 50, lr=lr, max_iter=200, **options
    )
    assert_allclose(many.w[-1], theta[:-1], rtol=1e-9)
    assert (many.steps == len(rows)).all()


@may_fail
@given(seeds)
def test_pegasos_agrees_with_fractions_on_the_margin(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(1, 4, 4).tolist(), [1, 1, 1, -1]
    trace = edulin.train_svm(x, y, 0.1, fit_intercept=False, max_iter=100, seed=seed)
    w = Fraction(0)
    for t, i in enumerate(trace.rows, 1):
        w = (1 - Fraction(1, t)) * w + Fraction(10, t) * y[i] * x[i] * (y[i] * w * x[i] < 1)
    assert_allclose(trace.w, [float(w)], atol=1e-9)


@given(st.sampled_from(BATCH), sizes, widths, seeds, st.sampled_from([0, 0.5]))
def test_batch_loss_never_rises_at_a_safe_rate(trainer, n, d, seed, lam):
    X, y = noisy(n, d, seed)
    losses = trainer(X, y, lr=0.99 * theory.max_stable_lr(X, lam=lam), lam=lam, max_iter=50).losses
    assert (np.diff(losses) <= 1e-12).all()


@given(sizes, widths, seeds, st.sampled_from([0, 0.5]), st.sampled_from(["sum", "mean"]))
def test_the_delta_rule_blows_up_just_above_its_stable_rate(n, d, seed, lam, reduction):
    X, y = noisy(n, d, seed, classes=False)
    lr = 1.02 * theory.max_stable_lr(X, reduction, lam)
    with pytest.warns(edulin.ConvergenceWarning, match="diverged"):
        trace = edulin.train_regression(X, y, lr, lam=lam, reduction=reduction, max_iter=500)
    assert trace.losses[-1] > trace.losses[0]


@pytest.mark.parametrize("rule", [rules.perceptron, rules.logistic, rules.hinge, rules.squared])
@given(
    st.floats(-30, 30).filter(lambda s: min(abs(s), abs(abs(s) - 1)) > 1e-3),
    st.sampled_from([-1, 1]),
)
def test_pull_is_minus_the_slope_of_the_loss(rule, s, y):
    slope = (rule.loss(s + 1e-5, y) - rule.loss(s - 1e-5, y)) / 2e-5
    assert rule.pull(s, y) == pytest.approx(-slope, abs=1e-6)


@given(st.integers(12, 40), widths, seeds, st.sampled_from([None, 0, 0.2]), st.booleans())
def test_delta_rule_reaches_the_closed_form(n, d, seed, lam, bias):
    X, y = noisy(n, d, seed, classes=False)
    X = X * np.logspace(-1, 2, d) + 5
    trace = edulin.train_regression(X, y, lam=lam, fit_intercept=bias)
    exact = edulin.solve_regression(X, y, lam or 0, fit_intercept=bias)
    assert_allclose([*trace.w, trace.b], [*exact.w, exact.b], rtol=1e-4, atol=1e-5)


@may_fail
@given(
    st.sampled_from([edulin.train_perceptron, *STOCHASTIC, *BATCH]),
    seeds,
    st.sampled_from([None, 0.01]),
)
def test_settings_repeat_the_run(trainer, seed, lr):
    X, y = noisy(20, 3, seed)
    X[:, 0] = X[:, 1] * 3 + X[:, 0] / 10 ** (seed % 3)
    trace = trainer(X, y, lr=lr, max_iter=100)
    assert_array_equal(trainer(X, y, **trace.settings).weights, trace.weights)
    if trace.rows is not None:
        assert_allclose(
            trainer(X, y, **{**trace.settings, "order": trace.rows}).weights, trace.weights
        )


@may_fail
@pytest.mark.parametrize("trainer", [edulin.train_perceptron, *STOCHASTIC, *BATCH])
@pytest.mark.parametrize(
    "variant", [{}, {"lam": 0.3}, {"lam": 0.3, "batch_size": 7}, {"tol": 0.05}]
)
def test_sparse_gives_the_dense_result(csr, trainer, variant):
    X, y = noisy(50, 30)
    X[abs(X) < 1.3], X[4] = 0, 0
    known = trainer(X, y, lr=0.01, max_iter=0).settings
    options = {"lr": 0.01, "max_iter": 400, "seed": 1} | {
        k: v for k, v in variant.items() if k in known
    }
    dense, sparse = trainer(X, y, **options), trainer(csr(X), y, **options)
    for read in (
        lambda t: t.weights,
        lambda t: t.biases,
        lambda t: t.losses,
        lambda t: t.error_rates,
        lambda t: t.averaged().w,
    ):
        assert_allclose(read(sparse), read(dense), atol=1e-10)
    assert sparse.explain(3) == dense.explain(3)


@may_fail
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("size", [1, 4])
def test_sparse_pegasos_gives_the_dense_result(csr, bias, size):
    X, y = noisy(50, 30)
    X[X < 1] = 0
    X[:, 3] += 5
    options = {
        "fit_intercept": bias,
        "batch_size": size,
        "seed": 1,
        "max_iter": 500,
        "w_init": X[0],
    }
    dense, sparse = (edulin.train_svm(form, y, 0.05, **options) for form in (X, csr(X)))
    assert_allclose(sparse.weights, dense.weights, atol=1e-9)
    assert_allclose(sparse.biases, dense.biases, atol=1e-9)
    assert_allclose(sparse.losses, dense.losses, atol=1e-9)
    for k in (1, 2, 9, 100, 500):
        assert sparse.explain(k) == dense.explain(k)


@may_fail
def test_own_rule():
    huber = edulin.Rule("huber", lambda s, y: abs(y - s), lambda s, y: np.clip(y - s, -1, 1), False)
    X, y = noisy(classes=False)
    trace, w, b = edulin.train_rule(huber, X, y, 0.05, seed=0), np.zeros(3), 0
    for i in trace.rows:
        pull = max(-1, min(1, y[i] - X[i] @ w - b))
        w, b = w + 0.05 * pull * X[i], b + 0.05 * pull
    assert_allclose([*trace.w, trace.b], [*w, b])


@may_fail
def test_one_rule_for_both():
    """η·(y − sign(s))·x with sign(0) = +1 is the perceptron at twice the rate."""
    X, y = noisy()
    both = edulin.Rule(
        "sign", rules.perceptron_loss, lambda s, y: y - np.where(s >= 0, 1, -1), True
    )
    delta = edulin.train_rule(both, X, y, 0.25, order="cyclic", epochs=5)
    assert_allclose(
        delta.w, edulin.train_perceptron(X, y, 0.5, order="cyclic", ties="positive", epochs=5).w
    )
