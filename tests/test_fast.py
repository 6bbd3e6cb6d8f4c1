"""The compiled loop takes the steps that numpy takes, and is loaded only where it pays."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import may_fail, noisy

import edulin
from edulin import kernels

pytestmark = may_fail
X, y = noisy(300, 5)
KINDS, WEIGHTS = X[:, :3].argmax(axis=1) + (y > 0), np.arange(300) % 3


@pytest.fixture
def both_ways(monkeypatch):
    """Trains without and with the compiled loop, and counts the stretches that it took."""
    pytest.importorskip("numba")
    from edulin.kernels import compiled

    def both_ways(train):
        plain, calls, real = train(), [], compiled.steps
        with monkeypatch.context() as patch:
            patch.setattr(kernels, "LONG", 0)
            patch.setattr(kernels, "VERY_LONG", 0)
            patch.setattr(kernels, "VERY_LONG_IF_SPARSE", 0)
            patch.setattr(compiled, "steps", lambda *given: calls.append(1) or real(*given))
            quick = train()
        assert_array_equal(quick.rows, plain.rows)
        assert_allclose(quick.weights, plain.weights, rtol=1e-9, atol=1e-11)
        assert_allclose(quick.biases, plain.biases, rtol=1e-9, atol=1e-11)
        assert quick.stop_reason == plain.stop_reason
        return len(calls)

    return both_ways


@pytest.mark.slow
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
def test_many_classes_stay_on_numpy(both_ways, csr, is_sparse, trainer, options):
    rows = csr(X * (abs(X) > 0.5)) if is_sparse else X
    assert not both_ways(lambda: trainer(rows, KINDS, order="shuffle", epochs=5, seed=0, **options))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("budget", [{"epochs": 20}, {"max_iter": 777}])
@pytest.mark.parametrize("decimals", [0, 9])
def test_a_perceptron_keeps_its_ties_and_its_budget(both_ways, csr, is_sparse, budget, decimals):
    rows = csr(X.round(decimals)) if is_sparse else X.round(decimals)
    assert both_ways(lambda: edulin.train_perceptron(rows, y, 0.1, order="cyclic", **budget))


def test_divergence_ends_at_the_same_step(both_ways):
    def train():
        trace = edulin.train_regression_sgd(X, y, 2.0, order="cyclic", epochs=50)
        assert trace.stop_reason == "diverged"
        return trace

    assert both_ways(train)


@pytest.mark.slow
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


def test_a_rule_of_ones_own_stays_on_numpy(both_ways):
    rule = edulin.Rule("own", lambda s, y: abs(y - s), lambda s, y: np.sign(y - s), False)
    assert not both_ways(lambda: edulin.train_rule(rule, X, y, 0.01, order="cyclic", epochs=2))


@pytest.mark.parametrize("trouble", ["cannot be imported", "is switched off"])
def test_a_numba_that_cannot_compile_means_numpy(tmp_path, trouble):
    code = """
import sys, edulin
edulin.kernels.VERY_LONG = 0
X, y = edulin.datasets.two_clouds(seed=0)
print(edulin.train_logistic_sgd(X, y, 0.1, max_iter=30_000).score(X, y))
assert "edulin.kernels.compiled" not in sys.modules
"""
    if trouble == "cannot be imported":
        (tmp_path / "numba.py").write_text('raise ImportError("Numba needs an older NumPy")')
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1" if trouble == "is switched off" else "0"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=settings).strip()
        == b"1.0"
    )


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
