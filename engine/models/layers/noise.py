"""The chance in training. Each thread has its own stream, so that those which share a batch do not race for one."""

import threading
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_POOL = 1 << 21  # numbers


class _Stream(threading.local):
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)


stream = _Stream()


def reseed(seed: list[int], device: torch.device) -> None:
    stream.random = np.random.default_rng(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(int(stream.random.integers(1 << 62)))


@cache
def _pool(chance: float, dtype: torch.dtype, size: int) -> Tensor:
    return torch.from_numpy((np.random.default_rng(0).random(size, np.float32) >= chance) / (1 - chance)).to(dtype)


def dropped(x: Tensor, chance: float) -> Tensor:
    """A CPU would spend a fifth of a step on drawing masks, so there a mask is a random stretch of one long one."""
    if not x.is_cpu:
        return functional.dropout(x, chance)
    pool = _pool(chance, x.dtype, max(_POOL, 2 << x.numel().bit_length()))
    start = int(stream.random.integers(len(pool) - x.numel()))
    return x * pool[start : start + x.numel()].view(x.shape)


class Dropout(nn.Module):
    def __init__(self, chance: float) -> None:
        super().__init__()
        self.chance = chance
        self.waiting = False  # while the data is still new, and so cannot have been memorised

    def forward(self, x: Tensor) -> Tensor:
        return dropped(x, self.chance) if self.training and self.chance and not self.waiting else x
