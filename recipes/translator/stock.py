"""Reading the model-written files in `text/`."""

from functools import cache
from pathlib import Path

from recipes.translator.pairs import Pair


def _lines(name: str) -> list[str]:
    text = (Path(__file__).with_name("text") / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.split("\n") if line and not line.startswith("#")]


def frames(name: str) -> list[Pair]:
    """A line is `German => English`."""
    return [Pair(*line.split(" => ")) for line in _lines(name)]


@cache
def lists(name: str) -> dict[str, list[str]]:
    """A line is `name: item¦item`, and a name may have several lines."""
    found: dict[str, list[str]] = {}
    for line in _lines(name):
        label, items = line.split(": ", 1)
        found.setdefault(label, []).extend(items.split("¦"))
    return found
