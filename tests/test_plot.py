"""The geometry and the words of the figures."""

import base64
import io
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import LH, XOR, may_fail, noisy

import edulin
from edulin.features import Kernel, Polynomial

plt = pytest.importorskip("matplotlib.pyplot")
plot, (X, y) = edulin.plot, noisy(40, 2)
x, target = edulin.datasets.noisy_line(seed=0)


@pytest.fixture(autouse=True)
def no_global_change():
    plt.close(plt.figure())
    before = dict(plt.rcParams)
    yield
    plt.close("all")
    assert dict(plt.rcParams) == before


def lines(ax, gid):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == gid]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def draw(ax):
    ax.figure.savefig(io.BytesIO(), dpi=30)


def test_svm_line_margins_and_support_vectors():
    trace = edulin.train_svm(X, y, 0.1, seed=0)
    ax = plot.boundary(trace)
    drawn = lines(ax, "boundary") + lines(ax, "margin")
    assert_allclose(
        [points @ trace.w + trace.b for points in drawn], [[0, 0], [1, 1], [-1, -1]], atol=1e-12
    )
    positive, negative, ringed = ax.collections
    assert_array_equal(positive.get_offsets(), X[y > 0])
    assert_array_equal(ringed.get_offsets(), X[trace.support])
    assert [plt.matplotlib.colors.to_hex(c.get_facecolor()) for c in (positive, negative)] == [
        "#e4007f",
        "#007979",
    ]
    assert (
        ax.patches[0].get_xy() @ trace.w + trace.b > -1e-12
    ).all()  # magenta is the positive side


def test_probability_shading():
    trace = edulin.solve_logistic(X, y)
    ax = plot.boundary(trace)
    corner = [[ax.get_xlim()[1], ax.get_ylim()[0]]]
    assert ax.images[0].get_array()[0, -1] == pytest.approx(
        trace.predict_proba(corner)[0, 1], abs=0.01
    )


def test_a_column_of_ones():
    trace = edulin.train_perceptron(np.c_[np.ones(3), LH[0]], LH[1], order="cyclic")
    assert_allclose(lines(plot.boundary(trace), "boundary")[0].sum(axis=1), [3, 3])


def test_vertical_line_and_no_line():
    (ends,) = lines(plot.boundary(edulin.train_perceptron([[1, 0], [-1, 0]], [1, -1])), "boundary")
    assert_allclose(ends[:, 0], 0, atol=1e-15)
    assert ends[0, 1] != ends[1, 1]
    ax = plot.boundary(edulin.train_perceptron(*LH, order="cyclic").at(4), *LH)
    assert not len(lines(ax, "boundary")[0]) and "w = 0" in ax.get_title()
    draw(ax)


def test_models_share_an_axes():
    ax = plot.boundary(edulin.train_logistic(X, y))
    assert plot.boundary(edulin.solve_regression(X, y), X, y, ax=ax, label="_least squares") is ax
    assert legend(ax) == ["+1", "−1", "Logistic regression (batch)", "_least squares"]
    assert len(ax.collections) == 2 and len({line.get_color() for line in ax.lines}) == 2


def test_one_feature_and_many():
    trace = edulin.train_perceptron([3, 4], ["no", "yes"], order="cyclic")
    assert_allclose(lines(plot.boundary(trace), "boundary")[0][:, 0], 3.5)
    wide, labels = noisy(50, 5)
    ax = plot.boundary(edulin.train_svm(wide, labels, 0.1))
    assert [patch.get_data().values.sum() for patch in ax.patches] == [
        (labels > 0).sum(),
        (labels < 0).sum(),
    ]


def test_words_stay_words(pd):
    frame = pd.DataFrame(X, columns=[r"$\nonsense{$", "<b>"])
    ax = plot.boundary(edulin.train_logistic(frame, np.where(y > 0, "_$a^$", "$$")))
    draw(ax)  # as TeX these would raise
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == (*frame.columns, ["_$a^$", "$$"])


def test_chinese_has_its_glyphs():
    if not plot.canvas.cjk_font():
        pytest.skip("no font for Chinese is installed")
    ax = plot.boundary(edulin.train_logistic(X, np.where(y > 0, "科技−1", "文化")))
    draw(ax)  # a missing glyph would warn
    assert legend(ax) == ["科技−1", "文化"]


def test_one_message_without_a_chinese_font(monkeypatch):
    monkeypatch.setattr(plot.canvas, "cjk_font", lambda: None)
    with pytest.warns(UserWarning) as caught:
        draw(plot.confusion(["科技", "文化"], ["科技", "科技"]))
    assert len(caught) == 1 and "fonts-wqy-microhei" in str(caught[0].message)


def test_fit():
    trace, exact = (
        edulin.train_regression(x[:70], target[:70], 1e-4),
        edulin.solve_regression(x, target),
    )
    ax = plot.fit(exact, x, target, ax=plot.fit(trace, x[70:], target[70:]))
    for model, ends in zip((trace, exact), lines(ax, "fit"), strict=True):
        assert_allclose(model.predict(ends[:, 0]), ends[:, 1])
    assert [len(c.get_offsets()) for c in ax.collections] == [70, 30]
    model = edulin.solve_regression(X, y)
    assert_allclose(plot.fit(model, X, y).collections[0].get_offsets(), np.c_[y, model.predict(X)])


@may_fail
def test_loss_labels_what_differs_and_frames_the_healthy():
    runs = edulin.sweep(edulin.train_regression, x, target, lr=[1e-5, 1e-4, 1])
    ax = plot.loss(runs)
    draw(ax)
    assert legend(ax) == ["lr=1e-05", "lr=0.0001", "lr=1 (diverged)"]
    assert_allclose(ax.lines[1].get_ydata(), runs[1].losses)
    assert ax.get_ylim()[1] < 2 * runs[0].losses[0] and ax.get_yscale() == "linear"
    assert (
        plot.loss(runs[2]).get_yscale()
        == plot.loss(edulin.train_regression(x, x, 1e-4)).get_yscale()
        == "log"
    )
    mixed = plot.loss(edulin.train_logistic(X, y), edulin.train_svm(X, y, max_iter=50_000))
    assert legend(mixed) == ["Logistic regression (batch)", "Linear SVM"]
    assert mixed.lines[1].get_xdata()[[0, -1]].tolist() == [0, 50_000 / 40]
    assert (mixed.get_xlabel(), mixed.get_xscale()) == ("passes over the rows", "symlog")
    assert (
        len(legend(plot.loss(edulin.repeat(edulin.train_svm, X, y, 12, lam=0.1, max_iter=50)))) == 7
    )


@may_fail
def test_path():
    trace = edulin.train_regression(x, target, 1e-4, max_iter=50)
    ax = plot.path(trace)
    assert_allclose(lines(ax, "path")[0], np.c_[trace.weights, trace.biases])
    for level, contour in zip(
        ax.collections[0].levels[3:6], ax.collections[0].get_paths()[3:6], strict=True
    ):
        w, b = contour.vertices[5]
        assert edulin.Model([w], b, "squared").loss(x, target) == pytest.approx(level, rel=0.01)
    assert max(map(abs, plot.path(edulin.train_regression(x, target, 0.001)).get_xlim())) < 1e3


def test_histogram():
    runs = edulin.repeat(edulin.train_perceptron, *LH, 200, seed=0)
    bars = {
        round(bar.get_center()[0]): bar.get_height()
        for bar in plot.histogram(runs).patches
        if bar.get_height()
    }
    assert bars == dict(zip(*np.unique(runs.steps, return_counts=True), strict=True))
    assert legend(plot.histogram(runs.pocket(), *LH)) == ["mean 1"]
    assert sum(bar.get_height() for bar in plot.histogram(target).patches) == 100


def test_animation(tmp_path):
    from PIL import Image

    trace = edulin.train_perceptron(*LH, order="cyclic")
    animation = plot.animate(trace)
    animation.show(5)
    assert_allclose(lines(animation.ax, "boundary")[0] @ [3, 3], 1)
    assert lines(animation.ax, "row")[0].tolist() == [[3, 3]]
    assert animation.ax.get_title("left") == "step 5 of 7    J = 1.667    1 wrong"
    animation.save(tmp_path / "a.gif", dpi=30)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 8
    long = plot.animate(edulin.train_regression(x, target, 1e-4), frames=3)
    assert long.steps[[0, -1]].tolist() == [0, 1000] and 'max="2"' in long._repr_html_()


def test_confusion_and_words():
    ax = plot.confusion(["a", "a", "b"], ["a", "b", "b"])
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "1",
        (1, 0): "1",
        (0, 1): "0",
        (1, 1): "1",
    }
    ax = plot.top_words(edulin.Model([3, -1, 2], 0, "hinge"), ["a", "b", "c"])
    assert [
        (t.get_text(), bar.get_width())
        for t, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    ] == [("b", -1), ("c", 2), ("a", 3)]
    many = edulin.one_vs_rest(edulin.train_svm, np.eye(3), ["p", "q", "r"], lam=0.1, max_iter=200)
    assert [text.get_text() for text in plot.top_words(many, ["a", "b", "c"], 1).texts] == [
        "a",
        "b",
        "c",
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: plot.boundary(t.at(1)), "only a trace remembers"),
        (lambda t: plot.boundary([t]), "one trace or model"),
        (lambda t: plot.boundary(edulin.train_regression(x, target)), "plot.fit"),
        (lambda t: plot.fit(t), "plot.boundary"),
        (lambda t: plot.path(t), "two parameters"),
        (lambda t: plot.loss(), "at least one"),
        (lambda t: plot.loss(t.at(1)), "Give the trace"),
        (lambda t: plot.loss([t] * 201), "over 200"),
        (
            lambda t: plot.histogram(edulin.repeat(edulin.train_perceptron, *LH, 2).pocket()),
            "Give X and y",
        ),
        (lambda t: plot.animate(edulin.train_logistic(*noisy())), "at most two features"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call(edulin.train_perceptron(*LH))


def curve_points(ax, gid):
    points = np.concatenate(lines(ax, gid))
    return points[~np.isnan(points[:, 0])]


def test_a_curved_boundary_and_its_margins():
    X, y = edulin.datasets.rings(seed=0)
    svm = edulin.solve_svm(X, y, 0.001, features=Kernel("rbf", gamma=0.5))
    ax = plot.boundary(svm, X, y)
    assert len(curve_points(ax, "boundary")) > 100
    assert_allclose(svm.decision_function(curve_points(ax, "boundary")), 0, atol=0.01)
    assert_allclose(abs(svm.decision_function(curve_points(ax, "margin"))), 1, atol=0.01)
    assert_array_equal(ax.collections[0].get_offsets(), X[y > 0])
    assert_array_equal(ax.collections[2].get_offsets(), X[svm.support])
    trace = edulin.solve_logistic(np.c_[np.ones(len(X)), X], y, 0.01, features=Polynomial(2))
    points = curve_points(plot.boundary(trace), "boundary")
    assert_allclose(trace.predict_proba(np.c_[np.ones(len(points)), points]), 0.5, atol=0.01)


@pytest.mark.parametrize(
    "fit", [edulin.solve_softmax, partial(edulin.one_vs_rest, edulin.solve_svm)]
)
def test_a_region_for_each_class(fit):
    X, y = edulin.datasets.clouds(classes=3, seed=0)
    model = fit(X, y, lam=0.01)
    ax = plot.boundary(model)
    top_two = np.sort(model.decision_function(curve_points(ax, "boundary")))[:, 1:]
    assert (
        len(top_two) > 100 and np.median(np.diff(top_two)) < 1e-6 and np.diff(top_two).max() < 0.1
    )
    assert legend(ax) == ["0", "1", "2"]
    for k, points in enumerate(
        ax.collections
    ):  # the region under each cloud has the cloud's colour
        (left, right), (bottom, top), (x1, x2) = (
            ax.get_xlim(),
            ax.get_ylim(),
            X[y == k].mean(axis=0),
        )
        pixel = int(300 * (x2 - bottom) / (top - bottom)), int(300 * (x1 - left) / (right - left))
        assert_allclose(ax.images[0].get_array()[pixel][:3], points.get_facecolor()[0, :3])
    draw(plot.boundary(fit(X[:, 0], y, lam=0.01)))
    draw(plot.boundary(fit(np.c_[X, X**2], y, lam=0.01)))


def test_a_curved_fit():
    x = np.linspace(0, 1, 10)
    model = edulin.solve_regression(
        x, np.sin(6 * x) + 0.3 * (-1) ** np.arange(10), features=Polynomial(9)
    )
    ax = plot.fit(model, x, model.predict(x))
    (points,) = lines(ax, "fit")
    inside = points[(points[:, 0] > 0) & (points[:, 0] < 1)]
    assert_allclose(model.predict(inside[:, 0]), inside[:, 1])
    assert np.ptp(ax.get_ylim()) < 4 and ax.get_xlabel() == "x"


def test_least_squares_as_a_classifier():
    X, y = edulin.datasets.rings(seed=0)
    trace = edulin.train_regression(X, 1 * (y > 0), features=Polynomial(2))
    assert_allclose(trace.predict(curve_points(plot.boundary(trace), "boundary")), 0.5, atol=0.01)
    animation = plot.animate(trace)
    animation.show(trace.steps)
    assert_allclose(trace.predict(curve_points(animation.ax, "boundary")), 0.5, atol=0.01)


def test_curves_and_classes_are_animated():
    for trace in (
        edulin.train_perceptron(*XOR, features=Kernel("polynomial"), order="cyclic"),
        edulin.train_multiclass_perceptron(*edulin.datasets.clouds(classes=3, seed=0), seed=0),
    ):
        animation = plot.animate(trace)
        animation.show(trace.steps)
        s = trace.decision_function(curve_points(animation.ax, "boundary"))
        assert np.median(abs(s) if s.ndim == 1 else np.diff(np.sort(s)[:, 1:])) < 0.01


def test_loss_on_test_rows_by_epoch():
    trace = edulin.train_logistic_sgd(X, y, 0.1, lam=0.1, epochs=3, seed=0)
    ax = plot.loss(trace, test=(X[:9], y[:9]), every="epoch")
    training, test = lines(ax, "loss")
    assert_allclose(training, [[k, trace.at(40 * k).loss(X, y)] for k in range(4)])
    assert_allclose(test, [[k, trace.at(40 * k).loss(X[:9], y[:9])] for k in range(4)])
    assert legend(ax) == ["training", "test"]


def test_curves_drawn_one_after_another_share_an_axis_of_passes():
    ax = plot.loss(edulin.train_logistic_sgd(X, y, 0.1, epochs=5, seed=0))
    assert ax.get_xlabel() == "step"
    newton = edulin.solve_logistic(X, y)
    assert [points[-1, 0] for points in lines(plot.loss(newton, ax=ax), "loss")] == [
        5,
        newton.steps,
    ]


def test_errors():
    result = edulin.cross_validate(edulin.solve_regression, x, target, lam=[1, 0.001, 100], seed=0)
    ax = plot.errors(result)
    assert_allclose(
        lines(ax, "validation")[0], np.c_[[0.001, 1, 100], result.errors.mean(axis=1)[[1, 0, 2]]]
    )
    assert_allclose(lines(ax, "training")[0][:, 1], result.train_errors.mean(axis=1)[[1, 0, 2]])
    assert lines(ax, "best")[0][0, 0] == result.best["lam"] and ax.get_xscale() == "log"
    band = ax.collections[1].get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(result.errors[2].mean() + result.errors[2].std())
    curve = edulin.cross_validate(
        edulin.solve_regression, x, target, train_size=[5, 20, 80], lam=[0, 1], seed=0
    )
    assert (
        plot.errors(curve).get_xlabel() == "training rows"
        and len(lines(plt.gca(), "validation")) == 2
    )
    maps = edulin.cross_validate(edulin.solve_regression, x, target, features=[None, Polynomial(2)])
    assert plot.errors(maps).get_xticklabels()[1].get_text() == "Polynomial(degree=2)"


def test_weights(pd):
    runs = edulin.sweep(
        edulin.solve_regression, pd.DataFrame(X, columns=["$a", "b"]), y, l1=[1, 0.1, 0]
    )
    ax = plot.weights(runs)
    drawn = dict(zip(legend(ax), lines(ax, "weight"), strict=True))
    assert_allclose(drawn["$a"], np.c_[[0, 0.1, 1], runs.w[::-1, 0]])
    draw(ax)


def test_roc():
    model = edulin.solve_logistic(X, y)
    ax = plot.roc(edulin.solve_regression(X, y), X, y, ax=plot.roc(model, X, y), label="squares")
    assert_allclose(lines(ax, "roc")[0].T, edulin.metrics.roc_curve(y, X @ model.w)[:2])
    assert legend(ax)[1].startswith("squares: AUC 0.")
    three = edulin.datasets.clouds(seed=0)
    assert legend(plot.roc(edulin.solve_softmax(*three, 0.1), *three)) == [
        f"{k}: AUC 1.000" for k in range(3)
    ]


def test_a_users_own_legend_entries_survive():
    ax = plt.subplots()[1]
    ax.bar([0], [1], label="bars")
    (line,) = ax.plot([0, 1], label=r"$\alpha$")
    ax.legend([line, plt.Line2D([], [])], [r"$\alpha$", "by hand"])
    for lam in (0.1, 1):
        plot.boundary(edulin.solve_svm(X, y, lam), X, y, ax=ax)
    texts = {text.get_text(): text for text in ax.get_legend().get_texts()}
    assert {"bars", "by hand", "SVM"} <= set(texts) and texts[r"$\alpha$"].get_parse_math()


def test_margins_get_equal_axes_where_the_scales_allow():
    for scale, aspect in ((1, 1), (100, "auto")):
        assert plot.boundary(edulin.train_svm(X * [1, scale], y, seed=0)).get_aspect() == aspect


def test_probabilities_get_a_colour_bar():
    ax = plot.boundary(edulin.solve_logistic(X, np.where(y > 0, "yes", "no"), 0.1))
    assert ax.images[0].colorbar.ax.get_ylabel() == "probability of yes"


def test_the_animation_shows_w_and_the_line_before_and_rests_on_its_end():
    trace = edulin.train_perceptron(*LH, order="cyclic")
    animation = plot.animate(trace)
    assert "step 7 of 7" in animation.ax.get_title("left")
    (arrow,), lines = animation.ax.texts, {line.get_gid(): line for line in animation.ax.lines}
    animation.show(7)
    assert_allclose(np.subtract(arrow.get_position(), arrow.xy) @ [1, -1], 0, atol=1e-12)
    assert_allclose(
        lines["before"].get_xydata() @ trace.weights[6] + trace.biases[6], 0, atol=1e-12
    )
    still = base64.b64encode(animation._repr_png_()).decode()
    assert f'src="data:image/png;base64,{still}"' in animation._repr_html_()


def test_a_font_installed_later_is_found(monkeypatch):
    if not (font := plot.canvas.cjk_font()):
        pytest.skip("no font for Chinese is installed")
    fonts = plot.canvas.font_manager
    others = [each for each in fonts.fontManager.ttflist if "DejaVu" in each.name]
    monkeypatch.setattr(fonts.fontManager, "ttflist", others)
    with monkeypatch.context() as before:
        before.setattr(fonts, "findSystemFonts", list)
        assert plot.canvas.cjk_font() is None
    assert plot.canvas.cjk_font() == font


def test_a_rules_name_stays_text_when_it_moves_from_the_title_to_the_legend():
    rule = edulin.Rule("$a_b$", edulin.rules.hinge.loss, edulin.rules.hinge.pull, True)
    trace = edulin.train_rule(rule, X, y, 0.01, seed=0)
    for draw in (plot.boundary, plot.loss):
        texts = draw(trace, ax=draw(trace)).get_legend().get_texts()
        assert [text.get_parse_math() for text in texts if "$" in text.get_text()] == [False] * 2
