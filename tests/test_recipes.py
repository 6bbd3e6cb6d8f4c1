"""The recipes of docs/courses.md that print no published number, against plain loops."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

PAGE = (Path(__file__).parents[1] / "docs/courses.md").read_text("utf-8")
START = "import warnings, numpy as np, edulin; from edulin.features import *"


def after(title):
    """The variables that a recipe leaves."""
    names = {}
    exec(f"{START}; X, y = edulin.datasets.separable(seed=0)", names)
    section = PAGE.split(f"## {title}")[1].split("\n## ")[0]
    for block in re.findall(r"```pycon\n(.*?)```", section, re.S):
        for example in doctest.DocTestParser().get_examples(block):
            exec(example.source, names)
    return names


def descend(names, steps, pull, lr, lam=0.0):
    X, y, w, b, thetas = names["X"], names["y"], np.zeros(2), 0.0, []
    for t, rows in enumerate(np.reshape(steps, (len(steps), -1)), 1):
        p = pull(X[rows] @ w + b, y[rows])
        w, b = (1 - lr(t) * lam) * w + lr(t) * p @ X[rows] / len(rows), b + lr(t) * p.mean()
        thetas.append([*w, b])
    return np.array(thetas)


def theta(model):
    return [*model.w, model.b]


def test_mit():
    names = after("MIT")
    rows = np.tile(names["fixed"]["order"], 10)
    perceptron = descend(names, rows, lambda s, y: y * (y * s <= 0), lambda t: 1)
    pegasos = descend(names, rows, lambda s, y: y * (y * s <= 1), lambda t: t**-0.5, 0.01)
    assert_allclose(theta(names["averaged"]), perceptron.mean(axis=0))
    assert_allclose(theta(names["pegasos"]), pegasos[-1])


def test_charles():
    names = after("Charles")
    plain = descend(names, names["order"].reshape(50, 10), lambda s, y: y - s, lambda t: 0.01, 0.1)
    assert_allclose(theta(names["batches"]), plain[-1])


@pytest.mark.parametrize(
    ("title", "name", "start", "lam"),
    [("Berkeley", "steps", [-1, 1, 0], 0.01), ("Stanford", "newton", [0, 0, 0], 0)],
)
def test_newtons_steps(title, name, start, lam):
    names = after(title)
    Z, y, now = np.c_[names["X"], np.ones(len(names["y"]))], names["y"] > 0, np.array(start, float)
    for k in (1, 2):
        p, penalty = 1 / (1 + np.exp(-Z @ now)), len(y) * np.diag([lam, lam, 0])
        now = now + np.linalg.solve(Z.T * p * (1 - p) @ Z + penalty, Z.T @ (y - p) - penalty @ now)
        assert_allclose(theta(names[name].at(k)), now, atol=1e-9)


def test_stanfords_kernel_perceptron():
    names = after("Stanford")
    X, y, betas = names["X"], names["y"] > 0, []
    for i in range(len(y)):
        s = np.exp(-((X[:i] - X[i]) ** 2).sum(axis=1) / 2) @ betas
        betas.append(0.5 * (int(y[i]) - int(s >= 0)))
    assert_allclose(names["trace"].w, betas)
