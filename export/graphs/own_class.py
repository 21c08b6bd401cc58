"""What a user's model class gets wrong, found on made-up ids before any time is spent on training it."""

import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import torch
from torch import Tensor

from seqdeck.engine import models
from seqdeck.engine.config.classes import blaming
from seqdeck.engine.config.families import OwnConfig, OwnLmConfig, OwnTaggerConfig
from seqdeck.engine.config.settings import Settings
from seqdeck.engine.data.ragged import PAD, Encoded, Ragged
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.models.base import Network
from seqdeck.engine.models.layers import noise
from seqdeck.engine.models.layers.own import Own
from seqdeck.engine.tasks import Model, Task
from seqdeck.engine.tokenizers import Characters
from seqdeck.export.graphs.exporting import write_graphs

_TOKENIZER = Characters(list("abcdefghijklmnopqrstuvwxy"))
_VOCABULARY = _TOKENIZER.sizes[0]
_TOLERANCE = 1e-4  # in log-probability


def check(task: Task, settings: Settings) -> None:
    config = cast(OwnConfig, settings.model)
    torch.manual_seed(0)
    with blaming(f"{config.name} cannot be built"):
        network = models.build(settings, _TOKENIZER).eval()
    with torch.no_grad():
        for weight in network.parameters():  # a layer that starts at zero would hide what passes through it
            weight.add_(torch.randn_like(weight), alpha=0.05)
    with blaming(f"{config.name} fails on a batch of ids"):
        faults = _faults(cast(Own, network.own), config)
    if faults:
        raise SeqdeckError(" ".join(f"{config.name} {fault}" for fault in faults))
    try:
        with blaming("tracing it fails"):
            _export(network.eval(), task, settings)
    except SeqdeckError as error:
        why = str(error).removeprefix("The export failed: ").partition(" `seqdeck doctor`")[0]
        why = textwrap.shorten(why, 300, placeholder="…")
        raise SeqdeckError(
            f"{config.name} does not export: {why} Use only operators that ONNX has, and keep lengths and values "
            "in tensors: `len`, `.item()` and an `if` on a tensor are frozen when it is traced."
        ) from error


def _ids(*shape: int) -> Tensor:
    return torch.randint(4, _VOCABULARY, shape)


def _faults(own: Own, config: OwnConfig) -> list[str]:
    has_source, has_target = not isinstance(config, OwnLmConfig), not isinstance(config, OwnTaggerConfig)
    sides = [_ids(3, length) for length, is_given in ((5, has_source), (7, has_target)) if is_given]
    scores, wanted = own.module(*sides), (*sides[-1].shape, _VOCABULARY)
    if not isinstance(scores, Tensor) or scores.shape != wanted:
        found = tuple(scores.shape) if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
        return [f"must return one tensor of scores, (batch, length, targets): {wanted} here, and not {found}."]
    if not scores.isfinite().all():
        return ["gives scores that are not finite."]
    if not scores.requires_grad:
        return ["has no weights to learn."]

    @torch.no_grad()
    def differs(others: list[Tensor], rows: int | slice = slice(None), positions: int = sides[-1].shape[1]) -> bool:
        found = []
        for given in (sides, others):
            noise.reseed([0], scores.device)
            found.append(own(*given)[rows, :positions])
        return not torch.allclose(found[0], found[1], atol=_TOLERANCE)

    if not torch.allclose(scores, own.module(*sides), atol=_TOLERANCE):
        return ["gives other scores each time. Apply dropout only when `self.training` is true."]
    faults = []
    if differs([torch.stack([_ids(len(side[1])), side[1], _ids(len(side[1]))]) for side in sides], rows=1):
        faults.append("mixes the rows of a batch. The batch is the first axis, so give layers `batch_first=True`.")
    if has_source and differs([torch.nn.functional.pad(sides[0], (0, 3), value=PAD), *sides[1:]]):
        faults.append("depends on padding: its scores change when zeros are added to its source. Mask them.")
    if has_target:
        later = [[*sides[:-1], torch.cat([sides[-1][:, :kept], _ids(3, 7 - kept)], 1)] for kept in range(1, 7)]
        if any(
            differs(changed, positions=kept)
            for _ in map(own.train, (False, True))  # batch normalisation looks ahead only in training
            for kept, changed in enumerate(later, 1)
        ):
            faults.append("sees ahead: its scores at a position change with later tokens. Use a causal mask.")
    weights = dict(own.module.named_parameters())
    if frozen := [name for name, weight in weights.items() if not weight.requires_grad]:
        return [*faults, f"has weights that take no gradient: {', '.join(frozen[:5])}. Make them buffers."]
    gradients = torch.autograd.grad(own.module(*sides).sum(), list(weights.values()), allow_unused=True)
    if unused := [name for name, gradient in zip(weights, gradients, strict=True) if gradient is None]:
        faults.append(f"has weights that it never uses: {', '.join(unused[:5])}.")
    return faults


def _export(network: Network, task: Task, settings: Settings) -> None:
    word = (1,) if isinstance(settings.model, OwnTaggerConfig) else ()
    source = Ragged.of([_ids(length, *word).tolist() for length in (6, 9, 2, 5)])
    target = Ragged.of([_ids(length).tolist() for length in (8, 5, 11, 7)])
    model = Model(task, _TOKENIZER, torch_backend(network), settings)
    with TemporaryDirectory() as folder:
        write_graphs(network, model, Encoded(source, target), Path(folder), "fp32", {})
