"""Convolution over time."""

import torch
from torch import Tensor, nn


class Convolution(nn.Linear):
    """Over (..., time, channels), as one matrix product: cuDNN would search for an algorithm at every new length."""

    def __init__(self, inputs: int, outputs: int, size: int, dilation: int = 1) -> None:
        super().__init__(size * inputs, outputs)
        self.offsets = range(0, size * dilation, dilation)
        self.reach = self.offsets[-1]

    def forward(self, input: Tensor) -> Tensor:
        """Without padding: the output is shorter by `reach`."""
        taps = [input[..., offset : offset - self.reach or None, :] for offset in self.offsets]
        return super().forward(torch.cat(taps, dim=-1))

    def centred(self, x: Tensor, real: Tensor) -> Tensor:
        """With zeros beyond each row's own ends, so that the output is as long, and padding changes nothing."""
        x, before = x * real, self.reach // 2
        edge = x[:, :1] * 0
        return self(torch.cat([*[edge] * before, x, *[edge] * (self.reach - before)], dim=1))
