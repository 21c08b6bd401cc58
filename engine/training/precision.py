"""Training in fp16, on a GPU without bf16. Its range is narrow, so the loss is scaled (Micikevicius et al. 2018)."""

import math

import torch
from torch import Tensor, nn

from seqdeck.engine.training.device import Device

_FIRST_SCALE = 2.0**12
_GROWTH_INTERVAL = 500  # steps without an overflow, after which the scale doubles
_TOLERANCE = 0.02  # of the loss


class LossScaler:
    """Does what `torch.amp.GradScaler` does, which needs a `torch.optim.Optimizer` and waits for the device."""

    def __init__(self, device: torch.device) -> None:
        self.scale = torch.full((), _FIRST_SCALE, device=device)
        self._clean_steps = torch.zeros((), dtype=torch.int32, device=device)

    def update(self, gradient_norm: Tensor) -> Tensor:
        """Returns 1 if the gradients overflowed, which halves the scale, and otherwise 0."""
        overflowed = (~gradient_norm.isfinite()).float()
        torch._amp_update_scale_(self.scale, self._clean_steps, overflowed, 2.0, 0.5, _GROWTH_INTERVAL)
        return overflowed

    def state(self) -> dict[str, Tensor]:
        return {"scale": self.scale, "clean_steps": self._clean_steps}


@torch.no_grad()
def agrees_with_fp32(network: nn.Module, device: Device, sides: list[Tensor]) -> bool:
    """No scale helps a model whose activations overflow, as do some that were pretrained in bf16."""
    network.eval()
    exact = network(*sides).item()
    with device.autocast():
        rounded = network(*sides).item()
    network.train()
    return math.isclose(rounded, exact, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
