"""How far a run has come, and its learning rate there."""

import copy
import math
from dataclasses import asdict, dataclass
from typing import Any

from seqdeck.engine.config.settings import Budget, Training

Score = tuple[float, float]  # greater is better


@dataclass
class Position:
    budget: Budget
    step: int = 0
    epoch: float = 0.0
    seconds: float = 0.0

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return self.budget.progress(seconds=self.seconds, steps=self.step, epochs=self.epoch)

    @property
    def is_short_of_time(self) -> bool:
        """Whether the run goes on, and has used more of its minutes than of any other limit."""
        return self.budget.progress(seconds=self.seconds, steps=0, epochs=0) >= self.progress and self.progress < 1

    def validations_due(self, settings: Training) -> int:
        return int(self.progress * settings.validations + 1e-9)


@dataclass
class Schedule:
    """All of it goes into a checkpoint."""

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


def resumed_schedule(saved: dict[str, Any], position: Position) -> Schedule:
    """The one in a checkpoint. A run that is taken further lays a new schedule over what is left."""
    schedule = Schedule(**saved.get("schedule", {}))
    if position.step and saved["budget"] != asdict(position.budget):
        return Schedule(position.step, position.progress, 0, 0, schedule.best_merit, schedule.best_state)
    return schedule
