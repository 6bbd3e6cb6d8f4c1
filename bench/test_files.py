"""From a file to a result."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas
from harness import Races, corpus, data, same, scratch

import edulin

races = Races()

WITH_EDULIN = """
import sys, edulin
texts, y = edulin.text.load_topics(sys.argv[1])
bag = edulin.text.BagOfWords()
model = edulin.one_vs_rest(edulin.train_svm, bag.fit_transform(texts[:27000]), y[:27000], seed=0)
print(model.score(bag.transform(texts[27000:]), y[27000:]))
"""
WITH_SKLEARN = """
import sys, pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from sklearn.linear_model import SGDClassifier
y, texts = pandas.read_csv(sys.argv[1], sep="\\t", header=None, quoting=3).T.to_numpy()
bag = TfidfVectorizer(analyzer=str.split)
model = {}().fit(bag.fit_transform(texts[:27000]), y[:27000])
print(model.score(bag.transform(texts[27000:]), y[27000:]))
"""
THREE_WITH_SKLEARN = """
import sys, numpy, pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.model_selection import train_test_split
y, texts = pandas.read_csv(sys.argv[1], sep="\\t", header=None, quoting=3).T.to_numpy()
texts, test_texts, y, test_y = train_test_split(texts, y, stratify=y, random_state=0)
bag = TfidfVectorizer(analyzer=str.split)
X, X_test = bag.fit_transform(texts), bag.transform(test_texts)
five = {"max_iter": 5, "tol": None}
for model in Perceptron(**five), SGDClassifier("log_loss", **five), SGDClassifier():
    guess = model.fit(X, y).predict(X_test)
    print("model", classification_report(test_y, guess, output_dict=True)["accuracy"])
print(confusion_matrix(test_y, guess))
print(bag.get_feature_names_out()[numpy.argsort(-model.coef_)[:, :10]])
"""


def three_classifiers():
    def accuracies(*arguments):
        words = subprocess.check_output([sys.executable, *arguments, corpus()], encoding="utf-8")
        return np.array(
            re.findall(r"^ *(?:perceptron|logistic|SVM|model) +(0\.\d+)", words, re.M), float
        )

    def as_accurate(mine, other):
        assert len(mine) == 3 and (mine > other - 0.02).all()

    return (
        lambda: accuracies("-m", "edulin", "text"),
        lambda: accuracies("-c", THREE_WITH_SKLEARN),
        as_accurate,
    )


def news(estimator):
    def process(code):
        return lambda: float(subprocess.check_output([sys.executable, "-c", code, path]))

    def as_accurate(mine, other):
        assert mine > other - 0.01

    path = corpus()
    return process(WITH_EDULIN), process(WITH_SKLEARN.format(estimator)), as_accurate


@cache
def table(delimiter):
    path = Path(scratch.name, f"table{ord(delimiter)}.txt")
    np.savetxt(path, np.column_stack(data(1_000_000, 4)), "%.6g", delimiter)
    return (
        lambda: edulin.load_table(path).X,
        lambda: np.loadtxt(path, delimiter=delimiter)[:, :-1],
        same,
    )


@cache
def mixed_table():
    rng, path = np.random.default_rng(0), Path(scratch.name, "mixed.csv")
    n = 1_000_000
    age = np.where(rng.random(n) < 0.1, np.nan, rng.integers(90, size=n))
    columns = {"age": age, "fare": rng.random(n).round(4), "town": rng.choice(["a", "b", "c"], n)}
    pandas.DataFrame(columns | {"y": rng.integers(2, size=n)}).to_csv(path, index=False)
    return lambda: edulin.load_table(path).columns[0], lambda: pandas.read_csv(path)["age"], same


for estimator in ("LinearSVC", "SGDClassifier"):
    races.add(
        "18 news topics, file to score, as a whole process",
        f"pandas and `{estimator}`",
        news,
        estimator,
    )
races.add("`edulin text` on 18 news topics", "the same three in scikit-learn", three_classifiers)
races.add("`load_table`, 1,000,000 × 5", "`numpy.loadtxt`", table, ",")
races.add("`load_table`, 1,000,000 × 4 with text and gaps", "`pandas.read_csv`", mixed_table)
test_race = races.as_test()
