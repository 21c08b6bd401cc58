"""A conversation's state: the task, each task's model, the search options and what was said."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Generation, Plan
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.tui.chat import rendering
from seqdeck.tui.chat.replies import Replies, Show
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import remarks

if TYPE_CHECKING:
    from seqdeck.export.runtime.loading import Loaded


class Conversation:
    def __init__(self, *, device: str = "auto", threads: int | None = None) -> None:
        self.task = TASKS["reverse"]
        self.options = Options()
        self.turns: list[Turn] = []
        self._device, self._threads = device, threads
        self._chosen = {name: name for name in TASKS}
        self._loaded: dict[str, Loaded] = {}  # by task
        self._told: set[str] = set()

    @property
    def model_name(self) -> str:
        return self._chosen[self.task.name]

    @property
    def provider(self) -> str:
        """Known only once the model is loaded, since that is when a provider can fail."""
        loaded = self._loaded.get(self.task.name)
        return loaded.provider if loaded else "no model loaded"

    @property
    def last(self) -> Turn:
        if not self.turns:
            raise UsageError("There is no answer yet. Type something for the model first.")
        return self.turns[-1]

    def load(self, bundle: Bundle) -> "Loaded":
        from seqdeck.export.runtime.loading import load

        held = self._loaded.get(bundle.task.name)
        return held if held and held.bundle == bundle else load(bundle, self._device, self._threads)

    def choose(self, name: str) -> None:
        """Turn to that model and its task. If it does not load, nothing changes."""
        loaded = self.load(Bundle.find(name))
        self.task = loaded.bundle.task
        self._chosen[self.task.name], self._loaded[self.task.name] = name, loaded

    def loaded(self) -> "Loaded":
        """The current model. For a run that is still training, that is its newest export."""
        self.choose(self.model_name)
        return self._loaded[self.task.name]

    def wake(self) -> Replies:
        """Load the current model, and say once why it is not on the GPU."""
        if (note := self.loaded().note) and note not in self._told:
            self._told.add(note)
            yield Show(text(note, "yellow"))

    def ask(self, question: str, *, reference: str | None = None) -> Replies:
        yield from self.wake()
        loaded, options = self._loaded[self.task.name], self.task.seeded(self.options)
        answers = self.task.stream(loaded.model, question, options)
        yield from self._say(loaded, options, answers, remarks.origin(loaded, options), reference)

    def follow(self, turn: Turn, plan: Plan, how: str) -> Replies:
        """Answer a turn again by another plan, with the model that gave it."""
        assert isinstance(turn.task, Generation)
        answers = turn.task.carry_out(turn.loaded.model, plan, turn.options)
        origin = f"{remarks.origin(turn.loaded, turn.options)} · {how}"
        yield from self._say(turn.loaded, turn.options, answers, origin, turn.reference)

    def _say(
        self, loaded: "Loaded", options: Options, answers: Iterator[Answer], origin: str, reference: str | None
    ) -> Replies:
        began = time.perf_counter()
        for answer in answers:
            yield Show(rendering.draft(answer), draft=True)
        turn = Turn(
            task=loaded.bundle.task,
            model=loaded,
            origin=origin,
            options=options,
            answer=answer,
            seconds=time.perf_counter() - began,
            reference=reference,
        )
        self.turns[-1:] = [*(replace(last, model=None) for last in self.turns[-1:]), turn]
        yield Show(rendering.turn(turn))
