"""CoNLL's columns: a word on each line with its tags, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from seqdeck.engine.data.columns import Columns, ambiguous, is_header, shown
from seqdeck.engine.data.examples import UNTAGGED
from seqdeck.engine.data.formats.sentence import Sentence
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError

SUFFIXES = (".conll", ".bio", ".iob", ".iob2")
_DOCUMENT = "-DOCSTART-"
_COMMENT = re.compile(r"#\s*[\w.]+( \w+)?\s*= ")
_TAG = re.compile(r"O|[BIESLU]-\S+|[A-Z]{2,6}\$?|[.,:]")


def has_columns(head: list[str]) -> bool:
    """Whether nearly all the lines have one number of columns, two or more, and begin with one word."""
    rows = _rows(head)
    width = _width(rows)
    return width > 1 and sum(len(row) == width and " " not in row[0] for row in rows) >= 0.8 * len(rows)


def fits(head: list[str]) -> bool:
    """Whether it is CoNLL, where it might also be prose in lines of equal length."""
    if not has_columns(head):
        return False
    rows = _rows(head)
    tagged = sum(bool(_TAG.fullmatch(row[-1])) for row in rows)
    return head[0].startswith(_DOCUMENT) or _is_tabbed(head) or (len(rows) > 1 and tagged >= 0.8 * len(rows))


def read(file: UserFile, columns: Columns | None, *, needs_tags: bool = True) -> Iterator[Sentence]:
    """The word is in the first column and its tag in the last, unless `columns` says otherwise."""
    rows, is_tabbed = _rows(file.head), _is_tabbed(file.head)
    if not rows:
        return
    width = _width(rows)
    header = rows[0] if (columns and columns.are_named) or (width > 1 and is_header(rows[0])) else None
    rows = [row for row in rows if len(row) == width and row is not header] or rows
    word, tag = _chosen(file, columns, rows, header)
    if needs_tags and width > 2 and not columns:
        file.note(f"The tags are the last column of {shown(rows[0])}. For another, add --columns 1,2 or the like.")
    sentence = Sentence([], [], [], [])
    for number, line in file.lines():
        cells = _cells(line, is_tabbed)
        if not cells and sentence.words:
            yield sentence
            sentence = Sentence([], [], [], [])
            continue
        if cells or sentence.lines:
            sentence.lines.append(line)
        if cells == header:
            file.note(f"Skipped line {number} as a header.")
            header = None
        elif cells and not _is_remark(line, cells, width):
            if len(cells) > width or 1 < len(cells) < width or not "".join(cells[word : word + 1]):
                raise SeqdeckError(f"{file}, line {number}: expected a word in {width} columns, not {shown(cells)}.")
            sentence.words.append(cells[word])
            sentence.tags.append(cells[tag] if word != tag < len(cells) and cells[tag] else UNTAGGED)
            sentence.positions.append(len(sentence.lines) - 1)
    if sentence.words:
        yield sentence


def rewritten(sentence: Sentence, tags: Sequence[str]) -> list[str]:
    """The sentence's lines with these tags in a new last column, which is how conlleval takes them."""
    lines = list(sentence.lines)
    for position, tag in zip(sentence.positions, tags, strict=True):
        line = lines[position].rstrip()
        lines[position] = line + (" " if " " in line and "\t" not in line else "\t") + tag
    return lines


def written(words: Sequence[str], tags: Sequence[str]) -> list[str]:
    return [f"{word}\t{tag}" for word, tag in zip(words, tags, strict=True)]


def _chosen(
    file: UserFile, columns: Columns | None, rows: list[list[str]], header: list[str] | None
) -> tuple[int, int]:
    first = rows[0]
    last = len(first) - 1
    if columns:
        source, target = columns.among(file, header, len(first), first)
        return source[0], last if target is None else target
    if last > 1 and all(row[0].isdecimal() for row in rows):
        raise ambiguous(file, f"{len(first)} columns", first, f"2,{last + 1}")
    return 0, last


def _is_tabbed(head: list[str]) -> bool:
    return 2 * sum("\t" in line.strip() for line in head) > sum(not line.startswith("#") for line in head)


def _cells(line: str, is_tabbed: bool) -> list[str]:
    if is_tabbed and "\t" in line and line.strip(" \t"):
        return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
    return re.findall(r"[^ \t]+", line)


def _rows(head: list[str]) -> list[list[str]]:
    is_tabbed = _is_tabbed(head)
    return [_cells(line, is_tabbed) for line in head if not (line.startswith(_DOCUMENT) or _COMMENT.match(line))]


def _width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _is_remark(line: str, cells: list[str], width: int) -> bool:
    """`#` is also a word, and then has as many columns as the others."""
    return cells[0] == _DOCUMENT or bool(_COMMENT.match(line)) or (cells[0] == "#" and len(cells) not in (1, width))
