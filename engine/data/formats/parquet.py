"""Parquet, as pandas and Hugging Face's datasets write it."""

import json
from collections.abc import Iterator
from typing import Any

from seqdeck.engine.data.formats.table import Table, of_records
from seqdeck.engine.data.user_file import UserFile, check_size, failing_to_read


def read(file: UserFile) -> Table:
    return of_records(file, enumerate(_records(file), 1), "row")


def _records(file: UserFile) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    with file.open() as stream, failing_to_read(f"{file} as Parquet", ArrowException, ValueError, LookupError):
        parquet, size = ParquetFile(stream), 0
        labels = _labels(parquet.schema_arrow.metadata or {})
        for batch in parquet.iter_batches(batch_size=1024, use_threads=False):
            check_size(file, size := size + batch.nbytes)
            for record in batch.to_pylist():
                yield record | {column: _named(record.get(column), names) for column, names in labels.items()}


def _labels(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face stores tags as numbers, and their names beside the table."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    inner = {column: one[0] if isinstance(one, list) else one.get("feature", one) for column, one in features.items()}
    return {column: one["names"] for column, one in inner.items() if one.get("_type") == "ClassLabel"}


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return "_" if value is None or value < 0 else names[value]
