"""Which encoding a file is in."""

import codecs
import re
from collections.abc import Iterable

from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.text.lines import UNDECODED

_SAMPLE = 1 << 20
# In a short file, a code page that hardly anyone uses would win over these.
_IN_USE = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258
    cp874 iso8859-2 iso8859-5 iso8859-7 iso8859-15 koi8-r koi8-u mac-roman mac-cyrillic cp437 cp850 cp852 cp866
    cp932 shift_jis euc-jp gb18030 big5 cp949
"""
_UTF8_LINE = re.compile("^(?=[^\ud800-\udfff\n]*$).*?(?:[a-z][À-ž]|[À-ž][a-z])", re.MULTILINE)  # no chance makes one


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise UsageError(f"There is no encoding {name!r}. Some are utf-8, utf-16, cp1252 and mac-roman.") from error


def encoding_of(name: str, chunks: Iterable[bytes]) -> str:
    """What chardet takes the bytes for, unless they are UTF-8. Where only some of them are, no encoding is right."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    sample, line, strays, wide, has_utf8_line = b"", 1, 0, 0, False
    for chunk in chunks:
        text = decoder.decode(chunk)
        more = len(UNDECODED.findall(text))
        if not strays:
            stray = UNDECODED.search(text) if more else None
            line += text.count("\n", 0, stray.start() if stray else len(text))
        if more and len(sample) < _SAMPLE:
            sample += chunk
        strays += more
        wide += len(text) - len(text.encode("ascii", "ignore")) - more
        has_utf8_line = has_utf8_line or (not text.isascii() and bool(_UTF8_LINE.search(text)))
    if decoder.decode(b"", final=True):
        strays, sample = strays + 1, sample or chunk
    if not strays:
        return "utf-8"

    import chardet

    guess = chardet.detect(sample, max_bytes=_SAMPLE, prefer_superset=True, include_encodings=_IN_USE.split())
    found, kind = guess["encoding"], guess["mime_type"]
    if found and found.lower().startswith(("utf-16", "utf-32")):
        return found
    if not found and kind not in (None, "application/octet-stream"):
        raise SeqdeckError(f"{name} is {kind}, which seqdeck does not read. Save its text as UTF-8.")
    if not found or b"\0" in sample:
        raise SeqdeckError(f"{name}, line {line}: these bytes are not text. Save the file as UTF-8.")
    if has_utf8_line or wide >= strays:
        raise SeqdeckError(
            f"{name}, line {line}: these bytes are not UTF-8, though other parts of the file are. "
            "Save it all in one encoding, or name the encoding with --encoding."
        )
    return found
