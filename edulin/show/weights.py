"""A model's weights in a line, and in a table beside their names."""

import numpy as np

from edulin.data.arrays import Array, Numbers
from edulin.data.inputs import Schema
from edulin.data.numbers import Names
from edulin.layout import Grid, figure, vector
from edulin.rules import Rule

SHOWN_WEIGHTS, SHOWN_CLASSES = 40, 8


def described(w: Array, b: Numbers, rule: Rule, schema: Schema) -> str:
    parts = [equation(w, b, schema, "=", schema.names), f"rule={rule.name!r}"]
    if schema.classes is not None and schema.classes.tolist() != [-1, 1]:
        parts.append(f"classes={schema.classes.tolist()}")
    if schema.target_name:
        parts.append(f"target={schema.target_name!r}")
    if schema.left_out:
        parts.append(f"left_out={dict(schema.left_out)}")
    if schema.features:
        parts.append(f"features={schema.features!r}")
    return f"Model({', '.join(parts)})"


def about_the_data(schema: Schema) -> list[str]:
    target = [f"target:   {schema.target_name}"] if schema.target_name else []
    return target + [f"left out: {name} ({why})" for name, why in schema.left_out]


def equation(w: Array, b: Numbers, schema: Schema, equals: str = " = ", names: Names = None) -> str:
    """w and b, or with a kernel alpha and b. Given names, each weight has its own beside it."""
    if schema.kernel:
        return f"alpha{equals}{vector(w * schema.signs)}, b{equals}{vector(b)}"
    weights = vector(w)
    if names and w.ndim == 1:
        pairs = [f"{name}: {figure(value)}" for name, value in zip(names[:8], w, strict=False)]
        weights = f"({', '.join(pairs + ['...'] * (len(w) > 8))})"
    return f"w{equals}{weights}, b{equals}{vector(b)}"


def weights_grid(w: Array, b: Numbers, schema: Schema) -> Grid:
    """A row for each feature, and a column for each class."""
    shown = np.vstack([np.atleast_2d(w * schema.signs).T[:SHOWN_WEIGHTS], b])[:, :SHOWN_CLASSES]
    names = [schema.names[j] if schema.names else f"x{j + 1}" for j in range(len(shown) - 1)]
    rows = [[name, *map(figure, row)] for name, row in zip([*names, "bias"], shown, strict=True)]
    header = ["alpha" if schema.kernel else "weight"]
    if w.ndim == 2 and schema.classes is not None:
        header = list(map(str, schema.classes[:SHOWN_CLASSES].tolist()))
    if w.shape[-1] > SHOWN_WEIGHTS:
        rows.insert(-1, ["..."] * (len(header) + 1))
    more = ["..."] * (np.size(b) > SHOWN_CLASSES)
    return Grid(["", *header, *more], [row + more for row in rows])
