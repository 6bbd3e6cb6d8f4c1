"""What makes a plain function one of edulin's trainers or solvers."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from edulin.options.settings import OPTIONS, Method, require_known

P = ParamSpec("P")
R = TypeVar("R")


def options_of(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(name for name in inspect.signature(function).parameters if name in OPTIONS)


def methods_of(*rows: tuple[Any, ...]) -> dict[Callable[..., Any], Method]:
    """From rows of a function, its title, its rule, what one step is, and any default budget."""
    return {
        function: Method(title, rule, step, options_of(function), *default_steps)
        for function, title, rule, step, *default_steps in rows
    }


def documented(function: Callable[P, R]) -> Callable[P, R]:
    """Explain the options in `help`, from the one table, and name the right one for a wrong one."""
    signature, options = inspect.signature(function), options_of(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        unknown = (name for name in kwargs if name not in signature.parameters)
        require_known(function.__name__, unknown, options)
        return function(*args, **kwargs)

    doc = inspect.getdoc(function) or ""
    listed = [
        f"{name}: {OPTIONS[name].meaning}." for name in options if f"\n    {name}: " not in doc
    ]
    lines = (
        textwrap.fill(line, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for line in listed
    )
    checked.__doc__ = doc.replace("\n\nReturns:", "\n".join(["", *lines, "", "Returns:"]))
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    checked.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
    return checked
