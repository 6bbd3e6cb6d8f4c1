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
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in head) > len(head) and any(
        line.count(":") > 1 or " 1:" in line for line in head
    )


def read(lines: list[str], skip: int) -> tuple[Array, Array]:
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
    first = min(1, *columns)  # scikit-learn numbers the features from 0
    width = max(columns) + 1 - first
    if len(labels) * width > MOST_CELLS:
        raise ValueError(
            f"it has over {MOST_CELLS:,} cells. Read it with sklearn.datasets.load_svmlight_file; "
            "the trainers take the sparse matrix."
        )
    X = np.zeros((len(labels), width))
    X[rows, np.subtract(columns, first)] = values
    return X, np.array(labels)
