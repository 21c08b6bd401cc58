"""Translation memories in TMX: a column for each language, the source language first."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from seqdeck.engine.data.formats.table import Table, of_records
from seqdeck.engine.data.user_file import UserFile, failing_to_read

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read(file: UserFile) -> Table:
    return of_records(file, enumerate(_units(file), 1), "unit")


def _units(file: UserFile) -> Iterator[dict[str, str]]:
    source = ""
    for element in _elements(file):
        if _name(element) == "header":
            source = element.get("srclang", "").lower().partition("-")[0]
        elif _name(element) == "tu":
            texts = {
                one.get(_LANGUAGE, one.get("lang", "")).lower(): "".join(map(_text, one.iterfind("{*}seg")))
                for one in element.iterfind("{*}tuv")
            }
            yield dict(sorted(texts.items(), key=lambda item: item[0].partition("-")[0] != source))
            element.clear()


def _elements(file: UserFile) -> Iterator[Element]:
    parser: XMLPullParser[Element] = XMLPullParser()
    with failing_to_read(f"{file} as TMX", ParseError):
        for _, line in file.lines():
            parser.feed(f"{line}\n")
            yield from (event[-1] for event in parser.read_events() if isinstance(event[-1], Element))
        parser.close()
        yield from (event[-1] for event in parser.read_events() if isinstance(event[-1], Element))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element) -> str:
    """Of the elements within a segment, only `hi` holds text. The others hold the original's formatting codes."""
    inner = ((_text(child) if _name(child) == "hi" else "") + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
