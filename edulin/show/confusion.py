"""A confusion matrix as a labelled table."""

from typing import Any

import numpy as np

from edulin import layout
from edulin.data.arrays import Array

MOST_SHOWN = 30  # classes


class Confusion(np.ndarray[Any, Any]):
    """An array of counts that a notebook shows with its labels. Parts and sums of it have none."""

    classes: Array | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def _repr_html_(self) -> str | None:
        if self.classes is None or len(self) > MOST_SHOWN:
            return None
        return layout.html(["Confusion matrix"], grid(self.classes, self))


def grid(classes: Array, counts: Array) -> layout.Grid:
    header = labels = list(map(str, classes.tolist()))
    if len(labels) > 8:  # names would make the lines too long
        header = [str(k + 1) for k in range(len(labels))]
        labels = [f"{name} {k + 1:2}" for k, name in enumerate(labels)]
    rows = [[label, *map(str, row)] for label, row in zip(labels, counts.tolist(), strict=True)]
    return layout.Grid(["true \\ predicted", *header], rows)
