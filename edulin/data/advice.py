"""Messages that know which options they recommend.

Python spells an option `lam=0.01`, and the command line `--lam 0.01`. A message keeps its parts,
so that each can show it in its own way.
"""

from typing import NamedTuple, Self


class Spelling(NamedTuple):
    """The same advice for a program and for the command line."""

    python: str
    shell: str


def option(name: str, value: object = ...) -> Spelling:
    """An option, with the value to give it if there is one.

    >>> option("max_iter", 50)
    Spelling(python='max_iter=50', shell='--max-iter 50')
    """
    flag = name.replace("_", "-")
    if value is ...:
        return Spelling(name, f"--{flag}")
    if isinstance(value, bool):
        return Spelling(f"{name}={value}", f"--{flag}" if value else f"--no-{flag}")
    words = map(str, value if isinstance(value, list) else [value])
    quoted = (f'"{word}"' if " " in word else word for word in words)
    return Spelling(f"{name}={value!r}", " ".join([f"--{flag}", *quoted]))


class Message(str):
    """Reads as Python spells it. `shell` is the same for the command line.

    >>> message = Message("Pass ", option("lam", 0.01), ".")
    >>> message, message.shell
    ('Pass lam=0.01.', 'Pass --lam 0.01.')
    """

    shell: str

    def __new__(cls, *parts: "str | Spelling") -> Self:
        message = super().__new__(cls, "".join(getattr(part, "python", part) for part in parts))
        message.shell = "".join(getattr(part, "shell", part) for part in parts)
        return message


class ConvergenceWarning(UserWarning):
    """A run ended without a good model. The message names the cause and the remedy."""


def message_of(error: BaseException | str) -> Message:
    """What an error or a warning says, with its options if it knows them."""
    said = error if isinstance(error, str) else next(iter(error.args), None)
    return said if isinstance(said, Message) else Message(str(error))
