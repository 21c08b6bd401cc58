"""Where seqdeck keeps things, and how it writes and reads them back."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.errors import SeqdeckError


def home() -> Path:
    """The folder of runs and chat history."""
    import platformdirs

    return Path(os.environ.get("SEQDECK_HOME") or platformdirs.user_data_dir("seqdeck")).expanduser().absolute()


def data_home() -> Path:
    """The folder of corpora."""
    import platformdirs

    return Path(os.environ.get("SEQDECK_DATA") or platformdirs.user_cache_dir("seqdeck")).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which then replaces `path` at a stroke: a reader never sees half a file."""
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, *, indent: int | None = 2) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=indent, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    """Yield a JSON file's content. If it cannot be read, or the block finds it malformed, say which file is damaged."""
    try:
        yield json.loads(path.read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SeqdeckError(f"{path} is missing or damaged ({type(error).__name__}: {error}).") from error


def check_format(path: Path, found: int, known: int) -> None:
    if found > known:
        raise SeqdeckError(f"{path} has format {found}, and this seqdeck reads up to {known}. Upgrade seqdeck.")
