"""The ids that are not text. Each tokenizer has its own, and all else asks it for them."""

from dataclasses import dataclass

from seqdeck.engine.data.ragged import PAD

BOS, EOS, UNK = 1, 2, 3  # with PAD, where the tokenizers that seqdeck fits keep them
NO_TOKEN = -1  # pads the rows of a vocabulary in which any id may occur in a text


@dataclass(frozen=True, kw_only=True)
class SpecialIds:
    pad: int  # fills a row up, and is never part of one
    start: tuple[int, ...]  # what a decoder is fed first: its start token, and any that it is forced to write next
    ends: tuple[int, ...]  # each ends an answer, and the first ends a target in training
    unknown: int | None = None
    banned: tuple[int, ...] = ()  # never written


FIRST_FOUR = SpecialIds(pad=PAD, start=(BOS,), ends=(EOS,), unknown=UNK, banned=(PAD, BOS, UNK))
