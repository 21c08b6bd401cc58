"""Training steps as CUDA graphs. A small model's step is a thousand tiny kernels, which Python launches too slowly."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from seqdeck.engine.data.ragged import Ids

_AHEAD = 2  # steps that may wait in the GPU's queue; with more, the clock would run ahead of the training


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Replayer:
    """The first batch of a shape is run as usual, which readies the libraries; the second is recorded."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._queue: deque[torch.Event] = deque()
        self._recordings: dict[Hashable, _Recording | None] = {}
        self._memory = torch.cuda.graph_pool_handle()  # shared, since no recording's output outlives its step

    def __call__(self, step: Callable[[list[Tensor]], Tensor], sides: Sequence[Ids], variant: Hashable) -> Tensor:
        """`step` must launch the same kernels whenever the shapes and the `variant` are the same."""
        key, caller = (variant, *(side.shape for side in sides)), torch.cuda.current_stream()
        pinned = [torch.from_numpy(side).pin_memory() for side in sides]
        self._stream.wait_stream(caller)
        with torch.cuda.stream(self._stream):
            if key not in self._recordings:
                self._recordings[key] = None
                output = step([side.to(self._device, non_blocking=True) for side in pinned])
            else:
                recording = self._recordings[key] = self._recordings[key] or self._record(step, pinned)
                for fixed, side in zip(recording.inputs, pinned, strict=True):
                    fixed.copy_(side, non_blocking=True)
                recording.graph.replay()
                output = recording.output
        caller.wait_stream(self._stream)
        self._queue.append(caller.record_event())
        if len(self._queue) > _AHEAD:
            self._queue.popleft().synchronize()
        return output.clone()

    def _record(self, step: Callable[[list[Tensor]], Tensor], like: Sequence[Tensor]) -> _Recording:
        graph, inputs = torch.cuda.CUDAGraph(), [torch.empty_like(side, device=self._device) for side in like]
        with torch.cuda.graph(graph, self._memory, self._stream):
            return _Recording(graph, inputs, step(inputs))
