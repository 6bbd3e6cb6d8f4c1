"""`edulin predict`: a saved model's predictions for a new file."""

import csv
import re
import sys
from argparse import Namespace
from typing import Any

from edulin.cli.common import add_command, add_reading, load
from edulin.cli.report import encoding_notes, first_map
from edulin.data.table import Table
from edulin.features import Columns
from edulin.files import topics
from edulin.files.saving import as_cell, csv_encoding
from edulin.model import Model, load_model
from edulin.text import BagOfWords

EXAMPLES = """
  edulin predict model.json new.csv > predictions.csv
  edulin predict news.json articles.txt --probabilities"""


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "predict", run, "write a saved model's predictions as CSV", EXAMPLES
    )
    parser.add_argument("model", metavar="MODEL", help="a file from --save or model.save")
    parser.add_argument("file", metavar="FILE", help="new rows or texts, with or without labels")
    parser.add_argument("--probabilities", action="store_true", help="add a column for each class")
    add_reading(parser)


def run(given: Namespace) -> None:
    model = load_model(given.model)
    if given.probabilities and model.rule.probability is None:
        raise ValueError(
            f"The {model.rule.name} loss gives no probabilities. "
            "Leave out --probabilities, or train a logistic model."
        )
    X, ids = _read(given, model)
    columns = [] if ids is None else [(ids[0], list(map(_as_id, ids[1])))]
    columns.append(
        (model.schema.target_name or "prediction", list(map(as_cell, model.predict(X).tolist())))
    )
    if given.probabilities and model.classes is not None:
        each = zip(model.classes.tolist(), model.predict_proba(X).T.tolist(), strict=True)
        columns += [(f"P({label})", own) for label, own in each]
    if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
        words = f"{[name for name, _ in columns]}{model.classes}{ids and list(ids[1])}"
        sys.stdout.reconfigure(encoding=csv_encoding(words))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(as_cell(name) for name, _ in columns)
    writer.writerows(zip(*(cells for _, cells in columns), strict=True))


def _read(given: Namespace, model: Model) -> tuple[Any, Any]:
    """X, and the name and cells of its id column."""
    if isinstance(first_map(model), BagOfWords):
        found = topics.read_like(given.file, model.schema.source, given.encoding)
        return found.texts, found.ids
    table: Table = load(given, given.file, None, like=model)
    unfit = [] if isinstance(first_map(model), Columns) else [*table.text_columns, *table.gaps]
    if unfit:
        words = f"{given.file}: the column {unfit[0]!r} has text or gaps, which training had not."
        raise ValueError(f"{words} Fill in numbers there, or remove those rows.")
    for note in encoding_notes(model, table, is_new=True):
        print(f"edulin: note: {note}", file=sys.stderr)
    return table, table.ids


def _as_id(cell: str | None) -> object:
    """A plain whole number stays one, since a spreadsheet gives it back unchanged."""
    return cell if not cell or re.fullmatch(r"0|[1-9]\d{0,14}", cell) else as_cell(cell)
