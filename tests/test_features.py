"""Feature maps, and the dual form that a kernel gives."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import LH, PULLS, XOR, may_fail, noisy, seeds

import edulin
from edulin.exact import SOLVERS
from edulin.features import Columns, Kernel, Polynomial, Standardize, chain
from edulin.trainers import METHODS

RINGS = edulin.datasets.rings(80, seed=0)


def squares(X):
    return np.column_stack([X, X**2])


def rbf(A, B):
    return np.array([[np.exp(-0.7 * ((a - b) ** 2).sum()) for b in B] for a in A])


@may_fail
@pytest.mark.parametrize("fit", [*METHODS, *SOLVERS])
def test_a_map_is_the_same_as_mapping_by_hand(fit):
    (X, y), new = RINGS, edulin.datasets.rings(seed=1)
    options = {"lam": 0.01} if fit in SOLVERS else {"lr": 0.001, "max_iter": 200, "seed": 0}
    by_hand, model = fit(squares(X), y, **options), fit(X, y, features=squares, **options)
    assert_array_equal(model.w, by_hand.w)
    assert_allclose(model.decision_function(new[0]), by_hand.decision_function(squares(new[0])))
    assert model.loss(*new, 0.1) == pytest.approx(by_hand.loss(squares(new[0]), new[1], 0.1))
    assert_allclose(model.gradient(*new)[0], by_hand.gradient(squares(new[0]), new[1])[0])
    if fit in METHODS:
        assert_allclose(model.curve(*new).losses, by_hand.curve(squares(new[0]), new[1]).losses)
        assert_array_equal(fit(X, y, **model.settings).w, model.w)
        assert model.pocket().score(*new) == by_hand.pocket().score(squares(new[0]), new[1])


@pytest.mark.slow
@pytest.mark.parametrize("features", [Polynomial(2), chain(Standardize(), Kernel())])
def test_experiments_take_a_map(features):
    X, y = RINGS
    runs = pickle.loads(
        pickle.dumps(edulin.repeat(edulin.train_svm, X, y, 13, features=features, seed=0))
    )
    assert runs.score(X, y).tolist() == [trace.score(X, y) for trace in runs]
    assert runs.score(X, y).min() > 0.95
    three = np.where(y > 0, "in", np.where(X[:, 0] > 0, "right", "left"))
    model = edulin.one_vs_rest(edulin.solve_svm, X, three, lam=0.001, features=features)
    assert model.score(X, three) > 0.9
    assert_allclose(model.decision_function(X)[:, 0], model.traces["in"].decision_function(X))


def test_each_data_set_of_a_stack_fits_its_own_map():
    Xs, ys = zip(*(noisy(20, 2, k, classes=False) for k in range(3)), strict=True)
    Xs = [X * 10**k for k, X in enumerate(Xs)]
    runs = edulin.repeat(edulin.solve_regression, Xs, ys, features=Standardize())
    assert_allclose(
        runs.score(Xs, ys),
        [edulin.solve_regression(*d).score(*d) for d in zip(Xs, ys, strict=True)],
    )


def test_the_map_is_fitted_on_the_training_rows_alone_and_the_callers_is_left_alone():
    features = Standardize().fit([0, 100])
    model = edulin.solve_regression([1, 3], [5, 7], features=features)
    assert (model.w[0], model.b) == pytest.approx((1, 6)) and features.transform([100]) == 1
    assert_allclose(model.predict([101]), [105])


@given(st.integers(1, 4), st.integers(1, 5))
def test_polynomial_is_scikit_learns(d, degree):
    sk = pytest.importorskip("sklearn.preprocessing").PolynomialFeatures(degree, include_bias=False)
    X, ours = noisy(5, d)[0], Polynomial(degree)
    assert_allclose(ours.fit_transform(X), sk.fit_transform(X))
    names = [f"x{j + 1}" for j in range(d)] if d > 1 else ["x"]
    assert list(ours.names) == sk.get_feature_names_out(names).tolist()


def test_names_pass_through_a_chain(pd):
    frame = pd.DataFrame({"size": [1, None, 4, 2], "kind": ["a", "b", "a", None]})
    features = chain(Columns(), Standardize(), Polynomial(2))
    model = edulin.solve_regression(frame, [1, 2, 3, 4], 0.1, features=features)
    assert model.names[:5] == ("size", "kind=a", "kind=b", "size^2", "size kind=a")
    assert "features=chain(Columns(), Standardize(), Polynomial(degree=2))" in repr(model)
    with pytest.raises(ValueError, match="same columns in the same order"):
        model.predict(frame[["kind", "size"]])


def test_columns():
    rows = [["red", 1, "3"], ["blue", None, "?"], ["red", 4, "5"], ["NA", np.nan, "4"]]
    columns = Columns()
    assert columns.fit_transform(rows).tolist() == [
        [0, 1, 1, 3],
        [1, 0, 2.5, 4],
        [0, 1, 4, 5],
        [1 / 3, 2 / 3, 2.5, 4],
    ]
    assert columns.transform([["green", "", 7]]).tolist() == [[0, 0, 2.5, 7]]
    with pytest.raises(ValueError, match="'x2' holds numbers, but row 1 has '2O'"):
        Columns().fit([["a", 1], ["b", "2O"], ["a", 3]])
    assert Columns().fit(["2", "3", "5more"] * 5).names == ("x1=2", "x1=3", "x1=5more")


def test_a_category_that_fills_the_training_rows_is_no_bias():
    model = edulin.solve_regression([["a", 1], ["a", 2]], [11, 12], features=Columns())
    assert_allclose(model.predict([["b", 3]]), [13])


def test_numbers_as_categories(pd):
    frame = pd.DataFrame({"grade": pd.Categorical([3, 1, 3])})
    columns = Columns().fit(frame)
    assert columns.names == ("grade=1", "grade=3")
    assert columns.transform(pd.DataFrame({"grade": [3.0, np.nan]})).tolist() == [
        [0, 1],
        [1 / 3, 2 / 3],
    ]


def test_a_bag_of_words_is_a_map():
    pytest.importorskip("scipy")
    svm = edulin.train_svm(
        *edulin.datasets.news_sample(), features=edulin.text.BagOfWords(), seed=0
    )
    assert svm.predict(["芯片 性能"]).tolist() == ["科技"]
    assert "芯片" in dict(edulin.text.top_words(svm, count=40)["科技"])


def dual_loop(name, G, y, rows, rate, lam, bias):
    """The textbook's dual form. Gives α and b after each step."""
    alpha, b, history = np.zeros(len(y)), 0, []
    signs = np.ones(len(y)) if name == "squared" else y
    for t, i in enumerate(rows, 1):
        pull = PULLS[name](sum(alpha * signs * G[:, i]) + b, y[i])
        alpha = (1 - rate(t) * lam) * alpha
        alpha[i] += rate(t) * pull * signs[i]
        b += bias * rate(t) * pull
        history.append([*alpha, b])
    return np.array(history)


@may_fail
@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (edulin.train_perceptron, {"lr": 0.5}),
        (edulin.train_svm, {"lam": 0.1, "fit_intercept": False}),
        (edulin.train_logistic_sgd, {"lr": 0.3, "lam": 0.1}),
        (edulin.train_regression_sgd, {"lr": 0.3, "lam": 0.1}),
    ],
)
@given(seeds)
def test_a_kernel_gives_the_dual_form_step_for_step(trainer, options, seed):
    X, y = noisy(15, 2, seed)
    trace = trainer(X, y, features=Kernel("rbf", gamma=0.7), max_iter=60, seed=seed, **options)
    lam, bias = options.get("lam", 0), options.get("fit_intercept", True)
    expected = dual_loop(
        trace.rule.name,
        rbf(X, X),
        y,
        trace.rows,
        lambda t: options.get("lr") or 1 / (lam * t),
        lam,
        bias,
    )
    ours = [[*trace.at(k).alpha, trace.at(k).b] for k in range(1, trace.steps + 1)]
    assert_allclose(ours, expected, atol=1e-12)
    w = trace.alpha * (y if trace.rule.classifies else 1)
    assert_allclose(trace.decision_function(X + 1), w @ rbf(X, X + 1) + trace.b, atol=1e-12)
    J = trace.loss(X, y) + lam / 2 * w @ rbf(X, X) @ w
    assert_allclose([trace.losses[-1], trace.loss(X, y, lam)], J)


@may_fail
@pytest.mark.parametrize("trainer", METHODS)
@pytest.mark.parametrize("options", [{}, {"lam": 0.2}, {"batch_size": 4}])
def test_a_linear_kernel_gives_the_ordinary_run(trainer, options):
    X, y = noisy(20)
    options = {k: v for k, v in options.items() if k in METHODS[trainer].options}
    options |= {"lr": 0.01, "max_iter": 50, "seed": 0}
    primal, dual = trainer(X, y, **options), trainer(X, y, features=Kernel("linear"), **options)
    assert_allclose(dual.weights @ X, primal.weights, atol=1e-12)
    assert_allclose(dual.losses, primal.losses, atol=1e-12)
    assert_allclose(
        dual.averaged().decision_function(X), primal.averaged().decision_function(X), atol=1e-12
    )
    assert "Gram matrix" in str(dual) and "alpha <- " in dual.explain(2)


def test_li_hangs_dual_perceptron():
    trace = edulin.train_perceptron(*LH, features=Kernel("linear"), order="cyclic")
    assert (trace.alpha.tolist(), trace.b, trace.support.tolist()) == ([2, 0, 5], -3, [0, 2])
    assert trace.gram.tolist() == [[18, 21, 6], [21, 25, 7], [6, 7, 2]]
    assert "G = ((18, 21, 6), (21, 25, 7), (6, 7, 2))" in str(trace)
    assert str(trace).splitlines()[-1].split() == ["7", "2", "-1", "2", "0", "5", "-3"]
    assert trace.explain(3) == (
        """\
Step 3
  before: alpha = (1, 0, 1), b = 0
  row 2: its column of the Gram matrix is G[:, 2] = (6, 7, 2), y = -1
  s = sum(alpha[j]*y[j]*G[j, i]) + b = 1*6 + 0*7 + (-1)*2 + 0 = 4
  y*s = -4
  pull = (y if y*s <= 0, else 0) = -1
  alpha <- (1, 0, 1) + 1*(0, 0, 1) = (1, 0, 2)
  b <- 0 + 1*(-1) = -1"""
    )


def test_xor():
    kernel = Kernel("polynomial", degree=2)
    trace = edulin.train_perceptron(*XOR, features=kernel, order="cyclic")
    assert (trace.alpha.tolist(), trace.b) == ([8, 6, 6, 5], -1)
    svm = edulin.solve_svm([[-1, -1], [-1, 1], [1, -1], [1, 1]], XOR[1], features=kernel)
    assert_allclose([*svm.alpha, *svm.decision_function([[2, 3]])], [1 / 8] * 4 + [-6])


def test_huge_kernel_values_do_not_hide_a_small_alpha():
    trace = edulin.train_perceptron(
        [[1e4, 0], [0, 1e4]], [1, -1], features=Kernel("polynomial"), seed=0
    )
    assert trace.converged and trace.alpha.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Kernel(), {}),
        (Kernel("rbf", gamma=30), {"gamma": 30}),
        (Kernel("polynomial", degree=3), {"kernel": "poly", "gamma": 1, "coef0": 1}),
        (Kernel(rbf), {"gamma": 0.7}),
    ],
)
@pytest.mark.parametrize("C", [0.01, 1, 1000])
def test_the_kernel_svm_is_scikit_learns(ours, theirs, C):
    X, y = edulin.datasets.rings(120, noise=0.4, seed=0)
    y[:5] = 1
    peer = pytest.importorskip("sklearn.svm").SVC(C=C, tol=1e-7, **theirs).fit(X, y)
    svm = edulin.solve_svm(X, y, 1 / (120 * C), features=ours)
    assert svm.support.tolist() == sorted(peer.support_)
    # The peer keeps its Gram matrix in single precision, and C multiplies that rounding.
    assert_allclose(
        svm.decision_function(X + 0.1), peer.decision_function(X + 0.1), atol=2e-5 * max(C, 1) * 10
    )


@pytest.mark.parametrize("most_pivots", [600, 5])
@pytest.mark.parametrize("kernel", [Kernel("rbf", gamma=0.7), Kernel("polynomial")])
def test_kernel_ridge_and_kernel_logistic_regression(monkeypatch, kernel, most_pivots):
    monkeypatch.setattr("edulin.solvers.dual.MOST_PIVOTS", most_pivots)
    (X, y), lam = RINGS, 0.01
    G = kernel.fit_transform(X)
    ridge = edulin.solve_regression(X, y, lam, features=kernel, fit_intercept=False)
    assert_allclose(ridge.alpha, np.linalg.solve(G + 80 * lam * np.eye(80), y), atol=1e-6)
    trace = edulin.solve_logistic(X, y, lam, features=kernel)
    s = trace.decision_function(X)
    assert_allclose(trace.alpha, 1 / (1 + np.exp(y * s)) / (80 * lam), atol=1e-6)
    assert abs(trace.alpha @ y) < 1e-6 and not trace.weights[0].any() and trace.explain(1)
    three = edulin.solve_softmax(X, y + (X[:, 0] > 1), lam, features=kernel)
    assert abs(three.gradient(X, y + (X[:, 0] > 1), lam)[0]).max() < 1e-6


@pytest.mark.parametrize("trainer", [t for t, method in METHODS.items() if method.step != "update"])
def test_picked_settings_with_a_kernel(trainer):
    X, y = edulin.datasets.rings(200, noise=0.4, seed=0)
    trace = trainer(X, y, features=Kernel(), seed=0)
    (solver,) = (solver for solver, method in SOLVERS.items() if method.rule is trace.rule)
    exact = solver(X, y, trace.settings["lam"], features=Kernel())
    assert trace.converged and trace.score(X, y) > exact.score(X, y) - 0.02


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (Polynomial(10), r"Degree 10 on 100 columns would give 46,897,636,623,980 columns.*GB"),
        (Kernel(lambda A, B: -A @ B.T), "no kernel.*eigenvalue"),
        (Kernel(lambda A, B: ((A[:, None] - B) ** 2).sum(axis=2)), "no kernel.*not a distance"),
        (Kernel(lambda A, B: A @ B.T + A[:, :1]), r"no kernel.*k\(z, x\)"),
        (Kernel(lambda a, b: np.exp(-((a - b) ** 2).sum())), r"Gram matrix.*gave the shape \(\)"),
        (Kernel(lambda a, b: a @ b), "Gram matrix.*failed"),
        (lambda X: X.T, r"shape \(100, 30\), not \(30, columns\)"),
        (lambda X: None, "did not give a good table"),
        (lambda X: X * np.nan, "function given as features.*missing value"),
        (chain(lambda X: X[:, 0] * 1e100, Polynomial(3)), "came from the feature map"),
        (Polynomial, r"Call it: Polynomial\(...\)"),
        ([Standardize(), Polynomial(2)], "use chain"),
        ("rbf", "must be a map"),
    ],
)
def test_bad_maps(features, message):
    with pytest.raises(ValueError, match=message):
        edulin.train_perceptron(*noisy(30, 100), features=features)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Kernel("gauss"), "'rbf'"),
        (lambda: Kernel("rbf", degree=2), "no degree"),
        (lambda: Polynomial(0), "whole number"),
        (lambda: Polynomial(2).transform([1]), "Call fit"),
        (lambda: chain(), "at least one"),
        (
            partial(edulin.solve_svm, np.arange(20_000), np.arange(20_000) % 2, features=Kernel()),
            "3.2 GB",
        ),
        (
            partial(edulin.train_svm, *XOR, features=Kernel(), standardize=True),
            r"chain\(Standardize",
        ),
        (partial(edulin.solve_svm, *XOR, features=Kernel("linear")), "No line separates"),
        (lambda: edulin.solve_svm(*XOR, features=Kernel()).predict([[1, 2, 3]]), "3 column.*on 2"),
        (partial(edulin.train_svm, *XOR, kernel="rbf"), "features=Kernel"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_estimators_take_a_map(pd):
    pytest.importorskip("sklearn")
    from sklearn.model_selection import GridSearchCV

    svm = edulin.estimators.Classifier(edulin.solve_svm, lam=0.001)
    search = GridSearchCV(svm, {"features": [Polynomial(1), Polynomial(2)]}, cv=2).fit(*RINGS)
    assert search.best_params_["features"].degree == 2
    frame = pd.DataFrame({"kind": list("abab"), "size": [1, 2, None, 4]})
    regressor = edulin.estimators.Regressor(edulin.solve_regression, features=Columns())
    assert_allclose(regressor.fit(frame, [1, 5, 1, 5]).predict(frame), [1, 5, 1, 5])


def test_the_polynomial_kernels_parameters():
    rows = [[1, 2], [3, -1]]  # their product is 1
    assert Kernel("polynomial").fit_transform(rows)[0, 1] == (1 + 1) ** 2
    assert Kernel("polynomial", degree=3, gamma=2, coef0=5).fit_transform(rows)[0, 1] == 7**3
