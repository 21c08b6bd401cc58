"""A tagger of one convolution over word embeddings."""

from torch import Tensor, nn

from engine.config.families import CnnTaggerConfig
from engine.data.ragged import PAD
from engine.data.tokenizers import Tokenizer
from engine.models.base import Tagger
from engine.models.convolution import Convolution
from engine.models.noise import Dropout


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
