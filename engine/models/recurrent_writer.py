"""A recurrent language model."""

from dataclasses import dataclass

from torch import Tensor, nn

from engine.data.tokenizers import Tokenizer
from engine.models.base import Generator, Sizes, State
from engine.models.noise import Dropout
from engine.models.recurrent import Recurrent


@dataclass(frozen=True, kw_only=True)
class Config(Sizes):
    cell: str
    embedding: int
    width: int
    layers: int
    dropout: float


class Network(Generator):
    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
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
