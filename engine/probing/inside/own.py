"""Where the parts of seqdeck's own networks are."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.models.base import Network
from seqdeck.engine.models.families import attentional, rnn_seq2seq, window_tagger
from seqdeck.engine.models.layers.stacks import Decoder, Encoder
from seqdeck.engine.probing.inside.anatomy import Anatomy, Heads, Site
from seqdeck.engine.probing.parts import Part


class OwnAnatomy(Anatomy):
    """It goes by the shared layers, so it also serves a user's family that is built of them."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        tables = (part for part in network.modules() if isinstance(part, nn.Embedding))
        table = getattr(network, "source_embedding", getattr(network, "embedding", next(tables, None)))
        self.embedding = Site(table) if isinstance(table, nn.Module) else None
        self._attentions: dict[str, list[Any]] = {}
        for stack in network.modules():
            if isinstance(stack, Encoder):
                self._attentions["encoder"] = [block.attention for _, block in stack.layers()]
            elif isinstance(stack, Decoder):
                self._attentions["decoder"] = [block.attention for _, block in stack.layers()]
                self._attentions["cross"] = [block.cross for _, block in stack.layers() if block.cross]
                self.layers = list(map(Site, stack.blocks))
        self.heads = {
            kind: [Heads(one.out, one.heads, one.head_width) for one in layers]
            for kind, layers in self._attentions.items()
            if layers
        }
        if isinstance(network, attentional.Network):
            self.heads = {"cross": [Heads(network.combine, 1, network.encoder.outputs)]}
        if isinstance(network, window_tagger.Network):
            self.embedding = Site(network.widen, given=True)
            self.layers = [Site(reader, given=True) for reader in [*network.windows, network.norm][1:]]

    def attention(self, part: Part, kind: str) -> Tensor:
        seen: list[Tensor] = []
        with self.edited({}):
            for layer in self._attentions[kind]:
                layer.seen = seen
            try:
                self.features(part, {})
            finally:
                for layer in self._attentions[kind]:
                    layer.seen = None
        return torch.cat(seen)

    def owners(self, part: Part, length: int) -> Tensor:
        owners = super().owners(part, length)
        reverses = isinstance(self.network, rnn_seq2seq.Network) and self.network.config.reverse_source
        return owners.flip(0) if reverses else owners

    def vectors(self, tokens: Tensor) -> Tensor:
        if isinstance(self.network, window_tagger.Network):
            return functional.embedding_bag(tokens, self.network.embedding, mode="sum", padding_idx=PAD)
        return super().vectors(tokens).reshape(len(tokens), -1)
