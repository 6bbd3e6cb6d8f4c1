"""Good plain numpy loops: what a careful student would write. Each keeps every step's weights."""

import numpy as np


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def perceptron(X, y, lr, steps):
    Z, w, history = with_ones(X), np.zeros(X.shape[1] + 1), []
    while True:
        before = len(history)
        for z, target in zip(Z, y.tolist(), strict=True):
            if target * z.dot(w) <= 0:
                w = w + lr * target * z
                history.append(w)
                if len(history) == steps:
                    return np.array(history)[:, :-1]
        if len(history) == before:
            return np.array(history)[:, :-1]


def logistic(X, y, lr, steps):
    Z, w, history = with_ones(X), np.zeros(X.shape[1] + 1), []
    rows = np.arange(steps) % len(y)
    for i, target in zip(rows.tolist(), y[rows].tolist(), strict=True):
        z = Z[i]
        w = w + lr * target / (1 + np.exp(target * z.dot(w))) * z
        history.append(w)
    return np.array(history)[:, :-1]


def regression(X, y, lr, steps):
    Z, w, history = with_ones(X), np.zeros(X.shape[1] + 1), []
    rows = np.arange(steps) % len(y)
    for i, target in zip(rows.tolist(), y[rows].tolist(), strict=True):
        z = Z[i]
        w = w + lr * (target - z.dot(w)) * z
        history.append(w)
    return np.array(history)[:, :-1]


def pegasos(X, y, lam, steps):
    w, history = np.zeros(X.shape[1]), []
    rows = np.arange(steps) % len(y)
    for t, (i, target) in enumerate(zip(rows.tolist(), y[rows].tolist(), strict=True), 1):
        x = X[i]
        violated = target * x.dot(w) < 1
        w = (1 - 1 / t) * w
        if violated:
            w += target / (lam * t) * x
        history.append(w)
    return np.array(history)
