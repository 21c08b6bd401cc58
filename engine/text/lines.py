"""Lines of text. LF and CRLF end one, or CR where that is the rule: Unicode's breaks would misalign parallel files."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from io import BufferedIOBase, IncrementalNewlineDecoder
from itertools import chain

LONGEST_LINE = 100_000  # characters of an input to a model
UNDECODED = re.compile("[\0\ud800-\udfff]")  # what stands in a line for bytes that are not text
CHUNK = 1 << 18
_BARE_CR = re.compile("\r(?=[^\r\n])")


def tidy(line: str) -> str:
    """Compose accents, and drop a CR and the byte-order mark that `cat` leaves where files were joined."""
    return unicodedata.normalize("NFC", line.removesuffix("\r").removeprefix("\ufeff"))


def split_lines(text: str) -> list[str]:
    return [tidy(line) for line in text.removesuffix("\n").split("\n")] if text else []


def arriving_lines(
    stream: BufferedIOBase, encoding: str = "utf-8", *, longest: int | None = None
) -> Iterator[list[str]]:
    """Yield the lines that have come, without waiting for more."""
    return decoded_lines(iter(lambda: stream.read1(CHUNK), b""), encoding, longest=longest)


def decoded_lines(chunks: Iterable[bytes], encoding: str, *, longest: int | None = None) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes. Of a line over `longest`, enough is kept to tell."""
    pending: list[str] = []
    for text in _with_line_feeds(codecs.iterdecode(chunks, encoding, "surrogateescape")):
        whole, newline, rest = text.rpartition("\n")
        if newline:
            yield split_lines("".join(pending) + whole + newline)
            pending = []
        if longest is None or sum(map(len, pending)) <= 4 * longest:  # composing accents may yet shorten it
            pending.append(rest)
    if last := "".join(pending):
        yield split_lines(last)


def _with_line_feeds(texts: Iterator[str]) -> Iterator[str]:
    """The first line ends to arrive say whether a CR alone ends a line, or is a stray within one."""
    held = ""
    for text in texts:
        text = held + text
        if len(_BARE_CR.findall(text)) > text.count("\n"):
            newlines = IncrementalNewlineDecoder(None, translate=True)
            yield from map(newlines.decode, chain([text], texts))
            yield newlines.decode("", final=True)
            return
        if "\n" in text:
            yield from chain([text], texts)
            return
        held = "\r" if text.endswith("\r") else ""
        yield text.removesuffix("\r")
    yield held
