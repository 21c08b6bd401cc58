"""A recurrent language model."""

from torch import Tensor, nn

from engine.config.families import RnnLmConfig
from engine.data.tokenizers import Tokenizer
from engine.models.base import Generator, State
from engine.models.noise import Dropout
from engine.models.recurrent import Recurrent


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
