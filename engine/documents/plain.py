"""Plain text, such as a letter or a mail."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from seqdeck.engine.documents.marks import Marks
from seqdeck.engine.documents.passages import Line, Passage, Pieces, runs, with_gap
from seqdeck.engine.documents.wrapping import Prose
from seqdeck.engine.text.sentences import begins_with_noun

_MARGIN = re.compile(r"(?P<quotes>[\s>]*)(?P<bullet>(?:(?:[-–—*+•·]|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z])\))\s+)*)")
_NUMBER = re.compile(r"(\d{1,3})\.(?:\d+\.?)*\s+")
_COLUMN_GAP = re.compile(r"(?<=\S)( *\t\s*| +\| +| {3,})(?=\S)")


class _Row(NamedTuple):
    margin: str
    body: str
    end: str  # trailing spaces and the line break
    starts_item: bool


def read_text(text: str, prose: Prose) -> Pieces:
    for _, group in groupby(_rows(text, prose), lambda row: (bool(row.body), row.margin.count(">"))):
        rows = list(group)
        yield rows[0].margin
        margins = [*(row.margin for row in rows[1:]), ""]
        lines = [Line(row.body, row.body, row.end + margin) for row, margin in zip(rows, margins, strict=True)]
        wraps = prose.wraps(["" if _COLUMN_GAP.search(row.body) else row.body for row in rows])
        for run in runs(lines, [wrap and not row.starts_item for wrap, row in zip(wraps, rows[1:], strict=True)]):
            for part in [run] if run[1:] else _cells(run[0]):
                marks = Marks()
                yield from with_gap(Passage([line._replace(text=marks.read(line.raw)) for line in part], marks))


def _cells(line: Line) -> list[list[Line]]:
    parts = [*_COLUMN_GAP.split(line.raw), line.gap]
    return [[Line(cell, cell, gap)] for cell, gap in zip(parts[::2], parts[1::2], strict=True)]


def _rows(text: str, prose: Prose) -> Iterator[_Row]:
    """A number before a noun may be an ordinal, as in `14. März`, unless the text counts on from it or up to it."""
    numbers = set(map(int, re.findall(r"^[ \t>]*(\d{1,3})\. ", text, re.MULTILINE)))
    for found in re.finditer(r"([^\n]*)(\n|\Z)", text):
        line = found[1].rstrip()
        margin = _MARGIN.match(line)
        assert margin
        start = margin.end()
        if number := _NUMBER.match(line, start):
            is_counted = {int(number[1]) - 1, int(number[1]) + 1} & numbers
            if is_counted or not begins_with_noun(line[number.end() :], prose.truecaser):
                start = number.end() if number[0].count(".") < 2 or is_counted else start
        yield _Row(line[:start], line[start:], found[0][len(line) :], start > margin.end("quotes"))
