"""A bidirectional encoder, and a decoder with multiplicative attention and input feeding (Luong et al. 2015)."""

import torch
from torch import Tensor, nn

from seqdeck.engine.config.families import AttentionalConfig
from seqdeck.engine.models.base import AttentionCapture, Generator, State
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.models.layers.transformer import MASK_VALUE
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator, AttentionCapture):
    stepwise = True

    def __init__(self, config: AttentionalConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        width = config.width
        self.source_embedding, self.target_embedding = self.embeddings(config, tokenizer)
        self.encoder = Recurrent(config.cell, config.embedding, width, 1, 0, both_ways=True)
        self.decoder = Recurrent(config.cell, config.embedding + width, width, 1, 0)
        self.bridges = nn.ModuleDict({f"{part}_0": nn.Linear(2 * width, width) for part in self.decoder.parts})
        self.keys = nn.Linear(2 * width, width, bias=False)
        self.combine = nn.Linear(3 * width, width, bias=False)
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(width, tokenizer.sizes[1], bias=False)

    def embeddings(self, config: AttentionalConfig, tokenizer: Tokenizer) -> tuple[nn.Module, nn.Module]:
        return nn.Embedding(tokenizer.sizes[0], config.embedding), nn.Embedding(tokenizer.sizes[1], config.embedding)

    def start(self, source: Tensor) -> State:
        real = (source if source.ndim == 2 else source[:, :, 0]) != self.special.pad
        encoded, last = self.encoder.read(self.dropout(self.source_embedding(source)), real)
        state = {name: bridge(last[name]) for name, bridge in self.bridges.items()}
        state["attentional"] = state["hidden_0"] * 0
        mask = (~real).float()[:, None] * MASK_VALUE
        return state | {"source_values": encoded, "source_keys": self.keys(encoded), "source_mask": mask}

    def attention_captures(self) -> list[AttentionCapture]:
        return [self]

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        embedded = self.dropout(self.target_embedding(tokens))
        features, changed, keys = [], state, state["source_keys"].transpose(1, 2)
        for word in embedded.unbind(1):
            hidden, changed = self.decoder(torch.cat([word, changed["attentional"]], dim=-1)[:, None], changed)
            queries = hidden.reshape(keys.shape[0], -1, self.decoder.width)  # the rows of one source together
            weights = (queries @ keys + state["source_mask"]).softmax(-1)
            if self.seen is not None:
                self.seen.append(weights[:, None])
            context = (weights @ state["source_values"]).reshape(-1, 1, self.encoder.outputs)
            features.append(self.dropout(self.combine(torch.cat([context, hidden], dim=-1)).tanh()))
            changed["attentional"] = features[-1][:, 0]
        return torch.cat(features, dim=1), changed
