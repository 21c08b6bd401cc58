"""A network with its optimisers, on its device: all that a step of training works with and changes."""

import copy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from seqdeck.engine import models
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.base import Network
from seqdeck.engine.models.layers import noise
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.engine.training.batches import Batch
from seqdeck.engine.training.device import Device, use_built_kernels
from seqdeck.engine.training.optimizers import Optimizers
from seqdeck.engine.training.precision import LossScaler, agrees_with_fp32
from seqdeck.engine.training.process_group import ProcessGroup
from seqdeck.engine.training.replay import Replayer
from seqdeck.engine.training.shards import Shards

_BYTES_A_PARAMETER = 16  # itself, its gradient, and the optimiser's state or a checkpoint's copy


class Learner:
    """`answering` is what is validated and exported: the network, or else a running average of its weights."""

    def __init__(self, spec: Spec, tokenizer: Tokenizer, device: Device, group: ProcessGroup) -> None:
        _require_room(spec.settings.model.parameters(*tokenizer.sizes), device)
        use_built_kernels()
        torch.manual_seed(spec.seed)
        settings, on_gpu = spec.settings.training, device.torch.type == "cuda"
        self.network = models.build(spec.settings, tokenizer).to(device.torch)
        if on_gpu and _has_unguarded_rnn(self.network):
            device = replace(device, precision="fp32")
        self.spec, self.device, self.group = spec, device, group
        self.answering = _copy(self.network) if settings.averaging else self.network
        self.weights: list[Tensor] = [weight for weight in self.network.parameters() if weight.requires_grad]
        self._averages: list[Tensor] = [weight for weight in self.answering.parameters() if weight.requires_grad]
        self._dropouts = [part for part in self.network.modules() if isinstance(part, noise.Dropout)]
        self.optimizers = Optimizers(self.network, settings, device)
        self.scaler = LossScaler(device.torch) if device.precision == "fp16" else None
        threads = torch.get_num_threads() if not on_gpu and group.size == 1 else 1
        self.shards = Shards(threads=threads, batch_tokens=settings.batch_tokens)
        # A CUDA graph is for one shape, and so is each kernel that a CPU builds for a product in bf16.
        replays = self.network.padded and on_gpu and settings.cuda_graphs and group.size == 1
        self.wants_buckets = replays or (self.network.padded and device.precision == "bf16" and not on_gpu)
        self.replayer = Replayer(device.torch, self._changed_by_a_step()) if replays else None

    def _changed_by_a_step(self) -> list[list[Tensor]]:
        moments = [tensor for tensor in self.optimizers.tensors() if tensor.ndim]
        counters = [tensor for tensor in self.optimizers.tensors() if not tensor.ndim]
        scaler = list(self.scaler.state().values()) if self.scaler else []
        buffers = [buffer for buffer in self.network.buffers() if buffer.dtype != torch.bool]
        return [self.weights, moments, counters, *([tensor] for tensor in scaler), buffers]

    def try_fp16(self, batch: Batch) -> bool:
        """Whether the network keeps its loss in fp16. If not, it trains in fp32."""
        if agrees_with_fp32(self.network, self.device, self.device.tensors(batch.part(0, self.group.size)[0])):
            return True
        self.device, self.scaler = replace(self.device, precision="fp32"), None
        return False

    def seed_noise(self, step: int, part: int) -> None:
        """By the step and the part of the batch, so that a resumed run needs no random state to be exact."""
        noise.reseed([self.spec.seed, step, part], self.device.torch)

    def set_dropout(self, *, enabled: bool) -> None:
        for dropout in self._dropouts:
            dropout.waiting = not enabled

    def gradients(self, loss: Tensor) -> list[Tensor]:
        """One for each weight, in memory of its own: autograd gives two weights that are added the same tensor."""
        gradients: dict[int, Tensor] = {}
        scaled = loss * self.scaler.scale if self.scaler else loss
        for found in torch.autograd.grad(scaled, self.weights, materialize_grads=True):
            gradient = found.contiguous()
            if gradient.data_ptr() in gradients:
                gradient = gradient.clone()
            gradients[gradient.data_ptr()] = gradient
        if self.scaler:
            torch._foreach_div_(list(gradients.values()), self.scaler.scale)
        return list(gradients.values())

    @torch.no_grad()
    def update_average(self, step: int) -> None:
        if self.answering is not self.network:
            torch._foreach_lerp_(self._averages, self.weights, 1 / (1 + self.spec.settings.training.averaging * step))

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"weights": self.network.state_dict(), "optimizers": self.optimizers.state()}
        if self.answering is not self.network:
            state["averaged"] = self.answering.state_dict()
        if self.scaler:
            state["scaler"] = self.scaler.state()
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.answering.load_state_dict(state.get("averaged", state["weights"]))
        self.network.load_state_dict(state["weights"])
        self.optimizers.restore(state.get("optimizers", []))
        if self.scaler and "scaler" in state:
            for name, tensor in self.scaler.state().items():
                tensor.copy_(state["scaler"][name])


def _has_unguarded_rnn(network: Network) -> bool:
    """CUDA's autocast turns a recurrent layer to fp16, whatever was asked. Ours stay out of it, but a user's do not."""
    guarded = {layer for part in network.modules() if isinstance(part, Recurrent) for layer in part.layers}
    return any(isinstance(part, nn.RNNBase) and part not in guarded for part in network.modules())


def _copy(network: Network) -> Network:
    twin = copy.deepcopy(network)
    for part in twin.modules():
        if isinstance(part, nn.RNNBase):
            part.flatten_parameters()  # cuDNN wants them in one block, which a copy takes apart
    return twin


def _require_room(parameters: int, device: Device) -> None:
    """An operating system grants more memory than it has, and then kills the process that uses it."""
    if (needed := parameters * _BYTES_A_PARAMETER) > device.memory:
        raise SeqdeckError(
            f"Training about {parameters:,} weights takes over {needed / 1e9:.1f} GB, and the device has "
            f"{device.memory / 1e9:.1f} GB. Lower the model's sizes with --set."
        )
