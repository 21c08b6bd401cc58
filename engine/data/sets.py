"""A user's files as a task's examples."""

from collections.abc import Sequence
from pathlib import Path

from engine.data.files import Read, read_parallel, read_passages, read_tagged
from engine.errors import SeqdeckError

FORMATS = {
    "reverse": "a word on each line",
    "translate": "two parallel files, or one TSV or CSV of source and target",
    "tag": "CoNLL-U, or a sentence of word/TAG items on each line",
    "continue": "plain text with a passage on each line",
}
_READERS = {"reverse": read_passages, "translate": read_parallel, "continue": read_passages, "tag": read_tagged}


def read_examples(task: str, paths: Sequence[Path]) -> Read:
    found = _READERS[task](paths)
    if not found.examples:
        raise SeqdeckError(f"There are no examples in {' and '.join(map(str, paths))}. Expected {FORMATS[task]}.")
    return found
