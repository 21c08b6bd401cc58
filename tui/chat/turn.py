"""One question and its answer, with what gave it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.tasks import Task
from seqdeck.engine.tasks.answers import Answer

if TYPE_CHECKING:
    from seqdeck.export.runtime.loading import Loaded


@dataclass(frozen=True, kw_only=True)
class Turn:
    task: Task
    model: "Loaded | None"  # only the last turn keeps its model, which may be large and on a GPU
    subject: Subject | None  # the same model, to probe
    origin: str
    options: Options
    answer: Answer
    seconds: float
    reference: str | None = None

    @property
    def loaded(self) -> "Loaded":
        assert self.model is not None
        return self.model

    @property
    def probed(self) -> Subject:
        assert self.subject is not None
        return self.subject
