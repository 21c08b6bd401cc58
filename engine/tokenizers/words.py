"""spaCy's words in lower case, with a vocabulary for each language and one entry for all unknown words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.data.ragged import PAD, Ragged
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.languages import language_of
from seqdeck.engine.tokenizers.base import TextTokenizer
from seqdeck.engine.tokenizers.special import BOS, EOS, FIRST_FOUR, UNK
from seqdeck.engine.tokenizers.vocabulary import Vocabulary

WORD_LENGTH = 21  # of a spelling, with its marks at both ends
_SPECIAL = ["", "", "", "<unk>"]
_CLINGS_LEFT = {*".,;:!?%)-", "'s", "n't", "'re", "'m", "'ve", "'ll", "'d", "..."}
_CLINGS_RIGHT = {*"($-"}


def _numbered(items: Iterable[str]) -> dict[str, int]:
    return {item: index for index, item in enumerate(items, len(_SPECIAL))}


def _split(language: str, text: str) -> list[str]:
    return [token.text.lower() for token in _spacy_tokenizer(language)(" ".join(text.split()))]


@cache
def _spacy_tokenizer(language: str) -> Any:
    import spacy

    problem = SeqdeckError(f"spaCy has no tokenizer installed for the language {language!r}. `xx` suits most.")
    if not re.fullmatch("[a-z]{2,3}", language):  # spaCy imports a module of that name
        raise problem
    try:
        return spacy.blank(language).tokenizer
    except ImportError as error:
        raise problem from error


def _language(given: str, texts: Sequence[str]) -> str:
    """For `auto`, the language of the texts, or else spaCy's tokenizer for any language."""
    if given != "auto":
        return given
    try:
        _spacy_tokenizer(found := language_of(texts))
    except SeqdeckError:
        return "xx"
    return found


class Words(TextTokenizer):
    kind = "words"
    special = replace(FIRST_FOUR, banned=(PAD, BOS))  # an unknown word is an answer that the model may give
    lower_case = True

    def __init__(
        self, *, languages: list[str], source: list[str | int], target: list[str], characters: list[str]
    ) -> None:
        self._languages = languages
        self._source = Vocabulary(source, len(_SPECIAL))
        self._target, self._characters = _numbered(target), _numbered(characters)
        self._texts = _SPECIAL + target

    @classmethod
    def fit(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        *,
        source_language: str,
        target_language: str,
        min_count: int,
    ) -> Self:
        source_language, target_language = _language(source_language, sources), _language(target_language, targets)
        sides = [
            Counter(word for text in texts for word in _split(language, text))
            for language, texts in ((source_language, sources), (target_language, targets))
        ]
        source, target = (sorted(word for word, count in side.items() if count >= min_count) for side in sides)
        characters = sorted({character for side in sides for word in side for character in word})
        # In a sentence that is repeated, a word is no less rare.
        distinct = Counter(word for text in set(sources) for word in set(_split(source_language, text)))
        entries = Vocabulary.of({word: distinct[word] for word in source}).entries
        return cls(languages=[source_language, target_language], source=entries, target=target, characters=characters)

    @property
    def sizes(self) -> tuple[int, int]:
        return len(_SPECIAL) + len(self._source), len(self._texts)

    @property
    def source_words(self) -> list[str]:
        """Those that are common enough to be stored."""
        return [word for word in self._source.entries if isinstance(word, str)]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[self._target.get(word, UNK) for word in _split(self._languages[1], text)] for text in texts]

    def encode_source(self, texts: Sequence[str]) -> list[list[Any]]:
        return [[self._source.get(word, UNK) for word in self.source_pieces(text)] for text in texts]

    def source_pieces(self, text: str) -> list[str]:
        return _split(self._languages[0], text)

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """Words with the spaces that English puts before them."""
        pieces, clinging, quoting = [], False, False
        for word in (self._texts[token] for token in ids):
            pieces.append(word if clinging or word in _CLINGS_LEFT or (word == '"' and quoting) else f" {word}")
            quoting ^= word == '"'
            clinging = word in _CLINGS_RIGHT or (word == '"' and quoting)
        return pieces

    def unseen(self, text: str) -> list[str]:
        return [word for word in dict.fromkeys(self.source_pieces(text)) if word not in self._source]

    def holds(self) -> str:
        return "The tokenizer holds each word that the model can write, rare ones too, and common source words."

    def store(self, folder: Path) -> dict[str, Any]:
        lists = {"source": self._source.entries, "target": self._target, "characters": self._characters}
        return {"languages": self._languages} | {name: list(items) for name, items in lists.items()}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        return cls(**{name: stored[name] for name in ("languages", "source", "target", "characters")})


class SpeltWords(Words):
    """Source words are given by their characters, and target words by their characters as well as their ids."""

    kind = "spelt-words"

    @property
    def source_end(self) -> list[int]:
        return [EOS, *[PAD] * (WORD_LENGTH - 1)]

    @property
    def sizes(self) -> tuple[int, int]:
        return len(_SPECIAL) + len(self._characters), len(self._texts)

    def _spelling(self, word: str) -> list[int]:
        ids = [BOS, *(self._characters.get(character, UNK) for character in word[: WORD_LENGTH - 2]), EOS]
        return ids + [PAD] * (WORD_LENGTH - len(ids))

    def encode_source(self, texts: Sequence[str]) -> list[list[Any]]:
        spellings: dict[str, list[int]] = {}
        return [
            [
                spellings.get(word) or spellings.setdefault(word, self._spelling(word))
                for word in self.source_pieces(text)
            ]
            for text in texts
        ]

    def target_spellings(self) -> list[list[int]]:
        """What the decoder is fed for each id. The four special ones are spelt as themselves."""
        special = [[token] + [PAD] * (WORD_LENGTH - 1) for token in range(len(_SPECIAL))]
        return special + list(map(self._spelling, self._target))

    def further(self, targets: Sequence[str]) -> tuple[Ragged, ...]:
        mark = [PAD] * WORD_LENGTH
        sentences = (_split(self._languages[1], text) for text in targets)
        return (Ragged.of([[mark, *map(self._spelling, words), mark] for words in sentences]),)

    def word(self, spelt: Sequence[int]) -> str:
        characters = ["", "", "", "", *self._characters]
        return "".join(characters[token] for token in takewhile(EOS.__ne__, spelt))
