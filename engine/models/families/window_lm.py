"""A language model of causal convolutions. Its whole state is the last few tokens."""

import torch
from torch import Tensor, nn

from seqdeck.engine.config.families import WindowLmConfig
from seqdeck.engine.models.base import Generator, State
from seqdeck.engine.models.layers.convolution import Convolution
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator):
    padded = True

    def __init__(self, config: WindowLmConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokenizer.sizes[0], config.embedding)
        layers = [
            Convolution(
                config.width if layer else config.embedding, config.width, config.kernel, config.dilation**layer
            )
            for layer in range(config.layers)
        ]
        self.convolutions = nn.ModuleList(layers)
        self.reach = sum(layer.reach for layer in layers)
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(config.width, tokenizer.sizes[1], bias=False)

    def start(self, source: Tensor) -> State:
        return {"recent": (source[:, :1] * 0 + self.special.pad).repeat(1, self.reach)}

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        window = torch.cat([state["recent"], tokens], dim=1)
        x = self.embedding(window)
        for convolution in self.convolutions:
            x = self.dropout(convolution(x).relu())
        return x, {"recent": window[:, -self.reach :]}
