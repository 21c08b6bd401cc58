"""The errors that a person should read. Any other exception is a bug."""

import difflib
from collections.abc import Iterable


class SeqdeckError(Exception):
    """Something failed; the message says what, and what to try."""


class UsageError(SeqdeckError):
    """What was asked for makes no sense as it was typed."""


def damaged(path: object, error: Exception) -> SeqdeckError:
    detail = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}".splitlines()[0][:200]
    return SeqdeckError(f"{path} is missing or damaged ({detail}).")


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """An error for a wrong name that offers the nearest right ones, or else all of them."""
    names = list(known)
    if near := difflib.get_close_matches(name, names):
        return UsageError(f"There is no {kind} {name!r}. Did you mean {' or '.join(near)}?")
    return UsageError(f"There is no {kind} {name!r}. Choose from: {', '.join(names)}.")
