"""The parts of a line that a translator need not spell: its margins, and protected spans."""

import re

from seqdeck.engine.text.sentences import begins_with_noun
from seqdeck.engine.text.truecasing import Truecaser

PLACEHOLDERS = "①②③"  # sentences with more are too rare to learn from
EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f\ufe0f"
ADDRESS = r"(?:https?://|www\.)[^\s<>\"]*[\w/]|(?<![\w.+-])[\w.+-]{1,64}@\w[\w-]*\.[\w.-]*\w"
_PROTECTED = re.compile(rf"`[^`]{{1,300}}`|{ADDRESS}|[{PLACEHOLDERS}]")
_MAY_PROTECT = re.compile(rf"[`@{PLACEHOLDERS}]|://|www\.")  # far quicker to search for
_LIST_MARKER = re.compile(r"\s*(?:(?:[-–—*+•·]|>+|#{1,6}|\[[ xX]\])\s+)*")
_ITEM_NUMBER = re.compile(r"\d{1,3}([.)])\s+")
_EMOJI_RUN = re.compile(rf"(?:\s*+[{EMOJI}][{EMOJI}\u200d]*+)+\s*")


def list_marker(line: str, truecaser: Truecaser) -> str:
    """The indentation that a line begins with, and its bullet or its number."""
    marker = found[0] if (found := _LIST_MARKER.match(line)) else ""
    number = _ITEM_NUMBER.match(line, len(marker))
    if number and (number[1] == ")" or not begins_with_noun(line[number.end() :], truecaser)):
        return marker + number[0]
    return marker


def around_emoji(sentence: str) -> tuple[str, str, str]:
    """The emoji that it begins with, the rest, and the emoji that it ends with."""
    start, end = 0, len(sentence)
    for run in () if sentence.isascii() else _EMOJI_RUN.finditer(sentence):
        if run.start() == 0:
            start = run.end()
        elif run.end() == len(sentence):
            end = run.start()
    return sentence[:start], sentence[start:end], sentence[end:]


def protected_spans(text: str) -> dict[str, str]:
    """The addresses and the code in backticks, by their placeholders. Any beyond the third stay in the text."""
    if not _MAY_PROTECT.search(text):
        return {}
    found = dict.fromkeys(_PROTECTED.findall(text))
    free = [one for one in PLACEHOLDERS if one not in found]
    return dict(zip(free, (span for span in found if span not in PLACEHOLDERS), strict=False))


def with_placeholders(text: str, spans: dict[str, str]) -> str:
    placeholders = {span: placeholder for placeholder, span in spans.items()}
    return _PROTECTED.sub(lambda found: placeholders.get(found[0], found[0]), text) if spans else text


def with_spans(text: str, spans: dict[str, str]) -> str:
    return text.translate(str.maketrans(spans)) if spans else text
