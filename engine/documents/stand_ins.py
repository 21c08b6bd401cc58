"""What a model reads of a passage: its sentences, with markup that models carry over in place of the marks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seqdeck.engine.documents.marks import (
    ASIDES,
    BRACKET,
    CLOSES,
    MARK,
    OPENS,
    TAG,
    WORDS,
    closing,
    depth_change,
    is_opening,
    spoken,
    unpaired,
)
from seqdeck.engine.documents.passages import LETTER
from seqdeck.engine.documents.wrapping import Prose
from seqdeck.engine.text.spans import PLACEHOLDERS

TRIES = 2  # with other stand-ins each, before the text between the marks is translated piece by piece
_TAGS = [(f"<{name}>", f"</{name}>") for name in ("b", "i", "u", "em", "strong", "span", "mark")]
_PAIRS = [[("[", "]"), ("(", ")"), *_TAGS], _TAGS]
_FIELDS = ["{name}", "{value}", "{file}", "{path}", "{item}", "{code}", "{id}", "{url}"]
_WORDS = [["`1`", "`2`", "`3`", *_FIELDS], _FIELDS]
_MARKUP = re.compile(rf"{TAG.pattern}|-->|\{{\\?\w*\}}|[*`\[\]{PLACEHOLDERS}]|{MARK.pattern}")
_ASIDE = re.compile(f" ?[{ASIDES}]")
_SPACE_INSIDE = re.compile(f"(?<=[{OPENS}]) +| +(?=[{CLOSES}])")
_SPACE_OUTSIDE = re.compile(rf"[\w{WORDS}{CLOSES}](?=[{OPENS}])|[{CLOSES}](?=[\w{WORDS}])")
_EDGES = re.compile(rf"([\s{ASIDES}]*)(.*[^\s{ASIDES}])(.*)", re.DOTALL)
_PIECE = re.compile(r"([\s,.:;!?)-]*)(.*\S)(.*)", re.DOTALL)


class Part(NamedTuple):
    text: str
    is_asked: bool = False  # if not, it is kept


def parts(text: str, prose: Prose) -> Iterator[Part]:
    """Markup that is around whole sentences, or between them, need not go through the model."""
    if not (LETTER.search(text) and (edges := _EDGES.fullmatch(text))):
        yield Part(text)
        return
    before, body, after = edges.groups()
    cuts = unpaired(body) or _outermost_around_all_words(body)
    pieces = _split_at(body, cuts) if cuts else _sentences(body, prose)
    yield Part(before)
    if len(pieces) == 1:
        yield Part(body, True)
    else:
        for piece in pieces:
            yield from parts(piece, prose)
    yield Part(after)


def parts_between_marks(text: str) -> Iterator[Part]:
    for piece in MARK.split(text):
        if LETTER.search(piece) and (edges := _PIECE.fullmatch(piece)):
            yield from (Part(edges[1]), Part(edges[2], True), Part(edges[3]))
        else:
            yield Part(piece)


class Question:
    """A sentence for the model. Each mark has its own stand-in, so two links cannot swap their addresses."""

    def __init__(self, source: str, attempt: int) -> None:
        self._whole, self._asides = source, "".join(_ASIDE.findall(source))
        self._source = source = _ASIDE.sub("", source)
        self._stand_ins: dict[str, str] = {}
        pairs = [pair for pair in _PAIRS[attempt % TRIES] if pair[0][0] not in source and pair[1][-1] not in source]
        words = [word for word in _WORDS[attempt % TRIES] if word[0] not in source]
        for mark in MARK.findall(source):
            if is_opening(mark) and pairs:
                self._stand_ins[mark], self._stand_ins[closing(mark)] = pairs.pop(0)
            elif not BRACKET.match(mark) and words:
                self._stand_ins[mark] = words.pop(0)
        self.text = MARK.sub(lambda mark: self._stand_ins.get(mark[0], ""), source)

    def marked(self, output: str) -> str | None:
        """The output with the marks back in it, or None if it has lost or misplaced one.

        Markup that the model made up is left out. A footnote's mark goes to the end of its sentence.
        """
        if output.split() == self.text.split():
            return self._whole
        for mark, stand_in in self._stand_ins.items():
            output = output.replace(stand_in, mark, 1)
        has_all = sorted(MARK.findall(output)) == sorted(MARK.findall(self._source))
        if self._stand_ins and (not has_all or any(one in output for one in self._stand_ins.values())):
            return None
        output = _MARKUP.sub(lambda found: found[0] if found[0] in self._source else "", output)
        output = _SPACE_INSIDE.sub("", output)
        output = _SPACE_OUTSIDE.sub(r"\g<0> ", output)
        output = " ".join(filter(None, output.split(" ")))
        if len(MARK.findall(output)) != len(MARK.findall(self._source)) or unpaired(output):
            return None
        if _glued(output) - _glued(self._source):
            return None
        return output + self._asides if any(one.isalnum() for one in output) else None


def _glued(text: str) -> set[str]:
    """The kept words that run into another."""
    return set(re.findall(rf"(?<=[\w{WORDS}])[{WORDS}]|[{WORDS}](?=[\w{WORDS}])", text))


def _split_at(text: str, cuts: set[str]) -> list[str]:
    pieces = [""]
    for piece in MARK.split(text):
        if piece in cuts:
            pieces += [piece, ""]
        else:
            pieces[-1] += piece
    return pieces


def _outermost_around_all_words(text: str) -> set[str]:
    """The outermost pairs, if no word is outside them."""
    outermost, depth = set(), 0
    for piece in MARK.split(text):
        change = depth_change(piece)
        if depth == 0 and LETTER.search(piece):
            return set()
        if change and 0 in (depth, depth + change):
            outermost.add(piece)
        depth += change
    return outermost


def _sentences(text: str, prose: Prose) -> list[str]:
    """So that a mark that is lost costs only its own sentence. The model splits plain text itself."""
    if not MARK.search(text):
        return [text]
    sentences, start, depth = [], 0, 0
    for word in re.finditer(r"\S+\s+", text):
        depth += depth_change(word[0])
        before, after = text[max(start, word.end() - 80) : word.end()], text[word.end() : word.end() + 80]
        if depth == 0 and prose.ends_sentence(spoken(before), spoken(after)):
            sentences.append(text[start : word.end()])
            start = word.end()
    return [*sentences, text[start:]]
