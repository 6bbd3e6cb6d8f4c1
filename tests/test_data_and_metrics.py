import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import seeds

import edulin
from edulin import datasets, metrics, theory


@given(seeds)
def test_clouds_are_separable_and_in_the_lessons_frame(seed):
    X, y = datasets.two_clouds(seed=seed)
    assert (y * X[:, 0] > 0).all() and (abs(X - [0, 3]) < [6, 2]).all() and y.sum() == 0


@given(st.integers(2, 50), st.integers(1, 5), st.floats(0.01, 3), seeds)
def test_separable_points_have_their_margin(n, d, margin, seed):
    assert theory.margin(*datasets.separable(n, d, margin=margin, seed=seed)) >= margin


def test_noisy_line():
    x, y = datasets.noisy_line(seed=0)
    assert (x[1], x[-1]) == (0.1, 9.9) and 1.8 < abs(y - x).max() < 2


def test_gates():
    for name, gate in {"and": np.logical_and, "OR": np.logical_or, "xor": np.logical_xor}.items():
        X, y = datasets.logic_gate(name)
        assert ((y > 0) == gate(*X.T)).all()
    assert (datasets.logic_gate("nand")[1] == -datasets.logic_gate("and")[1]).all()
    assert (datasets.logic_gate("nor")[1] == -datasets.logic_gate("or")[1]).all()


def test_split_keeps_rows_with_their_labels(pd, csr):
    x = np.arange(100)
    for X in (x[:, None], pd.DataFrame({"x": x}, index=x[::-1]), csr(x[:, None])):
        X_train, X_test, y_train, y_test = datasets.train_test_split(X, x.tolist(), 0.07, seed=1)
        assert (X_train @ np.ones(1)).tolist() == y_train and (
            X_test @ np.ones(1)
        ).tolist() == y_test
        assert len(y_test) == 7 and sorted(y_train + y_test) == x.tolist()


def test_metrics_by_hand():
    truth, guess = ["a", "a", "a", "b"], ["a", "b", "b", "b"]
    assert (
        metrics.precision(truth, guess),
        metrics.recall(truth, guess),
        metrics.f1(truth, guess),
    ) == (1 / 3, 1, 0.5)
    assert (metrics.precision(truth, guess, "a"), metrics.recall(truth, guess, "a")) == (1, 1 / 3)
    assert metrics.precision([0, 0], [0, 0]) == 0 and metrics.accuracy(["a"], ["a"]) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.train_test_split([1, 2], [1]), "2 rows but y has 1"),
        (lambda: datasets.train_test_split([1, 2], [1, 2], 1.0), "empty"),
        (lambda: datasets.logic_gate("not"), "'xor'"),
        (lambda: metrics.accuracy([1, 2], [1]), "as many"),
        (lambda: metrics.accuracy([], []), "empty"),
        (lambda: metrics.accuracy([1, 2], ["1", "2"]), "text"),
        (lambda: metrics.accuracy([1, 0], [0.3, 0.6]), "continuous"),
        (lambda: metrics.accuracy(np.arange(6000), np.arange(6000)), "5,000 classes"),
        (lambda: metrics.f1([1, 2], [1, 2], 3), "does not occur"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_curves_and_confusion_matrices_show_as_labelled_tables():
    counts = edulin.metrics.confusion_matrix(["<a>", "<a>", "b"], ["<a>", "b", "b"])
    assert counts._repr_html_().count("&lt;a&gt;") == 2 and counts[:1]._repr_html_() is None
    assert type(counts / 3) is np.ndarray and isinstance(counts.sum(), np.integer)
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    curve = edulin.train_perceptron(X, y, order="cyclic").curve(X, y)
    assert str(curve).splitlines()[-1].split() == ["7", "0", "0"]
    assert "error rate" in curve._repr_html_()
