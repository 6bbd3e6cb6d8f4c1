import pickle
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import LH, METHODS, XOR, may_fail, noisy, seeds

import edulin
from edulin import ConvergenceWarning, one_vs_rest, repeat, sweep

TRAINERS = list(METHODS)


def assert_like_single_calls(runs, trainer, data):
    pockets = runs.pocket()
    for i, trace in enumerate(runs):
        single = trainer(*data(i), **trace.settings)
        assert_allclose(trace.weights, single.weights, rtol=1e-9, atol=1e-12)
        assert_array_equal([*runs.w[i], runs.b[i]], [*trace.w, trace.b])
        assert_array_equal(runs.w[i], trace.at(-1).w)
        assert (runs.steps[i], runs.stop_reasons[i]) == (single.steps, single.stop_reason)
        assert_allclose([*runs.w[i], runs.b[i]], [*single.w, single.b], rtol=1e-7, atol=1e-9)
        assert_allclose(pockets.w[i], single.pocket().w, rtol=1e-7, atol=1e-9)


@pytest.mark.slow
@may_fail
@pytest.mark.parametrize("trainer", TRAINERS)
@given(st.data())
def test_each_run_is_the_single_call(trainer, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    count, seed = pick(2, 13, 50), data.draw(seeds)
    options = {"lr": pick(0.02, 0.02, None, lambda t: 0.02 / t), "standardize": pick(None, True)}
    extra = {
        "order": pick("random", "cyclic", "shuffle", "shuffle_once"),
        "batch_size": pick(1, 1, 5),
        "lam": pick(None, 0.1),
        "tol": pick(None, 0.05),
        "target_loss": pick(None, 0.4),
    }
    options |= {name: value for name, value in extra.items() if name in METHODS[trainer].options}
    options |= pick({"max_iter": 40}, {"epochs": 4})
    if pick(False, True):
        options["w_init"] = np.random.default_rng(seed).normal(size=(count, 2))
    Xs, ys = zip(*(noisy(12, 2, seed + k) for k in range(count)), strict=True)
    stack_X, stack_y = pick((0, 0), (0, 0), (1, 1), (0, 1))
    runs = repeat(
        trainer, Xs if stack_X else Xs[0], ys if stack_y else ys[0], count, seed=seed, **options
    )
    assert_like_single_calls(runs, trainer, lambda i: (Xs[i * stack_X], ys[i * stack_y]))


@pytest.mark.slow
@may_fail
@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("sparse", [False, True])
def test_sweep_is_the_grid_on_one_seed(request, trainer, sparse):
    X, y = noisy(20)
    X = request.getfixturevalue("csr")(X) if sparse else X
    grid = {"lr": [0.001, 0.01, lambda t: 0.02 / t, None], "lam": [0.1, 1]}
    if trainer is edulin.train_perceptron:
        grid = {"lr": np.linspace(0.1, 1, 30)}
    runs = sweep(trainer, X, y, max_iter=50, **grid)
    assert_like_single_calls(runs, trainer, lambda i: (X, y))
    assert len({trace.settings["seed"] for trace in runs}) == 1
    if "lam" in grid:
        assert [(t.settings["lr"], t.settings["lam"]) for t in runs[:3]] == [
            (0.001, 0.1),
            (0.001, 1),
            (0.01, 0.1),
        ]


@may_fail
def test_a_chaotic_batch_sweep_equals_its_single_calls_to_the_last_bit():
    X, y = noisy(100, 2)
    runs = sweep(edulin.train_logistic, X, y, lr=[0.5, 1, 2])
    assert_array_equal(runs.w, [trace.w for trace in runs])


@may_fail
@pytest.mark.parametrize("options", [{}, {"lam": 0.01}, {"batch_size": 3}, {"order": "shuffle"}])
def test_chaotic_stochastic_runs_equal_their_single_calls_to_the_last_bit(options):
    X, y = noisy(100, 2)
    X, options = X * 20 + 60, {"lr": 0.01, **options}
    runs = repeat(edulin.train_logistic_sgd, X, y, 20, seed=0, **options)
    singles = [edulin.train_logistic_sgd(X, y, **trace.settings) for trace in runs]
    assert_array_equal(runs.w, [single.w for single in singles])
    assert_array_equal(runs.w, [trace.weights[-1] for trace in runs])
    nudged = edulin.train_logistic_sgd(X * (1 + 1e-15), y, **runs[0].settings)
    assert abs(nudged.w - runs.w[0]).max() > 1e-9  # so it is chaos, and no weaker test would do


def test_none_among_the_values_to_try_is_the_default():
    gate = edulin.datasets.logic_gate("and")
    runs = sweep(edulin.train_perceptron, *gate, ties=[None, "positive"], order="cyclic")
    assert runs.steps.tolist() == [18, 11]
    runs = sweep(edulin.train_logistic_sgd, *noisy(), 0.1, batch_size=[None, 1], seed=0)
    assert_array_equal(runs.w[0], runs.w[1])


def test_a_few_steps_on_many_rows():
    X, y = noisy(2000)
    runs = repeat(edulin.train_logistic_sgd, X, y, 20, lr=0.1, max_iter=50, seed=0)
    assert_allclose(runs.w, [trace.w for trace in runs])


def test_runs_stop_at_different_steps():
    X, y = edulin.datasets.separable(200, 3, margin=0.05, seed=0)
    runs = repeat(edulin.train_perceptron, X, y, 300, seed=0)
    assert runs.converged.all() and len(set(runs.steps)) > 10 and (runs.score(X, y) == 1).all()
    assert [trace.steps for trace in runs[::10]] == runs.steps[::10].tolist()
    assert not set(map(tuple, runs.w)) & set(
        map(tuple, repeat(edulin.train_perceptron, X, y, 9, seed=1).w)
    )


@may_fail
@pytest.mark.parametrize("trainer", [edulin.train_regression, edulin.train_regression_sgd])
def test_a_diverging_run_leaves_the_others_alone(trainer):
    X, y = noisy(classes=False)
    with pytest.warns(
        ConvergenceWarning, match="1 of 14 runs diverged. The first is run 3"
    ) as caught:
        runs = sweep(trainer, X, y, lr=[0.001, 0.002, 0.003, 9, *[0.004] * 10], seed=0)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert np.isfinite(runs.w).all() and runs.steps[3] < 1000 == runs.steps[4]
    assert_allclose(runs.w[4], trainer(X, y, 0.004, seed=0).w)
    assert_array_equal(runs.w[3], trainer(X, y, 9, max_iter=runs.steps[3], seed=0).w)


@may_fail
def test_scores_for_all_runs_and_for_stacks():
    Xs, ys = zip(*(noisy(20 + k, 2, k) for k in range(8)), strict=True)
    ys = [np.where(y > 0, "yes", "no") for y in ys]
    runs = repeat(edulin.train_perceptron, Xs, ys, max_iter=30)
    assert runs.score(Xs[0], ys[0]).tolist() == [trace.score(Xs[0], ys[0]) for trace in runs]
    assert runs.pocket().error_rate(Xs, ys).tolist() == [trace.error_rates.min() for trace in runs]
    assert runs.pocket()[-1].classes.tolist() == ["no", "yes"]


def test_a_stack_of_single_features():
    x = np.random.default_rng(0).normal(size=(7, 20))
    runs = repeat(edulin.train_regression, x, x * np.arange(1, 8)[:, None])
    assert_allclose(runs.w[:, 0], np.arange(1, 8))


def test_any_callable():
    def mine(X, y, seed):
        warnings.warn("something else", DeprecationWarning, stacklevel=1)
        return edulin.train_perceptron(X, y, seed=seed, max_iter=5)

    with pytest.warns(Warning) as caught:
        runs = repeat(mine, *XOR, runs=4, seed=1)
    assert [str(w.message)[:18] for w in caught if w.category is ConvergenceWarning] == [
        "4 of 4 runs failed"
    ]
    assert DeprecationWarning in [w.category for w in caught]
    with pytest.warns(ConvergenceWarning):
        fast = repeat(partial(edulin.train_perceptron, max_iter=5), *XOR, runs=4, seed=1)
    assert_array_equal(runs.w, fast.w)
    assert_array_equal(runs.pocket().w, fast.pocket().w)
    ridge = sweep(edulin.solve_regression, *LH, lam=[0.1, 1])
    assert_array_equal(ridge.w[1], edulin.solve_regression(*LH, 1).w)


def test_own_rule_takes_the_fast_path():
    X, y = noisy()
    built_in = repeat(edulin.train_logistic_sgd, X, y, 20, lr=0.1, seed=0)
    rule = edulin.rules.logistic
    assert_array_equal(
        repeat(partial(edulin.train_rule, rule), X, y, 20, lr=0.1, seed=0).w, built_in.w
    )
    own = edulin.Rule("own", rule.loss, lambda s, y: y / (1 + np.exp(y * s)), True)
    assert_allclose(repeat(edulin.train_rule, X, y, 20, rule=own, lr=0.1, seed=0).w, built_in.w)


def test_memory_does_not_grow_with_the_steps():
    X, y = noisy(100, 2)
    tracemalloc.start()
    repeat(edulin.train_regression_sgd, X, y, 4000, lr=0.01, max_iter=2500, order="shuffle")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # one number for each step would be 80e6


def test_runs_print_and_pickle():
    runs = pickle.loads(
        pickle.dumps(sweep(edulin.train_perceptron, *LH, lr=[0.5, 1], order="cyclic"))
    )
    assert str(runs).splitlines()[-1].split() == ["1", "1", "7", "separated", "(1,", "1)", "-3"]
    assert "2 separated" in runs._repr_html_() and runs[-1].steps == 7
    assert [trace.b for trace in runs[runs.b < -2]] == [-3]
    with pytest.raises(IndexError):
        runs[2]


def test_progress(capsys):
    pytest.importorskip("tqdm")
    repeat(edulin.train_perceptron, *LH, runs=10, progress=True)
    assert "100%" in capsys.readouterr().err
    edulin.train_logistic(*LH, lr=0.1, progress=True)
    assert "1000/1000" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: repeat(t, *LH), "Say how many runs"),
        (lambda t: repeat(t, *LH, runs=0), "runs must be"),
        (lambda t: repeat(t, *LH, runs=10**9), "limit"),
        (lambda t: repeat(t, [LH[0]] * 2, LH[1], runs=3), "X has 2 entries for 3 runs"),
        (
            lambda t: repeat(t, [LH[0], [[1, 2], [3, None], [5, 6]]], LH[1]),
            "run 1.*row 1, column 1",
        ),
        (lambda t: repeat(t, [LH[0], [[1], [2], [3]]], LH[1]), "run 1.*other columns"),
        (lambda t: repeat(t, np.eye(3), np.eye(3)), "one table or a stack"),
        (lambda t: repeat("perceptron", *LH, runs=2), "must be a trainer"),
        (lambda t: repeat(lambda X, y: 3, *LH, runs=2), "must return"),
        (lambda t: sweep(t, *LH, lr=0.1), "as a list"),
        (lambda t: sweep(t, *LH, lr=[0.1, -1]), "positive"),
        (lambda t: sweep(t, *LH, lam=[0.1]), "no option 'lam'"),
        (lambda t: one_vs_rest(t, LH[0], [0.1, 0.2, 0.3]), "continuous"),
        (lambda t: one_vs_rest(t, np.arange(9000), np.arange(9000).astype(str)), "limit"),
    ],
)
def test_bad_experiments(call, message):
    with pytest.raises(ValueError, match=message):
        call(edulin.train_perceptron)


@may_fail
@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("lr", [0.002, None])
def test_one_vs_rest_is_one_run_for_each_class(request, trainer, sparse, lr):
    rng = np.random.default_rng(0)
    y = np.array(list("abcdefghijkl"))[which := np.arange(96) % 12]
    X = (2 * np.eye(12)[which] + rng.normal(size=(96, 12)) * (rng.random((96, 12)) < 0.3)).round(1)
    form = request.getfixturevalue("csr")(X) if sparse else X
    model = one_vs_rest(trainer, form, y, lr=lr, epochs=8, seed=0)
    assert list(model.traces) == model.classes.tolist() == list("abcdefghijkl")
    for k in (0, 5, 11):
        single = trainer(form, 2 * (which == k) - 1, lr=lr, epochs=8, seed=0)
        assert_allclose([*model.w[k], model.b[k]], [*single.w, single.b], atol=1e-9)
        assert_allclose(model.traces[y[k]].w, single.w, atol=1e-9)
    assert_array_equal(model.predict(form), model.classes[(X @ model.w.T + model.b).argmax(axis=1)])
    assert model.score(form, y) == (model.predict(form) == y).mean()
    assert "12 classes" in str(model) and "12 classes" in model._repr_html_()
