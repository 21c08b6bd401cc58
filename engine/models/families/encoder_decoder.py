"""The transformer of Vaswani et al. 2017, with one table of embeddings for source, target and output."""

from torch import Tensor

from seqdeck.engine.config.families import EncoderDecoderConfig
from seqdeck.engine.models.base import AttentionCapture, Generator, State
from seqdeck.engine.models.layers.stacks import Decoder, Encoder
from seqdeck.engine.models.layers.transformer import Embedding, padding_mask
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator):
    padded = True

    def __init__(self, config: EncoderDecoderConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(tokenizer.sizes[1], config.width)
        self.source_places = Embedding(config.positions, config.width) if config.positions else None
        self.target_places = Embedding(config.positions, config.width) if config.positions else None
        self.encoder = Encoder(config, config.encoder_layers)
        self.decoder = Decoder(config, config.decoder_layers, cross=True)

    @property
    def projection(self) -> Tensor:
        return self.embedding.weight

    def _embed(self, tokens: Tensor, absolute: Embedding | None, positions: Tensor) -> Tensor:
        x = self.embedding(tokens)
        return x if absolute is None else x + absolute(positions.clamp(max=self.config.positions - 1))

    def start(self, source: Tensor) -> State:
        mask = padding_mask(source, self.special.pad)
        positions = (mask == 0).long().cumsum(1)
        absolute = positions[:, -1:] - positions if self.config.count_from_end else positions
        encoded = self.encoder(self._embed(source, self.source_places, absolute), positions, mask)
        return self.decoder.start(source) | self.decoder.remember(encoded, mask)

    def attention_captures(self) -> list[AttentionCapture]:
        return [block.cross for _, block in self.decoder.layers()]

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        positions = self.decoder.positions(tokens, state)
        return self.decoder(self._embed(tokens, self.target_places, positions), positions, state)
