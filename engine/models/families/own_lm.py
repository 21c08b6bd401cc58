"""A user's module that scores the next token at each position. It is never given more than `context` tokens."""

import torch
from torch import Tensor

from seqdeck.engine.config.families import OwnLmConfig
from seqdeck.engine.models.base import AttentionCapture, State
from seqdeck.engine.models.families import own_seq2seq
from seqdeck.engine.tokenizers import Tokenizer


class Network(own_seq2seq.Network):
    def __init__(self, config: OwnLmConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.context = config.context

    def start(self, source: Tensor) -> State:
        return {"written": source[:, :1] * 0}

    def attention_captures(self) -> list[AttentionCapture]:
        return []

    def predict(self, source: Tensor, fed: Tensor) -> Tensor:
        return self.own(fed)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """A text is read in windows that overlap by half, and each position is scored in the first that holds it."""
        written = torch.cat([state["written"], tokens], dim=1)
        text, half, device = written[:, 1:], self.context // 2, tokens.device
        positions = torch.arange(text.shape[1], device=device)[-tokens.shape[1] :]
        windows = (positions // half - 1).clamp(min=0)
        starts = torch.arange(windows[0], windows[-1] + 1, device=device) * half  # type: ignore[call-overload]
        # The last window is filled up with its last token, which no real position can see.
        columns = torch.minimum(starts[:, None] + torch.arange(2 * half, device=device), positions[-1])
        log_probs = self.own(text.index_select(1, columns.flatten()).reshape(-1, 2 * half))
        log_probs = log_probs.reshape(text.shape[0], -1, log_probs.shape[2])  # (batch, windows x context, vocabulary)
        wanted = (windows - windows[0]) * 2 * half + positions - windows * half
        return log_probs.index_select(1, wanted), {"written": written}
