"""Finding what a translation lost or altered of the things that must survive it. Nothing here changes a text."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from seqdeck.engine.text.spans import ADDRESS, EMOJI

_DECIMAL_POINT = frozenset({"en", "zh", "ja", "ko", "hi", "bn", "ta", "te", "th", "he", "ms", "ga", "mt", "sw", "ar"})
_SIGN_WORDS = {
    "€": "eur",
    "$": "dollar|usd",
    "£": "pound|gbp",
    "¥": "yen|yuan",
    "%": "per ?cent",
    "‰": "mille",
    "°": "degree",
    "§": "section|paragraph|article",
    "±": "minus",
}
_CURRENCIES = "€$£¥"
_VERBATIM = re.compile(
    rf"""{ADDRESS}|`[^`]{{1,300}}`
    | </?[A-Za-z][^<>]{{0,200}}>                                     # a tag
    | \{{\{{?\s?[\w.:!]{{0,60}}\s?\}}\}}? | \$\{{\w+\}} | \$[A-Za-z_]\w+   # {{name}}, $HOME
    | (?<!\d)%(?:\(\w+\)|\d\$)?[\d.]{{0,4}}[sdif@](?![a-zäöü]) | (?<![\d\s]\d)%\d\b  # %s, %1$d, %1
    | (?<!\S)[@\#]\w{{2,}} | \b[A-Z]+\d\w* | \b\w+_\w+               # @name, A320, file_name
    | [{EMOJI}][{EMOJI}\u200d]*""",
    re.VERBOSE,
)
_MAY_MATTER = re.compile(rf"[\d<{{`@#_{''.join(_SIGN_WORDS)}{EMOJI}]|://|www\.")
_ENGLISH = (
    "zero one|once|a|an two|twice|both three four five six seven eight nine ten eleven twelve|noon|midnight thirteen "
    "fourteen fifteen sixteen seventeen eighteen nineteen twenty",
    "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    "- january february march april may june july august september october november december",
)
_IN_ENGLISH = {
    word: Decimal(value)
    for row in _ENGLISH
    for value, words in enumerate(row.split())
    for word in words.split("|")
    if word != "-"
}
_NEGATIVE = re.compile(r"(?<![^\s(])[-−–]$")
_AFTERNOON = re.compile(r"\b(?:\d*p\.?m\b|afternoon|evening|night|tonight)", re.IGNORECASE)


class _Number(NamedTuple):
    text: str
    values: list[Decimal]  # one, or the parts of a date, a time or a version
    negative: bool
    currency: str


def lost(source: str, answer: str, source_language: str, target_language: str) -> list[str]:
    """The numbers, signs, placeholders, tags and addresses of the source that the answer lacks."""
    if not _MAY_MATTER.search(source):
        return []
    missing = [item for item in dict.fromkeys(_VERBATIM.findall(source)) if not _is_kept(item, source, answer)]
    source, answer = _VERBATIM.sub(" ", source), _VERBATIM.sub(" ", answer)
    missing += _lost_numbers(source, answer, source_language, target_language)
    for sign, words in _SIGN_WORDS.items():
        if sign in source and sign not in answer and not re.search(words, answer, re.IGNORECASE):
            missing.append(sign)
    return list(dict.fromkeys(missing))


def _is_kept(item: str, source: str, answer: str) -> bool:
    """As often as in the source; and a placeholder must not run into a word."""
    glued = re.compile(f"[A-Za-z]{re.escape(item)}")
    if item[0] in "%{$" and glued.search(answer) and not glued.search(source):
        return False
    return answer.count(item) >= source.count(item)


def _lost_numbers(source: str, answer: str, source_language: str, target_language: str) -> Iterator[str]:
    written = list(_numbers(answer, target_language))
    values = Counter(value for number in written for value in number.values)
    parts = Counter(Decimal(part) for part in re.findall(r"\d+", answer))
    words = Counter(_IN_ENGLISH[word] for word in re.findall("[a-z]+", answer.lower()) if word in _IN_ENGLISH)
    afternoon = bool(_AFTERNOON.search(answer))

    def take(value: Decimal, among: Counter[Decimal]) -> bool:
        for one in (value, value - 12) if afternoon and 12 < value <= 24 else (value,):
            for counts in (among, words):
                if counts[one] > 0:
                    counts[one] -= 1
                    return True
        return target_language != "en" and value in range(13)  # it may be written as a word that is not listed here

    for number in _numbers(source, source_language):
        if len(number.values) > 1:
            kept = all(take(value, parts) for value in number.values if value)
        else:
            kept = take(number.values[0], values)
        alike = [one for one in written if one.values == number.values]
        if number.negative and not any(one.negative for one in alike):
            kept = kept and bool(re.search("minus|below|negative", answer, re.IGNORECASE))
        if number.currency and alike and all(one.currency not in ("", number.currency) for one in alike):
            kept = False
        if not kept:
            yield "-" * number.negative + number.text


@cache
def _number_pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}})+|\d+"
    return re.compile(rf"(?P<value>(?:{whole})(?:[{decimal}]\d+)?)(?![.,:]?\d)|\d+(?:[.,:]\d+)+")


def _numbers(text: str, language: str) -> Iterator[_Number]:
    decimal, group = (".", ",") if language in _DECIMAL_POINT else (",", ".")
    for found in _number_pattern(decimal, group).finditer(text):
        if found["value"]:
            values = [Decimal(re.sub(rf"[^\d{decimal}]", "", found[0]).replace(",", "."))]
        else:
            values = [Decimal(part) for part in re.findall(r"\d+", found[0])]
        before, after = text[max(0, found.start() - 2) : found.start()], text[found.end() : found.end() + 2]
        currency = next((sign for sign in before[-1:] + after.strip()[:1] if sign in _CURRENCIES), "")
        yield _Number(found[0], values, bool(_NEGATIVE.search(before)), currency)
