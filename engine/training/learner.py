"""A network with its optimisers: what one step of training changes."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine import models
from engine.data.ragged import Encoded, Ids
from engine.data.tokenizers import Tokenizer
from engine.spec import Spec
from engine.training.device import Device
from engine.training.optimizers import optimizers_for
from engine.training.team import Team


class Learner:
    def __init__(self, spec: Spec, tokenizer: Tokenizer, device: Device, team: Team) -> None:
        torch.manual_seed(spec.seed)
        self.network = models.build(spec.settings, tokenizer).to(device.torch)
        self.weights = list(self.network.parameters())
        self._seed, self._settings, self._device, self._team = spec.seed, spec.settings.training, device, team
        self._optimizers = optimizers_for(self.network, self._settings, device)
        self._loss = team.wrap(self.network, device.torch)

    def learn(self, data: Encoded, rows: Ids, *, step: int, rate: float) -> Tensor:
        """One step on this process's part of a batch. Returns (loss, gradient norm), without waiting for the device."""
        device, team = self._device, self._team
        # Dropout is seeded by the step, so that a resumed run needs no random state to be exact.
        seed = int(np.random.SeedSequence([self._seed, step, team.rank]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if device.torch.type == "cuda":
            torch.cuda.manual_seed(seed)
        own = rows[team.rank :: team.size]
        share = team.size * data.predictions(own) / data.predictions(rows)  # so the team's mean is the batch's
        sides = (side.padded(own if len(own) else rows[:1]) for side in (data.source, data.target, *data.further))
        batch = [torch.from_numpy(side).to(device.torch, non_blocking=True) for side in sides]
        with torch.autocast(device.torch.type, torch.bfloat16, enabled=device.bf16):
            loss = self._loss(*batch, smoothing=self._settings.label_smoothing)
        (loss * share).backward()
        norm = torch.nn.utils.clip_grad_norm_(self.weights, self._settings.clip or math.inf)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()
        return torch.stack([loss.detach(), norm])

    def state(self) -> dict[str, Any]:
        return {"weights": self.network.state_dict(), "optimizers": [one.state_dict() for one in self._optimizers]}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(self._optimizers, state.get("optimizers", []), strict=False):
            optimizer.load_state_dict(saved)
