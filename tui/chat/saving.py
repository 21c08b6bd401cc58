"""A conversation as a file."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from seqdeck.engine.errors import UsageError
from seqdeck.engine.storage import write_bytes
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.printing import printable


def save(turns: Sequence[Turn], path: Path) -> None:
    """In the format that the name's ending stands for. No file is written over."""
    match path.suffix.lower():
        case ".md" | ".markdown" | ".txt" | "":
            content = "".join(map(_markdown, turns))
        case ".jsonl":
            content = "".join(json.dumps(_record(turn), ensure_ascii=False) + "\n" for turn in turns)
        case ".json":
            content = json.dumps(list(map(_record, turns)), ensure_ascii=False, indent=2) + "\n"
        case _:
            raise UsageError(f"A conversation cannot be saved as {path.suffix}. End the name in .md, .jsonl or .json.")
    write_bytes(path, content.encode(errors="replace"), overwrite=False)


def _record(turn: Turn) -> dict[str, object]:
    return {"task": turn.task.name, "model": turn.origin, **turn.answer.record()}


def _markdown(turn: Turn) -> str:
    """Text goes inside a fence that is longer than any it holds, so none of it is read as Markdown."""
    body = printable("\n".join([f"> {turn.answer.input}", turn.answer.output, *turn.answer.runners_up]))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body + turn.origin))])
    return f"**{turn.task.name}** · {fence} {printable(turn.origin)} {fence}\n\n{fence}text\n{body}\n{fence}\n\n"
