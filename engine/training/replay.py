"""Training steps as CUDA graphs. A small model's step is a thousand tiny kernels, which Python launches too slowly."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils import get_total_norm

from seqdeck.engine.data.ragged import Ids

Step = Callable[[list[Tensor]], Tensor]

_AHEAD = 2  # steps that may wait in the GPU's queue; with more, the clock would run ahead of the training
_TRIALS = 2  # for each graph: the second has another batch and other noise than the graph was captured with
# A GPU adds up some gradients in no fixed order, and Muon and Adam magnify the differences.
_OUTPUT_TOLERANCE, _UPDATE_TOLERANCE = 0.01, 0.1


@dataclass
class _Captured:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor
    trials: int = 0

    def replay(self, sides: Sequence[Tensor]) -> Tensor:
        for fixed, side in zip(self.inputs, sides, strict=True):
            fixed.copy_(side, non_blocking=True)
        self.graph.replay()
        return self.output.clone()


class Replayer:
    """The first batch of a shape is run eagerly, which readies the libraries, and the second is captured.

    A graph's first replays are trials: each is undone and done again eagerly. Unless the two agree, all later steps are
    eager, and `failure` says why. `changed` has all the tensors that a step changes, in groups of one kind.
    """

    def __init__(self, device: torch.device, changed: Sequence[list[Tensor]]) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._changed = [[tensor.detach() for tensor in group] for group in changed if group]
        self._queue: deque[torch.Event] = deque()
        self._captured: dict[Hashable, _Captured | None] = {}
        self._memory = torch.cuda.graph_pool_handle()  # shared, since no graph's output outlives its step
        self.replays = 0  # not counting the trials
        self.failure = ""

    def __call__(self, step: Step, sides: Sequence[Ids], variant: Hashable) -> Tensor:
        """`step` must launch the same kernels whenever the shapes and the `variant` are the same."""
        key, caller = (variant, *(side.shape for side in sides)), torch.cuda.current_stream()
        pinned = [torch.from_numpy(side).pin_memory() for side in sides]
        self._stream.wait_stream(caller)
        with torch.cuda.stream(self._stream):
            if self.failure or key not in self._captured:
                self._captured[key] = None
                output = self._eagerly(step, pinned)
            elif (captured := self._captured[key]) and captured.trials == _TRIALS:
                output = captured.replay(pinned)
                self.replays += 1
            else:
                output = self._trial(key, step, pinned)
        caller.wait_stream(self._stream)
        self._queue.append(caller.record_event())
        if len(self._queue) > _AHEAD and not (oldest := self._queue.popleft()).query():
            oldest.synchronize()
        return output

    def _eagerly(self, step: Step, sides: Sequence[Tensor]) -> Tensor:
        return step([side.to(self._device, non_blocking=True) for side in sides])

    def _trial(self, key: Hashable, step: Step, sides: Sequence[Tensor]) -> Tensor:
        """Whatever comes of it, the eager step is the one that counts."""
        before, random_state = self._snapshot(), torch.cuda.get_rng_state(self._device)
        try:
            captured = self._captured[key] = self._captured[key] or self._capture(step, sides)
            replayed, after_replay = captured.replay(sides), self._snapshot()
            captured.trials += 1
        except RuntimeError as error:
            self.failure = f"a step could not be captured ({str(error).splitlines()[0]})"
            # A capture that fails may leave the generator's state waiting for its end, and refusing all other work.
            generator = torch.cuda.default_generators[torch.cuda.current_device()]
            generator.graphsafe_set_state(generator.clone_state())
        for group, earlier in zip(self._changed, before, strict=True):
            torch._foreach_copy_(group, earlier)
        torch.cuda.set_rng_state(random_state, self._device)
        output = self._eagerly(step, sides)
        if not self.failure and output.isfinite().all():  # a run that diverges is not the graph's doing
            updates_agree = all(map(_same_update, before, after_replay, self._changed))
            if not (updates_agree and torch.allclose(replayed.cpu(), output.cpu(), _OUTPUT_TOLERANCE, 1e-4)):
                self.failure = "a replayed step differed from an eager one"
        if self.failure:
            self._captured.clear()
        return output

    def _snapshot(self) -> list[list[Tensor]]:
        return [[tensor.clone() for tensor in group] for group in self._changed]

    def _capture(self, step: Step, like: Sequence[Tensor]) -> _Captured:
        graph, inputs = torch.cuda.CUDAGraph(), [torch.empty_like(side, device=self._device) for side in like]
        self._stream.synchronize()
        graph.capture_begin(self._memory)
        try:
            output = step(inputs)
        finally:
            graph.capture_end()
        return _Captured(graph, inputs, output)


def _same_update(before: list[Tensor], replayed: list[Tensor], eager: list[Tensor]) -> bool:
    def distance(others: list[Tensor]) -> Tensor:
        return get_total_norm([(one - other).float() for one, other in zip(eager, others, strict=True)])

    return bool(distance(replayed) <= _UPDATE_TOLERANCE * distance(before))
