"""A file that a user named, wherever it lies and however it is compressed or encoded."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from io import BytesIO
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any, Self

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.encoding import encoding_of
from seqdeck.engine.text.lines import CHUNK, UNDECODED, decoded_lines

LONGEST_DATA_LINE = 10_000_000
LARGEST_FILE = 1 << 30
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_PACKED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def is_pipe(path: Path) -> bool:
    """Whether it can be read or written only once, and only by this process."""
    is_ours = str(path.absolute()).startswith(("/dev/fd/", "/dev/std", "/proc/"))
    return is_ours or (path.exists() and not (path.is_file() or path.is_dir()))


def check_size(name: object, size: int) -> None:
    if size > LARGEST_FILE:
        raise SeqdeckError(f"{name} holds more than {LARGEST_FILE >> 20:,} MB of text, which is the most for a file.")


@contextmanager
def failing_to_read(name: object, *errors: type[Exception]) -> Iterator[None]:
    errors += (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
    try:
        yield
    except errors as error:
        raise SeqdeckError(
            f"Cannot read {name}: {getattr(error, 'strerror', None) or str(error).rstrip('.')}."
        ) from error


class UserFile:
    """It can be read again and again, so nothing needs to hold all of it. `notes` gathers what was made of it."""

    def __init__(self, name: str, opener: Callable[[], IO[bytes]], encoding: str | None = None) -> None:
        self.name, self.named_encoding, self._opener = name, encoding, opener
        self.is_bounded = True  # whether LARGEST_FILE holds for it
        self.notes: list[str] = []

    @classmethod
    def at(cls, path: Path, encoding: str | None = None) -> Self:
        if not is_pipe(path):
            return cls(str(path), lambda: path.open("rb"), encoding)
        with failing_to_read(path), path.open("rb") as pipe:
            return cls.of_pipe(str(path), pipe, encoding)

    @classmethod
    def of_pipe(cls, name: str, pipe: IO[bytes], encoding: str | None) -> Self:
        content = BytesIO()
        while chunk := pipe.read(CHUNK):
            check_size(name, content.tell() + content.write(chunk))
        return cls(name, partial(BytesIO, content.getvalue()), encoding)

    def __str__(self) -> str:
        return self.name

    @property
    def short_name(self) -> str:
        return PurePath(self.name).name

    @property
    def suffix(self) -> str:
        """That of what it holds: `.tsv` for `a.TSV.gz`."""
        path = PurePath(self.name.lower())
        return path.with_suffix("").suffix if path.suffix in _PACKED else path.suffix

    def note(self, text: str) -> None:
        if (note := f"{self.short_name}: {text}") not in self.notes:
            self.notes.append(note)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with failing_to_read(self), self._opener() as stream:
            start = stream.read(8)
            stream.seek(0)
            by_content = (unpack for mark, unpack in _UNPACKERS.items() if start.startswith(mark))
            if unpack := next(by_content, _PACKED.get(PurePath(self.name).suffix.lower())):
                with unpack(stream) as unpacked:
                    yield unpacked
            else:
                yield stream

    def chunks(self) -> Iterator[bytes]:
        size = 0
        with self.open() as stream:
            while chunk := stream.read(CHUNK) + stream.readline(CHUNK):
                size += len(chunk)
                if self.is_bounded:
                    check_size(self, size)
                yield chunk

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    @cached_property
    def encoding(self) -> str:
        if self.named_encoding:
            return self.named_encoding
        if (found := encoding_of(self.name, self.chunks())) != "utf-8":
            self.note(f"Read as {found}. If that is wrong, name the encoding with --encoding.")
        return found

    def batches(self, longest: int) -> Iterator[list[str]]:
        """Its lines, whatever they hold."""
        with failing_to_read(self):
            yield from decoded_lines(self.chunks(), self.encoding, longest=longest)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, by which to tell its format."""
        return list(islice(filter(str.strip, chain.from_iterable(self.batches(LONGEST_DATA_LINE))), 500))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Its lines as data, each with its number."""
        for number, line in enumerate(chain.from_iterable(self.batches(LONGEST_DATA_LINE)), 1):
            if len(line) > LONGEST_DATA_LINE:
                raise SeqdeckError(f"{self}, line {number}: longer than the {LONGEST_DATA_LINE:,} characters allowed.")
            if not line.isprintable() and UNDECODED.search(line):
                raise SeqdeckError(
                    f"{self}, line {number}: these bytes are not text in {self.encoding}. Save the file as UTF-8."
                )
            yield number, line
