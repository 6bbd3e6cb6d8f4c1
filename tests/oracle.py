"""The rules as plain loops, written apart from edulin's, and data to try them on."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from edulin import exact, trainers

METHODS, SOLVERS = (  # for two classes and for regression
    {function: method for function, method in table.items() if not method.rule.many_classes}
    for table in (trainers.METHODS, exact.SOLVERS)
)

LH = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
AND = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, -1, -1, 1]
XOR = AND[0], [-1, 1, 1, -1]

seeds = st.integers(0, 2**32)
may_fail = pytest.mark.filterwarnings("ignore::edulin.ConvergenceWarning")

PULLS = {
    "perceptron": lambda s, y: y if y * s <= 0 else 0,
    "logistic": lambda s, y: y / (1 + math.exp(y * s)) if y * s < 700 else 0,
    "hinge": lambda s, y: y if round(y * s, 12) < 1 else 0,
    "squared": lambda s, y: y - s,
}


def noisy(n=60, d=3, seed=0, classes=True):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    y = X @ rng.normal(size=d) + 0.3 + rng.normal(size=n)
    if classes:
        y = np.where(y > 0, 1, -1)
        y[:2] = 1, -1
    return X, y


def step(name, X, y, w, b, rate, lam=0, bias_rate=None):
    """One step on the mean pull of the rows X."""
    move, bias_move = np.zeros(len(w)), 0
    for x, target in zip(X, y, strict=True):
        pull = PULLS[name](float(x @ w + b), target) / len(y)
        move, bias_move = move + pull * x, bias_move + pull
    bias_rate = rate if bias_rate is None else bias_rate
    return (1 - rate * lam) * w + rate * move, b + bias_rate * bias_move


def assert_follows(trace, X, y, rate, lam=0, bias=True):
    """Every step of the trace is the plain rule applied to the weights before it."""
    W, B = trace.weights, trace.biases
    for k in range(trace.steps):
        rows = slice(None) if trace.rows is None else np.atleast_1d(trace.rows[k])
        eta = rate(k + 1) if callable(rate) else rate
        w, b = step(trace.rule.name, X[rows], y[rows], W[k], B[k], eta, lam, eta * bias)
        size = 1e-9 * (1 + abs(W[: k + 2]).max())
        assert abs(W[k + 1] - w).max() < size and abs(B[k + 1] - b) < size, f"step {k + 1}"


def exact_perceptron(X, y, lr, ties="mistake", most=200, first=False):
    """The cyclic perceptron in fractions. Gives its rows, its last (w, b), and if it separated."""
    rows = [[Fraction(str(value)) for value in x] + [1] for x in X]
    theta, lr, used, i, clean = [Fraction(0)] * len(rows[0]), Fraction(str(lr)), [], 0, 0
    while clean < len(y):
        s = sum(a * b for a, b in zip(theta, rows[i], strict=True))
        sign = {"mistake": 0, "positive": 1, "negative": -1}[ties] if s == 0 else 1 if s > 0 else -1
        if sign == y[i]:
            i, clean = (i + 1) % len(y), clean + 1
        elif len(used) == most:
            break
        else:
            theta = [t + lr * y[i] * x for t, x in zip(theta, rows[i], strict=True)]
            used.append(i)
            i, clean = 0 if first else (i + 1) % len(y), 0
    return used, [float(t) for t in theta], clean == len(y)
