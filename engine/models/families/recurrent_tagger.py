"""A recurrent tagger over word embeddings, reading one way or both."""

from torch import Tensor, nn

from seqdeck.engine.config.families import RnnTaggerConfig
from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.models.base import Tagger
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.tokenizers import Tokenizer


class Network(Tagger):
    def __init__(self, config: RnnTaggerConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokenizer.sizes[0], config.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.recurrent = Recurrent(
            config.cell, config.embedding, config.width, config.layers, config.dropout, both_ways=config.bidirectional
        )
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(self.recurrent.outputs, tokenizer.sizes[1])

    def label(self, source: Tensor) -> Tensor:
        words = source[:, :, 0]
        features, _ = self.recurrent.read(self.embedding(words), words != PAD)
        return self.head(self.dropout(features)).log_softmax(-1)
