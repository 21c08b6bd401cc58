"""An encoder whose last state is all that the decoder knows of the source (Sutskever et al. 2014)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.config.checks import require
from seqdeck.engine.config.families import RnnSeq2SeqConfig
from seqdeck.engine.models.base import Generator, State
from seqdeck.engine.models.layers.noise import Dropout, stream
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.tokenizers import Tokenizer


class OneHot(nn.Module):
    table: Tensor

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        require(vocabulary <= 2000, "One-hot input suits up to 2,000 tokens. Set an embedding size")
        self.register_buffer("table", torch.eye(vocabulary), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.table)


class Network(Generator):
    def __init__(self, config: RnnSeq2SeqConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config = config
        self.source_embedding, self.target_embedding = (
            nn.Embedding(size, config.embedding) if config.embedding else OneHot(size) for size in tokenizer.sizes
        )
        self.encoder, self.decoder = (
            Recurrent(config.cell, config.embedding or size, config.width, config.layers, config.dropout)
            for size in tokenizer.sizes
        )
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(config.width, tokenizer.sizes[1], bias=False)

    def start(self, source: Tensor) -> State:
        real = source != self.special.pad
        if self.config.reverse_source:  # then the first words of the two sentences are close together
            counts = real.long().cumsum(1)
            source = source.gather(1, counts[:, -1:] - counts)
        outputs, state = self.encoder.read(self.dropout(self.source_embedding(source)), real)
        if torch.jit.is_tracing():  # the exporter fails on a packed layer whose outputs are unused
            state["hidden_0"] = state["hidden_0"] + 0 * outputs[:, 0]
        return state

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        return self.decoder(self.dropout(self.target_embedding(tokens)), state)

    @torch.no_grad()
    def fed_in_training(self, gold: Tensor, state: State) -> Tensor:
        """No gradient passes through a choice of token, so the choices are made first and then learnt from at once."""
        own = (stream.random.random(gold.shape[1]) >= self.config.teacher_forcing).tolist()
        fed = gold.clone()
        done = 0
        for column in (column for column in range(1, len(own)) if own[column]):
            features, state = self.decoder(self.dropout(self.target_embedding(fed[:, done:column])), state)
            fed[:, column], done = self.head(features[:, -1]).float().argmax(-1), column  # slow in bf16
        torch.clear_autocast_cache()  # or the pass that learns would reuse weights that were cast without a gradient
        return fed
