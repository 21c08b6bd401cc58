"""Cutting raw text into words the way a tagger's own corpus does."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Self

from seqdeck.engine.text.graphemes import graphemes
from seqdeck.engine.text.languages import UNSPACED
from seqdeck.engine.text.truecasing import RARE
from seqdeck.engine.text.typography import folded

_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff\xad\u200b\u2060]"  # with accents, vowel signs and soft hyphens
_WORD = rf"""
      (?P<plain>(?:[A-Za-z]++(?![^\s,])\s?)++)           # most words, several at a time
    | (?:https?://|www\.)\S*[\w/]                        # a web address
    | [\w.+-]{{1,64}}@\w[\w.-]*\w                        # a mail address
    | (?P<unspaced>[{UNSPACED}]+)
    | (?:[^\W\d]\.){{2,}}                                # U.S., p.m.
    | (?P<dotted>[^\W\d]{{1,6}}\.)(?=\s+\S|[,;:])        # perhaps Mr. or an initial
    | (?P<joined>\$?{_LETTER}+(?:(?:[-'’&/]|(?<=\d)[.,:](?=\d)){_LETTER}+)*(?:%|(?<=s)['’](?=\s\w))?)  # don't, 3.5%
    | `` | '' | -{{2,}} | \.{{2,}}
    | (?P<other>\S)
"""
_PLAIN = str.maketrans({"’": "'", "‘": "'", "—": "--", "–": "--", "…": "...", "“": '"', "”": '"', "„": '"'})
_CLITICS = re.compile(r"(?:n?'|-(?:t-)?)[^\W\d_]{1,5}|[^\W\d_]{1,7}'")
_JOINERS = "-/$%"
_LONGEST_UNSPACED = 8  # characters of a word


@dataclass(frozen=True, kw_only=True)
class WordSplitting:
    """By default punctuation is cut off, and contractions and hyphenated words stay whole, as in the Brown corpus."""

    at_spaces: bool = False  # and nowhere else
    clitics: list[str] = field(default_factory=list)  # words that are written onto another: l', n't, -il
    signs: str = ""  # those of - / $ % that are words of their own
    contractions: dict[str, str] = field(default_factory=dict)  # the words that one stands for: au is à le

    @classmethod
    def fit(cls, counts: Mapping[str, int], contractions: Mapping[tuple[str, str], int] | None = None) -> Self:
        """From how often a corpus has each word, and each contraction. One that is also a word stays whole."""
        words: Counter[str] = Counter()
        for word, count in counts.items():
            words[word.lower().replace("’", "'")] += count

        def inside(sign: str) -> int:
            return sum(count for word, count in words.items() if sign in word and len(word) > 1 and word not in clitics)

        least = min(RARE, words.total() // 10_000 + 1)
        clitics = {word for word, count in words.items() if count >= least and _CLITICS.fullmatch(word)}
        expansions = sorted((contractions or {}).items(), key=lambda item: item[1])  # the commonest reading last
        if sum(words[word] for word in clitics) < inside("'"):
            clitics = set()
        return cls(
            at_spaces=sum(n for word, n in words.items() if word[1:] and word[-1] in ".,!?")
            > sum(map(words.__getitem__, ".,!?。，।")),
            clitics=sorted(clitics),
            contractions={typed: parts for (typed, parts), n in expansions if n >= max(least, 20 * words[typed])},
            signs="".join(sign for sign in _JOINERS if words[sign] > inside(sign)),
        )

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """For a word, and for the clitics that it ends with."""

        def any_of(words: Sequence[str]) -> str:
            return (
                "|".join(re.escape(word).replace("'", "['’]") for word in sorted(words, key=len, reverse=True))
                or "(?!)"
            )

        first = any_of([word for word in self.clitics if word.endswith("'")])
        last = any_of([word for word in self.clitics if not word.endswith("'")])
        alone = rf"(?<!\w)(?i:{first}|(?:{last})\b)|" if self.clitics else ""
        return re.compile(alone + _WORD, re.VERBOSE), re.compile(rf"(?<=\w)(?i:{last})$")

    def split(self, text: str, known: Container[str]) -> list[str]:
        """An abbreviation that the corpus has keeps its dot."""
        if self.at_spaces:
            return text.split()
        words: list[str] = []
        for found in self._patterns[0].finditer(text):
            if found.lastgroup == "plain":
                words += found[0].split()
            elif found["dotted"] and found[0] not in known:
                words += [found[0][:-1], "."]
            elif found["joined"] and (self.clitics or self.signs):
                words += self._parts(found[0], known)
            elif found["unspaced"]:
                words += _longest_first(found[0], known)
            elif found["other"] and words and _extends(text, found.start()):
                words[-1] += found[0]
            else:
                words.append(found[0])
        if self.contractions:
            return [part for word in words for part in self.contractions.get(word.lower(), word).split(" ")]
        return words

    def _parts(self, word: str, known: Container[str]) -> list[str]:
        endings: list[str] = []
        while (
            len(endings) < 3
            and (ending := self._patterns[1].search(word))
            and (word[ending.start()] != "-" or word not in known)
        ):
            word, endings = word[: ending.start()], [ending[0], *endings]
        if self.clitics and word.endswith(("'", "’")):
            word, endings = word[:-1], [word[-1], *endings]
        if not self.signs or word in known:
            return [word, *endings]
        return [*filter(None, re.split(f"([{re.escape(self.signs)}])", word)), *endings]


def as_in_corpus(words: Sequence[str], known: Container[str], fold: str) -> list[str]:
    """The words with the quotes, dashes and letters of the corpus that has the words `known`."""
    normalized = list(words)
    if not "".join(words).isascii():
        normalized = [word if word in known else folded(word, fold).translate(_PLAIN) or word for word in words]
    if '"' in normalized and '"' not in known and "``" in known:
        quotes = [index for index, word in enumerate(normalized) if word == '"']
        for number, index in enumerate(quotes):
            normalized[index] = "''" if number % 2 else "``"
    return normalized


def _longest_first(text: str, known: Container[str]) -> Iterator[str]:
    """Maximum matching, for a script that has no spaces."""
    units, cuts = graphemes(text), [0]
    while (start := cuts[-1]) < len(units):
        ends = range(min(len(units), start + _LONGEST_UNSPACED), start + 1, -1)
        cuts.append(next((end for end in ends if "".join(units[start:end]) in known), start + 1))
    return ("".join(units[start:end]) for start, end in pairwise(cuts))


def _extends(text: str, position: int) -> bool:
    """Whether the character is the rest of the one before it, as a skin tone or a vowel sign is."""
    return not text[position - 1].isspace() and len(graphemes(text[max(0, position - 2) : position + 1])[-1]) > 1
