"""A batch shared among processes: all that `torchrun` started, or else just this one. Only rank 0 writes."""

import ipaddress
import os
import socket
from contextlib import suppress
from typing import Any, TypeVar

import psutil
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
            if "GLOO_SOCKET_IFNAME" not in os.environ and (interface := gloo_interface()):
                os.environ["GLOO_SOCKET_IFNAME"] = interface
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


def gloo_interface() -> str | None:
    """Loopback for one machine, so that no other can connect; for several, the interface that leads to rank 0.

    Left alone, gloo binds whatever the host's name resolves to, which may be public, or 127.0.1.1.
    """
    is_up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    interfaces = {
        one.address: name
        for name, addresses in psutil.net_if_addrs().items()
        for one in addresses
        if name in is_up and one.family == socket.AF_INET
    }
    if os.environ.get("LOCAL_WORLD_SIZE") == os.environ["WORLD_SIZE"]:
        return interfaces.get("127.0.0.1")
    outward = {address: name for address, name in interfaces.items() if not ipaddress.ip_address(address).is_loopback}
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as route:
        route.connect((os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])))  # which sends nothing
        return outward.get(route.getsockname()[0]) or next(iter(outward.values()), None)
    return None
