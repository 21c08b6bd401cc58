"""A run's events, folded into what one wants to know about it."""

from dataclasses import dataclass, field

from engine.events import Began, Ended, Event, Exported, Launched, Noted, State, Stepped, Validated, Working


@dataclass
class History:
    launched: Launched | None = None
    working: Working | None = None
    began: Began | None = None
    notes: list[str] = field(default_factory=list)
    steps: list[Stepped] = field(default_factory=list)
    validations: list[Validated] = field(default_factory=list)
    best: Validated | None = None
    exported: Exported | None = None
    ended: Ended | None = None

    def add(self, event: Event) -> None:
        self.working = event if isinstance(event, Working) else None
        match event:
            case Launched():
                self.launched = event
            case Noted():
                self.notes.append(event.text)
            case Began():
                self.began = event
            case Stepped():
                self.steps.append(event)
            case Validated():
                self.validations.append(event)
                self.best = event if event.best else self.best
            case Exported():
                self.exported = event
            case Ended():
                self.ended = event

    @property
    def state(self) -> State:
        return self.ended.state if self.ended else "running"

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace of the whole run so far, once there is one."""
        if self.ended or len(self.steps) < 2:
            return None
        first, last = self.steps[0], self.steps[-1]
        gained = last.progress - first.progress
        return (1 - last.progress) * (last.seconds - first.seconds) / gained if gained > 0 else None
