"""A user's files as a task's examples."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from seqdeck.engine.data.columns import Columns
from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.files import (
    are_parallel,
    is_running_text,
    read_pairs,
    read_passages,
    read_running_text,
    read_tagged,
    read_words,
)
from seqdeck.engine.data.formats.archives import files_at
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError

FORMATS = {
    "reverse": "a word on each line",
    "translate": "two parallel files, or a table of source and target",
    "tag": "CoNLL-U, CoNLL, or a sentence of word/TAG items a line",
    "continue": "running text, or a passage on each line",
}
_READERS = {"reverse": read_words, "translate": read_pairs, "continue": read_passages, "tag": read_tagged}
_MOST_NOTES = 12


class DataSet(NamedTuple):
    name: str
    group: int  # which `--data` named it
    examples: list[Example]
    notes: Sequence[str]  # what was made of its files, and what was left out


def read_sets(
    task: str,
    groups: Sequence[Sequence[str | Path]],
    columns: str | None = None,
    encoding: str | None = None,
    layout: str | None = None,
) -> list[DataSet]:
    """Each file is a set, but for two parallel files. Where there are several, an example's origin names its set."""
    chosen = Columns.parse(columns) if columns else None
    parts = [(at, *part) for at, group in enumerate(groups) for part in _sets_in(task, group, encoding)]
    names = [" + ".join(path.name for path in paths) for _, paths, _ in parts]
    sets, read = [], read_running_text if layout == "text" else _READERS[task]
    for number, ((group, paths, files), name) in enumerate(zip(parts, names, strict=True), 1):
        if not (examples := read(files, chosen)):
            raise SeqdeckError(f"There are no examples in {' and '.join(map(str, paths))}. Expected {FORMATS[task]}.")
        if task == "translate" and len(paths) == 1 and not chosen and are_parallel(files):
            files[0].note(f"This is the source, and {files[1].short_name} the target. --columns 2,1 turns them round.")
        if names.count(name) > 1:
            name = f"{name} ({number})"
        if len(parts) > 1:
            for at, example in enumerate(examples):
                examples[at] = example._replace(origin=name)
        sets.append(DataSet(name, group, examples, notes_on(files)))
    return sets


def holds_running_text(groups: Sequence[Sequence[str]], columns: str | None, encoding: str | None) -> bool:
    """Whether most of the first files do."""
    files = [file for group in groups for path in group for file in files_at(Path(path), encoding)][:20]
    return 2 * sum(is_running_text(file, Columns.parse(columns) if columns else None) for file in files) > len(files)


def read_examples(
    task: str, paths: Sequence[str | Path], columns: str | None = None, encoding: str | None = None
) -> DataSet:
    """All that one `--data` names, as one set."""
    sets = read_sets(task, [paths], columns, encoding)
    examples, notes = [one for part in sets for one in part.examples], [one for part in sets for one in part.notes]
    return DataSet(" and ".join(part.name for part in sets), 0, examples, notes)


def notes_on(files: Sequence[UserFile]) -> list[str]:
    notes = [note for file in files for note in file.notes]
    if len(notes) > _MOST_NOTES:
        return [*notes[:_MOST_NOTES], f"There are {len(notes) - _MOST_NOTES:,} more notes like these."]
    return notes


def _sets_in(
    task: str, group: Sequence[str | Path], encoding: str | None
) -> Iterator[tuple[list[Path], list[UserFile]]]:
    paths = list(map(Path, group))
    within = [files_at(path, encoding) for path in paths]
    together = [file for files in within for file in files]
    if task == "translate" and len(paths) == 2 and all(within) and are_parallel(together):
        yield paths, together
    else:
        yield from (([path], files) for path, files in zip(paths, within, strict=True))
