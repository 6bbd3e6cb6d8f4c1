"""The lessons' data, and other small data sets to try things on."""

from importlib.resources import files
from typing import Any

import numpy as np

from edulin.data.advice import Message, Spelling
from edulin.data.arrays import Array
from edulin.data.inputs import require_paired
from edulin.data.labels import as_column, find_classes
from edulin.data.splits import count_rows, evenly_mixed, some_rows
from edulin.data.values import Seed, number, one_of, read_seed, whole

GATES = {"and": "---+", "or": "-+++", "xor": "-++-", "nand": "+++-", "nor": "+---"}


def two_clouds(n: int = 100, *, seed: Seed = None) -> tuple[Array, Array]:
    """Two clouds that a line separates, within x1 in [−6, 6] and x2 in [1, 5], labelled ±1.

    >>> X, y = two_clouds(seed=0)
    >>> X.shape, int(y.sum())
    ((100, 2), 0)
    """
    rng, n = np.random.default_rng(read_seed(seed)), whole("n", n, 2)
    y = rng.permutation(np.resize([1, -1], n))
    radius = np.sqrt(-2 * np.log(rng.uniform(np.exp(-3), 1, n)))  # a normal cloud, cut at √6
    angle = rng.uniform(0, 2 * np.pi, n)
    x1, x2 = 3 * y + radius * np.cos(angle), 3 + 0.4 * y + 0.6 * radius * np.sin(angle)
    return np.column_stack([x1, x2]), y


def clouds(n: int = 90, classes: int = 3, *, seed: Seed = None) -> tuple[Array, Array]:
    """A round cloud for each of the classes 0, 1, 2, …, side by side around a circle."""
    rng, classes = np.random.default_rng(read_seed(seed)), whole("classes", classes, 2)
    y = rng.permutation(np.resize(np.arange(classes), whole("n", n, classes)))
    angle, radius = 2 * np.pi * y / classes, 2.5 / np.sin(np.pi / classes)
    centres = radius * np.column_stack([np.sin(angle), np.cos(angle)])
    return centres + 0.8 * rng.normal(size=centres.shape), y


def rings(n: int = 100, *, noise: float = 0.25, seed: Seed = None) -> tuple[Array, Array]:
    """The class +1 on a ring of radius 1, inside the class −1 on one of radius 2."""
    rng, n = np.random.default_rng(read_seed(seed)), whole("n", n, 2)
    y, angle = rng.permutation(np.resize([1, -1], n)), rng.uniform(0, 2 * np.pi, n)
    radius = 1.5 - y / 2 + number("noise", noise) * rng.normal(size=n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), y


def noisy_line(n: int = 100, *, noise: float = 4.0, seed: Seed = None) -> tuple[Array, Array]:
    """x = 0, 0.1, 0.2, … and y = x plus uniform noise of width `noise`, centred on 0."""
    x, half = np.arange(whole("n", n)) / 10, number("noise", noise) / 2
    return x, x + np.random.default_rng(read_seed(seed)).uniform(-half, half, len(x))


def separable(
    n: int = 100, d: int = 2, *, margin: float = 0.1, seed: Seed = None
) -> tuple[Array, Array]:
    """Normal points, each moved `margin` further from a random line that separates the classes."""
    rng, n, d = np.random.default_rng(read_seed(seed)), whole("n", n, 2), whole("d", d)
    X, normal = rng.normal(size=(n, d)), rng.normal(size=d)
    normal /= np.linalg.norm(normal)
    y, heights = rng.permutation(np.resize([1, -1], n)), X @ normal
    wanted = y * (abs(heights) + number("margin", margin)) + rng.uniform(-0.5, 0.5)
    return X + np.outer(wanted - heights, normal), y


def logic_gate(name: str) -> tuple[Array, Array]:
    """The rows 00, 01, 10, 11 with ±1 for "and", "or", "xor", "nand" or "nor".

    >>> logic_gate("xor")[1]
    array([-1,  1,  1, -1])
    """
    outputs = GATES[one_of("name", str(name).lower(), *GATES)]
    return np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([int(f"{o}1") for o in outputs])


def news_sample() -> tuple[list[str], Array]:
    """Short, segmented Chinese texts on 科技 and 文化. They are model-written, not real news."""
    lines = files("edulin").joinpath("news_sample.tsv").read_text(encoding="utf-8").splitlines()
    labels, texts = zip(*(line.split("\t") for line in lines[1:]), strict=True)
    return list(texts), np.array(labels)


def train_test_split(
    X: Any, y: Any, test_size: float = 0.25, *, stratify: Any = False, seed: Seed = None
) -> tuple[Any, Any, Any, Any]:
    """Shuffle, and give X_train, X_test, y_train, y_test. `test_size` is a share or a count.

    With `stratify=True` each class has its share of both parts, and at least one row to train on.
    To stratify by something other than y, give a label for each row.

    >>> [len(part) for part in train_test_split(*noisy_line(), seed=0)]
    [75, 25, 75, 25]
    """
    n = count_rows(X)
    if len(y) != n:
        raise ValueError(f"X has {n} rows but y has {len(y)} values. Give one for each row.")
    require_paired(X, y)
    size = number("test_size", test_size)
    held = int(np.ceil(round(size * n, 9))) if size < 1 else whole("test_size", test_size)
    if not 0 < held < n or (size == 1 and isinstance(test_size, float)):
        given = Spelling(f"test_size={test_size}", f"--split {test_size}")
        raise ValueError(Message(given, f" of {n} rows leaves one part empty. Try 0.25."))
    rows = np.random.default_rng(read_seed(seed)).permutation(n)
    is_test = np.arange(n) < held
    if np.ndim(stratify) or stratify:
        labels = as_column(stratify if np.ndim(stratify) else y, n)
        find_classes(labels)  # which refuses a quantity
        is_test = np.isin(rows, evenly_mixed(labels, rows)[n - held :])
    train, test = rows[~is_test], rows[is_test]
    return some_rows(X, train), some_rows(X, test), some_rows(y, train), some_rows(y, test)
