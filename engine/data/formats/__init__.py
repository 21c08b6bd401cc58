"""The formats of users' files, a module each, and which of them a file is in."""

import re
from collections.abc import Callable

from seqdeck.engine.data.formats import archives, conllu, delimited, json_lines, parquet, spreadsheet, tmx
from seqdeck.engine.data.formats.table import Table
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError

_TABLES: dict[str, Callable[[UserFile], Table]] = {
    "Parquet": parquet.read,
    "a spreadsheet": spreadsheet.read,
    "TMX": tmx.read,
    "JSON Lines": json_lines.read,
    "JSON": json_lines.read_list,
}
_MARKS = {
    b"PAR1\x15": "Parquet",
    b"%PDF-": "PDF",
    b"{\\rtf": "RTF",
    b"ARROW1": "Arrow",
    b"SQLite format 3\0": "an SQLite database",
    b"\x93NUMPY": "a NumPy array",
}
_SUFFIXES = {
    ".parquet": "Parquet",
    ".xlsx": "a spreadsheet",
    ".tmx": "TMX",
    ".arrow": "Arrow",
    ".pkl": "a pickle",
    ".pickle": "a pickle",
    ".tar": "a tar archive",
    ".tgz": "a tar archive",
}
_MARKUP = {".html": "HTML", ".htm": "HTML", ".xml": "XML", ".sgm": "SGML", ".xlf": "XLIFF", ".xliff": "XLIFF"}
_MARKUP |= {".po": "a gettext catalogue", ".yaml": "YAML", ".yml": "YAML"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def format_of(file: UserFile) -> str:
    """The name of its format, or `text`. One that seqdeck does not read is refused."""
    found = _binary_format(file) or _SUFFIXES.get(file.suffix) or _text_format(file)
    if found in ("text", "CoNLL-U", *_TABLES):
        return found
    how = "Save its text as a plain file"
    if found in _MARKUP.values():
        how += "; or, to take the markup for text, end the file's name in .txt"
    raise SeqdeckError(f"{file} is {found}, which seqdeck does not read. {how}.")


def is_table(file: UserFile) -> bool:
    return format_of(file) in _TABLES or (format_of(file) == "text" and delimited.has_columns(file))


def table_in(file: UserFile) -> Table:
    if (found := format_of(file)) == "CoNLL-U":
        raise SeqdeckError(f"{file} is CoNLL-U, which holds tagged words and no pairs. It is data for `tag`.")
    return _TABLES.get(found, delimited.read)(file)


def is_plain(start: bytes) -> bool:
    """Whether a pipe that begins so can be taken line by line as it comes."""
    return not start.startswith((*_MARKS, _OLD_OFFICE, archives.MARK, b"\x1f\x8b", b'{"', b"<?xml", b"<tmx"))


def _binary_format(file: UserFile) -> str | None:
    if file.start.startswith(archives.MARK):
        return archives.format_within(file)
    if file.start.startswith(_OLD_OFFICE):
        return "a spreadsheet" if file.suffix == ".xls" else "an old or a locked Office document"
    return next((name for mark, name in _MARKS.items() if file.start.startswith(mark)), None)


def _text_format(file: UserFile) -> str:
    opening = "\n".join(line[:1000] for line in file.head[:10]).lstrip().lower()
    if opening.startswith("<") and re.search(r"<tmx\b", opening):
        return "TMX"
    if json_lines.fits(file.head):
        return "JSON Lines"
    if file.suffix == ".json" or re.match(r'\[\s*\{\s*"', opening):
        return "JSON"
    if file.suffix in (".jsonl", ".ndjson"):
        return "JSON Lines"
    if file.suffix == ".conllu" or conllu.fits(file.head):
        return "CoNLL-U"
    if file.suffix in _MARKUP:
        return _MARKUP[file.suffix]
    if file.suffix != ".txt" and opening.startswith(("<!doctype html", "<html", "<?xml")):
        return "XML" if opening.startswith("<?xml") else "HTML"
    return "text"
