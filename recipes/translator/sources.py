"""Reading the real sets, and the texts that must stay out of training."""

import lzma
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recipes.translator.pairs import Pair, key, sentences
from seqdeck.engine.data.examples import Example


def by_set(examples: Iterable[Example]) -> dict[str, list[Pair]]:
    """A part of `mixed`, without repeats."""
    sets: dict[str, list[Pair]] = {"multi30k": [], "tatoeba": [], "news": []}
    for example in dict.fromkeys(examples):
        sets.get(example.origin, sets["news"]).append(Pair(example.source, example.target))
    return sets


def read_set(folder: Path, name: str) -> list[Pair]:
    files = (folder / "german" / f"{name}.{end}.xz" for end in ("de", "en"))
    sides = (lzma.decompress(file.read_bytes()).decode().removesuffix("\n").split("\n") for file in files)
    return [Pair(german, english) for german, english in zip(*sides, strict=True)]


def texts_in(file: Path) -> Iterator[str]:
    """Whatever in a document might be a source: paragraphs, lines, cells and code spans."""
    text = re.sub(r"</?\w+>|(?<=\])\(\S+\)|(?m:^\d+\n.*-->.*\n)", "", file.read_text(encoding="utf-8-sig"))
    for block in (text, *text.split("\n\n")):
        yield " ".join(block.split())
    for line in text.split("\n"):
        yield re.sub(r"^\s*\d+\. ", "", line)
        yield from re.split(r"[\t|`]", line)


def keys_of(texts: Iterable[str]) -> set[str]:
    """Those of the texts and of each of their sentences."""
    return {key(part) for text in texts for part in (text, *sentences(text))}
