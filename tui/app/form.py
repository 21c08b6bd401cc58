"""The form that starts a run. It only writes a `seqdeck train` command, which it shows."""

import shlex
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, VerticalScroll
from textual.widgets import Button, Input, Label, Select, Static

from engine.data.sets import FORMATS
from engine.errors import SeqdeckError
from engine.tasks import TASKS, Task
from tui.app.dialogs import steady
from tui.app.messages import OpenRun
from tui.chat.commands import words_of
from tui.chat.rendering import problem
from tui.styled import text
from tui.train_arguments import start


class TrainForm(VerticalScroll, can_focus=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "start", "Start training", tooltip="Start the run in the form"),
        Binding("tab", "app.focus_next", "Next field"),
    ]

    def compose(self) -> ComposeResult:
        task = next(iter(TASKS.values()))
        yield Static("Train a model of your own", classes="heading")
        with Grid():
            tasks = [(f"{one.name}: {one.about}", one.name) for one in TASKS.values()]
            for name, options in (("task", tasks), ("preset", _presets(task)), ("corpus", _corpora(task))):
                yield Label(name.title())
                yield Select(options, allow_blank=False, compact=True, id=name)
            for name, label, hint in (
                ("data", "Own files", ""),
                ("valid", "Validate on", "your own files; empty holds some of the data out"),
                ("minutes", "Minutes", ""),
                ("name", "Name", "empty numbers the run"),
                ("set", "Settings", "such as width=128 learning_rate=0.002"),
            ):
                yield Label(label)
                yield steady(Input(placeholder=hint, compact=True, id=name))
        yield Button("Start training", variant="primary", compact=True)
        yield Static(id="command")

    def _value(self, name: str) -> str:
        field = self.query_one(f"#{name}")
        assert isinstance(field, Select | Input)
        return str(field.value).strip()

    def _words(self) -> list[str]:
        words = [self._value("task"), "--preset", self._value("preset")]
        data, valid = words_of(self._value("data")), words_of(self._value("valid"))
        words += ["--data", *data] if data else ["--corpus", self._value("corpus")]
        words += ["--valid", *valid] if valid else []
        words += [
            word for name in ("minutes", "name") if self._value(name) for word in (f"--{name}", self._value(name))
        ]
        return words + [word for change in words_of(self._value("set")) for word in ("--set", change)]

    def on_select_changed(self, event: Select.Changed) -> None:
        task = TASKS[self._value("task")]
        if event.select.id == "task":
            self.query_one("#preset", Select).set_options(_presets(task))
            self.query_one("#corpus", Select).set_options(_corpora(task))
            self.query_one("#data", Input).placeholder = FORMATS[task.name]
        if event.select.id != "corpus":
            preset = task.preset(self._value("preset"))
            self.query_one("#corpus", Select).value = preset.corpus
            self.query_one("#minutes", Input).placeholder = f"empty is {preset.budget}"
        self.on_input_changed()

    def on_input_changed(self) -> None:
        try:
            self._say(text(f"seqdeck train {shlex.join(self._words())}", "dim"))
        except SeqdeckError as error:
            self._say(problem(error))

    def _say(self, content: object) -> None:
        self.query_one("#command", Static).update(content)  # type: ignore[arg-type]

    def on_input_submitted(self) -> None:
        self.action_start()

    def on_button_pressed(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        if not self.query_one(Button).disabled:
            try:
                words = self._words()
            except SeqdeckError:
                return  # the form says why already
            self.query_one(Button).disabled = True
            self._start(words)

    @work(thread=True)
    def _start(self, words: list[str]) -> None:
        try:
            self.post_message(OpenRun(start(words)))
        except (SeqdeckError, OSError) as error:
            self.app.call_from_thread(self._refuse, error)

    def _refuse(self, error: Exception) -> None:
        self._say(problem(error))
        self.query_one(Button).disabled = False
        if not self.has_focus_within:
            self.query_one(Button).focus()


def _presets(task: Task) -> list[tuple[str, str]]:
    return [(f"{preset.name}: {preset.about}", preset.name) for preset in task.presets]


def _corpora(task: Task) -> list[tuple[str, str]]:
    return [(f"{corpus.name}: {corpus.about}", corpus.name) for corpus in task.corpora]
