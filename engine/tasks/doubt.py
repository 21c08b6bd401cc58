"""How far an answer can be trusted: the measure, and the thresholds that validation data gives a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from seqdeck.engine.text.languages import CommonWords

_WORD = re.compile(r"\w+(?:['’.,:-]\w+)*")


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """By default nothing is doubted."""

    threshold: float = 0.0  # a sentence with less confidence is doubtful
    word_threshold: float = 0.0  # and so is a word with a less probable token
    length_ratio: float = 0.0  # characters of a translation for each of its source, below which it is short
    common_words: CommonWords = field(default_factory=CommonWords)
    examples: int = 0  # that these were set on

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        words = CommonWords(**{side: str(words) for side, words in stored.get("common_words", {}).items()})
        numbers: dict[str, Any] = {
            name: float(stored.get(name, 0)) for name in ("threshold", "word_threshold", "length_ratio")
        }
        return cls(**numbers, common_words=words, examples=int(stored.get("examples", 0)))

    def confidence(self, probs: Sequence[float], written: int, read: int) -> float:
        """The tokens' mean probability, lowered as far as the characters written are too few for those read.

        A model that leaves out a clause may be quite sure of every token that it does write.
        """
        if not probs:
            return 0.0
        expected = self.length_ratio * read
        return min(1.0, sum(probs) / len(probs)) * (written / expected if written < expected else 1.0)


class Word(NamedTuple):
    text: str
    prob: float  # of its least probable token


def words_in(pieces: Sequence[str], probs: Sequence[float]) -> list[Word]:
    by_character = [prob for piece, prob in zip(pieces, probs, strict=True) for _ in piece]
    return [Word(word[0], min(by_character[word.start() : word.end()])) for word in _WORD.finditer("".join(pieces))]
