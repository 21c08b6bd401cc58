"""SubRip subtitles. A sentence may run over lines and over cues."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pysubs2
from pysubs2.time import TIMESTAMP

from seqdeck.engine.documents.marks import BRACKET, TAG, Marks
from seqdeck.engine.documents.passages import LETTER, Line, Passage, Pieces, runs, with_gap
from seqdeck.engine.documents.wrapping import Prose
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.sentences import is_ended

_LONGEST_PAUSE = 2000  # milliseconds between the cues of one sentence
_MOST_CUES = 4  # of one sentence
_BEFORE = re.compile(r"(?:\s|[-–—](?!\d)|[♪♫#]|>>|\{\\[^{}]*\})*")
_AFTER = " \t♪♫"
_NEW_VOICE = re.compile(r"[\[(]|[A-ZÄÖÜ ]{2,}:")


class _Row(NamedTuple):
    cue: int
    times: tuple[int, int]
    start: int  # of its words in the file
    body: str
    is_turn: bool  # a dash begins it


def read_subtitles(text: str, prose: Prose) -> Pieces:
    rows = list(_rows(text))
    starts = [*(row.start for row in rows), len(text)]
    yield text[: starts[0]]
    lines = [
        Line(row.body, row.body, text[row.start + len(row.body) : end])
        for row, end in zip(rows, starts[1:], strict=True)
    ]
    for run in runs(lines, _joins(rows, prose)):
        marks = Marks()
        yield from with_gap(Passage([line._replace(text=marks.read(line.raw)) for line in run], marks))


def _joins(rows: list[_Row], prose: Prose) -> list[bool]:
    """Cues are joined only where a sentence's end is near, since some subtitles have no stops at all."""
    joins, last = [False] * len(rows), len(rows) - 1  # the row that the sentence ends in
    for at in reversed(range(len(rows) - 1)):
        row, following = rows[at : at + 2]
        said, next_said = TAG.sub("", row.body), TAG.sub("", following.body)
        is_new = following.is_turn or _NEW_VOICE.match(next_said) or (said[:1] in "[(" and said[-1:] in "])")
        joins[at] = not is_new and not prose.ends_sentence(said, next_said)
        if joins[at] and row.cue != following.cue:
            joins[at] = (
                following.times[0] - row.times[1] <= _LONGEST_PAUSE
                and rows[last].cue - row.cue < _MOST_CUES
                and is_ended(TAG.sub("", rows[last].body))
                and not (is_ended(said) or said.isupper() != next_said.isupper())
                and not any(_has_tags(one) for one in rows[max(0, at - 2) : last + 1])
            )
        last = last if joins[at] else at
    return joins[:-1]


def _has_tags(row: _Row) -> bool:
    """Such a tag could land in another cue than its other half."""
    return bool(BRACKET.search(Marks().read(row.body)))


def _rows(text: str) -> Iterator[_Row]:
    cues = pysubs2.SSAFile.from_string(text, "srt", keep_html_tags=True)
    if not cues and text.strip():
        raise SeqdeckError("These are not SubRip subtitles: no line has times, as in 00:00:01,000 --> 00:00:03,500.")
    timings = (line for line in re.finditer(".+", text) if len(TIMESTAMP.findall(line[0])) == 2)
    for number, (cue, timing) in enumerate(zip(cues, timings, strict=True)):
        end = timing.end()
        for line in cue.text.split(r"\N"):
            end = text.index(line, end) + len(line)
            before, body = _within_margins(line)
            if LETTER.search(TAG.sub("", body)):
                is_turn = bool(re.search("[-–—]|>>", TAG.sub("", before)))
                yield _Row(number, (cue.start, cue.end), end - len(line) + len(before), body, is_turn)


def _within_margins(line: str) -> tuple[str, str]:
    """What stands before the words, and the words. A tag is of the margin unless it marks only some of them."""
    start, end = 0, len(line)
    while True:
        start = found.end() if (found := _BEFORE.match(line, start, end)) else start
        end = start + len(line[start:end].rstrip(_AFTER))
        tags = list(TAG.finditer(line, start, end))
        names = [tag["name"].lower() for tag in tags]
        if tags and tags[0].start() == start and names[0] not in names[1:-1]:
            is_whole = names[0] not in names[1:] or tags[-1].end() == end
            if is_whole:
                start = tags[0].end()
                continue
        if not (tags and tags[-1].end() == end and names[-1] not in names[:-1]):
            return line[:start], line[start:end]
        end = tags[-1].start()
