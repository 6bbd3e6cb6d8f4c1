"""Each kernel gives what the plain loop gives, and every path really uses the rule's pull."""

import inspect
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import may_fail, noisy, seeds, step

import edulin
from edulin import loop, rules
from edulin.data.rows import AllRows, DenseBatches, DenseRows, rows_of
from edulin.data.ties import Ties
from edulin.exact import SOLVERS
from edulin.kernels import lockstep
from edulin.kernels.block import block, sparse_block
from edulin.kernels.path import path
from edulin.kernels.scan import scan
from edulin.trainers import METHODS

DESCENT = st.sampled_from([rules.logistic, rules.hinge, rules.squared])


@st.composite
def stretches(draw):
    """X, y, a start, lam, and the rates for a visit to each row in turn."""
    n, d, seed = draw(st.integers(2, 300)), draw(st.integers(1, 8)), draw(seeds)
    (X, y), rng = noisy(n, d, seed), np.random.default_rng(seed)
    lam = draw(st.sampled_from([0.0, 2.0, rng.uniform(0, 2, d)]))
    rates = rng.uniform(0, 0.05, n)
    return (
        X,
        1.0 * y,
        rng.normal(size=d),
        0.3,
        lam,
        rates,
        rates * draw(st.sampled_from([0, 0.5, 1])),
    )


def by_the_loop(rule, X, y, w, b, lam, rates, bias_rates):
    w, pulls, rows = w.copy(), np.empty(y.shape), rows_of(X)
    steps = zip(range(len(y)), rates, bias_rates, strict=True)
    b = loop.stochastic(rule.pull, rows, y, w, b, lam, steps, pulls)
    return rows.weights(w), b, pulls


def assert_same(ours, theirs, tolerance=1e-9):
    for part, expected in zip(ours, theirs, strict=True):
        assert_allclose(part, expected, rtol=tolerance, atol=tolerance)


@given(DESCENT, stretches())
def test_the_loop_is_the_rule(rule, stretch):
    X, y, w, b, lam, rates, bias_rates = stretch
    for t in range(len(y)):
        w, b = step(rule.name, X[[t]], y[[t]], w, b, rates[t], lam, bias_rates[t])
    assert_same(by_the_loop(rule, *stretch)[:2], (w, b))


@given(DESCENT, stretches())
def test_block(rule, stretch):
    X, y, w, b, *rest = stretch
    w, pulls = w.copy(), np.empty(len(y))
    b = block(rule.pull, X, y, w, b, *rest, pulls)
    assert_same((w, b, pulls), by_the_loop(rule, *stretch))


@given(DESCENT, stretches())
def test_sparse_rows_and_their_block(rule, stretch):
    csr = pytest.importorskip("scipy.sparse").csr_array
    X, y, w, b, lam, *rates = stretch
    X, lam = X * (X > 0.5), np.max(lam)
    alone = [by_the_loop(rule, X, own, w, b, lam, *rates) for own in (y, -y)]
    assert_same(by_the_loop(rule, csr(X), y, w, b, lam, *rates), alone[0])
    w, pulls = np.array([w, w]), np.empty((len(y), 2))
    b = sparse_block(rule.pull, csr(X), np.c_[y, -y], w, np.array([b, b]), lam, *rates, pulls)
    assert_same((w, b, pulls.T), zip(*alone, strict=True))


@given(DESCENT, stretches())
def test_path(rule, stretch):
    X, y, w, b, lam, *rates = stretch
    W, B = path(X, np.arange(len(y)), (w, b), by_the_loop(rule, *stretch)[2], *rates, lam)
    for k in (1, len(y) // 2, len(y)):
        early = by_the_loop(rule, X[:k], y[:k], w, b, lam, rates[0][:k], rates[1][:k])
        assert_same((W[k], B[k]), early[:2], tolerance=0)


@given(DESCENT, stretches(), st.sampled_from([1, 400]))
def test_lockstep_to_the_last_bit(rule, stretch, wildness):
    X, y, w, b, lam, rates, _ = stretch
    rates = np.outer(rates, [1, 0.5, wildness if rule.classifies else 2])
    lam, rows = lam / wildness, np.random.default_rng(0).integers(len(y), size=rates.shape)
    W, steps = np.tile(w, (3, 1)), zip(range(len(y)), rates, rates, strict=True)
    lams = lam[:, None] if np.ndim(lam) else lam
    B = loop.stochastic(
        rule.pull,
        lockstep.RowPerRun(X[None], rows),
        y[rows],
        W,
        b,
        lams,
        steps,
        np.empty(rows.shape),
    )
    for r, (own, lr) in enumerate(zip(rows.T, rates.T, strict=True)):
        assert_same((W[r], B[r]), by_the_loop(rule, X[own], y[own], w, b, lam, lr, lr)[:2], 0)


@given(DESCENT, stretches(), st.sampled_from([None, 2, 20]))
def test_batches_and_their_lockstep(rule, stretch, size):
    X, y, start, b, lam, rates, _ = stretch
    rates, rng = rates[:10], np.random.default_rng(0)
    places = size and [rng.integers(len(y), size=(size, 2)) for _ in rates]
    targets = [y[rows] for rows in places] if size else [y[:, None]] * len(rates)
    W, together = np.tile(start, (2, 1)), lockstep.BatchPerRun(X[None], places)
    steps, lams = zip(range(10), rates, rates, strict=False), np.reshape(lam, (-1, 1))
    B = loop.batch(lockstep.by_run(rule.pull), together, targets, W, np.full(2, b), lams, steps)
    batches = [rows[:, 1] for rows in places] if size else [slice(None)] * len(rates)
    w, rows = start.copy(), DenseBatches(X) if size else AllRows(X)
    alone = loop.batch(rule.pull, rows, y, w, b, lam, zip(batches, rates, rates, strict=True))
    assert_same((W[1], B[1]), (w, alone), tolerance=0)
    for batch, rate in zip(batches, rates, strict=True):
        start, b = step(rule.name, X[batch], y[batch], start, b, rate, lam)
    assert_same((w, alone), (start, b))


@given(
    st.sampled_from(list(rules.PERCEPTRONS.values())),
    seeds,
    st.sampled_from([1, 9]),
    st.sampled_from([0, 0.01, 0.3]),
    st.booleans(),
)
def test_scan(rule, seed, decimals, noise, sparse):
    X, y = edulin.datasets.separable(600, 1 + seed % 4, seed=seed)
    X, y = X.round(decimals), np.where(np.random.default_rng(seed).random(600) < noise, -1.0, 1) * y
    ties, ends = Ties(0.1, *[abs(X).max(axis=0)] * 2), []
    form = pytest.importorskip("scipy.sparse").csr_array(X) if sparse else X
    for by_scan in (True, False):
        w, updates, rest = np.zeros(X.shape[1]), [], (lambda k: (0.1, 0.1), ties)
        if by_scan:
            b = scan(rule.pull, rows_of(form), y, w, 0.0, 0, *rest, updates, 600)
        else:
            visits = enumerate(range(600))
            b = loop.perceptron(rule.pull, DenseRows(X), y, w, 0.0, visits, *rest, updates)
        ends.append((w.tolist(), b, updates))
    assert ends[0] == ends[1]


PATHS = {
    "one run": lambda trainer, X, y, **options: trainer(X, y, **options).w,
    "a few steps": lambda trainer, X, y, **options: trainer(X, y, **options | {"max_iter": 3}).w,
    "many columns": lambda trainer, X, y, **options: trainer(np.tile(X, 120) / 99, y, **options).w,
    "past weights": lambda trainer, X, y, **options: trainer(X, y, **options).weights[5],
    "repeat": lambda trainer, X, y, **options: edulin.repeat(trainer, X, y, 60, **options).w,
    "classes": lambda trainer, X, y, **o: edulin.one_vs_rest(trainer, X, np.arange(60) % 3, **o).w,
}


@may_fail
@pytest.mark.parametrize("trainer", METHODS)
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", PATHS)
def test_every_path_uses_the_rules_pull(request, monkeypatch, trainer, sparse, name):
    """Twice the pull is twice the rate."""
    (X, y), method = noisy(), METHODS[trainer]
    name = "one run" if method.rule.many_classes and name == "classes" else name
    X = request.getfixturevalue("csr")(X) if sparse and name != "many columns" else X
    options = {"max_iter": 40, "seed": 0}
    once, twice = (PATHS[name](trainer, X, y, lr=lr, **options) for lr in (0.002, 0.004))
    doubled = replace(method.rule, pull=lambda s, y: 2 * method.rule.pull(s, y))
    monkeypatch.setitem(METHODS, trainer, replace(method, rule=doubled))
    assert_allclose(PATHS[name](trainer, X, y, lr=0.002, **options), twice)
    assert not np.allclose(once, twice)


def test_a_rule_is_judged_by_what_it_has_and_not_by_its_name():
    X, y = noisy()
    impostor = edulin.Rule("logistic", rules.squared_loss, rules.squared_pull, classifies=True)
    trace = edulin.train_rule(impostor, X, y, 0.01, seed=0)
    assert_allclose(trace.w, edulin.train_regression_sgd(X, y, 0.01, seed=0).w)
    assert "exp" not in trace.explain(1) and not hasattr(trace, "support")
    with pytest.raises(ValueError, match="no probabilities"):
        trace.predict_proba(X)
    renamed = edulin.train_rule(replace(rules.logistic, name="mine"), X, y, 0.01, seed=0)
    assert_allclose(renamed.predict_proba(X)[:, 1], 1 / (1 + np.exp(-X @ renamed.w - renamed.b)))


@pytest.mark.parametrize("function", [*METHODS, *SOLVERS, edulin.train_rule])
def test_help_shows_every_option(function):
    parameters = inspect.signature(function).parameters
    assert not any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    assert all(f"\n    {name}: " in function.__doc__ for name in parameters)
    assert "Returns:" in function.__doc__ and ">>> " in function.__doc__
    assert "lr" not in parameters or "leave it" in " ".join(function.__doc__.lower().split())


@pytest.mark.parametrize(
    ("order", "rows"),
    [
        ("random", [2, 1, 4, 2, 4, 2, 0, 3, 2, 2, 2, 2]),
        ("shuffle", [1, 5, 3, 0, 4, 2, 0, 3, 5, 4, 2, 1]),
        ("shuffle_once", [1, 5, 3, 0, 4, 2, 1, 5, 3, 0, 4, 2]),
    ],
)
def test_a_seed_gives_the_rows_of_the_first_release(order, rows):
    trace = edulin.train_regression_sgd(*noisy(6), 0.01, order=order, max_iter=12, seed=7)
    assert_array_equal(trace.rows, rows)
