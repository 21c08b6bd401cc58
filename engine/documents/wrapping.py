"""Telling where sentences end, and lines that were wrapped from lines that stand alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seqdeck.engine.documents.passages import LETTER
from seqdeck.engine.text.sentences import is_ended, split_sentences
from seqdeck.engine.text.truecasing import Truecaser

_CONTEXT = 60  # characters on either side of a stop, by which it is judged
_NARROWEST, _WIDE = 24, 55  # columns that prose is wrapped at, and that a list's items hardly reach
_INNER_STOP = re.compile(r"[^\W\d_]{4}[.!?] [^\W\d_]+ [^\W\d_]")
_FIELD = re.compile(r"[A-ZÄÖÜ][\w.-]*(?: [\w.-]+)?: ")  # as in a letter's head


@dataclass(frozen=True)
class Prose:
    """What a model knows of its source language."""

    language: str
    truecaser: Truecaser

    def ends_sentence(self, before: str, after: str) -> bool:
        if not is_ended(before) or after[:1].islower():
            return False
        before, after = (" ".join(text.split()) for text in (before[-_CONTEXT:], after[:_CONTEXT]))
        sentences = split_sentences(f"{before} {after}", self.language or "en", self.truecaser)
        return any(" ".join(sentences[:count]) == before for count in range(1, len(sentences)))

    def wraps(self, lines: Sequence[str]) -> list[bool]:
        """For each of a paragraph's lines but the last: whether its sentence goes on in the next.

        A wrapped line is one that the next word would have overfilled, and it leads on to a sentence's end. An address,
        a signature or a list of ingredients has lines of any length, and no stop.
        """
        width = max(map(len, lines), default=0)
        found = [False] * len(lines)
        for at in reversed(range(len(lines) - 1)):
            line, following = lines[at], lines[at + 1]
            if not (LETTER.search(line) and following) or line.endswith(":") or self.ends_sentence(line, following):
                continue
            if _FIELD.match(following) and (_FIELD.match(line) or not is_ended(following)):
                continue
            reached = len(line) + 1 + len(following.split()[0])
            is_full = width >= _NARROWEST and reached >= 0.8 * width
            is_open = line.split()[-1].islower() and line[-1].isalpha()
            goes_on = following[0].islower()
            if found[at + 1] or is_ended(following) or following.endswith(":") or _INNER_STOP.search(following):
                is_cut = (goes_on and line[-1] != ",") or line[-1] == "." or bool(_INNER_STOP.search(line))
                found[at] = is_full or (is_cut and len(line.split()) > 2 and reached > width / 3)
            else:
                found[at] = is_full and reached >= _WIDE and (goes_on or is_open)
        return found[:-1]
