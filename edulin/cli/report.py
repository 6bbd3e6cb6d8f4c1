"""What `edulin train` prints and draws."""

import json
import math
from typing import Any

import numpy as np

from edulin import layout, metrics
from edulin.cli.common import confusion_table
from edulin.data.table import Table
from edulin.experiments.one_vs_rest import OneVsRest
from edulin.features import Columns
from edulin.layout import counted, figure
from edulin.model import Model
from edulin.show.weights import about_the_data, weights_grid
from edulin.trace import Trace

Sets = dict[str, Table]
Scores = dict[str, dict[str, Any]]


def scores_of(model: Model, table: Table) -> dict[str, Any]:
    y, guess = table.y, model.predict(table)
    if model.classes is not None:
        accuracy = metrics.accuracy(y, guess)
        return {"rows": len(y), "accuracy": accuracy, "error_rate": round(1 - accuracy, 15)}
    scores = {"r2": model.score(table, y), "mean_squared_error": 2 * model.loss(table, y)}
    scores |= {"error_rate": model.error_rate(table, y)} if (abs(y) == 1).all() else {}
    return {"rows": len(y)} | {
        name: value if math.isfinite(value) else None for name, value in scores.items()
    }


def first_map(model: Model) -> Any:
    """The feature map that takes the file's own cells, or None."""
    return getattr(model.features, "maps", [model.features])[0]


def encoding_notes(model: Model, table: Table, is_new: bool) -> list[str]:
    """What `Columns` did to the table, with counts."""
    columns = first_map(model)
    if not isinstance(columns, Columns):
        return []
    notes, gaps, unseen = [], table.gaps, columns.unseen(table)
    for name, learned in zip(table.names, columns.learned, strict=True):
        is_text, done = isinstance(learned, list), []
        if isinstance(learned, list) and not is_new:
            done.append(f"text, as {counted(len(learned), 'column')} of 0 and 1")
        if name in gaps:
            filling = (
                f"filled with the training mean {figure(learned)}"
                if isinstance(learned, float)
                else "filled with each value's share"
            )
            done.append(f"{counted(gaps[name], 'gap')} {filling}")
        if is_text and name in unseen:
            done.append(f"{counted(unseen[name], 'value')} not seen in training, as all 0")
        notes += [f"{name} ({'; '.join(done)})"] * bool(done)
    return notes


def print_words(
    rule: str, result: Any, model: Model, validated: Any, sets: Sets, scores: Scores
) -> None:
    table, is_told = sets["train"], isinstance(result, Trace | OneVsRest)
    if validated:
        print(validated, end="\n\n")
    lines = [] if table.target_name else [f"target:   {table.target_in_words}"]
    lines += [] if is_told else about_the_data(model.schema)
    for name, own in sets.items():
        lines += [
            f"{'encoded:' if name == 'train' else 'in test:'}  {note}"
            for note in encoding_notes(model, own, name == "test")
        ]
    for part in filter(None, ["\n".join(lines), str(result) if is_told else ""]):
        print(part, end="\n\n")
    if model is not result:
        print("The pocket's weights:")
    print(layout.text(weights_grid(model.w, model.b, model.schema)), end="\n\n")
    for name, scored in scores.items():
        parts = [
            f"{key.replace('_', ' ')} {figure(value)}"
            for key, value in scored.items()
            if key != "rows" and value is not None
        ]
        print(f"{name + ':':6} {scored['rows']:,} rows, {', '.join(parts)}")
    table = sets.get("test", table)
    if model.classes is not None and len(model.classes) <= 30:
        print("", confusion_table(table.y, model.predict(table)), sep="\n")


def print_json(
    rule: str, result: Any, model: Model, validated: Any, sets: Sets, scores: Scores
) -> None:
    table = sets["train"]
    facts: dict[str, Any] = {
        "rule": rule,
        "target": table.target_in_words,
        "names": model.names or table.names,
        "left_out": table.left_out,
        "encoded": encoding_notes(model, table, is_new=False),
        "classes": model.classes,
        "w": model.w,
        "b": model.b,
    }
    if isinstance(result, OneVsRest):
        facts |= {
            "steps": result.runs.steps,
            "stop_reason": result.runs.stop_reasons,
            "converged": result.runs.converged,
        }
    elif isinstance(result, Trace):
        facts |= {
            "steps": result.steps,
            "stop_reason": result.stop_reason,
            "converged": result.converged,
        }
        facts["settings"] = result.settings
    if validated:
        errors = np.where(np.isfinite(validated.errors), validated.errors, np.array(None))
        facts["cross_validation"] = {
            "settings": validated.settings,
            "errors": errors,
            "best": validated.best,
        }
    print(
        json.dumps(
            facts | scores,
            indent=2,
            default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v),
        )
    )


def figure_of(plot: Any, model: Model, sets: Sets) -> Any:
    table, test = sets["train"], sets.get("test")
    if model.rule.many_classes and table.shape[1] > 2:
        table = test or table
        return plot.confusion(table.y, model.predict(table))
    data = () if isinstance(model, Trace) else (table, table.y)
    if model.classes is not None or (abs(table.y) == 1).all():
        return plot.boundary(model, *data)
    return plot.fit(model, *data, test=test and (test, test.y))
