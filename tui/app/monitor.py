"""A run as it learns. Its folder is read in a thread, and only while it trains and is on screen."""

from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import metric_of
from seqdeck.engine.tasks.metrics.formatting import is_share, metric_label
from seqdeck.tui.app.background import after_layout, complain, in_background
from seqdeck.tui.app.curves import Curves, series, smoothed
from seqdeck.tui.app.learning import LearningScreen
from seqdeck.tui.app.messages import Converse
from seqdeck.tui.app.plot import Plot
from seqdeck.tui.app.run_actions import resume_run
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import run_text
from seqdeck.tui.views.usage import Usage

_PLOTS = ("score", "learning_rate", "gradient_norm", "tokens_per_second")  # beside the loss, as many as fit
_BAR = 10


def _progress(share: float) -> Text:
    """Textual's own bar repaints every second, even at rest, and shows how full it is by colour alone."""
    done = int(share * _BAR)
    return Text.assemble(("█" * done, "cyan"), ("░" * (_BAR - done), "dim"), f" {share:.0%} · ")


class Monitor(Vertical, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,c", "chat", "Chat", key_display="⏎", tooltip="Question the best checkpoint so far"),
        Binding("s", "stop", "Stop", tooltip="Stop, keeping what it has learnt"),
        Binding("r", "resume", "Resume", tooltip="Go on with a run that has ended"),
        Binding("n", "close", "New", tooltip="Back to the form; a run that is training goes on"),
        Binding("t", "flip('timeline')", "Timeline", tooltip="How the answers to samples and pins changed"),
        Binding("a", "learning", "Attention", tooltip="Step through a pin's answer and attention at each validation"),
        Binding("v", "next_plot", "Plot", tooltip="The score, learning rate, gradient norm or speed"),
        Binding("l", "flip('log')", "Log", tooltip="A log scale for the loss"),
        Binding("m", "flip('smooth')", "Smooth", show=False, tooltip="Smooth the curves"),
        Binding(
            "down,pagedown", "scroll_samples(1)", "Scroll", show=False, key_display="↑↓", tooltip="Scroll the samples"
        ),
        Binding("up,pageup", "scroll_samples(-1)", show=False),
    ]

    class Closed(Message):
        pass

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._on = {"timeline": False, "log": False, "smooth": True}
        self._first_plot = 0
        self._reading = self._readable = False
        self._usage, self._load = Usage(), ""

    def compose(self) -> ComposeResult:
        yield Static(id="title", classes="line")
        yield Static(id="facts")
        yield Static(id="pace")
        with Grid(id="plots"):
            yield from (Curves(classes="extra" * (position > 1)) for position in range(4))
        with VerticalScroll(id="shown", can_focus=False):
            yield Static(id="samples")
        yield Static(id="outcome")

    def on_mount(self) -> None:
        self._timer = self.set_interval(1, self._poll)

    def on_show(self) -> None:
        self._timer.resume()
        self._poll()

    def on_hide(self) -> None:
        self._timer.pause()

    def on_resize(self) -> None:
        after_layout(self, self._draw)

    def _poll(self) -> None:
        if not self._reading:
            self._reading = True
            in_background(self, self._read, self._have_read, self._cannot_read)

    def _read(self) -> str:
        Run.open(self.run.name)  # it may have been deleted
        self.run.refresh()
        self.run.spec  # noqa: B018 (read here, where a failure is caught)
        return self._usage.of(self.run)

    def _have_read(self, load: str) -> None:
        self._reading, self._readable, self._load = False, True, load
        if self.run.history.ended:
            self._timer.pause()
        self._draw()
        self.refresh_bindings()

    def _cannot_read(self, error: Exception) -> None:
        self._reading = self._readable = False
        self._timer.pause()
        problem = str(error) if self.run.exists else f"The run {self.run.name} has been deleted."
        self._set("outcome", text(problem, "red") + text(" Press n for the form.", "bold"))
        self.refresh_bindings()

    def _set(self, name: str, content: RenderableType) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=name != "title")

    def _draw(self) -> None:
        run, history = self.run, self.run.history
        if self._reading or not self._readable:
            return
        self._set("title", text(run_text.title(run), "bold") + text(f"  {self._load}", "dim"))
        self._set("facts", text(run_text.beginning(history.began) if history.began else "", "dim"))
        share, line = run_text.status(history)
        self._set("pace", _progress(share or 0) + text(line))
        self._draw_curves()
        if self._on["timeline"]:
            self._set("samples", run_text.timeline(history.validations))
        elif history.validations:
            self._set("samples", run_text.samples(history.validations[-1].samples, wrap=False))
        elif history.read:
            self._set("samples", run_text.data_read(history.read))
        self._set("outcome", self._outcome())

    def _draw_curves(self) -> None:
        history, metric = self.run.history, metric_of(self.run).name
        loss, *others = self.query(Curves)
        training = series("training", history.steps, "step", "loss", "cyan")
        validation = series("validation", history.validations, "step", "loss", "yellow", "●")
        lines = [smoothed(training) if self._on["smooth"] else training, validation]
        end = max([history.step, *validation.x])
        loss.draw(Plot("loss", lines, end=end, log=self._on["log"]))
        for position, curves in enumerate(one for one in others if one.display):
            name = _PLOTS[(self._first_plot + position) % len(_PLOTS)]
            if name == "score":
                latest = run_text.score(self.run, history.validations[-1] if history.validations else None)
                line = series("validation", history.validations, "step", metric, "green", "●")
                curves.draw(Plot(latest or metric_label(metric), [line], end=end, share=is_share(metric)))
            else:
                form = ",.0f" if name == "tokens_per_second" else ".3g"
                now = f" {getattr(history.steps[-1], name):{form}}" if history.steps else ""
                line = series("", history.steps, "step", name, "magenta")
                if self._on["smooth"] and name != "learning_rate":
                    line = smoothed(line)
                curves.draw(Plot(metric_label(name) + now, [line], end=end))

    def _outcome(self) -> Text:
        history = self.run.history
        if not history.ended:
            return text("Stopping…" if self.run.asked_to_stop else " ".join(history.notes), "yellow")
        colour = "red" if history.state == "failed" else "green" if run_text.went_well(self.run) else "yellow"
        ending = text(run_text.ending(self.run), colour)
        return ending + text(" Enter chats." if history.exported else " Press n for the form.", "bold")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("chat", "stop", "resume") and not self._readable:
            return False
        ended = bool(self.run.history.ended)
        return {"chat": bool(self.run.history.exported) or None, "stop": not ended, "resume": ended}.get(action, True)

    def action_chat(self) -> None:
        self.post_message(Converse(f"/model {self.run.name}"))

    def action_stop(self) -> None:
        try:
            self.run.ask_to_stop()
        except OSError as error:
            complain(self, error)
        self._set("outcome", self._outcome())

    def action_resume(self) -> None:
        resume_run(self, self.run)

    def action_close(self) -> None:
        self.post_message(self.Closed())

    def action_flip(self, name: str) -> None:
        self._on[name] = not self._on[name]
        self.set_class(self._on["timeline"], "timeline")
        self._draw()

    def action_learning(self) -> None:
        self.app.push_screen(LearningScreen(self.run))

    def action_next_plot(self) -> None:
        self._first_plot += 1
        self._draw()

    def action_scroll_samples(self, by: int) -> None:
        self.query_one("#shown").scroll_relative(y=3 * by, animate=False)
