"""Translating a document so that it keeps its form. A reader cuts it into passages and the layout between them."""

from pathlib import Path

FORMATS = ("text", "markdown", "srt")
_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".srt": "srt"}


def format_by_name(path: Path) -> str | None:
    from seqdeck.engine.data.user_file import UserFile

    return _BY_SUFFIX.get(UserFile(path.name, lambda: path.open("rb")).suffix)
