"""LIBSVM's format: a label, then index:value for each feature that is not 0."""

import math
import re

import numpy as np

from edulin.data.arrays import Array

MOST_CELLS = 100_000_000
_LINE = re.compile(r"\s*[-+.\deE]+(\s+\d+:[-+.\deE]+)*\s*")


def is_libsvm(lines: list[str], skip: int) -> bool:
    head = [
        line
        for line in (line.partition("#")[0] for line in lines[skip : skip + 20])
        if line.strip()
    ]
    is_a_time = [re.fullmatch(r"\s*\S+\s+\d\d?:\d\d\s*", line) for line in head]  # as in "7 12:30"
    has_pairs = any(":" in line for line in head) and not all(is_a_time)
    return has_pairs and 2 * sum(bool(_LINE.fullmatch(line)) for line in head) > len(head)


def read(lines: list[str], skip: int, like: tuple[int, int] | None) -> tuple[Array, Array, int]:
    """X, y and the first index. `like` is a training file's first index and width.

    A feature beyond that width has no weight, so it is left out.
    """
    labels, rows, columns, values = list[float](), list[int](), list[int](), list[float]()
    for number, line in enumerate(lines[skip:], skip + 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            pairs = {int(index): float(value) for index, value in (w.split(":") for w in words[1:])}
            label = float(words[0])
            if (
                len(pairs) < len(words) - 1
                or min(pairs, default=0) < 0
                or not math.isfinite(label + sum(pairs.values()))
            ):
                raise ValueError
        except ValueError:
            raise ValueError(
                f"line {number} is not a label and index:value pairs. Correct or remove it."
            ) from None
        rows += [len(labels)] * len(pairs)
        columns += pairs
        values += pairs.values()
        labels.append(label)
    first = min(columns, default=1) and 1  # scikit-learn numbers the features from 0
    if like and first < like[0]:
        raise ValueError(
            "it numbers its features from 0, and the training file from 1. Make them agree."
        )
    first, width = like or (first, max(columns) + 1 - first)
    if len(labels) * width > MOST_CELLS:
        raise ValueError(
            f"it has over {MOST_CELLS:,} cells. Read it with sklearn.datasets.load_svmlight_file; "
            "the trainers take the sparse matrix."
        )
    X = np.zeros((len(labels), width))
    places = np.array(columns, np.int64) - first
    known = places < width
    X[np.array(rows, np.intp)[known], places[known].astype(np.intp)] = np.array(values)[known]
    return X, np.array(labels), first
