"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence

from seqdeck.engine.data.columns import Columns
from seqdeck.engine.data.examples import UNTAGGED
from seqdeck.engine.data.formats.sentence import Sentence
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError

_FIELDS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_FORM, _UPOS, _XPOS = 1, 3, 4
_WORD_ID, _FIRST_ID = re.compile(r"[1-9][0-9]*"), re.compile(r"1|1-\d+|0\.1")
_MULTIWORD = re.compile(r"(\d+)-(\d+)\t([^\t]+)")


def fits(head: list[str]) -> bool:
    """Other tables have ten columns and numbered rows, but not `_` in them."""
    first = next((line for line in head[:50] if re.match(r"1\t", line)), "")
    return first.count("\t") >= 7 and ("\t_" in first or head[0].startswith("#"))


def read(file: UserFile, columns: Columns | None) -> list[Sentence]:
    """The tags are those of UPOS, or of XPOS where that alone has any."""
    if columns:
        [word, *_], tag = _chosen(file, columns)
        return list(_sentences(file, word, tag))
    for tag in (_UPOS, _XPOS):
        sentences = list(_sentences(file, _FORM, tag))
        if any(one != UNTAGGED for sentence in sentences for one in sentence.tags):
            if tag == _XPOS:
                file.note("The UPOS column is empty, so the tags are those of XPOS.")
            break
    return sentences


def tag_column(file: UserFile, columns: Columns | None) -> int:
    return _chosen(file, columns)[1] if columns else _UPOS


def _chosen(file: UserFile, columns: Columns) -> tuple[list[int], int]:
    source, target = columns.among(file, _FIELDS, len(_FIELDS), _FIELDS)
    return source, _UPOS if target is None else target


def _sentences(file: UserFile, word: int, tag: int) -> Iterator[Sentence]:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_id_value

    sentence = Sentence([], [], [], [])
    comments: list[str] = []
    for number, line in file.lines():
        if not line.strip():
            continue
        if line.startswith("#"):
            comments.append(line)
            continue
        cells = list(map(str.strip, line.split("\t")))
        # The blank line is lost where files are joined, so a sentence ends where the next begins.
        if sentence.words and _FIRST_ID.fullmatch(cells[0]):
            yield sentence
            sentence = Sentence([], [], [], [])
        sentence.lines.extend([*comments, line])
        comments.clear()
        try:
            position = None if _WORD_ID.fullmatch(cells[0]) else parse_id_value(cells[0])
        except ParseException as error:
            raise SeqdeckError(f"{file}, line {number}: this is not CoNLL-U ({error}).") from error
        if isinstance(position, tuple):  # a range (3-4) or an empty node (8.1)
            continue
        if len(cells) <= max(word, _UPOS) or not cells[word]:
            raise SeqdeckError(f"{file}, line {number}: a word of CoNLL-U needs ten columns, with tabs between them.")
        sentence.words.append(cells[word])
        sentence.tags.append("".join(cells[tag : tag + 1]) or UNTAGGED)
        sentence.positions.append(len(sentence.lines) - 1)
    if sentence.words:
        yield sentence


def contractions(sentence: Sentence) -> tuple[tuple[str, str], ...]:
    """The multiword tokens that their words do not spell, each with those words: (au, à le)."""
    found = []
    for line in sentence.lines:
        if token := _MULTIWORD.match(line):
            words = sentence.words[int(token[1]) - 1 : int(token[2])]
            if words and "".join(words) != token[3]:
                found.append((token[3].lower(), " ".join(words).lower()))
    return tuple(found)


def rewritten(sentence: Sentence, tags: Sequence[str], column: int) -> list[str]:
    """The sentence's lines, with these tags in that column."""
    lines = list(sentence.lines)
    for position, tag in zip(sentence.positions, tags, strict=True):
        cells = lines[position].split("\t")
        cells += [UNTAGGED] * (len(_FIELDS) - len(cells))
        cells[column] = tag
        lines[position] = "\t".join(cells)
    return lines


def written(text: str, words: Sequence[str], tags: Sequence[str]) -> list[str]:
    pairs = enumerate(zip(words, tags, strict=True), 1)
    return [f"# text = {' '.join(text.split())}", *(f"{at}\t{word}\t_\t{tag}" + "\t_" * 6 for at, (word, tag) in pairs)]
