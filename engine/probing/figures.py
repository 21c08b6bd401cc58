"""What there is to draw of a probe. The terminal and the exported pictures draw the same figures."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seqdeck.engine.data.ragged import Floats
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.result import Probe

_MOST_VALIDATIONS = 12  # that are drawn side by side
_NOISE = 1e-4  # nats; a row whose effects are all smaller is not blown up to full scale
_KINDS = {"cross": "", "encoder": "Encoder ", "decoder": "Decoder ", "prompt": "Prompt "}


class Selection(NamedTuple):
    """Which attention to draw. Layers and heads count from 1, -1 is the last, and None is the mean over all."""

    layer: int | None = -1
    head: int | None = None
    grid: bool = False  # every head of every layer
    validation: int | None = None  # of those that `learning` has, from 0; None is several side by side


class Scale(NamedTuple):
    """Values run from 0 to `top`, or from `-top` if they are signed."""

    about: str
    top: float = 1.0
    signed: bool = False
    share: bool = True  # whether they are written as percentages

    def label(self, value: float) -> str:
        return f"{value:.0%}" if self.share else f"{value:.2g}" if abs(value) < 10 else f"{value:.0f}"


@dataclass(frozen=True, kw_only=True)
class Grid:
    values: Floats  # (rows, columns)
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    title: str = ""
    texts: Sequence[Sequence[str]] = ()  # what is written in each cell, if anything
    margin: Sequence[str] = ()  # a heading, and then a note beside each row


@dataclass(frozen=True, kw_only=True)
class Figure:
    """Heat maps on one scale, or tokens, or a table."""

    title: str
    caption: Sequence[str] = ()
    scale: Scale = field(default_factory=lambda: Scale(""))
    grids: Sequence[Grid] = ()  # several are drawn small, side by side
    per_row: int = 1
    chips: Sequence[tuple[str, str, bool]] = ()  # a token, its id, and whether it is unknown
    table: Sequence[Sequence[str]] = ()


NUMERIC = ("step", "copies", "parameters")  # the headings of a table's columns of numbers


def visible(token: str) -> str:
    """A word's leading space is left out and a continuation is marked by none; a space by itself is shown."""
    return token.replace("\n", "↵").replace("\t", "⇥").strip() or "␣" * len(token) or "∅"


def percent(prob: float) -> str:
    return f"{prob:.0%}" if prob >= 0.095 else f"{prob:.1%}" if prob >= 0.001 else "<.1%"


def figure(probe: Probe, selection: Selection) -> Figure:
    if probe.view == "attention":
        return _attention(probe, selection)
    return _learning(probe, selection.validation) if probe.view == "learning" else _FIGURES[probe.view](probe)


def pooled(values: Floats, rows: int, columns: int) -> Floats:
    """No larger than that: neighbouring cells are merged into the greatest of them."""
    for axis, most in enumerate((rows, columns)):
        if (size := values.shape[axis]) > most:
            values = np.maximum.reduceat(values, np.arange(most) * size // most, axis)
    return values


def _names(tokens: Iterable[str]) -> list[str]:
    return list(map(visible, tokens))


def _rows(probe: Probe) -> list[str]:
    return _names(probe.labels or probe.tokens)


def caption(probe: Probe) -> list[str]:
    if probe.output.startswith(probe.input):
        return [probe.output]
    return [probe.input, f"→ {probe.output}"] if probe.output and probe.view != "learning" else [probe.input]


def _tokens(probe: Probe) -> Figure:
    unknown = probe.details["unknown"]
    spaced = (token.replace(" ", "␣") for token in probe.tokens)
    return Figure(
        title=f"{len(probe.ids):,} tokens, {sum(unknown) or 'none'} unknown",
        caption=[probe.output or probe.input],
        chips=list(zip(map(visible, spaced), map(str, probe.ids), unknown, strict=True)),
    )


def _probs(probe: Probe) -> Figure:
    rows = [
        [(token, prob), *((rival["text"], rival["prob"]) for rival in rivals)]
        for token, prob, rivals in zip(probe.tokens, probe.values.tolist(), probe.details["runners_up"], strict=True)
    ]
    grid = Grid(
        values=np.array([[prob for _, prob in row] for row in rows], np.float32),
        rows=_names(probe.source_tokens) if probe.labels else [str(number) for number in range(1, len(rows) + 1)],
        columns=["written", "runners-up", *[""] * len(rows[0])][: len(rows[0])],
        texts=[[f"{visible(token)} {percent(prob)}" for token, prob in row] for row in rows],
    )
    title = f"Probabilities, log-probability {probe.details['log_prob']:.2f}"
    return Figure(title=title, caption=caption(probe), scale=Scale("probability"), grids=[grid])


def _attention(probe: Probe, selection: Selection) -> Figure:
    weights, scale = probe.values, Scale("attention weight")
    name = f"{_KINDS[probe.method]}attention".capitalize()
    if selection.grid and weights[:, :, 0, 0].size > 1:
        grids = [
            Grid(values=values, title=f"L{layer} H{head}")
            for layer, heads in enumerate(weights, 1)
            for head, values in enumerate(heads, 1)
        ]
        title, per_row = f"{name}, every head", weights.shape[1]
        return Figure(title=title, caption=caption(probe), scale=scale, grids=grids, per_row=per_row)
    chosen = []
    for axis, number in (("layer", selection.layer), ("head", selection.head)):
        count = len(weights)
        number = count if number == -1 or (number is None and count == 1) else number
        if number is not None and not 1 <= number <= count:
            raise UsageError(f"There is no {axis} {number}: they run from 1 to {count}.")
        weights = weights.mean(axis=0) if number is None else weights[number - 1]
        chosen.append(f"all {axis}s" if number is None else f"{axis} {number} of {count}")
    grid = Grid(values=weights, rows=_rows(probe), columns=_names(probe.source_tokens))
    return Figure(title=", ".join([name, *chosen]), caption=caption(probe), scale=scale, grids=[grid])


def _why(probe: Probe) -> Figure:
    """Each row has its own scale: a token that the model is sure of moves little, whatever caused it."""
    largest = np.abs(probe.values).max(axis=1)
    grid = Grid(
        values=probe.values / np.maximum(largest, _NOISE)[:, None],
        rows=_rows(probe),
        columns=_names(probe.source_tokens),
        margin=["nats", *(f"{value:.2f}" if value >= 0.01 else "<.01" for value in largest)],
    )
    how = {"occlusion": "occlusion", "gradient": "gradient × input"}[probe.method]
    versus = f" {grid.rows[0]} and not {visible(probe.details['versus'])}" if "versus" in probe.details else ""
    scale = Scale("of the row's largest", signed=True)
    return Figure(title=f"Why{versus}, by {how}", caption=caption(probe), scale=scale, grids=[grid])


def _lens(probe: Probe) -> Figure:
    grid = Grid(
        values=probe.values.T,
        rows=_rows(probe),
        columns=[f"layer {layer}" for layer in range(1, len(probe.values) + 1)],
        texts=[_names(row) for row in zip(*probe.details["best"], strict=True)],
    )
    scale = Scale("probability of the row's token")
    return Figure(title="What each layer would write", caption=caption(probe), scale=scale, grids=[grid])


def _heads(probe: Probe) -> Figure:
    layers, heads = probe.values.shape
    grid = Grid(
        values=probe.values,
        rows=[f"layer {layer}" for layer in range(1, layers + 1)],
        columns=[f"H{head}" for head in range(1, heads + 1)],
        texts=[[f"{round(value, 2) + 0:.2f}" for value in row] for row in probe.values.tolist()],
    )
    scale = Scale("nats lost", max(0.01, float(np.abs(probe.values).max())), signed=True, share=False)
    title = f"The answer without each {probe.method}-attention head"
    return Figure(title=title, caption=caption(probe), scale=scale, grids=[grid])


def _neighbours(probe: Probe) -> Figure:
    grid = Grid(
        values=np.maximum(probe.values, 0),
        rows=_names(token.replace(" ", "␣") for token in probe.tokens),
        columns=[f"#{rank}" for rank in range(1, probe.values.shape[1] + 1)],
        texts=[
            [f"{visible(name.replace(' ', '␣'))} {cosine:.2f}" for name, cosine in zip(names, cosines, strict=True)]
            for names, cosines in zip(probe.details["neighbours"], probe.values.tolist(), strict=True)
        ],
    )
    return Figure(title="Nearest embeddings", scale=Scale("cosine", share=False), grids=[grid])


def _learning(probe: Probe, only: int | None) -> Figure:
    validations, scale = probe.details["validations"], Scale("attention weight, the last layer's mean")

    def grid(at: int) -> Grid:
        kept = validations[at]
        rows, columns = _names(kept["tokens"]), _names(kept["source_tokens"])
        values = probe.values[at, : len(rows), : len(columns)]
        return Grid(values=values, rows=rows, columns=columns, title=f"step {kept['step']:,}")

    if only is not None:
        one = grid(only)
        return Figure(title=one.title, caption=[probe.input], scale=scale, grids=[one] if one.values.size else [])
    shown = np.linspace(0, len(validations) - 1, min(len(validations), _MOST_VALIDATIONS)).round().astype(int).tolist()
    answers = [[f"{validations[at]['step']:,}", visible(validations[at]["output"])[:70]] for at in shown]
    return Figure(
        title="The answer as the model learnt",
        caption=[probe.input],
        scale=scale,
        grids=[one for one in map(grid, shown) if one.values.size],
        per_row=6,
        table=[["step", "answer"], *answers],
    )


def _info(probe: Probe) -> Figure:
    """The tensors of repeated layers share a row."""
    about = probe.details
    counts = Counter((re.sub(r"\.\d+\.", ".*.", one["name"]), tuple(one["shape"])) for one in about["tensors"])
    rows = [
        [name, " × ".join(map(str, shape)), str(count), f"{count * math.prod(shape):,}"]
        for (name, shape), count in counts.items()
    ]
    settings = [f"{name} {value}" for name, value in about["settings"].items() if isinstance(value, str | int | float)]
    return Figure(
        title=f"{about['model']}: {about['family']}, {about['parameters']:,} parameters in {about['precision']}",
        caption=textwrap.wrap(", ".join(setting.replace(" ", "\xa0") for setting in settings), 76),
        table=[["tensor", "shape", "copies", "parameters"], *rows],
    )


_FIGURES: dict[str, Callable[[Probe], Figure]] = {
    "tokens": _tokens,
    "probs": _probs,
    "why": _why,
    "lens": _lens,
    "heads": _heads,
    "neighbours": _neighbours,
    "info": _info,
}
