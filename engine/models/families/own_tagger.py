"""A user's module that scores the tags of each word."""

from torch import Tensor, nn

from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.models.base import Tagger
from seqdeck.engine.models.layers.own import Own
from seqdeck.engine.tokenizers import Tokenizer


class Network(Tagger):
    def __init__(self, config: OwnConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.own = Own(config, tokenizer)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return self.own.without_output(super().hidden_matrices())

    def label(self, source: Tensor) -> Tensor:
        return self.own(source[:, :, 0])
