"""Moving a pretrained model's outliers from its activations to its weights (SmoothQuant, Xiao et al. 2023).

A few inputs of each product are far larger than the rest, and would leave those only a few of a byte's values.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

Smoothing = dict[str, Tensor]  # by a matrix's name: what each of its inputs is multiplied by, and its weights divided


def is_transposed(layer: nn.Module) -> bool:
    """GPT-2's layers keep their matrices so."""
    return type(layer).__name__ == "Conv1D"


def smoothing_for(network: nn.Module, work: Callable[[], object]) -> Smoothing:
    """From what the network's layers are given during `work`."""
    names = {weight.data_ptr(): name for name, weight in network.state_dict().items()}
    peaks: dict[str, Tensor] = {}

    def see(layer: Any, given: tuple[Tensor, ...]) -> None:
        sizes = given[0].flatten(0, -2).abs()
        peak = (sizes / sizes.amax(1, keepdim=True).clamp(min=1e-12)).amax(0)
        name = names[layer.weight.data_ptr()]
        peaks[name] = torch.maximum(peak, peaks.get(name, peak))

    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, nn.Linear) or is_transposed(layer):
                hooks.enter_context(layer.register_forward_pre_hook(see))
        work()
    return {name: peak.clamp(min=max(1e-3, peak.median().item())).rsqrt() for name, peak in peaks.items()}
