"""A user's module, as a part of a network."""

import threading
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from seqdeck.engine.config.classes import class_named, settings_of
from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.models.layers import noise
from seqdeck.engine.models.layers.plain_attention import PlainAttention
from seqdeck.engine.tokenizers import Tokenizer

_ALONE = threading.Lock()


class Own(nn.Module):
    def __init__(self, config: OwnConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        torch.backends.mha.set_fastpath_enabled(False)  # its fused operators cannot be exported
        taken = {key: value for key, value in config.arguments.items() if key in settings_of(config.name)}
        self.module = class_named(config.name)(*tokenizer.sizes, **taken)
        PlainAttention.take_over(self.module)
        self._choices = tokenizer.sizes[1]

    def forward(self, *ids: Tensor) -> Tensor:
        """Log-probabilities, from the module's scores."""
        if not self.training:
            return self._log_probs(*ids)
        with _ALONE:  # the threads that share a batch would race for PyTorch's one stream of chance
            torch.default_generator.manual_seed(int(noise.stream.random.integers(1 << 62)))
            return self._log_probs(*ids)

    def _log_probs(self, *ids: Tensor) -> Tensor:
        """A class that was written on a laptop makes its masks and positions without naming a device."""
        with nullcontext() if ids[0].is_cpu else ids[0].device:
            return self.module(*ids).float().log_softmax(-1)

    def without_output(self, matrices: list[nn.Parameter]) -> list[nn.Parameter]:
        """Its output layer may have any name, and is known by its size."""
        return [matrix for matrix in matrices if len(matrix) != self._choices]
