"""Transformer blocks, stacked into an encoder and into a decoder with a cache."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from seqdeck.engine.config.families import TransformerConfig
from seqdeck.engine.models.base import State
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.models.layers.transformer import (
    MASK_VALUE,
    Cache,
    CrossAttention,
    FeedForward,
    Norm,
    Rotary,
    Rotation,
    SelfAttention,
)


class Block(nn.Module):
    def __init__(self, config: TransformerConfig, *, cross: bool) -> None:
        super().__init__()
        self.attention = SelfAttention(config.width, config.heads)
        self.cross = CrossAttention(config.width, config.heads) if cross else None
        self.feed_forward = FeedForward(config.width, config.feed_forward)
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        x: Tensor,
        rotation: Rotation,
        mask: Tensor | None,
        past: Cache = (),
        source: Sequence[Tensor] = (),
    ) -> tuple[Tensor, Cache]:
        attended, seen = self.attention(x, rotation, mask, past)
        x = x + self.dropout(attended)
        if self.cross is not None:
            x = x + self.dropout(self.cross(x, *source))
        return x + self.dropout(self.feed_forward(x)), seen


class _Stack(nn.Module):
    def __init__(self, config: TransformerConfig, layers: int, *, cross: bool = False) -> None:
        super().__init__()
        self.config = config
        self.rotary = Rotary(config.width // config.heads)
        self.blocks = nn.ModuleList(Block(config, cross=cross) for _ in range(layers))
        self.norm = Norm(config.width)

    def layers(self) -> Iterator[tuple[int, Any]]:
        return enumerate(self.blocks)


class Encoder(_Stack):
    def forward(self, x: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        rotation, mask = self.rotary(positions), mask[:, None]
        for block in self.blocks:
            x, _ = block(x, rotation, mask)
        return self.norm(x)


class Decoder(_Stack):
    """With a `window`, a token sees that many tokens, itself among them, and the cache stops growing there."""

    def __init__(
        self, config: TransformerConfig, layers: int, *, cross: bool = False, window: int | None = None
    ) -> None:
        super().__init__(config, layers, cross=cross)
        self.window = window

    def start(self, source: Tensor) -> State:
        """The state before the first token: caches of length zero."""
        empty = torch.zeros(source.shape[0], 0, self.config.width // self.config.heads, device=source.device)
        caches = {f"{name}_{layer}": empty.clone() for layer, _ in self.layers() for name in ("keys", "values")}
        return {"fed": source[:, :1] * 0} | caches

    def remember(self, encoded: Tensor, mask: Tensor) -> State:
        """What cross-attention needs of the source. No step changes it."""
        state = {"source_mask": mask[:, None]}
        for layer, block in self.layers():
            state[f"source_keys_{layer}"], state[f"source_values_{layer}"] = block.cross.remember(encoded)
        return state

    @staticmethod
    def positions(tokens: Tensor, state: State) -> Tensor:
        """Each token's position in its row, counted from 1."""
        if tokens.shape[1] == 1:
            return state["fed"] + 1
        return state["fed"] + torch.arange(1, tokens.shape[1] + 1, device=tokens.device)

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        single = x.shape[1] == 1  # then all that is in the cache may be seen
        mask = None if single else self._causal_mask(x, state["keys_0"].shape[1])
        rotation = self.rotary(positions)
        changed = {"fed": positions if single else positions[:, -1:]}
        for layer, block in self.layers():
            memory = (f"source_keys_{layer}", f"source_values_{layer}", "source_mask")
            source = [state[name] for name in memory if block.cross is not None]
            x, (keys, values) = block(x, rotation, mask, (state[f"keys_{layer}"], state[f"values_{layer}"]), source)
            changed[f"keys_{layer}"], changed[f"values_{layer}"] = self._recent(keys), self._recent(values)
        return self.norm(x), changed

    def _causal_mask(self, x: Tensor, past: int) -> Tensor:
        """(1, time * heads, past + time)"""
        columns = torch.arange(past + x.shape[1], device=x.device)
        behind = columns[past:, None].expand(-1, self.config.heads).reshape(1, -1, 1) - columns
        return (behind < 0 if self.window is None else (behind < 0) | (behind >= self.window)).float() * MASK_VALUE

    def _recent(self, cache: Tensor) -> Tensor:
        return cache if self.window is None else cache[:, 1 - self.window :]
