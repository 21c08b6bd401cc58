"""A zip or a folder, as the files in it."""

import re
from functools import partial
from io import BytesIO
from pathlib import Path, PurePath
from zipfile import ZipFile

from seqdeck.engine.data.user_file import UserFile, check_size, failing_to_read

MARK = b"PK\x03\x04"
_ZIP = "a zip within a zip or a folder"
_WITHIN = {
    "xl/workbook.xml": "a spreadsheet",
    "word/document.xml": "a Word document (docx)",
    "ppt/presentation.xml": "a PowerPoint presentation (pptx)",
    "META-INF/container.xml": "an EPUB book",
    "content.xml": "an OpenDocument text (odt)",
}
_ABOUT = re.compile(r"(readme|licen[cs]e|copying|_about)(\.\w+)?|.*\.ids", re.IGNORECASE)


def format_within(file: UserFile) -> str:
    """Office's documents are zips too."""
    with file.open() as stream, ZipFile(stream) as archive:
        names = set(archive.namelist())
        check_size(file, sum(member.file_size for member in archive.infolist()))
    if b"opendocument.spreadsheet" in file.start:
        return "a spreadsheet"
    return next((name for member, name in _WITHIN.items() if member in names), _ZIP)


def paths_in(path: Path) -> list[Path]:
    """A file itself, or those in a folder that are not hidden."""
    if not path.is_dir():
        return [path]
    return sorted(one for one in path.rglob("*") if one.is_file() and not _is_hidden(one.relative_to(path)))


def files_at(path: Path, encoding: str | None) -> list[UserFile]:
    if path.is_dir():
        return _data_among([UserFile.at(one, encoding) for one in paths_in(path)])
    return unzipped(UserFile.at(path, encoding))


def unzipped(file: UserFile) -> list[UserFile]:
    if not file.start.startswith(MARK) or format_within(file) != _ZIP:
        return [file]
    with file.open() as stream, ZipFile(stream) as archive, failing_to_read(file, RuntimeError):
        names = sorted(name for name in archive.namelist() if not (name.endswith("/") or _is_hidden(PurePath(name))))
        contents = {f"{file}/{name}": archive.read(name) for name in names}
    return _data_among([UserFile(name, partial(BytesIO, one), file.named_encoding) for name, one in contents.items()])


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


def _data_among(files: list[UserFile]) -> list[UserFile]:
    about = [file for file in files if _ABOUT.fullmatch(file.short_name)]
    data = [file for file in files if file not in about]
    if data and about:
        data[0].notes.append(f"Skipped {', '.join(file.short_name for file in about)}, as being about the data.")
    return data
