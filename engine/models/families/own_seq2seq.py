"""A user's module that scores a whole target against a source. Each step of a search gives it all of both again."""

import torch
from torch import Tensor, nn

from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.models.base import AttentionCapture, Generator, State, smoothed_loss
from seqdeck.engine.models.layers.own import Own
from seqdeck.engine.tokenizers import Tokenizer


class Network(Generator):
    def __init__(self, config: OwnConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.own = Own(config, tokenizer)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return self.own.without_output(super().hidden_matrices())

    def start(self, source: Tensor) -> State:
        """The first column of `written` is never read: it keeps the state from being empty."""
        return {"read": source + 0, "written": source[:, :1] * 0}

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        written = torch.cat([state["written"], tokens], dim=1)
        return self.own(state["read"], written[:, 1:])[:, -tokens.shape[1] :], {"written": written}

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        return self.advance(tokens, state)

    def attention_captures(self) -> list[AttentionCapture]:
        """Over the source, in the layers of PyTorch's own decoder."""
        layers = [part.multihead_attn for part in self.modules() if isinstance(part, nn.TransformerDecoderLayer)]
        return [part for part in layers if isinstance(part, AttentionCapture)]

    def attention(self, tokens: Tensor, state: State) -> Tensor:
        return super().attention(tokens, state)[:, :, :, -tokens.shape[1] :]

    def predict(self, source: Tensor, fed: Tensor) -> Tensor:
        return self.own(source, fed)

    def loss(self, source: Tensor, target: Tensor, further: list[Tensor], smoothing: float, agree: float) -> Tensor:
        wanted = target[:, 1:]
        return smoothed_loss(self.predict(source, target[:, :-1]), wanted, wanted != self.special.pad, smoothing, agree)
