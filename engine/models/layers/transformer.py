"""The parts of a transformer: pre-norm, without biases, with rotary positions (Su et al. 2021).

A mask is a bias that is added to attention scores: 0 where a token may look and `MASK_VALUE` where it may not.
`Norm` and `Rotate` take what ONNX's fused operators take, and each is exported as one of them.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.models.base import AttentionCapture

MASK_VALUE = -1e9
Rotation = tuple[Tensor, Tensor]
Cache = Sequence[Tensor]  # keys and values, each (batch, time, head width); an encoder has none


def padding_mask(tokens: Tensor, pad: int) -> Tensor:
    return (tokens == pad).float() * MASK_VALUE


class Norm(nn.Module):
    epsilon = 1e-6

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        if self.training and x.is_cpu:
            return _Normalised.apply(x.float(), self.weight)
        return functional.rms_norm(x.float(), self.weight.shape, self.weight, self.epsilon)


class _Normalised(torch.autograd.Function):
    """PyTorch has no kernel for this norm on a CPU, and the gradient that it derives takes three times as long."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        scale = (x.norm(dim=-1, keepdim=True).square_() / len(weight) + Norm.epsilon).rsqrt_()
        ctx.save_for_backward(unit := x * scale, scale, weight)
        return unit * weight

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        unit, scale, weight = ctx.saved_tensors
        product = grad * unit
        along = product @ weight[:, None]
        return (grad * weight).addcmul_(unit, along, value=-1 / len(weight)).mul_(scale), product.flatten(0, -2).sum(0)


def _linear(inputs: int, outputs: int, *, zero: bool = False) -> nn.Linear:
    """A projection back into the residual stream starts at zero, so that a new block changes nothing."""
    layer = nn.Linear(inputs, outputs, bias=False)
    if zero:
        nn.init.zeros_(layer.weight)
    return layer


class Rotary(nn.Module):
    rates: Tensor

    def __init__(self, head_width: int) -> None:
        super().__init__()
        self.register_buffer("rates", 10_000 ** -(torch.arange(0, head_width, 2) / head_width), persistent=False)

    def forward(self, positions: Tensor) -> Rotation:
        angles = positions.float()[:, :, None] * self.rates  # (batch, time, half a head's width)
        return angles.cos(), angles.sin()


class Rotate(nn.Module):
    """Turns the first half of each head against its second."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        first, second = x.unflatten(2, (self.heads, 2, -1)).unbind(3)
        cos, sin = cos[:, :, None].to(x.dtype), sin[:, :, None].to(x.dtype)
        return torch.stack([first * cos - second * sin, second * cos + first * sin], dim=3).flatten(2)


class _Attention(nn.Module, AttentionCapture):
    """All the heads share their keys and values (Shazeer 2019), which makes the cache small. They are then simply more
    queries, and so are the hypotheses of a beam when they look at their source."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads, self.head_width = width, heads, width // heads
        self.norm = Norm(width)
        self.out = _linear(width, width, zero=True)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        """To (batch, time * heads, head width)."""
        # The fused kernel keeps its weights to itself, and on a CPU it learns several times more slowly in bf16.
        if self.seen is None and not queries.is_cpu:
            mask = None if mask is None else mask[:, None]
            return functional.scaled_dot_product_attention(queries[:, None], keys[:, None], values[:, None], mask)[:, 0]
        scores = queries * self.head_width**-0.5 @ keys.transpose(1, 2)
        weights = (scores if mask is None else scores.add_(mask.to(scores.dtype))).softmax(-1)
        if self.seen is not None:
            self.seen.append(weights.reshape(weights.shape[0], -1, self.heads, weights.shape[2]).transpose(1, 2))
        return weights @ values


class SelfAttention(_Attention):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.project = _linear(width, width + 2 * self.head_width)
        self.rotate = Rotate(heads + 1)

    def forward(self, x: Tensor, rotation: Rotation, mask: Tensor | None, past: Cache) -> tuple[Tensor, Cache]:
        both, values = self.project(self.norm(x)).split([self.width + self.head_width, self.head_width], dim=2)
        queries, keys = self.rotate(both, *rotation).split([self.width, self.head_width], dim=2)
        if past:
            keys, values = (
                torch.cat([old.to(new.dtype), new], dim=1) for old, new in zip(past, (keys, values), strict=True)
            )
        mixed = self.attend(queries.reshape(queries.shape[0], -1, self.head_width), keys, values, mask)
        return self.out(mixed.reshape(mixed.shape[0], -1, self.width)), (keys, values)


class CrossAttention(_Attention):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.ask = _linear(width, width)
        self.project = _linear(width, 2 * self.head_width)

    def remember(self, encoded: Tensor) -> Sequence[Tensor]:
        """The source's keys and values."""
        return self.project(encoded).split([self.head_width] * 2, dim=2)

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        queries = self.ask(self.norm(x)).reshape(mask.shape[0], -1, self.head_width)
        return self.out(self.attend(queries, keys, values, mask).reshape_as(x))


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = Norm(width)
        self.up = _linear(width, inner)
        self.down = _linear(inner, width, zero=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.down(self.up(self.norm(x)).relu())


class Embedding(nn.Module):
    """Token vectors that are also the output projection, so they are stored small and scaled up on the way in."""

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * 0.4 * width**-0.5)
        self.scale = width**0.5

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.weight) * self.scale
