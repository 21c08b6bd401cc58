"""Markdown, with GitHub's extensions. The parser gives each piece's place, so all but the prose is copied as it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pyromark import Options, events, events_with_range

from seqdeck.engine.documents.marks import MARK, Marks, bare, depth_change, spoken
from seqdeck.engine.documents.passages import Line, Passage, Pieces, runs, with_gap
from seqdeck.engine.documents.wrapping import Prose

_SYNTAX = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
)
_FRONT_MATTER = Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
_PAIRS = {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
_WORDS = {"Code", "InlineMath", "DisplayMath"}
_BREAKS = {"SoftBreak", "HardBreak"}
_INLINE = {*_PAIRS, *_WORDS, *_BREAKS, "Text", "InlineHtml", "FootnoteReference"}
_LONGEST_ELEMENT = 200  # events
_CODE_TAG = re.compile(rb"<(code|kbd|samp|tt|var|pre|script|style)\b", re.IGNORECASE)
_NOT_PROSE = re.compile(rb"<(?:code|kbd|samp|pre|script|style|textarea|svg|math)\b|<[!?]|<[^>\n]*\n", re.IGNORECASE)
_DIRECTIVE = re.compile(r"!!!|\?\?\?|:::|\[TOC]|import .* from ")  # of MkDocs, Pandoc and MDX
_FILE_NAME = re.compile(r"[\w./-]*(?:/[\w.-]*|\w\.[a-z]{2,4})")
_SPECIAL = re.compile(r"[\\`*_\[\]<>|~${}#]|&(?=#?\w+;)|!$")
_BLOCK_MARK = re.compile(r"^(\d*)([-+=.)])")


class _Event(NamedTuple):
    name: str
    edge: str  # Start, End or nothing
    content: Any
    start: int  # in bytes
    end: int


@dataclass(frozen=True)
class _Inline(Passage):
    frame: str
    were_escaped: frozenset[str]

    def written(self, translation: str) -> str | None:
        """What the model wrote is escaped where the parser would take it for markup."""
        if not (laid := self.laid_out(translation)):
            return None
        wanted = self._structure([self._literally(self.text)])
        for write in (self._as_source, self._literally):
            lines = [write(text) for text, _ in laid]
            if self._structure(lines) == wanted:
                return "".join(line + gap for line, (_, gap) in zip(lines, laid, strict=True))
        return None

    def may_break(self, before: str, after: str) -> bool:
        return super().may_break(before, after) and not before.endswith("\\")

    def _as_source(self, text: str) -> str:
        def escape(special: re.Match[str]) -> str:
            return f"\\{special[0]}" if special[0] in self.were_escaped else special[0]

        return self.marks.written(text, lambda part: _SPECIAL.sub(escape, part))

    def _literally(self, text: str) -> str:
        def escape(part: str) -> str:
            return _SPECIAL.sub(r"\\\g<0>", part)

        line = self.marks.written(text, escape)
        return line if MARK.match(text) else _BLOCK_MARK.sub(r"\1\\\2", line)

    def _structure(self, lines: Sequence[str]) -> Counter[str]:
        found = events(self.frame.format("\n".join(lines)), options=_SYNTAX)
        return Counter(str(event) for event in found if event != "SoftBreak" and "Text" not in event)


class _Html(Passage):
    def escaped(self, text: str) -> str:
        return text.replace("<", "&lt;")


def read_markdown(text: str, prose: Prose) -> Pieces:
    source = text.encode()
    if text.startswith(("---", "+++")) and (first := next(_events(text, _FRONT_MATTER))).name == "MetadataBlock":
        yield source[: first.end].decode()
        source = source[first.end :]
    done, block = 0, _Event("", "", None, 0, 0)
    for is_inline, group in groupby(_events(source.decode(), _SYNTAX), lambda event: event.name in _INLINE):
        found = list(group)
        if is_inline and (block.name, block.edge) != ("CodeBlock", "Start"):
            reader = _InlineReader(source, found, done)
            yield source[done : reader.start].decode()
            yield from reader.pieces(_frame(block, reader.start), prose)
            done = reader.end
            continue
        is_prose = False
        for block in found:
            if block.name == "HtmlBlock":
                is_prose = not _NOT_PROSE.search(source, block.start, block.end)
            elif block.name == "Html" and is_prose and (line := source[block.start : block.end].decode().rstrip()):
                yield source[done : block.start].decode()
                marks = Marks()
                yield from with_gap(_Html([Line(marks.read(line), line)], marks))
                done = block.start + len(line.encode())
    yield source[done:].decode()


def _frame(before: _Event, start: int) -> str:
    """What makes a passage the same kind of block when it is parsed by itself."""
    if (before.name, before.edge) == ("TableCell", "Start"):
        return "| {} |\n|-|"
    if (before.name, before.edge) == ("Heading", "Start"):
        return "# {}" if before.start < start else "{}\n="
    return "{}"


def _events(text: str, options: Options) -> Iterator[_Event]:
    def named(value: Any) -> tuple[str, Any]:
        return (value, None) if isinstance(value, str) else next(iter(value.items()))

    for event, place in events_with_range(text, options=options):
        name, content = named(event)
        edge = name if name in ("Start", "End") else ""
        name, content = named(content) if edge else (name, content)
        yield _Event(name, edge, content, place["start"], place["end"])


class _InlineReader:
    """The lines of one paragraph, heading or cell."""

    def __init__(self, source: bytes, found: list[_Event], floor: int) -> None:
        self._source, self._events, self._marks = source, found, Marks()
        self._escaped: set[str] = set()
        self._opened: list[tuple[str, int]] = []  # each open pair's mark, and the place of its event
        self._texts: list[list[str]] = [[]]
        self._hard: list[bool] = []
        self.start = self.end = self._start_of(found[0], floor)
        self._starts = [self.start]
        self._ends: list[int] = []
        at = 0
        while at < len(found):
            at = self._take(at)
        self._ends.append(self.end)

    def pieces(self, frame: str, prose: Prose) -> Pieces:
        places = zip(self._texts, self._starts, self._ends, [*self._starts[1:], self.end], strict=True)
        lines = [
            Line("".join(parts), self._raw(start, end), self._raw(end, following))
            for parts, start, end, following in places
        ]
        lines = [
            line._replace(text=self._marks.open(line.raw)) if _DIRECTIVE.match(line.raw) else line for line in lines
        ]
        wraps = prose.wraps([spoken(line.text) for line in lines])
        joins = [
            not hard and (wrap or line.text.endswith(",") or depth_change(line.text) > 0 or _goes_on(line, following))
            for hard, wrap, line, following in zip(self._hard, wraps, lines, lines[1:], strict=False)
        ]
        escaped = frozenset(self._escaped | ({"|"} if "|" in frame else set()))
        for run in runs(lines, joins):
            yield from with_gap(_Inline(run, self._marks, frame, escaped))

    def _take(self, at: int) -> int:
        """Read the event at that place. Returns the place of the next one to read."""
        event, marks, add = self._events[at], self._marks, self._texts[-1].append
        if event.name in _BREAKS:
            self._hard.append(event.name == "HardBreak")
            self._ends.append(self.end)
            self.end = self._next_line(at)
            self._starts.append(self.end)
            self._texts.append([])
            return at + 1
        if end := self._end_of_verbatim(at):
            add(marks.word(self._raw(event.start, end)))
            self.end = end
            while at < len(self._events) and self._events[at].start < end and self._events[at].end <= end:
                at += 1
            return at
        if event.name == "Text":
            return self._take_text(at)
        if event.edge == "Start":
            self.end = self._start_of(self._events[at + 1], event.start)
            self._opened.append((marks.open(self._raw(event.start, self.end)), at))
            add(self._opened[-1][0])
        elif event.edge == "End":
            add(self._closing(event))
        else:
            raw, self.end = self._raw(event.start, event.end), event.end
            add(marks.aside(raw) if event.name == "FootnoteReference" else marks.tag(raw))
        return at + 1

    def _take_text(self, at: int) -> int:
        """The parser gives text in bits, and leaves out the backslash of an escape."""
        text = ""
        while at < len(self._events) and (event := self._events[at]).name == "Text":
            raw = self._raw(event.start, event.end)
            if self._source[self.end : event.start].endswith(b"\\"):
                self._escaped.add(raw[:1])
                if raw.startswith(("`", "&")):  # or else it would be read as code, or as an entity
                    self._texts[-1] += [self._marks.read(text, tags=False), self._marks.word(f"\\{raw[0]}")]
                    text, raw = "", raw[1:]
            text, self.end, at = text + raw, event.end, at + 1
        self._texts[-1].append(self._marks.read(text, tags=False))
        return at

    def _closing(self, event: _Event) -> str:
        """A link whose text is also its label gets the label written out, since the text will change."""
        mark, at = self._opened.pop()
        opening, end = self._events[at], event.end
        raw = self._raw(self.end, end)
        if opening.content and (kind := opening.content["link_type"]) in ("Shortcut", "Collapsed"):
            raw = f"][{opening.content['id']}]"
            if kind == "Collapsed" and self._source.startswith(b"[]", end):
                end += 2
        self.end = end
        return self._marks.close(mark, raw)

    def _end_of_verbatim(self, at: int) -> int | None:
        """Where it ends, if something that is kept whole starts here."""
        event = self._events[at]
        if event.name in _WORDS:
            return event.end
        if event.name == "InlineHtml" and (tag := _CODE_TAG.match(self._source, event.start)):
            return self._end_of_element(at, f"</{tag[1].decode().lower()}>")
        if event.edge != "Start" or event.name not in ("Link", "Image"):
            return None
        kind, inner = event.content["link_type"], self._events[at + 1]
        is_file = inner.name == "Text" and self._events[at + 2].edge == "End" and _FILE_NAME.fullmatch(inner.content)
        if kind in ("Autolink", "Email") or isinstance(kind, dict) or inner.edge == "End" or is_file:
            return event.end + (2 if kind == "Collapsed" and self._source.startswith(b"[]", event.end) else 0)
        return None

    def _end_of_element(self, at: int, closer: str) -> int | None:
        """None if it is not closed soon, or if other markup crosses its ends."""
        depth = 0
        for event in self._events[at : at + _LONGEST_ELEMENT]:
            depth += {"Start": 1, "End": -1}.get(event.edge, 0)
            if depth < 0 or (event.name == "InlineHtml" and event.content.lower() == closer):
                return None if depth else event.end
        return None

    def _next_line(self, at: int) -> int:
        """Where the text goes on after a break, past the marks of the quotations that it is in."""
        end = self._events[at].end
        if at + 1 < len(self._events) and self._events[at + 1].edge != "End":
            return self._start_of(self._events[at + 1], end)
        return end + len(self._source[end : end + 200]) - len(self._source[end : end + 200].lstrip(b" \t>"))

    def _start_of(self, event: _Event, floor: int) -> int:
        is_escaped = event.name == "Text" and event.start > floor and self._source[event.start - 1] == ord("\\")
        return event.start - is_escaped

    def _raw(self, start: int, end: int) -> str:
        return self._source[start:end].decode()


def _goes_on(line: Line, following: Line) -> bool:
    """In Markdown, a line may be broken anywhere."""
    return bare(following.text)[:1].islower() and bool(bare(line.text).strip())
