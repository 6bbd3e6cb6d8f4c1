"""One warning for all that went wrong in many runs."""

import warnings
from collections import Counter
from collections.abc import Callable

from edulin.data.advice import ConvergenceWarning, Message
from edulin.experiments.calls import Result


class Troubles:
    def __init__(self) -> None:
        self.count, self.kinds = 0, Counter[str]()
        # Of the first that failed: its place in the order, its name and why.
        self.first: tuple[tuple[int, ...], str, str] | None = None

    def note(self, result: Result, place: tuple[int, ...], name: Callable[..., str]) -> None:
        self.count += 1
        if result.trouble:
            self.kinds[result.trouble] += 1
            if self.first is None or place < self.first[0]:
                self.first = place, name(*place), result.why()

    def warn(self, noun: str, stacklevel: int) -> None:
        if self.first:
            tally = " and ".join(
                f"{n:,} of {self.count:,} {noun} {what}" for what, n in self.kinds.items()
            )
            message = Message(f"{tally}. The first is {self.first[1]}: ", self.first[2])
            warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel + 1)
