"""A network without some of its attention heads: what they would add to a layer is zero (Michel et al. 2019)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.decoding.interface import Stepper
from seqdeck.engine.errors import UsageError
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.probing.inside.anatomy import BATCH_TOKENS, Anatomy, Edits, Heads, Site
from seqdeck.engine.probing.maps import attention_kind
from seqdeck.engine.probing.parts import Part
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.tasks import Model


def heads_of(anatomy: Anatomy, model: Model, asked: str | None) -> tuple[str, Sequence[Heads]]:
    if isinstance(model.settings.model, OwnConfig):
        raise UsageError("seqdeck cannot find the heads in a class of your own.")
    if not anatomy.heads and not model.task.searches:
        raise UsageError(
            "A tagger of windows or recurrent layers has no attention: each tag comes from the words around it."
        )
    kind = attention_kind(model, asked)
    if not anatomy.heads:
        raise UsageError("This model's attention heads cannot be found.")
    if kind not in anatomy.heads:
        raise UsageError(f"This model has no {kind} attention. Choose from: {', '.join(anatomy.heads)}.")
    return kind, anatomy.heads[kind]


def _without(layers: Sequence[Heads], dropped: Sequence[tuple[int, int]]) -> Edits:
    """Each row of a batch loses one (layer, head). If only one is given, all rows lose it."""

    def silence(layer: int, x: Tensor) -> Tensor:
        kept, width = torch.ones(len(dropped), 1, x.shape[-1]), layers[layer].width
        for row, (own, head) in enumerate(dropped):
            if own == layer:
                kept[row, :, head * width : (head + 1) * width] = 0
        return x * kept

    return {Site(layers[layer].projection, given=True): partial(silence, layer) for layer, _ in dropped}


def losses(anatomy: Anatomy, layers: Sequence[Heads], part: Part) -> Iterator[Tensor]:
    """For some heads at a time, layer by layer: the nats that the part's tokens lose together without each."""
    every = [(layer, head) for layer, heads in enumerate(layers) for head in range(heads.number)]
    whole = anatomy.scores(anatomy.features(part, {}), part.written)[0]
    rows = max(1, BATCH_TOKENS // (len(part.source) + len(part.fed)))
    for start in range(0, len(every), rows):
        dropped = every[start : start + rows]
        features = anatomy.features(part, _without(layers, dropped), len(dropped))
        yield (whole - anatomy.scores(features, part.written)[0]).sum(1)


class _Edited:
    """A stepper or a labeller whose every call runs with an anatomy's edits."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._backend = anatomy, torch_backend(anatomy.network)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._backend, name)
        return self._anatomy.edited({})(found) if callable(found) else found


def ablated(subject: Subject, heads: Sequence[Sequence[int]], kind: str | None) -> Subject:
    """The model without those heads, each a layer and a head from 1. It runs in PyTorch."""
    anatomy = subject.anatomy()
    layers = heads_of(anatomy, subject.model, kind)[1]
    for layer, head in heads:
        for name, number, count in (("layer", layer, len(layers)), ("head", head, layers[0].number)):
            if not 1 <= number <= count:
                raise UsageError(f"There is no {name} {number}: they run from 1 to {count}.")
        anatomy = anatomy.changed(_without(layers, [(layer - 1, head - 1)]))
    model = replace(subject.model, network=cast(Stepper, _Edited(anatomy)))
    return replace(subject, model=model, anatomy=lambda: anatomy, whole=subject.whole or subject)
