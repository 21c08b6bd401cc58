"""The form that starts a run. It only writes a `seqdeck train` command, which it shows."""

import shlex
from functools import partial
from typing import ClassVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, VerticalScroll
from textual.widgets import Button, Input, Label, Static

from seqdeck.engine.data.sets import FORMATS
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.tui.app.background import in_background
from seqdeck.tui.app.choice import Choice
from seqdeck.tui.app.dialogs import steady
from seqdeck.tui.app.messages import OpenRun
from seqdeck.tui.app.suggesting import Completing
from seqdeck.tui.chat.commands import completions
from seqdeck.tui.chat.rendering import problem
from seqdeck.tui.chat.words import last_path_choices, last_word, paths_of, words_of
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.terminal.train_arguments import start

_MOST_LISTED = 12


class TrainForm(VerticalScroll, can_focus=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "start", "Start training", tooltip="Start the run in the form"),
        Binding("tab", "app.focus_next", "Next field"),
    ]
    _starting = False

    def compose(self) -> ComposeResult:
        task = next(iter(TASKS.values()))
        yield Static("Train a model of your own", classes="heading")
        with Grid():
            tasks = [(one.name, one.about) for one in TASKS.values()]
            for name, choices in (("task", tasks), ("preset", _presets(task)), ("corpus", _corpora(task))):
                yield Label(name.title())
                yield Choice(choices, id=name)
            for name, label, hint, complete in (
                ("data", "Own files", "empty trains on the corpus", last_path_choices),
                ("valid", "Validate on", "your own files; empty holds some of the data out", last_path_choices),
                ("minutes", "Minutes", "", None),
                ("name", "Name", "empty numbers the run", None),
                ("set", "Settings", "such as width=128 learning_rate=0.002", self._setting_choices),
                ("flags", "Other flags", "such as --from MODEL or --seed 1", self._flag_choices),
            ):
                yield Label(label)
                suggester = Completing(complete) if complete else None
                yield steady(Input(placeholder=hint, compact=True, suggester=suggester, id=name))
        yield Button("Start training", variant="primary", compact=True)
        yield Static(id="command")
        yield Static(id="advice")

    def _setting_choices(self, typed: str) -> list[str]:
        return completions(f"/train {self._value('task')} --set {last_word(typed)}")

    def _flag_choices(self, typed: str) -> list[str]:
        return completions(f"/train {self._value('task')} {typed}")

    def _value(self, name: str) -> str:
        field = self.query_one(f"#{name}")
        assert isinstance(field, Choice | Input)
        return field.value.strip()

    def _words(self) -> list[str]:
        flags = words_of(self._value("flags"))
        data, valid = paths_of(self._value("data")), paths_of(self._value("valid"))
        words = [self._value("task")]
        if not any(flag.partition("=")[0] == "--from" for flag in flags):  # a base model brings its own preset
            words += ["--preset", self._value("preset")]
        words += ["--data", *data] if data else ["--corpus", self._value("corpus")]
        if valid:
            words += ["--valid", *valid]
        for name in ("minutes", "name"):
            if self._value(name):
                words += [f"--{name}", self._value(name)]
        for change in words_of(self._value("set")):
            words += ["--set", change]
        return words + flags

    def on_choice_changed(self, event: Choice.Changed) -> None:
        task, preset = TASKS[self._value("task")], self.query_one("#preset", Choice)
        if event.choice.id == "task":
            preset.offer(_presets(task))
            self.query_one("#corpus", Choice).offer(_corpora(task))
        elif event.choice is preset:
            chosen = task.preset(preset.value)
            self.query_one("#corpus", Choice).value = chosen.corpus
            self.query_one("#minutes", Input).placeholder = f"empty is {chosen.budget}"
        self.on_input_changed()

    def on_input_changed(self) -> None:
        try:
            self._say(text(f"seqdeck train {shlex.join(self._words())}", "dim"))
        except SeqdeckError as error:
            self._say(problem(error))
        self._advise()

    def on_descendant_focus(self) -> None:
        self._advise()

    def _advise(self) -> None:
        """What the field in hand takes, and what its last word could become."""
        field, lines = self.screen.focused, []
        if isinstance(field, Input) and isinstance(field.suggester, Completing):
            if field.id in ("data", "valid"):
                lines.append(text(f"Files hold {FORMATS[self._value('task')]}", "dim"))
            choices = field.suggester.choices(field.value)
            if field.value and choices and choices != [last_word(field.value)]:
                more = "  …" if len(choices) > _MOST_LISTED else ""
                lines.append(text("→ completes: ", "dim") + text("  ".join(choices[:_MOST_LISTED]) + more, "cyan"))
        self.query_one("#advice", Static).update(text("\n").join(lines))

    def _say(self, content: RenderableType) -> None:
        self.query_one("#command", Static).update(content)

    def on_input_submitted(self) -> None:
        self.action_start()

    def on_button_pressed(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        if self._starting:
            return
        try:
            words = self._words()
        except SeqdeckError:
            return  # the form says why already
        self._starting = True
        self._say(text("Starting…", "dim"))
        in_background(self, partial(start, words), self._started, self._refuse)

    def _started(self, run: Run) -> None:
        self._starting = False
        self.on_input_changed()
        self.post_message(OpenRun(run))

    def _refuse(self, error: Exception) -> None:
        self._starting = False
        self._say(problem(error))
        self.query_one("#command").scroll_visible(animate=False)


def _presets(task: Task) -> list[tuple[str, str]]:
    return [(preset.name, preset.about) for preset in task.presets]


def _corpora(task: Task) -> list[tuple[str, str]]:
    return [(corpus.name, corpus.about) for corpus in task.corpora]
