"""A tagger of residual convolutions over summed word features. Each layer sees one more word on either side."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.config.families import WindowTaggerConfig
from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.models.base import Tagger
from seqdeck.engine.models.layers.convolution import Convolution
from seqdeck.engine.models.layers.noise import Dropout, dropped
from seqdeck.engine.models.layers.transformer import Norm
from seqdeck.engine.tokenizers import Tokenizer


class Window(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = Norm(width)
        self.mix = Convolution(width, width, 3)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        return self.mix.centred(self.norm(x), real).relu()


class Network(Tagger):
    padded = True

    def __init__(self, config: WindowTaggerConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        features, tags = tokenizer.sizes
        self.feature_dropout = config.feature_dropout
        self.embedding = nn.Parameter(torch.randn(features, config.embedding) * 0.05)
        self.widen = nn.Linear(config.embedding, config.width)
        self.windows = nn.ModuleList(Window(config.width) for _ in range(config.layers))
        self.dropout = Dropout(config.dropout)
        self.norm = Norm(config.width)
        self.head = nn.Linear(config.width, tags)

    def label(self, source: Tensor) -> Tensor:
        known = (source != PAD).float()  # (batch, words, features)
        real = known.amax(-1, keepdim=True)
        if self.training:
            known = dropped(known, self.feature_dropout) * (1 - self.feature_dropout)
        x = self.widen((known[:, :, None, :] @ functional.embedding(source, self.embedding)).squeeze(2))
        for window in self.windows:
            x = x + self.dropout(window(x, real))
        return self.head(self.norm(x)).log_softmax(-1)
