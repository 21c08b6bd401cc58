"""A pretrained model's own way from text to ids and back, run without transformers."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from seqdeck.engine.errors import damaged
from seqdeck.engine.storage import write_bytes

_LANGUAGE_CODE = re.compile(r">>.*?<<")  # by which a Marian model of several languages is told which to write


class Codec(ABC):
    """It adds no special token when it encodes, and leaves them all out when it decodes."""

    kind: ClassVar[str]
    names: ClassVar[tuple[str, ...]]  # of its files

    def __init__(self, *contents: bytes) -> None:
        self._contents = contents

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._contents

    def save(self, folder: Path) -> None:
        for name, content in zip(self.names, self._contents, strict=True):
            write_bytes(folder / name, content)

    @abstractmethod
    def encode(self, text: str, *, source: bool = False) -> list[int]: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    @abstractmethod
    def entry(self, token: int) -> str:
        """A token as the vocabulary lists it."""

    @abstractmethod
    def unknown_in(self, text: str, unknown: int) -> list[str]:
        """The parts of a source that it reads as that id."""


class TokenizersCodec(Codec):
    """For every model that has a `tokenizer.json`, or whose files transformers can convert to one."""

    kind = "tokenizers"
    names = ("tokenizers.json",)

    def __init__(self, *contents: bytes) -> None:
        from tokenizers import Tokenizer

        super().__init__(*contents)
        self._tokenizer = Tokenizer.from_buffer(contents[0])
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def encode(self, text: str, *, source: bool = False) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=True))

    def entry(self, token: int) -> str:
        return self._tokenizer.id_to_token(token) or f"<{token}>"

    def unknown_in(self, text: str, unknown: int) -> list[str]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        return [text[slice(*span)] for token, span in zip(found.ids, found.offsets, strict=True) if token == unknown]


class SentencePieceCodec(Codec):
    """For Marian and M2M100, where SentencePiece cuts the text and a vocabulary beside it numbers the pieces.

    The vocabulary has the ids of the `source` and of the `target` pieces, the `special` ids and the `unknown` one.
    """

    kind = "sentencepiece"
    names = ("source.spm", "target.spm", "vocabulary.json")

    def __init__(self, *contents: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__(*contents)
        self._source, self._target = (SentencePieceProcessor(model_proto=model) for model in contents[:2])
        self._vocabulary = json.loads(contents[2])
        self._special = frozenset(self._vocabulary["special"])

    @cached_property
    def _entries(self) -> dict[int, str]:
        return {token: piece for piece, token in self._vocabulary["target"].items()}

    def _cut(self, text: str, source: bool) -> list[str]:
        code = found[0] if (found := _LANGUAGE_CODE.match(text)) else ""
        pieces = (self._source if source else self._target).encode(text.removeprefix(code), out_type=str)
        return [code, *pieces] if code else list(pieces)

    def encode(self, text: str, *, source: bool = False) -> list[int]:
        ids = self._vocabulary["source" if source else "target"]
        return [ids.get(piece, self._vocabulary["unknown"]) for piece in self._cut(text, source)]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._entries[token] for token in ids if token in self._entries and token not in self._special]
        return str(self._target.decode_pieces(pieces)).replace("▁", " ").strip() if pieces else ""

    def entry(self, token: int) -> str:
        return self._entries.get(token, f"<{token}>")

    def unknown_in(self, text: str, unknown: int) -> list[str]:
        return [piece for piece in self._cut(text, True) if self._vocabulary["source"].get(piece, unknown) == unknown]


def load_codec(kind: str, folder: Path) -> Codec:
    codec = TokenizersCodec if kind == TokenizersCodec.kind else SentencePieceCodec
    try:
        return codec(*((folder / name).read_bytes() for name in codec.names))
    except Exception as error:  # tokenizers raises nothing narrower
        raise damaged(folder / codec.names[0], error) from error
