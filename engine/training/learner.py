"""A network with its optimisers: what one step of training changes."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from seqdeck.engine import hardware, models
from seqdeck.engine.data.ragged import Ids
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.layers import noise
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.engine.training.batches import Batch
from seqdeck.engine.training.device import Device, use_built_kernels
from seqdeck.engine.training.optimizers import Optimizers
from seqdeck.engine.training.process_group import ProcessGroup
from seqdeck.engine.training.replay import Replayer

_LEAST_A_SHARD = 600  # tokens; with fewer, adding up the gradients costs more than the shards save
_BYTES_A_PARAMETER = 16  # itself, its gradient, and the optimiser's state or a checkpoint's copy


class Learner:
    """`answering` is what is validated and exported: the network, or else a running average of its weights."""

    def __init__(self, spec: Spec, tokenizer: Tokenizer, device: Device, group: ProcessGroup) -> None:
        _require_room(spec.settings.model.parameters(*tokenizer.sizes), device)
        use_built_kernels()
        torch.manual_seed(spec.seed)
        self._seed, self._settings, self._device, self._group = spec.seed, spec.settings.training, device, group
        self.network = models.build(spec.settings, tokenizer).to(device.torch)
        self.answering = copy.deepcopy(self.network) if self._settings.averaging else self.network
        self.weights: list[Tensor] = list(self.network.parameters())
        self._averages: list[Tensor] = list(self.answering.parameters())
        self._dropouts = [part for part in self.network.modules() if isinstance(part, noise.Dropout)]
        self._optimizers = Optimizers(self.network, self._settings, device)
        self._loss = group.wrap(self.network, device.torch)
        # A CUDA graph is for one shape, and so is each kernel that a CPU builds for a product in bf16.
        on_gpu = device.torch.type == "cuda"
        replays = self.network.padded and on_gpu and self._settings.cuda_graphs and group.size == 1
        self.wants_buckets = replays or (self.network.padded and device.bf16 and not on_gpu)
        self._replayer = Replayer(device.torch) if replays else None
        # A product of a small model is too short to share out well, so each core takes a part of the batch instead.
        threads = torch.get_num_threads() if not on_gpu and group.size == 1 else 1
        most = max(1, min(hardware.MOST_WORKERS, self._settings.batch_tokens // _LEAST_A_SHARD))
        self._shards = max(shards for shards in range(1, most + 1) if threads % shards == 0)
        self._pool = ThreadPoolExecutor(self._shards, initializer=_use_threads, initargs=(threads // self._shards,))

    def learn(self, batch: Batch, *, step: int, rate: float) -> Tensor:
        """One step. Returns (loss, gradient norm), without waiting for the device."""
        plain = batch.epoch < self._settings.plain_epochs
        for dropout in self._dropouts:
            dropout.waiting = plain
        self._optimizers.rate.fill_(rate)
        # Noise is seeded by the step, so that a resumed run needs no random state to be exact.
        noise.reseed([self._seed, step, self._group.rank], self._device.torch)
        if self._replayer:
            learnt = self._replayer(partial(self._step, plain), batch.part(0, 1)[0], plain)
        elif self._shards > 1:
            learnt = self._step_in_shards(plain, batch, step)
        else:
            sides, share = batch.part(self._group.rank, self._group.size)
            learnt = self._step(plain, self._tensors(sides), share * self._group.size)  # a group takes the mean
        if self.answering is not self.network:
            with torch.no_grad():
                torch._foreach_lerp_(self._averages, self.weights, 1 / (1 + self._settings.averaging * step))
        return learnt

    def _tensors(self, sides: list[Ids]) -> list[Tensor]:
        return [torch.from_numpy(side).to(self._device.torch, non_blocking=True) for side in sides]

    def _forward(self, plain: bool, sides: list[Tensor]) -> Tensor:
        consistency = 0.0 if plain else self._settings.consistency
        with torch.autocast(self._device.torch.type, torch.bfloat16, enabled=self._device.bf16):
            return cast(Tensor, self._loss(*sides, smoothing=self._settings.label_smoothing, consistency=consistency))

    def _step(self, plain: bool, sides: list[Tensor], share: float = 1.0) -> Tensor:
        loss = self._forward(plain, sides)
        (loss * share).backward()
        return self._update(loss.detach())

    def _step_in_shards(self, plain: bool, batch: Batch, step: int) -> Tensor:
        def shard(number: int) -> list[Tensor]:
            noise.reseed([self._seed, step, number], self._device.torch)
            sides, share = batch.part(number, self._shards)
            loss = self._forward(plain, self._tensors(sides)) * share
            return [loss.detach(), *torch.autograd.grad(loss, self.weights)]

        sums, *others = self._pool.map(shard, range(min(self._shards, len(batch.rows))))
        for other in others:
            torch._foreach_add_(sums, other)
        for weight, gradient in zip(self.weights, sums[1:], strict=True):
            weight.grad = gradient.contiguous()
        return self._update(sums[0])

    def _update(self, loss: Tensor) -> Tensor:
        norm = torch.nn.utils.clip_grad_norm_(self.weights, self._settings.clip or math.inf, foreach=True)
        self._optimizers.step()
        for weight in self.weights:
            weight.grad = None
        return torch.stack([loss, norm])

    def state(self) -> dict[str, Any]:
        averaged = {} if self.answering is self.network else {"averaged": self.answering.state_dict()}
        return {"weights": self.network.state_dict(), "optimizers": self._optimizers.state(), **averaged}

    def restore(self, state: dict[str, Any]) -> None:
        self.answering.load_state_dict(state.get("averaged", state["weights"]))
        self.network.load_state_dict(state["weights"])
        self._optimizers.restore(state.get("optimizers", []))


def _require_room(parameters: int, device: Device) -> None:
    """An operating system grants more memory than it has, and then kills the process that uses it."""
    if (needed := parameters * _BYTES_A_PARAMETER) > device.memory:
        raise SeqdeckError(
            f"Training about {parameters:,} weights takes over {needed / 1e9:.1f} GB, and the device has "
            f"{device.memory / 1e9:.1f} GB. Lower the model's sizes with --set."
        )


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # or PyTorch would set this thread up later, and with the count of another
    torch.set_num_threads(count)
