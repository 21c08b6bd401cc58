"""A tagger of one convolution over word embeddings."""

from torch import Tensor, nn

from seqdeck.engine.config.families import CnnTaggerConfig
from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.models.base import Tagger
from seqdeck.engine.models.layers.convolution import Convolution
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.tokenizers import Tokenizer


class Network(Tagger):
    padded = True

    def __init__(self, config: CnnTaggerConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokenizer.sizes[0], config.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.convolution = Convolution(config.embedding, config.width, config.kernel)
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(config.width, tokenizer.sizes[1])

    def label(self, source: Tensor) -> Tensor:
        features = self.convolution.centred(self.embedding(source[:, :, 0]), (source != PAD).float()).relu()
        return self.head(self.dropout(features)).log_softmax(-1)
