"""Bringing text that was typed all in lower case, or all in capitals, to the cases that a model learnt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

RARE = 5  # a word that is in fewer sentences than this is not stored: it may be a name or a secret
_LETTERS = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"""(?<![^\s"(])[^\W\d_]+(?:['-][^\W\d_]+)*(?=[.,!?:;")]*(?:\s|$))""")  # not in a tag or a path
_MOST_FORMS = 50_000


@dataclass(frozen=True)
class Truecaser:
    forms: str = ""  # each word as it is most often cased within a sentence; one string, since few inputs need it

    @classmethod
    def fit(cls, sentences: Sequence[str], *, least: int = RARE) -> Self:
        counts = Counter(word for one in dict.fromkeys(sentences) for word in dict.fromkeys(_LETTERS.findall(one)[1:]))
        forms: dict[str, str] = {}
        for word, count in counts.most_common(_MOST_FORMS):
            if count >= least:
                forms.setdefault(word.lower(), word)
        return cls(" ".join(sorted(forms.values())))

    @cached_property
    def _by_lower(self) -> dict[str, str]:
        return dict(zip(self.forms.casefold().split(), self.forms.split(), strict=True))

    @cached_property
    def _capitals_are_usual(self) -> bool:
        """As in German, where a word that was never seen is most likely a noun or a name."""
        return 2 * sum(not form.islower() for form in self._by_lower.values()) > len(self._by_lower)

    def knows(self, word: str) -> bool:
        return word.casefold() in self._by_lower

    def recased(self, sentence: str) -> str:
        """A word by itself is cased as within a sentence. Text of mostly unknown words, such as code, is left alone."""
        if sentence.isalpha():
            return self.form(sentence.lower() if sentence.istitle() else sentence) if self.knows(sentence) else sentence
        if not (sentence.islower() or sentence.isupper()):
            return sentence
        words = _LETTERS.findall(" ".join(_WORD.findall(sentence)))
        if 2 * sum(map(self.knows, words)) <= len(words):
            return sentence
        cased = _WORD.sub(lambda word: _LETTERS.sub(lambda part: self.form(part[0]), word[0]), sentence)
        if _WORD.match(cased) and (len(words) > 2 or sentence.isupper() or sentence.endswith((".", "!", "?"))):
            return cased[0].upper() + cased[1:]
        return cased

    def form(self, word: str) -> str:
        """The word as it would be cased within a sentence."""
        known = self._by_lower.get(word.casefold())
        if known is None:
            return word.capitalize() if self._capitals_are_usual else word.lower()
        if (
            word.isupper() or known.lower() == word
        ):  # capitals lose the difference between ß and ss; lower case does not
            return known
        return word.capitalize() if known[0].isupper() else word
