"""One token for each character as a reader sees it, so an accent or a skin tone stays with its base."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.text.graphemes import graphemes
from seqdeck.engine.tokenizers.base import TextTokenizer
from seqdeck.engine.tokenizers.special import UNK

_SPECIAL = ["", "", "", "\ufffd"]


class Characters(TextTokenizer):
    kind = "characters"

    def __init__(self, characters: list[str]) -> None:
        self._texts = _SPECIAL + characters
        self._ids = {character: index for index, character in enumerate(characters, len(_SPECIAL))}

    @classmethod
    def fit(cls, texts: Iterable[str]) -> Self:
        return cls(sorted({character for text in texts for character in graphemes(text)}))

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self._texts), len(self._texts)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[self._ids.get(character, UNK) for character in graphemes(text)] for text in texts]

    def pieces(self, ids: Sequence[int]) -> list[str]:
        return [self._texts[token] for token in ids]

    def source_pieces(self, text: str) -> list[str]:
        return graphemes(text)

    def unseen(self, text: str) -> list[str]:
        return [character for character in dict.fromkeys(graphemes(text)) if character not in self._ids]

    def holds(self) -> str:
        return "The tokenizer holds single characters."

    def store(self, folder: Path) -> dict[str, Any]:
        return {"characters": list(self._ids)}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        return cls(stored["characters"])
