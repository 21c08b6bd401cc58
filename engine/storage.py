"""Where seqdeck keeps things, and how it writes and reads them back."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.errors import SeqdeckError, damaged


def home() -> Path:
    """The folder of runs and chat history."""
    import platformdirs

    return Path(os.environ.get("SEQDECK_HOME") or platformdirs.user_data_dir("seqdeck")).expanduser().absolute()


def data_home() -> Path:
    """The folder of corpora."""
    import platformdirs

    return Path(os.environ.get("SEQDECK_DATA") or platformdirs.user_cache_dir("seqdeck")).expanduser().absolute()


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    """Replace a file at a stroke: whatever happens, it is either as it was or whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise SeqdeckError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, *, indent: int | None = 2) -> None:
    write_bytes(path, (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode(errors="backslashreplace"))


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    """Yield a JSON file's content. If it cannot be read, or the block finds it malformed, say which file is damaged."""
    try:
        yield json.loads(path.read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, error) from error


def check_format(path: Path, found: int, known: int) -> None:
    if found > known:
        raise SeqdeckError(f"{path} has format {found}, and this seqdeck reads up to {known}. Upgrade seqdeck.")


def require_free(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SeqdeckError(f"{out} exists already. Name a new or an empty folder.")


@contextmanager
def appearing(out: Path) -> Iterator[Path]:
    require_free(out)
    out = out.resolve()
    draft = out.with_name(f".{out.name}.{os.getpid()}.part")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
