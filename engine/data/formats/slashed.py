"""A sentence of `word/TAG` items on each line, as Brown and NLTK have them."""

from collections.abc import Iterator

from seqdeck.engine.data.formats.sentence import Sentence
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError


def fits(head: list[str]) -> bool:
    items = [item for line in head for item in line[:10_000].split()]
    return sum("/" in item[1:-1] for item in items) > 0.6 * len(items)


def read(file: UserFile) -> Iterator[Sentence]:
    for number, line in file.lines():
        items = [item.rpartition("/") for item in line.split()]
        if bad := next(("".join(item) for item in items if not all(item)), None):
            raise SeqdeckError(f"{file}, line {number}: {bad[:60]!r} is not word/TAG, and the file is not CoNLL.")
        if items:
            yield Sentence([word for word, _, _ in items], [tag for _, _, tag in items], [], [])
