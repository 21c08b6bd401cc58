"""PyTorch's multi-head attention, computed so that it exports. Its own code is traced with its lengths frozen."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.models.base import AttentionCapture


class PlainAttention(nn.MultiheadAttention, AttentionCapture):
    @classmethod
    def take_over(cls, module: nn.Module) -> None:
        """In place, so the weights and their names stay."""
        for part in module.modules():
            if type(part) is nn.MultiheadAttention and part.bias_k is None and not part.add_zero_attn:
                part.__class__ = cls

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,  # only a hint about `attn_mask`
    ) -> tuple[Tensor, Tensor | None]:
        separate = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        matrices = separate if self.in_proj_weight is None else self.in_proj_weight.split(self.embed_dim)
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.split(self.embed_dim)
        queries, keys, values = map(self._by_head, (query, key, value), matrices, biases)
        scores = queries @ keys.transpose(2, 3) * self.head_dim**-0.5  # (batch, heads, queries, keys)
        if attn_mask is not None:
            scores = _masked(scores, attn_mask if attn_mask.ndim == 2 else attn_mask.reshape_as(scores))
        if key_padding_mask is not None:
            scores = _masked(scores, key_padding_mask[:, None, None, :])
        weights = functional.dropout(scores.softmax(-1), self.dropout, self.training)
        if self.seen is not None:
            self.seen.append(weights)
        mixed = self.out_proj((weights @ values).transpose(1, 2).flatten(2))
        shown = weights.mean(1) if average_attn_weights else weights
        return mixed if self.batch_first else mixed.transpose(0, 1), shown if need_weights else None

    def _by_head(self, x: Tensor, matrix: Tensor, bias: Tensor | None) -> Tensor:
        x = functional.linear(x if self.batch_first else x.transpose(0, 1), matrix, bias)
        return x.reshape(x.shape[0], x.shape[1], self.num_heads, self.head_dim).transpose(1, 2)


def _masked(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
