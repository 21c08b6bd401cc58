"""A conversation's state: the task, each task's model, the search options and what was said."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.probing.figures import Selection
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.dialogue import Dialogue
from seqdeck.engine.tasks.generation import Generation, Plan
from seqdeck.export.bundle.bundle import Bundle, model_names
from seqdeck.tui.chat import rendering
from seqdeck.tui.chat.preferences import Preferences
from seqdeck.tui.chat.replies import Replies, Show
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import remarks
from seqdeck.workflows.probe import subject_of

if TYPE_CHECKING:
    from seqdeck.export.runtime.loading import Loaded


class Conversation:
    def __init__(
        self, *, device: str = "auto", threads: int | None = None, preferences: Preferences | None = None
    ) -> None:
        self.task = TASKS["reverse"]
        self.options = Options()
        self.turns: list[Turn] = []
        self.dialogue, self.raw = Dialogue(), False  # with a chat model; in raw mode it is asked as any other
        self._device, self._threads = device, threads
        self._chosen = {name: name for name in TASKS}
        self._loaded: dict[str, Loaded] = {}  # by task
        self._subjects: dict[str, Subject] = {}  # by task
        self._told: set[str] = set()
        self.last_view: tuple[Probe, Selection] | None = None
        self.preferences = preferences
        if preferences:
            self._recall(preferences.read())

    def _recall(self, stored: dict[str, Any]) -> None:
        """Whatever no longer holds, such as a run that has been deleted, is as it is the first time."""
        self.task = TASKS.get(str(stored.get("task")), self.task)
        with suppress(UsageError, AttributeError):
            self.options = Options().with_texts((name, str(value)) for name, value in stored.get("options", {}).items())
        for task in TASKS:
            with suppress(SeqdeckError, OSError, LookupError, TypeError):
                name = str(stored["models"][task])
                is_here = name != task and (name in model_names() or Path(name).is_absolute())
                if is_here and Bundle.find(name).task.name == task:
                    self._chosen[task] = name

    def remember(self) -> None:
        """A folder is kept by its whole path, since the next chat may begin elsewhere."""
        if self.preferences:
            models = dict(self._chosen)
            for task, loaded in self._loaded.items():
                if Path(models[task]).expanduser().absolute() == loaded.bundle.folder:
                    models[task] = str(loaded.bundle.folder)
            options = {**self.options.given(), "split": "on" if self.options.split else "off"}
            self.preferences.keep(task=self.task.name, models=models, options=options)

    @property
    def model_name(self) -> str:
        return self._chosen[self.task.name]

    @property
    def provider(self) -> str:
        """Known only once the model is loaded, since that is when a provider can fail."""
        loaded = self._loaded.get(self.task.name)
        return loaded.provider if loaded else "no model loaded"

    @property
    def search(self) -> Options:
        """The options, over the defaults of the model once it is loaded."""
        loaded = self._loaded.get(self.task.name)
        return loaded.bundle.options(self.options) if loaded else self.options

    @property
    def is_dialogue(self) -> bool:
        loaded = self._loaded.get(self.task.name)
        return bool(loaded and loaded.bundle.manifest.text.chat_template and not self.raw)

    @property
    def about(self) -> str:
        """What to type for."""
        loaded = self._loaded.get(self.task.name)
        if self.is_dialogue:
            return "say something"
        if loaded and loaded.bundle.manifest.origin and not self.task.open_ended:
            return f"ask {self.model_name}"
        return self.task.about

    @property
    def example(self) -> str:
        return "Where does the potato come from?" if self.is_dialogue else self.task.example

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
        if self.task.open_ended and name != self.model_name:
            self.dialogue.clear()
        self._chosen[self.task.name], self._loaded[self.task.name] = name, loaded

    def loaded(self) -> "Loaded":
        """The current model. For a run that is still training, that is its newest export."""
        self.choose(self.model_name)
        return self._loaded[self.task.name]

    def subject(self, loaded: "Loaded") -> Subject:
        """The same for as long as the model is, so that PyTorch loads it once."""
        task = loaded.bundle.task.name
        if task not in self._subjects or self._subjects[task].model is not loaded.model:
            self._subjects[task] = subject_of(loaded, self._threads)
        return self._subjects[task]

    def wake(self) -> Replies:
        """Load the current model, and say once why it is not on the GPU."""
        if (note := self.loaded().note) and note not in self._told:
            self._told.add(note)
            yield Show(text(note, "yellow"))

    def ask(self, question: str, *, reference: str | None = None) -> Replies:
        yield from self.wake()
        loaded, options = self._loaded[self.task.name], self.task.seeded(self.search)
        if self.is_dialogue:
            options = self.dialogue.options(options)
        answers = self.task.stream(loaded.model, question, options)
        yield from self._say(loaded, self.subject(loaded), options, answers, remarks.origin(loaded, options), reference)

    def follow(self, turn: Turn, plan: Plan, how: str) -> Replies:
        """Answer a turn again by another plan, with the model that gave it."""
        assert isinstance(turn.task, Generation)
        answers = turn.task.carry_out(turn.loaded.model, plan, turn.options)
        origin = f"{remarks.origin(turn.loaded, turn.options)} · {how}"
        yield from self._say(turn.loaded, turn.probed, turn.options, answers, origin, turn.reference)

    def again(self, turn: Turn, how: str) -> Replies:
        """Answer a turn again, with the model that it now holds."""
        if turn.answer.trace:
            yield from self.follow(turn, turn.answer.trace.plan, how)
            return
        answers = turn.task.stream(turn.loaded.model, turn.answer.input, turn.options)
        origin = f"{remarks.origin(turn.loaded, turn.options)} · {how}"
        yield from self._say(turn.loaded, turn.probed, turn.options, answers, origin, turn.reference)

    def _say(
        self,
        loaded: "Loaded",
        subject: Subject,
        options: Options,
        answers: Iterator[Answer],
        origin: str,
        reference: str | None,
    ) -> Replies:
        began = time.perf_counter()
        for answer in answers:
            yield Show(rendering.draft(answer), draft=True)
        self.dialogue.add(options, answer)
        turn = Turn(
            task=loaded.bundle.task,
            model=loaded,
            subject=subject,
            origin=origin,
            options=options,
            answer=answer,
            seconds=time.perf_counter() - began,
            reference=reference,
        )
        self.turns[-1:] = [*(replace(last, model=None, subject=None) for last in self.turns[-1:]), turn]
        yield Show(rendering.turn(turn))
