"""Real pairs in one spelling, a sentence each, without those whose sides plainly differ."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from num2words import num2words  # type: ignore[import-untyped]

from recipes.translator.pairs import WORD, Pair, sentences

_MOST_WORDS = 60
_SHORT = 50  # characters of a text that stays whole, as people type two short sentences at once
_PLAIN = str.maketrans(
    dict.fromkeys("„“”«»", '"') | dict.fromkeys("‚‘’‹›´", "'") | dict.fromkeys("\xad\u200b\ufeff", "")
)
_OLD_SPELLING = re.compile(
    r"\b(?:[Dd]a|[Mm][uü]|[Ll][aä]|[Bb]i(?=ßchen))ß|(?:[Ff]lu|[Ss]chlu|[Ss]chu|[Pp]roze|[Kk]ongre|[Aa]nla|[Ee]rla"
    r"|[Ff]a|[Pp]a|[Ww]u|[Mm]i|[Vv]erlä|[Zz]ulä|[Ww]i|[Ss]chlo|[Vv]ergi|[Kk]ompromi|[Ss]tre|nlä|erla)(?<!Spa)ß"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+| \d{3}\b)*")
_DEBRIS = re.compile(r"[\ufffd\x00-\x1f\x7f-\x9f]|Ã.|@@|@-@|& ?\w+ ;|\w ?' s\b|\w ' \w")
_GERMAN_DECIMAL = re.compile(r"\d,\d\d?\b")
_LATE_HOUR = re.compile(r"(?<![\d:.])(1[3-9]|2[0-3]) ?(?:o'clock|p\.?m\b)\.?")
_SPEAKER_NOTE = re.compile(r"\((?:Lachen|Gelächter|Applaus|Beifall|Laughter|Applause)\) ?|< BRK >|^\([A-Z]{2}\) ")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", html.unescape(text)).translate(_PLAIN).split())


def _respelt(pair: Pair) -> Pair:
    german, english = (plain(_SPEAKER_NOTE.sub("", side)) for side in pair)
    if "ß" in german:
        german = _OLD_SPELLING.sub(lambda found: found[0].replace("ß", "ss"), german)
    english = re.sub(r"(?<=\d) (?=\d{3}\b)", ",", english)
    english = _LATE_HOUR.sub(lambda found: f"{int(found[1]) - 12} p.m.", english)
    if "Mary" not in german and (name := re.search(r"\bMari[ae](?=s?\b)", german)):  # Tatoeba translates this name
        english = re.sub(r"\bMary\b", name[0], english)
    if german.count('"') == 2 and '"' not in english:
        english = re.sub(r"(?<!\w)'(\w.*?)'(?!\w)", r'"\1"', english, count=1)
    if german.startswith("- ") != english.startswith("- "):
        german, english = german.removeprefix("- "), english.removeprefix("- ")
    return Pair(german, english)


@cache
def _spelt(digits: str, language: str) -> str:
    return str(num2words(int(digits[:9]), lang=language)).removesuffix("s")


def _numbers_agree(pair: Pair) -> bool:
    """A number may be a word on the other side, and an hour may be counted to twelve."""
    german, english = ({re.sub(r"\D", "", number) for number in _NUMBER.findall(side)} for side in pair)
    if german == english or " Uhr" in pair.german:
        return True
    return all(_spelt(number, "en") in pair.english.lower() for number in german - english) and all(
        _spelt(number, "de") in pair.german.lower() for number in english - german
    )


def _lengths_agree(pair: Pair, ratio: float) -> bool:
    return 1 / ratio < (len(pair.german) + 15) / (1.12 * len(pair.english) + 15) < ratio


def _split(pair: Pair, *, noisy: bool) -> list[Pair]:
    german, english = map(sentences, pair)
    if len(german) != len(english):
        return [] if noisy else [pair]
    parts = list(map(Pair, german, english))
    alike = all(_lengths_agree(part, 1.4) and part.german.count('"') % 2 == 0 for part in parts)
    return parts if alike and len(pair.german) > _SHORT else [pair]


def _stopped_alike(pair: Pair) -> Pair:
    if pair.german[-1].isalnum() and not pair.english.endswith(".m."):
        return Pair(pair.german, pair.english.removesuffix("."))
    if pair.german[-1] in ".!?" and pair.english[-1].isalnum():
        return Pair(pair.german, pair.english + pair.german[-1])
    return pair


def _is_sound(pair: Pair, *, noisy: bool) -> bool:
    if not all(WORD.search(side) and side.count(" ") < _MOST_WORDS and not _DEBRIS.search(side) for side in pair):
        return False
    if noisy and any(pair.german.count(mark) != pair.english.count(mark) for mark in '?"('):
        return False
    if noisy and (pair.german == pair.english or (pair.german[0].isupper() and pair.english[0].islower())):
        return False
    if _GERMAN_DECIMAL.search(pair.english):
        return False
    return _lengths_agree(pair, 1.55 if noisy else 1.9) and _numbers_agree(pair)


def cleaned(pairs: Iterable[Pair], *, noisy: bool) -> Iterator[Pair]:
    """A noisy set was aligned by a program, and is held to stricter rules."""
    for pair in pairs:
        for part in _split(_respelt(pair), noisy=noisy):
            if _is_sound(part, noisy=noisy):
                yield _stopped_alike(part)
