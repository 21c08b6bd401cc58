"""The manual's tables that are made from the registries. `python -m tests.tools.tables` writes them again."""

import re
from pathlib import Path

from seqdeck.engine.decoding.options import NUMBERS
from seqdeck.engine.tasks import TASKS
from seqdeck.tui.chat.commands import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
TABLES = {
    "presets": [("task", "preset", "model", "corpus", "length, unless given")]
    + [
        (task.name, f"`{one.name}`", one.about, f"`{one.corpus}`", str(one.budget))
        for task in TASKS.values()
        for one in task.presets
    ],
    "corpora": [("task", "corpus", "what")]
    + [(task.name, f"`{one.name}`", one.about) for task in TASKS.values() for one in task.corpora],
    "chat": [("command", "what it does")]
    + [(f"`{one.name} {one.usage}".strip() + "`", one.about) for one in COMMANDS.values()],
    "search": [("option", "meaning")]
    + [(f"`{name} {one.metadata['symbol']}`", one.metadata["about"]) for name, one in NUMBERS.items()],
}


def _markdown(found):
    heading, *rows = TABLES[found[1]]
    lines = (f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
    return f"<!-- made from the registry: {found[1]} -->\n{''.join(lines)}"


def with_fresh_tables(page):
    return re.sub(r"<!-- made from the registry: (\w+) -->\n(?:\|.*\n)*", _markdown, page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(with_fresh_tables(path.read_text(encoding="utf-8")), encoding="utf-8")
