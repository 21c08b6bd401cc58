"""JSON Lines, and JSON that is a list of the same records."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from seqdeck.engine.data.formats.table import Table, of_records
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError


def fits(head: list[str]) -> bool:
    try:
        return bool(head) and head[0].lstrip().startswith("{") and bool(json.loads(head[0]))
    except (ValueError, RecursionError):
        return False


def read(file: UserFile) -> Table:
    records = ((number, _record(_parsed(file, line, number))) for number, line in file.lines() if line.strip())
    return of_records(file, records, "line")


def read_list(file: UserFile) -> Table:
    found = _parsed(file, "\n".join(line for _, line in file.lines()), 1)
    if not isinstance(found, list):
        raise SeqdeckError(f"{file} is JSON, but not a list of records. Save it as JSON Lines, with a record a line.")
    records: Iterator[tuple[int, Mapping[str, object]]] = enumerate(map(_record, found), 1)
    return of_records(file, records, "record")


def _parsed(file: UserFile, text: str, line: int) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str)  # a number stays as it was written
    except json.JSONDecodeError as error:
        raise SeqdeckError(f"{file}, line {line + error.lineno - 1}: this is not JSON ({error.msg}).") from error
    except RecursionError as error:
        raise SeqdeckError(f"{file}, line {line}: this JSON is nested too deeply.") from error


def _record(value: Any) -> Mapping[str, object]:
    if isinstance(value, list):
        return {str(number): item for number, item in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}
