"""A run's curves, as TensorBoard reads them."""

from pathlib import Path
from typing import Any

from seqdeck.engine.runs.events import Began, Event, Stepped, Validated


class Curves:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Any = None

    def add(self, event: Event) -> None:
        if isinstance(event, Began):  # TensorBoard drops what an earlier writer had of later steps
            from tensorboardX import SummaryWriter

            purged = event.step + 1 if event.step else 0
            self._writer = SummaryWriter(str(self._folder), purge_step=purged, flush_secs=5)
        elif self._writer and isinstance(event, Stepped):
            for name in ("loss", "learning_rate", "gradient_norm", "tokens_per_second"):
                self._writer.add_scalar(f"train/{name}", getattr(event, name), event.step)
        elif self._writer and isinstance(event, Validated):
            for name, value in {"loss": event.loss, **event.metrics}.items():
                self._writer.add_scalar(f"validation/{name}", value, event.step)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
