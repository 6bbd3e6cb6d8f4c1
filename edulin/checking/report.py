"""The verdict in words."""

import linecache
from dataclasses import dataclass
from typing import Any

import numpy as np

from edulin.checking.conventions import RIGHT_FOR
from edulin.checking.readings import Reading
from edulin.checking.slips import Finding
from edulin.checking.walking import Failure, Walk
from edulin.data.arrays import Array
from edulin.layout import figure, vector
from edulin.show.explain import arithmetic
from edulin.solvers.linear import apart


@dataclass(frozen=True, repr=False)
class Report:
    """True if the program is right, so `assert edulin.check(...)` works and shows the diagnosis."""

    ok: bool
    diagnosis: str
    step: int | None = None  # the first wrong one, from 1; 0 is the start
    slip: str | None = None  # None where no known slip fits
    expected: Array | None = None  # (w, b) after that step
    actual: Array | None = None
    code: str = "ok"  # a short name for the slip, which will not change
    line: int | None = None  # of a watched program, the one that wrote that step

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.diagnosis

    def __repr__(self) -> str:
        """Short enough that pytest shows all of it."""
        if self.ok:
            return self.diagnosis
        slip = " ".join((self.slip or "No known slip fits; print the report.").split())
        return f"<{self.diagnosis.splitlines()[0]} {slip}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.diagnosis)


def of_failure(walk: Walk, failure: Failure, finding: Finding | None) -> Report:
    reading, k, stopped = walk.reading, failure.k, failure.k > walk.count
    step: int | None = k if reading.watched else int(reading.steps[min(k, walk.count)] + stopped)
    expected = walk.stepper.in_units_of_X(failure.expected)
    before, actual = reading.weights[k - 1], reading.weights[min(k, walk.count)]
    title = f"{reading.each.title()} {step} is {'missing' if stopped else 'wrong'}."
    lines = ["The final weights are wrong." if reading.each == "run" else title]
    lines += side_by_side(expected, actual)
    if failure.rows is not None:
        is_free = walk.order.is_random and walk.order.is_one_row and not stopped
        is_free = is_free and not failure.unfair
        lines.append("No row gives your step. The nearest:" if is_free else "The rule's step:")
        ends = apart(walk.theta[k - 1]), apart(failure.expected)
        worked = arithmetic(walk.trace, failure.rows, *ends, walk.stepper.rate(k))
        lines += ["  " + line for line in worked]
    number = None
    if reading.watched:
        rounds = reading.steps[k - 1], reading.steps[min(k, walk.count)]
        only_b = np.allclose(expected[..., :-1], actual[..., :-1], 1e-6, 0)
        lines.append(names_watched(reading))
        if place := reading.watched.line(*rounds, bias_first=only_b):
            number, source = place[1], linecache.getline(*place).strip()
            lines[-1] += f" Line {number} wrote the update{': ' + source if source else '.'}"
    lines.append(conclusion(finding, expected - before, actual - before, "'s step"))
    if walk.trace.scaling.changes_X and not finding:
        lines.append(
            "This trace trained on rescaled or centred features. For the book's rule verbatim, "
            "give lr, or for Pegasos pass fit_intercept=False."
        )
    code, slip = finding or ("unknown", None)
    step = step if reading.each != "run" else None
    return Report(False, "\n".join(lines), step, slip, expected, actual, code, number)


def names_watched(reading: Reading) -> str:
    return f"Watched {' and '.join(each.name for each in reading.watched.variables)}."


def side_by_side(expected: Array, actual: Array) -> list[str]:
    return [
        f"  {name}: w = {vector(weights[..., :-1])}, b = {vector(weights[..., -1])}"
        for name, weights in (("expected", expected), ("  actual", actual))
    ]


def conclusion(finding: Finding | None, expected: Array, actual: Array, what: str = "") -> str:
    if finding:
        is_convention = RIGHT_FOR in finding.words
        return f"{'Another convention' if is_convention else 'Likely slip'}: {finding.words}"
    parts = {"w": slice(-1), "b": slice(-1, None)}
    told = (
        f"{name}{what} {_how_far_off(expected[..., part].ravel(), actual[..., part].ravel())}"
        for name, part in parts.items()
    )
    return f"No known slip fits. {', and '.join(told)}."


def _how_far_off(expected: Array, actual: Array) -> str:
    if np.allclose(actual, expected, 1e-4, 0):
        return "is right"
    if not expected.any():
        return "should be 0"
    factor = actual @ expected / (expected @ expected)
    if np.allclose(actual, factor * expected, 1e-4, 0):
        return f"is {figure(factor)} times what it should be"
    cosine = factor * np.linalg.norm(expected) / np.linalg.norm(actual)
    return f"points {np.degrees(np.arccos(np.clip(cosine, -1, 1))):.3g} degrees off"
