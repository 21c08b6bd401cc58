"""How a corpus writes its sentences, so that what people type can be brought to the form that a model learnt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

_WORD = re.compile(r"[^\W\d_]+")
_ENDED = re.compile(r"[.!?…:;,][\"')\]]*$")
_USUAL = 0.8
_MOST_FORMS = 50_000


@dataclass(frozen=True, kw_only=True)
class Habits:
    capital_first: bool = False
    full_stop: bool = False
    forms: str = ""  # each word as it is most often cased within a sentence; one string, since few inputs need it

    @classmethod
    def of(cls, sentences: Sequence[str]) -> Self:
        counts = Counter(word for sentence in sentences for word in _WORD.findall(sentence)[1:])
        forms: dict[str, str] = {}
        for word, _ in counts.most_common(_MOST_FORMS):
            forms.setdefault(word.lower(), word)
        return cls(
            capital_first=sum(sentence[:1].isupper() for sentence in sentences) >= _USUAL * len(sentences),
            full_stop=sum(bool(_ENDED.search(sentence[-8:])) for sentence in sentences) >= _USUAL * len(sentences),
            forms=" ".join(sorted(forms.values())),
        )

    def store(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def _by_lower(self) -> dict[str, str]:
        return dict(zip(self.forms.casefold().split(), self.forms.split(), strict=True))

    @cached_property
    def _capitals_are_usual(self) -> bool:
        """As in German, where a word that was never seen is most likely a noun or a name."""
        return 2 * sum(not form.islower() for form in self._by_lower.values()) > len(self._by_lower)

    def recased(self, sentence: str) -> str:
        """A sentence in one case throughout gets the corpus's cases; any other keeps its own.

        A known word by itself is cased as within a sentence, where a model knows it best.
        """
        if sentence.isalpha() and sentence.casefold() in self._by_lower:
            return self.form(sentence.lower() if sentence.istitle() else sentence)
        if self.forms and (sentence.islower() or sentence.isupper()):
            sentence = _WORD.sub(lambda word: self.form(word[0]), sentence)
        return sentence[:1].upper() + sentence[1:] if self.capital_first else sentence

    def form(self, word: str) -> str:
        """The word as it would be cased within a sentence."""
        known = self._by_lower.get(word.casefold())
        if known is None:
            return word.capitalize() if self._capitals_are_usual else word.lower()
        # Capitals lose the difference between ß and ss, and lower case does not.
        return known if word.isupper() or known.lower() == word else word.capitalize() if known[0].isupper() else word

    def lacks_stop(self, sentence: str) -> bool:
        return self.full_stop and not _ENDED.search(sentence[-8:])
