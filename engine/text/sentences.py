"""Splitting a line into sentences."""

import re

from seqdeck.engine.text.truecasing import Truecaser

_MAY_SPLIT = re.compile(r"[.!?…؟।]\S* |[。！？].")
_ENDED = re.compile(r"""[.!?…؟।。！？]["'”’»«“)\]」]*$""")
_ORDINAL = re.compile(r"(?<![\d.,:])\d{1,3}\.$")
_FIRST_WORD = re.compile(r"[^\W\d_]+")


def is_ended(text: str) -> bool:
    return bool(_ENDED.search(text[-8:]))


def split_sentences(text: str, language: str, truecaser: Truecaser) -> list[str]:
    if not _MAY_SPLIT.search(text):
        return [text]
    import sentencex

    sentences: list[str] = []
    for sentence in filter(None, map(str.strip, sentencex.segment(language, text))):
        if sentences and _ORDINAL.search(sentences[-1][-6:]) and begins_with_noun(sentence, truecaser):
            sentences[-1] += f" {sentence}"
        else:
            sentences.append(sentence)
    return sentences


def begins_with_noun(text: str, truecaser: Truecaser) -> bool:
    """Then its capital is no sign of a new sentence, and `19.` before it is an ordinal (Kiss and Strunk 2006)."""
    word = _FIRST_WORD.match(text)
    return bool(word and truecaser.knows(word[0]) and truecaser.form(word[0].lower())[0].isupper())
