"""A conversation as a file."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from engine.errors import SeqdeckError
from tui.chat.conversation import Turn
from tui.printing import printable


def save(turns: Sequence[Turn], path: Path) -> None:
    """JSON Lines if the name ends in .jsonl or .json, and otherwise Markdown. No file is written over."""
    form = _json_line if path.suffix.lower() in (".jsonl", ".json") else _markdown
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.writelines(map(form, turns))
    except FileExistsError:
        raise SeqdeckError(f"{path} exists already. Name a new file.") from None


def _json_line(turn: Turn) -> str:
    return json.dumps({"task": turn.task.name, "model": turn.origin, **turn.answer.record()}, ensure_ascii=False) + "\n"


def _markdown(turn: Turn) -> str:
    """Text goes inside a fence that is longer than any it holds, so none of it is read as Markdown."""
    body = printable("\n".join([f"> {turn.answer.input}", turn.answer.output, *turn.answer.runners_up]))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body + turn.origin))])
    return f"**{turn.task.name}** · {fence} {printable(turn.origin)} {fence}\n\n{fence}text\n{body}\n{fence}\n\n"
