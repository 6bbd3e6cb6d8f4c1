"""Optional packages, imported only when they are used."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import a module, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}. "
            f'In your clone of edulin, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def progress_bar(
    wanted: bool, total: int | None, unit: str = "step"
) -> Iterator[Callable[[int], object]]:
    """Give a function that advances a tqdm bar by some steps, or does nothing."""
    if not wanted:
        yield lambda steps: None
        return
    with require("tqdm.auto", "progress").tqdm(total=total, unit=unit) as bar:
        yield bar.update
