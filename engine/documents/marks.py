"""The markup within a passage. Each piece of it is one private-use character, so a passage is still a string."""

import html
import re
from collections.abc import Callable

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.spans import ADDRESS

_MOST = 0x7FFE  # marks in a paragraph
_OPEN, _CLOSE, _WORD, _ASIDE = range(0xF0000, 0x110000, 0x8000)
OPENS, CLOSES, WORDS, ASIDES = (f"{chr(first)}-{chr(first + 0x7FFF)}" for first in (_OPEN, _CLOSE, _WORD, _ASIDE))
MARK = re.compile(f"([{OPENS}{CLOSES}{WORDS}{ASIDES}])")
BRACKET = re.compile(f"[{OPENS}{CLOSES}]")
TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w-]*)(?:\s[^<>]*)?/?>")
_INLINE = frozenset("a abbr b cite del em font i ins mark q s small span strong sub sup u".split())  # noqa: SIM905
_KEPT = re.compile(
    rf"""(?P<tag>{TAG.pattern}) | (?P<aside>\{{\\[^{{}}]*\}}) | (?P<entity>&\#?\w{{1,32}};)
    | <(?:{ADDRESS})> | {ADDRESS} | `[^`]{{1,300}}`
    | \{{\{{.{{0,200}}?\}}\}} | \{{%.{{0,200}}?%\}} | \$?\{{[\w.:!]{{0,60}}\}}   # a template's field
    | (?<![\d\w])%(?:\(\w+\)|\d\$)?[\d.]{{0,4}}[sdif]\b | (?<!\S):[a-z_+]{{2,40}}:(?!\w)  # %s, :smile:
    | (?<![\w/])(?:~|\.\.?)?/[\w.-]+/[\w./-]*\w/? | (?<![\w/])[A-Z]:\\[\w\\.-]*\w  # a path
    | {MARK.pattern}""",
    re.VERBOSE,
)


class Marks:
    """There are four kinds: the two ends of a pair, a word that is kept as it is, and an aside such as a footnote."""

    def __init__(self) -> None:
        self.raw: dict[str, str] = {}
        self._open_tags: list[tuple[str, str]] = []

    def word(self, raw: str) -> str:
        return self._new(_WORD, raw)

    def aside(self, raw: str) -> str:
        return self._new(_ASIDE, raw)

    def open(self, raw: str) -> str:
        """One that is never closed parts the text around it, as `<br>` does."""
        return self._new(_OPEN, raw)

    def close(self, opened: str, raw: str) -> str:
        self.raw[closing(opened)] = raw
        return closing(opened)

    def tag(self, raw: str) -> str:
        if not (tag := TAG.fullmatch(raw)):  # such as a comment
            return self.aside(raw)
        name = tag["name"].lower()
        if tag["closes"] and self._open_tags and self._open_tags[-1][0] == name:
            return self.close(self._open_tags.pop()[1], raw)
        mark = self.open(raw)
        if name in _INLINE and not tag["closes"]:
            self._open_tags.append((name, mark))
        return mark

    def read(self, text: str, *, tags: bool = True) -> str:
        """The text with marks for its tags, addresses, code and placeholders."""

        def marked(found: re.Match[str]) -> str:
            if found["entity"] and ((meant := html.unescape(found[0])).isalpha() or meant == "\xa0"):
                return meant
            if found["tag"]:
                return self.tag(found[0]) if tags else found[0]
            return self.aside(found[0]) if found["aside"] else self.word(found[0])

        return _KEPT.sub(marked, text)

    def written(self, text: str, escape: Callable[[str], str] = str) -> str:
        return "".join(self.raw.get(part) or escape(part) for part in MARK.split(text))

    def _new(self, kind: int, raw: str) -> str:
        if len(self.raw) >= _MOST:
            raise SeqdeckError(f"A paragraph has more than {_MOST:,} pieces of markup, which is the most.")
        mark = chr(kind + len(self.raw))
        self.raw[mark] = raw
        return mark


def closing(opened: str) -> str:
    return chr(ord(opened) - _OPEN + _CLOSE)


def is_opening(mark: str) -> bool:
    return _OPEN <= ord(mark) < _CLOSE


def depth_change(text: str) -> int:
    return sum(1 if is_opening(mark) else -1 for mark in BRACKET.findall(text))


def unpaired(text: str) -> set[str]:
    """The ends of pairs whose other end is not there, or not in its place; and those with nothing between them."""
    marks = BRACKET.findall(text)
    there, loose, opened = set(marks), set(), []
    for mark in marks:
        if is_opening(mark) and closing(mark) in there:
            opened.append(mark)
        elif opened and closing(opened[-1]) == mark:
            opened.pop()
        else:
            loose.add(mark)
    return loose | set(opened) | set("".join(re.findall(f"[{OPENS}][{CLOSES}]", text)))


def bare(text: str) -> str:
    return MARK.sub("", text)


def spoken(text: str) -> str:
    """Without marks, and with a word of a usual length for each that is kept."""
    return bare(re.sub(f"[{WORDS}]", "Placeholder", text)).strip()
