"""A causal transformer whose attention slides, so it can write on past the length that it was trained at."""

from torch import Tensor

from seqdeck.engine.config.families import DecoderOnlyConfig
from seqdeck.engine.models.base import AttentionCapture, Generator, State
from seqdeck.engine.models.layers.stacks import Decoder
from seqdeck.engine.models.layers.transformer import Embedding
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator):
    padded = True

    def __init__(self, config: DecoderOnlyConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embedding = Embedding(tokenizer.sizes[1], config.width)
        self.decoder = Decoder(config, config.layers, window=config.context)

    @property
    def projection(self) -> Tensor:
        return self.embedding.weight

    def start(self, source: Tensor) -> State:
        """There is no source to read: it only tells how many rows there are."""
        return self.decoder.start(source)

    def attention_captures(self) -> list[AttentionCapture]:
        return [block.attention for _, block in self.decoder.layers()]

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        return self.decoder(self.embedding(tokens), self.decoder.positions(tokens, state), state)
