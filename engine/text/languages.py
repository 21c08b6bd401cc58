"""Which language a text is in, and what follows from its script."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from seqdeck.engine.text.truecasing import RARE, Truecaser

HAN = "\u3400-\u9fff\uf900-\ufaff"
KANA = "\u3040-\u30ff"
UNSPACED = f"{HAN}{KANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # with Thai, Lao, Burmese and Khmer
_SAMPLE = 10_000  # characters
_WORD = re.compile(r"(?<![\w/\\<{%@#.-])[^\W\d_]+(?![\w/\\>}@=]|\.\w)")  # not within a path, a tag or an address
_COMMON = 150  # words, which make up about half of any text


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of their language."""
    import py3langid

    sample = " ".join(texts[:: len(texts) // 200 + 1])[:_SAMPLE]
    return str(py3langid.classify(sample)[0])


def word_count(text: str) -> int:
    """In a script that has no spaces, two characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(re.findall(f"[{UNSPACED}]", text)) // 2)


@dataclass(frozen=True)
class CommonWords:
    """The commonest words of each side that the other hardly has. Asking these loads no language identifier."""

    source: str = ""
    target: str = ""

    @classmethod
    def fit(cls, sources: Sequence[str], targets: Sequence[str]) -> Self:
        def typical(own: Counter[str], other: Counter[str]) -> str:
            common = own.most_common(_COMMON)
            return " ".join(sorted(word for word, count in common if count >= RARE and count > 3 * other[word]))

        in_sources, in_targets = (
            Counter(word for text in dict.fromkeys(side) for word in dict.fromkeys(_WORD.findall(text.lower())))
            for side in (sources, targets)
        )
        return cls(typical(in_sources, in_targets), typical(in_targets, in_sources))

    @cached_property
    def _sets(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.source.split()), frozenset(self.target.split())

    def is_foreign(self, text: str, truecaser: Truecaser) -> bool:
        """Whether it is in the target language, or in a third. A word with a capital may be a name in any."""
        if not self.source or len(words := _WORD.findall(text)) < 3:
            return False
        own, other = (sum(word.lower() in common for word in words) for common in self._sets)
        if other > max(1, 2 * own) and 5 * other >= len(words):
            return True
        small = [word for word in words if not word[0].isupper()]
        if 5 * own > len(words) or len(small) < 2 or not truecaser.forms:
            return False
        return sum(not truecaser.knows(word) for word in small) >= max(2, 0.4 * len(small))
