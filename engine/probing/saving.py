"""Probes as a file: a picture, or a table with a row for each value."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from seqdeck.engine.data.formats.delimited import written
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.figures import Selection, figure
from seqdeck.engine.probing.pictures import page, svg
from seqdeck.engine.probing.result import Probe, rounded
from seqdeck.engine.storage import write_bytes

SUFFIXES = (".svg", ".html", ".csv")
_MOST_ROWS = 1_000_000  # about as many as a spreadsheet opens
Row = dict[str, str | float]


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"A probe cannot be saved as {path.name!r}. End the name in .svg, .html or .csv.")


def save(probes: Sequence[Probe], path: Path, selection: Selection, *, overwrite: bool = True) -> None:
    check_suffix(path)
    if path.suffix.lower() == ".csv":
        content = _table(probes)
    else:
        draw = svg if path.suffix.lower() == ".svg" else page
        content = draw([figure(probe, selection) for probe in probes])
    write_bytes(path, content.encode(errors="replace"), overwrite=overwrite)


def _table(probes: Sequence[Probe]) -> str:
    if (count := sum(probe.values.size for probe in probes)) > _MOST_ROWS:
        raise UsageError(f"That is {count:,} values, and a CSV holds up to {_MOST_ROWS:,}. JSON takes any number.")

    def rows() -> Iterator[list[str | float]]:
        yield ["item", "input", "output", *next(_rows(probes[0]))]
        for number, probe in enumerate(probes, 1):
            texts = [probe.input, probe.output]
            for row in _rows(probe):
                yield [number, *texts, *row.values()]
                if len(probe.input) + len(probe.output) > 1000:  # a long text stands once, in its first row
                    texts = ["", ""]

    return written(rows(), ",")


def _rows(probe: Probe) -> Iterator[Row]:
    """Positions, layers and heads count from 1."""

    def token(at: int) -> Row:
        return {"position": at + 1, "token": probe.tokens[at], "id": probe.ids[at]}

    def source(at: int) -> Row:
        return {"source_position": at + 1, "source_token": probe.source_tokens[at]}

    if probe.view == "info":
        yield from (one | {"shape": " × ".join(map(str, one["shape"]))} for one in probe.details["tensors"])
        return
    if probe.view == "tokens":
        yield from (token(at) | {"unknown": int(unknown)} for at, unknown in enumerate(probe.details["unknown"]))
        return
    if probe.view == "learning":
        yield from _learning_rows(probe)
        return
    for at, value in zip(np.ndindex(probe.values.shape), rounded(probe.values.ravel()), strict=True):
        match probe.view:
            case "probs":
                yield token(at[0]) | {"prob": value}
            case "attention":
                yield {"layer": at[0] + 1, "head": at[1] + 1, **token(at[2]), **source(at[3]), "weight": value}
            case "why":
                yield token(at[0]) | source(at[1]) | {"nats": value}
            case "lens":
                yield {"layer": at[0] + 1, **token(at[1]), "prob": value, "best": probe.details["best"][at[0]][at[1]]}
            case "heads":
                yield {"layer": at[0] + 1, "head": at[1] + 1, "nats": value}
            case "neighbours":
                neighbour = probe.details["neighbours"][at[0]][at[1]]
                yield token(at[0]) | {"rank": at[1] + 1, "neighbour": neighbour, "cosine": value}


def _learning_rows(probe: Probe) -> Iterator[Row]:
    for kept, weights in zip(probe.details["validations"], rounded(probe.values), strict=True):
        first: Row = {"step": kept["step"], "answer": kept["output"]}
        if not probe.values.size:
            yield first
        for (row, token), (column, source) in product(enumerate(kept["tokens"]), enumerate(kept["source_tokens"])):
            place: Row = {"position": row + 1, "token": token, "source_position": column + 1, "source_token": source}
            yield first | place | {"weight": weights[row][column]}
