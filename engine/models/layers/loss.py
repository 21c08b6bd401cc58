"""The output projection and its loss in one pass.

The scores of a batch, (tokens, vocabulary), are by far its largest tensor. Taking a few rows at a time, and their
gradients at once, keeps them in the processor's cache and never stores them.
"""

from typing import Any

import torch
from torch import Tensor

from seqdeck.engine.data.ragged import PAD

_CPU_ROWS = 256
_MANY = 1000  # tokens, among which no model is so sure that bf16 could not tell its probability from 1


def twins(x: Tensor) -> Tensor:
    """With each pair of rows exchanged."""
    return x.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)


def projected_cross_entropy(
    features: Tensor, projection: Tensor, targets: Tensor, smoothing: float, agree: float = 0.0, pad: int = PAD
) -> Tensor:
    """Mean cross-entropy of `features @ projection.T` for targets (batch, time), leaving out `pad`.

    Label smoothing shapes the gradient alone, so the value can be set beside a validation loss. So does `agree`, the
    weight of each row's divergence from its twin.
    """
    return _ProjectedCrossEntropy.apply(features, projection, targets, smoothing, agree, pad)


class _ProjectedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, projection: Tensor, targets: Tensor, smoothing: float, agree: float, pad: int
    ) -> Tensor:
        def pulled(x: Tensor) -> Tensor:
            """That divergence adds the twins' difference to the scores' gradient, and so to its products."""
            return x.lerp(twins(x.view(ctx.shape)).view_as(x), -agree) if agree else x

        ctx.shape, features, targets = features.shape, features.flatten(0, 1), targets.flatten()
        real = (targets != pad)[:, None]
        targets = targets if pad >= 0 else targets.clamp(min=0)
        shares = real / real.sum()  # (tokens, 1): each token's weight in the mean
        weighted = pulled(features * shares)
        size = _CPU_ROWS if features.is_cpu else len(features)
        gold, feature_grads, projection_grad = [], [], torch.zeros_like(projection)
        device = features.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else features.dtype
        table = projection.to(dtype)  # once, where autocast would do it for every product
        precision = dtype if len(table) > _MANY and dtype != torch.float16 else torch.float32  # fp16 would underflow
        pieces = (whole.split(size) for whole in (features.to(dtype), weighted.to(dtype), targets[:, None]))
        for rows, weighted_rows, wanted in zip(*pieces, strict=True):
            probs = (rows @ table.T).softmax(-1, dtype=precision)
            gold.append(probs.gather(1, wanted))
            score_grads = probs.scatter_(1, wanted, gold[-1] - (1 - smoothing)).to(dtype)
            feature_grads.append(score_grads @ table)
            projection_grad += score_grads.T @ weighted_rows
        # The uniform part of a smoothed target is the same for every score, so its gradient needs no product.
        feature_grad = pulled(torch.cat(feature_grads) - smoothing * projection.mean(0)) * shares
        projection_grad -= smoothing / len(projection) * weighted.sum(0)
        ctx.save_for_backward(feature_grad, projection_grad)
        return -(torch.cat(gold).float().clamp(min=1e-37).log() * shares).sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None, None, None]:
        feature_grad, projection_grad = ctx.saved_tensors
        return feature_grad.view(ctx.shape) * grad, projection_grad * grad, None, None, None, None
