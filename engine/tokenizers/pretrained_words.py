"""The tokenizer of a pretrained tagger, which reads subwords. A word's tag is that of its first."""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from seqdeck.engine.data.ragged import PAD, Ids, Ragged
from seqdeck.engine.tokenizers.codecs import Codec, load_codec
from seqdeck.engine.tokenizers.features import WordFeatures
from seqdeck.engine.tokenizers.pretrained import HOLDS, Framing, tuples_in
from seqdeck.engine.tokenizers.special import NO_TOKEN, SpecialIds
from seqdeck.engine.tokenizers.vocabulary import Vocabulary


class _WholeWords(Vocabulary):
    """The words that are one token. They are looked up, and not listed."""

    def __init__(self, codec: Codec, unknown: int) -> None:
        super().__init__([])
        self._codec, self._unknown = codec, unknown

    def get(self, item: str, default: int) -> int:
        ids = self._codec.encode(item)
        return ids[0] if len(ids) == 1 and ids[0] != self._unknown else default


class PretrainedWords(WordFeatures):
    """A bare encoder has no tags until it is fine-tuned."""

    kind = "pretrained-words"

    def __init__(self, codec: Codec, framing: Framing, *, size: int, unknown: int, tags: list[str]) -> None:
        self._codec, self._framing, self._size, self._unknown = codec, framing, size, unknown
        self.special = SpecialIds(pad=NO_TOKEN, start=framing.before or (unknown,), ends=framing.after, unknown=unknown)
        self.words, self.tags, self.context = _WholeWords(codec, unknown), tags, framing.context

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    @property
    def sizes(self) -> tuple[int, int]:
        return self._size, len(self.tags)

    def with_tags(self, tags: list[str]) -> Self:
        changed = copy.copy(self)
        changed.tags = tags
        return changed

    def name(self, token: int) -> str:
        return self._codec.entry(token)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        return self.rows(sentences)[0]

    def rows(self, sentences: Sequence[Sequence[str]]) -> tuple[Ragged, Ids]:
        """A sentence that is longer than the model's context takes several rows."""
        before, after = self._framing.before, self._framing.after
        room = self._framing.context - len(before) - len(after)
        subwords = {word: self._codec.encode(word)[:room] or [self._unknown] for word in set(chain(*sentences))}
        rows: list[list[int]] = []
        places = []  # of each word: its row, and its first column
        for words in sentences:
            for number, word in enumerate(words):
                if number == 0 or len(rows[-1]) - len(before) + len(subwords[word]) > room:
                    rows.append(list(before))
                places.append((len(rows) - 1, len(rows[-1])))
                rows[-1] += subwords[word]
        source = Ragged.of([[*row, *after] for row in rows], self.special.pad)
        starts = (source.lengths.cumsum() - source.lengths).tolist()
        return source, np.array([starts[row] + column for row, column in places], np.int64)

    def targets(self, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str]]) -> tuple[Ragged, Ragged]:
        source, positions = self.rows(sentences)
        target = np.full_like(source.values, PAD)
        target[positions] = self.encode_tags(tags).values
        return source, Ragged(target, source.lengths)

    def holds(self) -> str:
        return HOLDS

    def store(self, folder: Path) -> dict[str, Any]:
        self._codec.save(folder)
        stored = {"size": self._size, "unknown": self._unknown, "tags": self.tags}
        return {"codec": self._codec.kind, "framing": asdict(self._framing), **stored}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        codec, framing = load_codec(stored["codec"], folder), Framing(**tuples_in(stored["framing"]))
        return cls(codec, framing, size=stored["size"], unknown=stored["unknown"], tags=stored["tags"])
