"""`edulin train`: a result from a data file."""

import json
import math
import warnings
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import edulin
from edulin.cli.common import add_command, confusion_table, plotting, save_figure, wants_bar
from edulin.data.advice import message_of, option
from edulin.data.arrays import Array
from edulin.data.labels import as_column, find_classes
from edulin.data.table import Table
from edulin.data.values import read_seed
from edulin.exact import SOLVERS
from edulin.experiments.one_vs_rest import OneVsRest
from edulin.files.saving import replacing
from edulin.show.layout import figure
from edulin.trainers import METHODS
from edulin.training.settings import OPTIONS
from edulin.training.signatures import options_of

RULES: dict[str, Any] = {
    "perceptron": edulin.train_perceptron,
    "logistic": edulin.train_logistic,
    "logistic-sgd": edulin.train_logistic_sgd,
    "softmax": edulin.train_softmax,
    "softmax-sgd": edulin.train_softmax_sgd,
    "multiclass-perceptron": edulin.train_multiclass_perceptron,
    "svm": edulin.train_svm,
    "regression": edulin.train_regression,
    "regression-sgd": edulin.train_regression_sgd,
    "solve-logistic": edulin.solve_logistic,
    "solve-softmax": edulin.solve_softmax,
    "solve-svm": edulin.solve_svm,
    "solve-regression": edulin.solve_regression,
}
FORMATS = (".png", ".svg", ".pdf", ".jpg", ".gif")
FLAGS: dict[str, dict[str, Any]] = {  # how the shell gives each option
    **{name: {"type": float} for name in ("lr", "lam", "tol", "target_loss", "b_init")},
    **{name: {"type": int} for name in ("max_iter", "epochs", "batch_size", "seed")},
    **{name: {} for name in ("order", "ties", "reduction")},
    "w_init": {"type": float, "nargs": "+"},
    **{
        name: {"action": BooleanOptionalAction}
        for name in ("fit_intercept", "standardize", "precondition")
    },
}
EXAMPLES = """
  edulin train perceptron points.txt --order cyclic --trace steps.csv
  edulin train logistic train.csv --lr 0.01 --reduction mean --test test.csv
  edulin train svm iris.csv --target species --split 0.25 --plot result.png
  edulin train solve-regression houses.csv --columns area rooms --json"""
Sets = dict[str, tuple[Array, Array]]


def add_to(commands: Any) -> None:
    parser: ArgumentParser = add_command(
        commands, "train", run, "train a model on a table", EXAMPLES
    )
    parser.add_argument(
        "rule",
        metavar="RULE",
        choices=RULES,
        type=lambda s: s.replace("_", "-"),
        help=", ".join(RULES),
    )
    parser.add_argument("file", metavar="FILE", help="a table with a row for each example")
    reading = parser.add_argument_group("the data")
    reading.add_argument("--target", default=-1, help="y's name, or number from 0 (default: last)")
    reading.add_argument("--columns", nargs="+", help="the features (default: all the others)")
    reading.add_argument("--skip", type=int, default=0, help="lines to pass over first")
    reading.add_argument("--encoding", help="if not UTF-8: gb18030, utf-16, cp1252, ...")
    testing = reading.add_mutually_exclusive_group()
    testing.add_argument("--test", metavar="FILE", help="a table to test on")
    testing.add_argument("--split", type=float, metavar="SHARE", help="test on this share of FILE")
    training = parser.add_argument_group("the trainer")
    for name in filter(FLAGS.__contains__, OPTIONS):
        training.add_argument(option(name).shell, help=OPTIONS[name].meaning, **FLAGS[name])
    output = parser.add_argument_group("the result")
    output.add_argument(
        "--pocket", action="store_true", help="use the weights with the fewest errors"
    )
    output.add_argument("--trace", metavar="CSV", help="save every step")
    output.add_argument("--plot", metavar="IMAGE", help="save a figure, or as .gif an animation")
    output.add_argument("--json", action="store_true", help="print JSON")


def run(given: Namespace) -> None:
    inputs = [Path(path).resolve() for path in (given.file, given.test) if path]
    outputs = [Path(path).resolve() for path in (given.trace, given.plot) if path]
    if len({*inputs, *outputs}) < len(set(inputs)) + len(outputs):
        raise ValueError(
            "An output would overwrite the data or the other output. Choose another name."
        )
    if given.plot and Path(given.plot).suffix.lower() not in FORMATS:
        raise ValueError(f"--plot needs a name that ends in one of {', '.join(FORMATS)}.")
    plot = plotting() if given.plot else None
    with ExitStack() as staged:  # the files are replaced only once everything has worked
        csv, image = (
            staged.enter_context(replacing(p)) if p else None for p in (given.trace, given.plot)
        )
        table, sets = _read(given)
        result = _train(given, table, *sets["train"])
        model = result.pocket() if given.pocket else result
        scores = {name: _scores(model, X, y) for name, (X, y) in sets.items()}
        if csv:
            result.to_csv(csv)
        if image and image.suffix.lower() == ".gif":
            plotting().animate(result).save(image)
        elif image:
            save_figure(_figure(plot, model, sets), image)
    if given.json:
        print(json.dumps(_as_json(given.rule, result, model, table) | scores, indent=2))
    else:
        _show(result, model, sets, scores)


def _read(given: Namespace) -> tuple[Table, Sets]:
    def load(path: str) -> Table:
        return edulin.load_table(
            path, given.target, columns=given.columns, skip=given.skip, encoding=given.encoding
        )

    table = load(given.file)
    if given.split is not None:
        given.seed = read_seed(given.seed)
        X, X_test, y, y_test = edulin.datasets.train_test_split(
            table.X, table.y, given.split, seed=given.seed
        )
        return table, {"train": (X, y), "test": (X_test, y_test)}
    if not given.test:
        return table, {"train": (table.X, table.y)}
    test = load(given.test)
    if len(test.names) != len(table.names) or (
        test.target_name and table.target_name and test.names != table.names
    ):
        raise ValueError(
            f"{given.test} has the columns {test.names[:12]}, but {given.file} has "
            f"{table.names[:12]}. Make them agree."
        )
    return table, {"train": (table.X, table.y), "test": (test.X, test.y)}


def _train(given: Namespace, table: Table, X: Any, y: Any) -> Any:
    options = {name: value for name in FLAGS if (value := getattr(given, name)) is not None}
    if options.get("order", "x")[:1].isdigit():
        options["order"] = [
            int(row) if row.isdigit() else row for row in options["order"].split(",")
        ]
    trainer = RULES[given.rule]
    known = options_of(trainer)
    for name in sorted(options.keys() - {"seed", *known}):
        raise ValueError(f"{given.rule} has no option --{name.replace('_', '-')}. Leave it out.")
    options["progress"] = wants_bar(max(X.size, given.max_iter or 0, (given.epochs or 0) * len(X)))
    options = {name: value for name, value in options.items() if name in known}
    rule = (METHODS | SOLVERS)[trainer].rule
    many = rule.classifies and not rule.many_classes and len(find_classes(as_column(y))) > 2
    if (given.trace or given.pocket) and given.rule in ("solve-svm", "solve-regression"):
        raise ValueError(f"{given.rule} takes no steps. Leave out --trace and --pocket.")
    if given.trace and many:
        raise ValueError("--trace saves a single run, so it needs at most two classes.")
    X = replace(table, X=X, y=y)
    with warnings.catch_warnings(record=True) as caught:
        result = edulin.one_vs_rest(trainer, X, y, **options) if many else trainer(X, y, **options)
    if "diverged" in (result.runs.stop_reasons if many else [getattr(result, "stop_reason", "")]):
        raise ValueError(message_of(caught[-1].message))
    for warning in caught:
        if not (given.pocket and "pocket()" in str(warning.message)):
            warnings.warn(warning.message, stacklevel=1)
    return result


def _scores(model: Any, X: Array, y: Array) -> dict[str, Any]:
    if model.classes is not None:
        return {
            "rows": len(y),
            "accuracy": (accuracy := model.score(X, y)),
            "error_rate": round(1 - accuracy, 15),
        }
    scores = {"r2": model.score(X, y), "mean_squared_error": 2 * model.loss(X, y)}
    scores |= {"error_rate": model.error_rate(X, y)} if (abs(y) == 1).all() else {}
    return {"rows": len(y)} | {
        name: value if math.isfinite(value) else None for name, value in scores.items()
    }


def _show(result: Any, model: Any, sets: Sets, scores: dict[str, dict[str, Any]]) -> None:
    print(result, end="\n\n")
    if model is not result:
        print(f"pocket: {model}\n")
    for name, own in scores.items():
        parts = [
            f"{key.replace('_', ' ')} {figure(value)}"
            for key, value in own.items()
            if key != "rows" and value is not None
        ]
        print(f"{name + ':':6} {own['rows']:,} rows, {', '.join(parts)}")
    X, y = sets.get("test", sets["train"])
    if model.classes is not None and len(model.classes) <= 30:
        print("", confusion_table(y, model.predict(X)), sep="\n")


def _as_json(rule: str, result: Any, model: Any, table: Table) -> dict[str, Any]:
    facts = {
        "rule": rule,
        "names": table.names,
        "classes": model.classes,
        "w": model.w,
        "b": model.b,
    }
    if isinstance(result, OneVsRest):
        runs = result.runs
        facts |= {
            "steps": runs.steps,
            "stop_reason": runs.stop_reasons,
            "converged": runs.converged,
        }
    elif isinstance(result, edulin.Trace):
        facts |= {
            "steps": result.steps,
            "stop_reason": result.stop_reason,
            "converged": result.converged,
        }
        facts["settings"] = {name: _plain(value) for name, value in result.settings.items()}
    return {name: _plain(value) for name, value in facts.items()}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value) if callable(value) else value


def _figure(plot: Any, model: Any, sets: Sets) -> Any:
    X, y = sets["train"]
    if model.rule.many_classes and X.shape[1] > 2:
        X, y = sets.get("test", (X, y))
        return plot.confusion(y, model.predict(X))
    if model.classes is not None or (abs(y) == 1).all():
        return plot.boundary(model, *(() if isinstance(model, edulin.Trace) else (X, y)))
    return plot.fit(
        model, *(() if isinstance(model, edulin.Trace) else (X, y)), test=sets.get("test")
    )
