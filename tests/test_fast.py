"""The compiled loop takes the steps that numpy takes, and is loaded only where it pays."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import may_fail, noisy

import edulin
from edulin.training import fast

pytestmark = may_fail
X, y = noisy(300, 5)
KINDS, WEIGHTS = X[:, :3].argmax(axis=1) + (y > 0), np.arange(300) % 3
SHIFT = 0.0


@pytest.fixture
def both_ways(monkeypatch):
    """Trains without and with the compiled loop, and counts the stretches that it took."""
    pytest.importorskip("numba")
    from edulin.kernels import compiled

    def both_ways(train):
        plain, calls, real = train(), [], compiled.visited
        with monkeypatch.context() as patch:
            patch.setattr(fast, "DENSE_STEPS", 0)
            patch.setattr(fast, "SPARSE_STEPS", 0)
            patch.setattr(compiled, "visited", lambda *given: calls.append(1) or real(*given))
            quick = train()
        assert_array_equal(quick.rows, plain.rows)
        assert_allclose(quick.weights, plain.weights, rtol=1e-9, atol=1e-11)
        assert_allclose(quick.biases, plain.biases, rtol=1e-9, atol=1e-11)
        assert quick.stop_reason == plain.stop_reason
        return len(calls)

    return both_ways


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (edulin.train_logistic_sgd, {"lr": 0.05, "lam": 0.1}),
        (edulin.train_regression_sgd, {"lr": lambda t: 0.02 / t**0.5}),
        (edulin.train_svm, {"lam": 0.01}),
        (edulin.train_perceptron, {"lr": 0.3}),
        (edulin.train_logistic_sgd, {"lr": 0.05, "sample_weight": WEIGHTS}),
        (edulin.train_perceptron, {"sample_weight": WEIGHTS}),
    ],
)
def test_step_for_step(both_ways, csr, is_sparse, trainer, options):
    rows = csr(X * (abs(X) > 0.5)) if is_sparse else X
    assert both_ways(lambda: trainer(rows, y, order="shuffle", epochs=15, seed=0, **options))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (edulin.train_softmax_sgd, {"lr": 0.05, "lam": 0.1}),
        (edulin.train_softmax_sgd, {"lr": 0.05, "sample_weight": WEIGHTS}),
        (edulin.train_multiclass_perceptron, {"lr": 0.3}),
    ],
)
def test_step_for_step_with_many_classes(both_ways, csr, is_sparse, trainer, options):
    rows = csr(X * (abs(X) > 0.5)) if is_sparse else X
    assert both_ways(lambda: trainer(rows, KINDS, order="shuffle", epochs=5, seed=0, **options))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("trainer", "labels"),
    [(edulin.train_perceptron, y), (edulin.train_multiclass_perceptron, KINDS)],
)
@pytest.mark.parametrize("budget", [{"epochs": 20}, {"max_iter": 777}])
@pytest.mark.parametrize("decimals", [0, 9])
def test_a_perceptron_keeps_its_ties_and_its_budget(
    both_ways, csr, is_sparse, trainer, labels, budget, decimals
):
    rows = csr(X.round(decimals)) if is_sparse else X.round(decimals)
    assert both_ways(lambda: trainer(rows, labels, 0.1, order="cyclic", **budget))


def test_divergence_ends_at_the_same_step(both_ways):
    def train():
        trace = edulin.train_regression_sgd(X, y, 2.0, order="cyclic", epochs=50)
        assert trace.stop_reason == "diverged"
        return trace

    assert both_ways(train)


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot send Ctrl-C to one process")
def test_the_bar_moves_and_ctrl_c_stops_a_compiled_run():
    pytest.importorskip("numba")
    pytest.importorskip("tqdm")
    code = """
import signal, sys, edulin
signal.signal(signal.SIGINT, signal.default_int_handler)  # which a background job lacks
X, y = edulin.datasets.separable(100, 20_000, seed=0)
try:
    edulin.train_logistic_sgd(X, y, 0.1, max_iter=40_000_000, progress=True)
except KeyboardInterrupt:
    print("stopped", "numba" in sys.modules)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        counts = (re.search(r"(\d+)/40000000", line) for line in process.stderr)
        assert 0 < next(int(n[1]) for n in counts if n and int(n[1])) < 40_000_000
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "stopped True\n"


def test_a_rule_of_ones_own(both_ways, monkeypatch):
    def train(pull):
        rule = edulin.Rule("own", lambda s, y: abs(y - s), pull, False, max_curvature=0)
        return lambda: edulin.train_rule(rule, X, y, 0.01, order="cyclic", epochs=2)

    shifted = train(lambda s, y: np.sign(y + SHIFT - s))
    assert both_ways(shifted)
    monkeypatch.setitem(globals(), "SHIFT", 1.0)
    assert both_ways(shifted)
    assert not both_ways(train(np.vectorize(lambda s, y: float(np.sign(y - s)))))

    def with_an_import(s, y):
        from numpy import sign

        return sign(y - s)

    assert not both_ways(train(with_an_import))


def test_homework_never_loads_numba():
    code = """
import sys, edulin
X, y = edulin.datasets.two_clouds(seed=0)
for train in edulin.train_perceptron, edulin.train_svm, edulin.train_logistic_sgd:
    train(X, y), edulin.repeat(train, X, y, 20)
X, y = edulin.datasets.separable(400, seed=0)
edulin.train_perceptron([*X, X[0]], [*y, -y[0]])  # over a million visits, but few are mistakes
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)
