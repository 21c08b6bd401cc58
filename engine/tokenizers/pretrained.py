"""The tokenizer of a pretrained model that writes text."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.tokenizers.base import TextTokenizer
from seqdeck.engine.tokenizers.codecs import Codec, load_codec
from seqdeck.engine.tokenizers.special import SpecialIds

HOLDS = "The tokenizer is the pretrained model's own, and holds nothing of any text that it was fine-tuned on."
_INCOMPLETE = "\ufffd"  # what the first bytes of a character decode to
# Some tokenizers ask transformers to take the space out of these after decoding.
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")
_MAY_BE_SPACED = re.compile(r" (n'?|'[ vr]?)?\Z")


@dataclass(frozen=True, kw_only=True)
class Framing:
    """The ids that a tokenizer puts around an input, and how many tokens its model reads at once."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    context: int


def tuples_in(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


class PretrainedText(TextTokenizer):
    kind = "pretrained"

    def __init__(self, codec: Codec, special: SpecialIds, framing: Framing, *, size: int, tidies: bool) -> None:
        self._codec, self._framing, self._size, self._tidies = codec, framing, size, tidies
        self.special, self.context = special, framing.context

    @property
    def sizes(self) -> tuple[int, int]:
        return self._size, self._size

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self._codec.encode, texts))

    def encode_source(self, texts: Sequence[str]) -> list[list[Any]]:
        prefix, before = self.processing.prefix, self._framing.before
        return [[*before, *self._codec.encode(prefix + text, source=True)] for text in texts]

    def ended(self, source: Sequence[Any]) -> list[Any]:
        return [*source, *self._framing.after]

    def opened(self, prompt: Sequence[int]) -> list[int]:
        """Some models take no start token, but then an empty prompt needs one."""
        return [*self._framing.before, *prompt] or list(self.special.start)

    def source_pieces(self, text: str) -> list[str]:
        [ids] = self.encode_source([text])
        return list(map(self.name, self.ended(ids)[:-1]))

    @cached_property
    def _anchor(self) -> list[int]:
        """Something to decode a token after, since the space before a text's first word is often left out."""
        return self._codec.encode("a")[-1:]

    def name(self, token: int) -> str:
        text = self.pieces([token])[0]
        return self._codec.entry(token).replace("▁", " ") if not text or _INCOMPLETE in text else text

    def pieces(self, ids: Sequence[int], *, opening: bool = False, draft: bool = False) -> list[str]:
        """Joined, they are what transformers decodes: at the `opening` of a text, or else after some other.

        A `draft` leaves out the end that a later token may still change.
        """
        decode, pieces = self._codec.decode, []
        read: list[int] = [] if opening else self._anchor  # the last tokens that gave text
        waiting: list[int] = []
        for position, token in enumerate(ids, 1):
            waiting.append(token)
            piece = decode([*read, *waiting])[len(decode(read)) :]
            if piece.endswith(_INCOMPLETE) and (draft or position < len(ids)):
                piece = ""
            if piece:
                read, waiting = [*self._anchor, *waiting], []
            pieces.append(piece)
        return _tidied(pieces, draft=draft) if self._tidies else pieces

    def unseen(self, text: str) -> list[str]:
        if self.special.unknown is None:
            return []
        return list(dict.fromkeys(self._codec.unknown_in(text, self.special.unknown)))

    def holds(self) -> str:
        return HOLDS

    def store(self, folder: Path) -> dict[str, Any]:
        self._codec.save(folder)
        ids = {"special": asdict(self.special), "framing": asdict(self._framing)}
        return {"codec": self._codec.kind, **ids, "size": self._size, "tidies": self._tidies}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        special, framing = SpecialIds(**tuples_in(stored["special"])), Framing(**tuples_in(stored["framing"]))
        return cls(load_codec(stored["codec"], folder), special, framing, size=stored["size"], tidies=stored["tidies"])


def _tidied(pieces: list[str], *, draft: bool) -> list[str]:
    """The same pieces, without the spaces that the tokenizer takes out of their text."""
    text = "".join(pieces)
    if draft:
        text = _MAY_BE_SPACED.sub("", text)
    for spaced in _SPACED:
        text = text.replace(spaced, spaced.strip())
    tidied, end = [], 0
    for piece in pieces:
        start = end
        for character in piece:
            end += text.startswith(character, end)
        tidied.append(text[start:end])
    return tidied
