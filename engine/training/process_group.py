"""The processes that train one run: just this one, or all that `torchrun` started. Only rank 0 writes."""

import os
from typing import TypeVar

import torch
from torch import distributed, nn

T = TypeVar("T")


class ProcessGroup:
    def __init__(self) -> None:
        launched = "TORCHELASTIC_RUN_ID" in os.environ
        self.rank, self.size, self.local_rank = (
            int(os.environ[name]) if launched else alone
            for name, alone in (("RANK", 0), ("WORLD_SIZE", 1), ("LOCAL_RANK", 0))
        )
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

    def wrap(self, network: nn.Module, device: torch.device) -> nn.Module:
        """The network, with its gradients averaged over the group."""
        if self.size == 1:
            return network
        group = distributed.new_group(backend="nccl") if device.type == "cuda" else None
        return nn.parallel.DistributedDataParallel(network, process_group=group, broadcast_buffers=False)

    def leave(self) -> None:
        if self.size > 1:
            distributed.destroy_process_group()
