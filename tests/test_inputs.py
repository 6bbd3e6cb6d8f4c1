"""Bad input gets a clear error; odd but good input works; nothing of the caller's changes."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import LH, METHODS, XOR, may_fail, noisy

import edulin
from edulin import ConvergenceWarning, Model, Rule, train_perceptron

X, y = LH
EVERYTHING = [*METHODS, edulin.solve_regression, edulin.solve_logistic, edulin.solve_svm]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.nan, "missing value"),
        (None, "missing value"),
        (-np.inf, "infinite"),
        (1e200, r"over 1e\+150"),
        (10**400, r"over 1e\+150"),
        (1j, "complex"),
        ("4", "the text '4'"),
        ({}, "a dict"),
    ],
)
def test_a_bad_cell_is_named(cell, message):
    for call in EVERYTHING:
        with pytest.raises(ValueError, match=f"{message}.* at row 2, column 1. [A-Z]"):
            call([[3, 3], [4, 3], [1, cell]], y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X, [1, -1], "3 rows but y has 2"),
        ([], [], "empty"),
        (np.empty((3, 0)), y, "empty"),
        (np.ones((3, 2, 2)), y, "shape"),
        (5, [1], "shape"),
        ([[1, 2], [3], [4, 5]], y, "ragged: row 1"),
        (np.ma.masked_equal(X, 4), y, "missing value.*row 1, column 0"),
        (np.array(X, complex) + [[0, 0], [0, 0], [0, 2j]], y, "complex.*row 2, column 1"),
        (np.array(X, "datetime64[D]"), y, "datetime"),
        (X, [1, np.nan, -1], "missing value.*row 1"),
        (X, np.array([1, 0, np.nan]), "missing value.*row 2"),
        (X, ["a", np.nan, "b"], "missing value.*row 1"),
        (X, ["a", "b", None], "missing value.*row 2"),
        (X, np.ma.masked_equal(y, -1), "missing value.*row 2"),
        (X, [1, 1, np.inf], "row 2.*infinite"),
        (X, [[1], [1, 2], [0]], "one plain value"),
        (X, np.eye(3), "one-hot"),
        (X, [1, 2, 3], "3 classes.*one_vs_rest"),
        (X, [0.5, 1.2, 3.3], "continuous.*regression"),
        (X, ["a", "a", "a"], "only one class"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises(ValueError, match=message):
        train_perceptron(X, y)


def test_text_targets_in_regression():
    with pytest.raises(ValueError, match="text 'a' at row 0.*classifier"):
        edulin.train_regression(X, ["a", "a", "b"])


def test_frames(pd):
    frame = pd.DataFrame({"age": pd.array([3, 4, 1], "Int64"), "tall": [True, True, False]})
    trace = train_perceptron(frame, pd.Series(["b", "b", "a"], dtype="category"), order="cyclic")
    assert trace.predict(frame).tolist() == ["b", "b", "a"] and "w[age]" in str(trace)
    with pytest.raises(ValueError, match=r"\['tall', 'age'\].*same order"):
        trace.predict(frame[["tall", "age"]])
    with pytest.raises(ValueError, match=r"text 'x' at row 0, column 2 \('name'\)"):
        train_perceptron(frame.assign(name="x"), y)
    with pytest.raises(ValueError, match="missing value.*row 1"):
        train_perceptron(frame, pd.Series(["a", pd.NA, "b"], dtype="string"))
    frame.loc[1, "age"] = pd.NA
    with pytest.raises(ValueError, match=r"missing value.*row 1, column 0 \('age'\)"):
        train_perceptron(frame, y)


def test_sparse_input_is_checked_and_left_alone(csr):
    with pytest.raises(ValueError, match="missing value.*row 2, column 1"):
        train_perceptron(csr([[0, 0], [1, 0], [0, np.nan]]), y)
    repeated = csr(([3, 1, 2, 4, 3, 1, 1], [1, 0, 0, 0, 1, 0, 1], [0, 3, 5, 7]))
    assert train_perceptron(repeated, y, order="cyclic").b == -3
    assert repeated.nnz == 7
    assert (
        train_perceptron(csr(np.column_stack([X, [1, 1, 1]])).tocoo(), y, order="cyclic").w[2] == -3
    )


def test_exact_number_types():
    trace = train_perceptron([[Fraction(3), Decimal(3)], [4, 3.0], [True, 1]], y, order="cyclic")
    assert trace.b == -3


@pytest.mark.parametrize(
    ("labels", "classes"),
    [([1], [-1, 1]), ([-1], [-1, 1]), ([0], [0, 1]), ([True], [False, True]), (["1"], ["-1", "1"])],
)
def test_a_lone_label_keeps_its_side(labels, classes):
    trace = train_perceptron([2], labels)
    assert trace.classes.tolist() == classes and trace.predict([2]).tolist() == labels


def test_mixed_labels_come_back_as_given():
    assert train_perceptron(X, [1, 1, "no"], seed=0).predict(X).tolist() == [1, 1, "no"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lr": 0}, "positive"),
        ({"lr": "0.1"}, "positive"),
        ({"lr": np.nan}, "positive"),
        ({"lr": [0.1, 1]}, "sweep"),
        ({"lr": lambda t: 2 - t}, r"lr\(3\) gave -1"),
        ({"lam": -1}, "lam must"),
        ({"tol": np.inf}, "tol must"),
        ({"max_iter": 2.5}, "whole"),
        ({"max_iter": True}, "whole"),
        ({"max_iter": 5, "epochs": 5}, "only one"),
        ({"batch_size": 0}, "whole"),
        ({"order": "cycle"}, "'cyclic'"),
        ({"order": "first"}, "for the perceptron"),
        ({"order": [0, 3]}, "row 3.*0 to 2"),
        ({"order": [-1]}, "row -1"),
        ({"order": [0.5]}, "whole row numbers"),
        ({"seed": -1}, "seed must"),
        ({"fit_intercept": "no"}, "True or False"),
        ({"w_init": [1, 2, 3]}, "w_init has shape"),
        ({"w_init": [1, np.nan]}, "w_init has a missing"),
        ({"b_init": 1, "fit_intercept": False}, "no bias is fitted"),
        ({"learning_rate": 1}, "no option 'learning_rate'. edulin calls it lr. It has: lr"),
        ({"lr": 0.1, "max_iter": 10**12}, "limit is 50,000,000"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        edulin.train_logistic_sgd(X, y, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train_perceptron(X, y, tol=0.1), "no option 'tol'"),
        (lambda: train_perceptron(X, y, order=[[0, 1]]), "one row at a time"),
        (lambda: train_perceptron(*XOR, max_iter=10**12), "No line.*limit"),
        (lambda: edulin.train_svm(X, y, lam=0), "above 0"),
        (lambda: edulin.solve_regression(X, y, fit_intercept=1), "True or False"),
        (lambda: edulin.train_rule("hinge", X, y, 1), "must be an edulin.Rule"),
        (lambda: edulin.train_rule(edulin.rules.hinge, X, y, None), "Give lr"),
        (lambda: edulin.train_rule(Rule("r", max, max, True), X, y, 1), "np.where"),
        (
            lambda: edulin.train_rule(Rule("r", np.vdot, np.add, True), X, y, 1),
            "one value for each",
        ),
        (lambda: Model([1, 1], 0, "svm"), "'hinge'"),
        (lambda: Model([[1, 1]], 0, "hinge"), "shape"),
        (lambda: Model([1, 1], 0, "hinge", classes=[1]), "two labels"),
        (lambda: Model([1, 1], 0, "hinge").predict([[1, 2, 3]]), "3 column.*trained on 2"),
        (lambda: Model([1, 1], 0, "hinge").predict([1, 2]), r"single row as \[row\]"),
        (lambda: Model([1, 1], 0, "hinge").predict_proba(X), "no probabilities"),
        (lambda: Model([1, 1], 0, "squared").error_rate(X, [1, 0, 0]), "compares signs"),
        (lambda: train_perceptron(X, y).score(X, [1, 1, 0]), "label 0 at row 2, never seen"),
        (lambda: train_perceptron(X, y).score(X, ["a", "a", "b"]), "never seen"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_huge_budget_is_fine_when_the_run_ends_early():
    assert train_perceptron(X, y, max_iter=10**30).converged
    assert train_perceptron(X, y, epochs=10**12, order="cyclic").averaged().b == pytest.approx(-3)
    assert edulin.train_regression(X, y, 0.01, max_iter=10**12, tol=1e-6).converged


def test_a_run_that_never_ends_early_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr("edulin.options.budgets.MOST_STEPS", 500)
    with pytest.raises(ValueError, match="did not end early"):
        edulin.train_logistic(X, y, 0.1, max_iter=10**9, tol=1e-12)


@may_fail
@pytest.mark.parametrize("trainer", METHODS)
@pytest.mark.parametrize("lr", [None, 0.01])
def test_the_callers_arrays_are_neither_changed_nor_kept(trainer, lr):
    (X, y), start = noisy(), np.ones(3)
    y = y.astype(float)
    trace = trainer(X, y, lr=lr, w_init=start, max_iter=30, seed=0)
    assert_array_equal(np.c_[X, y], np.c_[noisy()])
    assert (start == 1).all()
    expected = trainer(X, y, **trace.settings).losses
    X[:], y[:], start[:] = 0, 0, 0
    assert_array_equal(trace.losses, expected)


@pytest.mark.parametrize("trainer", METHODS)
@pytest.mark.parametrize("lr", [1e6, 1e300])
def test_a_blown_up_run_can_be_read_without_numpy_warnings(trainer, lr):
    X, y = noisy()
    options = {} if trainer is train_perceptron else {"lam": 1}
    with pytest.warns(ConvergenceWarning) as caught:
        trace = trainer(X * 1e9, y, lr=lr, seed=0, max_iter=300, **options)
    assert len(caught) == 1 and not trace.converged
    assert np.isfinite(trace.weights).all() and len(trace.losses) == trace.steps + 1
    assert_array_equal(trace.weights[-1], trace.w)
    for text in (
        str(trace),
        trace.explain(-1) if trace.steps else "-",
        str(trace.pocket()),
        str(trace.averaged()),
    ):
        assert text
    assert 0 <= trace.error_rate(X, y) <= 1 and not np.isnan(trace.score(X, y))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[progress\]"'):
        train_perceptron(X, y, progress=True)
