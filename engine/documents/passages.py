"""A passage: lines that are translated as one, and how the translation is laid over the same lines."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Self

from seqdeck.engine.documents.marks import Marks, bare

LETTER = re.compile(r"[^\W\d_]")
_PAUSE = re.compile(r"[,;:.!?…]\W*$")
_PAUSE_REACH = 12  # characters that a line's end moves to fall on a pause, if the source's did
_HYPHENATED = re.compile(r"[^\W\d_][-\xad]$")
# At a line's start, these would turn it into a list item, a quotation or the like.
_STARTS_BLOCK = re.compile(r"(?:[-–—+*#=:_•]+|\d+[.)])$|[>|]|```|~~~")


class Line(NamedTuple):
    text: str  # with marks
    raw: str
    gap: str = ""  # all that stands between it and the next line


@dataclass(frozen=True)
class Passage:
    lines: Sequence[Line]
    marks: Marks

    @property
    def raw(self) -> str:
        return "".join(line.raw + line.gap for line in self.lines[:-1]) + self.lines[-1].raw

    @property
    def text(self) -> str:
        """Its lines as one. A hyphen before a conjunction stands for half a word, as in `Ein- und Ausgang`."""
        parts = [self.lines[0].text]
        for line in self.lines[1:]:
            if not _HYPHENATED.search(parts[-1][-2:]) or re.match(r"(?:und|oder|bzw|sowie|bis|and|or)\b", line.text):
                parts.append(" ")
            elif line.text[:1].islower():
                parts[-1] = parts[-1][:-1]
            parts.append(line.text)
        return "".join(parts)

    def written(self, translation: str) -> str | None:
        """None if it cannot be written in the passage's form."""
        if not (laid := self.laid_out(translation)):
            return None
        return "".join(self.marks.written(text, self.escaped) + gap for text, gap in laid)

    def escaped(self, text: str) -> str:
        return text

    def by_line(self) -> list[Self | str]:
        pieces = [piece for line in self.lines for piece in (replace(self, lines=[line]), line.gap)]
        return pieces[:-1]

    def laid_out(self, translation: str) -> list[tuple[str, str]] | None:
        """Its lines, as long for their part as the source's, and their gaps. Too few words make fewer lines."""
        words, lines = translation.split(" "), list(self.lines)
        starts = [0, *accumulate(len(word) + 1 for word in words)]
        breaks = [at for at in range(1, len(words)) if self.may_break(words[at - 1], words[at])]
        plain = [at for at, line in enumerate(lines[:-1]) if not line.gap.strip(" \t\n>")]
        if (lacking := max(0, len(lines) - 1 - len(breaks))) > len(plain):
            return None
        for at in reversed(plain[:lacking]):
            lines[at : at + 2] = [lines[at + 1]._replace(text=f"{lines[at].text} {lines[at + 1].text}")]
        ends = list(accumulate(len(line.text) + 1 for line in lines))
        laid, begin, free = [], 0, 0
        for number, line in enumerate(lines[:-1]):
            aim, last = starts[-1] * ends[number] / ends[-1], len(breaks) - (len(lines) - 1 - number)
            near = min(bisect_left(breaks, aim, free, key=starts.__getitem__), last)
            reach = _PAUSE_REACH if _PAUSE.search(line.text[-6:]) else 0
            costs = {
                at: abs(starts[breaks[at]] - aim) - (reach if _PAUSE.search(words[breaks[at] - 1][-6:]) else 0)
                for at in range(max(free, near - 4), min(last, near + 4) + 1)
            }
            chosen = min(costs, key=costs.__getitem__)
            laid.append((" ".join(words[begin : breaks[chosen]]), line.gap))
            begin, free = breaks[chosen], chosen + 1
        return [*laid, (" ".join(words[begin:]), "")]

    def may_break(self, before: str, after: str) -> bool:
        return bool(before and after) and not _STARTS_BLOCK.match(after)


Pieces = Iterator[Passage | str]  # a document: its passages, and the layout between them


def runs(lines: Sequence[Line], joins: Iterable[bool]) -> Iterator[list[Line]]:
    """`joins` says of each line but the last whether the next goes on with it."""
    run: list[Line] = []
    for line, is_joined in zip(lines, [*joins, False], strict=False):
        run.append(line)
        if not is_joined:
            yield run
            run = []


def with_gap(passage: Passage) -> Pieces:
    yield passage if LETTER.search(bare(passage.text)) else passage.raw
    yield passage.lines[-1].gap
