"""Byte-pair encoding by SentencePiece. A character with no token of its own is spelt in bytes, so no text is lost."""

import codecs
import io
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np

from seqdeck.engine.data.ragged import PAD, Ids
from seqdeck.engine.errors import SeqdeckError, damaged
from seqdeck.engine.storage import write_bytes
from seqdeck.engine.text.truecasing import RARE
from seqdeck.engine.tokenizers.base import TextTokenizer
from seqdeck.engine.tokenizers.special import BOS, EOS, UNK

_MODEL = "sentencepiece.model"
_SPACE = "▁"
_JOINER = "⁀"  # says that the space after it is not in the text
_OPENER = re.compile(r"""(?:[>(\[]|(?<![^\s(\[>])["'*_]{1,3})(?=[^\W\d_]{2})""")
_FIRST_BYTE = 4
_FIRST_PIECE = _FIRST_BYTE + 256
_FIT_CHARACTERS = 12_000_000  # more text than this costs time and changes few merges
_CHARACTERS_A_TOKEN = 100
_SMALL = 1_000_000  # characters of distinct text; in more, every merge is of something common


class Subwords(TextTokenizer):
    """The first token of a text begins with a space, as every word's does.

    With `joins`, so does a word right after an opening quote, bracket or tag: `<b>Hund` is encoded as `<b>⁀ Hund`.
    Otherwise it would be other tokens than the same word after a space, and far rarer ones.
    """

    kind = "subwords"

    def __init__(self, model: bytes, *, joins: bool = False) -> None:
        from sentencepiece import SentencePieceProcessor

        self._model, self._joins = model, joins
        self._processor = SentencePieceProcessor()
        self._processor.LoadFromSerializedProto(model)

    @classmethod
    def fit(cls, texts: Sequence[str], *, vocabulary: int, single_digits: bool = False, joins: bool = False) -> Self:
        """Learn at most `vocabulary` tokens; a small corpus yields fewer, so that each is met often enough."""
        from sentencepiece import SentencePieceTrainer

        characters = sum(map(len, texts))
        stride = characters // _FIT_CHARACTERS + 1
        texts = [text[:4000] for text in texts[::stride]]
        if joins:
            texts = list(map(_with_joiners, texts))
        enough = _FIRST_PIECE + len(set().union(*texts)) + 200 + characters // _CHARACTERS_A_TOKEN
        model = io.BytesIO()
        try:
            SentencePieceTrainer.train(
                sentence_iterator=iter(texts),
                model_writer=model,
                model_type="bpe",
                vocab_size=min(vocabulary, enough),
                hard_vocab_limit=False,
                byte_fallback=True,
                split_digits=single_digits,
                character_coverage=0.99995,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                max_sentence_length=16_000,
                pad_id=PAD,
                bos_id=BOS,
                eos_id=EOS,
                unk_id=UNK,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            raise SeqdeckError(
                f"A vocabulary of {vocabulary} cannot hold this text's characters. Raise it with --set vocabulary=N."
            ) from error
        fitted = cls(_without_rare_pieces(model.getvalue(), texts))
        fitted._joins = joins and not fitted.unseen(_JOINER)  # or the text has too few such words to learn it
        return fitted

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self._processor), len(self._processor)

    @cached_property
    def _texts(self) -> list[str]:
        """Empty for the marks and the single bytes."""
        pieces = self._processor.id_to_piece(list(range(_FIRST_PIECE, len(self._processor))))
        return [""] * _FIRST_PIECE + [piece.replace(_SPACE, " ") for piece in pieces]

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._texts)

    @cached_property
    def _in_order(self) -> list[int]:
        return sorted(range(_FIRST_PIECE, len(self._texts)), key=self._texts.__getitem__)

    @cached_property
    def halves(self) -> Ids:
        """(vocabulary, 2): the two tokens that each was merged from, or PAD."""
        ids = {text: token for token, text in enumerate(self._texts) if text}
        halves = np.full((len(self._texts), 2), PAD)
        for text, token in ids.items():
            ways = [(ids.get(text[:cut], PAD), ids.get(text[cut:], PAD)) for cut in range(1, len(text))]
            halves[token] = min(filter(all, ways), key=max, default=PAD)
        return halves

    def is_byte(self, token: int) -> bool:
        """Whether it is part of a character that has no token of its own."""
        return _FIRST_BYTE <= token < _FIRST_PIECE

    def _bytes(self, token: int) -> bytes:
        return bytes([token - _FIRST_BYTE]) if self.is_byte(token) else self._texts[token].encode()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._processor.encode(text) for text in (map(_with_joiners, texts) if self._joins else texts)]

    def pieces(self, ids: Sequence[int]) -> list[str]:
        pieces = self._decoded(ids)
        if self._joins and _JOINER in "".join(pieces):
            for index, piece in enumerate(pieces):
                if piece.endswith(_JOINER):
                    pieces[index] = piece.removesuffix(_JOINER)
                    pieces[index + 1 : index + 2] = [one.removeprefix(" ") for one in pieces[index + 1 : index + 2]]
        return pieces

    def source_pieces(self, text: str) -> list[str]:
        return self._decoded(self.encode([text])[0])

    def _decoded(self, ids: Sequence[int]) -> list[str]:
        if min(ids, default=_FIRST_PIECE) >= _FIRST_PIECE:
            return list(map(self._texts.__getitem__, ids))
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        return [decoder.decode(self._bytes(token)) for token in ids]

    def name(self, token: int) -> str:
        return self._bytes(token).decode(errors="backslashreplace")

    def unseen(self, text: str) -> list[str]:
        return [one for one in dict.fromkeys(text) if one not in self._known and not one.isspace()]

    def completions(self, token: int) -> list[int]:
        if not (start := self._texts[token]):
            return [token]
        later = self._in_order[bisect_left(self._in_order, start, key=self._texts.__getitem__) :]
        return sorted(takewhile(lambda other: self._texts[other].startswith(start), later))

    def holds(self) -> str:
        return "The tokenizer holds the common words and pieces of words of the training text."

    def store(self, folder: Path) -> dict[str, Any]:
        write_bytes(folder / _MODEL, self._model)
        return {"joins": self._joins}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        try:
            return cls((folder / _MODEL).read_bytes(), joins=stored.get("joins", False))
        except (OSError, RuntimeError) as error:
            raise damaged(folder / _MODEL, error) from error


def _with_joiners(text: str) -> str:
    return _OPENER.sub(f"\\g<0>{_JOINER} ", text)


def _without_rare_pieces(model: bytes, texts: Sequence[str]) -> bytes:
    """On little text the merges go on until they spell a name or a number that occurs once."""
    from sentencepiece import sentencepiece_model_pb2

    text = "\n".join(f" {one}" for one in set(texts)).replace(" ", _SPACE)
    if len(text) > _SMALL:
        return model
    parsed = sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]
    for index in reversed(range(_FIRST_PIECE, len(parsed.pieces))):
        piece = parsed.pieces[index].piece
        if len(piece.lstrip(_SPACE)) > 3 and len(list(islice(re.finditer(re.escape(piece), text), RARE))) < RARE:
            del parsed.pieces[index]
    return bytes(parsed.SerializeToString())
