"""A run's events, folded into what one wants to know about it."""

from dataclasses import dataclass, field

from seqdeck.engine.runs.events import (
    Began,
    Ended,
    Event,
    Exported,
    FineTuned,
    Launched,
    Noted,
    Read,
    State,
    Stepped,
    Validated,
    Working,
)


@dataclass
class History:
    launched: Launched | None = None
    working: Working | None = None
    read: Read | None = None
    began: Began | None = None
    notes: list[str] = field(default_factory=list)
    steps: list[Stepped] = field(default_factory=list)
    validations: list[Validated] = field(default_factory=list)
    best: Validated | None = None
    fine_tuned: FineTuned | None = None  # of the best checkpoint
    exported: Exported | None = None
    ended: Ended | None = None

    def add(self, event: Event) -> None:
        self.working = event if isinstance(event, Working) else None
        match event:
            case Launched():
                self.launched, self.ended = event, None
            case Noted():
                self.notes.append(event.text)
            case Began():
                self.began = event
                self.steps = [one for one in self.steps if one.step <= event.step]
                self.validations = [one for one in self.validations if 0 < event.step >= one.step]
            case Read():
                self.read = event
            case Stepped():
                self.steps.append(event)
            case Validated() if event.mixing < 1:  # it takes the place of the best, and is no point of a curve
                self.best, self.exported = event, None
            case Validated():
                self.validations.append(event)
                if event.best:
                    self.best, self.fine_tuned = event, None
            case FineTuned():
                self.fine_tuned = event
            case Exported():
                self.exported = event
            case Ended():
                self.ended = event

    @property
    def step(self) -> int:
        return self.steps[-1].step if self.steps else 0

    @property
    def seconds(self) -> float:
        return self.steps[-1].seconds if self.steps else 0.0

    @property
    def is_exported(self) -> bool:
        """Whether the newest bundle is of the best checkpoint."""
        return bool(self.best and self.exported and self.exported.step == self.best.step)

    @property
    def state(self) -> State:
        return self.ended.state if self.ended else "running"

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace of the last minute or so, once there is one."""
        steps = self.steps[-120:]
        if self.ended or self.began is None or len(steps) < 2:
            return None
        first, last = next((one for one in steps if one.step > self.began.step), steps[-1]), steps[-1]
        gained = last.progress - first.progress
        return (1 - last.progress) * (last.seconds - first.seconds) / gained if gained > 0 else None
