"""The Chat tab. The conversation runs in a thread, one entry at a time, and this only draws what it says."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Button, OptionList, Static
from textual.worker import Worker, get_current_worker

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.tasks import TASKS
from seqdeck.tui.app.dialogs import Picker
from seqdeck.tui.app.messages import OpenRun, Rested
from seqdeck.tui.app.page import Page
from seqdeck.tui.app.prompt import Prompt
from seqdeck.tui.app.transcript import Transcript
from seqdeck.tui.chat import rendering
from seqdeck.tui.chat.commands import COMMANDS, respond
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.replies import Clear, Copy, Follow, Quit, Replies, Reply, Show
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import remarks
from seqdeck.workflows.listing import listed_models

_HINT = "Type or click one. / lists the commands, and F4 walks through an answer."
_SEARCHES = (
    ("default", "what suits each task"),
    ("greedy", "always the likeliest token"),
    ("beam 5", "the best of five hypotheses"),
    ("temperature 0.5", "sample, with care"),
    ("temperature 1.0", "sample as the model believes"),
    ("temperature 1.3", "sample wildly"),
    ("top-k 40", "sample among the 40 likeliest tokens"),
    ("top-p 0.9", "sample within 90% of the probability"),
)
_PULL = "pull…"
_METHOD = ("temperature", "top-k", "top-p", "nucleus", "beam", "n-best")


class ChatTab(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "pick('task')", "Task", tooltip="Choose a task"),
        Binding("ctrl+o", "pick('model')", "Model", tooltip="Choose a model"),
        Binding("ctrl+s", "pick('search')", "Sampling", tooltip="Choose how tokens are picked"),
        Binding("escape,ctrl+c", "cancel", "Cancel", key_display="esc", priority=True, tooltip="Abandon the answer"),
        Binding(
            "pageup",
            "page(-1)",
            "Scroll",
            show=False,
            priority=True,
            key_display="pgup pgdn",
            tooltip="Scroll the chat",
        ),
        Binding("pagedown", "page(1)", "Scroll down", show=False, priority=True),
    ]

    @dataclass
    class Replied(Message):
        reply: Reply

    def __init__(self, title: str, conversation: Conversation, *, id: str) -> None:
        super().__init__(title, id=id)
        self._conversation = conversation
        self._waiting: deque[tuple[str, Callable[[], Replies]]] = deque()
        self._worker: Worker[None] | None = None
        self._transcript, self.prompt = Transcript(), Prompt()

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def compose(self) -> ComposeResult:
        yield self._transcript
        yield self.prompt.dropdown
        yield Static(id="hints", classes="line")
        yield self.prompt
        with Horizontal(id="choices"):
            for kind in ("task", "model", "search"):
                button = Button("", id=kind, compact=True)
                button.can_focus = False
                yield button
            yield Static(id="provider", markup=False)

    def on_mount(self) -> None:
        self._transcript.show(rendering.welcome(_HINT))
        if warning := self.prompt.typed.warning:
            self._transcript.show(text(warning, "yellow"))
        self._show_state()
        self._begin(self._conversation.wake)

    async def enter(self) -> None:
        self.take_focus(self.prompt)

    def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        self.submit(message.entry if message.entry.strip() else self._conversation.example)

    def on_transcript_example_clicked(self, message: Transcript.ExampleClicked) -> None:
        self.submit(message.line)

    def on_text_area_changed(self) -> None:
        hint = Text()
        if command := COMMANDS.get(self.prompt.text.partition(" ")[0]):
            hint = text(command.name, "cyan") + text(f" {command.usage}  ") + text(command.about, "dim")
        elif self.prompt.dropdown.display:
            hint = text("↑↓ choose · Tab completes · Esc closes", "dim")
        self.query_one("#hints", Static).update(hint, layout=False)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.prompt.take(event.option_index)

    def submit(self, entry: str, replies: Callable[[], Replies] | None = None) -> None:
        self._waiting.append((entry, replies or partial(respond, self._conversation, entry)))
        self._next()

    def _next(self) -> None:
        if self._waiting and not self.busy:
            entry, replies = self._waiting.popleft()
            self._transcript.show(Text("\n") + rendering.question(self._conversation.task.name, entry[:2000]))
            self._begin(replies)

    def _begin(self, replies: Callable[[], Replies]) -> None:
        self._worker = self.run_worker(partial(self._converse, replies), thread=True)

    def _converse(self, replies: Callable[[], Replies]) -> None:
        worker = get_current_worker()
        try:
            for reply in replies():
                if worker.is_cancelled and isinstance(reply, Show) and reply.draft:
                    break
                self.post_message(self.Replied(reply))
        except (SeqdeckError, OSError) as error:
            self.post_message(self.Replied(Show(rendering.problem(error))))
        self.post_message(Rested(worker.is_cancelled))

    def on_chat_tab_replied(self, message: Replied) -> None:
        match reply := message.reply:
            case Show():
                self._transcript.show(reply.content, draft=reply.draft)
            case Copy():
                self.app.copy_to_clipboard(reply.text)
            case Follow():
                self.post_message(OpenRun(reply.run))
            case Clear():
                self._transcript.clear()
                self._transcript.show(rendering.welcome(_HINT))
            case Quit():
                self.app.exit()

    def on_rested(self, message: Rested) -> None:
        if message.cancelled:
            self._transcript.keep_draft()
            self._transcript.show(text("Cancelled.", "dim"))
        self._worker = None
        self._show_state()
        self._next()

    def _show_state(self) -> None:
        chat = self._conversation
        search = remarks.search(chat.task, chat.search) or "no search"
        for kind, label in (
            ("task", chat.task.name),
            ("model", remarks.model_name(chat.model_name)),
            ("search", search),
        ):
            button = self.query_one(f"#{kind}", Button)
            if str(button.label) != (shown := text(f"{label} ▾")).plain:
                button.label = shown
                button.refresh(layout=True)
        self.query_one("#provider", Static).update(chat.provider)
        self.prompt.placeholder, self.prompt.border_title = chat.example, text(chat.about)

    def action_cancel(self) -> None:
        if self.prompt.dropdown.display:
            self.prompt.close_dropdown()
        elif self._worker:
            self._waiting.clear()
            self._worker.cancel()
        else:
            self.prompt.clear()

    def action_page(self, pages: int) -> None:
        self._transcript.scroll_relative(y=pages * (self._transcript.size.height - 1), animate=False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_pick(event.button.id or "")

    def action_pick(self, kind: str) -> None:
        chat = self._conversation
        if kind == "task":
            tasks = [(name, task.about) for name, task in TASKS.items()]
            self._offer("Task", tasks, chat.task.name, lambda name: self.submit(f"/{name}"))
        elif kind == "model":
            models = [(one.name, f"{one.task}: {one.about}") for one in listed_models()]
            self._offer("Model", [*models, (_PULL, "any model from Hugging Face")], chat.model_name, self._pick_model)
        else:
            self._offer("Sampling", _SEARCHES, remarks.search(chat.task, chat.search), self._pick_search)

    def _offer(self, title: str, choices: Sequence[tuple[str, str]], current: str, then: Callable[[str], None]) -> None:
        self.app.push_screen(Picker(title, choices, current), lambda name: then(name) if name else None)

    def _pick_model(self, name: str) -> None:
        if name == _PULL:
            self.prompt.clear()
            self.prompt.insert("/pull hf:")
        else:
            self.submit(f"/model {name}")

    def _pick_search(self, name: str) -> None:
        """Shown as the command that it is, which teaches the command."""
        setting = {"default": "", "greedy": "temperature 0"}.get(name, name)
        stale = [option for option in self._conversation.options.given() if option in _METHOD]
        words = [f"{option} off" for option in stale if option not in setting] + [setting]
        self.submit(f"/set {' '.join(filter(None, words)) or 'temperature off'}")
