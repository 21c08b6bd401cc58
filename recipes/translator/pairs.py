"""A German text with its English, and how texts are compared."""

import re
from typing import NamedTuple

WORD = re.compile(r"[^\W_]+")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"})
_BOUNDARY = re.compile(
    r"(?:(?<=[^\W\d][a-zäöüß]{2}[.?!])|(?<=[a-zäöüß][?!])|(?<= (?:it|me|us|es|so|up|on|an|zu)\.)) (?=[A-ZÄÖÜ])"
)
_ABBREVIATED = re.compile(
    r"\b(?:Mrs|Prof|bzw|usw|etc|vgl|ggf|inkl|Abs|Art|Mio|Mrd|Gen|Sen|Rep|Gov|Rev|Sgt|Col|sog|evtl)\.$"
)


class Pair(NamedTuple):
    german: str
    english: str


def key(text: str) -> str:
    """What is left without case, punctuation, spaces and the ways of spelling an umlaut."""
    return "".join(WORD.findall(text.lower())).translate(UMLAUTS)


def sentences(text: str) -> list[str]:
    """Cuts only where it is sure: never after a number, an initial or an abbreviation."""
    parts: list[str] = []
    for part in _BOUNDARY.split(text):
        if parts and _ABBREVIATED.search(parts[-1]):
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    return parts


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_article(before: str, word: str) -> str:
    """English text and the word that follows it, with "a" or "an" made to fit."""
    ending = "n " if re.match(r"(?i)(?!uni|us[eu]|eu|one)[aeiou]|hour|honest", word) else " "
    return re.sub(r"\b([Aa])n? $", rf"\1{ending}", before) + word
