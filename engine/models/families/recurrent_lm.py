"""A recurrent language model."""

from torch import Tensor, nn

from seqdeck.engine.config.families import RnnLmConfig
from seqdeck.engine.models.base import Generator, State
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator):
    def __init__(self, config: RnnLmConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokenizer.sizes[0], config.embedding)
        self.recurrent = Recurrent(config.cell, config.embedding, config.width, config.layers, config.dropout)
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(config.width, tokenizer.sizes[1], bias=False)

    def start(self, source: Tensor) -> State:
        return self.recurrent.zeros(source)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        features, changed = self.recurrent(self.embedding(tokens), state)
        return self.dropout(features), changed
