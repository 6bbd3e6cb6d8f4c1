"""`edulin text`: the news topic lesson."""

import warnings
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import edulin
from edulin import metrics, text
from edulin.cli.common import add_command, confusion_table, plotting, save_figure, wants_bar
from edulin.data.arrays import Array, Matrix
from edulin.data.labels import class_numbers, find_classes
from edulin.files.reading import read_text
from edulin.files.saving import replacing
from edulin.show import layout

EXAMPLES = """
  edulin text train.tsv test.tsv --keep TOPIC1 TOPIC2 --out figures
  edulin text news.csv --stop-words stop.txt --weighting counts"""


class Lesson(NamedTuple):
    bag: text.BagOfWords
    models: dict[str, Any]
    X: Matrix  # the test texts
    y: Array


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "text", run, "classify texts by topic with three classifiers", EXAMPLES
    )
    parser.add_argument("train", metavar="TRAIN", help="a topic and a text on each line")
    parser.add_argument("test", metavar="TEST", nargs="?", help="by default a quarter of TRAIN")
    parser.add_argument("--keep", nargs="+", metavar="TOPIC", help="use only these topics")
    parser.add_argument("--stop-words", metavar="FILE", help="words to drop, one on each line")
    parser.add_argument("--min-count", type=int, default=1, help="drop words used fewer times")
    parser.add_argument("--weighting", choices=["tfidf", "counts"], default="tfidf")
    parser.add_argument("--encoding", help="if not UTF-8: gb18030, utf-16, cp1252, ...")
    parser.add_argument(
        "--seed", type=int, default=0, help="for the split and the order of the rows"
    )
    parser.add_argument("--out", metavar="DIR", type=Path, help="save the SVM's figures here")


def run(given: Namespace) -> None:
    plot = plotting() if given.out else None
    texts, y = text.load_topics(given.train, keep=given.keep, encoding=given.encoding)
    if given.test:
        test_texts, test_y = text.load_topics(given.test, encoding=given.encoding)
        kept = np.flatnonzero(np.isin(test_y, given.keep or test_y))
        if not len(kept):
            raise ValueError(
                f"{given.test} has no text on these topics. Choose others with --keep."
            )
        test_texts, test_y = [test_texts[i] for i in kept], test_y[kept]
    else:
        texts, test_texts, y, test_y = edulin.datasets.train_test_split(texts, y, seed=given.seed)
    class_numbers(test_y, find_classes(y))  # refuse a test topic that training lacks
    stop_words = read_text(given.stop_words, given.encoding).split() if given.stop_words else None
    bag = text.BagOfWords(
        stop_words=stop_words, min_count=given.min_count, weighting=given.weighting
    )
    lesson = Lesson(
        bag, classifiers(bag.fit_transform(texts), y, given.seed), bag.transform(test_texts), test_y
    )
    if plot:
        given.out.mkdir(parents=True, exist_ok=True)
        save_figures(plot, lesson, given.out)
    print(f"{len(y):,} training texts, {len(test_y):,} test texts, {len(bag.words):,} words\n")
    show(lesson)


def classifiers(X: Matrix, y: Array, seed: int) -> dict[str, Any]:
    many = len(find_classes(y)) > 2

    def train(trainer: Any, **options: Any) -> Any:
        options |= {"seed": seed, "progress": wants_bar(X.nnz)}
        return edulin.one_vs_rest(trainer, X, y, **options) if many else trainer(X, y, **options)

    # Five passes are meant: to separate every text could take thousands.
    with warnings.catch_warnings(action="ignore", category=edulin.ConvergenceWarning):
        perceptron = train(edulin.train_perceptron, order="shuffle", epochs=5)
    first = {"perceptron": perceptron} if many else {"perceptron (averaged)": perceptron.averaged()}
    return first | {"logistic": train(edulin.train_logistic_sgd), "SVM": train(edulin.train_svm)}


def show(lesson: Lesson) -> None:
    rows, guess = [], lesson.y
    for name, model in lesson.models.items():
        guess = model.predict(lesson.X)
        counts = metrics.confusion_matrix(lesson.y, guess)
        figures = counts.trace() / counts.sum(), *metrics.by_class(counts).mean(axis=1)
        rows.append([name, *(f"{value:.3f}" for value in figures)])
    print(layout.text(layout.Grid(["", "accuracy", "precision", "recall", "F1"], rows)))
    print("(precision, recall and F1 are means over the topics)")
    print("\nThe SVM's confusion matrix:", confusion_table(lesson.y, guess), sep="\n")
    print("\nIts most telling words:")
    for label, words in text.top_words(lesson.models["SVM"], lesson.bag).items():
        print(f"  {label}: {' '.join(word for word, _ in words)}")


def save_figures(plot: Any, lesson: Lesson, folder: Path) -> None:
    svm = lesson.models["SVM"]
    with ExitStack() as staged:
        for name, ax in (
            ("confusion.png", plot.confusion(lesson.y, svm.predict(lesson.X))),
            ("top_words.png", plot.top_words(svm, lesson.bag)),
        ):
            save_figure(ax, staged.enter_context(replacing(folder / name)))
