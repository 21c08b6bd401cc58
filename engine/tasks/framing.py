"""Carrying through a translation what a small model would garble or drop: numbers, addresses, emoji, other scripts.

Symbols wait outside the sentence. The rest is shown to the model as short numbers, which it copies well. Afterwards
each number in the output is matched with what it stood for, and whatever was lost is put at the end.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

from engine.data.graphemes import graphemes
from engine.data.habits import Habits

_ADDRESS = r"(?:https?://|www\.)\S*[\w/]|(?<![\w.+-])[\w.+-]{1,64}@\w[\w.-]*\w|(?<!\S)[@#]\w{2,}"
_NUMBER = r"\d+(?:[.,:/]\d+)*"
_CARRIED = rf"{_ADDRESS}|\b[A-Z]+\d\w*|(?<!\w){_NUMBER}|(?<!\w)\w+(?:_\w+)+"
_MAY_CARRY = re.compile(r"[\d@#_/]|www")  # far quicker to search for
_OUTPUT_NUMBER = re.compile(_NUMBER)
_STAND_INS = ("25", "40", "15", "30", "18", "60", "17", "24", "50", "14", "16", "70", "80", "22", "35")
_PLAIN = str.maketrans(dict.fromkeys("„“”«»", '"') | dict.fromkeys("‚‘’", "'") | dict.fromkeys("\xad\u200b"))
_MARK = "\0"


def plain(text: str) -> str:
    """Corpora and people differ in their quotes and spaces, so the model meets one kind of each."""
    return " ".join((text if text.isascii() else text.translate(_PLAIN)).split())


@dataclass
class Frame:
    sentence: str  # as the model reads it; empty if there is nothing to translate
    before: str = ""
    after: list[str] = field(default_factory=list)
    carried: list[tuple[str, str]] = field(default_factory=list)  # as the model reads it, and as it was typed
    added_stop: bool = False

    @classmethod
    def around(cls, typed: str, habits: Habits, knows: Callable[[str], bool]) -> Self:
        frame, spans = cls(""), []

        def set_aside(found: re.Match[str]) -> str:
            spans.append(found[0])
            return _MARK

        text = typed.replace(_MARK, " ")
        strange = {
            one for one in set(graphemes(text)) if not (one.isalnum() and one < "\u0250") and _strange(one, knows)
        }
        foreign = "|".join(re.escape(one) for one in sorted(strange, reverse=True) if one[0].isalnum())
        if foreign or _MAY_CARRY.search(text):
            text = re.sub(_CARRIED + (f"|(?:{foreign})+" if foreign else ""), set_aside, text)
        if symbols := "|".join(re.escape(one) for one in sorted(strange, reverse=True) if not one[0].isalnum()):
            text = frame._without_symbols(text, re.compile(f"(?:{symbols})+"))
        if not any(map(str.isalpha, text)):
            return cls("", before=typed)
        text, stand_ins = habits.recased(text), _free_numbers(spans)
        frame.carried = [
            (span if span.isdigit() and span.isascii() and len(span) <= 4 else next(stand_ins), span) for span in spans
        ]
        shown = iter(frame.carried)
        frame.sentence = re.sub(_MARK, lambda _: next(shown)[0], text)
        frame.added_stop = habits.lacks_stop(frame.sentence)
        frame.sentence += "." * frame.added_stop
        return frame

    def _without_symbols(self, text: str, symbols: re.Pattern[str]) -> str:
        while found := symbols.match(text):
            self.before, text = f"{self.before} {found[0]}".lstrip(), text[found.end() :].lstrip()
        self.after = symbols.findall(text)
        return re.sub(r" (?=[.,!?]+(?: |$))", "", " ".join(symbols.sub(" ", text).split()))

    def fill(self, output: str, *, whole: bool) -> tuple[str, list[str]]:
        """The model's output inside the frame, and what it lost. Of a draft, only what can no longer change."""
        output = output.removesuffix(".") if self.added_stop else output
        output = output if whole else output.rstrip("0123456789.,:/")
        waiting, written = list(self.carried), list(_OUTPUT_NUMBER.finditer(output))
        meant = [_take(waiting, number[0]) for number in written]
        if not whole and None in meant:
            cut = meant.index(None)
            output, written, meant = output[: written[cut].start()], written[:cut], meant[:cut]
        meant = [typed or (waiting.pop(0)[1] if waiting else None) for typed in meant]  # a number that was miscopied
        for number, typed in zip(written[::-1], meant[::-1], strict=True):
            output = output[: number.start()] + (typed or number[0]) + output[number.end() :]
        # Small numbers are as often written in words.
        lost = [typed for shown, typed in waiting if whole and (shown != typed or int(shown) > 12)]
        return " ".join(filter(None, [self.before, output.strip(), *lost, *self.after * whole])), lost


def _strange(character: str, knows: Callable[[str], bool]) -> bool:
    if character.isspace() or character == _MARK:
        return False
    return (
        len(character) > 1
        or unicodedata.category(character) == "So"
        or not (character in ".,!?'\"-" or knows(character))
    )


def _free_numbers(spans: list[str]) -> Iterator[str]:
    taken = set(spans)
    yield from (number for number in _STAND_INS if number not in taken)
    yield from (str(number) for number in range(100, 10**9) if str(number) not in taken)


def _take(waiting: list[tuple[str, str]], number: str) -> str | None:
    place = next((place for place, (shown, _) in enumerate(waiting) if shown == number), None)
    return None if place is None else waiting.pop(place)[1]
