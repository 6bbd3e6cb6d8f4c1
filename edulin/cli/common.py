"""What the commands share."""

import argparse
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from edulin import metrics
from edulin.data.arrays import Array
from edulin.show import layout


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"edulin: error: {message}\nSee: {self.prog} --help\n")


def add_command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], None], summary: str, examples: str
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog=f"examples:{examples}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    return parser


def wants_bar(work: float) -> bool:
    """Show progress for long work on a terminal, where tqdm is installed."""
    return work >= 100_000 and sys.stderr.isatty() and find_spec("tqdm") is not None


def confusion_table(truth: Array, guess: Array) -> str:
    classes = metrics.classes_of(truth, guess)
    labels = list(map(str, classes.tolist()))
    counts = metrics.confusion_matrix(truth, guess, classes).tolist()
    if len(labels) > 8:  # names would make the lines too long
        header, labels = (
            [str(k + 1) for k in range(len(labels))],
            [f"{name} {k + 1:2}" for k, name in enumerate(labels)],
        )
    else:
        header = labels
    rows = [[label, *map(str, row)] for label, row in zip(labels, counts, strict=True)]
    return layout.text(layout.Grid(["true \\ predicted", *header], rows))


def save_figure(ax: Any, path: Path) -> None:
    from matplotlib import pyplot

    ax.figure.savefig(path, dpi=130, format=path.suffix[1:] or "png")
    pyplot.close(ax.figure)


def plotting() -> Any:
    """`edulin.plot`, set to draw only into files."""
    from edulin import plot

    sys.modules["matplotlib"].use("Agg")
    return plot
