"""A user's files as a task's examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engine.data.examples import Example
from engine.data.files import Read, read_parallel, read_passages, read_tagged
from engine.data.tables import is_table
from engine.data.text import read_lines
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


class DataSet(NamedTuple):
    name: str
    group: int  # which `--data` named it
    examples: list[Example]
    notes: Sequence[str]


def read_sets(task: str, groups: Sequence[Sequence[str | Path]]) -> list[DataSet]:
    """Each file is a set, but for two parallel files. Where there are several, an example's origin names its set."""
    parts = [(at, paths) for at, files in enumerate(groups) for paths in _sets_in(task, list(map(Path, files)))]
    names = [" + ".join(path.name for path in paths) for _, paths in parts]
    sets = []
    for number, ((group, paths), name) in enumerate(zip(parts, names, strict=True), 1):
        examples, notes = read_examples(task, paths)
        if names.count(name) > 1:
            name = f"{name} ({number})"
        if len(parts) > 1:
            examples = [example._replace(origin=name) for example in examples]
            notes = [f"{name}: {note}" for note in notes]
        sets.append(DataSet(name, group, examples, notes))
    return sets


def _sets_in(task: str, paths: list[Path]) -> list[list[Path]]:
    is_pair = task == "translate" and len(paths) == 2
    if is_pair and not all(path.is_file() and is_table(path, read_lines(path)) for path in paths):
        return [paths]
    return [[path] for path in paths]
