"""A file or a pipe as the inputs to answer."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from seqdeck.engine.data.columns import Columns
from seqdeck.engine.data.files import texts_within
from seqdeck.engine.data.formats import conll, conllu, format_of, is_plain
from seqdeck.engine.data.formats.archives import files_at, unzipped
from seqdeck.engine.data.formats.sentence import Sentence
from seqdeck.engine.data.user_file import UserFile, failing_to_read, is_pipe
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.lines import LONGEST_LINE, arriving_lines, split_lines

_BATCH = 2048  # inputs that are answered together


class Tokenised(NamedTuple):
    """Sentences that a file has cut into words, and how to put tags back into its lines."""

    sentences: list[Sentence]
    format: str
    rewritten: Callable[[Sentence, Sequence[str]], list[str]]


def read_inputs(
    path: Path | None, columns: str | None, encoding: str | None, note: Callable[[str], None], *, keep_words: bool
) -> Iterator[list[str] | Tokenised]:
    """Batches of inputs, from standard input if there is no path. Plain text comes as it arrives, at any length."""
    chosen = Columns.parse(columns) if columns else None
    if path and not is_pipe(path):
        files = files_at(path, encoding)
    else:
        name = str(path or "standard input")
        with failing_to_read(name), path.open("rb") if path else nullcontext(sys.stdin.buffer) as pipe:
            if not chosen and _can_stream(pipe, keep_words):
                for lines in arriving_lines(pipe, encoding or "utf-8", longest=LONGEST_LINE):  # type: ignore[arg-type]
                    yield from _some(lines)
                return
            files = unzipped(UserFile.of_pipe(name, pipe, encoding))
    if not files:
        raise SeqdeckError(f"There are no files of text in {path}.")
    for file in files:
        file.is_bounded = False
        for batch in _batches(file, chosen, keep_words):
            while file.notes:
                note(file.notes.pop(0))
            yield batch


def _can_stream(pipe: Any, keep_words: bool) -> bool:
    if not isinstance(pipe, BufferedReader) or pipe.isatty():
        return True
    start = pipe.peek()
    head = list(filter(str.strip, split_lines(start.decode(errors="replace"))))
    return is_plain(start) and not conllu.fits(head) and not (keep_words and len(head) > 1 and conll.fits(head))


def _batches(file: UserFile, columns: Columns | None, keep_words: bool) -> Iterator[list[str] | Tokenised]:
    found = format_of(file)
    if keep_words and found == "CoNLL-U":
        rewritten = partial(conllu.rewritten, column=conllu.tag_column(file, columns))
        yield from (Tokenised(some, found, rewritten) for some in _some(conllu.read(file, columns)))
    elif keep_words and found == "text" and (file.suffix in conll.SUFFIXES or conll.fits(file.head)):
        sentences = conll.read(file, columns, needs_tags=False)
        yield from (Tokenised(some, "CoNLL", conll.rewritten) for some in _some(sentences))
    elif (texts := texts_within(file, columns, "sources")) is None:
        yield from _some(chain.from_iterable(file.batches(LONGEST_LINE)))
    else:
        yield from _some(" ".join(split_lines(text)) for text in texts)


def _some(items: Iterable[Any]) -> Iterator[list[Any]]:
    items = iter(items)
    while some := list(islice(items, _BATCH)):
        yield some
