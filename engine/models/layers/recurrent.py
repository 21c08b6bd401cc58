"""Recurrent layers of any cell, with their state named and batch first."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seqdeck.engine.models.base import State
from seqdeck.engine.models.layers.noise import Dropout

_CELLS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class Recurrent(nn.Module):
    """Single layers with dropout between them: cuDNN's own dropout keeps a state that a resumed run cannot restore.

    They stay out of CUDA's autocast, which would turn them to fp16.
    """

    def __init__(
        self, cell: str, inputs: int, width: int, layers: int, dropout: float, *, both_ways: bool = False
    ) -> None:
        super().__init__()
        self.width, self.outputs = width, width * (1 + both_ways)
        self.parts = ("hidden", "cell") if cell == "lstm" else ("hidden",)
        sizes = [inputs] + [self.outputs] * (layers - 1)
        self.layers = nn.ModuleList(_CELLS[cell](size, width, bidirectional=both_ways) for size in sizes)
        self.dropout = Dropout(dropout)

    def zeros(self, like: Tensor) -> State:
        names = (f"{part}_{layer}" for layer in range(len(self.layers)) for part in self.parts)
        return {name: torch.zeros(like.shape[0], self.width, device=like.device) for name in names}

    def read(self, x: Tensor, real: Tensor) -> tuple[Tensor, State]:
        """Run over whole rows, packed so that padding is never seen. Two directions' last states are side by side."""
        lengths = real.float().sum(1).long().cpu()
        x = x.float().transpose(0, 1)
        state: State = {}
        with torch.autocast("cuda", enabled=False):
            for index, layer in enumerate(self.layers):
                # ONNX takes rows in any order, so a graph is spared the sorting.
                packed = pack_padded_sequence(self.dropout(x) if index else x, lengths, False, torch.jit.is_tracing())
                packed, last = layer(packed)
                x = pad_packed_sequence(packed)[0]
                state |= self._named(index, last)
        return x.transpose(0, 1), state

    def forward(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        """Go on from a state over (batch, time, inputs)."""
        if self.training and x.is_cpu and "cell" in self.parts and (x.shape[1] == 1 or not torch.is_grad_enabled()):
            return self._by_cells(x, state)
        x = x.float().transpose(0, 1)
        changed: State = {}
        with torch.autocast("cuda", enabled=False):
            for index, layer in enumerate(self.layers):
                before = tuple(state[f"{part}_{index}"].float()[None].contiguous() for part in self.parts)
                x, last = layer(self.dropout(x) if index else x, before if len(before) == 2 else before[0])
                changed |= self._named(index, last)
        return x.transpose(0, 1), changed

    def _by_cells(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        """A CPU's fused LSTM rearranges its weights at every call, which a step or two does not repay."""
        steps = list(x.unbind(1))
        changed: State = {}
        for index, layer in enumerate(self.layers):
            last = tuple(state[f"{part}_{index}"] for part in self.parts)
            for time, step in enumerate(steps):
                last = torch.lstm_cell(self.dropout(step) if index else step, last, *layer.parameters())
                steps[time] = last[0]
            changed |= {f"{part}_{index}": tensor for part, tensor in zip(self.parts, last, strict=True)}
        return torch.stack(steps, dim=1), changed

    def _named(self, index: int, last: Tensor | tuple[Tensor, Tensor]) -> State:
        tensors = last if isinstance(last, tuple) else (last,)
        return {
            f"{part}_{index}": tensor.transpose(0, 1).reshape(-1, self.outputs)
            for part, tensor in zip(self.parts, tensors, strict=True)
        }
