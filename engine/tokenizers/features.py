"""A word as the ids of its spelling, shape and affixes, so that a word never seen still has something to go by."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import numpy as np

from seqdeck.engine.data.examples import UNTAGGED
from seqdeck.engine.data.ragged import PAD, Ids, Ragged
from seqdeck.engine.text.truecasing import RARE
from seqdeck.engine.tokenizers.base import Tokenizer
from seqdeck.engine.tokenizers.lexicon import Lexicon, from_wordnet
from seqdeck.engine.tokenizers.vocabulary import Vocabulary

_RUN = re.compile(r"(.)(?=\1\1)")  # all of a run but its last two
_REMEMBERED = 50_000  # words


@lru_cache(4096)
def _kind(character: str) -> str:
    return "X" if character.isupper() else "x" if character.isalpha() else "d" if character.isdigit() else character


def _shape(word: str) -> str:
    if word.isalpha() and word[1:].islower():  # most words, quickly
        return "X" + "xx"[: len(word) - 1] if word[0].isupper() else "xx"
    return _RUN.sub("", "".join(map(_kind, word)))


def features(word: str, lexicon: Lexicon | None) -> list[str]:
    """Each begins with a letter that tells its kind. All words share the last, so none can pass for padding."""
    lower, shape = word.lower(), _shape(word)
    suffixes = "1" + lower[-1:], "2" + lower[-2:], "3" + lower[-3:], "4" + lower[-4:], "5" + lower[-5:]
    clues = []
    if lexicon:
        first, hyphen, last = lower.rpartition("-")
        own, stem = lexicon.describe(last)
        clues = ["l" + hyphen + own, "m" + hyphen + stem]
        if hyphen:  # its parts say more than its first and its last letters
            return ["w" + lower, "s" + shape, "f" + first, "h" + last, *suffixes[1:], *clues, "b"]
    return ["w" + lower, "s" + shape, "p" + lower[:3], *suffixes, *clues, "b"]


class WordFeatures(Tokenizer):
    """A feature that is not known is PAD. Tag ids count from 1, since 0 is PAD too."""

    kind = "word-features"

    def __init__(
        self, *, words: Vocabulary, known: Vocabulary, tags: list[str], lexicon: Lexicon | None = None
    ) -> None:
        self._lexicon = lexicon
        self.words = words  # as spelt in the training part
        self.tags = tags
        self._ids = known
        self._remembered_row = lru_cache(_REMEMBERED)(self._row)

    @classmethod
    def fit(cls, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str]], **settings: int) -> Self:
        """Keep every word, and each other feature that at least `shared_by` different words have."""
        words = _sentence_counts(sentences)
        lexicon = Lexicon(from_wordnet()) if settings.get("wordnet") else None
        shared: Counter[str] = Counter()
        counts: Counter[str] = Counter()
        for word, times in words.items():
            for feature in features(word, lexicon):
                shared[feature] += 1
                counts[feature] += times
        known = {one: counts[one] for one in counts if shared[one] >= settings["shared_by"] or one[0] in "wb"}
        return cls(words=Vocabulary.of(words), known=Vocabulary.of(known, 1), tags=_tag_set(tags), lexicon=lexicon)

    def __getstate__(self) -> dict[str, Any]:
        """It is sent to the other processes that train, without what it remembers."""
        return {name: value for name, value in vars(self).items() if name != "_remembered_row"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _remembered_row=lru_cache(_REMEMBERED)(self._row))

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self._ids) + 1, len(self.tags)

    def holds(self) -> str:
        if any(isinstance(entry, int) for entry in self.words.entries):
            return f"The tokenizer holds the words and affixes of {RARE} sentences or more, and short hashes of others."
        return "The tokenizer holds every word of the training text."

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Rows of (words, features). Each distinct word is looked at once."""
        words = list(chain.from_iterable(sentences))
        distinct = dict(zip(dict.fromkeys(words), count(), strict=False))
        table = np.array(list(map(self._remembered_row, distinct)), np.int32)
        positions = np.fromiter(map(distinct.__getitem__, words), np.int64)
        return Ragged(table[positions], np.fromiter(map(len, sentences), np.int64))

    def rows(self, sentences: Sequence[Sequence[str]]) -> tuple[Ragged, Ids | slice]:
        """What a model reads, and which of those tokens carry the words' tags."""
        return self.encode(sentences), slice(None)

    def targets(self, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str]]) -> tuple[Ragged, Ragged]:
        """What a model reads, and the tag to learn for each token."""
        return self.encode(sentences), self.encode_tags(tags)

    def _row(self, word: str) -> list[int]:
        return self._ids.ids(features(word, self._lexicon), PAD)

    def encode_tags(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """A tag that the model lacks is PAD."""
        ids = {tag: index for index, tag in enumerate(self.tags, 1)}
        return Ragged.of([[ids.get(tag, PAD) for tag in tags] for tags in sentences])

    def store(self, folder: Path) -> dict[str, Any]:
        lexicon = {"lexicon": self._lexicon.classes} if self._lexicon else {}
        return {"tags": self.tags, "words": self.words.entries, "features": self._ids.entries, **lexicon}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        lexicon = Lexicon(stored["lexicon"]) if "lexicon" in stored else None
        return cls(
            words=Vocabulary(stored["words"]),
            known=Vocabulary(stored["features"], 1),
            tags=stored["tags"],
            lexicon=lexicon,
        )


class WordIds(WordFeatures):
    """The classic taggers' view: a word is one id, and rare words share the first, which so learns the unknown."""

    kind = "word-ids"

    @classmethod
    def fit(cls, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str]], **settings: int) -> Self:
        counts, words = Counter(chain.from_iterable(sentences)), _sentence_counts(sentences)
        known = {"": 0} | {word: words[word] for word, times in counts.items() if times >= settings["min_count"]}
        return cls(words=Vocabulary.of(words), known=Vocabulary.of(known, 1), tags=_tag_set(tags))

    def _row(self, word: str) -> list[int]:
        return [self._ids.get(word, 1)]


def _sentence_counts(sentences: Sequence[Sequence[str]]) -> Counter[str]:
    return Counter(chain.from_iterable(map(set, set(map(tuple, sentences)))))


def _tag_set(tags: Sequence[Sequence[str]]) -> list[str]:
    return sorted(set(chain.from_iterable(tags)) - {UNTAGGED})
