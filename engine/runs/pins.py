"""Inputs that a user has pinned. Every run of their task answers them at each validation."""

from pathlib import Path

from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.storage import home, private_folder, reading, write_json

MOST = 10
LONGEST = 500  # characters


def _path(task: str) -> Path:
    return home() / "pins" / f"{task}.json"


def read(task: str) -> list[str]:
    try:
        with reading(_path(task)) as stored:
            return [str(text) for text in stored][:MOST]
    except SeqdeckError:
        return []  # none yet; and a damaged list of pins must not end a run


def write(task: str, texts: list[str]) -> None:
    if len(texts) > MOST:
        raise UsageError(f"A task keeps up to {MOST} pins. /pin clear removes them.")
    private_folder(_path(task).parent)
    write_json(_path(task), texts, private=True)
