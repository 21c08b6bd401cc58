"""The learning rate over a run."""

import copy
import math
from dataclasses import dataclass
from typing import Any

from seqdeck.engine.config.settings import Training

Score = tuple[float, float]  # greater is better


@dataclass
class Schedule:
    """All of it goes into a checkpoint. A run that is taken further lays a new schedule over what is left."""

    first_step: int = 0
    first_progress: float = 0.0
    # The plateau rule:
    waited: int = 0
    tries: int = 0
    best_merit: Score | None = None  # the best score, by the name that checkpoints give it
    best_state: Any = None

    def rate(self, settings: Training, *, step: int, progress: float) -> float:
        step, progress = step - self.first_step, (progress - self.first_progress) / (1 - self.first_progress)
        warm = min(1.0, max((step + 1) / max(1, settings.warmup), 5 * progress))  # at most a fifth of a short run
        if settings.schedule == "one-cycle":  # up from a 25th over 30% of the run, and down along a cosine
            rising, falling = 0.04 + 0.96 * progress / 0.3, (1 + math.cos(math.pi * (progress - 0.3) / 0.7)) / 2
            return settings.learning_rate * (rising if progress < 0.3 else falling)
        if settings.schedule == "plateau":
            return settings.learning_rate * warm * settings.rate_decay**self.tries
        return settings.learning_rate * min(warm, (1 - progress) / settings.cooldown if settings.cooldown else 1.0)

    def judge(self, settings: Training, score: Score, state: Any) -> Any:
        """The plateau rule: after `patience` validations with no gain, return the best state, to go back to."""
        if settings.schedule != "plateau":
            return None
        if self.best_merit is None or score > self.best_merit:
            self.best_merit, self.best_state, self.waited = score, copy.deepcopy(state), 0
            return None
        self.waited += 1
        if self.waited < settings.patience:
            return None
        self.waited, self.tries = 0, self.tries + 1
        return copy.deepcopy(self.best_state)

    def is_spent(self, settings: Training) -> bool:
        return self.tries >= settings.tries
