"""A batch shared among cores. A product of a small model is too short to share out well, so each takes some rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from seqdeck.engine import hardware

_LEAST_A_SHARD = 600  # tokens; with fewer, adding up the gradients costs more than the shards save


class Shards:
    def __init__(self, *, threads: int, batch_tokens: int) -> None:
        most = max(1, min(hardware.MOST_WORKERS, batch_tokens // _LEAST_A_SHARD))
        self.count = max(count for count in range(1, most + 1) if threads % count == 0)
        self._pool = ThreadPoolExecutor(self.count, initializer=_use_threads, initargs=(threads // self.count,))

    def sum(self, of_shard: Callable[[int], list[Tensor]], *, rows: int) -> list[Tensor]:
        """The tensors of each shard that has some of the batch's rows, computed side by side and added up."""
        if self.count == 1:
            return of_shard(0)
        sums, *others = self._pool.map(of_shard, range(min(self.count, rows)))
        for other in others:
            torch._foreach_add_(sums, other)
        return sums


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # or PyTorch would set this thread up later, and with the count of another
    torch.set_num_threads(count)
