"""A run as it learns, read from its folder."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import ProgressBar, Static

from engine.errors import SeqdeckError
from engine.figures import figure_name, is_share
from engine.runs import Run
from engine.tasks import TASKS
from tui import run_text
from tui.app.curves import Curves, Series
from tui.app.messages import OpenModel
from tui.styled import text


class Monitor(Vertical, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,c", "chat", "Chat with it", key_display="enter", tooltip="Question the best checkpoint so far"),
        Binding("s", "stop", "Stop", tooltip="Stop, keeping what it has learnt"),
        Binding("n", "close", "New run", tooltip="A run that is training goes on"),
    ]

    class Closed(Message):
        pass

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Horizontal(id="progress"):
            yield ProgressBar(total=1, show_eta=False)
            yield Static(id="pace")
        with Horizontal(id="plots"):
            for name in ("loss", "score"):
                with Vertical():
                    yield Static(id=f"{name}-title", classes="legend")
                    yield Curves(id=name)
        yield Static(id="samples")
        yield Static(id="outcome")

    def on_mount(self) -> None:
        self._timer = self.set_interval(0.5, self._poll)
        self.call_after_refresh(self._poll)

    def _poll(self) -> None:
        if not self.is_on_screen:
            return
        try:
            if self.run.refresh():
                self._draw()
        except SeqdeckError as error:
            self._set("outcome", text(str(error), "red"))
            self._timer.pause()

    def _set(self, name: str, content: object) -> None:
        self.query_one(f"#{name}", Static).update(content)  # type: ignore[arg-type]

    def _draw(self) -> None:
        run, history = self.run, self.run.history
        facts = run_text.beginning(history.began) if history.began else ""
        self._set("title", Text("\n").join([text(run_text.title(run), "bold"), text(facts, "dim")]))
        share, line = run_text.status(history)
        self.query_one(ProgressBar).update(progress=share or 0)
        self._set("pace", text(line))
        self._draw_curves()
        if history.validations:
            self._set("samples", run_text.samples(history.validations[-1], wrap=False))
        self._set("outcome", self._outcome())
        self.refresh_bindings()

    def _draw_curves(self) -> None:
        history, metric = self.run.history, TASKS[self.run.spec.task].metric.name
        steps, checks = history.steps, history.validations
        checked = [one.step for one in checks]
        self._set("loss-title", Text.assemble("loss: ", ("⠒⠒ training", "cyan"), "  ", ("● validation", "yellow")))
        self.query_one("#loss", Curves).draw(
            [
                Series([one.step for one in steps], [one.loss for one in steps], "cyan"),
                Series(checked, [one.loss for one in checks], "yellow", "●"),
            ]
        )
        latest = run_text.score(self.run, checks[-1]) if checks else figure_name(metric)
        self._set("score-title", text(f"validation {latest}"))
        scores = [one.figures[metric] * (100 if is_share(metric) else 1) for one in checks]
        self.query_one("#score", Curves).draw([Series(checked, scores, "green", "●")])

    def _outcome(self) -> Text:
        history = self.run.history
        if not history.ended:
            return text("Stopping…" if self.run.asked_to_stop else " ".join(history.notes), "yellow")
        ending = text(run_text.ending(self.run), "red" if history.state == "failed" else "green")
        return ending + text(" Enter opens it in Chat." if history.exported else " Press n for the form.", "bold")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "chat":
            return bool(self.run.history.exported) or None
        return action != "stop" or not self.run.history.ended

    def action_chat(self) -> None:
        self.post_message(OpenModel(self.run.name))

    def action_stop(self) -> None:
        self.run.ask_to_stop()
        self._set("outcome", self._outcome())

    def action_close(self) -> None:
        self.post_message(self.Closed())
