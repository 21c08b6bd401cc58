"""The data that a workflow is given: files, or examples in memory, which are read through a file of their own."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from seqdeck.engine.config.checks import require
from seqdeck.engine.data.columns import Columns
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.text.encoding import check_encoding

File = str | os.PathLike[str]
Data = File | Iterable[Any]
_DATA_SUFFIXES = (".txt", ".tsv", ".csv", ".jsonl", ".json", ".conllu", ".conll", ".parquet", ".xlsx", ".gz", ".zip")


def check_reading(columns: str | None, encoding: str | None, *, has_files: bool) -> None:
    require(has_files or not (columns or encoding), "--columns and --encoding are for files, and none is named")
    if columns is not None:
        Columns.parse(columns)
    if encoding is not None:
        check_encoding(encoding)


def check_layout(task: str, layout: str | None, *, has_files: bool) -> None:
    if layout is not None:
        require(task == "continue" and has_files, "--format says how `continue` reads your own files")
        require(layout in ("lines", "text"), f"--format is lines or text, not {layout!r}")


def existing(name: File) -> str:
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise SeqdeckError(f"There is no file {name}.")
    return str(path)


@contextmanager
def as_sets(task: str, data: Data | None) -> Iterator[tuple[list[list[str]], list[str]]]:
    """The files of each set, as `--data` names them; and those of them that last only for the block."""
    if data is None:
        yield [], []
        return
    items = [data] if isinstance(data, str | os.PathLike) else _items(data)
    groups = [list(item) if isinstance(item, tuple | list) else [item] for item in items]
    if isinstance(data, str | os.PathLike) or _are_files([name for group in groups for name in group]):
        if all(len(group) == 1 for group in groups):
            groups = [items]
        yield [[os.fspath(name) for name in group] for group in groups], []
        return
    lines = [json.dumps(_record(task, item, number), default=str) + "\n" for number, item in enumerate(items, 1)]
    with TemporaryDirectory() as folder:  # which only its owner can read
        path = Path(folder, "examples.jsonl")
        path.write_text("".join(lines), encoding="utf-8")
        yield [[str(path)]], [str(path)]


def _items(data: Iterable[Any]) -> list[Any]:
    if hasattr(data, "to_dict") and hasattr(data, "columns"):  # a data frame would give the names of its columns
        data = data.to_dict("records")
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable) or not (items := list(data)):
        raise UsageError("Give the data as a file, a list of files, or a list of examples that is not empty.")
    return items


def _are_files(names: Sequence[object]) -> bool:
    """Text may happen to name a file, and a file's name may be mistyped."""

    def is_file(name: object) -> bool:
        if isinstance(name, str):
            return os.path.isfile(name) or name.lower().endswith(_DATA_SUFFIXES)  # noqa: PTH113
        return isinstance(name, os.PathLike)

    return all(map(is_file, names))


def _record(task: str, item: Any, number: int) -> Mapping[str, object]:
    if isinstance(item, Mapping):
        return item
    parts = list(item) if isinstance(item, Iterable) and not isinstance(item, str) else []
    if task == "translate" and len(parts) == 2 and all(isinstance(part, str) for part in parts):
        return {"source": parts[0], "target": parts[1]}
    if task == "tag" and parts and all(isinstance(part, tuple | list) and len(part) == 2 for part in parts):
        return {"tokens": [str(word).replace(" ", "\xa0") for word, _ in parts], "tags": [tag for _, tag in parts]}
    if task in ("reverse", "continue") and isinstance(item, str):
        return {"text": item}
    wanted = {"translate": "a pair of source and target", "tag": "a list of (word, tag) pairs"}.get(task, "a string")
    raise UsageError(f"An example for {task} is {wanted}, and number {number} is {repr(item)[:80]}.")
