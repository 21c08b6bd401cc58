"""The errors that a person should read. Any other exception is a bug."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SeqdeckError(Exception):
    """Something failed; the message says what, and what to try."""


class UsageError(SeqdeckError):
    """What was asked for makes no sense as it was typed."""


class SeqdeckWarning(UserWarning):
    """The work goes on, but not as one would expect."""


@contextmanager
def as_our_errors() -> Iterator[None]:
    """For the API, so that one kind of exception covers a full disk or a folder that cannot be read, too."""
    try:
        yield
    except OSError as error:
        raise SeqdeckError(str(error)) from error


def damaged(path: object, error: Exception) -> SeqdeckError:
    detail = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}".splitlines()[0][:200]
    return SeqdeckError(f"{path} is missing or damaged ({detail}).")


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """An error for a wrong name that offers the nearest right ones, or else all of them."""
    names = list(known)
    if near := difflib.get_close_matches(name, names):
        return UsageError(f"There is no {kind} {name!r}. Did you mean {' or '.join(near)}?")
    return UsageError(f"There is no {kind} {name!r}. Choose from: {', '.join(names)}.")
