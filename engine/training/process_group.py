"""A batch shared among processes: all that `torchrun` started, or else just this one. Only rank 0 writes."""

import os
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")


class ProcessGroup:
    def __init__(self) -> None:
        launched = "TORCHELASTIC_RUN_ID" in os.environ
        self.rank, self.size, self.local_rank = (
            int(os.environ[name]) if launched else alone
            for name, alone in (("RANK", 0), ("WORLD_SIZE", 1), ("LOCAL_RANK", 0))
        )
        self._nccl: Any = None  # the group for tensors on GPUs
        if self.size > 1:
            distributed.init_process_group("gloo")

    def broadcast(self, value: T) -> T:
        """Rank 0's value, in every process."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, src=0)
        return box[0]

    def device_name(self, asked: str) -> str:
        """Each process takes the GPU of its own number."""
        if self.size == 1 or asked == "cpu" or (asked == "auto" and not torch.cuda.is_available()):
            return asked
        return f"cuda:{self.local_rank}"

    def sum(self, tensors: list[Tensor]) -> list[Tensor]:
        """Each tensor added up over the processes, in one exchange."""
        if self.size == 1:
            return tensors
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        if flat.is_cuda and self._nccl is None:
            self._nccl = distributed.new_group(backend="nccl")
        distributed.all_reduce(flat, group=self._nccl)
        sums = flat.split([tensor.numel() for tensor in tensors])
        return [one.view_as(tensor) for one, tensor in zip(sums, tensors, strict=True)]

    def leave(self) -> None:
        if self.size > 1:
            distributed.destroy_process_group()
