"""Record a program's small numeric variables as it runs, without any edit to it.

Python calls a trace function before each line. It notes what the line before did to the variables
that it names, and takes each jump backwards as one round of a loop. Time is counted in lines.
"""

import dis
import sys
import warnings
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from numbers import Real
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from edulin.data.arrays import Array
from edulin.model import Model

MOST_NUMBERS = 2_000  # in a variable; larger ones are passed over
MOST_LINES = 2_000_000
MOST_BYTES = 200_000_000  # of recorded values
TOO_LONG = (
    f"The program was stopped at the limit of {MOST_LINES:,} lines run or {MOST_BYTES // 10**6} MB "
    "recorded. If its loop is not endless, watch it on fewer rows, columns or passes."
)
Line = tuple[str, int]  # the file, and the line number


@dataclass(eq=False)
class Variable:
    name: str
    size: int
    times: list[int] = field(default_factory=list)  # when it took each value
    values: list[bytes] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)  # which line wrote each
    accumulates: bool = False  # a line that writes it reads it too, as `w += ...` does

    def at(self, times: list[int]) -> Array:
        """Its values at these times, a row for each. Until it exists it has its first value."""
        places = np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)
        return np.frombuffer(b"".join(self.values)).reshape(-1, self.size)[places]

    def writes(self, after: int, until: int) -> range:
        """The numbers of the changes between these times."""
        return range(max(bisect_right(self.times, after), 1), bisect_right(self.times, until))


@dataclass(eq=False)
class Loop:
    times: list[int]  # when it began, and when each round ended
    end: int = 0  # a round that ends in `break` or `return` does not jump back


class Watch:
    """What `watch` recorded. Give it to `check`."""

    def __init__(self) -> None:
        self.variables: dict[Any, Variable] = {}
        self.loops: dict[tuple[CodeType, int], Loop] = {}
        self.time = self.bytes = 0
        self.was_stopped = False
        self.mentions: dict[CodeType, dict[int | None, Mentions]] = {}

    def __enter__(self) -> "Watch":
        caller = sys._getframe(1)
        self._earlier = sys.gettrace(), caller.f_trace
        self._caller = _Call(self, caller)
        caller.f_trace = self._caller.on_event
        sys.settrace(self._on_call)
        return self

    def __exit__(self, kind: type | None, *_: object) -> bool:
        sys.settrace(self._earlier[0])
        sys._getframe(1).f_trace = self._earlier[1]
        self._caller.on_event(sys._getframe(1), "return", None)
        del self._earlier, self._caller
        if kind is _Stop:
            warnings.warn(TOO_LONG, stacklevel=2)
        return kind is _Stop

    def __repr__(self) -> str:
        return f"<A record of {self.time:,} lines. Give it to edulin.check(trace, run).>"

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_library = package in sys.stdlib_module_names or package == "edulin"
        if is_library or "-packages" in frame.f_code.co_filename:  # site- or dist-
            return None
        return _Call(self, frame).on_event

    def note(self, key: Any, name: str, value: Any, line: Line, was_read: bool) -> None:
        numbers = _as_numbers(value) if _may_be_numbers(value) else None
        if numbers is None:
            return
        variable = self.variables.get(key := (key, len(numbers)))
        if variable is None:
            variable = self.variables[key] = Variable(name, len(numbers) // 8)
        elif variable.values[-1] == numbers:
            return
        else:
            variable.accumulates |= was_read
        variable.times.append(self.time)
        variable.values.append(numbers)
        variable.lines.append(line)
        self.bytes += len(numbers)


def watch() -> Watch:
    """Record one training run of your own code, for `check` to judge.

    >>> import edulin
    >>> x, y, w, b = [1, 2, 3], [2, 4, 7], 0.5, 0
    >>> with edulin.watch() as run:
    ...     for i in [0, 1, 2, 0, 1, 2]:
    ...         error = y[i] - (w * x[i] + b)
    ...         w, b = w + 0.1 * error * x[i], b + 0.1 * error
    >>> edulin.check(edulin.train_regression_sgd(x, y, 0.1, order="cyclic", epochs=2), run)
    OK: the rule holds for 6 steps. Watched w and b.
    """
    return Watch()


class _Stop(BaseException):
    """Not an Exception, so that the program's own `except Exception` lets it through."""


@dataclass
class Mentions:
    """The names on one line of source, whether of variables or of attributes."""

    names: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)


def _mentions(code: CodeType) -> dict[int | None, Mentions]:
    """For each line, and under None for all of them."""
    found: dict[int | None, Mentions] = defaultdict(Mentions)
    in_target = False  # of a for loop: in a comprehension, the same line reads it
    for step in dis.get_instructions(code):
        kind = step.opname
        in_target = kind == "FOR_ITER" or (in_target and kind.startswith(("UNPACK", "STORE")))
        if step.opcode in (*dis.hasname, *dis.haslocal, *dis.hasfree) and step.positions:
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            own = found[step.positions.lineno]
            found[None].names.update(names)
            own.names.update(names)
            own.targets.update(names if in_target else ())
            own.read.update(names[kind.startswith("STORE") :] if "LOAD" in kind else ())
    for own in found.values():
        own.read -= own.targets
    return found


class _Call:
    """Follows one call of one function, or the script itself."""

    def __init__(self, watch: Watch, frame: FrameType) -> None:
        self.watch, self.code = watch, frame.f_code
        if self.code not in watch.mentions:
            watch.mentions[self.code] = _mentions(self.code)
        self.mentions = watch.mentions[self.code]
        self.line, self.place, self.furthest = frame.f_lineno, frame.f_lasti, 0
        self.first_reached: dict[int, int] = {}  # for each line, when
        self.open_loops: dict[Loop, int] = {}  # and the furthest line that each has reached
        self._look(frame, self.mentions[None])

    def on_event(self, frame: FrameType, event: str, result: Any) -> Any:
        watch, line = self.watch, frame.f_lineno or self.line
        watch.time += 1
        self._look(frame, self.mentions[self.line])
        if event == "return":
            parts = result if isinstance(result, tuple) and len(result) <= 4 else [result]
            for k, part in enumerate(parts):
                name, place = f"what {self.code.co_name} returns", (self.code.co_filename, line)
                watch.note((self.code, k), name, part, place, was_read=False)
        for loop, furthest in list(self.open_loops.items()):
            loop.end = watch.time
            if line > furthest:
                del self.open_loops[loop]
        if event == "line":
            began = self.first_reached.setdefault(line, watch.time)
            if frame.f_lasti <= self.place and began < watch.time:
                loop = watch.loops.setdefault((self.code, frame.f_lasti), Loop([began]))
                loop.times.append(watch.time)
                loop.end, self.open_loops[loop] = watch.time, self.furthest
            self.line, self.place, self.furthest = line, frame.f_lasti, max(line, self.furthest)
            if watch.time > MOST_LINES or watch.bytes > MOST_BYTES:
                watch.was_stopped = True
                raise _Stop
        return self.on_event

    def _look(self, frame: FrameType, mentions: Mentions) -> None:
        own, shared = frame.f_locals, frame.f_globals
        for name in mentions.names:
            if name in own and own is not shared:
                self._visit((self.code, name), name, own[name], name, mentions)
            elif name in shared and name in self.code.co_names:
                self._visit(name, name, shared[name], name, mentions)

    def _visit(
        self, key: Any, path: str, value: Any, name: str, mentions: Mentions, depth: int = 0
    ) -> None:
        """A variable; or the entries of a dict, or those attributes that the line names."""
        if isinstance(value, dict):
            for entry in value if len(value) <= 20 and depth < 2 else ():
                inner = f"{path}[{entry!r}]"
                self._visit((key, entry), inner, value[entry], name, mentions, depth + 1)
        elif _may_be_numbers(value):
            if not (isinstance(value, list) and "append" in mentions.read):  # a growing log
                line = self.code.co_filename, self.line
                self.watch.note(key, path, value, line, name in mentions.read)
        elif depth < 2 and not isinstance(value, ModuleType | Model):
            attributes = getattr(value, "__dict__", {})
            for own in mentions.names.intersection(attributes):
                inner = f"{path}.{own}"
                self._visit((id(value), own), inner, attributes[own], own, mentions, depth + 1)


def _may_be_numbers(value: Any) -> bool:
    return isinstance(value, Real | list | tuple) or hasattr(type(value), "__array__")


def _as_numbers(value: Any) -> bytes | None:
    """The value as floats, if it is a number or a small array of them."""
    try:
        is_list = isinstance(value, list | tuple) and value
        size = len(value) * np.size(value[0]) if is_list else getattr(value, "size", 1)
        numbers = np.asarray(value) if 0 < size <= MOST_NUMBERS else None
    except (TypeError, ValueError):
        return None
    if numbers is None or numbers.dtype.kind not in "iuf" or not numbers.size:
        return None
    return numbers.astype(float, copy=False).tobytes()
