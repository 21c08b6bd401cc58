"""The words and paths in a typed line, and what a half-typed path could become."""

import os
import re
import shlex
from pathlib import Path

from seqdeck.engine.errors import UsageError

_MOST_PATHS = 200


def words_of(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise UsageError(f"{error}.") from error


def typed_words(typed: str) -> list[str]:
    """Split at each space that has no backslash before it. The last word is empty after a space."""
    return re.split(r"(?<!\\) ", typed)


def last_word(typed: str) -> str:
    return typed_words(typed)[-1]


def _exists(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111 (pathlib raises for a name such as ~nobody)


def path_of(typed: str) -> str:
    """One path, whose spaces may be bare, quoted or escaped."""
    typed = typed.strip()
    try:
        words = [typed] if _exists(typed) else shlex.split(typed)
    except ValueError:  # an apostrophe
        words = [typed]
    return os.path.expanduser(words[0] if len(words) == 1 else typed.replace("\\ ", " "))  # noqa: PTH111


def paths_of(typed: str) -> list[str]:
    """Paths with spaces between them. Words that name a file together are one path, as are those that name none."""
    if _exists(typed.strip()):
        return [path_of(typed)]
    try:
        words = shlex.split(typed)
    except ValueError:  # an apostrophe
        words = typed.split()
    paths: list[str] = []
    while words:
        count = next((count for count in range(len(words), 0, -1) if _exists(" ".join(words[:count]))), len(words))
        paths.append(os.path.expanduser(" ".join(words[:count])))  # noqa: PTH111
        words = words[count:]
    return paths


def path_choices(word: str) -> list[str]:
    """The files and folders that begin with the word, escaped as for a shell. Hidden ones need their dot."""
    folder, slash, start = word.rpartition("/")
    folder += slash
    try:
        entries = sorted(os.scandir(Path(re.sub(r"\\(.)", r"\1", folder)).expanduser()), key=lambda entry: entry.name)
        names = [
            re.sub(r"""([ '"\\])""", r"\\\1", entry.name) + ("/" if entry.is_dir() else "")
            for entry in entries
            if entry.name.isprintable() and (start.startswith(".") or not entry.name.startswith("."))
        ]
    except (OSError, RuntimeError, ValueError):  # no such folder, or no such user's home
        return []
    return [folder + name for name in names if name.startswith(start)][:_MOST_PATHS]


def last_path_choices(typed: str) -> list[str]:
    return path_choices(last_word(typed))
